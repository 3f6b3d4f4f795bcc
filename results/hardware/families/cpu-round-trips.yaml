name: cpu-round-trips-00
device: intel-cpu-runtime
kernels:
  k:
    body:
    - {compute: 10us}
host:
- repeat: 27
  do:
  - {enqueue_kernel: k, global_size: 128, local_size: 64}
  - {enqueue_transfer: flag, direction: read, bytes: 256, blocking: true}
---
name: cpu-round-trips-01
device: intel-cpu-runtime
kernels:
  k:
    body:
    - {compute: 2us}
host:
- repeat: 29
  do:
  - {enqueue_kernel: k, global_size: 128, local_size: 16}
  - {finish: null}
---
name: cpu-round-trips-02
device: intel-cpu-runtime
kernels:
  k:
    body:
    - {compute: 2us}
host:
- repeat: 7
  do:
  - {enqueue_kernel: k, global_size: 32, local_size: 16}
  - {finish: null}
---
name: cpu-round-trips-03
device: intel-cpu-runtime
kernels:
  k:
    body:
    - {compute: 20us}
host:
- repeat: 26
  do:
  - {enqueue_kernel: k, global_size: 16, local_size: 16}
  - {finish: null}
---
name: cpu-round-trips-04
device: intel-cpu-runtime
kernels:
  k:
    body:
    - {compute: 2us}
host:
- repeat: 37
  do:
  - {enqueue_kernel: k, global_size: 128, local_size: 64}
  - {finish: null}
---
name: cpu-round-trips-05
device: intel-cpu-runtime
kernels:
  k:
    body:
    - {compute: 2us}
host:
- repeat: 37
  do:
  - {enqueue_kernel: k, global_size: 64, local_size: 64}
  - {enqueue_transfer: flag, direction: read, bytes: 4, blocking: true}
---
name: cpu-round-trips-06
device: intel-cpu-runtime
kernels:
  k:
    body:
    - {compute: 10us}
host:
- repeat: 44
  do:
  - {enqueue_kernel: k, global_size: 4, local_size: 1}
  - {enqueue_transfer: flag, direction: read, bytes: 256, blocking: true}
---
name: cpu-round-trips-07
device: intel-cpu-runtime
kernels:
  k:
    body:
    - {compute: 10us}
host:
- repeat: 10
  do:
  - {enqueue_kernel: k, global_size: 16, local_size: 16}
  - {finish: null}
---
name: cpu-round-trips-08
device: intel-cpu-runtime
kernels:
  k:
    body:
    - {compute: 2us}
host:
- repeat: 27
  do:
  - {enqueue_kernel: k, global_size: 2, local_size: 1}
  - {enqueue_transfer: flag, direction: read, bytes: 16, blocking: true}
---
name: cpu-round-trips-09
device: intel-cpu-runtime
kernels:
  k:
    body:
    - {compute: 100us}
host:
- repeat: 30
  do:
  - {enqueue_kernel: k, global_size: 32, local_size: 16}
  - {finish: null}
---
name: cpu-round-trips-10
device: intel-cpu-runtime
kernels:
  k:
    body:
    - {compute: 10us}
host:
- repeat: 43
  do:
  - {enqueue_kernel: k, global_size: 16, local_size: 16}
  - {finish: null}
---
name: cpu-round-trips-11
device: intel-cpu-runtime
kernels:
  k:
    body:
    - {compute: 5us}
host:
- repeat: 50
  do:
  - {enqueue_kernel: k, global_size: 256, local_size: 64}
  - {finish: null}
---
name: cpu-round-trips-12
device: intel-cpu-runtime
kernels:
  k:
    body:
    - {compute: 2us}
host:
- repeat: 10
  do:
  - {enqueue_kernel: k, global_size: 32, local_size: 16}
  - {enqueue_transfer: flag, direction: read, bytes: 16, blocking: true}
---
name: cpu-round-trips-13
device: intel-cpu-runtime
kernels:
  k:
    body:
    - {compute: 5us}
host:
- repeat: 22
  do:
  - {enqueue_kernel: k, global_size: 2, local_size: 1}
  - {finish: null}
---
name: cpu-round-trips-14
device: intel-cpu-runtime
kernels:
  k:
    body:
    - {compute: 20us}
host:
- repeat: 45
  do:
  - {enqueue_kernel: k, global_size: 8, local_size: 1}
  - {finish: null}
---
name: cpu-round-trips-15
device: intel-cpu-runtime
kernels:
  k:
    body:
    - {compute: 10us}
