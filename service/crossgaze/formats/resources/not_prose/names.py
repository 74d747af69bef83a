"""Recognize a value made of identifiers, acronyms or units, or names a font or language."""

import re

from crossgaze.formats.resources.not_prose import vocabulary
from crossgaze.formats.resources.not_prose.spelling import is_abbreviation, is_coined
from crossgaze.text.language.frequencies import (
    COMMON,
    FAMILIAR,
    FUNCTION_WORD,
    has_list,
    is_listed,
    rarity,
)

_LONGEST = 300  # characters
_ARGUMENT = re.compile(
    r"""\{\{[\w.\ ]++\}\} | [%$]?\{[^{}\s|]*+\} | %\d(?![\d$.]|[a-z])
      | %(?:\d++\$|\(\w++\))?[,+\#]?+[\d.]*+l*+[sdifuxXo@]""",
    re.VERBOSE,
)
_TAG = re.compile(
    r"""</?(?:b|i|u|em|strong|small|big|tt|code|span|br|sub|sup|xliff:g)
        (?:\ (?:id|class|example)="[^"<>]*+")*+\ ?/?>""",
    re.VERBOSE,
)
# Spaces and punctuation part the names of a list, as in "TLS/SSL" or "UNIX (LF)".
_PIECE = re.compile(r"[^\s/,;:|()\[\]+=×]++")
_RATE = re.compile(r"\b(?:[kKMGT]i?(?:[Bb]|bit)?|B|bit)/s\b")
# The symbols that follow a quantity in every language. Those of days and years differ, and "m" may
# be minutes or months. In "%s s %s" the letter is a Czech word.
_SYMBOL = re.compile(r"(?<=[\d\0])(?: ?[sk]| [ghBVW]|(?: ?[KMG])?/[sh])(?![\w'’]| ?\0)")
# The letters of a formula, a version or an aperture, as in "{0} * n", "v{0}" and "f/{0}".
_FORMULA = re.compile(r"(?:[\W\d]|\b[fnvxα-ωΔΣΩ]\b)++")
# A number, a sign or a capital letter is no word, but is no reason to leave a value either.
_NEUTRAL = re.compile(r"[\d\W]++|[B-HJ-Z]|v|Windows")
_MEASURE = re.compile(r"-?[\d.]++(?P<unit>\D++)")
_IDENTIFIER = re.compile(
    r"""
    # An underscore inside, unless it marks a menu's access key, as in "Co_py".
    (?! [A-Z][a-z\-]*+_[a-z\-]++\Z | [A-Z]_[A-Za-z]++\Z | a_[a-z]++\Z )
        (?=.*?[^\W_]_++[^\W_]) [\w.$\-]++ (?<!-)
    # A dotted name, but not "e.g", "approx.5" or the compound "Node.js-Version".
  | (?=.*?[A-Za-z]{3}) (?!\w++\.\w++-[A-Za-z]{5,}+\Z) [\w$\-]++ (?:\.[A-Za-z_][\w$\-]*+)++
    # A capital inside, but not "eBook", "SignIn" or "URLs".
  | (?! e[A-Z][a-z]++\Z | WiFi\Z | (?!Linked)[A-Z][a-z]++(?:In|Innen|Out|Up|On|Off|Do)\Z )
        (?=.*?(?:[a-z\d][A-Z]|[A-Z]{2}[a-z]{2})) \.?+ [A-Za-z][A-Za-z\d]*+
    # Letters with digits, but not "Step1", "2nd" or "5min".
  | (?! [A-Z][a-z]{2,}+\d++\Z | \d++(?:[a-z]++|[A-Z]{3,}+|[AP]M)\Z )
        (?=\D*+\d) [A-Za-z\d]++ (?:\.\d++)*+
    # Hyphens with a capital or digits inside a part, but not "non-iPhone" or "top-10".
  | (?=.*?[a-z]{2}[A-Z]|.*?-\d++[a-z]{3}|[a-z]{3,}+\d++-) [a-z][a-z\d]*+ (?:-[A-Za-z\d]++)++
  | [A-Z]-\d{3,}+ | \d{3}\.\d++[a-z]{1,2}  # a standard's number
    # The classes of style sheets and icon sets.
  | (?:aria|bg|btn|col|fa|fas|glyphicon|ic|icon|mdi|ng) (?:-[a-z\d]{2,}+|-\d)++
  | (?:align|arrow|border|chevron|flex|font|items|justify|space|text|[mp][tbxylr])
        - (?: \d++ | around | between | bold | bottom | center | down | end | italic | left | lg
            | md | primary | right | secondary | sm | start | top | up | xl | xs )
  | \\?+ [A-Z]\w++ (?:\\[A-Z]\w++){2,}+  # a class of PHP
  | X (?:-[A-Z][A-Za-z]++){2,}+ | Content-(?:Type|Length)  # a header of HTTP
  | \*\.\w++ | \.[a-z\d]{2,4}+  # a file's suffix
  | [\da-fA-F]{8} (?:-[\da-fA-F]{4}){3} - [\da-fA-F]{12}  # a UUID
  | (?i:windows|cp|latin|mac)-\d++  # a character set
  | [a-z]{2,3} (?:-(?:Hans|Hant|Latn|Cyrl|r?[A-Z]{2}))++  # a locale
  | [A-Z]{2,}+ -over- [A-Z]{2,}+  # a protocol that another carries
  | \$[A-Za-z_]\w++ | %[A-Z_]{3,}+% | __[a-z]\w*+ | _id | _blank  # a variable
  | C\+\+ | [CF]\# | \.NET | [A-Z]\.\d{3} | \d{3,4}[pi]\d*+ | \d\d?xx? | [\d.]++-SNAPSHOT
  | [A-Z]{3,}+[a-rt-z]
    """,
    re.VERBOSE | re.ASCII,
)
_TIME_ZONE = re.compile(
    r"(?:America|Asia|Africa|Europe|Australia|Pacific|Etc)/(?!Africa|Asia|Pacific|Oceania|Europe)"
    r"[A-Z][\w+\-]++"
)
_SCOPED_NAME = re.compile(
    r"\w++(?:::\w++)++|[a-z]\w*+\[\d++\](?:\.\w++)*+|:[a-z_]{2,}+:|data-(?:test-?)?id"
)
_CSS_CLASSES = re.compile(
    r"(?=.*-)(?:btn|col|fa[bsr]?|mdi|flex|row)(?:-\w++)*+(?: [a-z][a-z\d:\-]*+)++"
)
# Letters that name an axis, a range or a list's numbering. "N/A" and "e.g." stand for words.
_LETTERS = re.compile(
    r"""(?!I\Z) [A-Z] (?:\ ?[\-–→:,]\ ?(?:[A-Z]|\Z))*+ | a[\-–]z | z[\-–]a
      | (?:(?:[A-Za-z]|[ivIV]{2,3})[.)]?,\ ?){2,}+ (?:[A-Za-z]|[ivIV]{2,3})[.)]?""",
    re.VERBOSE,
)
_REGION = re.compile(r" ?[(（][^()（）]{1,30}+[)）]\Z")
_KEBAB_CASE = re.compile(r"[a-z][a-z\d]*+(?:--?[a-z\d]++){2,}+")
_RUN_OF_LETTERS = re.compile(r"[A-Za-z]++")
_SIGN_OF_CODE = re.compile(r"[%$\\^][A-Za-z]\d|[A-Za-z]\d*+[\\^$]")
_CAPITALS = re.compile(r"[A-Z]{2,8}+")
# How a word can start and end. An acronym such as OPML or LDAP often does neither.
_SYLLABLES = re.compile(
    r"""(?: [^AEIOUY] | [BCFGPS]L | [BCDFGPTW]R | [CGPSTW]H | S[CKMNPQTW] | [DT]W | KN | PS
          | S[CPT]R | SPL | [CPST]HR | SCH )?
        [AEIOUY] (?:[A-Z]*[AEIOUY])?
        (?: [^AEIOUY] | [LNRW][^AEIOUY] | [CFPSX]T | [CS]K | [MS]P | M[BN] | GN | [CGPST]H | SS | FF
          | [LNRT]CH | [DGNPR]TH | GHT | MPT | DD | ZZ )? S?""",
    re.VERBOSE,
)
_LONGEST_USUAL_ACRONYM = 5
# A file that names no language is judged as English, though it may be in one of these.
_TAKEN_FOR_ENGLISH = ("de", "es", "fr", "it", "nl", "pt")
_POSTSCRIPT_NAME = re.compile(
    r"(?!Semi|Extra|Ultra|Non)[A-Z][A-Za-z]++"
    r"-(?:Regular|(?:Semi|Demi|Extra)?Bold|Semibold|(?:PLAIN|BOLD|ITALIC)-\d++)(?:Italic)?"
)
# A family whose name tells its class, as "IBM Plex Mono" does, or a font as Pango and CSS give it.
_FONT_BY_CLASS = re.compile(
    r"""(?: (?:Noto|IBM\ Plex|Source|Fira|PT|Ubuntu|DejaVu|Liberation) \ (?:Sans|Serif|Mono)
            (?:\ (?:[A-Z]{2,3}\b|Pro|Mono|Condensed|Display))*+
          | (?:Sans|Serif|Monospace) (?:\ Bold)? \ \d\d?
          | (?:(?:bold|italic|normal|\d00)\ )*+ [\d.]++(?:px|pt|r?em) (?:/[\d.]++)?
            \ (?P<families>.++) )""",
    re.VERBOSE,
)
_FONT_SIZE = re.compile(r"[\d.]++(?:p[tx])?|style=.*")
# Most labels start with a capitalized word, and only a few such words can start a name.
_LABEL = re.compile(r"([A-Z][a-z]{2,}+)(?: [^,]*+|[.:!?…]*+)")
_STARTS_OF_NAMES = {"windows", "sans", "serif", "monospace"}.union(
    vocabulary.TECHNICAL,
    vocabulary.PLATFORMS,
    map(str.lower, vocabulary.UNITS),
    (each.split()[0] for each in vocabulary.FONTS | vocabulary.OWN_NAMES),
)


