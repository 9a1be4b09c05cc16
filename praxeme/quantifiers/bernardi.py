"""The models of Sorodoc and colleagues, as described in Bernardi's 2017 lecture.

The visual models receive one crop per object. The originals use frozen VGG features and word2vec
vectors. Here a small crop encoder is trained with each model, and word vectors are trained by
pointing alone: the answer loss does not update them, although it trains the layers that read them.
"""

import math
from abc import abstractmethod

import torch
from torch import Tensor, nn
from torch.nn import functional

from praxeme.quantifiers.data import CROP_SIZE, MAX_CROP_COUNT, QuantifierVocabulary
from praxeme.quantifiers.scales import Floats
from praxeme.quantifiers.training import QuantifierModel, QueryBatch, QueryOutput
from praxeme.vision.augmentation import PATCH_SIZE
from praxeme.vision.images import Pixels
from praxeme.vision.layers import (
    MEMORY_FORMAT,
    append_contrast_channel,
    build_conv_block,
    normalize_pixels,
)
from praxeme.vision.optimization import run_with_autocast

EMBEDDING_SIZE = 48
_FusionResult = tuple[Tensor, Tensor | None]


class BlindBow(QuantifierModel):
    """A bag-of-words classifier of the query, with no visual input."""

    def __init__(self, vocabulary: QuantifierVocabulary) -> None:
        super().__init__(vocabulary)
        self.words = nn.Embedding(len(vocabulary.words), EMBEDDING_SIZE)
        self.classifier = nn.Linear(EMBEDDING_SIZE, vocabulary.answer_count)

    def forward(self, batch: QueryBatch) -> QueryOutput:
        embeddings = self.words(_get_word_indices(batch, self.vocabulary))
        return QueryOutput(self.classifier(embeddings.sum(-2)))


class BlindLstm(BlindBow):
    """An LSTM classifier of the query, with no visual input."""

    def __init__(self, vocabulary: QuantifierVocabulary) -> None:
        super().__init__(vocabulary)
        self.query_encoder = LstmEncoder()

    def forward(self, batch: QueryBatch) -> QueryOutput:
        embeddings = self.words(_get_word_indices(batch, self.vocabulary))
        return QueryOutput(self.classifier(self.query_encoder(embeddings)))


class LstmEncoder(nn.Module):
    """Encodes sequences of shape (..., length, embedding) as an LSTM's final hidden state."""

    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(EMBEDDING_SIZE, EMBEDDING_SIZE, batch_first=True)

    def forward(self, sequences: Tensor) -> Tensor:
        final_state: Tensor = self.lstm(sequences.flatten(0, -3))[0][:, -1]
        return final_state.view(*sequences.shape[:-2], EMBEDDING_SIZE)


