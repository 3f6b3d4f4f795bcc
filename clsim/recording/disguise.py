"""`clsim record --as DEVICE`: what the program is told about its device. layer/disguise.c gives the answers."""

from __future__ import annotations

import os

from clsim.model.catalog import built_in_devices
from clsim.model.device import Device

_TYPES = {"cpu": 2, "gpu": 4, "accelerator": 8}
_LOCAL_MEMORY_TYPES = {"cpu": 2, "gpu": 1, "accelerator": 1}
_PLATFORMS = {"other": "", "nvidia": "NVIDIA CUDA", "amd": "AMD Accelerated Parallel Processing"}


def disguise(device: Device) -> dict[str, str]:
    """The variables that make the layer answer with the type and limits of `device`.

    Its name, vendor and extensions are not shown, since a program that knew them might use that vendor's own code.
    """
    told = device.driver
    answers = {
        0x1000: _TYPES[told.type],  # CL_DEVICE_TYPE
        0x1002: device.compute_units,  # CL_DEVICE_MAX_COMPUTE_UNITS
        0x1004: device.max_work_group_size,  # CL_DEVICE_MAX_WORK_GROUP_SIZE
        0x1005: device.max_work_group_size,  # CL_DEVICE_MAX_WORK_ITEM_SIZES
        0x1022: _LOCAL_MEMORY_TYPES[told.type],  # CL_DEVICE_LOCAL_MEM_TYPE
        0x1023: device.max_local_memory,  # CL_DEVICE_LOCAL_MEM_SIZE
        0x1067: told.preferred_multiple,  # CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE
        0x11B0: told.kernel_work_group_size or device.max_work_group_size,  # CL_KERNEL_WORK_GROUP_SIZE
        0x11B3: told.preferred_multiple,  # CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE
    }
    if told.type == "gpu":
        answers |= dict.fromkeys(range(0x1036, 0x103C), 1)  # CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR to _DOUBLE
    listed = " ".join(f"{query}={value}" for query, value in answers.items() if value is not None)
    # Import finds the device again by this.
    is_file = device.about.files and device.name not in built_in_devices()
    name = os.path.abspath(device.about.files[0]) if is_file else device.name
    return {"CLSIM_AS": listed, "CLSIM_AS_NAME": name, "CLSIM_AS_PLATFORM": _PLATFORMS[told.platform]}
