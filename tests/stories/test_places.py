import pytest

import shem
from shem import BLANK, Event
from shem.stories.story import Story


def read(text):
    return Story(text, shem.extract(text))


def test_marks_among_ready_made_events():
    a, b, mark = Event("come"), Event("go"), Event(BLANK)
    story = Story(None, [mark, a, mark, mark, b, mark])
    assert story.events == [a, b]
    assert story.marks == [(0, None, 1), (1, None, 1), (1, None, 1), (2, None, 1)]


@pytest.mark.parser
@pytest.mark.parametrize(
    ("text", "positions"),
    [
        ("[?] Al came. [?][?] He left. [?]", [0, 1, 1, 2]),
        ("Zofia stole the jewels, [?] and fled the city.", [1]),
        ("The man who stole the jewels [?] fled the city.", [1]),
        ("The police arrested, [?] and later charged the thief.", [1]),
        ("The cook, who bought fish, [?] cooked dinner.", [1]),
        ("She co-wrote a book [?] and founded a firm [?] and founded a school.", [1, 2]),
    ],
)
def test_verbs_place_the_marks(text, positions):
    marks = read(text).marks
    assert [mark.position for mark in marks] == positions
    assert all(text.startswith(BLANK, mark.offset) for mark in marks)


@pytest.mark.parser
@pytest.mark.parametrize(
    "divided",
    [
        "|Al fell ill in May. |After Dr. Li's visit, he left the ward for good.|\n",
        'A Title\n\n|She called the "police!" |The thief dropped the bag, |ran home |and hid the jewels|',
        "|The man who stole the jewels |was arrested.|",
    ],
)
def test_a_found_gap_is_where_a_writer_would_mark_it(divided):
    story = read(text := divided.replace("|", ""))
    offsets = [story.offset(at) for at in range(len(story.events) + 1)]
    assert "|".join(text[a:b] for a, b in zip([0, *offsets], [*offsets, None], strict=True)) == divided
