// SIMD vectors as wide as the build's registers, and the arithmetic on them.
#pragma once

#include <immintrin.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))
#define VECTOR(type) type __attribute__((vector_size(LANES * sizeof(type)), aligned(1), may_alias))

#if defined(__AVX512VNNI__) || defined(IMITATE_AVX512)
#define LANES 16
#else
#define LANES 8
#endif
enum { CACHE_LINE = 64 };  // bytes

typedef _Float16 Half;
typedef VECTOR(float) Floats;
typedef VECTOR(Half) Halves;
typedef VECTOR(int32_t) Ints;
typedef VECTOR(uint32_t) Bits;
typedef VECTOR(uint8_t) Bytes;

INLINE Floats repeated(float value) { return value - (Floats){0}; }
INLINE Floats load(const float *from) { return *(const Floats *)from; }
INLINE void store(float *into, Floats values) { *(Floats *)into = values; }
INLINE Floats as_floats(Ints values) { return __builtin_convertvector(values, Floats); }

// These two are for the end of a row, where less than a vector may be left.
INLINE Floats load_some(const float *from, int64_t left, float filler) {
    if (__builtin_expect(left >= LANES, 1)) return load(from);
    Floats some = repeated(filler);
    memcpy(&some, from, left * sizeof *from);
    return some;
}

INLINE void store_some(float *into, int64_t left, Floats values) {
    if (__builtin_expect(left >= LANES, 1)) return store(into, values);
    Floats some = values;
    memcpy(into, &some, left * sizeof *into);
}

// Returns a bit for each lane in which a comparison holds.
INLINE unsigned lanes_where(Ints holds) {
    typedef bool Flags __attribute__((ext_vector_type(LANES)));
    const Flags flags = __builtin_convertvector(holds < 0, Flags);
    unsigned bits = 0;
    memcpy(&bits, &flags, sizeof flags);
    return bits;
}

INLINE Floats either(Ints holds, Floats then, Floats otherwise) {
    return (Floats)((holds & (Ints)then) | (~holds & (Ints)otherwise));
}

// Both give `b` if either is NaN.
INLINE Floats greater(Floats a, Floats b) { return either(a > b, a, b); }
INLINE Floats lesser(Floats a, Floats b) { return either(a < b, a, b); }

INLINE __m128 quarter_of(Floats x, int index) {
    return (__m128){x[4 * index], x[4 * index + 1], x[4 * index + 2], x[4 * index + 3]};
}

// Lane i of the result combines the lanes i, i + 4, i + 8 and so on.
INLINE __m128 four_sums(Floats x) {
    const __m128 sums = quarter_of(x, 0) + quarter_of(x, 1);
    return LANES == 8 ? sums : sums + (quarter_of(x, 2) + quarter_of(x, 3));
}

INLINE __m128 four_peaks(Floats x) {
    const __m128 peaks = _mm_max_ps(quarter_of(x, 0), quarter_of(x, 1));
    return LANES == 8 ? peaks : _mm_max_ps(peaks, _mm_max_ps(quarter_of(x, 2), quarter_of(x, 3)));
}

INLINE float sum_of(Floats x) {
    const __m128 four = four_sums(x);
    return (four[0] + four[2]) + (four[1] + four[3]);
}

INLINE float peak_of(Floats x) {
    __m128 four = four_peaks(x);
    four = _mm_max_ps(four, _mm_movehl_ps(four, four));
    return _mm_max_ps(four, _mm_movehdup_ps(four))[0];
}

// Added to a small number, this leaves the nearest integer in the sum's low bits.
#define ROUNDER 12582912.f

// e to the x, for x at most 0, within 3e-7 of itself. Below -80 it is 0, so that no sum or
// product that follows is subnormal, which is slow. NaN stays NaN.
INLINE Floats exponential(Floats x) {
    const Ints vanishes = x < -80;
    x = either(vanishes, repeated(0), x);
    const Floats rounded = x * 1.44269504f + (ROUNDER + 127), doublings = rounded - (ROUNDER + 127);
    const Floats rest =
        (x - doublings * 0.693359375f) + doublings * 2.12194440e-4f;  // ln 2, in two parts
    Floats series = rest * (1.f / 720) + 1.f / 120;
    series = series * rest + 1.f / 24;
    series = series * rest + 1.f / 6;
    series = series * rest + 1.f / 2;
    series = series * rest + 1;
    series = series * rest + 1;
    return either(vanishes, repeated(0), series * (Floats)((Bits)rounded << 23));
}

// Prefetches into the second-level cache, where the data does not evict what is being used.
INLINE void prefetch(const void *address) { __builtin_prefetch(address, 0, 2); }
