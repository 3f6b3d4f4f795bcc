"""What Clang's parser finds in a preprocessed program: its tokens, functions, blocks and block variables.

Positions are indices into the list of tokens, and a range of them includes both ends.
"""

from __future__ import annotations

import bisect
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from clsim.errors import install
from clsim.recording.children.cursors import LOCAL, PRIVATE, kind_of, walk
from clsim.recording.children.preprocessing import Expanded
from clsim.recording.children.reach import buffer_arguments, hidden_reach
from clsim.recording.twins import Unsupported

_FILE = "program.cl"
_DECLARATIONS = Path(__file__).with_name("declarations.cl")
_UNDECLARED = re.compile(r"use of undeclared identifier '(\w+)'")
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_SCALARS = ("char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double")


class Token(NamedTuple):
    """A word, number, literal or punctuation mark of the preprocessed source."""

    text: str
    space: str  # the white space before it
    line: int  # in the file that the programmer wrote


@dataclass(eq=False)
class Function:
    """A definition or a prototype. A prototype has no `body`."""

    name: str
    at: int  # its name
    body: int | None  # its opening brace
    is_kernel: bool
    local_bytes: int  # of its static local memory
    buffers: str | None  # of a kernel, as `buffer_arguments` gives them


@dataclass(eq=False)
class Block:
    """A block literal, from its caret to its closing brace."""

    first: int
    body: int
    last: int


@dataclass(eq=False)
class Variable:
    """A variable or parameter of a function that uses blocks, or a block variable of the program."""

    name: str
    at: int  # its name
    statement: tuple[int, int]  # the whole declaration, with its semicolon
    is_private: bool  # whether a block that uses it takes a copy
    is_block: bool
    initial: tuple[int, int] | None  # what a block variable is set to


@dataclass
class Syntax:
    """What the parser found in one unit. Every position is an index into `tokens`."""

    tokens: list[Token]
    partner: dict[int, int]  # for each bracket, the one that matches it
    functions: list[Function] = field(default_factory=list)
    blocks: dict[int, Block] = field(default_factory=dict)  # by caret
    variables: dict[int, Variable] = field(default_factory=dict)  # by every token that declares or uses one
    errors: dict[int, str] = field(default_factory=dict)  # what the parser did not understand
    hidden_reach: str = ""  # how its kernels could reach memory that is not among their arguments

    def text(self, at: int) -> str:
        """The text of a token, or nothing for a position outside the unit."""
        return self.tokens[at].text if 0 <= at < len(self.tokens) else ""

    def is_call(self, at: int) -> bool:
        """Whether this token is the name of a function, followed by its arguments or parameters."""
        is_member = self.text(at - 1) in (".", "->")
        return self.text(at + 1) == "(" and self.text(at).isidentifier() and not is_member and at not in self.variables

    def arguments(self, opening: int) -> list[tuple[int, int]]:
        """The ranges between the commas of the list that this parenthesis opens."""
        found = []
        first = at = opening + 1
        while at < self.partner[opening]:
            if self.text(at) == ",":
                found.append((first, at - 1))
                first = at + 1
            at = max(at, self.partner.get(at, at)) + 1
        return [*found, (first, at - 1)] if first < at else found

    def semicolon(self, at: int) -> int:
        """The end of the statement that goes on from here."""
        while self.text(at) not in (";", ""):
            at = max(at, self.partner.get(at, at)) + 1
        return at


def parse(expanded: Expanded, address_bits: int) -> Syntax:
    """Raises `Unsupported` if the parser is not installed, or the brackets do not match."""
    try:
        from clang import cindex
    except ImportError:
        raise Unsupported(f"the parser is not installed: run {install('record')}") from None
    content = os.fsencode(expanded.text)
    unit = _parse_with_stand_ins(cindex, content, address_bits)
    file = unit.get_file(_FILE)
    ends = (cindex.SourceLocation.from_offset(unit, file, offset) for offset in (0, len(content)))
    tokens = []
    offsets = []
    done = 0
    for token in unit.get_tokens(extent=cindex.SourceRange.from_locations(*ends)):
        extent = token.extent
        start = extent.start
        text = os.fsdecode(content[start.offset : extent.end.offset])
        tokens.append(Token(text, os.fsdecode(content[done : start.offset]), expanded.original_line(start.line)))
        offsets.append(start.offset)
        done = extent.end.offset
    reader = _Reader(Syntax(tokens, _pair_brackets(tokens)), offsets)
    for cursor in unit.cursor.get_children():
        if _is_ours(cursor.location):
            reader.read_declaration(cursor)
    for diagnostic in unit.diagnostics:
        if diagnostic.severity >= cindex.Diagnostic.Error and _is_ours(diagnostic.location):
            reader.syntax.errors[reader.position(diagnostic.location)] = diagnostic.spelling
    return reader.syntax


