import json
import shutil

import huggingface_hub
import pytest
import torch
from safetensors.torch import load_file, save_file

import shem
from shem.model import storage


def test_a_model_is_safetensors_json_and_a_card(model_folder):
    names = {path.name for path in model_folder.iterdir()}
    assert names == {"README.md", "config.json", "model.safetensors", "vocabulary.json"}


def test_saved_equals_loaded(model, story, tmp_path):
    storage.save(tmp_path / "a é", model.runner.network, model.runner.vocabulary, model.training)
    loaded, events = shem.load(tmp_path / "a é"), story("crime", "Zofia")
    assert loaded.fill(events, at=2) == model.fill(events, at=2)
    assert loaded.rank(events[:1], [events[1:]]) == model.rank(events[:1], [events[1:]])
    assert loaded.frames(events) == model.frames(events)


def test_a_compact_model_is_a_fraction_of_the_size_and_nearly_the_same(model, model_folder, story, tmp_path):
    storage.save(tmp_path / "small", *storage.read(model_folder), compact=True)
    small, full = (
        (folder / "model.safetensors").stat().st_size for folder in (tmp_path / "small", model_folder)
    )
    events = story("crime", "Zofia")
    assert small < full / 10
    assert shem.load(tmp_path / "small").surprise(events) == pytest.approx(model.surprise(events), abs=0.05)


def test_loading_leaves_the_callers_random_numbers_alone(model_folder):
    before = torch.get_rng_state()
    shem.load(model_folder)
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "vocabulary.json"])
def test_a_truncated_file_is_refused(model_folder, tmp_path, name):
    copy = shutil.copytree(model_folder, tmp_path / "model")
    (copy / name).write_bytes((copy / name).read_bytes()[:100])
    with pytest.raises(shem.ShemError, match="damaged"):
        shem.load(copy)


@pytest.mark.parametrize("name", ["model.safetensors", "vocabulary.json"])
def test_one_changed_byte_is_refused(model_folder, tmp_path, name):
    path = shutil.copytree(model_folder, tmp_path / "model") / name
    content = bytearray(path.read_bytes())
    content[content.find(b"hospital") if name == "vocabulary.json" else len(content) // 2] ^= 1
    path.write_bytes(content)
    with pytest.raises(shem.ShemError, match="changed since it was saved"):
        shem.load(path.parent)


def test_weights_from_another_program_open_if_they_are_finite(model, model_folder, story, tmp_path):
    path = shutil.copytree(model_folder, tmp_path / "model") / "model.safetensors"
    save_file(weights := load_file(model_folder / path.name), path)
    assert shem.load(path.parent).surprise(story("crime", "Al")) == model.surprise(story("crime", "Al"))
    save_file(weights | {"words.step": weights["words.step"] * torch.nan}, path)
    with pytest.raises(shem.ShemError, match="not finite"):
        shem.load(path.parent)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 3}, "newer"),
        ({"training": []}, "damaged"),
        ({"network": {"width": 32, "depth": 2}}, "damaged"),
    ],
)
def test_another_format_or_shape_is_refused(model_folder, tmp_path, change, message):
    config = shutil.copytree(model_folder, tmp_path / "model") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(shem.ShemError, match=message):
        shem.load(config.parent)


def test_only_a_hub_id_goes_to_the_hub(model, model_folder, tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(
        huggingface_hub, "snapshot_download", lambda name, **_: asked.append(name) or model_folder
    )
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs").mkdir()
    assert shem.load("owner/events").training == model.training
    for missing in "runs/typo", "typo", "./owner/events":
        with pytest.raises(shem.ShemError, match="no model folder"):
            shem.load(missing)
    assert asked == ["owner/events"]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_gives_the_same_answers(model, model_folder, story):
    events, on_gpu = story("crime", "Zofia"), shem.load(model_folder, device="cuda")
    assert on_gpu.surprise(events) == pytest.approx(model.surprise(events), abs=1e-2)
    assert on_gpu.fill(events[:3], at=3)[0].event == model.fill(events[:3], at=3)[0].event


def test_resuming_leaves_an_edited_card_alone(train_tiny, tmp_path):
    train_tiny(tmp_path / "model", max_steps=1)
    (card := tmp_path / "model/README.md").write_text("My notes")
    assert train_tiny(tmp_path / "model", max_steps=2).best_step == 2 and card.read_text() == "My notes"
