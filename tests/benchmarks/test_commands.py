"""The benchmarks are too slow for the suite to run, but none may be broken by a rename."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): path.read_text(encoding="utf-8")
    for path in (ROOT / "benchmarks").rglob("*.py")
}
# All run in one process, since the imports are most of the time.
ASK_FOR_HELP = """
import importlib.machinery, sys, unittest.mock

for name in ("ctranslate2", "psutil"):  # only the bench extra has these
    sys.modules[name] = unittest.mock.MagicMock(__spec__=importlib.machinery.ModuleSpec(name, None))
for name in sys.argv[1:]:
    module, sys.argv = importlib.import_module(name), [name, "--help"]
    try:
        getattr(module, "main", int)()
    except SystemExit as stop:
        assert not stop.code, name
"""
# Other benchmarks start these, with no flags of their own.
WORKERS = {"benchmarks.speed.bergamot_worker", "benchmarks.worst_shapes.echoing_server"}


def test_each_imports_and_its_help_gives_the_command_that_runs_it():
    modules = sorted(set(FILES) - WORKERS)
    command = [sys.executable, "-c", ASK_FOR_HELP, *modules]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    runnable = [name for name in modules if 'if __name__ == "__main__"' in FILES[name]]
    shown = done.stdout.replace("make bench-bergamot", "python -m benchmarks.speed.bergamot")
    usages = re.findall(r"^usage: python -m (\S+)", shown, re.MULTILINE)
    assert usages == [name.removesuffix(".__main__") for name in runnable]


def test_each_module_that_a_benchmark_names_exists():
    named = set(re.findall(r"\bbenchmarks(?:\.[a-z]\w*)+", "".join(FILES.values())))
    assert [name for name in named if not {name, f"{name}.__init__"} & set(FILES)] == []
