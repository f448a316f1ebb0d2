"""A model's files: which they are, and how to get them from a folder or the Hub."""

import json
import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from hf_relx.data.errors import InputError
from hf_relx.features.settings import ModelSettings

CONFIG_FILE = "config.json"
PROCESSOR_FILE = "processor_config.json"
CARD_FILE = "README.md"
RESULTS_FILE = "results.json"
CHECKSUMS_FILE = "checksums.json"
CODE_FOLDER = "code"
TAGGER_FILES = ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")

WEIGHT_PATTERNS = (
    *("model.safetensors", "model-*-of-*.safetensors", "model.safetensors.index.json"),
    *("encoder.onnx", "edges.onnx", "mentions-*.onnx", "pairs-*.onnx"),
)
ASSET_PATTERNS = ("word_pieces.json", "backbone_pieces.json", "noun_classes.json")
_PATTERNS = (
    *(CONFIG_FILE, PROCESSOR_FILE, CARD_FILE, RESULTS_FILE, CHECKSUMS_FILE),
    *WEIGHT_PATTERNS,
    *ASSET_PATTERNS,
    *(f"tagger/{name}" for name in TAGGER_FILES),
)
HUB_OPTIONS = ("cache_dir", "force_download", "token", "revision", "local_files_only", "subfolder")
_SIBLING_IMPORT = re.compile(r"^\s*from \.(\w+) import", re.MULTILINE)


class ModelSource:
    """A model folder or a Hub id, with the options that every download from it needs."""

    def __init__(self, name: str | Path, options: Mapping[str, Any] | None = None) -> None:
        self.name = str(name)
        self.options = {
            key: value for key, value in (options or {}).items() if key in HUB_OPTIONS and value is not None
        }

    def find(self, filename: str) -> Path | None:
        """The file, downloaded if need be, or None if the model has no such file."""
        if Path(self.name).exists():
            path = Path(self.name, self.options.get("subfolder", ""), filename)
            return path if path.is_file() else None
        # Importing the client takes a quarter of a second, which a local model does without.
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import LocalEntryNotFoundError, RemoteEntryNotFoundError

        try:
            return Path(hf_hub_download(self.name, filename, **self.options))
        except RemoteEntryNotFoundError:
            return None
        except (OSError, ValueError) as error:
            if isinstance(error, LocalEntryNotFoundError) and filename != CONFIG_FILE:
                return None  # offline, and the cache does not have it
            raise InputError(
                f"{self.name} is not a model folder, and could not be read from the Hub: {error}"
            ) from None

    def require(self, filename: str) -> Path:
        if (path := self.find(filename)) is None:
            raise InputError(f"{self.name} is not a finished model: it has no {filename}")
        return path

    def read_json(self, filename: str) -> dict[str, Any]:
        try:
            content = json.loads(self.require(filename).read_bytes())
        except (json.JSONDecodeError, UnicodeDecodeError) as error:
            raise self.damaged(filename, str(error)) from None
        if not isinstance(content, dict):
            raise self.damaged(filename, "it holds no JSON object")
        return content

    def settings(self) -> ModelSettings:
        config = self.read_json(CONFIG_FILE)
        model_type = config.get("model_type")
        if not str(model_type).startswith("relx-"):
            raise InputError(f"{self.name} is not an hf_relx model; its model_type is {model_type!r}")
        return ModelSettings.from_dict(config)

    def damaged(self, filename: str, cause: str) -> InputError:
        return InputError(f"{self.name}: {filename} is damaged: {cause}. Copy or download the model again")


def model_files(folder: Path) -> list[Path]:
    """The files of the model in a folder. Checkpoints, logs and data never are."""
    return sorted({*matching_files(folder, _PATTERNS), *_code_files(folder)})


def move_model(staging: Path, folder: Path) -> None:
    """Put a model in the place of any that the folder has. config.json, which marks a finished one, moves in last."""
    old_files, new_files = model_files(folder), model_files(staging)
    (folder / CONFIG_FILE).unlink(missing_ok=True)
    for old in old_files:
        old.unlink(missing_ok=True)
    for new in sorted(new_files, key=lambda path: path == staging / CONFIG_FILE):
        target = folder / new.relative_to(staging)
        target.parent.mkdir(parents=True, exist_ok=True)
        new.replace(target)


def weight_files(folder: Path) -> list[Path]:
    return matching_files(folder, WEIGHT_PATTERNS)


def matching_files(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    return sorted({path for pattern in patterns for path in folder.glob(pattern)})


def is_model_file(name: str) -> bool:
    """`name` is a path inside a model's folder or repository."""
    return any(fnmatchcase(name, pattern) for pattern in _PATTERNS)


def _code_files(folder: Path) -> set[Path]:
    """The modules that the folder's own config names, and all that they import, whichever version wrote them."""
    try:
        config = json.loads((folder / CONFIG_FILE).read_bytes())
        classes = [*config["auto_map"].values(), *(task["impl"] for task in config["custom_pipelines"].values())]
    except (OSError, ValueError, KeyError, TypeError):
        return set()
    modules = [name.rpartition(".")[0] for name in classes]
    waiting = [folder / f"{module}.py" for module in modules if re.fullmatch(r"(\w+/)?\w+", module)]
    found: set[Path] = set()
    while waiting:
        if (path := waiting.pop()) not in found and path.is_file():
            found.add(path)
            waiting += (path.with_name(f"{name}.py") for name in _SIBLING_IMPORT.findall(path.read_text("utf-8")))
    return found
