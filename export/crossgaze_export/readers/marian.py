"""Marian models in transformers' layout, which is how OPUS-MT is published."""

from crossgaze_base.manifest import ModelCard, VocabularyFiles
from crossgaze_export.readers.bart_layout import BartLayout
from crossgaze_export.readers.exportable import Exportable, Folder, read_file
from crossgaze_export.readers.generation import search_defaults
from crossgaze_export.readers.marian_languages import language_tokens, marian_languages


def read_marian(folder: Folder) -> Exportable:
    config, settings = folder.config, folder.settings("tokenizer_config.json")
    target_ids = "target_vocab.json" if settings.get("separate_vocabs") else "vocab.json"
    names = ("source.spm", "target.spm", "vocab.json", target_ids)
    files = {each: read_file(folder.path / each) for each in names}
    tokens = language_tokens(folder)
    controls = ["<s>", "</s>", "<pad>", *tokens]
    start_id = config.get("decoder_start_token_id")
    card = ModelCard(
        architecture="marian",
        **marian_languages(folder, settings, tokens),
        source_vocabulary=VocabularyFiles(
            tokenizer="source.spm", ids="vocab.json", controls=controls
        ),
        target_vocabulary=VocabularyFiles(
            tokenizer="target.spm", ids=target_ids, controls=controls
        ),
        start_id=config["pad_token_id"] if start_id is None else start_id,
        end_id=config["eos_token_id"],
        max_length=config["max_position_embeddings"],
        search=search_defaults(folder.generation),
        licence=folder.licence,
    )
    return Exportable(card, BartLayout(folder).network(), files)
