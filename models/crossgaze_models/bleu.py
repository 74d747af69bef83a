"""Choose the tokeniser that BLEU uses for a language."""


def usual_tokenizer(language: str) -> str:
    """The name of a sacreBLEU tokeniser that needs no further package."""
    by_character = dict.fromkeys(("ja", "th", "km", "lo", "my"), "char")
    return {"zh": "zh", "yue": "zh", **by_character}.get(language.partition("-")[0], "13a")
