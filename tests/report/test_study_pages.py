"""The pages of the studies, made through their commands.

With n children of 5 us, the parent enqueues at 11 us, 12 us and so on. Each child is placeable 2 us after that.
"""

import pytest
import yaml
from html_pages import HOSTILE, Page, family, measurements

import clsim
from clsim.cli import main


@pytest.fixture
def report(tmp_path):
    def of(command, *arguments, scenario=None, status=0):
        (tmp_path / "s.yaml").write_text(yaml.safe_dump(scenario or family()))
        jobs = ["--jobs", "1"] * (command != "validate")
        page = tmp_path / "page.html"
        assert main([command, str(tmp_path / "s.yaml"), *map(str, arguments), *jobs, "--html", str(page)]) == status
        return Page.read(page)

    return of


def named(figure, name):
    return next(trace for trace in figure["data"] if trace.get("name") == name)


def test_validate_names_the_worst_case(report, tmp_path):
    measured = measurements(tmp_path, parent=(11, 18), child=(4, 5))
    page = report("validate", measured, "--max-error", "5%", status=1)
    assert page.text.index("FAILED: The mean error of 6.25%") < page.text.index("Predicted against measured")
    assert ["1", "family", "child", "END-START", "5 us", "4 us", "+25.0%", "-", ""] in page.rows
    ends = named(page.figures[0], "END-START")
    assert sorted(zip(ends["x"], ends["y"], strict=True)) == [(4000, 5000), (11000, 11000)]


def test_validate_without_a_match_has_a_page(report, tmp_path):
    scenario = family()
    scenario["kernels"]["idle"] = {"body": [{"compute": "1us"}]}
    page = report("validate", measurements(tmp_path, idle=(1, 1)), scenario=scenario, status=1)
    assert "Nothing was compared" in page.text


def test_calibrate_shows_the_numbers_and_the_fit(report, tmp_path):
    measured = measurements(tmp_path, parent=(13, 20), child=(5, 5))
    page = report("calibrate", measured, "--fit", "latency.enqueue", "-o", tmp_path / "device.yaml")
    assert ["latency.enqueue", "1 us", "3 us", "fitted"] in page.rows
    assert "No scenario was held out" in page.text
    fitted = named(page.figures[0], "fitted on")
    assert fitted["y"] == pytest.approx(fitted["x"], rel=1e-3)


def test_sweep_draws_a_line_for_each_other_value(report):
    page = report("sweep", "--vary", "params.n=1,2,3", "--vary", "device.compute_units=1,4")
    (figure,) = page.figures
    assert figure["layout"]["yaxis"]["title"]["text"] == "makespan (us)"
    assert named(figure, "compute_units = 1")["y"] == [18, 23, 28]
    assert named(figure, "compute_units = 4")["y"] == [18, 19, 20]


def test_sweep_draws_the_intervals_of_its_table(tmp_path):
    scenario = family()
    scenario["kernels"]["child"]["body"] = [{"compute": "uniform(1us, 9us)"}]
    sweep = clsim.sweep(scenario, {"params.n": [1, 2]}, runs=3, jobs=1)
    (line,) = Page.of(sweep, tmp_path).figures[0]["data"]
    halves = [(row["makespan_ns.ci95_high"] - row["makespan_ns.ci95_low"]) / 2000 for row in sweep.rows]
    assert min(halves) > 0
    assert line["error_y"]["array"] == pytest.approx(halves)


def test_sweep_marks_points_that_lost_work(report):
    page = report("sweep", "--vary", "params.n=1,3", "--set", "device.device_queue={size: 128, command_size: 128}")
    assert page.text.index("lost enqueues") < page.text.index("Results")
    assert page.figures[0]["data"][-1]["x"] == [3]
    assert page.rows[-1][-1] == "2 LOST"


