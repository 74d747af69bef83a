"""Read the pretrained checkpoint that is to be fine-tuned, with the exporter's readers."""

from collections.abc import Sequence
from dataclasses import dataclass

from crossgaze.catalog.cache.bundles import checkpoint_folder, content_hash
from crossgaze.catalog.published.opus_mt import with_named_tokens
from crossgaze.catalog.routing import Router
from crossgaze.catalog.sources import resolve
from crossgaze.catalog.special_tokens import SpecialTokens
from crossgaze.errors import ModelError, UnservedPairError
from crossgaze.text.preprocess.vocabulary import Vocabulary
from crossgaze_export.readers.exportable import read_json
from crossgaze_export.readers.families import read_checkpoint
from crossgaze_export.readers.firefox import UNWRITTEN, own_pair
from crossgaze_models.checkpoint import CHECKPOINT
from crossgaze_models.finetuning.inputs import FIREFOX, LEARNING_RATES, Pretrained
from crossgaze_models.finetuning.provenance import Origin
from crossgaze_models.firefox.folder import FirefoxFolder

_FAMILIES = "fine-tuning takes a Firefox, T5, Marian, M2M100 or NLLB checkpoint"


@dataclass(frozen=True)
class BaseCheckpoint:
    pretrained: Pretrained
    special_tokens: SpecialTokens
    vocabularies: tuple[Vocabulary, Vocabulary]


def read_base_checkpoint(
    model: str, source: str, target: str, offline: bool, firefox_registry: str | None = None
) -> BaseCheckpoint:
    named = resolve(model, firefox_registry)
    if named.kind == "bundle":
        raise ModelError(f"{model} is a bundle; name the checkpoint that it was exported from")
    folder = checkpoint_folder(named, offline)
    if (folder / CHECKPOINT).is_file():
        raise ModelError(f"{model} was made by crossgaze train, and {_FAMILIES}")
    firefox, known_pairs = FirefoxFolder.of(folder), named.known_pairs
    if firefox and not (known_pairs or own_pair(firefox)):
        known_pairs = [(source, target)]  # a Firefox model has one direction, so trust the user
    checkpoint = read_checkpoint(folder, named.name, [], known_pairs)
    card, dimensions = with_named_tokens(checkpoint.card), checkpoint.network.dimensions
    family = FIREFOX if firefox else read_json(folder / "config.json")["model_type"]
    if family not in LEARNING_RATES:
        raise ModelError(f"{model} has the architecture {family}, and {_FAMILIES}")
    if not (direction := card.direction(source, target)):
        # This raises an error that lists the model's pairs, unless it can pivot through English.
        Router({named.name: card.languages}).routes(source, target, named.name)
        raise UnservedPairError(f"{model} does not translate from {source} to {target} directly")
    vocabularies = Vocabulary.both(card, checkpoint.files)
    special_tokens = SpecialTokens.of(named.name, card, direction, *vocabularies)

    def decode(ids: Sequence[int]) -> str:
        return vocabularies[1].decode(ids).text

    origin = Origin(
        model=str(named) if named.kind in ("hub", "firefox") else named.name,
        digest=content_hash(folder),
        source=direction.source,
        target=direction.target,
        credit=card.credit,
        licence=card.licence,
    )
    ids = range(dimensions.vocabulary) if firefox else ()
    suppressed_ids = [each for each in ids if UNWRITTEN.fullmatch(vocabularies[1].piece(each))]
    pretrained = Pretrained(
        folder=folder,
        origin=origin,
        family=family,
        vocabulary_size=dimensions.vocabulary,
        decoder_prefix=[special_tokens.start, *special_tokens.forced],
        end=special_tokens.end,
        max_length=special_tokens.max_length,
        suppressed_ids=suppressed_ids,
        decode=decode,
    )
    return BaseCheckpoint(pretrained, special_tokens, vocabularies)
