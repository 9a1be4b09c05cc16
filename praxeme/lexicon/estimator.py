"""The sense learner as a scikit-learn classifier."""

import warnings
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from html import escape
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from praxeme.core.errors import InputError, format_suggestion
from praxeme.core.files import validate_model
from praxeme.core.tables.cells import describe_corruption
from praxeme.core.text import normalize_text
from praxeme.lexicon.estimator_file import EstimatorFile, StoredColumn
from praxeme.lexicon.examples import (
    BoolArray,
    CategoricalColumn,
    Column,
    Examples,
    FloatArray,
    concatenate_columns,
    format_category,
)
from praxeme.lexicon.files import load_lexicon_file, save_lexicon_file
from praxeme.lexicon.frames import (
    Series,
    convert_to_categories,
    convert_to_numbers,
    is_numeric_series,
)
from praxeme.lexicon.interactions import select_informative_lexicon
from praxeme.lexicon.learning import learn_lexicon
from praxeme.lexicon.lexicon import Lexicon
from praxeme.lexicon.settings import Settings
from praxeme.lexicon.support import (
    Ranges,
    compute_ranges,
    detect_missing_codes,
    find_unsupported_rows,
)

_DEFAULTS = Settings()
_SLOT = "word"


class NoEvidenceWarning(UserWarning):
    """A fit or a prediction is not supported by the training data."""


class SenseLearner(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier that learns word senses by Bayesian model merging.

    `X` is an array, a data frame or a list of dicts. Columns of numbers, quantities with units,
    durations or dates are numeric, and all others are categorical. None, NaN, the empty string and
    absent keys are missing values.

    Args:
        algorithm: See `Settings`, which also defines `sense_penalty`, `target_senses` and
            `readings`.
        categorical_features: The names, indices or mask of columns whose numbers are codes.
        random_state: The seed, or a `RandomState` or None from which to draw one.

    Attributes:
        lexicon_: The learned `Lexicon`.
        classes_: The words.

    >>> X = [{"force": f, "hand": h} for f in ("low", "high") for h in ("palm", "index")] * 3
    >>> y = ["touch", "touch", "slap", "poke"] * 3
    >>> learner = SenseLearner().fit(X, y)
    >>> learner.predict([{"force": "high", "hand": "palm"}]).tolist()
    ['slap']
    >>> learner.lexicon_.senses("touch")[0].describe()
    'force low'
    """

    lexicon_: Lexicon
    classes_: NDArray[Any]
    _settings: Settings
    _examples: dict[str, Column]
    _words: CategoricalColumn
    _units: dict[str, str]
    _missing_codes: dict[str, list[float]]
    _ranges: Ranges

    def __init__(
        self,
        *,
        algorithm: Literal["default", "plain"] = _DEFAULTS.algorithm,
        sense_penalty: float = _DEFAULTS.sense_penalty,
        target_senses: int | None = _DEFAULTS.target_senses,
        readings: int = _DEFAULTS.readings,
        categorical_features: Sequence[str | int] | None = None,
        random_state: Any = _DEFAULTS.seed,
    ) -> None:
        self.algorithm = algorithm
        self.sense_penalty = sense_penalty
        self.target_senses = target_senses
        self.readings = readings
        self.categorical_features = categorical_features
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from `X` and `y`, discarding any earlier examples.

        Warns:
            NoEvidenceWarning: No feature distinguishes the words.
        """
        self._fit_examples(X, y, None, reset=True)
        examples = self._mask_missing_codes(self._examples)
        lexicon = select_informative_lexicon(self.lexicon_, examples, self._words, self._settings)
        if lexicon is not None:
            self.lexicon_ = lexicon
        else:
            message = "No feature distinguishes the words: predictions are no better than chance."
            warnings.warn(message, NoEvidenceWarning, stacklevel=2)
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Continue learning from the current senses. `y` may contain new words.

        Earlier examples are retained, because they are evidence about later senses.
        """
        self._fit_examples(X, y, classes, reset=not hasattr(self, "lexicon_"))
        return self

    def predict_proba(self, X: Any) -> FloatArray:
        """Return the probability that a speaker says each of `classes_`, for each row.

        Warns:
            NoEvidenceWarning: `has_evidence` is False for some row.
        """
        columns, row_count = self._encode_inputs(X)
        reasons = find_unsupported_rows(self.lexicon_, columns, row_count, self._ranges)
        if reasons and self.lexicon_.features:
            warnings.warn(
                f"No evidence for {len(reasons)} of {row_count} rows (index {min(reasons)}: "
                f"{reasons[min(reasons)]}). Use has_evidence(X) to exclude them.",
                NoEvidenceWarning,
                stacklevel=2,
            )
        indices = {_format_label(label): i for i, label in enumerate(self.classes_.tolist())}
        probabilities = np.zeros((row_count, len(self.classes_)))
        observed = [indices[word] for word in self.lexicon_.words]
        probabilities[:, observed] = self.lexicon_.predict_probabilities(columns, row_count)
        return probabilities

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the most probable word for each row."""
        indices = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[indices])

    def has_evidence(self, X: Any) -> BoolArray:
        """Return whether each row has a usable value and lies near the training data."""
        columns, row_count = self._encode_inputs(X)
        reasons = find_unsupported_rows(self.lexicon_, columns, row_count, self._ranges)
        return ~np.isin(np.arange(row_count), list(reasons))

    def save(self, path: Path | str) -> None:
        """Write the lexicon and the training examples as JSON, so that learning can continue."""
        check_is_fitted(self)
        content = EstimatorFile(
            settings=self._settings,
            slots={_SLOT: self.lexicon_},
            classes=self.classes_.tolist(),
            has_feature_names=hasattr(self, "feature_names_in_"),
            categorical_features=sorted(self._resolve_categorical_features(list(self._examples))),
            examples={name: StoredColumn.from_column(c) for name, c in self._examples.items()},
            words=StoredColumn.from_column(self._words),
            units=self._units,
            missing_codes=self._missing_codes,
        )
        save_lexicon_file(path, content)

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """Load a fitted learner from the file that `save` wrote."""
        content = load_lexicon_file(path, EstimatorFile)
        learner = cls(
            **content.settings.model_dump(exclude={"seed"}),
            categorical_features=content.categorical_features or None,
            random_state=content.settings.seed,
        )
        (learner.lexicon_,) = content.slots.values()
        learner.classes_ = np.array(content.classes)
        learner.n_features_in_ = len(content.examples)
        if content.has_feature_names:
            learner.feature_names_in_ = np.array(list(content.examples), object)
        learner._settings, learner._words = content.settings, content.words.to_categorical()
        learner._examples = {name: column.to_column() for name, column in content.examples.items()}
        learner._units, learner._missing_codes = dict(content.units), content.missing_codes
        learner._ranges = compute_ranges(learner._mask_missing_codes(learner._examples))
        return learner

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _repr_html_(self) -> str:
        body = self.lexicon_._repr_html_() if hasattr(self, "lexicon_") else "<p>Not fitted.</p>"
        return f"<p><code>{escape(repr(self))}</code></p>{body}"

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    def _fit_examples(self, X: Any, y: Any, classes: Any, reset: bool) -> None:
        self._settings = self._create_settings()
        series, row_count = self._split_columns(X, reset)
        labels, codes = _factorize_labels(y, row_count)
        words = CategoricalColumn.from_codes(list(map(_format_label, labels.tolist())), codes)
        if reset:
            self._examples, self._units = {}, {}
        all_labels = [labels, *([] if classes is None else [classes])]
        examples = self._extend_examples(series, row_count)
        if not reset:
            words = self._words.append_column(words)
            all_labels.append(self.classes_)
            if isinstance(labels[0], str) != isinstance(self.classes_[0], str):
                raise InputError("y mixes text and numbers with earlier calls. Use one type.")
        self._missing_codes = {
            name: missing_codes
            for name, column in examples.items()
            if isinstance(column, np.ndarray)
            and (missing_codes := detect_missing_codes(column, words, name))
        }
        masked_examples = self._mask_missing_codes(examples)
        previous_lexicon = None if reset else self.lexicon_
        self.lexicon_ = learn_lexicon(masked_examples, words, self._settings, previous_lexicon)
        self.classes_ = np.unique(np.concatenate(all_labels))
        self.n_features_in_ = len(examples)
        if hasattr(self, "feature_names_in_"):
            self.feature_names_in_ = np.array(list(examples), object)
        self._examples, self._words, self._ranges = examples, words, compute_ranges(masked_examples)

    def _create_settings(self) -> Settings:
        seed = self.random_state
        if not isinstance(seed, int):
            seed = int(check_random_state(seed).randint(2**31 - 1))
        values = {name: getattr(self, name) for name in Settings.model_fields if name != "seed"}
        return validate_model(Settings, values | {"seed": seed}, type(self).__name__)

    def _encode_inputs(self, X: Any) -> tuple[Examples, int]:
        check_is_fitted(self)
        series, row_count = self._split_columns(X, reset=False)
        columns = {
            name: self._convert_column(series[name], name, self._examples[name], ignore_case=True)
            for name in self.lexicon_.background.keys() & series.keys()
        }
        return self._mask_missing_codes(columns), row_count

    def _mask_missing_codes(self, examples: Examples) -> Examples:
        masked = dict(examples)
        for name in self._missing_codes.keys() & examples.keys():
            values = np.asarray(examples[name])
            masked[name] = np.where(np.isin(values, self._missing_codes[name]), np.nan, values)
        return masked

    def _split_columns(self, X: Any, reset: bool) -> tuple[dict[str, Series], int]:
        """Return the columns of `X` by name, and the row count."""
        if isinstance(X, Sequence) and len(X) and isinstance(X[0], Mapping):
            frame = pd.DataFrame(list(X)).rename(columns=str)
            if reset:
                self.feature_names_in_ = frame.columns.to_numpy(object)
            else:
                self._check_keys(list(frame.columns))
            return {str(name): cells for name, cells in frame.items()}, len(frame)
        if not isinstance(X, pd.DataFrame) or X.empty:
            # With the default dtype, numpy would convert the numbers in mixed rows to text.
            rows = np.array(X, object) if isinstance(X, list | tuple) else X
            array = check_array(rows, dtype=None, ensure_all_finite=False, estimator=self)
        else:
            array = X
        validate_data(self, X, reset=reset, skip_check_array=True)
        frame = pd.DataFrame(array, copy=False)
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(frame.shape[1])])
        return dict(zip(names, (cells for _, cells in frame.items()), strict=True)), len(frame)

    def _check_keys(self, keys: Sequence[str]) -> None:
        """Reject misspelled keys, which would otherwise be read as missing values."""
        if keys and self._examples.keys().isdisjoint(keys):
            hint = format_suggestion(keys[0], self._examples)
            raise InputError(f"X has none of the training features. {hint}")
        absent_names = {normalize_text(name): name for name in self._examples if name not in keys}
        for key in (key for key in keys if key not in self._examples):
            if matches := get_close_matches(normalize_text(key), absent_names, n=1, cutoff=0.75):
                raise InputError(
                    f"X has the unknown key {key!r}. Did you mean {absent_names[matches[0]]!r}?"
                )

    def _extend_examples(self, series: Mapping[str, Series], row_count: int) -> dict[str, Column]:
        """Return the stored examples followed by `series`."""
        names = list(self._examples | dict(series))
        categorical_names = self._resolve_categorical_features(names)
        stored_count = len(self._words) if self._examples else 0
        examples = {}
        for name in names:
            cells = series[name] if name in series else pd.Series(np.full(row_count, np.nan))
            stored = self._examples.get(name, np.full(stored_count, np.nan))
            column: Column | None = None
            # The first non-missing values of a column determine its type and unit.
            if isinstance(stored, np.ndarray) and np.isnan(stored).all():
                if name not in categorical_names and is_numeric_series(cells):
                    column, self._units[name] = convert_to_numbers(cells, name, None)
                else:
                    stored = CategoricalColumn.from_cells([None] * stored_count)
            if column is None:
                column = self._convert_column(cells, name, stored, ignore_case=False)
            examples[name] = concatenate_columns(stored, column)
        return examples

    def _convert_column(
        self, cells: Series, name: str, stored: Column, ignore_case: bool
    ) -> Column:
        """Convert `cells` to the type and unit of the `stored` column."""
        if isinstance(stored, CategoricalColumn):
            return convert_to_categories(cells, stored.values, ignore_case)
        is_binary = self._ranges.get(name) in ((0, 0), (0, 1), (1, 1))
        return convert_to_numbers(cells, name, self._units[name], allow_booleans=is_binary)[0]

    def _resolve_categorical_features(self, names: Sequence[str]) -> set[str]:
        names_by_key: dict[str | int, str] = dict(enumerate(names))
        names_by_key |= {name: name for name in names}
        keys: Sequence[str | int] = (
            () if self.categorical_features is None else self.categorical_features
        )
        keys = [keys] if isinstance(keys, str) else list(keys)
        if keys and all(isinstance(flag, bool | np.bool_) for flag in keys):
            keys = [index for index, flag in enumerate(keys) if flag]
        for key in keys:
            if key not in names_by_key:
                hint = format_suggestion(str(key), names)
                raise InputError(f"categorical_features: X has no column {key!r}. {hint}")
        return {names_by_key[key] for key in keys}


def _factorize_labels(y: Any, row_count: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the distinct labels in `y`, and the index of each row's label."""
    if y is None:
        raise InputError("SenseLearner requires y to be passed, but the target y is None.")
    labels = column_or_1d(y, warn=True)
    check_consistent_length(labels, np.empty(row_count, bool))
    codes, distinct_labels = pd.factorize(labels)
    # numpy converts NaN in a list of strings to the string "nan".
    if isinstance(y, list | tuple):
        codes[pd.isna(np.array(y, object).ravel())] = -1
    if (codes < 0).any():
        raise InputError(
            f"y contains NaN or None, first at row {codes.argmin()}. Drop those rows or, if a word "
            "such as NA was read as missing, read the table with keep_default_na=False and "
            "na_values=['']."
        )
    check_classification_targets(np.tile(distinct_labels, 3))
    for label in distinct_labels:
        if message := describe_corruption(str(label)):
            raise InputError(f"y: {message}")
    return np.asarray(distinct_labels, labels.dtype), codes


def _format_label(label: object) -> str:
    """Return a label as a word. The empty string is quoted, because it denotes an empty slot."""
    return format_category(label) or '""'
