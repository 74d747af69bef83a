"""The source files, modules, make targets and benchmark flags that the manual names exist."""

import re
from functools import cache

import pytest

from tests.docs.manual import PAGES, ROOT, code

_FOLDERS = ("base", "benchmarks", "deploy", "export", "models", "service", "tests")
_IN_A_FOLDER = r"(?:base|benchmarks|deploy|export|service|tests|models/(?:crossgaze_\w+|recipes))/"
_PATH = re.compile(rf"(?<![\w./*-])(?:{_IN_A_FOLDER}[\w./-]*\w|[\w/-]+\.(?:py|c|h|sh)\b(?!\.))")
_MODULE = re.compile(r"(?<![\w./])(?:benchmarks|tests)(?:\.\w+)+")
_BENCHMARK = re.compile(r"python -m (benchmarks[\w.]+)(.*)")


@cache
def source_paths():
    found = [*ROOT.glob("*.py"), *(each for name in _FOLDERS for each in (ROOT / name).rglob("*"))]
    return [f"/{each.relative_to(ROOT).as_posix()}" for each in found]


def source_of(module):
    """The text of what `python -m` would run, or nothing if there is no such module."""
    path = ROOT.joinpath(*module.split("."))
    file = path / "__main__.py" if path.is_dir() else path.with_suffix(".py")
    return file.read_text(encoding="utf-8") if file.is_file() else ""


def unknown_names(page):
    """A path may leave out its first folders, as `search/terminology.py` does."""
    makefile = (ROOT / "Makefile").read_text(encoding="utf-8")
    shared_flags = source_of("benchmarks.support.common")
    for text in code(page):
        is_folder = re.fullmatch(r"([a-z_]+/)+", text)
        for path in [text.rstrip("/")] if is_folder else _PATH.findall(text):
            if not any(each.endswith(f"/{path}") for each in source_paths()):
                yield path
        yield from (each for each in _MODULE.findall(text) if not source_of(each))
        for target in re.findall(r"^make ([a-z-]+)", text, re.MULTILINE):
            if not re.search(rf"^{target}:", makefile, re.MULTILINE):
                yield target
        for module, arguments in _BENCHMARK.findall(text.replace("\\\n", "")):
            source = source_of(module) + shared_flags
            yield from (
                each for each in re.findall(r"--[\w-]+", arguments) if f'"{each}"' not in source
            )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_what_a_page_names_exists(page):
    assert list(unknown_names(page)) == []


def test_unknown_names_are_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "`docs/manual.py` `docs/gone.py` `text/gone/` `benchmarks.gone` `make gone`\n\n"
        "```sh\npython -m benchmarks.speed --tune \\\n  --gone\n```\n",
        encoding="utf-8",
    )
    expected = ["docs/gone.py", "text/gone", "benchmarks.gone", "gone", "--gone"]
    assert list(unknown_names(page)) == expected
