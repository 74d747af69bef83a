// The int8 matrix product for AVX2, with 16-bit accumulation. Without VNNI, half of the
// multiplications only widen sums from 16 bits to 32. Here a run of lines is summed in 16 bits and
// widened once. That is exact if the sum fits, which the lengths of the run's levels and weights
// prove (Cauchy-Schwarz). A run without that proof is widened after every line.

#include <stdlib.h>

#include "gemm/gemm.h"
#include "simd/int8_dot.h"

#if defined(HAS_VNNI)
bool multiply_in_runs(const Product *product) { return false; }
#else

enum {
    // The lengths of a run, in lines. Longer runs often fail the proof, and shorter ones gain
    // little. Firefox's weights are small enough for the long one, which also divides their narrow
    // layers evenly.
    USUAL_RUN = 6,
    LONG_RUN = 8,
    MOST_RUNS = 1024 / USUAL_RUN,
    FEWEST_ROWS = 16,       // with fewer, measuring the weights does not pay
    UNPROVEN = 5,           // if over one run in this many fails, the plain product is faster
    UNPROVEN_IF_LONG = 12,  // the same limit for long runs, against usual ones
};

// Below, `length` is the length of a run, and a compile-time constant. A "square" is the squared
// length of the vector of numbers that go into one 16-bit sum.
typedef struct {
    Product product;
    int64_t run_length, runs;
    int32_t *squares;  // [tiles, runs]: the largest of any row
} Job;

typedef struct {
    __m256i starts[MOST_RUNS][TILE_VECTORS];  // initial sums, which cancel the zero point
    int32_t squares[MOST_RUNS];               // the largest of any column
} Panel;

INLINE bool fits(int64_t levels_square, int64_t weights_square) {
    return weights_square < UINT16_MAX && levels_square * weights_square <= INT16_MAX * INT16_MAX;
}

INLINE int zero_point(const Product *p) { return p->column_offsets ? LEVEL_ZERO : 0; }

INLINE const __m256i_u *panel_at(const Product *p, int64_t column) {
    return (const void *)(p->weights + column * p->lines * 4);
}

INLINE void measure_tile(const Product *p, int length, int64_t first_row, int64_t rows,
                         int32_t *squares) {
    const __m128i zero = _mm_set1_epi16(zero_point(p));
    for (int64_t line = 0; line + length <= p->lines; line += length) {
        __m128i most = {0};
        for (int64_t row = first_row; row < first_row + rows; row++) {
            const int32_t *levels = (const int32_t *)p->levels + row * p->lines + line;
            __m128i sums = {0};
            for (int at = 0; at < length; at += 2) {
                const __m128i centred =
                    _mm_sub_epi16(_mm_cvtepu8_epi16(_mm_loadu_si64(levels + at)), zero);
                sums = _mm_add_epi32(sums, _mm_madd_epi16(centred, centred));
            }
            most = _mm_max_epi32(most, _mm_add_epi32(sums, _mm_bsrli_si128(sums, 8)));
        }
        *squares++ = _mm_cvtsi128_si32(_mm_max_epi32(most, _mm_bsrli_si128(most, 4)));
    }
}

INLINE __m256i less_zero_point(const Product *p, __m256i sums, __m256i weights) {
    return _mm256_sub_epi16(sums, _mm256_maddubs_epi16(_mm256_set1_epi8(zero_point(p)), weights));
}

INLINE void measure_panel(const Product p, int length, int64_t column, Panel *panel) {
    const __m256i_u *weights = panel_at(&p, column);
    for (int64_t run = 0; run < p.lines / length; run++) {
        __m256i starts[TILE_VECTORS] = {0}, squares[TILE_VECTORS] = {0};  // the latter saturate
#pragma unroll
        for (int each = 0; each < length * TILE_VECTORS; each++, weights++) {
            const int at = each % TILE_VECTORS;
            const __m256i sizes = _mm256_abs_epi8(*weights);
            starts[at] = less_zero_point(&p, starts[at], *weights);
            squares[at] = _mm256_adds_epu16(squares[at], _mm256_maddubs_epi16(sizes, sizes));
        }
        typedef uint16_t Squares __attribute__((vector_size(sizeof(__m256i))));
        panel->squares[run] =
            __builtin_reduce_max((Squares)_mm256_max_epu16(squares[0], squares[1]));
        memcpy(panel->starts[run], starts, sizeof starts);
    }
}

typedef struct {
    const __m256i_u *weights;
    const int32_t *levels;
    int64_t stride;  // from one row's levels to the next
    Sums (*totals)[TILE_VECTORS];
} Tile;

