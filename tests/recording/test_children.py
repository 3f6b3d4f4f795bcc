"""`clsim record` on programs that enqueue from the device. Expected values are read off programs/forms.cl."""

import gzip
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import clsim
from clsim.errors import InputError
from clsim.readers.measurements import read_measurements
from clsim.readers.recording import tree_streams as streams
from clsim.readers.recording.calls import read_run
from clsim.readers.recording.container import open_recording
from clsim.readers.recording.trees import read_trees
from clsim.recording.children import instrument, probes
from clsim.trace.forest import HOST, NEVER, Call

PROGRAM = [sys.executable, str(Path(__file__).with_name("programs") / "children.py")]
FORMS_OUTPUT = """\
variable 1 8 0 0
any_group_size 1 65536 0 0
markers 1 4 0 0
again 1 6 0 0
captures 1 121 5 1
macros 1 6 15 9
ranges 1 32 32 1
user_event 1 5 5 0
own_capture 1 4 4 0
flat 1 512 0 0
True False
"""
ALIASED_OUTPUT = "child\nboth 2 7 0 0\n"


class Recorded:
    """Some of the program's parts, recorded in a folder of their own."""

    def __init__(self, folder, *parts, options=()):
        self.path = folder / "run.rec"
        command = [sys.executable, "-m", "clsim", "record", "-o", self.path, *options, "--", *PROGRAM, *parts]
        self.done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
        self.trees = read_trees(read_run(open_recording(self.path)))

    def tree(self, root):
        forest = self.trees.forest
        return forest.subset(np.isin(forest.root, [row for row in forest.roots if forest.kernel[row] == root]))

    def imported(self, **options):
        return clsim.import_trace(self.path, self.path.with_suffix(".yaml"), **options)

    def commands(self, root, **settings):
        """The simulated commands of the first tree with that root."""
        self.imported()
        commands = clsim.simulate(self.path.with_suffix(".yaml"), set=settings).commands
        own = [commands["id"][list(commands["kernel"]).index(root)]]
        for number, parent in zip(commands["id"], commands["parent"], strict=True):
            own += [number] * int(parent in own)
        return {name: np.asarray(commands[name])[np.isin(commands["id"], own)] for name in commands}


@pytest.fixture(scope="module")
def forms(tmp_path_factory, enqueue_device):
    """The instrumented kernels run in the originals' place, so the output shows whether they do the same."""
    parts = "forms", "linked", "aliased"
    return Recorded(tmp_path_factory.mktemp("forms"), *parts, options=["--no-rehearsal"])


@pytest.fixture(scope="module")
def rehearsed(tmp_path_factory, enqueue_device):
    return Recorded(
        tmp_path_factory.mktemp("rehearsed"), "aliased", "stateful", "pipelined", "cached", "cached", "crash"
    )


def test_the_program_gets_the_same_results_and_answers(forms):
    assert (forms.done.returncode, forms.done.stdout) == (0, f"{FORMS_OUTPUT}caller 1 3 0 0\n{ALIASED_OUTPUT}")
    assert all(line.startswith("clsim: ") for line in forms.done.stderr.splitlines())
    assert "enqueued 31 more, and 1 call(s) FAILED" in forms.done.stderr and "note" not in forms.done.stderr


@pytest.mark.parametrize(
    ("root", "children"),
    [
        ("variable", ["leaf"]),
        ("again", ["again"] * 5),
        ("captures", ["store", "store", "captures_line49"]),
        ("macros", ["leaf", "macros_line58", "macros_line68"]),
        ("caller", ["caller_line2"]),
    ],
)
def test_children_are_named_after_their_function_or_their_parent_and_line(forms, root, children):
    tree = forms.tree(root)
    assert tree.kernel == [root, *children] and (tree.groups > 0).all() and (tree.captured > 0).all()


def test_a_call_is_recorded_with_its_caller_range_flags_and_memory(forms):
    macros = forms.tree("macros")
    assert (macros.parent.tolist(), macros.flags.tolist()) == ([HOST, 0, 0, 2], [0, 0, 2, 0])
    assert (macros.group[1], macros.item[1]) == (1, 1)
    ranges = forms.tree("ranges")
    launches = ranges.kind == Call.KERNEL
    assert ranges.global_size[launches].tolist() == [[256, 1, 1], [6, 4, 1], [2, 2, 2], [96, 1, 1]]
    assert ranges.local_size[launches].tolist() == [[64, 1, 1], [4, 2, 1], [2, 2, 2], [32, 1, 1]]
    assert ranges.local_bytes[launches].tolist() == [0, 36, 68, 0]
    assert ranges.groups[launches].tolist() == [4, 4, 1, 0] and ranges.result[launches][-1] < 0
    assert "1 asked for leaf with 96 work-items in groups of 32" in " ".join(forms.imported().notes)
    assert forms.tree("again").local_bytes.tolist() == [16384] * 6


