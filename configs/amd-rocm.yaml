base: [runtimes/amd-rocm, chips/amd-mi50]
description: An AMD GPU under ROCm's OpenCL, which launches children in scheduler rounds. It is an Instinct MI50.
