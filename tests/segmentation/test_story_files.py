import csv
import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shem import ShemError
from shem.segmentation import Stream, analyse, read_stream
from shem.segmentation.cells import number
from shem.segmentation.timing import aligned

UNITS, TIMES = ["Ann woke, late.", "She ran."], [[1.5, 3], [4, 62.25]]


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_stream(tmp_path / name, **options)

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'start,end,text\n1.5,3,"Ann woke, late."\n4,62.25,She ran.\n'),
        (
            "a.csv",
            "\ufeffMy story;;\r\n\r\nStart (s);End (s);TEXT\r\n"
            "1,5;3;Ann woke, late.\r\n;;\r\n4;62,25;She ran.",
        ),
        ("a.tsv", "clause\tonset_ms\toffset_ms\nAnn woke, late.\t1500\t3000\nShe ran.\t4000\t62250\n"),
        ("a.txt", "id\tstart\tend\ttext\n1\t0:01.5\t0:03\tAnn woke, late.\n2\t0:04\t1:02.25\tShe ran.\n"),
        ("a.csv", 'word,onset,offset\nAnn,1.5,2\n"woke,",2,2.5\nlate.,2.5,3\nShe,4,5\nran.,5,62.25\n'),
        (
            "a.srt",
            "1\n00:00:01,500 --> 00:00:02,000\n<i>Ann</i>\nwoke,\n\n2\n"
            "00:00:02,000 --> 00:00:03,000\nlate.\n\n3\n00:00:04,000 --> 00:01:02,250\nShe ran.\n",
        ),
        (
            "a.vtt",
            "WEBVTT\n\nfirst\n00:01.500 --> 00:03.000 align:start\n<v Al>Ann woke, late.\n\n"
            "NOTE no speech\n\n00:04.000 --> 01:02.250\nShe ran.",
        ),
        (
            "a.srt",
            "1\n0:01,5 --> 0:03\nAnn woke, late.\n\n2\n0:04 --> 1:02,25\nShe ran.\n".replace("\n", "\r\r\n"),
        ),
        (
            "a.vtt",
            "WEBVTT\n\n00:01.500 --> 00:03.000\n \nAnn<00:00:02.000><c> woke, late.</c>\n\n"
            "00:03.000 --> 00:03.010\n"
            "Ann woke, late.\n \n\n00:04.000 --> 01:02.250\nAnn woke, late.\nShe<00:00:05.000><c> ran.</c>\n",
        ),
        (
            "a.json",
            json.dumps(
                {
                    "task": "transcribe",
                    "segments": [
                        {"start": a, "end": b, "text": t} for t, (a, b) in zip(UNITS, TIMES, strict=True)
                    ],
                }
            ),
        ),
    ],
)
def test_every_form_of_a_transcript_reads_alike(read, name, content):
    stream = read(name, content)
    assert stream.units == UNITS and stream.times.tolist() == TIMES


@pytest.mark.parametrize(
    "content", ["1,2.5\n3,4\n", "x;y\n1;2,5\n3;4\n", ",0,1\n0,1,2.5\n1,3,4\n", "id,a,b\n7,1,2.5\n8,3,4"]
)
def test_tables_of_numbers(read, content):
    assert read("a.csv", content).vectors.tolist() == [[1, 2.5], [3, 4]]


def test_ratings_are_found_by_name(read):
    stream = read(
        "a.csv", "Goal,clause,new-agent,protagonist,location,Time,causal:no_cause\n1,Hi,0,,no,YES,0\n"
    )
    assert stream.ratings.tolist() == [[0, 0, 0, 1, 1, 0]] and stream.times is None


def test_ratings_without_text_go_to_the_tree(read):
    stream = read("a.csv", "new agent,protagonist,location,time,goal,cause\n0,0,0,0,0,0\n0,0,1,1,0,0\n")
    assert analyse(stream).segments[1].reason == "location, time"
    with pytest.raises(ShemError, match="not ratings"):
        analyse(stream, "combined")


def saved(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "start,text\n1,A b\nsoon,C d\n", "a.csv, line 3: expected a number"),
        ("a.csv", 'start,text\n"1,250",A b\n', "line 2: 1,250 may be 1250 or 1.250"),
        ("a.csv", "start,text\n1,A, b\n", "line 2: expected 2 cells"),
        ("a.csv", "x,y\n1,2\nnan,3\n", "line 3: expected a number"),
        ("a.csv", "who,what\nAl,ran off\n", "--text-column"),
        ("a.csv", "text,agent,goal,cause,location\nA b,2,0,0,0\n", "line 2: expected 0 or 1"),
        ("a.srt", "1\n00:00:01,000 --> later\nHi\n", "line 2: expected a number"),
        ("a.npy", saved(np.array([[1.0], [np.nan]])), "a.npy: Row 1 .* NaN"),
        ("a.npy", saved(np.array([{}])), "not a whole NumPy array"),
    ],
)
def test_bad_files_are_named(read, name, content, message):
    with pytest.raises(ShemError, match=message):
        read(name, content)


