// For GPUs: a group moves a tile's elements to their places. It first sorts the tile by its digit in
// local memory, so that neighbouring work items write to neighbouring places.
//
// The work items form teams. Each team takes a stretch of the tile, an element for each member in
// each of ROUNDS rounds, and has a counter for each digit.
#define TEAM (GROUP < 16 ? GROUP : 16)
#define TEAMS (GROUP / TEAM)
// A counter counts in its high half. Its low half has a bit for each member of the team.
#define ONE (1u << 16)
// How many digits each work item keeps the books for.
#define OWN_DIGITS (DIGITS / GROUP)

// The sum of the values of all earlier work items. `sums` has a row for each team, and its total.
static Count2 sum_before(Count2 value, local Count2 sums[TEAMS][TEAM + 1]) {
    uint item = get_local_id(0), team = item / TEAM, member = item % TEAM;
    sums[team][member] = value;
    SYNC;
    if (item < TEAMS) {
        Count2 total = 0;
        UNROLLED for (int k = 0; k < TEAM; k++) {
            Count2 term = sums[item][k];
            sums[item][k] = total;
            total += term;
        }
        sums[item][TEAM] = total;
    }
    SYNC;
    Count2 before = sums[team][member];
    UNROLLED for (uint earlier = 0; earlier + 1 < TEAMS; earlier++)
        if (earlier < team) before += sums[earlier][TEAM];
    return before;
}

// Counts an element, and returns how many with its digit come before it in its team's stretch. Those
// are the ones of earlier rounds, and those of lower members in this round, which add their bits.
static uint count_in_order(local uint *counter) {
    uint own_bit = 1u << get_local_id(0) % TEAM;
    atomic_add(counter, own_bit);
    SYNC;
    uint seen = *counter, peers = seen % ONE, lower_peers = popcount(peers & (own_bit - 1));
    SYNC;
    // The highest member trades the bits for their count. Additions commute, so the next round's
    // need not wait for this one.
    if (peers < 2 * own_bit) atomic_add(counter, (lower_peers + 1) * ONE - peers);
    return seen / ONE + lower_peers;
}

