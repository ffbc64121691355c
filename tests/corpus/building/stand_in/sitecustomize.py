"""On the path of a worker process, this swaps its extractor for an instant one that obeys the text.

Each sentence is one event. RAISE raises, DIE kills the process, and HOLD waits while the folder
$SHEM_TEST_GATE exists, leaving there a file named for the process and holding its parent's id.
"""

import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path


def extract_sections(parts, lexicon=None):
    if cause := os.environ.get("SHEM_TEST_BROKEN"):
        raise shem.ShemError(cause)
    found = []
    for _, text in parts:
        if "RAISE" in text:
            raise RuntimeError("a bad sentence")
        if "DIE" in text:
            os.kill(os.getpid(), signal.SIGKILL)
        if "HOLD" in text:
            gate = Path(os.environ["SHEM_TEST_GATE"])
            with suppress(FileNotFoundError):
                (gate / str(os.getpid())).symlink_to(str(os.getppid()))
            while gate.exists():
                time.sleep(0.02)
        sentences = [words for sentence in text.split(".")[:-1] if len(words := sentence.split()) > 1]
        events = [
            shem.Event(verb, subject, frame=(lexicon or {}).get(verb), sentence=number)
            for number, (subject, verb, *_) in enumerate(sentences)
        ]
        found.append(shem.extraction.Extracted(events, len(events)))
    return found


if "shem.corpus.building.child" in sys.orig_argv:
    import shem.extraction

    shem.extraction.extract_sections = extract_sections
    sys.modules["thinc"] = sys.modules["thinc.compat"] = sys
