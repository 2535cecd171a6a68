import json
import os
import re
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

import edgerad
import toys
from browser import PHONE, chromium, resize
from edgerad import Chip, InputError, Span
from edgerad.core.offline.ranking import paired_lead
from edgerad.images.chips.evaluation import NOISE_DB, with_noise
from edgerad.offline import make_splits
from edgerad.pulses.offline.evaluation import SeaOutcome
from edgerad.pulses.offline.figures import _map
from edgerad.pulses.offline.measures import detected_at, separability
from edgerad.shared.offline.measures import block_rate, calibration_error, rate
from edgerad.shared.offline.plots import label, labels
from edgerad_sim.sar import sar_chips
from programs import program

HOSTILE = "<img src=x onerror=alert(1)>$_{$"


def table(result, title):
    return [row for row in result.records if row["table"].startswith(title)]


def shown_by_chromium(report, tmp_path):
    flags = (
        "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
    )
    root = ["--no-sandbox"] * (os.geteuid() == 0)
    command = [program("chromium"), *flags.split(), *root, f"--user-data-dir={tmp_path / 'profile'}"]
    page = subprocess.run(
        [*command, "--dump-dom", report.as_uri()], capture_output=True, text=True, timeout=90
    )
    sources = re.findall(r'<img alt="[^"]*" width="\d+" src="(.{22})', page.stdout)
    assert set(sources) == {"data:image/png;base64,"}
    assert re.sub('alt="[^"]*"', "", page.stdout).count("<img") == len(sources)
    assert "&lt;img src=x onerror=alert(1)&gt;" in page.stdout
    return re.findall("<h2>([^<:]*)", page.stdout)


def test_the_measures_equal_scikit_learns(cli, toy_model, tmp_path):
    spans = [Span("target", 2, 0, 8192), Span("affected", 1, 0, 16384)]
    paths = [
        edgerad.write_capture(replace(toys.capture(16384, target=cell), spans=spans), tmp_path / str(cell))
        for cell in (2, 4)
    ]
    records = [r for r in edgerad.infer(toy_model, *paths, everything=True) if r["cell"] != 1]
    truth, said = [r["cell"] == 2 and r["pulse"] < 8192 for r in records], [r["detected"] for r in records]
    result = cli("eval", toy_model, *paths, "--format", "jsonl")
    *each, pooled = table(result, "Detection")
    assert [row["input"] for row in each] == [*map(str, paths)]
    oracles = {"pd": "recall", "accuracy": "accuracy", "precision": "precision", "f1": "f1"}
    for name, oracle in oracles.items():
        assert pooled[name] == pytest.approx(getattr(metrics, f"{oracle}_score")(truth, said))
        assert pooled[f"{name}_low"] < pooled[name] < pooled[f"{name}_high"]
    (quiet, alarms), (_, hits) = metrics.confusion_matrix(truth, said)
    counts = table(result, "Counts")[-1]
    assert (counts["hits"], counts["false_alarms"], counts["clutter"]) == (hits, alarms, quiet + alarms)
    assert pooled["pf"] == pytest.approx(alarms / (quiet + alarms))


def test_intervals_widen_when_events_come_in_bursts():
    trials = np.full(20, 100)
    even, bursts = block_rate(np.full(20, 5), trials), block_rate(np.repeat([50, 0], [2, 18]), trials)
    assert even == rate(100, 2000)
    assert (even.low, even.high) == pytest.approx((0.0413, 0.0604), abs=1e-4)
    assert bursts.value == 0.05 and bursts.high > 0.1
    assert block_rate(0 * trials, trials).high > 0


def test_separability_is_the_trace_of_the_scatter_ratio():
    target, clutter = np.random.default_rng(0).normal([[[1, 2]], [[0, 0]]], [1, 3], (2, 500, 2))
    within = sum((x - x.mean(0)).T @ (x - x.mean(0)) for x in (target, clutter))
    shifts = [x.mean(0) - np.r_[target, clutter].mean(0) for x in (target, clutter)]
    between = sum(500 * np.outer(shift, shift) for shift in shifts)
    assert separability(target, clutter) == pytest.approx(np.trace(np.linalg.inv(within) @ between))


def test_calibration_error_weighs_each_bins_gap():
    assert calibration_error(np.array([0.9, 0.9, 0.5, 0.5]), np.array([1, 0, 1, 0])) == pytest.approx(0.2)


def test_noise_has_the_stated_power():
    powers = [np.mean(chip.pixels**2) for chip in with_noise(Chip(np.full((200, 200), 10, np.uint8)), 0)]
    assert powers == pytest.approx([100 + 100 * 10 ** (-level / 10) for level in NOISE_DB], rel=0.03)


def test_a_split_in_time_shares_no_pulse():
    ((_, [train], [test], _),) = make_splits("sea", [toys.capture(10_000)])
    assert (train.first_pulse, train.stop_pulse, test.first_pulse, test.stop_pulse) == (0, 7000, 7000, 10_000)


