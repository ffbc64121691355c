import pytest

from shem import ShemError
from shem.corpus.lexicon import read_lexicon


@pytest.mark.parametrize(
    "content",
    [
        "buy,Trade\ngive up,End\n",
        "Frame,Verb\nTrade,buy\nEnd,give up",
        'My frames\r\n\r\n"Bought";"Trade"\r\n;\r\ngave up; End',
        'id,verb,note,frame\n1,buy,"two\nlines",Trade\n2,give up,,End',
        "buy\tTrade\t\ngive_up\tEnd",
    ],
)
def test_a_lexicon_as_people_save_it(tmp_path, content):
    (tmp_path / "verbs.csv").write_bytes(content.encode("utf-8-sig"))
    assert read_lexicon(tmp_path / "verbs.csv") == {"buy": "Trade", "give up": "End"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("buy,Trade\nsell", "line 2: expected"),
        ("buy,A\nbought,B", "line 2: 'buy' already"),
        ("buy Trade", "no row"),
    ],
)
def test_a_bad_lexicon_is_refused(tmp_path, content, message):
    (tmp_path / "verbs.csv").write_text(content)
    with pytest.raises(ShemError, match=message):
        read_lexicon(tmp_path / "verbs.csv")
