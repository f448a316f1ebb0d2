"""Relation extraction on the Hugging Face stack. Importing it registers the Auto classes and the pipeline."""

import importlib
import sys
from pathlib import Path
from typing import Any

_HOMES = {
    "InputError": "hf_relx.models.errors",
    "build_model": "hf_relx.training.building",
    "load_corpus": "hf_relx.corpora.dataset",
    "train": "hf_relx.training.run",
}
__all__ = list(_HOMES)

# Registering imports torch, which takes seconds. The command line does it only for the commands that need a model.
if Path(sys.argv[0] if sys.argv else "").name not in ("hf-relx", "hf-relx.exe"):
    importlib.import_module("hf_relx.registration")


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hf_relx' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
