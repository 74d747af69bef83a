"""How many cores this process may really use."""

import math
import os
from collections.abc import Iterator
from pathlib import Path


def usable_cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = cgroup_quotas(Path("/sys/fs/cgroup"), _read(Path("/proc/self/cgroup")))
    return max(1, min([allowed or 1, *map(math.ceil, quotas)]))


def cgroup_quotas(root: Path, membership: str) -> Iterator[float]:
    """The quota, in cores, of each control group that the process is in or below."""
    for line in membership.splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents):
            folder = root / controllers / group
            version_1 = (
                _read(folder / "cpu.cfs_quota_us") + " " + _read(folder / "cpu.cfs_period_us")
            )
            fields = (_read(folder / "cpu.max") or version_1).split()
            if len(fields) == 2 and all(field.isdigit() for field in fields):
                yield int(fields[0]) / int(fields[1])


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
