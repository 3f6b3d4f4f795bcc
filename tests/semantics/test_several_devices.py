"""Several devices, priorities, sub-devices, host threads and command buffers. The times are worked out by hand."""

import pickle

import pytest
import yaml

import clsim

KERNELS = """
kernels:
  k: {args: {time: 10us}, body: [{compute: time}]}
  parent: {body: [{compute: 1us}, {enqueue_kernel: k, global_size: 4, local_size: 1}]}
  reader: {body: [{compute: {bytes: 1e6}}]}
"""


def scenario(text):
    return yaml.safe_load(text + KERNELS)


def run(text, **settings):
    return clsim.simulate(scenario(text), set=settings)


def us(result, column):
    return [time / 1000 for time in result.commands[column]]


def refused(text, message, **options):
    with pytest.raises(clsim.InputError, match=message):
        clsim.simulate(scenario(text), **options)


# Devices.

FLEET = """
devices:
  gpu: {compute_units: 1, count: 2}
  slow: {compute_scale: 3}
queues: {work: , other: {device: slow}}
host:
  - {repeat: 2, do: [{enqueue_kernel: k, global_size: 1, queue: "work[i]", event: done}]}
  - {enqueue_kernel: k, global_size: 1, queue: other, wait_for: done}
"""


def test_each_device_runs_its_own_queues_and_events_cross_them():
    result = run(FLEET)
    assert us(result, "end_ns") == [10, 10, 40]
    assert list(result.commands["device"]) == ["gpu[0]", "gpu[1]", "slow"]
    assert list(result.commands["queue"]) == ["work[0]", "work[1]", "other"]
    assert [device["utilisation"]["compute_units"] for device in result.summary["devices"]] == [0.25, 0.25, 0.75]


@pytest.mark.parametrize("loaded", [False, True])
@pytest.mark.parametrize(
    ("settings", "ends"),
    [
        ({"devices.slow.compute_scale": 2}, [10, 10, 30]),
        ({"devices.gpu.compute_scale": 2, "devices.gpu.count": 5}, [20, 20, 50]),
        ({"devices.slow": "ideal"}, [10, 10, 20]),
        ({"devices.gpu": "{compute_scale: 4, count: 3}"}, [40, 40, 70]),
        ({"queues.other.device": "gpu"}, [10, 10, 20]),
    ],
)
def test_settings_reach_every_entry(settings, ends, loaded):
    source = pickle.loads(pickle.dumps(clsim.load(scenario(FLEET)))) if loaded else scenario(FLEET)
    assert us(clsim.simulate(source, set=settings), "end_ns") == ends


def test_device_replaces_the_only_entry_and_keeps_its_count():
    text = "devices: {gpu: amd-rocm}\nhost: [{repeat: 3, do: [{enqueue_kernel: k, global_size: 1, queue: 'main[i]'}]}]"
    result = clsim.simulate(scenario(text), device="ideal", set={"devices.gpu.count": 3, "device.compute_scale": 2})
    assert us(result, "end_ns") == [20, 20, 20]
    assert result.summary["device"] == "3 x ideal"


def test_each_device_reports_its_own_stamps():
    result = run(FLEET, **{"devices.slow.stamps.resolution": "7us"})
    assert us(result, "end_ns") == [10, 10, 35]


def test_a_request_goes_to_the_least_loaded_copy_and_stays_there():
    result = run("""
devices: {gpu: {count: 2}}
queues: [work, after]
host:
  - arrivals: r
    count: 4
    at: "[0us, 1us, 2us, 50us][i]"
    do:
      - {enqueue_kernel: k, global_size: 1, queue: work, args: {time: "[30us, 5us, 5us, 5us][i]"}}
      - finish: work
      - {enqueue_kernel: k, global_size: 1, queue: after, args: {time: 1us}}
""")
    routes = {}
    for thread, queue in zip(result.commands["thread"], result.commands["queue"], strict=True):
        routes.setdefault(thread, []).append(queue)
    assert list(routes.values()) == [[f"work[{copy}]", f"after[{copy}]"] for copy in (0, 1, 0, 0)]


