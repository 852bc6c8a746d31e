"""Drawing figures in workers, so that only they load matplotlib."""

import atexit
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ortolan.analysis.figures.canvas import Figure, Rendered
from ortolan.core.progress import Progress, no_progress
from ortolan.io.export.own_files import back_up
from ortolan.io.files import write_atomically
from ortolan.tasks.pool import Pool

FILE_KINDS = ("png", "svg", "pdf")


@cache
def _own_worker() -> Pool:
    """A figure that someone is waiting for does not queue behind labelling."""
    atexit.register((pool := Pool(1)).close)
    return pool


def render_pixels(*arguments: Any) -> Rendered:
    """As `analysis.figures.rendering.pixels`."""
    return _own_worker().run(_call, "pixels", *arguments)


def render_alone(
    figure: Figure, caption: str, kinds: Sequence[str], progress: Progress = no_progress
) -> dict[str, bytes]:
    return _own_worker().run(_call, "files", figure, caption, kinds, progress=progress)


def save_figure(figure: Figure, caption: str, path: Path, progress: Progress = no_progress) -> None:
    """As the kind that its name ends in. The user chose the name, so a file there is replaced, with a backup."""
    kind = path.suffix[1:].lower()
    data = render_alone(figure, caption, [kind], progress)[kind]
    if path.exists():
        back_up(path)
    write_atomically(path, data)


def render_files(kinds: Sequence[str], task: tuple[Any, ...]) -> dict[str, bytes]:
    """In a worker. The task starts with a figure and its caption."""
    return _call("files", task[0], task[1], kinds)


def _call(function: str, *arguments: Any, progress: Progress = no_progress) -> Any:
    from ortolan.analysis.figures import rendering

    return getattr(rendering, function)(*arguments)
