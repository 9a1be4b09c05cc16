"""Thread-local caching of objects that are not thread-safe, such as a physics client."""

import threading
from collections.abc import Callable
from functools import wraps
from typing import TypeVar

T = TypeVar("T")


def cache_per_thread(factory: Callable[[], T]) -> Callable[[], T]:
    """Decorate `factory` so that it is called once in each thread and its result is reused.

    >>> from concurrent.futures import ThreadPoolExecutor
    >>> get_object = cache_per_thread(object)
    >>> with ThreadPoolExecutor(1) as executor:
    ...     get_object() is get_object(), get_object() is executor.submit(get_object).result()
    (True, False)
    """
    local = threading.local()

    @wraps(factory)
    def get_instance() -> T:
        if not hasattr(local, "value"):
            local.value = factory()
        value: T = local.value
        return value

    return get_instance
