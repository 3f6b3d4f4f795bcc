"""Each summary has the fields that its type names, and no others. Descriptions rely on that."""

import json
import types
import typing

import pytest
from html_pages import family, measurements

import clsim
from clsim.studies.comparing.summary_types import CalibrationSummary, ComparisonSummary, ValidationSummary
from clsim.studies.explaining.summary_types import ExplanationSummary


def mismatches(value, kind, path="summary"):
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if typing.is_typeddict(kind) and isinstance(value, dict):
        fields = typing.get_type_hints(kind)
        yield from (f"{path}.{name}" for name in (value.keys() - fields) | (kind.__required_keys__ - value.keys()))
        for name in value.keys() & fields:
            yield from mismatches(value[name], fields[name], f"{path}.{name}")
    elif origin in (typing.Union, types.UnionType):
        yield from min((list(mismatches(value, each, path)) for each in arguments), key=len)
    elif origin in (list, dict) and isinstance(value, origin):
        for each in value.values() if origin is dict else value:
            yield from mismatches(each, arguments[-1], f"{path}[]")
    elif kind is not typing.Any and type(value) not in {float: (int, float)}.get(kind, (kind,)):
        yield f"{path} is {value!r}"


STUDIES = {
    ComparisonSummary: lambda measured: clsim.compare(family(), measured, max_slowdown=0.5),
    ValidationSummary: lambda measured: clsim.validate(family(), measured),
    CalibrationSummary: lambda measured: clsim.calibrate(family(), measured, fit="latency.enqueue", jobs=1),
    ExplanationSummary: lambda _: clsim.explain(family(), jobs=1),
}


@pytest.mark.parametrize("kind", STUDIES, ids=lambda kind: kind.__name__)
def test_a_summary_is_as_its_type_says(kind, tmp_path):
    summary = json.loads(json.dumps(STUDIES[kind](measurements(tmp_path, parent=(13, 20), child=(5, 5))).summary))
    assert list(mismatches(summary, kind)) == []
    assert list(mismatches(summary | {"warnings": [1]}, kind)) == ["summary.warnings[] is 1"]
