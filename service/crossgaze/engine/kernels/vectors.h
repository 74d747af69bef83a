// Eight floats at a time.
#pragma once

#include <immintrin.h>
#include <stdint.h>

#define INLINE static inline __attribute__((always_inline))

typedef __m256 Floats;

INLINE Floats repeated(float value) { return _mm256_set1_ps(value); }
INLINE Floats load(const float *from) { return _mm256_loadu_ps(from); }
INLINE void store(float *into, Floats values) { _mm256_storeu_ps(into, values); }

INLINE __m256i first_lanes(int64_t count) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

// For the end of a row, where fewer than eight may be left.
INLINE Floats load_some(const float *from, int64_t left, float filler) {
    if (left >= 8) return load(from);
    __m256i mask = first_lanes(left);
    return _mm256_blendv_ps(repeated(filler), _mm256_maskload_ps(from, mask), (Floats)mask);
}

INLINE void store_some(float *into, int64_t left, Floats values) {
    if (left >= 8)
        store(into, values);
    else
        _mm256_maskstore_ps(into, first_lanes(left), values);
}

INLINE __m128 low_half(Floats x) { return _mm256_castps256_ps128(x); }
INLINE __m128 high_half(Floats x) { return _mm256_extractf128_ps(x, 1); }

INLINE float sum_of(Floats x) {
    __m128 four = low_half(x) + high_half(x);
    return (four[0] + four[2]) + (four[1] + four[3]);
}

// e to the x, for x at most 0, within 3e-7 of itself. Below -80 it is 0, so that no sum or
// product that follows is subnormal, which is slow. NaN stays NaN.
INLINE Floats exponential(Floats x) {
    Floats vanishes = _mm256_cmp_ps(x, repeated(-80), _CMP_LT_OQ);
    x = _mm256_andnot_ps(vanishes, x);
    Floats doublings = _mm256_round_ps(x * 1.44269504f, _MM_FROUND_TO_NEAREST_INT);
    Floats rest =
        (x - doublings * 0.693359375f) + doublings * 2.12194440e-4f;  // ln 2, in two parts
    Floats series = rest * (1.f / 720) + 1.f / 120;
    series = series * rest + 1.f / 24;
    series = series * rest + 1.f / 6;
    series = series * rest + 1.f / 2;
    series = series * rest + 1;
    series = series * rest + 1;
    __m256i exponent = _mm256_add_epi32(_mm256_cvtps_epi32(doublings), _mm256_set1_epi32(127));
    return _mm256_andnot_ps(vanishes, series * (Floats)_mm256_slli_epi32(exponent, 23));
}
