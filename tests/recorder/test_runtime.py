"""Finding runtimes and choosing among their devices."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from clsim import runtimes
from clsim.errors import InputError


def handle(name, version="OpenCL 3.0 ", capabilities=0, queues=0):
    return SimpleNamespace(
        name=name,
        platform=SimpleNamespace(name=f"{name.split()[0]} platform"),
        version=version,
        device_enqueue_capabilities=capabilities,
        max_on_device_queues=queues,
        queue_on_device_max_size=queues * 2**18,
    )


@pytest.fixture
def two_devices(monkeypatch):
    handles = [handle("NVIDIA RTX 4090", queues=4), handle("Intel CPU", capabilities=3, queues=1)]
    monkeypatch.setattr(runtimes, "list_devices", lambda: list(map(runtimes.OpenCLDevice, (0, 1), handles)))


@pytest.mark.parametrize(
    ("device", "expected"),
    [
        (handle("old", "OpenCL 1.2 ", queues=1), False),
        (handle("mandatory", "OpenCL 2.1 ", queues=1), True),
        (handle("removed", "OpenCL 2.1 ", queues=0), False),
        (handle("queues but no capability", queues=4), False),
        (handle("capable", capabilities=1, queues=1), True),
    ],
)
def test_device_enqueue_is_what_the_device_reports(device, expected):
    assert runtimes.has_device_enqueue(device) is expected


@pytest.mark.parametrize(("choice", "index"), [(None, 0), (1, 1), ("1", 1), (" intel", 1), ("4090", 0)])
def test_a_device_is_picked_by_index_or_name(two_devices, choice, index):
    assert runtimes.pick_device(choice).index == index


def test_device_enqueue_is_refused_where_it_is_not_reported(two_devices):
    assert runtimes.pick_device(device_enqueue=True).name == "Intel CPU"
    with pytest.raises(InputError, match="not supported by NVIDIA RTX 4090"):
        runtimes.pick_device("nvidia", device_enqueue=True)


def test_an_unknown_choice_lists_the_devices(two_devices):
    with pytest.raises(InputError, match=r"0: NVIDIA RTX 4090.*1: Intel CPU"):
        runtimes.pick_device("amd")


def test_registered_runtimes_stay_visible_and_none_is_loaded_twice(tmp_path):
    (tmp_path / "a.icd").write_text("libpocl.so.2\r\n")
    (tmp_path / "b.icd").write_text("libnvidia-opencl.so.1\n")
    (tmp_path / "c.icd").write_text("/no/such/folder/libintelocl.so\n")
    merged = runtimes._merge_libraries(
        [tmp_path, tmp_path / "absent"], ["/env/lib/libintelocl.so", "libnvidia-opencl.so.1"]
    )
    assert merged == ["libpocl.so.2", "libnvidia-opencl.so.1", "/env/lib/libintelocl.so"]


def test_missing_pyopencl_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyopencl", None)
    with pytest.raises(InputError, match=r"pip install .\.\[opencl\]"):
        runtimes.opencl.__wrapped__()


def test_the_search_leaves_no_file_or_variable_behind(enqueue_device, tmp_path):
    script = (
        "import os; from clsim.runtimes import pick_device\n"
        "before = os.environ.get('OCL_ICD_VENDORS')\n"
        "print(pick_device(device_enqueue=True).name, os.environ.get('OCL_ICD_VENDORS') == before)"
    )
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert done.stdout == f"{enqueue_device.name} True\n"
    assert not list(tmp_path.glob("clsim-*"))


def test_a_compiler_error_is_reported_with_its_log(enqueue_device):
    context = runtimes.opencl().Context([enqueue_device.handle])
    with pytest.raises(InputError, match="undeclared identifier 'missing'"):
        runtimes.build(context, "kernel void broken(global int* out) { *out = missing; }")
