"""The `grammar` commands."""

import typer

from praxeme.cli.grammar import learning, music, parsing, problems

app = typer.Typer(help="Data-oriented parsing of sentences, melodies and derivations.")
app.command("train")(learning.train_grammar)
app.command("parse")(parsing.parse_file)
app.command("evaluate")(parsing.evaluate_treebank)
app.command("induce")(learning.induce_grammar)
app.command("solve")(problems.solve_problems)
app.add_typer(music.app, name="music", no_args_is_help=True)
