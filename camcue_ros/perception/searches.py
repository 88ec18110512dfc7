"""The findings for the nouns that queries have named, kept for as long as the map stays the same."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat
from weakref import ref

from camcue_ros.object_map.findings import Finding
from camcue_ros.object_map.identity import derived_id, with_ids
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.object_map.objects import MapObject

_MOST_NOUNS = 300  # a parked robot may be asked about anything, for ever


class Searches:
    def __init__(self) -> None:
        self._by_noun: OrderedDict[str, tuple[ref[ObjectMap], Finding]] = OrderedDict()

    def finding(self, noun: str, perceived: ObjectMap) -> Finding | None:
        """Return the noun's finding, if it was made on this very map."""
        made_on, finding = self._by_noun.get(noun, (None, None))
        return finding if made_on and made_on() is perceived else None

    def record(self, noun: str, perceived: ObjectMap, entries: Sequence[MapObject]) -> None:
        """A new entry's id comes from where it is, so that it does not depend on the order of queries."""
        held = {item.id for item in (*perceived.objects, *entries)}
        earlier = self._by_noun.pop(noun)[1].entries if noun in self._by_noun else ()
        new = [item for item in entries if not item.id]
        new = with_ids(new, [item for item in earlier if item.id not in held], repeat(0))
        numbered = [item if item.id else replace(item, id=derived_id(item, noun)) for item in new]
        self._by_noun[noun] = (
            ref(perceived),
            Finding(noun, (*(item for item in entries if item.id), *numbered)),
        )
        if len(self._by_noun) > _MOST_NOUNS:
            self._by_noun.popitem(last=False)

    def with_id(self, identity: int) -> list[Finding]:
        """Return the findings that have such an entry, the latest first. They may be of an earlier map."""
        findings = (finding for _, finding in reversed(self._by_noun.values()))
        return [finding for finding in findings if any(item.id == identity for item in finding.entries)]
