"""A program written against a release keeps working."""

import pytest

from tests.promises.calls import FULL_CALLS
from tests.promises.compatibility import breaks
from tests.promises.pinned import RELEASES, read_facts
from tests.promises.surface import SECTIONS, capture

every_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
# A release answered these only with "not supported".
NO_LONGER_REFUSED = [
    "http reply GET /v2/glossaries (bare)",
    "http reply GET /v3/glossaries (bare)",
    "http reply GET /v2/glossary-language-pairs (bare)",
    "http reply POST /v2/glossary-language-pairs (bare)",
]


def test_a_release_is_pinned():
    assert RELEASES


@every_release
@pytest.mark.parametrize("section", SECTIONS)
def test_every_released_fact_still_holds(release, section):
    facts = read_facts(release / "surface.json")
    released = {name: fact for name, fact in facts.items() if name.startswith(f"{section} ")}
    for probe in NO_LONGER_REFUSED:
        if released.get(probe, {}).get("status") == 400:
            released = {name: fact for name, fact in released.items() if not name.startswith(probe)}
    found = breaks(released, capture(section, release))
    assert not found, "\n".join(found)


@every_release
def test_no_released_section_goes_unchecked(release):
    assert {name.split()[0] for name in read_facts(release / "surface.json")} <= set(SECTIONS)


@every_release
@pytest.mark.parametrize("method", FULL_CALLS)
def test_the_full_calls_use_every_released_field(release, method):
    """Python's keywords have no schema, so these calls are all that holds them."""
    body = f"http schema POST /v1/{method} application/json body."
    paths = [name for name in read_facts(release / "surface.json") if name.startswith(body)]
    fields = {path.removeprefix(body).split(".")[0].removesuffix("[]") for path in paths}
    assert "target" in fields and fields <= set(FULL_CALLS[method])
