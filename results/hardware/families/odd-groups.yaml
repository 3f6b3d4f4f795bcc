name: odd-groups-00
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 187us}
host:
- {enqueue_kernel: k, global_size: 3037251, local_size: 183, count: 2}
---
name: odd-groups-01
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 131us}
host:
- {enqueue_kernel: k, global_size: 1325604, local_size: 129, count: 3}
---
name: odd-groups-02
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 23us}
host:
- {enqueue_kernel: k, global_size: 3670185, local_size: 307, count: 1}
---
name: odd-groups-03
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 186us}
host:
- {enqueue_kernel: k, global_size: 249008, local_size: 158, count: 1}
---
name: odd-groups-04
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 75us}
host:
- {enqueue_kernel: k, global_size: 3548925, local_size: 225, count: 2}
---
name: odd-groups-05
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 134us}
host:
- {enqueue_kernel: k, global_size: 1237138, local_size: 97, count: 1}
---
name: odd-groups-06
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 68us}
host:
- {enqueue_kernel: k, global_size: 3138750, local_size: 225, count: 1}
---
name: odd-groups-07
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 159us}
host:
- {enqueue_kernel: k, global_size: 222267, local_size: 129, count: 1}
---
name: odd-groups-08
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 57us}
host:
- {enqueue_kernel: k, global_size: 1770075, local_size: 225, count: 1}
---
name: odd-groups-09
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 129us}
host:
- {enqueue_kernel: k, global_size: 3872520, local_size: 310, count: 3}
---
name: odd-groups-10
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 171us}
host:
- {enqueue_kernel: k, global_size: 786384, local_size: 129, count: 2}
---
name: odd-groups-11
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 200us}
host:
- {enqueue_kernel: k, global_size: 163856, local_size: 152, count: 1}
---
name: odd-groups-12
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 191us}
host:
- {enqueue_kernel: k, global_size: 236880, local_size: 180, count: 1}
---
name: odd-groups-13
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 60us}
host:
- {enqueue_kernel: k, global_size: 702432, local_size: 72, count: 1}
---
name: odd-groups-14
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 136us}
host:
- {enqueue_kernel: k, global_size: 1344428, local_size: 289, count: 1}
---
name: odd-groups-15
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 165us}
host:
- {enqueue_kernel: k, global_size: 3517650, local_size: 225, count: 1}
---
name: odd-groups-16
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 13us}
host:
- {enqueue_kernel: k, global_size: 544069, local_size: 257, count: 1}
---
name: odd-groups-17
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 200us}
host:
- {enqueue_kernel: k, global_size: 418605, local_size: 129, count: 1}
---
name: odd-groups-18
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 126us}
host:
- {enqueue_kernel: k, global_size: 1760175, local_size: 225, count: 1}
---
name: odd-groups-19
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 197us}
host:
- {enqueue_kernel: k, global_size: 1840150, local_size: 247, count: 1}
---
name: odd-groups-20
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 162us}
host:
- {enqueue_kernel: k, global_size: 1396130, local_size: 149, count: 3}
---
name: odd-groups-21
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 25us}
host:
- {enqueue_kernel: k, global_size: 1907893, local_size: 97, count: 2}
---
name: odd-groups-22
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 29us}
host:
- {enqueue_kernel: k, global_size: 619515, local_size: 65, count: 1}
---
name: odd-groups-23
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 149us}
host:
- {enqueue_kernel: k, global_size: 5632266, local_size: 321, count: 3}
---
name: odd-groups-24
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 65us}
host:
- {enqueue_kernel: k, global_size: 3036460, local_size: 161, count: 1}
---
name: odd-groups-25
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 83us}
host:
- {enqueue_kernel: k, global_size: 297092, local_size: 68, count: 1}
---
name: odd-groups-26
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 124us}
host:
- {enqueue_kernel: k, global_size: 2232087, local_size: 129, count: 1}
---
name: odd-groups-27
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 170us}
host:
- {enqueue_kernel: k, global_size: 2088445, local_size: 235, count: 2}
---
name: odd-groups-28
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 76us}
host:
- {enqueue_kernel: k, global_size: 1602246, local_size: 97, count: 3}
---
name: odd-groups-29
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 191us}
host:
- {enqueue_kernel: k, global_size: 1040221, local_size: 161, count: 1}
