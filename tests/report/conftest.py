import json
import re
import shutil

import pytest

import selfgraph as sg

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
PHONE = dict(viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True)


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("it needs chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture(scope="session")
def report(tmp_path_factory):
    """Write the report on some data, and give its path. Given `vectors` replace the model's."""

    def report(data, model=None, vectors=None, title="Report"):
        path = tmp_path_factory.mktemp("report") / "report.html"
        model = model or sg.DGI(dim=16, epochs=5, random_state=0)
        own = model.fit_transform(data)
        sg.write_report(path, data, model, own if vectors is None else vectors, title=title)
        return path

    return report


@pytest.fixture
def facts(report):
    """The data in the report on some data."""

    def facts(*arguments, **keywords):
        html = report(*arguments, **keywords).read_text("utf-8")
        return json.loads(re.search(r"const facts = (.*);</script>", html)[1])

    return facts


@pytest.fixture
def show(browser):
    """Open a report. It must raise no error and ask for nothing but itself."""
    pages, events, paths = [], [], []

    def show(path, phone=False):
        page = browser.new_page(offline=True, **(PHONE if phone else {}))
        page.set_default_timeout(15_000)
        page.on("pageerror", events.append)
        page.on("console", lambda message: message.type == "error" and events.append(message.text))
        page.on("request", lambda request: events.append(request.url))
        pages.append(page)
        paths.append(path.as_uri())
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield show
    for page in pages:
        page.close()
    assert events == paths
