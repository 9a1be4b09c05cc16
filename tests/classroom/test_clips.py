from collections import Counter
from math import dist

import pytest

from praxeme.classroom.clips import serialize_action, serialize_meshes
from praxeme.experiments.lessons.recording import record_action
from praxeme.schemas import find_schema


def test_clip_matches_unrecorded_episode(samples):
    for thing, episode in samples:
        action = record_action(thing, episode.action)
        assert action.episode == episode
        clip = serialize_action(action)
        frames = clip["frames"]
        assert (len(frames) - 1) / clip["fps"] == pytest.approx(episode.seconds, abs=0.05)
        assert frames[0][-1][:2] == pytest.approx([thing.x, thing.y], abs=1e-3)
        if thing.is_movable:
            distance = dist(frames[0][-1][:3], frames[-1][-1][:3])
            assert distance == pytest.approx(episode.distance, abs=2e-3)
        assert {solid["link"] for solid in clip["solids"]} == set(range(len(frames[0])))
        assert {solid["mesh"] for solid in clip["solids"]} == {
            None,
            *serialize_meshes(action.animation),
        }


def test_markings_follow_from_firings(samples):
    for thing, episode in samples:
        net = find_schema(episode.action.schema).net
        tokens = Counter(net.places)
        for marking in serialize_action(record_action(thing, episode.action))["markings"]:
            for arc in net.arcs:
                sign = {"input": -1, "output": 1}.get(arc.kind, 0)
                tokens[arc.place] += sign * arc.weight * marking["fired"].count(arc.transition)
            assert +tokens == marking["tokens"]
