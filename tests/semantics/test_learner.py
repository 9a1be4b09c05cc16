"""Learning from generated corpora in an invented language."""

import copy
import random
import string
import zipfile

import pytest

from praxeme.core.errors import InputError
from praxeme.semantics import SentenceLearner, Status, is_correct, read_corpus

COLOUR_WORDS = {"red": "zumba", "green": "kelpo", "blue": "tarvi", "white": "osken"}


def build_scene(colours):
    objects = [{"hue": colour, "position": [x, 0, 0]} for x, colour in enumerate(colours)]
    return {"bounds": [len(colours), 1, 4], "objects": objects}


def generate_command(generator, *, is_goal_first=False):
    """Generate "<theme> <goal> ni mof" (put on) or "<theme> drak" (remove)."""
    colours = generator.sample(list(COLOUR_WORDS), 4)
    theme, goal = generator.sample(range(4), 2)
    after = build_scene(colours)
    phrases = [f"{COLOUR_WORDS[colours[theme]]} wo", f"{COLOUR_WORDS[colours[goal]]} ni"]
    if generator.random() < 0.3:
        text = f"{phrases[0]} drak"
        del after["objects"][theme]
    else:
        text = " ".join([*(phrases[::-1] if is_goal_first else phrases), "mof"])
        after["objects"][theme]["position"] = [goal, 0, 1]
    return {"text": text, "before": build_scene(colours), "after": after}


def generate_question(generator):
    """Generate "hau <colour>" (how many) or "<colour> nai" (there is none)."""
    colours = generator.choices(list(COLOUR_WORDS), k=4)
    colour = generator.choice(list(COLOUR_WORDS))
    record = {"before": build_scene(colours)}
    if generator.random() < 0.5:
        return record | {"text": f"hau {COLOUR_WORDS[colour]}", "answer": colours.count(colour)}
    return record | {"text": f"{COLOUR_WORDS[colour]} nai", "answer": colour not in colours}


def generate_corpus(generate_record, count, seed, **options):
    generator = random.Random(seed)
    return [generate_record(generator, **options) for _ in range(count)]


def measure_accuracy(learner, records):
    return sum(map(is_correct, records, learner.predict(records))) / len(records)


COMMANDS = generate_corpus(generate_command, 50, 0)
TEST_COMMANDS = generate_corpus(generate_command, 40, 1)


@pytest.fixture(scope="module")
def learner():
    return SentenceLearner().fit(COMMANDS)


def test_untrained_learner_predicts_none():
    assert SentenceLearner().predict(COMMANDS[:2]) == [None, None]


def test_commands_are_learned(learner):
    assert measure_accuracy(learner, TEST_COMMANDS) >= 0.95


def test_goal_may_precede_theme():
    training, test = (generate_corpus(generate_command, 60, s, is_goal_first=True) for s in (2, 3))
    assert measure_accuracy(SentenceLearner().fit(training), test) >= 0.95


def test_counts_and_negated_statements_are_learned():
    training, test = (generate_corpus(generate_question, 150, seed) for seed in (0, 1))
    assert measure_accuracy(SentenceLearner().fit(training), test) >= 0.95


def test_partial_fit_learns_from_nothing():
    online = SentenceLearner()
    for record in COMMANDS:
        online.partial_fit([record])
    assert measure_accuracy(online, TEST_COMMANDS) >= 0.9


def test_speakers_keep_conflicting_meanings():
    def build_record(speaker, colours):
        after = build_scene(colours)
        del after["objects"][colours.index("red" if speaker == "a" else "blue")]
        return {"speaker": speaker, "text": "bip", "before": build_scene(colours), "after": after}

    generator = random.Random(0)
    records = [build_record(name, generator.sample(list(COLOUR_WORDS), 4)) for name in "ab" * 20]
    assert measure_accuracy(SentenceLearner().partial_fit(records[:24]), records[24:]) == 1


def test_explain_reports_program_and_alignment(learner):
    scene = build_scene(list(COLOUR_WORDS))
    interpretation = learner.explain({"text": "Zumba wo drak.", "before": scene})
    parse = interpretation.readings[0].parse
    assert interpretation.status == Status.CONFIDENT
    assert parse.program.clauses[0].type == "remove"
    assert parse.program.clauses[0].arguments[0].values == (("hue", "red"),)
    assert parse.alignment[1][::2] == ("zumba", "value:hue=red")
    assert next(iter(learner.explain_word("tarvi"))) == "value:hue=blue"


