// The products of StagedBestTokens, and what each row makes of them.

#include "instructions.h"
#include "stages.h"

enum { VECTORS = BLOCK / LANES, LINE_BYTES = 4 * BLOCK };

// A row that is still in a block.
typedef struct {
    Sums sums[VECTORS];
    Row *row;
    char padding[CACHE_LINE - sizeof(Row *)];
} Rival;

// Memory to ask for, a little with each line of each tile, so that it comes beside the arithmetic.
typedef struct {
    const uint8_t *next;
    int64_t pace;  // in bytes
} Ahead;

int64_t sifting_scratch(const Sifting *s) {
    return s->axes / 2 * BLOCK + s->row_count * sizeof(Rival);
}

static void unpack(const uint8_t *nibbles, int64_t lines, Sums *weights) {
    for (const Sums *from = (const Sums *)nibbles; lines; lines--, weights += 2 * VECTORS)
#pragma unroll
        for (int at = 0; at < VECTORS; at++, from++)
            weights[at] = *from & 0x0f0f0f0f, weights[VECTORS + at] = *from >> 4 & 0x0f0f0f0f;
}

INLINE void add_tile(int rows, Rival *rivals, int first, const Sums *weights, int64_t start,
                     int64_t lines, Ahead *ahead) {
    Sums sums[TILE_ROWS][TILE_VECTORS];
    const int32_t *levels[TILE_ROWS];
#pragma unroll
    for (int row = 0; row < rows; row++) {
        levels[row] = (const int32_t *)(rivals[row].row->small_levels + start);
#pragma unroll
        for (int at = 0; at < TILE_VECTORS; at++)
            sums[row][at] = start ? rivals[row].sums[first + at] : (Sums){0};
    }
    const uint8_t *next = ahead->next;
    const int64_t pace = ahead->pace;
#pragma unroll TILE_UNROLLING
    for (int64_t line = 0; line < lines; line++, weights += VECTORS, next += pace) {
        fetch_ahead(next), fetch_ahead(next + pace / 2);
#pragma unroll
        for (int row = 0; row < rows; row++)
#pragma unroll
            for (int at = 0; at < TILE_VECTORS; at++)
                sums[row][at] = add_small_products(sums[row][at], weights[first + at],
                                                   (Sums){0} + levels[row][line]);
    }
    ahead->next = next;
#pragma unroll
    for (int row = 0; row < rows; row++)
#pragma unroll
        for (int at = 0; at < TILE_VECTORS; at++) rivals[row].sums[first + at] = sums[row][at];
}

// Adds some axes to the rivals' sums. The next block is like this one, and will need the same.
static void add_axes(const Sifting *s, int64_t block, int64_t start, int64_t end, Rival *rivals,
                     int64_t count, Sums *weights) {
    const int64_t block_bytes = s->axes * BLOCK / 2, lines = (end - start) / 4;
    const uint8_t *nibbles = s->nibbles + block * block_bytes + start * BLOCK / 2;
    const int64_t tiles = parts_of(count, TILE_ROWS) * (VECTORS / TILE_VECTORS);
    Ahead ahead = {nibbles + block_bytes, parts_of(LINE_BYTES / 2, tiles)};
    unpack(nibbles, lines / 2, weights);
    for (int64_t done = 0, rows; done < count; done += rows) {
        rows = tile_rows(count - done);
        for (int first = 0; first < VECTORS; first += TILE_VECTORS)
            WITH_CONSTANT(ROWS, rows,
                          add_tile(ROWS, rivals + done, first, weights, start, lines, &ahead))
    }
}

// e to the x, for x at most 0, within 4% and right on average: a line between powers of two.
INLINE Floats rough_exponential(Floats x) {
    const float to_bits = 1.44269504f * (1 << 23), one = (127 - 0.0575f) * (1 << 23);
    return (Floats) __builtin_convertvector(greater(x, repeated(-80)) * to_bits + one, Ints);
}

// Gives whether the row goes on to the next stage.
INLINE bool judge(const Rival *rival, int stage, const Facts *facts, int64_t block, size_t part) {
    Row *row = rival->row;
    const bool is_last = stage == STAGES - 1;
    const float bar = bar_of(row);
    Floats estimates[VECTORS], lifts[VECTORS], ceiling = repeated(-INFINITY);
#pragma unroll
    for (int at = 0; at < VECTORS; at++) {
        const Floats scales = load(facts->scales + at * LANES);
        const Floats sums = as_floats(small_totals(rival->sums[at], row->offsets[stage]));
        estimates[at] = sums * row->scale * scales + load(facts->biases + at * LANES);
        Floats most = estimates[at] + scales * row->margin;
        if (!is_last)
            most += lifts[at] = load(facts->rests[stage] + at * LANES) * row->reaches[stage];
        ceiling = greater(ceiling, most);
    }
    if (lanes_where(ceiling < bar) != (1u << LANES) - 1) {
        if (!is_last) return true;
        row->ceilings[block] = KEPT;
        memcpy(row->logits + block * BLOCK, estimates, sizeof estimates);
        return false;
    }
    row->ceilings[block] = peak_of(ceiling);
    Floats mass = {0};
#pragma unroll
    for (int at = 0; at < VECTORS; at++) {
        Floats below = estimates[at] - bar;
        if (!is_last) {  // what is left out adds half of its variance, on average
            const float half = 0.5f / (STAGE_DEVIATIONS[stage] * STAGE_DEVIATIONS[stage]);
            below = lesser(below + lifts[at] * half * lifts[at], repeated(0));
        }
        mass += rough_exponential(below);
    }
    row->masses[part] += mass;
    return false;
}

void sift(void *job, size_t part) {
    const Sifting *s = job;
    Sums *weights = (Sums *)(s->scratch + part * sifting_scratch(s));
    Rival *rivals = (Rival *)((char *)weights + s->axes / 2 * BLOCK);
    const int64_t blocks = s->end - s->first, end = s->first + blocks * (part + 1) / MAX_PARTS;
    for (int64_t block = s->first + blocks * part / MAX_PARTS; block < end; block++) {
        const Facts *facts = s->facts + block;
        int64_t count = s->row_count;
        for (int64_t at = 0; at < count; at++) rivals[at].row = s->rows + at;
        for (size_t at = 0; at < sizeof *facts; at += CACHE_LINE)
            fetch_ahead((char *)(facts + 1) + at);
#pragma unroll
        for (int stage = 0; stage < STAGES; stage++) {
            if (!count) break;
            add_axes(s, block, stage_start(s->axes, stage), stage_start(s->axes, stage + 1), rivals,
                     count, weights);
            int64_t left = 0;
            for (int64_t at = 0; at < count; at++)
                if (judge(rivals + at, stage, facts, block, part)) rivals[left++] = rivals[at];
            count = left;
        }
    }
}
