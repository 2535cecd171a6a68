import pytest

from edgerad_sim.scene_files import write_scenes
from edgerad_sim.scenes import ship_scene


@pytest.fixture(scope="session")
def coast(tmp_path_factory):
    """A labelled folder of three small scenes, with their land."""
    folder = tmp_path_factory.mktemp("scenes") / "coast"
    write_scenes((ship_scene(seed, 384, 5) for seed in range(3)), ["ship"], folder)
    return folder
