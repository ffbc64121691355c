"""Rebuild frames/data/framenet.json from FrameNet 1.7.

    python -m nltk.downloader framenet_v17
    python scripts/build/framenet.py

Only names and links are kept: no definitions and no example sentences.
"""

import json
from collections import Counter, defaultdict
from pathlib import Path

from nltk.corpus import framenet

from frames.annotations import TEST_DOCUMENTS, verb_of

TABLE = Path(__file__).parents[2] / "frames" / "data" / "framenet.json"
CREDIT = "FrameNet 1.7, International Computer Science Institute, Berkeley (CC BY 3.0)"


def read_full_texts() -> tuple[Counter[int], set[str]]:
    """Count each lexical unit outside the test documents, and collect the test sentences."""
    unseen = set(TEST_DOCUMENTS)
    uses: Counter[int] = Counter()
    test_sentences = set()
    for entry in framenet.docs_metadata():
        sentences = framenet.doc(entry.ID).sentence
        name = entry.filename.removesuffix(".xml")
        if name in unseen:
            unseen.remove(name)
            test_sentences.update(sentence.text for sentence in sentences)
        else:
            uses.update(note.get("luID") for sentence in sentences for note in sentence.annotationSet)
    if unseen:
        raise SystemExit(f"This is not FrameNet 1.7: it lacks {sorted(unseen)}")
    return uses, test_sentences


def verb_lexicon() -> dict[str, list[str]]:
    """Each verb's frames, commonest in running text first; example sentences break ties."""
    uses, test_sentences = read_full_texts()
    units = defaultdict(list)
    for unit in framenet.lus():
        if unit.name.endswith(".v"):
            units[verb_of(unit.name)].append(unit)

    def rarity(unit) -> tuple[int, int, str]:
        examples = sum(sentence.text not in test_sentences for sentence in unit.exemplars)
        return -uses[unit.ID], -examples, unit.frame.name

    lexicon = {}
    for verb, senses in sorted(units.items()):
        ordered = sorted(senses, key=rarity) if len(senses) > 1 else senses
        lexicon[verb] = list(dict.fromkeys(unit.frame.name for unit in ordered))
    return lexicon


def main() -> None:
    relations = {
        kind.name.lower(): sorted({(link.subFrameName, link.superFrameName) for link in kind.frameRelations})
        for kind in framenet.frame_relation_types()
    }
    table = {
        "credit": CREDIT,
        "frames": sorted(framenet.frame_ids_and_names().values()),
        "relations": relations,
        "verbs": verb_lexicon(),
    }
    TABLE.write_text(json.dumps(table, separators=(",", ":")) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
