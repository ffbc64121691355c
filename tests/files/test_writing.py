from pathlib import Path

import pytest

from shem import ShemError
from shem.files.writing import require_new, require_vacant, staged, write_csv


def test_a_file_that_appears_meanwhile_is_not_replaced(tmp_path):
    with pytest.raises(ShemError, match="already exists"), staged(path := tmp_path / "a", new=True) as draft:
        draft.write_text("ours")
        path.write_text("theirs")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["theirs"]


@pytest.mark.parametrize("check", [require_new, require_vacant])
def test_a_place_that_cannot_be_written_is_refused_before_any_work(tmp_path, check):
    (tmp_path / "file").touch()
    with pytest.raises(ShemError, match="Cannot write in"):
        check(tmp_path / "file/folder/output")


def test_a_folder_that_cannot_be_replaced_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "is_mount", lambda path: path == tmp_path)
    require_vacant(tmp_path, in_place=True)
    with pytest.raises(ShemError, match="mount point"):
        require_vacant(tmp_path)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ShemError, match="not the current one"):
        require_vacant(Path())


def test_text_is_no_formula_and_a_number_stays_one(tmp_path):
    write_csv(tmp_path / "a.csv", ["a", "b", "c"], [["=1+1", "-x", -1]])
    assert (tmp_path / "a.csv").read_text().splitlines() == ["a,b,c", "'=1+1,'-x,-1"]
