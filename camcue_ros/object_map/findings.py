"""What the search for a noun found. It is laid over the map only for the queries that name that noun."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from camcue_ros.object_map.names import FIT, name_fit
from camcue_ros.object_map.objects import LISTED, MapObject


@dataclass(frozen=True, eq=False)
class Finding:
    noun: str
    entries: tuple[MapObject, ...]  # as the search saw them, with the ids that they have in the map, if any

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
