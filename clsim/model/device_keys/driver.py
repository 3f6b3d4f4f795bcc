"""What a device's driver tells a program, beyond its limits. Only `clsim record --as` uses these keys."""

from __future__ import annotations

from clsim.model.expressions import POSITIVE, choice
from clsim.model.keys import Section, key


class Driver(Section):
    """What `clsim record --as` tells a program about the device, beyond its limits. No simulation depends on it."""

    type: str = key(choice("gpu", "cpu", "accelerator"), "gpu", "The answer to `CL_DEVICE_TYPE`.")
    platform: str = key(
        choice("other", "nvidia", "amd"), "other", "Whose platform name is shown after that of the real platform."
    )
    preferred_multiple: int = key(POSITIVE, 32, "The answer to `CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE`.")
    kernel_work_group_size: int | None = key(
        POSITIVE, None, "The answer to `CL_KERNEL_WORK_GROUP_SIZE`, if it is less than `max_work_group_size`."
    )
