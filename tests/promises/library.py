"""Facts about the Python API. A nested result type is named by the way to it: its name is free."""

import dataclasses
import inspect
from inspect import Parameter

import numpy as np
from pydantic import BaseModel

import crossgaze
from tests.promises.calls import FULL_CALLS, LEAST_CALLS

_HOOKS = ("__enter__", "__exit__", "_repr_svg_")
_WAYS_TO_PASS = {
    Parameter.POSITIONAL_ONLY: ["position"],
    Parameter.POSITIONAL_OR_KEYWORD: ["position", "keyword"],
    Parameter.KEYWORD_ONLY: ["keyword"],
}


def library_facts(bundle):
    facts = {}
    for name in crossgaze.__all__:
        member = getattr(crossgaze, name)
        facts[name] = {}
        if inspect.isclass(member):
            facts[name] = {"bases": _public_bases(member)}
            facts |= _class_facts(name, member)
        elif callable(member):
            facts |= _signature_facts(name, inspect.signature(member))
    with crossgaze.Translator(bundle, device="cpu", threads=1) as translator:
        facts |= _result_facts("Translator.models value", [translator.models])
        facts |= _call_facts(translator)
        facts |= _mistake_facts(translator, bundle)
    return facts


def _public_bases(kind):
    public = [name for name in crossgaze.__all__ if getattr(crossgaze, name) in kind.__mro__[1:]]
    return public + [base.__name__ for base in kind.__mro__ if base.__module__ == "builtins"]


def _class_facts(path, kind):
    facts = {}
    if not issubclass(kind, BaseException):
        facts |= _signature_facts(path, inspect.signature(kind))
    own = [base for base in reversed(kind.__mro__) if base.__module__.startswith("crossgaze")]
    for name, member in {name: each for base in own for name, each in vars(base).items()}.items():
        if name.startswith("_") and name not in _HOOKS:
            continue
        if isinstance(member, property):
            facts[f"{path}.{name}"] = {}
        elif inspect.isfunction(member) and name in _HOOKS:
            facts[f"{path}.{name}()"] = {}
        elif inspect.isfunction(member):
            facts |= _signature_facts(f"{path}.{name}", inspect.signature(member))
    return facts


def _signature_facts(path, signature):
    parameters = [each for each in signature.parameters.values() if each.name != "self"]
    named = [each for each in parameters if each.kind in _WAYS_TO_PASS]
    order = [each.name for each in named if each.kind != Parameter.KEYWORD_ONLY]
    order += ["*" for each in parameters if each.kind == Parameter.VAR_POSITIONAL]
    required = [each.name for each in named if each.default is Parameter.empty]
    facts = {f"{path}()": {"order": order, "requires": required}}
    for each in named:
        default = {} if each.name in required else {"default": repr(each.default)}
        facts[f"{path}({each.name})"] = {"passed_by": _WAYS_TO_PASS[each.kind], **default}
    return facts


def _call_facts(translator):
    facts = {}
    for method, fields in FULL_CALLS.items():
        if not (call := getattr(translator, method, None)):
            continue  # reported as gone
        for label, given in {"least": LEAST_CALLS[method], "full": fields}.items():
            outcome = _outcome(call, **given)
            facts[f"Translator.{method} {label} call"] = {
                "has": sorted(given),
                "is": _name(outcome),
            }
            if label == "full":
                facts |= _result_facts(f"Translator.{method} result", [outcome])
    return facts


def _mistake_facts(translator, bundle):
    """Which error each mistake raises, and which type each form of an argument gives."""
    pair, text, new = ("Hello.", "Hallo."), "Hello.", crossgaze.Translator
    outcomes = {
        "a list of texts": lambda: translator.translate([text], target="de"),
        "a tuple for a pair": lambda: translator.align(pair, target="de"),
        "a dict for a pair": lambda: translator.align(
            {"text": text, "translation": text}, target="de"
        ),
        "triples for heads": lambda: translator.align([pair], target="de", heads=[(0, 1, 0)]),
        "an unknown field": lambda: translator.translate(text, target="de", no_such_field=1),
        "an unserved pair": lambda: translator.translate(text, source="en", target="ja"),
        "an unknown model": lambda: translator.translate(text, target="de", model="absent"),
        "a missing folder": lambda: new(bundle / "absent"),
        "an unknown precision": lambda: new(bundle, precision="int3"),
        "another precision than the bundle's": lambda: new(bundle, precision="int8"),
    }
    return {
        f"Translator given {label}": {"is": _name(_outcome(call))}
        for label, call in outcomes.items()
    }


def _outcome(call, **fields):
    try:
        return call(**fields)
    except Exception as error:  # an error is a fact like any other
        return error


def _name(value):
    """The nearest type that a program can name."""
    if isinstance(value, np.ndarray):
        return f"{value.ndim}-dimensional {value.dtype} array"
    public = {getattr(crossgaze, name): name for name in crossgaze.__all__}
    nearest = next(
        each for each in type(value).__mro__ if each in public or each.__module__ == "builtins"
    )
    return public.get(nearest, nearest.__name__)


def _result_facts(path, values):
    facts = {path: {"gives": sorted({_name(each) for each in values})}}
    if items := [item for each in values if isinstance(each, list | tuple) for item in each]:
        facts |= _result_facts(f"{path}[]", items)
    if records := [each for each in values if _field_names(each)]:
        if dataclasses.is_dataclass(records[0]) and _name(records[0]) not in crossgaze.__all__:
            facts |= _class_facts(path, type(records[0]))
        for name in _field_names(records[0]):
            facts |= _result_facts(f"{path}.{name}", [getattr(each, name) for each in records])
    return facts


def _field_names(value):
    if dataclasses.is_dataclass(value):
        return [field.name for field in dataclasses.fields(value)]
    return list(type(value).model_fields) if isinstance(value, BaseModel) else []
