"""Saving the selection as a WAV file, and the view as a figure."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ortolan.core.progress import Progress
from ortolan.core.spans import Span
from ortolan.core.syllables import Syllable
from ortolan.features.export.excerpts import (
    MOST_EVENTS_IN_A_FIGURE,
    ChannelPicture,
    LabelLane,
    ViewFigure,
    save_view_figure,
    save_wav,
)
from ortolan.gui.context import Context
from ortolan.gui.job_runner import run_job
from ortolan.gui.views.lanes import Lanes
from ortolan.gui.views.spectrogram import SpectrogramView
from ortolan.gui.views.strip import LabelStrip
from ortolan.gui.views.track import Region, Track
from ortolan.gui.widgets import choose_file
from ortolan.project.recordings import Recording


def save_selection(context: Context, lanes: Lanes, recording: Recording) -> None:
    region = lanes.track.measured or lanes.track.selected_region or Region(lanes.timeline.span)
    workspace, sound = context.workspace, lanes.plot_of(region.channel).picture.sound

    def save(path: Path) -> None:
        if path.resolve().is_relative_to(workspace.folder):
            context.warn(
                "Choose a place outside the project’s folder, where it would count as a recording or replace one."
            )
        elif sound:
            run_job(
                context,
                "Saving the sound",
                partial(save_wav, path, sound, region.span),
                lambda _: context.say(f"Saved {path}."),
            )

    choose_file(
        lanes, "Save the selection", _usual(context, recording, region.span, "wav"), "WAV (*.wav)", save, saving=True
    )


def save_view(context: Context, lanes: Lanes, recording: Recording) -> None:
    if not lanes.spectrogram.complete:
        context.say("The picture is not complete yet.")
        return
    span, plots = lanes.timeline.span, {recording.channel: lanes.spectrogram} | lanes.channels
    channels = [
        _picture(plot, f"Channel {number + 1}" * (len(plots) > 1), lanes.track, span) for number, plot in plots.items()
    ]
    strips = sorted((each for each in lanes.findChildren(LabelStrip) if each.isVisible()), key=LabelStrip.y)
    label_lanes = []
    for strip in strips:
        events = _events(strip.track, span)
        label_lanes.append(
            LabelLane(
                strip.name, events, {each.label: strip.track.colour(each.label).name() for each in events if each.label}
            )
        )
    view = ViewFigure(recording.name, span, lanes.picture.band_hz, [each for each in channels if each], label_lanes)

    def draw(path: Path, progress: Progress) -> str:
        context.workspace.pool.run(save_view_figure, path, view, progress=progress)
        return f"Saved {path}."

    def save(path: Path) -> None:
        run_job(context, "Drawing the figure", partial(draw, path), context.say)

    kinds = "PNG (*.png);;PDF (*.pdf);;SVG (*.svg)"
    choose_file(lanes, "Save the view as a figure", _usual(context, recording, span, "png"), kinds, save, saving=True)


def _usual(context: Context, recording: Recording, span: Span, suffix: str) -> Path:
    return context.workspace.folder.parent / f"{Path(recording.name).stem} {span[0]:.3f}-{span[1]:.3f} s.{suffix}"


def _events(track: Track, span: Span) -> Sequence[Syllable]:
    """One more than a figure holds is enough to have it refused."""
    near = track.table.touching(span)
    return track.table[near.start : min(near.stop, near.start + MOST_EVENTS_IN_A_FIGURE + 1)]


def _picture(plot: SpectrogramView, name: str, track: Track, span: Span) -> ChannelPicture | None:
    picture = plot.picture
    if not (plot.shown and picture.sound and (levels := picture.levels())):
        return None
    (image, covered), rate_hz = plot.shown, picture.sound.rate_hz
    shades = np.interp(np.arange(256), levels, (0, 255)).astype(np.uint8)
    half_bin_hz = rate_hz / picture.fft_size / 2
    here = plot.shows(track.table.rows[track.table.touching(span)])
    boxes = [each for each, shown in zip(_events(track, span), here, strict=False) if shown and each.band_hz]
    return ChannelPicture(
        name, picture.colours.colour_map[shades][image], covered, (-half_bin_hz, rate_hz / 2 + half_bin_hz), boxes
    )
