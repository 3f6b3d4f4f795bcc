import numpy as np
import pytest
import yaml
from html_pages import HOSTILE, Page, chain, family

import clsim
from clsim.cli import main
from clsim.report.commands.run_details import sections
from clsim.report.html.timeline import timeline_figure

ONE_SLOT = {"device.device_queue": {"size": 128, "command_size": 128}}
DEADLOCK = {
    "name": "stuck",
    "kernels": {"k": {"body": [{"compute": "1us"}]}},
    "host": [{"create_user_event": "never"}, {"enqueue_kernel": "k", "global_size": 1, "wait_for": ["never"]}],
}


def detailed(scenario, **options):
    return clsim.simulate(scenario, detail=True, **options)


def test_the_answer_comes_first_and_the_path_adds_up(tmp_path):
    page = Page.of(detailed(family()), tmp_path)
    order = ["complete in 18 us", "Timeline", "Where the time went", "Launch tree", "Distributions", "capacity"]
    assert sorted(order, key=page.text.index) == order
    assert ["computing", "15 us", "83.3%", ""] in page.rows
    assert ["launch latency", "2 us", "11.1%", ""] in page.rows
    assert ["enqueue calls", "1 us", "5.6%", ""] in page.rows
    assert ["parent", "0", "1", "1", "11 us", "18 us", ""] in page.rows


def test_the_timeline_holds_the_stamps_and_the_occupancy(tmp_path):
    timeline = Page.of(detailed(family()), tmp_path).figures[0]
    facts = ("title", "start", "run", "tail", "critical")
    assert [[lane[fact] for fact in facts] for lane in timeline["lanes"]] == [
        ["parent", [0], [11_000], [7_000], [1]],
        ["child", [13_000], [5_000], [0], [1]],
    ]
    busy = next(trace for trace in timeline["data"] if trace.get("yaxis") == "y2")
    assert {0, 11, 13, 18} <= set(busy["x"])
    assert busy["y"] == [time < 11 or 13 <= time < 18 for time in busy["x"]]


def test_only_the_last_child_is_critical(tmp_path):
    assert Page.of(detailed(family(count=2)), tmp_path).figures[0]["lanes"][1]["critical"] == [0, 1]


@pytest.mark.parametrize(
    ("scenario", "settings", "words"),
    [
        (family(count=3), ONE_SLOT, ["2 FAILED ENQUEUES", "lost: 2 x 'child'", "never ran"]),
        (DEADLOCK, {}, ["DEADLOCK", "deadlock: "]),
        (family(device={"latency": {"launch": "1us"}, "sources": {"assumed": ["latency"]}}), {}, ["are assumed"]),
    ],
)
def test_what_went_wrong_stands_above_the_figures(tmp_path, scenario, settings, words):
    result = detailed(scenario, set=settings)
    for page in (Page.of(result, tmp_path), Page(result._repr_html_())):
        assert all(page.text.index(word) < page.text.index("COMPLETE-START") for word in words)


def test_a_run_without_detail_says_what_it_lacks(tmp_path):
    page = Page.of(clsim.simulate(family()), tmp_path)
    assert "detail=True" in page.text
    assert len(page.figures[0]["lanes"]) == 2


def test_a_run_without_commands_has_a_page(tmp_path):
    page = Page.of(detailed(family(host=[{"wait": "1us"}])), tmp_path)
    assert "complete in 0 ns" in page.text
    assert page.figures == []


def test_a_deep_chain_folds_in_the_tree_and_is_summed_up_on_the_path(tmp_path):
    page = Page.of(detailed(chain(2500), set={"device.latency.launch": "5us"}), tmp_path)
    assert ["link", "8 to 2,500", "2,493", "2,493"] in [row[:4] for row in page.rows]
    for activity in [trace for trace in page.figures[0]["data"] if trace["type"] == "bar"]:
        assert len(activity["x"]) == 400
        assert np.mean(activity["width"]) == pytest.approx(20 / 2, rel=0.01)  # each takes half of the lane


def test_commands_beyond_the_budget_are_sampled_and_still_add_up(tmp_path):
    result = detailed(chain(3000, "lognormal(5us, 0.5)"))
    (lane,) = timeline_figure(sections(result, 1)[0].blocks[-1]._replace(budget=12_000))[0]["lanes"]
    assert lane["stride"] > 1
    assert len(lane["id"]) < 1600
    assert sum(lane["weight"]) == pytest.approx(3001, abs=lane["stride"])


def test_many_kernels_share_a_lane_and_the_longest_come_first(tmp_path):
    kernels = {f"k{k}": {"body": [{"compute": f"{k}us"}]} for k in range(1, 351)}
    host = [{"enqueue_kernel": name, "global_size": 1} for name in kernels]
    page = Page.of(detailed({"kernels": kernels, "host": host}), tmp_path)
    assert {lane["title"] for lane in page.figures[0]["lanes"]} == {"343 others", *(f"k{k}" for k in range(344, 351))}
    assert page.rows[1][:3] == ["k350", "1", "350 us"]
    assert "and 50 more rows" in page.text


def test_requests_and_runs_have_their_distributions(tmp_path):
    stream = {"arrivals": "jobs", "interval": "100us", "count": 5, "do": family()["host"]}
    page = Page.of(detailed(family(host=[stream]), runs=2), tmp_path)
    by_window, rates, latency, each, *_, makespan = (figure["data"][0] for figure in page.figures)
    assert by_window["y"] == [18]
    assert rates["name"] == "jobs offered"
    assert set(latency["x"]) == {18}
    assert each["y"] == [18] * 5
    assert set(makespan["x"]) == {418}


