"""The card that is saved with every model. It is written once, since users go on to edit it."""

import json
from typing import Any

from shem.corpus.vocabulary import SUBJECT, VERB, Vocabulary

_CARD = """\
---
library_name: shem
language: en
---

# A shem event model

{kind}

```python
import shem

model = shem.load("path/to/this/folder")
model.embed([shem.Event("fall", subject="Bill"), shem.Event("recover", subject="Bill")])
```

{source}
The corpus's fingerprint is `{corpus}`, and `config.json` gives the steps. The model repeats the biases of
its data, and `vocabulary.json` lists {verbs:,} common verbs and {participants:,} common participants,
names included.

Frames are from FrameNet 1.7 (ICSI, CC BY 3.0). Subword vectors derive from
sentence-transformers/all-MiniLM-L6-v2 (Apache 2.0). A backbone keeps its own licence.

## Settings

```json
{settings}
```
"""
_SHEM = "SHEM model (Roy Dipta, Rezaee and Ferraro, *SEM 2023)"
_KINDS = {
    "base": f"A two-layer {_SHEM} of how events follow one another.",
    "paper": f"A {_SHEM} with the published network, which ranks continuations and infers frames.",
    "ssdvae": "An SSDVAE model (Rezaee and Ferraro 2021) of how events follow one another.",
    "haqae": "An HAQAE model (Weber et al. 2018), which ranks continuations.",
    "lm": "A language model of how events follow one another, with no latents.",
    "bart": f"A {_SHEM} on BART, which embeds events.",
    "swcc": "An SWCC model (Gao et al. 2022), which embeds events.",
}


def model_card(preset: str, vocabulary: Vocabulary, training: dict[str, Any]) -> str:
    verbs, participants = (len(vocabulary.listed(slot)) for slot in (VERB, SUBJECT))
    source = f"It was trained on {sum(vocabulary.counts[VERB]):,} events."
    if training.get("start"):
        source = f"It was fine-tuned from the model `{training['start']}`, whose data and licence carry over."
    details = training | {"settings": json.dumps(training["settings"], indent=2)}
    return _CARD.format(
        kind=_KINDS[preset],
        source=source,
        verbs=verbs,
        participants=participants,
        **details,
    )
