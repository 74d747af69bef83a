// Quantises a row of floats to eight bits, scaled by its largest magnitude.

#include <math.h>

#include "gemm/gemm.h"
#include "simd/vectors.h"

// Returns NaN if the row holds one, so that it reaches the results. Read as integers, positive
// floats keep their order, with NaN last.
static float row_peak(const float *row, int64_t width, bool rectified) {
    Ints sizes = {0}, positives = {0};
    for (int64_t at = 0; at < width; at += LANES) {
        const Ints bits = (Ints)load_some(row + at, width - at, 0);
        sizes = __builtin_elementwise_max(sizes, bits & INT32_MAX);
        positives = __builtin_elementwise_max(positives, bits);
    }
    if (lanes_where((Floats)sizes != (Floats)sizes)) return NAN;
    return peak_of((Floats)(rectified ? positives : sizes));
}

float quantize(const float *row, int64_t width, int zero_point, uint8_t *levels) {
    const float peak = row_peak(row, width, zero_point == 0);
    const float factor = peak > 0 ? (255 - zero_point) / peak : 0;
    const Floats lowest = repeated(zero_point ? -INFINITY : 0);
    for (int64_t at = 0; at < width; at += LANES) {
        const Floats x = greater(load_some(row + at, width - at, 0), lowest);
        *(Bytes *)(levels + at) =
            __builtin_convertvector((Ints)(x * factor + (ROUNDER + zero_point)), Bytes);
    }
    return peak;
}
