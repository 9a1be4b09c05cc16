import pytest

HEADER = "Shape,Mass,Word"
ROWS = [
    f"{shape},{mass},{word}"
    for mass in (1.5, 2, 2.5, 3, 7, 7.5, 8, 9)
    for shape, word in (("round", "NA"), ("flat", "007"), ("square", "no" if mass < 5 else "null"))
]
WORDS = [row.rpartition(",")[2] for row in ROWS]


@pytest.fixture
def write_table(tmp_path):
    def write_lines(*lines, name="table.csv"):
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        return tmp_path / name

    return write_lines


@pytest.fixture
def learn_table(praxeme, tmp_path):
    def run_learn(file, *options, word="word"):
        return praxeme(
            "learn", "--table", file, "--word", word, "--out", tmp_path / "run", *options
        )

    return run_learn


@pytest.fixture
def label_table(praxeme, tmp_path):
    return lambda file, *options: praxeme("label", tmp_path / "run", "--table", file, *options)


def test_words_that_resemble_missing_values_round_trip(write_table, learn_table, label_table):
    file = write_table(HEADER, *ROWS)
    assert learn_table(file, "--json").json.items() >= {"words": 4, "senses": 4}.items()
    assert label_table(file, "--json").json["words"] == WORDS
    lines = [line.split("\t") for line in label_table(file).out.splitlines()]
    assert [(int(number), word) for number, word, _ in lines] == list(enumerate(WORDS, 2))
    assert all(0.5 < float(probability) <= 1 for *_, probability in lines)


def test_case_delimiters_and_missing_answers_do_not_change_labels(
    write_table, learn_table, label_table
):
    rows = [row.replace(",", ";").replace(".", ",") for row in ROWS]
    rows[2] = rows[2].upper()
    file = write_table("Naming study", "", HEADER.replace(",", ";"), *rows, "round;4;")
    assert learn_table(file, "--json").json.items() >= {"words": 4, "skipped": 1}.items()
    assert (
        label_table(write_table(HEADER, *ROWS, name="clean.csv"), "--json").json["words"] == WORDS
    )


def test_row_with_some_missing_or_unknown_values_is_labelled(write_table, learn_table, label_table):
    learn_table(write_table(HEADER, *ROWS))
    result = label_table(
        write_table("mass,shape", ",ROUND", "8,square", "8,oval", name="new.csv"), "--json"
    )
    assert result.json["words"][:2] == ["NA", "null"]
    assert "'oval'" in result.err


def test_recorded_slot_may_be_empty_and_excludes_other_word_columns(
    write_table, learn_table, label_table
):
    rows = ["slide,high,push,hard,push hard", "slide,low,push,,push"] * 8
    learn_table(
        write_table("schema,force,word_verb,word_manner,utterance", *rows), word="word_manner"
    )
    assert label_table(write_table("force", "low", "high", name="new.csv"), "--json").json[
        "words"
    ] == [
        "",
        "hard",
    ]


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        ([HEADER, *ROWS], ["--features", "shape,Masss"], "Did you mean 'Mass'?"),
        ([HEADER, *ROWS], ["--features", "shape,word"], "cannot be a feature"),
        ([HEADER, *ROWS, "round,2.5kg,NA"], [], "row 26, column 'Mass'"),
        (["rating,word", *["1,low", "5,high"] * 8, "?,low"], [], "row 18, column 'rating'"),
        ([HEADER, "round,1,"], [], "no words"),
        (["Word", "push"], [], "Add columns of features"),
    ],
)
def test_invalid_table_is_rejected_without_creating_a_run(
    write_table, learn_table, tmp_path, lines, options, message
):
    result = learn_table(write_table(*lines), *options)
    assert result.status == 2
    assert message in result.err
    assert not (tmp_path / "run").exists()


def test_row_number_column_is_not_a_feature(write_table, learn_table, label_table):
    sorted_rows = sorted(ROWS, key=lambda row: row.rpartition(",")[2])
    numbered = write_table(f"n,{HEADER}", *(f"{n},{row}" for n, row in enumerate(sorted_rows, 1)))
    result = learn_table(numbered, "--json").json
    assert (result["left_out"], result["numeric"]) == (["n"], ["Mass"])
    assert label_table(write_table(HEADER, *ROWS, name="new.csv"), "--json").json["words"] == WORDS


def test_columns_named_like_slots_are_features_outside_a_recording(write_table, learn_table):
    file = write_table("word_length,word_form", *["2,go", "9,perambulate"] * 4)
    assert learn_table(file, "--json", word="word_form").json["features"] == ["word_length"]


