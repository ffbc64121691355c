"""WikiExtractor's output: <doc> elements, which are not XML, or rows written with --json."""

import html
import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any, TextIO

from shem.corpus.inputs.document import Document, Source
from shem.errors import ShemError
from shem.files.reading import joined, lines_of, require_storable

OPENING_TAG = re.compile(r"\s*<doc\s+(?:id|url|title)=")
_ID = re.compile(r'\sid="([^"]*)"')
# A title's own quotation marks are not escaped.
_TITLE = re.compile(r'\stitle="(.*?)"(?:\s+\w+="[^"]*")*\s*>\s*$')


def is_article(fields: Mapping[str, Any]) -> bool:
    url = fields.get("url")
    return isinstance(fields.get("title"), str) and isinstance(url, str) and "?curid=" in url


def article_text(text: str, title: str) -> str:
    """The text unescaped, and without the line that repeats the title."""
    text = html.unescape(text).strip()
    first, _, rest = text.partition("\n")
    return rest.lstrip() if first.strip() == html.unescape(title).strip() else text


def read_articles(text: TextIO, source: Source) -> Iterator[Document]:
    element, closed = 0, False

    def element_of(entry: tuple[int, str]) -> int:
        """Text between elements forms a group of its own."""
        nonlocal element, closed
        element += closed or bool(OPENING_TAG.match(entry[1]))
        closed = entry[1].strip() == "</doc>"
        return element

    for _, lines in groupby(lines_of(text), element_of):
        number, tag = next((entry for entry in lines if entry[1].strip()), (0, ""))
        if not tag:
            continue
        document_id = source.id_at(number)
        try:
            if not OPENING_TAG.match(require_storable(tag)):
                raise ShemError('expected <doc id="..." title="...">.')
            given, title = _ID.search(tag), _TITLE.search(tag)
            document_id = given[1] if given and given[1] else document_id
            body = require_storable(joined(line for _, line in lines)).rstrip()  # noqa: B031
            if not body.endswith("</doc>"):
                raise ShemError("this article has no </doc>, so it may be cut short.")
            yield Document(document_id, article_text(body.removesuffix("</doc>"), title[1] if title else ""))
        except ValueError as error:
            yield source.broken(document_id, f"line {number}", error)
