from types import SimpleNamespace

from praxeme.core.tables import Table
from praxeme.experiments.quantifiers.describing import Describer


def test_boxes_table_is_read_with_the_given_encoding(tmp_path):
    (tmp_path / "objects.csv").write_text("image,left,top,right,bottom\né.png,0,2,4,10", "cp1252")
    queries = Table.from_columns({"image": ["é.png"], "restrictor": ["cube"], "scope": ["red"]})
    describer = Describer.__new__(Describer)
    vocabulary = SimpleNamespace(find_word_index=lambda category, word: 0)
    describer.model = SimpleNamespace(requires_boxes=True, vocabulary=vocabulary)
    describer._answer_queries = lambda path, queries, centres: [centres.tolist()]
    assert describer.describe_table(queries, tmp_path, "cp1252") == [[[6, 2]]]
