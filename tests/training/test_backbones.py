import json
import shutil
from contextlib import suppress

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from sentence_transformers import SentenceTransformer
from tokenizers import processors
from transformers import (
    BartConfig,
    BartForConditionalGeneration,
    BertConfig,
    BertModel,
    PreTrainedTokenizerFast,
)

import shem
from shem.corpus.batches import subword_tokenizer
from shem.nn.presets.swcc import balanced

LETTERS = "abcdefghijklmnopqrstuvwxyz"
SUBWORDS = [
    "[CLS]",
    "[PAD]",
    "[SEP]",
    "[UNK]",
    "[MASK]",
    ".",
    *LETTERS,
    *(f"##{letter}" for letter in LETTERS),
]
QUICK = {"batch_size": 8, "validation_chains": 16, "learning_rate": 3e-3, "backbone_learning_rate": 3e-3}


@pytest.fixture(scope="module")
def backbones(tmp_path_factory, story):
    """Untrained and tiny, with a token for each word of the scripts."""
    events = [event for script in ("illness", "crime", "career", "voyage") for event in story(script, "x")]
    words = {word for event in events for word in [*shem.phrase(event).split(), event.verb]}
    subwords = SUBWORDS + sorted(words - {"x"})
    spelling = subword_tokenizer(subwords)
    spelling.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 0))
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=spelling, pad_token="[PAD]", mask_token="[MASK]")
    torch.manual_seed(0)
    sizes = {"vocab_size": len(subwords), "hidden_size": 32, "max_position_embeddings": 128}
    halves = {"layers": 1, "attention_heads": 2, "ffn_dim": 32}
    both = {f"{half}_{name}": size for half in ("encoder", "decoder") for name, size in halves.items()}
    bert = BertModel(BertConfig(**sizes, num_hidden_layers=1, num_attention_heads=2, intermediate_size=32))
    bart = BartForConditionalGeneration(BartConfig(**sizes, **both))
    folders = {name: tmp_path_factory.mktemp(name) for name in ("bert", "bart")}
    for network, folder in zip((bert, bart), folders.values(), strict=True):
        network.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
    return {"base": folders["bert"], "swcc": folders["bert"], "bart": folders["bart"]}


@pytest.fixture(scope="module")
def train(train_tiny, backbones):
    def run(folder, preset, **changes):
        return train_tiny(
            folder, preset=preset, **{"backbone": backbones[preset], "accumulate": 1} | QUICK | changes
        )

    return run


@pytest.fixture(scope="module", params=["base", "swcc", "bart"])
def trained(request, train, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param) / "model"
    first = train(folder, request.param, max_steps=1)
    return request.param, folder, first, train(folder, request.param, max_steps=80)


def test_each_preset_learns_and_moves_its_backbone(trained, backbones):
    preset, folder, first, last = trained
    before, after = (
        load_file(place / "model.safetensors") for place in (backbones[preset], folder / "backbone")
    )
    assert last.validation_loss < 0.9 * first.validation_loss
    assert sum(not torch.equal(before[name], after[name]) for name in before) > len(before) / 2


def test_embeddings_are_unit_rows_that_ignore_their_batch(trained, story):
    model, events = shem.load(trained[1]), [*story("crime", "Zofia"), shem.Event("rain", negated=True)]
    rows = model.embed(events)
    assert np.allclose(np.linalg.norm(rows, axis=1), 1, atol=1e-5) and not np.allclose(rows[0], rows[1])
    assert np.allclose(rows, [model.embed([event])[0] for event in events], atol=1e-4)


def test_a_model_does_what_it_can_and_says_what_it_cannot(trained, story, tmp_path):
    (preset, folder, *_), events = trained, story("crime", "Zofia")
    model = shem.load(folder)
    if preset == "base":
        assert model.fill(events, at=2) and len(model.gaps(events)) == len(events) + 1
    else:
        with pytest.raises(shem.ShemError, match=f"only embeds events.*{preset}"):
            model.fill(events, at=2)
    if preset == "bart":
        with pytest.raises(shem.ShemError, match="layers that sentence-transformers lacks"):
            model.export_encoder(tmp_path / "encoder")
    else:
        model.export_encoder(tmp_path / "encoder")
        exported = SentenceTransformer(str(tmp_path / "encoder")).encode(list(map(shem.phrase, events)))
        assert np.allclose(exported, model.embed(events), atol=1e-5)


def test_code_that_is_stored_in_a_model_is_never_run(trained, tmp_path):
    backbone = shutil.copytree(trained[1], tmp_path / "model") / "backbone"
    (backbone / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = json.loads((backbone / "config.json").read_text())
    classes = dict.fromkeys(["AutoConfig", "AutoModel", "AutoModelForSeq2SeqLM"], "own.Network")
    (backbone / "config.json").write_text(json.dumps(config | {"auto_map": classes}))
    (backbone / "modules.json").write_text('[{"idx": 0, "name": "0", "path": "", "type": "own.Network"}]')
    with suppress(shem.ShemError):
        shem.load(tmp_path / "model")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("preset", ["swcc", "bart"])
def test_resumed_equals_uninterrupted_with_dropout_and_accumulation(train, preset, story, tmp_path):
    for folder, steps in ("whole", 4), ("parts", 2), ("parts", 4):
        report = train(tmp_path / folder, preset, max_steps=steps, accumulate=3, validate_every=2)
    whole, parts = (shem.load(tmp_path / name).embed(story("crime", "Al")) for name in ("whole", "parts"))
    assert report.chains_seen == 4 * 3 * 8 and report.best_step == 4
    assert np.array_equal(whole, parts)


@pytest.mark.parametrize(
    ("objective", "untouched", "refused"),
    [("contrastive", "base_decoder.", "surprise"), ("reconstruction", "topic.", "gaps")],
)
def test_one_objective_leaves_the_other_out(train_tiny, story, tmp_path, objective, untouched, refused):
    stages = []
    for steps in 1, 8:
        train_tiny(tmp_path / "model", objective=objective, weight_decay=0, max_steps=steps)
        stages.append(
            {name: w.clone() for name, w in load_file(tmp_path / "model/model.safetensors").items()}
        )
    moved = {name for name, weights in stages[0].items() if not torch.allclose(weights, stages[1][name])}
    assert moved and not any(name.startswith(untouched) for name in moved)
    with pytest.raises(shem.ShemError, match="trained without"):
        getattr(shem.load(tmp_path / "model"), refused)(story("crime", "Al"))


def test_a_wrong_backbone_is_refused(train, backbones, tmp_path):
    with pytest.raises(shem.ShemError, match="Cannot load the pretrained model"):
        train(tmp_path / "model", "base", backbone=str(tmp_path / "nothing"))
    with pytest.raises(shem.ShemError, match="Cannot load the pretrained model"):
        train(tmp_path / "model", "bart", backbone=backbones["base"])


def test_prototypes_get_equal_shares_even_when_all_rows_prefer_one():
    scores = torch.rand(200, 4, generator=torch.Generator().manual_seed(0)) / 10 + torch.tensor(
        [0.5, 0, 0, 0]
    )
    assert torch.allclose(balanced(scores).sum(0), torch.tensor(50.0), rtol=0.05)
