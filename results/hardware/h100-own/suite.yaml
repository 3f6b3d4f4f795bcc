format: 1
description: '''NVIDIA H100 80GB HBM3'', fitted to calibration.csv.'
architecture: nvidia-hopper

compute_units: 132  # The number of compute units.
max_work_group_size: 1024  # The most work-items in one group.
max_local_memory: 49152  # The most local memory of one group.
non_uniform_work_groups: false  # Whether a local size need not divide the global size.
# The local size of a launch that gives none, for ranges of 1, 2 and 3 dimensions.
default_local_size: [256, [256, 1], [256, 1, 1]]
per_compute_unit:
  work_groups: 32  # The most work-groups that a unit holds.
  work_items: 2048  # The most work-items that a unit holds.
  # How many work-items run in lockstep, as a warp or wavefront. A work-group takes room, registers and arithmetic for
  # whole warps.
  warp_size: 32
  local_memory: 233472  # The local memory of a unit.
  local_memory_overhead: 1024  # The local memory that each work-group takes beyond what it asks for.
  # The sizes that a unit's local memory can be set to, where it shares storage with a cache. A kernel needs the
  # smallest size that holds as many of its groups as would otherwise fit. A unit keeps its size until it is empty, and
  # until then refuses kernels that need more.
  carve_outs: [8KiB, 16KiB, 32KiB, 64KiB, 100KiB, 132KiB, 164KiB, 196KiB, 228KiB]
  registers: 65536  # The registers of a unit.
  default_registers: 16  # The registers of a work-item whose kernel does not give `registers`.
  # Empirical. Replaces `default_registers`, if it is larger, for a kernel that moves `bytes`.
  default_registers_reading: 42
device_queue:
  queues: 0  # How many device queues may exist. With 0, there is no device-side enqueue.
host_queue:
  out_of_order: true  # Whether it has out-of-order queues. If not, every queue runs in order.
  submits_at_once: true  # The runtime submits each command as it is enqueued, even in a queue without `auto_flush`.
  # How many hardware channels the host queues share. A channel passes its kernels on in order, even those of an out-of-
  # order queue. A queue keeps its channel until another queue takes it. It then takes an idle one, or else the one that
  # was used longest ago.
  channels: 8
  # How long a kernel holds back the next one of its channel: until it is `complete`, or only until it is `ready` to
  # run.
  channel_held_until: complete
latency:
  work_group: 423ns  # The time from a work-group taking its slot on a compute unit until its body begins.
  host_completion: 0ns  # Replaces `completion` for a host-launched kernel that has no children.
  host_enqueue: 14398ns  # The time that the host spends in one enqueue call, with its flush.
  host_first_enqueue: 2146ns  # Empirical. Added to `host_enqueue` for the first call of a run.
  host_submit: 2912ns  # The time from a host command being flushed until its SUBMIT.
  host_arrival: 4224ns  # The time from a host command's SUBMIT until it can be ready.
  # Empirical. The least time from a kernel's arrival until `host_launch` can begin. It passes while the kernel waits.
  host_fetch: 1.93us
  host_first_fetch: 680ns  # Empirical. Added to `host_fetch` for the first command of a run.
  host_order: 1312ns  # The time from the COMPLETE of a host command until the next one of its queue is ready.
  host_dependency: 1568ns  # Replaces `host_order` where a host command waits for an event that is not of its own queue.
  host_launch: 3.02us  # The time from a host-launched kernel being ready until its first group can take a slot.
  host_wake: 6400ns  # The time from the end of what the host was blocked on until the host goes on.
unprofiled:
  enqueue: 0.306  # Multiplies `latency.host_enqueue`.
  order: 0  # Multiplies `latency.host_order`.
  round_trip: 0.373  # Multiplies `latency.host_submit`, `host_arrival` and `host_wake`.
  event_enqueue: 0.462  # Replaces `enqueue` on a queue with `events`.
  event_order: 0  # Replaces `order` likewise.
  event_round_trip: 0.503  # Replaces `round_trip` likewise.
cold_start:
  enqueue: 310.3us  # Added to the first enqueue call after a pause.
  fetch: 58.6us  # Added to `latency.host_fetch` for that call's kernel.
  half_after: 100000.0us  # The pause after which half of those two is due.
  build: 2260.8us  # A program that the driver has in its cache, with its first launch.
allocations:
  time: 74.7us  # A buffer or an image on the device.
  pool_size: 2097152  # Smaller ones than this come from a pool of the driver's.
  pooled_time: 4.4us  # One from that pool.
  pinned_time: 1036.5us  # Pinned host memory, whatever its size.
  pinned_bytes_per_second: 2.19e+09  # The rate at which it is pinned, beyond that.
  release_waits: true  # `release_memory` blocks until the memory's last use is complete.
dispatch:
  group_interval: 0.706ns  # The time that the dispatcher spends on each group. Later groups wait.
  # Empirical. When groups end, the dispatcher refills the units in turn, and gives each up to this many groups at a
  # time.
  refill_burst: 3
rates:
  flops_per_compute_unit: 4.842e11  # The arithmetic that one compute unit's groups share.
  flops_per_work_item: 3.6e9  # The most arithmetic that one work-item can use.
  # Empirical. If given, a unit's arithmetic goes to its oldest groups first, and not to all alike. Among groups that
  # were dispatched together, each this many work-items count as one age.
  oldest_first: 256
  bytes_per_device: 3.128e12  # The memory bandwidth that all groups share.
  bytes_per_work_item: 1.351e8  # The most bandwidth that one work-item can use, as it waits for each read.
  # Empirical. If given, reads slow down gradually as demand nears the bandwidth. A larger number makes the bend
  # sharper.
  saturation: 2.49
  # Empirical. Arithmetic slows the reads on its compute unit, by a factor of e for each this many work-items that
  # compute.
  starvation: 83.84
  flops_latency: 674ns  # Empirical. A kernel's END is this much later if its last group did arithmetic.
  bytes_latency: 880ns  # Empirical. A kernel's END is this much later if its last group moved bytes.
pipelines:
  clock: 1.98e9  # Cycles per second.
  issue: 3.973  # Instructions of any kind.
  logic: 1.972  # Bit operations, shifts, comparisons and selects.
  multiply: 1.992  # Integer multiplications.
  double: 1.812  # FP64 instructions. A device without FP64 leaves the three `double` keys out.
  special: 0.4959  # Instructions of the special function unit (SFU).
  divide: 0.4905  # FP32 divisions.
  sqrt: 0.5529  # Calls of `sqrt`.
  exp: 0.4228  # Calls of `exp`.
  log: 0.1415  # Calls of `log`.
  sin: 0.1362  # Calls of `sin`.
  pow: 0.03749  # Calls of `pow`.
  function: 0.1244  # Calls of other functions: the mean of `atan2`, `tanh` and `erf`.
  integer_divide: 0.1265  # Integer divisions.
  double_divide: 0.137  # FP64 divisions.
  double_function: 0.05399  # FP64 functions: the mean of `exp`, `log` and `sin`.
  passes: 0.999  # L1 passes, each of one word from every bank.
  constant_passes: 0.4993  # Constant cache passes.
  image_passes: 0.2485  # Texture unit passes.
  barriers: 0.4763  # Warps that pass a barrier.
  requests: 0.9956  # Requests from L1 to L2: a line to read, or a sector or partial line to write.
  bytes: 49.76  # Bytes from L2 to L1.
  # Work-groups that the whole device dispatches. For a kernel with a `work` step, this replaces
  # `dispatch.group_interval` and `dispatch.group_spread`.
  work_groups: 0.8419
stalls:
  issue: 1.26  # Between two independent instructions.
  arithmetic: 4.285  # An FP32 or integer instruction.
  double: 8.214  # An FP64 instruction.
  branch: 19.45  # A branch.
  call: 16.6  # A maths function, as a multiple of its issue cycles.
  local: 24.92  # A load from local or constant memory.
  load: 32.05  # An L1 hit.
  image: 127.4  # A texture cache hit.
  extra_pass: 1.944  # Each further pass of an access, as from a bank conflict.
  barrier: 17.32  # A barrier.
  # From the end of a group until the next runs in its slot, unless `latency.work_group` is longer. For a kernel that
  # enqueues or was enqueued, `latency.work_group_release` is added to that.
  work_group: 354.7
  # The exponent of the norm that combines a group's latency with each resource's busy time: 1 is their sum, and a large
  # one their maximum.
  overlap: 2.3
memory:
  unit_cache_size: 122KiB  # Effective L1 size.
  cache_size: 33574KiB  # Effective L2 size. The hit rate falls from 100% at this size to 0 at 1.5 times it.
  scattered_cache_size: 27168KiB  # Effective L2 size for data that every compute unit reads.
  cache_latency: 159.1ns  # An L2 hit.
  latency: 371.2ns  # A load from DRAM.
  atomic_latency: 268.1ns  # An atomic in L2, until its result is back.
  cache_bytes: 7.574e12  # L2 read bandwidth, in bytes per second.
  cache_requests: 1.272e11  # L2 requests per second.
  read_efficiency: 0.9887  # The share of DRAM's peak bandwidth that reads reach.
  mixed_efficiency: 0.8974  # The share that equal reads and writes reach.
  scattered_reads: 3.166e10  # Random sectors per second that DRAM reads.
  scattered_writes: 1.316e10  # Random sectors per second that DRAM updates.
  atomic_passes: 1.364e9  # Atomic passes per second on one address.
transfers:
  bytes_per_second: 9.026e9  # The rate of a transfer to or from pageable memory.
  # The rate of a transfer to or from pinned memory. The default is `bytes_per_second`.
  pinned_bytes_per_second: 4.679e+10
  copy_bytes_per_second: 1.578e+12  # The rate of a copy within the device. The default is `bytes_per_second`.
  read_scale: 1.0381  # Multiplies the time per byte of a read into pageable memory.
  large_size: 16777216  # A pageable write of more than this no longer fits the host's caches.
  large_write_scale: 1.171  # Multiplies the time per byte of a write beyond that.
  untouched_bytes_per_second: 1.56e+09  # The rate at which the host maps pages that a transfer is the first to touch.
  copy_latency: 3392ns  # Replaces `latency` for a copy or a fill within the device.
  latency: 1056ns  # Added to each transfer that is given in bytes.
  # Added to `latency.host_order` between a kernel and a read or write, whichever comes first, as the queue moves to
  # another engine.
  switch: 6160ns
  # Which waiting transfer an engine takes next. `by_queue`: it stays with a queue whose next command is a transfer in
  # the same direction that waits for nothing else.
  turns: by_queue
  # Who stages pageable memory: a `thread` of the driver, which takes the oldest transfer that is ready, or the
  # `caller`, which is blocked until COMPLETE. The host copies for one transfer at a time.
  staging: thread
  # The rate at which the host stages for all its devices together. The default is `pinned_bytes_per_second`.
  host_bytes_per_second: 6.46e+10
  inline_size: 65536  # The caller stages a write of up to this size during its call, and is not blocked beyond that.
  staging_wake: 18us  # The time that the staging thread or the caller takes to notice that it can go on.
  # Empirical. Staging threads fall asleep when idle. A quarter of their idle time, up to this much, is added to
  # `staging_wake`.
  staging_sleep: 50560ns
stamps:
  # A host-launched kernel's START is taken when its `first_group` takes a slot, or with `ready` before
  # `latency.host_launch` and any wait for room.
  host_start: ready
driver:
  platform: NVIDIA CUDA  # The answer to `CL_PLATFORM_NAME`.
  kernel_work_group_size: 256  # The answer to `CL_KERNEL_WORK_GROUP_SIZE`, if it is less than `max_work_group_size`.
  # Further answers, by the names that `clinfo --raw` prints, such as `CL_DEVICE_VENDOR`.
  info:
    CL_PLATFORM_VENDOR: NVIDIA Corporation
    CL_PLATFORM_VERSION: OpenCL 3.0 CUDA 13.0.100
    CL_DEVICE_VENDOR: NVIDIA Corporation
    CL_DEVICE_VENDOR_ID: 4318
    CL_DEVICE_VERSION: OpenCL 3.0 CUDA
    CL_DEVICE_MAX_WORK_ITEM_SIZES: [1024, 1024, 64]
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF: 0
    CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF: 0
    CL_DEVICE_MEM_BASE_ADDR_ALIGN: 4096
    CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE: 128
    CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: 65536
    CL_DEVICE_MAX_CONSTANT_ARGS: 9
    CL_DEVICE_REGISTERS_PER_BLOCK_NV: 65536
    CL_DEVICE_WARP_SIZE_NV: 32
    CL_DEVICE_GPU_OVERLAP_NV: true
    CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV: false
    CL_DEVICE_INTEGRATED_MEMORY_NV: false
    CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV: 3
    CL_DEVICE_PCI_BUS_ID_NV: 0
    CL_DEVICE_PCI_SLOT_ID_NV: 6
    CL_DEVICE_PCI_DOMAIN_ID_NV: 0
    CL_DEVICE_EXTENSIONS: cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics
      cl_khr_local_int32_extended_atomics cl_khr_fp64 cl_khr_3d_image_writes cl_khr_byte_addressable_store
      cl_khr_icd cl_nv_compiler_options cl_nv_device_attribute_query cl_nv_pragma_unroll cl_khr_int64_base_atomics
      cl_khr_int64_extended_atomics cl_khr_device_uuid
    CL_DEVICE_NAME: NVIDIA H100 80GB HBM3
  # Macros that its compiler defines. They can stand in for built-in functions. An extension that the real device lacks
  # is shown only if it has its macro here.
  macros: {cl_nv_compiler_options: 1, cl_nv_device_attribute_query: 1, cl_nv_pragma_unroll: 1}

sources:
  measured: [per_compute_unit.work_groups, per_compute_unit.work_items, per_compute_unit.local_memory, per_compute_unit.local_memory_overhead,
    host_queue.submits_at_once, host_queue.channels, host_queue.channel_held_until, latency.work_group, latency.host_completion,
    latency.host_enqueue, latency.host_first_enqueue, latency.host_submit, latency.host_arrival, latency.host_fetch,
    latency.host_first_fetch, latency.host_order, latency.host_dependency, latency.host_launch, latency.host_wake,
    unprofiled.enqueue, unprofiled.order, unprofiled.round_trip, unprofiled.event_enqueue, unprofiled.event_order,
    unprofiled.event_round_trip, cold_start.enqueue, cold_start.fetch, cold_start.half_after, cold_start.build,
    allocations.time, allocations.pool_size, allocations.pooled_time, allocations.pinned_time, allocations.pinned_bytes_per_second,
    allocations.release_waits, dispatch.group_interval, rates.flops_per_compute_unit, rates.flops_per_work_item,
    rates.bytes_per_device, rates.bytes_per_work_item, pipelines.issue, pipelines.logic, pipelines.multiply,
    pipelines.double, pipelines.special, pipelines.divide, pipelines.sqrt, pipelines.exp, pipelines.log, pipelines.sin,
    pipelines.pow, pipelines.function, pipelines.integer_divide, pipelines.double_divide, pipelines.double_function,
    pipelines.passes, pipelines.constant_passes, pipelines.image_passes, pipelines.barriers, pipelines.requests,
    pipelines.bytes, pipelines.work_groups, stalls.issue, stalls.arithmetic, stalls.double, stalls.branch,
    stalls.call, stalls.local, stalls.load, stalls.image, stalls.extra_pass, stalls.barrier, stalls.work_group,
    stalls.overlap, memory.unit_cache_size, memory.cache_size, memory.scattered_cache_size, memory.cache_latency,
    memory.latency, memory.atomic_latency, memory.cache_bytes, memory.cache_requests, memory.read_efficiency,
    memory.mixed_efficiency, memory.scattered_reads, memory.scattered_writes, memory.atomic_passes, transfers.bytes_per_second,
    transfers.pinned_bytes_per_second, transfers.copy_bytes_per_second, transfers.read_scale, transfers.large_size,
    transfers.large_write_scale, transfers.untouched_bytes_per_second, transfers.copy_latency, transfers.latency,
    transfers.switch, transfers.turns, transfers.staging, transfers.host_bytes_per_second, transfers.inline_size,
    transfers.staging_wake, transfers.staging_sleep, stamps.host_start]
  driver: [compute_units, max_work_group_size, max_local_memory, non_uniform_work_groups, per_compute_unit.warp_size,
    per_compute_unit.registers, device_queue.queues, host_queue.out_of_order, pipelines.clock, driver.platform,
    driver.kernel_work_group_size, driver.info, driver.macros]
  assumed: [default_local_size, per_compute_unit.carve_outs, per_compute_unit.default_registers, per_compute_unit.default_registers_reading,
    dispatch.refill_burst, rates.oldest_first, rates.saturation, rates.starvation, rates.flops_latency, rates.bytes_latency]
fitted:
  by: clsim measure --suite
  driver: NVIDIA H100 80GB HBM3 (NVIDIA CUDA), 580.178.04
  data: mine-data/calibration.csv
  data_sha256: b511145f8e0305d985e871806e6756ff518852f09d407bd3ca8dc77771d57cb8
  keys: [latency.work_group, latency.host_fetch, latency.host_first_fetch, latency.host_launch, dispatch.group_interval,
    rates.flops_per_compute_unit, rates.flops_per_work_item, rates.bytes_per_device, rates.bytes_per_work_item,
    transfers.bytes_per_second, transfers.read_scale]
  held_out_data: mine-data/validation.csv
  undetermined: [transfers.staging_wake]
