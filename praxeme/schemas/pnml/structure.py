"""Flattening of pages, WoPeD sub-processes and reference nodes into one set of nodes and arcs."""

from collections import Counter
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from praxeme.core.errors import InputError
from praxeme.schemas.pnml.validation import NODE_TAGS, describe_element, get_label, get_tag

_MAX_REFERENCE_DEPTH = 100
_XOR_SPLIT_TYPES, _XOR_JOIN_TYPES = {"104", "106", "108"}, {"105", "106", "109"}
_AND_TYPES = {"101", "102", "107"}


@dataclass
class FlatNet:
    """The node elements of a net by id, and its arc elements."""

    nodes: dict[str, Element] = field(default_factory=dict)
    arcs: list[Element] = field(default_factory=list)

    def resolve_endpoint(self, arc: Element, endpoint: str) -> str:
        """Return the id of the place or transition at an arc's "source" or "target"."""
        identifier, expected_tag = get_label(arc, endpoint), ""
        for _ in range(_MAX_REFERENCE_DEPTH):
            if identifier not in self.nodes:
                raise InputError(
                    f"{describe_element(arc)} ends at {identifier!r}, which is not in the net."
                )
            tag = get_tag(self.nodes[identifier])
            if not tag.lower().endswith(expected_tag):
                raise InputError(f"a reference to a {expected_tag} points at {tag} {identifier!r}.")
            if not tag.startswith("reference"):
                return identifier
            expected_tag = tag.removeprefix("reference").lower()
            identifier = get_label(self.nodes[identifier], "ref")
        raise InputError(f"{describe_element(arc)} ends in a loop of references.")


def flatten_net(net: Element) -> FlatNet:
    """Collect the nodes and arcs of all pages, with each sub-process replaced by its inner net.

    WoPeD stores a sub-process as a transition, and a page with the same id that contains a net.
    That net repeats the transition's input and output places under their outer ids.
    """
    flat_net = FlatNet()
    pending: list[tuple[Element, set[str]]] = [(net, set())]
    for current_net, boundary_ids in pending:
        elements, inner_nets = _collect_elements(current_net)
        nodes = [element for element in elements if get_tag(element) != "arc"]
        subprocesses = {node.get("id", ""): set[str]() for node in nodes if _is_subprocess(node)}
        for identifier in sorted(subprocesses.keys() ^ inner_nets.keys()):
            raise InputError(
                f"sub-process {identifier!r} needs both a transition and a page with its net."
            )
        place_ids = {node.get("id") for node in nodes if get_tag(node) == "place"}
        for identifier in sorted(boundary_ids - place_ids):
            raise InputError(f"a sub-process lacks its input or output place {identifier!r}.")
        for node in nodes:
            identifier = node.get("id", "")
            if identifier in boundary_ids or _is_subprocess(node):
                continue
            if not identifier or flat_net.nodes.setdefault(identifier, node) is not node:
                raise InputError(f"the id {identifier!r} is empty or used twice.")
        for arc in (element for element in elements if get_tag(element) == "arc"):
            endpoints = {get_label(arc, "source"), get_label(arc, "target")}
            if subprocess_ids := endpoints & subprocesses.keys():
                _check_subprocess_arc(arc)
                subprocesses[min(subprocess_ids)] |= endpoints - {min(subprocess_ids)}
            else:
                flat_net.arcs.append(arc)
        pending += [(inner_nets[name], place_ids) for name, place_ids in subprocesses.items()]
    _check_operators(flat_net)
    return flat_net


def _collect_elements(net: Element) -> tuple[list[Element], dict[str, Element]]:
    """Return the nodes and arcs on a net's pages, and its inner nets by page id."""
    elements, inner_nets, pages = [], dict[str, Element](), [net]
    for page in pages:
        for element in page:
            if (tag := get_tag(element)) == "page":
                pages.append(element)
            elif tag in (*NODE_TAGS, "arc"):
                elements.append(element)
            elif tag == "net" and inner_nets.setdefault(page.get("id", ""), element) is not element:
                raise InputError(f"{describe_element(page)} contains several nets.")
    return elements, inner_nets


def _is_subprocess(node: Element) -> bool:
    return node.findtext("{*}toolspecific/{*}subprocess", "").strip() in ("true", "1")


def _check_subprocess_arc(arc: Element) -> None:
    values = {get_label(arc, name) for name in ("inscription", "weight", "type", "arctype")}
    if not values <= {"", "1", "normal"}:
        raise InputError(f"{describe_element(arc)} of a sub-process must be plain, with weight 1.")


def _check_operators(net: FlatNet) -> None:
    """Check that WoPeD's XOR operators are expanded into one transition per branch."""
    input_counts = Counter(get_label(arc, "target") for arc in net.arcs)
    output_counts = Counter(get_label(arc, "source") for arc in net.arcs)
    for identifier, node in net.nodes.items():
        operator = node.find("{*}toolspecific/{*}operator")
        if operator is None or get_tag(node) != "transition":
            continue
        operator_type = operator.get("type")
        if (
            operator_type not in _XOR_SPLIT_TYPES | _XOR_JOIN_TYPES | _AND_TYPES
            or (operator_type in _XOR_SPLIT_TYPES and output_counts[identifier] > 1)
            or (operator_type in _XOR_JOIN_TYPES and input_counts[identifier] > 1)
        ):
            raise InputError(
                f"{describe_element(node)} is an unexpanded operator of type {operator_type!r}. "
                "Use one transition per branch."
            )