def test_a_copy_of_a_training_capture_is_not_tested_on(tmp_path):
    capture = toys.capture(10_000)
    copy = edgerad.write_capture(capture, tmp_path / "copy")
    with pytest.raises(InputError, match=r"copy\.sigmf-meta: its pulses are also trained on"):
        make_splits("sea", [capture.between(0, 5000)], [copy])
    assert make_splits("sea", [capture.between(0, 5000)], [capture.between(5000, 10_000)])


def test_a_chip_that_is_tested_on_is_not_trained_on(tmp_path):
    chips = [(Chip(pixels), "a") for pixels in np.random.default_rng(0).random((5, 32, 32), np.float32)]
    np.save(tmp_path / "copy.npy", chips[3][0].pixels)
    (tmp_path / "test.csv").write_text("path,label\ncopy.npy,a\nabsent.npy,a")
    (split,) = make_splits("sar", chips, [tmp_path / "test.csv", chips[0]])
    assert [id(chip) for chip, _ in split.train] == [id(chips[index][0]) for index in (1, 2, 4)]
    with pytest.raises(InputError, match="all its chips are also tested on"):
        make_splits("sar", chips, chips)
    with pytest.raises(InputError, match=r"too few chips \(3\)"):
        make_splits("sar", chips[:3])


def test_eval_says_when_the_model_was_trained_on_the_capture(cli, toy_model, tmp_path):
    seen = edgerad.write_capture(toys.capture(target=2), tmp_path / "seen")
    unseen = edgerad.write_capture(toys.capture(target=3), tmp_path / "unseen")
    (line,) = cli("eval", toy_model, seen, unseen).err.splitlines()
    assert line.startswith(f"edgerad: {seen}: ") and "was trained on this" in line


def test_eval_says_when_the_model_was_trained_on_the_chips(caplog):
    seen, unseen = ([(look.chip, look.label) for look in sar_chips(15, seed)] for seed in (1, 2))
    model = edgerad.train("svm-ksrc", seen, classifier="logistic")
    for chips, warnings in ((unseen, 0), (seen[-4:], 1)):
        caplog.clear()
        edgerad.offline.evaluate(model, chips, noise=False)
        assert caplog.text.count("was trained on this") == warnings


def test_a_report_does_not_overwrite_a_model(cli, toy_model, tmp_path):
    path, before = edgerad.write_capture(toys.capture(), tmp_path / "c"), toy_model.read_bytes()
    assert cli("eval", "sea", path, "--report", toy_model).status == 1
    assert toy_model.read_bytes() == before


def test_a_figure_escapes_only_what_its_font_lacks():
    assert label("Bjørn 坦") == "Bjørn \\u5766"


def test_the_papers_evaluation_and_its_report(cli, tmp_path):
    path = edgerad.write_capture(toys.capture(12_000, 10, target=4), tmp_path / HOSTILE)
    model = edgerad.train("dml-eocsvm", [path], tmp_path / "m.onnx")
    result = cli("eval", tmp_path / "m.onnx", path, "--format", "jsonl", "--report", tmp_path / "r.html")
    assert result.status == 0, result.err
    assert [row["model"] for row in table(result, "Feature domains")] == [
        "time only",
        "frequency only",
        "fused",
    ]
    assert {"RAA+RPH", "RVE+SOFE", "TEM+RDPH", "fused"} < set(table(result, "Separability")[0])
    assert [row["loss"] for row in table(result, "Loss")] == model.header["training"]["notes"]["loss"]
    assert {
        "ROC curves",
        "Pd against signal-to-clutter ratio",
        "Range and time",
        "Features before and after fusion",
        "Correlations of the features",
        "Loss at each iteration",
    } < set(shown_by_chromium(tmp_path / "r.html", tmp_path))


def test_compare_goes_on_past_a_recipe_that_cannot_train(cli, toy_recipe, tmp_path):
    path = edgerad.write_capture(toys.capture(12_000, 10), tmp_path / "clutter")
    result = cli("compare", path, "-r", toy_recipe, "-r", "dml-eocsvm", "-c", "ocsvm", "--format", "jsonl")
    assert result.status == 1 and len(result.err.splitlines()) == 1 and "dml-eocsvm" in result.err
    assert [row["model"] for row in result.records] == [str(toy_recipe), f"{toy_recipe}+ocsvm"]
    assert all(row["pd"] is None and row["pf"] < 0.1 and row["size_mb"] > 0 for row in result.records)


