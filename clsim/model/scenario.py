"""A scenario: a program, and the device that it runs on."""

from __future__ import annotations

import dataclasses
import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from clsim.errors import InputError, Place, suggest
from clsim.files.nodes import Node
from clsim.model import expressions as kinds
from clsim.model import grammar
from clsim.model.device import Device, check_format
from clsim.model.expressions import Expr, expression, fixed, literal
from clsim.model.measured_on import MeasuredOn, read_measured_on
from clsim.model.params import names_in, read_params
from clsim.model.scope import Scope, Tables, Usage, check_name
from clsim.model.signatures import declared_arguments, find_signatures
from clsim.model.step_reader import Program, StepReader
from clsim.model.steps import Arrivals, CountedWork, Kernel, KernelCall, Step, walk


class HostQueue(NamedTuple):
    out_of_order: bool = False
    auto_flush: bool = True


class DeviceQueue(NamedTuple):
    place: Place
    size: int | None = None
    profiling: bool = True


class BuildOptions(NamedTuple):
    debug: bool = False
    uniform_work_group_size: bool = False


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Scenario:
    """Made by `clsim.load`. Of its attributes, `name` and `device` are public."""

    name: str
    device: Device
    params: dict[str, Expr[Any]]
    kernels: dict[str, Kernel]
    queues: dict[str, HostQueue]
    device_queues: dict[str, DeviceQueue]
    build_options: BuildOptions
    host: tuple[Step, ...]
    usage: Usage
    #: What it was built from: the document, and the folder that its paths start at.
    document: Node
    folder: Path
    #: The keys that were changed after it was read, as by `--set`.
    settings: Mapping[str, Node] = dataclasses.field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Scenario {self.name!r} on {self.device.name!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # Closures do not pickle. The tables travel along, since a worker may not see the files.
        arguments = self.document, self.name, self.device, self.folder, self.usage.tables
        return build_scenario, arguments, {"settings": self.settings}

    @property
    def is_random(self) -> bool:
        """Whether the seed can matter."""
        return self.usage.draws or self.device.is_random or any(k.function for k in self.kernels.values())

    @property
    def files(self) -> list[str]:
        """Every file that went into it."""
        own = [self.document.place.file, *self.device.files, *(file for file, _ in self.usage.tables)]
        return [file for file in dict.fromkeys(own) if file]

    @property
    def table_warnings(self) -> list[str]:
        """What is doubtful in the tables that it and its device read."""
        columns = (self.usage.tables | self.device.tables).values()
        return list(dict.fromkeys(column.warning for column, _ in columns if column.warning))

    @property
    def measured_on(self) -> MeasuredOn:
        return read_measured_on(self.document)

    @property
    def what_if_warnings(self) -> list[str]:
        """Where its device differs from the one that its times were measured on, in a way that they cannot follow."""
        timed = [
            name
            for name, kernel in self.kernels.items()
            if not any(isinstance(step, CountedWork) for step in kernel.steps)
        ]
        return self.measured_on.warnings_on(self.device, timed)

    def fingerprint(self) -> str:
        """Equal for scenarios with the same content, wherever their files lie. Python bodies count by identity."""
        program = {key: value for key, value in self.document.plain().items() if key != "device"}
        tables = [(name, table) for (_, name), table in (self.usage.tables | self.device.tables).items()]
        content = self.name, program, sorted(self.device.settings().items()), tables
        return hashlib.sha256(repr(content).encode(errors="replace")).hexdigest()


def build_scenario(document: Node, name: str, device: Device, folder: Path, tables: Tables | None = None) -> Scenario:
    fields = document.fields(grammar.SCENARIO)
    check_format(fields.get("format"), grammar.FORMAT)

    def section(key: str) -> Node:
        return fields.get(key) or Node(None, document.place._replace(key=key))

    if not section("host").items():
        raise section("host").error("the scenario has no host steps", "Add 'host:' with an enqueue_kernel step.")
    kernels = {name: node.fields(grammar.KERNEL) for name, node in section("kernels").named().items()}
    queue_nodes = section("queues").named_or_listed() or {"main": Node(None, document.place)}
    device_queue_nodes = fields.get("device_queues", Node.of(["default"], document.place)).named_or_listed()

    scope = Scope(folder, [*kernels, *queue_nodes, *device_queue_nodes], dict(tables or {}))
    params = read_params(section("params"), scope)
    scope.usage.names |= {("", name) for name in names_in(section("device")) & params.keys()}
    queues = {name: HostQueue(**_switches(node, grammar.HOST_QUEUE, scope)) for name, node in queue_nodes.items()}
    device_queues = {name: _device_queue(node, scope) for name, node in device_queue_nodes.items()}
    options = BuildOptions(**_switches(section("build_options"), grammar.BUILD_OPTIONS, scope))

    program = Program(find_signatures(kernels, section("host")), queues, device_queues)
    places = {name: node.place for name, node in section("kernels").named().items()}
    program.learnt = True
    while program.learnt:
        program.learnt, program.calls = False, []
        host = StepReader(program, scope.inner()).steps(section("host"), "host")
        built = {name: _kernel(name, places[name], kernel, program, scope) for name, kernel in kernels.items()}
    for call in program.calls:
        if not call.kernel.varies:
            _check_arguments(call, built[call.kernel.value], kernels[call.kernel.value], scope.usage)
    _check_arrival_names(host)
    return Scenario(name, device, params, built, queues, device_queues, options, host, scope.usage, document, folder)


def _switches(node: Node, keys: Mapping[str, str], scope: Scope) -> dict[str, bool]:
    return {key: fixed(value, kinds.TRUTH, scope) for key, value in node.fields(keys).items()}


def _device_queue(node: Node, scope: Scope) -> DeviceQueue:
    fields = node.fields(grammar.DEVICE_QUEUE)
    size = fixed(fields["size"], kinds.SIZE, scope) if "size" in fields else None
    profiling = fixed(fields["profiling"], kinds.TRUTH, scope) if "profiling" in fields else True
    return DeviceQueue(fields.get("size", node).place, size, profiling)


def _kernel(name: str, place: Place, fields: dict[str, Node], program: Program, outer: Scope) -> Kernel:
    scope, signature = outer.inner(name), program.signatures[name]
    defaults = []
    for key, node in declared_arguments(fields).items():
        check_name(key, node.place)
        if node.value is not None and not signature[key].is_event:
            defaults.append((key, value := expression(node, kinds.ANY, scope, f"{name}/args/{key}")))
            program.learnt |= signature[key].learn(value.term, node)
    for key, argument in signature.items():
        if not argument.is_event:
            scope.argument(key, argument.unit, argument.drawn)
    events = frozenset(key for key, argument in signature.items() if argument.is_event)
    local_memory = literal(0, kinds.SIZE)
    if "local_memory" in fields:
        local_memory = expression(fields["local_memory"], kinds.SIZE, scope, f"{name}/local_memory")
    scale = fixed(fields["scale"], kinds.AMOUNT, outer) if "scale" in fields else 1
    registers = fixed(fields["registers"], kinds.COUNT, outer) if "registers" in fields else None
    body = fields.get("body", Node(None, place))
    function = body.value if callable(body.value) else None
    steps = () if function else StepReader(program, scope, events).steps(body, name)
    optional = events.union(dict(defaults))
    arguments = {key: key not in optional and (name, key) in scope.usage.names for key in signature}
    return Kernel(name, place, tuple(defaults), arguments, events, local_memory, registers, scale, steps, function)


def _check_arguments(call: KernelCall, kernel: Kernel, fields: dict[str, Node], usage: Usage) -> None:
    declared, given = declared_arguments(fields), dict(call.args)
    for name, value in given.items():
        if declared and name not in declared and (kernel.name, name) not in usage.names:
            raise value.node.error(f"'{kernel.name}' has no argument '{name}'", suggest(name, declared))
    kernel.require(given, call.kernel.place)


def _check_arrival_names(host: tuple[Step, ...]) -> None:
    seen: set[str] = set()
    for step in walk(host):
        if isinstance(step, Arrivals):
            if step.name in seen:
                raise InputError(f"two arrivals steps are named '{step.name}'", step.place)
            seen.add(step.name)
