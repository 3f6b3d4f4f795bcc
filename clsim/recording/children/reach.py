"""Whether a kernel can be rehearsed: run once more, on copies of its buffers, with no effect on the program.

That is safe only if all the memory that the program's kernels can change is reached through their arguments.
"""

from __future__ import annotations

from typing import Any

from clsim.recording.children.cursors import GLOBAL, LOCAL, PRIVATE, kind_of, walk

_ARRAYS = ("CONSTANTARRAY", "INCOMPLETEARRAY")


def hidden_reach(declaration: Any) -> str:
    """How a declaration of the program could reach memory that is no argument, as a clause. Empty if it cannot."""
    for cursor in (declaration, *(child for child, _ in walk(declaration))):
        kind = kind_of(cursor)
        if kind not in ("VAR_DECL", "PARM_DECL", "UNION_DECL", "CSTYLE_CAST_EXPR"):
            continue
        own = cursor.type.get_canonical()
        if kind == "VAR_DECL" and own.get_address_space() == GLOBAL and "^" not in own.spelling and not _is_const(own):
            return f"it keeps `{cursor.spelling}` from one launch to the next"
        if kind == "UNION_DECL" and _holds_pointer(own):
            return "it has a union with a pointer"
        if _type_kind(own) != "POINTER":
            continue
        target = own.get_pointee()
        if target.get_address_space() not in (PRIVATE, LOCAL) and _holds_pointer(target):
            if target.get_address_space() == GLOBAL or kind == "CSTYLE_CAST_EXPR":
                return "it keeps pointers in global memory"
        elif kind == "CSTYLE_CAST_EXPR" and _is_computed_number(list(cursor.get_children())[-1]):
            return "it makes a pointer from a number"
    return ""


def buffer_arguments(kernel: Any) -> str | None:
    """For each argument, `b` if it is a buffer and else `-`. None if one could be changed, and cannot be copied."""
    letters = ""
    for argument in kernel.get_arguments():
        own = argument.type.get_canonical()
        if _type_kind(own) == "POINTER":
            letters += "-" if own.get_pointee().get_address_space() == LOCAL else "b"
        elif "pipe " in own.spelling or "write" in own.spelling.partition("image")[0] or _holds_pointer(own):
            return None
        else:
            letters += "-"
    return letters


def _type_kind(type_: Any) -> str:
    try:
        return str(type_.kind.name)
    except ValueError:  # The bindings lack names for OpenCL's own types.
        return ""


def _is_const(type_: Any) -> bool:
    return bool(type_.is_const_qualified()) or (type_.spelling.startswith("const ") and "*" not in type_.spelling)


def _holds_pointer(type_: Any) -> bool:
    type_ = type_.get_canonical()
    if _type_kind(type_) in _ARRAYS:
        return _holds_pointer(type_.get_array_element_type())
    if _type_kind(type_) == "RECORD":
        return any(_holds_pointer(field.type) for field in type_.get_fields())
    return _type_kind(type_) == "POINTER"


def _is_computed_number(expression: Any) -> bool:
    is_address = _type_kind(expression.type.get_canonical()) in ("POINTER", *_ARRAYS)
    parts = (expression, *(child for child, _ in walk(expression)))
    return not is_address and any(kind_of(part) == "DECL_REF_EXPR" for part in parts)
