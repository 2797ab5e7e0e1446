"""training.json: the settings and counts of a run. It has no dates or paths, so equal runs give equal files."""

from dataclasses import asdict

from inspector import files
from inspector.training.learned import Learned

VERSION = 1


def record(learned: Learned, size: int | None = None) -> bytes:
    census, merges = learned.census, learned.merges[: (size or learned.size) - learned.smallest_size]
    fields = {
        "version": VERSION,
        "options": asdict(learned.options),
        "vocab_size": learned.smallest_size + len(merges),
        "notes": [*census.notes, *filter(None, [learned.shortfall if size in (None, learned.size) else ""])],
        "files": census.files,
        "files_skipped": len(census.skipped),
        "distinct_pieces": census.distinct_pieces,
        "learned_from": asdict(census.learned_from),
        "held_out": asdict(census.held_out),
        "merge_counts": [merge.frequency for merge in merges],
        "merge_fired": [merge.fired for merge in merges],
        "merge_fired_held_out": [merge.fired_held_out for merge in merges],
    }
    return files.json_bytes(fields, indent=None)
