"""Compile stand-ins for NVIDIA's libraries, against which the real CUDA provider loads.

python -m tests.cuda.null_device.build FOLDER, and then put FOLDER on LD_LIBRARY_PATH.
"""

import mmap
import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

RUNTIME = "libcudart.so.13"
# A library, the names that it exports, and the files that give some of those a body.
_LIBRARIES = {
    RUNTIME: (r"cuda[A-Z].*", ["cards.c", "memory.c", "launches.c"]),
    "libcublas.so.13": (r"cublas(?!Lt)[A-Z].*", ["blas.c"]),
    "libcublasLt.so.13": (r"cublasLt.*", []),
    "libcurand.so.10": (r"curand.*", []),
    "libcuda.so.1": (r"cu[A-Z].*", []),
    "libcudnn.so.9": (r"cudnn.*", ["dnn.c"]),
}


def provider():
    """None in a build of ONNX Runtime that has no CUDA provider, or is not for Linux."""
    path = Path(find_spec("onnxruntime").origin).parent / "capi/libonnxruntime_providers_cuda.so"
    return path if path.exists() else None


def build(folder):
    """Whatever the provider names and our files do not define succeeds, and does nothing."""
    with provider().open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as code:
        names = sorted({each.decode() for each in re.findall(rb"(cu[a-zA-Z]\w{3,60})\0", code)})
    for library, (pattern, sources) in _LIBRARIES.items():
        own = [name for name in names if re.fullmatch(pattern, name)]
        own += [f"__{name}" for name in own if library == RUNTIME]
        stubs, versions = folder / "stubs.c", folder / "versions"
        stubs.write_text("".join(f"__attribute__((weak)) int {n}() {{ return 0; }}\n" for n in own))
        versions.write_text(f"{library} {{ global: *; }};")
        inputs = [stubs, *(Path(__file__).with_name(each) for each in sources)]
        inputs += [folder / RUNTIME] if library != RUNTIME else []
        flags = ["-target", "x86_64-linux-gnu.2.17", "-O2", "-shared", "-fPIC", "-Wall"]
        flags += ["-rtlib=none", "-fno-sanitize=undefined"]
        flags += [f"-Wl,-soname,{library}", f"-Wl,--version-script,{versions}"]
        caches = dict.fromkeys(["ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"], str(folder / "zig"))
        command = [sys.executable, "-m", "ziglang", "cc", *flags, *inputs, "-o", folder / library]
        subprocess.run(command, check=True, env=os.environ | caches)
    (folder / "libcudnn.so").unlink(missing_ok=True)
    (folder / "libcudnn.so").symlink_to("libcudnn.so.9")
    return folder


if __name__ == "__main__":
    (destination := Path(sys.argv[1]).resolve()).mkdir(parents=True, exist_ok=True)
    build(destination)
