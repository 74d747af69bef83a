// The inner loops of the top-k screen: the four-bit products of a block, and the choice of the rows
// that go on with it.

#include "topk/topk_screen.h"

enum { QUARTERS = 4, LINE_BYTES = 4 * BLOCK };
// A block whose estimates lie so far below a row's best adds nothing to the softmax's sum.
#define NEGLIGIBLE 18.f

// The block that a stream is working on, one quarter of the axes at a time.
typedef struct {
    const Scan *scan;
    int stream, quarter;
    int64_t block, end;
    Sums *weights;           // a quarter's, unpacked: [axes / 16, VECTORS]
    Sums (*sums)[VECTORS];   // by row
    int32_t *active, count;  // the rows that have not dropped the block
    int32_t *dropped;        // rows that just dropped it, but count it in their sums
} Visit;

// Memory to prefetch, a little with each line of each tile, so that it arrives during the
// arithmetic.
typedef struct {
    const uint8_t *next;
    int64_t pace;  // in bytes
} Ahead;

static int64_t weight_bytes(const Scan *s) { return s->axes / QUARTERS * BLOCK; }
static int64_t visit_bytes(const Scan *s) {
    return __builtin_align_up(s->row_count * (BLOCK + 2) * sizeof(int32_t), CACHE_LINE);
}
int64_t scan_scratch(const Scan *s) { return weight_bytes(s) + 2 * visit_bytes(s); }

INLINE const uint8_t *nibbles_of(const Visit *v) {
    return v->scan->nibbles + (v->block * QUARTERS + v->quarter) * weight_bytes(v->scan) / 2;
}

// `is_packed` and `rows` are constants.
INLINE void add_tile(const Visit *v, bool is_packed, int rows, const int32_t *active, int first,
                     Ahead *ahead) {
    const int64_t axes = v->scan->axes, halves = is_packed ? 2 : 1;
    Sums sums[TILE_ROWS][TILE_VECTORS];
    const int32_t *levels[TILE_ROWS];
#pragma unroll
    for (int row = 0; row < rows; row++) {
        levels[row] =
            (const int32_t *)(v->scan->levels + active[row] * axes + v->quarter * axes / QUARTERS);
#pragma unroll
        for (int at = 0; at < TILE_VECTORS; at++)
            sums[row][at] = v->quarter ? v->sums[active[row]][first + at] : (Sums){0};
    }
    const Sums *weights = (is_packed ? (const Sums *)nibbles_of(v) : v->weights) + first;
    const uint8_t *next = ahead->next;
    const int64_t pace = ahead->pace;
#pragma unroll TILE_UNROLLING
    for (int64_t line = 0; line < axes / QUARTERS / 4; weights += VECTORS, next += pace * halves) {
#pragma unroll
        for (int at = 0; at < (is_packed ? TILE_COLUMNS * 4 / CACHE_LINE : 1); at++)
            prefetch(next + at * CACHE_LINE);
#pragma unroll
        for (int half = 0; half < halves; half++, line++) {
            Sums loaded[TILE_VECTORS];
#pragma unroll
            for (int at = 0; at < TILE_VECTORS; at++)
                loaded[at] = is_packed ? half_of(weights[at], half) : weights[at];
#pragma unroll
            for (int row = 0; row < rows; row++) {
                const Sums inputs = broadcast(levels[row] + line);
#pragma unroll
                for (int at = 0; at < TILE_VECTORS; at++)
                    sums[row][at] = add_small_products(sums[row][at], loaded[at], inputs);
            }
        }
    }
    ahead->next = next;
#pragma unroll
    for (int row = 0; row < rows; row++) {
        Sums *own = v->sums[active[row]] + first;
#pragma unroll
        for (int at = 0; at < TILE_VECTORS; at++) own[at] = sums[row][at];
    }
}

// Adds a quarter of the axes to the sums of the active rows. Several tiles share one unpacking.
static void add_quarter(const Visit v, const uint8_t *next_nibbles) {
    const int tiles = parts_of(v.count, TILE_ROWS) * (VECTORS / TILE_VECTORS);
    Ahead ahead = {next_nibbles, (LINE_BYTES / 2 + tiles - 1) / tiles};
    if (v.count <= TILE_ROWS) {
        for (int first = 0; first < VECTORS; first += TILE_VECTORS)
            WITH_CONSTANT(ROWS, v.count, add_tile(&v, true, ROWS, v.active, first, &ahead))
        return;
    }
    unpack(nibbles_of(&v), v.scan->axes / QUARTERS / 8, v.weights);
    for (int64_t done = 0, rows; done < v.count; done += rows) {
        rows = tile_rows(v.count - done);
        for (int first = 0; first < VECTORS; first += TILE_VECTORS)
            WITH_CONSTANT(ROWS, rows, add_tile(&v, false, ROWS, v.active + done, first, &ahead))
    }
}

// Returns a vector of estimates, each raised by `margin` times its token's scale.
INLINE Floats estimates_of(const Visit *v, int64_t row, int stage, int at, float margin) {
    const Row *own = v->scan->rows + row;
    const BlockStats *stats = v->scan->stats + v->block;
    const Floats sums = as_floats(small_totals(v->sums[row][at], own->offsets[stage]));
    return (sums * own->scale + margin) * load(stats->scales + at * LANES) +
           load(stats->biases + at * LANES);
}

