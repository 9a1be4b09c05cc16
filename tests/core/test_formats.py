import pytest

from praxeme.core.errors import InputError
from praxeme.core.formats import StoredFormat

COUNTER = StoredFormat(
    "counter.json",
    (lambda data: {"count": data["n"]}, lambda data: {"counts": [data["count"]]}),
)


@pytest.mark.parametrize(
    "data", [{"format": 1, "n": 5}, {"format": 2, "count": 5}, {"format": 3, "counts": [5]}]
)
def test_every_version_migrates_to_current_version(data):
    assert COUNTER.migrate_data(data, "counter.json") == {"format": 3, "counts": [5]}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"format": 4}, "too new"),
        ({"format": 0}, "format >= 1"),
        ({"format": "1"}, "no format version"),
        ([], "no format version"),
        ({"format": 1}, "not valid in format 1"),
    ],
)
def test_invalid_data_is_rejected_with_its_source(data, message):
    with pytest.raises(InputError, match=rf"counter\.json: .*{message}"):
        COUNTER.migrate_data(data, "counter.json")
