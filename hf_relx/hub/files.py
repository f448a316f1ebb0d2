"""Which of a folder's files are the model. Checkpoints, logs and data never are."""

from fnmatch import fnmatchcase
from pathlib import Path

import hf_relx.models

RESULTS_FILE = "results.json"
_PATTERNS = (
    *("config.json", "processor_config.json", "README.md", RESULTS_FILE),
    *("model.safetensors", "model-*-of-*.safetensors", "model.safetensors.index.json"),
    *("word_pieces.json", "backbone_pieces.json", "noun_classes.json"),
    *("tagger/config.json", "tagger/model*.safetensors*", "tagger/tokenizer*.json"),
    *(path.name for path in Path(hf_relx.models.__file__).parent.glob("*.py") if path.name != "__init__.py"),
)


def model_files(folder: Path) -> list[Path]:
    return sorted({path for pattern in _PATTERNS for path in folder.glob(pattern)})


def is_model_file(name: str) -> bool:
    """`name` is a path inside the model's folder or repository."""
    return any(fnmatchcase(name, pattern) for pattern in _PATTERNS)
