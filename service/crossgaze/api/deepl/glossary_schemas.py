"""Glossaries as DeepL's clients send and read them."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from crossgaze.api.deepl.common import DeepLKey
from crossgaze.api.deepl.entry_lists import EntriesFormat, read_entries
from crossgaze.api.glossary_cache import stored_language
from crossgaze.api.v1.documents import iso_time
from crossgaze.errors import InvalidRequestError
from crossgaze.request_fields import Name
from crossgaze.store.records import Pair, StoredGlossary, Terms

_EXAMPLE = {"source_lang": "en", "target_lang": "de", "entries": "cat\tKatze"}
GlossaryName = Annotated[
    str, Field(min_length=1, max_length=1024, pattern=r"^[^\x00-\x1f]*$", examples=["Pets"])
]
_DICTIONARY_FIELD = re.compile(r"dictionaries\[(\d+)\]\.(\w+)")


class DeepLGlossaryPair(DeepLKey):
    source_lang: Name = Field(examples=["en"])
    target_lang: Name = Field(examples=["de"])

    @property
    def pair(self) -> Pair:
        source = stored_language(self.source_lang, "source")
        return source, stored_language(self.target_lang, "target")


class DeepLDictionary(DeepLGlossaryPair):
    entries: str = Field(examples=["cat\tKatze"])
    entries_format: EntriesFormat = "tsv"


class DeepLNewGlossary(DeepLDictionary):
    name: GlossaryName


class DeepLWithDictionaries(DeepLKey):
    @model_validator(mode="before")
    @classmethod
    def _nested(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """DeepL's Node client sends a form, with names like `dictionaries[0].entries`."""
        dictionaries: dict[str, dict[str, Any]] = defaultdict(dict)
        for name, value in fields.items():
            if found := _DICTIONARY_FIELD.fullmatch(name):
                dictionaries[found[1]][found[2]] = value
        return (fields | {"dictionaries": list(dictionaries.values())}) if dictionaries else fields


class DeepLGlossaryChange(DeepLWithDictionaries):
    name: GlossaryName | None = None
    dictionaries: list[DeepLDictionary] = Field([], max_length=1024)


class DeepLNewV3Glossary(DeepLWithDictionaries):
    name: GlossaryName
    dictionaries: list[DeepLDictionary] = Field(
        min_length=1, max_length=1024, examples=[[_EXAMPLE]]
    )


def terms_by_pair(dictionaries: list[DeepLDictionary]) -> dict[Pair, Terms]:
    """Parse the entries. A pair may be unserved here, since replicas differ and models change."""
    terms: dict[Pair, Terms] = {}
    for each in dictionaries:
        source, target = pair = each.pair
        if source == target or pair in terms:
            cause = "is given twice" if pair in terms else "needs two languages"
            raise InvalidRequestError(f"the dictionary from {source} to {target} {cause}")
        terms[pair] = read_entries(each.entries, each.entries_format, pair)
    return terms


@dataclass
class DeepLDictionaryInfo:
    source_lang: str
    target_lang: str
    entry_count: int


@dataclass
class DeepLGlossary(DeepLDictionaryInfo):
    glossary_id: str
    name: str
    creation_time: str
    ready: bool = True

    @classmethod
    def of(cls, stored: StoredGlossary) -> Self:
        if len(stored.counts) != 1:
            raise InvalidRequestError("the glossary has not exactly one pair; use /v3/glossaries")
        [((source, target), count)] = stored.counts.items()
        return cls(source, target, count, stored.id, stored.name, iso_time(stored.created_at))


@dataclass
class DeepLGlossaries:
    glossaries: list[DeepLGlossary]


@dataclass
class DeepLV3Glossary:
    glossary_id: str
    name: str
    dictionaries: list[DeepLDictionaryInfo]
    creation_time: str

    @classmethod
    def of(cls, stored: StoredGlossary) -> Self:
        own = [DeepLDictionaryInfo(*pair, count) for pair, count in stored.counts.items()]
        return cls(stored.id, stored.name, own, iso_time(stored.created_at))


@dataclass
class DeepLV3Glossaries:
    glossaries: list[DeepLV3Glossary]


@dataclass
class DeepLDictionaryEntries:
    source_lang: str
    target_lang: str
    entries: str
    entries_format: str = "tsv"


@dataclass
class DeepLEntries(DeepLDictionaryEntries):
    """One dictionary, given twice: at the top as DeepL specifies, and in a list for clients."""

    dictionaries: list[DeepLDictionaryEntries] | None = None
