// Exact int8 logits of single tokens, from weights that are stored by token. The top-k screen
// estimates logits from four-bit weights ("nibbles"), and computes these only for the tokens that
// could be among the best.
#pragma once

#include <math.h>

#include "gemm/gemm.h"
#include "simd/int8_dot.h"

enum {
    // The softmax's sum is exact for every token that could be among this many best. That number is
    // not k, because k depends on the other sentences in the batch.
    DEPTH = 16,
    NIBBLE_ZERO = 8,
};

// The output layer in int8, with one row of weights for each token.
typedef struct {
    int64_t width;
    const int8_t *weights;  // [vocabulary, width]
    const float *scales, *biases;
} ExactLayer;

// The export keeps each pair of weights small enough for `add_products`. `is_centred` is a
// constant, which says to subtract the zero point from the levels.
INLINE int32_t dot(const uint8_t *levels, const int8_t *weights, int64_t width, bool is_centred) {
    const Sums zero_points = (Sums){0} + (int32_t)(LEVEL_ZERO * 0x01010101u);
    Sums sums = {0}, offsets = {0};
    int64_t at = 0;
#pragma unroll 4
    for (; at + (int64_t)sizeof(Sums) <= width; at += sizeof(Sums)) {
        const Sums own = *(const Sums *)(weights + at);
        sums = add_products(sums, *(const Sums *)(levels + at), own);
        if (is_centred) offsets = add_products(offsets, zero_points, own);
    }
    int32_t sum = __builtin_reduce_add(sums - offsets);
#pragma clang loop vectorize(disable) unroll(disable)
    for (; at < width; at++) sum += (levels[at] - is_centred * LEVEL_ZERO) * weights[at];
    return sum;
}

static inline float exact_logit(const ExactLayer *layer, const uint8_t *levels, float peak,
                                int64_t id) {
    const int8_t *weights = layer->weights + id * layer->width;
    const int32_t sum = dot(levels, weights, layer->width, true);
    return SCALED(sum, layer->scales[id], peak, layer->biases, layer->biases[id]);
}

// Prefetches what `exact_logit` will read.
static inline void prefetch_token(const ExactLayer *layer, int64_t id) {
    for (int64_t at = 0; at < layer->width; at += CACHE_LINE)
        prefetch(layer->weights + id * layer->width + at);
    prefetch(layer->scales + id);
    if (layer->biases) prefetch(layer->biases + id);
}

// Returns how long a row's vector of levels may be if every sum with the nibbles is to fit 16 bits.
// A dot product is at most the product of the two lengths, and rounding lengthens a vector by at
// most √width / 2. `reach` is the greatest length of a token's vector of nibbles.
static inline float longest_levels(float reach, int64_t width) {
    return INT16_MAX / reach - sqrtf(width) / 2;
}
