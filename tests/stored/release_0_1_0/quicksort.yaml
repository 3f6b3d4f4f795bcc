# Imported from quicksort.rec.gz, recorded on AMD EPYC (Intel(R) OpenCL).
# What the recording could not show, and what was assumed:
# - Work-groups take as long as they did, whatever else runs: caches and memory are not modelled.
# - Recording slows a program. To take that out, set params.scale to its time without the recorder divided by its time
#   with it.
# - There was no clock. The work-groups of a launch are taken to be alike and to enqueue as they end. Their times are
#   worked back from each launch's END−START, then scaled until each kernel's mean matches in simulation. Where an END
#   includes the children, the groups are given the median time of the others.
format: 1
device:
  base: intel-cpu-runtime
  compute_units: 2
params:
  flags: no_wait
  scale: 1  # multiplies every work-group's time
  launches: "quicksort.launches.csv"  # a row for each launch
  first_row: column(launches, 'first_row')
  global_x: column(launches, 'global_x')
  groups: "quicksort.groups.csv"  # for each work-group, a row for each `compute` of its kernel
  time_ns: column(groups, 'time_ns')  # without the time spent in enqueue calls
  calls: column(groups, 'calls')  # how many the next step makes
  child: column(groups, 'child')  # the first of their launches
kernels:
  quicksort:
    args: [launch]
    scale: scale
    body:
      - let:
          row: first_row[launch] + 3 * group_id
      - compute: time_ns[row] * 1ns
      - enqueue_kernel: partition
        global_size: 8192
        local_size: 64
        per: work_group
        if: calls[row] > 0
        flags: flags
        event: step0
        args: {launch: "child[row]"}
      - compute: time_ns[row + 1] * 1ns
      - enqueue_kernel: split
        global_size: 1
        local_size: 1
        per: work_group
        if: calls[row + 1] > 0
        flags: flags
        wait_for: [step0]
        args: {launch: "child[row + 1]"}
      - compute: time_ns[row + 2] * 1ns
  partition:
    args: [launch]
    scale: scale
    body:
      - compute: time_ns[first_row[launch] + group_id] * 1ns
  split:
    args: [launch]
    scale: scale
    body:
      - let:
          row: first_row[launch] + 6 * group_id
      - compute: time_ns[row] * 1ns
      - enqueue_kernel: partition
        global_size: global_x[child[row]]
        local_size: 64
        per: work_group
        if: calls[row] > 0
        flags: flags
        event: step0
        args: {launch: "child[row]"}
      - compute: time_ns[row + 1] * 1ns
      - enqueue_kernel: split
        global_size: 1
        local_size: 1
        per: work_group
        if: calls[row + 1] > 0
        flags: flags
        wait_for: [step0]
        args: {launch: "child[row + 1]"}
      - compute: time_ns[row + 2] * 1ns
      - enqueue_kernel: finish
        global_size: 64
        local_size: 64
        per: work_group
        count: calls[row + 2]
        flags: flags
        args: {launch: "child[row + 2] + i"}
      - compute: time_ns[row + 3] * 1ns
      - enqueue_kernel: partition
        global_size: global_x[child[row + 3]]
        local_size: 64
        per: work_group
        if: calls[row + 3] > 0
        flags: flags
        event: step3
        args: {launch: "child[row + 3]"}
      - compute: time_ns[row + 4] * 1ns
      - enqueue_kernel: split
        global_size: 1
        local_size: 1
        per: work_group
        if: calls[row + 4] > 0
        flags: flags
        wait_for: [step3]
        args: {launch: "child[row + 4]"}
      - compute: time_ns[row + 5] * 1ns
  finish:
    args: [launch]
    scale: scale
    local_memory: 8192
    body:
      - compute: time_ns[first_row[launch] + group_id] * 1ns
host:
  - enqueue_kernel: quicksort
    global_size: 1
    local_size: 1
    args: {launch: 0}
