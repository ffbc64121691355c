"""A baseline for `fill`: a pretrained encoder-decoder, such as BART, writes the missing sentence."""

import torch

from shem.errors import ShemError
from shem.events import Chain, Event, identity, phrase
from shem.extraction import extract_many
from shem.nn.backbone import loading

_BEAMS, _NEW_TOKENS = 40, 6


def _told(events: Chain) -> list[str]:
    return [f"{text[0].upper()}{text[1:]}." for text in map(phrase, events)]


class Infiller:
    def __init__(self, name: str) -> None:
        from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

        with loading(name, "Name an encoder-decoder, such as facebook/bart-base."):
            self._tokenizer = AutoTokenizer.from_pretrained(name)
            self._network = AutoModelForSeq2SeqLM.from_pretrained(name).eval()
        if self._tokenizer.mask_token is None:
            raise ShemError(f"{name} has no mask token to fill. Try facebook/bart-base.")

    def _sentences(self, before: list[str], after: list[str]) -> list[str]:
        """The decoder is made to repeat the events before the gap, and its beams go on from there."""
        tokenizer = self._tokenizer
        masked = tokenizer(" ".join([*before, tokenizer.mask_token + ".", *after]), return_tensors="pt")
        opening = [
            self._network.config.decoder_start_token_id,
            *tokenizer(" ".join(before))["input_ids"][:-1],
        ]
        written = self._network.generate(
            **masked,
            decoder_input_ids=torch.tensor([opening]),
            num_beams=_BEAMS,
            num_return_sequences=_BEAMS,
            max_new_tokens=_NEW_TOKENS,
            no_repeat_ngram_size=0,
            forced_bos_token_id=None,
            forced_eos_token_id=None,
        )
        texts = tokenizer.batch_decode(written[:, len(opening) :], skip_special_tokens=True)
        return [text.strip().partition(".")[0] + "." for text in texts]

    def fill(self, events: Chain, at: int, k: int) -> list[Event]:
        """As `fill` does, it gives each verb once and never a neighbour."""
        told, by_verb = set(map(identity, events)), dict[str, Event]()
        for found in extract_many(self._sentences(_told(events[:at]), _told(events[at:]))):
            if found and identity(found[0]) not in told:
                by_verb.setdefault(found[0].verb, found[0])
        return list(by_verb.values())[:k]