def test_capacity_draws_the_target_and_the_answer(report):
    page = report(
        "capacity", "--vary", "device.compute_units=1..4", "--target", "makespan_ns <= 21us", "--set", "params.n=3"
    )
    assert "device.compute_units = 3 is the smallest" in page.text
    (figure,) = page.figures
    target, answer = figure["layout"]["shapes"]
    assert (target["y0"], answer["x0"]) == (21, 3)
    assert (named(figure, "misses")["y"], named(figure, "meets")["x"]) == ([28, 23], [3, 4])


def test_a_wide_capacity_search_has_a_log_axis_and_marks_lost_work_apart(report):
    queue = ["--vary", "device.device_queue.size=128B..1MiB:x2", "--set", "device.device_queue.command_size=128"]
    page = report("capacity", *queue, "--target", "makespan_ns < 1s", "--set", "params.n=3")
    figure = page.figures[0]
    assert figure["layout"]["xaxis"]["type"] == "log"
    assert (named(figure, "lost work, or not stable")["x"], figure["layout"]["shapes"][1]["x0"]) == ([128, 256], 512)
    assert [row[0] for row in page.rows if row and "THE ANSWER" in row[-1]] == ["512 B"]
    assert "params.n=3" in page.text


def test_every_target_is_drawn(report):
    targets = ["--target", "failed_enqueues == 0", "--target", "makespan_ns <= 21us", "--target", "commands < 9"]
    page = report("capacity", "--vary", "device.compute_units=1..4", *targets, "--set", "params.n=3")
    lines = [
        (figure["layout"]["yaxis"]["title"]["text"], figure["layout"]["shapes"][0]["y0"]) for figure in page.figures
    ]
    assert lines == [("makespan (us)", 21), ("commands", 9), ("failed_enqueues", 0)]


def test_keys_that_end_alike_get_distinct_legends_and_whole_keys_whole_ticks(report):
    scales = ["--vary", "kernels.parent.scale=1,2", "--vary", "kernels.child.scale=1,2"]
    (figure,) = report("sweep", "--vary", "params.n=1,2,3", *scales).figures
    assert named(figure, "parent.scale = 1, child.scale = 2")["y"][0] == 23
    assert figure["layout"]["xaxis"]["dtick"] == 1


def test_capacity_without_an_answer_says_so(report):
    page = report("capacity", "--vary", "device.compute_units=1..2", "--target", "makespan_ns <= 1us", status=1)
    assert "NO value of device.compute_units" in page.text
    assert len(page.figures[0]["layout"]["shapes"]) == 1


def test_a_page_without_charts_leaves_plotly_out(report):
    page = report("sensitivity")
    assert [page.rows[1][k] for k in (0, 3, 4)] == ["kernels.parent.scale", "13 us", "27.8%"]
    assert page.size < 20_000


def test_explain_stands_above_its_run(report):
    page = report("explain", "--changes", "1")
    assert page.text.index("The critical path: 83.3% computing") < page.text.index("Timeline")
    assert len(page.figures[0]["lanes"]) == 2


STUDIES = {
    "validate": lambda scenario, measured: clsim.validate(scenario, measured),
    "calibrate": lambda scenario, measured: clsim.calibrate(scenario, measured, fit="latency.enqueue", jobs=1),
    "sweep": lambda scenario, _: clsim.sweep(scenario, {"params.n": "1..40"}, jobs=1),
    "capacity": lambda scenario, _: clsim.capacity(scenario, {"params.n": "1..2"}, "makespan_ns < 1s", jobs=1),
    "sensitivity": lambda scenario, _: clsim.sensitivity(scenario, jobs=1),
    "explain": lambda scenario, _: clsim.explain(scenario, jobs=1),
}


@pytest.mark.parametrize("study", STUDIES)
def test_every_study_shows_itself_in_a_notebook(tmp_path, study):
    name = HOSTILE[0]
    scenario = family(name=name, device={"name": name, "latency": {"enqueue": "1us"}})
    page = Page(STUDIES[study](scenario, measurements(tmp_path, parent=(13, 18)))._repr_html_())
    assert name in page.text
    assert not page.tags & {"script", "img"}
    assert page.size < 12_000
