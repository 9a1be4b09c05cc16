"""The file format of a saved `SenseLearner`: a lexicon file with its training examples."""

from typing import Self

import numpy as np
from pydantic import model_validator

from praxeme.lexicon.examples import CategoricalColumn, Column
from praxeme.lexicon.files import LexiconFile
from praxeme.lexicon.senses import FrozenModel


class StoredColumn(FrozenModel):
    """A column whose `cells` are strings or numbers, with None for a missing value."""

    is_categorical: bool
    cells: list[str | None] | list[float | None]

    @classmethod
    def from_column(cls, column: Column) -> Self:
        """Convert `column` to its stored form."""
        if isinstance(column, CategoricalColumn):
            values = [*column.values, None]
            return cls(is_categorical=True, cells=[values[code] for code in column.codes.tolist()])
        return cls(is_categorical=False, cells=[x if x == x else None for x in column.tolist()])

    def to_categorical(self) -> CategoricalColumn:
        """Return the cells as a categorical column."""
        return CategoricalColumn.from_cells(self.cells)

    def to_column(self) -> Column:
        """Return the cells as a column of the stored type."""
        return self.to_categorical() if self.is_categorical else np.array(self.cells, float)


class EstimatorFile(LexiconFile):
    """The fitted state of a `SenseLearner`. `slots` has a single lexicon."""

    classes: list[str] | list[bool] | list[int] | list[float]
    has_feature_names: bool
    categorical_features: list[str]
    examples: dict[str, StoredColumn]
    words: StoredColumn
    units: dict[str, str]
    missing_codes: dict[str, list[float]]

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        lengths = {len(column.cells) for column in (self.words, *self.examples.values())}
        if len(self.slots) != 1 or len(lengths) != 1:
            raise ValueError("expected one slot, and columns of equal length. Restore the file")
        return self
