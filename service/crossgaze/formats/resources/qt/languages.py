"""Qt's names for languages, and its plural forms, which are not CLDR's in number or in order."""

from functools import cache

from crossgaze.text.language.plurals import Plurals, parse_plurals
from crossgaze_base.languages import SAME_SCRIPT, base_language, fit, standard_code

_CODES = {"zh": "zh_CN", "zh-Hans": "zh_CN", "zh-Hant": "zh_TW", "no": "nb", "tl": "fil"}
_FEW = "n%10>=2 && n%10<=4 && (n%100<10 || n%100>19)"
_ENDS_IN_ONE = "n%10==1 && n%100!=11"
# For each group of languages, the conditions of its forms. The last form takes all other numbers.
# Qt has one form for any other language. `lupdate -list-languages` prints the groups.
_CONDITIONS = {
    """aa ab af am as ay az ba bg bn ca co da de el en eo es et eu fi fo fur fy gl gu ha he hi ia ie
    it ka kk kl km kn ks ku kw ky la lb ln lo mg ml mn mr nb ne nl nn nso oc or pa ps pt qu rm rn rw
    sd si sn so sq ss st sv sw ta te tg tk tn to ts ug ur uz vo wo xh yi zu""": ["n==1"],
    "br fil fr hy pt_BR ti wa": ["n<=1"],
    "is": [_ENDS_IN_ONE],
    "lv": [_ENDS_IN_ONE, "n!=0"],
    "lt": [_ENDS_IN_ONE, "n%10!=0 && (n%100<10 || n%100>19)"],
    "be bs hr ru sr uk": [_ENDS_IN_ONE, _FEW],
    "pl": ["n==1", _FEW],
    "cs sk": ["n==1", "n>=2 && n<=4"],
    "dv ga gv ik iu mi sa se sm": ["n==1", "n==2"],
    "mk": ["n%10==1", "n%10==2"],
    "ro": ["n==1", "n==0 || (n%100>=1 && n%100<=19)"],
    "sl": ["n%100==1", "n%100==2", "n%100==3 || n%100==4"],
    "gd": ["n==1 || n==11", "n==2 || n==12", "n>=3 && n<=19"],
    "mt": ["n==1", "n==0 || (n%100>=1 && n%100<=10)", "n%100>=11 && n%100<=19"],
    "cy": ["n==0", "n==1", "n>=2 && n<=5", "n==6"],
    "ar": ["n==0", "n==1", "n==2", "n%100>=3 && n%100<=10", "n%100>=11"],
}
_BY_LANGUAGE = {code: each for codes, each in _CONDITIONS.items() for code in codes.split()}


def qt_code(language: str) -> str:
    return _CODES.get(language, language.replace("-", "_"))


def language_of(code: str) -> str | None:
    """The language that an attribute such as `pt_BR` or `sr@latin` names."""
    return standard_code(code[:40].partition("@")[0]) if code else None


def is_in(language: str, target: str) -> bool:
    """Whether a file in this language is one for the target. pt_PT is not one for pt-BR."""
    regions = {code.rpartition("-")[2] for code in (language, target) if code[-2:].isupper()}
    return fit(target, language) >= SAME_SCRIPT and len(regions) < 2


@cache
def numerus_forms(language: str) -> Plurals:
    code = qt_code(language)
    conditions = _BY_LANGUAGE.get(code) or _BY_LANGUAGE.get(qt_code(base_language(language))) or []
    rule = "".join(f"{each} ? {form} : " for form, each in enumerate(conditions))
    plurals = parse_plurals(f"nplurals={len(conditions) + 1}; plural={rule}{len(conditions)};")
    assert plurals
    return plurals