// `rows` and `lines` are constants. The sums may wrap on the way.
INLINE void add_run(Tile *t, int rows, int lines, const __m256i starts[TILE_VECTORS]) {
    Sums sums[TILE_ROWS][TILE_VECTORS];
#pragma unroll
    for (int line = 0; line < lines; line++, t->weights += TILE_VECTORS, t->levels++) {
        Sums loaded[TILE_VECTORS];
#pragma unroll
        for (int at = 0; at < TILE_VECTORS; at++)  // in this order, or the registers run out
            __asm__ volatile("vmovdqu %1, %0" : "=x"(loaded[at]) : "m"(t->weights[at]));
#pragma unroll
        for (int row = 0; row < rows; row++) {
            const Sums inputs = broadcast(t->levels + row * t->stride);
#pragma unroll
            for (int at = 0; at < TILE_VECTORS; at++)
                sums[row][at] =
                    add_small_products(line ? sums[row][at] : (Sums)starts[at], inputs, loaded[at]);
        }
    }
    const __m256i ones = (__m256i)broadcast(&(const int32_t){0x00010001});
#pragma unroll
    for (int row = 0; row < rows; row++)
#pragma unroll
        for (int at = 0; at < TILE_VECTORS; at++)
            t->totals[row][at] += (Sums)_mm256_madd_epi16((__m256i)sums[row][at], ones);
    __asm__ volatile("" : : "r"(t->totals) : "memory");  // keeps the totals out of the registers
}

INLINE void add_lines(const Product *p, Tile *t, int rows, int64_t lines) {
#pragma nounroll
    for (; lines; lines--) {
        __m256i starts[TILE_VECTORS];
        for (int at = 0; at < TILE_VECTORS; at++)
            starts[at] = less_zero_point(p, (__m256i){0}, t->weights[at]);
        add_run(t, rows, 1, starts);
    }
}

INLINE void multiply_tile(const Product *p, int length, const Panel *panel, const int32_t *squares,
                          int rows, int64_t first_row, int64_t column, uintptr_t ahead,
                          int64_t pace) {
    _Alignas(CACHE_LINE) Sums totals[TILE_ROWS][TILE_VECTORS] = {0};
    Tile t = {panel_at(p, column), (const int32_t *)p->levels + first_row * p->lines, p->lines,
              totals};
    for (int64_t run = 0; run < p->lines / length; run++, ahead += pace * length) {
        for (int64_t at = 0; at < pace * length; at += CACHE_LINE)
            prefetch((const void *)(ahead + at));
        if (__builtin_expect(fits(squares[run], panel->squares[run]), 1))
            add_run(&t, rows, length, panel->starts[run]);
        else
            add_lines(p, &t, rows, length);
    }
    add_lines(p, &t, rows, p->lines % length);
    for (int row = 0; row < rows; row++)
        for (int64_t each = 0, at = column; each < TILE_VECTORS; each++, at += LANES)
            store(p->results + (first_row + row) * p->columns + at,
                  SCALED(as_floats(totals[row][each]), load(p->scales + at),
                         p->row_scales[first_row + row], p->biases, load(p->biases + at)));
}

INLINE void multiply_panels(const Job *job, int length, size_t part) {
    const Product p = job->product;
    const int64_t panels = p.columns / PANEL_COLUMNS;
    const int64_t pace = parts_of(CACHE_LINE, parts_of(p.rows, TILE_ROWS));  // as in gemm.c
    Panel panel;
    for (int64_t at = panels * part / p.parts; at < panels * (part + 1) / p.parts; at++) {
        const int64_t column = at * PANEL_COLUMNS;
        measure_panel(p, length, column, &panel);
        uintptr_t ahead = (uintptr_t)panel_at(&p, column + PANEL_COLUMNS);
        const int32_t *squares = job->squares;
        for (int64_t row = 0, count; row < p.rows; row += count) {
            count = tile_rows(p.rows - row);
            WITH_CONSTANT(
                ROWS, count,
                multiply_tile(&p, length, &panel, squares, ROWS, row, column, ahead, pace))
            ahead += pace * p.lines, squares += job->runs;
        }
    }
}

static void multiply_part(void *given, size_t part) {
    const Job *job = given;
    job->run_length == LONG_RUN ? multiply_panels(job, LONG_RUN, part)
                                : multiply_panels(job, USUAL_RUN, part);
}

// Returns whether most runs pass the proof, judging by the first panel and the first `rows`.
INLINE bool mostly_fit(Job *job, int length, int64_t rows, int64_t unproven_share) {
    const Product *p = &job->product;
    job->run_length = length, job->runs = p->lines / length;
    Panel panel;
    measure_panel(*p, length, 0, &panel);
    int64_t unproven = 0, tried = 0;
    for (int64_t row = 0, count; row < rows; row += count, tried += job->runs) {
        measure_tile(p, length, row, count = tile_rows(p->rows - row), job->squares + tried);
        for (int64_t run = 0; run < job->runs; run++)
            unproven += !fits(job->squares[tried + run], panel.squares[run]);
    }
    return tried && unproven <= tried / unproven_share;
}

bool multiply_in_runs(const Product *p) {
    const int64_t runs = p->lines / USUAL_RUN, count = parts_of(p->rows, TILE_ROWS) * runs;
    if (p->rows < FEWEST_ROWS || p->columns % PANEL_COLUMNS) return false;
    Job job = {*p, .squares = runs && runs <= MOST_RUNS ? malloc(count * sizeof(int32_t)) : NULL};
    if (!job.squares) return false;
    const bool pays = (mostly_fit(&job, LONG_RUN, 1, UNPROVEN_IF_LONG) &&
                       mostly_fit(&job, LONG_RUN, p->rows, UNPROVEN_IF_LONG)) ||
                      mostly_fit(&job, USUAL_RUN, p->rows, UNPROVEN);
    if (pays) in_parallel(multiply_part, p->parts, &job);
    free(job.squares);
    return pays;
}
#endif
