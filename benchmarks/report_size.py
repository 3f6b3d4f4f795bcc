"""How large the pages of large runs are, and how fast they open. Writes results/reports.md.

    python benchmarks/report_size.py

It needs the `test` extra, and chromium on PATH. Use an idle machine.
"""

from __future__ import annotations

import os
import platform
import shutil
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

import clsim

HERE = Path(__file__).parent
MOST_BYTES = 10_000_000
#: Opening a large page, as a multiple of opening the smallest, which is nearly all Plotly's start.
MOST_RATIO = 5


def chain(depth: int) -> dict[str, object]:
    body = [{"compute": "lognormal(10us, 0.5)"}, {"enqueue_kernel": "link", "global_size": 1, "if": f"depth < {depth}"}]
    return {
        "device": {"compute_units": 4, "latency": {"enqueue": "1us", "launch": "2us"}},
        "kernels": {"link": {"body": body}},
        "host": [{"enqueue_kernel": "link", "global_size": 1}],
    }


def names(count: int) -> dict[str, object]:
    kernels = {f"kernel_{k}": {"body": [{"compute": f"{k % 97 + 1}us"}]} for k in range(count)}
    return {"kernels": kernels, "host": [{"enqueue_kernel": name, "global_size": 1} for name in kernels]}


RUNS = {
    "2 kernels": chain(1),
    "a tree of 299,593 kernels (`benchmarks/speed/tree.yaml`)": HERE / "speed" / "tree.yaml",
    "a chain 100,000 deep, of random times": chain(100_000),
    "5,000 kernels with a name each": names(5_000),
}


def seconds_to_open(browser: Browser, path: Path) -> float:
    """Until every chart is drawn."""
    with browser.new_page(offline=True) as page:
        began = time.perf_counter()
        page.goto(path.as_uri())
        page.wait_for_selector("body:not(:has(.chart:not([data-state=drawn])))")
        return time.perf_counter() - began


def main() -> int:
    rows, missed, smallest = [], False, 0.0
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        flags = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        path = Path(folder, "report.html")
        for name, scenario in RUNS.items():
            result = clsim.simulate(scenario, detail=True)
            began = time.perf_counter()
            clsim.write_html(path, result)
            written, size = time.perf_counter() - began, path.stat().st_size
            opened = min(seconds_to_open(browser, path) for _ in range(2))
            smallest = smallest or opened
            missed |= size > MOST_BYTES or opened > MOST_RATIO * smallest
            rows.append(
                f"| {name} | {size / 1e6:.1f} MB | {written:.1f} s | {opened:.1f} s | {opened / smallest:.1f} |"
            )
        machine = f"{os.cpu_count()} cores ({platform.machine()}), headless Chromium {browser.version} without a GPU"
    lines = [
        "# Size and speed of HTML reports",
        "",
        f"Written by `python benchmarks/report_size.py` on {machine}.",
        "Writing leaves out the simulation. Opening lasts until every chart is drawn, and is the better of two tries.",
        f"The targets are {MOST_BYTES / 1e6:.0f} MB, and {MOST_RATIO} times the opening of the first page.",
        "",
        "| Run | Page | Written in | Opens in | Times the first |",
        "|---|--:|--:|--:|--:|",
        *rows,
    ]
    print(text := "\n".join(lines))
    (HERE.parent / "results" / "reports.md").write_text(text + "\n", encoding="utf-8")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
