name: round-trips-00
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 10us}
host:
- repeat: 15
  do:
  - {enqueue_kernel: k, global_size: 33792, local_size: 256}
  - {finish: null}
---
name: round-trips-01
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 2us}
host:
- repeat: 9
  do:
  - {enqueue_kernel: k, global_size: 1024, local_size: 64}
  - {enqueue_transfer: flag, direction: read, bytes: 256, blocking: true}
---
name: round-trips-02
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 20us}
host:
- repeat: 14
  do:
  - {enqueue_kernel: k, global_size: 128, local_size: 128}
  - {enqueue_transfer: flag, direction: read, bytes: 4, blocking: true}
---
name: round-trips-03
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 10us}
host:
- repeat: 50
  do:
  - {enqueue_kernel: k, global_size: 16384, local_size: 256}
  - {finish: null}
---
name: round-trips-04
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 10us}
host:
- repeat: 41
  do:
  - {enqueue_kernel: k, global_size: 135168, local_size: 256}
  - {enqueue_transfer: flag, direction: read, bytes: 4, blocking: true}
---
name: round-trips-05
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 50us}
host:
- repeat: 43
  do:
  - {enqueue_kernel: k, global_size: 1024, local_size: 64}
  - {enqueue_transfer: flag, direction: read, bytes: 4, blocking: true}
---
name: round-trips-06
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 100us}
host:
- repeat: 23
  do:
  - {enqueue_kernel: k, global_size: 4224, local_size: 32}
  - {enqueue_transfer: flag, direction: read, bytes: 16, blocking: true}
---
name: round-trips-07
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 20us}
host:
- repeat: 13
  do:
  - {enqueue_kernel: k, global_size: 256, local_size: 256}
  - {enqueue_transfer: flag, direction: read, bytes: 256, blocking: true}
---
name: round-trips-08
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 10us}
host:
- repeat: 38
  do:
  - {enqueue_kernel: k, global_size: 64, local_size: 64}
  - {enqueue_transfer: flag, direction: read, bytes: 16, blocking: true}
---
name: round-trips-09
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 10us}
host:
- repeat: 50
  do:
  - {enqueue_kernel: k, global_size: 135168, local_size: 256}
  - {finish: null}
---
name: round-trips-10
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 2us}
host:
- repeat: 26
  do:
  - {enqueue_kernel: k, global_size: 4096, local_size: 256}
  - {finish: null}
---
name: round-trips-11
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 50us}
host:
- repeat: 11
  do:
  - {enqueue_kernel: k, global_size: 4096, local_size: 256}
  - {finish: null}
---
name: round-trips-12
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 5us}
host:
- repeat: 10
  do:
  - {enqueue_kernel: k, global_size: 256, local_size: 256}
  - {enqueue_transfer: flag, direction: read, bytes: 256, blocking: true}
---
name: round-trips-13
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 100us}
host:
- repeat: 6
  do:
  - {enqueue_kernel: k, global_size: 135168, local_size: 256}
  - {finish: null}
---
name: round-trips-14
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 2us}
host:
- repeat: 9
  do:
  - {enqueue_kernel: k, global_size: 512, local_size: 32}
  - {finish: null}
---
name: round-trips-15
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 100us}
host:
- repeat: 33
  do:
  - {enqueue_kernel: k, global_size: 16896, local_size: 32}
  - {enqueue_transfer: flag, direction: read, bytes: 4, blocking: true}
---
name: round-trips-16
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 50us}
host:
- repeat: 35
  do:
  - {enqueue_kernel: k, global_size: 8448, local_size: 64}
  - {finish: null}
---
name: round-trips-17
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 50us}
host:
- repeat: 47
  do:
  - {enqueue_kernel: k, global_size: 2048, local_size: 32}
  - {enqueue_transfer: flag, direction: read, bytes: 4, blocking: true}
---
name: round-trips-18
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 10us}
host:
- repeat: 6
  do:
  - {enqueue_kernel: k, global_size: 2048, local_size: 32}
  - {enqueue_transfer: flag, direction: read, bytes: 4, blocking: true}
---
name: round-trips-19
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 100us}
host:
- repeat: 23
  do:
  - {enqueue_kernel: k, global_size: 33792, local_size: 256}
  - {finish: null}
---
name: round-trips-20
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 5us}
host:
- repeat: 27
  do:
  - {enqueue_kernel: k, global_size: 2048, local_size: 32}
  - {enqueue_transfer: flag, direction: read, bytes: 4, blocking: true}
---
name: round-trips-21
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 100us}
host:
- repeat: 28
  do:
  - {enqueue_kernel: k, global_size: 8192, local_size: 128}
  - {finish: null}
---
name: round-trips-22
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 50us}
host:
- repeat: 32
  do:
  - {enqueue_kernel: k, global_size: 67584, local_size: 128}
  - {enqueue_transfer: flag, direction: read, bytes: 16, blocking: true}
---
name: round-trips-23
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 20us}
host:
- repeat: 40
  do:
  - {enqueue_kernel: k, global_size: 4096, local_size: 256}
  - {finish: null}
---
name: round-trips-24
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 10us}
host:
- repeat: 20
  do:
  - {enqueue_kernel: k, global_size: 16384, local_size: 256}
  - {enqueue_transfer: flag, direction: read, bytes: 256, blocking: true}
---
name: round-trips-25
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 50us}
host:
- repeat: 44
  do:
  - {enqueue_kernel: k, global_size: 16896, local_size: 32}
  - {enqueue_transfer: flag, direction: read, bytes: 16, blocking: true}
---
name: round-trips-26
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 2us}
host:
- repeat: 40
  do:
  - {enqueue_kernel: k, global_size: 8448, local_size: 64}
  - {enqueue_transfer: flag, direction: read, bytes: 4, blocking: true}
---
name: round-trips-27
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 5us}
host:
- repeat: 25
  do:
  - {enqueue_kernel: k, global_size: 4224, local_size: 32}
  - {finish: null}
---
name: round-trips-28
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 50us}
host:
- repeat: 40
  do:
  - {enqueue_kernel: k, global_size: 2048, local_size: 128}
  - {enqueue_transfer: flag, direction: read, bytes: 16, blocking: true}
---
name: round-trips-29
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 2us}
host:
- repeat: 35
  do:
  - {enqueue_kernel: k, global_size: 16896, local_size: 128}
  - {enqueue_transfer: flag, direction: read, bytes: 4, blocking: true}
