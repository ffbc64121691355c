import numpy as np
import pytest
import torch

import shem
from shem import ShemError, tasks
from shem.cognition.prednet import task
from shem.nn.runtime import seeded


@pytest.fixture(scope="module")
def pictures():
    with seeded(5):
        shots = torch.cat([task.Worlds(1, 48).shot(length)[0] for length in (20, 15, 25)])
    return np.ascontiguousarray((255 * shots[:, :, :38]).byte().numpy())


def test_a_film_is_cut_into_its_shots_with_their_times(tmp_path, pictures, write_film):
    film = write_film(tmp_path / "part 1: café.MP4", pictures)
    found = shem.segment(film)
    assert [(part.start, part.end) for part in found] == [(0, 20), (20, 35), (35, 60)]
    assert [part.end_time for part in found] == pytest.approx([2, 3.5, 6])
    assert tasks.evaluate_boundaries(film, [24, 39])[0].value("prednet", "F1") == 1


@pytest.mark.parametrize("length", [1, 3, 30])
def test_a_still_picture_has_no_cut(tmp_path, pictures, length, write_film):
    assert len(shem.segment(write_film(tmp_path / "still.mp4", pictures[[0] * length]))) == 1


@pytest.mark.parametrize(("suffix", "container"), [("mp4", "mp4"), ("mkv", "matroska"), ("avi", "avi")])
def test_what_is_no_whole_film_is_refused(tmp_path, pictures, suffix, container, write_film):
    whole = write_film(film := tmp_path / f"film.{suffix}", pictures, container).read_bytes()
    assert shem.segment(film)[-1].end_time == pytest.approx(6)
    for content in b"", b"words", whole[: len(whole) // 2]:
        film.write_bytes(content)
        with pytest.raises(ShemError, match=r"Cannot read .* as a video"):
            shem.segment(film)
