"""A checkpoint's search settings, from transformers' terms into ours."""

from collections.abc import Mapping
from typing import Any

from crossgaze_base.manifest import Direction, SearchDefaults, Summarizing

_NAMES = {
    "num_beams": "beam_size",
    "length_penalty": "length_penalty",
    "no_repeat_ngram_size": "no_repeat_ngram",
}
_USUAL_SUMMARY_LENGTH = 142


def search_defaults(settings: Mapping[str, Any]) -> SearchDefaults:
    """The length limits are ignored, since they would cut a long sentence's translation."""
    given = {ours: settings.get(theirs) for theirs, ours in _NAMES.items()}
    return SearchDefaults(**{name: value for name, value in given.items() if value is not None})


def summarizing(settings: Mapping[str, Any], direction: Direction, max_length: int) -> Summarizing:
    """transformers' lengths count the decoder's start and a forced token too."""
    forced = bool(direction.forced)
    least = (settings.get("min_length") or 0) - 1
    most = (settings.get("max_length") or _USUAL_SUMMARY_LENGTH) - 1
    return Summarizing(
        direction=direction,
        search=search_defaults(settings),
        min_tokens=max((settings.get("min_new_tokens") or least) - forced, 0),
        max_tokens=min(settings.get("max_new_tokens") or most, max_length) - forced,
        closes=settings.get("forced_eos_token_id") is not None,
    )
