// The three steps that build the forest. A run's parent is an earlier run of its region, or itself
// if it is a root. In each step, a group takes a tile. On a GPU that is GROUP words, WIDTH across,
// in rows that are `pitch` apart. A CPU's item IS_ALONE with a tile of `pitch` words in a row.

#define TILES 0
#define SEAMS 1
#define ROOTS 2

#define IS_LOCAL (STEP == TILES && !IS_ALONE)
#define IS_SHARED (STEP != TILES || !IS_ALONE)
#define INLINED static __attribute__((always_inline))

#if IS_LOCAL
typedef volatile local uint *Parents;
#define AT(run) (parents + (run) + (run) / 32)  // so that neighbouring items use different banks
#elif IS_SHARED
typedef volatile global uint *Parents;
#define AT(run) (parents + (run))
#else
typedef global uint *Parents;
#define AT(run) (parents + (run))
#endif

// OpenCL C 1.2 has no atomic load or store. Volatile ones do, since any earlier run of the region
// serves as a parent, and only a swap ends a root. A simulator would report races, though.
#if CHECKS_RACES
#define PARENT(run) atomic_or(AT(run), 0)
#define SET_PARENT(run, parent) atomic_xchg(AT(run), parent)
#else
#define PARENT(run) (*AT(run))
#define SET_PARENT(run, parent) (*AT(run) = (parent))
#endif

// It points each run on its way at the one after next. The root must be a variable that the loop
// carries: rusticl 22.3 loses what a round has loaded, if other items go on to further rounds.
INLINED uint root_of(Parents parents, uint run) {
    uint parent = PARENT(run);
    for (uint above; (above = PARENT(parent)) != parent; run = parent, parent = above) {
        SET_PARENT(run, above);
    }
    return parent;
}

// Points a run at its root. Other items may be doing so for the runs above it.
INLINED uint flatten(Parents parents, uint run) {
    uint parent = PARENT(run);
    for (uint above; (above = PARENT(parent)) != parent; parent = above) SET_PARENT(run, above);
    return parent;
}

// Rem's algorithm: it climbs from whichever run has the later parent, and moves each run that it
// passes to the other's. It ends where the paths meet, so few items read a large region's root.
// A swap fails only if another item has got on, so none waits for another.
INLINED void unite(Parents parents, global uint *roots, uint a, uint b) {
    uint above_a = PARENT(a), above_b = PARENT(b);
    if (STEP == SEAMS) {
        // A line through many tiles would become a long chain, unless all its seams shorten it.
        if (PARENT(above_a) == PARENT(above_b)) return;
        a = above_a = root_of(parents, above_a), b = above_b = root_of(parents, above_b);
    }
    while (above_a != above_b) {
        uint run = above_a > above_b ? a : b, above = max(above_a, above_b);
        b = above_a > above_b ? b : a, above_b = min(above_a, above_b), a = above;
        if (!IS_SHARED || run != above) {
            SET_PARENT(run, above_b);
            above_a = PARENT(a);
        } else if ((above_a = atomic_cmpxchg(AT(run), run, above_b)) == run) {
            if (STEP == SEAMS) atomic_and(roots + run / RUNS, ~(1u << run % RUNS));
            return;
        }
    }
}

static uint word_at(global const uint *bits, int word) { return word < 0 ? 0 : bits[word]; }

// For each pixel of a word, the one that is some distance before it.
static uint behind(global const uint *bits, int word, uint distance) {
    int near = word - (int)(distance / 32);
    return upsample(word_at(bits, near), word_at(bits, near - 1)) << distance % 32 >> 32;
}

// A word's place in a tile, or -1 if it is before the tile or beside it.
static int slot_of(int word, int corner, uint pitch, uint width) {
    if (word < corner) return -1;
    if (IS_ALONE) return word - corner;
    uint row = (word - corner) / pitch, column = word - corner - row * pitch;
    return column < width ? row * WIDTH + column : -1;
}

