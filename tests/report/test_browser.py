"""The pages in Chromium, offline and without WebGL. The `view` fixture checks the console and the requests."""

import pytest
from html_pages import HOSTILE, chain, family, measurements

import clsim
from clsim.report.html.plots import label


def test_the_timeline_can_be_hovered_and_zoomed(view):
    opened = view(clsim.simulate(family(), detail=True))
    assert all(opened.chart(k).locator(".trace").count() for k in range(3))
    row = opened.first_row("parent")
    assert opened.hover(5, row) == [
        "parent #0",
        "on the critical path",
        "from the host",
        "work-groups: 1",
        "QUEUED at 0 us",
        "SUBMIT at 0 us",
        "START at 0 us",
        "END at 11 us",
        "COMPLETE at 18 us",
        "START-QUEUED: 0 ns",
        "END-START: 11 us",
        "COMPLETE-START: 18 us",
    ]
    assert opened.hover(12, opened.first_row("critical path"))[:3] == ["launch latency", "2 us", "child #1"]
    assert opened.hover(5, opened.first_row("busy compute units") - 8) == ["busy compute units", "1"]
    opened.zoom(12, 16, row)
    assert opened.chart().evaluate("(chart) => chart.layout.xaxis.range") == pytest.approx([12, 16], abs=0.05)
    assert opened.hover(15, opened.first_row("child"))[:3] == ["child #1", "on the critical path", "from #0"]


def test_a_crowded_lane_shows_counts_until_it_is_zoomed(view):
    # Link k runs from 5k us to 5k + 5 us, and is complete only when the last one is.
    opened = view(clsim.simulate(chain(1999), detail=True))
    row = opened.first_row("link")
    _, _, running, waiting = opened.hover(5, row + 10)
    assert running == "running: 1"
    assert int(waiting.removeprefix("ended, not complete: ").replace(",", "")) == pytest.approx(1000, abs=5)
    opened.zoom(4.9, 5.1, row)
    opened.page.get_by_text("commands · START to END").wait_for()
    assert opened.hover(5.0025, row)[0] == "link #1000"
    opened.page.locator('[data-title="Reset axes"]').first.click()
    opened.page.get_by_text("at once").wait_for()


def test_names_are_text_everywhere_on_a_narrow_page(view):
    parent, child, name = HOSTILE
    scenario = family(parent, child, name=name, device_queues={child: {}})
    scenario["kernels"][parent]["body"][1]["queue"] = child
    opened = view(clsim.simulate(scenario, detail=True), width=390)
    assert opened.page.title().startswith(name)
    assert opened.texts("td.text")[:2] == [parent, child]
    assert opened.texts(".annotation-text")[:2] == [f"{parent} · 1 command", f"{child} · 1 command"]
    assert any(f"queue '{child}'" in text for text in opened.texts(".annotation-text"))
    assert opened.texts(".legendtext")[1] == child
    assert opened.hover(15, opened.first_row(label(child)))[0] == f"{child} #1"
    assert opened.hover(15, opened.first_row("critical path"))[2] == f"{child} #1"
    queue = f"commands in device queue '{child}'"
    assert opened.hover(15, opened.first_row(label(queue)) - 8) == [queue, "1"]
    assert opened.page.locator("img, .main-svg a").count() == 0
    assert opened.page.evaluate("document.documentElement.scrollWidth") == 390


def test_figures_stay_in_view_beside_a_long_name_and_so_does_the_time_axis(view):
    opened = view(clsim.simulate(family(child="x" * 150)), width=900)
    sheet = opened.page.locator(".sheet").first
    assert sheet.evaluate("(sheet) => sheet.scrollWidth - sheet.clientWidth") == 0
    opened.page.set_viewport_size({"width": 390, "height": 300})
    opened.page.get_by_text("Scroll sideways for more columns").first.wait_for()
    lefts = "(cells) => cells.map((cell) => cell.getBoundingClientRect().left)"
    assert sheet.locator("th").evaluate_all(lefts) == sheet.locator("tbody tr:first-child td").evaluate_all(lefts)
    opened.chart().evaluate("(chart) => scrollBy(0, chart.getBoundingClientRect().top + 50)")
    assert opened.page.locator(".ruler").bounding_box()["y"] == 0
    assert opened.texts(".ruler span")[0] == "0 us"


