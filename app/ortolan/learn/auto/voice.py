"""A voice: the models for types that follow one another. Types that sound at the same time get separate voices."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ortolan.core.songs import SONG_GAP_S
from ortolan.learn.auto.boxes import QUANTILES, BoxModel
from ortolan.learn.auto.detector import Detector
from ortolan.learn.auto.frontend import Frontend
from ortolan.learn.auto.kernel import Kernel
from ortolan.learn.auto.network import Network
from ortolan.learn.auto.novelty import NoveltyModel
from ortolan.learn.auto.scorer import UNFAMILIAR, Scorer
from ortolan.learn.auto.templates import Templates

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Voice:
    types: tuple[str, ...]
    """Sorted. The first may be `BLANK`."""
    frontend: Frontend
    detector: Detector | None
    templates: Templates | None
    """Models of state version 1 have neither, and the audio to make them from is gone."""
    scorer: Scorer
    memory: Arrays
    """Packed examples, from which it adapts without its audio."""
    overlap_s: float = 0.0
    """How far the boxes of neighbouring syllables may overlap."""
    song_gap_s: float = SONG_GAP_S

    def state(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        scorer, detector = self.scorer, self.detector
        parts = {
            "finder": scorer.finder._asdict(),
            "namer": scorer.namer._asdict(),
            "novelty": scorer.novelty_model._asdict(),
            "boxes": scorer.box_model._asdict(),
            "network": detector.network._asdict() if detector else {},
            "templates": asdict(self.templates) if self.templates else {},
            "memory": self.memory,
        }
        data = {
            "types": list(self.types),
            "frontend": self.frontend.to_json(),
            "inverse_temperature": scorer.inverse_temperature,
            "detector": detector and {**detector._asdict(), "network": None},
            "unfamiliar_from": scorer.unfamiliar_from,
            "overlap_s": self.overlap_s,
            "song_gap_s": self.song_gap_s,
        }
        return data, {f"{part}.{name}": array for part, arrays in parts.items() for name, array in arrays.items()}

    @classmethod
    def from_state(cls, data: Mapping[str, Any], arrays: Arrays) -> Self:
        scorer = Scorer(
            Kernel(**prefixed(arrays, "finder.")),
            Kernel(**prefixed(arrays, "namer.")),
            NoveltyModel(**prefixed(arrays, "novelty.")),
            BoxModel(**prefixed(arrays, "boxes.")),
            data["inverse_temperature"],
            data["unfamiliar_from"],
        )
        detector = templates = None
        if fields := data["detector"]:
            detector = Detector(
                **fields | {"network": Network(**prefixed(arrays, "network.")), "absent": tuple(fields["absent"])}
            )
            templates = Templates(**prefixed(arrays, "templates."))
        return cls(
            tuple(data["types"]),
            Frontend.from_json(data["frontend"]),
            detector,
            templates,
            scorer,
            prefixed(arrays, "memory."),
            data["overlap_s"],
            data["song_gap_s"],
        )

    @classmethod
    def from_version_1(cls, data: Mapping[str, Any], arrays: Arrays) -> Self:
        """That state was one voice without a detector or boxes."""
        types, examples = len(data["types"]), len(arrays["memory.kinds"])
        namer = Kernel(**prefixed(arrays, "namer."))
        scorer = Scorer(
            Kernel(**prefixed(arrays, "finder.")),
            namer._replace(weights=np.pad(namer.weights, ((0, 0), (0, 2)))),
            NoveltyModel(**prefixed(arrays, "likeness.")),
            BoxModel(
                np.zeros((len(QUANTILES), 2), np.float32), np.zeros((types, 2), np.float32), np.zeros(types, bool)
            ),
            data["boldness"],
            UNFAMILIAR,
        )
        memory = prefixed(arrays, "memory.") | {
            "disturbed": np.zeros(examples, bool),
            "bands": np.zeros((examples, 2), np.float32),
            "boxed": np.zeros((examples, 1), bool),
        }
        return cls(tuple(data["types"]), Frontend.from_json(data["tuning"]), None, None, scorer, memory)


def prefixed(arrays: Arrays, prefix: str) -> dict[str, NDArray[Any]]:
    return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}
