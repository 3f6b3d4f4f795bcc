name: upload-compute-download-00
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 114us}
host:
- repeat: 5
  do:
  - {enqueue_transfer: up, direction: write, bytes: 131072, blocking: false}
  - {enqueue_kernel: k, global_size: 135168, local_size: 256}
  - {enqueue_transfer: down, direction: read, bytes: 131072, blocking: true}
---
name: upload-compute-download-01
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 41us}
host:
- repeat: 2
  do:
  - {enqueue_transfer: up, direction: write, bytes: 262144, blocking: false}
  - {enqueue_kernel: k, global_size: 33792, local_size: 256}
  - {enqueue_transfer: down, direction: read, bytes: 262144, blocking: false}
---
name: upload-compute-download-02
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 184us}
host:
- repeat: 2
  do:
  - {enqueue_transfer: up, direction: write, bytes: 2097152, blocking: false}
  - {enqueue_kernel: k, global_size: 33792, local_size: 256}
  - {enqueue_transfer: down, direction: read, bytes: 2097152, blocking: false}
---
name: upload-compute-download-03
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 160us}
host:
- repeat: 3
  do:
  - {enqueue_transfer: up, direction: write, bytes: 131072, blocking: true}
  - {enqueue_kernel: k, global_size: 270336, local_size: 256}
  - {enqueue_transfer: down, direction: read, bytes: 131072, blocking: true}
---
name: upload-compute-download-04
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 97us}
host:
- repeat: 6
  do:
  - {enqueue_transfer: up, direction: write, bytes: 524288, blocking: false}
  - {enqueue_kernel: k, global_size: 270336, local_size: 256}
  - {enqueue_transfer: down, direction: read, bytes: 524288, blocking: false}
---
name: upload-compute-download-05
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 145us}
host:
- repeat: 2
  do:
  - {enqueue_transfer: up, direction: write, bytes: 2097152, blocking: true}
  - {enqueue_kernel: k, global_size: 16384, local_size: 256}
  - {enqueue_transfer: down, direction: read, bytes: 2097152, blocking: true}
---
name: upload-compute-download-06
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 125us}
host:
- repeat: 8
  do:
  - {enqueue_transfer: up, direction: write, bytes: 524288, blocking: false}
  - {enqueue_kernel: k, global_size: 33792, local_size: 256}
  - {enqueue_transfer: down, direction: read, bytes: 524288, blocking: true}
---
name: upload-compute-download-07
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 103us}
host:
- repeat: 1
  do:
  - {enqueue_transfer: up, direction: write, bytes: 4194304, blocking: false}
  - {enqueue_kernel: k, global_size: 135168, local_size: 256}
  - {enqueue_transfer: down, direction: read, bytes: 4194304, blocking: false}
---
name: upload-compute-download-08
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 121us}
host:
- repeat: 8
  do:
  - {enqueue_transfer: up, direction: write, bytes: 524288, blocking: true}
  - {enqueue_kernel: k, global_size: 16384, local_size: 256}
  - {enqueue_transfer: down, direction: read, bytes: 524288, blocking: true}
---
name: upload-compute-download-09
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 77us}
host:
- repeat: 7
  do:
  - {enqueue_transfer: up, direction: write, bytes: 1048576, blocking: false}
  - {enqueue_kernel: k, global_size: 16384, local_size: 256}
  - {enqueue_transfer: down, direction: read, bytes: 1048576, blocking: false}
---
name: upload-compute-download-10
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 114us}
host:
- repeat: 3
  do:
  - {enqueue_transfer: up, direction: write, bytes: 8388608, blocking: false}
  - {enqueue_kernel: k, global_size: 270336, local_size: 256}
  - {enqueue_transfer: down, direction: read, bytes: 8388608, blocking: false}
---
name: upload-compute-download-11
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 69us}
host:
- repeat: 4
  do:
  - {enqueue_transfer: up, direction: write, bytes: 524288, blocking: false}
  - {enqueue_kernel: k, global_size: 33792, local_size: 256}
  - {enqueue_transfer: down, direction: read, bytes: 524288, blocking: true}
---
name: upload-compute-download-12
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 172us}
host:
- repeat: 5
  do:
  - {enqueue_transfer: up, direction: write, bytes: 4194304, blocking: false}
  - {enqueue_kernel: k, global_size: 33792, local_size: 256}
  - {enqueue_transfer: down, direction: read, bytes: 4194304, blocking: true}
---
name: upload-compute-download-13
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 176us}
host:
- repeat: 6
  do:
  - {enqueue_transfer: up, direction: write, bytes: 262144, blocking: false}
  - {enqueue_kernel: k, global_size: 16384, local_size: 256}
  - {enqueue_transfer: down, direction: read, bytes: 262144, blocking: true}
---
name: upload-compute-download-14
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 88us}
host:
- repeat: 5
  do:
  - {enqueue_transfer: up, direction: write, bytes: 65536, blocking: false}
  - {enqueue_kernel: k, global_size: 135168, local_size: 256}
  - {enqueue_transfer: down, direction: read, bytes: 65536, blocking: true}
