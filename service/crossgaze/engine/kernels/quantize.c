#include <math.h>

#include "product.h"
#include "vectors.h"

// NaN if the row holds one, so that it reaches the results.
static float peak_of(const float *row, int64_t width, bool rectified) {
    Floats peaks = repeated(0), invalid = repeated(0);
    for (int64_t at = 0; at < width; at += 8) {
        const Floats x = load_some(row + at, width - at, 0);
        peaks = _mm256_max_ps(peaks, rectified ? x : _mm256_andnot_ps(repeated(-0.f), x));
        invalid = _mm256_or_ps(invalid, _mm256_cmp_ps(x, x, _CMP_UNORD_Q));
    }
    float peak = 0;
    for (int lane = 0; lane < 8; lane++) peak = peaks[lane] > peak ? peaks[lane] : peak;
    return _mm256_movemask_ps(invalid) ? NAN : peak;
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