def test_pronoun_paradigm_with_numeric_person_is_learned(write_table, learn_table, label_table):
    third_person = {"m": "he", "f": "she", "n": "it"}
    rows = [
        (person, number, gender, word)
        for gender in "mfn"
        for number, words in (
            ("sg", ("I", "thou", third_person[gender])),
            ("pl", ("we", "ye", "they")),
        )
        for person, word in enumerate(words, 1)
    ]
    file = write_table("person,number,gender,word", *(",".join(map(str, row)) for row in rows))
    learn_table(file)
    assert label_table(file, "--json").json["words"] == [row[3] for row in rows]


def test_label_requires_the_relevant_columns(write_table, learn_table, label_table):
    learn_table(write_table(HEADER, *ROWS))
    result = label_table(write_table("shape,colour", "round,red", name="new.csv"))
    assert result.status == 2
    assert "'Mass'" in result.err


def test_show_and_label_escape_control_characters(
    praxeme, write_table, learn_table, label_table, tmp_path
):
    file = write_table(HEADER, *(row.replace("null", "[red]\x1b[2J") for row in ROWS))
    learn_table(file)
    for result in (praxeme("show", tmp_path / "run"), label_table(file)):
        assert r"[red]\x1b[2J" in result.out
    assert "Shape round" in praxeme("show", tmp_path / "run", "na").out
    (sense,) = praxeme("show", tmp_path / "run", "007", "--json").json["senses"]
    assert sense["when"] == {"Shape": ["flat"]}


def test_verb_run_labels_recorded_episodes(praxeme, write_table, label_table, tmp_path):
    file = tmp_path / "episodes.csv"
    assert praxeme("record", "--episodes", 25, "--out", file).status == 0
    assert praxeme("learn", "--episodes", 25, "--out", tmp_path / "run").status == 0
    header, *rows = file.read_text(encoding="utf-8").splitlines()
    words = label_table(file, "--json").json["words"]
    assert sum(row.endswith(f",{word}") for row, word in zip(rows, words, strict=True)) >= 20
    result = label_table(write_table(header, "slde" + rows[0][rows[0].index(",") :]))
    assert result.status == 2
    assert "Did you mean 'slide'?" in result.err


def test_final_stop_and_invisible_characters_create_no_new_word(praxeme, tmp_path):
    words = ["red", "red", "Red.", "\u200ered", "blue", "blue\u200b", "blue\x00"]
    table = tmp_path / "t.csv"
    table.write_text(
        "word,x\n" + "".join(f"{w},{'e' if 'ed' in w else 'u'}\n" for w in words), "utf-8"
    )
    assert praxeme("learn", "--table", table, "--word", "word", "--out", tmp_path / "r").status == 0
    labels = praxeme("label", tmp_path / "r", "--table", table, "--json").json["words"]
    assert labels == ["red"] * 4 + ["blue"] * 3


def test_label_rejects_a_row_of_units(praxeme, tmp_path):
    table, run = tmp_path / "t.csv", tmp_path / "run"
    table.write_text("word,x,y\nnear,1.5,2\nfar,90,7\nnear,2,1\nfar,80,4\n")
    assert praxeme("learn", "--table", table, "--word", "word", "--out", run).status == 0
    for units in ("-,-", "(cm),[s]"):
        table.write_text(f"x,y\n{units}\n1.5,2\n")
        assert "row 2: units, not data" in praxeme("label", run, "--table", table).err


def test_encoding_option_reads_a_legacy_file(learn_table, label_table, tmp_path):
    path = tmp_path / "excel.csv"
    path.write_bytes(("word;texture\n" + "työntää;áspero\nvetää;liso\n" * 4).encode("cp1252"))
    assert "--encoding" in learn_table(path).err
    assert learn_table(path, "--encoding", "cp1252").status == 0
    result = label_table(path, "--encoding", "cp1252", "--json").json
    assert result["words"][:2] == ["työntää", "vetää"]


def test_row_without_evidence_has_a_reason_instead_of_a_word(write_table, learn_table, label_table):
    learn_table(write_table(HEADER, *ROWS))
    path = write_table("shape,mass", "square,8", "square,800", name="new.csv")
    assert label_table(path, "--json").json["words"] == ["null", None]
    assert label_table(path).out.splitlines()[1].startswith("3\t\t0.000\tMass is far outside")
