# The public interface of release 0.1.0, written out by that release. A `*` marks an argument given only by keyword.
names: [Calibration, Capacity, Commands, Device, Explanation, InputError, Measured, MeasuredDevice, Recorder, Result,
  Scenario, Sensitivity, Sweep, Validation, WorkGroup, calibrate, capacity, explain, import_clinfo, import_trace, load,
  load_all, load_device, measure, measure_device, opencl, sensitivity, simulate, sweep, validate, write_html, write_trace]
arguments:
  calibrate: [scenarios, measured, '*device=None', '*set=None', '*fit=()', '*hold=()', '*fit_on=()', '*hold_out=None',
    '*check=None', '*driver=''''', '*seed=0', '*runs=None', '*jobs=None', '*progress=None']
  capacity: [scenario, vary=None, target=None, '*largest=None', '*allow=None', '*device=None', '*set=None', '*seed=None',
    '*runs=None', '*jobs=None', '*scheduler=None', '*store=None', '*progress=None']
  explain: [scenario, '*command=None', '*device=None', '*set=None', '*seed=0', '*runs=1', '*changes=5', '*jobs=None',
    '*progress=None']
  import_clinfo: [path, output=None, '*pick=None']
  import_trace: [trace, output, '*measured=None', '*device=None', '*columns=None']
  load: [source, '*name=None', '*device=None', '*set=None']
  load_all: [source, '*name=None', '*device=None', '*set=None']
  load_device: [source]
  measure: [scenario, output=None, '*on=None', '*backend=''opencl''', '*set=None', '*seed=0', '*runs=15', '*time_limit=60.0',
    '*clock=True', '*progress=None']
  measure_device: [output, '*on=None', '*backend=''opencl''', '*parts=()', '*cases=30', '*seed=0', '*runs=15', '*time_limit=60.0',
    '*clock=True', '*jobs=None', '*progress=None']
  sensitivity: [scenario, '*metric=None', '*maximise=None', '*factor=None', '*device=None', '*set=None', '*seed=None',
    '*runs=None', '*jobs=None', '*scheduler=None', '*store=None', '*progress=None']
  simulate: [scenario, '*device=None', '*set=None', '*seed=0', '*runs=1', '*detail=False', '*jobs=None', '*progress=None']
  sweep: [scenario, vary=None, '*metrics=None', '*baseline=None', '*samples=None', '*device=None', '*set=None', '*seed=None',
    '*runs=None', '*jobs=None', '*scheduler=None', '*store=None', '*progress=None']
  validate: [scenarios, measured, '*device=None', '*set=None', '*seed=0', '*runs=None', '*max_error=None', '*progress=None']
  write_html: [path, result]
  write_trace: [path, result]
  Recorder: [context, '*enabled=True', '*clock=True', '*launches=65536', '*groups=1048576', '*waits=65536', '*host_launches=256']
  WorkGroup.compute: [self, time=None, '*flops=0', '*bytes=0']
  WorkGroup.enqueue_kernel: [self, kernel, global_size, local_size=None, '*flags=''no_wait''', '*wait_for=()', '*event=False',
    '*args=None', '*queue=None', '*global_offset=None', '*local_args=()']
  WorkGroup.enqueue_marker: [self, wait_for, '*queue=None']
  WorkGroup.capture_event_profiling_info: [self, event, name='CLK_PROFILING_COMMAND_EXEC_TIME']
  WorkGroup.read_profiling_info: [self, event]
  WorkGroup.create_user_event: [self]
  WorkGroup.set_user_event_status: [self, event, status=0]
  WorkGroup.is_valid_event: [self, event]
  WorkGroup.retain_event: [self, event]
  WorkGroup.release_event: [self, event]
  WorkGroup.leak_event: [self, event]
  WorkGroup.fail: [self, status]
  Recorder.build: [self, source, options=()]
  Recorder.launch: [self, kernel, queue, global_size, local_size, '*args', '**options']
  Recorder.reset: [self]
  Recorder.save: [self, path]
  Commands.of: [self, kernel]
  Commands.to_pandas: [self]
  Calibration.write: [self, path]
  Calibration.to_pandas: [self]
  Device.get: [self, name]
  Device.changed: [self, settings]