def test_the_policy_stops_requests_and_foreign_scripts(browser, tmp_path):
    clsim.write_html(tmp_path / "report.html", clsim.simulate(family()))
    (tmp_path / "other.js").write_text("window.ran = true")
    page = browser.new_page(offline=True)
    page.goto((tmp_path / "report.html").as_uri())
    script = """() => new Promise((done) => {
        const refused = [];
        document.onsecuritypolicyviolation = (event) => refused.push(event.violatedDirective) === 3 && done(refused);
        fetch("other.js").catch(() => {});
        document.body.append(Object.assign(document.createElement("script"), {src: "other.js"}));
        document.body.append(Object.assign(document.createElement("script"), {text: "window.ran = true"}));
        setTimeout(() => done(refused), 5000);
    })"""
    assert sorted(page.evaluate(script)) == ["connect-src", "script-src-elem", "script-src-elem"]
    assert page.evaluate("window.ran") is None
    page.close()


def test_a_link_opens_its_scenario_and_draws_it(view):
    opened = view([clsim.simulate(family(name=name, count=n), detail=True) for n, name in enumerate("ab", 1)])
    assert opened.page.locator(".main-svg").count() == 0
    opened.page.get_by_role("link", name="b").click()
    opened.settle()
    assert "child · 2 commands" in opened.texts(".annotation-text")


def test_a_prediction_names_itself_when_hovered(view, tmp_path):
    child = HOSTILE[1]
    measured = measurements(tmp_path, parent=(11, 18), **{child: (4, 4)})
    opened = view(clsim.validate(family(child=child), measured))
    name, _, *figures = opened.hover(4000, 5000)
    assert [name, *figures] == [f"{child} of family", "predicted: 5 us", "measured: 4 us", "error: +25.0%"]


def test_the_values_of_a_sweep_are_text_in_legends_and_hovers(view):
    devices = [clsim.load_device({"name": name, "compute_units": 1}) for name in HOSTILE[1:]]
    opened = view(clsim.sweep(family(), {"device": devices, "params.n": [1, 2, 3]}, jobs=1))
    assert opened.texts(".legendtext") == [f"device = {name}" for name in HOSTILE[1:]]
    assert opened.hover(2, 20) in (["20 us", f"device = {name}", "params.n = 2"] for name in HOSTILE[1:])
    opened.page.set_viewport_size({"width": 320, "height": 800})
    opened.page.get_by_text("Scroll sideways for more columns").wait_for()


def test_a_capacity_curve_names_its_target_and_answer(view):
    opened = view(clsim.capacity(family(count=3), {"device.compute_units": "1..4"}, "makespan_ns <= 21us", jobs=1))
    assert opened.texts(".legendtext") == ["meets", "misses", "target: 21 us", "answer: 3"]
    assert opened.hover(2, 23) == ["23 us", "device.compute_units = 2", "target: misses"]


def test_a_slow_request_can_be_followed_from_its_dot_into_the_timeline(view):
    # Request 3 arrives at 300 us and takes 50 us. The runs are random, so their figures come from longer ones.
    body = [{"compute": "(50us if slow else 5us) + uniform(0, 1ns)"}]
    launch = {"enqueue_kernel": "k", "global_size": 1, "args": {"slow": "i == 3"}}
    host = [{"arrivals": "jobs", "interval": "100us", "count": 8, "do": [launch]}]
    scenario = {"kernels": {"k": {"args": {"slow": False}, "body": body}}, "host": host}
    opened = view(clsim.simulate(scenario, runs=2, jobs=1, detail=True))
    dots, timeline = 3, 4
    assert opened.hover(300, 50, dots) == ["jobs", "request 3", "50 us"]
    opened.page.mouse.click(*opened.pixel(300, 50, dots))
    opened.page.get_by_text("Following request 3").wait_for()
    assert opened.chart(timeline).evaluate("(chart) => chart.layout.xaxis.range") == pytest.approx([297.5, 352.5], 1e-3)
    assert "request 3 of jobs" in opened.hover(325, opened.first_row("k", timeline), timeline)


def test_a_finger_that_drags_sideways_zooms(view):
    opened = view(clsim.simulate(family(), detail=True), width=390, touch=True)
    session = opened.page.context.new_cdp_session(opened.page)
    places = [opened.pixel(x, opened.first_row("parent")) for x in (4, 8, 12)]
    for kind, points in (
        ("touchStart", places[:1]),
        ("touchMove", places[1:2]),
        ("touchMove", places[2:]),
        ("touchEnd", []),
    ):
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y} for x, y in points]})
    opened.page.wait_for_selector(".ruler span:first-child:not(:text-is('0 us'))")
    assert opened.chart().evaluate("(chart) => chart.layout.xaxis.range") == pytest.approx([4, 12], abs=0.2)