host:
- repeat: 43
  do:
  - {enqueue_kernel: k, global_size: 128, local_size: 64}
  - {finish: null}
---
name: cpu-round-trips-16
device: intel-cpu-runtime
kernels:
  k:
    body:
    - {compute: 50us}
host:
- repeat: 46
  do:
  - {enqueue_kernel: k, global_size: 8, local_size: 1}
  - {enqueue_transfer: flag, direction: read, bytes: 16, blocking: true}
---
name: cpu-round-trips-17
device: intel-cpu-runtime
kernels:
  k:
    body:
    - {compute: 50us}
host:
- repeat: 13
  do:
  - {enqueue_kernel: k, global_size: 256, local_size: 64}
  - {enqueue_transfer: flag, direction: read, bytes: 16, blocking: true}
---
name: cpu-round-trips-18
device: intel-cpu-runtime
kernels:
  k:
    body:
    - {compute: 50us}
host:
- repeat: 38
  do:
  - {enqueue_kernel: k, global_size: 32, local_size: 16}
  - {finish: null}
---
name: cpu-round-trips-19
device: intel-cpu-runtime
kernels:
  k:
    body:
    - {compute: 5us}
host:
- repeat: 42
  do:
  - {enqueue_kernel: k, global_size: 16, local_size: 16}
  - {finish: null}
---
name: cpu-round-trips-20
device: intel-cpu-runtime
kernels:
  k:
    body:
    - {compute: 100us}
host:
- repeat: 35
  do:
  - {enqueue_kernel: k, global_size: 2, local_size: 1}
  - {enqueue_transfer: flag, direction: read, bytes: 256, blocking: true}
---
name: cpu-round-trips-21
device: intel-cpu-runtime
kernels:
  k:
    body:
    - {compute: 100us}
host:
- repeat: 45
  do:
  - {enqueue_kernel: k, global_size: 128, local_size: 64}
  - {enqueue_transfer: flag, direction: read, bytes: 4, blocking: true}
---
name: cpu-round-trips-22
device: intel-cpu-runtime
kernels:
  k:
    body:
    - {compute: 100us}
host:
- repeat: 9
  do:
  - {enqueue_kernel: k, global_size: 32, local_size: 16}
  - {finish: null}
---
name: cpu-round-trips-23
device: intel-cpu-runtime
kernels:
  k:
    body:
    - {compute: 10us}
host:
- repeat: 22
  do:
  - {enqueue_kernel: k, global_size: 16, local_size: 16}
  - {finish: null}
---
name: cpu-round-trips-24
device: intel-cpu-runtime
kernels:
  k:
    body:
    - {compute: 100us}
host:
- repeat: 49
  do:
  - {enqueue_kernel: k, global_size: 64, local_size: 64}
  - {enqueue_transfer: flag, direction: read, bytes: 4, blocking: true}
---
name: cpu-round-trips-25
device: intel-cpu-runtime
kernels:
  k:
    body:
    - {compute: 50us}
host:
- repeat: 46
  do:
  - {enqueue_kernel: k, global_size: 4, local_size: 1}
  - {enqueue_transfer: flag, direction: read, bytes: 4, blocking: true}
---
name: cpu-round-trips-26
device: intel-cpu-runtime
kernels:
  k:
    body:
    - {compute: 50us}
host:
- repeat: 38
  do:
  - {enqueue_kernel: k, global_size: 128, local_size: 64}
  - {enqueue_transfer: flag, direction: read, bytes: 4, blocking: true}
---
name: cpu-round-trips-27
device: intel-cpu-runtime
kernels:
  k:
    body:
    - {compute: 5us}
host:
- repeat: 33
  do:
  - {enqueue_kernel: k, global_size: 64, local_size: 64}
  - {enqueue_transfer: flag, direction: read, bytes: 4, blocking: true}
---
name: cpu-round-trips-28
device: intel-cpu-runtime
kernels:
  k:
    body:
    - {compute: 2us}
host:
- repeat: 30
  do:
  - {enqueue_kernel: k, global_size: 512, local_size: 64}
  - {enqueue_transfer: flag, direction: read, bytes: 256, blocking: true}
---
name: cpu-round-trips-29
device: intel-cpu-runtime
kernels:
  k:
    body:
    - {compute: 5us}
host:
- repeat: 29
  do:
  - {enqueue_kernel: k, global_size: 16, local_size: 16}
  - {finish: null}
