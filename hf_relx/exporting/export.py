"""`hf_relx.export`: write a trained model as a folder that runs on ONNX Runtime, without torch."""

import json
import logging
import shutil
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from hf_relx.data.atomic import claiming, scratch_for
from hf_relx.data.errors import InputError
from hf_relx.features.featurizer import Featurizer
from hf_relx.features.settings import ModelSettings
from hf_relx.hub.assets import Assets, write_checksums
from hf_relx.hub.card import exported_card
from hf_relx.hub.files import CARD_FILE, CONFIG_FILE, ModelSource, move_model

logger = logging.getLogger(__name__)

# How far the logits may differ, as a share of their spread. Rounding stays below these, and a fault far above.
_TOLERANCES = {"fp32": 0.001, "int8": 0.25}
# Protocol Buffers hold no more.
_LARGEST_GRAPH_BYTES = 2**31 - 1


def export(
    model: str | Path, output: str | Path, *, int8: bool = False, overwrite: bool = False, **options: Any
) -> None:
    """Export a `cnn` or `transformer` model, from a folder or a Hub id. `options` are the Hub's, such as `token`.

    >>> export("runs/mine", "runs/mine-onnx", int8=True)
    >>> Extractor.from_pretrained("runs/mine-onnx").predict("Ida Voss founded Pike & Reed.")
    """
    source, folder = ModelSource(model, options), Path(output).resolve()
    settings = source.settings()
    _refuse_model(settings, source.name)
    if missing := [package for package in ("torch", "onnx", "onnxruntime", "onnxscript") if not find_spec(package)]:
        raise InputError(f"exporting needs more packages: pip install {' '.join(missing)}")
    with claiming(folder):
        _refuse_folder(folder, overwrite=overwrite)
        settings = replace(settings, exported_as="int8" if int8 else "fp32", export_format=2)
        (scratch := scratch_for(folder)).mkdir()
        try:
            assets = _write_checked_graphs(source, settings, scratch)
            _write_other_files(scratch, settings, assets, name=folder.name)
            move_model(scratch, folder)
        finally:
            shutil.rmtree(scratch)
    if settings.words == "spacy" or settings.entity_tags == "spacy":
        logger.warning("The model was trained on spaCy's words or tags, so its export needs spaCy too")
    logger.info("Wrote %s", output)


def _refuse_model(settings: ModelSettings, name: str) -> None:
    if settings.exported_as:
        raise InputError(f"{name} is already exported; export the model that it was made from")
    if settings.span_encoder is None:
        raise InputError(
            f"{name} is a {settings.family} model, and only cnn and transformer can be exported. The other families "
            "depend on spaCy or read a sentence again for each pair, so ONNX Runtime would make them neither light "
            "nor fast. Train with --model cnn"
        )


def _refuse_folder(folder: Path, *, overwrite: bool) -> None:
    if not folder.exists() or (folder.is_dir() and not any(folder.glob("[!.]*"))):
        return
    if not (folder / CONFIG_FILE).is_file() or not ModelSource(folder).settings().exported_as:
        raise InputError(f"{folder} is there already, and is not an exported model; choose another --output")
    if not overwrite:
        raise InputError(f"{folder} already holds an exported model; choose another --output, or pass --overwrite")


def _write_checked_graphs(source: ModelSource, settings: ModelSettings, folder: Path) -> Assets:
    # These take seconds to import, so whatever can be refused has been.
    from hf_relx.exporting.checking import largest_difference
    from hf_relx.exporting.quantization import quantize
    from hf_relx.exporting.tracing import traced_graphs
    from hf_relx.extraction.onnx_backend import ENCODER_GRAPH, OnnxBackend
    from hf_relx.models.families import load_model
    from hf_relx.models.glue.backend import TorchBackend

    model = load_model(source).float().eval()
    if sum(weight.nbytes for weight in model.state_dict().values()) > _LARGEST_GRAPH_BYTES:
        raise InputError(f"{source.name} has more than the 2 GB of weights that an ONNX file holds")
    featurizer, files = Featurizer(settings, model.assets.texts), {}
    for name, graph, sample in traced_graphs(model, featurizer):
        # A transformer's heads take a hundredth of its time, and their inputs hold its outsize features.
        if settings.exported_as == "int8" and (name == ENCODER_GRAPH or settings.family == "cnn"):
            quantize(graph, sample)
        files[name] = folder / name
        files[name].write_bytes(graph.SerializeToString())
    difference = largest_difference(TorchBackend(model), OnnxBackend(files, settings), featurizer)
    if not difference <= _TOLERANCES[str(settings.exported_as)]:
        raise InputError(f"the export's logits differ from {source.name}'s by {difference:.1%}, so nothing was written")
    logger.info("On sample text, the export's logits differ from the original's by %.2f%%", 100 * difference)
    return model.assets


def _write_other_files(folder: Path, settings: ModelSettings, assets: Assets, *, name: str) -> None:
    config = {"model_type": f"relx-{settings.family}", **settings.to_dict()}
    (folder / CONFIG_FILE).write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")
    assets.save(folder)
    card = exported_card(assets.description.get(CARD_FILE, b"").decode(), settings, name=name)
    (folder / CARD_FILE).write_text(card, encoding="utf-8")
    write_checksums(folder)
