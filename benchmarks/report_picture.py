"""Write docs/report.png: the report on Cora, as Chromium shows it."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

import selfgraph as sg

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
TOPICS = [
    *("Theory", "Reinforcement learning", "Genetic algorithms", "Neural networks"),
    *("Probabilistic methods", "Case-based", "Rule learning"),
]

cora = sg.datasets.load("cora")
topics = np.array(TOPICS)[cora.labels]
graph = sg.Graph(cora.adjacency, cora.features, labels=topics).replace(label_names=["topic"])
model = sg.Embedder(random_state=0)

with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
    report = Path(folder) / "report.html"
    sg.write_report(report, graph, model, model.fit_transform(graph), title="Cora")
    browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.goto(report.as_uri())
    page.wait_for_selector("body[data-ready]")
    page.screenshot(path=Path(__file__).parents[1] / "docs" / "report.png", full_page=True)