def test_groups_are_timed_in_the_order_that_flags_and_events_demand(forms):
    again = forms.tree("again")
    assert (again.start[4:] >= np.append(again.end[:4].max(), again.end[4:-1])).all()
    markers = forms.tree("markers")
    assert markers.wait_lists == [(), (), *((row,) for row in range(1, 8))]
    assert (markers.released[1:] == NEVER).all() and (markers.start[5:] >= markers.end[4:-1]).all()


def test_markers_keep_their_children_in_a_row(forms):
    commands = forms.commands("markers", **{"device.compute_units": 8})
    leaves = commands["kernel"] == "leaf"
    assert (leaves.sum(), len(leaves)) == (4, 9)
    assert (commands["start_ns"][leaves][1:] >= commands["end_ns"][leaves][:-1]).all()


def test_a_child_waits_for_the_user_event_that_another_sets(forms):
    commands = forms.commands("user_event", **{"kernels.open_gate.scale": 1e4})
    start = dict(zip(commands["kernel"], commands["start_ns"], strict=True))
    assert start["store"] > start["open_gate"]


def test_a_capture_of_the_programs_own_is_recorded_too(forms):
    tree = forms.tree("own_capture")
    assert Counter(np.array(tree.kernel)[tree.captured[:, 0] > 0].tolist())["leaf"] == 4
    assert "per: work_item" in forms.imported().files[0].read_text()
    captures = clsim.simulate(forms.path.with_suffix(".yaml")).summary["captures"]
    assert [(each["kernel"], each["line"]) for each in captures] == [("leaf", 116)] * 4
    assert sorted(forms.commands("own_capture")["line"]) == [-1, *[116] * 4, *[118] * 4]


def test_an_open_group_size_stays_open(forms):
    commands = forms.commands("any_group_size", **{"device.default_local_size": "[[256], [8, 8], [4, 4, 4]]"})
    assert commands["work_groups"].tolist() == [4, 256]


def test_the_measurements_hold_the_children(forms, tmp_path):
    assert forms.imported(measured=tmp_path / "measured.csv").launches == 12 + 31
    launches = {row.kernel: row.launches for row in read_measurements(tmp_path / "measured.csv").rows}
    assert (launches["again"], launches["leaf"], launches["flat"]) == (6, 11, 1)


def test_an_instrumented_time_on_a_cpu_comes_with_a_warning(forms):
    warnings = clsim.simulate(forms.imported().files[0]).summary["warnings"]
    assert any("never timed with the device to itself" in warning for warning in warnings)


def test_a_rehearsal_changes_nothing_and_a_crash_loses_nothing(rehearsed):
    once = "once 1 5 0 0\n"
    assert rehearsed.done.stdout == f"{ALIASED_OUTPUT}add 1 0 0 0\ntell 1 42 0 0\nmany 1 328 0 0\n{once}{once}"
    assert rehearsed.done.returncode == -signal.SIGABRT
    assert rehearsed.tree("both").global_size[1, 0] == 7  # It saw the write to the part through the whole.
    many = rehearsed.tree("many")
    assert many.per_tree(many.groups).tolist() == [4 + 8] * 41


def test_a_rehearsed_tree_takes_the_time_of_the_untouched_kernel(rehearsed):
    trees = rehearsed.trees
    was_rehearsed = {trees.forest.kernel[row] for row in trees.forest.roots[~np.isnan(trees.plain_ns)]}
    assert was_rehearsed == {"both", "many", "once"}
    assert "since it keeps `total` from one launch to the next" in " ".join(rehearsed.imported().notes)


