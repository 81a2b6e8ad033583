// For CPUs: neighbouring work items take neighbouring elements of one row, which is what their
// compilers can turn into vector instructions.
KERNEL(PARAMETERS, index_t columns) {
    index_t column = get_global_id(0);
    bool is_full = TESTS_GROUPS && (index_t)get_group_id(0) < columns / GROUP;
    if (is_full || column < columns) {
        Values values;
        Place place;
        LOCATE(place, get_group_id(1))
        MOVE0(place, column)
        READ(values, place)
        clwrap_compute(&values);
        clwrap_apply(&values);
        WRITE(values, place)
    }
}
