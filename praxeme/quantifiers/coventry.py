"""Coventry and Cangelosi's networks: compression, quantification and dual route.

The layer sizes are theirs. The networks train with AdamW, where the originals used momentum.
"""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from praxeme.quantifiers.retina import MAP_SHAPE
from praxeme.quantifiers.scales import Floats
from praxeme.vision.optimization import minimize_loss, select_device

CODE_SIZE, HIDDEN_SIZE = 30, 50
MAX_NUMBER = 20
"""The number that an output activation of 1 represents in the quantification network."""
TaskName = Literal["number", "ratings"]
_BATCH_SIZE = 16
_EVALUATION_INTERVAL = 5


class SigmoidMlp(nn.Module):
    """A perceptron with one logistic hidden layer, and logistic or linear outputs."""

    def __init__(
        self, input_size: int, hidden_size: int, output_size: int, linear_output: bool = False
    ) -> None:
        super().__init__()
        self.hidden_layer = nn.Sequential(nn.Linear(input_size, hidden_size), nn.Sigmoid())
        self.output_layer = nn.Sequential(
            nn.Linear(hidden_size, output_size), nn.Identity() if linear_output else nn.Sigmoid()
        )
        self.to(select_device())

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.output_layer(self.hidden_layer(inputs))
        return outputs

    def fit(
        self,
        inputs: Floats,
        targets: Floats,
        step_count: int,
        learning_rate: float = 0.01,
        weight_decay: float = 0.1,
    ) -> None:
        """Minimise the mean squared error by full-batch gradient descent."""
        input_tensor, target_tensor = _to_tensor(inputs), _to_tensor(targets)

        def compute_loss(step: int) -> Tensor:
            return functional.mse_loss(self(input_tensor), target_tensor)

        for _ in minimize_loss(self, compute_loss, step_count, learning_rate, weight_decay):
            pass

    def predict(self, inputs: Floats) -> Floats:
        """Return the output activations."""
        return _run_inference(self, inputs)

    def encode(self, inputs: Floats) -> Floats:
        """Return the hidden activations."""
        return _run_inference(self.hidden_layer, inputs)


class CompressionNetwork:
    """One 1200-30-1200 autoencoder for each of the two retinotopic maps."""

    def __init__(self, maps: Floats, step_count: int) -> None:
        size = MAP_SHAPE[0] * MAP_SHAPE[1]
        # With logistic outputs or uncentred inputs, the hidden units saturate and lose numerosity.
        self._mean = maps.mean(axis=0)
        self._networks = [SigmoidMlp(size, CODE_SIZE, size, linear_output=True) for _ in range(2)]
        for network, vectors in zip(self._networks, self._flatten_maps(maps), strict=True):
            network.fit(vectors, vectors, step_count, learning_rate=0.003)

    def encode(self, maps: Floats) -> Floats:
        """Return both autoencoders' hidden activations, shape (scenes, 60)."""
        pairs = zip(self._networks, self._flatten_maps(maps), strict=True)
        return np.hstack([network.encode(vectors) for network, vectors in pairs])

    def decode(self, codes: Floats) -> Floats:
        """Reconstruct the two maps from each code."""
        pairs = zip(self._networks, np.hsplit(codes, 2), strict=True)
        maps = np.stack([_run_inference(network.output_layer, code) for network, code in pairs], 1)
        return np.asarray(maps.reshape(len(codes), 2, *MAP_SHAPE) + self._mean).clip(0, 1)

    def _flatten_maps(self, maps: Floats) -> Floats:
        """Centre `maps` and reshape them to (2, scenes, cells)."""
        return np.asarray(maps - self._mean).reshape(len(maps), 2, -1).swapaxes(0, 1)


class QuantificationNetwork:
    """Estimates the size of each set from the compressed maps."""

    def __init__(self, codes: Floats, numbers: Floats, step_count: int) -> None:
        self.network = SigmoidMlp(codes.shape[1], HIDDEN_SIZE, numbers.shape[1])
        self.network.fit(codes, numbers / MAX_NUMBER, step_count)

    def estimate_numbers(self, codes: Floats) -> Floats:
        """Return the estimated set sizes, shape (scenes, sets)."""
        return MAX_NUMBER * self.network.predict(codes)


