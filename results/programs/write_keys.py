"""Write the cost model's keys into the built-in NVIDIA devices, from the stored times of the microbenchmarks.

python results/programs/write_keys.py
"""

from pathlib import Path

import clsim
from clsim.measuring.microbenchmarks.measure import read_times, with_work_keys
from clsim.model.device_file import write_device

HERE = Path(__file__).parent
CONFIGS = HERE.parents[1] / "configs"
#: What the driver reported for both GPUs.
CLOCK = 1.98e9


def measured_device(gpu, runtime):
    """The built-in device with the keys of its GPU. CUDA takes those that were measured through OpenCL."""
    device = clsim.load_device(CONFIGS / f"nvidia-{gpu}-{runtime}.yaml")
    times = read_times(HERE / "measured" / gpu / "microbenchmarks.csv")
    return with_work_keys(device, times, CLOCK)


if __name__ == "__main__":
    for gpu in ("h200", "h100"):
        for runtime in ("opencl", "cuda"):
            if not (CONFIGS / f"nvidia-{gpu}-{runtime}.yaml").exists():
                continue
            write_device(CONFIGS / f"nvidia-{gpu}-{runtime}.yaml", measured_device(gpu, runtime), named=False)
