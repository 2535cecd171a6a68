"""The core knows no radar, and stays small enough to read."""

import re
from pathlib import Path

import edgerad.core

ENDINGS = (".py", ".js", ".html", ".css", ".toml", ".sh", ".service", ".conf")
FILES = [path for path in Path(edgerad.core.__file__).parent.rglob("*") if path.suffix in ENDINGS]


def test_the_core_names_no_subject():
    subject = re.compile(r"(?<![a-z])(pulse|chip|scene|prf|mask|land)s?(?![a-z])", re.IGNORECASE)
    lines = ((path.name, line) for path in FILES for line in path.read_text().splitlines())
    assert [(name, line) for name, line in lines if subject.search(line)] == []


def test_the_core_is_at_most_9000_lines():
    assert 1000 < sum(len(path.read_text().splitlines()) for path in FILES) <= 9000
