import json
import shutil

import pytest
from huggingface_hub import snapshot_download

from tests.folders import fill, write
from wellread import Assistant
from wellread.core.models.local import ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER

CHINESE = "仓库的钥匙由前台保管，借用时需要登记姓名和时间。"


@pytest.mark.storage
def test_an_english_library_turns_multilingual_when_it_gains_chinese(assistant, kb, settings):
    assistant.ingest(kb)
    assert assistant.status().embedder == ENGLISH_EMBEDDER
    with Assistant(settings=settings) as other:
        assert other.search("boiler")
        during = []

        def look(progress):
            if progress.stage == "embedding":
                during.append((other.status().embedder, other.search("heating maintenance")[0].source))

        assistant.ingest(write(kb.parent / "zh/仓库.txt", CHINESE).parent, on_progress=look)
        assert during[0] == (ENGLISH_EMBEDDER, "kb/boiler.md")
        assert other.status().embedder == MULTILINGUAL_EMBEDDER
        assert other.search("Who keeps the warehouse key?")[0].source == "zh/仓库.txt"
        assert other.search("园丁什么时候修剪？")[0].source == "kb/garden.txt"
    assert len(list((settings.home / "index").iterdir())) == 1


def test_a_stray_chinese_file_in_a_large_library_is_found_without_a_change(assistant, tmp_path):
    folder = fill(tmp_path / "kb", 60, 2)
    write(folder / "仓库.txt", CHINESE)
    assistant.ingest(folder)
    assert assistant.status().embedder == ENGLISH_EMBEDDER
    assert assistant.search("钥匙")[0].source == "kb/仓库.txt"


def test_a_question_never_changes_the_embedder(assistant, kb, settings):
    assistant.ingest(kb)
    with Assistant(settings.home, language="multilingual") as other:
        assert other.search("锅炉 boiler")[0].source == "kb/boiler.md"
        assert other.status().embedder == ENGLISH_EMBEDDER
        assert other.ingest(kb).embedded == 2
        assert other.status().embedder == MULTILINGUAL_EMBEDDER


def test_a_model_changed_in_place_is_noticed_and_never_mixed(kb, tmp_path):
    wanted = ["*.json", "vocab.txt", "model.safetensors"]
    model = shutil.copytree(snapshot_download(ENGLISH_EMBEDDER, allow_patterns=wanted), tmp_path / "model")
    given = {"home": tmp_path / "home", "embedder": str(model), "models": tmp_path / "models"}
    with Assistant(**given) as assistant:
        assert assistant.ingest(kb).embedded == 2
        assert "vectors" in assistant.search("wisteria")[0].signals
    pooling = model / "1_Pooling/config.json"
    changed = {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}
    pooling.write_text(json.dumps(json.loads(pooling.read_text()) | changed))
    with Assistant(**given) as assistant:
        assert "vectors" not in assistant.search("wisteria")[0].signals
        assert assistant.ingest(kb).embedded == 2
        assert "vectors" in assistant.search("wisteria")[0].signals
