"""What `crossgaze sync` says: a line for each file with news, a few examples, and a total."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from crossgaze.cli.printing import print_left, print_warnings, say
from crossgaze.results import LineWarning
from crossgaze.sync.outcomes import Outcome
from crossgaze.sync.project.outputs import FoundFiles, Output, is_in_place

_EXAMPLES = 5  # how many warnings of one kind are shown for a file
_FILES_LISTED = 40  # how many outdated files a check lists
_WOULD = {
    "missing": "missing",
    "changed": "changed",
    "reused": "to reuse",
    "followed": "to follow their sources",
    "removed": "to remove",
    "linked": "to link",
    "moved": "to rearrange",
}
_DID = ("copied", "reused", "followed", "removed", "linked", "moved", "accepted")


class Printer:
    """Prints each file's outcome as it comes, and adds them up for the last line."""

    def __init__(self, archive: Path, *, is_check: bool, is_verbose: bool) -> None:
        self._archive, self._is_check, self._is_verbose = archive, is_check, is_verbose
        self._totals: Counter[str] = Counter()

    def passed_over(self, found: FoundFiles) -> None:
        if types := found.unknown_types:
            listed = ", ".join(f"{suffix} ({count})" for suffix, count in types.most_common())
            _note(f"{_counted(types.total(), 'file')} of other types passed over: {listed}")
        if codes := ", ".join(dict.fromkeys(found.other_languages)):
            _note(f"the files for {codes} are taken for translations, and are no sources")

    def file(self, output: Output, outcome: Outcome) -> None:
        counts, totals = outcome.counts, self._totals
        totals.update({each: counts[each] for each in ("draft", "unknown", "own", "left")})
        totals.update(archived=outcome.archived, newly_unknown=outcome.newly_unknown)
        totals["current" if outcome.is_current else "other"] += 1
        print_warnings(self._few(outcome.warnings), f"{output.source} to {output.language}")
        if self._is_verbose:
            print_left(outcome.left, f"{output.source} to {output.language}")
        if outcome.is_current and not self._is_verbose:
            return
        is_one_of_many = self._is_check and totals["other"] > _FILES_LISTED
        if is_one_of_many and not (self._is_verbose or outcome.warnings):
            totals["unlisted"] += 1
            return
        has_all = output.path.suffix.lower() == ".xcstrings" and is_in_place(output)
        name = f"{output.path} in {output.language}" if has_all else output.path
        print(f"{name}: {', '.join(self._summary(outcome)) or 'nothing to translate'}", flush=True)

    def end(self, *, has_pruned: bool) -> None:
        totals = self._totals
        if totals["unlisted"]:
            print(f"and {totals['unlisted']:,} more files are behind; --verbose lists them")
        if totals["newly_unknown"]:
            _note(
                f"{_counted(totals['newly_unknown'], 'translation')} not in the lock, so it is "
                "unknown who wrote them and whether they are current. They stay as they are; "
                "if people wrote them, pass --adopt"
            )
        if totals["left"] and not (self._is_check or self._is_verbose):
            _note(f"{_counted(totals['left'], 'value')} copied, being no prose")
        if totals["own"]:
            _note(f"{_counted(totals['own'], 'paragraph')} with no source, left in place")
        if totals["archived"] and not has_pruned:
            count = _counted(totals["archived"], "translation")
            _note(f"{count} had no place, and went to {self._archive}; keep it in git")
        parts = {
            "current": f"{_counted(totals['current'], 'file')} up to date",
            "draft": f"{_counted(totals['draft'], 'draft')} not reviewed",
            "unknown": f"{_counted(totals['unknown'], 'translation')} of unknown origin",
        }
        if line := "; ".join(text for name, text in parts.items() if totals[name]):
            print(line)

    def _summary(self, outcome: Outcome) -> Iterator[str]:
        counts = outcome.counts
        if outcome.renamed_from:
            yield f"{'to be ' * self._is_check}renamed from {outcome.renamed_from}"
        if self._is_check:
            places = _by_code(outcome.due)
            for code, words in _WOULD.items():
                if counts[code]:
                    yield f"{counts[code]} {words}{self._examples(places[code])}"
        else:
            done = {"translated": outcome.translated} | {each: counts[each] for each in _DID}
            yield from (f"{count} {what}" for what, count in done.items() if count)
        yield from (
            f"{counts[each]} {each}" for each in ("outdated", "broken", "kept") if counts[each]
        )

    def _examples(self, due: list[LineWarning]) -> str:
        places = [each.message or f"line {each.line}" for each in due if each.message or each.line]
        shown = places if self._is_verbose else places[:2]
        names = ", ".join(each.removeprefix("key ") for each in shown)
        return f" ({names}{', …' * (len(shown) < len(places))})" if shown else ""

    def _few(self, warnings: list[LineWarning]) -> Iterator[LineWarning]:
        for code, own in _by_code(warnings).items():
            shown = own if self._is_verbose else own[:_EXAMPLES]
            yield from shown
            if len(own) > len(shown):
                yield LineWarning(0, code, f"and {len(own) - len(shown):,} more; see --verbose")


def _by_code(warnings: Iterable[LineWarning]) -> dict[str, list[LineWarning]]:
    grouped = defaultdict(list)
    for each in warnings:
        grouped[each.code].append(each)
    return grouped


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _note(text: str) -> None:
    say(f"note: {text}")
