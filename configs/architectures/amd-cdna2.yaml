base: architectures/amd-cdna
description: AMD CDNA 2
matches: [gfx90a]

per_compute_unit: {work_items: 2048, registers: 131072, max_registers: 512}
pipelines:
  double: pipelines.float
rates:
  bytes_per_device: 8.8 * compute_units * pipelines.clock
memory:
  latency: 570 / pipelines.clock * 1s
  cache_bytes: 30 * compute_units * pipelines.clock

sources:
  published:
    ROCm's gpu-arch-specs.rst: [per_compute_unit.warp_size, per_compute_unit.local_memory, per_compute_unit.registers,
      memory.unit_cache_size]
    clpeak's results: [pipelines.double]
    RRZE-HPC's gpu-benches: [pipelines.accesses, pipelines.passes, pipelines.quad_passes, stalls.load,
      memory.cache_latency, memory.latency]
