"""Coventry's vision module: it converts an image to two retinotopic maps.

Following Ullman's visual routines, it thresholds the difference from the background, labels the
connected components, and tests each component for stripes. Its only input is the pixels.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from praxeme.quantifiers.scales import Floats
from praxeme.vision.images import Pixels

MAP_SHAPE = (30, 40)
_RECEPTIVE_FIELD_SIGMAS = (6.0, 12.0)
"""The standard deviations of the isotropic receptive fields, in pixels."""
_GAIN = 3.0
_MIN_OBJECT_AREA = 20


def compute_retinotopic_maps(image: Pixels) -> tuple[Floats, int]:
    """Return maps in [0, 1] of the striped and the plain objects, and the striped object count."""
    pixels = image.astype(np.float32)
    background = np.median(pixels[::8, ::8], axis=(0, 1))
    contrast = (pixels - background) @ np.full(3, 1 / 3, dtype=np.float32)
    labels, label_count = ndimage.label(abs(contrast) > 16, np.ones((3, 3)))
    areas = np.bincount(labels.ravel(), minlength=label_count + 1)
    dark_areas = np.bincount(labels[contrast < -30], minlength=label_count + 1)
    is_striped = dark_areas > 0.1 * areas
    is_plain = ~is_striped
    is_striped[0] = is_plain[0] = False
    maps = np.stack([_apply_receptive_fields(flags[labels]) for flags in (is_striped, is_plain)])
    return maps, int((is_striped & (areas >= _MIN_OBJECT_AREA)).sum())


def estimate_object_width(image: Pixels) -> int:
    """Estimate the median object width in pixels, assuming a plain background."""
    background = np.median(image[::4, ::4], axis=(0, 1))
    labels = ndimage.label(abs(image - background) @ np.ones(3) > 60)[0]
    boxes = ndimage.find_objects(labels)
    widths = np.array([max(side.stop - side.start for side in box) for box in boxes] or [1])
    # Weighting by area reduces the influence of bubbles and noise.
    return int(np.quantile(widths, 0.5, weights=widths**2, method="inverted_cdf"))


def _apply_receptive_fields(mask: NDArray[np.bool_]) -> Floats:
    cells = Image.fromarray(mask.astype(np.float32)).resize(MAP_SHAPE[::-1], Image.Resampling.BOX)
    cells_per_pixel = np.divide(MAP_SHAPE, mask.shape)
    responses = [
        ndimage.gaussian_filter(np.asarray(cells), sigma * cells_per_pixel)
        for sigma in _RECEPTIVE_FIELD_SIGMAS
    ]
    return np.asarray(np.tanh(_GAIN * np.mean(responses, axis=0)), dtype=float)
