// Counts the ways to place N queens by a depth-first search that can stop and resume.
// The host defines N and declares Task.

// The lines that the placed queens hold, a bit for each. A diagonal keeps its bit from row to row,
// so lifting a queen undoes placing it, and the search needs no stack but the queens themselves.
typedef struct {
    uint columns;
    ulong rising;
    ulong falling;
} Lines;

void toggle_queen(Lines *lines, int row, int column) {
    lines->columns ^= 1u << column;
    lines->rising ^= 1ul << (column + row);
    lines->falling ^= 1ul << (column + N - 1 - row);
}

uint safe_columns(const Lines *lines, int row) {
    uint diagonals = (uint)(lines->rising >> row) | (uint)(lines->falling >> (N - 1 - row));
    return ~(lines->columns | diagonals) & ((1u << N) - 1);
}

// Takes each task at most `steps` moves further.
kernel void advance(global Task *tasks, uint steps) {
    Task task = tasks[get_global_id(0)];
    int row = task.row;
    int column = task.column;

    Lines lines = {0, 0, 0};
    for (int earlier = 0; earlier < row; earlier++)
        toggle_queen(&lines, earlier, task.queens[earlier]);

    for (uint step = 0; task.active && step < steps; step++) {
        uint untried = safe_columns(&lines, row) >> column << column;
        if (row == N - 1) {
            task.solutions += untried ? task.weight : 0;
            untried = 0;
        }
        if (untried) {
            column = 31 - clz(untried & -untried);
            toggle_queen(&lines, row, column);
            task.queens[row++] = column;
            column = 0;
        } else if (row > task.fixed_rows) {
            column = task.queens[--row];
            toggle_queen(&lines, row, column);
            column++;
        } else {
            task.active = 0;
        }
    }

    task.row = row;
    task.column = column;
    tasks[get_global_id(0)] = task;
}
