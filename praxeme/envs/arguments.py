"""Validation of the arguments that several environments accept."""

from collections.abc import Collection, Iterable

from praxeme.core.errors import InputError, format_suggestion


def check_render_mode(render_mode: str | None) -> None:
    """Raise an `InputError` unless `render_mode` is None or "rgb_array"."""
    if render_mode not in (None, "rgb_array"):
        raise InputError(f"Expected render_mode to be None or 'rgb_array'; got {render_mode!r}.")


def check_reset_options(names: Iterable[str], valid_names: Collection[str]) -> None:
    """Raise an `InputError` for the first of `names` that is not in `valid_names`."""
    for name in names:
        if name not in valid_names:
            hint = format_suggestion(str(name), valid_names)
            raise InputError(f"Unknown reset option {name!r}. {hint}")
