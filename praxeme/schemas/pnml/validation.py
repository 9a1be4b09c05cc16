"""The allow-list of PNML content: what the reader interprets, and what cannot affect firing.

Any other element or attribute is rejected, because it might change the reachability graph.
"""

import re
from collections import Counter
from xml.etree.ElementTree import Element

from praxeme.core.errors import InputError

NODE_TAGS = ("place", "transition", "referencePlace", "referenceTransition")

_CONTAINERS = {
    "pnml": {"net", "constant", "shared-place", "shared-transition", "feature"},
    "net": {*NODE_TAGS, "arc", "page", "definition"},
    "page": {*NODE_TAGS, "arc", "page", "net"},
}
_PLACE_LABELS = {"initialMarking", "capacity", "invariant"}
_LABELS = {
    "pnml": set(),
    "net": {"type", "active"},
    "page": set(),
    "place": _PLACE_LABELS,
    "shared-place": _PLACE_LABELS,
    "transition": {"timed", "priority", "rate", "weight", "distribution", "value", "firingMode"},
    "shared-transition": {"weight", "distribution", "value", "firingMode"},
    "arc": {"source", "target", "inscription", "weight", "type", "arctype", "tagged"},
    "referencePlace": {"ref"},
    "referenceTransition": {"ref"},
    "constant": {"value"},
    "definition": {"defType", "expression", "type"},
    "feature": {"isTimed", "isGame", "isColored", "isStochastic"},
}
"""The values that each element may carry, as attributes or as child elements."""

_IGNORED_NAMES = {
    # Layout and annotation.
    *("graphics", "arcpath", "labels", "orientation", "angle", "displayName", "description"),
    *("positionX", "positionY", "nameOffsetX", "nameOffsetY", "markingOffsetX", "markingOffsetY"),
    *("width", "height", "border"),
    # Analysis settings.
    *("query", "k-bound", "stategroup", "finalmarkings"),
    # Without time constraints, these affect when a transition fires but not whether it can.
    *("urgent", "player", "infiniteServer", "transportID"),
}
_IGNORED_NET_CHILDREN = {"token", "tokenclass"}
"""PIPE's declarations of token classes. The reader checks that only one class is used."""
_HIGH_LEVEL_TAGS = {"declaration", "hlinitialMarking", "hlinscription", "condition"}

_IGNORED_TOOLS = {"nupn", "ProM", "org.pnml.tool"}
_TOOL_ELEMENTS = {
    "PIPE": {"rateDefinition"},
    "WoPeD": {
        *("subprocess", "operator", "trigger", "transitionResource", "time", "timeUnit"),
        *("orientation", "probability", "displayProbabilityOn", "displayProbabilityPosition"),
        *("bounds", "scale", "treeWidth", "treeWidthRight", "treeHeightOverview"),
        *("overviewPanelVisible", "treePanelVisible", "verticalLayout", "resources"),
        *("simulations", "partnerLinks", "variables", "phrases"),
        *("assign", "invoke", "receive", "reply", "wait", "empty"),
    },
}
_NET_TYPE = re.compile(
    r"|P/T net|(.*/)?((reset)?(inhibitor)?ptnetb?|pnmlcoremodel|tpn)(\.pntd)?", re.IGNORECASE
)


def get_tag(element: Element) -> str:
    """Return an element's tag without its namespace."""
    return element.tag.rpartition("}")[2]


def describe_element(element: Element) -> str:
    """Identify an element in an error message."""
    identifier = element.get("id") or element.get("name")
    return f"{get_tag(element)} {identifier!r}" if identifier else f"<{get_tag(element)}>"


def get_label(element: Element, name: str) -> str:
    """Return a label's text, or ''.

    The standard stores it in a `text` child, PIPE in a `value` child and TAPAAL in an attribute.
    """
    label = element.find(f"{{*}}{name}")
    if label is None:
        return element.get(name, "").strip()
    texts = [child.text or "" for child in label if get_tag(child) in ("text", "value")]
    return " ".join(" ".join([label.get("value", ""), label.text or "", *texts]).split())


def validate_document(root: Element) -> None:
    """Raise an `InputError` for the first element or attribute that is not on the allow-list."""
    # TAPAAL repeats an uncoloured net's markings and weights as labels of the sort `dot`.
    is_uncoloured = root.find("{*}feature[@isColored='false']") is not None
    if root.find("{*}feature[@isStochastic='true']") is not None:
        raise InputError("this is a stochastic timed-arc net. Export it as an untimed net.")
    if not is_uncoloured and any(get_tag(element) in _HIGH_LEVEL_TAGS for element in root.iter()):
        raise InputError("this is a coloured net. Unfold it into a place/transition net.")
    elements = [root]
    for element in elements:
        tag = get_tag(element)
        if tag == "net" and not _NET_TYPE.fullmatch(net_type := get_label(element, "type")):
            raise InputError(f"the net has the type {net_type!r}. Expected a place/transition net.")
        label_names = [] if element is root else list(element.attrib)
        for child in element:
            child_tag = get_tag(child)
            is_sort = child_tag == "type" and tag != "arc"
            if child_tag in _CONTAINERS.get(tag, ()):
                elements += [] if child.get("active") == "false" else [child]
            elif child_tag == "toolspecific":
                _validate_tool_data(child, element)
            elif is_uncoloured and (is_sort or child_tag in _HIGH_LEVEL_TAGS):
                continue
            elif child_tag not in _IGNORED_NAMES and not (
                tag == "net" and child_tag in _IGNORED_NET_CHILDREN
            ):
                label_names.append(child_tag)
                if child_tag in _LABELS[tag]:
                    _validate_label(child, element)
        _validate_label_names(element, label_names)


def _validate_label_names(element: Element, names: list[str]) -> None:
    for name, count in Counter(names).items():
        if name in ("id", "name") or name in _IGNORED_NAMES:
            continue
        if name not in _LABELS[get_tag(element)]:
            raise _create_unsupported_error(element, repr(name))
        if count > 1:
            raise InputError(f"{describe_element(element)} has {count} values for {name!r}.")


def _validate_label(label: Element, owner: Element) -> None:
    for child in label:
        if get_tag(child) == "toolspecific":
            _validate_tool_data(child, owner)
        elif get_tag(child) != "graphics" and (
            get_tag(child) not in ("text", "value") or len(child)
        ):
            raise _create_unsupported_error(owner, f"<{get_tag(child)}> in its {get_tag(label)}")
    for name in sorted(label.attrib.keys() - {"value"}):
        raise _create_unsupported_error(owner, f"{name!r} in its {get_tag(label)}")


def _validate_tool_data(data: Element, owner: Element) -> None:
    tool = data.get("tool", "")
    if tool in _IGNORED_TOOLS:
        return
    names = [*map(get_tag, data), *data.attrib, *(data.text or "").split()[:1]]
    allowed_names = {"tool", "version", "graphics", *_TOOL_ELEMENTS.get(tool, ())}
    for name in names:
        if name not in allowed_names:
            raise _create_unsupported_error(owner, f"{name!r} in toolspecific data of {tool!r}")


def _create_unsupported_error(element: Element, content: str) -> InputError:
    return InputError(
        f"{describe_element(element)} has {content}, which is not supported and may affect "
        "firing. Remove it, or export a plain place/transition net."
    )
