// For argmax and argmin. A Found has a value and its index. A NaN wins, and then the first index.
// Choosing each field without a branch lets a CPU's compiler vectorise this.
static Found OF(first_extreme)(Found a, Found b) {
    bool is_first = a.index < b.index;
    bool wins_as_nan = IS_NAN(a.value) & (!IS_NAN(b.value) | is_first);
    bool wins = wins_as_nan | IS_AHEAD(a.value, b.value) | (IS_EQUAL(a.value, b.value) & is_first);
    Found winner = {wins ? a.value : b.value, wins ? a.index : b.index};
    return winner;
}
