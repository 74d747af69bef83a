"""The comparison itself: it lets additions pass, and nothing else."""

import pytest

from tests.promises.compatibility import breaks
from tests.promises.shapes import input_facts, output_facts

TEXT, COUNT = {"type": "string"}, {"type": "integer"}


def record(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def changes(describe, old, new):
    return breaks(describe("body", old, {}), describe("body", new, {}))


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        (record(a=TEXT), record(a=TEXT, b=TEXT)),
        (record(["a"], a=TEXT), record(a=TEXT)),
        (COUNT, {"type": "number"}),
        (COUNT, {"anyOf": [COUNT, TEXT]}),
        (COUNT | {"maximum": 4}, COUNT | {"maximum": 5}),
        (COUNT | {"minimum": 1}, COUNT),
        (TEXT | {"enum": ["a"]}, TEXT | {"enum": ["a", "b"]}),
        (TEXT | {"enum": ["a"]}, TEXT),
        (TEXT | {"pattern": "a+"}, TEXT),
    ],
)
def test_a_request_may_widen_and_not_narrow(narrow, wide):
    assert not changes(input_facts, narrow, wide)
    assert changes(input_facts, wide, narrow)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (record(a=TEXT), record(a=TEXT, b=TEXT)),
        (record(a=TEXT), record(["a"], a=TEXT)),
        ({"anyOf": [TEXT, {"type": "null"}]}, TEXT),
        (TEXT | {"enum": ["a"]}, TEXT | {"enum": ["a", "b"]}),
    ],
)
def test_a_reply_may_promise_more_and_not_less(old, new):
    assert not changes(output_facts, old, new)
    assert changes(output_facts, new, old)


def test_a_changed_default_is_a_break():
    found = changes(input_facts, COUNT | {"default": 1}, COUNT | {"default": 2})
    assert found == ["body: default was 1, and is 2"]


def test_a_positional_parameter_may_be_added_at_the_end_alone():
    released = {"f()": {"order": ["a"]}}
    assert not breaks(released, {"f()": {"order": ["a", "b"]}})
    assert breaks(released, {"f()": {"order": ["b", "a"]}})


def test_the_name_of_a_schema_is_no_fact():
    behind_a_name = input_facts("body", {"$ref": "#/Name"}, {"Name": record(a=TEXT)})
    assert behind_a_name == input_facts("body", record(a=TEXT), {})
