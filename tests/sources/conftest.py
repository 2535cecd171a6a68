import pytest

import edgerad


@pytest.fixture
def refusal():
    """The one line with which a file is refused. It must begin with the file's name."""

    def message(path, read=edgerad.open_capture, **options):
        with pytest.raises(edgerad.InputError) as error:
            read(path, edgerad.ReadOptions(**options)) if options else read(path)
        assert str(error.value).startswith(f"{path}: ")
        assert "\n" not in str(error.value)
        return str(error.value).removeprefix(f"{path}: ")

    return message
