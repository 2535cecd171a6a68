"""Rules of a stranger's, on files and on a live stream."""

from dataclasses import dataclass, field
from pathlib import Path

import pytest

import edgerad
import toys
from edgerad import Records, Rule
from edgerad.live import RunSettings
from streams import comparable, feed, packets_of, running, until


@dataclass(kw_only=True)
class Census(Rule):
    """Names each track from a file, and says at the end how many began."""

    name, tasks, gives = "census", ("sea",), ("census",)
    path: str
    began: int = field(default=0, init=False)

    def takes(self, kind):
        return kind == "track"

    def open(self):
        with edgerad.naming(self.path):
            self.word = Path(self.path).read_text()

    def apply(self, records, verdicts):
        self.began += records.columns["event"].count("new")
        return [records.with_columns(word=[f"{self.word} of {verdicts.model}"] * len(records))]

    def finish(self):
        began, self.began = self.began, 0
        return [Records.from_dicts("census", [{"began": began}] * bool(began))]

    @property
    def fault(self):
        return None if Path(self.path).exists() else "its file has gone"


@dataclass(kw_only=True)
class Cells(Rule):
    name, tasks = "cells", ("sea",)
    keep: tuple[int, ...]

    def takes(self, kind):
        return kind == "window"

    def apply(self, records, verdicts):
        return [records.where(cell in self.keep for cell in records.columns["cell"])]


class Plugin:
    @edgerad.hookimpl
    def register_rules(self):
        return [Census, Cells]


@pytest.fixture
def rules(tmp_path):
    edgerad.plugins().register(Plugin(), "strangers")
    (tmp_path / "word.txt").write_text("boat")
    (path := tmp_path / "rules.toml").write_text('[[rules]]\nname = "census"\npath = "word.txt"\n')
    return path


def test_a_stream_and_its_file_give_the_same_ruled_tracks(toy_model, rules):
    capture = toys.capture(target=2)
    *tracks, census = edgerad.infer(toy_model, capture, tracker={}, rules=rules)
    assert (
        census == {"began": 1} and tracks[-1]["event"] == "end" and tracks[0]["word"].startswith("boat of ")
    )
    with running(toy_model, rules=RunSettings.from_file(rules, {"model": "sea"}).rules) as runtime:
        feed(runtime, packets_of(capture))
        rules.with_name("word.txt").unlink()
        until(lambda: runtime.status()["fault"] == "rule census: its file has gone")
    assert comparable(runtime.collected.of("track")) == comparable(tracks)
    assert runtime.collected.of("census") == [census]


def test_rules_apply_in_turn_to_a_tasks_own_records(toy_model, rules):
    capture, tables = toys.capture(1000), [{"name": "cells", "keep": keep} for keep in ([1, 2], [2, 3])]
    expected = [
        record for record in edgerad.infer(toy_model, capture, everything=True) if record["cell"] == 2
    ]
    assert [*edgerad.infer(toy_model, capture, everything=True, rules=tables)] == expected != []
    with running(toy_model, rules=tables) as runtime:
        feed(runtime, packets_of(capture))
    assert comparable(runtime.collected.of("window")) == comparable(expected)


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        ('[[rule]]\nname = "census"', 2, "begin each with the line [[rules]]"),
        ('[[rules]]\nname = "census"\n[[rule]]\nname = "zone"', 2, "'rule' in it is no rule"),
        ('model = "sea"\npfa = 0.1\n[[rules]]\nname = "census"\npath = "word.txt"', 2, "not its pfa"),
        ('[[rules]]\nname = "known"\nrange_m = 2450', 2, "give the nearest and the farthest"),
        ('[[rules]]\npath = "word.txt"', 2, "a rule has no name"),
        ('[[rules]]\nname = "cencus"', 2, "choose from"),
        ('[[rules]]\nname = "census"\nfile = "word.txt"', 2, "no option 'file'"),
        ('[[rules]]\nname = "census"\npath = "lost.txt"', 1, "lost.txt: No such file"),
        ('[[rules]]\nname = "census"\npath = "word.txt"', 2, "ask for tracks"),
    ],
)
def test_a_rule_that_cannot_work_is_refused_at_the_start(cli, rules, text, status, words):
    rules.write_text(text)
    result = cli("infer", "sea", "never-opened.sigmf-meta", "--rules", rules)
    assert (result.status, result.out) == (status, "") and words in result.err
