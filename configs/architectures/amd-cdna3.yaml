base: architectures/amd-cdna2
description: AMD CDNA 3
matches: ['gfx9[45]\d']

pipelines: {passes: 1, work_groups: 2}
memory:
  line_size: 128
  unit_cache_size: 32KiB
  # Each die has an L2 of its own, so data that all of them read must fit in one.
  scattered_cache_size: 4MiB
  cache_size: 108KiB * compute_units
  l3_size: 256MiB
  l3_bytes: 2.2 * rates.bytes_per_device
  latency: 800 / pipelines.clock * 1s
transfers: {pinned_bytes_per_second: 5e10}

sources:
  published:
    ROCm's gpu-arch-specs.rst: [per_compute_unit.warp_size, per_compute_unit.local_memory, per_compute_unit.registers,
      memory.unit_cache_size, memory.l3_size]
