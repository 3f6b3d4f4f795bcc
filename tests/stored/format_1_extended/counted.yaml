# Imported from counts.rec.gz, recorded on AMD EPYC (Intel(R) OpenCL).
# What the recording could not show, and what was assumed:
# - The scenario rests on counts alone. The host's own time between its calls is not in it.
# - Enqueue calls FAILED (1 with code -101). They are left out, and the work they lost is unknown.
format: 1
device:
  base: nvidia-h200-cuda
  compute_units: 132
measured_on:
  warnings:
    - "1 enqueue call(s) FAILED in the recorded run, and their work is missing here."
params:
  add_flags: no_wait
  children_line13_flags: wait_kernel
  children_line20_flags: no_wait
  scale: 1  # multiplies every work-group's work
  from_host: false  # true: the host launches every child, a level at a time
  launches: "counted.launches.csv"  # a row for each launch
  first_row_of: column(launches, 'first_row')
  first_level_of: column(launches, 'first_level')
  levels_of: column(launches, 'levels')
  groups: "counted.groups.csv"  # for each step of each launch, a row for each work-group
  amount: column(groups, 'amount')  # before the step, and without the calls themselves
  calls: column(groups, 'calls')  # how many the step makes
  child: column(groups, 'child')  # the first of their launches
  amount_before: column(groups, 'amount_before')  # the sum of the rows above
  calls_before: column(groups, 'calls_before')  # the sum of the rows above
  by_level: column(launches, 'by_level')  # the launches, sorted by tree, level and kernel
  batches: "counted.levels.csv"  # for each level, where each kernel's launches lie among those
  batch_start: column(batches, 'batch_start')
  batch_size: column(batches, 'batch_size')
  imbalance: column(groups, 'imbalance')
  work_scale: 1  # multiplies the work of every counted kernel
  work_groups: "counted.work_groups.csv"  # a row for each work-group, where they differ
  group_times: column(work_groups, 'times')  # its work over the mean of its launch
  group_imbalance: column(work_groups, 'imbalance')
kernels:
  children:
    args: [launch]
    scale: scale
    body:
      - let:
          row: first_row_of[launch] + group_id
      - work: &work0 {
          integer: 7, logic: 2.062, multiply: 1, special: 0.0625, branch: 1,
          stores: 0.0625, passes: 0.0625, partial_lines: 0.0625,
          written_bytes: 0.0625, unique_written_bytes: 0.238,
          chain: 8.114, imbalance: 'imbalance[row]',
          times: 'amount[row] / 1000', working_set: 4032, active: 0.9838,
        }
      - create_user_event: step0
        per: kernel
        if: not from_host and calls[row] > 0
      - work: {<<: *work0, times: 'amount[row + num_groups] / 1000'}
      - enqueue_kernel: add
        global_size: 1000
        per: kernel
        if: not from_host and calls[row + num_groups] > 0
        wait_for: [step0]
        flags: add_flags
        event: step1
        args: {launch: "child[row + num_groups]"}
      - work: {<<: *work0, times: 'amount[row + 2 * num_groups] / 1000'}
      - enqueue_marker: step2
        per: kernel
        if: not from_host and calls[row + 2 * num_groups] > 0
        wait_for: [step1]
      - work: {<<: *work0, times: 'amount[row + 3 * num_groups] / 1000'}
      - enqueue_kernel: children_line13
        global_size: [16, 8]
        local_size: [8, 8]
        per: kernel
        if: not from_host and calls[row + 3 * num_groups] > 0
        wait_for: [step2]
        flags: children_line13_flags
        args: {launch: "child[row + 3 * num_groups]"}
      - work: {<<: *work0, times: 'amount[row + 4 * num_groups] / 1000'}
      - enqueue_kernel: children_line20
        global_size: 64
        local_size: 32
        per: work_group
        count: calls[row + 4 * num_groups]
        if: not from_host
        flags: children_line20_flags
        args: {launch: "child[row + 4 * num_groups] + i"}
      - work: {<<: *work0, times: 'amount[row + 5 * num_groups] / 1000'}
      - set_user_event_status: [step0]
        per: kernel
        if: not from_host and calls[row + 5 * num_groups] > 0
      - work: {<<: *work0, times: 'amount[row + 6 * num_groups] / 1000'}
  add:
    args: [launch]
    scale: scale
    body:
      - work: {
          float: 1, integer: 6, multiply: 2,
          loads: 1, stores: 1, passes: 2, missed_lines: 1.667, partial_lines: 1.375,
          read_bytes: 4.096, written_bytes: 4.693, unique_read_bytes: 4, unique_written_bytes: 4.032,
          chain: 8, load_waits: 1, miss_waits: 1,
          working_set: 4032, active: 0.9766,
        }
  children_line13:
    args: [launch]
    scale: scale
    local_memory: 256
    body:
      - work: {
          float: 1, integer: 12, multiply: 4,
          loads: 1, stores: 1, passes: 4, missed_lines: 2, partial_lines: 2, local: 1, local_passes: 1,
          read_bytes: 4, written_bytes: 4, unique_read_bytes: 4, unique_written_bytes: 4,
          chain: 8, load_waits: 1, miss_waits: 1, local_waits: 0,
          working_set: 4032,
        }
  children_line20:
    args: [launch]
    scale: scale
    body:
      - work: {
          integer: 1,
          partial_lines: 1, atomics: 1, atomic_passes: 1,
          unique_written_bytes: 1,
          chain: 0,
          working_set: 4032, atomic_spread: 1,
        }
  slow_group:
    args: [launch]
    body:
      - let: {row: '0 + group_id * 100 // num_groups'}
      - work: {
          float: 54, integer: 23.52, logic: 22.54, multiply: 3, special: 51, branch: 17.52,
          loads: 2, stores: 1, passes: 3, missed_lines: 1.49,
          read_bytes: 4.49, written_bytes: 4, unique_read_bytes: 4, unique_written_bytes: 4,
          chain: 69.03, load_waits: 1, miss_waits: 1, imbalance: 'group_imbalance[row]',
          times: 'work_scale * group_times[row]', working_set: 51200,
        }
