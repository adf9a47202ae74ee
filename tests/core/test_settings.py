import pytest

from wellread.core.errors import InvalidInputError
from wellread.core.settings import Settings


def test_arguments_beat_the_environment_which_beats_the_file(tmp_path, monkeypatch):
    (tmp_path / "wellread.toml").write_text(
        '\ufeffmodel = "file"\nmax_steps = 2\nwindow_turns = 3\n', "utf-8"
    )
    monkeypatch.setenv("WELLREAD_HOME", str(tmp_path))
    monkeypatch.setenv("WELLREAD_MAX_STEPS", "4")
    monkeypatch.setenv("WELLREAD_MODEL", "environment")
    settings = Settings.load(model="argument", max_steps=None)
    assert (settings.model, settings.max_steps, settings.window_turns) == ("argument", 4, 3)


def test_an_openai_key_alone_selects_no_model_and_is_never_shown(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    settings = Settings.load(home=tmp_path)
    assert (settings.model, settings.openai_api_key) == ("", "sk-secret")
    assert "sk-secret" not in repr(settings)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('modle = "x"', "did you mean model"),
        ("threads = 0", "whole number from 1"),
        ("threads = 1.5", "whole number"),
        ('language = "klingon"', "one of auto, english, multilingual"),
        ("model = 4", "must be text"),
        ("model = ", "cannot be read"),
        ('home = "elsewhere"', "cannot set home"),
    ],
)
def test_a_bad_setting_is_named_with_its_file(tmp_path, line, message):
    (tmp_path / "wellread.toml").write_text(line)
    with pytest.raises(InvalidInputError, match=message) as caught:
        Settings.load(home=tmp_path)
    assert "wellread.toml" in str(caught.value)
