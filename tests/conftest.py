import os

import pytest
from hypothesis import settings as hypothesis_settings

from wellread.core.catalog import Catalog
from wellread.core.models.local import LocalModels
from wellread.core.settings import Settings

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=100, database=None
)
hypothesis_settings.load_profile("seeded")

# A developer's own home and chat model must never take part in a test.
for variable in list(os.environ):
    if variable.startswith(("WELLREAD_", "OPENAI_")) and variable != "WELLREAD_MODELS":
        del os.environ[variable]


@pytest.fixture
def settings(tmp_path):
    return Settings.load(home=tmp_path / "home")


@pytest.fixture
def catalog(settings):
    catalog = Catalog(settings)
    yield catalog
    catalog.close()


@pytest.fixture
def models(settings):
    return LocalModels(settings)
