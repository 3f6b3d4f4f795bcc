"""The hook by which counted work takes the place of a kernel's measured time."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from clsim.infer.scenario_files import Table


class Bodies(NamedTuple):
    """Kernels that something else defines, in place of `compute: time`. The rest of the scenario stays as it is."""

    #: By their names in the scenario: the lines of YAML under each, not indented.
    kernels: Mapping[str, Sequence[str]] = {}
    #: By the trace's rows: the kernel to launch, with its own sizes, and the number that it gets as `launch`.
    launches: Mapping[int, tuple[str, int]] = {}
    params: Sequence[str] = ()  # lines of YAML under `params`, not indented
    tables: Mapping[Path, Table] = {}
    notes: Sequence[str] = ()
