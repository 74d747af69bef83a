"""Learn SentencePiece vocabularies."""

import io

from sentencepiece import SentencePieceTrainer

from crossgaze_base.errors import CrossgazeError, one_line
from crossgaze_models.config import END_ID, PAD_ID, START_ID, UNKNOWN_ID, TokenizerConfig
from crossgaze_models.training.corpus import Pair

_MAX_SENTENCES = 2_000_000


def learn_tokenizers(pairs: list[Pair], config: TokenizerConfig) -> tuple[bytes, bytes]:
    sample = pairs[:: len(pairs) // _MAX_SENTENCES + 1]
    sources, targets = [pair.source for pair in sample], [pair.target for pair in sample]
    try:
        if config.joint:
            joint = _learn(sources + targets, config.target_size)
            return joint, joint
        return _learn(sources, config.source_size), _learn(targets, config.target_size)
    except RuntimeError as error:
        cause = one_line(error)
        raise CrossgazeError(f"cannot learn a vocabulary from this corpus: {cause}") from error


def _learn(sentences: list[str], size: int) -> bytes:
    text = "".join(sentences)
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(sentences),
        model_writer=model,
        model_type="bpe",
        # Every character gets a piece, and a small corpus may not fill the vocabulary.
        vocab_size=max(size, len(set(text)) + 8),
        hard_vocab_limit=False,
        character_coverage=1.0,
        max_sentence_length=1 << 16,
        # The default would turn Chinese punctuation into ASCII.
        normalization_rule_name="identity",
        # A script without spaces has no word starts to mark.
        add_dummy_prefix=text.count(" ") > len(text) / 50,
        pad_id=PAD_ID,
        unk_id=UNKNOWN_ID,
        bos_id=START_ID,
        eos_id=END_ID,
        minloglevel=2,
    )
    return model.getvalue()
