// For inputs that are transposed against the output. A group reads a square of each down its
// columns, into local memory, and then works along the rows.
#define COLUMN (item % TILE)
#define ROW (item / TILE + k * (GROUP / TILE))

KERNEL(PARAMETERS, index_t columns, index_t rows, uint tiles_across, uint tiles_down) {
    TILES
    uint item = get_local_id(0), group = get_group_id(0);
    index_t left = (index_t)(group % tiles_across) * TILE;
    index_t top = (index_t)(group / tiles_across % tiles_down) * TILE;
    Place corner;
    LOCATE(corner, group / tiles_across / tiles_down)
    MOVE0(corner, left)
    MOVE1(corner, top)
    UNROLLED for (int k = 0; k < TILE * TILE / GROUP; k++) {
        index_t across = ROW, down = COLUMN;
        if (left + across < columns && top + down < rows) {
            Place place = corner;
            MOVE0(place, across)
            MOVE1(place, down)
            STAGE(place, across, down)
        }
    }
    SYNC;
    UNROLLED for (int k = 0; k < TILE * TILE / GROUP; k++) {
        index_t across = COLUMN, down = ROW;
        if (left + across < columns && top + down < rows) {
            Values values;
            Place place = corner;
            MOVE0(place, across)
            MOVE1(place, down)
            READ(values, place)
            clwrap_compute(&values);
            clwrap_apply(&values);
            WRITE(values, place)
        }
    }
}
