import multiprocessing
from contextlib import closing
from itertools import count, islice

import pytest

from praxeme.experiments.parallel import map_parallel


@pytest.mark.parametrize("use_main_process", [False, True])
def test_map_parallel_preserves_order_of_infinite_input_and_stops_workers(use_main_process, capfd):
    existing_children = set(multiprocessing.active_children())
    inputs = count()
    with closing(map_parallel(str, inputs, 2, use_main_process)) as results:
        assert list(islice(results, 300)) == [str(number) for number in range(300)]
    assert next(inputs) < 330
    assert set(multiprocessing.active_children()) <= existing_children
    assert capfd.readouterr().err == ""


def test_map_parallel_propagates_worker_exception():
    with pytest.raises(ValueError, match="'x'"):
        list(map_parallel(int, ["1", "x", "3"], 2, use_main_process=True))
