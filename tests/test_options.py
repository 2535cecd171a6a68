from dataclasses import dataclass
from typing import Literal

import pytest

from edgerad import Configurable, UsageError, option
from edgerad.core.support.options import parse_settings


@dataclass(kw_only=True)
class Knobs(Configurable):
    count: int = option(1, "", minimum=1)
    share: float | None = option(None, "", maximum=1)
    mode: Literal["a", "b"] = option("a", "")
    lags: tuple[int, ...] = option((1,), "")


def test_settings_are_toml_or_text():
    knobs = Knobs.from_options(parse_settings(["count=3", "share=1e-3", "mode=b", "lags=[2, 5]"]))
    assert knobs.options() == {"count": 3, "share": 0.001, "mode": "b", "lags": (2, 5)}


@pytest.mark.parametrize(
    "setting", ["count=0", "count=1.5", "count=true", "share=nan", "mode=c", "lags=[0.5]", "size=1", "count"]
)
def test_a_wrong_setting_is_named(setting):
    with pytest.raises(UsageError, match=setting.partition("=")[0]):
        Knobs.from_options(parse_settings([setting]))
