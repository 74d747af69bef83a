"""What one run of `sync` holds for all its files."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from crossgaze.fields import language_code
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

# Raise it when a change would find something to do in a file that needed nothing before.
_RULES_VERSION = 1


@dataclass
class SyncRun:
    """With no `load`, it only checks, and an outcome says what would be done."""

    lock: Lock
    archive: SyncArchive
    outputs: Sequence[Output]
    site: Site
    terms: Terms
    load: Callable[[], Translator] | None
    progress: Progress
    accepts: bool = False
    adopts: bool = False
    reviews: bool = False  # each outcome has its review

    def __post_init__(self) -> None:
        self.journal = Journal(self.lock.path)
        self.targets = {each: self.target_of(each) for each in self.outputs}
        self.glossary = cache(self._glossary)
        self._done: set[Target] = set()
        self._settings: dict[tuple[int, str], str] = {}
        # A run that was killed had found these a place.
        for entry in list(self.archive.entries) if self.journal.placed else ():
            if entry.fingerprint in self.journal.placed:
                self.archive.remove(entry, entry.comments)

    def save(self, *, is_complete: bool) -> None:
        if not self.load:
            return
        self.archive.save()
        self.lock.save()
        # A run for other files or languages must not drop what a killed one has noted of these.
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
            source = self.lock.source_of(target) or ""
            if target in own or target.language not in languages:
                continue
            if self.lock.path_of(source).exists():
                continue
            if self.lock.path_of(target.name).exists():
                yield target, source
            else:
                self.lock.forget(target)

    def prune(self, sources: Sequence[Path]) -> tuple[int, list[Path]]:
        """Gives how many of the archive's entries it has dropped, and the files that it deleted.

        A source outside the run's `sources` may be missing only because it has not been built.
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
        """A digest of all that decides whether a file needs anything, but for its records."""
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
        """What an earlier run found, if nothing has changed and this one asks for no more."""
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

    def note_done(
        self, output: Output, outcome: Outcome, pair: FilePair, content: bytes | None
    ) -> None:
        self._done.add(pair.target)
        source = content if content and is_in_place(output) else pair.file.content
        self.lock.note_checked(pair.target, outcome.checked(self.state(output, source, content)))

    def note_rewritten(self, output: Output, before: bytes, after: bytes) -> None:
        """A string catalog's other languages need no more than they did before."""
        for other, target in self.targets.items():
            checked = self.lock.checked(target) if other.path == output.path else None
            if checked and checked.digest == self.state(other, before, before):
                state = self.state(other, after, after)
                self.lock.note_checked(target, checked._replace(digest=state))

    def _glossary(self, settings: int, language: str) -> Glossary:
        own = next(each.settings for each in self.outputs if id(each.settings) == settings)
        return Glossary(self.terms(own, language) or {})