def reason_as_name(value: str, language: str | None) -> str:
    """`language` is None if it is not known. The value is then judged as English, with caution."""
    if len(value) > _LONGEST or value == "x":
        return ""
    if (label := _LABEL.fullmatch(value)) and label[1].lower() not in _STARTS_OF_NAMES:
        return ""
    if _is_font(value):
        return "font name"
    if any(each.fullmatch(value) for each in (_TIME_ZONE, _SCOPED_NAME, _CSS_CLASSES)):
        return "identifier"
    is_english = bool(language and language.startswith("en"))
    if (is_english or not language) and _REGION.sub("", value).lower() in vocabulary.OWN_NAMES:
        return "language name"
    if _LETTERS.fullmatch(value):
        return "letter"
    marked = _ARGUMENT.sub("\0", _TAG.sub(" ", value))
    if is_english and _FORMULA.fullmatch(marked) and any(map(str.isalpha, marked)):
        return "letter"
    bare, symbols = _SYMBOL.subn(" ", marked)
    reason = "unit" if symbols else ""
    for piece in _PIECE.finditer(_RATE.sub("kB", bare).replace("\0", " ")):
        if not _NEUTRAL.fullmatch(piece[0]):
            name = piece[0].rstrip(".…").strip("\"'“”")
            # In a label such as "DNS ser_vers", the underscore marks the access key.
            has_key = " " in value and name.count("_") == 1
            if has_key and is_listed(name.replace("_", ""), language or "en"):
                return ""
            own = _kind_of(name, language)
            # A full stop marks the abbreviation of a word, as in "approx." and "vol.".
            if not own and is_english and not (piece[0].endswith(".") and len(name) < 5):
                own = _kind_in_english(name)
            if not own:
                return ""
            reason = reason or own
    return reason


