"""Object detection: the `Detector` protocol and the small trained network that implements it.

`network`, `layers`, `optimization` and `augmentation` import torch. The other modules do not.
"""

from praxeme.vision.detector import Detections, Detector

__all__ = ["Detections", "Detector"]
