import json
import os
import shutil
import signal
from pathlib import Path

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import shem
from shem import ShemError
from shem.corpus.batches import Batcher
from shem.corpus.building import build_corpus
from shem.nn.presets.base import Network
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


@pytest.fixture
def scripted_losses(monkeypatch):
    """Makes the validation loss a function of the step, and gives the table of frames at each."""

    def script(loss):
        tables = {}

        def validated(self):
            self.validation_loss, tables[self.global_step] = (
                loss(self.global_step),
                self.average.frames.table.clone(),
            )

        monkeypatch.setattr(module.ShemModule, "on_validation_epoch_end", validated)
        return tables

    return script


def saved_table(folder):
    return shem.load(folder).runner.network.frames.table


def test_training_stops_when_stale_and_keeps_the_best(train_tiny, tmp_path, scripted_losses):
    tables = scripted_losses(lambda step: abs(step - 4))
    report = train_tiny(tmp_path / "model", validate_every=2, patience=3)
    assert (report.best_step, report.steps, report.stopped_early) == (4, 10, True)
    assert torch.equal(saved_table(tmp_path / "model"), tables[4].cpu())
    assert train_tiny(tmp_path / "model", validate_every=2, patience=3).steps == 10


def test_a_lucky_stop_does_not_change_how_a_run_ends(train_tiny, tmp_path, scripted_losses):
    tables = scripted_losses({2: 5, 3: 1, 4: 6}.get)
    for steps, best in (3, 3), (4, 2):
        assert train_tiny(tmp_path / "model", validate_every=2, max_steps=steps).best_step == best
        assert torch.equal(saved_table(tmp_path / "model"), tables[best].cpu())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("name", ["model.training/.last.ckpt", "model/.model.safetensors"])
def test_a_full_disk_spares_the_saved_model(train_tiny, tmp_path, monkeypatch, name):
    train_tiny(tmp_path / "model", max_steps=2)
    before, full = weights(tmp_path / "model"), tmp_path / f"{name}.{os.getpid()}.partial"
    with monkeypatch.context() as patch:
        patch.setattr(module.ShemModule, "on_validation_start", lambda _: full.symlink_to("/dev/full"))
        with pytest.raises(ShemError, match=r"No space left on device\. Any model saved before is intact"):
            train_tiny(tmp_path / "model", max_steps=4)
    assert weights(tmp_path / "model") == before
    assert train_tiny(tmp_path / "model", max_steps=4).best_step == 4
    assert weights(tmp_path / "model") != before


def test_padding_a_spelling_changes_no_word(model):
    spelling = Batcher(model.vocabulary).spell(["", "", "Zofia", "unheard of"])
    padded, words = spelling.padded(), model.scorer.network.words
    assert len(padded.subwords) == len(padded.lengths) == 8
    assert torch.equal(words.pretrained(padded)[:4], words.pretrained(spelling))


def test_a_deadline_leaves_a_usable_model(train_tiny, tmp_path, story):
    assert train_tiny(tmp_path / "model", max_time=1e-3).steps == 1
    assert shem.load(tmp_path / "model").fill(story("crime", "Al"), at=1)


def test_a_loss_that_is_not_finite_spares_the_saved_model(train_tiny, tmp_path, monkeypatch):
    train_tiny(tmp_path / "model", max_steps=2)
    before, real = weights(tmp_path / "model"), Network.losses
    monkeypatch.setattr(Network, "losses", lambda *given: {k: v * torch.nan for k, v in real(*given).items()})
    with pytest.raises(ShemError, match="not finite"):
        train_tiny(tmp_path / "model", max_steps=4)
    assert weights(tmp_path / "model") == before


def test_tensorboard_reads_every_loss(model_folder):
    logs = EventAccumulator(str(model_folder.with_suffix(".training") / "logs")).Reload()
    names = list(LossWeights.model_fields)[:10]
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


@pytest.mark.parametrize(
    ("number", "ending"), [(signal.SIGTERM, SystemExit), (signal.SIGINT, KeyboardInterrupt)]
)
def test_an_interruption_saves_its_step_and_is_not_success(train_tiny, tmp_path, monkeypatch, number, ending):
    def interrupt(self, *_):
        if self.global_step == 2:
            signal.raise_signal(number)

    handler = signal.getsignal(number)
    monkeypatch.setattr(module.ShemModule, "on_train_batch_start", interrupt)
    with pytest.raises(ending, match="143" if ending is SystemExit else None):
        train_tiny(tmp_path / "model", max_steps=5)
    assert shem.load(tmp_path / "model").training["steps"] == 3
    assert signal.getsignal(number) == handler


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
        ({"preset": "huge"}, "Choose from: base, paper"),
    ],
)
def test_bad_settings_are_explained(settings, message):
    with pytest.raises(ShemError, match=message):
        resolve_settings(None, settings)


def test_a_checkpoint_of_another_run_is_refused(train_tiny, tmp_path):
    for seed in 0, 1:
        train_tiny(tmp_path / "model", max_steps=1, seed=seed)
        (tmp_path / "model").rename(tmp_path / str(seed))
    before = weights((tmp_path / "0").rename(tmp_path / "model"))
    with pytest.raises(ShemError, match="another run's"):
        train_tiny(tmp_path / "model", max_steps=2, seed=0)
    assert weights(tmp_path / "model") == before
