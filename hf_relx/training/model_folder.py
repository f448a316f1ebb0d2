"""The output folder: refuse it before any work, and fill it only with a whole model."""

import json
import re
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hf_relx.corpora.outputs import refuse_overwriting_input
from hf_relx.data.errors import InputError
from hf_relx.hub.card import write_card
from hf_relx.hub.files import RESULTS_FILE, model_files
from hf_relx.models.modeling import RelxModel
from hf_relx.models.processing import RelxProcessor
from hf_relx.models.tagging import BUNDLED_TAGGER, Tagger

from .checkpoints import FOLDER

_RUN_STATE = re.compile(r"step-\d{6}-\d{9}|writing|deleting|finishing")


def is_finished(folder: Path) -> bool:
    config = folder / "config.json"
    return config.is_file() and b'"model_type": "relx-' in config.read_bytes()


def check_output_dir(folder: Path, inputs: Iterable[Path], *, overwrite: bool) -> None:
    refuse_overwriting_input(folder, inputs)
    if is_finished(folder) and not overwrite:
        raise InputError(f"{folder} already holds a model; choose another output_dir, or pass --overwrite")
    run_state = list((folder / FOLDER).glob("*"))
    in_the_way = [path for path in run_state if not _RUN_STATE.fullmatch(path.name)]
    if not (is_finished(folder) or (folder / FOLDER / "finishing").exists()):
        in_the_way += model_files(folder)
    if in_the_way:
        raise InputError(f"{in_the_way[0]} is not from a training run and would be lost; choose another output_dir")
    nearest = next(path for path in (folder, *folder.resolve().parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None


def save_model(
    folder: Path, model: RelxModel, processor: RelxProcessor, results: dict[str, Any], tagger: Tagger | None
) -> None:
    """Everything is written aside first, and config.json, which marks a finished model, moves in last."""
    staging = folder / FOLDER / "finishing"
    shutil.rmtree(staging, ignore_errors=True)
    model.save_pretrained(staging)
    processor.save_pretrained(staging)
    if tagger and model.config.tagger == BUNDLED_TAGGER:
        tagger.save_pretrained(staging / BUNDLED_TAGGER)
    (staging / RESULTS_FILE).write_text(json.dumps(results, indent=2) + "\n", encoding="utf-8")
    name = results["repository"] or folder.resolve().name
    write_card(
        staging, model.config, results, name=name, parser=model.config.spacy_pipeline if processor.needs else None
    )

    (folder / "config.json").unlink(missing_ok=True)
    for old in model_files(folder):
        old.unlink()
    for new in sorted(model_files(staging), key=lambda path: path == staging / "config.json"):
        target = folder / new.relative_to(staging)
        target.parent.mkdir(exist_ok=True)
        new.replace(target)
    shutil.rmtree(folder / FOLDER)
