"""What a model needs beside its config and its weights, and what describes it."""

import json
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from hf_relx.features.featurizer import asset_names
from hf_relx.features.settings import BUNDLED_TAGGER, ModelSettings
from hf_relx.hub.bundling import AUTO_MAP
from hf_relx.hub.checksums import Checksums, read_checksums, verify
from hf_relx.hub.files import CARD_FILE, PROCESSOR_FILE, RESULTS_FILE, TAGGER_FILES, ModelSource


@dataclass
class Assets:
    # The featurizer's files, by name.
    texts: dict[str, str] = field(default_factory=dict)
    # Where the files of a tagger that travels with the model are now.
    tagger_folder: Path | None = None
    # The card and the results, and the checksums of the weights that they speak of.
    description: dict[str, bytes] = field(default_factory=dict)
    described: Checksums = field(default_factory=dict)

    @classmethod
    def load(cls, source: ModelSource, settings: ModelSettings) -> "Assets":
        assets = cls(described=read_checksums(source))
        for name in asset_names(settings):
            verify(source, name, assets.described)
            if name not in assets.described:
                source.read_json(name)  # with no checksum, only parsing shows that it is whole
            assets.texts[name] = source.require(name).read_bytes().decode()
        if settings.tagger == BUNDLED_TAGGER:
            paths = [source.require(f"{BUNDLED_TAGGER}/{name}") for name in TAGGER_FILES]
            assets.tagger_folder = paths[0].parent.absolute()
        for name in (CARD_FILE, RESULTS_FILE):
            if path := source.find(name):
                assets.description[name] = path.read_bytes()
        return assets

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in self.texts.items():
            (folder / name).write_bytes(text.encode())
        processor = {"processor_class": "RelxProcessor", "auto_map": {"AutoProcessor": AUTO_MAP["AutoProcessor"]}}
        (folder / PROCESSOR_FILE).write_text(json.dumps(processor, indent=2) + "\n", encoding="utf-8")
        tagger = folder / BUNDLED_TAGGER
        if self.tagger_folder and not (tagger.exists() and tagger.samefile(self.tagger_folder)):
            tagger.mkdir(exist_ok=True)
            for name in TAGGER_FILES:
                shutil.copyfile(self.tagger_folder / name, tagger / name)

    def save_description(self, folder: Path, checksums: Checksums) -> None:
        """Scores that were measured on other weights must not travel with these."""
        for name, content in self.description.items():
            if checksums == self.described:
                (folder / name).write_bytes(content)
            elif (folder / name).is_file() and (folder / name).read_bytes() == content:
                (folder / name).unlink()
