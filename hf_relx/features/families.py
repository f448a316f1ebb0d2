"""Each family's encoding, under the name that `--model` takes. A saved model gets a table of its own families."""

from hf_relx.features.cnn import CnnEncoding
from hf_relx.features.encoding import Encoding
from hf_relx.features.fcm import FcmEncoding
from hf_relx.features.gru import GruEncoding
from hf_relx.features.loglinear import LoglinearEncoding
from hf_relx.features.transformer import TransformerEncoding

ENCODINGS: dict[str, type[Encoding]] = {
    "lrfcm": FcmEncoding,
    "fcm": FcmEncoding,
    "loglinear": LoglinearEncoding,
    "gru": GruEncoding,
    "cnn": CnnEncoding,
    "transformer": TransformerEncoding,
}
