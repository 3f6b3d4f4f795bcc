"""The header and `Recorder`, on a real device."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from clsim import runtimes
from clsim.errors import InputError
from clsim.files.text import read_bytes
from clsim.readers.header.dump import parse_dump
from clsim.recording.header.recorder import Recorder
from clsim.trace.forest import HOST


def forest_of(*dump):
    return parse_dump(*dump).forest


SOURCE = """
#include "clsim_recorder.h"
void mark(global int* out, int at) { if (!get_global_linear_id()) atomic_inc(out + at); }
void scratch(global int* out, local int* a, local int* b) { *a = 1; *b = 2; mark(out, *a + *b); }

kernel void tree(global int* out, int depth CLSIM_PARAMS) {
  CLSIM_BEGIN();
  if (depth == 0 && get_group_id(0) == 1 && get_local_id(0) == 2) {
    queue_t queue = get_default_queue();
    size_t items[] = {6, 4}, group[] = {4, 2};
    clk_event_t events[2];
    CLSIM_ENQUEUE_EVENTS(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_2D(items, group), 0, NULL, &events[0],
                         mark(out, 1));
    CLSIM_ENQUEUE_LOCAL(queue, CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP, ndrange_1D(1), 0, NULL, events + 1,
                        (local void* a, local void* b), scratch(out, a, b), 16u, 32u);
    CLSIM_ENQUEUE_EVENTS(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(2, 1), 2, events, NULL,
                         tree(out, 1 CLSIM_ARGS));
    out[0] =  // a count without a list must fail
        CLSIM_ENQUEUE_EVENTS(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), 1, NULL, NULL, mark(out, 4));
    release_event(events[0]);
    release_event(events[1]);
  }
  if (depth == 1 && get_group_id(0) == 1)
    CLSIM_ENQUEUE(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(3, 3), mark(out, 2));
  CLSIM_END();
}
"""


class Tree:
    def __init__(self, device, **options):
        self.cl = cl = runtimes.opencl()
        self.context = cl.Context([device.handle])
        self.device_queue = runtimes.default_device_queue(self.context)
        self.queue = cl.CommandQueue(self.context, properties=cl.command_queue_properties.PROFILING_ENABLE)
        self.recorder = Recorder(self.context, **options)
        self.kernel = cl.Kernel(self.recorder.build(SOURCE), "tree")

    def run(self):
        cl, out = self.cl, np.zeros(5, np.int32)
        buffer = cl.Buffer(self.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=out)
        self.event = self.recorder.launch(self.kernel, self.queue, (8,), (4,), buffer, np.int32(0))
        cl.enqueue_copy(self.queue, out, buffer)
        assert out[0] < 0 and out[1:].tolist() == [1, 1, 1, 0]
        return int(out[0])

    def recording(self, path):
        self.recorder.save(path)
        return forest_of(read_bytes(path))


@pytest.fixture(scope="module")
def shared_tree(enqueue_device):
    return Tree(enqueue_device, host_launches=2)


@pytest.fixture
def tree(shared_tree):
    shared_tree.recorder.reset()
    return shared_tree


@pytest.mark.parametrize("clock", [True, False])
def test_every_call_is_recorded(enqueue_device, tree, tmp_path, clock):
    tree = tree if clock else Tree(enqueue_device, clock=False)
    code = tree.run()
    recording = tree.recording(tmp_path / "run.rec.gz")
    assert recording.has_clock == (clock and enqueue_device.has_clock)
    assert recording.kernel == ["tree", "mark", "scratch", "tree", "mark", "mark"]
    # The failed call and the grandchild may be recorded in either order.
    order = [0, 1, 2, 3, *sorted([4, 5], key=lambda row: recording.result[row])]
    assert recording.parent[order].tolist() == [HOST, 0, 0, 0, 0, 3]
    assert recording.group[order].tolist() == [0, 1, 1, 1, 1, 1]
    assert recording.item[order].tolist() == [0, 2, 2, 2, 2, 0]
    assert recording.flags[order].tolist() == [0, 1, 2, 0, 0, 0]
    assert recording.result[order].tolist() == [0, 0, 0, 0, code, 0]
    assert recording.groups[order].tolist() == [2, 4, 1, 2, 0, 1]
    assert (recording.global_size[1].tolist(), recording.local_size[1].tolist()) == ([6, 4, 1], [4, 2, 1])
    assert recording.local_bytes.tolist() == [0, 0, 48, 0, 0, 0]
    assert recording.wait_lists == [(), (), (), (1, 2), (), ()]
    stamps = tree.event.profile
    assert recording.captured[0].tolist() == [stamps.end - stamps.start, stamps.complete - stamps.start]
    assert ((recording.captured[:, 0] > 0) == (recording.groups > 0)).all()


def test_group_times_obey_the_flags_and_lie_within_the_captured_pairs(enqueue_device, tree, tmp_path):
    if not enqueue_device.has_clock:
        pytest.skip("the device has no clock")
    tree.run()
    recording = tree.recording(tmp_path / "run.rec")
    firsts = recording.first_group[:4]
    starts, ends = (
        np.minimum.reduceat(recording.start[:9], firsts),
        np.maximum.reduceat(recording.end[:9], firsts),
    )
    assert starts[1] >= ends[0] and starts[2] >= recording.end[1] and starts[3] >= max(ends[1:3])
    assert (ends - starts <= recording.captured[:4, 0] * 1.01).all()


def test_host_launches_are_kept_in_order_up_to_the_limit(tree, tmp_path):
    tree.run()
    tree.run()
    recording = tree.recording(tmp_path / "run.rec")
    assert recording.parent.tolist().count(HOST) == 2 and len(recording.kernel) == 12
    with pytest.raises(InputError, match="more than 2 host launches"):
        tree.run()


def test_overflow_leaves_the_result_right_and_says_what_was_needed(enqueue_device, tmp_path):
    tree = Tree(enqueue_device, host_launches=1, launches=2, groups=3, waits=1)
    tree.run()
    groups = " and 10 groups where it holds 3" * enqueue_device.has_clock
    with pytest.raises(InputError, match=f"6 launches where it holds 3{groups} and 2 waits where it holds 1"):
        tree.recorder.save(tmp_path / "run.rec")
    assert not list(tmp_path.iterdir())


def test_switched_off_the_program_is_the_plain_one(enqueue_device, tmp_path, monkeypatch):
    folder = tmp_path / "a folder with spaces"
    folder.mkdir()
    shutil.copy(Recorder.HEADER, folder)
    monkeypatch.setattr(Recorder, "HEADER", folder / Recorder.HEADER.name)
    tree = Tree(enqueue_device, enabled=False)
    tree.run()
    assert tree.kernel.num_args == 2
    with pytest.raises(InputError, match="the recorder is off"):
        tree.recorder.save(tmp_path / "run.rec")


def test_mistakes_in_the_host_program_are_named(tree, tmp_path):
    with pytest.raises(InputError, match="nothing was launched"):
        tree.recorder.save(tmp_path / "run.rec")
    with pytest.raises(InputError, match="CLSIM_PARAMS"):
        tree.recorder.launch(tree.kernel, tree.queue, (8,), (4,), np.int32(0))
    with pytest.raises(InputError, match="no profiling"):
        tree.recorder.launch(tree.kernel, tree.cl.CommandQueue(tree.context), (8,), (4,))
    with pytest.raises(InputError, match="groups: -1 is not a number of rows"):
        Recorder(tree.context, groups=-1)


def test_the_manuals_example_records_its_tree(enqueue_device, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "recorder-header.md").read_text(encoding="utf-8")
    source, script = (re.search(rf"```{language}\n(.*?)```", page, re.DOTALL)[1] for language in ("c", "py"))
    cl = runtimes.opencl()
    monkeypatch.setattr(cl, "create_some_context", lambda interactive: cl.Context([enqueue_device.handle]))
    monkeypatch.chdir(tmp_path)
    exec(script, {"source": source})
    assert sorted(forest_of(read_bytes("run.rec")).kernel) == ["branch", "branch", "leaf", "leaf", "root"]
