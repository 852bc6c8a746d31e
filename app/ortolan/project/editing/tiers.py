"""A project's tiers: the drawn ones, which people label, and those that are derived from them."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from ortolan.core.edits import SYLLABLES
from ortolan.core.errors import OrtolanError
from ortolan.core.spans import WHOLE, Span
from ortolan.core.syllable_table import SyllableTable
from ortolan.project import derived_tiers, settings
from ortolan.project.editing.draft import Draft, drafting
from ortolan.project.editing.repertoire import roles
from ortolan.project.editing.settings_editor import check_name
from ortolan.project.project import Project
from ortolan.project.views import Views

MOST_TIERS = 50


class DerivedTier(StrEnum):
    SONGS = "songs"
    PHRASES = "phrases"
    MOTIFS = "motifs"


class Tier(NamedTuple):
    id: int
    name: str
    hidden: bool


def find_tier(project: Project, name: str) -> int | None:
    wanted = name.strip().casefold()
    return next((id_ for id_, own in project.tier_names().items() if own.casefold() == wanted), None)


def tier_named(draft: Draft, name: str) -> int:
    """The id of the tier with this name, which the draft adds if there is none."""
    name = check_name(name, "tier")
    if (found := find_tier(draft.project, name)) is not None:
        return found
    if name.casefold() not in draft.new_tiers:
        if len(draft.project.tier_names()) + len(draft.new_tiers) >= MOST_TIERS:
            raise OrtolanError(f"A project can have up to {MOST_TIERS} tiers.")
        draft.new_tiers[name.casefold()] = id_ = draft.project.store.new_id()
        with draft.on_tier(id_):
            draft.set(settings.TIER_NAME, name)
    return draft.new_tiers[name.casefold()]


class Tiers:
    """Tiers go by their id or their name. What is derived comes from the tier that this was made for."""

    def __init__(self, project: Project, views: Views) -> None:
        self._project, self._views = project, views

    def all(self) -> list[Tier]:
        names = self._project.tier_names()
        return [
            Tier(id_, name, self._project.on_tier(id_).setting(settings.TIER_HIDDEN)) for id_, name in names.items()
        ]

    def id_of(self, tier: int | str) -> int:
        names = self._project.tier_names()
        found = find_tier(self._project, tier) if isinstance(tier, str) else tier
        if found is None or found not in names:
            raise OrtolanError(f"There is no tier {tier!r}. The tiers are: {', '.join(names.values())}.")
        return found

    def add(self, name: str) -> int:
        with drafting(self._project, f"Add the tier {name}") as draft:
            return tier_named(draft, self._free(name))

    def rename(self, tier: int | str, name: str) -> None:
        with drafting(self._project.on_tier(id_ := self.id_of(tier)), "Rename the tier") as draft:
            draft.set(settings.TIER_NAME, self._free(name, id_))

    def hide(self, tier: int | str, hidden: bool = True) -> None:
        with drafting(self._project.on_tier(self.id_of(tier)), f"{'Hide' if hidden else 'Show'} the tier") as draft:
            draft.set(settings.TIER_HIDDEN, hidden)

    def remove(self, tier: int | str) -> None:
        """With its events. Undo brings all back."""
        if (id_ := self.id_of(tier)) == SYLLABLES:
            raise OrtolanError("The first tier cannot be removed.")
        with drafting(project := self._project.on_tier(id_), "Remove the tier") as draft:
            for recording in project.with_syllables():
                draft.remove(recording, project.stored(recording))
            for setting, own, scope in list(project.store.settings):
                if setting.by_tier and own == id_:
                    draft.set(setting, setting.default, scope)

    def motifs(self) -> dict[str, list[str]]:
        return dict(self._project.setting(settings.MOTIFS))

    def name_motif(self, labels: Sequence[str], name: str) -> None:
        """Wherever a song has these labels in a row, they are a motif of this name. No labels take the name away."""
        if not all(labels):
            raise OrtolanError("Every syllable of a motif needs a label.")
        with drafting(self._project, "Name the motif" if labels else "Remove the motif") as draft:
            motifs = {
                key: own for key, own in draft.get(settings.MOTIFS).items() if key != name and own != list(labels)
            }
            draft.set(settings.MOTIFS, motifs | ({check_name(name, "motif"): list(labels)} if labels else {}))

    def derived(self, recording: int, tier: DerivedTier | str, span: Span = WHOLE) -> SyllableTable:
        """The events that touch `span`. They are never stored, and are confirmed only if all their syllables are."""
        project = self._project
        described, table = self._views.snapshot(recording)
        songs = derived_tiers.SongRows(
            table, described.channel, roles(project), project.setting(settings.SONG_GAP), span
        )
        if (tier := DerivedTier(tier)) is DerivedTier.MOTIFS:
            return songs.motifs(self.motifs())
        return songs.songs() if tier is DerivedTier.SONGS else songs.phrases()

    def _free(self, name: str, own: int | None = None) -> str:
        if find_tier(self._project, name) not in (None, own):
            raise OrtolanError(f"There is a tier called {name!r} already.")
        return check_name(name, "tier")
