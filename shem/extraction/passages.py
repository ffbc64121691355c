"""Cuts a text into pieces that the parser reads well, and remembers where each came from."""

import html
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

# A heading starts with #, or is a capitalised line that is short or comes before a long one. Any other
# line runs on over a break inside a sentence, as in hard-wrapped text. Each cell of a table stands alone.
_PARAGRAPH = re.compile(
    r"[#=][^\r\n]*|[A-Z][^\r\n|]{0,100}(?=\r?\n[A-Z][^\r\n]{120})"
    r"|(?:[A-Z][^\r\n|,.]{0,30}?)(?<!\b[a-z]{2})(?<!\bthe)(?<!\band)(?=[ \t]*\r?\n[A-Z])"
    r"|[^\s|](?:[^\r\n|]+|(?<![.!?:\"”\r\n])\r?\n(?=[ \t]*(?![-*•] )\S))*"
)
# Leftovers such as "(; )" from removed templates, citation marks and gap marks derail the parser,
# and a run of characters that is far too long for a word stalls its tokenizer.
_DEBRIS = re.compile(
    r"\([\s;,:]*\)|\[((note |nb )?\d+|[a-z]|[a-z ]{0,20}(\?| needed)|edit|sic)\]"
    r"|[^\S ]|[\0\ud800-\udfff]|(?<!\S)\S{150,}"
)
_ATTRIBUTES = r"""(?:\s+[\w-]+=(?:"[^"<>]*"|'[^'<>]*'|[\w#%.:-]+)){0,20}\s?/?>"""
_BLOCK_TAG = re.compile(rf"(?i)</?(?:(br)|blockquote|div|h\d|hr|li|ol|p|ul){_ATTRIBUTES}")
# Colour codes, HTML's inline tags and Markdown's emphasis would become parts of words.
_MARKUP = re.compile(
    rf"\x1b\[[\d;]*[A-Za-z]|(?i:</?(?:a|b|em|font|i|img|small|span|strong|su[bp]|u){_ATTRIBUTES})"
    r"""|(?<![\w*])[*_]{1,3}(?=[^\W_]|["“])|(?<=[^\s*_])[*_]{1,3}(?![\w*])"""
)
_HINT_OF_MARKUP = re.compile(r"[\x1b<*_]")
_ENTITY = re.compile(r"&(?:amp|apos|[lr][sd]quo|nbsp|quot|#\d{2,4});")
_HYPHENATION = re.compile(r"\xad(\r?\n)?|-(?<=[a-z]-)\r?\n *(?=[a-z])")
_DELETED = "\x7f"
_ENGLISH_LETTER = re.compile("[A-Za-z]")
_OTHER_SCRIPT = re.compile(r"[^\W\d_\0-\u024f\u1e00-\u1eff]")
# So do these: it would read "co-wrote" as three verbs.
_PREFIX = re.compile(r"(?<![\w-])(?:co|de|pre|re)-(?=[a-z]{3})")
_ABBREVIATION = re.compile(
    r"(?<![\w'’])([A-HJ-Z]|Mrs?|Ms|Dr|St|Mt|Prof|Rev|Gen|Col|Capt|Lt|Sgt|Sen|Gov|Messrs|vs?|cf|e\.g|i\.e)\Z"
)
# The parser reads curly quotation marks differently, and a word processor puts them in unasked.
_CURLY_DOUBLE, _CURLY_SINGLE = re.compile("[“”„]"), re.compile("[‘’]")
_BREAKS = "\n\n", ".\n", ". ", "\n", " "
_MAX_PASSAGE = 5000
_MAX_SECTION = 100_000

Span = tuple[int, int]


class Section(NamedTuple):
    offset: int  # in the whole text
    text: str


class Passage(NamedTuple):
    text: str
    places: Sequence[int]  # where each character stood in the whole text
    prefixes: dict[int, str]  # those taken off, by the offset of the word that they came from

    def span(self, start: int, end: int) -> tuple[int, int]:
        """A range of this passage as a range of the whole text."""
        return self.places[start] - len(self.prefixes.get(start, "")), self.places[end - 1] + 1


def ends_abbreviation(text: str, at: int) -> bool:
    """Whether a full stop at this offset is that of an initial or a title, and so ends no sentence."""
    return text[at] == "." and _ABBREVIATION.search(text, max(0, at - 7), at) is not None


def _blank(found: re.Match[str]) -> str:
    return " " * len(found.group())


def _deleted(found: re.Match[str]) -> str:
    return _DELETED * len(found.group())


def _kept(pattern: str, text: str, places: Sequence[int]) -> tuple[str, list[int]]:
    runs = list(re.finditer(pattern, text))
    return "".join(run.group() for run in runs), [at for run in runs for at in places[slice(*run.span())]]


def _clean(raw: str, offset: int) -> Passage:
    text = _HYPHENATION.sub(_deleted, raw)
    text = _MARKUP.sub(_deleted, text) if _HINT_OF_MARKUP.search(text) else text
    text = _ENTITY.sub(lambda found: html.unescape(found[0]).ljust(len(found[0]), _DELETED), text)
    text = _PREFIX.sub(_blank, _DEBRIS.sub(_blank, text))
    text = _CURLY_DOUBLE.sub('"', _CURLY_SINGLE.sub("'", text))
    places: Sequence[int] = range(offset, offset + len(text))
    if _DELETED in text:
        text, places = _kept(r"[^\x7f]+", text, places)
    if "  " in text or text.startswith(" "):
        text, places = _kept(r"[^ ]+(?: [^ ]+)* ?", text, places)
    prefixes = {bisect_left(places, offset + found.end()): found.group() for found in _PREFIX.finditer(raw)}
    return Passage(text, places, prefixes)


def _cuts(text: str, start: int, end: int, longest: int) -> Iterator[tuple[int, int]]:
    """Ranges that cover `start` to `end`, each ending at the best break in its second half."""
    while start < end:
        stop = min(start + longest, end)
        if stop < end:
            breaks = ((text.rfind(mark, start + longest // 2, stop), len(mark)) for mark in _BREAKS)
            stop = next((place + length for place, length in breaks if place > 0), stop)
        yield start, stop
        start = stop


def sections(text: str) -> list[Section]:
    """Parts of a text that are read independently, so that several workers can share a long one."""
    return [Section(start, text[start:end]) for start, end in _cuts(text, 0, len(text), _MAX_SECTION)]


def _may_hold_a_clause(text: str) -> bool:
    """A lone word, a row of numbers or another script would cost time, and give only false events."""
    if " " not in text.strip() or not _ENGLISH_LETTER.search(text):
        return False
    return text.isascii() or len(_OTHER_SCRIPT.findall(text)) < 2 * len(_ENGLISH_LETTER.findall(text))


def passages(section: Section) -> Iterator[Passage]:
    """Paragraphs, with long ones cut to bound the parser's memory."""
    text = _BLOCK_TAG.sub(lambda tag: ("\n" if tag[1] else "\n\n").ljust(len(tag[0])), section.text)
    for paragraph in _PARAGRAPH.finditer(text):
        for start, end in _cuts(text, *paragraph.span(), _MAX_PASSAGE):
            passage = _clean(text[start:end], section.offset + start)
            if _may_hold_a_clause(passage.text):
                yield passage
