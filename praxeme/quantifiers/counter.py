"""The default model: it detects and classifies the objects in an image, and compares two sums.

With the detector's mass map m, noun probability map n and colour probability map c:

    total = sum(m * n)        targets = sum(m * n * c)

The tutor's answers are backpropagated through these sums, so training needs no masks, boxes or
counts.
"""

import numpy as np
import torch
from torch import Tensor, nn

from praxeme.quantifiers.data import Indices, QuantifierTrainingData, QuantifierVocabulary
from praxeme.quantifiers.scales import Floats
from praxeme.quantifiers.training import QuantifierModel, QueryBatch, QueryOutput
from praxeme.quantifiers.usage import UsageTable
from praxeme.vision import Detections
from praxeme.vision.images import Pixels
from praxeme.vision.network import LEARNING_RATE, ConvolutionalDetector, DetectorOutput

_MAX_USAGE_SCENE_COUNT = 4000


class CountingModel(QuantifierModel):
    """A `ConvolutionalDetector` and a `UsageTable`.

    Attributes:
        usage: Maps counts to answers at inference time. It is fitted after gradient descent.
        auxiliary_head: The differentiable substitute for `usage` during training.
        min_training_confidence: The first percentile of `Detections.confidence` in training.
    """

    learning_rate = LEARNING_RATE

    def __init__(
        self, vocabulary: QuantifierVocabulary, detector: ConvolutionalDetector | None = None
    ) -> None:
        super().__init__(vocabulary)
        self.detector = detector or ConvolutionalDetector(
            [*vocabulary.nouns], [*vocabulary.colours]
        )
        self.auxiliary_head = nn.Sequential(
            nn.Linear(7, 48), nn.GELU(), nn.Linear(48, vocabulary.absent_index)
        )
        self.usage = UsageTable.create_untrained(vocabulary)
        self.min_training_confidence = nn.Buffer(torch.zeros(()))

    def forward(self, batch: QueryBatch) -> QueryOutput:
        maps: DetectorOutput = self.detector(batch.images, batch.patches, batch.patches is None)
        noun_count = len(self.vocabulary.nouns)
        noun_mass = maps.mass * maps.logits[:, :noun_count].sigmoid()
        colour_probabilities = maps.logits[:, noun_count:].sigmoid()
        scenes = torch.arange(len(noun_mass), device=self.device)[:, None]
        targets = (noun_mass @ colour_probabilities.mT)[scenes, batch.nouns, batch.colours]
        total = noun_mass.sum(-1)[scenes, batch.nouns]
        word_logits = 3 * self.auxiliary_head(_compute_count_features(targets, total))
        # The restrictor is empty if the noun is false of every object.
        log_absent = -((maps.mass * maps.noun_evidence).sum(-1)[scenes, batch.nouns, None] + 1e-5)
        log_present = (-log_absent.expm1()).log()
        answer_logits = torch.cat([word_logits.log_softmax(-1) + log_present, log_absent], dim=-1)
        return QueryOutput(answer_logits, maps.patch_logits, maps.penalty)

    def maps(self, image: Pixels) -> tuple[Floats, dict[str, Floats], dict[str, Floats]]:
        """Return the mass map of `image`, and the probability map of each noun and colour word.

        A word's map is meaningful only where there is mass. The product of the mass map, a noun's
        map and a colour's map sums to about the number of such objects.
        """
        mass, probabilities = self.detector.compute_maps(image[None])
        word_maps = iter(probabilities[0].double().cpu().numpy())
        nouns = {noun: next(word_maps) for noun in self.vocabulary.nouns}
        colours = {colour: next(word_maps) for colour in self.vocabulary.colours}
        return mass[0, 0].double().cpu().numpy(), nouns, colours

    def look(self, images: Pixels) -> list[Detections]:
        """Detect the objects in `images`, shape (count, height, width, 3)."""
        return self.detector.detect_objects(images)

    def predict_probabilities(self, images: Pixels, nouns: Indices, colours: Indices) -> Floats:
        queries = zip(self.look(images), nouns.tolist(), colours.tolist(), strict=True)
        return np.array([self.usage.answer_query(*query) for query in queries])

    def finalize_training(self, data: QuantifierTrainingData) -> None:
        detections = self.look(data.images[:_MAX_USAGE_SCENE_COUNT])
        confidences = [result.confidence for result in detections]
        self.min_training_confidence.fill_(np.quantile(confidences, 0.01))
        answers = data.answers[: len(detections)]
        self.usage = UsageTable.fit_detections(self.vocabulary, detections, answers)


def _compute_count_features(targets: Tensor, total: Tensor) -> Tensor:
    """Compute proportional, cardinal and is-zero features, so that any scale can be learned."""
    others = (total - targets).clamp(min=0)
    ratio = (targets + 0.01) / (total + 0.02)
    magnitudes = [4 * ratio - 2, targets.log1p() - 1, others.log1p() - 1, targets / 3 - 1]
    zero_indicators = [(-2 * count).exp() * 2 for count in (targets, others, total)]
    return torch.stack([*magnitudes, *zero_indicators], -1)
