// Bitcoin's proof of work: SHA-256, twice, of an 80-byte header that ends in a 32-bit nonce.
// The host defines WORKSIZE and MAX_FOUND. Words are big-endian, as SHA-256 reads them.

constant uint INITIAL_STATE[8] = {
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
};

constant uint ROUND_CONSTANTS[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

#define END_OF_MESSAGE 0x80000000u

uint rotate_right(uint x, uint bits) { return rotate(x, 32 - bits); }

uint swap_bytes(uint x) {
    return rotate_right(x & 0x00ff00ffu, 8) | rotate_right(x & 0xff00ff00u, 24);
}

// Mixes a 64-byte block into the state, and overwrites the block. Once this is inlined and
// unrolled, both arrays live in registers, and the arithmetic on padding folds away.
__attribute__((always_inline)) void compress(uint *state, uint *block) {
    uint a = state[0], b = state[1], c = state[2], d = state[3];
    uint e = state[4], f = state[5], g = state[6], h = state[7];

#pragma unroll
    for (int i = 0; i < 64; i++) {
        if (i >= 16) {
            uint x = block[(i - 15) % 16], y = block[(i - 2) % 16];
            block[i % 16] += block[(i - 7) % 16]
                + (rotate_right(x, 7) ^ rotate_right(x, 18) ^ (x >> 3))
                + (rotate_right(y, 17) ^ rotate_right(y, 19) ^ (y >> 10));
        }
        uint choice = (e & f) ^ (~e & g);
        uint majority = (a & b) ^ (a & c) ^ (b & c);
        uint t1 = h + choice + ROUND_CONSTANTS[i] + block[i % 16]
            + (rotate_right(e, 6) ^ rotate_right(e, 11) ^ rotate_right(e, 25));
        uint t2 = majority + (rotate_right(a, 2) ^ rotate_right(a, 13) ^ rotate_right(a, 22));
        h = g; g = f; f = e; e = d + t1;
        d = c; c = b; b = a; a = t1 + t2;
    }

    state[0] += a; state[1] += b; state[2] += c; state[3] += d;
    state[4] += e; state[5] += f; state[6] += g; state[7] += h;
}

// The header's first block is the same for every nonce, so one work item hashes it once.
kernel void hash_first_block(global const uint *header, global uint *midstate) {
    uint state[8], block[16];
    for (int i = 0; i < 8; i++) state[i] = INITIAL_STATE[i];
    for (int i = 0; i < 16; i++) block[i] = header[i];
    compress(state, block);
    for (int i = 0; i < 8; i++) midstate[i] = state[i];
}

// Tries one nonce per work item, and lists those whose hash is at most the target.
// The target's least significant word comes first.
kernel __attribute__((reqd_work_group_size(WORKSIZE, 1, 1)))
void search(uint first_nonce, uint nonces, constant uint *header, constant uint *midstate,
            constant uint *target, global uint *found, volatile global uint *found_count) {
    uint nonce = first_nonce + (uint)get_global_id(0);

    uint inner[8];
#pragma unroll
    for (int i = 0; i < 8; i++) inner[i] = midstate[i];
    uint tail[16] = {header[16], header[17], header[18], swap_bytes(nonce), END_OF_MESSAGE};
    tail[15] = 80 * 8;
    compress(inner, tail);

    uint hash[8], digest[16] = {0};
#pragma unroll
    for (int i = 0; i < 8; i++) {
        hash[i] = INITIAL_STATE[i];
        digest[i] = inner[i];
    }
    digest[8] = END_OF_MESSAGE;
    digest[15] = 32 * 8;
    compress(hash, digest);

    // Bitcoin reads the hash as a little-endian number. The highest word that differs decides.
    bool meets_target = true;
#pragma unroll
    for (int i = 0; i < 8; i++) {
        uint word = swap_bytes(hash[i]);
        meets_target = word == target[i] ? meets_target : word < target[i];
    }

    if (meets_target && get_global_id(0) < nonces) {
        uint slot = atomic_inc(found_count);
        if (slot < MAX_FOUND) found[slot] = nonce;
    }
}
