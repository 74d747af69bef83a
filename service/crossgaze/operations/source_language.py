"""Choose the route for a text or a file. No other place decides what language one is in."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from crossgaze.catalog.routing import Route
from crossgaze.pipeline.plan import Languages, Plan
from crossgaze.text.document import Document
from crossgaze.text.language.detection import detect
from crossgaze.text.language.scripts import script_of, share_in
from crossgaze.text.preprocess.detection_sample import prose_of, sample_of
from crossgaze_base.languages import fit


@dataclass(frozen=True)
class SourceLanguage:
    """What language a text or a file is in, and the route that it takes."""

    route: Route
    is_target: bool = False  # it is in the target language already, and is returned unchanged
    detected: str | None = None  # the language that it seems to be in, if that is not the route's
    is_partly_parsed: bool = False  # it is long markup, whose rest may still have a syntax error

    @property
    def code(self) -> str:
        return self.route.target if self.is_target else self.route.source

    def warning(self, subject: str) -> str | None:
        """The message of a `wrong_language` warning, if no route is for its language."""
        if self.is_target or not self.detected:
            return None
        return (
            f"the {subject} seems to be in {self.detected}, which no model here translates to "
            f"{self.route.target}; it was read as {self.route.source}"
        )


def source_language(
    plan: Plan,
    documents: Callable[[], Iterable[Document]],
    *,
    is_markup: bool,
    declared: str | None = None,
) -> SourceLanguage:
    """Detect the language, unless the caller names it, or the file has `declared` a served one.

    The start of markup is parsed in either case, so that a syntax error there shows at once.
    """
    languages = plan.languages
    if (
        declared
        and languages.detect
        and (own := [each for each in languages.routes if fit(declared, each.source)])
    ):
        languages = Languages(languages.target, own, detect=False)
    must_translate = plan.text_format.raw or bool(plan.decoding.prefix)
    is_known = not languages.detect or (must_translate and len(languages.routes) == 1)
    if is_known and not is_markup and len(languages.routes) == 1:
        return SourceLanguage(languages.routes[0])
    sample = sample_of(documents())
    if is_known:
        choice = SourceLanguage(_by_script(languages, sample.text))
    else:
        choice = _detected(languages, sample.text, prefer_direct=plan.attention)
    if choice.detected and not sample.is_whole:
        sample = sample_of(documents(), thorough=True)  # a few excerpts are too little to go by
        choice = _detected(languages, sample.text, prefer_direct=plan.attention)
    if must_translate:
        choice = SourceLanguage(choice.route)
    return replace(choice, is_partly_parsed=is_markup and not sample.is_complete)


def direct_route(languages: Languages, sample: str) -> Route:
    """Choose a route of one model, for an operation that shows that model's own attention."""
    route = languages.routes[0]
    if len(languages.routes) > 1:
        route = _detected(languages, sample, prefer_direct=True).route
    route.require_direct("target")
    return route


def _by_script(languages: Languages, sample: str) -> Route:
    """A language that is known may still have a model for each of its scripts."""
    if len(languages.routes) == 1:
        return languages.routes[0]
    prose = prose_of(sample)
    return max(languages.routes, key=lambda route: share_in(prose, script_of(route.source)))


def _detected(languages: Languages, sample: str, *, prefer_direct: bool) -> SourceLanguage:
    """With `prefer_direct`, a route through English is taken only if no direct one fits."""
    prose, target = prose_of(sample), languages.target
    routes = {route.source: route for route in languages.routes}
    direct = [source for source, route in routes.items() if route.is_direct]
    if prefer_direct and direct and not (found := detect(prose, direct, target)).other:
        return SourceLanguage(routes[found.source])
    found = detect(prose, list(routes), target)
    if found.other == target:
        return SourceLanguage(languages.routes[0], is_target=True, detected=target)
    return SourceLanguage(routes[found.source], detected=found.other)
