"""The report of a corpus run: errors by construction, and the learned meaning of each word."""

from praxeme.experiments.corpora.run import EVALUATION, CorpusRun
from praxeme.experiments.runs import Run
from praxeme.report.html import render_template

_MAX_WORD_COUNT = 200


def render_report(run: Run) -> str:
    """Render the report, with the stored evaluation if there is one."""
    corpus_run = CorpusRun(run)
    return render_template(
        "corpus.html",
        run=run,
        title="Sentences from a corpus",
        training=corpus_run.summarize_training(),
        evaluation=run.read_results(EVALUATION) if run.has_results(EVALUATION) else None,
        words=corpus_run.list_words()[:_MAX_WORD_COUNT],
    )
