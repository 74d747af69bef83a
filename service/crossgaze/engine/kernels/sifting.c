// The products of StagedBestTokens, and what each row makes of them.

#include "instructions.h"
#include "stages.h"

enum { VECTORS = BLOCK / LANES, LINE_BYTES = 4 * BLOCK };
// A block whose estimates lie so far below a row's best adds nothing to the softmax's sum.
#define NEGLIGIBLE 18.f

// One block on its way through the stages.
typedef struct {
    const Sifting *sifting;
    int64_t block;
    size_t part;
    Sums *weights;           // a stage's, unpacked: [axes / 4, VECTORS]
    Sums (*sums)[VECTORS];   // by row
    int32_t *rivals, count;  // the rows that are still in it
    int32_t *weighty;        // those that have just left it, but must count it in their sums
} Visit;

// Memory to ask for, a little with each line of each tile, so that it comes beside the arithmetic.
typedef struct {
    const uint8_t *next;
    int64_t pace;  // in bytes
} Ahead;

int64_t sifting_scratch(const Sifting *s) {
    const int64_t size = s->axes / 2 * BLOCK + s->row_count * (BLOCK + 2) * sizeof(int32_t);
    return __builtin_align_up(size, CACHE_LINE);
}

static void unpack(const uint8_t *nibbles, int64_t lines, Sums *weights) {
    for (const Sums *from = (const Sums *)nibbles; lines; lines--, weights += 2 * VECTORS)
#pragma unroll
        for (int at = 0; at < VECTORS; at++, from++) {
            const Sums both = *from;
            weights[at] = both & 0x0f0f0f0f, weights[VECTORS + at] = both >> 4 & 0x0f0f0f0f;
        }
}

INLINE void add_tile(const Visit *v, int rows, const int32_t *rivals, int first, int64_t start,
                     int64_t lines, Ahead *ahead) {
    Sums sums[TILE_ROWS][TILE_VECTORS];
    const int32_t *levels[TILE_ROWS];
#pragma unroll
    for (int row = 0; row < rows; row++) {
        levels[row] =
            (const int32_t *)(v->sifting->levels + rivals[row] * v->sifting->axes + start);
#pragma unroll
        for (int at = 0; at < TILE_VECTORS; at++)
            sums[row][at] = start ? v->sums[rivals[row]][first + at] : (Sums){0};
    }
    const Sums *weights = v->weights + first;
    const uint8_t *next = ahead->next;
    const int64_t pace = ahead->pace;
#pragma unroll TILE_UNROLLING
    for (int64_t line = 0; line < lines; line++, weights += VECTORS, next += pace) {
        fetch_ahead(next);
        if (VECTORS == TILE_VECTORS) fetch_ahead(next + CACHE_LINE);  // one tile may be all
        Sums loaded[TILE_VECTORS];
#pragma unroll
        for (int at = 0; at < TILE_VECTORS; at++) loaded[at] = weights[at];
#pragma unroll
        for (int row = 0; row < rows; row++) {
            const Sums inputs = in_every_lane(levels[row] + line);
#pragma unroll
            for (int at = 0; at < TILE_VECTORS; at++)
                sums[row][at] = add_small_products(sums[row][at], loaded[at], inputs);
        }
    }
    ahead->next = next;
#pragma unroll
    for (int row = 0; row < rows; row++) {
        Sums *own = v->sums[rivals[row]] + first;
#pragma unroll
        for (int at = 0; at < TILE_VECTORS; at++) own[at] = sums[row][at];
    }
}

// Adds a stage's axes to the rivals' sums. The next block is like this one, and will need the same.
INLINE void add_axes(const Visit *v, int stage) {
    const int64_t axes = v->sifting->axes, block_bytes = axes * BLOCK / 2;
    const int64_t start = stage_start(axes, stage),
                  lines = (stage_start(axes, stage + 1) - start) / 4;
    const uint8_t *nibbles = v->sifting->nibbles + v->block * block_bytes + start * BLOCK / 2;
    const int tiles = parts_of(v->count, TILE_ROWS) * (VECTORS / TILE_VECTORS);
    Ahead ahead = {nibbles + block_bytes, (LINE_BYTES / 2 + tiles - 1) / tiles};
    unpack(nibbles, lines / 2, v->weights);
    for (int64_t done = 0, rows; done < v->count; done += rows) {
        rows = tile_rows(v->count - done);
        for (int first = 0; first < VECTORS; first += TILE_VECTORS)
            WITH_CONSTANT(
                ROWS, rows,
                add_tile(v, ROWS, v->rivals + done, first, stage ? start : 0, lines, &ahead))
    }
}

