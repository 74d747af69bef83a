// ScreenedBestTokens, which the bundles of Crossgaze 0.1 call: every logit is estimated in full.

#include <stdlib.h>

#include "best_tokens.h"
#include "screens.h"
#include "vectors.h"

enum { DEVIATIONS = 5 };  // of an estimate's error

typedef struct {
    Choice choice;
    ExactLayer layer;
    const float *nibble_scales;
    float reach;

    // By row.
    uint8_t *levels;       // [rows, width]
    int8_t *small_levels;  // [rows, width], for the nibbles
    float *peaks, *small_scales, *margins;
    int32_t *offsets;
    uint16_t *exact;  // [rows, vocabulary / LANES]: a bit for each logit that is no estimate
} Screening;

static void prepare_row(const Screening *s, int64_t row, const float *x) {
    const int64_t width = s->layer.width;
    uint8_t *levels = s->levels + row * width;
    int8_t *small = s->small_levels + row * width;
    s->peaks[row] = quantize(x, width, LEVEL_ZERO, levels);
    int32_t squares = 0, sum = 0;
    for (int64_t at = 0; at < width; at++)
        squares += (levels[at] - LEVEL_ZERO) * (levels[at] - LEVEL_ZERO);
    const float length = sqrtf(squares), room = longest_levels(s->reach, width);
    const float shrink = length > room ? room / length : 1;
    for (int64_t at = 0; at < width; at++)
        sum += small[at] = rintf((levels[at] - LEVEL_ZERO) * shrink);
    s->offsets[row] = NIBBLE_ZERO * sum;
    s->small_scales[row] = s->peaks[row] / shrink;
    // Both sides were rounded, each with errors of variance 1 / 12.
    const float variance = (squares + s->reach * s->reach / (shrink * shrink)) / 12;
    s->margins[row] = DEVIATIONS * sqrtf(variance) * s->peaks[row];
}

static void make_exact(const Screening *s, int64_t row, int64_t id) {
    s->choice.logits[row * s->choice.vocabulary + id] =
        exact_logit(&s->layer, s->levels + row * s->layer.width, s->peaks[row], id);
}

// Makes exact every logit that could reach `bar`.
static void refine(const Screening *s, int64_t row, float bar) {
    const int64_t size = s->choice.vocabulary;
    const float *logits = s->choice.logits + row * size, *scales = s->nibble_scales,
                margin = s->margins[row];
    uint16_t *exact = s->exact + row * parts_of(size, LANES);
    for (int64_t at = 0; at < size; at += LANES) {
        Floats most =
            load_some(logits + at, size - at, NAN) + load_some(scales + at, size - at, 0) * margin;
        unsigned rivals = lanes_where(most >= bar);
        if (!rivals) continue;
        rivals &= ~exact[at / LANES];
        exact[at / LANES] |= rivals;
        for (; rivals; rivals &= rivals - 1) make_exact(s, row, at + __builtin_ctz(rivals));
    }
}

static void choose(void *job, size_t row) {
    const Screening *s = job;
    const Choice *choice = &s->choice;
    const int64_t size = choice->vocabulary, k = choice->k;
    const float *logits = choice->logits + row * size;
    float *best = choice->top_log_probs + row * k, estimates[DEPTH];
    int64_t *ids = choice->top_ids + row * k, estimated_ids[DEPTH];

    find_top(logits, size, DEPTH, estimates, estimated_ids);
    float bar = estimates[DEPTH - 1];
    refine(s, row, bar);
    find_top(logits, size, k, best, ids);
    const float peak = best[0], normalizer = logf(mass_of(logits, size, peak));
    while (best[k - 1] < bar) {
        refine(s, row, bar = best[k - 1]);
        find_top(logits, size, k, best, ids);
    }
    for (int64_t at = 0; at < choice->wanted_count; at++)
        make_exact(s, row, choice->wanted[row * choice->wanted_count + at]);
    finish_choice(choice, row, peak, normalizer);
}

Failure screened_best_tokens(Call *call, const Tensor *inputs) {
    const Tensor x = inputs[0], weights = inputs[3], scales = inputs[4], nibbles = inputs[5],
                 nibble_scales = inputs[6], reach = inputs[7], biases = inputs[8];
    const int64_t rows = x.shape[0], width = x.shape[1], size = weights.shape[0];
    Screening s = {.layer = {width, weights.data, scales.data, biases.data},
                   .nibble_scales = nibble_scales.data};
    Failure failure = begin_choice(call, inputs, size, &s.choice);
    if (failure) return failure;
    REQUIRE(SHAPED(weights, size, width) && size >= DEPTH && width && width % 8 == 0);
    REQUIRE(holds_panels(&nibbles, size, width / 8) && reach.rank == 0);
    REQUIRE(SHAPED(scales, size) && SHAPED(nibble_scales, size) &&
            (!biases.data || SHAPED(biases, size)));
    s.reach = *(const float *)reach.data;

    // The logits are an output that nothing reads, so that ONNX Runtime reuses their memory.
    s.choice.logits = output(call, 3, (int64_t[]){rows, size}, 2);
    const int64_t flag_bytes = rows * parts_of(size, LANES) * sizeof *s.exact;
    s.peaks = s.choice.logits
                  ? malloc(rows * (4 * sizeof(float) + 2 * width) + flag_bytes + LEVELS_OVERRUN)
                  : NULL;
    if (!s.peaks) return OUT_OF_MEMORY;
    s.small_scales = s.peaks + rows, s.margins = s.peaks + 2 * rows;
    s.offsets = (int32_t *)(s.peaks + 3 * rows), s.levels = (uint8_t *)(s.peaks + 4 * rows);
    s.small_levels = (int8_t *)s.levels + rows * width + LEVELS_OVERRUN;
    s.exact = memset(s.small_levels + rows * width, 0, flag_bytes);

    for (int64_t row = 0; row < rows; row++)
        prepare_row(&s, row, (const float *)x.data + row * width);
    multiply(&(Product){.rows = rows,
                        .columns = size,
                        .lines = width / 8,
                        .nibbles = true,
                        .levels = s.small_levels,
                        .row_scales = s.small_scales,
                        .weights = nibbles.data,
                        .row_offsets = s.offsets,
                        .scales = s.nibble_scales,
                        .biases = biases.data,
                        .results = s.choice.logits});
    in_parallel(choose, rows, &s);
    free(s.peaks);
    return NULL;
}
