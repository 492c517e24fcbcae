"""Exploring the map with a mouse, keys and fingers."""

import numpy as np
import pandas as pd
import pytest
from graphs import planted

import selfgraph as sg

KINDS = np.array(["bakery", "garage", "school", "theatre"])[np.arange(160) % 4]
NAMES = ["Élan bakery annex", "Élan bakery", *(f"{KINDS[row]} {row}" for row in range(2, 160))]
VECTORS = np.eye(8)[np.arange(160) % 4] + np.random.default_rng(0).normal(0, 0.1, (160, 8))


@pytest.fixture(scope="module")
def town(report):
    """Four clear groups, one for each kind."""
    edges = pd.DataFrame(np.transpose(planted(160).adjacency.nonzero()), None, ["source", "target"])
    nodes = pd.DataFrame({"id": range(160), "name": NAMES, "kind": KINDS})
    graph = sg.read_graph(edges, nodes=nodes, label="kind")
    return report(graph, vectors=pd.DataFrame(VECTORS, nodes["id"]))


def point(page, node):
    return page.evaluate("(id) => ids.indexOf(id)", str(node))


def place(page, node):
    """Where the node's dot is in the window."""
    box = page.locator("#map").bounding_box()
    left, top = page.evaluate("(point) => projection()(point)", point(page, node))
    return np.array([box["x"] + left, box["y"] + top])


def is_dimmed(page, node):
    """Whether its dot, as it is drawn, is grey."""
    red, green, blue, _ = page.evaluate(
        """async (point) => {
            await new Promise(requestAnimationFrame);
            const place = projection()(point).map(Math.round);
            return [...pen.getImageData(...place, 1, 1).data];
        }""",
        point(page, node),
    )
    return np.ptp([red, green, blue]) < 30


def zoom(page):
    return page.evaluate("camera.zoom")


def touch(page, *frames):
    """Put fingers on the first frame's places, move them through the rest, and lift them."""
    session = page.context.new_cdp_session(page)
    kinds = ["touchStart", *["touchMove"] * (len(frames) - 1), "touchEnd"]
    for kind, places in zip(kinds, [*frames, []], strict=True):
        fingers = [{"x": float(x), "y": float(y), "id": id} for id, (x, y) in enumerate(places)]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    page.evaluate("new Promise(requestAnimationFrame)")


def corners(page, kind):
    places = np.array([place(page, node) for node in np.flatnonzero(kind == KINDS)])
    return places.min(axis=0) - 3, places.max(axis=0) + 3


def test_a_dot_lists_its_true_neighbours_with_name_class_and_similarity(show, town):
    page = show(town)
    page.mouse.click(*place(page, 6))
    assert page.inner_text("#card h3") == "school 6"
    expected = sg.similar(pd.DataFrame(VECTORS, pd.Index(range(160), name="id")), 6)
    rows = [text.split("\n") for text in page.locator("#card .row").all_inner_texts()]
    assert [row[:2] for row in rows] == [[NAMES[each], "school"] for each in expected["neighbor"]]
    assert [float(row[2]) for row in rows] == pytest.approx([*expected["similarity"]], abs=6e-4)


def test_an_exact_match_comes_first_and_into_view(show, town):
    page = show(town)
    page.mouse.move(*place(page, 2))
    page.mouse.wheel(0, -1500)
    page.wait_for_selector("#reset[aria-disabled=false]")
    assert not page.evaluate("(point) => inView(projection()(point))", point(page, 1))
    page.fill("#search", "elan BAKERY")
    assert page.locator("#card .name").all_inner_texts() == ["Élan bakery", "Élan bakery annex"]
    assert page.evaluate("(point) => inView(projection()(point), 50)", point(page, 1))
    page.fill("#search", "nobody")
    assert page.inner_text("#card h3") == "0 matches"


