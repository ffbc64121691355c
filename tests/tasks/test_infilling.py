import pytest
import torch
import transformers
from tokenizers import processors

from shem import Event
from shem.corpus.batches import subword_tokenizer
from shem.tasks.missing.infilling import Infiller

WORDS = "[CLS] [PAD] [SEP] [UNK] [MASK] . she he bought sold ate bread cake left the"


@pytest.mark.parser
def test_the_language_models_sentences_become_distinct_new_events(tmp_path, monkeypatch):
    spelling = subword_tokenizer(WORDS.split())
    spelling.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 0))
    marks = {"pad_token": "[PAD]", "mask_token": "[MASK]"}
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=spelling, **marks)
    tokenizer.save_pretrained(tmp_path)
    config = transformers.BartConfig(vocab_size=20, d_model=16, encoder_layers=1, decoder_layers=1)
    transformers.BartForConditionalGeneration(config).save_pretrained(tmp_path)
    written = ["she bought the bread .", "she ate the bread .", "he ate the cake .", "he sold the cake ."]
    asked = []

    def generate(self, input_ids, decoder_input_ids, **_):
        asked.append(tokenizer.decode(input_ids[0]))
        endings = tokenizer(written, add_special_tokens=False, return_tensors="pt")["input_ids"]
        return torch.cat([decoder_input_ids.expand(len(written), -1), endings], dim=1)

    monkeypatch.setattr(transformers.BartForConditionalGeneration, "generate", generate)
    fills = Infiller(str(tmp_path)).fill([Event("buy", "she", "bread"), Event("leave", "she")], at=1, k=10)
    assert asked[0].replace(" .", ".") == "[CLS] she bought bread. [MASK]. she left. [SEP]"
    assert [(event.subject, event.verb) for event in fills] == [("she", "eat"), ("he", "sell")]
