"""Neural baselines for the three public corpora, with the sentence and without it.

    python -m benchmarks.corpora_baselines DATA_DIRECTORY [--corpora nlvr] [--seeds 0 1 2]

A bidirectional GRU encodes the sentence, which modulates (FiLM) a small network over the scene.
The baseline that ignores the sentence is the same network with every text replaced by one word.
Each is trained once, for a fixed number of epochs, with no search over hyperparameters.
"""

import argparse
import copy
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_sequence

from praxeme.semantics import read_corpus, tokenize_text
from praxeme.semantics.scenes import get_attributes, get_object_key

WIDTH, BATCH_SIZE, LEARNING_RATE = 48, 32, 3e-3
MAX_WORD_COUNT, MAX_VALUE_COUNT, MAX_HEIGHT = 4096, 12, 8
UNKNOWN_WORD_RATE = 0.05
ONLINE_STEP_COUNT, ONLINE_BATCH_SIZE = 3, 16
MAX_STACK_COUNT = 8


class IndexTable(dict):
    """Assigns consecutive indices on first use."""

    def __missing__(self, key):
        return self.setdefault(key, len(self))


class SentenceEncoder(nn.Module):
    """A bidirectional GRU with several attention heads. Word 0 stands for an unknown word."""

    def __init__(self, head_count):
        super().__init__()
        self.embedding = nn.Embedding(MAX_WORD_COUNT, WIDTH)
        self.gru = nn.GRU(WIDTH, WIDTH, batch_first=True, bidirectional=True)
        self.attention = nn.Linear(2 * WIDTH, head_count)

    def forward(self, sentences):
        lengths, words = [len(s) for s in sentences], pad_sequence(sentences, batch_first=True)
        if self.training:
            words = words * (torch.rand(words.shape) > UNKNOWN_WORD_RATE)
        packed = pack_padded_sequence(self.embedding(words), lengths, True, enforce_sorted=False)
        states, lengths = nn.utils.rnn.pad_packed_sequence(self.gru(packed)[0], batch_first=True)
        is_padding = torch.arange(states.shape[1]) >= lengths[:, None]
        weights = self.attention(states).masked_fill(is_padding[..., None], -1e9).softmax(1)
        return (weights.transpose(1, 2) @ states).unbind(1)


class FilmLayer(nn.Module):
    """A linear layer whose output is scaled and shifted by a sentence vector."""

    def __init__(self, input_size):
        super().__init__()
        self.linear, self.film = nn.Linear(input_size, WIDTH), nn.Linear(2 * WIDTH, 2 * WIDTH)

    def forward(self, items, sentence):
        scale, shift = (
            self.film(sentence).view(-1, *[1] * (items.dim() - 2), 2 * WIDTH).chunk(2, -1)
        )
        return functional.relu(self.linear(items) * (1 + scale) + shift)


