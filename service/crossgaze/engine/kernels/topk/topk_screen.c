// StagedBestTokens: quantises the rows, screens the blocks in rounds, and then finds the top k
// among the blocks that are left.

#include "topk/topk_screen.h"

enum { X, K, WANTED, WEIGHTS, SCALES, ROTATED, STRENGTHS, NIBBLES, STATS, TOKENS, REACH, BIASES };
enum { GRID = BIASES + 1 };  // only BeamBestTokens has this input
enum {
    // The number of blocks in the first round. The commonest tokens come first, and each round
    // doubles what has been seen. A threshold moves only between rounds, so a result does not
    // depend on how threads share the work.
    FIRST_ROUND = 16,
    DEVIATIONS = 4,  // standard deviations of the nibbles' rounding error
};

// `rotated` is the row in the basis of the principal axes. The export has divided the weights by
// each axis' strength, so the row's levels are multiplied by it.
static void prepare(Row *row, const float *rotated, const float *strengths, int64_t axes,
                    float reach, int8_t *levels) {
    Floats squares = {0}, peaks = {0}, rests = {0};
    for (int stage = STAGES - 1; stage >= 0; stage--) {
        const int64_t start = stage_start(axes, stage);
        for (int64_t at = start; at < stage_start(axes, stage + 1); at += LANES) {
            const Floats x = load(rotated + at), weighted = x * load(strengths + at);
            rests += x * x, squares += weighted * weighted,
                peaks = greater(peaks, weighted * weighted);
        }
        if (stage)
            row->reaches[stage - 1] =
                STAGE_DEVIATIONS[stage - 1] * sqrtf(sum_of(rests) / (axes - start));
    }
    const float length = sqrtf(sum_of(squares));
    row->scale = fmaxf(length / longest_levels(reach, axes), sqrtf(peak_of(peaks)) / INT8_MAX);
    // Both sides were rounded, each with errors of variance 1 / 12.
    row->margin = DEVIATIONS * hypotf(length, reach * row->scale) / sqrtf(12);
    const float factor = row->scale > 0 ? 1 / row->scale : 0;
    for (int64_t at = 0; at < axes; at += LANES) {
        const Floats rounded = load(rotated + at) * load(strengths + at) * factor + ROUNDER;
        *(Bytes *)(levels + at) = __builtin_convertvector((Ints)rounded, Bytes);
    }
    for (int stage = 0, at = 0, sum = 0; stage < STAGES; stage++) {
        for (const int end = stage_start(axes, stage + 1); at < end; at++) sum += levels[at];
        row->offsets[stage] = NIBBLE_ZERO * sum;
    }
    for (int at = 0; at < DEPTH; at++) row->best[at] = -INFINITY;
}

// Inserts a logit into the row's sorted list of the best, without a branch.
static void note_best(Row *row, float logit) {
    float moved[DEPTH + 1] = {INFINITY};
    memcpy(moved + 1, row->best, sizeof row->best);
    for (int at = 0; at < DEPTH; at += LANES)
        store(row->best + at,
              greater(load(row->best + at), lesser(load(moved + at), repeated(logit))));
}

// Compacts the kept blocks, by moving the one at `from` to the end of the list.
static const float *append(Row *row, int64_t from) {
    row->kept[row->kept_count] = row->kept[from];
    return memmove(row->logits + row->kept_count++ * BLOCK, row->logits + from * BLOCK,
                   BLOCK * sizeof(float));
}

static void end_round(const Scan *s, Row *row) {
    const float before = threshold_of(row);
    for (int stream = 0; stream < STREAMS; stream++) {
        for (int each = 0; each < row->streams[stream].kept_count; each++) {
            const float *logits = append(row, stream_start(s, stream) + each);
            uint64_t above = 0;
            for (int at = 0; at < BLOCK; at += LANES)
                above |= (uint64_t)lanes_where(load(logits + at) > threshold_of(row)) << at;
            for (; above; above &= above - 1)
                if (logits[__builtin_ctzll(above)] > threshold_of(row))
                    note_best(row, logits[__builtin_ctzll(above)]);
        }
        row->mass += sum_of(row->streams[stream].mass);
        row->streams[stream].mass = (Floats){0}, row->streams[stream].kept_count = 0;
    }
    if (row->mass) row->mass *= expf(before - threshold_of(row));
}

// The state of one row after the last round.
typedef struct {
    const Screen *screen;
    Row *row;
    float *ceilings;  // the row's column; NaN for a block that is kept to the end
    uint64_t *exact;
    const uint8_t *levels;
    float peak;  // the largest magnitude of the row's inputs
} FinalRow;

