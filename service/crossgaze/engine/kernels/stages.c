// StagedBestTokens: prepare the rows, sift the blocks in rounds, and settle among those kept.

#include "stages.h"

enum { X, K, WANTED, WEIGHTS, SCALES, TURNED, STRENGTHS, NIBBLES, FACTS, TOKENS, REACH, BIASES };
enum {
    // Blocks. The commonest tokens come first, and each round doubles what has been seen. A bar
    // moves only between rounds, so a result does not depend on how threads share the work.
    FIRST_ROUND = 16,
    DEVIATIONS = 4,  // of the nibbles' error
};

typedef struct {
    Sifting sifting;
    Choice choice;
    ExactLayer layer;
    const int32_t *tokens;  // [blocks, BLOCK]: ids, and -1 after the last
    const float *x;         // [rows, width]
    uint8_t *levels;        // [rows, width + LEVELS_OVERRUN]
    int32_t *kept;          // [rows, blocks]
    uint64_t *exact;        // [rows, blocks]: a bit for each kept logit that is no estimate
} Staged;

// `turned` is the row along the axes. The nibbles lack the axes' strengths, so its levels get them.
static void prepare(Row *row, const float *turned, const float *strengths, int64_t axes,
                    float reach, int8_t *levels) {
    Floats squares = {0}, peaks = {0}, rests = {0};
    for (int stage = STAGES - 1; stage >= 0; stage--) {
        const int64_t start = stage_start(axes, stage);
        for (int64_t at = start; at < stage_start(axes, stage + 1); at += LANES) {
            const Floats x = load(turned + at), weighted = x * load(strengths + at);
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
        const Floats rounded = load(turned + at) * load(strengths + at) * factor + ROUNDER;
        *(Bytes *)(levels + at) = __builtin_convertvector((Ints)rounded, Bytes);
    }
    for (int stage = 0, at = 0, sum = 0; stage < STAGES; stage++) {
        for (const int end = stage_start(axes, stage + 1); at < end; at++) sum += levels[at];
        row->offsets[stage] = NIBBLE_ZERO * sum;
    }
    for (int at = 0; at < DEPTH; at++) row->best[at] = -INFINITY;
    row->small_levels = levels;
}

static void raise_bar(Row *row, int64_t first, int64_t end) {
    const float before = bar_of(row);
    for (int64_t block = first; block < end; block++)
        for (int64_t at = block * BLOCK; row->ceilings[block] == KEPT && at < (block + 1) * BLOCK;
             at += LANES)
            for (unsigned above = lanes_where(load(row->logits + at) > bar_of(row)); above;
                 above &= above - 1) {
                // It takes its place in the sorted list without a branch.
                float logit = row->logits[at + __builtin_ctz(above)], moved[DEPTH + 1] = {INFINITY};
                memcpy(moved + 1, row->best, sizeof row->best);
                for (int each = 0; each < DEPTH; each += LANES)
                    store(row->best + each, greater(load(moved + each + 1),
                                                    lesser(load(moved + each), repeated(logit))));
            }
    for (int part = 0; part < MAX_PARTS; part++)
        row->mass += sum_of(row->masses[part]), row->masses[part] = (Floats){0};
    if (row->mass) row->mass *= expf(before - bar_of(row));
}

// A row's kept blocks, side by side at the start of its logits.
typedef struct {
    const Staged *staged;
    Row *row;
    int32_t *blocks;
    uint64_t *exact;
    int64_t count;
    const uint8_t *levels;
    float peak;  // of the row's inputs
} Kept;

static int64_t token_at(const Kept *kept, int64_t place) {
    const int64_t id = kept->staged->tokens[kept->blocks[place / BLOCK] * BLOCK + place % BLOCK];
    return id < kept->staged->choice.vocabulary ? id : -1;
}

static void make_exact(const Kept *kept, const int32_t *places, int count) {
    for (int at = 0; at < count; at++) {
        const int64_t id = token_at(kept, places[at]);
        kept->row->logits[places[at]] =
            id < 0 ? -INFINITY : exact_logit(&kept->staged->layer, kept->levels, kept->peak, id);
    }
}

// Makes exact every logit that could reach `bar`. Their weights are asked for well before.
static void refine(const Kept *kept, float bar) {
    const ExactLayer *layer = &kept->staged->layer;
    int32_t places[2 * BLOCK], count = 0;
    for (int64_t index = 0; index < kept->count; index++) {
        const float *scales = kept->staged->sifting.facts[kept->blocks[index]].scales;
        uint64_t rivals = 0;
        for (int at = 0; at < BLOCK; at += LANES) {
            const Floats most = load(kept->row->logits + index * BLOCK + at) +
                                load(scales + at) * kept->row->margin;
            rivals |= (uint64_t)lanes_where(most >= bar) << at;
        }
        rivals &= ~kept->exact[index];
        kept->exact[index] |= rivals;
        for (; rivals; rivals &= rivals - 1) {
            const int64_t id =
                token_at(kept, places[count++] = index * BLOCK + __builtin_ctzll(rivals));
            for (int64_t at = 0; id >= 0 && at < layer->width; at += CACHE_LINE)
                fetch_ahead(layer->weights + id * layer->width + at);
        }
        if (count >= BLOCK) make_exact(kept, places, count), count = 0;
    }
    make_exact(kept, places, count);
}

// For a k beyond the depth: takes back, in int8, the blocks that could reach a lower bar.
static void recall(Kept *kept, float bar) {
    for (int64_t block = 0; block < kept->staged->sifting.blocks; block++) {
        if (kept->row->ceilings[block] == KEPT || kept->row->ceilings[block] < bar) continue;
        int32_t places[BLOCK];
        for (int at = 0; at < BLOCK; at++) places[at] = kept->count * BLOCK + at;
        kept->row->ceilings[block] = KEPT;
        kept->blocks[kept->count] = block, kept->exact[kept->count++] = UINT64_MAX;
        make_exact(kept, places, BLOCK);
    }
}

static void settle(void *job, size_t index) {
    const Staged *s = job;
    const Choice *choice = &s->choice;
    const int64_t blocks = s->sifting.blocks, k = choice->k, width = s->layer.width;
    Row *row = s->sifting.rows + index;
    uint8_t *levels = s->levels + index * (width + LEVELS_OVERRUN);
    Kept kept = {s,
                 row,
                 s->kept + index * blocks,
                 s->exact + index * blocks,
                 .levels = levels,
                 .peak = quantize(s->x + index * width, width, LEVEL_ZERO, levels)};
    for (int64_t block = 0; block < blocks; block++)
        if (row->ceilings[block] == KEPT) {
            memmove(row->logits + kept.count * BLOCK, row->logits + block * BLOCK,
                    BLOCK * sizeof(float));
            kept.blocks[kept.count] = block, kept.exact[kept.count++] = 0;
        }

    float *best = choice->top_log_probs + index * k, bar = bar_of(row);
    int64_t *places = choice->top_ids + index * k;
    refine(&kept, bar);
    const float peak = peak_among(row->logits, kept.count * BLOCK);
    const float normalizer =
        logf(mass_of(row->logits, kept.count * BLOCK, peak) + row->mass * expf(bar - peak));
    if (kept.count * BLOCK < k) recall(&kept, -INFINITY);
    find_top(row->logits, kept.count * BLOCK, k, best, places);
    while (best[k - 1] < bar) {
        refine(&kept, bar = best[k - 1]);
        recall(&kept, bar);
        find_top(row->logits, kept.count * BLOCK, k, best, places);
    }
    for (int64_t at = 0; at < k; at++)
        best[at] = best[at] - peak - normalizer, places[at] = token_at(&kept, places[at]);
    for (int64_t at = index * choice->wanted_count; at < (index + 1) * choice->wanted_count; at++)
        choice->wanted_log_probs[at] =
            exact_logit(&s->layer, levels, kept.peak, choice->wanted[at]) - peak - normalizer;
}

// The next piece of one allocation.
static void *carve(uintptr_t *free_from, size_t size) {
    const uintptr_t piece = __builtin_align_up(*free_from, CACHE_LINE);
    *free_from = piece + size;
    return (void *)piece;
}

// Gives the end of the memory that it takes.
static uintptr_t lay_out(Staged *s, uintptr_t memory, float **ceilings, int8_t **small_levels) {
    const int64_t rows = s->sifting.row_count, cells = rows * s->sifting.blocks;
    s->sifting.rows = carve(&memory, rows * sizeof(Row));
    s->sifting.scratch = carve(&memory, MAX_PARTS * sifting_scratch(&s->sifting));
    s->levels = carve(&memory, rows * (s->layer.width + LEVELS_OVERRUN));
    s->kept = carve(&memory, cells * sizeof *s->kept);
    s->exact = carve(&memory, cells * sizeof *s->exact);
    *ceilings = carve(&memory, cells * sizeof **ceilings);
    *small_levels = carve(&memory, rows * s->sifting.axes);
    return memory;
}

Failure staged_best_tokens(Call *call, const Tensor *inputs) {
    const int64_t rows = inputs[X].shape[0], width = inputs[X].shape[1];
    const int64_t size = inputs[WEIGHTS].shape[0], blocks = parts_of(size, BLOCK);
    const int64_t axes = inputs[STRENGTHS].shape[0];
    Staged s = {
        .sifting = {blocks, axes, inputs[NIBBLES].data, inputs[FACTS].data, .row_count = rows},
        .layer = {width, inputs[WEIGHTS].data, inputs[SCALES].data, inputs[BIASES].data},
        .tokens = inputs[TOKENS].data,
        .x = inputs[X].data};
    Failure failure = begin_choice(call, inputs, size, &s.choice);
    if (failure) return failure;
    REQUIRE(SHAPED(inputs[WEIGHTS], size, width) && SHAPED(inputs[SCALES], size) && width);
    REQUIRE(!inputs[BIASES].data || SHAPED(inputs[BIASES], size));
    REQUIRE(SHAPED(inputs[TURNED], rows, axes) && SHAPED(inputs[STRENGTHS], axes));
    REQUIRE(SHAPED(inputs[NIBBLES], blocks, axes / 8, BLOCK, 4) && axes && axes % 64 == 0);
    REQUIRE(SHAPED(inputs[FACTS], blocks, sizeof(Facts) / sizeof(float) / BLOCK, BLOCK));
    REQUIRE(SHAPED(inputs[TOKENS], blocks, BLOCK) && inputs[REACH].rank == 0);

    // All scratch memory is an output that nothing reads, so that ONNX Runtime reuses it.
    float *ceilings;
    int8_t *small_levels;
    const int64_t logit_count = rows * blocks * BLOCK;
    const int64_t spare = parts_of(lay_out(&s, 0, &ceilings, &small_levels) + CACHE_LINE, 4 * rows);
    float *logits = output(call, 3, (int64_t[]){rows, blocks * BLOCK + spare}, 2);
    if (!logits) return OUT_OF_MEMORY;
    lay_out(&s, (uintptr_t)(logits + logit_count), &ceilings, &small_levels);

    for (int64_t at = 0; at < rows; at++) {
        Row *row = s.sifting.rows + at;
        *row = (Row){.ceilings = ceilings + at * blocks, .logits = logits + at * blocks * BLOCK};
        prepare(row, (const float *)inputs[TURNED].data + at * axes, inputs[STRENGTHS].data, axes,
                *(const float *)inputs[REACH].data, small_levels + at * axes);
    }
    for (Sifting *round = &s.sifting; round->end < blocks;) {
        round->first = round->end;
        round->end = smaller(round->end ? 2 * round->end : FIRST_ROUND, blocks);
        in_parallel(call, sift, MAX_PARTS, round);
        for (int64_t at = 0; at < rows; at++) raise_bar(round->rows + at, round->first, round->end);
    }
    in_parallel(call, settle, rows, &s);
    return NULL;
}
