import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from praxeme.language.loader import BUILT_IN_LANGUAGES

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(autouse=True)
def change_to_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_language(text):
    Path("xx.toml").write_text('code = "xx"\nname = "Test"\n' + text, encoding="utf-8")


def test_list_summarizes_built_in_languages(praxeme):
    languages = {e["code"]: e for e in praxeme("languages", "list", "--json").json["languages"]}
    assert languages.keys() >= {"en", "es", "fa", "he", "ru", "ta", "zh", "ja", "ko", "de"}
    assert (languages["en"]["verbs"], languages["en"]["senses"]) == (20, 23)
    assert "model-written" in praxeme("languages", "list").out


@pytest.mark.parametrize("code", BUILT_IN_LANGUAGES)
def test_check_passes_for_built_in_language(praxeme, code):
    assert praxeme("languages", "check", code, "--episodes", 0, "--json").json["never_match"] == []


def test_new_writes_valid_file_and_does_not_overwrite(praxeme):
    assert praxeme("languages", "new", "fi", "--json").json["path"] == "fi.toml"
    result = praxeme("languages", "check", "fi.toml", "--episodes", 8)
    assert result.status == 0 and "left unnamed" in result.out
    Path("fi.toml").write_text("edited")
    assert praxeme("languages", "new", "fi").status == 2
    assert Path("fi.toml").read_text() == "edited"
    assert praxeme("languages", "new", "fi", "--force").status == 0


def test_new_rejects_path_as_code(praxeme):
    result = praxeme("languages", "new", "a/b")
    assert result.status == 2 and "Invalid language code" in result.err
    assert not list(Path().iterdir())


def test_check_fails_on_unsatisfiable_sense(praxeme):
    write_language(
        '[[word]]\nform = "a"\nwhen = { schema = "lift", force = "low", object = "wall" }'
    )
    result = praxeme("languages", "check", "xx.toml", "--episodes", 4, "--json")
    assert result.status == 2
    assert "xx.toml" in result.err and "schema = lift together with object = wall" in result.err
    report = json.loads(result.out)
    assert report["unnamed"] == 1 and report["never_match"][0]["form"] == "a"


def test_check_warns_of_unmatched_sense(praxeme):
    write_language('[[word]]\nform = "[red]a"\nwhen = { schema = "lift", direction = "down" }')
    result = praxeme("languages", "check", "xx.toml", "--episodes", 4)
    assert result.status == 0
    assert "'[red]a' (schema = lift, direction = down) matched no action" in result.out


def test_check_accepts_file_without_verbs(praxeme):
    write_language('[nouns]\ndie = { means = "cube" }')
    assert praxeme("languages", "check", "xx.toml", "--json").json["sections"] == ["nouns"]


def test_compare_draws_each_flow_once(praxeme):
    arguments = ("languages", "compare", "he", "zh", "--episodes", 24, "--out", "a.svg")
    flows = praxeme(*arguments, "--json").json["flows"]
    assert sum(flow["share"] for flow in flows) == pytest.approx(1)
    content = Path("a.svg").read_bytes()
    diagram = ElementTree.fromstring(content)
    assert len(diagram.findall(f"{SVG}path")) == len(flows)
    labels = "".join("".join(text.itertext()) for text in diagram.iter(f"{SVG}text"))
    assert all(f"\u2068{verb}\u2069" in labels for flow in flows for verb in flow["verbs"] if verb)
    assert praxeme(*arguments).status == 2
    assert praxeme(*arguments, "--force").status == 0
    assert Path("a.svg").read_bytes() == content


def test_compare_escapes_user_text(praxeme):
    write_language('note = "<script>"\n[[word]]\nform = "<script>"\ngloss = "<script>"\nwhen = {}')
    assert praxeme("languages", "compare", "xx.toml", "en", "--episodes", 2).status == 0
    page = Path("xx-en.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page and "<script" not in page


def test_compare_rejects_unsupported_suffix(praxeme):
    result = praxeme("languages", "compare", "en", "es", "--out", "a.png")
    assert result.status == 2 and ".html or .svg" in result.err


def test_new_and_check_use_domain_file(praxeme):
    Path("small.toml").write_text('kinds = ["cube"]\nschemas = ["slide", "lift"]\n')
    options = ("--domain", "small.toml")
    assert praxeme("languages", "new", "fi", "--out", "languages/fi.toml", *options).status == 0
    assert 'domain = "../small.toml"' in Path("languages/fi.toml").read_text(encoding="utf-8")
    assert praxeme("languages", "check", "languages/fi.toml", "--episodes", 0).status == 0
    write_language('[[word]]\nform = "a"\nwhen = { object = "cube" }')
    result = praxeme("languages", "check", "xx.toml", "--episodes", 8, "--json", *options).json
    assert (result["domain"], result["unnamed"]) == ("small", 0)


def test_check_with_warm_cache_imports_no_heavy_library(tmp_path):
    program = """import sys
from praxeme.cli import main
try:
    main(["languages", "check", "xx.toml", "--episodes", "8"])
finally:
    print(sorted({"pybullet", "pandas", "sklearn", "matplotlib", "scipy"} & sys.modules.keys()))
"""
    environment = os.environ | {"PRAXEME_CACHE": str(tmp_path / "cache")}
    imports = []
    for form in ("a", "b"):
        write_language(f'[[word]]\nform = "{form}"\nwhen = {{}}')
        output = subprocess.check_output(
            [sys.executable, "-c", program], env=environment, text=True
        )
        imports.append(output.splitlines()[-1])
    assert "pybullet" in imports[0] and imports[1] == "[]"
