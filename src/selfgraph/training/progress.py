"""The progress bar."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from selfgraph.training.loop import Callback


@contextmanager
def progress_bar(title: str, epochs: int, *, visible: bool) -> Iterator[Callback]:
    """A callback that draws a bar on stderr. Nothing is drawn into a pipe or a log."""
    console = Console(stderr=True)
    bar = Progress(
        title,
        BarColumn(),
        MofNCompleteColumn(),
        "loss {task.fields[loss]:.4f}",
        TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    )
    task = bar.add_task(title, total=epochs, loss=float("nan"))
    shown = visible and (console.is_terminal or console.is_jupyter)
    with bar if shown else nullcontext():
        yield lambda epoch, loss: bar.update(task, completed=epoch, loss=loss)
