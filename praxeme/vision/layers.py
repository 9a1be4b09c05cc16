"""Input preprocessing and layers shared by the convolutional models."""

import torch
from torch import Tensor, nn

MEMORY_FORMAT = torch.channels_last


def build_conv_block(
    input_channels: int, output_channels: int, kernel_size: int, stride: int = 1
) -> list[nn.Module]:
    """Build a convolution followed by batch normalisation and ReLU."""
    padding = (kernel_size - 1) // 2
    return [
        nn.Conv2d(input_channels, output_channels, kernel_size, stride, padding, bias=False),
        nn.BatchNorm2d(output_channels),
        nn.ReLU(inplace=True),
    ]


def normalize_pixels(pixels: Tensor) -> Tensor:
    """Convert channels-last RGB bytes to channels-first floats in [-2, 2)."""
    return pixels.float().div_(64).sub_(2).permute(0, 3, 1, 2)


def append_contrast_channel(images: Tensor) -> Tensor:
    """Append each pixel's clipped L1 distance from the median border colour, in [0, 3].

    The channel is nearly independent of an object's colour, so nouns generalise across colours.
    """
    pixels = images.permute(0, 2, 3, 1).contiguous()
    borders = [pixels[:, 0], pixels[:, -1], pixels[:, :, 0], pixels[:, :, -1]]
    background = torch.cat(borders, dim=1)[:, ::2].median(dim=1).values
    # Operations over a last axis of length 3 are slow: subtract whole rows, and sum by matmul.
    differences = (pixels.flatten(2) - background.repeat(1, pixels.shape[2])[:, None]).abs_()
    contrast = (differences.view_as(pixels) @ pixels.new_full((3, 1), 3)).sub_(1).clamp_(0, 3)
    return torch.cat([pixels, contrast], dim=-1).permute(0, 3, 1, 2)
