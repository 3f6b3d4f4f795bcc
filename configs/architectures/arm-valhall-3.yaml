base: architectures/arm-valhall
description: Arm Mali, Valhall with two engines of 32 lanes
matches: ['Mali-G[567]10']
default_for: [ARM, Mali]

max_work_group_size: 1024
per_compute_unit: {work_items: 2048, registers: 65536}
pipelines: {float: 4, image_passes: 0.5}
memory: {unit_cache_size: 32KiB}

sources:
  published:
    Arm's libGPUInfo: [pipelines.float]
