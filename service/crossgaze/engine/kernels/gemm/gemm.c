// The dense int8 matrix product, computed in tiles whose sums stay in registers.

#include "gemm/gemm.h"

#include "simd/int8_dot.h"

enum {
    TILE_PANELS = TILE_COLUMNS / PANEL_COLUMNS,
    VECTORS_A_LINE = PANEL_COLUMNS / LANES,
    PART_WEIGHTS = 1 << 15,  // fewer are not worth another thread
};

INLINE void write_results(const Product *p, int64_t row, int64_t column, Sums sums) {
    float *results = p->results + row * p->columns + column, row_scale = p->row_scales[row];
    if (column + LANES <= p->columns) {
        if (p->column_offsets) sums -= *(const Sums *)(p->column_offsets + column);
        *(Floats *)results = SCALED(as_floats(sums), *(const Floats *)(p->scales + column),
                                    row_scale, p->biases, *(const Floats *)(p->biases + column));
        return;
    }
    int32_t last[LANES];
    memcpy(last, &sums, sizeof last);
#pragma clang loop vectorize(disable) unroll(disable)
    for (int64_t lane = 0, at = column; at < p->columns; lane++, at++) {
        const float sum = last[lane] - (p->column_offsets ? p->column_offsets[at] : 0);
        results[lane] = SCALED(sum, p->scales[at], row_scale, p->biases, p->biases[at]);
    }
}

// `rows` is a constant at each call, so the loops unroll and the sums stay in registers.
INLINE void multiply_tile(const Product *p, int rows, int64_t first_row, int64_t column,
                          uintptr_t ahead, int64_t pace) {
    const int64_t panel_size = p->lines * CACHE_LINE, stride = p->lines;
    const int8_t *weights = p->weights + column / PANEL_COLUMNS * panel_size;
    const int32_t *levels = (const int32_t *)p->levels + first_row * stride;
    Sums sums[TILE_ROWS][TILE_VECTORS] = {0};
#pragma unroll TILE_UNROLLING
    for (int64_t left = p->lines; left; left--, levels++, weights += CACHE_LINE, ahead += pace) {
#pragma unroll
        for (int panel = 0; panel < TILE_PANELS; panel++)
            prefetch((const void *)(ahead + panel * panel_size));
        Sums loaded[TILE_VECTORS];
#pragma unroll
        for (int at = 0; at < TILE_VECTORS; at++) {
            const int8_t *line = weights + at / VECTORS_A_LINE * panel_size;
            loaded[at] = ((const Sums *)line)[at % VECTORS_A_LINE];
        }
#pragma unroll
        for (int row = 0; row < rows; row++) {
            const Sums inputs = broadcast(levels + row * stride);
#pragma unroll
            for (int at = 0; at < TILE_VECTORS; at++)
                sums[row][at] = add_products(sums[row][at], inputs, loaded[at]);
        }
    }
#pragma unroll
    for (int row = 0; row < rows; row++)
#pragma unroll
        for (int at = 0; at < TILE_VECTORS; at++)
            write_results(p, first_row + row, column + at * LANES, sums[row][at]);
}

static void multiply_part(void *job, size_t part) {
    const Product p = *(Product *)job;
    const int64_t size = parts_of(p.columns, p.parts * BLOCK_COLUMNS) * BLOCK_COLUMNS;
    const int64_t end = smaller((part + 1) * size, p.columns);
    // Each weight is read from memory once. The next columns' weights are prefetched evenly over
    // all tiles of these columns, which hides the wait behind the arithmetic.
    const int64_t pace = parts_of(CACHE_LINE, parts_of(p.rows, TILE_ROWS));
    for (int64_t column = part * size; column < end; column += TILE_COLUMNS) {
        uintptr_t ahead = (uintptr_t)p.weights + (column + TILE_COLUMNS) * p.lines * 4;
        for (int64_t row = 0, count; row < p.rows; row += count, ahead += pace * p.lines) {
            count = tile_rows(p.rows - row);
            WITH_CONSTANT(ROWS, count, multiply_tile(&p, ROWS, row, column, ahead, pace))
        }
    }
}

void multiply(const Product *product) {
    Product p = *product;
    p.parts = smaller(thread_count, parts_of(p.columns * p.lines * 4, PART_WEIGHTS));
    if (!multiply_in_runs(&p)) in_parallel(multiply_part, p.parts, &p);
}
