// The least work that proves that a launch ran.
kernel void count(global uint *counter) {
    *counter += 1;
}
