#include <string.h>

#include "product.h"
#include "vectors.h"

static float peak_of(const float *row, int64_t width, bool rectified) {
    // Compared as integers, floats keep their order, and a NaN wins.
    __m256i kept = _mm256_set1_epi32(rectified ? -1 : INT32_MAX), peaks = _mm256_setzero_si256();
    for (int64_t at = 0; at < width; at += 8)
        peaks = _mm256_max_epi32(peaks, (__m256i)load_some(row + at, width - at, 0) & kept);
    int32_t bits[8], peak = 0;
    memcpy(bits, &peaks, sizeof bits);
    for (int lane = 0; lane < 8; lane++) peak = bits[lane] > peak ? bits[lane] : peak;
    return _mm_castsi128_ps(_mm_cvtsi32_si128(peak))[0];
}

float quantize(const float *row, int64_t width, int zero_point, uint8_t *levels) {
    float peak = peak_of(row, width, zero_point == 0);
    float factor = peak > 0 ? (255 - zero_point) / peak : 0;
    for (int64_t at = 0; at < width; at += 8) {
        __m256i wide = _mm256_cvtps_epi32(load_some(row + at, width - at, 0) * factor);
        __m128i narrow =
            _mm_packs_epi32(_mm256_castsi256_si128(wide), _mm256_extracti128_si256(wide, 1));
        narrow = _mm_adds_epi16(narrow, _mm_set1_epi16(zero_point));
        _mm_storel_epi64((__m128i *)(levels + at), _mm_packus_epi16(narrow, narrow));
    }
    return peak;
}
