"""What the report's file holds. tests/long opens it in a browser."""

import json
import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from samples import assert_refused, command, model, node, perceptron, save, value

import trivet

pytestmark = pytest.mark.usefixtures("_in_scratch_folder")


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.data = [], {}, None
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes = dict(attrs)
        assert not {"src", "href"} & self.attributes.keys()

    def handle_data(self, data):
        if self.attributes.pop("id", "") == "data":
            self.data = json.loads(data)


def test_the_page_needs_nothing_else():
    command("profile", save(perceptron()), "--runs", "2", "--report", "page.html")
    text = Path("page.html").read_text()
    assert not re.search(r"https?:|url\(|@import", text)
    data = Page(text).data
    assert [each["name"] for each in data["nodes"]] == ["x", "m0_node", "m1_node", "y"]
    assert all(each["seconds"] > 0 for each in data["nodes"][1:3])
    assert (data["title"], data["fault"]) == ("model.onnx", None)


def test_it_has_the_errors_of_verify_when_asked():
    program = trivet.compile(perceptron(), pins={"m1_node": "reference"})
    found = trivet.verify(program, tolerance=1e-12)
    data = Page(trivet.html_report(program, verification=found, runs=1)).data
    assert data["fault"] == found.fault
    assert [each["check"]["faulty"] for each in data["nodes"][1:3]] == [True, False]
    assert "pinned" in data["nodes"][2]["reason"]
    command("profile", save(perceptron()), "--runs", "1", "--report", "page.html", "--verify")
    assert Page(Path("page.html").read_text()).data["fault"] == ""


def test_it_names_the_first_nan():
    nodes = [node("Sqrt", ["x"], "y")]
    program = trivet.compile(model(nodes, [value("x", [1])], [value("y", [1])]))
    found, steps = trivet.verify(program, {"x": -np.ones(1, np.float32)}), []
    page = trivet.html_report(
        program, verification=found, runs=2, progress=lambda *s: steps.append(s)
    )
    assert Page(page).data["remarks"] == ["The first NaN is in 'y_node', on the reference too."]
    assert steps == [(done, 4) for done in range(5)]


@pytest.mark.parametrize("name", ["</script><b>", "<!--<script>", "{data}{scripts}", '"\\ é'])
def test_names_stay_text(name):
    nodes = [node("Softmax", [name], "y", name=name)]
    program = trivet.compile(model(nodes, [value(name, [4])], [value("y", [4])]))
    page = Page(trivet.html_report(program, title=name, runs=1))
    assert (page.tags.count("script"), page.tags.count("b")) == (2, 0)
    assert [page.data["title"]] + [each["name"] for each in page.data["nodes"][:2]] == [name] * 3


def test_the_model_is_not_overwritten():
    assert_refused("profile", save(perceptron()), "--report", "model.onnx", saying=["be lost"])
