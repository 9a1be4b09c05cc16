"""Coverage statistics of each built-in language on the same episodes.

Run: python benchmarks/languages.py
"""

from statistics import mean, stdev

from praxeme.agents.tutor import load_tutor
from praxeme.experiments.languages.comparison import compare_tutors
from praxeme.experiments.languages.survey import survey_tutor
from praxeme.experiments.verbs.episodes import explore
from praxeme.language.loader import BUILT_IN_LANGUAGES

SEEDS, EPISODE_COUNT = range(5), 800


def format_percentages(fractions):
    return f"{100 * mean(fractions):.1f} ± {100 * stdev(fractions):.1f}"


def compute_row(code, samples):
    tutor, english = load_tutor(code), load_tutor("en")
    episodes = [episode for sample in samples for episode in sample]
    comparisons = [compare_tutors(tutor, english, sample) for sample in samples]
    return [
        f"`{code}`",
        len(tutor.vocabulary["verb"]),
        tutor.sense_count,
        format_percentages([survey_tutor(tutor, sample).unnamed for sample in samples]),
        min(use.achieved for use in survey_tutor(tutor, episodes).uses),
        format_percentages([comparison.compute_predictability(0) for comparison in comparisons]),
    ]


def main():
    samples = [list(explore(seed, "survey", EPISODE_COUNT)) for seed in SEEDS]
    print("| Code | Verbs | Senses | Unnamed, % | Rarest sense | Predicted by English, % |")
    print("|---" * 6 + "|")
    for code in BUILT_IN_LANGUAGES:
        print("|", " | ".join(map(str, compute_row(code, samples))), "|")


if __name__ == "__main__":
    main()
