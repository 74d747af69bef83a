"""Language codes, as checkpoints and callers spell them."""

from collections.abc import Iterable
from functools import cache, lru_cache

from babel import Locale
from langcodes import Language, standardize_tag
from langcodes.registry_parser import parse_registry

from crossgaze_base.errors import CrossgazeError

SAME_SCRIPT = 2  # the least `fit` of two codes for one written language
# Written Norwegian is Bokmål, unless it is said to be Nynorsk.
_SYNONYMS = {"no": "nb", "tw": "ak"}
_TWI = ("tw", "twi")  # CLDR folds it into Akan, but NLLB has a token for each
_MOST_USED = ("en", "es", "de", "fr", "pt", "ru", "zh", "ja", "it", "ar", "nl", "pl", "tr", "ko")


@lru_cache(maxsize=1024)
def standard_code(code: str) -> str | None:
    """`deu` gives `de` and `cmn_Hans` gives `zh-Hans`; what is no language gives None."""
    if code.strip().lower() in _TWI:
        return "tw"
    try:
        tag = standardize_tag(code.strip(), macro=True)
        language = Language.get(tag)
    except (ValueError, AssertionError, LookupError):
        return None
    return tag if language.language and language.is_valid() else None


def base_language(code: str) -> str:
    """Return the language without its script and region, with synonyms folded together."""
    language = code.partition("-")[0]
    return _SYNONYMS.get(language, language)


def fit(wanted: str, served: str) -> int:
    """How well one standard code serves another: 0 is not at all, and higher is better."""
    if wanted == served:
        return 4
    if base_language(wanted) != base_language(served):
        return 0
    return _fit_within_language(wanted, served)


@lru_cache(maxsize=4096)
def _fit_within_language(wanted: str, served: str) -> int:
    asked, offered = Language.get(wanted), Language.get(served)
    if asked.maximize().script == offered.maximize().script:
        return 3 if offered.territory in (None, asked.territory) else 2
    return 0 if asked.script or asked.territory else 1


def by_use(codes: Iterable[str]) -> list[str]:
    """Sort the most used languages first, as the guess for a text that gives no clue."""
    ranks = {code: rank for rank, code in enumerate(_MOST_USED)}
    return sorted(codes, key=lambda code: ranks.get(base_language(code), len(ranks)))


def parse_pair(pair: str) -> tuple[str, str]:
    """Read `en-de`. A code with a region or script joins it with `_`, as in `en-zh_Hans`."""
    codes = [standard_code(part) for part in pair.split("-")]
    if len(codes) != 2 or codes[0] is None or codes[1] is None:
        raise CrossgazeError(f"{pair!r} is not a language pair such as en-de or en-zh_Hans")
    return codes[0], codes[1]


def is_single_language(code: str) -> bool:
    """False for groups such as `roa` and `mul`."""
    return code.partition("-")[0] not in _group_codes()


@cache
def _group_codes() -> frozenset[str]:
    entries = parse_registry()  # type: ignore[no-untyped-call]
    return frozenset(e["Subtag"] for e in entries if e.get("Scope") in ("collection", "special"))


def english_name(code: str) -> str:
    locale = Locale("en")
    language = code.partition("-")[0]
    return str(locale.languages.get(code.replace("-", "_")) or locale.languages.get(language, code))