---
name: upload-compute-download-15
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 111us}
host:
- repeat: 8
  do:
  - {enqueue_transfer: up, direction: write, bytes: 8388608, blocking: false}
  - {enqueue_kernel: k, global_size: 16384, local_size: 256}
  - {enqueue_transfer: down, direction: read, bytes: 8388608, blocking: false}
---
name: upload-compute-download-16
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 172us}
host:
- repeat: 2
  do:
  - {enqueue_transfer: up, direction: write, bytes: 1048576, blocking: true}
  - {enqueue_kernel: k, global_size: 270336, local_size: 256}
  - {enqueue_transfer: down, direction: read, bytes: 1048576, blocking: false}
---
name: upload-compute-download-17
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 69us}
host:
- repeat: 4
  do:
  - {enqueue_transfer: up, direction: write, bytes: 2097152, blocking: false}
  - {enqueue_kernel: k, global_size: 33792, local_size: 256}
  - {enqueue_transfer: down, direction: read, bytes: 2097152, blocking: true}
---
name: upload-compute-download-18
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 60us}
host:
- repeat: 1
  do:
  - {enqueue_transfer: up, direction: write, bytes: 16777216, blocking: true}
  - {enqueue_kernel: k, global_size: 270336, local_size: 256}
  - {enqueue_transfer: down, direction: read, bytes: 16777216, blocking: false}
---
name: upload-compute-download-19
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 137us}
host:
- repeat: 2
  do:
  - {enqueue_transfer: up, direction: write, bytes: 1048576, blocking: false}
  - {enqueue_kernel: k, global_size: 270336, local_size: 256}
  - {enqueue_transfer: down, direction: read, bytes: 1048576, blocking: false}
---
name: upload-compute-download-20
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 25us}
host:
- repeat: 4
  do:
  - {enqueue_transfer: up, direction: write, bytes: 1048576, blocking: false}
  - {enqueue_kernel: k, global_size: 135168, local_size: 256}
  - {enqueue_transfer: down, direction: read, bytes: 1048576, blocking: false}
---
name: upload-compute-download-21
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 83us}
host:
- repeat: 8
  do:
  - {enqueue_transfer: up, direction: write, bytes: 16777216, blocking: false}
  - {enqueue_kernel: k, global_size: 16384, local_size: 256}
  - {enqueue_transfer: down, direction: read, bytes: 16777216, blocking: false}
---
name: upload-compute-download-22
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 105us}
host:
- repeat: 8
  do:
  - {enqueue_transfer: up, direction: write, bytes: 131072, blocking: false}
  - {enqueue_kernel: k, global_size: 16384, local_size: 256}
  - {enqueue_transfer: down, direction: read, bytes: 131072, blocking: false}
---
name: upload-compute-download-23
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 179us}
host:
- repeat: 4
  do:
  - {enqueue_transfer: up, direction: write, bytes: 16777216, blocking: true}
  - {enqueue_kernel: k, global_size: 270336, local_size: 256}
  - {enqueue_transfer: down, direction: read, bytes: 16777216, blocking: true}
---
name: upload-compute-download-24
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 12us}
host:
- repeat: 5
  do:
  - {enqueue_transfer: up, direction: write, bytes: 16777216, blocking: false}
  - {enqueue_kernel: k, global_size: 33792, local_size: 256}
  - {enqueue_transfer: down, direction: read, bytes: 16777216, blocking: true}
---
name: upload-compute-download-25
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 183us}
host:
- repeat: 6
  do:
  - {enqueue_transfer: up, direction: write, bytes: 524288, blocking: true}
  - {enqueue_kernel: k, global_size: 16384, local_size: 256}
  - {enqueue_transfer: down, direction: read, bytes: 524288, blocking: true}
---
name: upload-compute-download-26
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 109us}
host:
- repeat: 5
  do:
  - {enqueue_transfer: up, direction: write, bytes: 2097152, blocking: false}
  - {enqueue_kernel: k, global_size: 16384, local_size: 256}
  - {enqueue_transfer: down, direction: read, bytes: 2097152, blocking: true}
---
name: upload-compute-download-27
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 145us}
host:
- repeat: 5
  do:
  - {enqueue_transfer: up, direction: write, bytes: 131072, blocking: false}
  - {enqueue_kernel: k, global_size: 135168, local_size: 256}
  - {enqueue_transfer: down, direction: read, bytes: 131072, blocking: true}
---
name: upload-compute-download-28
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 65us}
host:
- repeat: 3
  do:
  - {enqueue_transfer: up, direction: write, bytes: 4194304, blocking: false}
  - {enqueue_kernel: k, global_size: 33792, local_size: 256}
  - {enqueue_transfer: down, direction: read, bytes: 4194304, blocking: true}
---
name: upload-compute-download-29
device: nvidia-h200-opencl
kernels:
  k:
    body:
    - {compute: 180us}
host:
- repeat: 4
  do:
  - {enqueue_transfer: up, direction: write, bytes: 1048576, blocking: false}
  - {enqueue_kernel: k, global_size: 16384, local_size: 256}
  - {enqueue_transfer: down, direction: read, bytes: 1048576, blocking: false}
