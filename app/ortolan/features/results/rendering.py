"""Turning drawings into PNG files in workers, since the renderer holds the GIL."""

from collections.abc import Iterable, Iterator

from ortolan.analysis.figures.drawing import Drawing
from ortolan.analysis.figures.rendering import png
from ortolan.core.progress import Progress
from ortolan.tasks.pool import Runner


def render_pngs(
    runner: Runner, drawings: Iterable[tuple[str, Drawing]], progress: Progress
) -> Iterator[tuple[str, bytes]]:
    """Each name with its image, as it is done."""
    done = 0

    def poll() -> None:
        progress("Drawing figures", done, 0)

    for (name, _), image in runner.map(_render, None, drawings, poll):
        if isinstance(image, Exception):
            raise image
        done += 1
        yield name, image


def _render(_: None, task: tuple[str, Drawing]) -> bytes:
    return png(task[1])
