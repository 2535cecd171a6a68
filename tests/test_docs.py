"""The manual's commands are run, on small simulated data. Those that need a radar or a board are parsed."""

import re
import shlex
from inspect import isclass, isfunction
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
import typer

import edgerad
import edgerad.live
import edgerad.offline
import toys
from edgerad.core.cli.main import build_app
from streams import running, send

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SMALL = {
    "scene": ["--count", "2", "--size", "512"],
    "raw": ["--seconds", "2"],
    "sea": ["--cells", "12", "--seconds", "12"],
    "sar": ["--per-class", "16"],
}
STAND_INS = {"monday", "tuesday", "pier", "site", "chips"}

# Tests of their own run these: they listen, wait, download or use the tutorial's plugin.
LIVE = {"run", "record", "swap", "demo", "bench", "bundle", "replay", "--to", "pulse-pair"}
LIVE |= {"status", "rollback", "alarms"}
USERS_OWN = re.compile(r"ipix|mstar|Ifx|\.bin$|\.cf32$|\.cdf$|\.mat$|\.csv$|^clips/|mine\.onnx|^[A-Z]+$")


def blocks(page, *languages):
    return re.findall(
        rf"^```(?:{'|'.join(languages)})\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE
    )


def commands(page):
    for block in blocks(page, "sh", "console"):
        for line in block.replace("\\\n", " ").splitlines():
            if match := re.fullmatch(r"(?:\$ )?(?:sudo )?edgerad (.*?)(?: &| \| .*| > .*)?", line):
                yield shlex.split(match[1], comments=True)


def parse(words):
    command = typer.main.get_command(build_app())
    while hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    command.make_context("edgerad", words)


def stand_in(cli, words):
    """Simulate the reader's data that a command names."""
    for name in STAND_INS & {word.removesuffix(".sigmf-meta").strip("/") for word in words}:
        if not Path(name).exists() and not Path(f"{name}.sigmf-meta").exists():
            task = "sar" if name == "chips" else "sea"
            longer = ["--seconds", 45] if words[0] == "label" else []
            cli("sim", task, "-o", name, "--seed", sorted(STAND_INS).index(name) + 10, *SMALL[task], *longer)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_work(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if rules := [block for block in blocks(page, "toml") if block.startswith("[[rules]]")]:
        Path("rules.toml").write_text(rules[0])
    for words in commands(page):
        if LIVE & set(words) or any(map(USERS_OWN.search, words)):
            parse(words)
            continue
        if words[0] == "sim":
            words += SMALL[words[1]]
        else:
            stand_in(cli, words)
        result = cli(*words)
        assert result.status == 0, (words, result.err)
    for code in blocks(page, "python"):
        if "edgerad.train(" in code:
            exec(code, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_the_tutorial_builds_the_example_plugin():
    example = ROOT / "plugins" / "example"
    files = ["pyproject.toml", "edgerad_example/__init__.py", "edgerad_example/pulse-pair.toml"]
    assert blocks(ROOT / "docs" / "write-a-plugin.md", "toml", "python")[:3] == [
        (example / f).read_text() for f in files
    ]


def test_the_manuals_source_reader_and_sink_work(toy_model, tmp_path):
    (code,) = (code for code in blocks(ROOT / "docs" / "write-a-plugin.md", "python") if "AcmeSource" in code)
    exec(code, vars(plugin := ModuleType(__name__)))
    (iq := toys.noise(2048, 64, target=8)).tofile(tmp_path / "log.acme")
    packets = [pulse.to_bytes(4, "little") + row.tobytes() for pulse, row in enumerate(iq)]
    edgerad.plugins().register(plugin, "acme")
    expected = [
        record["score"] for record in edgerad.infer(toy_model, tmp_path / "log.acme", everything=True)
    ]
    sinks = [{"name": "alarms", "path": str(tmp_path / "alarms.txt")}]
    with running(toy_model, source="acme://:0", sinks=sinks) as runtime:
        send(packets, runtime.source.replace("acme", "udp"), lambda: runtime.status()["packets"])
    np.testing.assert_allclose([record["score"] for record in runtime.collected.of("window")], expected, 1e-5)
    assert "boat at 60 m\n" in (tmp_path / "alarms.txt").read_text()


@pytest.mark.parametrize("module", [edgerad, edgerad.live, edgerad.offline])
def test_every_public_name_is_documented(module):
    manual = "".join(page.read_text() for page in PAGES)
    assert [name for name in module.__all__ if not re.search(rf"[`.]{name}\b", manual)] == []


@pytest.mark.parametrize("module", [edgerad, edgerad.live, edgerad.offline])
def test_every_public_class_and_function_has_a_docstring(module):
    """A dataclass or a named tuple without one is given its signature."""
    named = {name: getattr(module, name) for name in module.__all__}
    own = {
        name: item.__doc__ or f"{name}(" for name, item in named.items() if isclass(item) or isfunction(item)
    }
    assert [name for name, text in own.items() if text.startswith(f"{name}(")] == []
