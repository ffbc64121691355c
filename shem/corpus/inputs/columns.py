"""Finds the columns that hold texts, ids and events, however their names are spelt."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from functools import lru_cache

from shem.corpus.inputs.document import Reading
from shem.errors import ShemError

EVENT_FIELDS = ("verb", "subject", "object", "modifier", "frame", "negated")
POSITION_COLUMNS = ("span_start", "span_end", "sentence_number")
DOCUMENT_COLUMNS = ("document_id", "doc_id", "docid", "story_id", "storyid", "document", "doc", "story")
CHAIN_COLUMNS = ("chain_id", "chainid", "chain")
_ID_COLUMNS = (
    "id",
    *(name for name in DOCUMENT_COLUMNS if name.endswith("id")),
    "article_id",
    "text_id",
    "review_id",
)
_TEXT_COLUMN = re.compile(
    r"(.*_)?(text|body|content|article|story|document|passage|paragraph|sentence|abstract|review|narrative)s?"
)
_EVENT_ALIASES = {
    alias: field
    for field, aliases in {
        "verb": "predicate",
        "subject": "subj nsubj",
        "object": "obj dobj direct_object",
        "modifier": "preposition prep mod",
        "frame": "frame_name",
        "negated": "negation",
    }.items()
    for alias in aliases.split()
}


@lru_cache(maxsize=10_000)
def column_key(name: str) -> str:
    """ "Doc ID" and "doc_id" are one column."""
    return "_".join(re.findall(r"[^\W_]+", name.lower())) or name.strip()


def first_present(names: Collection[str], columns: Collection[str]) -> str | None:
    return next((name for name in names if name in columns), None)


def _listed(columns: Collection[str]) -> str:
    return ", ".join(repr(name[:40]) for name in list(columns)[:30] if name) or "none"


def named_column(name: str, option: str, columns: Collection[str]) -> str:
    if column_key(name) not in columns:
        guess = "".join(
            f" Did you mean {near!r}?" for near in get_close_matches(column_key(name), columns, 1)
        )
        raise ShemError(f"{option} {name!r} is not among the columns: {_listed(columns)}.{guess}")
    return column_key(name)


def text_candidates(columns: Collection[str], reading: Reading) -> list[str]:
    wanted = column_key(reading.text_column or "text")
    if wanted in columns:
        return [wanted]
    taken = column_key(reading.id_column or "")
    return [name for name in columns if name != taken and _TEXT_COLUMN.fullmatch(name)]


def text_column(columns: Collection[str], reading: Reading) -> str:
    if reading.text_column:
        return named_column(reading.text_column, "--text-column", columns)
    match text_candidates(columns, reading):
        case [only]:
            return only
        case []:
            raise ShemError(
                f'found no "text", "events", or "verb" and "subject" among the columns: {_listed(columns)}. '
                "Name the text's column with --text-column."
            )
        case several:
            raise ShemError(f"the text could be in any of {_listed(several)}. Choose with --text-column.")


def id_column(columns: Collection[str], reading: Reading) -> str | None:
    if reading.id_column:
        return named_column(reading.id_column, "--id-column", columns)
    return first_present(_ID_COLUMNS, columns)


def event_columns(columns: Collection[str], reading: Reading) -> dict[str, str]:
    """The column of each event field if a row is one event, and otherwise nothing."""
    found = {field: name for name in columns if (field := _EVENT_ALIASES.get(name))}
    found |= {field: field for field in EVENT_FIELDS if field in columns}
    if reading.text_column or "verb" not in found or not found.keys() - {"verb", "negated"}:
        return {}
    return found


def needed_columns(columns: Collection[str], reading: Reading) -> list[str]:
    """Those that a table's rows are read from. A table that lacks any is refused once, not in every row."""
    ids = id_column(columns, reading)
    if found := event_columns(columns, reading):
        for field in (field for field in EVENT_FIELDS if field not in found):
            for name in get_close_matches(field, set(columns) - set(found.values()), n=1, cutoff=0.9):
                raise ShemError(f"the column {name!r} looks like {field!r}. Rename it.")
        wanted = [*found.values(), *POSITION_COLUMNS, *DOCUMENT_COLUMNS, *CHAIN_COLUMNS]
        wanted += [name for name in columns if name.endswith("_id")]
    elif "events" in columns and not reading.text_column:
        wanted = ["events", *text_candidates(columns, reading)]
    else:
        wanted = [text_column(columns, reading), "title", "url"]
    needed = [name for name in columns if name in (*wanted, ids, "split")]
    for name in (name for name in needed if needed.count(name) > 1):
        raise ShemError(f"two columns are named {name!r}. Rename one.")
    return needed