def _parse_with_stand_ins(cindex: Any, content: bytes, address_bits: int) -> Any:
    """Clang drops a statement with an unknown name. So constants and a vendor's functions get stand-ins."""
    declarations = _DECLARATIONS.read_text(encoding="utf-8")
    for scalar in _SCALARS:
        for name in (f"{scalar}{width}" for width in ("", 2, 3, 4, 8, 16)):
            declarations += f"#define as_{name}(value) __builtin_astype(value, {name})\n"
    options = ["-x", "cl", "-cl-std=CL2.0", "-target", "spir64" if address_bits == 64 else "spir", "-cl-no-stdinc"]
    options += ["-Xclang", "-fdeclare-opencl-builtins", "-ferror-limit=0", "-fno-spell-checking", "-w"]
    options += ["-include", os.fspath(_DECLARATIONS)]
    known: set[str] = set()
    while True:
        files = [(_FILE, content), (os.fspath(_DECLARATIONS), declarations)]
        try:
            unit = cindex.Index.create().parse(_FILE, options, files)
        except (cindex.LibclangError, cindex.TranslationUnitLoadError) as error:
            raise Unsupported(f"the parser failed ({error})") from None
        found = (_UNDECLARED.match(diagnostic.spelling) for diagnostic in unit.diagnostics)
        if not (names := {match[1] for match in found if match} - known):
            return unit
        known |= names
        for name in names:
            is_function = re.search(rb"\b%s\s*\(" % name.encode(), content)
            declarations += (
                f"int {name}(...) __attribute__((overloadable));\n" if is_function else f"#define {name} 1\n"
            )


def _is_ours(location: Any) -> bool:
    return location.file is not None and location.file.name == _FILE


def _pair_brackets(tokens: list[Token]) -> dict[int, int]:
    partner: dict[int, int] = {}
    opened: list[int] = []
    for at, token in enumerate(tokens):
        if token.text in _CLOSING:
            opened.append(at)
        elif token.text in _CLOSING.values():
            if not opened or _CLOSING[tokens[opened[-1]].text] != token.text:
                raise Unsupported(f"the brackets of line {token.line} do not match")
            partner[at] = opened.pop()
            partner[partner[at]] = at
    return partner


class _Reader:
    """Fills a `Syntax` from the parser's tree."""

    def __init__(self, syntax: Syntax, offsets: list[int]) -> None:
        self.syntax = syntax
        self._offsets = offsets

    def position(self, location: Any) -> int:
        return bisect.bisect_right(self._offsets, location.offset) - 1

    def read_declaration(self, cursor: Any) -> None:
        self.syntax.hidden_reach = self.syntax.hidden_reach or hidden_reach(cursor)
        first, last = self._range(cursor)
        if kind_of(cursor) == "FUNCTION_DECL":
            self._read_function(cursor, first, last)
        elif kind_of(cursor) == "VAR_DECL" and "^" in cursor.type.get_canonical().spelling:
            self._read_variable(cursor, (first, self.syntax.semicolon(last + 1)))
        else:
            return
        words = {token.text for token in self.syntax.tokens[first : last + 1]}
        blocks = {variable.name for variable in self.syntax.variables.values() if variable.is_block}
        if words & {"^", "enqueue_kernel", "capture_event_profiling_info", *blocks}:
            self._read_uses(cursor)

    def _range(self, cursor: Any) -> tuple[int, int]:
        extent = cursor.extent
        return self.position(extent.start), bisect.bisect_left(self._offsets, extent.end.offset) - 1

    def _read_function(self, cursor: Any, first: int, last: int) -> None:
        syntax = self.syntax
        at = self.position(cursor.location)
        if syntax.text(at) != cursor.spelling or syntax.text(at + 1) != "(":
            return  # The parser declares a built-in function where it is first used.
        body = syntax.partner[last] if syntax.text(last) == "}" else None
        is_kernel = any(token.text.lstrip("_") in ("kernel", "kernel_exec") for token in syntax.tokens[first:at])
        local_bytes = 0
        buffers = buffer_arguments(cursor) if is_kernel else None
        if is_kernel and body is not None:
            statements = (each for part in cursor.get_children() for each in part.get_children())
            for variable in (each for s in statements if kind_of(s) == "DECL_STMT" for each in s.get_children()):
                if kind_of(variable) == "VAR_DECL" and variable.type.get_address_space() == LOCAL:
                    local_bytes += max(variable.type.get_size(), 0)
        syntax.functions.append(Function(cursor.spelling, at, body, is_kernel, local_bytes, buffers))

    def _read_uses(self, declaration: Any) -> None:
        syntax = self.syntax
        for cursor, parent in walk(declaration):
            kind = kind_of(cursor)
            if kind in ("VAR_DECL", "PARM_DECL"):
                self._read_variable(cursor, self._range(parent))
            elif kind == "BLOCK_EXPR":
                first, last = self._range(cursor)
                syntax.blocks[first] = Block(first, syntax.partner[last], last)
            elif kind == "DECL_REF_EXPR" and cursor.referenced is not None and _is_ours(cursor.referenced.location):
                variable = syntax.variables.get(self.position(cursor.referenced.location))
                if variable and syntax.text(at := self.position(cursor.location)) == variable.name:
                    syntax.variables[at] = variable

    def _read_variable(self, cursor: Any, statement: tuple[int, int]) -> None:
        at = self.position(cursor.location)
        if at in self.syntax.variables or self.syntax.text(at) != cursor.spelling:
            return
        is_block = "^" in cursor.type.get_canonical().spelling
        values = [child for child in cursor.get_children() if kind_of(child).endswith("_EXPR")] if is_block else []
        is_private = kind_of(cursor) == "PARM_DECL" or cursor.type.get_address_space() == PRIVATE
        initial = self._range(values[-1]) if values else None
        self.syntax.variables[at] = Variable(cursor.spelling, at, statement, is_private, is_block, initial)
