// What the kernels of a radix sort's pass share. Each line is cut into tiles of TILE elements, and
// some neighbouring tiles make a part.
//
// The counts are ordered by line, part and digit. Before the elements move, sort_totals.cl adds the
// earlier parts' counts to each. So the last part has the counts of the whole line.
#define DIGITS 256
// An argsort's indices are `Count`s until the last pass, which writes `long`s.
#define LAST_SHIFT (8 * sizeof(Bits) - 8)

// Some neighbouring elements of a line: a part, or a tile.
typedef struct {
    uint line;
    uint index;  // among the line's pieces
    long start;  // in the line
    int size;
} Piece;

// This group's piece, if each line has `pieces` of at most `size` elements.
static Piece find_piece(long length, long size, uint pieces) {
    Piece piece;
    piece.line = (uint)get_group_id(0) / pieces;
    piece.index = (uint)get_group_id(0) % pieces;
    piece.start = piece.index * size;
    piece.size = min(size, length - piece.start);
    return piece;
}

// How many elements with this digit a line has before one of its parts, or before its end.
static Count count_before(global const Count *line_counts, uint part, int digit) {
    return part > 0 ? line_counts[(long)(part - 1) * DIGITS + digit] : 0;
}

static uint digit_of(Bits bits, Bits flip, uint shift) {
    return (uint)(key_of(bits, flip) >> shift) % DIGITS;
}