INLINE void add_to_mass(const Visit *v, int64_t index, int stage) {
    Row *row = v->scan->rows + index;
    Floats mass = {0};
#pragma unroll
    for (int at = 0; at < VECTORS; at++) {
        Floats below = estimates_of(v, index, stage, at, 0) - threshold_of(row);
        if (stage < STAGES - 1) {  // what is left out adds half of its variance, on average
            const Floats deviations = load(v->scan->stats[v->block].rests[stage] + at * LANES) *
                                      (row->reaches[stage] / STAGE_DEVIATIONS[stage]);
            below = lesser(below + deviations * 0.5f * deviations, repeated(0));
        }
        mass += rough_exponential(below);
    }
    row->streams[v->stream].mass += mass;
}

// Keeps active the rows for which a token could still reach the threshold. Which those are is
// unpredictable, so the lists are made without a branch.
INLINE void prune_rows(Visit *visit, int stage) {
    const Visit v = *visit;
    const bool is_last = stage == STAGES - 1;
    const BlockStats *stats = v.scan->stats + v.block;
    Floats rests[VECTORS] = {0}, least = repeated(is_last ? 0 : INFINITY), largest = {0};
#pragma unroll
    for (int at = 0; at < VECTORS * !is_last; at++) {
        least = lesser(least, rests[at] = load(stats->rests[stage] + at * LANES));
        largest = greater(largest, load(stats->scales + at * LANES));
    }
    const float least_rest = -peak_of(-least);
    const float scales_a_rest = least_rest ? least_rest / peak_of(largest) : 0;
    float *ceilings = v.scan->ceilings + v.block * v.scan->row_count;
    int left = 0, dropped = 0;
    for (int each = 0; each < v.count; each++) {
        const int32_t index = v.active[each];
        const Row *row = v.scan->rows + index;
        const float reach = is_last ? 0 : row->reaches[stage];
        // The margin for the nibbles' error is added only as far as the allowance for the remaining
        // axes does not cover it.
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
        const bool leaves = ceiling < threshold_of(row);
        v.active[left] = v.dropped[dropped] = index;
        left += !leaves,
            dropped += leaves & (ceiling - least_rest * reach > row->best[0] - NEGLIGIBLE);
    }
    for (int each = 0; each < dropped; each++) add_to_mass(&v, v.dropped[each], stage);
    visit->count = left;
}

INLINE void keep(const Visit *v, int64_t index) {
    Row *row = v->scan->rows + index;
    // A stream writes where its blocks would lie if all were kept, so that no two meet.
    const int64_t place = stream_start(v->scan, v->stream) + row->streams[v->stream].kept_count++;
    row->kept[place] = v->block;
#pragma unroll
    for (int at = 0; at < VECTORS; at++)
        store(row->logits + place * BLOCK + at * LANES, estimates_of(v, index, STAGES - 1, at, 0));
}

static void enter(Visit *v, int64_t block) {
    v->block = block, v->quarter = 0;
    for (v->count = 0; v->count < v->scan->row_count; v->count++) v->active[v->count] = v->count;
    for (size_t at = 0; at < sizeof(BlockStats); at += CACHE_LINE)
        prefetch((const char *)(v->scan->stats + block) + at);
}

static void advance(Visit *v, const uint8_t *next_nibbles) {
    add_quarter(*v, next_nibbles);
    if (v->quarter == 0) prune_rows(v, 0);
    if (v->quarter == 1) prune_rows(v, 1);
    if (++v->quarter == QUARTERS) {
        prune_rows(v, STAGES - 1);
        for (int each = 0; each < v->count; each++) keep(v, v->active[each]);
    }
    if (v->quarter == QUARTERS || !v->count) enter(v, v->block + 1);
}

// Two streams take turns, so that what one needs next is fetched while the other is multiplied.
// Early blocks are more work, so an early stream goes with a late one.
void scan_blocks(void *job, size_t part) {
    const Scan s = *(Scan *)job;
    char *scratch = s.scratch + part * scan_scratch(&s);
    Visit visits[2];
    for (int at = 0; at < 2; at++) {
        const int stream = at ? STREAMS - 1 - part : part;
        Sums(*sums)[VECTORS] = (void *)(scratch + weight_bytes(&s) + at * visit_bytes(&s));
        int32_t *lists = (int32_t *)(sums + s.row_count);
        visits[at] = (Visit){&s,   stream, .end = stream_start(&s, stream + 1), (Sums *)scratch,
                             sums, lists,  .dropped = lists + s.row_count};
        enter(visits + at, stream_start(&s, stream));
    }
    for (int turn = 0; visits[0].block < visits[0].end || visits[1].block < visits[1].end;
         turn ^= 1) {
        Visit *own = visits + turn, *other = visits + !turn;
        if (own->block >= own->end) continue;
        advance(own, other->block < other->end ? nibbles_of(other)
                                               : nibbles_of(own) + weight_bytes(&s) / 2);
    }
}
