import json

import pytest

from clsim.errors import InputError
from clsim.readers.devices.clinfo import UNLIMITED, DriverLimits, read_clinfo
from clsim.readers.devices.clinfo_device import device_from_clinfo

TEXT = """\
Number of platforms                               1
  Platform Name                                   Demo
Number of devices                                 2
  Device Name                                     Big: GPU
  Device Vendor ID                                0x1002
  Driver Version                                  1.2
  Device Type                                     GPU
  Max compute units                               8
  Max work group size                             256
  Max size for global variable                    65536 (64KiB)
  Local memory size                               32768 (32KiB)
  Max size of kernel argument                     1024
  Queue properties (on device)
    Preferred size                                262144 (256KiB)
    Max size                                      8388608 (8MiB)
  Max queues on device                            1
  Max events on device                            4294967295
  Profiling timer resolution                      83ns

  Device Name                                     Old CPU
  Device Type                                     CPU
  Max compute units                               2
  Max work group size                             <getInfo:12: error -30>
  Local memory size                               (n/a)

NULL platform behavior
    Device Name                                   Big: GPU
    Max compute units                             8
"""
AMD = """\
  Platform Name:\t\t\t Demo
Number of devices:\t\t\t 2
  Device Type:\t\t\t CL_DEVICE_TYPE_GPU
  Board name:\t\t\t Board
  Max compute units:\t\t\t 8
  Max work group size:\t\t\t 256
  Local memory size:\t\t\t 32768
  Max on device events:\t\t\t 4294967295
  Queue on device max size:\t\t\t 8388608
  Max on device queues:\t\t\t 1
  Queue on device preferred size:\t\t\t 262144
  Profiling timer resolution:\t\t\t 83
  Name:\t\t\t Big: GPU
  Driver version:\t\t\t 1.2
  Device Type:\t\t\t CL_DEVICE_TYPE_CPU
  Max compute units:\t\t\t 2
  Name:\t\t\t Old CPU
"""
KEYS = [
    {
        "CL_DEVICE_NAME": "Big: GPU",
        "CL_DRIVER_VERSION": "1.2",
        "CL_DEVICE_TYPE": "CL_DEVICE_TYPE_GPU",
        "CL_DEVICE_MAX_COMPUTE_UNITS": 8,
        "CL_DEVICE_MAX_WORK_GROUP_SIZE": 256,
        "CL_DEVICE_LOCAL_MEM_SIZE": 32768,
        "CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE": 262144,
        "CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE": 8388608,
        "CL_DEVICE_MAX_ON_DEVICE_QUEUES": 1,
        "CL_DEVICE_MAX_ON_DEVICE_EVENTS": 4294967295,
        "CL_DEVICE_PROFILING_TIMER_RESOLUTION": 83,
    },
    {
        "CL_DEVICE_NAME": "Old CPU",
        "CL_DEVICE_TYPE": "CL_DEVICE_TYPE_CPU",
        "CL_DEVICE_MAX_COMPUTE_UNITS": 2,
        "CL_DEVICE_MAX_WORK_GROUP_SIZE": "",
    },
]
RAW = "[D/*]  CL_PLATFORM_NAME  Demo\n" + "".join(
    f"[D/{index}]  {key} {value}\n" for index, keys in enumerate(KEYS) for key, value in keys.items()
)
ONLINE = [keys | {"CL_DEVICE_TYPE": {"raw": 4, "type": [keys["CL_DEVICE_TYPE"]]}} for keys in KEYS]
JSON = json.dumps({"platforms": [{"CL_PLATFORM_NAME": "Demo"}], "devices": [{"online": ONLINE}]})


@pytest.mark.parametrize("text", [TEXT, AMD, RAW, JSON], ids=["text", "amd", "raw", "json"])
def test_every_dialect_gives_the_same_limits(text, tmp_path):
    (tmp_path / "clinfo").write_text(text)
    big, old = read_clinfo(tmp_path / "clinfo")
    assert big._replace(board="") == DriverLimits(
        "Big: GPU", "Demo", "", "1.2", "", "GPU", 8, 256, 32768, 2**18, 2**23, 1, UNLIMITED, 83
    )
    assert old == DriverLimits("Old CPU", "Demo", type="CPU", compute_units=2)
    assert (big.has_device_enqueue, old.has_device_enqueue) == (True, False)


def test_a_device_takes_the_drivers_limits_and_marks_the_rest_as_assumed(tmp_path):
    (tmp_path / "clinfo").write_text(TEXT)
    device = device_from_clinfo(read_clinfo(tmp_path / "clinfo")[0])
    queue, sources = device.device_queue, device.about.sources
    assert (device.name, device.compute_units, device.stamps.resolution) == ("Big: GPU", 8, 83)
    assert (queue.size, queue.max_size, queue.queues, queue.events) == (2**18, 2**23, 1, None)
    assert (sources["device_queue.size"], sources["device_queue.command_size"]) == ("driver", "assumed")
    assert sources.keys() == device.settings().keys()
    assert "latency.launch" in device.assumed_times


@pytest.mark.parametrize(("limit", "enqueues"), [(0, False), (None, False), (UNLIMITED, True)])
def test_a_limit_of_zero_means_unsupported_and_all_ones_unlimited(limit, enqueues):
    limits = DriverLimits("D", compute_units=2, queue_preferred_size=limit, queue_max_size=limit, max_queues=limit)
    device = device_from_clinfo(limits)
    assert (device.enqueues, device.device_queue.size) == (enqueues, None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Number of platforms   0\n", "no OpenCL device"),
        (JSON[:-9], "the JSON is damaged"),
        ('{"platforms": 3}', "lacks clinfo's lists"),
    ],
)
def test_refusals(text, message, tmp_path):
    (tmp_path / "clinfo").write_text(text)
    with pytest.raises(InputError, match=message):
        read_clinfo(tmp_path / "clinfo")
