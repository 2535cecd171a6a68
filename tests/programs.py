"""System programs that tests check edgerad against. `make test` installs them where it can."""

import os
import shutil

import pytest


def program(name):
    """The path of a program. Without it the test is skipped or, in CI, fails."""
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin:/usr/local/sbin")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            f"{name} is not installed; run `make programs`"
        )
    return path
