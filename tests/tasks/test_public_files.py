import pytest
from hypothesis import given
from hypothesis import strategies as st

from shem import Event, ShemError
from shem.tasks.readers.cloze import read_cloze
from shem.tasks.readers.similarity import read_similarity

INVERSE = "fell bill _NULL_ _NULL_ <TUP> went he clinic to <DIST> sold they car _NULL_\n"
CHOICE = "bill|fell|ill\nHOLDOUT_SEP\n\nhe|went to|clinic\nNEG_SEP\nthey|sold|car\nDOC_SEP\n"
CANDIDATES = [[Event("go", "he", "clinic", "to")], [Event("sell", "they", "car")]]


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "data.txt").write_bytes(text.encode(encoding))
        return tmp_path / "data.txt"

    return save


def test_inverse_cloze(saved):
    kind, (item,) = read_cloze(saved(INVERSE))
    assert (kind, item.context, item.candidates) == ("inverse", [Event("fall", "bill")], CANDIDATES)


@pytest.mark.parametrize(
    "text", [CHOICE * 2, (CHOICE * 2).removesuffix("DOC_SEP\n"), (CHOICE * 2).replace("\n", "\r\n")]
)
def test_multiple_choice_with_or_without_its_last_separator(saved, text):
    kind, items = read_cloze(saved(text, "utf-16"))
    assert (kind, [item.candidates for item in items]) == ("multiple-choice", [CANDIDATES] * 2)


@pytest.mark.parametrize(
    "line",
    [
        "a | buy | b | c | sell | d | 1.5",
        "a|buy|b|c|sell|d|1,5|",
        "a\tbuy\tb\tc\tsell\td\t1.5",
        'a,buy,"b",c,sell,d,"1,5"',
        "My pairs;;;;;;\nSubject;Verb;Object;Subject;Verb;Object;Rating\na;buy;b;c;sell;d;1,5",
        "Score,Verb 1,Verb 2,Subject 1,Subject 2,Object 2,Object 1,id\n1.5,buy,sell,a,c,d,b,7",
        "s1,v1,o1,s2,v2,o2,mean\na,buy,b,c,sell,d,1.5",
    ],
)
def test_rated_pairs(saved, line):
    (item,) = read_similarity(saved(f"\n{line}\n\n", "utf-8-sig"))
    assert (item.events, item.rating) == ([("a", "buy", "b"), ("c", "sell", "d")], 1.5)


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_cloze, INVERSE + INVERSE.replace("clinic ", ""), "line 2: expected 'verb subject"),
        (read_cloze, CHOICE.replace("NEG_SEP\n", ""), "line 6: expected NEG_SEP"),
        (read_cloze, "\n", "empty"),
        (read_similarity, "a|b|c|d|e|f|1\n" + "a|b|c|" * 3 + "a|b|c", "line 2: expected 7 fields"),
        (read_similarity, "a|b|c|d|e|f|1\na|b|c|d|e|f|nan", "line 2: expected a number"),
        (read_similarity, "text1,text2,score,label\na,b,1,0", "line 1: expected two events and one column"),
        (read_similarity, "a b,c d,1", "line 1: .* need a header"),
        (read_similarity, 'text1,text2,score\n"a\nb",c,1\n,,1', "line 4: a text is empty"),
        (read_similarity, "text1,text2,score", "no pairs"),
        (read_similarity, "a||c|d|e|f|1", "line 1: An event needs a verb"),
    ],
)
def test_bad_lines_are_named(saved, reader, text, message):
    with pytest.raises(ShemError, match=message):
        reader(saved(text))


words = st.text("abcxyzé", min_size=1, max_size=6)
chains = st.lists(st.tuples(words, words), min_size=2, max_size=4)


@given(chains=st.lists(chains, min_size=2, max_size=4), space=st.sampled_from([" ", "  ", "\t"]))
def test_written_chains_read_back(tmp_path_factory, chains, space):
    path = tmp_path_factory.getbasetemp() / "fuzz.txt"
    line = " <DIST> ".join(" <TUP> ".join(f"saw {a} {b} _NULL_" for a, b in chain) for chain in chains)
    path.write_text(line.replace(" ", space), encoding="utf-8")
    _, (item,) = read_cloze(path)
    read = [item.context + item.candidates[0], *item.candidates[1:]]
    assert [[(event.subject, event.object) for event in chain] for chain in read] == chains


@given(
    order=st.permutations(range(7)),
    mark=st.sampled_from(",;\t|"),
    cells=st.lists(words, min_size=4, max_size=4),
)
def test_rated_columns_read_back_in_any_order(tmp_path_factory, order, mark, cells):
    path, (a, b, c, d) = tmp_path_factory.getbasetemp() / "pairs.csv", cells
    rows = (
        ["Subject 1", "Verb 1", "Object 1", "Subject 2", "Verb 2", "Object 2", "Rating"],
        [a, "buy", b, c, "sell", d, "2"],
    )
    path.write_text("\n".join(mark.join(row[place] for place in order) for row in rows), encoding="utf-8")
    assert read_similarity(path) == [("line 2", [(a, "buy", b), (c, "sell", d)], 2)]
