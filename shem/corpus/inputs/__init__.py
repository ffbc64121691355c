"""A reader for each input format. `shem.corpus.documents` is the way in."""
