"""The progress bar."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn


@contextmanager
def progress_bar(title: str, total: int, *, visible: bool) -> Iterator[Callable[..., None]]:
    """A function of the number done, and perhaps the loss, that draws a bar on stderr.

    Nothing is drawn into a pipe or a log.
    """
    console = Console(stderr=True)
    bar = Progress(
        title,
        BarColumn(),
        MofNCompleteColumn(),
        "{task.fields[note]}",
        TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    )
    task = bar.add_task(title, total=total, note="")
    shown = visible and (console.is_terminal or console.is_jupyter)

    def show(done: int, loss: float | None = None) -> None:
        bar.update(task, completed=done, note="" if loss is None else f"loss {loss:.4f}")

    with bar if shown else nullcontext():
        yield show
