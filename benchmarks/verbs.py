"""Labelling and obeying in each language, over several seeds.

python benchmarks/verbs.py en es --examples 165    # the benchmark training set
python benchmarks/verbs.py                         # ten examples a sense, and at least 165
"""

import argparse
from functools import partial
from statistics import fmean, stdev

from praxeme.agents.learner import Learner
from praxeme.agents.tutor import Tutor, load_tutor
from praxeme.experiments.parallel import map_parallel
from praxeme.experiments.verbs.evaluation import VerbEvaluator, score_learner
from praxeme.experiments.verbs.training import generate_labeled_episodes, split_examples
from praxeme.language.loader import BUILT_IN_LANGUAGES
from praxeme.lexicon import Settings

SCORES = (
    "recognition",
    "exact",
    "exact_ceiling",
    "obey_self",
    "obey_tutor",
    "obey_unseen_combinations",
)


def count_training_examples(tutor: Tutor, options: argparse.Namespace) -> int:
    return options.examples or max(165, 10 * tutor.sense_count)


def measure_seed(options: argparse.Namespace, seed: int) -> dict[str, list[dict[str, float]]]:
    return {code: measure_language(options, code, seed) for code in options.languages}


def measure_language(options: argparse.Namespace, code: str, seed: int) -> list[dict[str, float]]:
    """Score each algorithm on the same training and test episodes."""
    tutor = load_tutor(code)
    episodes, utterances = split_examples(
        list(generate_labeled_episodes(tutor, count_training_examples(tutor, options), seed))
    )
    evaluator = VerbEvaluator(tutor, seed=seed)
    # Unseen combinations are rare, so they need a larger test set.
    large_evaluator = VerbEvaluator(tutor, 1500, seed) if len(tutor.slots) > 1 else evaluator
    results = []
    for algorithm in options.algorithms:
        learner = Learner(Settings(algorithm=algorithm, seed=seed)).fit(episodes, utterances)
        scores, attempts = score_learner(evaluator, learner)
        if unseen := large_evaluator.attempt_commands(
            learner, large_evaluator.find_unseen_combinations(utterances)
        ):
            scores["obey_unseen_combinations"] = fmean(attempt.by_tutor for attempt in unseen)
            scores["unseen"] = len(unseen)
        scores["senses"] = sum(len(lexicon.senses()) for lexicon in learner.lexicons.values())
        scores["untested"] = len(evaluator.commands) - len(attempts)
        if code == "en":
            push_senses = learner.lexicons["verb"].senses("push")
            schema_sets = [
                set(sense.distributions.get("schema", sense.features)) for sense in push_senses
            ]
            has_button_sense = any(
                k & {"depress", "depressible"} and "slide" not in k for k in schema_sets
            )
            scores["split"] = has_button_sense and {"slide"} in schema_sets
        results.append(scores)
    return results


def format_summary(values: list[float], scale: float = 100) -> str:
    if len(values) < 2:
        return f"{scale * values[0]:.1f}" if values else ""
    return f"{scale * fmean(values):.1f} ± {scale * stdev(values):.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("languages", nargs="*", default=list(BUILT_IN_LANGUAGES))
    parser.add_argument("--examples", type=int)
    parser.add_argument("--algorithms", nargs="+", default=["default"])
    parser.add_argument("--seeds", nargs="+", type=int, default=list(range(5)))
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    results = list(map_parallel(partial(measure_seed, options), options.seeds, options.workers))
    header = ["Language", "Examples", "Senses", *(f"`{name}`" for name in SCORES)]
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    notes = []
    for code in options.languages:
        by_seed = [result[code] for result in results]
        for algorithm, runs in zip(options.algorithms, zip(*by_seed, strict=True), strict=True):
            name = f"`{code}`" + ("" if algorithm == "default" else f", {algorithm}")
            cells = [name, str(count_training_examples(load_tutor(code), options))]
            cells.append(format_summary([run["senses"] for run in runs], scale=1))
            cells += [format_summary([run[key] for run in runs if key in run]) for key in SCORES]
            print(f"| {' | '.join(cells)} |", flush=True)
            if untested_count := sum(run["untested"] for run in runs):
                notes.append(
                    f"{name}: {untested_count} times no feasible command was found for a word"
                )
            if unseen := sum(run.get("unseen", 0) for run in runs):
                notes.append(f"{name}: {unseen} unseen combinations in all")
            if code == "en":
                split_count = sum(run["split"] for run in runs)
                notes.append(
                    f"{name}: push has senses just for sliding and buttons in {split_count} seeds"
                )
    print("", *notes, sep="\n")


if __name__ == "__main__":
    main()
