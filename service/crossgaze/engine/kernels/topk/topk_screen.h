// The top-k screen, StagedBestTokens, which avoids computing most logits. The export has rotated
// the output layer to its principal axes, and grouped similar tokens into blocks. A block's logits
// are estimated from the first quarter of the axes, then from half, and then from all. A row drops
// the block as soon as the remaining axes cannot lift any of its tokens to the row's threshold,
// which is the DEPTH-th best estimate so far.
#pragma once

#include "gemm/token_logits.h"
#include "topk/topk.h"

enum { STAGES = 3, BLOCK = BLOCK_COLUMNS, VECTORS = BLOCK / LANES };
enum { STREAMS = 2 * MAX_PARTS };  // a round's blocks are divided into this many ranges

// The constants of a block's tokens, as the export's topk_screen.py writes them.
typedef struct {
    float scales[BLOCK], biases[BLOCK];
    float rests[STAGES - 1][BLOCK];  // the length of what a stage has not yet multiplied
} BlockStats;

// The state of the screen for one row, which is one hypothesis.
typedef struct {
    float best[DEPTH];          // the best estimates; the last is the threshold
    int32_t offsets[STAGES];    // what the nibbles' zero point has added by the end of a stage
    float scale;                // turns an integer sum into a logit
    float margin;               // allows for the nibbles' error, times a token's scale
    float reaches[STAGES - 1];  // times a token's rest, bounds what the later axes add

    // The blocks that have passed every stage, and their estimates [kept_count, BLOCK].
    int32_t *kept, kept_count;
    float *logits;
    float mass;  // the sum of e^(estimate - threshold) over the other blocks

    // What each stream of this round adds to the fields above. Each has its own cache line, so that
    // threads do not wait for each other.
    struct {
        _Alignas(CACHE_LINE) Floats mass;
        int32_t kept_count;
    } streams[STREAMS];
} Row;

typedef struct {
    int64_t blocks, axes;
    const uint8_t *nibbles;  // [blocks, axes / 8, BLOCK, 4]
    const BlockStats *stats;

    Row *rows;
    int64_t row_count;
    int8_t *levels;      // [rows, axes]
    float *ceilings;     // [blocks, rows]: the most that a logit may be
    int64_t first, end;  // this round's blocks
    char *scratch;       // [MAX_PARTS, scan_scratch()]
} Scan;

// What greedy search knows of the logits after the first stage.
typedef struct {
    Half *of_tokens;                    // [rows, blocks, BLOCK]: the most that each may be
    float *of_blocks, *best_estimates;  // [rows, blocks]
} Ceilings;

typedef struct {
    Scan scan;
    Ceilings ceilings;
    TopK topk;
    ExactLayer layer;
    const int32_t *tokens;  // [blocks, BLOCK]: ids, and -1 after the last
    const float *x;         // [rows, width]
    uint8_t *levels;        // [rows, width + LEVELS_OVERRUN]
    uint64_t *exact;        // [rows, blocks]: a bit for each kept logit that is no estimate
} Screen;

// How many standard deviations the remaining axes may add to a logit. Likely tokens lie far out,
// since the row points at them: newstest2013 needs up to 6.4 and 6.2 with T5 and BART.
static const float STAGE_DEVIATIONS[STAGES - 1] = {6.6, 6.2};

static inline int64_t stage_start(int64_t axes, int stage) {
    return stage ? axes >> (STAGES - stage) : 0;
}
static inline float threshold_of(const Row *row) { return row->best[DEPTH - 1]; }

static inline int64_t stream_start(const Scan *s, int64_t stream) {
    return s->first + (s->end - s->first) * stream / STREAMS;
}

// e to the x, for x at most 0, within 4% and right on average: a line between powers of two.
INLINE Floats rough_exponential(Floats x) {
    const float to_bits = 1.44269504f * (1 << 23), one = (127 - 0.0575f) * (1 << 23);
    return (Floats) __builtin_convertvector(greater(x, repeated(-80)) * to_bits + one, Ints);
}

INLINE Sums half_of(Sums nibbles, int half) { return nibbles >> 4 * half & 0x0f0f0f0f; }

static inline void unpack(const uint8_t *nibbles, int64_t lines, Sums *weights) {
    for (const Sums *from = (const Sums *)nibbles; lines; lines--, weights += 2 * VECTORS)
#pragma unroll
        for (int at = 0; at < VECTORS; at++, from++) {
            const Sums both = *from;
            weights[at] = half_of(both, 0), weights[VECTORS + at] = half_of(both, 1);
        }
}

int64_t scan_scratch(const Scan *scan);
// Screens one part of the round's blocks for every row.
void scan_blocks(void *scan, size_t part);
// Finds the results of prepared rows for greedy search, which needs no rounds.
void choose_greedily(Screen *screen);
