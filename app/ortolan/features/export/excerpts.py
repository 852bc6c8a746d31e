"""A stretch of one recording as a WAV file, or as a figure with its labels."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.core.errors import BadFile, OrtolanError
from ortolan.core.progress import Progress, no_progress
from ortolan.core.sound import Sound
from ortolan.core.spans import Span
from ortolan.core.stacking import stacked
from ortolan.core.syllables import State, Syllable
from ortolan.dsp.envelope import Band
from ortolan.io.files import replacing

FIGURE_FORMATS = ("png", "pdf", "svg")
MOST_EVENTS_IN_A_FIGURE = 2000

_MOST_LEVELS = 5
_BLOCK_FRAMES = 1 << 20
_MOST_WAV_FRAMES = (1 << 32) // 3 - 1024
_WIDTH_IN, _PICTURE_IN, _LANE_IN = 9.0, 2.6, 0.3


def save_wav(path: Path, sound: Sound, span: Span, progress: Progress = no_progress) -> None:
    """One channel, unfiltered and at its own sample rate. 24 bits hold 16- and 24-bit recordings exactly."""
    import soundfile

    start, stop = (min(max(round(edge * sound.rate_hz), 0), sound.frames) for edge in span)
    if not 0 < stop - start <= _MOST_WAV_FRAMES:
        raise BadFile(path, "was not written: the stretch is empty, or longer than a WAV file can hold.")
    with replacing(path) as partial:
        try:
            with soundfile.SoundFile(partial, "w", round(sound.rate_hz), 1, "PCM_24", format="WAV") as file:
                for first in range(start, stop, _BLOCK_FRAMES):
                    progress("Saving the sound", first - start, stop - start)
                    steps = np.round(sound.read(first, min(first + _BLOCK_FRAMES, stop)) * 2.0**23)
                    file.write(np.clip(steps, -(2**23), 2**23 - 1).astype(np.int32) << 8)
        except soundfile.LibsndfileError as error:
            raise BadFile(path, f"cannot be written: {error.error_string}") from error


class ChannelPicture(NamedTuple):
    name: str
    pixels: NDArray[np.uint8]
    """Red, green and blue, with the lowest frequency in the first row."""
    span: Span
    band_hz: Band
    boxes: Sequence[Syllable]


class LabelLane(NamedTuple):
    name: str
    events: Sequence[Syllable]
    colours: Mapping[str, str]


class ViewFigure(NamedTuple):
    title: str
    span: Span
    band_hz: Band
    channels: Sequence[ChannelPicture]
    lanes: Sequence[LabelLane]


def save_view_figure(path: Path, view: ViewFigure, progress: Progress = no_progress) -> None:
    """The spectrograms over their lanes of labels, where solid is confirmed and outlined is proposed."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.patches import Rectangle

    if (kind := path.suffix[1:].lower()) not in FIGURE_FORMATS:
        raise BadFile(path, "must end in .png, .pdf or .svg.")
    if sum(len(lane.events) for lane in view.lanes) > MOST_EVENTS_IN_A_FIGURE:
        raise OrtolanError(f"A figure holds up to {MOST_EVENTS_IN_A_FIGURE:,} labels. Zoom in first.")
    layouts = [stacked([each.span for each in lane.events], _MOST_LEVELS) for lane in view.lanes]
    depths = [max((levels for _, levels in layout), default=1) for layout in layouts]
    heights = [_PICTURE_IN] * len(view.channels) + [_LANE_IN * depth for depth in depths]
    colours = {name: colour for lane in reversed(view.lanes) for name, colour in lane.colours.items()}
    (start_s, stop_s), text = (
        view.span,
        {"text.parse_math": False, "font.size": 9, "svg.fonttype": "none", "pdf.fonttype": 42},
    )
    with rc_context(text):  # type: ignore[arg-type]
        figure = Figure((_WIDTH_IN, sum(heights) + 0.9), layout="constrained")
        plots = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
        for plot, channel in zip(plots, view.channels, strict=False):
            extent = *channel.span, *np.divide(channel.band_hz, 1000)
            plot.imshow(channel.pixels, origin="lower", aspect="auto", extent=extent)
            plot.set(ylim=np.divide(view.band_hz, 1000), ylabel=f"{channel.name}\nFrequency (kHz)".strip())
            for each in channel.boxes:
                low_hz, high_hz = each.band_hz or (None, None)
                low, high = (low_hz or 0) / 1000, (high_hz or view.band_hz[1]) / 1000
                look = {
                    "edgecolor": colours.get(each.label, "grey"),
                    "linestyle": "-" if each.state is State.CONFIRMED else "--",
                }
                plot.add_patch(
                    Rectangle((each.onset_s, low), each.offset_s - each.onset_s, high - low, fill=False, **look)
                )
        for plot, lane, layout, depth in zip(plots[len(view.channels) :], view.lanes, layouts, depths, strict=True):
            plot.set(ylim=(depth, 0), yticks=[], frame_on=False)
            plot.set_ylabel(lane.name, rotation=0, ha="right", va="center")
            plot.tick_params(bottom=plot is plots[-1])
            for each, (level, _) in zip(lane.events, layout, strict=True):
                left, right = max(each.onset_s, start_s), min(each.offset_s, stop_s)
                colour, solid = lane.colours.get(each.label, "lightgrey"), each.state is State.CONFIRMED
                plot.add_patch(Rectangle((left, level + 0.1), right - left, 0.8, fill=solid, color=colour))
                if (right - left) / (stop_s - start_s) * _WIDTH_IN > 0.06 * len(each.label):
                    plot.text((left + right) / 2, level + 0.53, each.label, ha="center", va="center")
        plots[0].set_title(view.title, loc="left")
        plots[-1].set(xlim=view.span, xlabel="Time (s)")
        plots[-1].ticklabel_format(axis="x", useOffset=False)
        with replacing(path) as partial:
            figure.savefig(partial, format=kind, dpi=200)
