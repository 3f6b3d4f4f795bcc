"""Scenario and device files: as people save them, and with the mistakes that people make."""

import gzip
import pickle
import re

import pytest

import clsim

CLEAN = """\
device:
  compute_units: 2
  latency: {enqueue: 1us}
params: {tiles: 4}
kernels:
  split:
    body:
      - compute: 10us
      - enqueue_kernel: shade
        global_size: 64
        flags: wait_kernel
  shade:
    body:
      - compute: 5us
host:
  - {enqueue_kernel: split, global_size: tiles * 64, local_size: 64}
"""
# Groups 0 to 3 of split end at 11, 10, 20 and 21 us, and shade runs for 5 us after that.
MAKESPAN = 26_000


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(content, name="s.yaml"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return save


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        CLEAN.replace("us", "µs").encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("  ", "\xa0 "),
        CLEAN.replace("10us", "10 µs"),
        CLEAN.replace("10us", '"1e1us"'),
        CLEAN.replace("compute", "Compute").replace("wait_kernel", "Wait-Kernel"),
        CLEAN.replace("wait_kernel", "CLK_ENQUEUE_FLAGS_WAIT_KERNEL"),
        CLEAN.replace("shade", "no"),
        CLEAN.replace("shade", "010"),
        CLEAN.replace("shade", '"void f<int[2]>(a, b)"'),
        CLEAN.replace("{tiles: 4}", "{tiles: 4e0}"),
        CLEAN.replace("{enqueue: 1us}", "{<<: {enqueue: 9us, launch: 0}, enqueue: 1us}"),
        "---\n" + CLEAN + "---\n",
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
    ids=range(19),
)
def test_a_file_gives_the_same_result_however_it_was_saved(saved, content):
    assert clsim.simulate(saved(content)).makespan_ns == MAKESPAN


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("compute_units", "compute_unit", 2, ["device.compute_unit", "Did you mean 'compute_units'"]),
        ("compute_units: 2", "compute_units: 0", 2, ["compute_units", "more than 0"]),
        ("compute_units: 2", "compute_units: 1e-300", 2, ["more than 0"]),
        ("compute_units: 2", "compute_units: 2.5", 2, ["not a whole number"]),
        ("compute_units: 2", "compute_units: 2\n  compute_units: 3", 3, ["given twice", "line 2"]),
        ("compute_units: 2", "base: h200-cuda", 2, ["Did you mean 'nvidia-h200-cuda'"]),
        ("compute_units: 2", "device_queue: {size: 1KiB}", 2, ["device_queue.size", "command_size"]),
        ("compute_units: 2", "device_queue: {size: 9, max_size: 8, command_size: 1}", 2, ["max_size of 8"]),
        ("{enqueue: 1us}", "{enqueue: -1us}", 3, ["latency.enqueue", "negative"]),
        ("compute_units: 2", "compute_units:", 2, ["value is missing"]),
        ("device:", "```yaml\ndevice:", 1, ["Markdown"]),
        ("{enqueue: 1us}", "{enqueue:1us}", 3, ["space after the colon"]),
        ("{enqueue: 1us}", "{enqueue: normal(1us, 1ns)}", 3, ['"normal(1us, 1ns)"']),
        ("{tiles: 4}", "{tiles: 4", 5, ["not valid YAML", "opens on line 4"]),
        ("tiles * 64,", "x[0] * 64,", 16, ['"x[0] * 64"']),
        ("tiles * 64,", "tile * 64,", 16, ["host[0].global_size", "Did you mean 'tiles'"]),
        ("tiles * 64,", "tiles / 3,", 16, ["not a whole number"]),
        ("tiles * 64,", "4us,", 16, ["found a time"]),
        ("tiles * 64,", "[8, 8],", 16, ["2 dimension(s), but local_size has 1"]),
        ("tiles * 64,", "group_id,", 16, ["only inside a kernel"]),
        ("local_size: 64", "flags: no_wait", 16, ["only in a kernel's body"]),
        ("local_size: 64", "queue: mian", 16, ["Did you mean 'main'"]),
        ("compute: 10us", "compute: 10", 8, ["kernels.split.body[0].compute", "needs a unit", "10us"]),
        ("compute: 10us", "compute: tiles", 8, ["needs a unit"]),
        ("compute: 10us", "compute: 1,5us", 8, ["decimals with a point"]),
        ("compute: 10us", "compute: 10us / group_id", 8, ["division by zero"]),
        ("compute: 10us", "compute: 1us - group_id * 1us", 8, ["negative", "work-group 2"]),
        ("compute: 10us", "compute: {flops: 1}", 8, ["no rate for flops"]),
        ("compute: 10us", "comptue: 10us", 8, ["Did you mean 'compute'"]),
        ("compute: 10us", "compute: !!python/name:os.system", 8, ["tag", "not allowed"]),
        ("      - enqueue_kernel", "        enqueue_kernel", 9, ["its own '- '"]),
        ("      - compute: 10us", "\t- compute: 10us", 8, ["tabs"]),
        ("enqueue_kernel: shade", "enqueue_kernel: shaed", 9, ["Did you mean 'shade'"]),
        ("enqueue_kernel: shade", "enqueue_kernel: split", 9, ["never ends: split -> split"]),
        ("        global_size: 64\n", "", 9, ["'global_size' is missing"]),
        ("wait_kernel", "wait_kernal", 11, ["Did you mean 'wait_kernel'"]),
        ("flags: wait_kernel", "wait_for: [done]", 11, ["no earlier step makes an event 'done'"]),
        ("  shade:\n", "  shade:\n    args: [n]\n    local_memory: n\n", 9, ["needs the argument 'n'"]),
        ("params:", "format: 2\nparams:", 4, ["newer than this clsim"]),
    ],
)
def test_a_mistake_is_reported_with_its_place_and_a_way_out(saved, old, new, line, words):
    with pytest.raises(clsim.InputError) as caught:
        clsim.simulate(saved(CLEAN.replace(old, new)))
    assert str(caught.value).startswith(f"s.yaml:{line}: ")
    assert [word for word in words if word not in str(caught.value)] == []


