base: architectures/arm-valhall
description: Arm Mali, Bifrost with three engines of 8 lanes
matches: ['Mali-G(52|76)']
default_for: ['Mali-(G31|G51|G71|G72|T\d+)']

max_work_group_size: 384
per_compute_unit: {work_items: 768, warp_size: 8, registers: 49152}
pipelines: {float: 3}

sources:
  published:
    Arm's libGPUInfo: [pipelines.float]
