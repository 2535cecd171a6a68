"""`compare` names the right winner: no threshold, name or flag may tip it."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score

import edgerad
import toys
from edgerad import Capture, Chip, LabelledScene, Model, Scene, Span
from edgerad.core.offline.ranking import paired_lead, ranked
from edgerad.core.offline.recipe import with_own_settings
from edgerad.images.chips.evaluation import oscr
from edgerad.offline import Split, compare, evaluate, load_recipe
from edgerad.shared.offline.measures import jackknifed
from edgerad_sim.sar import VEHICLES, Sensor, sar_chips

KNOWN, STRANGER = [*VEHICLES][:3], [*VEHICLES][3]
SMALL = {"extractor.samples": 16, "extractor.step_px": 4.0}


def faint_capture(seed):
    iq = toys.noise(24_000, 8, seed=seed).astype(np.float32)
    fading = np.repeat(np.random.default_rng(seed).rayleigh(3, 24), 1000)[:, None]
    iq[:, 4] += fading * np.c_[np.cos(phase := 0.3 * np.arange(24_000)), np.sin(phase)]
    return Capture.from_array(iq, toys.RADAR, [Span("target", 4, 0, 24_000)], name=f"faint {seed}")


def pairs(count, seed, labels, depression_deg=17):
    looks = sar_chips(count, seed, Sensor(depression_deg=depression_deg), labels)
    return [(Chip(look.chip.pixels), look.label) for look in looks]


def listed(chips, path):
    for index, (chip, _) in enumerate(chips):
        np.save(path.with_name(f"{path.stem}{index}.npy"), chip.pixels)
    rows = [f"{path.stem}{index}.npy,{label}" for index, (_, label) in enumerate(chips)]
    path.write_text("\n".join(["path,label", *rows]))
    return path


def scenes():
    for seed in range(6):
        rng, boxes = np.random.default_rng(seed), np.array([[20, 30, 50, 40], [90, 70, 98, 110]]) + 3 * seed
        pixels = rng.rayleigh(16, (160, 160))
        for left, top, right, bottom in [*boxes, (120, 20, 130, 28)]:
            pixels[top:bottom, left:right] *= rng.uniform(2, 8)
        yield LabelledScene(
            Scene.from_pixels(pixels.astype(np.float32), name=str(seed)), boxes * 1.0, ("ship",) * 2
        )


@pytest.fixture(scope="module")
def training():
    return pairs(30, 1, KNOWN)


@pytest.fixture(scope="module")
def cases(training):
    """For each kind of data: a model, test data, and strategies for the thresholds of its decision."""
    chips = edgerad.train("svm-ksrc", training, classifier="logistic", settings=SMALL)
    limits = {"unknown_share": st.floats(0, 0.5), "min_confidence": st.floats(0, 1)}
    known, pfa = pairs(8, 2, KNOWN, 30), {"pfa": st.floats(1e-4, 0.3)}
    turned = [(Chip(np.rot90(chip.pixels).copy()), label) for chip, label in training[::9]]  # read again
    return {
        "windows": (
            edgerad.train("dml-eocsvm", [faint_capture(0)], classifier="logistic"),
            [faint_capture(1)],
            pfa,
        ),
        "chips": (chips, known + turned, limits),
        "strangers": (chips, known + turned + pairs(8, 2, [STRANGER]), limits),
        "scenes": (edgerad.train("cfar", []), [*scenes()], {"min_score": st.floats(0, 1)}),
    }


KINDS = pytest.mark.parametrize("kind", ["windows", "chips", "strangers", "scenes"])


def copies(model, options, data):
    drawn = [data.draw(st.fixed_dictionaries(options)) for _ in range(2)]
    return {str(place): Model(model.content, changes) for place, changes in enumerate(drawn)}


@KINDS
@settings(max_examples=4, phases=[Phase.generate])
@given(data=st.data())
def test_a_model_ties_with_any_copy_of_itself(kind, cases, data):
    model, test, options = cases[kind]
    comparison = compare(copies(model, options, data) | {"itself": model}, [Split("all", (), test)])
    places = comparison.ranking()
    assert places[0].rate > 0.05 and "cannot tell" in comparison.verdict().title
    assert [place.lead for place in places[:2]] == [edgerad.Estimate(0, 0, 0)] * 2


@KINDS
@settings(max_examples=2, phases=[Phase.generate])
@given(data=st.data())
def test_each_row_of_compare_is_that_models_eval(kind, cases, data):
    model, test, options = cases[kind]
    models = copies(model, options, data)
    for row in compare(models, [Split("all", (), test)]).table().rows:
        (expected,) = evaluate(models[row["model"]], test, noise=False, pfa=0.01).tables()[0].rows
        figures = row.keys() - {"model", "data", "size_mb", "us_per_frame", "ns_per_pixel"}
        assert len(figures) > 3 and {key: row[key] for key in figures} == {
            key: expected[key] for key in figures
        }


def test_detectors_are_ranked_at_one_stated_pf(cli, toy_recipe, tmp_path):
    path = edgerad.write_capture(faint_capture(0), tmp_path / "c")
    for pfa in (0.1, 0.01):
        edgerad.train(
            toy_recipe, [faint_capture(1)], tmp_path / f"{pfa}.onnx", settings={"decision.pfa": pfa}
        )
    words = "compare", path, "-m", tmp_path / "0.1.onnx", "-m", tmp_path / "0.01.onnx"
    assert all(text in cli(*words).out for text in ("cannot tell", "Pd at Pf 0.01"))
    for flags, equal_pf in (((), 0.01), (("--pfa", 0.05), 0.05)):
        loose, strict = cli(*words, *flags, "--format", "jsonl").records
        alone = cli("eval", tmp_path / "0.1.onnx", path, *flags, "--format", "jsonl").records[0]
        assert loose["pd_at_equal_pf"] == strict["pd_at_equal_pf"] == alone["pd_at_equal_pf"]
        assert loose["equal_pf"] == alone["equal_pf"] == equal_pf and loose["pd"] == alone["pd"]


def test_a_pf_that_the_data_cannot_show_names_no_winner(cli, toy_recipe, tmp_path):
    train, test = (edgerad.write_capture(faint_capture(seed), tmp_path / f"c{seed}") for seed in (0, 1))
    words = "compare", train, "--test", test, "-r", toy_recipe, "-r", f"{toy_recipe}:window=64", "--pfa", 1e-6
    result = cli(*words)
    assert "Verdict: none" in result.out and "1,000,000 windows of clutter" in " ".join(result.out.split())
    assert f"training on {train}; testing on {test}" in result.err
    assert [row["pd_at_equal_pf"] for row in cli(*words, "--format", "jsonl").records] == [None, None]


def test_a_table_stays_whole_among_a_candidates_options():
    word = "sklearn:parameters={a=5,b={c=1,d=2},e=3},seed=1"
    assert with_own_settings(word) == (
        "sklearn",
        {"parameters": {"a": 5, "b": {"c": 1, "d": 2}, "e": 3}, "seed": 1},
    )


def test_a_model_that_is_given_as_a_recipe_is_told_its_flag(cli, toy_model, tmp_path):
    result = cli("compare", edgerad.write_capture(faint_capture(0), tmp_path / "c"), "-r", toy_model)
    assert result.status == 2 and "compare -m" in result.err


def test_reading_flags_reach_the_test_chips_and_the_report(cli, training, tmp_path):
    flipped = [
        [(Chip(chip.pixels[::-1]), label) for chip, label in some] for some in (training, pairs(6, 2, KNOWN))
    ]
    train, test = listed(flipped[0], tmp_path / "a.csv"), listed(flipped[1], tmp_path / "b.csv")
    flags = "--shadow", "down", "--depression", 20, "--set", "decision.min_confidence=0.9"
    assert cli("train", "pixels", train, "-o", tmp_path / "m.onnx", *flags).status == 0
    expected = cli("eval", tmp_path / "m.onnx", test, *flags, "--quick", "--format", "jsonl").records[0]
    both = "-r", "pixels", "-m", tmp_path / "m.onnx", "--format", "jsonl", "--report", tmp_path / "r.html"
    rows = cli("compare", train, "--test", test, *both, *flags).records
    for key in ("recognised", "named_rightly", "unknown"):
        assert [row[key] for row in rows] == [expected[key]] * 2
    unstated = cli("eval", tmp_path / "m.onnx", test, "--quick", "--format", "jsonl").records[0]
    assert unstated["recognised"] != expected["recognised"]
    page = (tmp_path / "r.html").read_text()
    assert all(
        text in page for text in ("--shadow down", "--depression 20", "--set decision.min_confidence=0.9")
    )


def test_models_alone_are_scored_on_all_the_data_with_their_settings(cli, cases, tmp_path):
    (model := tmp_path / "m.onnx").write_bytes(cases["chips"][0].content)
    words = "compare", listed(pairs(5, 3, KNOWN), tmp_path / "a.csv"), "-m", model, "--format", "jsonl"
    own = "-m", f"{model}:min_confidence=0"
    strict, lenient = cli(*words, *own, "--set", "min_confidence=1", "--report", tmp_path / "r.html").records
    assert (strict["data"], strict["chips"], strict["unknown"]) == ("all", 15, 1) and lenient["unknown"] < 1
    assert "rained on" not in (tmp_path / "r.html").read_text()
    for wrong in (("--set", "classifier.penalty=2"), ("--seeds", 2), ("--seed", 2)):
        assert cli(*words, *wrong).status == 2


def test_a_class_that_one_candidate_lacks_counts_against_it_and_is_named(cases, training, caplog):
    fewer = edgerad.train(
        "svm-ksrc", [p for p in training if p[1] != KNOWN[2]], classifier="logistic", settings=SMALL
    )
    comparison = compare({"two": fewer, "three": cases["chips"][0]}, [Split("all", (), pairs(10, 4, KNOWN))])
    three, two = comparison.ranking()
    assert (three.name, two.name) == ("three", "two") and two.rate <= 2 / 3
    assert KNOWN[2] in comparison.verdict().note and KNOWN[2] in caplog.text
    assert [*comparison.evaluations()] == ["three", "two"]  # the order in which a report draws them


def test_oscr_is_the_area_under_the_roc_times_the_share_recognised():
    rng = np.random.default_rng(0)
    known = np.arange(90) < 60
    right, familiarity = known & (rng.random(90) < 0.8), rng.integers(0, 9, 90) + 2 * known
    counted = right | ~known
    expected = roc_auc_score(known[counted], familiarity[counted]) * right.sum() / known.sum()
    assert oscr(np.c_[known, right, familiarity]) == pytest.approx(expected)


def test_the_jackknife_of_a_mean_gives_back_the_values():
    values = np.random.default_rng(0).random(20)
    tallies = jackknifed(lambda chosen: values[chosen].mean(), 20)
    assert sorted(value for value, _ in tallies.values()) == pytest.approx(sorted(values))


def test_the_spread_over_seeds_enters_the_interval():
    rates = [0.83, 0.80, 0.86], [0.80, 0.79, 0.81, 0.82]
    by_seed = [[dict.fromkeys(range(50), (rate, 1)) for rate in side] for side in rates]
    ahead, behind = ranked(dict(zip("ab", by_seed, strict=True)))
    welch = stats.ttest_ind(*rates, equal_var=False).confidence_interval()
    assert (ahead.lead.low, ahead.lead.high) == pytest.approx(welch) and ahead.lead.low < 0
    assert (ahead.rate, behind.rate, ahead.spread) == pytest.approx((0.83, 0.805, 0.03))
    assert paired_lead(*(np.tile([side[0], 1], (50, 1)) for side in rates)).low > 0


def test_candidates_have_options_and_seeds_of_their_own(cli, tmp_path):
    path = edgerad.write_capture(faint_capture(0), tmp_path / "c")
    words = (
        "compare",
        path,
        "--set",
        "classifier.name=logistic",
        "--set",
        "cross_fit=false",
        "--format",
        "jsonl",
    )
    result = cli(*words, "-r", "dml-eocsvm", "-c", "cart:depth=1", "-c", "cart:depth=6,leaf=1", "--seeds", 2)
    rows = {(row["model"].partition("+")[2], row["seed"]): row for row in result.records}
    assert len(rows) == 6 and rows["cart:depth=1", 1]["size_mb"] < rows["cart:depth=6,leaf=1", 1]["size_mb"]
    (alone,) = cli(*words, "-r", "dml-eocsvm:classifier.name=cart,classifier.depth=1,seed=1").records
    assert alone["pd_at_equal_pf"] == rows["cart:depth=1", 1]["pd_at_equal_pf"]


def test_a_name_is_parted_from_its_settings(tmp_path):
    assert with_own_settings("C:/a,b.toml:x.sizes=[4,2],y=z") == (
        "C:/a,b.toml",
        {"x.sizes": [4, 2], "y": "z"},
    )
    (path := tmp_path / "rate=1,depth=2.onnx").touch()
    assert with_own_settings(str(path)) == (str(path), {})


@pytest.mark.parametrize(
    "recipe, classifier", [("svm-ksrc", "logistic"), ("svm-ksrc", "cart"), ("pixels", "svm")]
)
def test_bare_ground_is_unknown_with_any_classifier(recipe, classifier, training):
    model = edgerad.train(recipe, training, classifier=classifier, settings={"decision.min_confidence": 0})
    ground = [chip for chip, _ in pairs(30, 5, ["ground"])]
    ground += [replace(chip, pixels=chip.pixels[:64, :64]) for chip in ground[:10]]
    flat = np.full((128, 128), 4, np.uint8)  # as dark ground comes out of a JPEG
    flat[56:72, 48:72] = 5
    ground.append(Chip(flat, scale="magnitude"))
    assert [record["label"] for record in edgerad.infer(model, *ground)] == [None] * 41
    assert (
        np.mean(
            [record["label"] is not None for record in edgerad.infer(model, *(chip for chip, _ in training))]
        )
        > 0.5
    )


def test_another_extractor_brings_its_own_options(toy_recipe):
    swap = {"extractor.name": "toy"}
    assert load_recipe("dml-eocsvm", settings=swap).extractor == {"name": "toy"}
    assert edgerad.train("dml-eocsvm", [toys.capture(target=2)], settings=swap).id.startswith(
        "dml-eocsvm+toy"
    )


def test_a_recipe_may_be_a_dict_and_is_left_as_it_was(toy_recipe):
    recipe = {"task": "sea", **{role: {"name": "toy"} for role in ("extractor", "classifier", "decision")}}
    before = json.dumps(recipe)
    model = edgerad.train(recipe, [toys.capture(target=2)], settings={"decision.pfa": 0.1})
    assert model.new_decision().pfa == 0.1 and json.dumps(recipe) == before
