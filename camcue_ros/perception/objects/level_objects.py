"""The objects of one level, as they follow from its surface and its detections."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.object_map.objects import LISTED, PRESUMED, MapObject
from camcue_ros.perception.objects.claim_table import ClaimTable
from camcue_ros.perception.objects.claims import ViewClaims, claims_of
from camcue_ros.perception.objects.detections import Detection
from camcue_ros.perception.objects.entries import entry_for, without_spares
from camcue_ros.perception.objects.evidence import evidence_of
from camcue_ros.perception.objects.namer import Namer
from camcue_ros.perception.objects.naming import names_for
from camcue_ros.perception.objects.proposals import Proposal, propose
from camcue_ros.perception.objects.recogniser import Recogniser
from camcue_ros.perception.objects.vocabulary import Vocabulary
from camcue_ros.perception.structure.layout import LevelLayout
from camcue_ros.perception.surface.patches import Patches
from camcue_ros.views.view import Frusta, View

_VIEWS_PER_STEP = 50


@dataclass(frozen=True)
class Verifying:
    """The verifier is slow, so it sees only the proposals whose name it could change."""

    least_thing: float = 0.6  # the chance that it is a thing at all
    least_name: float = 0.2  # the confidence of its best name
    sure: float = 0.95  # the confidence of a name, from which the detector's word is enough
    disputed: float = 0.7  # the share of that chance that its best name keeps, under which it gets more crops
    most_crops: int = 3
    well_seen: float = 0.35  # the weight from which that is worth it


VERIFYING = Verifying()


def proposals_on(
    layout: LevelLayout,
    detections: Mapping[View, Sequence[Detection]],
    vocabulary: Vocabulary,
    known: dict[View, ViewClaims],
) -> Generator[None, None, list[Proposal]]:
    """Work in short steps. `detections` has every view that the detector saw, even if it found nothing.

    Claims are taken from `known` where they still hold, and it gets those that are made.
    """
    surface, plan, claims = layout.surface, layout.level.floor_plan, []
    for view, found in detections.items():
        tiles = surface.shown_by(view)
        if view not in known or not known[view].hold_for(found, tiles, plan):
            known[view] = claims_of(view, found, tiles, plan, vocabulary)
        claims.append(known[view])
        if len(claims) % _VIEWS_PER_STEP == 0:
            yield
    return (yield from propose(ClaimTable(claims, Patches(surface), vocabulary), plan))


class LevelObjects:
    def __init__(
        self,
        layout: LevelLayout,
        examined: Sequence[View],
        proposals: Sequence[Proposal],
        recogniser: Recogniser,
        vocabulary: Vocabulary,
    ) -> None:
        self.layout, self.examined, self.proposals = layout, examined, proposals
        self.frusta, self._recogniser = Frusta(layout.views), recogniser
        self._namer = Namer(evidence_of(proposals, vocabulary), vocabulary, recogniser)
        alone = self._namer.chances(range(len(proposals)), ())
        best = alone.family.max(1, initial=0)
        is_likely = (alone.thing > VERIFYING.least_thing) & (best > VERIFYING.least_name)
        is_open = (is_likely | (best > PRESUMED)) & (best < VERIFYING.sure)
        rows = np.flatnonzero(is_open).tolist() if recogniser.verifier_texts else []
        self._crops = {proposals[row]: 1 for row in rows}  # how many each is to get
        self.unverified = [row for row in reversed(rows) if self._next_crop(row)]  # the heaviest last
        self._entries: dict[Proposal, MapObject] | None = None
        self._listed: set[Proposal] = set()  # before the spare ones are left out
        self.verified = 0

    def verify_some(self) -> None:
        """Have the verifier look at one batch."""
        rows = self.unverified[-self._recogniser.batch_size :]
        self._recogniser.verify(*filter(None, map(self._next_crop, rows)))
        self.unverified[-len(rows) :] = [row for row in rows if self._next_crop(row)]
        self._entries, self.verified = None, self.verified + 1

    def _next_crop(self, row: int) -> Detection | None:
        """Return the detection that the verifier should see next, while the name is still open."""
        proposal = self.proposals[row]
        for count, seen in enumerate(proposal.crops[: VERIFYING.most_crops], start=1):
            self._crops[proposal] = count
            if self._recogniser.appearance(seen) is None:
                return seen
            if proposal.instance.weight < VERIFYING.well_seen:
                break
            result = self._namer.chances([row], [self.embedding(proposal)])
            if result.family.max() > VERIFYING.disputed * result.thing[0]:
                break
        return None

    def embedding(self, proposal: Proposal) -> Array | None:
        """Return the verifier's. Until it has seen the right crops, an earlier one will do.

        Keyframes also keep the crops that searches asked for, and those must not sway the finished map.
        """
        if proposal not in self._crops:
            return None
        embedding = self._recogniser.mean_appearance(proposal.crops[: self._crops[proposal]])
        return self._recogniser.mean_appearance(proposal.crops) if embedding is None else embedding

    def is_spare(self, proposal: Proposal) -> bool:
        """Whether it would be listed, were it not another entry over again, or a picture of a thing."""
        return proposal not in self.entries and proposal in self._listed

    @property
    def entries(self) -> dict[Proposal, MapObject]:
        """The entry of each proposal that has one, without its id."""
        if self._entries is None:
            embeddings = list(map(self.embedding, self.proposals))
            result = self._namer.chances(range(len(self.proposals)), embeddings)
            entries = {}
            for row, proposal in enumerate(self.proposals):
                names = names_for(result, row, self._namer.vocabulary)
                if entry := entry_for(proposal, names, embeddings[row], self.frusta):
                    entries[proposal] = entry
            self._entries = without_spares(entries)
            self._listed = {each for each, entry in entries.items() if entry.confidence >= LISTED}
        return self._entries