// A vector of estimates, raised by `margin` of each token's scale.
INLINE Floats estimates_of(const Visit *v, int64_t row, int stage, int at, float margin) {
    const Row *own = v->sifting->rows + row;
    const Facts *facts = v->sifting->facts + v->block;
    const Floats sums = as_floats(small_totals(v->sums[row][at], own->offsets[stage]));
    return (sums * own->scale + margin) * load(facts->scales + at * LANES) +
           load(facts->biases + at * LANES);
}

INLINE void add_to_mass(const Visit *v, int64_t index, int stage) {
    Row *row = v->sifting->rows + index;
    Floats mass = {0};
#pragma unroll
    for (int at = 0; at < VECTORS; at++) {
        Floats below = estimates_of(v, index, stage, at, 0) - bar_of(row);
        if (stage < STAGES - 1) {  // what is left out adds half of its variance, on average
            const Floats deviations = load(v->sifting->facts[v->block].rests[stage] + at * LANES) *
                                      (row->reaches[stage] / STAGE_DEVIATIONS[stage]);
            below = lesser(below + deviations * 0.5f * deviations, repeated(0));
        }
        mass += rough_exponential(below);
    }
    row->masses[v->part] += mass;
}

// Leaves as rivals the rows for which a token could still reach the bar. Which those are is
// unpredictable, so the lists are made without a branch.
INLINE void judge(Visit *visit, int stage) {
    const Visit v = *visit;
    const bool is_last = stage == STAGES - 1;
    const Facts *facts = v.sifting->facts + v.block;
    Floats rests[VECTORS] = {0}, least = repeated(is_last ? 0 : INFINITY), largest = {0};
#pragma unroll
    for (int at = 0; at < VECTORS * !is_last; at++) {
        least = lesser(least, rests[at] = load(facts->rests[stage] + at * LANES));
        largest = greater(largest, load(facts->scales + at * LANES));
    }
    const float least_rest = -peak_of(-least);
    const float scales_a_rest = least_rest ? least_rest / peak_of(largest) : 0;
    float *ceilings = v.sifting->ceilings + v.block * v.sifting->row_count;
    int left = 0, weighty = 0;
    for (int each = 0; each < v.count; each++) {
        const int32_t index = v.rivals[each];
        const Row *row = v.sifting->rows + index;
        const float reach = is_last ? 0 : row->reaches[stage];
        // The nibbles' error counts only where the axes to come leave less room than it needs.
        const float uncovered = row->margin - reach * scales_a_rest,
                    margin = uncovered > 0 ? uncovered : 0;
        Floats peaks;
#pragma unroll
        for (int at = 0; at < VECTORS; at++) {
            Floats most = estimates_of(&v, index, stage, at, margin);
            if (!is_last) most += rests[at] * reach;
            peaks = at ? greater(peaks, most) : most;
        }
        const float ceiling = ceilings[index] = peak_of(peaks);
        const bool leaves = ceiling < bar_of(row);
        v.rivals[left] = v.weighty[weighty] = index;
        left += !leaves,
            weighty += leaves & (ceiling - least_rest * reach > row->best[0] - NEGLIGIBLE);
    }
    for (int each = 0; each < weighty; each++) add_to_mass(&v, v.weighty[each], stage);
    visit->count = left;
}

INLINE void keep(const Visit *v, int64_t index) {
    Row *row = v->sifting->rows + index;
    // A part writes where its blocks would lie if all were kept, so that no two meet.
    const int64_t place = part_start(v->sifting, v->part) + row->newly_kept[v->part]++;
    row->kept[place] = v->block;
#pragma unroll
    for (int at = 0; at < VECTORS; at++)
        store(row->logits + place * BLOCK + at * LANES, estimates_of(v, index, STAGES - 1, at, 0));
}

void sift(void *job, size_t part) {
    const Sifting s = *(Sifting *)job;
    char *scratch = s.scratch + part * sifting_scratch(&s);
    Visit v = {&s, .part = part, .weights = (Sums *)scratch,
               .sums = (void *)(scratch + s.axes / 2 * BLOCK)};
    v.rivals = (int32_t *)(v.sums + s.row_count), v.weighty = v.rivals + s.row_count;
    for (v.block = part_start(&s, part); v.block < part_start(&s, part + 1); v.block++) {
        for (v.count = 0; v.count < s.row_count; v.count++) v.rivals[v.count] = v.count;
        for (size_t at = 0; at < sizeof(Facts); at += CACHE_LINE)
            fetch_ahead((const char *)(s.facts + v.block + 1) + at);
#pragma unroll
        for (int stage = 0; stage < STAGES; stage++)
            if (v.count) add_axes(&v, stage), judge(&v, stage);
        for (int each = 0; each < v.count; each++) keep(&v, v.rivals[each]);
    }
}
