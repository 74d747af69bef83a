"""Read Mozilla's registry of Firefox's models, or a mirror's, and choose among its entries."""

import json
import logging
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

from pydantic import BaseModel, Field, ValidationError

from crossgaze.catalog.download.http import DownloadError, read_chunks, without_secrets
from crossgaze.errors import InvalidRequestError, ModelError
from crossgaze_base.errors import describe_faults
from crossgaze_base.languages import SAME_SCRIPT, fit, standard_code

logger = logging.getLogger(__name__)

VARIABLE = "CROSSGAZE_FIREFOX_REGISTRY"
MOZILLA = (
    "https://storage.googleapis.com/moz-fx-translations-data--303e-prod-translations-data"
    "/db/models.json"
)
ARCHITECTURES = ("base", "base-memory", "tiny")  # the best first
_RELEASED = ("Release", "Release Desktop", "Release Android")
_WEB = ("http", "https")
_MOST_REGISTRY_BYTES = 32 << 20
MOST_MODEL_BYTES = 1 << 30


class _File(BaseModel):
    path: str = Field(min_length=1)


class _ModelFile(_File):
    sha256: str = Field(alias="uncompressedHash", pattern=r"^[0-9a-fA-F]{64}$")
    size: int | None = Field(default=None, alias="uncompressedSize", gt=0, le=MOST_MODEL_BYTES)


class _Files(BaseModel):
    model: _ModelFile
    vocab: _File | None = None
    source_vocab: _File | None = Field(default=None, alias="srcVocab")
    target_vocab: _File | None = Field(default=None, alias="trgVocab")


@dataclass(frozen=True)
class Release:
    """The files of one model in the registry, without the shortlist, which is never used."""

    architecture: str
    sha256: str  # of the unpacked model
    size: int | None  # of the unpacked model, in bytes
    model_url: str
    vocabulary_urls: dict[str, str]  # by Marian's names: vocab, or srcvocab and trgvocab


def registry_url(given: str | os.PathLike[str] | None) -> str:
    """The registry's URL: the given URL or path, or else the environment's, or else Mozilla's."""
    named = os.fspath(given or os.environ.get(VARIABLE) or MOZILLA).strip()
    try:
        if "://" not in named and (path := Path(named).expanduser()).is_file():
            return path.absolute().as_uri()
        parts = urlsplit(named)
        if parts.scheme == "file" or (parts.scheme in _WEB and parts.hostname and parts.port != 0):
            return named
    except (OSError, ValueError):
        pass
    cause = f"give the http or https URL of a models.json, or its path ({VARIABLE})"
    raise InvalidRequestError(cause, field="firefox_registry")


def describe(url: str) -> str:
    return "Mozilla's registry" if url == MOZILLA else f"the registry {without_secrets(url)}"


class Registry:
    """A downloaded models.json. Entries are checked on use, so a faulty one spoils no others."""

    def __init__(self, url: str, seconds: float) -> None:
        self._url, self._name = url, describe(url)
        try:
            fields = json.loads(b"".join(read_chunks(url, _MOST_REGISTRY_BYTES, seconds)))
        except DownloadError as error:
            remedy = "--firefox-registry names a mirror"
            raise ModelError(f"{self._name} cannot be read: {error} ({remedy})") from error
        except (ValueError, RecursionError) as error:
            raise ModelError(f"{self._name} is not JSON; it should be a models.json") from error
        if not isinstance(fields, dict) or not isinstance(fields.get("models"), dict):
            raise ModelError(f"{self._name} has no table of models; it should be a models.json")
        self._models: dict[str, Any] = fields["models"]
        self._base = str(fields.get("baseUrl") or ".")

    def release(self, pair: tuple[str, str], pin: str | None = None) -> Release:
        """The largest released model, or the one whose hash starts with `pin`, released or not."""
        direction, entries = f"{pair[0]} to {pair[1]}", self._entries(pair)
        if pin:
            entries = [each for each in entries if _hash_in(each).startswith(pin)]
            lacking = f"no model from {direction} with the hash {pin}"
        else:
            entries = [each for each in entries if each.get("releaseStatus") in _RELEASED]
            lacking = f"no released model from {direction}"
        usable, faults = [], []
        for entry in entries:
            try:
                usable.append(self._read(entry))
            except ValueError as error:
                faults.append(str(error))
        if not usable:
            unusable = f"no usable model from {direction}: {'; '.join(faults)}"
            raise ModelError(f"{self._name} has {unusable if faults else lacking}")
        best = min(usable, key=lambda each: ARCHITECTURES.index(each.architecture))
        if faults:
            logger.warning(
                "From %s, the %s model is taken, and another in %s is passed over: %s",
                *(direction, best.architecture, self._name, "; ".join(faults)),
            )
        return best

    def _entries(self, pair: tuple[str, str]) -> list[dict[str, Any]]:
        """The entries whose language codes fit the pair best: `zh` may stand for `zh-Hans`."""
        fits = [
            (_fit(pair, key, entry), entry)
            for key, listed in self._models.items()
            for entry in (listed if isinstance(listed, list) else ())
            if isinstance(entry, dict)
        ]
        best = max((each for each, _ in fits), default=0)
        return [entry for each, entry in fits if each == best >= SAME_SCRIPT]

    def _read(self, entry: dict[str, Any]) -> Release:
        if (architecture := entry.get("architecture")) not in ARCHITECTURES:
            raise ValueError(f"its architecture {architecture!r:.40} is unknown to this Crossgaze")
        try:
            files = _Files.model_validate(entry.get("files") or {})
        except ValidationError as error:
            raise ValueError(f"its files: {describe_faults(error.errors())}") from error
        if files.source_vocab and files.target_vocab:
            vocabularies = {"srcvocab": files.source_vocab, "trgvocab": files.target_vocab}
        elif files.vocab:
            vocabularies = {"vocab": files.vocab}
        else:
            raise ValueError("its files have neither vocab, nor srcVocab and trgVocab")
        return Release(
            architecture,
            files.model.sha256.lower(),
            files.model.size,
            self._url_of(files.model),
            {name: self._url_of(file) for name, file in vocabularies.items()},
        )

    def _url_of(self, file: _File) -> str:
        if re.match(r"https?://", file.path):
            return file.path
        base = urljoin(self._url, self._base.rstrip("/") + "/")
        url = base + quote(file.path.lstrip("/"), safe="/%+")
        own, other = urlsplit(self._url), urlsplit(url)
        # A registry on the web must not be able to name this machine's files.
        if other.scheme not in (*_WEB, own.scheme):
            raise ValueError("its baseUrl is neither http nor https")
        if (other.scheme, other.netloc) == (own.scheme, own.netloc.rpartition("@")[2]):
            return other._replace(netloc=own.netloc).geturl()  # the same server, so the same login
        return url


def _fit(pair: tuple[str, str], key: str, entry: dict[str, Any]) -> int:
    source, _, target = key.partition("-")
    spelt = entry.get("sourceLanguage") or source, entry.get("targetLanguage") or target
    codes = (standard_code(str(each)) for each in spelt)
    return min(fit(wanted, code) if code else 0 for wanted, code in zip(pair, codes, strict=True))


def _hash_in(entry: dict[str, Any]) -> str:
    try:
        return str(entry["files"]["model"]["uncompressedHash"]).lower()
    except (KeyError, TypeError):
        return ""
