"""Which parts of a program enqueue, and what each `enqueue_kernel` call launches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from clsim.recording.children.syntax import Block, Function, Syntax, Variable
from clsim.recording.twins import Unsupported

Range = tuple[int, int]

CAPTURE = "capture_event_profiling_info"
#: Built-in functions for which device.cl has a recording version, named with `clsim_` in front.
EVENT_CALLS = ("enqueue_marker", "create_user_event", "set_user_event_status", "retain_event", "release_event", CAPTURE)


@dataclass
class Enqueue:
    """The arguments of an `enqueue_kernel` call."""

    launch: list[Range]  # the queue, the flags and the range
    events: list[Range]  # the length of the wait list, the list and the event, or nothing
    block: Block
    variable: Variable | None  # the variable that holds the block, if it is not written in the call
    local_sizes: list[Range]


def find_block(syntax: Syntax, first: int, last: int) -> tuple[Block, Variable | None] | None:
    """The literal that an expression stands for, with the variable that was set to it. None for anything else."""
    while syntax.text(first) == "(":
        if syntax.partner[first] == last:
            first += 1
            last -= 1
        else:  # This is a cast.
            first = syntax.partner[first] + 1
    if (block := syntax.blocks.get(first)) and block.last == last:
        return block, None
    variable = syntax.variables.get(first)
    if first == last and variable and variable.initial and (found := find_block(syntax, *variable.initial)):
        return found[0], found[1] or variable
    return None


def read_enqueue(syntax: Syntax, at: int) -> Enqueue:
    """Raises `Unsupported` unless the parser understood the call that starts with this token."""
    arguments = syntax.arguments(at + 1)
    for position in (3, 6):
        if position < len(arguments) and (found := find_block(syntax, *arguments[position])):
            return Enqueue(arguments[:3], arguments[3:position], *found, arguments[position + 1 :])
    nearest = [f": {error}" for where, error in syntax.errors.items() if where <= syntax.partner[at + 1]][-1:]
    raise Unsupported(f"the parser cannot tell which block line {syntax.tokens[at].line} enqueues{''.join(nearest)}")


def calls(syntax: Syntax, name: str) -> Iterator[int]:
    """Where a built-in function is called."""
    return (at for at, token in enumerate(syntax.tokens) if token.text == name and syntax.is_call(at))


def captured_events(syntax: Syntax) -> set[Variable] | None:
    """The variables whose events the program captures, or None if it may capture any event."""
    found = set()
    for at in calls(syntax, CAPTURE):
        variable = event_variable(syntax, syntax.arguments(at + 1)[0])
        if variable is None or not _is_only_made_here(syntax, variable):
            return None
        found.add(variable)
    return found


def event_variable(syntax: Syntax, expression: Range) -> Variable | None:
    """The variable in an expression such as `done`, `&done`, `&events[k]` or `events + 1`."""
    at = expression[0]
    while syntax.text(at) in ("&", "(", "*"):
        at += 1
    variable = syntax.variables.get(at)
    is_own = variable and syntax.text(variable.statement[1]) == ";" and syntax.text(variable.at - 1) not in "*const"
    return variable if is_own else None


def _is_only_made_here(syntax: Syntax, variable: Variable) -> bool:
    """Whether every use of the variable is an argument of a built-in, so that no other event is copied into it."""
    allowed = {variable.at} if syntax.text(variable.at + 1) != "=" else set()
    for name in ("enqueue_kernel", "is_valid_event", *EVENT_CALLS):
        for at in calls(syntax, name):
            for first, last in syntax.arguments(at + 1):
                if not find_block(syntax, first, last):
                    allowed.update(range(first, last + 1))
    return all(at in allowed for at, used in syntax.variables.items() if used is variable)


class Program:
    """The units of one program, which may call each other's functions."""

    def __init__(self, units: Sequence[Syntax]) -> None:
        self._mentions: dict[str, set[str]] = {}
        self._runs: dict[str, set[str]] = {}
        self._local_bytes: dict[str, int] = {}
        #: Each kernel, with its buffers as `buffer_arguments` gives them.
        self.kernels: dict[str, str | None] = {}
        for syntax in units:
            for function in syntax.functions:
                if function.body is not None:
                    self._add_function(syntax, function, (function.body, syntax.partner[function.body]))
            for variable in set(syntax.variables.values()):
                if variable.initial and not variable.is_private:
                    self._mentions[variable.name] = _words(syntax, variable.initial)
        # A kernel that is also a child is recorded when the host launches it too, so that it has one body for both.
        children = {self.child_name(syntax, block) for syntax in units for block in syntax.blocks.values()}
        #: The functions and program-scope blocks that make a call which is recorded, at any depth.
        self.recorded = {"enqueue_kernel", *EVENT_CALLS, *(name for name in self.kernels if name in children)}
        while more := {name for name, words in self._mentions.items() if words & self.recorded} - self.recorded:
            self.recorded |= more
        self.recorded -= {"enqueue_kernel", *EVENT_CALLS}

    def child_name(self, syntax: Syntax, block: Block) -> str | None:
        """The program's function that a block calls: the last, so in `f(g(x))` it is `f`."""
        found = [at for at in _own_calls(syntax, (block.body, block.last)) if syntax.text(at) in self._runs]
        # A block with work of its own may use a helper's value, as in `out[k] = hash(k)`, and is still named by it.
        statements = [at for at in found if syntax.text(at - 1) in ("{", "}", ";", ")", "else", "return")]
        return syntax.text(max(statements or found, key=lambda at: syntax.partner[at + 1])) if found else None

    def static_local_bytes(self, syntax: Syntax, block: Block) -> int:
        """The local memory that is declared by the kernels which a block runs."""
        reached: set[str] = set()
        waiting = [syntax.text(at) for at in _own_calls(syntax, (block.body, block.last))]
        while waiting:
            if (name := waiting.pop()) not in reached:
                reached.add(name)
                waiting += self._runs.get(name, ())
        return sum(self._local_bytes.get(name, 0) for name in reached)

    def _add_function(self, syntax: Syntax, function: Function, body: Range) -> None:
        self._mentions.setdefault(function.name, set()).update(_words(syntax, body))
        self._runs.setdefault(function.name, set()).update(map(syntax.text, _own_calls(syntax, body)))
        self._local_bytes[function.name] = function.local_bytes
        if function.is_kernel:
            self.kernels[function.name] = function.buffers


def _words(syntax: Syntax, part: Range) -> set[str]:
    """The functions that this part calls, and the block variables that it uses."""
    positions = range(part[0], part[1] + 1)
    blocks = {at for at in positions if at in syntax.variables and syntax.variables[at].is_block}
    return {syntax.text(at) for at in positions if syntax.is_call(at) or at in blocks}


def _own_calls(syntax: Syntax, part: Range) -> Iterator[int]:
    """The calls in this part, without those in the blocks that it holds."""
    at = part[0]
    while at <= part[1]:
        if syntax.is_call(at):
            yield at
        at = (syntax.blocks[at].last if at in syntax.blocks else at) + 1
