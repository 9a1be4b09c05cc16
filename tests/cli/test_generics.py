import pytest

from praxeme.core.tables import read_table
from praxeme.experiments.loading import load_run

MARKUP_NAME = "=<b>$\\x$[red]"


@pytest.fixture
def tables(tmp_path):
    priors, items = tmp_path / "priors.csv", tmp_path / "items.csv"
    priors.write_text(
        "Kind;Property;Percent\nMosquitos;carry malaria;12,5\nRobins;carry malaria;0\n"
        f"Lions;carry malaria;0\nRobins;are female;50%\n{MARKUP_NAME};are female;48\n"
    )
    items.write_text(
        "kind,property,n,n_agree\nmosquitos,carry malaria,20,19\nrobins,are female,20,9\n"
        f"lions,carry malaria,20,1\n{MARKUP_NAME},are female,20,18\n"
    )
    return "--priors", priors, "--items", items


def test_endorse_outputs_one_value_per_item(praxeme, tables):
    result = praxeme("generics", "endorse", *tables, "--json").json
    assert result["endorsements"] == pytest.approx([0.8, 0.53, 0, 0.5], abs=0.05)
    assert result["referent"] == [0.125, 0.5, 0, 0.48]
    assert MARKUP_NAME in praxeme("generics", "endorse", *tables).out


def test_output_table_is_not_overwritten_without_force(praxeme, tables, tmp_path):
    command = "generics", "interpret", *tables, "--out", tmp_path / "out.csv", "--json"
    expected = praxeme(*command).json["interpretations"]
    assert read_table(tmp_path / "out.csv").numbers("expected").tolist() == expected
    assert praxeme(*command).status == 2
    assert praxeme(*command, "--force", "--comparison", "inferred").json["class all"]


def test_fit_is_stored_reported_and_reused(praxeme, tables, tmp_path):
    run = tmp_path / "run"
    fit = praxeme("generics", "fit", *tables, "--out", run, "--json").json
    assert fit["scores"]["uncertain threshold"]["r2"] == fit["r2"]
    assert "=<b>" not in (run / "report.html").read_text("utf-8")
    assert read_table(run / "predictions.csv")["kind"][3] == MARKUP_NAME
    reused = praxeme("generics", "endorse", *tables, "--fit", run, "--cost", 1, "--json").json
    assert reused["speaker"] == fit["speaker"] | {"cost": 1}
    assert "holds no episodes" in praxeme("generics", "ask", run, "balls roll").err


def test_ambiguous_scale_error_reports_row_and_option(praxeme, tables):
    tables[1].write_text("kind,property,percent\nrobins,fly,0\nswifts,fly,0.9\n")
    result = praxeme("generics", "interpret", *tables[:2])
    assert result.status == 2
    assert all(part in result.err for part in ("priors.csv, row 3", "--scale proportion"))
    assert praxeme("generics", "interpret", *tables[:2], "--scale", "proportion").status == 0


def test_ask_and_tell_use_the_run_language(praxeme, tmp_path):
    run = tmp_path / "run"
    training = praxeme("generics", "world", "--language", "es", "--episodes", 100, "--out", run)
    assert "las pelotas ruedan" in training.out
    loaded_run = load_run(run)
    assert loaded_run.tutor.code == "es"
    assert loaded_run.learner.action_counts.total() == 100
    judgement = praxeme("generics", "ask", run, "Las pelotas ruedan.", "los cubos ruedan", "--json")
    assert [verdict["answer"] for verdict in judgement.json["verdicts"]] == ["yes", "no"]
    effect = praxeme("generics", "tell", run, "las pelotas ruedan", "--json").json
    assert abs(effect["after"] - effect["observed"]) < abs(effect["before"] - effect["observed"])
    assert praxeme("generics", "ask", run, "balls roll").status == 2
    assert praxeme("generics", "ask", run, "el brazo suele tocar", "--arm", 8).status == 2


def test_report_omits_condition_plot_for_many_levels(praxeme, tables, tmp_path):
    rows = "".join(f"carry malaria,{n},{n}%\n" for n in range(5, 100, 5))
    tables[3].write_text(f"property,percent,agree\n{rows}")
    assert praxeme("generics", "fit", *tables, "--out", tmp_path / "run").status == 0
    assert "Each condition" not in (tmp_path / "run/report.html").read_text("utf-8")
