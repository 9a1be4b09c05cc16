"""The schema of a domain file, which describes a domain as changes to another."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, StringConstraints

from praxeme.core.errors import InputError, format_suggestion
from praxeme.core.features import FEATURES
from praxeme.core.toml_tables import TomlTable, ensure_list

_MAX_WEIGHT = 1e9

_Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_Names = Annotated[tuple[_Name, ...], BeforeValidator(ensure_list)]
_Weight = Annotated[float, Field(ge=0, le=_MAX_WEIGHT, strict=True)]
_PositiveWeight = Annotated[_Weight, Field(gt=0)]


class DomainWeights(TomlTable):
    """The `[weights]` table: relative sampling weights that override the inherited ones."""

    kinds: dict[_Name, _PositiveWeight] = Field(default_factory=dict)
    schemas: dict[_Name, _PositiveWeight] = Field(default_factory=dict)
    phases: dict[_Name, _Weight] = Field(default_factory=dict)


class DomainFile(TomlTable):
    """A domain file. `kinds` and `schemas` replace the inherited lists; `add_*` append to them."""

    format: int = 1
    name: _Name | None = None
    version: int = Field(1, ge=1)
    extends: _Name = "basic"
    kinds: _Names | None = None
    schemas: _Names | None = None
    add_kinds: _Names = ()
    add_schemas: _Names = ()
    add_features: _Names = ()
    weights: DomainWeights = DomainWeights()

    def merge_weights(
        self,
        group: Literal["kinds", "schemas", "phases"],
        inherited: Mapping[str, float],
        default_weight: float,
    ) -> tuple[tuple[str, float], ...]:
        """Apply this file's lists and weights for `group` to the `inherited` names and weights."""
        selected = getattr(self, group, None)
        names = [*(inherited if selected is None else selected), *getattr(self, f"add_{group}", ())]
        overrides = getattr(self.weights, group)
        for name in overrides:
            if name not in names:
                hint = format_suggestion(name, names)
                raise InputError(
                    f"weights.{group} has {name!r}, which is not in the domain. {hint}"
                )
        weights = {name: inherited.get(name, default_weight) for name in names} | overrides
        if not any(weights.values()):
            raise InputError(f"Expected at least one of the {group} to have a weight > 0.")
        return tuple(weights.items())

    def merge_features(self, inherited: Iterable[str]) -> tuple[str, ...]:
        """List the inherited and the added features, apart from those that every domain has."""
        names = dict.fromkeys([*inherited, *self.add_features])
        return tuple(name for name in names if name not in FEATURES)
