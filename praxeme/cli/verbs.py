"""The commands that train, evaluate and inspect a learner."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from praxeme.cli import corpora as corpus_commands
from praxeme.cli import sentences as sentence_commands
from praxeme.cli.common import (
    ForceOption,
    JsonOption,
    LanguageOption,
    OutputRunOption,
    RunArgument,
    SeedOption,
    WorkersOption,
    build_metrics_table,
    drop_unset_options,
    print_result,
    split_comma_list,
)
from praxeme.cli.naming import EncodingOption
from praxeme.core.errors import InputError
from praxeme.core.text import normalize_text

if TYPE_CHECKING:
    from praxeme.experiments.sentences.run import SentenceRun
    from praxeme.experiments.verbs.run import VerbRun

app = typer.Typer()
app.command("talk")(sentence_commands.run_conversation)
app.command("predict")(corpus_commands.predict_outcomes)

EpisodesOption = Annotated[
    int, typer.Option(min=1, max=10**6, help="The number of episodes that the tutor labels.")
]
NoiseOption = Annotated[
    float, typer.Option(min=0, max=1, help="The probability that the tutor uses a random word.")
]
SchemasOption = Annotated[
    list[str] | None, typer.Option("--schema", help="A plug-in schema to explore as well.")
]
DomainOption = Annotated[
    str | None, typer.Option(help="A domain's name or file.", show_default="the language's")
]
CorpusOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help=corpus_commands.CORPUS_HELP)
]

_TUTOR_OPTIONS = ("language", "domain", "episodes", "noise", "active", "schemas", "learner")
_TABLE_OPTIONS = ("table", "word", "features", "categorical", "encoding")
_SENTENCE_OPTIONS = ("utterances", "scramble")


@app.command("record")
def record_episodes(
    output_path: Annotated[
        Path, typer.Option("--out", metavar="FILE.csv", help="The table to write.")
    ],
    language: LanguageOption = "en",
    domain: DomainOption = None,
    episodes: EpisodesOption = 165,
    noise: NoiseOption = 0.0,
    schemas: SchemasOption = None,
    seed: SeedOption = 0,
    workers: WorkersOption = 1,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Explore with the arm, and write a row for each episode that the tutor labels."""
    from praxeme.agents.tutor import load_tutor
    from praxeme.experiments.verbs import recording

    tutor = load_tutor(language, noise, domain)
    totals = recording.record_episodes(
        tutor, episodes, output_path, seed, workers, schemas or (), force
    )
    summary = "Wrote {episodes:,} episodes ({simulated_seconds:,.0f} simulated seconds) to {path}"
    result = totals | {"path": str(output_path)}
    print_result(as_json, result, summary.format(**result))


