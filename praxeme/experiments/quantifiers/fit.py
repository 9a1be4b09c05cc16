"""Fitting a scale to a user's table of choices or ratings."""

from praxeme.core.errors import InputError
from praxeme.core.files import write_text
from praxeme.experiments.quantifiers.datasets import QuantifierStream, create_stream_rng
from praxeme.experiments.quantifiers.judgement_tables import JudgementTableConfig
from praxeme.experiments.quantifiers.judgements import (
    build_panel_data,
    compute_correlation,
    cross_validate,
)
from praxeme.experiments.quantifiers.study import QuantifierStudy, Results, StudyContext
from praxeme.experiments.runs import LANGUAGE_FILE
from praxeme.language.model import Language


class ScaleFitStudy(JudgementTableConfig, QuantifierStudy):
    """Fit a scale to a table of judgements, and write a language file that uses it."""

    def run_study(self, context: StudyContext) -> Results:
        tutor = context.create_tutor()
        judgements, participants = self.read_judgements(context.base_directory)
        scores = cross_validate(
            judgements, participants, create_stream_rng(context.seed, QuantifierStream.STUDY)
        )
        error, baseline_error = scores.values()
        if error >= baseline_error:
            kind = "ratings" if judgements.is_rated else "choices"
            raise InputError(
                f"{self.table}: read as {kind}, the rows are predicted no better with the "
                f"{judgements.axis} than without it. Check --rating, --targets and --total, remove "
                "missing-value codes, or add rows."
            )
        scale = judgements.fit_scale()
        language = Language.model_validate(
            {
                "code": "fitted",
                "name": f"{context.language.name[:150]}, fitted",
                "nouns": tutor.nouns,
                "colours": tutor.colours,
                "quantifiers": {"fitted": scale},
            }
        )
        write_text(context.run.directory / LANGUAGE_FILE, language.to_toml())
        bins, quantities = judgements.bin_quantities()
        means, curves = judgements.compute_means(bins), judgements.predict_curves(scale, quantities)
        judgement_count = len(judgements.values) if judgements.is_rated else judgements.values.sum()
        return {
            "metrics": {
                "words": judgements.forms,
                "of": judgements.axis,
                "ratings" if judgements.is_rated else "choices": int(judgement_count),
                "r": compute_correlation(means, curves),
                **scores,
            },
            "panel": build_panel_data(judgements, quantities, means, curves),
        }
