"""The counts that an extraction reports."""

from collections import Counter
from dataclasses import dataclass

import pyarrow as pa

from shem.corpus.storage import count_events


@dataclass
class Summary:
    """`documents` were read, and `broken` records could not be. Of the documents, the `failed` ones
    raised an error or killed their worker, and the `empty` ones gave no event: they had `no_text`,
    were mostly in an `other_script`, or had `no_event` to find.
    """

    documents: int = 0
    words: int = 0
    events: int = 0
    empty: int = 0
    no_text: int = 0
    no_event: int = 0
    other_script: int = 0
    broken: int = 0
    failed: int = 0
    shards: int = 0
    shards_reused: int = 0
    seconds: float = 0.0

    def add_shard(self, documents: pa.Table) -> None:
        skipped = Counter(documents["skipped"].drop_null().to_pylist())
        for reason, count in skipped.items():
            setattr(self, reason, getattr(self, reason) + count)
        self.documents += len(documents) - skipped["broken"]
        self.words += sum(documents["words"].to_pylist())
        self.events += count_events(documents)
        self.empty = self.no_text + self.no_event + self.other_script
        self.shards += 1

    def why_no_events(self) -> str:
        causes = {
            "documents had no text": self.no_text,
            "documents had no English clause with a participant": self.no_event,
            "documents were mostly in another script": self.other_script,
            "documents failed": self.failed,
            "records could not be read": self.broken,
        }
        return ", ".join(f"{n:,} {cause}" for cause, n in causes.items() if n) or "the input has no documents"
