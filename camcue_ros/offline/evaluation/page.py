"""report.html: one file, with its pictures inside and no scripts."""

import base64
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2

from camcue_ros.offline.evaluation.bootstrap import Estimate
from camcue_ros.offline.evaluation.gallery import galleries
from camcue_ros.offline.evaluation.results import Results
from camcue_ros.offline.evaluation.rows import BASELINES, CONTEXTS, METHODS
from camcue_ros.offline.evaluation.tables import describe_sizes, tables
from camcue_ros.offline.evaluation.thumbnails import thumbnail


def as_page(results: Results) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        data_url=_data_url, galleries=galleries, sizes=describe_sizes, tables=tables, thumbnail=thumbnail
    )
    environment.tests["estimate"] = lambda figure: isinstance(figure, Estimate)
    used = {name for split in results.splits for s in split.scores for name in (s.method, s.context)}
    meanings = BASELINES | METHODS | (CONTEXTS if results.splits[0].posed else {})
    return environment.get_template("page.html").render(
        data_name=Path(results.about["data"]).resolve().name,
        splits=results.splits,
        baselines=BASELINES,
        meanings={name: text for name, text in meanings.items() if name in used},
        facts=_facts(results.about),
    )


def _data_url(jpeg: bytes) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()


def _facts(about: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield "data", about["data"]
    yield "sample", f"at most {about['limit']} examples of each split" if about["limit"] else "every example"
    sharing: dict[str, list[str]] = {}
    for method, model in about["models"].items():
        trained = f"{model['checkpoint']} (weights {model['weights']}), on " if "weights" in model else ""
        sharing.setdefault(trained + model["backbone"], []).append(method)
    yield from ((", ".join(methods), model) for model, methods in sharing.items())
    changed = ", ".join(f"{name}={value}" for name, value in about["settings"].items())
    yield "settings", changed or "the defaults"
    yield "seed", str(about["seed"])
    yield "camcue_ros", about["camcue_version"]
