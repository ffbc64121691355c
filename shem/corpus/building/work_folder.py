"""The hidden folder beside a corpus in the making, which keeps finished shards for the next run."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock

import pyarrow as pa
from filelock import FileLock, Timeout

from shem.errors import ShemError
from shem.files.writing import remove, staged

log = logging.getLogger(__name__)
_MARKER = "shem-extract-work"
_LOCK = "lock"


class WorkFolder:
    """`draft` is where the corpus is put together, from the start on each run."""

    def __init__(self, path: Path) -> None:
        self.draft = path / "corpus"
        self.reused = 0
        self._shards = path / "shards"
        self._shards.mkdir(exist_ok=True)
        remove(self.draft)
        self.draft.mkdir()
        # A file is named NUMBER-DIGEST. The number only serves to notice a change.
        self._earlier = {file.stem.partition("-")[2]: file for file in self._stored()}
        self._earlier_numbers = {file.stem.partition("-")[0] for file in self._earlier.values()}
        self._used: list[Path] = []
        self._counting = Lock()

    def _stored(self) -> Iterator[Path]:
        return self._shards.glob("[0-9]*.arrow")

    def can_resume(self) -> bool:
        return any(self._stored())

    def outcomes(self, number: int, digest: str, extract: Callable[[], pa.Table]) -> pa.Table:
        """A shard's stored outcomes, or else those of `extract`, stored. Several threads may call this."""
        file = self._earlier.get(digest, self._shards / f"{number:06}-{digest}.arrow")
        self._used.append(file)
        if digest in self._earlier:
            # A power cut can leave a file short, and then its shard is simply unfinished.
            with suppress(OSError, pa.ArrowException):
                rows = pa.ipc.open_file(file.read_bytes()).read_all()
                with self._counting:
                    self.reused += 1
                return rows
        else:
            self._notice_change(number)
        rows = extract()
        options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
        with (
            staged(file) as draft,
            draft.open("wb") as sink,
            pa.ipc.new_file(sink, rows.schema, options=options) as writer,
        ):
            writer.write_table(rows)
        return rows

    def _notice_change(self, number: int) -> None:
        with self._counting:
            if f"{number:06}" in self._earlier_numbers:
                self._earlier_numbers.clear()
                log.warning(
                    "The input, the settings or the extractor changed since the unfinished run. "
                    "The shards that this affects are extracted again."
                )

    def discard_this_run(self) -> None:
        """Keep only what other input left, so that one mistaken command does not cost it."""
        for file in self._used:
            file.unlink(missing_ok=True)

    def discard_all(self) -> None:
        remove(self._shards)


@contextmanager
def work_folder(corpus: Path) -> Iterator[WorkFolder]:
    """Hold the work folder against other runs. Afterwards it stays only if there is something to resume."""
    path = corpus.with_name(f".{corpus.name}.extracting")
    if path.exists() and not (path / _MARKER).exists() and (not path.is_dir() or any(path.iterdir())):
        raise ShemError(f"{path} is in the way, and shem did not make it. Move it, or choose another output.")
    path.mkdir(parents=True, exist_ok=True)
    (path / _MARKER).touch()
    try:
        held = FileLock(path / _LOCK).acquire(blocking=False)
    except Timeout as error:
        raise ShemError(f"Another run is extracting into {corpus}. Wait for it, or stop it.") from error
    with held:
        work = WorkFolder(path)
        try:
            yield work
        except KeyboardInterrupt:
            log.warning("Interrupted. The same command resumes.")
            raise
        except Exception:
            if work.can_resume():
                log.warning("Stopped. Finished shards are kept in %s, and the same command resumes.", path)
            raise
        finally:
            remove(work.draft)
            if not work.can_resume():
                work.discard_all()
                # The marker goes last, so that a run killed here still knows the folder for its own.
                with suppress(OSError):
                    (path / _LOCK).unlink()
                    (path / _MARKER).unlink()
                    path.rmdir()
