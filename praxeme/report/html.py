"""Rendering templates, and embedding images as data URIs so that a page is self-contained."""

import base64
import io
import warnings
from functools import cache
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def render_template(template: str, **context: Any) -> str:
    """Render the file `template` in `templates/`, HTML-escaping every value of `context`."""
    return _get_environment().get_template(template).render(**context)


def encode_data_uri(content: bytes, media_type: str) -> str:
    """Encode `content` as a base64 data URI."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def encode_figure_uri(figure: "Figure") -> str:
    """Encode `figure` as an SVG data URI."""
    return encode_data_uri(render_svg(figure), "image/svg+xml")


def render_svg(figure: "Figure") -> bytes:
    """Render `figure` as reproducible SVG. Text stays text, so the browser shapes every script."""
    from matplotlib import rc_context

    buffer = io.BytesIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "praxeme"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(buffer, format="svg", bbox_inches="tight", metadata={"Date": None})
    return buffer.getvalue()


@cache
def _get_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("praxeme.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = "{:.1%}".format
    return environment
