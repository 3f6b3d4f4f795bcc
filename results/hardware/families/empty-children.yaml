name: empty-children-00
device: intel-cpu-runtime
kernels:
  root:
    body:
    - {compute: 0us}
    - {enqueue_kernel: child, global_size: 16, local_size: 16, per: work_group, count: 223, flags: no_wait}
  child:
    body:
    - {compute: 0us}
host:
- {enqueue_kernel: root, global_size: 128, local_size: 64}
---
name: empty-children-01
device: intel-cpu-runtime
kernels:
  root:
    body:
    - {compute: 0us}
    - {enqueue_kernel: middle, global_size: 1, local_size: 1, per: kernel, count: 18, flags: no_wait}
  child:
    body:
    - {compute: 0us}
  middle:
    body:
    - {compute: 0us}
    - {enqueue_kernel: child, global_size: 1, local_size: 1, per: work_group, count: 17, flags: no_wait}
host:
- {enqueue_kernel: root, global_size: 1, local_size: 1}
---
name: empty-children-02
device: intel-cpu-runtime
kernels:
  root:
    body:
    - {compute: 0us}
    - {enqueue_kernel: child, global_size: 64, local_size: 64, per: work_group, count: 345, flags: no_wait}
  child:
    body:
    - {compute: 0us}
host:
- {enqueue_kernel: root, global_size: 16, local_size: 16}
---
name: empty-children-03
device: intel-cpu-runtime
kernels:
  root:
    body:
    - {compute: 0us}
    - {enqueue_kernel: child, global_size: 1, local_size: 1, per: work_group, count: 98, flags: no_wait}
  child:
    body:
    - {compute: 0us}
host:
- {enqueue_kernel: root, global_size: 256, local_size: 64}
---
name: empty-children-04
device: intel-cpu-runtime
kernels:
  root:
    body:
    - {compute: 0us}
    - {enqueue_kernel: child, global_size: 16, local_size: 16, per: work_group, count: 111, flags: wait_work_group}
  child:
    body:
    - {compute: 0us}
host:
- {enqueue_kernel: root, global_size: 4, local_size: 1}
---
name: empty-children-05
device: intel-cpu-runtime
kernels:
  root:
    body:
    - {compute: 0us}
    - {enqueue_kernel: middle, global_size: 1, local_size: 1, per: kernel, count: 21, flags: wait_kernel}
  child:
    body:
    - {compute: 0us}
  middle:
    body:
    - {compute: 0us}
    - {enqueue_kernel: child, global_size: 64, local_size: 64, per: work_group, count: 20, flags: wait_kernel}
host:
- {enqueue_kernel: root, global_size: 64, local_size: 64}
---
name: empty-children-06
device: intel-cpu-runtime
kernels:
  root:
    body:
    - {compute: 0us}
    - {enqueue_kernel: middle, global_size: 1, local_size: 1, per: kernel, count: 17, flags: no_wait}
  child:
    body:
    - {compute: 0us}
  middle:
    body:
    - {compute: 0us}
    - {enqueue_kernel: child, global_size: 1, local_size: 1, per: work_group, count: 16, flags: no_wait}
host:
- {enqueue_kernel: root, global_size: 1, local_size: 1}
---
name: empty-children-07
device: intel-cpu-runtime
kernels:
  root:
    body:
    - {compute: 0us}
    - {enqueue_kernel: child, global_size: 1, local_size: 1, per: work_group, count: 20, flags: no_wait}
  child:
    body:
    - {compute: 0us}
host:
- {enqueue_kernel: root, global_size: 1024, local_size: 64}
---
name: empty-children-08
device: intel-cpu-runtime
kernels:
  root:
    body:
    - {compute: 0us}
    - {enqueue_kernel: child, global_size: 64, local_size: 64, per: work_group, count: 384, flags: no_wait}
  child:
    body:
    - {compute: 0us}
host:
- {enqueue_kernel: root, global_size: 1, local_size: 1}
---
name: empty-children-09
device: intel-cpu-runtime
kernels:
  root:
    body:
    - {compute: 0us}
    - {enqueue_kernel: middle, global_size: 1, local_size: 1, per: kernel, count: 22, flags: wait_kernel}
  child:
    body:
    - {compute: 0us}
  middle:
    body:
    - {compute: 0us}
    - {enqueue_kernel: child, global_size: 64, local_size: 64, per: work_group, count: 21, flags: wait_kernel}
