// Int8Linear and its forms after an activation: quantise each row by its own peak, and multiply.

#include <stdlib.h>

#include "gemm/gemm.h"
#include "simd/activations.h"

enum { X, PANELS, SIZE, SCALES, OFFSETS, WEIGHTS_BY_INPUT = OFFSETS, BIASES };
enum { FORM = OFFSETS + 1, BIASES_AFTER_FORM, BIASES_AFTER_SCALES = SCALES + 1 };
enum { PART_INPUTS = 1 << 14 };  // fewer are not worth another thread

typedef struct {
    const float *x;  // [rows, width], or [rows, 2 × width] with the gates if `is_gated`
    int64_t rows, width, parts;
    int zero_point;
    bool is_sparse, is_activated, is_gated;
    Activation activation;

    float *peaks;
    uint8_t *levels;   // [rows, lines × 4]
    float *activated;  // [parts, width]
} Rows;

INLINE void activate_as(Activation kind, const float *x, int64_t width, bool is_gated,
                        float *into) {
    for (int64_t at = 0, left = width; left > 0; at += LANES, left -= LANES) {
        const Floats own = activated(load_some(x + at, left, 0), kind);
        store_some(into + at, left, is_gated ? own * load_some(x + width + at, left, 0) : own);
    }
}

static const float *activate(const Rows *r, const float *x, float *into) {
#define CASE(kind) \
    if (r->activation == kind) activate_as(kind, x, r->width, r->is_gated, into);
    CASE(RELU) CASE(SWISH) CASE(GELU) CASE(GELU_TANH) return into;
}

static void quantize_part(void *job, size_t part) {
    const Rows *r = job;
    for (int64_t row = r->rows * part / r->parts; row < r->rows * (part + 1) / r->parts; row++) {
        const float *x = r->x + row * r->width * (1 + r->is_gated);
        if (r->is_activated) x = activate(r, x, r->activated + part * r->width);
        r->peaks[row] =
            quantize(x, r->width, r->zero_point, r->levels + row * parts_of(r->width, 4) * 4);
    }
}

static Failure project(Call *call, const Tensor *inputs, Rows r, Tensor biases) {
    const Tensor x = inputs[X], weights = inputs[PANELS], scales = inputs[SCALES];
    const int64_t rows = x.shape[0], width = x.shape[1] / (1 + r.is_gated);
    const int64_t columns = scales.shape[0], lines = parts_of(width, 4);
    const bool is_rectified = !r.zero_point;
    REQUIRE(x.rank == 2 && scales.rank == 1 && rows && width && columns);
    REQUIRE(holds_panels(&weights, columns, lines) && (!biases.data || SHAPED(biases, columns)));
    REQUIRE(is_rectified || SHAPED(inputs[OFFSETS], columns));
    REQUIRE(!r.is_sparse || SHAPED(inputs[WEIGHTS_BY_INPUT], width, columns));

    float *results = output(call, 0, (int64_t[]){rows, columns}, 2);
    r.x = x.data, r.rows = rows, r.width = width;
    // `quantize` may write past a row's end into the next row, so such rows are done in order, by
    // one thread.
    r.parts =
        width % LEVELS_OVERRUN ? 1 : smaller(thread_count, parts_of(rows * width, PART_INPUTS));
    const int64_t floats = rows + r.is_activated * r.parts * width;
    r.peaks = results ? malloc((floats + rows * lines) * 4 + LEVELS_OVERRUN + CACHE_LINE) : NULL;
    if (!r.peaks) return OUT_OF_MEMORY;
    r.activated = r.peaks + rows;
    r.levels = __builtin_align_up((uint8_t *)(r.peaks + floats), CACHE_LINE);
    in_parallel(quantize_part, r.parts, &r);

    const Product product = {.rows = rows,
                             .columns = columns,
                             .lines = lines,
                             .levels = r.levels,
                             .row_scales = r.peaks,
                             .weights = weights.data,
                             .column_offsets = is_rectified ? NULL : inputs[OFFSETS].data,
                             .scales = scales.data,
                             .biases = biases.data,
                             .results = results};
    if (!r.is_sparse || !multiply_if_sparse(&product, inputs[WEIGHTS_BY_INPUT].data, width))
        multiply(&product);
    free(r.peaks);
    return NULL;
}

Failure int8_linear(Call *call, const Tensor *inputs) {
    return project(call, inputs, (Rows){.zero_point = LEVEL_ZERO}, inputs[BIASES]);
}

Failure int8_relu_linear(Call *call, const Tensor *inputs) {
    return project(call, inputs, (Rows){.zero_point = 0, .is_sparse = true}, inputs[BIASES]);
}

Failure int8_dense_relu_linear(Call *call, const Tensor *inputs) {
    return project(call, inputs, (Rows){.zero_point = 0}, inputs[BIASES_AFTER_SCALES]);
}

Failure int8_activated_linear(Call *call, const Tensor *inputs) {
    REQUIRE(SHAPED(inputs[FORM], 2) && all_within(&inputs[FORM], RELU, GELU_TANH));
    const int64_t *form = inputs[FORM].data;
    const Rows rows = {
        .zero_point = LEVEL_ZERO, .is_activated = true, .activation = form[0], .is_gated = form[1]};
    return project(call, inputs, rows, inputs[BIASES_AFTER_FORM]);
}
