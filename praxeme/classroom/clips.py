"""Animations as JSON. The page renders poses and markings, which is faster than sending images."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from praxeme.core.actions import PARAMETERS
from praxeme.core.episode import Episode
from praxeme.core.features import NONE
from praxeme.core.things import Thing
from praxeme.experiments.lessons.recording import FRAMES_PER_SECOND, Animation, RecordedAction
from praxeme.schemas import find_schema
from praxeme.schemas.drawing import compute_diagram, position_place_labels, position_weight_label

JsonObject = dict[str, Any]

_PHASE_SUFFIXES = {"ongoing": ", named while under way", "interrupted": ", broken off"}


def serialize_animation(animation: Animation) -> JsonObject:
    """Return a clip that has only geometry: no net, features or caption."""
    return {
        "fps": FRAMES_PER_SECOND,
        "frames": np.round(animation.frames, 4).tolist(),
        "solids": [vars(s) | {"mesh": s.mesh and s.mesh.stem} for s in animation.solids],
        "markings": [vars(marking) for marking in animation.markings],
        "net": None,
        "features": [],
        "caption": "",
    }


def serialize_action(action: RecordedAction) -> JsonObject:
    """Return the clip of `action`, with its net, its applicable features and its caption."""
    episode = action.episode
    return serialize_animation(action.animation) | {
        "net": _serialize_net(episode.action.schema),
        "features": [
            {"name": name, "value": value, "kind": feature.kind, "meaning": feature.description}
            for name, feature in action.domain.features.items()
            if (value := episode.features[name]) != NONE
        ],
        "caption": format_caption(episode),
    }


def serialize_meshes(animation: Animation) -> JsonObject:
    """Return the vertices and triangles of each mesh in `animation`, keyed by name."""
    return {solid.mesh.stem: _read_mesh(solid.mesh) for solid in animation.solids if solid.mesh}


def format_caption(episode: Episode) -> str:
    """Describe what a clip does not show: the object's weight, the phase, and failure."""
    features = episode.features
    thing = " ".join(v for n in ("size", "weight", "object") if (v := features[n]) != NONE)
    failure_suffix = "" if episode.achieved else ", missing its aim"
    return f"A {thing}{_PHASE_SUFFIXES.get(features['phase'], failure_suffix)}"


def explain_deviations(action: RecordedAction) -> list[str]:
    """Return one sentence for each parameter whose actual value is not the requested one."""
    episode = action.episode
    return [
        f"The {name} was {actual}, not {requested}: {_explain_deviation(name, action.thing)}."
        for name in PARAMETERS
        if (requested := getattr(episode.action, name)) not in (NONE, episode.features[name])
        for actual in [episode.features[name]]
    ]


def _explain_deviation(parameter: str, thing: Thing) -> str:
    reasons = {
        "posture": f"the {thing.kind} is too large for the fingers",
        "force": f"the {thing.kind} slipped, so the hand gripped harder",
        "repetition": "the action ended before a second stroke",
        "phase": "that is how far the schema had got",
    }
    return reasons.get(parameter, "that is what the arm measured")


@cache
def _serialize_net(schema: str) -> JsonObject:
    net = find_schema(schema).net
    positions, curves = compute_diagram(net)
    label_positions = position_place_labels(positions, curves)
    nodes = [
        {"kind": kind, "name": name, "position": position}
        | {"label_position": label_positions[name] if kind == "place" else position}
        for (kind, name), position in positions.items()
    ]
    arcs = [
        vars(arc)
        | {"curve": curve.round(3).tolist(), "label_position": position_weight_label(arc, curve)}
        for arc, curve in curves
    ]
    return {"name": schema, "initial": dict(net.places), "nodes": nodes, "arcs": arcs}


@cache
def _read_mesh(path: Path) -> JsonObject:
    rows = [line.split() for line in path.read_text().splitlines()]
    vertices = np.array([row[1:4] for row in rows if row[:1] == ["v"]], float).round(4)
    faces = [[int(c.split("/")[0]) - 1 for c in row[1:]] for row in rows if row[:1] == ["f"]]
    # Smooth shading needs adjacent faces to share their vertices.
    unique_vertices, inverse_indices = np.unique(vertices, axis=0, return_inverse=True)
    return {
        "vertices": unique_vertices.tolist(),
        "triangles": inverse_indices.ravel()[np.array(faces)].tolist(),
    }
