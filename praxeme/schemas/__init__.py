"""X-schemas: Petri nets that drive a body."""

from functools import cache

from praxeme.core.actions import Action, is_applicable
from praxeme.core.features import FEATURES
from praxeme.core.parts import list_part_names, load_part
from praxeme.core.things import Thing
from praxeme.schemas.execution import Execution
from praxeme.schemas.subnets import sequence
from praxeme.schemas.xschema import Step, XSchema

__all__ = [
    "Execution",
    "Step",
    "XSchema",
    "find_schema",
    "list_schema_names",
    "possible",
    "sequence",
]


def list_schema_names() -> list[str]:
    """List the schemas of the domain `basic`, and then every other installed schema."""
    return list(dict.fromkeys([*FEATURES["schema"].values, *list_part_names("schemas")]))


@cache
def find_schema(name: str) -> XSchema:
    """Find a built-in or plug-in schema by name."""
    schema: XSchema = load_part("schemas", name, XSchema)
    return schema


def possible(action: Action, thing: Thing) -> bool:
    """Predict, without simulating, whether `action` can achieve its aim on `thing`."""
    return (
        is_applicable(action.schema, thing.kind)
        and action.phase != "interrupted"
        and find_schema(action.schema).possible(action, thing)
    )