def _kind_of(piece: str, language: str | None) -> str:
    measure = _MEASURE.fullmatch(piece)
    if piece in vocabulary.UNITS or (measure and measure["unit"] in vocabulary.UNITS_ON_NUMBERS):
        return "unit"
    if _is_acronym(piece, language):
        return "acronym"
    if _IDENTIFIER.fullmatch(piece):
        return "identifier"
    if piece.lower() in vocabulary.PLATFORMS:
        return "name"
    if piece.isalpha() or not piece.isascii():
        return ""
    runs = _RUN_OF_LETTERS.findall(piece)
    if _KEBAB_CASE.fullmatch(piece):  # but not "up-to-date"
        is_phrase = any(rarity(each, language or "en") <= FUNCTION_WORD for each in runs)
        return "" if is_phrase else "identifier"
    # What is left is letters among signs, such as "UTF-8", "CC-BY" or "%C16".
    if not (longer := [each for each in runs if each[1:]]):
        return "code" if _SIGN_OF_CODE.search(piece) else ""
    kinds = [bool(_kind_of(each, language)) for each in longer]
    if piece.isupper():
        return "acronym" if all(kinds) or (kinds[0] and "-" in piece) else ""
    return "identifier" if all(kinds) else ""


def _kind_in_english(piece: str) -> str:
    """What a piece is that no English word is spelt as. Hyphens may join several such names."""
    kinds = []
    for part in piece.split("-"):
        if is_abbreviation(part) and all(rarity(part, x) > COMMON for x in _TAKEN_FOR_ENGLISH):
            kinds.append("acronym")
        elif is_coined(part):
            kinds.append("name")
        elif not part.isdigit():
            kinds.append(_kind_of(part, "en"))
    return kinds[0] if kinds and all(kinds) else ""


