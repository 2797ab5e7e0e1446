"""Whether a run's result can be saved, asked before the run so that nobody waits for a refusal."""

from collections.abc import Iterable
from pathlib import Path

from inspector import outputs
from inspector.checkpoint import file_names
from inspector.checkpoint.saving.target import Target, target_for
from inspector.checkpoint.saving.tokenizer_files import Chooser
from inspector.errors import InspectorError
from inspector.formats import table
from inspector.formats.source import Folder
from inspector.training.options import Options
from inspector.training.result import TrainingResult

_USUAL_NAMES = (*table.USUAL_NAMES, *file_names.TOKENIZER_CONFIGS, file_names.TRAINING_RECORD)


def usual_files(folder: Path) -> list[Path]:
    """Return the files that saving a run in this folder may replace."""
    return [folder / name for name in _USUAL_NAMES]


def check_output(options: Options, folder: Path, *, format_id: str | None, inputs: Iterable[Path]) -> None:
    """Refuse a folder or a format that saving would refuse after the whole run."""
    if folder.exists() and not folder.is_dir():
        raise InspectorError(f"{folder} is a file. Give a folder for the output.")
    outputs.refuse_inputs(usual_files(folder), inputs)
    untrained = TrainingResult.before_any_run(options).checkpoint("")
    Chooser(untrained, None, target_for(untrained, folder, format_id)).choose()


def saving_warnings(options: Options) -> list[str]:
    """Warn if no usual format can hold the result. This is for a run whose output is not named yet.

    It is no refusal, because such a tokenizer can still be used.
    """
    if options.base:  # Trying would write out the whole of the old vocabulary, which can take seconds.
        return []
    untrained = TrainingResult.before_any_run(options).checkpoint("")
    empty_folder = Target(folder=Folder(Path(), {}), format=None)
    try:
        Chooser(untrained, None, empty_folder).choose()
    except InspectorError as refusal:
        return [f"This tokenizer can be trained and used, but not saved in a usual format. {refusal}"]
    return []
