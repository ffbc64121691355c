import json
import shutil
import signal

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import shem
from shem import ShemError
from shem.corpus.building import build_corpus
from shem.nn.settings import LossWeights
from shem.training import module, run
from shem.training.settings import Settings, resolve_settings


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


def test_resumed_equals_uninterrupted(train_tiny, tmp_path):
    whole = train_tiny(tmp_path / "whole", max_steps=30, validate_every=10)
    for steps in 10, 17, 30, 30:
        resumed = train_tiny(tmp_path / "parts", max_steps=steps, validate_every=10)
        assert resumed.steps == steps
    assert weights(tmp_path / "parts") == weights(tmp_path / "whole")
    assert resumed.chains_seen == whole.chains_seen


def test_the_seed_matters(train_tiny, tmp_path):
    for seed in 0, 1:
        train_tiny(tmp_path / str(seed), max_steps=2, seed=seed, precision="float32")
    assert weights(tmp_path / "0") != weights(tmp_path / "1")


def test_training_stops_when_stale_and_keeps_the_best(train_tiny, tmp_path, monkeypatch):
    real, saved = module.ShemModule.validation_step, {}

    def worsening_after_step_four(self, batch, batch_idx):
        self.log(module.VALIDATION_LOSS, float(abs(self.global_step - 4)), batch_size=1)
        saved[self.global_step] = self.average.frames.table.clone()

    monkeypatch.setattr(module.ShemModule, "validation_step", worsening_after_step_four)
    report = train_tiny(tmp_path / "model", validate_every=2, patience=3)
    assert (report.best_step, report.steps, report.stopped_early) == (4, 10, True)
    assert torch.equal(shem.load(tmp_path / "model").runner.network.frames.table, saved[4].cpu())
    monkeypatch.setattr(module.ShemModule, "validation_step", real)
    assert train_tiny(tmp_path / "model", validate_every=2, patience=3).steps == 10


def test_a_deadline_leaves_a_usable_model(train_tiny, tmp_path, story):
    assert train_tiny(tmp_path / "model", max_time=1e-3).steps == 1
    assert shem.load(tmp_path / "model").fill(story("crime", "Al"), at=1)


def test_a_loss_that_is_not_finite_spares_the_saved_model(train_tiny, tmp_path, monkeypatch):
    train_tiny(tmp_path / "model", max_steps=2)
    before, real = weights(tmp_path / "model"), module.losses
    monkeypatch.setattr(module, "losses", lambda *given: {k: v * torch.nan for k, v in real(*given).items()})
    with pytest.raises(ShemError, match="not finite"):
        train_tiny(tmp_path / "model", max_steps=4)
    assert weights(tmp_path / "model") == before


def test_tensorboard_reads_every_loss(model_folder):
    logs = EventAccumulator(str(model_folder.with_suffix(".training") / "logs")).Reload()
    names = set(LossWeights.model_fields) - {"prototypes", "masked_words"}
    wanted = {f"{stage}/{name}" for stage in ("train", "validation") for name in names}
    assert wanted <= set(logs.Tags()["scalars"])
    losses = [event.value for event in logs.Scalars("validation/loss")]
    assert losses[-1] < losses[0]


def test_frames_are_only_learned_when_observed(train_tiny, tmp_path, story):
    train_tiny(tmp_path / "model", max_steps=60, observe=0)
    events = story("crime", "Al")
    inferred = shem.load(tmp_path / "model").frames(events).events
    assert not {event.frame for event in events} & set(inferred)


def test_no_other_run_writes_over_a_model(train_tiny, model_folder, make_corpus, tmp_path):
    before = weights(model_folder)
    with pytest.raises(ShemError, match=r"observe was 0\.7, not 0\.2"):
        train_tiny(model_folder, observe=0.2)
    with pytest.raises(ShemError, match="another corpus"):
        train_tiny(model_folder, corpus=make_corpus(tmp_path / "other", 50))
    with pytest.raises(ShemError, match="cannot resume"):
        train_tiny(shutil.copytree(model_folder, tmp_path / "copy"))
    with pytest.raises(ShemError, match="already exists"):
        train_tiny(tmp_path)
    assert weights(model_folder) == before


def test_one_long_document_is_enough(train_tiny, story, tmp_path):
    (tmp_path / "novel.jsonl").write_text(
        json.dumps({"id": 1, "events": [e.to_dict() for e in story("crime", "Al") * 50]})
    )
    build_corpus([tmp_path / "novel.jsonl"], tmp_path / "corpus")
    assert train_tiny(tmp_path / "model", corpus=tmp_path / "corpus", max_steps=2).best_step == 2


def test_damaged_working_files_are_named(train_tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("SHEM_CACHE", str(tmp_path / "cache"))
    train_tiny(tmp_path / "model", max_steps=1)
    for damaged, message in ("cache/*/train.events", "Remove it"), ("*/last.ckpt", "gone or damaged"):
        path = next(tmp_path.glob(damaged))
        (tmp_path / "start").write_bytes(path.read_bytes()[:100])
        (tmp_path / "start").replace(path)
        with pytest.raises(ShemError, match=message):
            train_tiny(tmp_path / "model", max_steps=2)


def test_sigterm_is_not_success(train_tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(
        module.ShemModule, "on_train_batch_start", lambda *_: signal.raise_signal(signal.SIGTERM)
    )
    with pytest.raises(SystemExit, match="143"):
        train_tiny(tmp_path / "model", max_steps=5)


def test_small_corpora(train_tiny, make_corpus, tmp_path):
    with pytest.raises(ShemError, match="too small"):
        train_tiny(tmp_path / "model", corpus=make_corpus(tmp_path / "two", 2))
    unvalidated = make_corpus(tmp_path / "few", 30)
    manifest = json.loads((unvalidated / "manifest.json").read_text())
    manifest["splits"]["validation"] = []
    (unvalidated / "manifest.json").write_text(json.dumps(manifest))
    assert train_tiny(tmp_path / "model", corpus=unvalidated, max_steps=2).best_step == 2


@pytest.mark.parametrize(("features", "fast"), [({"avx512_bf16": True}, True), ({"avx2": True}, False)])
def test_bfloat16_needs_the_hardware(monkeypatch, features, fast):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: features)
    assert run.has_fast_bfloat16() == fast


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "Observe: 0.5\nlearning-rate: 1e-3\nseed: 4\nnetwork:\n  width: 64"),
        ("a.json", '{\n\t"observe": 0.5, "learning_rate": 0.001, "network": {"width": 64}}'),
        ("a.toml", "observe = 0.5\r\nlearning_rate = 1e-3\r\n[network]\r\nwidth = 64"),
    ],
)
def test_settings_files_yield_to_arguments(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8-sig")
    expected = Settings(observe=0.5, learning_rate=1e-3, seed=9, network={"width": 64, "depth": 2})
    assert resolve_settings(tmp_path / name, {"seed": 9, "network": {"depth": 2}}) == expected


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"obsrve": 0.5}, "Did you mean 'observe'"),
        ({"network": {"widht": 64}}, "Did you mean 'width'"),
        ({"relation": "inheritence"}, "Did you mean 'inheritance'"),
        ({"observe": 70}, "observe to 70"),
        ({"preset": "huge"}, "Choose from: base, bart"),
    ],
)
def test_bad_settings_are_explained(settings, message):
    with pytest.raises(ShemError, match=message):
        resolve_settings(None, settings)
