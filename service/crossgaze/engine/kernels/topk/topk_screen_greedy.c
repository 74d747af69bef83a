// BeamBestTokens for greedy search, which needs only the best token and those close to it. The
// first quarter of the axes gives each token a ceiling, an upper bound on its logit. Only the few
// tokens whose ceilings reach the best logit so far are computed in int8.

#include "topk/topk_screen.h"

enum { LEADING_BLOCKS = 3, BLOCKS_AHEAD = 2 };
// A ceiling lies at least this far above its estimate, in nats, so that the tokens which are never
// computed are negligible in the softmax's sum.
#define LEAST_HEADROOM 12.f

INLINE int64_t lines_of(const Scan *s) { return stage_start(s->axes, 1) / 4; }
INLINE const uint8_t *nibbles_of(const Scan *s, int64_t block) {
    return s->nibbles + block * s->axes * BLOCK / 2;
}

// `is_packed` is a constant. If it is true `weights` are a block's nibbles, and otherwise they are
// the output of `unpack`.
INLINE void find_ceilings(const Scan *s, const Ceilings *into, int64_t block, int64_t index,
                          const Sums *weights, bool is_packed) {
    const int32_t *levels = (const int32_t *)(s->levels + index * s->axes);
    Sums sums[VECTORS] = {0};
    for (int64_t line = 0; line < lines_of(s); line += 2, weights += (2 - is_packed) * VECTORS) {
        const Sums first = broadcast(levels + line), second = broadcast(levels + line + 1);
#pragma unroll
        for (int at = 0; at < VECTORS; at++) {
            const Sums own = weights[at];
            sums[at] = add_small_products(sums[at], is_packed ? half_of(own, 0) : own, first);
            sums[at] = add_small_products(
                sums[at], is_packed ? half_of(own, 1) : weights[VECTORS + at], second);
        }
    }
    const Row *row = s->rows + index;
    const float scale = row->scale, reach = row->reaches[0], margin = row->margin;
    const int32_t offset = row->offsets[0];
    const BlockStats *stats = s->stats + block;
    const int64_t cell = index * s->blocks + block;
    Halves *of_tokens = (Halves *)(into->of_tokens + cell * BLOCK);
    Floats ceilings = repeated(-INFINITY), estimates = ceilings;
#pragma unroll
    for (int at = 0; at < VECTORS; at++) {
        const Floats scales = load(stats->scales + at * LANES);
        const Floats estimate = as_floats(small_totals(sums[at], offset)) * scale * scales +
                                load(stats->biases + at * LANES);
        const Floats ceiling = estimate + greater(load(stats->rests[0] + at * LANES) * reach,
                                                  scales * margin + LEAST_HEADROOM);
        of_tokens[at] = __builtin_convertvector(ceiling, Halves);
        ceilings = greater(ceilings, ceiling), estimates = greater(estimates, estimate);
    }
    into->of_blocks[cell] = peak_of(ceilings), into->best_estimates[cell] = peak_of(estimates);
}

static void scan_ceilings(void *job, size_t part) {
    const Scan s = ((const Screen *)job)->scan;
    const Ceilings into = ((const Screen *)job)->ceilings;
    Sums *unpacked = (Sums *)(s.scratch + part * scan_scratch(&s));
    const int64_t end = s.blocks * (part + 1) / MAX_PARTS, bytes = lines_of(&s) * BLOCK * 2;
    for (int64_t block = s.blocks * part / MAX_PARTS; block < end; block++) {
        const uint8_t *next = nibbles_of(&s, block + BLOCKS_AHEAD);
        for (int64_t at = 0; at < bytes; at += CACHE_LINE) prefetch(next + at);
        if (s.row_count == 1) {
            find_ceilings(&s, &into, block, 0, (const Sums *)nibbles_of(&s, block), true);
            continue;
        }
        unpack(nibbles_of(&s, block), lines_of(&s) / 2, unpacked);
        for (int64_t index = 0; index < s.row_count; index++)
            find_ceilings(&s, &into, block, index, unpacked, false);
    }
}

// The state of one row while its tokens are being computed.
typedef struct {
    const Screen *screen;
    int64_t index;
    const uint8_t *levels;
    float input_peak;

    float *best;  // the highest k logits, in order, and their ids
    int64_t *ids;
    float mass;  // the sum of e^(logit - best[0])
    int32_t due[2 * BLOCK], due_count;
} GreedyRow;

