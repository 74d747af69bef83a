// MoveLanes and HalfMoveLanes: copy sentences' state [lanes, groups, length, width], cut or padded
// with zeros.

#include <string.h>

#include "runtime/operator.h"

Failure move_lanes(Call *call, const Tensor *inputs) {
    const Tensor into = inputs[0], from = inputs[1], from_lanes = inputs[2], into_lanes = inputs[3];
    const int64_t groups = into.shape[1], width = into.shape[3], count = from_lanes.shape[0];
    REQUIRE(into.rank == 4 && SHAPED(from, from.shape[0], groups, from.shape[2], width));
    REQUIRE(from_lanes.rank == 1 && all_within(&from_lanes, 0, from.shape[0] - 1));
    REQUIRE(SHAPED(into_lanes, count, 1) && all_within(&into_lanes, 0, into.shape[0] - 1));
    char *moved = updated(call, 0, &into);
    if (!moved) return OUT_OF_MEMORY;

    const int64_t *sources = from_lanes.data, *targets = into_lanes.data;
    const int64_t slot = width * into.item_size, given = from.shape[2] * slot,
                  room = into.shape[2] * slot;
    const int64_t copied = smaller(given, room);
    for (int64_t at = 0; at < count; at++)
        for (int64_t group = 0; group < groups; group++) {
            char *target = moved + (targets[at] * groups + group) * room;
            const char *source = (const char *)from.data + (sources[at] * groups + group) * given;
            memmove(target, source, copied);
            memset(target + copied, 0, room - copied);
        }
    return NULL;
}
