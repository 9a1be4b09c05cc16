"""The PyBullet import, its physics clients, and reproducible software rendering."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

__all__ = ["Client", "pybullet", "render_camera_image"]


@contextmanager
def _suppress_native_stderr() -> Iterator[None]:
    # PyBullet prints a banner on import from C, which bypasses `sys.stderr`.
    saved_stderr, null_device = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(null_device, 2)
    try:
        yield
    finally:
        os.dup2(saved_stderr, 2)
        os.close(saved_stderr)
        os.close(null_device)


with _suppress_native_stderr():
    import pybullet


class Client(int):
    """The id of a headless physics client, which disconnects when the id is garbage collected."""

    def __new__(cls) -> "Client":
        return super().__new__(cls, pybullet.connect(pybullet.DIRECT))

    def __del__(self, disconnect: Callable[[int], None] = pybullet.disconnect) -> None:
        disconnect(self)

    def __reduce__(self) -> NoReturn:
        # A copied id would refer to the same simulation, or to an unrelated one.
        raise TypeError("A running simulation cannot be copied. Create a new one.")


def render_camera_image(
    client: Client, width: int, height: int, *matrices: object, **settings: object
) -> Any:
    """Call `getCameraImage` in software, with a result that is independent of earlier calls."""
    settings |= {"renderer": pybullet.ER_TINY_RENDERER, "physicsClientId": client}
    # Each call renormalises mesh normals in place, and rounding makes some alternate between two
    # values, which can change a pixel by one level. A 1x1 image keeps the call count even.
    pybullet.getCameraImage(1, 1, *matrices, **settings)
    return pybullet.getCameraImage(width, height, *matrices, **settings)