def test_a_device_file_merges_over_its_base_and_is_found_beside_the_scenario(saved):
    saved("compute_units: 2\nlatency: {enqueue: 1us, launch: 7us}\nsources: {assumed: [latency]}", "d/base.yaml")
    saved("base: base.yaml\nlatency: {launch: 0}", "d/mine.yaml")
    scenario = clsim.load(saved(re.sub(r"(?s)device:.*?params", "device: mine.yaml\nparams", CLEAN), "d/s.yaml"))
    assert clsim.simulate(scenario).makespan_ns == MAKESPAN
    assert scenario.device.assumed_times == ["latency.enqueue"]


def test_a_device_cannot_be_its_own_base(saved):
    saved("base: a.yaml", "b.yaml")
    with pytest.raises(clsim.InputError, match=r"b\.yaml:1: base: a\.yaml is its own base"):
        clsim.load_device(saved("base: b.yaml", "a.yaml"))


def test_settings_reach_params_the_device_and_any_other_key(saved):
    scenario = clsim.load(saved(CLEAN))
    assert clsim.simulate(scenario, set={"params.tiles": 1}).makespan_ns == 16_000
    assert clsim.simulate(scenario, set={"device.compute_units": "2 * 2"}).makespan_ns == 16_000
    assert clsim.simulate(scenario, set={"kernels.shade.body[0].compute": "1us"}).makespan_ns == 22_000
    assert clsim.simulate(scenario, device="ideal", set={"kernels.split.scale": 0.5}).makespan_ns == 25_000
    assert clsim.simulate(scenario).makespan_ns == MAKESPAN


@pytest.mark.parametrize(
    ("key", "hint"),
    [("params.tile", "'tiles'"), ("tiles", "'params.tiles'"), ("device.latency.lanch", "'latency.launch'")],
)
def test_a_setting_for_an_unknown_key_is_refused(saved, key, hint):
    with pytest.raises(clsim.InputError, match=f"Did you mean {hint}"):
        clsim.load(saved(CLEAN), set={key: 1})


@pytest.mark.parametrize("name", ["a.b[0]", "it's", "a\tb", "a\\b"])
def test_a_setting_reaches_a_kernel_of_any_name(name):
    scenario = {"kernels": {name: {"body": [{"compute": "4us"}]}}, "host": [{"enqueue_kernel": name, "global_size": 1}]}
    assert clsim.simulate(scenario, set={f"kernels[{name!r}].scale": 0.5}).makespan_ns == 2000


def test_a_device_inside_a_scenario_may_use_its_params(saved):
    text = CLEAN.replace("units: 2", "units: tiles / 2").replace("enqueue: 1us", "enqueue: cost")
    scenario = clsim.load(saved(text.replace("tiles: 4", "tiles: 4, cost: 1 us")))
    assert clsim.simulate(scenario).makespan_ns == MAKESPAN
    assert clsim.simulate(scenario, set={"params.cost": "3us"}).makespan_ns == MAKESPAN + 2000
    assert clsim.load("s.yaml", set={"params.tiles": 8}).device.compute_units == 4
    pinned = clsim.load(scenario, set={"device.compute_units": 3})
    assert clsim.load(pinned, set={"params.tiles": 8}).device.compute_units == 3


def test_a_file_may_hold_several_scenarios(saved):
    name = saved(f"name: a\n{CLEAN}---\n{CLEAN}")
    assert [scenario.name for scenario in clsim.load_all(name)] == ["a", "s-2"]
    assert clsim.load(name, name="a").name == "a"
    with pytest.raises(clsim.InputError, match="holds 2 scenarios"):
        clsim.load(name)


