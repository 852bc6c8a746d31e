"""Label three birdsongs, and check the proposals for all the rest."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so that a command or a worker imports only what it needs.
_HOMES = {
    "open_project": "api.workspace",
    "Workspace": "api.workspace",
    "open_colony": "api.colony",
    "Colony": "api.colony",
    "label_with_own_models": "api.colony",
    "train": "api.training",
    "adapt": "api.training",
    "label": "api.labelling",
    "watch": "api.watch_batch",
    "segment": "api.folders",
    "convert": "api.folders",
    "export": "api.folders",
    "compare": "api.comparing",
    "sample": "api.comparing",
    "evaluate": "api.evaluation",
    "report": "api.reporting",
    "write_report": "api.reporting",
    "ReportOptions": "api.reporting",
    "PitchWindow": "analysis.pitch",
    "demo_folder": "features.demo",
    "Outcome": "features.outcome",
    "ReadOptions": "features.outcome",
    "author": "project.authors",
    "set_author": "project.authors",
    "Role": "core.songs",
    "Model": "learn.model_file",
    "RawLayout": "io.audio.files",
    "Segmentation": "dsp.segmentation",
    "State": "core.syllables",
    "Syllable": "core.syllables",
    "BadFile": "core.errors",
    "Cancelled": "core.errors",
    "OrtolanError": "core.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ortolan' has no attribute {name!r}")
    return getattr(import_module(f"ortolan.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
