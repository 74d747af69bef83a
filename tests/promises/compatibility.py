"""Which changes to a released fact would break a program. A fact is a dict of aspects."""

import math
import operator

_LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_RESTRICTIONS = ("pattern", "multipleOf", "uniqueItems")
CONSTRAINTS = (*_LOWER_BOUNDS, *_UPPER_BOUNDS, *_RESTRICTIONS)


def breaks(released, current):
    """A line for each released fact that no longer holds."""
    found = []
    for name, aspects in released.items():
        if name not in current:
            found.append(f"{name}: is gone")
            continue
        for aspect, then in aspects.items():
            if aspect not in current[name]:
                found.append(f"{name}: has lost its {aspect}")
            elif not _RULES.get(aspect, operator.eq)(then, now := current[name][aspect]):
                found.append(f"{name}: {aspect} was {then}, and is {now}")
    return found


def _accepts_as_much(then, now):
    return all(
        any(_covers(form, old, choice) for form in now)
        for old in then
        for choice in old.get("enum", [...])  # the ellipsis stands for any value
    )


def _covers(new, old, choice):
    return (
        (new["type"] == "any" or _is_a(old["type"], new["type"]))
        and ("enum" not in new or choice in new["enum"])
        and all(new.get(each, -math.inf) <= old.get(each, -math.inf) for each in _LOWER_BOUNDS)
        and all(new.get(each, math.inf) >= old.get(each, math.inf) for each in _UPPER_BOUNDS)
        and all(new.get(each) in (None, old.get(each)) for each in _RESTRICTIONS)
    )


def _is_a(kind, other):
    return kind == other or (kind, other) == ("integer", "number")


def _gives_no_other_type(then, now):
    return "any" in then or all(any(_is_a(new, old) for old in then) for new in now)


def _keeps_all(then, now):
    return all(each in now for each in then)


# An aspect that is not listed must stay equal.
_RULES = {
    "accepts": _accepts_as_much,
    "gives": _gives_no_other_type,
    "requires": lambda then, now: _keeps_all(now, then),
    "order": lambda then, now: now[: len(then)] == then,
    **dict.fromkeys(["always", "bases", "has", "passed_by", "values", "variables"], _keeps_all),
}
