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
class Choice:
    route: Route
    is_in_target: bool = False  # so it is returned as it is
    unserved: str | None = None  # the language that it seems to be in, though no route has it
    may_have_faults: bool = False  # it is markup, and too long to have been read to its end

    @property
    def source(self) -> str:
        return self.route.target if self.is_in_target else self.route.source

    def doubt(self, subject: str) -> str | None:
        """The message of a `wrong_language` warning, if one is due."""
        return self.unserved and (
            f"the {subject} seems to be in {self.unserved}, which no model here translates to "
            f"{self.route.target}; it was read as {self.route.source}"
        )


def choose(
    plan: Plan,
    documents: Callable[[], Iterable[Document]],
    *,
    is_markup: bool,
    declared: str | None = None,
) -> Choice:
    """Markup is read even if its language is known, so that a fault in it shows at once.

    The language that a file has `declared` is taken, if the caller named none and it is served.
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
        return Choice(languages.routes[0])
    sample = sample_of(documents())
    if is_known:
        choice = Choice(_by_script(languages, sample.text))
    else:
        choice = _detected(languages, sample.text, prefer_direct=plan.attention)
    if (choice.is_in_target or choice.unserved) and not sample.is_whole:
        sample = sample_of(documents(), thorough=True)  # too grave to say of a few excerpts
        choice = _detected(languages, sample.text, prefer_direct=plan.attention)
    if must_translate:
        choice = Choice(choice.route)
    return replace(choice, may_have_faults=is_markup and not sample.is_complete)


def direct_route(languages: Languages, sample: str) -> Route:
    """For what needs one model's own attention."""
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


def _detected(languages: Languages, sample: str, *, prefer_direct: bool) -> Choice:
    """Where a route through English would be refused, a mere guess must not take it."""
    prose, target = prose_of(sample), languages.target
    routes = {route.source: route for route in languages.routes}
    direct = [source for source, route in routes.items() if route.is_direct]
    if prefer_direct and direct and not (found := detect(prose, direct, target)).other:
        return Choice(routes[found.source])
    found = detect(prose, list(routes), target)
    if found.other == target:
        return Choice(languages.routes[0], is_in_target=True)
    return Choice(routes[found.source], unserved=found.other)
