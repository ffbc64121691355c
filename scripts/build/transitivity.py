"""Rebuild the list of verbs that usually take a direct object, from a large corpus of extracted events.

python scripts/build/transitivity.py CORPUS
"""

import sys
from collections import Counter
from pathlib import Path

from shem.corpus.storage import Corpus
from shem.events import word_key

LIST = Path(__file__).parents[2] / "shem" / "extraction" / "data" / "transitive.txt"
FEWEST_USES, USUALLY = 10, 0.65


def main(corpus: Corpus) -> None:
    uses, direct = Counter(), Counter()
    for table in corpus.tables("train"):
        events = table["events"].combine_chunks().flatten()
        columns = (events.field(name).to_pylist() for name in ("verb", "object", "modifier"))
        for verb, target, modifier in zip(*columns, strict=True):
            uses[verb] += 1
            direct[verb] += target is not None and modifier is None
    usual = (verb for verb, count in uses.items() if count >= FEWEST_USES and direct[verb] >= USUALLY * count)
    LIST.write_text(
        "".join(sorted({word_key(verb) + "\n" for verb in usual if verb.isalpha()})), encoding="utf-8"
    )


if __name__ == "__main__":
    main(Corpus(sys.argv[1] if sys.argv[1:] else sys.exit(__doc__)))
