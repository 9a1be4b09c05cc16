"""Domains: the object kinds, features and X-schemas of an experiment, with sampling weights."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from html import escape
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any

import tomli_w

from praxeme.core import formats
from praxeme.core.actions import (
    Action,
    ParameterChoices,
    SchemaDefinition,
    affordances,
    create_action,
    find_schema_definition,
)
from praxeme.core.errors import InputError, format_suggestion
from praxeme.core.features import (
    FEATURES,
    NONE,
    ActionRecord,
    Feature,
    FeatureKind,
    FeatureStructure,
    check_feature_value,
    find_feature,
    list_feature_names,
)
from praxeme.core.fingerprint import compute_digest
from praxeme.core.parts import compute_part_digest
from praxeme.core.things import ObjectKind, Thing, find_kind

DEFAULT_WEIGHT = 0.1
"""The sampling weight of an added kind or schema."""

MAX_EXTENSION_DEPTH = 16

WeightedNames = tuple[tuple[str, float], ...]


@dataclass(frozen=True, repr=False)
class Domain:
    """An immutable set of object kinds, features and schemas. `load_domain` creates one.

    It holds only names and weights, so it is hashable and pickles to other processes. The
    definitions are imported on first use.

    Attributes:
        version: The domain author's revision number.
        weighted_kinds: Each kind's name and relative sampling weight.
        weighted_schemas: The same for each schema.
        weighted_phases: The same for each value of `phase`.
        added_features: The names of its features beyond those of `basic`.
    """

    name: str
    version: int
    weighted_kinds: WeightedNames
    weighted_schemas: WeightedNames
    weighted_phases: WeightedNames
    added_features: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return (
            f"<Domain {self.name!r} version {self.version}: "
            f"kinds {', '.join(self.kind_weights)}; "
            f"schemas {', '.join(dict(self.weighted_schemas))}; "
            f"{len(FEATURES) + len(self.added_features)} features>"
        )

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<tr><th>{escape(name)}</th><td>{feature.kind}</td>"
            f'<td style="text-align: left">{escape(", ".join(feature.values))}</td></tr>'
            for name, feature in self.features.items()
        )
        caption = escape(f"Domain {self.name!r}, version {self.version}")
        return f"<table><caption>{caption}</caption>{rows}</table>"

    def __getstate__(self) -> dict[str, Any]:
        # Cached definitions may hold closures and Petri net engines, which do not pickle.
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @property
    def kind_weights(self) -> dict[str, float]:
        """Each kind's relative sampling weight."""
        return dict(self.weighted_kinds)

    @property
    def schema_weights(self) -> dict[str, float]:
        """Each schema's relative sampling weight, in sampling order: added schemas come first."""
        weights = dict(self.weighted_schemas)
        added_names = [name for name in weights if name not in _BASIC_SCHEMA_WEIGHTS]
        names = [*added_names, *_BASIC_SCHEMA_WEIGHTS]
        return {name: weights[name] for name in names if name in weights}

    @property
    def phase_weights(self) -> dict[str, float]:
        """The relative sampling weight of each value of `phase`."""
        return dict(self.weighted_phases)

    @cached_property
    def kinds(self) -> Mapping[str, ObjectKind]:
        """The object kinds by name."""
        return {name: find_kind(name) for name, _ in self.weighted_kinds}

    @cached_property
    def schemas(self) -> Mapping[str, SchemaDefinition]:
        """The X-schemas by name."""
        return {name: find_schema_definition(name) for name, _ in self.weighted_schemas}

    @cached_property
    def features(self) -> Mapping[str, Feature]:
        """The features by name. The values of `object` and `schema` are those of this domain."""
        return {
            **FEATURES,
            "schema": replace(FEATURES["schema"], values=tuple(dict(self.weighted_schemas))),
            "object": replace(FEATURES["object"], values=tuple(self.kind_weights)),
            **{name: find_feature(name) for name in self.added_features},
        }

    @cached_property
    def fingerprint(self) -> str:
        """A hash of every field except `name`, including the source code of plug-in parts."""
        return compute_digest(
            json.dumps(self.to_dict() | {"name": ""}),
            *(compute_part_digest("kinds", name) for name in self.kind_weights),
            *(compute_part_digest("schemas", name) for name in self.schema_weights),
            *(compute_part_digest("features", name) for name in self.added_features),
        )

    def get_feature_names(self, kind: FeatureKind) -> tuple[str, ...]:
        """Get the names of the motor, felt or world features."""
        return list_feature_names(kind, self.features)

    def get_affordances(self, schema: str) -> Mapping[str, ParameterChoices]:
        """Map each kind that `schema` applies to, to the allowed values of its parameters."""
        return affordances(schema, self.features["object"].values)

    def with_schemas(self, names: Iterable[str]) -> "Domain":
        """Return a domain that also has the installed schemas `names`, at `DEFAULT_WEIGHT`."""
        added_names = tuple(dict.fromkeys(name for name in names if name not in self.schemas))
        return _add_schemas(self, added_names) if added_names else self

    def describe_thing(self, thing: Thing) -> FeatureStructure:
        """Measure the world features of `thing`."""
        return self.measure_features(ActionRecord(thing), self.get_feature_names("world"))

    def measure_features(self, record: ActionRecord, names: Iterable[str]) -> FeatureStructure:
        """Apply the measuring function of each feature in `names` to `record`."""
        values = {name: self.features[name].measure(record) for name in names}
        for name in self.added_features:
            if values.get(name, NONE) not in (NONE, *self.features[name].values):
                raise InputError(
                    f"The measuring function of {name!r} returned {values[name]!r}; "
                    f"expected {NONE!r} or one of {self.features[name].values}."
                )
        return values

    def check_world_features(self, features: FeatureStructure) -> None:
        """Raise an `InputError` unless `features` holds only world features and their values."""
        names = self.get_feature_names("world")
        for name, value in features.items():
            if name not in names:
                hint = format_suggestion(str(name), names)
                raise InputError(f"{name!r} is not a world feature. {hint}")
            check_feature_value(name, value, self.features)

    def check_parts(self) -> None:
        """Raise an `InputError` unless every part is installed and can occur in an episode."""
        for name in self.added_features:
            if self.features[name].kind == "motor":
                raise InputError(f"Expected {name!r} to be a felt or world feature; got motor.")
        for name, kind in self.kinds.items():
            if kind.build_geometry is None:
                raise InputError(f"The kind {name!r} has no collision geometry. Remove it.")
            if not any(name in self.get_affordances(schema) for schema in self.schemas):
                raise InputError(f"No schema applies to the kind {name!r}. Remove it, or add one.")
        for name in self.schemas:
            if not self.get_affordances(name):
                raise InputError(f"The schema {name!r} applies to no kind. Remove it, or add one.")

    def to_dict(self) -> dict[str, Any]:
        """Convert to the tables of a self-contained domain file, which `load_domain` accepts."""
        return {
            "format": formats.DOMAIN.version,
            "name": self.name,
            "version": self.version,
            "kinds": list(self.kind_weights),
            "schemas": list(dict(self.weighted_schemas)),
            "add_features": list(self.added_features),
            "weights": {
                "kinds": self.kind_weights,
                "schemas": self.schema_weights,
                "phases": self.phase_weights,
            },
        }

    def to_toml(self) -> str:
        """Convert to the text of a self-contained domain file."""
        return tomli_w.dumps(self.to_dict())


