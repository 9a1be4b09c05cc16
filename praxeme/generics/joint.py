"""The joint fit, in which the judgements also update a latent value for each item.

This replicates the method of the published fits. It is not a prediction: an item's own judgements
determine its latent value, as the shuffled control shows.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax

from praxeme.generics import model
from praxeme.generics.baselines import AgreementScore
from praxeme.generics.fitting import OPTIMALITIES
from praxeme.generics.items import GenericJudgements
from praxeme.generics.model import FloatArray
from praxeme.generics.priors import fit_priors
from praxeme.generics.ratings import PrevalenceRatings


@dataclass(frozen=True)
class JointFit:
    """The joint fit's values and score, and its score on each shuffle of the judgements."""

    values: FloatArray
    score: AgreementScore
    shuffled: tuple[AgreementScore, ...]


def fit_jointly(
    ratings: PrevalenceRatings,
    judgements: GenericJudgements,
    rng: np.random.Generator,
    shuffle_count: int = 20,
) -> JointFit:
    """Infer optimality and the latent values jointly and exactly, on a grid.

    For generics, the latent value is the kind's prevalence, with a prior fitted to its ratings. For
    habituals and causals, it is the mean of the property's prior, shared by that property's items.
    """
    items, truth = judgements.items, model.get_truth_probabilities("generic")
    priors, _ = ratings.fit_priors(items.property_ids)
    optimality = OPTIMALITIES[:, None, None]
    if ratings.measure == "prevalence" and not items.is_stated.any():
        groups, latent_prior = np.arange(len(items)), fit_priors(items.referents).mass()
        probabilities = model.compute_choice_probability(
            truth, priors.compute_expectation(truth)[items.groups, None], optimality, 0
        )
    else:
        groups, latent_prior = items.groups, priors.mass()
        referents = model.normalize_weights(items.referents.toarray())
        probabilities = referents @ model.compute_choice_probability(
            truth[:, None], truth, optimality, 0
        )
    probabilities = np.clip(probabilities, 1e-12, 1 - 1e-12)
    membership = np.eye(len(latent_prior))[:, groups]
    log_yes, log_no = np.log(probabilities), np.log1p(-probabilities)

    def fit_agreement(agreement: FloatArray, participant_counts: FloatArray) -> FloatArray:
        likelihood = participant_counts[:, None] * (
            log_no + agreement[:, None] * (log_yes - log_no)
        )
        joint = np.log(latent_prior) + membership @ likelihood
        posterior = softmax(logsumexp(joint, axis=2).sum(axis=1))
        values: FloatArray = posterior @ (softmax(joint, axis=2)[:, groups] * probabilities).sum(
            axis=2
        )
        return values

    agreement, participant_counts = judgements.agreement, judgements.participant_counts
    orders = (rng.permutation(len(items)) for _ in range(shuffle_count))
    shuffled = tuple(
        AgreementScore.from_predictions(
            fit_agreement(agreement[order], participant_counts[order]), agreement[order]
        )
        for order in orders
    )
    values = fit_agreement(agreement, participant_counts)
    return JointFit(values, AgreementScore.from_predictions(values, agreement), shuffled)
