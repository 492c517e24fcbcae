"""`selfgraph evaluate`: how well vectors predict labels."""

from typing import Annotated, Literal

from typer import Option

import selfgraph as sg
from selfgraph.cli import options
from selfgraph.cli.printing import print_json, print_table, tell, with_spread


@options.keeps_to_memory_option
def evaluate(
    vectors: options.Vectors,
    labels: Annotated[
        str, Option(metavar="FILE", help="A table, a graph or a database of labels.")
    ],
    label: Annotated[list[str] | None, Option(metavar="COL", help="The label's column.")] = None,
    task: Annotated[str | None, Option(metavar="T", help=f"{options.TASKS}.")] = None,
    seeds: Annotated[int, Option(metavar="N", min=1, help="How many splits to average.")] = 5,
    train_share: options.TrainShare = 0.6,
    split: options.Split = None,
    split_column: options.SplitColumn = None,
    level: Annotated[
        Literal["node", "graph"] | None, Option(help="What the vectors are of, if they do not say.")
    ] = None,
    id_column: Annotated[str | None, Option("--id", metavar="COL", help="The ids' column.")] = None,
    header: Annotated[
        bool | None, Option("--header/--no-header", help="Whether the table has column names.")
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="That of the table, if it is not UTF-8.")
    ] = None,
    memory: options.Memory = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
) -> None:
    """Score vectors by how well they predict labels. Some rows may lack one."""
    scores = sg.evaluate(
        vectors,
        labels,
        label,
        task=task,
        seeds=seeds,
        train_share=train_share,
        split=split,
        split_column=split_column,
        level=level,
        id_column=id_column,
        header=header,
        encoding=encoding,
    )
    tell(scores.attrs["notes"], quiet)
    if as_json:
        print_json("scores", scores)
    else:
        print_table(with_spread(scores)[["label", "metric", "score", "trivial"]])
