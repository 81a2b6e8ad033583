// For a mean that leaves some elements out. A Counted has both fields of a Sum, and its terms' count.
static Counted OF(counted)(Sum term, bool is_included) {
    return (Counted){is_included ? term.FIRST : 0, is_included ? term.SECOND : 0, is_included};
}

static Sum OF(uncounted)(Counted all) { return (Sum){all.FIRST, all.SECOND}; }

static Counted OF(counted_plus)(Counted left, Counted right) {
    Sum a = OF(uncounted)(left), b = OF(uncounted)(right), sum = PLUS;
    return (Counted){sum.FIRST, sum.SECOND, left.count + right.count};
}
