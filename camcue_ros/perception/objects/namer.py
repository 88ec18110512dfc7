"""The names of some proposals, with or without the verifier's opinion of each."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.perception.objects.evidence import Evidence
from camcue_ros.perception.objects.naming import Chances, chances, fitted
from camcue_ros.perception.objects.recogniser import Recogniser
from camcue_ros.perception.objects.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class Namer:
    evidence: Evidence
    vocabulary: Vocabulary
    recogniser: Recogniser

    def chances(self, rows: Sequence[int], embeddings: Sequence[Array | None]) -> Chances:
        """Return the chances of these proposals. `embeddings` are the verifier's, where it has looked."""
        result = chances(self.evidence.of(rows), fitted(is_verified=False), self.vocabulary)
        verified = [index for index, embedding in enumerate(embeddings) if embedding is not None]
        if verified:
            seen = np.array([embeddings[index] for index in verified])
            logits = self.recogniser.verifier_logits(seen, self.vocabulary)
            evidence = self.evidence.of([rows[index] for index in verified]).with_verifier(logits)
            better = chances(evidence, fitted(is_verified=True), self.vocabulary)
            for field in fields(Chances):
                getattr(result, field.name)[verified] = getattr(better, field.name)
        return result
