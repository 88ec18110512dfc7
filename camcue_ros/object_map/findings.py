"""What the search for a noun found. It is laid over the map only for the queries that name that noun."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from camcue_ros.object_map.identity import FIRST_DERIVED_ID, coincidence
from camcue_ros.object_map.names import FIT, name_fit
from camcue_ros.object_map.objects import LISTED, MapObject


@dataclass(frozen=True)
class Finding:
    noun: str
    entries: tuple[MapObject, ...]  # as the search saw them, with the ids that they have in the map, if any

    @property
    def listed(self) -> list[MapObject]:
        """The entries that are likely enough to be what the noun means."""
        return [
            item
            for item in self.entries
            if any(chance >= LISTED for chance in names_meaning(self.noun, item).values())
        ]

    def over(self, objects: Sequence[MapObject]) -> list[MapObject]:
        """Add entries and names for the noun. A listed entry keeps its name, its box and its confidence."""
        by_id = {item.id: item for item in objects}
        for found in self.entries:
            known, names = by_id.get(found.id), names_meaning(self.noun, found)
            others = _without(_names(known), names_meaning(self.noun, known)) if known else {}
            if known and _keeps_its_name(known, names, others):
                by_id[found.id] = replace(known, other_names=_without(others | names, {known.name: 0}))
            elif names:
                name = max(names, key=names.__getitem__)
                confidence = names.pop(name)
                by_id[found.id] = replace(found, name=name, confidence=confidence, other_names=others | names)
            else:
                by_id.pop(found.id, None)
        return list(by_id.values())


def pooled(findings: Sequence[Finding]) -> list[Finding]:
    """Return one query's findings in the order in which they are laid over the map.

    A finding overwrites all the names that its noun means. So "machine" comes first, and the more careful
    search for "coffee machine" has the last word.
    """

    def breadth(finding: Finding) -> int:
        return sum(name_fit(finding.noun, other.noun) >= FIT.general for other in findings)

    ordered: list[Finding] = []
    for finding in sorted(findings, key=breadth, reverse=True):
        ordered.append(_with_ids_of(ordered, _helped_by(findings, finding)))
    return [finding for finding in ordered if finding.entries]


def _helped_by(findings: Sequence[Finding], own: Finding) -> Finding:
    """If a search found nothing, add what another came across, unless it judged that very entry itself."""
    if own.listed:
        return own
    judged = {item.id for item in own.entries}
    offers = (
        [item for item in Finding(own.noun, other.entries).listed if item.id not in judged]
        for other in findings
    )
    return Finding(own.noun, (*own.entries, *next(filter(None, offers), ())))


def _with_ids_of(earlier: Sequence[Finding], finding: Finding) -> Finding:
    """Two searches number a new object differently. It keeps its first id, so that it is there only once."""
    new = [item for each in earlier for item in each.listed if item.id >= FIRST_DERIVED_ID]

    def renumbered(item: MapObject) -> MapObject:
        twin = next((each for each in new if item.id >= FIRST_DERIVED_ID and coincidence(item, each)), item)
        return item if twin.id == item.id else replace(item, id=twin.id)

    return Finding(finding.noun, tuple(map(renumbered, finding.entries)))


def names_meaning(noun: str, item: MapObject) -> dict[str, float]:
    """Return those of the entry's names that the noun means, each with its confidence."""
    return {name: chance for name, chance in _names(item).items() if name_fit(noun, name) >= FIT.general}


def _keeps_its_name(known: MapObject, names: dict[str, float], others: dict[str, float]) -> bool:
    is_likelier = known.name in others and known.confidence >= max(names.values(), default=0.0)
    return known.confidence >= LISTED or is_likelier


def _names(item: MapObject) -> dict[str, float]:
    return {**item.other_names, item.name: item.confidence}


def _without(names: dict[str, float], left_out: dict[str, float]) -> dict[str, float]:
    return {name: chance for name, chance in names.items() if name not in left_out}