def test_a_group_shows_its_description_and_members(show, town):
    page = show(town)
    page.locator("#card .row", has_text="theatre").click()
    assert page.inner_text("#card h3").startswith("Group")
    assert "40 nodes" in page.inner_text("#card")
    assert "theatre" in page.inner_text("#card ul")
    page.get_by_role("button", name="Show more").click()
    assert sorted(page.locator("#card .name").all_inner_texts()) == sorted(NAMES[3::4])


def test_a_region_shows_its_description_and_members(show, town):
    page = show(town)
    start, end = corners(page, "school")
    page.keyboard.down("Shift")
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end)
    page.mouse.up()
    card = page.inner_text("#card")
    assert "40 nodes" in card
    assert "kind: 100% school (25% overall)" in card
    assert "words in names: school" in card


def test_a_class_is_isolated_while_a_dot_is_chosen_and_both_can_be_cleared(show, town):
    page = show(town)
    assert page.is_disabled("#clear")
    page.mouse.click(*place(page, 6))
    page.locator("#legend button", has_text="bakery").click()
    assert [is_dimmed(page, node) for node in (4, 5, 6)] == [False, True, False]
    page.click("#clear")
    assert not is_dimmed(page, 5)
    assert page.inner_text("#card h3") == "4 groups"
    page.fill("#search", "school")
    page.keyboard.press("Escape")
    assert page.input_value("#search") == ""
    assert page.is_disabled("#clear")


def test_focus_survives_a_click(show, town):
    page = show(town)
    page.mouse.click(*place(page, 6))
    for selector in ("#legend button >> nth=1", "#colorings button >> nth=1", "#zoom-in"):
        page.click(selector)
        assert page.locator(selector).evaluate("(button) => button === document.activeElement")
    page.click("#map", position={"x": 3, "y": 3})
    assert page.evaluate("state.dot") == point(page, 6)
    assert zoom(page) > 1
    page.locator("#card .row").first.click()
    assert page.evaluate("document.activeElement.id") == "card"


def test_buttons_and_keys_zoom_and_the_view_can_be_reset(show, town):
    page = show(town)
    home = place(page, 6)
    assert page.is_disabled("#reset")
    page.click("#zoom-in")
    page.keyboard.press("+")
    assert zoom(page) == pytest.approx(1.6**2)
    page.click("#zoom-out")
    page.keyboard.press("-")
    assert zoom(page) == pytest.approx(1)
    page.press("#map", "ArrowLeft")
    assert place(page, 6) - home == pytest.approx([60, 0], abs=1e-6)
    page.click("#reset")
    assert place(page, 6) == pytest.approx(home)
    assert page.is_disabled("#reset")
    page.press("#search", "-")
    assert zoom(page) == 1


@pytest.mark.parametrize("phone", [False, True])
def test_nothing_hides_the_chosen_dot(show, town, phone):
    page = show(town, phone)
    for node in range(4, 8):
        x, y = place(page, node)
        (page.touchscreen.tap if phone else page.mouse.click)(x, y)
        assert page.inner_text("#card h3") == NAMES[node]
        for box in filter(None, (page.locator(each).bounding_box() for each in ("#card", "#tip"))):
            assert not (0 <= x - box["x"] <= box["width"] and 0 <= y - box["y"] <= box["height"])
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]


def test_fingers_pinch_drag_and_select(show, town):
    page = show(town, phone=True)
    home, aside = place(page, 6), np.array([1, 0])
    touch(page, *([home - gap * aside, home + gap * aside] for gap in (10, 15, 20, 30)))
    assert zoom(page) == pytest.approx(3, rel=0.02)
    assert place(page, 6) == pytest.approx(home, abs=2)
    assert page.evaluate("[state.dot, visualViewport.scale]") == [None, 1]
    touch(page, [home], [home + 20], [home + 40])
    assert place(page, 6) == pytest.approx(home + 40, abs=2)
    page.tap("#reset")
    page.tap("#select")
    touch(page, *([corner] for corner in corners(page, "school")))
    assert "100% school" in page.inner_text("#card")
    page.tap("#clear")
    assert page.inner_text("#card h3") == "4 groups"