flags:
  run: [--scenario, --device, --set, --seed, --runs, --strict, --jobs, --json, --html, --commands, --trace]
  explain: [--scenario, --device, --set, --seed, --runs, --command, --changes, --strict, --jobs, --json, --html]
  sweep: [--vary, --samples, --metric, --baseline, --strict, --scenario, --device, --set, --seed, --runs, --json, --html,
    --plot, -o, --output, --jobs, --scheduler, --store]
  capacity: [--vary, --target, --largest, --allow, --scenario, --device, --set, --seed, --runs, --json, --html, --plot,
    -o, --output, --jobs, --scheduler, --store]
  sensitivity: [--metric, --maximise, --factor, --strict, --scenario, --device, --set, --seed, --runs, --json, --html,
    --plot, -o, --output, --jobs, --scheduler, --store]
  validate: [--scenario, --device, --set, --seed, --runs, --max-error, --strict, --json, --html, --plot, --all]
  calibrate: [--scenario, --device, --set, --seed, --runs, --fit, --hold, --fit-on, --hold-out, --check, --driver, --jobs,
    --json, --html, -o, --output]
  measure: [--suite, --list, --on, --backend, --time-limit, --no-clock, --scenario, --device, --set, --seed, --runs, --parts,
    --cases, --jobs, --json, -o, --output, --source]
  import: [-o, --output, --measured, --device, --set, --column]
  devices: [--clinfo, --pick, --json, --all, -o, --output]
  schema: []
