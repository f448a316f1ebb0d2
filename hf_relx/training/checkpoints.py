"""Checkpoints that appear whole or not at all, and that only the same run may continue."""

import json
import shutil
from pathlib import Path
from typing import Any

from accelerate import Accelerator

from hf_relx.data.errors import InputError

FOLDER = "checkpoints"
_IDENTITY = "run.json"


class Checkpoints:
    def __init__(self, output_dir: Path, identity: dict[str, Any], accelerator: Accelerator) -> None:
        """`identity` holds every option and a digest of every input that the weights depend on."""
        self.folder, self.accelerator = output_dir / FOLDER, accelerator
        self.identity = json.loads(json.dumps(identity))

    def find_resumable(self, *, overwrite: bool) -> Path | None:
        saved = sorted(self.folder.glob("step-*"))
        if not saved:
            return None
        before = json.loads((saved[-1] / _IDENTITY).read_text(encoding="utf-8"))
        changed = [name for name in {**before, **self.identity} if before.get(name) != self.identity.get(name)]
        if not changed:
            return saved[-1]
        if not overwrite:
            changes = (
                f"{name} has changed"
                if " " in name
                else f"{name} was {before.get(name)} and is {self.identity.get(name)}"
                for name in changed
            )
            raise InputError(
                f"{self.folder} holds an unfinished run, but {'; '.join(changes)}. "
                "Repeat that run's command to continue it, or pass --overwrite to start again"
            )
        self.accelerator.wait_for_everyone()
        if self.accelerator.is_main_process:
            for checkpoint in saved:
                self._discard(checkpoint)
        return None

    def save(self, epoch: int, step: int) -> None:
        scratch = self.folder / "writing"
        self.accelerator.save_state(scratch)
        self.accelerator.wait_for_everyone()
        if self.accelerator.is_main_process:
            (scratch / _IDENTITY).write_text(json.dumps(self.identity, indent=2), encoding="utf-8")
            older = list(self.folder.glob("step-*"))
            scratch.rename(self.folder / f"step-{epoch:06d}-{step:09d}")
            for checkpoint in older:
                self._discard(checkpoint)
        self.accelerator.wait_for_everyone()

    def _discard(self, checkpoint: Path) -> None:
        # Renamed first, so that a kill never leaves half a checkpoint under a good name.
        doomed = self.folder / "deleting"
        shutil.rmtree(doomed, ignore_errors=True)
        shutil.rmtree(checkpoint.rename(doomed))