def _is_acronym(piece: str, language: str | None) -> bool:
    if piece.lower() in vocabulary.TECHNICAL or piece in vocabulary.IN_CAPITALS:
        return True
    if not _CAPITALS.fullmatch(piece) or piece in vocabulary.ABBREVIATED_WORDS:
        return False
    if len(piece) == 2:
        return piece not in vocabulary.WORDS_OF_TWO_LETTERS
    is_odd, is_short = not _SYLLABLES.fullmatch(piece), len(piece) <= _LONGEST_USUAL_ACRONYM
    if language and not language.startswith(
        "en"
    ):  # its words are spelt in ways that are odd in English
        return is_odd and has_list(language) and not is_listed(piece, language)
    if not (language or (is_odd and is_short)):  # it may be a word of any language
        return False
    if is_listed(piece, "en"):  # the list has well-known acronyms too
        return is_odd and is_short and rarity(piece, "en") > FAMILIAR
    if not is_odd and (not is_short or piece.startswith(("UN", "RE", "DE"))):
        return False
    return all(rarity(piece, each) > FAMILIAR for each in _TAKEN_FOR_ENGLISH)


def _is_font(value: str) -> bool:
    """Whether it is a font, with any style and size, or a list of fonts as CSS has it."""
    if (known := _FONT_BY_CLASS.fullmatch(value)) and not (value := known["families"]):
        return True
    names = [each.strip(" '\"") for each in value.split(",")]
    if names[-1] in vocabulary.GENERIC_FONTS or names[0].startswith("sans-serif-"):
        return all(each[:1].isupper() or " " not in each for each in names)
    if _POSTSCRIPT_NAME.fullmatch(value):
        return True
    words = names[0].lower().replace("-", " ").split()
    while words and " ".join(words) not in vocabulary.FONTS:
        if not ((last := words.pop()) in vocabulary.FONT_STYLES or _FONT_SIZE.fullmatch(last)):
            return False
    others = (each for each in names[1:] if not _FONT_SIZE.fullmatch(each))
    return bool(words) and all(
        each.istitle() or each.lower() in vocabulary.FONTS for each in others
    )