fields:
  simulate: [arrivals, assumed, capacities.depth, capacities.device_commands, capacities.device_events, capacities.device_queue_bytes,
    capacities.host_commands, capacities.running_kernels, captures.command, captures.kernel, captures.value, commands,
    deadlock, device, failed_commands, failed_enqueues, failures, fixed_time_share, format, host_blocked_ns, kernels.complete_minus_queued_ns.max,
    kernels.complete_minus_queued_ns.mean, kernels.complete_minus_queued_ns.min, kernels.complete_minus_queued_ns.p50,
    kernels.complete_minus_queued_ns.p90, kernels.complete_minus_queued_ns.p95, kernels.complete_minus_queued_ns.p99,
    kernels.complete_minus_start_ns.max, kernels.complete_minus_start_ns.mean, kernels.complete_minus_start_ns.min, kernels.complete_minus_start_ns.p50,
    kernels.complete_minus_start_ns.p90, kernels.complete_minus_start_ns.p95, kernels.complete_minus_start_ns.p99, kernels.end_minus_start_ns.max,
    kernels.end_minus_start_ns.mean, kernels.end_minus_start_ns.min, kernels.end_minus_start_ns.p50, kernels.end_minus_start_ns.p90,
    kernels.end_minus_start_ns.p95, kernels.end_minus_start_ns.p99, kernels.failed_enqueues, kernels.kernel, kernels.launches,
    leaked_events, makespan_ci95_ns, makespan_ns, peaks.depth, peaks.device_commands, peaks.device_events, peaks.device_queue_bytes,
    peaks.host_commands, peaks.running_kernels, runs, runs_with_failed_enqueues, scenario, seed, status, transfers, utilisation.compute_units,
    utilisation.local_memory, utilisation.work_groups, utilisation.work_items, warnings]
  explain: [causes.cause, causes.meanwhile, causes.ns, causes.share, command.depth, command.descendants, command.id, command.kernel,
    command.kind, command.phases.after_end.causes.cause, command.phases.after_end.causes.meanwhile, command.phases.after_end.causes.ns,
    command.phases.after_end.causes.share, command.phases.after_end.kernels.commands, command.phases.after_end.kernels.kernel,
    command.phases.after_end.kernels.ns, command.phases.after_end.total_ns, command.phases.before_start.causes, command.phases.before_start.kernels,
    command.phases.before_start.total_ns, command.phases.start_to_end.causes.cause, command.phases.start_to_end.causes.meanwhile,
    command.phases.start_to_end.causes.ns, command.phases.start_to_end.causes.share, command.phases.start_to_end.kernels.commands,
    command.phases.start_to_end.kernels.kernel, command.phases.start_to_end.kernels.ns, command.phases.start_to_end.total_ns,
    command.reported.complete_minus_start_ns, command.reported.end_minus_start_ns, command.status, command.true.complete_minus_start_ns,
    command.true.end_minus_start_ns, deadlock, device, failed_commands, failed_enqueues, failures, fixed_time_share, format,
    gains.changes.after, gains.changes.before, gains.changes.failed_enqueues, gains.changes.gain, gains.changes.gain_ci95,
    gains.changes.key, gains.changes.set.kernels.parent.scale, gains.changes.status, gains.changes.unit, gains.changes.value_ns,
    gains.harmful, gains.metric, gains.possible, gains.tried, gains.value_ns, kernels.commands, kernels.kernel, kernels.ns,
    limits, makespan_ci95_ns, makespan_ns, runs, scenario, seed, status, subject, total_ns, utilisation.compute_units,
    utilisation.local_memory, utilisation.work_groups, utilisation.work_items, warnings]
  capacity: [binds.at, binds.limit, binds.reason, device, exhaustive, format, headroom.bounds, headroom.current, headroom.limits.device_commands.capacity,
    headroom.limits.device_commands.peak, headroom.limits.device_commands.spare, headroom.limits.device_events.capacity,
    headroom.limits.device_events.peak, headroom.limits.device_events.spare, headroom.limits.device_queue_bytes.capacity,
    headroom.limits.device_queue_bytes.peak, headroom.limits.device_queue_bytes.spare, headroom.spare, key, largest, max_size,
    metric.limit, metric.name, metric.unit, monotone, needed, runs, scenario, seed, steady_value, study, target, tried.error,
    tried.failed_enqueues, tried.makespan_ns, tried.meets, tried.metric, tried.metric_ci95_high, tried.metric_ci95_low,
    tried.status, tried.value, unit, value, value_ci95, warnings]
  validate: [all_values.bias, all_values.count, all_values.mean, all_values.median, all_values.p90, all_values.spread,
    all_values.worst, complete_minus_start.bias, complete_minus_start.count, complete_minus_start.mean, complete_minus_start.median,
    complete_minus_start.p90, complete_minus_start.spread, complete_minus_start.worst, devices, differing_launches, end_minus_start.bias,
    end_minus_start.count, end_minus_start.mean, end_minus_start.median, end_minus_start.p90, end_minus_start.spread,
    end_minus_start.worst, faults, format, max_error, measurements.file, measurements.format, passed, scenarios.failed_enqueues,
    scenarios.scenario, scenarios.status, scenarios.whole.error, scenarios.whole.measured_ns, scenarios.whole.predicted_ns,
    scenarios.whole.spread, unmatched.kernels_not_measured, unmatched.kernels_not_simulated, unmatched.scenarios_not_measured,
    unmatched.scenarios_not_simulated, values.error, values.kernel, values.measured_launches, values.measured_ns, values.predicted_launches,
    values.predicted_ns, values.scenario, values.spread, values.value, warnings, whole.bias, whole.count, whole.mean,
    whole.median, whole.p90, whole.spread, whole.worst]
  sensitivity: [ci95, device, factor, failed_enqueues, format, improvements.after, improvements.before, improvements.error,
    improvements.failed_enqueues, improvements.gain, improvements.gain_ci95_high, improvements.gain_ci95_low, improvements.key,
    improvements.kind, improvements.status, improvements.unit, improvements.value, maximise, metric, runs, scenario, seed,
    status, study, unit, value, warnings]
  sweep: [baseline.device.compute_units, device, format, keys, metrics, points.device.compute_units, points.error, points.failed_enqueues,
    points.fixed_time_share, points.is_baseline, points.kernels.child.complete_minus_start_ns.mean, points.kernels.child.complete_minus_start_ns.p99,
    points.kernels.child.end_minus_start_ns.mean, points.kernels.child.launches, points.kernels.parent.complete_minus_start_ns.mean,
    points.kernels.parent.complete_minus_start_ns.p99, points.kernels.parent.end_minus_start_ns.mean, points.kernels.parent.launches,
    points.makespan_ns, points.makespan_ns.change, points.peaks.depth, points.peaks.device_commands, points.peaks.device_events,
    points.peaks.device_queue_bytes, points.peaks.host_commands, points.peaks.running_kernels, points.runs_with_failed_enqueues,
    points.status, points.utilisation.compute_units, runs, sampled, scenario, seed, study, units.device.compute_units,
    units.makespan_ns, warnings]