host:
- {enqueue_kernel: root, global_size: 1, local_size: 1}
---
name: empty-children-10
device: intel-cpu-runtime
kernels:
  root:
    body:
    - {compute: 0us}
    - {enqueue_kernel: child, global_size: 64, local_size: 64, per: work_group, count: 409, flags: wait_work_group}
  child:
    body:
    - {compute: 0us}
host:
- {enqueue_kernel: root, global_size: 64, local_size: 64}
---
name: empty-children-11
device: intel-cpu-runtime
kernels:
  root:
    body:
    - {compute: 0us}
    - {enqueue_kernel: child, global_size: 1, local_size: 1, per: work_group, count: 475, flags: no_wait}
  child:
    body:
    - {compute: 0us}
host:
- {enqueue_kernel: root, global_size: 1, local_size: 1}
---
name: empty-children-12
device: intel-cpu-runtime
kernels:
  root:
    body:
    - {compute: 0us}
    - {enqueue_kernel: middle, global_size: 1, local_size: 1, per: kernel, count: 16, flags: no_wait}
  child:
    body:
    - {compute: 0us}
  middle:
    body:
    - {compute: 0us}
    - {enqueue_kernel: child, global_size: 16, local_size: 16, per: work_group, count: 15, flags: no_wait}
host:
- {enqueue_kernel: root, global_size: 1, local_size: 1}
---
name: empty-children-13
device: intel-cpu-runtime
kernels:
  root:
    body:
    - {compute: 0us}
    - {enqueue_kernel: child, global_size: 16, local_size: 16, per: work_group, count: 29, flags: no_wait}
  child:
    body:
    - {compute: 0us}
host:
- {enqueue_kernel: root, global_size: 16, local_size: 1}
---
name: empty-children-14
device: intel-cpu-runtime
kernels:
  root:
    body:
    - {compute: 0us}
    - {enqueue_kernel: child, global_size: 64, local_size: 64, per: work_group, count: 479, flags: wait_kernel}
  child:
    body:
    - {compute: 0us}
host:
- {enqueue_kernel: root, global_size: 16, local_size: 16}
---
name: empty-children-15
device: intel-cpu-runtime
kernels:
  root:
    body:
    - {compute: 0us}
    - {enqueue_kernel: child, global_size: 16, local_size: 16, per: work_group, count: 275, flags: no_wait}
  child:
    body:
    - {compute: 0us}
host:
- {enqueue_kernel: root, global_size: 1, local_size: 1}
---
name: empty-children-16
device: intel-cpu-runtime
kernels:
  root:
    body:
    - {compute: 0us}
    - {enqueue_kernel: child, global_size: 1, local_size: 1, per: work_group, count: 1, flags: no_wait}
  child:
    body:
    - {compute: 0us}
host:
- {enqueue_kernel: root, global_size: 418, local_size: 1}
---
name: empty-children-17
device: intel-cpu-runtime
kernels:
  root:
    body:
    - {compute: 0us}
    - {enqueue_kernel: child, global_size: 16, local_size: 16, per: work_group, count: 241, flags: wait_kernel}
  child:
    body:
    - {compute: 0us}
host:
- {enqueue_kernel: root, global_size: 128, local_size: 64}
---
name: empty-children-18
device: intel-cpu-runtime
kernels:
  root:
    body:
    - {compute: 0us}
    - {enqueue_kernel: child, global_size: 16, local_size: 16, per: work_group, count: 26, flags: wait_work_group}
  child:
    body:
    - {compute: 0us}
host:
- {enqueue_kernel: root, global_size: 1024, local_size: 64}
---
name: empty-children-19
device: intel-cpu-runtime
kernels:
  root:
    body:
    - {compute: 0us}
    - {enqueue_kernel: middle, global_size: 1, local_size: 1, per: kernel, count: 19, flags: wait_kernel}
  child:
    body:
    - {compute: 0us}
  middle:
    body:
    - {compute: 0us}
    - {enqueue_kernel: child, global_size: 16, local_size: 16, per: work_group, count: 18, flags: wait_kernel}
