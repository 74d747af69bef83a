"""BART, which summarises English, or translates the pairs that --pairs names."""

import json
from typing import Any

from crossgaze_base.errors import ModelError, one_line
from crossgaze_base.manifest import Direction, ModelCard
from crossgaze_export.readers.bart_layout import BartLayout
from crossgaze_export.readers.exportable import Exportable, Folder, read_file
from crossgaze_export.readers.generation import search_defaults, summarizing
from crossgaze_export.readers.tokenizer_files import WHOLE, TokenizerFiles

_SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]


def read_bart(folder: Folder) -> Exportable:
    config, settings = folder.config, folder.generation
    length = config["max_position_embeddings"]
    network, tokenizer = BartLayout(folder).network(), _tokenizer(folder)
    pieces = {number: piece for piece, number in tokenizer.ids.items()}
    forced = pieces.get(settings.get("forced_bos_token_id", -1))
    if settings.get("force_bos_token_to_be_generated"):  # as older configs say it
        forced = forced or "<s>"

    def direction(source: str, target: str) -> Direction:
        return Direction(source=source, target=target, token="<s>", forced=forced)

    task = (config.get("task_specific_params") or {}).get("summarization", {})
    summaries = summarizing(task | settings, direction("en", "en"), length)
    card = ModelCard(
        architecture="bart",
        directions=[direction(*pair) for pair in folder.pairs],
        summarizing=None if folder.pairs else summaries,
        source_vocabulary=tokenizer.entry(),
        target_vocabulary=tokenizer.entry(),
        start_id=settings.get("decoder_start_token_id", config["eos_token_id"]),
        end_id=config["eos_token_id"],
        max_length=length,
        search=search_defaults(settings),
        licence=folder.licence,
    )
    return Exportable(card, network, tokenizer.files())


def _tokenizer(folder: Folder) -> TokenizerFiles:
    described = folder.settings(WHOLE) or _from_merges(folder)
    # bart-large-cnn's <mask> lies beyond its embedding, and would fail any text that spells it.
    rows = folder.config["vocab_size"]
    described["added_tokens"] = [each for each in described["added_tokens"] if each["id"] < rows]
    return TokenizerFiles.described(described)


def _from_merges(folder: Folder) -> dict[str, Any]:
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers

    files = [folder.path / name for name in ("vocab.json", "merges.txt")]
    for path in files:
        read_file(path)  # its error names the file that is missing
    try:
        tokenizer = Tokenizer(models.BPE.from_file(*map(str, files)))
    except Exception as error:  # `tokenizers` raises bare Exceptions
        raise ModelError(
            f"cannot read the tokenizer of {folder.name}: {one_line(error)}"
        ) from error
    spaced = bool(folder.settings("tokenizer_config.json").get("add_prefix_space"))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=spaced)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(_SPECIAL)
    return dict(json.loads(tokenizer.to_str()))