KERNEL(global const uchar *keys_memory, long keys_offset,
       global const uchar *indices_memory, long indices_offset,
       global const uchar *counts_memory, long counts_offset,
       global const uchar *tile_counts_memory, long tile_counts_offset,
       global uchar *new_keys_memory, long new_keys_offset,
       global uchar *new_indices_memory, long new_indices_offset,
       Bits flip, uint shift, long length, uint parts, uint tiles, uint tiles_per_part) {
    local union {
        uint counters[TEAMS][DIGITS];
        Bits keys[TILE];
        Count indices[AS_INDICES ? TILE : 1];
    } shared;
    local Count2 sums[TEAMS][TEAM + 1];
    local Count distances[DIGITS];  // from a position in the sorted tile to a place in the line

    Piece tile = find_piece(length, TILE, tiles);
    long line_start = tile.line * length, start = line_start + tile.start;
    global const Bits *keys = (global const Bits *)keys_memory + keys_offset + start;
    global const Count *line_counts =
        (global const Count *)counts_memory + counts_offset + (long)tile.line * parts * DIGITS;
    global const uint *tile_counts = (global const uint *)tile_counts_memory + tile_counts_offset;
    tile_counts += (long)get_group_id(0) * DIGITS;
    uint item = get_local_id(0), team = item / TEAM, first_digit = item * OWN_DIGITS;
    int first = team * TEAM * ROUNDS + item % TEAM;

    // Load the elements, and how often this work item's digits occur in the line and before the tile.
    Bits bits[ROUNDS];
    UNROLLED for (int round = 0; round < ROUNDS; round++)
        bits[round] = round * TEAM < tile.size - first ? keys[first + round * TEAM] : 0;
    Count in_line[OWN_DIGITS], before_tile[OWN_DIGITS];
    UNROLLED for (int d = 0; d < OWN_DIGITS; d++) {
        in_line[d] = count_before(line_counts, parts, first_digit + d);
        before_tile[d] = count_before(line_counts, tile.index / tiles_per_part, first_digit + d);
        if (tile.index % tiles_per_part > 0) before_tile[d] += tile_counts[first_digit + d];
    }
    UNROLLED for (int t = 0; t < TEAMS; t++)
        UNROLLED for (int d = 0; d < OWN_DIGITS; d++) shared.counters[t][d * GROUP + item] = 0;
    SYNC;

    // Rank each element among those of its team that have its digit. What lies past the end gets
    // the last digit, so it sorts last. To save registers, a rank has the digit in its low byte.
    local uint *counters = shared.counters[team];
    uint ranks[ROUNDS];
    UNROLLED for (int round = 0; round < ROUNDS; round++) {
        bool is_inside = round * TEAM < tile.size - first;
        uint digit = is_inside ? digit_of(bits[round], flip, shift) : DIGITS - 1;
        ranks[round] = count_in_order(counters + digit) * DIGITS + digit;
    }
    SYNC;

    // Turn each counter into the position in the sorted tile where its elements start.
    // One scan finds how many smaller digits the tile has (x) and the line has (y).
    Count2 own = 0;
    UNROLLED for (int d = 0; d < OWN_DIGITS; d++) {
        UNROLLED for (int t = 0; t < TEAMS; t++) own.x += shared.counters[t][first_digit + d] / ONE;
        own.y += in_line[d];
    }
    Count2 smaller = sum_before(own, sums);
    Count position = smaller.x, place = smaller.y;
    UNROLLED for (int d = 0; d < OWN_DIGITS; d++) {
        distances[first_digit + d] = place + before_tile[d] - position;
        place += in_line[d];
        UNROLLED for (int t = 0; t < TEAMS; t++) {
            uint in_team = shared.counters[t][first_digit + d] / ONE;
            shared.counters[t][first_digit + d] = position;
            position += in_team;
        }
    }
    SYNC;

    // Sort the tile.
    uint positions[ROUNDS];
    UNROLLED for (int round = 0; round < ROUNDS; round++)
        positions[round] = counters[ranks[round] % DIGITS] + ranks[round] / DIGITS;
    SYNC;
    UNROLLED for (int round = 0; round < ROUNDS; round++)
        shared.keys[positions[round]] = bits[round];
    SYNC;

    // Write it out. An argsort has no use for the last pass's keys.
    Count places[ROUNDS];
    UNROLLED for (int k = 0; k < ROUNDS; k++) {
        bits[k] = shared.keys[k * GROUP + item];
        places[k] = distances[digit_of(bits[k], flip, shift)] + k * GROUP + item;
        // Another thread may have changed the elements since they were counted.
        places[k] = min(places[k], (Count)(length - 1));
    }
    SYNC;
    int rest = tile.size - (int)item;
    if (!AS_INDICES || shift != LAST_SHIFT) {
        global Bits *new_keys = (global Bits *)new_keys_memory + new_keys_offset + line_start;
        UNROLLED for (int k = 0; k < ROUNDS; k++)
            if (k * GROUP < rest) new_keys[places[k]] = bits[k];
    }

#if AS_INDICES
    // The indices go the same way.
    global const Count *indices = (global const Count *)indices_memory + indices_offset + start;
    Count moved[ROUNDS];
    UNROLLED for (int round = 0; round < ROUNDS; round++) {
        int i = first + round * TEAM;
        moved[round] = shift > 0 && round * TEAM < tile.size - first ? indices[i] : tile.start + i;
    }
    UNROLLED for (int round = 0; round < ROUNDS; round++)
        shared.indices[positions[round]] = moved[round];
    SYNC;
    UNROLLED for (int k = 0; k < ROUNDS; k++) moved[k] = shared.indices[k * GROUP + item];
    if (shift == LAST_SHIFT) {
        global long *out = (global long *)new_indices_memory + new_indices_offset + line_start;
        UNROLLED for (int k = 0; k < ROUNDS; k++)
            if (k * GROUP < rest) out[places[k]] = moved[k];
    } else {
        global Count *out = (global Count *)new_indices_memory + new_indices_offset + line_start;
        UNROLLED for (int k = 0; k < ROUNDS; k++)
            if (k * GROUP < rest) out[places[k]] = moved[k];
    }
#endif
}
