// Moves a part's elements to their places, a tile at a time. The tile is first sorted by its digit in
// local memory, so that neighbouring work items write to neighbouring places.
//
// There is a work item for each digit. Each team of 32 takes a stretch of the tile, 32 elements a
// round, and its members set a bit in their digit's mask. An element's rank among the team's with
// the same digit is then the count from earlier rounds, plus the bits below its own.
#define TILE (GROUP * ITEMS)
#define TEAMS (DIGITS / 32)
#define POSITION(round) (team * 32 * ITEMS + (round) * 32 + member)
// What lies past the end sorts last, and is never written.
#define DIGIT_AT(round) (POSITION(round) < valid ? DIGIT(bits[round]) : DIGITS - 1)

// The sum of the values of all earlier work items.
static uint sum_before(uint value, local uint *sums) {
    uint item = get_local_id(0), before = 0;
    sums[item] = value;
    SYNC;
    if (item < 16) {
        uint total = 0;
        UNROLLED for (int k = 0; k < 16; k++) total += sums[item * 16 + (k + item) % 16];
        sums[DIGITS + item] = total;
    }
    SYNC;
    UNROLLED for (uint k = 0; k < 15; k++) {
        if (k < item / 16) before += sums[DIGITS + k];
        if (k < item % 16) before += sums[item / 16 * 16 + k];
    }
    return before;
}

KERNEL(RADIX_PARAMETERS, global uchar *moved, global const uchar *order, global uchar *new_order) {
    local union {
        uint masks[2][TEAMS][DIGITS];  // two, so that one can be cleared while the other fills
        Bits tile[TILE];
    } shared;
    local uint seen[TEAMS][DIGITS], sums[DIGITS + 16];
    local Count shifts[DIGITS];  // from a position in the sorted tile to a place in the line
    local ushort origins[AS_INDICES ? TILE : 1];
    FIND_PART
    int item = get_local_id(0), team = item / 32, member = item % 32;
    uint own_bit = 1u << member;
    Count next = places[(long)item * parts];

    for (int first = 0; first < count; first += TILE) {
        int valid = count - first;
        Bits bits[ITEMS];
        uint ranks[ITEMS];  // each with its digit, in the low byte
        UNROLLED for (int round = 0; round < ITEMS; round++)
            bits[round] = POSITION(round) < valid ? elements[first + POSITION(round)] : 0;
        UNROLLED for (int t = 0; t < TEAMS; t++)
            seen[t][item] = shared.masks[0][t][item] = shared.masks[1][t][item] = 0;
        SYNC;
        UNROLLED for (int round = 0; round < ITEMS; round++) {
            uint digit = DIGIT_AT(round);
            local uint *mask = &shared.masks[round % 2][team][digit];
            atomic_or(mask, own_bit);
            SYNC;
            uint peers = *mask, rank = seen[team][digit] + popcount(peers & (own_bit - 1));
            ranks[round] = rank << 8 | digit;
            SYNC;
            if (peers >> member == 1) {
                seen[team][digit] = rank + 1;
                *mask = 0;
            }
        }
        SYNC;
        uint total = 0;
        UNROLLED for (int t = 0; t < TEAMS; t++) total += seen[t][item];
        uint position = sum_before(total, sums);
        shifts[item] = next - position;
        next += total;
        UNROLLED for (int t = 0; t < TEAMS; t++) {
            uint of_team = seen[t][item];
            seen[t][item] = position;
            position += of_team;
        }
        SYNC;
        UNROLLED for (int round = 0; round < ITEMS; round++) {
            uint sorted = seen[team][ranks[round] & 255] + (ranks[round] >> 8);
            shared.tile[sorted] = bits[round];
            if (AS_INDICES) origins[sorted] = POSITION(round);
        }
        SYNC;
        UNROLLED for (int k = 0; k < ITEMS; k++) {
            int sorted = k * GROUP + item;
            if (sorted < valid) {
                Bits element = shared.tile[sorted];
                // Another thread may have changed the elements since they were counted.
                Count place = min((Count)(shifts[DIGIT(element)] + sorted), (Count)(length - 1));
                ((global Bits *)moved + line_start)[place] = element;
                if (AS_INDICES)
                    ((global long *)new_order + line_start)[place] = ORIGIN(first + origins[sorted]);
            }
        }
        SYNC;
    }
}
