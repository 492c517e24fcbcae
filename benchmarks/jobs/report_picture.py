"""Write docs/report.png: the report on Facebook's pages, as Chromium shows it with one chosen."""

import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import selfgraph as sg
from benchmarks.common import ROOT, parse
from benchmarks.data import tasks
from benchmarks.jobs.report import chromium


def main():
    parse(__doc__)
    graph, model = tasks.facebook(), sg.Embedder(random_state=0)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        report = Path(folder) / "report.html"
        sg.write_report(report, graph, model, model.fit_transform(graph), title="Facebook pages")
        page = chromium(driver).new_page(viewport={"width": 1280, "height": 830})
        page.goto(report.as_uri())
        page.fill("#search", "NASA's Hubble Space Telescope")
        page.click("#reset")
        page.mouse.move(0, 0)
        page.evaluate("new Promise(requestAnimationFrame)")
        # The last panel is left off, as it names the files.
        height = page.locator("#input").bounding_box()["y"]
        above = {"x": 0, "y": 0, "width": 1280, "height": height}
        page.screenshot(path=ROOT / "docs" / "report.png", full_page=True, clip=above)