def test_a_file_of_several_scenarios_makes_one_page(tmp_path, capsys):
    (tmp_path / "both.yaml").write_text(yaml.safe_dump_all([family(), DEADLOCK]))
    assert main(["run", str(tmp_path / "both.yaml"), "--html", str(tmp_path / "both.html")]) == 1
    page = Page.read(tmp_path / "both.html")
    assert "2 scenarios: 1 WENT WRONG" in page.text
    assert [(row[0], row[2]) for row in page.rows[1:3]] == [("stuck", "DEADLOCK"), ("family", "complete")]
    assert sum("lanes" in figure for figure in page.figures) == 2


def test_a_page_never_replaces_its_scenario(tmp_path):
    path = tmp_path / "scenario.yaml"
    path.write_text(text := "kernels: {k: {body: [compute: 1us]}}\nhost: [{enqueue_kernel: k, global_size: 1}]")
    with pytest.raises(clsim.InputError, match="not a page"):
        clsim.write_html(path, clsim.simulate(path))
    assert path.read_text() == text


@pytest.mark.parametrize("thing", [[], "run.yaml", {"format": 1}, [None]])
def test_what_is_no_result_is_refused(tmp_path, thing):
    with pytest.raises(clsim.InputError, match="has no report"):
        clsim.write_html(tmp_path / "report.html", thing)
    assert not list(tmp_path.iterdir())


def test_a_notebook_gets_a_small_answer_in_which_names_are_text():
    result = clsim.simulate(family(*HOSTILE[:2], name=HOSTILE[2] + "\x1b"))
    page = Page(result._repr_html_())
    assert [row[0] for row in page.rows[1:3]] == HOSTILE[:2]
    assert HOSTILE[2] + "\\x1b on" in page.text
    assert not page.tags & {"script", "img", "a"}
    assert page.size < 6_000


def test_the_host_launched_kernel_stands_at_the_top_apart_from_its_children(tmp_path):
    page = Page.of(clsim.simulate(chain(2)), tmp_path)
    assert "END-START 5 us link, from the host COMPLETE-START 15 us link, from the host" in " ".join(page.text.split())
    assert [(row[0], row[1], row[5]) for row in page.rows[1:3]] == [
        ("link", "3", "10 us"),
        ("from the host", "1", "15 us"),
    ]


def test_a_page_and_its_json_say_what_was_run(tmp_path):
    scenario = clsim.load(family(params={"n": 1, "t": "5us", "mode": "'fast'"}), set={"params.n": 3})
    result = clsim.simulate(scenario, set={"device.compute_units": 7}, seed=11)
    assert result.summary["inputs"] == {
        "version": clsim.__version__,
        "scenario": "family",
        "device": "custom",
        "seed": 11,
        "settings": {"params.n": "3", "device.compute_units": "7"},
        "params": {"n": 3, "t": "5us", "mode": "fast"},
    }
    text = " ".join(Page.of(result, tmp_path).text.split())
    facts = "params n=3, t=5us, mode=fast device custom seed 11 clsim 0."
    assert text.index("with params.n=3, device.compute_units=7") < text.index("Timeline") < text.index(facts)


def gated(groups, opens):
    """Each group enqueues a child that waits for a user event, and sets the event if `opens` holds."""
    body = [
        {"create_user_event": "gate"},
        {"enqueue_kernel": "child", "global_size": 1, "per": "work_group", "wait_for": "gate"},
        {"set_user_event_status": "gate", "if": opens},
    ]
    kernels = {"parent": {"body": body}, "child": {"body": [{"compute": "5us"}]}}
    return {"kernels": kernels, "host": [{"enqueue_kernel": "parent", "global_size": 64 * groups}]}


def test_a_kernels_row_counts_the_launches_that_never_ran(tmp_path):
    page = Page.of(clsim.simulate(gated(50, "group_id < 10")), tmp_path)
    assert "NEVER RAN" in page.text and "compute units busy" not in page.text
    assert [row[:4] for row in page.rows[1:3]] == [["parent", "1", "0", "1"], ["child", "50", "40", "0"]]


def test_a_rare_deadlock_is_counted_and_drawn_but_not_averaged(tmp_path):
    results = (
        clsim.simulate(gated(1, "bernoulli(0.8)"), runs=20, seed=seed, detail=True, jobs=1) for seed in range(20)
    )
    result = next(each for each in results if each.status != each.runs[0].status)
    stalled = [k for k, run in enumerate(result.runs, 1) if run.status == "deadlock"]
    page = Page.of(result, tmp_path)
    assert f"DEADLOCK in {len(stalled)} of 20 runs; {20 - len(stalled)} complete in 5 us" in page.text
    assert f"Run {stalled[0]} of 20" in page.text
    assert all(lane["state"] == [2] for lane in page.figures[0]["lanes"])


def test_the_index_marks_overload_and_lost_work_by_name(tmp_path):
    requests = {"arrivals": "r", "interval": "1us", "count": 200, "do": [{"enqueue_kernel": "child", "global_size": 1}]}
    one_slot = {"device.device_queue": {"size": 128, "command_size": 128}}
    results = [
        clsim.simulate(family(name="good")),
        clsim.simulate(family(name="busy", host=[requests])),
        clsim.simulate(family(name="lossy", count=3), set=one_slot),
    ]
    rows = Page.of(results, tmp_path).rows[1:4]
    assert [(row[0], row[2]) for row in rows] == [("busy", "OVERLOADED"), ("lossy", "LOST WORK"), ("good", "complete")]
