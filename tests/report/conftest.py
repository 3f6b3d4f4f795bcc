"""Headless Chromium, and pages that fail their test if they log a problem or ask for anything."""

import os
import shutil

import pytest

import clsim

_FLAGS = ["--disable-gpu", "--disable-3d-apis", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    """Where there is none the test is skipped, or fails if CLSIM_REQUIRE_BROWSER=1.

    It lasts for one module, since Playwright keeps an event loop running that other tests must not meet.
    """
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if chromium is None:
        reason = "needs chromium on PATH"
        if os.environ.get("CLSIM_REQUIRE_BROWSER") == "1":
            pytest.fail(reason, pytrace=False)
        pytest.skip(reason)
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_FLAGS)


class View:
    """An open page. Charts are counted from 0, top first, and places in them are values of their axes."""

    def __init__(self, page):
        self.page = page

    def settle(self):
        waiting = ".chart:not([data-state=drawn]):not(details:not([open]) *)"
        self.page.wait_for_selector(f"body:not(:has({waiting}))")

    def chart(self, index=0):
        return self.page.locator(".chart").nth(index)

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def pixel(self, x, y, index=0):
        self.chart(index).scroll_into_view_if_needed()
        script = """(chart, [x, y]) => {
            const {xaxis, yaxis} = chart._fullLayout, box = chart.getBoundingClientRect();
            return [box.left + xaxis._offset + xaxis.d2p(x), box.top + yaxis._offset + yaxis.d2p(y)];
        }"""
        return self.chart(index).evaluate(script, [x, y])

    def hover(self, x, y, index=0):
        """The lines of the label that appears."""
        self.page.mouse.move(0, 0)
        self.page.wait_for_selector(".hovertext", state="detached")
        self.page.mouse.move(*self.pixel(x, y, index), steps=2)
        self.page.wait_for_selector(".hovertext")
        return self.texts(".hovertext .line")

    def zoom(self, low, high, y):
        """Drag across the timeline."""
        self.page.mouse.move(*self.pixel(low, y))
        self.page.mouse.down()
        self.page.mouse.move(*self.pixel(high, y), steps=3)
        self.page.mouse.up()

    def first_row(self, lane, index=0):
        """The place on the y axis of the top row of a lane."""
        script = "(chart, title) => chart.layout.annotations.find((note) => note.text.includes(title)).y"
        top = self.chart(index).evaluate(script, f"<b>{lane}</b>")
        return self.chart(index).evaluate("(chart, y) => (1 - y) * chart._fullLayout._size.h", top) + 29


@pytest.fixture
def view(browser, tmp_path):
    """Writes a result's page, and opens it."""
    problems, contexts = [], []

    def open_page(result, width=1200, touch=False):
        path = tmp_path / "report.html"
        clsim.write_html(path, result)
        contexts.append(browser.new_context(offline=True, has_touch=touch))
        page = contexts[-1].new_page()
        page.set_viewport_size({"width": width, "height": 1000})
        page.on("console", lambda message: message.type in ("error", "warning") and problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("dialog", problems.append)
        page.on("request", lambda request: request.url == path.as_uri() or problems.append(request.url))
        page.goto(path.as_uri())
        opened = View(page)
        opened.settle()
        return opened

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []
