"""Worker processes for counting, where threads would only take turns at the GIL."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from inspector.corpus.reading import Corpus
from inspector.engine.stages.pre_tokenizers import Split
from inspector.errors import InspectorError
from inspector.parallel import CORES
from inspector.processes import serve_parent
from inspector.progress import Work
from inspector.training.options import Options
from inspector.training.run import train_in_steps

_MAX_WORKERS = 32


def _stays_in_numpy(options: Options) -> bool:
    """Say whether splitting needs only numpy, which releases the GIL. The named patterns are written in it."""
    stages = options.splitter_stages
    has_own_pattern = any(
        isinstance(stage, Split) and not stage.pattern.name for stage in stages.pre_tokenizers
    )
    return not stages.normalizers and not has_own_pattern


def train_on_all_cores(corpus: Corpus, options: Options) -> Work[None]:
    """Like `train_in_steps`, but count in worker processes where that is quicker.

    It is for the window and the command only: a worker imports the main script, and a user's may not be
    safe to import.
    """
    if _stays_in_numpy(options) or CORES == 1 or not corpus.sources or corpus.scheduler:
        yield from train_in_steps(corpus, options)
        return
    with ProcessPoolExecutor(
        max_workers=min(CORES, _MAX_WORKERS),
        mp_context=multiprocessing.get_context("spawn"),
        initializer=serve_parent,
    ) as executor:
        try:
            yield from train_in_steps(corpus, options, executor)
        except BrokenProcessPool:
            raise InspectorError(
                "A process that was counting the corpus was stopped, perhaps for lack of memory. "
                "Set a memory limit, and train again."
            ) from None
