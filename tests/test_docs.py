"""The manual's commands are run, on small simulated data. Those that need a radar or a board are parsed."""

import re
import shlex
from pathlib import Path

import pytest
import typer

from edgerad.cli.main import build_app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SMALL = {"sea": ["--cells", "12", "--seconds", "12"], "sar": ["--per-class", "8"]}
STAND_INS = {"monday", "tuesday", "pier", "site", "chips"}

# Tests of their own run these: they listen, wait, download or use the tutorial's plugin.
LIVE = {"run", "record", "swap", "demo", "bench", "bundle", "replay", "--to", "pulse-pair"}
USERS_OWN = re.compile(r"ipix|mstar|\.cdf$|\.mat$|\.csv$|^clips/|mine\.onnx|^[A-Z]+$")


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
    assert blocks(ROOT / "docs" / "plugins.md", "toml", "python") == [
        (example / f).read_text() for f in files
    ]
