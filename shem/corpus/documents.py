"""Reads the documents in users' files and datasets. Each format has a reader in `inputs`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from shem.corpus.inputs.document import Document, Reading
from shem.corpus.inputs.listing import list_inputs
from shem.errors import ShemError
from shem.files.reading import StrPath

__all__ = ["Document", "Reading", "read_documents"]


def read_documents(inputs: Sequence[StrPath], reading: Reading = Reading()) -> Iterator[Document]:  # noqa: B008
    """The documents in files, folders, standard input ("-") or hub datasets ("hf:NAME"), in order.

    An input that does not exist is refused before any is read. After that, whatever cannot be read
    gives a document with an `error`.
    """
    for source, read, split in list_inputs(inputs, reading):
        try:
            for document in read(source):
                yield replace(document, split=split) if split else document
        except ShemError as error:
            yield Document(source.name, error=str(error))
