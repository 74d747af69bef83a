"""Keep a busy tenant's requests from filling the event loop.

The loop runs every ready callback before it polls the network again, and a new request needs
several such rounds to reach its route. A batch finishes many requests at once, which slows a round.
"""

import asyncio
import time
from collections import defaultdict

from crossgaze.concurrency.priority import Priority

_ROUNDS_BETWEEN = 4
_HELD_POLL_SECONDS = 0.002
_REFUSALS_A_SECOND = 20  # a tenant's refusals beyond this rate are delayed


class Pacing:
    def __init__(self, priority: Priority) -> None:
        self._priority = priority
        self._lines = defaultdict[str, asyncio.Lock](asyncio.Lock)
        self._next_refusal: dict[str, float] = {}  # when each tenant may next be refused at once

    async def wait_for_turn(self, tenant: str) -> None:
        """Let a tenant's requests proceed one at a time, and none while urgent work runs."""
        async with self._lines[tenant]:
            for _ in range(_ROUNDS_BETWEEN):
                await asyncio.sleep(0)
            while self._priority.seconds_left:
                await asyncio.sleep(_HELD_POLL_SECONDS)

    def is_refused_too_often(self, tenant: str) -> bool:
        """Count one refusal, and say whether the tenant is over `_REFUSALS_A_SECOND`."""
        now = time.monotonic()
        due = max(self._next_refusal.get(tenant, 0), now - 1) + 1 / _REFUSALS_A_SECOND
        if due <= now:
            self._next_refusal[tenant] = due
        return due > now
