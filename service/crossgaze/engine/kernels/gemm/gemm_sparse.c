// The int8 matrix product for inputs that are mostly zero. After a ReLU, 19 in 20 of t5-small's
// are.

#include "gemm/gemm.h"
#include "simd/int8_dot.h"

enum {
    SPARSITY = 7,  // if over one level in this many is not 0, the dense product is faster
    MAX_WIDTH = 1 << 14,
    WIDTH_STEP = 64,
    AT_ONCE = 8,
    STRIP = 4 * LANES,             // the columns in a vector of weights
    STRIPS = LANES == 16 ? 4 : 2,  // whose sums fill the registers
};

typedef struct {
    const Product *product;
    const int8_t *weights;
    int64_t width;
} Sparse;

// These work within each 16 bytes of a vector, as the instructions do.
#if defined(__AVX512VNNI__)
#define INTERLEAVE(half, bits, a, b) \
    (Sums) _mm512_unpack##half##_epi##bits((__m512i)(a), (__m512i)(b))
#elif LANES == 8
#define INTERLEAVE(half, bits, a, b) \
    (Sums) _mm256_unpack##half##_epi##bits((__m256i)(a), (__m256i)(b))
#else
#define INTERLEAVE(half, bits, a, b)                                                              \
    ({                                                                                            \
        Sums given[2] = {a, b}, mixed;                                                            \
        for (int at = 0; at < 4; at++)                                                            \
            ((__m128i *)&mixed)[at] = _mm_unpack##half##_epi##bits(((__m128i *)given)[at],        \
                                                                   ((__m128i *)(given + 1))[at]); \
        mixed;                                                                                    \
    })
#endif

// Returns a bit for each of 64 levels that is not 0.
INLINE uint64_t nonzero_among(const uint8_t *levels) {
    const __m256i *halves = (const void *)levels, zeros = _mm256_setzero_si256();
    const uint32_t low = _mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves), zeros));
    const uint32_t high =
        _mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves + 1), zeros));
    return ~((uint64_t)high << 32 | low);
}

// Lists the row's inputs that are not 0, and fills up the last group of four.
static int64_t list_nonzero(const uint8_t *row, int64_t width, uint16_t *inputs, uint8_t *levels) {
    int64_t count = 0;
    for (int64_t at = 0; at < width; at += WIDTH_STEP) {
        uint64_t nonzero = nonzero_among(row + at);
        uint16_t *next = inputs + count;
        count += __builtin_popcountll(nonzero);
        do {  // this lists a few too many, so that the loop's end is easy to predict
#pragma unroll
            for (int each = 0; each < AT_ONCE; each++, nonzero &= nonzero - 1)
                *next++ = at + _tzcnt_u64(nonzero);
        } while (nonzero);
    }
    for (int64_t at = 0; at < count; at++) levels[at] = row[inputs[at]];
#if !defined(HAS_VNNI)
    // The sum of two neighbours' products must fit 16 bits, which the export ensures only for the
    // pairs of the dense product. Any two fit if their levels are at most 128, so a higher level is
    // split in two.
    for (int64_t at = 0, listed = count; at < listed; at++)
        if (levels[at] > 128)
            inputs[count] = inputs[at], levels[count++] = levels[at] - 128, levels[at] = 128;
#endif
    for (; count % 4; count++) levels[count] = inputs[count] = 0;
    return count;
}

INLINE void multiply_strips(const Sparse *sparse, int strips, int64_t row, int64_t column,
                            const uint16_t *inputs, const uint8_t *levels, int64_t count) {
    const Product p = *sparse->product;
    const int64_t ahead = column + strips * STRIP < p.columns ? strips * STRIP : 0;
    Sums sums[STRIPS][4] = {0};
    for (int64_t at = 0; at < count; at += 4) {
        const Sums *weights[4];
        for (int each = 0; each < 4; each++)
            weights[each] =
                (const Sums *)(sparse->weights + inputs[at + each] * p.columns + column);
        int32_t four;
        memcpy(&four, levels + at, sizeof four);
        // If they were all prefetched at once, most of a row's weights would come too late.
        for (int each = 0; each < 4; each++)
            for (int line = 0; line < strips * STRIP; line += CACHE_LINE)
                __builtin_prefetch((const char *)weights[each] + ahead + line);
#pragma unroll
        for (int strip = 0; strip < strips; strip++) {
            const Sums a = weights[0][strip], b = weights[1][strip], c = weights[2][strip],
                       d = weights[3][strip];
            const Sums pairs[2][2] = {{INTERLEAVE(lo, 8, a, b), INTERLEAVE(lo, 8, c, d)},
                                      {INTERLEAVE(hi, 8, a, b), INTERLEAVE(hi, 8, c, d)}};
#pragma unroll
            for (int half = 0; half < 2; half++) {
                Sums *own = sums[strip] + 2 * half;
                own[0] = add_products(own[0], (Sums){0} + four,
                                      INTERLEAVE(lo, 16, pairs[half][0], pairs[half][1]));
                own[1] = add_products(own[1], (Sums){0} + four,
                                      INTERLEAVE(hi, 16, pairs[half][0], pairs[half][1]));
            }
        }
    }
    // After the interleaving, the ith quarter of a strip's jth vector holds the columns from 16 i +
    // 4 j on.
    int32_t ordered[STRIPS * STRIP];
#pragma unroll
    for (int strip = 0; strip < strips; strip++)
#pragma unroll
        for (int i = 0; i < LANES / 4; i++)
#pragma unroll
            for (int j = 0; j < 4; j++)
                _mm_storeu_ps((float *)ordered + strip * STRIP + 16 * i + 4 * j,
                              quarter_of((Floats)sums[strip][j], i));
    for (int64_t each = 0, at = column; each < 4 * strips; each++, at += LANES)
        store(p.results + row * p.columns + at,
              SCALED(as_floats(((Sums *)ordered)[each]), load(p.scales + at), p.row_scales[row],
                     p.biases, load(p.biases + at)));
}

static void multiply_row(void *job, size_t row) {
    const Sparse *sparse = job;
    const Product *p = sparse->product;
    uint16_t inputs[2 * MAX_WIDTH + AT_ONCE];
    uint8_t levels[2 * MAX_WIDTH];
    const int64_t count =
        list_nonzero(p->levels + row * sparse->width, sparse->width, inputs, levels);
    for (int64_t at = 0; at < count; at++)
        for (int64_t column = 0; column < STRIPS * STRIP; column += CACHE_LINE)
            prefetch(sparse->weights + inputs[at] * p->columns + column);
    int64_t column = 0;
    for (; column + STRIPS * STRIP <= p->columns; column += STRIPS * STRIP)
        multiply_strips(sparse, STRIPS, row, column, inputs, levels, count);
    for (; column < p->columns; column += STRIP)
        multiply_strips(sparse, 1, row, column, inputs, levels, count);
}

bool multiply_if_sparse(const Product *product, const int8_t *weights, int64_t width) {
    if (width % WIDTH_STEP || width > MAX_WIDTH || product->columns % BLOCK_COLUMNS) return false;
    const uint8_t *levels = product->levels;
    const int64_t size = product->rows * width;
    int64_t nonzero = 0;
    for (int64_t at = 0; at < size; at += WIDTH_STEP)
        nonzero += __builtin_popcountll(nonzero_among(levels + at));
    if (nonzero > size / SPARSITY) return false;
    in_parallel(multiply_row, product->rows, &(Sparse){product, weights, width});
    return true;
}
