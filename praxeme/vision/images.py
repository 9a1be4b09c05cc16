"""Reading image files and extracting patches."""

import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from praxeme.core.errors import InputError

Pixels = NDArray[np.uint8]
"""One or more RGB images, channels last."""

MAX_PIXEL_COUNT = 50_000_000
_IMAGE_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP")
"""An allow-list, because Pillow opens PostScript by executing it."""


def read_image(path: Path) -> Image.Image:
    """Read the image at `path` as RGB, applying its EXIF orientation."""
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(path, formats=_IMAGE_FORMATS) as image,
        ):
            if image.width * image.height > MAX_PIXEL_COUNT:
                raise Image.DecompressionBombError
            return ImageOps.exif_transpose(image).convert("RGB")
    except Image.DecompressionBombError:
        raise InputError(f"{path} has more than {MAX_PIXEL_COUNT:,} pixels. Resize it.") from None
    except (OSError, ValueError, SyntaxError) as error:
        if reason := getattr(error, "strerror", None):
            raise InputError(f"{path}: {reason}. Check the path.") from None
        raise InputError(f"{path} is not a readable image. Save it as PNG or JPEG.") from None


def extract_patches(image: Pixels, centres: NDArray[np.int64], size: int) -> Pixels:
    """Extract a `size`-pixel square around each (row, column) in `centres`, with edge padding."""
    offsets = np.arange(size) - size // 2
    rows = np.clip(centres[:, :1] + offsets, 0, image.shape[0] - 1)
    columns = np.clip(centres[:, 1:] + offsets, 0, image.shape[1] - 1)
    patches: Pixels = image[rows[:, :, None], columns[:, None, :]]
    return patches
