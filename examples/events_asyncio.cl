// The number of Collatz steps from each of first, first + 1, ... down to 1.
kernel void collatz(ulong first, global uint *steps) {
    uint count = 0;
    for (ulong n = first + get_global_id(0); n > 1; count++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    steps[get_global_id(0)] = count;
}
