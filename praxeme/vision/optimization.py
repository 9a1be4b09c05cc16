"""The device, precision, seeding and optimiser loop that every torch model uses."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from praxeme.vision.requirements import get_requested_precision

_WARMUP_FRACTION = 0.05
_DECAY_FRACTION = 0.6


def select_device() -> torch.device:
    """Return a CUDA device if one is available, otherwise the CPU."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def resolve_precision(device_type: str) -> str:
    """Return the training precision: as requested, else bfloat16 if the hardware supports it."""
    if (precision := get_requested_precision()) != "auto":
        return precision
    if device_type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return "bfloat16" if is_native else "float32"


def run_with_autocast(module: nn.Module, inputs: Tensor) -> Tensor:
    """Run `module` in the training precision if it is in training mode, otherwise in float32."""
    device_type = inputs.device.type
    enabled = module.training and resolve_precision(device_type) == "bfloat16"
    with torch.autocast(device_type, torch.bfloat16, enabled=enabled):
        outputs: Tensor = module(inputs)
    return outputs.float()


@contextmanager
def seed_torch(seed: int) -> Iterator[None]:
    """Seed torch's global generator inside the block, and restore its state on exit."""
    with torch.random.fork_rng():
        torch.manual_seed(seed % 2**63)
        yield


def minimize_loss(
    module: nn.Module,
    compute_loss: Callable[[int], Tensor],
    step_count: int,
    learning_rate: float,
    weight_decay: float = 0.02,
    use_schedule: bool = True,
) -> Iterator[int]:
    """Minimise a loss with AdamW, yielding the number of completed steps after each step.

    Args:
        module: The module to train. It is left in evaluation mode after the last step.
        compute_loss: Returns the loss, given the zero-based step index.
        step_count: The number of steps.
        learning_rate: The peak learning rate.
        weight_decay: AdamW's decoupled weight decay.
        use_schedule: Whether to apply linear warm-up and linear decay to the learning rate.
    """
    optimizer = torch.optim.AdamW(
        module.parameters(), learning_rate, (0.9, 0.98), weight_decay=weight_decay, fused=True
    )
    module.train()
    for step in range(step_count):
        if use_schedule:
            warmup = (step + 1) / (_WARMUP_FRACTION * step_count)
            decay = (step_count - step) / (_DECAY_FRACTION * step_count)
            optimizer.param_groups[0]["lr"] = learning_rate * min(warmup, decay, 1)
        optimizer.zero_grad()
        torch.autograd.backward(compute_loss(step))
        nn.utils.clip_grad_norm_(module.parameters(), 1.0, foreach=True)
        optimizer.step()
        yield step + 1
    module.eval()
