"""`selfgraph compare`: which method to use."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import selfgraph as sg
from selfgraph.cli import options
from selfgraph.cli.flags import as_flags
from selfgraph.cli.outputs import check_outputs
from selfgraph.cli.printing import print_json, print_table, tell, with_spread
from selfgraph.cli.reading import input_files, read_input, reads_input, summary
from selfgraph.wording import counted


@reads_input
@options.keeps_to_memory_option
def compare(
    edges: options.Input,
    reading: dict[str, Any],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT", help="Write the winner's vectors.")
    ] = None,
    method: Annotated[
        list[str] | None, Option(metavar="M", help="Train only this method. It can be repeated.")
    ] = None,
    task: Annotated[str | None, Option(metavar="T", help=f"links, {options.TASKS}.")] = None,
    seeds: Annotated[
        int, Option(metavar="N", min=1, help="How many fits, each with a new split.")
    ] = 3,
    dim: Annotated[int | None, Option(metavar="N", min=1, help="The width of all vectors.")] = None,
    train_share: options.TrainShare = 0.6,
    split: options.Split = None,
    split_column: options.SplitColumn = None,
    memory: options.Memory = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
) -> None:
    """Try every method and baseline, and say which to use. Labels are optional."""
    from selfgraph.io import check_vector_file
    from selfgraph.io.vectors import files_of

    check_outputs(input_files(edges, reading), *files_of(output) if output else ())
    if split_column is not None and "label" in reading:  # As one more label, it is no feature.
        reading = reading | {"label": [*reading["label"], split_column]}
    data = read_input(edges, reading)
    if output is not None:
        check_vector_file(output, data.items().index.ids)
    tell(summary(data), quiet)
    table = sg.compare(
        data,
        data if "label" in reading else None,
        task=task,
        methods=method or None,
        seeds=seeds,
        dim=dim,
        train_share=train_share,
        split=split,
        split_column=split_column,
        verbose=not quiet,
    )
    best = table["method"][table["recommended"]].item()
    if output is not None:
        tell(_write(output, data, best, dim), quiet)
    if as_json:
        print_json("methods", table, recommended=best)
        return
    metric, failed = table["metric"][0], table["error"].notna()
    shown = with_spread(table).filter(
        ["method", "score", "validation", "recall", "ndcg", "seconds"]
    )
    print_table(shown.rename(columns={"score": metric, "recall": "recall@20", "ndcg": "ndcg@20"}))
    for name, error in table.loc[failed, ["method", "error"]].to_numpy():
        print(f"{name} failed: {as_flags(error)}")
    print(table.attrs["verdict"], *([] if output else [_how_to_get(best, dim)]), sep="\n")


def _write(output: Path, data: sg.Graph, name: str, dim: int | None) -> list[str]:
    """Made anew from all the data, as link prediction hides some edges."""
    from selfgraph.evaluation.checks.inputs import feature_columns
    from selfgraph.graph import Embeddings
    from selfgraph.io import write_embeddings

    vectors = sg.evaluation.candidates(data, dim=dim)[name](data, seed=0)
    metadata = {
        "method": name,
        "level": "graph" if data.is_collection else "node",
        "feature_columns": feature_columns(data),
    }
    notes = write_embeddings(output, Embeddings(data.items().index, vectors, metadata))
    return [*notes, f"Wrote {counted(len(vectors), 'vector')} by {name} to {output}."]


def _how_to_get(name: str, dim: int | None) -> str:
    from selfgraph.methods.registry import ESTIMATORS

    if name not in ESTIMATORS:
        return "To get its vectors, add -o OUT to this command."
    return f"To get its vectors, run embed with --method {name}{f' --dim {dim}' if dim else ''}."
