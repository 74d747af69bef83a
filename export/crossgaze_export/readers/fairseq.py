"""The many-to-many models that came from fairseq: M2M100, NLLB and mBART."""

import re
from collections.abc import Sequence

from crossgaze_base.languages import by_use
from crossgaze_base.manifest import LanguageTokens, ModelCard
from crossgaze_export.readers import fairseq_languages as known
from crossgaze_export.readers.bart_layout import BartLayout
from crossgaze_export.readers.exportable import Exportable, Folder, read_json
from crossgaze_export.readers.generation import search_defaults
from crossgaze_export.readers.language_sets import (
    LanguageFields,
    language_fields,
    tokens_by_language,
)
from crossgaze_export.readers.tokenizer_files import WHOLE, TokenizerFiles

_PIECES = "sentencepiece.bpe.model"
_SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]
_LANGUAGE_TOKEN = re.compile(r"__([a-z]{2,3})__|([a-z]{2,3}_(?:[A-Z]{2}|[A-Z][a-z]{3}))")
_ONLY_PRETRAINED = ("mbart-large-50", "mbart-large-cc25")
_NLLB_LICENCE = "cc-by-nc-4.0"


def read_m2m_100(folder: Folder) -> Exportable:
    """NLLB has the same `model_type`, but no vocab.json."""
    settings = folder.settings("tokenizer_config.json")
    if (
        str(settings.get("tokenizer_class")).startswith("M2M100")
        or (folder.path / "vocab.json").is_file()
    ):
        tokenizer = TokenizerFiles.of_pieces(folder, _PIECES)
        listed = known.WMT21 if settings.get("language_codes") == "wmt21" else known.M2M100
        _append(
            tokenizer, read_json(folder.path / "vocab.json"), [f"__{each}__" for each in listed]
        )
        return _exportable(folder, "m2m100", tokenizer, folder.licence)
    special = folder.settings("special_tokens_map.json") | settings
    named = special.get("extra_special_tokens") or special.get("additional_special_tokens") or []
    listed = [each["content"] if isinstance(each, dict) else each for each in named]
    tokenizer = _shifted_tokenizer(folder, listed or known.NLLB)
    return _exportable(folder, "nllb", tokenizer, folder.licence or _NLLB_LICENCE)


def read_mbart(folder: Folder) -> Exportable:
    languages = known.MBART[:25] if _has_first_mbarts_tokenizer(folder) else known.MBART
    return _exportable(folder, "mbart", _shifted_tokenizer(folder, languages), folder.licence)


def _has_first_mbarts_tokenizer(folder: Folder) -> bool:
    named = (folder.config | folder.settings("tokenizer_config.json")).get("tokenizer_class")
    return str(named).startswith("MBartTokenizer")


def _shifted_tokenizer(folder: Folder, languages: Sequence[str]) -> TokenizerFiles:
    """fairseq has four special pieces where SentencePiece has three."""
    tokenizer = TokenizerFiles.of(folder, _PIECES)
    if not (folder.path / WHOLE).is_file():
        pieces = [*_SPECIAL, *list(tokenizer.ids)[3:]]
        _append(tokenizer, {piece: at for at, piece in enumerate(pieces)}, [*languages, "<mask>"])
        saved = folder.settings("tokenizer_config.json").get("added_tokens_decoder") or {}
        tokenizer.ids |= {each["content"]: int(at) for at, each in saved.items()}
    return tokenizer


def _append(tokenizer: TokenizerFiles, ids: dict[str, int], tokens: Sequence[str]) -> None:
    tokenizer.ids = ids | {token: len(ids) + at for at, token in enumerate(tokens)}
    tokenizer.is_renumbered = True
    tokenizer.controls = [*_SPECIAL, *tokens]


def _exportable(
    folder: Folder, architecture: str, tokenizer: TokenizerFiles, licence: str
) -> Exportable:
    config, network = folder.config, BartLayout(folder).network()
    rows = network.dimensions.vocabulary
    spellings = {
        match[1] or match[2]: piece
        for piece, number in tokenizer.ids.items()
        if "_" in piece and number < rows and (match := _LANGUAGE_TOKEN.fullmatch(piece))
    }
    tokens = tokens_by_language(spellings.items(), known.codes_of(list(spellings)).get)
    tokens = {code: tokens[code] for code in by_use(tokens)}
    vocabulary = tokenizer.entry(spellings.values())
    card = ModelCard(
        architecture=architecture,
        **_languages(folder, tokens, tokenizer.ids),
        source_vocabulary=vocabulary,
        target_vocabulary=vocabulary,
        start_id=folder.generation.get("decoder_start_token_id", config["eos_token_id"]),
        end_id=config["eos_token_id"],
        max_length=config["max_position_embeddings"],
        search=search_defaults(folder.generation),
        licence=licence,
    )
    return Exportable(card, network, tokenizer.files())


def _languages(folder: Folder, tokens: dict[str, str], ids: dict[str, int]) -> LanguageFields:
    settings, generation = folder.settings("tokenizer_config.json"), folder.generation
    start = generation.get("decoder_start_token_id")
    is_first_mbart = start in map(ids.get, tokens.values()) or _has_first_mbarts_tokenizer(folder)
    if is_first_mbart:
        sources = {code: LanguageTokens(last=token) for code, token in tokens.items()}
        targets = {code: LanguageTokens(start=token) for code, token in tokens.items()}
    else:
        sources = {code: LanguageTokens(token=token) for code, token in tokens.items()}
        targets = {code: LanguageTokens(forced=token) for code, token in tokens.items()}
    if not tokens or folder.name.endswith(_ONLY_PRETRAINED):
        cause = "it was only pretrained" if tokens else "its tokenizer has no language tokens"
        return language_fields(folder, {}, {}, (sources, targets), cause)
    # A model that was tuned for one target names it in its settings.
    fixed = start if is_first_mbart else generation.get("forced_bos_token_id")
    own_targets = {code: targets[code] for code, token in tokens.items() if ids[token] == fixed}
    own_sources = sources
    if is_first_mbart or "one-to-many" in folder.name:
        named = settings.get("src_lang") if is_first_mbart else None
        own_sources = {c: sources[c] for c, token in tokens.items() if token == (named or "en_XX")}
    return language_fields(folder, own_sources, own_targets or targets, (sources, targets))
