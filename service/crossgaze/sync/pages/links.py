"""Keep the links of translated pages working: to headings, to other pages and to pictures."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote

from crossgaze.sync.project.outputs import Output
from crossgaze.text.markup.markdown.anchors import defined_ids
from crossgaze.util.lazy import cached_property

_PAGES = (".md", ".markdown", ".mdx", ".html", ".htm")
# A code span matches too, so that links inside it are skipped.
_LINK = re.compile(
    r"""(`++)(?:(?!\1)[^\r\n])*+\1
    | (?: \]\(\s*+ | ^[ \t>]*+\[[^\]^\n]++\]:[ \t]*+ )
      (?: <(?P<enclosed>[^<>\r\n]++) | (?P<bare>(?:[^\s()<>]|\([^\s()]*+\))++) )
    | \b(?:href|src|poster)= (?: "(?P<double>[^"<>]++) | '(?P<single>[^'<>]++) )""",
    re.VERBOSE | re.MULTILINE,
)
_ADDRESS = re.compile(r"(?![A-Za-z][\w+.-]*+:|//)(?P<path>[^#?]*+)(?P<rest>[^#]*+(?:#(?P<id>.*))?)")
_INDEXES = ("index", "_index", "readme")
# A folder with one of these files is a separate site, so no relative link can lead into it.
_SITE_SETTINGS = ("mkdocs.yml", "mkdocs.yaml", "book.toml", "conf.py")


class Site:
    """All of a project's pages and the links between them."""

    def __init__(self, outputs: Sequence[Output]) -> None:
        self._outputs = [each for each in outputs if each.source.suffix.lower() in _PAGES]
        self._all = outputs
        self._linked, self._links = cache(self._read_links), cache(_links)
        self._arriving = cache(self._read_arriving)

    def linked(self, output: Output) -> list[str]:
        """The ids in this page that the links in the source pages point to."""
        return self._ids(output, None)

    def linked_in_translations(self, output: Output) -> list[str]:
        return self._ids(output, output.language)

    def state(self, output: Output) -> list[str]:
        """Everything outside a page that its translation depends on."""
        is_page = output.source.suffix.lower() in _PAGES
        return [*self.linked(output), *self._arriving(output.source)] if is_page else []

    def relinked(self, text: str, source: str, output: Output, is_machines: bool) -> str:
        """Rewrite the relative links that would be broken in the translated page, including those
        that were rewritten for a place where the page stood earlier."""
        if not (wanted := set(_addresses(source))):
            return text
        ways = {_last_part(each): self.address(each, output) for each in sorted(wanted)}

        def respelt(link: re.Match[str]) -> str:
            address = new = _address(link)
            if address in wanted:
                new = self.address(address, output) if is_machines else address
            elif address.startswith("../") and not self._arrives(address, output):
                way = ways.get(_last_part(address), "")
                new = way if way and self._arrives(way, output) else address
            return link[0].removesuffix(address) + new

        return _LINK.sub(respelt, text)

    def address(self, address: str, output: Output) -> str:
        parts = _ADDRESS.fullmatch(address)
        if output.settings.keep_links or not parts or parts["path"][:1] in ("", "/"):
            return address
        path = unquote(parts["path"])
        aim, meant = (_absolute(each.parent / path) for each in (output.path, output.source))
        wanted = self._translations[output.language].get(meant, meant)
        if aim == wanted or not _exists(meant) or _exists(aim) or _is_walled(wanted, output.path):
            return address
        if meant.is_dir() and any(
            aim in each.parents for each in self._translations[output.language].values()
        ):
            return address
        new = Path(os.path.relpath(wanted, output.path.parent)).as_posix()
        return quote(new) + "/" * path.endswith("/") + parts["rest"]

    @cached_property
    def _translations(self) -> dict[str, dict[Path, Path]]:
        found: dict[str, dict[Path, Path]] = defaultdict(dict)
        for each in self._all:
            found[each.language][_absolute(each.source)] = _absolute(each.path)
        return found

    def _arrives(self, address: str, output: Output) -> bool:
        aim = _absolute(output.path.parent / unquote(re.split("[#?]", address)[0]))
        return _exists(aim) or aim in self._translations[output.language].values()

    def _read_arriving(self, source: Path) -> list[str]:
        paths = {unquote(each["path"]) for each in self._links(source)}
        return sorted(
            each for each in paths if each[:1] not in "/" and _exists(source.parent / each)
        )

    def _ids(self, output: Output, language: str | None) -> list[str]:
        linked = self._linked(language) if output.source.suffix.lower() in _PAGES else {}
        return sorted({*linked.get(_name(output.source), ()), *linked.get("", ())})

    def _read_links(self, language: str | None) -> dict[str, set[str]]:
        """The linked ids, by page name. Site generators form addresses in many ways, so only an
        address's last part is trusted. Ids whose page is unknown go under "", and count for all."""
        own = [each for each in self._outputs if language in (None, each.language)]
        pages = {each.path if language else each.source: each.source for each in own}
        names = {_name(each) for each in pages.values()}
        linked: dict[str, set[str]] = defaultdict(set)
        for page, source in pages.items():
            for parts in (each for each in self._links(page) if each["id"]):
                path, name = unquote(parts["path"]), unquote(parts["id"])
                aim = _name(_absolute(source.parent / path)) if path else _name(source)
                linked[aim if aim in names else ""].add(name)
        return linked


def is_built_by_mkdocs(page: Path) -> bool:
    return any(
        (each / name).exists() for each in _absolute(page).parents for name in _SITE_SETTINGS[:2]
    )


def ids_in(texts: Iterable[str]) -> set[str]:
    return {name for text in texts for name in defined_ids(text)}


def _addresses(text: str) -> Iterator[str]:
    return filter(None, map(_address, _LINK.finditer(text)))


def _address(link: re.Match[str]) -> str:
    return link[link.lastgroup] if link.lastgroup else ""


def _links(page: Path) -> list[re.Match[str]]:
    """The parsed addresses of the page's links that stay within the site."""
    with suppress(OSError):  # the error is reported when that page is synced
        addresses = _addresses(page.read_text(encoding="utf-8", errors="replace"))
        return list(filter(None, map(_ADDRESS.fullmatch, addresses)))
    return []


def _last_part(address: str) -> str:
    return unquote(address).rstrip("/").rpartition("/")[2]


def _name(page: Path) -> str:
    stem = PurePosixPath(page.name).stem.casefold()
    return _absolute(page).parent.name.casefold() if stem in _INDEXES else stem


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def _exists(path: Path) -> bool:
    """Unlike Path.exists, this does not raise for an address that is no valid file name."""
    return os.path.exists(path)  # noqa: PTH110


def _is_walled(aim: Path, page: Path) -> bool:
    shared = set(_absolute(page).parents)
    own = (each for each in aim.parents if each not in shared)
    return any((each / name).exists() for each in own for name in _SITE_SETTINGS)
