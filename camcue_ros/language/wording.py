"""A Description in a short line of words, to show how a viewpoint was understood."""

from camcue_ros.language.schema import Anchor, Constraint, Description, Link, Relation, Thing

_WORDING = {
    Relation.NEAR: "near {thing}",
    Relation.TOUCHING: "against {thing}",
    Relation.ON: "on {thing}",
    Relation.OVER: "over {thing}",
    Relation.UNDER: "under {thing}",
    Relation.AT: "at {thing}",
    Relation.ENTERING: "coming in through {thing}",
    Relation.IN_FRONT_OF: "in front of {thing}",
    Relation.BEHIND: "behind {thing}",
    Relation.LEFT_OF: "left of {thing}",
    Relation.RIGHT_OF: "right of {thing}",
    Relation.FAR_FROM: "far from {thing}",
    Relation.BETWEEN: "between {thing} and {other}",
    Relation.SIDE_TOWARD: "beside {thing}, on its side toward {other}",
    Relation.SIDE_AWAY: "beside {thing}, on its side away from {other}",
    Relation.LEVEL_WITH: "level with {thing}",
    Relation.FACING: "facing {thing}",
    Relation.SQUARE_ON: "square on to {thing}",
    Relation.ALONG: "looking along {thing}",
    Relation.BEARING: "{thing} {bearing}",
    Relation.IN_VIEW: "{thing} {across}",
}
_LINKS = {Link.NEAR: "by", Link.FAR: "away from", Link.NOT: "that is not"}
_BEARINGS = {0: "ahead", 90: "on the left", -90: "on the right", 180: "behind", -180: "behind"}


def describe(description: Description) -> str:
    """For example "seated; on the sofa; facing the door by the window"."""
    clauses = [f"as {description.body.name}"] if description.body else []
    clauses += [description.posture.value] if description.posture else []
    clauses += map(describe_constraint, description.constraints)
    if description.turn_degrees:
        clauses.append(f"turned {_angle(description.turn_degrees, 'left', 'right')}")
    if (pitch := description.pitch_degrees) is not None:
        clauses.append(f"looking {_angle(pitch, 'up', 'down') if pitch else 'level'}")
    if description.height is not None:
        clauses.append(f"{description.height:.3g} m above the floor")
    return "; ".join(clauses)


def describe_thing(thing: Thing) -> str:
    placing = [word for word in thing.modifiers if thing.part and word in ("near", "far", "left", "right")]
    name = " ".join(["the", *(word for word in thing.modifiers if word not in placing), thing.noun])
    name += "".join(f" (number {each.number} from the {each.start})" for each in thing.ordinals)
    if thing.anchors:
        name += " " + " and ".join(map(_describe_anchor, thing.anchors))
    if thing.part is None:
        return name
    which = [f"({_describe_anchor(thing.part_anchor)})"] if thing.part_anchor else []
    return " ".join(["the", *placing, thing.part.value, *which, "of", name])


def _describe_anchor(anchor: Anchor) -> str:
    return f"{_LINKS[anchor.link]} {describe_thing(anchor.thing)}"


def describe_constraint(constraint: Constraint) -> str:
    degrees, across = constraint.degrees or 0.0, constraint.across
    side = "centre" if not across else "left" if across < 0 else "right"
    text = _WORDING[constraint.relation].format(
        thing=describe_thing(constraint.thing),
        other=describe_thing(constraint.other) if constraint.other else "another",
        bearing=_BEARINGS.get(round(degrees), _angle(degrees, "to the left", "to the right")),
        across="in view" if across is None else f"in the {side} of the view",
    )
    if constraint.metres is not None:
        text += f" ({constraint.metres:.3g} m)"
    text += f" ({constraint.count} of them)" * bool(constraint.count) + " (far off)" * constraint.distant
    return "not " * (constraint.count == 0) + text + " (implied)" * constraint.implied


def _angle(degrees: float, positive: str, negative: str) -> str:
    return f"{abs(degrees):.0f} degrees {positive if degrees > 0 else negative}"
