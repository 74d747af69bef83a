"""What is to become of one translated file. Each kind of file has a plan of its own."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from crossgaze.formats.file_types import FileKind
from crossgaze.formats.filter import Filter, SourceFile
from crossgaze.formats.resources.resource import Texts
from crossgaze.formats.resources.strings import SourceString
from crossgaze.results import TranslatedFile
from crossgaze.review.report import Review
from crossgaze.sync.matching.alignment import Gloss
from crossgaze.sync.matching.edit_detection import Ownership
from crossgaze.sync.matching.moved_translations import Offer, OfferPool, Rule, Vanished
from crossgaze.sync.outcomes import Outcome
from crossgaze.sync.pages.links import Site
from crossgaze.sync.project.outputs import Output, is_in_place
from crossgaze.sync.stored.archive import Displaced, SyncArchive
from crossgaze.sync.stored.journal import Journal
from crossgaze.sync.stored.lock import Target
from crossgaze.sync.stored.records import History, LockRecord, Records, digest
from crossgaze.text.preprocess.glossary import Glossary

TextPair = tuple[str, str]
Reusable = dict[
    tuple[SourceString, ...], Texts
]  # the translations of strings that are in their places


@dataclass
class FilePair:
    """A source and its translated file, as they were read, with all that is known of them."""

    output: Output
    target: Target
    kind: FileKind
    file: SourceFile
    existing: bytes | None
    history: History
    ownership: Ownership
    fields: Mapping[str, Any]  # of `translate_file`
    glossary: Glossary
    site: Site
    gloss: Gloss | None = None  # None, if no model may be loaded
    review: Review | None = None
    is_resumed: bool = False  # a run that was stopped has worked on it

    def translated(self, content: bytes) -> SourceFile:
        """Our own output is UTF-8, whatever the source's encoding is."""
        encoding = self.file.encoding if is_in_place(self.output) else None
        return replace(self.file, name=str(self.output.path), content=content, encoding=encoding)

    def terms(self, texts: Iterable[str]) -> list[str]:
        """The glossary's translations that these sources call for."""
        return sorted({each.target for text in texts for each in self.glossary.matches(text)})

    def terms_digest(self, texts: Iterable[str]) -> str:
        terms = self.terms(texts) if self.glossary else ()
        return digest(terms)[:8] if terms else ""

    def has_terms(self, sources: Iterable[str], translations: Iterable[str]) -> bool:
        text = " ".join(translations).casefold()
        return not self.glossary or all(each.casefold() in text for each in self.terms(sources))

    def needs_new_terms(self, record: LockRecord, terms: str, sources: Texts, texts: Texts) -> bool:
        """Of the machine's translation. It is tried once for each change, even if it misses one."""
        is_new = record.owner == "machine" and terms not in ("", record.terms)
        return is_new and not self.has_terms(sources, texts)


class Services(NamedTuple):
    """What a plan is carried out with."""

    # The pairs come before the project's memory.
    translate: Callable[[Filter[Any], Sequence[TextPair], Review | None], TranslatedFile]
    journal: Journal
    archive: SyncArchive


class WriteResult(NamedTuple):
    content: bytes | None  # None, if there is no file and none is needed
    records: Records
    # Entries that have a place, each with those of its comments that have none.
    placed: Sequence[tuple[Displaced, Texts]] = ()
    displaced: Sequence[Displaced] = ()  # beside those that were foreseen


class FilePlan(ABC):
    """The steps are taken in this order, each for all files of a language before the next."""

    def __init__(self, pair: FilePair) -> None:
        """Reads both files, and refuses a faulty one."""
        self.pair, self.outcome = pair, Outcome(pair.review)
        self.vanished: list[tuple[str, LockRecord]] = []
        self.offers: list[Offer] = []  # to other places
        self.claims: list[Offer] = []  # from other places
        self.displaced: list[Displaced] = []  # what this file is to lose

    @property
    @abstractmethod
    def source_digests(self) -> set[str]:
        """By which a renamed file is known."""

    @property
    @abstractmethod
    def translation_digests(self) -> set[str]: ...

    @abstractmethod
    def decide(self, vanished: Vanished) -> None:
        """Decide what stays, what is due and what goes."""

    def offer_all(self) -> None:  # noqa: B027
        """In the place of `decide`, for a file whose source is gone."""

    @property
    @abstractmethod
    def is_due(self) -> bool:
        """Whether some source lacks a translation that is up to date."""

    @abstractmethod
    def follow(self, pool: OfferPool, rule: Rule) -> None:
        """Claim translations whose sources have come here."""

    def reusable(self) -> Iterator[tuple[tuple[SourceString, ...], Texts, bool]]:
        """The strings that others may reuse, each with whether it is the machine's."""
        return iter(())

    def reuse(self, reusable: Reusable) -> None:  # noqa: B027
        """Take the translations of equal strings."""

    @abstractmethod
    def pairs(self) -> Iterator[TextPair]:
        """For the memory: no drafts, and none of the machine's, which would teach it its faults."""

    @abstractmethod
    def preview(self) -> None:
        """Fill in the outcome, and do nothing. It stands in the place of `write`."""

    @abstractmethod
    def write(self, services: Services) -> WriteResult:
        """Translate what is due, and fill in the outcome. The caller saves the result."""

    def _displace(self, entry: Displaced) -> None:
        self.displaced.append(entry)
        self.offers.append(Offer(entry))
