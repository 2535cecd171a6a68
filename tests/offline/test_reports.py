"""Reports as people use them: to choose a threshold, to find a mistake, and on paper."""

import base64
import re
import subprocess
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import edgerad
from browser import chromium
from edgerad import Estimate, LabelledScene, Scene, Table
from edgerad.core.offline.report import write_report
from edgerad.images.scenes.figures import figures
from edgerad.offline import evaluate
from edgerad.shared.offline.plots import line_plot
from programs import program


@pytest.fixture(scope="module")
def scenes():
    """Each has a ship that is labelled too small, one that is not labelled, and one that is labelled well."""
    found = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        pixels = rng.rayleigh(16, (160, 160)).astype(np.float32)
        for left, top in ((20, 30), (100, 30), (60, 110)):
            pixels[top : top + 10, left : left + 30] *= rng.uniform(4, 12)
        labels = np.array([[20.0, 30, 28, 40], [60, 110, 90, 120]])
        found.append(LabelledScene(Scene.from_pixels(pixels, name=f"pass-{seed}.tif"), labels, ("ship",) * 2))
    return found


def test_a_threshold_can_be_chosen_from_the_table_by_score(scenes):
    content = edgerad.train("cfar", []).content
    measures = evaluate(edgerad.Model(content, {"min_score": 0.33}), scenes[:5]).measures
    rows = measures["scores"].rows
    assert (
        [row["min_score"] for row in rows if row["in_use"]]
        == [0.33]
        == [measures["detection"].rows[0]["min_score"]]
    )
    assert len({row["false_alarms"] for row in rows}) > 1
    for row in rows[3::4]:
        (chosen,) = (
            evaluate(edgerad.Model(content, {"min_score": row["min_score"]}), scenes[:5]).tables()[0].rows
        )
        assert [row[key] for key in ("precision", "recall", "misses", "false_alarms")] == [
            *(chosen[key].value for key in ("precision", "recall")),
            chosen["misses"],
            chosen["false_alarms"],
        ]


def test_every_mistake_is_listed_and_a_picture_shows_the_label_and_the_box(scenes):
    evaluation = evaluate(edgerad.train("cfar", []), scenes)
    (total,) = evaluation.measures["detection"].rows
    for column, key in enumerate(("misses", "false_alarms"), 1):
        table = evaluation.measures[key]
        assert len(table.rows) == total[key] > 16 and f"and {total[key] - 16} more" in table.text()
        listed = [row["scene"] for row in table.rows]
        assert [listed.count(s.name) for s in scenes] == [o.counts()[column] for o in evaluation.outcomes]
    (*_, curves), (*_, misses), _ = figures({"cfar": evaluation})
    assert {f"{total['min_score']:g}"} < {text.get_text() for text in curves.axes[0].texts}
    boxed, by_name = [], {scene.name: scene.scene for scene in scenes}
    for axes, miss in zip(misses.axes, evaluation.measures["misses"].rows, strict=False):
        for r in edgerad.infer(evaluation.model, by_name[miss["scene"]]):
            if r["left"] < miss["right"] < r["right"] and r["top"] < miss["top"] + 5 < r["bottom"]:
                boxed.append(len({box.get_edgecolor() for box in axes.patches}))
    assert set(boxed) == {2}


def test_a_long_legend_stays_inside_its_figure():
    figure = line_plot({f"{n} " + "long name " * 6: ([0, 1], [0, n]) for n in range(30)}, "x", "y")
    FigureCanvasAgg(figure).draw()
    assert all(figure.bbox.contains(*corner) for corner in figure.legends[0].get_window_extent().corners())


def test_a_report_is_only_ever_html(cli, tmp_path):
    result = cli("eval", "sea", tmp_path / "absent", "--report", tmp_path / "r.pdf")
    assert result.status == 2 and "HTML" in result.err and not (tmp_path / "r.pdf").exists()


def test_nothing_is_lost_on_a4(tmp_path):
    class Drawn:
        def figures(self, evaluations):
            return [
                (f"Picture{n}", "", Figure(size)) for n, size in enumerate([(11, 5), (11, 15), (8.5, 4)] * 2)
            ]

    figure, name = Estimate(0.1234, 0.0123, 0.2345), "/".join(["a_long_folder"] * 8)
    tables = [
        Table("Wide", [{"model": name, "data": name, **{f"measure{n}": figure for n in range(12)}}] * 3),
        Table("Confusion", [{"true class": "tank", **{f"as vehicle{n}": 7000 + n for n in range(24)}}] * 24),
        Table("Series", [{"iteration": 8000 + n, "loss": 0.5} for n in range(400)]),
        Table("Long", [{"scene": f"image{n}.tif", "label": "ship", "score": 0.5} for n in range(90)]),
    ]
    write_report(report := tmp_path / "r.html", "Title", [], [], tables, {"": Drawn()})
    with chromium() as browser:
        browser.get(report.as_uri())
        printed = browser.execute_cdp_cmd("Page.printToPDF", {"preferCSSPageSize": True})
    (tmp_path / "r.pdf").write_bytes(base64.b64decode(printed["data"]))
    subprocess.run([program("pdftohtml"), "-xml", "-q", "-zoom", "1", tmp_path / "r.pdf"], check=True)
    pages = ElementTree.parse(tmp_path / "r.xml").findall("page")
    texts = ["".join("".join(text.itertext()) for text in page.iter("text")) for page in pages]
    for page, text in zip(pages, texts, strict=True):
        assert [int(page.get(side)) for side in ("width", "height")] == pytest.approx([595, 842], abs=1)
        for item in (*page.iter("image"), *page.iter("text")):
            assert int(item.get("left")) + int(item.get("width")) <= 595 - 38
            assert int(item.get("top")) + int(item.get("height")) <= 842 - 36
        assert text.count("Picture") == len(page.findall("image"))
    whole = "".join(texts)
    words = unescape(re.sub("<[^>]*>", " ", report.read_text().partition("</title>")[2])).split()
    assert [word for word in set(words) if whole.count(word) < words.count(word)] == []
    assert sum(len(page.findall("image")) for page in pages) == 6
