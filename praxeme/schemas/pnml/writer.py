"""Export of nets as standard PNML place/transition nets."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from praxeme.core.errors import InputError
from praxeme.schemas.engine import state_space
from praxeme.schemas.net import Arc, Net

_GRAMMAR_URI = "http://www.pnml.org/version-2009/grammar/"


def serialize_pnml(net: Net) -> str:
    """Serialise a bounded net as a place/transition net with the same reachability graph."""
    if net.priorities:
        raise InputError(f"{net.name} has transition priorities, which standard PNML lacks.")
    root = Element("pnml", xmlns=_GRAMMAR_URI + "pnml")
    net_element = _add_named_element(root, "net", "net", net.name)
    net_element.set("type", _GRAMMAR_URI + "ptnet")
    page = SubElement(net_element, "page", id="page")
    plain_net = _replace_special_arcs(net)
    place_ids = {name: f"p{index}" for index, name in enumerate(plain_net.places)}
    transition_ids = {name: f"t{index}" for index, name in enumerate(plain_net.transitions)}
    for name, token_count in plain_net.places.items():
        place = _add_named_element(page, "place", place_ids[name], name)
        if token_count:
            _add_label(place, "initialMarking", token_count)
    for name in plain_net.transitions:
        _add_named_element(page, "transition", transition_ids[name], name)
    for index, arc in enumerate(plain_net.arcs):
        endpoints = place_ids[arc.place], transition_ids[arc.transition]
        source, target = reversed(endpoints) if arc.kind == "output" else endpoints
        arc_element = SubElement(page, "arc", id=f"a{index}", source=source, target=target)
        if arc.weight > 1:
            _add_label(arc_element, "inscription", arc.weight)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _replace_special_arcs(net: Net) -> Net:
    """Return an equivalent net without test and inhibitor arcs, which the standard lacks.

    A test arc becomes an input and an output arc. An inhibitor arc becomes a test of a complement
    place, whose token count is the net's bound minus that of the inhibiting place.
    """
    bound = max([state_space(net).max_tokens_in_place, *(arc.weight for arc in net.arcs)])
    inhibiting_places = {arc.place for arc in net.arcs if arc.kind == "inhibitor"}
    complements = {p: f"inhibitor complement of {p}" for p in net.places if p in inhibiting_places}
    required_tokens: Counter[tuple[str, str]] = Counter()
    token_deltas: Counter[tuple[str, str]] = Counter()
    for arc in net.arcs:
        arc_delta = {"input": -arc.weight, "output": arc.weight}.get(arc.kind, 0)
        effects = [(arc.place, arc.weight * (arc.kind in ("input", "test")), arc_delta)]
        if arc.place in complements:
            required = bound - arc.weight + 1 if arc.kind == "inhibitor" else 0
            effects.append((complements[arc.place], required, -arc_delta))
        for place, required, delta in effects:
            endpoints = arc.transition, place
            required_tokens[endpoints] = max(required_tokens[endpoints], required)
            token_deltas[endpoints] += delta
    arcs = []
    for endpoints, delta in token_deltas.items():
        consumed = max(required_tokens[endpoints], -delta)
        arcs += [Arc(*endpoints, "input", consumed), Arc(*endpoints, "output", consumed + delta)]
    places = {**net.places, **{name: bound - net.places[p] for p, name in complements.items()}}
    return Net(net.name, places, net.transitions, tuple(arc for arc in arcs if arc.weight))


def _add_named_element(parent: Element, tag: str, identifier: str, name: str) -> Element:
    element = SubElement(parent, tag, id=identifier)
    _add_label(element, "name", name)
    return element


def _add_label(parent: Element, tag: str, text: object) -> None:
    SubElement(SubElement(parent, tag), "text").text = str(text)
