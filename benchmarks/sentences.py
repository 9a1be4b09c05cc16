"""The scores of the tabletop agent in each language, plain and scrambled.

    python -m benchmarks.sentences DIRECTORY [--seeds 0 1 2] [--noise 0.1]

Runs and their scores are stored in DIRECTORY, so an interrupted benchmark resumes. With noise,
only the plain languages are measured.
"""

import argparse
from pathlib import Path

import numpy as np

from praxeme.experiments.sentences.evaluation import SCORE_DESCRIPTIONS
from praxeme.experiments.sentences.run import create_sentence_run, load_sentence_run

CODES = ("en", "es", "ja")


def measure_languages(directory, seed, noise, scramble):
    """Return the scores of each language. Each is translated into the next."""
    runs = {}
    for code in CODES:
        name = f"{code}-scrambled" if scramble else code
        path = directory / f"{name}-{seed}-{noise}"
        if not path.exists():
            create_sentence_run(
                {"language": code, "scramble": scramble, "noise": noise}, path, seed
            )
        runs[name] = load_sentence_run(path)
    sources = list(runs.values())
    for source, target in zip(sources, sources[1:] + sources[:1], strict=True):
        if not source.run.has_results("benchmark"):
            evaluator = source.create_evaluator()
            scores, _ = evaluator.score_agent(source.learner)
            rows = evaluator.translate_commands(source.learner, target.tutor, target.learner)
            scores["translate"] = float(np.mean([is_correct for *_, is_correct in rows]))
            source.run.write_results("benchmark", scores)
    return {name: run.run.read_results("benchmark") for name, run in runs.items()}


def print_table(scores_by_seed):
    """Print the mean and the minimum over the seeds, as percentages."""
    names = list(scores_by_seed[0])
    rows = [["Score", *names], ["---"] * (len(names) + 1)]
    for score in SCORE_DESCRIPTIONS:
        columns = [[100 * scores[name][score] for scores in scores_by_seed] for name in names]
        rows.append([f"`{score}`", *(f"{np.mean(c):.0f} ({min(c):.0f})" for c in columns)])
    for row in rows:
        print("|", " | ".join(row), "|")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--noise", type=float, default=0.0)
    options = parser.parse_args()
    scores_by_seed = [{} for _ in options.seeds]
    for seed, scores in zip(options.seeds, scores_by_seed, strict=True):
        for scramble in (False,) if options.noise else (False, True):
            scores.update(measure_languages(options.directory, seed, options.noise, scramble))
    print_table(scores_by_seed)


if __name__ == "__main__":
    main()
