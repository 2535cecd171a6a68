import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import edgerad
from edgerad.core import hookspecs
from edgerad.core.hookspecs import ROLES
from edgerad.core.registry import Registry

HOOKS = [name for name in dir(hookspecs) if name.startswith("register_")]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import not_there", "ModuleNotFoundError"),
        ("raise SystemExit(3)", "SystemExit"),
        ("@hookimpl\ndef register_extracters(): return []", "unknown hook"),
        ("@hookimpl\ndef register_sinks(): raise OSError('no\\nway')", "OSError: no way"),
        ("@hookimpl\ndef register_sinks(): return [3]", "3 is no Sink"),
        ("@hookimpl\ndef register_recipes(): return [Path('sea.toml')]", "already offers the recipe 'sea'"),
    ],
)
def test_a_broken_plugin_is_named_and_skipped(tmp_path, monkeypatch, caplog, source, cause):
    module = f"broken_{tmp_path.name}"
    (tmp_path / f"{module}.py").write_text(
        f"from pathlib import Path\nfrom edgerad import hookimpl\n{source}"
    )
    (info := tmp_path / "broken-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[edgerad]\nbroken = {module}\n")
    usual = edgerad.plugins()
    monkeypatch.syspath_prepend(tmp_path)
    registry = edgerad.plugins.__wrapped__()
    for role in ROLES:
        assert registry.offers(role) == usual.offers(role)
    assert cause in registry.broken["broken"]
    assert caplog.text.count("skipped plugin broken") == 1


@pytest.mark.parametrize("hook", HOOKS)
def test_every_hook_is_documented_and_used(hook):
    assert f"`{hook}" in (Path(__file__).parents[1] / "docs" / "reference" / "plugins.md").read_text()
    assert getattr(edgerad.plugins()._manager.hook, hook).get_hookimpls()


@pytest.mark.parametrize(
    ("content", "is_named"),
    [(b"[console_scripts]\nunrelated\n", False), (b"[a]\nb = \xff\n", False), (b"[edgerad]\nhalf\n", True)],
)
def test_a_package_with_faulty_entry_points_stops_nothing(tmp_path, monkeypatch, caplog, content, is_named):
    (info := tmp_path / "faulty-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: faulty\nVersion: 1\n")
    (info / "entry_points.txt").write_bytes(content)
    monkeypatch.syspath_prepend(tmp_path)
    (registry := Registry()).load_installed()
    assert "sea" in registry.offers("model")
    assert ("skipped faulty" in caplog.text) == is_named


def test_a_thread_never_sees_a_role_half_filled():
    class Slow:
        @edgerad.hookimpl
        def register_readers(self):
            time.sleep(0.1)
            return [edgerad.Reader("slow", "sea", "", bool, print)]

    (registry := Registry()).register(Slow(), "slow")
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda role: [*registry.offers(role)], ["reader"] * 2)) == [["slow"]] * 2


def test_registering_again_replaces_a_plugin_but_never_an_installed_one(caplog):
    def plugin(summary):
        class Plugin:
            @edgerad.hookimpl
            def register_readers(self):
                return [edgerad.Reader("mine", "sea", summary, bool, print)]

        return Plugin()

    registry = edgerad.plugins.__wrapped__()
    for name, new in (("cell", plugin("1")), ("cell", last := plugin("2")), ("a", last), ("b", plugin("3"))):
        registry.register(new, name)
        assert registry.find("reader", "mine") == new.register_readers()[0]
    assert not caplog.text
    with pytest.raises(edgerad.UsageError, match="another plugin is called sea"):
        registry.register(plugin("4"), "sea")


def test_a_recipe_is_shown_as_its_text_alone(cli):
    text = edgerad.plugins().find("recipe", "cfar").read_text()
    assert cli("plugins", "cfar").out.split("recipe cfar\n")[1].startswith(text.splitlines()[0])
    assert edgerad.Table("Nothing", [], "A note.").text() == "Nothing\nA note.\n"
