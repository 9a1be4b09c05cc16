"""The table and the objects on it, as PyBullet bodies."""

from collections.abc import Iterator
from contextlib import contextmanager

from praxeme.core.body import Vector
from praxeme.core.colours import PALETTE, RGB
from praxeme.core.geometry import Shape
from praxeme.core.things import GRAVITY, Thing
from praxeme.world.bullet import pybullet as p
from praxeme.world.kinematics import PEDESTAL_HEIGHT

GEOMETRY_TYPES = {"box": p.GEOM_BOX, "sphere": p.GEOM_SPHERE, "cylinder": p.GEOM_CYLINDER}

_TABLE_RGB = (0.93, 0.9, 0.84)
_HOUSING_RGB = (0.3, 0.33, 0.38)
_ROLLING_FRICTION = 0.0008
_CAP_MASS = 0.2
"""The mass of a button's cap. The solver cannot transmit the highest force through much less."""


class BodyFactory:
    """Creates and removes bodies. It caches their shapes, because PyBullet never frees one.

    Attributes:
        table_id: The table's PyBullet id.
        body_ids: The id of each object on the table.
        created_count: The number of objects created so far, including removed ones.
    """

    def __init__(self, client: int) -> None:
        self._client = client
        self.created_count = 0
        self.body_ids: list[int] = []
        self._shape_ids: dict[tuple[tuple[Shape, ...], RGB], tuple[int, int]] = {}
        self.table_id = self._create_body((Shape("box", (3, 3, 0.05)),), _TABLE_RGB, (0, 0, -0.05))
        p.changeDynamics(self.table_id, -1, lateralFriction=1.0, physicsClientId=client)
        pedestal = Shape("box", (0.13, 0.11, PEDESTAL_HEIGHT / 2))
        self._create_body((pedestal,), _HOUSING_RGB, (-0.04, 0, PEDESTAL_HEIGHT / 2))

    def add_thing(self, thing: Thing) -> None:
        """Create a body for `thing`, resting on the table."""
        housing = thing.geometry.housing
        body_id = (
            self._create_sprung_body(thing, housing) if housing else self._create_rigid_body(thing)
        )
        self.body_ids.append(body_id)
        self.created_count += 1

    def remove_things(self) -> None:
        """Remove every object from the table."""
        while self.body_ids:
            p.removeBody(self.body_ids.pop(), self._client)

    @contextmanager
    def hide_table(self) -> Iterator[None]:
        """Make the table transparent for the duration of the context."""
        self._set_table_colour((0, 0, 0, 0))
        try:
            yield
        finally:
            self._set_table_colour((*_TABLE_RGB, 1.0))

    def _set_table_colour(self, rgba: tuple[float, ...]) -> None:
        p.changeVisualShape(self.table_id, -1, rgbaColor=rgba, physicsClientId=self._client)

    def _create_rigid_body(self, thing: Thing) -> int:
        position = (thing.x, thing.y, thing.geometry.centre_height)
        mass = thing.mass if thing.is_movable else 0.0
        body_id = self._create_body(
            thing.geometry.shapes, _get_rgb(thing), position, mass, thing.yaw
        )
        rolling_friction = _ROLLING_FRICTION if thing.definition.can_roll else 0.0
        p.changeDynamics(
            body_id,
            -1,
            lateralFriction=thing.friction,
            rollingFriction=rolling_friction,
            spinningFriction=rolling_friction,
            physicsClientId=self._client,
        )
        return body_id

    def _create_sprung_body(self, thing: Thing, housing: Shape) -> int:
        base_height = housing.half_extents[2]
        base_shape_ids = self._get_shape_ids((housing,), _HOUSING_RGB)
        collision_id, visual_id = self._get_shape_ids(thing.geometry.shapes, _get_rgb(thing))
        body_id: int = p.createMultiBody(
            0,
            *base_shape_ids,
            (thing.x, thing.y, base_height),
            linkMasses=[_CAP_MASS],
            linkCollisionShapeIndices=[collision_id],
            linkVisualShapeIndices=[visual_id],
            linkPositions=[(0, 0, thing.geometry.centre_height - base_height)],
            linkOrientations=[(0, 0, 0, 1)],
            linkInertialFramePositions=[(0, 0, 0)],
            linkInertialFrameOrientations=[(0, 0, 0, 1)],
            linkParentIndices=[0],
            linkJointTypes=[p.JOINT_PRISMATIC],
            linkJointAxis=[(0, 0, 1)],
            physicsClientId=self._client,
        )
        # The motor acts as a constant-force spring over the cap's whole travel.
        p.setJointMotorControl2(
            body_id,
            0,
            p.POSITION_CONTROL,
            targetPosition=0,
            force=(thing.mass + _CAP_MASS) * GRAVITY,
            positionGain=0.5,
            maxVelocity=0.2,
            physicsClientId=self._client,
        )
        return body_id

    def _create_body(
        self,
        shapes: tuple[Shape, ...],
        rgb: RGB,
        position: Vector,
        mass: float = 0.0,
        yaw: float = 0.0,
    ) -> int:
        body_id: int = p.createMultiBody(
            mass,
            *self._get_shape_ids(shapes, rgb),
            position,
            p.getQuaternionFromEuler((0, 0, yaw)),
            physicsClientId=self._client,
        )
        return body_id

    def _get_shape_ids(self, shapes: tuple[Shape, ...], rgb: RGB) -> tuple[int, int]:
        """Get the ids of the compound collision shape and visual shape, creating them once."""
        if (shapes, rgb) not in self._shape_ids:
            arguments = {
                "shapeTypes": [GEOMETRY_TYPES[shape.primitive] for shape in shapes],
                "halfExtents": [shape.half_extents for shape in shapes],
                "radii": [shape.half_extents[0] for shape in shapes],
                "lengths": [2 * shape.half_extents[2] for shape in shapes],
                "physicsClientId": self._client,
            }
            offsets, colours = [shape.offset for shape in shapes], [(*rgb, 1.0)] * len(shapes)
            self._shape_ids[shapes, rgb] = (
                p.createCollisionShapeArray(collisionFramePositions=offsets, **arguments),
                p.createVisualShapeArray(
                    visualFramePositions=offsets, rgbaColors=colours, **arguments
                ),
            )
        return self._shape_ids[shapes, rgb]


def _get_rgb(thing: Thing) -> RGB:
    if not thing.colour:
        return thing.definition.rgb
    return PALETTE[thing.colour].tabletop_rgb or PALETTE[thing.colour].rgb
