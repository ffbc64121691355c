"""Rebuild frames/data/framenet.json from FrameNet 1.7.

    python -m nltk.downloader framenet_v17
    python scripts/build/framenet.py

Only names and links are kept: no definitions and no example sentences.
"""

import json
import re
from collections import Counter, defaultdict
from pathlib import Path

from nltk.corpus import framenet

TABLE = Path(__file__).parents[2] / "frames" / "data" / "framenet.json"
CREDIT = "FrameNet 1.7, International Computer Science Institute, Berkeley (CC BY 3.0)"

# Frame identifiers are scored on these documents, so their sentences must not order the senses.
TEST_DOCUMENTS = """
    ANC__110CYL067 ANC__110CYL069 ANC__112C-L013 ANC__IntroHongKong ANC__StephanopoulosCrimes
    ANC__WhereToHongKong KBEval__atm KBEval__Brandeis KBEval__cycorp KBEval__parc KBEval__Stanford
    KBEval__utd-icsi LUCorpus-v0.3__20000410_nyt-NEW LUCorpus-v0.3__AFGP-2002-602187-Trans
    LUCorpus-v0.3__enron-thread-159550 LUCorpus-v0.3__IZ-060316-01-Trans-1 LUCorpus-v0.3__SNO-525
    LUCorpus-v0.3__sw2025-ms98-a-trans.ascii-1-NEW Miscellaneous__Hound-Ch14
    Miscellaneous__SadatAssassination NTI__NorthKorea_Introduction NTI__Syria_NuclearOverview
    PropBank__AetnaLifeAndCasualty
"""


def verb_of(unit_name: str) -> str:
    """'confer (upon).v' is the verb 'confer': brackets hold hints, not words."""
    return " ".join(re.sub(r"\(.*?\)|\[.*?\]", "", unit_name.removesuffix(".v")).lower().split())


def read_full_texts() -> tuple[Counter[int], set[str]]:
    """Count each lexical unit outside the test documents, and collect the test sentences."""
    unseen = set(TEST_DOCUMENTS.split())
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
