// For long windows along one axis. A work item slides one over a chunk of a line, with its keys in
// two heaps (Haerdle and Steiger, 1995). The first has the `rank + 1` least, complemented, so that
// each heap has its least entry on top. A new key takes over the slot of the one that leaves.
typedef struct {
    Bits key;
    int slot;
} Entry;

// Fills the hole at `at`, in the heap that is `size` long from `top`. `places` has each slot's entry.
static void settle(global Entry *entries, global int *places, int top, int size, int at, Bits key, int slot) {
    global Entry *heap = entries + top;
    at -= top;
    for (int parent; at > 0 && key < heap[parent = (at - 1) / 2].key; at = parent) {
        heap[at] = heap[parent];
        places[heap[at].slot] = top + at;
    }
    for (int child; (child = 2 * at + 1) < size; at = child) {
        child += heap[min(child + 1, size - 1)].key < heap[child].key;
        if (key <= heap[child].key) break;
        heap[at] = heap[child];
        places[heap[at].slot] = top + at;
    }
    heap[at].key = key, heap[at].slot = slot;
    places[slot] = top + at;
}

KERNEL(global const uchar *memory, long offset, global uchar *out_memory, long out_offset,
       global uchar *entry_memory, long entry_offset, global uchar *place_memory, long place_offset,
       Bits cval, int count, int rank, index_t before, index_t length, index_t stride,
       index_t chunks, index_t chunk, index_t items) {
    index_t item = get_global_id(0);
    if (item >= items) return;
    index_t line = item / stride / chunks * length * stride + item % stride;
    index_t first = item / stride % chunks * chunk, end = min(first + chunk, length);
    global const Bits *x = (global const Bits *)memory + offset + line;
    global Bits *out = (global Bits *)out_memory + out_offset + line;
    global Entry *entries = (global Entry *)entry_memory + (long)item * count;
    global int *places = (global int *)place_memory + (long)item * count;
    for (int slot = 0; slot < count; slot++)
        entries[slot].key = ~(Bits)0, entries[slot].slot = places[slot] = slot;

    int slot = 0, lows = rank + 1;
    for (index_t i = first - (count - 1); i < end; i++) {
        index_t source = source_of(i - before + (count - 1), length);
        int at = places[slot];
        bool is_low = at < lows;
        int top = is_low ? 0 : lows, size = is_low ? lows : count - lows;
        Bits key = keys_of(source < 0 ? cval : x[source * stride]) ^ (is_low ? ~(Bits)0 : 0);
        Entry other = entries[lows - top];
        if (key < (Bits)~other.key) {  // it belongs in the other heap, whose top moves over
            settle(entries, places, top, size, at, ~other.key, other.slot);
            settle(entries, places, lows - top, count - size, lows - top, ~key, slot);
        } else {
            settle(entries, places, top, size, at, key, slot);
        }
        if (i >= first) out[i * stride] = elements_of(~entries[0].key);
        slot = slot + 1 < count ? slot + 1 : 0;
    }
}
