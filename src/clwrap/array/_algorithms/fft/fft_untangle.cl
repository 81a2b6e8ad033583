// Ends a real transform whose passes never hold a point together with its mirror image.
KERNEL(PARAMETERS) {
    Pass pass;
    TAKE_ARGUMENTS(pass)
    index_t number = (index_t)get_group_id(0) * GROUP + (index_t)get_local_id(0);
    if (number >= pass.lines) return;
    Line line;
    locate(&pass, number, &line);
    index_t k = line.source_first;
    Complex v[2] = {element(&pass, &line, k), element(&pass, &line, k ? pass.length - k : 0)};
    untangle(&pass, k, v);
    store(&pass, &line, 0, v[0]);
    line.target_first = pass.length - k;
    store(&pass, &line, 0, v[1]);
}
