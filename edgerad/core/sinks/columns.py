"""Writes records as text column by column, which takes a fifth of the time of going record by record."""

from collections.abc import Callable, Sequence
from typing import Any

import orjson

from edgerad.core.data.records import Records

Encode = Callable[[Any], str]


def joined(records: Records, before: Sequence[str], end: str, encode: Encode, null: str) -> str:
    """A line for each record: each column's text of `before` and its value, then `end`.

    Numbers, true and false are written as JSON has them, None as `null`, and all else by `encode`.
    """
    fixed, varying = [""], []  # the text round the columns that vary; their values
    for lead, column in zip(before, records.columns.values(), strict=True):
        fixed[-1] += lead
        if column[0] == column[-1] and column.count(column[0]) == len(column):
            fixed[-1] += _texts(column[:1], encode, null)[0]
        else:
            varying.append(_texts(column, encode, null))
            fixed.append("")
    fixed[-1] += end
    line = [piece for text in fixed for piece in (text, "")][:-1]
    pieces = line * len(records)
    for place, texts in enumerate(varying):
        pieces[2 * place + 1 :: len(line)] = texts
    return "".join(pieces)


def each_once(encode: Encode, column: list[Any]) -> list[str]:
    """Each value encoded. Times, ranges and names repeat, so a value that does is encoded only once."""
    kinds = set(map(type, column)) - {type(None)}
    if len(kinds) > 1 or kinds & {list, dict} or 2 * len(distinct := set(column)) > len(column):
        return [*map(encode, column)]
    return [*map({value: encode(value) for value in distinct}.__getitem__, column)]


def _texts(column: list[Any], encode: Encode, null: str) -> list[str]:
    try:
        numbers = orjson.dumps(column)[1:-1].decode()
    except TypeError:  # such as a file's name that is not UTF-8
        return each_once(encode, column)
    if any(mark in numbers for mark in '"[{'):
        return each_once(encode, column)
    return numbers.replace("null", null).split(",")
