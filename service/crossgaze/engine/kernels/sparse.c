// After a ReLU most of a trained model's inputs are zero: 19 of 20 in t5-small.

#include "product.h"
#include "vectors.h"

enum {
    SPARSITY = 8,  // one level in so many, at most, or the dense product is faster
    VECTORS = BLOCK_COLUMNS / 8,
    MAX_WIDTH = 1 << 14,
};

typedef struct {
    const Product *product;
    const int8_t *weights;
    int64_t width;
} Sparse;

static void multiply_row(void *job, size_t row) {
    const Sparse *sparse = job;
    const Product p = *sparse->product;
    const uint8_t *levels = (const uint8_t *)p.levels + row * p.lines * 4;
    uint16_t busy[MAX_WIDTH];
    int64_t count = 0;
    for (int64_t at = 0; at < sparse->width; at += 32) {
        __m256i zeros = _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)(levels + at)),
                                          _mm256_setzero_si256());
        for (uint32_t set = ~_mm256_movemask_epi8(zeros); set; set &= set - 1)
            busy[count++] = at + __builtin_ctz(set);
    }
    for (int64_t column = 0; column < p.columns; column += BLOCK_COLUMNS) {
        __m256i sums[VECTORS] = {0};
        for (int64_t at = 0; at < count; at++) {
            const int8_t *weights = sparse->weights + busy[at] * p.columns + column;
            const __m256i level = _mm256_set1_epi32(levels[busy[at]]);
            __builtin_prefetch(weights + 2 * BLOCK_COLUMNS);
#pragma unroll
            for (int each = 0; each < VECTORS; each++) {
                __m256i wide =
                    _mm256_cvtepi8_epi32(_mm_loadl_epi64((const void *)(weights + 8 * each)));
                sums[each] = _mm256_add_epi32(sums[each], _mm256_madd_epi16(wide, level));
            }
        }
#pragma unroll
        for (int64_t each = 0, at = column; each < VECTORS; each++, at += 8) {
            store(p.results + row * p.columns + at,
                  SCALED(_mm256_cvtepi32_ps(sums[each]), load(p.scales + at), p.row_scales[row],
                         p.biases, load(p.biases + at)));
        }
    }
}

bool multiply_if_sparse(Call *call, const Product *product, const int8_t *weights, int64_t width) {
    if (width % 32 || width > MAX_WIDTH || product->columns % BLOCK_COLUMNS) return false;
    const uint8_t *levels = product->levels;
    const int64_t size = product->rows * width;
    uint32_t busy = 0;
    for (int64_t at = 0; at < size; at++) busy += levels[at] != 0;
    if (busy > size / SPARSITY) return false;
    in_parallel(call, multiply_row, product->rows, &(Sparse){product, weights, width});
    return true;
}