def test_the_sar_evaluation_and_its_report(cli, tmp_path):
    classes = edgerad.load_model("sar-demo").classes
    lines = ["path,label"]
    for index, look in enumerate(sar_chips(3, 77)):
        np.save(tmp_path / f"{index}.npy", look.chip.pixels)
        wrong = next(name for name in classes if name != look.label)
        lines.append(f"{index}.npy,{[wrong, HOSTILE, look.label][min(index, 2)]}")
    (tmp_path / "list.csv").write_text("\n".join([*lines, f"absent.npy,{classes[0]}"]))
    result = cli(
        "eval", "sar-demo", tmp_path / "list.csv", "--format", "jsonl", "--report", tmp_path / "r.html"
    )
    assert result.status == 1 and "absent.npy" in result.err
    answers = cli("infer", "sar-demo", tmp_path / "list.csv", "--format", "jsonl").records
    pairs = [(line.split(",")[1], r["label"]) for line, r in zip(lines[1:], answers, strict=True)]
    known = [pair for pair in pairs if pair[0] != HOSTILE]
    assert table(result, "Recognition")[0]["named_rightly"] == np.mean([a == b for a, b in known])
    for row in table(result, "Confusion"):
        assert all(row[f"as {name}"] == pairs.count((row["true class"], name)) for name in classes)
        assert row["called unknown"] == pairs.count((row["true class"], None))
    assert [row["snr_db"] for row in table(result, "Noise")] == [10, 5, 0, -5, -10]
    headings = shown_by_chromium(tmp_path / "r.html", tmp_path)
    assert {"Recognition against noise", "Confusion matrix", "Missed chips"} < set(headings)
    assert json.dumps(HOSTILE) in result.out


def test_tied_scores_are_measured_at_the_false_alarm_rate_asked():
    clutter, target = np.repeat([0.0, 1, 2], [970, 26, 4]), np.repeat([0.0, 1, 2, np.nan], [4, 3, 2, 1])
    for pfa in (0.001, 0.01, 0.5):
        assert detected_at(pfa, clutter, clutter).mean() == pytest.approx(pfa)
    assert detected_at(0.01, target, clutter).mean() == pytest.approx(0.2 + 0.3 * 6 / 26)
    assert detected_at(1, target, clutter).mean() == 0.9


def test_a_paired_lead_is_students_interval_of_the_differences():
    rng = np.random.default_rng(0)
    behind = rng.integers(10, 80, 12)
    ahead = behind + rng.integers(2, 12, 12)
    lead = paired_lead(*(np.c_[hits, np.full(12, 100)] for hits in (ahead, behind)))
    assert (lead.low, lead.high) == pytest.approx(
        stats.ttest_rel(ahead / 100, behind / 100).confidence_interval()
    )
    assert lead.low > 0 and block_rate(ahead, np.full(12, 100)).low < behind.mean() / 100


def test_the_map_of_a_long_capture_shows_the_share_that_was_detected():
    truth = np.zeros((14_000, 600), np.int8)
    truth[:, 301] = edgerad.TARGET
    detected = np.random.default_rng(0).random(truth.shape) < np.where(truth, 0.4, 0.01)
    outcome = SeaOutcome(
        toys.capture(), 0.128 * np.arange(14_000), truth, 1.0 * detected, detected, None, None, 0
    )
    counts = np.bincount(_map(outcome).axes[1].collections[0].get_array().ravel())
    assert counts[5] / (counts[4] + counts[5]) == pytest.approx(0.4, abs=0.05)
    assert counts[3] / counts[0] == pytest.approx(0.01, abs=0.002)


def test_long_names_stay_distinct_in_a_figure():
    names = [
        f"main battle tank, {kind} variant, with its turret turned to the rear" for kind in ("export", "home")
    ]
    assert len({*labels([*names, "hut"], 24)}) == 3


def test_compare_leads_with_a_verdict_and_its_report_hides_nothing(cli, toy_recipe, toy_model, tmp_path):
    rng, iq = np.random.default_rng(0), toys.noise(40_000, 10).astype(np.float32)
    iq[:, 4] += 5 * np.c_[np.cos(phase := 0.3 * np.arange(40_000)), np.sin(phase)] + rng.normal(
        size=(40_000, 2)
    )
    capture = edgerad.Capture.from_array(iq, toys.RADAR, [Span("target", 4, 0, 40_000)])
    path, seen = (
        edgerad.write_capture(c, tmp_path / n) for c, n in ((capture, "a"), (toys.capture(target=2), "b"))
    )
    words = "compare", path, "-r", toy_recipe, "-m", "sea"
    assert cli(*words).out.startswith("Verdict: sea (as trained) is best\n")
    best, worst = cli(*words, "--format", "jsonl").records
    assert (best["model"], best["rank"], worst["rank"], worst["lead"]) == ("sea (as trained)", 1, 2, None)
    assert (
        0 < best["lead_low"] < best["lead"] == pytest.approx(best["pd_at_equal_pf"] - worst["pd_at_equal_pf"])
    )

    result = cli("eval", toy_model, seen, tmp_path / "absent", "--report", tmp_path / "r.html")
    with chromium() as browser:
        resize(browser, PHONE)
        browser.get((tmp_path / "r.html").as_uri())
        warnings = [f"edgerad: {line.text}" for line in browser.find_elements("css selector", ".warning")]
        assert warnings == result.err.splitlines() and len(warnings) == 2
        assert f"tested on {seen}" in browser.find_element("css selector", "p").text
        image = browser.find_element("css selector", "img")
        assert image.size["width"] >= 0.6 * image.get_property("naturalWidth")  # its 9-point text stays 11 px
        assert browser.execute_script("return document.documentElement.scrollWidth") <= PHONE[0]
        browser.execute_script("document.querySelector('.wide').scrollTo(999, 0)")
        assert browser.find_element("css selector", "td").location["x"] >= 0