static int64_t token_at(const FinalRow *f, int64_t place) {
    const int64_t id = f->screen->tokens[f->row->kept[place / BLOCK] * BLOCK + place % BLOCK];
    return id < f->screen->topk.vocabulary ? id : -1;
}

static void make_exact(const FinalRow *f, const int32_t *places, int count) {
    for (int at = 0; at < count; at++) {
        const int64_t id = token_at(f, places[at]);
        f->row->logits[places[at]] =
            id < 0 ? -INFINITY : exact_logit(&f->screen->layer, f->levels, f->peak, id);
    }
}

// Drops the blocks that passed an earlier threshold but not the final one.
static void drop_weak_blocks(const FinalRow *f) {
    Row *row = f->row;
    const int64_t count = row->kept_count;
    Floats mass = {0};
    row->kept_count = 0;
    for (int64_t each = 0; each < count; each++) {
        float *ceiling = f->ceilings + row->kept[each] * f->screen->scan.row_count;
        if (*ceiling < threshold_of(row)) {
            for (int at = 0; at < BLOCK; at += LANES)
                mass +=
                    rough_exponential(load(row->logits + each * BLOCK + at) - threshold_of(row));
        } else {
            *ceiling = NAN, f->exact[row->kept_count] = 0;
            append(row, each);
        }
    }
    row->mass += sum_of(mass);
}

// Computes in int8 every logit that could reach `threshold`, prefetching the weights well ahead.
static void refine(const FinalRow *f, float threshold) {
    const ExactLayer *layer = &f->screen->layer;
    const Row *row = f->row;
    int32_t places[2 * BLOCK], count = 0;
    for (int64_t index = 0; index < row->kept_count; index++) {
        const float *scales = f->screen->scan.stats[row->kept[index]].scales;
        uint64_t candidates = 0;
        for (int at = 0; at < BLOCK; at += LANES) {
            const Floats most =
                load(row->logits + index * BLOCK + at) + load(scales + at) * row->margin;
            candidates |= (uint64_t)lanes_where(most >= threshold) << at;
        }
        candidates &= ~f->exact[index];
        f->exact[index] |= candidates;
        for (; candidates; candidates &= candidates - 1) {
            const int64_t id =
                token_at(f, places[count++] = index * BLOCK + __builtin_ctzll(candidates));
            if (id >= 0) prefetch_token(layer, id);
        }
        if (count >= BLOCK) make_exact(f, places, count), count = 0;
    }
    make_exact(f, places, count);
}

// Computes in int8 the dropped blocks that could reach a lower threshold, which a k above DEPTH
// needs.
static void restore_blocks(const FinalRow *f, float threshold) {
    const Scan *s = &f->screen->scan;
    Row *row = f->row;
    for (int64_t block = 0; block < s->blocks; block++) {
        if (!(f->ceilings[block * s->row_count] >= threshold)) continue;
        int32_t places[BLOCK];
        for (int at = 0; at < BLOCK; at++) places[at] = row->kept_count * BLOCK + at;
        f->ceilings[block * s->row_count] = NAN;
        row->kept[row->kept_count] = block, f->exact[row->kept_count++] = UINT64_MAX;
        make_exact(f, places, BLOCK);
    }
}

static void finish_row(void *job, size_t index) {
    const Screen *s = job;
    const TopK *topk = &s->topk;
    const int64_t k = topk->k, width = s->layer.width;
    Row *row = s->scan.rows + index;
    uint8_t *levels = s->levels + index * (width + LEVELS_OVERRUN);
    const FinalRow f = {s,
                        row,
                        s->scan.ceilings + index,
                        s->exact + index * s->scan.blocks,
                        levels,
                        quantize(s->x + index * width, width, LEVEL_ZERO, levels)};
    float *best = topk->top_log_probs + index * k, threshold = threshold_of(row);
    int64_t *places = topk->top_ids + index * k;

    drop_weak_blocks(&f);
    refine(&f, threshold);
    const float peak = peak_among(row->logits, row->kept_count * BLOCK);
    const float normalizer = logf(mass_of(row->logits, row->kept_count * BLOCK, peak) +
                                  row->mass * expf(threshold - peak));
    if (row->kept_count * BLOCK < k) restore_blocks(&f, -INFINITY);
    find_top(row->logits, row->kept_count * BLOCK, k, best, places);
    while (best[k - 1] < threshold) {
        refine(&f, threshold = best[k - 1]);
        restore_blocks(&f, threshold);
        find_top(row->logits, row->kept_count * BLOCK, k, best, places);
    }
    for (int64_t at = 0; at < k; at++)
        best[at] = best[at] - peak - normalizer, places[at] = token_at(&f, places[at]);
    for (int64_t at = index * topk->wanted_count; at < (index + 1) * topk->wanted_count; at++)
        topk->wanted_log_probs[at] =
            exact_logit(&s->layer, levels, f.peak, topk->wanted[at]) - peak - normalizer;
}

