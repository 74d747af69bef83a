"""The steps that every kind of file goes through in `sync`, and the data that they share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from crossgaze.formats.file_types import FileKind
from crossgaze.formats.filter import SourceFile, SourceUnits
from crossgaze.formats.resources.resource import Texts
from crossgaze.formats.resources.strings import SourceString
from crossgaze.operations.translate_units import TranslatedUnits
from crossgaze.review.report import Review
from crossgaze.sync.matching.alignment import Gloss
from crossgaze.sync.matching.edit_detection import Ownership
from crossgaze.sync.matching.moved_translations import Offer, OfferPool, Rule, Vanished
from crossgaze.sync.outcomes import Outcome
from crossgaze.sync.pages.links import Site
from crossgaze.sync.project.outputs import Output, is_in_place
from crossgaze.sync.stored.archive import Displaced, SyncArchive
from crossgaze.sync.stored.digests import digest
from crossgaze.sync.stored.journal import Journal
from crossgaze.sync.stored.lock import Target
from crossgaze.sync.stored.records import History, LockRecord, Records
from crossgaze.text.preprocess.glossary import Glossary

TextPair = tuple[str, str]
# The existing translations by their source strings, for equal strings that have none.
Reusable = dict[tuple[SourceString, ...], Texts]


@dataclass
class FilePair:
    """A source file and its translated file as they were read, with their records and settings."""

    output: Output
    target: Target
    kind: FileKind
    file: SourceFile
    existing: bytes | None
    history: History
    ownership: Ownership
    fields: Mapping[str, Any]  # the arguments for `translate_file`
    glossary: Glossary
    site: Site
    gloss: Gloss | None = None  # None if no model may be loaded
    review: Review | None = None
    is_resumed: bool = False  # an interrupted run has worked on this file

    def translated(self, content: bytes) -> SourceFile:
        """The translated file with this content. It is UTF-8, whatever the source's encoding is."""
        encoding = self.file.encoding if is_in_place(self.output) else None
        return replace(self.file, name=str(self.output.path), content=content, encoding=encoding)

    def terms(self, texts: Iterable[str]) -> list[str]:
        """The glossary's target terms that these source texts require."""
        return sorted({each.target for text in texts for each in self.glossary.matches(text)})

    def terms_digest(self, texts: Iterable[str]) -> str:
        terms = self.terms(texts) if self.glossary else ()
        return digest(terms)[:8] if terms else ""

    def has_terms(self, sources: Iterable[str], translations: Iterable[str]) -> bool:
        text = " ".join(translations).casefold()
        return not self.glossary or all(each.casefold() in text for each in self.terms(sources))

    def needs_new_terms(self, record: LockRecord, terms: str, sources: Texts, texts: Texts) -> bool:
        """Whether a machine translation lacks a new glossary term. Each change is tried once."""
        is_new = record.owner == "machine" and terms not in ("", record.terms)
        return is_new and not self.has_terms(sources, texts)


class Services(NamedTuple):
    """What a plan needs from the run in order to write its file."""

    # The given pairs take precedence over the project's translation memory.
    translate: Callable[
        [SourceUnits[Any], Sequence[TextPair]], AbstractContextManager[TranslatedUnits[Any]]
    ]
    journal: Journal
    archive: SyncArchive


class WriteResult(NamedTuple):
    """A translated file's new content and records, which the caller has yet to save."""

    content: bytes | None  # None if there is no file and none is needed
    records: Records
    # Archive entries that are now in the file, each with its comments that did not fit.
    placed: Sequence[tuple[Displaced, Texts]] = ()
    displaced: Sequence[Displaced] = ()  # lost in writing, besides the plan's `displaced`


class FilePlan(ABC):
    """The plan for one translated file: which translations stay, move, are made or are removed.

    Each step, in the order below, is taken for all files of a language before the next one.
    """

    def __init__(self, pair: FilePair) -> None:
        """Read both files. This raises an error if either is malformed."""
        self.pair, self.outcome = pair, Outcome(pair.review)
        self.vanished: list[tuple[str, LockRecord]] = []
        self.offers: list[Offer] = []  # translations that other places may take
        self.claims: list[Offer] = []  # translations taken from other places
        self.displaced: list[Displaced] = []  # what this file will lose

    @property
    @abstractmethod
    def source_digests(self) -> set[str]:
        """The digests of the source's texts, by which a renamed file is recognised."""

    @property
    @abstractmethod
    def translation_digests(self) -> set[str]: ...

    @abstractmethod
    def decide(self, vanished: Vanished) -> None:
        """Decide which translations stay, which are due (must be made) and which are removed."""

    def offer_all(self) -> None:  # noqa: B027
        """Offer every translation to other files. It replaces `decide` if the source is gone."""

    @property
    @abstractmethod
    def is_due(self) -> bool:
        """Whether some source lacks a translation that is up to date."""

    def follow(self, pool: OfferPool, rule: Rule) -> None:  # noqa: B027
        """Claim the translations whose sources have moved here from elsewhere."""

    def reusable(self) -> Iterator[tuple[tuple[SourceString, ...], Texts, bool]]:
        """The translations that equal strings may reuse, each with whether it is the machine's."""
        return iter(())

    def reuse(self, reusable: Reusable) -> None:  # noqa: B027
        """Give each string that is still due the translation of an equal one, if there is any."""

    @abstractmethod
    def pairs(self) -> Iterator[TextPair]:
        """Pairs for the translation memory. Drafts and machine translations are left out."""

    @abstractmethod
    def preview(self) -> None:
        """Fill in the outcome without translating anything. It replaces `write` for --check."""

    @abstractmethod
    def write(self, services: Services) -> WriteResult:
        """Translate what is due, and fill in the outcome. The caller saves the result."""

    def _displace(self, entry: Displaced) -> None:
        self.displaced.append(entry)
        self.offers.append(Offer(entry))