def test_a_request_takes_the_emptiest_of_a_devices_queues_and_keeps_it():
    result = run("""
devices: {gpu: {count: 2, compute_units: 4}}
queues: {work: {count: 2}}
host:
  - {arrivals: r, count: 4, interval: 1us, do: [{enqueue_kernel: k, global_size: 1, count: 2}, finish]}
""")
    assert result.commands["queue"].tolist() == [f"work[{copy}]" for copy in (0, 0, 2, 2, 1, 1, 3, 3)]
    assert result.makespan_ns == 23_000


def test_requests_that_wait_for_room_in_a_queue_count_as_load():
    result = run("""
devices: {gpu: {count: 2, host_queue: {depth: 1}}}
host: [{arrivals: r, count: 6, interval: 0, do: [{enqueue_kernel: k, global_size: 1}]}]
""")
    assert result.makespan_ns == 3 * 10_000


@pytest.mark.parametrize(("link", "time"), [(None, 1000 + 500), (1e10, 100)])
def test_a_copy_between_devices_takes_the_link_or_goes_through_the_host(link, time):
    text = """
devices: {a: {transfers: {bytes_per_second: 1e9}}, b: {transfers: {bytes_per_second: 2e9}}}
queues: {from: , onto: {device: b}}
host: [{enqueue_transfer: halo, bytes: 1000000, queue: from, to: onto}]
"""
    assert us(run(text, **{"devices.a.transfers.peer_bytes_per_second": link}), "end_minus_start_ns") == [time]


def test_mistakes_about_devices():
    refused(FLEET, r"there is no 'work\[1\]'", set={"devices.gpu.count": 1})
    refused(FLEET, "several devices", device="ideal")
    refused(FLEET, r"--set devices.gpu.compute_units", set={"device.compute_units": 2})
    refused(FLEET, "Did you mean 'gpu'", set={"devices.gpo.compute_units": 2})
    refused(FLEET, "more than 0", set={"devices.gpu.count": 0})
    refused(FLEET, "unknown device 'slwo'", set={"queues.other.device": "slwo"})
    refused(FLEET + "device: ideal", "either device or devices")


# Priorities.

URGENT = """
device: {compute_units: 2}
queues: {batch: , urgent: }
host:
  - {enqueue_kernel: k, global_size: 2000, local_size: 1, queue: batch}
  - wait: 5005us
  - {enqueue_kernel: parent, global_size: 1, queue: urgent}
"""


@pytest.mark.parametrize("policy", ["first_come", "rounds"])
@pytest.mark.parametrize(
    ("settings", "start"),
    [({}, 10_000), ({"queues.urgent.priority": "high"}, 5010), ({"queues.batch.priority": "low"}, 5010)],
)
def test_a_priority_gets_the_next_free_slot_and_stops_no_group(settings, start, policy):
    assert us(run(URGENT, **settings, **{"device.dispatch.policy": policy}), "start_ns")[1] == start


def test_children_take_their_roots_priority():
    # The parent frees its unit at 5,011 us. Its four groups run there twice, and twice on the other unit from 5,020 us.
    assert us(run(URGENT, **{"queues.urgent.priority": "high"}), "complete_ns")[1] == 5040


def test_a_priority_must_be_one_of_the_three():
    refused(URGENT, "not allowed here", set={"queues.urgent.priority": "top"})


# Sub-devices.

SLICED = """
device: {compute_units: 4, rates: {bytes_per_device: 1e9}}
queues: {rest: , slice: {compute_units: 1}, same: {device: slice}}
host:
"""


def test_a_sub_device_takes_its_units_from_the_other_queues():
    result = run(
        SLICED
        + """
  - {enqueue_kernel: k, global_size: 6, local_size: 1, queue: rest}
  - {enqueue_kernel: parent, global_size: 1, queue: slice}
  - {enqueue_kernel: k, global_size: 1, queue: same}
"""
    )
    assert us(result, "complete_ns") == [20, 51, 11, 51]
    assert list(result.commands["device"]) == ["device", *["device/slice"] * 3]


@pytest.mark.parametrize(("share", "times"), [(None, [4000, 4000]), (0.5, [6000, 2000])])
def test_sub_devices_compete_for_bandwidth_unless_they_have_a_share(share, times):
    steps = """
  - {enqueue_kernel: reader, global_size: 3, local_size: 1, queue: rest}
  - {enqueue_kernel: reader, global_size: 1, queue: slice}
"""
    assert us(run(SLICED + steps, **{"queues.slice.bandwidth": share}), "end_minus_start_ns") == times


