import hashlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from praxeme.core.colours import PALETTE
from praxeme.core.errors import InputError
from praxeme.core.seeding import create_rng
from praxeme.core.things import Thing, find_kind
from praxeme.world.scene import KINDS, create_scene_thing
from praxeme.world.scene_camera import SceneCamera
from praxeme.world.scene_layout import Grouping, Spacing, lay_out_scene

FISH, BALL = Thing("fish", colour="red"), Thing("ball", colour="blue")


@pytest.fixture(scope="module")
def camera():
    return SceneCamera()


def sample_things(count, rng):
    pairs = zip(rng.choice(KINDS, count), rng.choice(list(PALETTE), count), strict=True)
    return [
        create_scene_thing(str(kind), str(colour), rng.random() < 0.3, rng.random() < 0.3)
        for kind, colour in pairs
    ]


def get_positions(scene):
    return np.array([(placed.x, placed.y) for placed in scene.objects])


@given(st.integers(2, 100), st.sampled_from(Spacing), st.sampled_from(Grouping), st.integers(0, 99))
def test_layout_respects_minimum_distance_and_table_bounds(count, spacing, grouping, seed):
    scene = lay_out_scene([[FISH] * count], create_rng(seed), spacing, grouping)
    assert len(scene.objects) == count
    assert pdist(get_positions(scene)).min() >= 1
    assert abs(get_positions(scene)).max() <= scene.side / 2 - 0.5


def test_layout_rejects_more_than_100_objects():
    with pytest.raises(InputError, match="at most 100"):
        lay_out_scene([[FISH] * 101], create_rng(0))


def test_layout_applies_spacing_and_grouping():
    rng, groups = create_rng(0), [[FISH] * 6, [BALL] * 6]
    close = lay_out_scene(groups, rng, Spacing.CLOSE, side=12)
    wide = lay_out_scene(groups, rng, Spacing.WIDE, side=12)
    assert pdist(get_positions(wide)).mean() > 2 * pdist(get_positions(close)).mean()
    for grouping, sign in ((Grouping.TOP, 1), (Grouping.BOTTOM, -1)):
        offsets = sign * get_positions(lay_out_scene(groups, rng, grouping=grouping))[:, 1]
        assert offsets[:6].min() >= offsets[6:].max()


@pytest.mark.parametrize(("count", "width"), [(1, 96), (22, 96), (49, 144), (100, 192)])
def test_every_object_is_visible_with_tight_box(camera, count, width):
    rng = create_rng(count)
    rendered = camera.render_scene(lay_out_scene([sample_things(count, rng)], rng))
    assert rendered.image.shape == (width, width, 3)
    assert len(rendered.boxes) == count
    for label, box in enumerate(rendered.boxes, 1):
        rows, columns = np.nonzero(rendered.mask == label)
        assert len(rows) >= 25
        assert box.tolist() == [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


def test_reused_body_has_new_colour_and_texture(camera):
    def render_pixels(thing):
        rendered = camera.render_scene(lay_out_scene([[thing]], create_rng(0)))
        return rendered.image[rendered.mask == 1]

    assert (render_pixels(Thing("ball", colour="green", tags="striped"))[:, 1] < 60).mean() > 0.15
    assert (render_pixels(Thing("ball", colour="red")).argmax(axis=1) == 0).all()
    assert (render_pixels(Thing("ball", colour="green"))[:, 1] > 60).all()


def test_image_is_independent_of_earlier_scenes(camera):
    rng = create_rng(1)
    scenes = [lay_out_scene([sample_things(20, rng)], rng) for _ in range(8)]
    images = [camera.render_scene(scene).image for scene in scenes]
    assert (images[-1] == SceneCamera().render_scene(scenes[-1]).image).all()


def test_kind_without_mesh_is_rejected(camera):
    with pytest.raises(InputError, match="'wall' has no build_mesh"):
        camera.render_scene(lay_out_scene([[Thing("wall")]], create_rng(0)))


def test_meshes_match_those_of_stored_models():
    vertices = np.concatenate([find_kind(kind).build_mesh().vertices for kind in KINDS])
    digest = hashlib.sha256(np.rint(vertices * 1e6).astype("<i8").tobytes()).hexdigest()
    assert digest[:16] == "28c6ee50c15003d6"
