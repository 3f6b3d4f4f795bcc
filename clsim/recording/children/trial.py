"""A trial build of a twin, in a process of its own.

A vendor's compiler runs inside the recorded program. If it crashed on the rewritten source, or printed its errors,
that program would be harmed.
"""

from __future__ import annotations

import json
import subprocess
import sys
import warnings
from pathlib import Path

from clsim import runtimes
from clsim.errors import InputError
from clsim.recording.twins import Twin, Unsupported, refusal

_REFUSED = 3
_PACKAGE_FOLDER = str(Path(runtimes.__file__).parents[1])
_START = f"import sys; sys.path.append({_PACKAGE_FOLDER!r}); from {__name__} import main; main()"


def try_building(twin: Twin, device: str) -> None:
    """Raises `Unsupported` if the twin does not build. Without PyOpenCL, or such a device, nothing is tried."""
    order = {"device": device, "units": [(unit.source, unit.options) for unit in twin.units], "link": twin.options}
    command = [sys.executable, "-P", "-c", _START]
    # In a session of its own, it does not get the Ctrl-C that is meant for the program.
    done = subprocess.run(command, input=json.dumps(order), capture_output=True, text=True, start_new_session=True)
    if done.returncode == _REFUSED:
        raise refusal(done.stdout, "with no message")
    if done.returncode < 0 and done.stdout == "building\n":
        raise Unsupported("the device's compiler crashes on its instrumented copy")


def main() -> None:
    """Build the twin that standard input describes. If the device refuses it, print the log and exit with 3."""
    order = json.load(sys.stdin)
    try:
        devices = [each.handle for each in runtimes.list_devices() if each.name == order["device"]]
    except InputError:
        return
    if not devices:
        return
    cl = runtimes.opencl()
    context = cl.Context(devices[:1])
    warnings.simplefilter("ignore")
    print("building", flush=True)
    try:
        if len(units := order["units"]) == 1:
            cl.Program(context, units[0][0]).build(units[0][1], cache_dir=False)
        else:
            parts = [cl.Program(context, source).compile(options) for source, options in units]
            cl.link_program(context, parts, order["link"])
    except cl.Error as error:
        print(error)
        sys.exit(_REFUSED)
    print("built", flush=True)
