"""The loaded models and their scheduler: what both the Python API and the service call."""

from crossgaze.catalog.loaded import ServedModel
from crossgaze.catalog.routing import Catalog
from crossgaze.engine.scheduler import Scheduler
from crossgaze.pipeline.aligning import align
from crossgaze.pipeline.budget import CellBudget
from crossgaze.pipeline.inspecting import inspect
from crossgaze.pipeline.jobs import Listener
from crossgaze.pipeline.translating import translate
from crossgaze.requests import AlignRequest, AttentionRequest, TranslateRequest
from crossgaze.results import AlignResult, AttentionResult, Translation

_SAMPLE_PAIRS = 10


class Pipeline:
    def __init__(self, models: list[ServedModel], workers: int) -> None:
        self.catalog = Catalog(models)
        self.scheduler = Scheduler(workers)

    def translate(
        self,
        request: TranslateRequest,
        listener: Listener | None = None,
        max_cells: int | None = None,
    ) -> list[Translation]:
        """`listener` hears each sentence as soon as it and all before it are done."""
        return translate(self.scheduler, self.catalog, request, CellBudget(max_cells), listener)

    def attention(self, request: AttentionRequest, max_cells: int | None = None) -> AttentionResult:
        budget = CellBudget(max_cells)
        budget.admit(len(request.text) + len(request.translation or ""))
        route = self.catalog.direct_route(request, request.text[:1000])
        return inspect(self.scheduler, route, request, budget)

    def align(self, request: AlignRequest) -> list[AlignResult]:
        sample = " ".join(pair.text[:100] for pair in request.pairs[:_SAMPLE_PAIRS])
        return align(self.scheduler, self.catalog.direct_route(request, sample), request)
