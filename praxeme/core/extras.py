"""Checking for optional dependencies before importing them."""

from importlib.util import find_spec

from praxeme.core.errors import InputError


def require_extra(extra: str, *libraries: str) -> None:
    """Raise `InputError` with installation commands if any of `libraries` is not installed.

    Args:
        extra: The extra in `pyproject.toml` that provides them.
        libraries: Their import names, which must also be their distribution names.
    """
    if missing := [name for name in libraries if not find_spec(name)]:
        raise InputError(
            f"This needs the extra {extra!r}. In the checkout, run: pip install '.[{extra}]'. "
            f"Without one: pip install {' '.join(missing)}"
        )
