"""report.html: one file, with its pictures inside and no scripts."""

from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, tostring

from camcue_ros.offline.evaluation.bootstrap import Estimate
from camcue_ros.offline.evaluation.gallery import galleries
from camcue_ros.offline.evaluation.markup import tag
from camcue_ros.offline.evaluation.results import Results, Split
from camcue_ros.offline.evaluation.rows import BASELINES, CONTEXTS, METHODS
from camcue_ros.offline.evaluation.scores import Score
from camcue_ros.offline.evaluation.tables import Column, Table, describe_sizes, tables

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_INTERVALS = "Small figures and black lines are 95% intervals, from resampling whole groups of examples."


def as_page(results: Results) -> str:
    title = f"CamCue on {Path(results.about['data']).resolve().name}"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        Element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        Element("meta", {"http-equiv": "Content-Security-Policy", "content": _POLICY}),
        tag("title", title),
        tag("style", files("camcue_ros.offline.evaluation").joinpath("page.css").read_text("utf-8")),
    )
    links = [tag("a", split.title, href=f"#{split.name}") for split in results.splits]
    body = tag(
        "body",
        tag("header", tag("h1", title), tag("nav", *links, tag("a", "methods and setup", href="#setup"))),
        *map(_section, results.splits),
        _setup(results),
    )
    return "<!doctype html>\n" + tostring(tag("html", head, body, lang="en"), "unicode", "html") + "\n"


def _section(split: Split) -> Element:
    return tag(
        "section",
        tag("h2", split.title),
        tag("p.note", f"{describe_sizes(split)}. {_INTERVALS}"),
        *(_table(table, split.posed) for table in tables(split)),
        *galleries(split),
        id=split.name,
    )


def _table(table: Table, with_context: bool) -> Element:
    labels = ["method", "context"] if with_context else ["method"]
    headings = [*(tag("th.label", name) for name in labels), *(tag("th", c.heading) for c in table.columns)]
    bodies: dict[str, list[Element]] = {}
    for score in table.scores:
        line = tag(
            "tr.baseline" if score.method in BASELINES else "tr",
            tag("th", score.method, scope="row", title=(METHODS | BASELINES)[score.method]),
            tag("td.note", score.context) if with_context else None,
            *(_cell(column, score) for column in table.columns),
        )
        bodies.setdefault(score.context, []).append(line)
    grid = tag(
        "table", tag("thead", tag("tr", *headings)), *(tag("tbody", *each) for each in bodies.values())
    )
    return tag("div.panel", tag("h3", table.title), tag("p.note", table.note), tag("div.scroll", grid))


def _cell(column: Column, score: Score) -> Element:
    (value, interval), figure = column.words(score), column.pick(score)
    cell = tag("td", tag("b", value), tag("small", interval.replace("-", "\N{EN DASH}")))
    if column.is_percent and isinstance(figure, Estimate):
        bar = tag("div.bar", tag("i", style=f"width:{figure.value:.1f}%"))
        if figure.low is not None and figure.high is not None:
            bar.append(tag("u", style=f"left:{figure.low:.1f}%;right:{100 - figure.high:.1f}%"))
        cell.append(bar)
    return cell


def _setup(results: Results) -> Element:
    used = {name for split in results.splits for s in split.scores for name in (s.method, s.context)}
    meanings = BASELINES | METHODS | (CONTEXTS if results.splits[0].posed else {})
    return tag(
        "section",
        tag("h2", "Methods and setup"),
        tag("div.panel", _list({name: text for name, text in meanings.items() if name in used})),
        tag("div.panel", _list(dict(_facts(results.about)))),
        id="setup",
    )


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


def _list(entries: dict[str, str]) -> Element:
    return tag("dl", *(part for name, text in entries.items() for part in (tag("dt", name), tag("dd", text))))
