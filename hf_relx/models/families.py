"""Each family's model and input encoding, under the name that `--model` takes."""

from typing import NamedTuple

from .encoding import Encoding
from .encoding_fcm import FcmEncoding
from .encoding_gru import GruEncoding
from .encoding_loglinear import LoglinearEncoding
from .encoding_transformer import TransformerEncoding
from .modeling import RelxModel
from .modeling_fcm import FcmModel, LrfcmModel
from .modeling_gru import GruModel
from .modeling_loglinear import LoglinearModel
from .modeling_transformer import TransformerModel


class Family(NamedTuple):
    model: type[RelxModel]
    encoding: type[Encoding]


FAMILIES = {
    "lrfcm": Family(LrfcmModel, FcmEncoding),
    "fcm": Family(FcmModel, FcmEncoding),
    "loglinear": Family(LoglinearModel, LoglinearEncoding),
    "gru": Family(GruModel, GruEncoding),
    "transformer": Family(TransformerModel, TransformerEncoding),
}
