"""The report of a sentence run: clips of test commands, each with its parse and its roles."""

from collections.abc import Mapping
from typing import Any

from praxeme.core.actions import Action, TargetedAction
from praxeme.core.progress import track_progress
from praxeme.core.things import Thing
from praxeme.execution.rendering import encode_clip
from praxeme.experiments.runs import Run
from praxeme.experiments.sentences.conversation import render_actions
from praxeme.experiments.sentences.evaluation import SCORE_DESCRIPTIONS
from praxeme.experiments.sentences.run import SentenceRun
from praxeme.experiments.sentences.scenario import RESULTS, compute_results
from praxeme.grammar.drawing import render_tree_svg
from praxeme.grammar.trees import Derivation, Tree
from praxeme.report.html import encode_data_uri, render_template

_CLIP_SIZE, _CLIP_FPS = (336, 216), 8
_UTTERANCE_SAMPLE_SIZE = 24
_SPLIT_TITLES = {
    "new": "An unseen sentence",
    "combinations": "An unseen combination of words (development set)",
    "shapes": "An unseen sentence shape (development set)",
    "sealed words": "An unseen combination of words, from the blind test",
    "sealed shapes": "A further unseen sentence shape (development set)",
    "structure": "Another word order would name another object",
    "attachment": "The landmark gives either the object or its destination",
    "new verb": "A verb that occurred once",
}


def render_report(run: Run) -> str:
    """Render the report. A run without stored results is evaluated first."""
    loaded = SentenceRun(run)
    if run.has_results(RESULTS):
        results = run.read_results(RESULTS)
    else:
        results = compute_results(loaded, loaded.create_evaluator())
    utterances = loaded.utterances
    novel = next((a for a in results["attempts"] if a["parse"] and a["test"] == "shapes"), None)
    derivation = novel and loaded.learner.parser.find_derivation(Tree.parse(novel["parse"]))
    return render_template(
        "sentences.html",
        run=run,
        title=loaded.settings.get("title") or f"Sentences in {loaded.tutor.language.name}",
        training=loaded.summarize_training(),
        results=results,
        score_descriptions=SCORE_DESCRIPTIONS,
        split_titles=_SPLIT_TITLES,
        clips=list(map(_render_attempt, track_progress(results["attempts"], "Rendering"))),
        novel=novel,
        derivation=derivation and _encode_tree(derivation),
        words=loaded.list_words(),
        utterances=utterances[:: max(len(utterances) // _UTTERANCE_SAMPLE_SIZE, 1)],
    )


def _render_attempt(attempt: Mapping[str, Any]) -> dict[str, Any]:
    table = tuple(Thing(**item["thing"] | {"colour": item["colour"]}) for item in attempt["table"])
    actions = tuple(
        TargetedAction(tuple(item["spot"]), Action(**item["action"])) for item in attempt["deeds"]
    )
    frames = render_actions(table, actions, _CLIP_SIZE, _CLIP_FPS)
    return {
        **attempt,
        "video": frames and encode_data_uri(encode_clip(frames, ".webp", _CLIP_FPS), "image/webp"),
        "tree": attempt["parse"] and _encode_tree(Tree.parse(attempt["parse"])),
    }


def _encode_tree(tree: Tree | Derivation) -> str:
    return encode_data_uri(render_tree_svg(tree).encode(), "image/svg+xml")
