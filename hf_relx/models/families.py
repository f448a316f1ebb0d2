"""Each family's model, under the name that `--model` takes. A saved model gets a table of its own families."""

from hf_relx.models.base import RelxModel
from hf_relx.models.cnn import CnnModel
from hf_relx.models.fcm import FcmModel, LrfcmModel
from hf_relx.models.gru import GruModel
from hf_relx.models.loglinear import LoglinearModel
from hf_relx.models.transformer import TransformerModel

MODELS: dict[str, type[RelxModel]] = {
    "lrfcm": LrfcmModel,
    "fcm": FcmModel,
    "loglinear": LoglinearModel,
    "gru": GruModel,
    "cnn": CnnModel,
    "transformer": TransformerModel,
}