@pytest.mark.parametrize(("units", "device"), [(0, "device"), (1, "device/slice")])
def test_a_queue_shares_a_sub_device_even_where_a_study_gives_that_no_units(units, device):
    text = """
device: {compute_units: 2}
queues: {guest: {device: slice}, slice: {compute_units: 1}}
host: [{enqueue_kernel: k, global_size: 1}]
"""
    assert list(run(text, **{"queues.slice.compute_units": units}).commands["device"]) == [device]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("devices: {'g[0]': ideal}", "cannot have brackets"),
        ("devices: {a/b: ideal}", "or a slash"),
        ("devices: [ideal, ideal]", "each device under a name"),
        ("device: {count: 2}", "only an entry of `devices` has a count"),
        ("queues: {a: , b: {device: a}}", "makes no sub-device"),
        ("queues: {a: {device: a, compute_units: 1}}", "cannot be divided again"),
    ],
)
def test_mistakes_in_naming_devices(text, message):
    refused(text + "\nhost: [finish]", message)


def test_sub_devices_may_take_all_units_if_no_queue_needs_the_rest():
    steps = "  - {enqueue_kernel: k, global_size: 6, local_size: 1, queue: rest}\n"
    assert us(run(SLICED + steps, **{"queues.rest.compute_units": 3}), "end_ns") == [20]
    assert us(run(SLICED + steps, **{"queues.slice.compute_units": 0, "queues.same.device": "device"}), "end_ns") == [
        20
    ]
    refused(SLICED + steps, "leaves none for 'rest'", set={"queues.slice.compute_units": 4})
    refused(SLICED + steps, "too many", set={"queues.slice.compute_units": 5})
    refused(SLICED + steps, "leaves none for the other", set={"queues.slice.bandwidth": 1})
    refused(SLICED + steps, "only a sub-device", set={"queues.rest.bandwidth": 0.5})


# Host threads.


def test_threads_run_at_once_and_the_step_ends_with_the_last():
    result = run("""
devices: {gpu: {count: 3}}
host:
  - threads: 3
    do:
      - wait: i * 5us
      - {enqueue_kernel: k, global_size: 1, queue: "main[i]"}
      - finish: main[i]
      - {enqueue_kernel: k, global_size: 1, queue: "main[i]", event: last}
  - enqueue_marker:
    wait_for: last
""")
    assert us(result, "queued_ns") == [0, 5, 10, 10, 15, 20, 20]
    assert us(result, "complete_ns")[-1] == 30


@pytest.mark.parametrize(
    ("steps", "queues", "is_warned"),
    [
        ("{ENQUEUE, queue: 'main[i]'}", [0, 1], False),
        ("{ENQUEUE, queue: 'main[i]', count: 1}", [0, 0], True),
        ("{repeat: 1, do: [{ENQUEUE, queue: 'main[i]'}]}", [0, 0], True),
        ("{let: {thread: i}}, {ENQUEUE, queue: 'main[thread]', count: 1}", [0, 1], False),
    ],
)
def test_a_warning_says_when_the_index_of_a_queue_is_not_the_threads(steps, queues, is_warned):
    steps = steps.replace("ENQUEUE", "enqueue_kernel: k, global_size: 1")
    result = run(f"devices: {{gpu: {{count: 2}}}}\nhost: [{{threads: 2, do: [{steps}]}}]")
    assert list(result.commands["queue"]) == [f"main[{copy}]" for copy in queues]
    assert any("not the threads" in warning for warning in result.summary["warnings"]) == is_warned


def test_a_misspelt_queue_with_an_index():
    refused("host: [{finish: 'mian[0]'}]", "unknown host queue 'mian'")


def test_a_thread_that_never_ends_is_a_deadlock():
    result = run("host: [{create_user_event: go}, {threads: 2, do: [{wait_for_events: go}]}]")
    assert result.status == "deadlock"


# Command buffers.