// Follows those links of a word's pixels that end inside its tile or, for SEAMS, outside.
INLINED void join(
    global const uint *bits, global const uint *link, Parents parents, global uint *roots,
    int word, int corner, uint pitch, uint width
) {
    uint pixels = bits[word], own = IS_LOCAL ? get_local_id(0) : word;
    for (; pixels && link[0]; link += 2 + 2 * link[1]) {
        uint distance = link[0], shift = distance % 32, in_near = ~0u << shift;
        int near = word - (int)(distance / 32), near_slot = slot_of(near, corner, pitch, width);
        int far_slot = slot_of(near - 1, corner, pitch, width);
        uint inside = (near_slot < 0 ? 0 : in_near) | (far_slot < 0 ? 0 : ~in_near);
        uint needed = pixels & (STEP == TILES ? inside : ~inside) & (distance == 1 ? 1 : ~0u);
        if (needed) needed &= behind(bits, word, distance);
        for (uint k = 1; needed && k <= link[1]; k++) {
            needed &= ~(behind(bits, word, link[2 * k]) & behind(bits, word, link[2 * k + 1]));
        }
        for (; needed; needed &= needed - 1) {
            uint bit = clwrap_lowest_bit(needed), is_far = bit < shift;
            uint other = IS_LOCAL ? (is_far ? far_slot : near_slot) : near - is_far;
            uint run = clwrap_run_at(bits[near - is_far], (bit - shift) % 32);
            unite(parents, roots, own * RUNS + clwrap_run_at(pixels, bit), other * RUNS + run);
        }
    }
}

// `roots` has a bit for each run that is a root, and `tile_roots` for each that was after TILES.
// No link is longer than `reach` words.
KERNEL(
    global const uchar *bit_bytes, long bit_offset, global const uchar *link_bytes, long link_offset,
    global uchar *forest_bytes, long forest_offset, global uchar *root_bytes, long root_offset,
    global uchar *tile_root_bytes, long tile_root_offset, int words, int pitch, int reach
) {
    global const uint *bits = (global const uint *)bit_bytes, *links = (global const uint *)link_bytes;
    global uint *forest = (global uint *)forest_bytes, *roots = (global uint *)root_bytes;
    global uint *tile_roots = (global uint *)tile_root_bytes;
    int tile = get_group_id(0), item = get_local_id(0);
#if IS_ALONE
    int corner = tile * pitch, width = pitch, first = corner;
    int end = min(words, first + (STEP == SEAMS ? min(reach, pitch) : pitch));
#else
    int across = (pitch + WIDTH - 1) / WIDTH, left = tile % across * WIDTH;
    int corner = tile / across * (GROUP / WIDTH) * pitch + left, width = min(WIDTH, pitch - left);
    int first = corner + item / WIDTH * pitch + item % WIDTH;
    int end = min(words, first + (item % WIDTH < width));
#endif
#if IS_LOCAL
    local uint parents[GROUP * RUNS / 32 * 33];
    UNROLLED for (uint k = 0; k < RUNS; k++) *AT(item * RUNS + k) = item * RUNS + k;
    SYNC;
#else
    Parents parents = forest;
#endif

    for (int word = first; STEP != ROOTS && word < end; word++) {
        for (uint k = IS_SHARED ? 0 : popcount(clwrap_starts(bits[word])); k--;) {
            forest[(uint)word * RUNS + k] = (uint)word * RUNS + k;
        }
        join(bits, links, parents, roots, word, corner, pitch, width);
    }
    if (IS_LOCAL) SYNC;
    for (int word = first; STEP == TILES && word < end; word++) {
        uint found = 0, count = popcount(clwrap_starts(bits[word]));
        for (uint k = 0; k < count; k++) {
            uint run = (uint)word * RUNS + k;
#if IS_LOCAL
            uint root = flatten(parents, item * RUNS + k), row = root / (WIDTH * RUNS);
            root = (corner + row * pitch) * RUNS + root % (WIDTH * RUNS);
#else
            uint root = forest[forest[run]];  // the earlier runs have been done
#endif
            forest[run] = root;
            found |= (uint)(root == run) << k;
        }
        roots[word] = tile_roots[word] = found;
    }
    for (int word = first; STEP == ROOTS && word < end; word++) {
        for (uint joined = tile_roots[word] & ~roots[word]; joined; joined &= joined - 1) {
            flatten(parents, (uint)word * RUNS + clwrap_lowest_bit(joined));
        }
    }
}
