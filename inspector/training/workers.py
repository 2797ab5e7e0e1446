"""Worker processes for counting, where threads would only take turns at the GIL."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

from inspector.corpus.reading import Corpus
from inspector.engine.stages.pre_tokenizers import Split
from inspector.parallel import CORES
from inspector.processes import serve_parent
from inspector.progress import Work
from inspector.training.options import Options
from inspector.training.run import train_in_steps


def _stays_in_numpy(options: Options) -> bool:
    _, normalizers, stages = options.front
    by_pattern = any(isinstance(stage, Split) and not stage.pattern.name for stage in stages)
    return not (normalizers or by_pattern)


def train_on_all_cores(corpus: Corpus, options: Options) -> Work[None]:
    """`train_in_steps` for our own entry points. A user's script may not be safe to import in a worker."""
    if _stays_in_numpy(options) or CORES == 1 or not corpus.sources:
        yield from train_in_steps(corpus, options)
        return
    with ProcessPoolExecutor(min(CORES, 32), multiprocessing.get_context("spawn"), serve_parent) as executor:
        yield from train_in_steps(corpus, options, executor)
