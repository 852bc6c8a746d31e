"""Sonic Visualiser's layer file: regions, boxes or instants, counted in samples at a rate that it states."""

import math
from collections.abc import Iterable, Mapping

from ortolan.core.syllables import USER_COLUMNS, Annotation, State, syllables_from
from ortolan.io.formats import tiers, xmlfile
from ortolan.io.formats.base import ExportItem, Format, SourceFile, TargetFile
from ortolan.io.text import decimal, number

Attributes = Mapping[str, str]
_VALUE = "value"
"""A region's number, which sets its height on screen. It is kept as a column."""


def _recognises(source: SourceFile) -> bool:
    return source.suffix == ".svl" or xmlfile.has_root(source, "sv")


def _holds_events(model: Attributes) -> bool:
    """Unlike a curve of values through time."""
    kind = model.get("subtype")
    return model.get("type") == "sparse" and (model.get("dimensions") in ("1", "3") or kind in ("box", "text"))


def _read(source: SourceFile) -> dict[str, Annotation]:
    models: list[Attributes] = []
    points: dict[str, list[Attributes]] = {}
    layers: dict[str, str] = {}
    for element in xmlfile.elements(source, ("model", "dataset", "layer")):
        if element.tag == "model":
            models.append(dict(element.attrib))
        elif element.tag == "dataset":
            points[element.get("id", "")] = [point.attrib for point in element.iter("point")]
        else:
            layers[element.get("model", "")] = element.get("presentationName") or element.get("name", "")
    if not (models := [model for model in models if _holds_events(model)]):
        raise source.bad("has no layer of regions, boxes or instants")
    if len(models) > tiers.MAX_TIERS:
        raise source.bad(f"has {len(models):,} layers, and the limit is {tiers.MAX_TIERS:,}")
    names: dict[int, str] = {}
    for place, model in enumerate(models):
        name = layers.get(model.get("id", "")) or model.get("name") or "layer"
        names[place] = tiers.unique(name, set(names.values()))
    found = [_layer(source, models[place], points.pop(models[place].get("dataset", ""), [])) for place in names]
    main = tiers.choose(source, names, [place for place in names if found[place].syllables])
    return {"": tiers.joined({"" if place == main else name: found[place] for place, name in names.items()}, {})}


def _layer(source: SourceFile, model: Attributes, points: list[Attributes]) -> Annotation:
    rate_hz = number(model.get("sampleRate", ""))
    if not rate_hz or not 1 <= rate_hz < 1e9:
        raise source.bad("has a layer without a sampleRate")
    source.rates_hz[""] = rate_hz

    def column(name: str, default: str) -> list[float]:
        return [math.nan if (value := number(point.get(name, default))) is None else value for point in points]

    frames, values, bands, extras = column("frame", ""), column(_VALUE, "0"), None, None
    if model.get("subtype") == "box":
        bounds = [(low, round(low + abs(extent), 6)) for low, extent in zip(values, column("extent", "0"), strict=True)]
        bands = [band if band != (0, rate_hz / 2) and math.isfinite(sum(band)) else None for band in bounds]
    elif any(values):
        extras = [{USER_COLUMNS: {_VALUE: point.get(_VALUE, "0")}} for point in points]
    labels = [point.get("label", "") for point in points]
    rows = syllables_from(
        len(points),
        onset_s=[frame / rate_hz for frame in frames],
        offset_s=[(frame + length) / rate_hz for frame, length in zip(frames, column("duration", "0"), strict=True)],
        label=labels,
        state=[State.CONFIRMED if label else State.UNLABELLED for label in labels],
        band_hz=bands,
        extra=extras,
    )
    return Annotation(tuple(rows))


def _write(item: ExportItem, target: TargetFile) -> bytes:
    rows, rate_hz = item.annotation.syllables, item.info.rate_hz
    boxes, top_hz, points, highest = any(row.band_hz for row in rows), rate_hz / 2, [], 0.0
    for row in rows:
        frame = round(row.onset_s * rate_hz)
        if boxes:
            low, high = row.band_hz or (None, None)
            values = f'value="{decimal(low or 0)}" extent="{decimal((top_hz if high is None else high) - (low or 0))}"'
        else:
            value = number(str(row.extra.get(USER_COLUMNS, {}).get(_VALUE, ""))) if row.extra else None
            values, highest = f'value="{value or 0:.9g}"', max(highest, value or 0)
        points.append(
            f'      <point frame="{frame}" duration="{round(row.offset_s * rate_hz) - frame}" {values} '
            f'label="{xmlfile.escaped(row.label)}" />\n'
        )
    dimensions, kind, layer, units = (2, "box", "boxes", "Hz") if boxes else (3, "region", "regions", "")
    return (
        f"{xmlfile.START}<!DOCTYPE sonic-visualiser>\n<sv>\n  <data>\n"
        f'    <model id="1" name="" sampleRate="{rate_hz:.12g}" start="0" end="{item.info.frames}" type="sparse" '
        f'dimensions="{dimensions}" resolution="1" notifyOnAdd="true" dataset="0" subtype="{kind}" '
        f'valueQuantization="0" minimum="0" maximum="{top_hz if boxes else highest:.9g}" units="{units}" />\n'
        f'    <dataset id="0" dimensions="{dimensions}">\n{"".join(points)}    </dataset>\n  </data>\n  <display>\n'
        f'    <layer id="2" type="{layer}" name="{tiers.MAIN}" model="1" />\n  </display>\n</sv>\n'
    ).encode()


def _losses(item: ExportItem) -> Iterable[str]:
    if any(row.band_hz and None in row.band_hz for row in item.annotation.syllables):
        yield "A box needs both frequency bounds, so a missing one is written as the end of the range."


FORMAT = Format(
    "sonic-visualiser",
    "Sonic Visualiser layer",
    ".svl",
    _recognises,
    _read,
    _write,
    by_stem=True,
    spell=xmlfile.spell,
    holds_bands=True,
    needs_rate=True,
    losses=_losses,
    playback_time=True,
    drawn_by_hand=True,
)