@pytest.mark.parametrize(
    ("text", "colours", "expected"),
    [
        ("zumba wo tarvi ni mof", ["red", "blue", "green", "blue"], Status.AMBIGUOUS),
        ("zumba wo drak", ["green", "blue"], Status.INFEASIBLE),
        ("zumba wo flib", ["red", "blue"], Status.UNKNOWN_WORD),
    ],
)
def test_explain_reports_why_not_to_act(learner, text, colours, expected):
    assert learner.explain({"text": text, "before": build_scene(colours)}).status == expected


def test_misspelt_word_gets_the_meaning_of_its_neighbour(learner):
    records = [record | {"text": record["text"].replace("zumba", "zubma")} for record in COMMANDS]
    assert learner.predict(records) == learner.predict(COMMANDS)


def test_cipher_does_not_change_probabilities():
    cipher = str.maketrans(string.ascii_lowercase, string.ascii_lowercase[::-1])
    enciphered = [record | {"text": record["text"].translate(cipher)} for record in COMMANDS]
    first, second = (
        [
            reading.probability
            for reading in SentenceLearner().partial_fit(records[:8]).explain(records[9]).readings
        ]
        for records in (COMMANDS, enciphered)
    )
    assert first == second != []


def test_prediction_changes_neither_records_nor_learner(learner, tmp_path):
    records = copy.deepcopy(TEST_COMMANDS[:5])
    learner.save(tmp_path / "first")
    learner.predict([*records, {"text": "", "before": {"bounds": [0, 0, 0], "objects": []}}])
    learner.save(tmp_path / "second")
    assert records == TEST_COMMANDS[:5]
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


def test_loaded_learner_continues_exactly(tmp_path):
    questions = generate_corpus(generate_question, 16, 0)
    original = SentenceLearner(seed=3).partial_fit(COMMANDS[:6] + questions[:8])
    original.save(tmp_path / "learner")
    loaded = SentenceLearner.load(tmp_path / "learner")
    for each in (original, loaded):
        each.partial_fit(COMMANDS[6:9] + questions[8:])
    for record in (TEST_COMMANDS[0], questions[0]):
        assert loaded.explain(record) == original.explain(record)
    assert loaded.record_count == 25


@pytest.mark.parametrize(
    ("member", "content", "message"),
    [
        ("learner.json", b'{"format": 99}', "too new"),
        ("learner.json", b"{", "damaged"),
        ("weights.npy", b"cos\nsystem\n.", "damaged"),
    ],
)
def test_damaged_file_is_rejected(learner, tmp_path, member, content, message):
    learner.save(tmp_path / "good")
    with zipfile.ZipFile(tmp_path / "good") as good, zipfile.ZipFile(tmp_path / "bad", "w") as bad:
        for name in good.namelist():
            bad.writestr(name, content if name == member else good.read(name))
    with pytest.raises(InputError, match=message):
        SentenceLearner.load(tmp_path / "bad")


def test_invalid_batch_leaves_learner_unchanged():
    online = SentenceLearner()
    with pytest.raises(InputError, match=r"records\[1\]"):
        online.partial_fit([COMMANDS[0], {"text": "no scene"}])
    assert online.record_count == 0


def test_identifier_attribute_is_rejected():
    record = {"text": "a", "before": build_scene(range(400)), "answer": True}
    with pytest.raises(InputError, match="400 belong to 'hue'"):
        SentenceLearner().fit([record])


def test_inexpressible_outcome_is_counted():
    record = COMMANDS[0] | {"after": COMMANDS[0]["before"]}
    assert SentenceLearner().fit([record]).skipped_count == 1


def test_people_are_understood_online(data):
    records = read_corpus(data("corpora/shrdlurn/games.jsonl.xz"))
    online, correct = SentenceLearner(), []
    for record in (record for record in records if record["speaker"] == "5"):
        correct.append(is_correct(record, online.predict([record])[0]))
        online.partial_fit([record])
    assert sum(correct) / len(correct) >= 0.45