# A schema with more parameter combinations has a higher weight. The order affects seeded results.
_BASIC_SCHEMA_WEIGHTS = {
    "slide": 0.3,
    "touch": 0.16,
    "lift": 0.11,
    "release": 0.09,
    "toss": 0.09,
    "rotate": 0.09,
    "depress": 0.08,
    "hold": 0.08,
}

BASIC = Domain(
    name="basic",
    version=1,
    weighted_kinds=(
        ("cube", 0.3),
        ("ball", 0.2),
        ("bottle", 0.2),
        ("button", 0.15),
        ("wall", 0.15),
    ),
    weighted_schemas=tuple(
        (name, _BASIC_SCHEMA_WEIGHTS[name]) for name in FEATURES["schema"].values
    ),
    weighted_phases=(("done", 0.76), ("ongoing", 0.16), ("interrupted", 0.08)),
)
"""The default domain. It is frozen: stored runs and the `-v0` environments depend on it."""

BUILT_IN_DOMAINS = {BASIC.name: BASIC}

DomainSource = Domain | str | PathLike[str] | Mapping[str, Any]


def load_domain(name_or_path: DomainSource = "basic", base_directory: Path | None = None) -> Domain:
    """Load a domain. A file is only parsed; it can name installed parts, but holds no code.

    Args:
        name_or_path: A built-in name, the path of a TOML file, the parsed tables of such a file,
            or a `Domain`, which is returned unchanged.
        base_directory: The directory that a relative path is resolved against. The default is the
            working directory.

    >>> list(load_domain("basic").kinds)
    ['cube', 'ball', 'bottle', 'button', 'wall']
    """
    return _load_domain(name_or_path, base_directory or Path(), depth=0)