class GridNetwork(nn.Module):
    """Scores the cells of a grid, with a convolution and a global maximum for context."""

    def __init__(self, feature_count, output_count):
        super().__init__()
        self.first, self.second = FilmLayer(feature_count), FilmLayer(3 * WIDTH)
        self.convolution = nn.Conv2d(WIDTH, WIDTH, 3, padding=1)
        self.output = nn.Linear(WIDTH, output_count)

    def forward(self, grids, first_sentence, second_sentence):
        cells = self.first(grids, first_sentence)
        local = self.convolution(cells.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        overall = cells.amax((1, 2), keepdim=True).expand_as(cells)
        return self.output(self.second(torch.cat([cells, local, overall], -1), second_sentence))


def encode_grid(scene, values, shape):
    """Return for each cell its coordinates, its height, and its top, stacked and held values."""
    grid = np.zeros((*shape, 3, MAX_VALUE_COUNT), np.float32)
    heights = np.zeros(shape, int)
    for item in sorted(scene["objects"], key=lambda item: item["position"][2]):
        x, y, _ = item["position"]
        indices = [values[pair] for pair in get_attributes(item).items()]
        if not item.get("held"):
            heights[x, y] += 1
            grid[x, y, 0], grid[x, y, 1, indices] = 0, 1
        grid[x, y, 2 if item.get("held") else 0, indices] = 1
    xs, ys = np.indices(shape)
    one_hots = [np.eye(MAX_HEIGHT)[np.minimum(a, MAX_HEIGHT - 1)] for a in (xs, ys, heights)]
    is_last = (xs == scene["bounds"][0] - 1)[..., None]
    features = np.concatenate([grid.reshape(*shape, -1), *one_hots, is_last], -1)
    return torch.tensor(features, dtype=torch.float32)


def find_changed_objects(record):
    """Return the objects that are only in the initial scene, and those only in the final one."""
    before, after = (
        {get_object_key(item): item for item in record[key]["objects"]}
        for key in ("before", "after")
    )
    return [before[k] for k in before if k not in after], [
        after[k] for k in after if k not in before
    ]


GRID_FEATURE_COUNT = 3 * MAX_VALUE_COUNT + 3 * MAX_HEIGHT + 1


class RobotCommandModel(nn.Module):
    """Classifies the source cell, and the destination as a cell or the gripper."""

    epoch_count = 20

    def __init__(self):
        super().__init__()
        self.encoder, self.gripper = SentenceEncoder(4), nn.Linear(2 * WIDTH, 1)
        self.source = GridNetwork(GRID_FEATURE_COUNT, 1)
        self.destination = GridNetwork(GRID_FEATURE_COUNT + 1, 1)

    @staticmethod
    def encode_record(record, values):
        (old,), (new,) = find_changed_objects(record)
        source, destination = (
            8 * item["position"][0] + item["position"][1] if "position" in item else 64
            for item in (old, new)
        )
        return encode_grid(record["before"], values, (8, 8)), torch.tensor([source, destination])

    def forward(self, sentences, grids):
        vectors = self.encoder(sentences)
        source = self.source(grids, *vectors[:2])
        probabilities = source.flatten(1).softmax(1).view_as(source).detach()
        destination = self.destination(torch.cat([grids, probabilities], -1), *vectors[2:])
        rows = [
            functional.pad(source.flatten(1), (0, 1), value=-1e9),
            torch.cat([destination.flatten(1), self.gripper(vectors[3])], 1),
        ]
        return torch.stack(rows, 1)


class ShrdlurnModel(nn.Module):
    """Classifies the change to each stack: none, a removal, or the addition of a colour."""

    epoch_count = 30

    def __init__(self):
        super().__init__()
        self.encoder = SentenceEncoder(2)
        self.network = GridNetwork(GRID_FEATURE_COUNT, 2 + MAX_VALUE_COUNT)

    @staticmethod
    def encode_record(record, values):
        removed, added = find_changed_objects(record)
        changes = torch.zeros(MAX_STACK_COUNT, dtype=torch.long)
        changes[record["before"]["bounds"][0] :] = -100
        for item in removed:
            changes[item["position"][0]] = 1
        for item in added:
            changes[item["position"][0]] = 2 + values["colour", item["colour"]]
        return encode_grid(record["before"], values, (MAX_STACK_COUNT, 1)), changes

    def forward(self, sentences, grids):
        return self.network(grids, *self.encoder(sentences)).squeeze(2)


class NlvrModel(nn.Module):
    """Sums over the objects of each box, and then pools over the boxes."""

    epoch_count = 12

    def __init__(self):
        super().__init__()
        self.encoder = SentenceEncoder(3)
        self.objects, self.boxes = FilmLayer(3 * MAX_VALUE_COUNT + 9), FilmLayer(2 * WIDTH)
        self.scene, self.output = FilmLayer(3 * WIDTH), nn.Linear(WIDTH, 2)

    @staticmethod
    def encode_record(record, values):
        """Encode each object with its wall contacts and the objects directly below and above."""
        boxes = np.zeros((3, 8, 3 * MAX_VALUE_COUNT + 9), np.float32)
        for group in range(3):
            objects = [item for item in record["before"]["objects"] if item["group"] == group]
            for row, item in zip(boxes[group], objects, strict=False):
                (x, _, z), size = item["position"], item["size"]
                for other in objects:
                    other_x, _, other_z = other["position"]
                    if (
                        other_x == x
                        and (rank := {0: 0, -21: 1, 21: 2}.get(other_z - z)) is not None
                    ):
                        indices = [values[pair] for pair in get_attributes(other).items()]
                        row[rank * MAX_VALUE_COUNT :][indices] = 1
                walls = [x == 0, x + size == 100, z == 0, z + size == 100]
                row[-9:] = [*walls, any(walls), x / 100, z / 100, size / 20 - 1, 1]
        return torch.tensor(boxes), torch.tensor([int(record["answer"])])

    def forward(self, sentences, scenes):
        vectors = self.encoder(sentences)
        objects = self.objects(scenes, vectors[0]) * scenes[..., -1:]
        boxes = self.boxes(torch.cat([objects.sum(2), objects.amax(2)], -1), vectors[1])
        pooled = torch.cat([boxes.mean(1), boxes.amax(1), boxes.amin(1)], -1)
        return self.output(self.scene(pooled, vectors[2]))[:, None]


def encode_examples(model_class, records, tables, ignore_text):
    """Return the (word indices, scene, targets) of each record."""
    words, values = tables
    examples = []
    for record in records:
        tokens = ["."] if ignore_text else tokenize_text(record["text"]) or ["."]
        sentence = torch.tensor([words[token] + 1 for token in tokens])
        examples.append((sentence, *model_class.encode_record(record, values)))
    return examples


def compute_logits(model, batch):
    sentences, scenes, targets = zip(*batch, strict=True)
    return model(sentences, torch.stack(scenes)), torch.stack(targets)


def train_batch(model, optimizer, batch):
    logits, targets = compute_logits(model.train(), batch)
    optimizer.zero_grad()
    functional.cross_entropy(logits.flatten(0, 1), targets.flatten()).backward()
    optimizer.step()


def create_optimizer(model):
    return torch.optim.AdamW(model.parameters(), LEARNING_RATE, weight_decay=0.05, fused=True)


def train_model(model, examples, rng):
    optimizer = create_optimizer(model)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, model.epoch_count)
    for _ in range(model.epoch_count):
        for indices in np.array_split(rng.permutation(len(examples)), len(examples) // BATCH_SIZE):
            train_batch(model, optimizer, [examples[index] for index in indices])
        schedule.step()
    return model


@torch.no_grad()
def measure_accuracy(model, examples):
    logits, targets = compute_logits(model.eval(), examples)
    return ((logits.argmax(-1) == targets) | (targets < 0)).all(1).float().mean().item()


def evaluate_offline(model_class, directory, ignore_text, rng):
    tables = IndexTable(), IndexTable()
    training, development = (
        encode_examples(model_class, read_corpus(directory / name), tables, ignore_text)
        for name in ("train.jsonl.xz", "dev.jsonl.xz")
    )
    counts = Counter(word for sentence, *_ in training for word in sentence.tolist())
    for sentence, *_ in development:
        sentence *= torch.tensor([word in counts for word in sentence.tolist()])
    return {"dev": measure_accuracy(train_model(model_class(), training, rng), development)}


def measure_online_accuracy(initial_model, examples, rng):
    """Predict each turn, then train on it with a replay of the speaker's earlier turns."""
    model = copy.deepcopy(initial_model)
    optimizer, results = create_optimizer(model), []
    for index, example in enumerate(examples):
        results.append(measure_accuracy(model, [example]))
        for _ in range(ONLINE_STEP_COUNT):
            replayed = rng.permutation(index)[: ONLINE_BATCH_SIZE - 1]
            train_batch(model, optimizer, [example, *(examples[i] for i in replayed)])
    return np.mean(results)


def evaluate_online(model_class, directory, ignore_text, rng):
    """Test on every third speaker, from scratch and after training on the other speakers."""
    records, tables = defaultdict(list), (IndexTable(), IndexTable())
    for record in read_corpus(directory / "games.jsonl.xz"):
        records[record["speaker"]].append(record)
    games = [encode_examples(model_class, game, tables, ignore_text) for game in records.values()]
    training = [example for index, game in enumerate(games) if index % 3 for example in game]
    models = {
        "from scratch": model_class(),
        "pretrained": train_model(model_class(), training, rng),
    }
    return {
        name: np.mean([measure_online_accuracy(model, game, rng) for game in games[::3]])
        for name, model in models.items()
    }


CORPORA = {
    "robot-commands": (evaluate_offline, RobotCommandModel),
    "nlvr": (evaluate_offline, NlvrModel),
    "shrdlurn": (evaluate_online, ShrdlurnModel),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path, help="The directory of the corpora.")
    parser.add_argument("--corpora", nargs="+", choices=list(CORPORA), default=list(CORPORA))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    options = parser.parse_args()
    torch.set_num_threads(1)
    for name in options.corpora:
        evaluate, model_class = CORPORA[name]
        for seed, ignore_text in ((s, flag) for s in options.seeds for flag in (False, True)):
            torch.manual_seed(seed)
            start, rng = time.process_time(), np.random.default_rng(seed)
            scores = evaluate(model_class, options.data_directory / name, ignore_text, rng)
            summary = ", ".join(f"{key} {value:.1%}" for key, value in scores.items())
            label = "without the sentence" if ignore_text else "with the sentence"
            seconds = time.process_time() - start
            print(f"{name}, seed {seed}, {label}: {summary} ({seconds:.0f} CPU s)", flush=True)


if __name__ == "__main__":
    main()
