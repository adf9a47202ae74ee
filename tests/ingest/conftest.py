import pytest

from wellread import Assistant


@pytest.fixture
def assistant(settings):
    with Assistant(settings=settings) as assistant:
        yield assistant


@pytest.fixture
def kb(tmp_path):
    """A folder with two files."""
    folder = tmp_path / "kb"
    folder.mkdir()
    (folder / "boiler.md").write_text("# Boiler\n\nThe boiler is serviced every October by Hartwell.\n")
    (folder / "garden.txt").write_text("The gardener prunes the wisteria in February.\n")
    return folder
