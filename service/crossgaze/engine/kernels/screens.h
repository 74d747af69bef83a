// What the two screens of the vocabulary share. Both estimate logits from weights of four bits, and
// compute in int8 only those that the estimate's error could put among the best.
#pragma once

#include <math.h>

#include "product.h"

enum {
    // The softmax's sum is exact for the rivals of this many tokens. It does not follow k, which
    // depends on a sentence's batch mates.
    DEPTH = 16,
    NIBBLE_ZERO = 8,
};

// The layer in int8, by token.
typedef struct {
    int64_t width;
    const int8_t *weights;  // [vocabulary, width]
    const float *scales, *biases;
} ExactLayer;

static inline float exact_logit(const ExactLayer *layer, const uint8_t *levels, float peak,
                                int64_t id) {
    const int8_t *weights = layer->weights + id * layer->width;
    int32_t sum = 0;
    for (int64_t at = 0; at < layer->width; at++)
        sum += (int16_t)(levels[at] - LEVEL_ZERO) * (int16_t)weights[at];
    return SCALED(sum, layer->scales[id], peak, layer->biases, layer->biases[id]);
}

// How long a row's vector of levels may be, if no sum with the nibbles is to leave 16 bits: a
// product of two vectors is at most that of their lengths, and rounding lengthens one by at most
// √width / 2. `reach` is the greatest length of a token's vector of nibbles.
static inline float longest_levels(float reach, int64_t width) {
    return INT16_MAX / reach - sqrtf(width) / 2;
}
