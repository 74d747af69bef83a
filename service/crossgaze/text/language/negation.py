"""The words that negate a clause. A fuzzy match that differs in one may say the very opposite."""

from functools import cache

import regex

from crossgaze_base.languages import base_language

_NORWEGIAN = "ikke|ikkje|ei|ingen|inget|intet|ingenting|aldri|uten|utan|hverken|verken"
_SERBIAN = r"ne|ni|nij?e|nis(?:am|i|mo|te|u)|nema\w*|neć\w+|nikada?|ništa|nijed\w+|bez|nemoj\w*"
# Whole words, in any case.
_WORDS = {
    "ar": "[وف]?(?:لا|لم|لن|ليست?|غير|بدون|دون|عدم)",
    "bg": r"не|няма\w*|никога|нищо|ник(?:ой|оя|ое|ои|ак\w*)|без|нито",
    "ca": "no|mai|cap|res|ningú|sense|ni|tampoc",
    "cs": r"ne|není|nejs\w+|nelze|ne(?:byl|bud|m[áaůo]|po[dv]|exist)\w*|nikdy|nic|žádn\w+|bez|ani",
    "da": "ikke|ej|ingen|intet|ingenting|aldrig|uden|hverken",
    "de": r"nicht|nichts|kein(?:e[mnrs]?|s|erlei)?|nie|niemals|niemand\w*|nirgend\w+|ohne|weder",
    "el": r"δεν?|μην?|όχι|ποτέ|καν(?:είς|ένα\w*)|καμία|τίποτα|χωρίς|ούτε",
    "en": r"not|no|never|none|nothing|nobody|nowhere|neither|without|cannot|\w+n['’]t",
    "es": r"no|nunca|jamás|nada|nadie|ning[uú]n[oa]?|sin|ni|tampoco",
    "et": "ei|ära|ärge|pole|mitte|ilma",
    "fi": r"e[nti]|emme|ette|eivät|eikä|älä\w*|ilman",
    "fr": r"ne|n['’]|non|pas|jamais|rien|aucune?|sans|ni",
    "he": r"[וש]?(?:לא|אין|אינ\w+|ללא|בלי|אל)",
    "hi": "नहीं|न|मत|बिना",
    "hu": r"nem|ne|nincs\w*|sem|soha|semmi\w*|senki\w*|nélkül",
    "id": "tidak|tak|bukan|jangan|belum|tanpa",
    "it": r"non|no|mai|niente|nulla|nessun[oa]?|senza|né",
    "nb": _NORWEGIAN,
    "nl": "niet|niets|geen|nooit|niemand|nergens|zonder|noch",
    "nn": _NORWEGIAN,
    "pl": r"nie|nigdy|nic|nikt|żad\w+|bez|brak|ani",
    "pt": r"não|nunca|jamais|nada|ninguém|nenhuma?|sem|nem",
    "ro": r"nu|n(?=-)|niciodată|nimic|nimeni|nici(?:un|o)?|fără",
    "ru": r"не|нет|ни|нельзя|никогда|ничего|никто|никак\w*|без",
    "sk": r"nie|ne(?:bol|bud|m[áaôo]|po[dv]|exist|dá)\w*|nikdy|nič|žiad\w+|bez|ani",
    "sv": "inte|ej|ingen|inget|inga|ingenting|aldrig|utan|varken",
    "tr": r"değil\w*|yok\w*|asla|hiç\w*|\w+m[ae](?:d[ıi]\w*|z\w*|y[ıi]n)|\w+m[ıiuü]yor\w*",
    "uk": r"не|ні|немає?|ніколи|нічого|ніхто|жодн\w+|без",
    "vi": "không|chưa|chẳng|đừng",
} | dict.fromkeys(("bs", "hr", "sr"), _SERBIAN)
# Anywhere in a word.
_PARTS = {"ja": "ない|なかっ|ません|せず|なし", "ko": "않|없|못|아니|아닙|마세요|마십시오"}
_PARTS |= {"th": "ไม่|อย่า(?!ง)|ห้าม", "zh": "[不没沒未无無别別勿]"}


@cache
def _pattern(language: str) -> regex.Pattern[str] | None:
    if language in _WORDS:
        return regex.compile(
            rf"(?<!\w)(?:{_WORDS[language]})(?:(?<=['’])|(?!\w))", regex.IGNORECASE
        )
    return regex.compile(_PARTS[language]) if language in _PARTS else None


def negations(text: str, language: str) -> list[tuple[int, int]] | None:
    """Return the spans of the negations, or None for a language whose words are not listed."""
    pattern = _pattern(base_language(language))
    return pattern and [each.span() for each in pattern.finditer(text)]
