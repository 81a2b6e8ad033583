// Replaces each row of a matrix with its running sum.
kernel void accumulate_rows(global int *matrix, uint width) {
    global int *row = matrix + get_global_id(0) * width;
    for (uint x = 1; x < width; x++)
        row[x] += row[x - 1];
}
