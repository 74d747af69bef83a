// The bookkeeping of an unconstrained beam search step. It gives the same bits as Search._extend
// and Slots.take, whose many small NumPy calls are slow once a step's weights have flushed the
// caches, and hold the GIL.

#include <math.h>
#include <string.h>

#include "runtime/operator.h"

// These two structs must match LANE and ENDING in beams.py.
typedef struct {
    int64_t position, last_position, endings, forced_until, closing_position;
    bool attends, is_taken;
} Lane;

typedef struct {
    int64_t lane, length, parent, token;
    float log_prob, total;
} Candidate;

typedef struct {
    int64_t beam_size, columns, vocabulary;
    const int64_t *ids;      // [rows, columns]
    const float *log_probs;  // [rows, columns]
} Scores;

// Finds a sentence's best 2K candidates, best first, and returns their number. Of two equal scores
// the earlier one wins.
static int64_t rank(Scores scores, const float *totals, const int64_t *rows, Candidate *best) {
    const int64_t most = 2 * scores.beam_size;
    int64_t count = 0;
    for (int64_t beam = 0; beam < scores.beam_size; beam++)
        for (int64_t column = 0; column < scores.columns; column++) {
            const int64_t from = rows[beam] * scores.columns + column;
            const float log_prob = scores.log_probs[from], total = totals[beam] + log_prob;
            if (!(total > (count == most ? best[most - 1].total : -INFINITY))) continue;
            int64_t at = count < most ? count++ : most - 1;
            for (; at && total > best[at - 1].total; at--) best[at] = best[at - 1];
            const uint64_t id = scores.ids[from], last = scores.vocabulary - 1;
            best[at] = (Candidate){0, 0, beam, id < last ? id : last, log_prob, total};
        }
    return count;
}

// Extends every sentence's beam by one token. Returns twice the number of finished hypotheses, plus
// one if a sentence is done or its number of live hypotheses has changed. If any token is forced,
// it changes nothing and returns -1.
EXPORTED int64_t extend_beams(int64_t lane_count, int64_t beam_size, int64_t columns,
                              int64_t vocabulary, int64_t end_id, int64_t history_length,
                              const int64_t *ids, const float *log_probs, const int64_t *rows,
                              Lane *lanes, float *totals, int64_t *tokens, int64_t *parents,
                              int32_t *history_tokens, int32_t *history_parents,
                              float *history_log_probs, Candidate *endings) {
    for (const Lane *lane = lanes; lane < lanes + lane_count; lane++)
        if (lane->position < lane->forced_until || lane->position == lane->closing_position)
            return -1;
    const Scores scores = {beam_size, columns, vocabulary, ids, log_probs};
    Candidate *best = endings + lane_count * beam_size;  // there is room for 2K after them
    int64_t ended = 0;
    bool has_changed = false;
    for (int64_t index = 0; index < lane_count; index++) {
        Lane *lane = lanes + index;
        if (!lane->is_taken) continue;
        const int64_t first = index * beam_size;
        const int64_t in_history = (index * history_length + lane->position) * beam_size;
        const int64_t count = rank(scores, totals + first, rows + first, best);
        int64_t kept = 0;
        for (int64_t at = 0; at < count; at++)
            if (best[at].token != end_id && lane->position < lane->last_position) {
                best[kept++] = best[at];
            } else if (at < beam_size) {
                best[at].lane = index, best[at].length = lane->position + 1;
                endings[ended++] = best[at], lane->endings++;
            }
        for (int64_t beam = 0; beam < beam_size; beam++) {
            const Candidate own = beam < kept ? best[beam] : (Candidate){.total = -INFINITY};
            has_changed |= (beam < kept) != (totals[first + beam] > -INFINITY);
            totals[first + beam] = own.total, history_log_probs[in_history + beam] = own.log_prob;
            history_tokens[in_history + beam] = tokens[first + beam] = own.token;
            history_parents[in_history + beam] = parents[first + beam] = own.parent;
        }
        has_changed |= lane->endings >= beam_size;
        lane->position++;
    }
    return 2 * ended + has_changed;
}

static bool is_free(const int64_t *slot, int64_t beams, int64_t length) {
    int64_t ages = 0;
    for (int64_t beam = 0; beam < beams; beam++) ages |= slot[beam * length];
    return !ages;
}

// Gives each live hypothesis a free cache slot; each lane must have one for every beam. `ages` is
// [lanes, beam_size, length], and `before` is scratch memory for one lane's ages. Returns whether
// one of the last beam_size slots is now in use.
EXPORTED int64_t take_slots(int64_t lane_count, int64_t beam_size, int64_t length, int64_t oldest,
                            const bool *live, const int64_t *parents, int64_t *ages,
                            int64_t *before, int64_t *slots) {
    const int64_t size = beam_size * length;
    bool is_cramped = false;
    for (int64_t lane = 0; lane < lane_count; lane++, ages += size) {
        memcpy(before, ages, size * sizeof *ages);
        int64_t alive = 0;
        for (; alive < beam_size && live[lane * beam_size + alive]; alive++) {
            const int64_t *inherited = before + parents[lane * beam_size + alive] * length;
            for (int64_t at = 0; at < length; at++)
                ages[alive * length + at] =
                    inherited[at] && inherited[at] != oldest ? inherited[at] + 1 : 0;
        }
        memset(ages + alive * length, 0, (size - alive * length) * sizeof *ages);
        for (int64_t at = 0, taker = 0; at < length && taker < alive; at++)
            if (is_free(ages + at, alive, length)) ages[taker++ * length + at] = 1, *slots++ = at;
        for (int64_t at = length - 1; at >= 0 && at >= length - beam_size; at--)
            is_cramped |= !is_free(ages + at, alive, length);
    }
    return is_cramped;
}