@app.command("learn")
def train_learner(
    context: typer.Context,
    output_directory: OutputRunOption,
    language: LanguageOption = "en",
    domain: DomainOption = None,
    episodes: EpisodesOption = 165,
    noise: NoiseOption = 0.0,
    active: Annotated[
        bool, typer.Option("--active", help="Let the learner select the actions.")
    ] = False,
    schemas: SchemasOption = None,
    learner: Annotated[
        str, typer.Option(help="A plug-in learner, or your own as module:Class.")
    ] = "merging",
    table: Annotated[Path | None, typer.Option(help="Naming data, in place of a tutor.")] = None,
    word: Annotated[str | None, typer.Option(help="The table's column of words.")] = None,
    features: Annotated[
        str | None, typer.Option(metavar="A,B", help="The feature columns.", show_default="all")
    ] = None,
    categorical: Annotated[
        str | None, typer.Option(metavar="A,B", help="Numeric columns to treat as categories.")
    ] = None,
    encoding: EncodingOption = None,
    plain: Annotated[bool, typer.Option("--plain", help="Use Bailey's own algorithm.")] = False,
    sentences: Annotated[bool, typer.Option("--sentences", help="Learn whole sentences.")] = False,
    utterances: Annotated[
        int, typer.Option(help="With --sentences: the maximum number of utterances.")
    ] = 2500,
    scramble: Annotated[
        bool, typer.Option("--scramble", help="With --sentences: nonsense words, in a new order.")
    ] = False,
    corpus: CorpusOption = None,
    initial_run: Annotated[
        Path | None,
        typer.Option("--from", metavar="RUN", help="With --corpus: a run to continue training."),
    ] = None,
    seed: SeedOption = 0,
    workers: WorkersOption = 1,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Learn words from a tutor or a table, or sentences from a tutor or a corpus."""
    if corpus:
        excluded = (*_TUTOR_OPTIONS, *_TABLE_OPTIONS, *_SENTENCE_OPTIONS, "sentences", "plain")
        _reject_options(context, excluded, "with --corpus")
        from praxeme.experiments.corpora.run import create_corpus_run

        given_seed = seed if _is_option_set(context, "seed") else None
        corpus_run = create_corpus_run(corpus, output_directory, given_seed, force, initial_run)
        corpus_commands.print_training_summary(corpus_run, as_json)
        return
    _reject_options(context, ["initial_run"], "without --corpus")
    if sentences:
        if _is_option_set(context, "episodes") and not _is_option_set(context, "utterances"):
            utterances = episodes
        else:
            _reject_options(context, ["episodes"], "with --utterances")
        unused = ("domain", "active", "schemas", "learner", "plain", *_TABLE_OPTIONS)
        _reject_options(context, unused, "with --sentences")
        from praxeme.experiments.sentences.run import create_sentence_run

        config = {name: context.params[name] for name in ("language", "scramble", "noise")}
        config["utterances"] = utterances
        sentence_run = create_sentence_run(config, output_directory, seed, workers, force)
        sentence_commands.print_training_summary(sentence_run, as_json)
        return
    _reject_options(context, _SENTENCE_OPTIONS, "without --sentences")
    from praxeme.lexicon import Settings

    settings = Settings(algorithm="plain" if plain else "default", seed=seed)
    if any(context.params[name] for name in _TABLE_OPTIONS):
        from praxeme.experiments.naming import learn_table

        if not (table and word):
            raise InputError("To learn from a table, give both --table FILE and --word COLUMN.")
        _reject_options(context, _TUTOR_OPTIONS, "with --table")
        columns, codes = split_comma_list(features), split_comma_list(categorical) or ()
        summary = learn_table(
            table, word, columns, output_directory, seed, force, settings, codes, encoding
        )
    else:
        from praxeme.experiments.verbs.run import create_verb_run

        options = {name: context.params[name] for name in _TUTOR_OPTIONS}
        options |= {"schemas": schemas or (), "merging": settings}
        run = create_verb_run(options, output_directory, seed, workers, force)
        summary = run.count_vocabulary()
    result = summary | {"run": str(output_directory)}
    print_result(as_json, result, *_format_training_summary(result))


@app.command("evaluate")
def evaluate_learner(
    context: typer.Context,
    run: RunArgument,
    episodes: EpisodesOption = 300,
    corpus: CorpusOption = None,
    report: Annotated[
        bool, typer.Option("--report", help="With --corpus: write the errors to RUN/report.html.")
    ] = False,
    seed: corpus_commands.RunSeedOption = None,
    workers: WorkersOption = 1,
    as_json: JsonOption = False,
) -> None:
    """Test a learner on held-out episodes and commands, or on a corpus."""
    kind = _get_run_kind(run)
    if corpus:
        _reject_options(context, ["episodes"], "with --corpus")
        from praxeme.experiments.corpora.run import load_corpus_run

        corpus_run = load_corpus_run(run)
        results = corpus_run.evaluate_corpus(corpus, seed)
        report_path = corpus_run.write_evaluation_report(results) if report else None
        corpus_commands.print_evaluation(results, report_path, as_json)
        return
    if kind == corpus_commands.KIND:
        raise InputError(f"{run} was trained on a corpus. Give test records with --corpus FILE.")
    _reject_options(context, ["report"], "without --corpus")
    if kind == sentence_commands.KIND:
        item_count = episodes if _is_option_set(context, "episodes") else None
        sentence_run = _load_sentence_run(run)
        scores, _ = sentence_run.create_evaluator(item_count, seed).score_agent(
            sentence_run.learner
        )
        print_result(as_json, scores, build_metrics_table(scores))
        return
    from praxeme.experiments.verbs.analysis import evaluate_run

    results = evaluate_run(_load_verb_run(run), episodes, workers, seed)
    scores, untested = results["scores"], results["untested_words"]
    notes = [f"Not tested, since no action satisfies them: {', '.join(untested)}"] * bool(untested)
    print_result(
        as_json, scores | {"untested_words": untested}, build_metrics_table(scores), *notes
    )


@app.command("obey")
def obey_command(
    context: typer.Context,
    run: RunArgument,
    command: Annotated[list[str], typer.Argument(metavar="WORDS", help="The command.")],
    kind: Annotated[
        str | None, typer.Option("--object", help="The kind of object, such as cube or button.")
    ] = None,
    size: Annotated[str | None, typer.Option(help="small or large.")] = None,
    weight: Annotated[str | None, typer.Option(help="light or heavy.")] = None,
    video: Annotated[Path | None, typer.Option(help="An MP4, GIF or WebP file to write.")] = None,
    seed: SeedOption = 0,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Execute a command with the arm, and label the result."""
    text = " ".join(command)
    if _get_run_kind(run) == sentence_commands.KIND:
        _reject_options(context, ("kind", "size", "weight"), "with a sentence, which names objects")
        from praxeme.experiments.sentences.conversation import execute_sentence

        turn = execute_sentence(_load_sentence_run(run), text, seed, video, force)
        sentence_commands.print_turn(turn, video, as_json)
        return
    from praxeme.experiments.verbs.commands import execute_command, write_episode_video

    options = drop_unset_options(object=kind, size=size, weight=weight)
    world = {name: normalize_text(value) for name, value in options.items()}
    result = execute_command(_load_verb_run(run), text, seed, world)
    episode = result.episode
    if video:
        write_episode_video(episode, video, force)
    fields = ("features", "achieved", "peak_force", "distance", "seconds")
    verdict = "accepts this" if result.accepted else "does not accept this"
    print_result(
        as_json,
        {"action": episode.action.parameters}
        | {name: getattr(episode, name) for name in fields}
        | {"label": result.label, "accepted": result.accepted},
        build_metrics_table(episode.features),
        f"The action {'achieved' if episode.achieved else 'missed'} its aim. "
        f"The learner calls it {result.label!r}. The tutor {verdict} as {result.text!r}.",
        *([f"Wrote {video}"] if video else []),
    )


@app.command("show")
def show_senses(
    run: RunArgument,
    word: Annotated[str | None, typer.Argument(help="Show only this word.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Show the senses that were learned."""
    if (kind := _get_run_kind(run)) == corpus_commands.KIND:
        from praxeme.experiments.corpora.run import load_corpus_run

        corpus_commands.print_words(load_corpus_run(run).list_words(word), as_json)
        return
    if kind == sentence_commands.KIND:
        sentence_commands.print_words(_load_sentence_run(run).list_words(word), as_json)
        return
    from praxeme.cli.senses import build_sense_tables, serialize_senses
    from praxeme.experiments import naming
    from praxeme.experiments.loading import load_run

    loaded_run = load_run(run, "verbs", naming.KIND)
    forms: list[str | None] = [word]
    if loaded_run.kind == naming.KIND:
        lexicons = naming.load_table_lexicons(loaded_run.run)
    else:
        if not (lexicons := loaded_run.learner.lexicons):
            name = loaded_run.settings["learner"]
            raise InputError(f"The learner {name!r} keeps no senses to show.")
        tutor = loaded_run.tutor  # Loading it detects an edited language file.
        if word:
            forms = list(tutor.parse(word).values())
    print_result(
        as_json,
        {"senses": [sense for form in forms for sense in serialize_senses(lexicons, form)]},
        *(table for form in forms for table in build_sense_tables(lexicons, form)),
    )


@app.command("trust")
def trust_learner(
    reference: Annotated[str, typer.Argument(metavar="module:Class", help="Your learner class.")],
    as_json: JsonOption = False,
) -> None:
    """Allow scenarios and runs on this machine to import the module of your own learner."""
    from praxeme.core.user_classes import trust_class

    trust_class(reference)
    print_result(as_json, {"trusted": reference}, f"Scenarios and runs can use {reference}.")


def _format_training_summary(summary: Mapping[str, Any]) -> list[str]:
    lines = ["Learned {senses} senses of {words} words, in {run}".format(**summary)]
    for key, title in (("features", "Features"), ("numeric", "Numeric"), ("left_out", "Left out")):
        if summary.get(key):
            lines.append(f"{title}: {', '.join(summary[key])}")
    if summary.get("skipped"):
        lines.append(f"Rows with no word, which were skipped: {summary['skipped']:,}")
    return lines


def _is_option_set(context: typer.Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"


def _reject_options(context: typer.Context, names: Iterable[str], condition: str) -> None:
    flags = {parameter.name: parameter.opts[0] for parameter in context.command.params}
    for name in names:
        if _is_option_set(context, name):
            raise InputError(f"{flags[name]} cannot be used {condition}. Omit it.")


def _get_run_kind(directory: Path) -> str:
    from praxeme.experiments.loading import load_run

    return load_run(directory).kind


def _load_sentence_run(directory: Path) -> "SentenceRun":
    from praxeme.experiments.sentences.run import load_sentence_run

    return load_sentence_run(directory)


def _load_verb_run(directory: Path) -> "VerbRun":
    from praxeme.experiments.loading import load_run

    return cast("VerbRun", load_run(directory, "verbs"))
