"""JSON Lines, and JSON arrays of any size."""

import json
import re
from collections.abc import Iterator
from itertools import count
from typing import Any, TextIO

from shem.corpus.inputs.columns import column_key
from shem.corpus.inputs.document import Row
from shem.files.reading import MAX_CHARACTERS, TOO_LONG, filled_lines, require_storable

_CHUNK = 1 << 20
_LOOKAHEAD = 1000
_BETWEEN_ITEMS = re.compile(r"[\s,]*")
_OPENING_KEY = re.compile(r'\{\s*("[^"\\\n]{1,100}")\s*:')
_decode = json.JSONDecoder().raw_decode


def _row(number: int, place: str, value: Any) -> Row:
    if not isinstance(value, dict):
        return Row(number, place, {}, 'expected a JSON object such as {"id": 1, "text": "..."}.')
    return Row(number, place, {column_key(key): field for key, field in value.items()})


def line_rows(text: TextIO) -> Iterator[Row]:
    for number, line in filled_lines(text):
        place = f"line {number}"
        try:
            yield _row(number, place, json.loads(require_storable(line).removeprefix("\ufeff")))
        except json.JSONDecodeError as error:
            yield Row(
                number,
                place,
                {},
                f"not one JSON object on a line ({error.msg.removesuffix(' at')} at column {error.colno}).",
            )
        except (ValueError, RecursionError) as error:
            yield Row(number, place, {}, error)


class _Window:
    """The part of a file around the item being read."""

    def __init__(self, text: TextIO) -> None:
        self._text = text
        self.content, self.at, self.line = "", 0, 1

    def move(self, to: int) -> None:
        self.line += self.content.count("\n", self.at, to)
        self.at = to

    def extend(self) -> bool:
        """Doubles, so that a long item is parsed only a few times."""
        held = len(self.content) - self.at
        if more := self._text.read(max(_CHUNK, min(held, MAX_CHARACTERS - held))):
            self.content, self.at = self.content[self.at :] + more, 0
        return bool(more)

    def next_character(self) -> str:
        """The first after any commas and spaces, or "" at the end."""
        while True:
            self.move(_BETWEEN_ITEMS.match(self.content, self.at).end())  # type: ignore[union-attr]
            if len(self.content) - self.at > _LOOKAHEAD or not self.extend():
                return self.content[self.at : self.at + 1]

    def value(self) -> tuple[Any, int]:
        """The value that starts here, and where it ends."""
        while True:
            try:
                return _decode(self.content, self.at)
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or len(self.content) - error.pos < _LOOKAHEAD
                if cut and len(self.content) - self.at > MAX_CHARACTERS:
                    raise ValueError(TOO_LONG) from error
                if not (cut and self.extend()):
                    raise ValueError(f"not JSON ({error.msg}).") from error

    def skip_to(self, pattern: re.Pattern[str]) -> bool:
        self.move(self.at + 1)
        while not (found := pattern.search(self.content, self.at)):
            self.move(max(self.at, len(self.content) - _LOOKAHEAD))
            if not self.extend():
                return False
        self.move(found.start())
        return True


def array_rows(text: TextIO) -> Iterator[Row]:
    """The items of an array, or objects that each take many lines."""
    window, in_array = _Window(text), False
    keys: set[str] = set()
    for number in count(1):
        while (character := window.next_character()) == "[]"[in_array]:
            in_array = not in_array
            window.move(window.at + 1)
        place = f"line {window.line} (item {number})"
        if not character:
            if in_array:
                yield Row(number, place, {}, "the file ends before its array does.")
            return
        if len(keys) < 20 and (opening := _OPENING_KEY.match(window.content, window.at)):
            keys.add(opening[1])
        try:
            value, end = window.value()
        except (ValueError, RecursionError) as error:
            yield Row(number, place, {}, error)
            # Brackets and quotes cannot be trusted now, so look for an object that opens as an item does.
            if not window.skip_to(re.compile(rf"\{{\s*({'|'.join(map(re.escape, keys))})")):
                return
        else:
            window.move(end)
            yield _row(number, place, value)
