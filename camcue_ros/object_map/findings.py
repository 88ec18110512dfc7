"""What the search for a noun found. It is laid over the map only for the queries that name that noun."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from camcue_ros.object_map.names import FIT, name_fit
from camcue_ros.object_map.objects import LISTED, MapObject


@dataclass(frozen=True)
class Finding:
    noun: str
    entries: tuple[MapObject, ...]  # as the search saw them, with the ids that they have in the map, if any

    @property
    def confidence(self) -> float:
        """The highest that any of its entries has for the noun."""
        return max(
            (max(names_meaning(self.noun, item).values(), default=0.0) for item in self.entries), default=0.0
        )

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

    A noun whose own search found nothing takes what the search for another came across. A finding replaces
    all the names that its noun means, so "machine" goes before "coffee machine", which knows better.
    """

    def best_for(own: Finding) -> Finding:
        offers = (replace(other, noun=own.noun) for other in (own, *findings))
        return next((offer for offer in offers if offer.confidence >= LISTED), own)

    def breadth(finding: Finding) -> int:
        return sum(name_fit(finding.noun, other.noun) >= FIT.general for other in findings)

    return sorted((each for each in map(best_for, findings) if each.entries), key=breadth, reverse=True)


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