def test_times_carry_over_from_a_long_transcript_that_differs():
    words = [f"w{n}" for n in np.random.default_rng(0).integers(300, size=2500)]
    story = Stream.of_rows([" ".join(words[at : at + 10]).title() + "." for at in range(0, 2500, 10)])
    heard = [(word if n % 7 else "um", n) for n, word in enumerate(words) if n % 50 != 25]
    timed = Stream.of_rows([word for word, _ in heard]).with_times([n for _, n in heard])
    assert aligned(story, timed).times[:, 0] == pytest.approx(np.arange(0, 2500, 10), abs=1)
    with pytest.raises(ShemError, match="only 0 of the story's 2 words"):
        aligned(Stream.of_text("Something else."), timed)


@given(st.integers(0, 10**8))
def test_a_time_reads_alike_in_every_spelling(hundredths):
    seconds = hundredths / 100
    grouped, clock = (
        f"{seconds:,.2f}",
        f"{int(seconds // 3600)}:{int(seconds // 60 % 60):02}:{seconds % 60:05.2f}",
    )
    spellings = (
        str(seconds),
        grouped,
        grouped.translate(str.maketrans(",.", ".,")),
        clock,
        clock.replace(".", ","),
    )
    assert list(map(number, spellings)) == pytest.approx([seconds] * 5)


@given(
    st.lists(st.from_regex(r'[A-Z][a-z,;"]{0,5} [a-z.]{1,5}', fullmatch=True), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
)
def test_any_rows_survive_a_table(tmp_path_factory, rows, separator):
    with (path := tmp_path_factory.getbasetemp() / "rows.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("start", "text"), *enumerate(rows)])
    assert read_stream(path).units == rows


def test_short_turns_of_a_dialogue_stay_rows(read):
    turns = ["Yeah.", "Okay.", "We went out. It was shut.", "Right.", "Mhm."]
    assert list(read("a.csv", "speaker,text\n" + "".join(f"A,{turn}\n" for turn in turns)).units) == turns


@pytest.mark.parametrize(("last", "units"), [("Total,6.5", 3), ("Total,3.5", 4), ("total,6.5", 4)])
def test_a_row_of_totals_is_no_part_of_the_story(tmp_path, last, units):
    (path := tmp_path / "a.csv").write_text(f"clause,onset\nAl came,1\nhe sat,2.5\nhe paid the,3\n{last}\n")
    assert len(read_stream(path)) == units


@pytest.mark.parametrize(
    "turn",
    [
        "[00:00:{time}] {name}:\t{words}\n",
        "0:{time} {words}\n",
        "[00:{time}.000 --> 00:59.000] {words}\n",
        "{name} (0:{time}): {words}\n",
        "{name}  0:{time}\n{words}\n\n",
        "00:00:{time}.000 --> 00:00:{time}.900\n{name}: {words}\n\n",
    ],
)
def test_a_transcripts_times_are_read_and_its_speakers_left_out(tmp_path, turn):
    said = ["What happened?", "I woke at 7:30.", "Then I left."]
    turns = zip(["05", "10", "25"], ["Interviewer", "Zoë Müller", "Zoë Müller"], said, strict=True)
    typed = "".join(turn.format(time=time, name=name, words=words) for time, name, words in turns)
    (path := tmp_path / "talk.txt").write_text(f"Interview 3\n\n{typed}", encoding="utf-8")
    stream = read_stream(path)
    assert stream.units == said and stream.times[:, 0].tolist() == [5, 10, 25]


@pytest.mark.parametrize(
    "text",
    [
        "He read from his book:\n[9:15] Boat seen.\n[9:40] Boat left.\n[9:55] Fog came.",
        "I woke at 6:30\nI ate at 7:15\nI left at 8:00\nThe bus was late.",
        "1:10 He went.\n1:11 He came.\n1:12 He sat.",
        "[1:10 PM] He went.\n[1:11 PM] He came.\n[1:12 PM] He sat.",
        "[11:30] He went.\n[12:15] He came.\n[1:05] He sat.",
    ],
)
def test_prose_with_times_in_it_is_kept_whole(tmp_path, text):
    (path := tmp_path / "a.txt").write_text(text)
    assert read_stream(path).text == text


def test_narration_is_no_speaker(tmp_path):
    cues = ["She said: go.", "He answered: never.", "They left."]
    (path := tmp_path / "a.srt").write_text(
        "".join(f"0:0{n} --> 0:0{n}.9\n{cue}\n\n" for n, cue in enumerate(cues))
    )
    assert read_stream(path).units == cues
