"""The reports of runs that learned words from a tutor or from a table."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from praxeme.agents.tutor import Tutor
from praxeme.core.actions import Action
from praxeme.core.features import VERB
from praxeme.core.progress import track_progress
from praxeme.core.things import Thing
from praxeme.execution.rendering import encode_clip, render_action
from praxeme.experiments import naming
from praxeme.experiments.runs import Run
from praxeme.experiments.verbs.analysis import RESULTS, analyze_run
from praxeme.experiments.verbs.evaluation import SCORE_DESCRIPTIONS
from praxeme.experiments.verbs.run import VerbRun
from praxeme.report.html import encode_data_uri, encode_figure_uri, render_template
from praxeme.report.verbs_plots import plot_learning_curve, plot_sense_curve
from praxeme.schemas import find_schema
from praxeme.schemas.drawing import draw_net

_CLIP_SIZE, _CLIP_FPS = (288, 216), 12
_MAX_CLIP_COUNT = 30


def render_table_report(run: Run) -> str:
    """Render the HTML report of a run that learned from a table."""
    title = f"Word senses learned from {run.manifest.settings['table']}"
    return render_template(
        "senses.html", run=run, title=title, lexicons=naming.load_table_lexicons(run)
    )


def render_verb_report(run: Run) -> str:
    """Render the HTML report of a verb run, evaluating it first if it stores no results."""
    verb_run = VerbRun(run)
    tutor = verb_run.tutor
    results = run.read_results(RESULTS) if run.has_results(RESULTS) else analyze_run(verb_run)
    schemas = map(find_schema, verb_run.domain.schemas)
    sense_curve = results["sense_curve"]
    return render_template(
        "verbs.html",
        run=run,
        title=verb_run.settings.get("title") or f"The arm learns {tutor.name}",
        tutor=tutor,
        config=verb_run.config,
        counts=verb_run.count_vocabulary(),
        results=results,
        score_descriptions=SCORE_DESCRIPTIONS,
        clips=_render_clips(tutor, results["words"]),
        lexicons=verb_run.learner.lexicons,
        obedience_scores={
            (word["slot"], word["form"]): word["scores"] for word in results["words"]
        },
        confusions=_group_confusions(results["confusions"]),
        nets=[(schema, encode_figure_uri(draw_net(schema.net))) for schema in schemas],
        learning_curve=encode_figure_uri(plot_learning_curve(results["learning_curve"])),
        sense_curve=sense_curve and encode_figure_uri(plot_sense_curve(sense_curve)),
    )


def _render_clips(tutor: Tutor, words: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    attempts = [word["attempt"] for word in words if word["slot"] == VERB and word["attempt"]]
    clips = []
    for attempt in track_progress(attempts[:_MAX_CLIP_COUNT], "Rendering"):
        clip = attempt | {"text": tutor.say(attempt["command"])}
        if attempt["episode"]:
            thing, action = Thing(**attempt["thing"]), Action(**attempt["episode"]["action"])
            frames = render_action(thing, action, _CLIP_SIZE, _CLIP_FPS)
            clip["uri"] = encode_data_uri(encode_clip(frames, ".webp", _CLIP_FPS), "image/webp")
        clips.append(clip)
    return clips


def _group_confusions(cells: Sequence[Mapping[str, Any]]) -> dict[str, Counter[tuple[str, bool]]]:
    """Map each of the tutor's verbs to the count of each (predicted verb, accepted) pair."""
    rows: dict[str, Counter[tuple[str, bool]]] = defaultdict(Counter)
    for cell in cells:
        rows[cell["tutor"]][cell["learner"], cell["accepted"]] += cell["count"]
    return rows
