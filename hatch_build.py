"""Compile the CPU kernels into the package, with the C compiler that the ziglang wheel brings."""

import importlib.util
import os
import platform
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_PACKAGE = "crossgaze/engine/kernels"
SOURCES = Path(__file__).parent / "service" / _PACKAGE
INSTRUCTION_SETS = {
    "avx2": [],
    "avx_vnni": ["-mavxvnni"],
    "avx512_vnni": ["-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mavx512vnni"],
}
_FLAGS = [
    *("-target", "x86_64-linux-gnu.2.17", "-mavx2", "-mfma", "-mf16c", "-mbmi"),
    *("-O2", "-fno-math-errno", "-mprefer-vector-width=512"),
    f"-I{SOURCES}",
    *("-std=gnu17", "-Wall", "-shared", "-fPIC", "-fvisibility=hidden", "-s", "-lm"),
    *("-rtlib=none", "-fno-sanitize=undefined"),  # or the compiler builds its runtime first
]


def compile_kernels(
    library: Path, flags: Sequence[str], cache: Path, folder: Path = SOURCES
) -> None:
    """`cache` is the compiler's cache folder, since the user who builds may have no home."""
    sources = sorted(map(str, folder.rglob("*.c")))
    command = [sys.executable, "-m", "ziglang", "cc", *_FLAGS, *flags, *sources, "-o", str(library)]
    caches = dict.fromkeys(["ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"], str(cache))
    subprocess.run(command, check=True, env=os.environ | caches)


class KernelsHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        cache = Path(self._scratch.name)
        folder = SOURCES if version == "editable" else cache
        # Removed, not overwritten, since a running server may have one mapped.
        for stale in folder.glob("*.so"):
            stale.unlink()
        if sysconfig.get_platform() != "linux-x86_64" or platform.libc_ver()[0] != "glibc":
            return
        if importlib.util.find_spec("ziglang") is None:
            self.app.display_warning("ziglang is missing, so this build has no CPU kernels")
            return
        for name, flags in INSTRUCTION_SETS.items():
            library = folder / f"{name}.so"
            compile_kernels(library, flags, cache)
            if version != "editable":
                build_data["force_include"][str(library)] = f"{_PACKAGE}/{library.name}"
        build_data |= {"pure_python": False, "tag": "py3-none-manylinux_2_17_x86_64"}

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
