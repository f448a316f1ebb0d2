"""Which of a folder's files are the model. Checkpoints, logs and data never are."""

from pathlib import Path

import hf_relx.models

RESULTS_FILE = "results.json"
_PATTERNS = (
    *("config.json", "processor_config.json", "README.md", RESULTS_FILE),
    *("model.safetensors", "model-*-of-*.safetensors", "model.safetensors.index.json"),
    *("word_pieces.json", "backbone_pieces.json", "noun_classes.json"),
    *("tagger/config.json", "tagger/model*.safetensors*", "tagger/tokenizer*.json"),
)


def model_files(folder: Path) -> list[Path]:
    code = [path.name for path in Path(hf_relx.models.__file__).parent.glob("*.py") if path.name != "__init__.py"]
    return sorted({path for pattern in (*_PATTERNS, *code) for path in folder.glob(pattern)})
