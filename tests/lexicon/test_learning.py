import json
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from praxeme.core.errors import InputError
from praxeme.lexicon import EMPTY, Settings, files, learn_lexicon
from praxeme.lexicon.examples import CategoricalColumn, encode_records
from praxeme.lexicon.files import LexiconFile


def list_conditions(lexicon, word):
    return sorted((sense.when for sense in lexicon.senses(word)), key=str)


def predict_row(lexicon, **row):
    probabilities = lexicon.predict_probabilities(encode_records([row], row), 1)[0]
    return dict(zip(lexicon.answers, probabilities, strict=True))


def compute_accuracy(lexicon, rows, words):
    indices = lexicon.predict_indices(encode_records(rows, rows[0]), len(rows))
    return np.mean([lexicon.answers[i] == word for i, word in zip(indices, words, strict=True)])


@pytest.mark.parametrize("row_count", [250, 20_000])
def test_search_recovers_true_senses_and_drops_irrelevant_features(
    sample_examples, fit_lexicon, row_count
):
    lexicon = fit_lexicon(*sample_examples(row_count))
    assert list_conditions(lexicon, "push") == [
        {"schema": ("depress",), "hand": ("index",)},
        {"schema": ("slide",), "force": ("low", "medium")},
    ]
    assert lexicon.features == ("schema", "force", "hand")
    assert len(lexicon.senses()) == 8
    assert sum(sense.count for sense in lexicon.senses()) == pytest.approx(row_count, rel=0.01)
    assert any(step.kind == "merge" and step.gain > 0 for step in lexicon.history)


def test_single_example_creates_a_sense(sample_examples, fit_lexicon):
    rows, words = sample_examples(100)
    new_row = rows[0] | {"schema": "toss"}
    lexicon = fit_lexicon([*rows, new_row], [*words, "throw"])
    assert [sense.count for sense in lexicon.senses("throw")] == [1]
    assert predict_row(lexicon, **new_row | {"colour": "blue", "duration": "long"})["throw"] > 0.8


def test_singleton_word_covers_its_example_despite_competing_words(sample_examples, fit_lexicon):
    rows, words = sample_examples(200)
    (sense,) = fit_lexicon([*rows, rows[0]], [*words, "nudge"]).senses("nudge")
    for when in (sense.when, *(reading.when for reading in sense.readings)):
        assert all(rows[0][name] in allowed for name, allowed in when.items())


def test_duplicated_features_do_not_inflate_confidence(fit_lexicon):
    words = ["a"] * 240 + ["b"] * 80 + ["a"] * 80 + ["b"] * 240
    rows = [dict.fromkeys("pqrstu", side) for side in ["left"] * 320 + ["right"] * 320]
    assert predict_row(fit_lexicon(rows, words), **rows[0])["a"] == pytest.approx(0.75, abs=0.1)


def test_label_noise_is_estimated_and_creates_no_senses(sample_examples, fit_lexicon):
    rows, words = sample_examples(600)
    rng = np.random.default_rng(1)
    noisy_words = np.where(rng.random(600) < 0.15, rng.choice(sorted(set(words)), 600), words)
    lexicon = fit_lexicon(rows, noisy_words.tolist())
    assert len(lexicon.senses()) == 8
    assert sum(lexicon.slips.values()) == pytest.approx(0.15, abs=0.04)
    assert compute_accuracy(lexicon, *sample_examples(500, seed=2)) == 1


def test_synonyms_get_probabilities_proportional_to_frequency(sample_examples, fit_lexicon):
    rows, words = sample_examples(1500)
    rng = np.random.default_rng(1)
    words = ["raise" if word == "lift" and rng.random() < 0.25 else word for word in words]
    lexicon = fit_lexicon(rows, words)
    assert (
        list_conditions(lexicon, "raise")
        == list_conditions(lexicon, "lift")
        == [{"schema": ("lift",)}]
    )
    assert predict_row(lexicon, **rows[0] | {"schema": "lift"})["raise"] == pytest.approx(
        0.25, abs=0.06
    )


@pytest.mark.parametrize("algorithm", ["default", "plain"])
def test_slot_is_empty_where_no_sense_applies(sample_examples, fit_lexicon, algorithm):
    rows, _ = sample_examples(300)
    words = ["hard" if row["force"] == "high" else None for row in rows]
    lexicon = fit_lexicon(rows, words, algorithm=algorithm)
    assert compute_accuracy(lexicon, rows, [word or EMPTY for word in words]) > 0.9


def test_optional_word_is_predicted_at_its_observed_rate(sample_examples, fit_lexicon):
    rows, _ = sample_examples(900)
    words = ["hard" if r["force"] == "high" and i % 2 else None for i, r in enumerate(rows)]
    lexicon = fit_lexicon(rows, words)
    assert predict_row(lexicon, force="high")["hard"] == pytest.approx(0.5, abs=0.1)
    assert predict_row(lexicon, force="low")["hard"] < 0.03


def test_missing_or_unknown_value_is_marginalized(sample_examples, fit_lexicon):
    lexicon = fit_lexicon(*sample_examples(600))
    for hand in ({}, {"hand": "elbow"}):
        probabilities = predict_row(lexicon, schema="touch", force="high", **hand)
        assert (probabilities["slap"], probabilities["poke"]) == pytest.approx((0.5, 0.5), abs=0.15)


