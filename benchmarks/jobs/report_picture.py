"""Write docs/report.png: the report on Facebook's pages, as Chromium shows it with one chosen."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright
from report import OFFLINE
from tasks import wild

import selfgraph as sg

files = wild("facebook/facebook_edges.csv"), wild("facebook/facebook_target.csv")
graph, model = sg.read_graph(*files, label="page_type"), sg.Embedder(random_state=0)

with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
    report = Path(folder) / "report.html"
    sg.write_report(report, graph, model, model.fit_transform(graph), title="Facebook pages")
    browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
    page = browser.new_page(viewport={"width": 1280, "height": 830})
    page.goto(report.as_uri())
    page.fill("#search", "NASA's Hubble Space Telescope")
    page.click("#reset")
    page.mouse.move(0, 0)
    page.evaluate("new Promise(requestAnimationFrame)")
    # The last panel is left off, as it names the files.
    above = {"x": 0, "y": 0, "width": 1280, "height": page.locator("#input").bounding_box()["y"]}
    page.screenshot(
        path=Path(__file__).parents[1] / "docs" / "report.png", full_page=True, clip=above
    )
