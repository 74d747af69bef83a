// The activation functions of a feed-forward block. ReLU is usually applied while quantising.
#pragma once

#include "simd/vectors.h"

// These are in the same order as in the export's activations.py.
typedef enum { RELU, SWISH, GELU, GELU_TANH } Activation;

INLINE Floats magnitude(Floats x) { return (Floats)((Ints)x & INT32_MAX); }

INLINE Floats sigmoid(Floats x) {
    const Floats small = exponential(-magnitude(x));
    return either(x < 0, small, repeated(1)) / (1 + small);
}

// The normal distribution function, by Abramowitz and Stegun's 7.1.26: within 1e-7.
INLINE Floats normal_cdf(Floats x) {
    const Floats t = 1 / (magnitude(x) * (0.3275911f * 0.70710678f) + 1);
    Floats series = t * 1.061405429f - 1.453152027f;
    series = series * t + 1.421413741f;
    series = series * t - 0.284496736f;
    series = series * t + 0.254829592f;
    const Floats tail = series * t * 0.5f * exponential(x * x * -0.5f);
    return either(x < 0, tail, 1 - tail);
}

INLINE Floats activated(Floats x, Activation kind) {
    switch (kind) {
        case RELU:
            return greater(repeated(0), x);
        case SWISH:
            return x * sigmoid(x);
        case GELU:
            return x * normal_cdf(x);
        default:
            return x * sigmoid(x * (x * x * (1.59576912f * 0.044715f) + 1.59576912f));
    }
}
