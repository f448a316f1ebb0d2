"""The output folder: refuse it before any work, keep other runs out of it, and fill it only with a whole model."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hf_relx.corpora.outputs import refuse_overwriting_input
from hf_relx.data.atomic import exclusive
from hf_relx.data.errors import InputError
from hf_relx.data.processes import is_main_process
from hf_relx.data.results import RunResults
from hf_relx.features.featurizer import Featurizer
from hf_relx.hub.card import write_card
from hf_relx.hub.files import CODE_FOLDER, CONFIG_FILE, RESULTS_FILE, model_files, move_model
from hf_relx.models.base import RelxModel
from hf_relx.training.checkpoints import FOLDER, RUN_STATE, writing_to


def is_finished(folder: Path) -> bool:
    config = folder / CONFIG_FILE
    return config.is_file() and b'"model_type": "relx-' in config.read_bytes()


@contextmanager
def claimed(folder: Path, inputs: Iterable[Path], *, overwrite: bool) -> Iterator[None]:
    """Check the folder and hold it for one run. A run that leaves nothing in a new folder does not leave the folder."""
    refuse_overwriting_input(folder, inputs)
    if not is_main_process():
        _check_contents(folder, overwrite=overwrite)
        yield
        return
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
    try:
        with exclusive(folder / ".training.lock", folder):
            _check_contents(folder, overwrite=overwrite)
            yield
    finally:
        for path in created:
            with suppress(OSError):
                path.rmdir()


def save_model(folder: Path, model: RelxModel, featurizer: Featurizer, results: RunResults) -> None:
    """Everything is written aside first."""
    staging = folder / FOLDER / "finishing"
    shutil.rmtree(staging, ignore_errors=True)
    with writing_to(folder):
        model.save_pretrained(staging)
        (staging / RESULTS_FILE).write_text(json.dumps(results, indent=2) + "\n", encoding="utf-8")
        write_card(staging, featurizer, results, name=results["repository"] or folder.resolve().name)
    move_model(staging, folder)
    shutil.rmtree(folder / FOLDER)


def _check_contents(folder: Path, *, overwrite: bool) -> None:
    if is_finished(folder) and not overwrite:
        raise InputError(f"{folder} already holds a model; choose another output_dir, or pass --overwrite")
    in_the_way = [path for path in (folder / FOLDER).glob("*") if not RUN_STATE.fullmatch(path.name)]
    if not (is_finished(folder) or (folder / FOLDER / "finishing").exists()):
        in_the_way += [*model_files(folder), *(folder / CODE_FOLDER).glob("*.py")]
    if in_the_way:
        raise InputError(f"{in_the_way[0]} is not from a training run and would be lost; choose another output_dir")