host:
- {enqueue_kernel: root, global_size: 16, local_size: 16}
---
name: empty-children-20
device: intel-cpu-runtime
kernels:
  root:
    body:
    - {compute: 0us}
    - {enqueue_kernel: child, global_size: 1, local_size: 1, per: work_group, count: 104, flags: wait_kernel}
  child:
    body:
    - {compute: 0us}
host:
- {enqueue_kernel: root, global_size: 4, local_size: 1}
---
name: empty-children-21
device: intel-cpu-runtime
kernels:
  root:
    body:
    - {compute: 0us}
    - {enqueue_kernel: middle, global_size: 1, local_size: 1, per: kernel, count: 16, flags: no_wait}
  child:
    body:
    - {compute: 0us}
  middle:
    body:
    - {compute: 0us}
    - {enqueue_kernel: child, global_size: 16, local_size: 16, per: work_group, count: 15, flags: no_wait}
host:
- {enqueue_kernel: root, global_size: 1, local_size: 1}
---
name: empty-children-22
device: intel-cpu-runtime
kernels:
  root:
    body:
    - {compute: 0us}
    - {enqueue_kernel: middle, global_size: 1, local_size: 1, per: kernel, count: 21, flags: no_wait}
  child:
    body:
    - {compute: 0us}
  middle:
    body:
    - {compute: 0us}
    - {enqueue_kernel: child, global_size: 16, local_size: 16, per: work_group, count: 20, flags: no_wait}
host:
- {enqueue_kernel: root, global_size: 1, local_size: 1}
---
name: empty-children-23
device: intel-cpu-runtime
kernels:
  root:
    body:
    - {compute: 0us}
    - {enqueue_kernel: child, global_size: 1, local_size: 1, per: work_group, count: 395, flags: no_wait}
  child:
    body:
    - {compute: 0us}
host:
- {enqueue_kernel: root, global_size: 16, local_size: 16}
---
name: empty-children-24
device: intel-cpu-runtime
kernels:
  root:
    body:
    - {compute: 0us}
    - {enqueue_kernel: child, global_size: 16, local_size: 16, per: work_group, count: 323, flags: no_wait}
  child:
    body:
    - {compute: 0us}
host:
- {enqueue_kernel: root, global_size: 64, local_size: 64}
---
name: empty-children-25
device: intel-cpu-runtime
kernels:
  root:
    body:
    - {compute: 0us}
    - {enqueue_kernel: middle, global_size: 1, local_size: 1, per: kernel, count: 18, flags: wait_kernel}
  child:
    body:
    - {compute: 0us}
  middle:
    body:
    - {compute: 0us}
    - {enqueue_kernel: child, global_size: 1, local_size: 1, per: work_group, count: 17, flags: wait_kernel}
host:
- {enqueue_kernel: root, global_size: 1, local_size: 1}
---
name: empty-children-26
device: intel-cpu-runtime
kernels:
  root:
    body:
    - {compute: 0us}
    - {enqueue_kernel: child, global_size: 64, local_size: 64, per: work_group, count: 1, flags: wait_kernel}
  child:
    body:
    - {compute: 0us}
host:
- {enqueue_kernel: root, global_size: 257, local_size: 1}
---
name: empty-children-27
device: intel-cpu-runtime
kernels:
  root:
    body:
    - {compute: 0us}
    - {enqueue_kernel: child, global_size: 16, local_size: 16, per: work_group, count: 1, flags: no_wait}
  child:
    body:
    - {compute: 0us}
host:
- {enqueue_kernel: root, global_size: 31296, local_size: 64}
---
name: empty-children-28
device: intel-cpu-runtime
kernels:
  root:
    body:
    - {compute: 0us}
    - {enqueue_kernel: child, global_size: 64, local_size: 64, per: work_group, count: 161, flags: no_wait}
  child:
    body:
    - {compute: 0us}
host:
- {enqueue_kernel: root, global_size: 128, local_size: 64}
---
name: empty-children-29
device: intel-cpu-runtime
kernels:
  root:
    body:
    - {compute: 0us}
    - {enqueue_kernel: child, global_size: 1, local_size: 1, per: work_group, count: 285, flags: no_wait}
  child:
    body:
    - {compute: 0us}
host:
- {enqueue_kernel: root, global_size: 1, local_size: 1}
