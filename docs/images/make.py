"""Make the README's picture again: python docs/images/make.py

It is the timeline of the page that `clsim run --html` writes. It needs the `test` extra, and chromium on PATH.
"""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image, ImageOps
from playwright.sync_api import sync_playwright

import clsim

HERE = Path(__file__).resolve().parent
SCENARIO = HERE.parents[1] / "scenarios" / "mariani_silver.yaml"
WIDTH = 1180


def screenshot(page_file: Path) -> Image.Image:
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-lcd-text"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page(viewport={"width": WIDTH, "height": 1600}, device_scale_factor=1.5, offline=True)
        page.goto(page_file.as_uri())
        page.wait_for_selector(".chart[data-state=drawn]")
        return Image.open(io.BytesIO(page.locator("figure").first.screenshot())).convert("RGB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "report.html"
        clsim.write_html(path, clsim.simulate(SCENARIO, set={"params.tiles": 4}, detail=True))
        picture = screenshot(path)
    ImageOps.expand(picture, 16, "white").quantize(dither=Image.Dither.NONE).save(HERE / "report.png", optimize=True)