queues:
  q0: {}
  q1: {}
host:
  - {enqueue_kernel: slow_group, global_size: 6400, local_size: 64, args: {launch: 0}, queue: q0}
  - let: {root_launch: 0}
  - repeat: levels_of[root_launch]
    if: from_host
    do:
      - let: {level: 'first_level_of[root_launch] + i'}
      - finish: q0
      - enqueue_kernel: add
        global_size: 1000
        count: batch_size[3 * level]
        queue: q0
        args: {launch: "by_level[batch_start[3 * level] + i]"}
      - enqueue_kernel: children_line13
        global_size: [16, 8]
        local_size: [8, 8]
        count: batch_size[3 * level + 1]
        queue: q0
        args: {launch: "by_level[batch_start[3 * level + 1] + i]"}
      - enqueue_kernel: children_line20
        global_size: 64
        local_size: 32
        count: batch_size[3 * level + 2]
        queue: q0
        args: {launch: "by_level[batch_start[3 * level + 2] + i]"}
  - finish: q0
    if: from_host
  - flush: q0
  - finish: q0
  - {enqueue_kernel: children, global_size: 512, local_size: 64, args: {launch: 0}, queue: q1}
  - let: {root_launch: 0}
  - repeat: levels_of[root_launch]
    if: from_host
    do:
      - let: {level: 'first_level_of[root_launch] + i'}
      - finish: q1
      - enqueue_kernel: add
        global_size: 1000
        count: batch_size[3 * level]
        queue: q1
        args: {launch: "by_level[batch_start[3 * level] + i]"}
      - enqueue_kernel: children_line13
        global_size: [16, 8]
        local_size: [8, 8]
        count: batch_size[3 * level + 1]
        queue: q1
        args: {launch: "by_level[batch_start[3 * level + 1] + i]"}
      - enqueue_kernel: children_line20
        global_size: 64
        local_size: 32
        count: batch_size[3 * level + 2]
        queue: q1
        args: {launch: "by_level[batch_start[3 * level + 2] + i]"}
  - finish: q1
    if: from_host
  - {enqueue_transfer: read, direction: read, bytes: 32KiB, blocking: true, queue: q1, event: read_done}
  - wait_for_events: read_done