def enumerate_actions(
    world: FeatureStructure, schemas: Iterable[str] = (), domain: Domain = BASIC
) -> tuple[Action, ...]:
    """Enumerate every action that applies to `world["object"]`, including those that would fail.

    The domain's schemas come first, and then the other installed schemas named in `schemas`.
    """
    added_names = sorted(set(schemas) - set(domain.schemas))
    return _enumerate_actions(world["object"], (*domain.schemas, *added_names))


@cache
def _add_schemas(base: Domain, names: tuple[str, ...]) -> Domain:
    added_schemas = tuple((name, DEFAULT_WEIGHT) for name in names)
    domain = replace(base, weighted_schemas=base.weighted_schemas + added_schemas)
    domain.check_parts()
    return domain


@cache
def _enumerate_actions(kind: str, schemas: tuple[str, ...]) -> tuple[Action, ...]:
    return tuple(
        create_action({"schema": schema, **dict(zip(choices, values, strict=True))})
        for schema in schemas
        for choices in affordances(schema, (kind,)).values()
        for values in product(*choices.values())
    )


def _load_domain(source: DomainSource, directory: Path, depth: int) -> Domain:
    if isinstance(source, Domain):
        return source
    if isinstance(source, str) and (name := source.strip().lower()) in BUILT_IN_DOMAINS:
        return BUILT_IN_DOMAINS[name]
    # Deferred because pydantic is slow to import, and built-in domains do not need it.
    from praxeme.core.domain_file import DomainFile
    from praxeme.core.files import read_toml, validate_model

    if isinstance(source, Mapping):
        tables, label, default_name = dict(source), "domain", "custom"
        if "format" in tables:
            tables = formats.DOMAIN.migrate_data(tables, label)
    else:
        path = _resolve_path(source, directory)
        tables, label, default_name = read_toml(path, formats.DOMAIN), str(path), path.stem
        directory = path.parent
    if depth == MAX_EXTENSION_DEPTH:
        raise InputError(f"{label}: `extends` forms a cycle, or a chain of over {depth} files.")
    file = validate_model(DomainFile, tables, label)
    base = _load_domain(file.extends, directory, depth + 1)
    try:
        domain = Domain(
            file.name or default_name,
            file.version,
            file.merge_weights("kinds", base.kind_weights, DEFAULT_WEIGHT),
            file.merge_weights("schemas", dict(base.weighted_schemas), DEFAULT_WEIGHT),
            file.merge_weights("phases", base.phase_weights, DEFAULT_WEIGHT),
            file.merge_features(base.added_features),
        )
        domain.check_parts()
    except InputError as error:
        raise InputError(f"{label}: {error}") from None
    return domain


def _resolve_path(source: object, directory: Path) -> Path:
    if not isinstance(source, str | PathLike):
        raise InputError(f"Expected a domain's name or the path of its file; got {source!r}.")
    path = directory / Path(source).expanduser()
    if not path.suffix and not path.is_file():
        hint = format_suggestion(str(source), BUILT_IN_DOMAINS)
        raise InputError(f"No built-in domain or file is named {str(source)!r}. {hint}")
    return path
