"""The state that one run of `sync` shares between all its files and languages."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from crossgaze.request_fields import language_code
from crossgaze.sync.file_plan import FilePair
from crossgaze.sync.outcomes import Outcome
from crossgaze.sync.pages.links import Site
from crossgaze.sync.planner import content_of
from crossgaze.sync.project.inputs import Terms
from crossgaze.sync.project.outputs import Output, is_in_place
from crossgaze.sync.stored.archive import SyncArchive
from crossgaze.sync.stored.digests import digest, digest_of_file
from crossgaze.sync.stored.journal import Journal
from crossgaze.sync.stored.lock import FileSummary, Lock, Target
from crossgaze.sync.stored.records import History
from crossgaze.text.preprocess.glossary import Glossary
from crossgaze.translator import Translator

Progress = Callable[[str], AbstractContextManager[Callable[[float], None]]]

# Increase this when new rules could find work in a file that the lock says needs none.
_RULES_VERSION = 1


@dataclass
class SyncRun:
    """One run of `sync`. If `load` is None, it only checks, and outcomes say what is needed."""

    lock: Lock
    archive: SyncArchive
    outputs: Sequence[Output]
    site: Site
    terms: Terms
    load: Callable[[], Translator] | None
    progress: Progress
    accepts: bool = False  # --accept
    adopts: bool = False  # --adopt
    reviews: bool = False  # --report: each outcome collects a review

    def __post_init__(self) -> None:
        self.journal = Journal(self.lock.path)
        self.targets = {each: self.target_of(each) for each in self.outputs}
        self.glossary = cache(self._glossary)
        self._done: set[Target] = set()
        self._settings: dict[tuple[int, str], str] = {}
        # An interrupted run had already put these entries back into files.
        for entry in list(self.archive.entries) if self.journal.placed else ():
            if entry.fingerprint in self.journal.placed:
                self.archive.remove(entry, entry.comments)

    def save(self, *, is_complete: bool) -> None:
        if not self.load:
            return
        self.archive.save()
        self.lock.save()
        # Keep an interrupted run's notes on the files that this run did not cover.
        undone = {*self.journal.targets} - self._done
        others = {each for each in undone if self.lock.path_of(each.name).exists()}
        if is_complete and others:
            self.journal.keep_only(others)
        elif is_complete:
            self.journal.clear()

    def orphans(self) -> Iterator[tuple[Target, str]]:
        """The translated files whose sources are gone, each with the source's name."""
        languages, own = {each.language for each in self.targets.values()}, {*self.targets.values()}
        for target in self.lock.targets:
            source = self.lock.source_of(target)
            if target in own or target.language not in languages:
                continue
            if self.lock.path_of(source).exists():
                continue
            if self.lock.path_of(target.name).exists():
                yield target, source
            else:
                self.lock.forget(target)

    def prune(self, sources: Sequence[Path]) -> tuple[int, list[Path]]:
        """Delete orphaned files and archive entries. Returns the entries' count and the files.

        Orphans outside the run's `sources` are kept, as their source may just not be built yet.
        """
        orphans = [
            target
            for target, name in self.orphans()
            if any((self.lock.folder / name).is_relative_to(each.resolve()) for each in sources)
        ]
        for target in orphans:
            self.lock.path_of(target.name).unlink()
            self.lock.forget(target)
        languages = {each.language for each in self.targets.values()}
        others = set(self.lock.targets) - set(self.targets.values())
        count = self.archive.prune(
            lambda each: each.target.language in languages and each.target not in others
        )
        return count, [self.lock.path_of(each.name) for each in orphans]

    def target_of(self, output: Output) -> Target:
        return Target(self.lock.name_of(output.path), language_code(output.language, "to"))

    def history(self, target: Target) -> History:
        locked = self.lock.history(target)
        if target not in self.journal.targets:
            return locked
        return self.journal.history(target, content_of(self.lock.path_of(target.name)), locked)

    def state(self, output: Output, content: bytes, existing: bytes | None) -> str:
        """A digest of everything besides its records that decides whether a file needs work."""
        key = id(output.settings), output.language
        if key not in self._settings:
            own = output.settings
            fields = [own.options, own.exclude_keys, own.leave_empty, own.source_language]
            terms = self.terms(own, output.language)
            self._settings[key] = digest(
                [json.dumps([_RULES_VERSION, *fields, terms], sort_keys=True)]
            )
        files = (digest_of_file(each) for each in (content, existing or b""))
        return digest([self._settings[key], *files, *self.site.state(output)])

    def still_checked(
        self, output: Output, content: bytes, existing: bytes | None
    ) -> FileSummary | None:
        """The lock's summary of the file, if it is still valid and this run needs no more."""
        target = self.targets[output]
        checked = self.lock.checked(target)
        if not checked or target in self.journal.targets:
            return None
        has_unreviewed = checked.drafts or checked.of_unknown_origin or checked.faults
        if has_unreviewed and (self.accepts or self.adopts or self.reviews):
            return None
        has_same_source = self.lock.source_of(target) == self.lock.name_of(output.source)
        is_same = has_same_source and checked.digest == self.state(output, content, existing)
        return checked if is_same else None

    def note_done(self, pair: FilePair, outcome: Outcome, content: bytes | None) -> None:
        self._done.add(pair.target)
        source = content if content and is_in_place(pair.output) else pair.file.content
        state = self.state(pair.output, source, content)
        self.lock.note_checked(pair.target, outcome.checked(state))

    def note_rewritten(self, output: Output, before: bytes, after: bytes) -> None:
        """Keep the other languages' summaries valid after a shared string catalog is rewritten."""
        for other, target in self.targets.items():
            checked = self.lock.checked(target) if other.path == output.path else None
            if checked and checked.digest == self.state(other, before, before):
                state = self.state(other, after, after)
                self.lock.note_checked(target, checked._replace(digest=state))

    def _glossary(self, settings: int, language: str) -> Glossary:
        own = next(each.settings for each in self.outputs if id(each.settings) == settings)
        return Glossary(self.terms(own, language) or {})
