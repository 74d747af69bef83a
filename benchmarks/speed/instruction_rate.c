// Nothing but the instructions that multiply int8, on registers alone.

#include "simd/int8_dot.h"

enum { CHAINS = 12 };  // enough to hide their latency

// Gives how many multiplications and additions it did.
__attribute__((visibility("default"))) int64_t multiply_bare(int64_t rounds) {
    Sums sums[CHAINS] = {0}, levels = (Sums){0} + 0x12345678, weights = (Sums){0} + 0x21d31ce4;
    for (int64_t round = 0; round < rounds; round++)
#pragma unroll
        for (int at = 0; at < CHAINS; at++) {
            __asm__ volatile("" : "+x"(levels), "+x"(weights));  // or one product would serve all
            sums[at] = add_products(sums[at], levels, weights);
        }
#pragma unroll
    for (int at = 0; at < CHAINS; at++) __asm__ volatile("" : : "x"(sums[at]));
    return rounds * CHAINS * LANES * 8;
}
