"""A dependency tree in plain Python objects, which are several times faster to walk than spaCy's."""

from collections.abc import Container
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spacy.tokens import Doc


class Word:
    """`tag` is a Penn Treebank tag. `relation` links the word to its `head`, which for a root is itself."""

    __slots__ = "children", "head", "index", "lower", "relation", "sentence", "start", "tag", "text"
    head: "Word"

    def __init__(self, text: str, tag: str, relation: str, start: int, sentence: list["Word"]) -> None:
        self.text, self.lower, self.tag, self.relation = text, text.lower(), tag, relation
        self.start, self.sentence, self.index = start, sentence, len(sentence)
        self.children: list[Word] = []

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_verb(self) -> bool:
        return self.tag.startswith("VB")

    def child(self, *relations: str) -> "Word | None":
        for child in self.children:
            if child.relation in relations:
                return child
        return None

    def has_child(self, relation: str, words: Container[str]) -> bool:
        return any(child.relation == relation and child.lower in words for child in self.children)

    def neighbour(self, offset: int) -> str:
        """The lower-case word so far away, or "" outside the sentence."""
        place = self.index + offset
        return self.sentence[place].lower if 0 <= place < len(self.sentence) else ""


def sentences(doc: "Doc") -> list[list[Word]]:
    columns: Any = doc.to_array(["ORTH", "TAG", "DEP", "IDX", "SENT_START", "HEAD"])
    strings = doc.vocab.strings
    spelled = {key: strings[key] for key in set(columns[:, :3].ravel().tolist())}
    found: list[list[Word]] = []
    words = []
    for text, tag, relation, start, opens in columns[:, :5].tolist():
        if opens == 1 or not found:
            found.append([])
        word = Word(spelled[text], spelled[tag], spelled[relation], start, found[-1])
        found[-1].append(word)
        words.append(word)
    for place, (word, distance) in enumerate(zip(words, columns[:, 5].astype("int64").tolist(), strict=True)):
        word.head = words[place + distance]
        if distance:
            word.head.children.append(word)
    return found