FRAME = """
device:
  compute_units: 4
  latency: {host_enqueue: 20us, host_order: 3us}
  command_buffers: {enqueue: 5us, order: 1us}
host:
  - command_buffer: frame
    do: [{enqueue_kernel: k, global_size: 1, count: 3}]
  - {enqueue_command_buffer: frame, count: 2, event: frames}
  - wait_for_events: frames
  - enqueue_marker:
"""


def test_a_command_buffer_is_one_call_and_recording_runs_nothing():
    result = run(FRAME)
    assert us(result, "queued_ns") == [0, 0, 0, 5, 5, 5, 67]
    assert us(result, "start_ns")[:6] == [0, 11, 22, 35, 46, 57]


def test_sync_points_order_a_buffer_on_an_out_of_order_queue():
    result = run("""
device: {compute_units: 4}
queues: {main: {out_of_order: true}}
host:
  - create_user_event: go
  - command_buffer: graph
    do:
      - {enqueue_kernel: k, global_size: 1, event: first}
      - {enqueue_kernel: k, global_size: 1, wait_for: first, count: 2}
  - {enqueue_command_buffer: graph, wait_for: go, event: whole}
  - {enqueue_kernel: k, global_size: 1, wait_for: whole}
  - wait: 4us
  - set_user_event_status: go
""")
    assert [time / 1000 for time in result.commands.of("k")["start_ns"]] == [4, 14, 14, 24]


def test_a_barrier_in_a_buffer_orders_only_that_buffer():
    result = run("""
device: {compute_units: 4}
queues: {main: {out_of_order: true}}
host:
  - {enqueue_kernel: k, global_size: 1, args: {time: 100us}}
  - command_buffer: halves
    do: [{enqueue_kernel: k, global_size: 1}, enqueue_barrier, {enqueue_kernel: k, global_size: 1}]
  - enqueue_command_buffer: halves
  - {enqueue_kernel: k, global_size: 1}
""")
    assert list(result.commands.of("k")["start_ns"]) == [0, 0, 10_000, 0]


@pytest.mark.parametrize("out_of_order", [False, True])
def test_the_event_of_a_buffer_fails_if_any_of_its_commands_does(out_of_order):
    text = scenario("""
host:
  - command_buffer: pair
    do: [{enqueue_kernel: broken, global_size: 1}, {enqueue_kernel: k, global_size: 1}]
  - {enqueue_command_buffer: pair, event: whole}
  - {enqueue_kernel: parent, global_size: 1, wait_for: whole}
""")
    text["kernels"]["broken"] = {"body": [{"fail": -5}]}
    result = clsim.simulate(text, set={"queues.main.out_of_order": out_of_order})
    assert list(result.commands.of("parent")["code"]) == [-5]


def test_values_are_fixed_when_a_buffer_is_recorded_and_draws_of_its_kernels_are_not():
    text = scenario("""
host:
  - let: {t: 7us}
  - command_buffer: b
    do: [{enqueue_kernel: k, global_size: 1, args: {time: t}}, {enqueue_kernel: dice, global_size: 1}]
  - let: {t: 1us}
  - {enqueue_command_buffer: b, count: 2}
""")
    text["kernels"]["dice"] = {"body": [{"compute": "uniform(1us, 9us)"}]}
    first, drawn, second, drawn_again = us(clsim.simulate(text), "end_minus_start_ns")
    assert first == second == 7
    assert drawn != drawn_again


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("finish", "cannot hold finish"),
        ("{enqueue_kernel: k, global_size: 1, queue: main}", "'queue' has no meaning"),
        ("{enqueue_transfer: t, bytes: 1, blocking: true}", "'blocking' has no meaning"),
        ("{enqueue_kernel: k, global_size: 1, wait_for: outside}", "no earlier step makes an event"),
        ("{repeat: 2, do: [{wait: 1us}]}", "cannot hold wait"),
    ],
)
def test_what_a_command_buffer_cannot_hold(step, message):
    refused(f"host: [{{enqueue_marker: outside}}, {{command_buffer: b, do: [{step}]}}]", message)


def test_a_buffer_must_be_recorded_first():
    refused("host: [{enqueue_command_buffer: b}]", "unknown command buffer 'b'")
    refused("host: [{command_buffer: b, if: false, do: []}, {enqueue_command_buffer: b}]", "has not been recorded")