class DualRouteNetwork:
    """Reconstructs a scene code and its word ratings from either or both."""

    def __init__(self, codes: Floats, ratings: Floats, step_count: int) -> None:
        self._code_size, self._word_count = codes.shape[1], ratings.shape[1]
        targets = np.hstack([codes, ratings])
        inputs = np.vstack([self._pad_codes(codes), self._pad_ratings(ratings), targets])
        self._network = SigmoidMlp(targets.shape[1], HIDDEN_SIZE, targets.shape[1])
        self._network.fit(inputs, np.tile(targets, (3, 1)), step_count, 0.02, 0.02)

    def predict_from_codes(self, codes: Floats) -> tuple[Floats, Floats]:
        """Return the reconstructed codes and the predicted ratings."""
        outputs = self._network.predict(self._pad_codes(codes))
        return outputs[:, : self._code_size], outputs[:, self._code_size :]

    def predict_from_ratings(self, ratings: Floats) -> Floats:
        """Return the predicted scene codes."""
        return self._network.predict(self._pad_ratings(ratings))[:, : self._code_size]

    def _pad_codes(self, codes: Floats) -> Floats:
        return np.pad(codes, ((0, 0), (0, self._word_count)))

    def _pad_ratings(self, ratings: Floats) -> Floats:
        return np.pad(ratings, ((0, 0), (self._code_size, 0)))


def count_steps_to_criterion(
    codes: Floats,
    targets: dict[TaskName, Floats],
    is_test: NDArray[np.bool_],
    pretraining_task: TaskName | None,
    criterion: float,
    max_step_count: int,
) -> dict[str, int | None]:
    """Train one network on `pretraining_task`, if any, and then on both tasks.

    Returns:
        The number of steps until the test RMS error reached `criterion`: under `alone` for
        pretraining, and under each task's name for joint training. None if it was not reached
        within `max_step_count`.
    """
    set_count = targets["number"].shape[1]
    columns: dict[TaskName, slice] = {"number": slice(set_count), "ratings": slice(set_count, None)}
    inputs = _to_tensor(codes - 0.5)
    outputs = _to_tensor(np.hstack([targets["number"], targets["ratings"]]))
    network = SigmoidMlp(inputs.shape[1], HIDDEN_SIZE, outputs.shape[1])
    train_rows, test_rows = (torch.from_numpy(np.flatnonzero(mask)) for mask in (~is_test, is_test))

    def compute_error(rows: Tensor, task: TaskName) -> Tensor:
        predictions = network(inputs[rows])[:, columns[task]]
        return functional.mse_loss(predictions, outputs[rows, columns[task]])

    def train_tasks(tasks: Sequence[TaskName]) -> dict[str, int | None]:
        def compute_loss(step: int) -> Tensor:
            rows = train_rows[torch.randint(len(train_rows), (_BATCH_SIZE,))]
            return torch.stack([compute_error(rows, task) for task in tasks]).sum()

        step_counts: dict[str, int | None] = dict.fromkeys(tasks)
        for step in minimize_loss(
            network, compute_loss, max_step_count, 0.01, 0, use_schedule=False
        ):
            for task in tasks if step % _EVALUATION_INTERVAL == 0 else ():
                if step_counts[task] is None and compute_error(test_rows, task) <= criterion**2:
                    step_counts[task] = step
            if all(step_counts.values()):
                break
        return step_counts

    pretraining_steps = train_tasks([pretraining_task])[pretraining_task] if pretraining_task else 0
    return {"alone": pretraining_steps, **train_tasks(list(columns))}


def _to_tensor(values: Floats) -> Tensor:
    return torch.tensor(values, dtype=torch.float32, device=select_device())


@torch.no_grad()
def _run_inference(module: Callable[[Tensor], Any], values: Floats) -> Floats:
    outputs: Floats = module(_to_tensor(values)).double().cpu().numpy()
    return outputs