@pytest.mark.parametrize(("late_ns", "unseen_ns"), [(-5000, 0), (7000, 7000)])
def test_a_late_reading_of_the_threads_clocks_does_not_shorten_a_tree(rehearsed, monkeypatch, late_ns, unseen_ns):
    """On a busy machine, the callback that reads the clocks may run when the untouched kernel is nearly over."""
    run = read_run(open_recording(rehearsed.path))
    call = run.calls[run.rows_of(rehearsed.trees.forest.command[:1])[0]]
    start, complete = (run.origin + call[stamp] for stamp in ("start", "complete"))
    readings = [
        (call["id"], streams.AFTER_TWIN, 900, 0, start + late_ns),
        (call["id"], streams.AFTER_ORIGINAL, 1000, 0, complete + 7000),
    ]
    table = run.file.table
    monkeypatch.setattr(
        run.file, "table", lambda name, row: np.array(readings, row) if name == "usage" else table(name, row)
    )
    assert read_trees(run).plain_cpu_ns[0] == 100 + unseen_ns * run.objects.devices[0].compute_units


def test_the_threads_clocks_are_read_on_the_clock_of_the_calls(rehearsed):
    run = read_run(open_recording(rehearsed.path))
    readings = run.file.table("usage", streams.USAGE)
    calls = run.calls[run.rows_of(readings["command"])]
    after_call = readings["taken"] - run.origin - calls["called"]
    assert len(readings) and ((after_call > 0) & (after_call < 300e9)).all()


def test_a_binary_is_recorded_if_its_source_was_seen_and_else_reported(rehearsed, tmp_path, monkeypatch, capfd):
    assert rehearsed.tree("once").kernel == ["once", "once", "once_line1", "once_line1"]
    monkeypatch.chdir(rehearsed.path.parent)
    monkeypatch.setattr(instrument.known_sources, "recall", lambda binary: None)
    recorded = clsim.record([*PROGRAM, "cached"], tmp_path / "run.rec")
    assert capfd.readouterr().out == "once 1 5 0 0\n"
    assert (
        "made from a binary" in recorded.notes[0]
        and "children that its kernels enqueue are missing" in recorded.notes[0]
    )


def test_a_small_buffer_on_a_gpu_without_a_clock_says_what_to_raise_and_grows(
    enqueue_device, tmp_path, monkeypatch, capfd
):
    """The twin is made as for a GPU with few events, whose buffer the host reaches only through commands."""
    make = instrument._make_twin

    def as_for_a_gpu(build, **options):
        build.device = build.device._replace(is_cpu=False, events=16)
        return make(build, **options)

    monkeypatch.setattr(instrument, "_make_twin", as_for_a_gpu)
    monkeypatch.setattr(probes, "device_clock", lambda build, options: None)
    recorded = clsim.record([*PROGRAM, "pipelined"], tmp_path / "run.rec", buffer_bytes=4096)
    assert capfd.readouterr().out == "many 1 328 0 0\n"
    assert "children of 40 launch(es) did not fit" in recorded.notes[0] and "--buffer 1MiB" in recorded.notes[0]
    forest = read_trees(read_run(open_recording(tmp_path / "run.rec"))).forest
    assert len(forest.kernel) == 9 and 4 <= (forest.captured[1:, 0] > 0).sum() <= 8
    assert any("no clock" in note for note in clsim.import_trace(tmp_path / "run.rec", tmp_path / "app.yaml").notes)


def test_a_twin_that_does_not_build_leaves_the_program_untouched(enqueue_device, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(instrument.Rewriter, "text", lambda self: "kernel void broken(")
    recorded = clsim.record([*PROGRAM, "aliased"], tmp_path / "run.rec")
    assert (recorded.status, *capfd.readouterr()) == (0, ALIASED_OUTPUT, "")
    assert "ran as it is, since the device refused its instrumented copy" in recorded.notes[0]


def test_damage_to_a_tree_is_refused_or_read_but_never_a_crash(tmp_path):
    """Layout 2 has no checksum."""
    content = gzip.decompress((Path(__file__).parents[1] / "stored" / "layout_2" / "queens.rec.gz").read_bytes())
    first = content.index(b"trees".ljust(16, b"\0")) + 32
    rng = np.random.default_rng(1)
    refused = 0
    for at in rng.choice(np.arange(first, first + 320), 60, replace=False).tolist():
        (tmp_path / "bad.rec.gz").write_bytes(gzip.compress(content[:at] + b"\xf7" + content[at + 1 :], 1))
        try:
            read_measurements(tmp_path / "bad.rec.gz")
        except InputError:
            refused += 1
    assert 0 < refused < 60