class CropEncoder(nn.Module):
    """Replaces pretrained features: embeds crops, and grounds word vectors in the same space."""

    def __init__(self, word_count: int) -> None:
        super().__init__()
        self.encoder = nn.Sequential(
            *build_conv_block(4, 16, 4, stride=2),
            *build_conv_block(16, 32, 4, stride=2),
            *build_conv_block(32, 48, 3),
            nn.Flatten(),
            nn.Linear(48 * (CROP_SIZE // 4) ** 2, 96),
            nn.BatchNorm1d(96),
            nn.ReLU(),
            nn.Linear(96, EMBEDDING_SIZE),
            nn.LayerNorm(EMBEDDING_SIZE),
        )
        self.grounding = nn.Linear(EMBEDDING_SIZE, word_count)

    def forward(self, crops: Tensor, return_hidden: bool = False) -> Tensor:
        """Embed the centre of each crop. `return_hidden` selects the last ReLU's output instead."""
        margin = (crops.shape[-1] - CROP_SIZE) // 2
        centre = slice(margin, margin + CROP_SIZE)
        inputs = append_contrast_channel(crops[..., centre, centre])
        encoder = self.encoder[:-2].train(self.training) if return_hidden else self.encoder
        return run_with_autocast(encoder, inputs.contiguous(memory_format=MEMORY_FORMAT))

    def get_word_vectors(self) -> Tensor:
        """Return the normalised word vectors, detached from the graph."""
        weights = self.grounding.weight.detach()
        return functional.normalize(weights, dim=1) * math.sqrt(EMBEDDING_SIZE)


class CropModel(QuantifierModel):
    """The base class of the models that fuse object vectors with word vectors."""

    requires_boxes = True

    def __init__(self, vocabulary: QuantifierVocabulary, fused_size: int) -> None:
        super().__init__(vocabulary)
        self.crop_encoder = CropEncoder(len(vocabulary.words))
        self.classifier = nn.Sequential(
            nn.Linear(fused_size, 128), nn.GELU(), nn.Linear(128, vocabulary.answer_count)
        )

    def forward(self, batch: QueryBatch) -> QueryOutput:
        mask = batch.images.flatten(2).amax(-1) > 0
        crops = normalize_pixels(batch.images[mask])
        object_count, margin = len(crops), (PATCH_SIZE - CROP_SIZE) // 2
        if batch.patches is not None:
            crops = torch.cat([crops, batch.patches[..., margin:-margin, margin:-margin]])
        # Kernels are compiled per batch size, so pad the batch to a multiple of 32.
        vectors = self.crop_encoder(crops[torch.arange(-(-len(crops) // 32) * 32) % len(crops)])
        objects = vectors.new_zeros(*mask.shape, EMBEDDING_SIZE)
        objects = objects.index_put((mask,), vectors[:object_count])
        words = self.crop_encoder.get_word_vectors()[_get_word_indices(batch, self.vocabulary)]
        fused, attention = self.fuse_inputs(objects, mask, words, batch)
        patch_vectors = vectors[object_count : len(crops)]
        patch_logits = self.crop_encoder.grounding(patch_vectors) if len(patch_vectors) else None
        return QueryOutput(self.classifier(fused), patch_logits, attention=attention)

    @torch.no_grad()
    def compute_attention(self, crops: Pixels, noun_index: int, colour_index: int) -> Floats | None:
        """Return each crop's restrictor and target weights, scaled to a maximum of 1, if any."""
        images, nouns, colours = (
            torch.tensor(values, device=self.device)
            for values in (crops[None], [[noun_index]], [[colour_index]])
        )
        weights: Tensor | None = self(QueryBatch(images, nouns, colours)).attention
        return None if weights is None else (weights / weights.amax(2))[0, 0].double().cpu().numpy()

    @abstractmethod
    def fuse_inputs(
        self, objects: Tensor, mask: Tensor, words: Tensor, batch: QueryBatch
    ) -> _FusionResult:
        """Return the classifier's input, shape (scenes, queries, features), and any attention.

        Args:
            objects: Shape (scenes, crops, embedding). Padding crops are zero.
            mask: Whether each crop is an object, shape (scenes, crops).
            words: The restrictor and scope vectors, shape (scenes, queries, 2, embedding).
            batch: The input batch.
        """


class CnnBow(CropModel):
    """Concatenates all object vectors with a bag of one-hot words (iBOWIMG)."""

    def __init__(self, vocabulary: QuantifierVocabulary) -> None:
        super().__init__(vocabulary, 2 * EMBEDDING_SIZE)
        self.words = nn.Embedding(len(vocabulary.words), EMBEDDING_SIZE)
        self.scene = nn.Linear(MAX_CROP_COUNT * EMBEDDING_SIZE, EMBEDDING_SIZE)

    def fuse_inputs(
        self, objects: Tensor, mask: Tensor, words: Tensor, batch: QueryBatch
    ) -> _FusionResult:
        query = self.words(_get_word_indices(batch, self.vocabulary)).sum(-2)
        scene = self.scene(objects.flatten(1))
        return torch.cat([scene[:, None].expand_as(query), query], -1), None


class CnnLstm(CropModel):
    """Encodes the objects with one LSTM and the query with another."""

    def __init__(self, vocabulary: QuantifierVocabulary) -> None:
        super().__init__(vocabulary, 2 * EMBEDDING_SIZE)
        self.object_encoder, self.query_encoder = LstmEncoder(), LstmEncoder()

    def fuse_inputs(
        self, objects: Tensor, mask: Tensor, words: Tensor, batch: QueryBatch
    ) -> _FusionResult:
        query = self.query_encoder(words)
        # Reversed, so that the padding comes first.
        scene = self.object_encoder(objects.flip(1))
        return torch.cat([scene[:, None].expand_as(query), query], -1), None


class StackedAttention(nn.Module):
    """Two attention layers (Yang et al., 2016). Each adds its attended vector to the query."""

    def __init__(self) -> None:
        super().__init__()
        size = EMBEDDING_SIZE
        self.visual = nn.ModuleList(nn.Linear(size, size, bias=False) for _ in range(2))
        self.verbal = nn.ModuleList(nn.Linear(size, size) for _ in range(2))
        self.score = nn.ModuleList(nn.Linear(size, 1) for _ in range(2))

    def forward(self, objects: Tensor, log_prior: Tensor, query: Tensor) -> tuple[Tensor, Tensor]:
        """Return the final query vector and the last layer's log attention weights.

        Args:
            objects: Shape (scenes, crops, embedding).
            log_prior: Added to the attention logits, shape (scenes, queries, crops).
            query: Shape (scenes, queries, embedding).
        """
        for visual, verbal, score in zip(self.visual, self.verbal, self.score, strict=True):
            joint = (visual(objects)[:, None] + verbal(query)[:, :, None]).tanh()
            log_attention = (score(joint)[..., 0] + log_prior).log_softmax(-1)
            query = query + log_attention.exp() @ objects
        return query, log_attention


class San(CropModel):
    """The stacked attention network: composes the two words, then attends to the objects."""

    def __init__(self, vocabulary: QuantifierVocabulary) -> None:
        super().__init__(vocabulary, EMBEDDING_SIZE)
        self.query_encoder, self.attention = LstmEncoder(), StackedAttention()

    def fuse_inputs(
        self, objects: Tensor, mask: Tensor, words: Tensor, batch: QueryBatch
    ) -> _FusionResult:
        log_prior, query = _compute_log_prior(mask), self.query_encoder(words)
        fused, log_attention = self.attention(objects, log_prior, query)
        return fused, torch.stack([log_attention, log_attention], -1).exp()


class Qmn(CropModel):
    """The quantification memory network: weights objects by cosine similarity to each word."""

    def __init__(self, vocabulary: QuantifierVocabulary) -> None:
        super().__init__(vocabulary, 2 * EMBEDDING_SIZE)
        self.visual = nn.Linear(EMBEDDING_SIZE, EMBEDDING_SIZE, bias=False)
        self.verbal = nn.Linear(EMBEDDING_SIZE, EMBEDDING_SIZE)

    def fuse_inputs(
        self, objects: Tensor, mask: Tensor, words: Tensor, batch: QueryBatch
    ) -> _FusionResult:
        memory = self.visual(objects)
        unit_objects = functional.normalize(memory, dim=-1)[:, None].mT
        similarities = functional.normalize(self.verbal(words), dim=-1) @ unit_objects
        restrictor, scope = similarities.unbind(2)
        intersection = restrictor * scope
        fused = torch.cat([restrictor @ memory, intersection @ memory], -1)
        return fused, torch.stack([restrictor, intersection], -1).abs()


class Qsan(CropModel):
    """The quantification SAN: attends to the restrictor, then to the scope within it."""

    def __init__(self, vocabulary: QuantifierVocabulary) -> None:
        super().__init__(vocabulary, 2 * EMBEDDING_SIZE)
        self.restrictor, self.scope = StackedAttention(), StackedAttention()

    def fuse_inputs(
        self, objects: Tensor, mask: Tensor, words: Tensor, batch: QueryBatch
    ) -> _FusionResult:
        log_prior = _compute_log_prior(mask)
        restrictor, restrictor_attention = self.restrictor(objects, log_prior, words[:, :, 0])
        scope, scope_attention = self.scope(objects, restrictor_attention, words[:, :, 1])
        attention = torch.stack([restrictor_attention, scope_attention], -1).exp()
        return torch.cat([restrictor, scope], -1), attention


def _get_word_indices(batch: QueryBatch, vocabulary: QuantifierVocabulary) -> Tensor:
    """Return each query as two indices into `vocabulary.words`."""
    return torch.stack([batch.nouns, batch.colours + len(vocabulary.nouns)], -1)


def _compute_log_prior(mask: Tensor) -> Tensor:
    return torch.where(mask, 0.0, -1e4)[:, None]
