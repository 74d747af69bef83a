"""The tenants of --keys and the lone keys, which are those of --api-key that no tenant has."""

import hashlib
import logging
from dataclasses import dataclass
from pathlib import Path

from crossgaze.api.settings import Settings
from crossgaze.api.tenants.keys_file import LONE_KEY_NAME, TenantSettings, read_keys_file
from crossgaze.errors import MissingKeyError, WrongKeyError
from crossgaze.formats.translation_memory.loading import MemoryFile, pair_memories
from crossgaze.store.records import Owner
from crossgaze.tm.memories import PairMemory
from crossgaze.translator import Translator

logger = logging.getLogger(__name__)

_Version = tuple[Path, int, int]  # a file, its size and the time of its last change


@dataclass(frozen=True)
class Tenant:
    """A team that uses the service, with its own keys, quotas and translation memory.

    Each lone key is a tenant too. A service that demands no key has one nameless tenant.
    """

    owner: Owner
    translator: Translator  # the service's models, with this tenant's memory
    characters_a_month: int | None = None
    requests_at_once: int | None = None
    all_metrics: bool = False

    @property
    def name(self) -> str:
        return self.owner.name


class TenantDirectory:
    """All tenants, looked up by API key."""

    def __init__(self, settings: Settings, translator: Translator) -> None:
        self._settings, self._translator = settings, translator
        self.demands_key = bool(settings.keys or settings.api_key)
        self.anyone = Tenant(Owner("", ("",)), translator)
        self.tenants = [self.anyone]
        self._by_digest: dict[bytes, Tenant] = {}
        self._memories: dict[_Version, list[PairMemory]] = {}
        self._joined: set[str] = set()  # keys of --api-key that the keys file has ever listed
        if self.demands_key:
            self.load()

    @property
    def is_shared(self) -> bool:
        """Whether several tenants or lone keys compete, so that their work must be interleaved."""
        return len(self.tenants) > 1

    @property
    def enforces_shares(self) -> bool:
        """Shares need a keys file, since two lone keys are often one caller's old and new key."""
        return bool(self._settings.keys) and self.is_shared

    def find(self, key: str | None) -> Tenant:
        if not self.demands_key:
            return self.anyone
        if not key:
            raise MissingKeyError("this service needs an API key, and the request has none")
        # Keys are looked up by digest, so the time that this takes reveals nothing about them.
        if not (tenant := self._by_digest.get(_digest(key))):
            raise WrongKeyError("the API key is not valid")
        return tenant

    def load(self) -> None:
        """Read the keys file and the memories that it names. If that fails, nothing changes."""
        path, room = self._settings.keys, self._settings.max_stored_bytes
        named = read_keys_file(path, room) if path else {}
        listed = {key for each in named.values() for key in each.keys}
        # Removing a key from the file revokes it, even though --api-key still has it.
        joined = self._joined | listed.intersection(self._settings.api_key)
        lone = {
            f"{LONE_KEY_NAME}{place}": TenantSettings(keys=[key])
            for place, key in enumerate(dict.fromkeys(self._settings.api_key), 1)
            if key not in joined
        }
        everyone, memories, tenants = named | lone, dict[_Version, list[PairMemory]](), []
        fixed = [each.stored_bytes for each in everyone.values() if each.stored_bytes is not None]
        even_share = (room - sum(fixed)) // max(len(everyone) - len(fixed), 1)
        for name, own in everyone.items():
            share = even_share if own.stored_bytes is None else own.stored_bytes
            owner = Owner(name, tuple(own.keys), name in named, share if share < room else None)
            files = [path.parent / each for each in own.memory] if path else []
            loaded = [each for file in files for each in self._read_memory(file, memories)]
            translator = self._translator.with_memories(loaded) if loaded else self._translator
            quotas = own.characters_a_month, own.requests_at_once
            tenants.append(Tenant(owner, translator, *quotas, own.all_metrics))
        if joined - self._joined:
            logger.warning("%s has a key of --api-key; remove it from that setting", path)
        self.tenants, self._memories, self._joined = tenants, memories, joined
        self._by_digest = {_digest(key): each for each in tenants for key in each.owner.keys}

    def _read_memory(
        self, file: Path, memories: dict[_Version, list[PairMemory]]
    ) -> list[PairMemory]:
        """Reuse a memory whose file is unchanged, since a large one takes half a minute to read."""
        stat = file.stat() if file.is_file() else None  # if not, reading it raises a clear error
        version = (file, stat.st_size, stat.st_mtime_ns) if stat else (file, 0, 0)
        if version not in memories:
            memories[version] = self._memories.get(version) or pair_memories(
                [MemoryFile.read(file)], self._translator.pairs
            )
        return memories[version]


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="surrogatepass")).digest()
