"""Reader for place/transition nets in standard PNML and the dialects of WoPeD, PIPE and TAPAAL."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from praxeme.core.errors import InputError
from praxeme.core.files import MEGABYTE, read_bytes
from praxeme.schemas.net import Arc, ArcKind, Net
from praxeme.schemas.pnml.structure import FlatNet, flatten_net
from praxeme.schemas.pnml.validation import describe_element, get_label, get_tag, validate_document

MAX_FILE_BYTES = 64 * MEGABYTE
MAX_ARC_WEIGHT = 10_000
MAX_NODE_COUNT = 20_000

_ARC_KINDS: dict[str, ArcKind] = {
    "normal": "input",
    "inhibitor": "inhibitor",
    "read": "test",
    "test": "test",
    # TAPAAL's types. Without time constraints, a transport arc is an input and an output arc.
    "timed": "input",
    "transport": "input",
    "tapninhibitor": "inhibitor",
}
_INTEGER = re.compile(r"\+?[0-9]{1,18}")
_POSITIVE_NUMBER = re.compile(r"(?=[0.]*[1-9])\d*\.?\d*([eE][-+]?\d+)?|Infinity|∞")
_UNCONSTRAINED_INTERVAL = re.compile(r"\[0, ?inf\)(:\d+)?")


def read_pnml(path: Path) -> Net:
    """Read the net in a PNML file. Unsupported content raises an `InputError`."""
    content = read_bytes(path, MAX_FILE_BYTES)
    try:
        root = ElementTree.fromstring(content)
    except DefusedXmlException:
        raise InputError(f"{path}: XML entities are not allowed. Remove the DOCTYPE.") from None
    except (ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path}: not well-formed XML: {error}. Export it again.") from None
    nets = [net for net in root.findall("{*}net") if net.get("active") != "false"]
    if get_tag(root) != "pnml" or len(nets) != 1:
        raise InputError(
            f"{path}: expected one net in a <pnml> element; got {len(nets)} in <{get_tag(root)}>."
        )
    try:
        validate_document(root)
        return _NetReader(root, flatten_net(nets[0])).read_net(str(path))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


class _NetReader:
    """Interprets the labels of a validated, flattened net."""

    def __init__(self, root: Element, flat_net: FlatNet) -> None:
        self._flat_net = flat_net
        self._shared_places = {get_label(e, "name"): e for e in root.findall("{*}shared-place")}
        self._constants = {
            get_label(element, "name"): get_label(element, "value")
            or get_label(element, "expression")
            for element in (*root.findall("{*}constant"), *root.findall("{*}net/{*}definition"))
        }
        self._token_classes: set[str] = set()

    def read_net(self, name: str) -> Net:
        nodes = self._flat_net.nodes
        if not 0 < len(nodes) <= MAX_NODE_COUNT:
            raise InputError(f"expected 1 to {MAX_NODE_COUNT:,} nodes; got {len(nodes):,}.")
        places = {i: node for i, node in nodes.items() if get_tag(node) == "place"}
        transitions = {i: node for i, node in nodes.items() if get_tag(node) == "transition"}
        names = _select_names(places | transitions)
        weights: dict[tuple[str, str, ArcKind], int] = {}
        for arc in map(self._read_arc, self._flat_net.arcs):
            key = names[arc.transition], names[arc.place], arc.kind
            combine = {"test": max, "inhibitor": min}.get(arc.kind, sum)
            weights[key] = combine([arc.weight, weights[key]]) if key in weights else arc.weight
        return Net(
            name,
            {names[i]: self._read_marking(place) for i, place in places.items()},
            tuple(names[i] for i in transitions),
            tuple(Arc(*key, weight) for key, weight in weights.items()),
            self._read_priorities({names[i]: node for i, node in transitions.items()}),
        )

    def _read_marking(self, place: Element) -> int:
        place = self._shared_places.get(get_label(place, "name"), place)
        if self._read_count(place, "capacity", 0):
            raise InputError(f"{describe_element(place)} has a capacity. Use a complement place.")
        if (invariant := get_label(place, "invariant")).replace(" ", "") not in ("", "<inf"):
            raise InputError(
                f"{describe_element(place)} has the age invariant {invariant!r}. Time constraints "
                "are not supported."
            )
        return self._read_count(place, "initialMarking", 0)

    def _read_priorities(self, transitions: dict[str, Element]) -> dict[str, int]:
        """Rank transitions as PIPE does: immediate ones by priority, all above timed ones."""
        priorities, timed_priorities = {}, set()
        for name, transition in transitions.items():
            self._check_rate(transition)
            priority = self._read_count(transition, "priority", 1)
            if is_timed := _read_flag(transition, "timed"):
                timed_priorities.add(priority)
            priorities[name] = 0 if is_timed else priority + 1
        if len(timed_priorities) > 1:
            raise InputError(
                "timed transitions differ in priority, which tools interpret differently."
            )
        return priorities if len(set(priorities.values())) > 1 else {}

    def _check_rate(self, transition: Element) -> None:
        """Reject a rate that may be zero, since that would disable the transition."""
        for label in ("rate", "weight"):
            rate = get_label(transition, label)
            if rate and not _POSITIVE_NUMBER.fullmatch(self._constants.get(rate, rate)):
                raise InputError(
                    f"{describe_element(transition)} has the {label} {rate[:40]!r}. Expected a "
                    "positive constant."
                )

    def _read_arc(self, arc: Element) -> Arc:
        name = describe_element(arc)
        source, target = (self._flat_net.resolve_endpoint(arc, end) for end in ("source", "target"))
        arc_type = get_label(arc, "type") or get_label(arc, "arctype") or "normal"
        if arc_type.lower() not in _ARC_KINDS:
            raise InputError(f"{name} has the type {arc_type!r}. Use normal, inhibitor or test.")
        if _read_flag(arc, "tagged"):
            raise InputError(f"{name} is tagged. Tagged tokens are not supported.")
        kind, weight = _ARC_KINDS[arc_type.lower()], self._read_weight(arc)
        if not 0 < weight <= MAX_ARC_WEIGHT:
            raise InputError(f"{name} has the weight {weight}. Expected 1 to {MAX_ARC_WEIGHT:,}.")
        tags = get_tag(self._flat_net.nodes[source]), get_tag(self._flat_net.nodes[target])
        if tags == ("place", "transition"):
            return Arc(target, source, kind, weight)
        if tags == ("transition", "place") and kind == "input":
            return Arc(source, target, "output", weight)
        raise InputError(
            f"{name} of type {arc_type!r} cannot lead from a {tags[0]} to a {tags[1]}."
        )

    def _read_weight(self, arc: Element) -> int:
        """Read the standard's `inscription`, or TAPAAL's `weight` beside its time interval."""
        inscription = get_label(arc, "inscription")
        if not inscription.startswith(("[", "(")):
            weight = self._read_count(arc, "inscription", 1)
        elif _UNCONSTRAINED_INTERVAL.fullmatch(inscription):
            weight = 1
        else:
            raise InputError(
                f"{describe_element(arc)} has the time interval {inscription[:40]!r}. Time "
                "constraints are not supported."
            )
        return self._read_count(arc, "weight", weight)

    def _read_count(self, element: Element, label: str, default: int) -> int:
        """Read an integer, a named constant, or PIPE's list of token classes and counts."""
        text = get_label(element, label)
        if not text:
            return default
        fields = [field.strip() for field in self._constants.get(text, text).split(",")]
        token_classes, counts = (fields[::2], fields[1::2]) if len(fields) > 1 else ([""], fields)
        if (
            len(token_classes) != len(counts)
            or not all(map(_INTEGER.fullmatch, counts))
            or any(map(_INTEGER.fullmatch, token_classes))
        ):
            raise InputError(
                f"{describe_element(element)} has the {label} {text[:40]!r}. Expected a "
                "non-negative integer."
            )
        self._token_classes |= {c for c, n in zip(token_classes, counts, strict=True) if int(n)}
        if len(used_classes := sorted(self._token_classes - {""})) > 1:
            raise InputError(
                f"this is a coloured net, with the token classes {used_classes[:5]}. Unfold it "
                "into a place/transition net."
            )
        return sum(map(int, counts))


def _read_flag(element: Element, label: str) -> bool:
    text = get_label(element, label).lower()
    if text not in ("", "true", "false"):
        raise InputError(f"{describe_element(element)} has {label}={text!r}. Use true or false.")
    return text == "true"


def _select_names(nodes: dict[str, Element]) -> dict[str, str]:
    """Map each id to the node's name if the names are unique, and otherwise to itself."""
    names = {i: get_label(node, "name") or i for i, node in nodes.items()}
    distinct_names = {(get_tag(nodes[i]), name) for i, name in names.items()}
    return names if len(distinct_names) == len(nodes) else {i: i for i in nodes}
