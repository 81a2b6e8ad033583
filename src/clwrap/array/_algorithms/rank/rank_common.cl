// The kernels compare keys: unsigned numbers in the elements' order, one for each pattern of bits.
// Subtracting NEGATIVE_NANS wraps those round to the top, so that every NaN is last. Keys is LANES
// of them, for neighbours along the last axis.
#define TOP_BIT(bits) ((bits) >> (Bits)(8 * sizeof(Bits) - 1))

static Keys keys_of(Keys bits) {
    if (NEGATIVE_NANS) bits ^= (Keys)(-TOP_BIT(bits) | (Bits)SIGN);
    else bits ^= (Bits)SIGN;
    return bits - (Bits)NEGATIVE_NANS;
}

static Keys elements_of(Keys keys) {
    keys += (Bits)NEGATIVE_NANS;
    if (NEGATIVE_NANS) return keys ^ (Keys)((TOP_BIT(keys) - (Bits)1) | (Bits)SIGN);
    return keys ^ (Bits)SIGN;
}

// With a network of `min` and `max`, Intel's CPU compiler can crash, or take a minute.
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) < (b) ? (b) : (a))

// The index of the element that stands in for any i, or -1 for `cval`.
static index_t source_of(index_t i, index_t length) {
    return HAS_CVAL && (i < 0 || i >= length) ? -1 : source_index(i, length);
}

#if LANES == 1
#define LOAD(from) (*(from))
#define STORE(keys, to) (*(to) = (keys))
#else
#define LOAD(from) VLOAD(0, from)
#define STORE(keys, to) VSTORE(keys, 0, to)
#endif

// Stores as many lanes as there is room for.
static void store_elements(Keys keys, global Bits *to, index_t room) {
    if (LANES == 1 || room >= LANES) {
        STORE(elements_of(keys), to);
    } else {
        Bits lanes[LANES];
        STORE(elements_of(keys), lanes);
        for (int lane = 0; lane < room; lane++) to[lane] = lanes[lane];
    }
}

// A tile is LANES elements along the last axis by RUN along RUN_AXIS. Finds the coordinates of one's
// first element, and returns whether there is such a tile.
#define LAST (NDIM - 1)
#define TILE_LENGTH(axis) ((axis) == LAST ? LANES : (axis) == RUN_AXIS ? RUN : 1)

static bool locate(unsigned_index_t tile, const index_t *lengths, index_t *corner) {
    UNROLLED for (int axis = LAST; axis > 0; axis--) {
        unsigned_index_t tiles = (lengths[axis] + TILE_LENGTH(axis) - 1) / TILE_LENGTH(axis);
        corner[axis] = tile % tiles * TILE_LENGTH(axis);
        tile /= tiles;
    }
    corner[0] = tile * TILE_LENGTH(0);
    return corner[0] < lengths[0];
}

static index_t flat_index(const index_t *coordinates, const index_t *lengths) {
    index_t index = 0;
    UNROLLED for (int axis = 0; axis < NDIM; axis++) index = index * lengths[axis] + coordinates[axis];
    return index;
}

// The tile that a work item takes in one of its ROUNDS.
#define TILE_OF(round) \
    (((index_t)get_group_id(0) * ROUNDS + (round)) * GROUP + (index_t)get_local_id(0))
