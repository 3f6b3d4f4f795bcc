"""Rewriting a parsed program so that it records its calls and its work-groups, with the macros of device.cl.

Every function that makes a recorded call gets two more parameters: the recorder's buffer, and the launch that is
running. A kernel gets a third, which says where its work-groups' times go.

A block must capture its child's row, which is known only at the call. So a block that is kept in a variable is
written out again in the call, and reads copies of the values that it captured, which follow its declaration.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from clsim.recording.children import analysis
from clsim.recording.children.analysis import Enqueue, Program, Range
from clsim.recording.children.syntax import Block, Function, Syntax, Variable
from clsim.recording.twins import Unsupported

_RANGES = {"ndrange_t": "clsim_range", **{f"ndrange_{n}D": f"clsim_ndrange_{n}D" for n in (1, 2, 3)}}
_RANGE_QUERIES = ("get_kernel_sub_group_count_for_ndrange", "get_kernel_max_sub_group_size_for_ndrange")


class Site(NamedTuple):
    """An `enqueue_kernel` call in the source."""

    function: str | None  # the one that its block calls
    line: int
    local_bytes: int  # of static local memory


class _Scope(NamedTuple):
    """How the tokens at hand are to be written."""

    copies: Mapping[Variable, str]  # the variables that are read from a copy
    is_timed: bool = False  # whether `return` must pass the end of the work-group's timing
    inside: tuple[Block, ...] = ()  # the blocks of variables that are being written out


class Rewriter:
    """Rewrites one unit. Its calls are numbered by their places in `sites`, to which it adds."""

    def __init__(
        self, syntax: Syntax, program: Program, sites: list[Site], captured: set[Variable] | None, prints: bool
    ) -> None:
        """`captured` is what `analysis.captured_events` gives. Unless `prints` is set, `printf` does nothing."""
        self._prints = prints
        self._syntax = syntax
        self._program = program
        self._sites = sites
        self._captured = captured
        self._functions = {function.at: function for function in syntax.functions}
        self._enqueues = {at: analysis.read_enqueue(syntax, at) for at in analysis.calls(syntax, "enqueue_kernel")}
        # A block of the whole program has no launch to record its calls for, so it is written out at every use.
        blocks = (each for each in syntax.variables.values() if each.is_block and not each.is_private)
        self._dropped = {variable for variable in blocks if variable.name in program.recorded}
        self._dropped_statements = dict(variable.statement for variable in self._dropped)
        self._blocks = self._written_out()
        self._declared: dict[int, list[Variable]] = {}
        for variable in self._blocks:
            self._declared.setdefault(variable.statement[1], []).append(variable)
        self._renamed = self._hiding_variables()

    def text(self) -> str:
        """The whole unit. Raises `Unsupported` where it cannot be rewritten safely."""
        return self._write((0, len(self._syntax.tokens) - 1), _Scope({})) + "\n"

    def _written_out(self) -> dict[Variable, Block]:
        """The variables that are first set to a block which is enqueued, or which cannot stay where it is."""
        syntax = self._syntax
        found = {call.variable: call.block for call in self._enqueues.values() if call.variable}
        for variable in self._dropped:
            if not variable.initial or not (target := analysis.find_block(syntax, *variable.initial)):
                raise Unsupported(f"the parser cannot tell which block `{variable.name}` is")
            found[target[1] or variable] = target[0]
        for block in found.values():
            for where, error in syntax.errors.items():
                if block.first <= where <= block.last:
                    raise Unsupported(f"the parser does not understand line {syntax.tokens[where].line} ({error})")
        return found

    def _hiding_variables(self) -> set[Variable]:
        """Variables that could hide a name which a block takes from outside, once the block is written elsewhere."""
        syntax = self._syntax
        outer = {
            syntax.text(at)
            for variable, block in self._blocks.items()
            for at in range(block.first, block.last + 1)
            if not (used := syntax.variables.get(at)) or not (used.at > block.first or self._is_copied(used, variable))
            if syntax.text(at - 1) not in (".", "->")
        }
        return {variable for variable in syntax.variables.values() if variable.is_private and variable.name in outer}

    def _write(self, part: Range, scope: _Scope) -> str:
        pieces = []
        at = part[0]
        while at <= part[1]:
            text, last = self._piece(at, scope)
            pieces += [self._syntax.tokens[at].space, text]
            at = last + 1
        return "".join(pieces)

    def _piece(self, at: int, scope: _Scope) -> tuple[str, int]:
        """The new text of the construct that starts at a token, and the construct's last token."""
        syntax = self._syntax
        word = syntax.text(at)
        if at in self._dropped_statements:
            return "", self._dropped_statements[at]
        if at in self._declared:
            return word + self._copies(at, scope), at
        if at in syntax.blocks:
            return self._block(syntax.blocks[at], scope), syntax.blocks[at].last
        if at in syntax.variables:
            return self._variable(syntax.variables[at], scope), at
        if word == "return" and scope.is_timed:
            end = syntax.semicolon(at)
            return f"do {{{self._write((at + 1, end - 1), scope)}; goto clsim_exit; }} while (0);", end
        if at in self._functions and word in self._program.recorded:
            return self._function(self._functions[at])
        if syntax.is_call(at) and (call := self._call(at, scope)):
            return call, syntax.partner[at + 1]
        return _RANGES.get(word, word), at

    def _function(self, function: Function) -> tuple[str, int]:
        syntax = self._syntax
        closing = syntax.partner[function.at + 1]
        own = self._write((function.at + 2, closing - 1), _Scope({}))
        is_kernel = function.name in self._program.kernels
        parameters = [] if own.strip() in ("", "void") else [own]
        parameters += ["CLSIM_PARAMETERS", "uint clsim_spans"] if is_kernel else ["CLSIM_PARAMETERS"]
        head = f"{function.name}({', '.join(parameters)})"
        if function.body is None or not is_kernel:
            return head, closing
        last = syntax.partner[function.body]
        attributes = self._write((closing + 1, function.body - 1), _Scope({}))
        body = self._write((function.body + 1, last - 1), _Scope({}, is_timed=True))
        return f"{head}{attributes} {{ CLSIM_BEGIN {body}\nCLSIM_END }}", last

    def _call(self, at: int, scope: _Scope) -> str | None:
        """The new text of a call, or None if only its arguments change."""
        name = self._syntax.text(at)
        if at in self._enqueues:
            return self._enqueue(self._enqueues[at], self._syntax.tokens[at].line, scope)
        if name == "printf" and not self._prints:
            values = (f"(void)({self._write(part, scope)}), " for part in self._syntax.arguments(at + 1)[1:])
            return f"({''.join(values)}0)"
        if name not in (*analysis.EVENT_CALLS, *_RANGE_QUERIES) and name not in self._program.recorded:
            return None
        arguments = [self._write(part, scope) for part in self._syntax.arguments(at + 1)]
        if name in analysis.EVENT_CALLS:
            return f"clsim_{name}({', '.join(['CLSIM_CALLER', *arguments])})"
        if name in _RANGE_QUERIES:
            arguments[0] = f"({arguments[0]}).real"
        else:
            # A kernel that is called as a function is part of its caller's work-group, which is timed already.
            arguments += ["CLSIM_ARGUMENTS", "CLSIM_NONE"] if name in self._program.kernels else ["CLSIM_ARGUMENTS"]
        return f"{name}({', '.join(arguments)})"

    def _enqueue(self, call: Enqueue, line: int, scope: _Scope) -> str:
        syntax = self._syntax
        site = len(self._sites)
        name = self._program.child_name(syntax, call.block)
        self._sites.append(Site(name, line, self._program.static_local_bytes(syntax, call.block)))
        arguments = [f"({self._write(part, scope)})" for part in (*call.launch, *call.events)]
        arguments += ["0"] * (6 - len(arguments))
        sizes = [f"clsim_size_{k}" for k in range(len(call.local_sizes))]
        values = (self._write(part, scope) for part in call.local_sizes)
        declared = "".join(f"uint {size} = {value}; " for size, value in zip(sizes, values, strict=True))
        block = self._block(call.block, self._scope_of(call.variable, scope), is_enqueued=True)
        before = ", ".join([str(site), *arguments, " + ".join(sizes) or "0"])
        # A block may hold pragmas, which cannot stand in a macro's arguments. So it goes between two macros.
        return (
            f"({{ {declared}CLSIM_BEFORE_ENQUEUE({before}) enqueue_kernel(CLSIM_LAUNCH, {', '.join([block, *sizes])}); "
            f"CLSIM_AFTER_ENQUEUE({int(self._may_capture(call))}); }})"
        )

    def _may_capture(self, call: Enqueue) -> bool:
        """Whether the recorder may capture an event that the program asked for, since the program will not."""
        if self._captured is None or not self._captured or not call.events:
            return self._captured is not None
        variable = analysis.event_variable(self._syntax, call.events[2])
        return variable is not None and variable not in self._captured

    def _block(self, block: Block, scope: _Scope, is_enqueued: bool = False) -> str:
        scope = scope._replace(is_timed=is_enqueued)
        head = self._write((block.first + 1, block.body - 1), scope)
        body = self._write((block.body + 1, block.last - 1), scope)
        return f"^{head} {{ CLSIM_BLOCK_BEGIN {{{body}\n}} CLSIM_END }}" if is_enqueued else f"^{head} {{{body}\n}}"

    def _variable(self, variable: Variable, scope: _Scope) -> str:
        if variable in self._dropped and variable.initial:
            block, owner = analysis.find_block(self._syntax, *variable.initial) or (self._blocks[variable], None)
            return self._block(block, self._scope_of(owner or variable, scope))
        usual = f"clsim_{variable.name}_{variable.at}" if variable in self._renamed else variable.name
        return scope.copies.get(variable, usual)

    def _scope_of(self, variable: Variable | None, scope: _Scope) -> _Scope:
        """The scope in which to write the block that a variable was set to."""
        if variable is None:
            return scope
        block = self._blocks[variable]
        if block in scope.inside:
            raise Unsupported(f"the block of line {self._syntax.tokens[block.first].line} uses itself")
        return _Scope(self._copy_names(variable), inside=(*scope.inside, block))

    def _is_copied(self, captured: Variable, variable: Variable) -> bool:
        """Whether a variable's block reads `captured` from a copy. Another block variable never changes."""
        return captured.is_private and not captured.is_block and captured.at < self._blocks[variable].first

    def _copy_names(self, variable: Variable) -> dict[Variable, str]:
        """The variables that a variable's block captures, each with the name of its copy."""
        block = self._blocks[variable]
        used = (self._syntax.variables.get(at) for at in range(block.first, block.last + 1))
        return {
            each: f"clsim_{each.name}_at_{variable.at}" for each in used if each and self._is_copied(each, variable)
        }

    def _copies(self, semicolon: int, scope: _Scope) -> str:
        """What follows the declaration of block variables that ends here."""
        copies = []
        for variable in self._declared[semicolon]:
            for captured, name in self._copy_names(variable).items():
                value = self._variable(captured, scope)
                copies.append(f" __typeof__({value}) {name} = {value};")
        return "".join(copies)
