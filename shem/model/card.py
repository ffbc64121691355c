"""The card that is saved with every model."""

import json
from typing import Any

from shem.corpus.vocabulary import SUBJECT, VERB, Vocabulary

_CARD = """\
---
library_name: shem
language: en
---

# A shem event model

A two-layer SHEM model (Roy Dipta, Rezaee and Ferraro, *SEM 2023) of how events follow one another.

```python
import shem

model = shem.load("path/to/this/folder")
model.fill([shem.Event("fall", subject="Bill"), shem.Event("recover", subject="Bill")], at=1)
```

It saw {chains_seen:,} chains in {steps:,} steps, drawn from {events:,} training events (corpus
fingerprint `{corpus}`). It reads any word, and generates {verbs:,} verbs, {participants:,} participants
and whatever it copies from the story. It repeats the biases of its corpus, and `vocabulary.json` lists
that corpus's frequent words, names included.

Frames are from FrameNet 1.7 (ICSI, CC BY 3.0). Subword vectors derive from
sentence-transformers/all-MiniLM-L6-v2 (Apache 2.0).

## Settings

```json
{settings}
```
"""


def model_card(vocabulary: Vocabulary, training: dict[str, Any]) -> str:
    verbs, participants = (len(vocabulary.listed(slot)) for slot in (VERB, SUBJECT))
    details = training | {"settings": json.dumps(training["settings"], indent=2)}
    return _CARD.format(
        events=sum(vocabulary.counts[VERB]), verbs=verbs, participants=participants, **details
    )
