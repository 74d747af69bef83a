"""Language codes, as checkpoints and callers spell them."""

from functools import lru_cache

from babel import Locale
from langcodes import Language, standardize_tag
from langcodes.data_dicts import LIKELY_SUBTAGS

from crossgaze_models.base_errors import CrossgazeError


@lru_cache(maxsize=1024)
def standard_code(code: str) -> str | None:
    """`deu` gives `de` and `cmn_Hans` gives `zh-Hans`; what is no language gives None."""
    try:
        tag = standardize_tag(code.strip(), macro=True)
        language = Language.get(tag)
    except (ValueError, AssertionError, LookupError):
        return None
    return tag if language.language and language.is_valid() else None


@lru_cache(maxsize=4096)
def fit(wanted: str, served: str) -> int:
    """How well one standard code serves another: 0 is not at all, and higher is better."""
    if wanted == served:
        return 4
    asked, offered = Language.get(wanted), Language.get(served)
    if asked.language != offered.language:
        return 0
    if asked.maximize().script == offered.maximize().script:
        return 3 if offered.territory in (None, asked.territory) else 2
    return 0 if asked.script or asked.territory else 1


def parse_pair(pair: str) -> tuple[str, str]:
    """Read `en-de`. A code with a region or script joins it with `_`, as in `en-zh_Hans`."""
    codes = [standard_code(part) for part in pair.split("-")]
    if len(codes) != 2 or codes[0] is None or codes[1] is None:
        raise CrossgazeError(f"{pair!r} is not a language pair such as en-de or en-zh_Hans")
    return codes[0], codes[1]


def is_single_language(code: str) -> bool:
    """False for groups such as `roa` and `mul`, which have no usual script of their own."""
    return Language.get(code).language in LIKELY_SUBTAGS


def english_name(code: str) -> str:
    locale = Locale("en")
    language = code.partition("-")[0]
    return str(locale.languages.get(code.replace("-", "_")) or locale.languages.get(language, code))