columns: [id, parent, kernel, depth, status, queued_ns, submit_ns, start_ns, end_ns, complete_ns, true_queued_ns, true_submit_ns,
  true_start_ns, true_end_ns, true_complete_ns, end_minus_start_ns, complete_minus_start_ns, kind, queue, work_groups,
  code]
device_keys: [compute_units, compute_scale, max_work_group_size, max_local_memory, non_uniform_work_groups, default_local_size,
  per_compute_unit.work_groups, per_compute_unit.work_items, per_compute_unit.local_memory, per_compute_unit.local_memory_overhead,
  per_compute_unit.carve_outs, per_compute_unit.child_carve_out_items, per_compute_unit.registers, per_compute_unit.default_registers,
  per_compute_unit.default_registers_reading, device_queue.queues, device_queue.size, device_queue.max_size, device_queue.command_size,
  device_queue.held_until, device_queue.events, device_queue.max_depth, device_queue.max_children, device_queue.max_wait_list,
  device_queue.max_work_group_size, device_queue.max_local_memory, device_queue.replaceable_default, device_queue.specific_codes,
  host_queue.depth, host_queue.first_in_first_out, latency.enqueue, latency.launch, latency.dependency, latency.parent_end,
  latency.setup, latency.start, latency.work_group, latency.work_group_release, latency.end, latency.completion, latency.host_enqueue,
  latency.host_first_enqueue, latency.host_submit, latency.host_arrival, latency.host_fetch, latency.host_first_fetch,
  latency.host_order, latency.host_dependency, latency.host_launch, latency.host_start, latency.host_wake, enqueue_calls.serial,
  enqueue_calls.appended, enqueue_calls.unit_contention, enqueue_calls.device_contention, enqueue_calls.device_exponent,
  dispatch.policy, dispatch.running_kernels, dispatch.launch_interval, dispatch.group_interval, dispatch.refill_burst,
  dispatch.group_spread, dispatch.backlog, dispatch.tail_calls, dispatch.steal, dispatch.round_time, dispatch.round_size,
  dispatch.round_stride, rates.flops_per_compute_unit, rates.flops_per_work_item, rates.oldest_first, rates.bytes_per_device,
  rates.bytes_per_work_item, rates.saturation, rates.starvation, rates.flops_latency, rates.bytes_latency, transfers.bytes_per_second,
  transfers.latency, stamps.resolution, stamps.start, stamps.end, stamps.complete, stamps.host_start, stamps.host_end,
  stamps.host_complete_is_end]
steps:
  compute: []
  let: []
  enqueue_kernel: [global_size, local_size, global_offset, local_args, wait_for, queue, per, count, chain, flags, args,
    event, result, delay]
  enqueue_marker: [wait_for, queue, per, result]
  capture_event_profiling_info: [per, name]
  read_profiling_info: [per]
  create_user_event: [per, result]
  set_user_event_status: [per, status]
  retain_event: [per]
  release_event: [per]
  leak_event: [per]
  fail: []
  enqueue_barrier: [wait_for, queue]
  enqueue_transfer: [wait_for, queue, bytes, time, direction, blocking, count, chain, event, delay]
  flush: []
  finish: []
  wait_for_events: []
  wait: []
  set_default_device_queue: []
  repeat: [do]
  arrivals: [count, interval, at, warm_up, do]
