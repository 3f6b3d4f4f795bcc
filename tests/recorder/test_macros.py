"""What the header and `Recorder` make of code as people write it, on a real device."""

import numpy as np
import pytest

import clsim
from clsim import runtimes
from clsim.errors import InputError

LEAF = '#include "clsim_recorder.h"\nvoid leaf(global int* out) { atomic_inc(out); }\n'
WITH_HEADER = f"""{LEAF}
#define ENQUEUE(...) CLSIM_ENQUEUE_EVENTS(get_default_queue(), __VA_ARGS__)
kernel void any_group_size(global int* out CLSIM_PARAMS) {{
  CLSIM_BEGIN();
  if (get_global_id(0) == 0)
    ENQUEUE(CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(max(65536, 1)), 0, NULL, NULL, leaf(out));
  CLSIM_END();
}}
void unrecorded(clk_event_t* event) {{ enqueue_marker(get_default_queue(), 1, event, event + 1); }}
kernel void markers(global int* out CLSIM_PARAMS) {{
  CLSIM_BEGIN();
  clk_event_t child, marker;
  for (int k = 0; k < 4 && get_global_id(0) == 0; k++) {{
    ENQUEUE(CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), k > 0, k ? &marker : NULL, &child, leaf(out));
    enqueue_marker(get_default_queue(), 1, &child, &marker);
  }}
  CLSIM_END();
}}
kernel void again(global int* out CLSIM_PARAMS) {{
  CLSIM_BEGIN();
  local int tile[4096];
  for (int k = get_local_id(0); k < 4096; k += 64) tile[k] = out[k];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_global_id(0) == 0 && atomic_inc(out) + tile[1 + out[1]] < 5)
    ENQUEUE(CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(64, 64), 0, NULL, NULL, again(out CLSIM_ARGS));
  CLSIM_END();
}}
"""


class Host:
    """Its device queue has no profiling."""

    def __init__(self, device, **options):
        self.cl = cl = runtimes.opencl()
        self.bits = bits = cl.command_queue_properties
        self.context = cl.Context([device.handle])
        kind = bits.ON_DEVICE | bits.ON_DEVICE_DEFAULT | bits.OUT_OF_ORDER_EXEC_MODE_ENABLE
        self.device_queue = cl.CommandQueue(self.context, properties=kind)
        self.queues = [cl.CommandQueue(self.context, properties=bits.PROFILING_ENABLE) for _ in range(2)]
        self.recorder = clsim.Recorder(self.context, launches=64, groups=2048, waits=64, **options)

    def launch(self, name, queue=0, **options):
        self.out = self.cl.Buffer(self.context, self.cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(4096, np.int32))
        kernel = self.cl.Kernel(self.program, name)
        return self.recorder.launch(kernel, self.queues[queue], (256,), (64,), self.out, **options)

    def imported(self, folder):
        self.recorder.save(folder / "run.rec")
        return clsim.import_trace(folder / "run.rec", folder / "app.yaml")

    def run(self, name, folder, **options):
        """The kernel's result, the number of launches that import reads, and the simulation."""
        self.recorder.reset()
        self.launch(name)
        result = np.zeros(1, np.int32)
        self.cl.enqueue_copy(self.queues[0], result, self.out)
        return int(result[0]), self.imported(folder).launches, clsim.simulate(folder / "app.yaml", **options)


@pytest.fixture(scope="module")
def host(enqueue_device):
    host = Host(enqueue_device)
    host.program = host.recorder.build(WITH_HEADER)
    yield host
    del host.device_queue  # Intel's runtime has one default queue for all contexts.


def test_an_open_size_stays_open(host, tmp_path):
    result, launches, simulated = host.run("any_group_size", tmp_path, device="amd-rocm")
    assert (result, launches, simulated.summary["failed_enqueues"]) == (65536, 2, 0)
    assert list(simulated.commands["work_groups"]) == [4, 65536 // 64]


def test_markers_keep_their_children_in_a_row(host, tmp_path):
    result, launches, simulated = host.run("markers", tmp_path, set={"device.compute_units": 8})
    commands = simulated.commands
    leaves = np.array(commands["kernel"]) == "leaf"
    assert (result, launches, len(leaves)) == (4, 5, 9)
    assert (commands["start_ns"][leaves][1:] >= commands["end_ns"][leaves][:-1]).all()


def test_six_launches_are_six_and_keep_their_static_local_memory(host, tmp_path):
    assert host.run("again", tmp_path)[:2] == (6, 6)
    assert "local_memory: 16384" in (tmp_path / "app.yaml").read_text("utf-8")


def test_launches_keep_their_queues_and_wait_lists(host, tmp_path):
    host.recorder.reset()
    gate = host.cl.UserEvent(host.context)
    first = host.launch("again", 0, wait_for=[gate])
    host.launch("again", 1, wait_for=[gate])
    host.launch("again", 1, wait_for=[first])
    gate.set_status(host.cl.command_execution_status.COMPLETE)
    host.imported(tmp_path)
    # Once the kernels are long enough, the host's time between the calls no longer matters.
    slow = {"params.scale": 1e5, "kernels.again.scale": 1e5, "device.compute_units": 16}
    commands = clsim.simulate(tmp_path / "app.yaml", set=slow).commands
    start, complete = (commands[name][commands["depth"] == 0] for name in ("start_ns", "complete_ns"))
    assert start[1] < complete[0] and start[2] >= complete[:2].max()


def test_a_kernel_that_would_miss_its_end_is_refused(host):
    with pytest.raises(InputError, match="returns between"):
        host.recorder.build(WITH_HEADER.replace("if (get_global_id(0) == 0)\n", "if (get_global_id(0) > 0) return;\n"))


@pytest.mark.parametrize("enabled", [False, True])
@pytest.mark.parametrize("block", ["^{ leaf(out); }", "kept"])
def test_a_block_in_place_of_the_call_does_not_build(enqueue_device, enabled, block):
    source = f"""{LEAF}kernel void root(global int* out CLSIM_PARAMS) {{
      void (^kept)(void) = ^{{ leaf(out); }};
      CLSIM_ENQUEUE(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(8), {block});
    }}"""
    recorder = clsim.Recorder(runtimes.opencl().Context([enqueue_device.handle]), enabled=enabled, clock=False)
    with pytest.raises(InputError, match="and not a block"):
        recorder.build(source)
