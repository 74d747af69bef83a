"""One request or job of a tenant: its memory, its limits and its count of characters."""

from dataclasses import replace
from typing import IO, Any

from crossgaze.api.monitoring.metrics import Metrics
from crossgaze.api.tenants.directory import Tenant
from crossgaze.api.tenants.usage_meter import Charge, UsageMeter
from crossgaze.limits import Limits
from crossgaze.results import TranslatedFile, Translation


class Caller:
    """A tenant's way to the translator. Its methods block, so routes call them inside `run`."""

    def __init__(self, tenant: Tenant, limits: Limits, meter: UsageMeter, metrics: Metrics) -> None:
        self.tenant, self.owner, self.translator = tenant, tenant.owner, tenant.translator
        self._charge, self._metrics = Charge(meter, tenant), metrics
        self.limits = replace(limits, quota=self._charge)

    def translate(self, texts: list[str], **fields: Any) -> list[Translation]:
        results = self.translator.translate(texts, limits=self.limits, **fields)
        self._metrics.count_warnings(each.code for result in results for each in result.warnings)
        return results

    def translate_file(self, file: IO[bytes], **fields: Any) -> TranslatedFile:
        done = self.translator.translate_file(file, limits=self.limits, **fields)
        self._metrics.count_warnings(each.code for each in done.warnings)
        return done

    def settle(self, *, is_delivered: bool) -> int:
        """Gives the characters that are counted, which are none unless the caller was served."""
        characters = self._charge.settle(is_delivered=is_delivered)
        self._metrics.count_characters(self.tenant.name, characters)
        return characters
