"""A real `crossgaze serve` process on loopback."""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

COMMAND = [sys.executable, "-m", "crossgaze"]
_PATIENCE = 120  # seconds; reached only when something hangs


@dataclass
class Server:
    process: subprocess.Popen
    client: httpx.Client
    log_file: Path

    @property
    def log(self):
        return self.log_file.read_text(encoding="utf-8")


@contextmanager
def serving(*flags, env=None, open_files=None):
    """Yields a Server once it listens, and stops it afterwards. `env` adds variables."""
    limited = ["sh", "-c", f'ulimit -n {open_files} && exec "$@"', "sh"] if open_files else []
    command = [*limited, *COMMAND, "serve", "--host", "127.0.0.1", "--port", "0"]
    with tempfile.TemporaryDirectory() as folder:
        log_file = Path(folder) / "log"
        with log_file.open("wb") as log:
            process = subprocess.Popen(
                [*command, *map(str, flags)],
                stderr=log,
                cwd=folder,
                env=os.environ
                | {"XDG_DATA_HOME": folder}
                | {name: str(value) for name, value in (env or {}).items()},
            )
        try:
            address = _address(process, log_file)
            with httpx.Client(base_url=address, timeout=_PATIENCE, trust_env=False) as client:
                yield Server(process, client, log_file)
        finally:
            process.terminate()
            try:
                process.wait(_PATIENCE)
            finally:
                process.kill()


def _address(process, log_file):
    deadline = time.monotonic() + _PATIENCE
    while process.poll() is None and time.monotonic() < deadline:
        if found := re.search(rb"ready at (http://127\.0\.0\.1:\d+)\D", log_file.read_bytes()):
            return found[1].decode()
        time.sleep(0.05)
    raise RuntimeError(f"the server did not start:\n{log_file.read_text(encoding='utf-8')}")
