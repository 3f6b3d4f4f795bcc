"""The code for a program, in OpenCL C or CUDA. It holds only numbers and names of clsim's own, never a user's text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from importlib import resources
from itertools import groupby

from clsim.measuring.hardware import LOOP, NVIDIA_CLOCK, Hardware
from clsim.measuring.plan import BYTES_PER_READ, WIDTHS, Action, Body, Call, Entry, Program

ONE_TICK_PER_NS = 2**24
_FEWEST_READS, _MOST_READS = 2**25, 2**30  # 512 MiB is larger than any cache
_BY_FIRST_ITEM = ("time", "calls")
_TOUCH = "  if (ITEM == 0) *(local volatile char*)scratch = 0;"
_FLAGS = "CLK_ENQUEUE_FLAGS_NO_WAIT, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP"


def read_window(program: Program, hardware: Hardware) -> int:
    """Over how many elements, a power of two, the starts of reads are spread."""
    if not program.reads:
        return 1
    wanted = 1 << (max(program.reads, _FEWEST_READS) - 1).bit_length()
    room = max(1, hardware.memory // BYTES_PER_READ - program.group_reads)
    return min(wanted, _MOST_READS, 1 << room.bit_length() - 1)


def takes_data(entry: Entry, body: Body, hardware: Hardware) -> bool:
    """A buffer that is not needed is left out, as each adds to what a launch costs the host."""
    return not entry.plain or body.has_work or hardware.timer == LOOP


def generate(program: Program, hardware: Hardware, ticks: int = ONE_TICK_PER_NS) -> str:
    is_cuda = hardware.backend == "cuda"
    constants = {
        "DIMENSIONS": program.dimensions,
        "LONGEST_WAIT_LIST": program.longest_wait_list,
        "READ_MASK": f"{read_window(program, hardware) - 1}u",
        "TICKS": f"{ticks}ul",
    }
    switches = {
        "DEVICE_ENQUEUE": hardware.has_device_enqueue and any(body.makes_calls for body in program.bodies),
        "CALIBRATED_LOOP": hardware.timer == LOOP,
        "GLOBALTIMER": hardware.timer == NVIDIA_CLOCK,
    }
    lines = [f"#define {name} {value}" for name, value in constants.items()]
    lines += [f"#define {name}" for name, is_on in switches.items() if is_on]
    lines += ["typedef unsigned int uint;"] * is_cuda
    lines.append(f"enum {{ {', '.join(f'{action.name} = {action.value}' for action in Action)} }};")
    lines.append(f"typedef struct {{ uint {', '.join(Call._fields)}; }} Call;\n")
    files = resources.files(__package__)
    lines += [files.joinpath(name).read_text("utf-8") for name in (f"harness.{'cu' if is_cuda else 'cl'}", "harness.h")]
    lines += _cuda(program) if is_cuda else _opencl(program, hardware, switches["DEVICE_ENQUEUE"])
    return "\n".join(lines) + "\n"


def _steps(body: Body, has_calls: bool) -> Iterator[str]:
    """One work-item does what stands for the group, while the others wait at a barrier and so keep their slot."""
    statements, at = [], 0
    for step in body.steps:
        values = [f"row[{at + k}]" for k in range(WIDTHS[step])]
        at += WIDTHS[step]
        if step == "time":
            statements.append((step, f"hold({values[0]});"))
        elif step == "calls" and has_calls:
            statements.append((step, f"make_calls(PASS, {', '.join(values)});"))
        elif step == "item_calls" and has_calls:
            bounds = f"plan[{values[0]} + ITEM], plan[{values[0]} + ITEM + 1]"
            statements.append((step, f"if ({values[0]}) make_calls(PASS, {bounds});"))
        elif not step.endswith("calls"):
            statements.append((step, f"do_{step}(data, {', '.join(values)}{' + shift' * ('bytes' in step)});"))
    phases = []
    for by_first, run in groupby(statements, lambda statement: statement[0] in _BY_FIRST_ITEM):
        texts = [text for _, text in run]
        phases += [f"if (ITEM == 0) {{ {' '.join(texts)} }}"] if by_first else texts
    for k, phase in enumerate(phases):
        yield f"  {phase}"
        if k + 1 < len(phases) or body.steps[-1] in _BY_FIRST_ITEM:
            yield "  SYNC_EVENTS;" if body.makes_calls else "  SYNC;"


def _row(body: Body) -> str:
    return f"  GLOBAL const uint* row = plan + rows + min(GROUP, last_row) * {body.width};"


def _opencl(program: Program, hardware: Hardware, has_calls: bool) -> Iterator[str]:
    for number in sorted(program.children | {entry.body for entry in program.entries if not entry.plain}):
        body = program.bodies[number]
        scratch = ", local void* scratch" * body.has_local_memory
        yield f"void body_{number}(SHARED, uint rows, uint last_row{scratch}) {{"
        yield from [_row(body), *[_TOUCH] * body.has_local_memory, *_steps(body, has_calls), "}\n"]
    for entry in sorted(program.entries):
        yield from _entry(entry, program.bodies[entry.body], hardware)
    if not has_calls:
        return
    yield f"constant int FLAGS[] = {{{_FLAGS}}};\n"
    yield "int enqueue_body(SHARED, global const Call* call, ndrange_t range, uint waits, clk_event_t* list,"
    yield "                 clk_event_t* event) {"
    yield "  uint rows = call->rows, last_row = call->last_row;"
    yield "  switch (call->body) {"
    for number in sorted(program.children):
        block = f"^{{ body_{number}(PASS, rows, last_row); }}"
        if program.bodies[number].has_local_memory:
            block = f"^(local void* scratch) {{ body_{number}(PASS, rows, last_row, scratch); }}, call->amount"
        yield f"    case {number}: return enqueue_kernel(get_default_queue(), FLAGS[call->flags], range, waits, list,"
        yield f"                                  event, {block});"
    yield from ["  }", "  return CLK_ENQUEUE_FAILURE;", "}"]


def _entry(entry: Entry, body: Body, hardware: Hardware) -> Iterator[str]:
    """Its first argument changes with every launch: the row or where the rows are, and then `shift`."""
    buffers = ["global const uint* plan", "global Outcome* outcomes"] * (not entry.plain)
    buffers += ["global float4* data"] * takes_data(entry, body, hardware)
    buffers += ["local char* scratch"] * body.has_local_memory
    count = body.width if entry.plain else 2
    yield f"typedef struct {{ uint word[{count + 1}]; }} Words_{entry.name};"
    yield f"kernel void {entry.name}({', '.join([f'Words_{entry.name} words', *buffers])}) {{"
    yield f"  uint shift = words.word[{count}], *row = words.word;"
    if entry.plain:
        yield from [*[_TOUCH] * body.has_local_memory, *_steps(body, False)]
    else:
        yield f"  body_{entry.body}(PASS, row[0], row[1]{', scratch' * body.has_local_memory});"
    yield "}\n"


def _cuda(program: Program) -> Iterator[str]:
    has_calls = any(body.makes_calls for body in program.bodies)
    for number, body in enumerate(program.bodies):
        yield f"FUNCTION void body_{number}(SHARED, uint rows, uint last_row) {{"
        yield from [_row(body), *_steps(body, has_calls)]
        yield from ["  SYNC;"] * (bool(body.steps) and body.steps[-1] not in _BY_FIRST_ITEM)
        yield "}\n"
    everything = range(len(program.bodies))
    yield from _cuda_kernel("node", everything)
    yield from _cuda_kernel("childless", [number for number in everything if not program.bodies[number].makes_calls])
    yield f"static const bool MAKES_CALLS[] = {{{', '.join(str(int(body.makes_calls)) for body in program.bodies)}}};"
    yield resources.files(__package__).joinpath("harness_host.cu").read_text("utf-8")


def _cuda_kernel(name: str, bodies: Iterable[int]) -> Iterator[str]:
    yield f"__global__ void {name}(SHARED, uint body, uint id, uint rows, uint last_row) {{"
    yield "  if (ITEM == 0) atomicMin(&outcomes[id].start, now());"
    yield "  switch (body) {"
    yield from (f"    case {number}: body_{number}(PASS, rows, last_row); break;" for number in bodies)
    yield from ["  }", "  if (ITEM == 0) atomicMax(&outcomes[id].end, now());", "}\n"]