static void compute_due(GreedyRow *c) {
    const int64_t last = c->screen->topk.k - 1;
    const float before = c->best[0];
    float logits[2 * BLOCK];
    for (int at = 0; at < c->due_count; at++) {
        logits[at] = exact_logit(&c->screen->layer, c->levels, c->input_peak, c->due[at]);
        if (logits[at] > c->best[last]) insert_token(c->best, c->ids, last, logits[at], c->due[at]);
    }
    if (c->mass) c->mass *= expf(before - c->best[0]);
    c->mass += mass_of(logits, c->due_count, c->best[0]);
    c->due_count = 0;
}

// Queues the block's tokens that could reach `threshold`, and prefetches their weights. They are
// computed a few blocks later, when the weights have arrived.
static void enter_block(GreedyRow *c, int64_t block, float threshold) {
    const Screen *s = c->screen;
    const int64_t cell = c->index * s->scan.blocks + block;
    const Halves *ceilings = (const Halves *)(s->ceilings.of_tokens + cell * BLOCK);
    uint64_t candidates = 0, *computed = s->exact + cell;
    for (int at = 0; at < VECTORS; at++) {
        const Floats own = __builtin_convertvector(ceilings[at], Floats);
        candidates |= (uint64_t)lanes_where(own >= threshold) << at * LANES;
    }
    candidates &= ~*computed, *computed |= candidates;
    for (; candidates; candidates &= candidates - 1) {
        const int64_t id = s->tokens[block * BLOCK + __builtin_ctzll(candidates)];
        if (id < 0 || id >= s->topk.vocabulary) continue;
        c->due[c->due_count++] = id;
        prefetch_token(&s->layer, id);
    }
    if (c->due_count >= BLOCK / 2) compute_due(c);
}

// Computes every token that could rank at `place` or higher.
static void enter_all(GreedyRow *c, int64_t place) {
    const int64_t blocks = c->screen->scan.blocks;
    const float *ceilings = c->screen->ceilings.of_blocks + c->index * blocks;
    for (int64_t first = 0; first < blocks; first += LANES) {
        const Floats some = load_some(ceilings + first, blocks - first, NAN);
        for (unsigned high = lanes_where(some >= c->best[place]); high; high &= high - 1)
            enter_block(c, first + __builtin_ctz(high), c->best[place]);
    }
    compute_due(c);
}

static void finish_row(void *job, size_t index) {
    const Screen *s = job;
    const TopK *topk = &s->topk;
    const int64_t k = topk->k, width = s->layer.width, blocks = s->scan.blocks;
    uint8_t *levels = s->levels + index * (width + LEVELS_OVERRUN);
    GreedyRow c = {s,
                   index,
                   levels,
                   quantize(s->x + index * width, width, LEVEL_ZERO, levels),
                   topk->top_log_probs + index * k,
                   topk->top_ids + index * k};
    for (int64_t at = 0; at < k; at++) c.best[at] = -INFINITY, c.ids[at] = 0;
    memset(s->exact + index * blocks, 0, blocks * sizeof *s->exact);

    // The best token is usually in one of the blocks with the highest estimates, and finding it
    // first rules out the most others.
    float highest[LEADING_BLOCKS];
    int64_t leading[LEADING_BLOCKS], count = smaller(LEADING_BLOCKS, blocks);
    find_top(s->ceilings.best_estimates + index * blocks, blocks, count, highest, leading);
    for (int at = 0; at < count; at++) enter_block(&c, leading[at], c.best[0]), compute_due(&c);
    enter_all(&c, 0);
    // The softmax's sum must not depend on k, because k depends on the other sentences in the
    // batch.
    const float peak = c.best[0], normalizer = logf(c.mass);
    if (k > 1) enter_all(&c, k - 1);
    for (int64_t at = 0; at < k; at++) c.best[at] = c.best[at] - peak - normalizer;
    for (int64_t at = index * topk->wanted_count; at < (index + 1) * topk->wanted_count; at++)
        topk->wanted_log_probs[at] =
            exact_logit(&s->layer, levels, c.input_peak, topk->wanted[at]) - peak - normalizer;
}

void choose_greedily(Screen *s) {
    in_parallel(scan_ceilings, MAX_PARTS, s);
    in_parallel(finish_row, s->scan.row_count, s);
}
