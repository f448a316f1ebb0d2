"""An exported model's card: how to use it, and then what the original's card says of its data and its scores."""

import json
import re

from huggingface_hub import ModelCard

from hf_relx.features.settings import ModelSettings
from hf_relx.hub.card import as_text, example_input

_OPENING = """# {name}

A `{family}` relation extraction model, exported by hf_relx for ONNX Runtime with {precision} weights.

## Use

It needs hf_relx and `onnxruntime`.

```python
from hf_relx import Extractor

# The argument is this model's folder or Hub id.
extractor = Extractor.from_pretrained(".")
found = extractor.predict({arguments})
print(found["entities"], found["relations"])
```

Entity types: {entity_types}.

"""
_ORIGINAL_SCORES = "The results below were measured before the export. `hf-relx evaluate` scores this copy.\n\n"


def exported_card(original: str, settings: ModelSettings, *, name: str) -> str:
    """`original` is the text of the model's card, or empty if it has none."""
    card = ModelCard(original or "---\ntags: [hf_relx]\n---\n", ignore_metadata_errors=True)
    card.data["library_name"], card.data["eval_results"] = "onnx", None
    arguments = json.dumps(example_input(settings))
    if len(settings.heads) > 1:
        arguments += f", schema={json.dumps(settings.heads[0].schema.name)}"
    text = _OPENING.format(
        name=as_text(name),
        family=settings.family,
        precision=settings.exported_as,
        arguments=arguments,
        entity_types=", ".join(map(as_text, settings.entity_types_of(*settings.heads))) or "none",
    )
    _, *sections = re.split(r"^(?=## )", card.text, flags=re.MULTILINE)
    if kept := [section for section in sections if not section.startswith("## Use")]:
        text += _ORIGINAL_SCORES + "".join(kept)
    return f"---\n{card.data.to_yaml()}\n---\n\n{text}"
