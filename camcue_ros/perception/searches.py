"""The findings for the nouns that queries have named, kept for as long as the map stays the same."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain, repeat
from weakref import ref

from camcue_ros.object_map.findings import Finding, pooled
from camcue_ros.object_map.identity import derived_id, with_ids
from camcue_ros.object_map.kinds import classes_of
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.object_map.objects import LISTED, MapObject
from camcue_ros.perception.knowledge import Knowledge

_MOST_NOUNS = 300  # a parked robot may be asked about anything, for ever


class Searches:
    """Each `known` is the edited map that `knowledge` now gives. Findings are laid over a copy of it."""

    def __init__(self, knowledge: Knowledge, is_gone: Callable[[MapObject, int], bool]) -> None:
        self._knowledge, self._is_gone = knowledge, is_gone
        self._by_noun: OrderedDict[str, tuple[ref[ObjectMap], Finding]] = OrderedDict()
        self._latest: tuple[ObjectMap, list[Finding], ObjectMap] | None = None  # for follow-ups

    def lacking(self, nouns: Sequence[str], known: ObjectMap) -> list[str]:
        """Return the nouns that need a search, and have had none on this very map."""
        return [noun for noun, finding in self._findings(nouns, known).items() if finding is None]

    def map_for(self, nouns: Sequence[str], known: ObjectMap) -> ObjectMap:
        """Return the map with what the searches for these nouns have found."""
        findings = self._findings(nouns, known).values()
        return self._laid_over(known, pooled([finding for finding in findings if finding]))

    def entry(self, identity: int, known: ObjectMap) -> MapObject | None:
        """Return the listed entry with this id, from the map or else from the latest search that has one."""
        findings = (finding for _, finding in reversed(self._by_noun.values()))
        having = (
            replace(finding, noun=noun)
            for finding in findings
            for item in finding.entries
            if item.id == identity
            for noun in (finding.noun, item.name, *item.other_names)  # `pooled` lends it to other nouns
        )
        found = (self._laid_over(known, [finding]).by_id(identity) for finding in having)
        own = known.by_id(identity)
        return next((item for item in chain([own], found) if item and item.confidence >= LISTED), own)

    def record(self, noun: str, entries: Sequence[MapObject]) -> None:
        """A new entry's id comes from where it is, so that it does not depend on the order of queries."""
        perceived = self._knowledge.perceived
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

    def _findings(self, nouns: Sequence[str], known: ObjectMap) -> dict[str, Finding | None]:
        """For each noun that needs a search, since it is uncommon or the map lacks it: its finding so far."""
        findings = {}
        for noun in nouns:
            if not classes_of(noun) or known.presence(noun) < LISTED:
                made_on, finding = self._by_noun.get(noun, (None, None))
                findings[noun] = finding if made_on and made_on() is self._knowledge.perceived else None
        return findings

    def _laid_over(self, known: ObjectMap, findings: list[Finding]) -> ObjectMap:
        if not findings:
            return known
        if self._latest is None or self._latest[:2] != (known, findings):
            self._latest = known, findings, self._knowledge.edited(self._is_gone, findings)
        return self._latest[2]