// Returns the next aligned piece of one allocation.
static void *carve(uintptr_t *free_from, size_t size) {
    const uintptr_t piece = __builtin_align_up(*free_from, CACHE_LINE);
    *free_from = piece + size;
    return (void *)piece;
}

// Divides the scratch memory, and returns the end of what it has used.
static uintptr_t lay_out(Screen *s, bool is_greedy, uintptr_t memory, float **logits,
                         int32_t **kept) {
    Scan *scan = &s->scan;
    const int64_t rows = scan->row_count, cells = rows * scan->blocks;
    scan->rows = carve(&memory, rows * sizeof(Row));
    scan->levels = carve(&memory, rows * scan->axes);
    scan->scratch = carve(&memory, MAX_PARTS * scan_scratch(scan));
    s->levels = carve(&memory, rows * (s->layer.width + LEVELS_OVERRUN));
    s->exact = carve(&memory, cells * sizeof *s->exact);
    if (is_greedy) {
        s->ceilings.of_tokens = carve(&memory, cells * BLOCK * sizeof(Half));
        s->ceilings.of_blocks = carve(&memory, cells * sizeof(float));
        s->ceilings.best_estimates = carve(&memory, cells * sizeof(float));
    } else {
        scan->ceilings = carve(&memory, cells * sizeof(float));
        *kept = carve(&memory, cells * sizeof **kept);
        *logits = carve(&memory, cells * BLOCK * sizeof **logits);
    }
    return memory;
}

Failure staged_best_tokens(Call *call, const Tensor *inputs) {
    const int64_t rows = inputs[X].shape[0], width = inputs[X].shape[1];
    const int64_t size = inputs[WEIGHTS].shape[0], blocks = parts_of(size, BLOCK);
    const int64_t axes = inputs[STRENGTHS].shape[0];
    Screen s = {.scan = {blocks, axes, inputs[NIBBLES].data, inputs[STATS].data, .row_count = rows},
                .layer = {width, inputs[WEIGHTS].data, inputs[SCALES].data, inputs[BIASES].data},
                .tokens = inputs[TOKENS].data,
                .x = inputs[X].data};
    Failure failure = begin_topk(call, inputs, size, &s.topk);
    if (failure) return failure;
    REQUIRE(SHAPED(inputs[WEIGHTS], size, width) && SHAPED(inputs[SCALES], size) && width);
    REQUIRE(!inputs[BIASES].data || SHAPED(inputs[BIASES], size));
    REQUIRE(SHAPED(inputs[ROTATED], rows, axes) && SHAPED(inputs[STRENGTHS], axes));
    REQUIRE(SHAPED(inputs[NIBBLES], blocks, axes / 8, BLOCK, 4) && axes && axes % 64 == 0);
    REQUIRE(SHAPED(inputs[STATS], blocks, sizeof(BlockStats) / sizeof(float) / BLOCK, BLOCK));
    REQUIRE(SHAPED(inputs[TOKENS], blocks, BLOCK) && inputs[REACH].rank == 0);

    // A batch has one beam size, so a result may depend on that.
    const bool is_greedy = inputs[GRID].rank == 2 && inputs[GRID].shape[1] == 1;

    // All scratch memory is an output that nothing reads, so that ONNX Runtime reuses it.
    float *logits = NULL;
    int32_t *kept = NULL;
    const int64_t bytes = lay_out(&s, is_greedy, 0, &logits, &kept) + CACHE_LINE;
    void *memory = output(call, 3, (int64_t[]){rows, parts_of(bytes, rows * sizeof(float))}, 2);
    if (!memory) return OUT_OF_MEMORY;
    lay_out(&s, is_greedy, (uintptr_t)memory, &logits, &kept);

    for (int64_t at = 0; at < rows; at++) {
        Row *row = s.scan.rows + at;
        *row = (Row){0};
        if (!is_greedy) row->kept = kept + at * blocks, row->logits = logits + at * blocks * BLOCK;
        prepare(row, (const float *)inputs[ROTATED].data + at * axes, inputs[STRENGTHS].data, axes,
                *(const float *)inputs[REACH].data, s.scan.levels + at * axes);
    }
    if (is_greedy) return choose_greedily(&s), NULL;
    for (Scan *round = &s.scan; round->end < blocks;) {
        round->first = round->end;
        round->end = smaller(round->end ? 2 * round->end : FIRST_ROUND, blocks);
        in_parallel(scan_blocks, MAX_PARTS, round);
        for (int64_t at = 0; at < rows; at++) end_round(round, round->rows + at);
    }
    in_parallel(finish_row, rows, &s);
    return NULL;
}
