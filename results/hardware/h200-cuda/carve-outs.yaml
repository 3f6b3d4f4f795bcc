name: occ-host-32-0
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 0KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 253440, local_size: 32}]
---
name: occ-dev-32-0
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 253440, local_size: 32, flags: wait_kernel}]}
  level1: {local_memory: 0KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-32-4
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 4KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 253440, local_size: 32}]
---
name: occ-dev-32-4
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 253440, local_size: 32, flags: wait_kernel}]}
  level1: {local_memory: 4KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-32-8
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 8KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 253440, local_size: 32}]
---
name: occ-dev-32-8
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 253440, local_size: 32, flags: wait_kernel}]}
  level1: {local_memory: 8KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-32-12
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 12KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 253440, local_size: 32}]
---
name: occ-dev-32-12
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 253440, local_size: 32, flags: wait_kernel}]}
  level1: {local_memory: 12KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-32-16
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 16KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 253440, local_size: 32}]
---
name: occ-dev-32-16
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 253440, local_size: 32, flags: wait_kernel}]}
  level1: {local_memory: 16KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-32-24
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 24KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 253440, local_size: 32}]
---
name: occ-dev-32-24
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 253440, local_size: 32, flags: wait_kernel}]}
  level1: {local_memory: 24KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-32-32
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 32KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 253440, local_size: 32}]
---
name: occ-dev-32-32
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 253440, local_size: 32, flags: wait_kernel}]}
  level1: {local_memory: 32KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-32-48
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 48KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 253440, local_size: 32}]
---
name: occ-dev-32-48
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 253440, local_size: 32, flags: wait_kernel}]}
  level1: {local_memory: 48KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-64-0
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 0KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 506880, local_size: 64}]
---
name: occ-dev-64-0
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 506880, local_size: 64, flags: wait_kernel}]}
  level1: {local_memory: 0KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-64-4
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 4KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 506880, local_size: 64}]
---
name: occ-dev-64-4
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 506880, local_size: 64, flags: wait_kernel}]}
  level1: {local_memory: 4KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-64-8
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 8KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 506880, local_size: 64}]
---
name: occ-dev-64-8
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 506880, local_size: 64, flags: wait_kernel}]}
  level1: {local_memory: 8KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-64-12
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 12KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 506880, local_size: 64}]
---
name: occ-dev-64-12
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 506880, local_size: 64, flags: wait_kernel}]}
  level1: {local_memory: 12KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-64-16
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 16KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 506880, local_size: 64}]
---
name: occ-dev-64-16
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 506880, local_size: 64, flags: wait_kernel}]}
  level1: {local_memory: 16KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-64-24
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 24KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 506880, local_size: 64}]
---
name: occ-dev-64-24
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 506880, local_size: 64, flags: wait_kernel}]}
  level1: {local_memory: 24KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-64-32
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 32KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 506880, local_size: 64}]
---
name: occ-dev-64-32
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 506880, local_size: 64, flags: wait_kernel}]}
  level1: {local_memory: 32KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-64-48
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 48KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 506880, local_size: 64}]
---
name: occ-dev-64-48
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 506880, local_size: 64, flags: wait_kernel}]}
  level1: {local_memory: 48KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-128-0
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 0KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 1013760, local_size: 128}]
---
name: occ-dev-128-0
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 1013760, local_size: 128, flags: wait_kernel}]}
  level1: {local_memory: 0KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-128-4
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 4KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 1013760, local_size: 128}]
---
name: occ-dev-128-4
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 1013760, local_size: 128, flags: wait_kernel}]}
  level1: {local_memory: 4KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-128-8
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 8KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 1013760, local_size: 128}]
---
name: occ-dev-128-8
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 1013760, local_size: 128, flags: wait_kernel}]}
  level1: {local_memory: 8KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-128-12
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 12KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 1013760, local_size: 128}]
---
name: occ-dev-128-12
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 1013760, local_size: 128, flags: wait_kernel}]}
  level1: {local_memory: 12KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-128-16
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 16KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 1013760, local_size: 128}]
---
name: occ-dev-128-16
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 1013760, local_size: 128, flags: wait_kernel}]}
  level1: {local_memory: 16KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-128-24
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 24KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 1013760, local_size: 128}]
---
name: occ-dev-128-24
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 1013760, local_size: 128, flags: wait_kernel}]}
  level1: {local_memory: 24KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-128-32
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 32KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 1013760, local_size: 128}]
---
name: occ-dev-128-32
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 1013760, local_size: 128, flags: wait_kernel}]}
  level1: {local_memory: 32KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-128-48
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 48KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 1013760, local_size: 128}]
---
name: occ-dev-128-48
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 1013760, local_size: 128, flags: wait_kernel}]}
  level1: {local_memory: 48KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-256-0
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 0KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 2027520, local_size: 256}]
---
name: occ-dev-256-0
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 2027520, local_size: 256, flags: wait_kernel}]}
  level1: {local_memory: 0KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-256-4
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 4KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 2027520, local_size: 256}]
---
name: occ-dev-256-4
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 2027520, local_size: 256, flags: wait_kernel}]}
  level1: {local_memory: 4KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-256-8
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 8KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 2027520, local_size: 256}]
---
name: occ-dev-256-8
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 2027520, local_size: 256, flags: wait_kernel}]}
  level1: {local_memory: 8KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-256-12
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 12KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 2027520, local_size: 256}]
---
name: occ-dev-256-12
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 2027520, local_size: 256, flags: wait_kernel}]}
  level1: {local_memory: 12KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-256-16
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 16KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 2027520, local_size: 256}]
---
name: occ-dev-256-16
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 2027520, local_size: 256, flags: wait_kernel}]}
  level1: {local_memory: 16KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-256-24
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 24KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 2027520, local_size: 256}]
---
name: occ-dev-256-24
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 2027520, local_size: 256, flags: wait_kernel}]}
  level1: {local_memory: 24KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-256-32
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 32KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 2027520, local_size: 256}]
---
name: occ-dev-256-32
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 2027520, local_size: 256, flags: wait_kernel}]}
  level1: {local_memory: 32KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-256-48
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 48KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 2027520, local_size: 256}]
---
name: occ-dev-256-48
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 2027520, local_size: 256, flags: wait_kernel}]}
  level1: {local_memory: 48KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-512-0
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 0KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 4055040, local_size: 512}]
---
name: occ-dev-512-0
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 4055040, local_size: 512, flags: wait_kernel}]}
  level1: {local_memory: 0KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-512-4
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 4KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 4055040, local_size: 512}]
---
name: occ-dev-512-4
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 4055040, local_size: 512, flags: wait_kernel}]}
  level1: {local_memory: 4KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-512-8
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 8KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 4055040, local_size: 512}]
---
name: occ-dev-512-8
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 4055040, local_size: 512, flags: wait_kernel}]}
  level1: {local_memory: 8KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-512-12
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 12KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 4055040, local_size: 512}]
---
name: occ-dev-512-12
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 4055040, local_size: 512, flags: wait_kernel}]}
  level1: {local_memory: 12KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-512-16
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 16KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 4055040, local_size: 512}]
---
name: occ-dev-512-16
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 4055040, local_size: 512, flags: wait_kernel}]}
  level1: {local_memory: 16KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-512-24
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 24KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 4055040, local_size: 512}]
---
name: occ-dev-512-24
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 4055040, local_size: 512, flags: wait_kernel}]}
  level1: {local_memory: 24KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-512-32
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 32KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 4055040, local_size: 512}]
---
name: occ-dev-512-32
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 4055040, local_size: 512, flags: wait_kernel}]}
  level1: {local_memory: 32KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-512-48
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 48KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 4055040, local_size: 512}]
---
name: occ-dev-512-48
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 4055040, local_size: 512, flags: wait_kernel}]}
  level1: {local_memory: 48KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-1024-0
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 0KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 8110080, local_size: 1024}]
---
name: occ-dev-1024-0
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 8110080, local_size: 1024, flags: wait_kernel}]}
  level1: {local_memory: 0KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-1024-4
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 4KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 8110080, local_size: 1024}]
---
name: occ-dev-1024-4
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 8110080, local_size: 1024, flags: wait_kernel}]}
  level1: {local_memory: 4KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-1024-8
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 8KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 8110080, local_size: 1024}]
---
name: occ-dev-1024-8
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 8110080, local_size: 1024, flags: wait_kernel}]}
  level1: {local_memory: 8KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-1024-12
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 12KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 8110080, local_size: 1024}]
---
name: occ-dev-1024-12
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 8110080, local_size: 1024, flags: wait_kernel}]}
  level1: {local_memory: 12KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-1024-16
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 16KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 8110080, local_size: 1024}]
---
name: occ-dev-1024-16
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 8110080, local_size: 1024, flags: wait_kernel}]}
  level1: {local_memory: 16KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-1024-24
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 24KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 8110080, local_size: 1024}]
---
name: occ-dev-1024-24
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 8110080, local_size: 1024, flags: wait_kernel}]}
  level1: {local_memory: 24KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-1024-32
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 32KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 8110080, local_size: 1024}]
---
name: occ-dev-1024-32
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 8110080, local_size: 1024, flags: wait_kernel}]}
  level1: {local_memory: 32KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
---
name: occ-host-1024-48
device: nvidia-h200-cuda
kernels:
  level0: {local_memory: 48KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 8110080, local_size: 1024}]
---
name: occ-dev-1024-48
device: nvidia-h200-cuda
kernels:
  level0: {body: [{compute: 2us}, {enqueue_kernel: level1, global_size: 8110080, local_size: 1024, flags: wait_kernel}]}
  level1: {local_memory: 48KiB, body: [{compute: 20us}]}
host: [{enqueue_kernel: level0, global_size: 32, local_size: 32}]
