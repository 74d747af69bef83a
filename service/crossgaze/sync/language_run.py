"""Sync all files of one language together, since a translation may move between any of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from crossgaze.errors import CrossgazeError, InvalidRequestError, RequestError
from crossgaze.formats.filter import SourceUnits
from crossgaze.formats.output import write_file
from crossgaze.operations.translate_units import TranslatedUnits
from crossgaze.review.report import Review
from crossgaze.sync.file_plan import FilePair, FilePlan, Reusable, Services, TextPair, WriteResult
from crossgaze.sync.matching.edit_detection import Ownership
from crossgaze.sync.matching.moved_translations import RULES, Offer, OfferPool, Vanished
from crossgaze.sync.matching.renamed_files import predecessors
from crossgaze.sync.outcomes import Outcome
from crossgaze.sync.planner import content_of, plan_for, read_source
from crossgaze.sync.project.outputs import Output, is_in_place
from crossgaze.sync.run import SyncRun
from crossgaze.sync.stored.archive import Displaced
from crossgaze.sync.stored.digests import digest
from crossgaze.sync.stored.lock import Target
from crossgaze.sync.stored.records import History, Owner
from crossgaze.sync.strings.plan import StringsPlan
from crossgaze.tm.index import TmIndex
from crossgaze_base.textfile import UnreadableFileError, read_bytes

FAULTS = (UnreadableFileError, RequestError)  # these affect one file, and do not stop the others
_EMPTY_ANDROID = b"<resources/>"


class FileResult(NamedTuple):
    """What became of one translated file: its outcome, or else an error."""

    output: Output
    outcome: Outcome | None
    error: str = ""


def results(run: SyncRun) -> Iterator[FileResult]:
    for language in dict.fromkeys(each.language for each in run.targets.values()):
        own = [each for each, target in run.targets.items() if target.language == language]
        yield from _LanguageRun(run, language, own).results()


class _LanguageRun:
    """Reads one language's files into plans, moves translations between them, and writes them."""

    def __init__(self, run: SyncRun, language: str, outputs: list[Output]) -> None:
        self._run, self._lock, self._language, self._outputs = run, run.lock, language, outputs
        self._plans: dict[Output, FilePlan] = {}
        self._results: dict[Output, FileResult] = {}  # for the files that need no plan, or failed
        self._previous: dict[Target, Target] = {}  # the old name of each renamed file
        self._donors: list[FilePlan] = []  # files that are read only to reuse their translations
        self._pool, self._vanished = OfferPool(), Vanished()
        self._reusable: Reusable = {}
        self._known = [each for each in self._lock.targets if each.language == language]
        covered = {run.targets[each] for each in outputs}.intersection(self._known)
        self._begun = {id(each.settings) for each in outputs if run.targets[each] in covered}
        self._memory = cache(self._read_memory)
        self._has_pool = False
        self._archived: dict[Target, list[Displaced]] = defaultdict(list)
        for entry in run.archive.entries:
            self._archived[entry.target].append(entry)

    def results(self) -> Iterator[FileResult]:
        for output in self._outputs:
            self._read(output)
        self._follow_renames()
        self._read_android_siblings()
        self._decide(list(self._plans.values()))
        if self._run.load:
            self._run.archive.add(each for plan in self._plans.values() for each in plan.displaced)
        others = (output for output, plan in self._plans.items() if plan.displaced)
        for output in list(dict.fromkeys([*self._outputs, *others])):
            try:
                yield self._results.get(output) or FileResult(output, self._carry_out(output))
            except FAULTS as error:
                if self._run.load:
                    self._lock.note_checked(self._run.target_of(output), None)
                yield FileResult(output, None, str(error))

    def _read(self, output: Output) -> None:
        run, target = self._run, self._run.targets[output]
        try:
            content, existing = read_bytes(output.source), content_of(output.path)
            self._refuse_second_source(output, target)
            if not (content.strip() or existing):  # an empty source is no error
                self._results[output] = FileResult(output, Outcome())
            elif checked := run.still_checked(output, content, existing):
                self._results[output] = FileResult(output, Outcome.of(checked))
            else:
                pair = self._pair(output, content, existing, run.history(target))
                self._plans[output] = plan_for(pair)
        except FAULTS as error:
            self._results[output] = FileResult(output, None, str(error))

    def _refuse_second_source(self, output: Output, target: Target) -> None:
        other = self._lock.source_of(target)
        is_another = other not in ("", self._lock.name_of(output.source))
        if is_another and self._lock.path_of(other).exists():
            raise InvalidRequestError(
                f"it is the translation of {self._lock.path_of(other)}; give {output.source} an "
                "--output of its own, or remove the other if it is no source any more"
            )

    def _pair(
        self, output: Output, content: bytes, existing: bytes | None, history: History
    ) -> FilePair:
        run, target = self._run, self._run.target_of(output)
        terms = run.terms(output.settings, output.language)
        kind, file, fields = read_source(output, content, terms)
        # An unrecorded file beside recorded ones may be another branch's machine translation.
        is_first = id(output.settings) not in self._begun and not history
        has_lost_lock = bool(run.archive.entries) and not self._lock.path.exists()
        unrecorded: Owner = "adopted" if is_first and not has_lost_lock else "unknown"
        return FilePair(
            output,
            target,
            kind,
            file,
            existing,
            history,
            Ownership(unrecorded, run.accepts, run.adopts),
            fields,
            run.glossary(id(output.settings), output.language),
            run.site,
            partial(self._gloss, output) if run.load else None,
            Review(str(output.path), (file.source or "", file.target)) if run.reviews else None,
            target in run.journal.targets,
        )

    def _follow_renames(self) -> None:
        """Detect renamed sources. Their translated files move too, with all that people added."""
        run, lock, own = self._run, self._lock, set(self._run.targets.values())
        outputs = {plan.pair.target: output for output, plan in self._plans.items()}
        new = {each: self._plans[outputs[each]] for each in outputs.keys() - set(self._known)}
        lost = {
            each: run.history(each)
            for each in self._known
            if each not in own and self._plans
            if not all(lock.path_of(name).exists() for name in (each.name, lock.source_of(each)))
        }
        for target, old in predecessors(new, lost).items():
            output, pair = outputs[target], new[target].pair
            with suppress(*FAULTS):
                existing = pair.existing or content_of(lock.path_of(old.name))
                keys = [*pair.history, *lost[old]]
                history = {key: pair.history.get(key, []) + lost[old].get(key, []) for key in keys}
                self._begun.add(id(output.settings))
                pair = self._pair(output, pair.file.content, existing, history)
                self._plans[output] = plan_for(pair)
                self._previous[target] = old
        for old in lost.keys() - self._previous.values():
            if not lock.path_of(old.name).exists():
                self._vanished.add((key, each) for key, own in lost[old].items() for each in own)

    def _read_android_siblings(self) -> None:
        """Android's keys apply to a whole folder, so look for a missing one in the other files."""
        lacking = {
            output.path.parent: output
            for output, plan in self._plans.items()
            if isinstance(plan, StringsPlan) and plan.lacks_android_keys
            if output.path.parent.name.startswith("values")
        }
        outputs = {each.path: each for each in self._outputs}
        moved = {self._lock.path_of(each.name) for each in self._previous.values()}
        for folder, example in lacking.items():
            for path in sorted(set(folder.glob("*.xml")) - moved):
                source = example.source.with_name(path.name)
                output = outputs.get(path) or replace(example, source=source, path=path)
                if output in self._plans or (path not in outputs and source.exists()):
                    continue
                with suppress(*FAULTS):
                    content = content_of(output.source) or _EMPTY_ANDROID
                    history = self._run.history(self._run.target_of(output))
                    pair = self._pair(output, content, read_bytes(path), history)
                    self._plans[output] = plan_for(pair)
                    self._results.pop(output, None)

    def _decide(self, plans: list[FilePlan]) -> None:
        for plan in plans:
            self._vanished.add(plan.vanished)
        for plan in plans:
            try:
                plan.decide(self._vanished)
            except FAULTS as error:
                self._results[plan.pair.output] = FileResult(plan.pair.output, None, str(error))
        plans = [each for each in plans if each.pair.output not in self._results]
        if not any(plan.is_due for plan in plans):
            return
        self._fill_pool(plans)
        for rule in RULES:
            for plan in plans:
                plan.follow(self._pool, rule)
        everyone = [*self._plans.values(), *self._donors]
        reusable = (each for plan in everyone for each in plan.reusable())
        for source_strings, texts, _ in sorted(reusable, key=lambda each: each[2]):
            self._reusable.setdefault(source_strings, texts)
        for plan in plans:
            plan.reuse(self._reusable)

    def _fill_pool(self, plans: list[FilePlan]) -> None:
        if not self._has_pool:
            self._has_pool = True
            self._read_donors(plans)
            recent = {offer.entry for plan in plans for offer in plan.offers}
            older = (each for each in self._run.archive.entries if each not in recent)
            own = (each for each in older if each.target.language == self._language)
            self._pool.add(Offer(each, is_recent=False) for each in own)
            given = (each for plan in self._donors for each in plan.offers if each.entry.source)
            self._pool.add(Offer(each.entry, is_recent=not each.on_claim) for each in given)
        self._pool.add(offer for plan in plans for offer in plan.offers)

    def _read_donors(self, plans: list[FilePlan]) -> None:
        """Read the language's other files for translations to reuse: those that need no change,
        that are outside this run, or whose source is gone. Machine-only pages offer nothing."""
        lock, example = self._lock, self._outputs[0]
        outputs = {self._run.targets[each]: each for each in self._outputs}
        planned = {each.pair.target for each in self._plans.values()} | {*self._previous.values()}
        wanted = {each for plan in plans if plan.is_due for each in plan.source_digests}
        for target in (each for each in self._known if each not in planned):
            source, path = lock.path_of(lock.source_of(target)), lock.path_of(target.name)
            output = outputs.get(target) or replace(example, source=source, path=path)
            history = self._run.history(target)
            has_gifts = any(
                each.owner != "machine" or (each.source in wanted and key[:1] == "/")
                for key, records in history.items()
                for each in records
            )
            checked = lock.checked(target) if target in outputs else None
            with suppress(*FAULTS):
                if (has_gifts or not checked) and (existing := content_of(path)):
                    # A file whose source is gone is read as if it were its own source.
                    content = content_of(source)
                    pair = self._pair(output, content or existing, existing, history)
                    pair.file = pair.file if content else replace(pair.file, source=None)
                    ownership = Ownership(pair.ownership.unrecorded)  # without --accept or --adopt
                    plan = plan_for(replace(pair, ownership=ownership, gloss=None, review=None))
                    plan.decide(Vanished()) if content else plan.offer_all()
                    self._donors.append(plan)

    def _carry_out(self, output: Output) -> Outcome:
        run = self._run
        while True:
            plan = self._plans[output]
            previous = self._previous.get(plan.pair.target)
            moves = previous and not output.path.exists() and plan.pair.existing
            path = self._lock.path_of(previous.name) if previous and moves else output.path
            if moves:
                plan.outcome.renamed_from = path
            if not run.load:
                plan.preview()
                return plan.outcome
            translate = partial(self._translate, plan.pair)
            written = plan.write(Services(translate, run.journal, run.archive))
            source = read_bytes(output.source) if output in run.targets else plan.pair.file.content
            if (now := (source, content_of(path))) == (plan.pair.file.content, plan.pair.existing):
                self._commit(plan, written, path)
                return plan.outcome
            # Someone saved one of the two files while it was being translated, so plan again.
            for offer in plan.claims:
                offer.is_claimed = False
            again = self._plans[output] = plan_for(self._pair(output, *now, plan.pair.history))
            self._decide([again])
            run.archive.add(again.displaced)
            if output in self._results:
                raise UnreadableFileError(self._results[output].error)

    def _commit(self, plan: FilePlan, written: WriteResult, old_path: Path) -> None:
        """Save the archive, journal, file and lock, in an order in which a kill loses nothing."""
        run, pair, output = self._run, plan.pair, plan.pair.output
        run.archive.add(written.displaced)
        is_changed = written.content is not None and written.content != pair.existing
        if is_changed or old_path != output.path:
            run.journal.note_intent(pair.target, written.records, pair.existing, written.content)
            try:
                output.path.parent.mkdir(parents=True, exist_ok=True)
                if old_path != output.path:
                    old_path.rename(output.path)
            except OSError as error:
                raise CrossgazeError(f"cannot write {output.path}: {error.strerror}") from error
            if is_changed:
                write_file(output.path, written.content or b"", sole_writer=True)
            run.journal.note_written(pair.target, [each.fingerprint for each, _ in written.placed])
        for entry, comments in written.placed:
            run.archive.remove(entry, comments)
        for entry in self._archived[pair.target]:
            if _is_in_place(entry, written) and entry not in plan.displaced:
                run.archive.remove(entry)
        plan.outcome.archived = sum(
            each in run.archive.entries for each in {*plan.displaced, *written.displaced}
        )
        previous = self._previous.get(pair.target)
        if previous and not self._lock.path_of(previous.name).exists():
            self._lock.forget(previous)
        if output in run.targets and (written.records or pair.history):
            if is_changed and is_in_place(output):
                run.note_rewritten(output, pair.file.content, written.content or b"")
            self._lock.update(pair.target, self._lock.name_of(output.source), written.records)
            run.note_done(pair, plan.outcome, written.content)

    @contextmanager
    def _translate(
        self, pair: FilePair, source: SourceUnits[Any], own: Sequence[TextPair]
    ) -> Iterator[TranslatedUnits[Any]]:
        assert self._run.load
        translator, memories = self._run.load(), (TmIndex.of(own), self._memory())
        with (
            self._run.progress(f"Translating {pair.output.path}") as on_progress,
            translator.translate_units(source, pair.fields, memories, on_progress) as translated,
        ):
            yield translated

    def _read_memory(self) -> TmIndex:
        plans = [*self._plans.values(), *self._donors]
        return TmIndex.of([*(each for plan in plans for each in plan.pairs()), *self._pool.pairs()])

    def _gloss(self, output: Output, texts: list[str]) -> list[str]:
        assert self._run.load
        languages = {"source": output.settings.source_language, "target": output.language}
        shortened = [" ".join(each[:600].split()) for each in texts]
        return [
            each.text for each in self._run.load().translate(shortened, beam_size=1, **languages)
        ]


def _is_in_place(entry: Displaced, written: WriteResult) -> bool:
    """Whether an archived entry is in its file too, as after a merge or a failed run."""
    record = written.records.get(entry.key)
    if not record or entry.comments or record.owner == "machine" or record.source != entry.source:
        return False
    unwrapped = (" ".join(each.split()) for each in entry.texts)
    is_paragraph = not entry.key.startswith("/")
    return record.translation == digest(unwrapped if is_paragraph else entry.texts)
