"""Errors that callers can tell apart. Each derives from CrossgazeError."""

from collections.abc import Mapping

from crossgaze_base.errors import CrossgazeError as CrossgazeError
from crossgaze_base.errors import ModelError as ModelError


class RequestError(CrossgazeError):
    """A fault in the request. The message starts with the faulty `field`, if one is known."""

    def __init__(self, *cause: object, field: str | None = None) -> None:
        super().__init__(*([f"{field}: {cause[0]}"] if field else cause))
        self.field, self._cause = field, cause

    def with_field_names(self, field_names: Mapping[str, str]) -> str:
        """The message, with the field named as a client of another protocol knows it."""
        name = field_names.get(self.field or "")
        return f"{name}: {self._cause[0]}" if name else str(self)


class InvalidRequestError(RequestError):
    """A field has a value that cannot be honoured."""


class UnservedPairError(InvalidRequestError):
    """No model translates between the two languages."""


class OverlongPairsError(InvalidRequestError):
    """Some sentence pairs are too long for the model to align. The message is about the first."""

    pairs: Mapping[int, InvalidRequestError]  # each pair's error, by its index in the request

    @staticmethod
    def of(pairs: Mapping[int, InvalidRequestError]) -> "OverlongPairsError":
        index, first = next(iter(pairs.items()))
        error = OverlongPairsError(*first._cause, field=f"pairs.{index}.{first.field}")
        error.pairs = pairs
        return error


class UnknownModelError(RequestError):
    """The request names a model that is not on offer."""


class LimitError(RequestError):
    """A request is larger than the operator allows."""

    def __init__(self, cause: str, setting: str, remedy: str, field: str | None = None) -> None:
        super().__init__(f"{cause} ({setting_names(setting)}); {remedy}", field=field)


class ModelUnavailableError(ModelError):
    """A model that the request needs cannot be fetched or loaded just now."""


class DeviceError(CrossgazeError):
    """The device that was asked for cannot be used."""


class InferenceError(CrossgazeError):
    """The model failed on a sentence."""


class CancelledError(CrossgazeError):
    """The caller went away, or the translator was closed."""


class OverloadedError(CrossgazeError):
    """The service has no room for another request just now."""


class SlowUploadError(CrossgazeError):
    """A request's body did not arrive in time."""


class NotStoredError(CrossgazeError):
    """The caller has no such glossary or document."""


class NotFinishedError(CrossgazeError):
    """A document has no translation, or none yet."""


class StoreUnavailableError(CrossgazeError):
    """The database cannot be used just now."""


class StoreFullError(CrossgazeError):
    """The store holds as much as the operator allows."""

    def __init__(self, limit: str, setting: str, what: str) -> None:
        super().__init__(
            f"the limit of {limit} is reached ({setting_names(setting)}); delete {what}"
        )


class DiskFullError(CrossgazeError):
    """The disk that holds the store has no room for more."""

    def __str__(self) -> str:
        return "the store's disk is full; delete files or glossaries, or wait for some to expire"


class QuotaExceededError(CrossgazeError):
    """A tenant would have more characters translated this month than the operator allows."""

    def __init__(self, cause: str, seconds_left: int) -> None:
        super().__init__(cause)
        self.seconds_left = seconds_left  # until the quota starts again next month


class MissingKeyError(CrossgazeError):
    """The service demands an API key."""


class WrongKeyError(CrossgazeError):
    """The API key is none of the service's."""


def setting_names(setting: str) -> str:
    return f"--{setting.replace('_', '-')} or CROSSGAZE_{setting.upper()}"
