"""The sentence that docs/architecture.md follows goes as that page says."""

import re

from tests.docs.manual import ROOT

PAGE = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
STEPS = re.findall(r"^\| \d \| `(\S+)` \| ([^|]+) \| (.+) \|$", PAGE, re.MULTILINE)


def test_the_types_exist():
    files = (ROOT / "service").rglob("*.py")
    source = "".join(each.read_text(encoding="utf-8") for each in files)
    named = {name for _, *cells in STEPS for name in re.findall(r"`([A-Z][a-z]\w+)`", str(cells))}
    assert len(named) > len(STEPS) == 9
    assert named <= set(re.findall(r"^class (\w+)", source, re.MULTILINE))


def test_the_values_are_real(t5_small, monkeypatch):
    search, crossed = t5_small.engine.search, []

    def watched(model, beam_size, tasks, **options):
        [task] = tasks
        [[best]] = search(model, beam_size, [task], **options)
        crossed.extend([task.source, best.ids])
        yield [best]

    monkeypatch.setattr(t5_small.engine, "search", watched)
    source = re.search(r"what becomes of `(.+?)`", PAGE)[1]
    result = t5_small.translate(source, source="en", target="de", format="html")
    shown = [STEPS[at][2].split("`")[1] for at in (4, 5, 8)]
    assert shown == [*map(str, crossed), result.text]
