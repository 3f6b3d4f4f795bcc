"""Checking the values that Python code passes to a call."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeVar

from clsim.engine.commands import events_in
from clsim.errors import InputError, Place, suggest
from clsim.model.compiler import explain
from clsim.model.expressions import Kind
from clsim.model.steps import Kernel
from clsim.model.terms import FAULTS

T = TypeVar("T")


def converted(value: Any, kind: Kind[T], place: Place) -> T:
    """A number, a list or a NumPy value as the kind of value that a call takes."""
    try:
        return kind.convert(_plain(value))
    except FAULTS as fault:
        raise explain(fault, place) from None


def checked_arguments(kernel: Kernel, args: Mapping[str, Any], place: Place) -> dict[str, Any]:
    """A kernel's arguments: as they are for a Python body, and checked and converted for a body of steps."""
    if not isinstance(args, Mapping):
        raise InputError(f"args takes a mapping of names to values, but found {args!r}", place)
    if kernel.function:
        return dict(args)
    given: dict[str, Any] = {}
    for name, value in args.items():
        if name not in kernel.arguments:
            hint = suggest(name, kernel.arguments) or f"Declare it under kernels.{kernel.name}.args."
            raise InputError(f"'{kernel.name}' has no argument '{name}'", place, hint)
        events = events_in({name: value})
        given[name] = events if events or name in kernel.event_args else _plain(value)
    kernel.require(given, place)
    return given


def _plain(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    return tuple(map(_plain, value)) if isinstance(value, list | tuple) else value
