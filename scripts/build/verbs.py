"""Rebuild shem/events/data/verbs.txt, the verb lemmas of WordNet 3.0 and FrameNet.

    python -m nltk.downloader wordnet omw-1.4
    python scripts/build/verbs.py

One lemma a line, commonest first. A trailing + says that its last letter doubles (stop, stopped).
"""

from pathlib import Path

from nltk.corpus import wordnet

import frames

TABLE = Path(__file__).parents[2] / "shem" / "events" / "data" / "verbs.txt"


def main() -> None:
    with wordnet.open("verb.exc") as lines:
        irregular_spellings = {line.split()[0] for line in lines}
    lemmas = {name for name in [*wordnet.all_lemma_names("v"), *frames.verbs()] if name.isalpha()}
    lemmas.remove("seeing")  # FrameNet lists this form as a verb of its own.
    uses = {lemma: sum(sense.count() for sense in wordnet.lemmas(lemma, "v")) for lemma in lemmas}
    with TABLE.open("w", encoding="utf-8") as table:
        for lemma in sorted(lemmas, key=lambda lemma: (-uses[lemma], lemma)):
            doubles = {lemma + lemma[-1] + "ed", lemma + lemma[-1] + "ing"} & irregular_spellings
            print(lemma + "+" * bool(doubles), file=table)


if __name__ == "__main__":
    main()
