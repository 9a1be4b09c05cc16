"""The `schemas` commands."""

from pathlib import Path
from typing import Annotated

import typer

from praxeme.cli.common import ForceOption, JsonOption, build_table, print_result
from praxeme.core.errors import InputError
from praxeme.core.text import normalize_text

app = typer.Typer(help="List, draw, export and check the Petri nets that drive the arm.")

SchemaNameArgument = Annotated[str, typer.Argument(metavar="NAME", help="A schema, such as slide.")]


@app.command("list")
def list_schemas(as_json: JsonOption = False) -> None:
    """List the schemas, with their aims and what they apply to."""
    from praxeme.core.actions import affordances
    from praxeme.schemas import find_schema, list_schema_names

    rows, table_rows = [], []
    for schema in map(find_schema, list_schema_names()):
        objects = list(affordances(schema.name))
        size = {"places": len(schema.net.places), "transitions": len(schema.net.transitions)}
        rows.append({"name": schema.name, "aim": schema.aim, "objects": objects, **size})
        table_rows.append((schema.name, schema.aim, ", ".join(objects), *size.values()))
    table = build_table(("Schema", "Aim", "Objects", "Places", "Transitions"), table_rows)
    print_result(as_json, {"schemas": rows}, table)


@app.command("draw")
def draw_schema(
    name: SchemaNameArgument,
    output_path: Annotated[
        Path | None, typer.Option("--out", help="An SVG, PNG or PDF file.", show_default="NAME.svg")
    ] = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Draw a schema's net."""
    from praxeme.core.files import write_atomically
    from praxeme.schemas import find_schema
    from praxeme.schemas.drawing import draw_net

    net = find_schema(normalize_text(name)).net
    output_path = output_path or Path(f"{net.name}.svg")
    if output_path.suffix.lower() not in (".svg", ".png", ".pdf"):
        raise InputError(f"{output_path}: expected the suffix .svg, .png or .pdf.")
    with write_atomically(output_path, force) as staging_path:
        draw_net(net).savefig(staging_path, dpi=150)
    print_result(as_json, {"path": str(output_path)}, f"Wrote {output_path}")


@app.command("export")
def export_schema(
    name: SchemaNameArgument,
    output_path: Annotated[
        Path | None,
        typer.Option("--out", help="The file to write.", show_default="standard output"),
    ] = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Export a schema's net as a standard PNML place/transition net."""
    from praxeme.core.files import write_text
    from praxeme.schemas import find_schema
    from praxeme.schemas.pnml import serialize_pnml

    pnml = serialize_pnml(find_schema(normalize_text(name)).net)
    if output_path:
        write_text(output_path, pnml, force)
        print_result(as_json, {"path": str(output_path)}, f"Wrote {output_path}")
    else:
        print_result(as_json, {"pnml": pnml}, pnml.rstrip())


@app.command("check")
def check_net(
    net: Annotated[str, typer.Argument(metavar="NAME_OR_FILE", help="A schema or a PNML file.")],
    max_states: Annotated[int, typer.Option(min=1, help="The state count limit.")] = 200_000,
    as_json: JsonOption = False,
) -> None:
    """Count a net's reachable markings, and find the dead ones."""
    from praxeme.schemas import find_schema, list_schema_names
    from praxeme.schemas.engine import state_space
    from praxeme.schemas.pnml import read_pnml

    path = Path(net)
    is_file = normalize_text(net) not in list_schema_names() and (path.exists() or path.suffix)
    petri_net = read_pnml(path) if is_file else find_schema(normalize_text(net)).net
    space = state_space(petri_net, max_states)
    counts = {
        "places": len(petri_net.places),
        "transitions": len(petri_net.transitions),
        "states": space.state_count,
        "edges": space.edge_count,
        "dead_markings": len(space.dead_markings),
        "max_tokens_in_place": space.max_tokens_in_place,
        "max_tokens_per_marking": space.max_tokens_per_marking,
    }
    displayed_markings = space.dead_markings[:10]
    lines = [f"{name.replace('_', ' ').capitalize()}: {count:,}" for name, count in counts.items()]
    lines += [
        f"Dead: {', '.join(f'{p} ({n})' for p, n in m.items()) or 'empty'}"
        for m in displayed_markings
    ]
    if space.dead_transitions:
        lines.append(f"Never enabled: {', '.join(space.dead_transitions)}")
    details = {
        "first_dead_markings": displayed_markings,
        "never_enabled": space.dead_transitions,
    }
    print_result(as_json, counts | details, *lines)