def test_rare_sense_is_found_in_a_large_table(sample_examples, fit_lexicon):
    rows, words = sample_examples(30_000)
    for index in range(0, 30_000, 3000):
        rows[index], words[index] = rows[index] | {"schema": "toss"}, "lift"
    assert predict_row(fit_lexicon(rows, words), **rows[0])["lift"] > 0.9


@pytest.mark.parametrize("algorithm", ["default", "plain"])
@pytest.mark.parametrize(("target", "senses"), [(1, 7), (12, 12), (60, 60), (500, 80)])
def test_merging_stops_at_target_senses(sample_examples, fit_lexicon, algorithm, target, senses):
    lexicon = fit_lexicon(*sample_examples(80), algorithm=algorithm, target_senses=target)
    assert len(lexicon.senses()) == senses
    assert len(lexicon.history) == 80 - senses


def test_plain_algorithm_reproduces_baileys_example(fit_lexicon):
    names = ("schema", "elbow", "posture", "depressible", "force", "duration")
    examples = [
        "slide extend palm no medium short",
        "slide extend palm no medium long",
        "depress fixed index yes low medium",
        "slide extend grasp no medium medium",
    ]
    rows = [dict(zip(names, example.split(), strict=True)) for example in examples]
    sliding, pressing = fit_lexicon(rows, ["push"] * 4, algorithm="plain").senses()
    assert (sliding.count, pressing.count) == (3, 1)
    assert list(sliding.distributions["duration"].values()) == pytest.approx([1 / 3] * 3)
    assert sliding.distributions["posture"]["palm"] == pytest.approx((2 + 1 / 3) / 4)


def test_model_selection_distinguishes_sharp_from_graded_bounds():
    rng = np.random.default_rng(0)
    x, y, irrelevant = rng.uniform(-3, 3, (3, 400))
    examples = {"x": x, "y": y, "irrelevant": irrelevant}
    sharp = learn_lexicon(
        examples, CategoricalColumn.from_cells(np.where((x > 1) & (y > 0), "in", "out")), Settings()
    )
    (inside,) = sharp.senses("in")
    assert (inside.when["x"].above, inside.when["y"].above) == pytest.approx((1, 0), abs=0.15)
    graded_labels = CategoricalColumn.from_cells(
        np.where(x + y + rng.normal(size=400) > 0, "more", "less")
    )
    graded = learn_lexicon(examples, graded_labels, Settings())
    assert all(sense.prototype for sense in graded.senses())
    more_probabilities = graded.predict_probabilities(
        {"x": np.array([-2.0, 0, 2]), "y": np.array([-2.0, 0, 2])}, 3
    )[:, 1]
    assert more_probabilities == pytest.approx([0, 0.5, 1], abs=0.17)


ROW_STRATEGY = st.tuples(
    st.sampled_from([None, "a", "b", "c"]),
    st.sampled_from([np.nan, 0.0, 1e-300, 1.0, 1.0000001, 2.5, -1e300]),
    st.sampled_from([np.nan, 0.0, 1.0, 2.0, 3.0]),
    st.sampled_from([None, "NA", "007", "толкать"]),
)


@settings(max_examples=60)
@given(st.lists(ROW_STRATEGY, max_size=25), st.sampled_from(["default", "plain"]))
@pytest.mark.filterwarnings("error")
def test_probabilities_are_normalized_and_preserved_by_serialization(
    tmp_path_factory, rows, algorithm
):
    kinds, extreme, small, words = zip(*rows, ("a", 1.0, 1.0, "NA"), strict=True)
    examples = {
        "kind": CategoricalColumn.from_cells(kinds),
        "extreme": np.array(extreme),
        "small": np.array(small),
    }
    lexicon = learn_lexicon(
        examples, CategoricalColumn.from_cells(words), Settings(algorithm=algorithm)
    )
    probabilities = lexicon.predict_probabilities(examples, len(words))
    assert probabilities.min() >= 0
    assert probabilities.sum(axis=1) == pytest.approx(1)
    path = tmp_path_factory.mktemp("lexicon") / "lexicon.json"
    files.save_lexicon_file(path, LexiconFile(settings=Settings(), slots={"verb": lexicon}))
    for copy in (
        files.load_lexicon_file(path, LexiconFile).slots["verb"],
        pickle.loads(pickle.dumps(lexicon)),
    ):
        assert (copy.predict_probabilities(examples, len(words)) == probabilities).all()


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda file, _: file.update(format=2), "too new"),
        (lambda _, slot: slot["senses"].pop(), "needs a sense"),
        (lambda _, slot: slot["senses"][0].update(when={"force": ["lwo"]}), "value of 'force'"),
        (lambda _, slot: slot["senses"][0]["readings"][0].update(weight=-1), "weight"),
    ],
)
def test_corrupted_lexicon_file_is_rejected(
    sample_examples, fit_lexicon, tmp_path, corrupt, message
):
    path = tmp_path / "lexicon.json"
    files.save_lexicon_file(
        path, LexiconFile(settings=Settings(), slots={"verb": fit_lexicon(*sample_examples(100))})
    )
    content = json.loads(path.read_text(encoding="utf-8"))
    corrupt(content, content["slots"]["verb"])
    path.write_text(json.dumps(content), encoding="utf-8")
    with pytest.raises(InputError, match=message):
        files.load_lexicon_file(path, LexiconFile)


def test_word_count_above_the_limit_is_rejected():
    with pytest.raises(InputError, match="limit of 1,000"):
        learn_lexicon({}, CategoricalColumn.from_cells(range(1001)), Settings())