@pytest.mark.parametrize(
    ("table", "time"),
    [
        ("us,other\n2.5,1\n4,1\n", "column('t.csv', 'us')[group_id] * 1us"),
        ("Times\r\n\r\nus;other\r\n2,5;1\r\n4;1\r\n", "column(t.csv, us)[group_id] * 1us"),
        ("t\n2.5us\n4 µs\n", "column(file, 't')[group_id]"),
    ],
)
def test_tables_travel_with_their_scenario(saved, tmp_path, table, time):
    saved(table, "t.csv")
    text = f"params: {{file: t.csv}}\nkernels:\n  k:\n    body:\n    - compute: {time}\n"
    packed = pickle.dumps(clsim.load(saved(text + "host: [{enqueue_kernel: k, global_size: 128}]")))
    (tmp_path / "t.csv").unlink()
    assert clsim.simulate(pickle.loads(packed)).makespan_ns == 6500


RARE_CALLERS = "per: work_item\n        if: global_id % 1000 == 0"
BOMB = "a0: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(f"a{k + 1}: &a{k + 1} [{f'*a{k}, ' * 8}]\n" for k in range(20))
TOWER = "a0: &a0 x\n" + "".join(f"a{k + 1}: &a{k + 1} [*a{k}]\n" for k in range(100))


@pytest.mark.parametrize(
    ("text", "variable"),
    [
        (BOMB, "CLSIM_MAX_YAML_VALUES"),
        (TOWER, "CLSIM_MAX_NESTING"),
        ("a: " + "[" * 5000, "CLSIM_MAX_NESTING"),
        ("#" * (17 * 2**20), "CLSIM_MAX_YAML_BYTES"),
        (CLEAN.replace("10us", "max(" + "1us," * 30_000 + "0)"), "CLSIM_MAX_EXPRESSION_TERMS"),
        (CLEAN.replace("flags: wait_kernel", "count: 1e12"), "CLSIM_MAX_COMMANDS"),
        (CLEAN.replace("tiles: 4", "tiles: 1e15"), "CLSIM_MAX_WORK_GROUPS"),
        (CLEAN.replace("tiles: 4", f"x: '[1] * 9e6', tiles: 'max({'sum(x),' * 5000})'"), "CLSIM_MAX_LIST_ENTRIES"),
        (CLEAN.replace("tiles: 4", "a0: 1" + "".join(f", a{k + 1}: [a{k}, a{k}]" for k in range(40))), "nest 8 deep"),
        (CLEAN.replace("tiles: 4", "tiles: 1e8").replace("flags: wait_kernel", RARE_CALLERS), "CLSIM_MAX_TURNS"),
    ],
    ids=range(10),
)
def test_a_runaway_file_is_refused_with_the_way_to_raise_the_limit(saved, text, variable):
    with pytest.raises(clsim.InputError, match=rf"(?s)^s\.yaml.*{variable}"):
        clsim.simulate(saved(text))


def test_a_limit_follows_its_variable(saved, monkeypatch):
    monkeypatch.setenv("CLSIM_MAX_COMMANDS", "1")
    with pytest.raises(clsim.InputError, match="more than 1 commands"):
        clsim.simulate(saved(CLEAN))
    monkeypatch.setenv("CLSIM_MAX_COMMANDS", "2")
    assert clsim.simulate("s.yaml").makespan_ns == MAKESPAN


def test_a_cycle_that_a_device_limit_stops_may_run(saved):
    cycle = saved(CLEAN.replace("enqueue_kernel: shade", "enqueue_kernel: split"))
    result = clsim.simulate(cycle, set={"device.device_queue.max_depth": 3})
    assert (result.summary["peaks"]["depth"], result.failed_enqueues) == (3, 1)


def test_a_declared_event_argument_can_come_from_a_python_body():
    def parent(group):
        _, event = yield group.enqueue_kernel("first", 1, event=True)
        yield group.enqueue_kernel("second", 1, wait_for=[event], args={"done": event})

    kernels = {
        "parent": {"body": parent},
        "first": {"body": [{"compute": "3us"}]},
        "second": {"args": {"done": "event"}, "body": [{"capture_event_profiling_info": "done"}]},
    }
    result = clsim.simulate({"kernels": kernels, "host": [{"enqueue_kernel": "parent", "global_size": 1}]})
    assert result.captures.tolist() == [[3000, 3000]]


def test_a_transfer_in_bytes_warns_where_the_device_has_no_rate():
    scenario = {"host": [{"enqueue_transfer": "t", "bytes": 5000}]}
    assert "no transfers.bytes_per_second" in clsim.simulate(scenario).summary["warnings"][0]
    rated = clsim.simulate(scenario, set={"device.transfers.bytes_per_second": 1e9})
    assert (rated.makespan_ns, rated.summary["warnings"]) == (5000, [])
