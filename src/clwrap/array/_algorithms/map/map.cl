// Each work item takes UNROLL elements, a group apart. It loads them all before it stores any, so
// that enough loads are in flight to fill a GPU's memory bus, at any alignment.
KERNEL(PARAMETERS, index_t count) {
    index_t first = (index_t)get_group_id(0) * (GROUP * UNROLL) + (index_t)get_local_id(0);
    bool is_full = TESTS_GROUPS && (index_t)get_group_id(0) < count / (GROUP * UNROLL);
    Values values[UNROLL];
    Place places[UNROLL];
    UNROLLED for (int k = 0; k < UNROLL; k++) {
        if (is_full || first + k * GROUP < count) {
            LOCATE(places[k], first + k * GROUP)
            READ(values[k], places[k])
        }
    }
    UNROLLED for (int k = 0; k < UNROLL; k++) {
        if (is_full || first + k * GROUP < count) {
            clwrap_compute(&values[k]);
            clwrap_apply(&values[k]);
        }
    }
    UNROLLED for (int k = 0; k < UNROLL; k++) {
        if (is_full || first + k * GROUP < count) WRITE(values[k], places[k])
    }
}
