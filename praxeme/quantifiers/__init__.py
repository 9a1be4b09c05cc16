"""Models that ground quantifiers in images.

`scales`, `fitting`, `data`, `usage`, `retina` and `analysis` need only numpy and scipy. The other
modules import torch.
"""

from enum import StrEnum


class ModelName(StrEnum):
    """The models that answer queries: the default model, then Bernardi's."""

    COUNTER = "counter"
    BOW = "bow"
    LSTM = "lstm"
    CNN_BOW = "cnn-bow"
    CNN_LSTM = "cnn-lstm"
    SAN = "san"
    QMN = "qmn"
    QSAN = "qsan"

    @classmethod
    def _missing_(cls, value: object) -> "ModelName | None":
        """Accept the spellings of the literature, such as `CNN+BOW` and `Blind-LSTM`."""
        key = str(value).lower().replace("+", "-").replace("_", "-").removeprefix("blind-")
        return next((name for name in cls if name == key.replace("default", "counter")), None)
