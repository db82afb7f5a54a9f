"""The report, as headless Chromium shows it with no network."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from samples import model, node, random, value

import trivet

NAME = "</script><b>"


def network(blocks):
    """Each block has two products, side by side, and then two nodes that join them."""
    nodes, source = [], NAME
    for block in range(blocks):
        left, right, both, result = (f"{word}{block}" for word in ("left", "right", "both", "y"))
        nodes += [
            node("MatMul", [source, "a"], left, **({} if block else {"name": NAME})),
            node("MatMul", [source, "b"], right),
            node("Concat", [left, right], both, axis=1),
            node("Softmax", [both], result),
        ]
        source = result
    weights = {"a": random(64, 32), "b": random(64, 32, seed=1)}
    return model(nodes, [value(NAME, [8, 64])], [value(source, [8, 64])], weights)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(params=["dot", "no dot"])
def show(request, browser, tmp_path, monkeypatch):
    """Opens a program's report, and afterwards sees that it asked for nothing and did not fail."""
    if request.param == "no dot":
        monkeypatch.setenv("PATH", "")
    page = browser.new_page(offline=True)
    file, requests, errors = tmp_path / "report.html", [], []
    page.on("request", lambda each: requests.append(each.url))
    page.on("pageerror", errors.append)
    page.on("console", errors.append)

    def open_report(program, **options):
        file.write_text(trivet.html_report(program, title=NAME, runs=3, **options))
        page.goto(file.as_uri())
        assert page.evaluate("data.layout != ''") == (request.param == "dot")
        return page

    yield open_report
    page.close()
    assert (requests, errors) == ([file.as_uri()], [])


def column(page, title):
    place = page.locator("th").all_text_contents().index(title) + 1
    return page.locator(f"tbody td:nth-child({place})").all_text_contents()


def test_names_stay_text(show):
    page = show(trivet.compile(network(2)))
    assert page.locator("b").count() == 0
    assert page.title() == page.locator("h1").text_content() == NAME
    assert NAME in column(page, "Node")
    assert page.locator("#graph text").all_text_contents().count(NAME) == 2


def test_each_view_is_drawn(show):
    page = show(trivet.compile(network(2), pins={"Softmax": "reference"}))
    boxes = [box.bounding_box() for box in page.locator("#graph rect").all()]
    assert len({(box["x"], box["y"]) for box in boxes}) == 10
    assert page.locator("#graph path").count() == 11
    assert page.locator("#graph rect").evaluate_all(
        "boxes => new Set(boxes.map(box => box.getAttribute('stroke'))).size"
    ) == len(["cpu", "reference", "the ends"])
    assert page.locator("#roofline circle").count() == 4
    assert page.locator("#arena [data-node]").count() > 0
    assert sum("pinned" in reason for reason in column(page, "Reason")) == 2


def test_the_table_sorts_and_filters_and_selects(show):
    page = show(trivet.compile(network(2)))
    shares = [float(share.rstrip("%") or 0) for share in column(page, "Share")]
    assert shares == sorted(shares, reverse=True)
    for descends in (False, True):
        page.get_by_role("button", name="Operator").click()
        assert column(page, "Operator") == sorted(column(page, "Operator"), reverse=descends)
    page.get_by_label("Filter the nodes").fill("RIGHT1")
    page.locator("tbody tr").click()
    expect(page.locator("#details dd").first).to_have_text("right1_node")
    expect(page.locator("#graph .selected")).to_contain_text("right1_node")


def test_the_faulty_node_is_selected(show):
    program = trivet.compile(network(2))
    page = show(program, verification=trivet.verify(program, tolerance=1e-12))
    expect(page.locator("#verdict")).to_contain_text(f"'{NAME}' (MatMul on cpu) is at fault")
    expect(page.locator("#details dd").first).to_have_text(NAME)
    assert all(column(page, "Own error"))


def test_two_thousand_nodes_can_be_found_and_shown(show):
    page = show(trivet.compile(network(500)))
    expect(page.locator("#count")).to_have_text("2000 of 2000")
    page.get_by_role("button", name="Node", exact=True).click()
    page.get_by_label("Filter the nodes").fill("both437")
    page.locator("tbody tr").click()
    page.locator("#graph-pane").scroll_into_view_if_needed()
    selected = page.locator("#graph .selected")
    expect(selected).to_be_in_viewport()
    assert selected.bounding_box()["height"] > 15
