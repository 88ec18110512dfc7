"""Appliances, centred on their origin, and things that hang on a wall at x = 0. All face +x."""

from itertools import product

import numpy as np
from numpy.random import Generator

from camcue_ros.sim.solids import Item, Solid, ball, box, cylinder
from camcue_ros.sim.surfaces import Surface, decal, dial, finish, keys, landscape

DOORWAY_WIDTH, DOOR_HEIGHT = 1.0, 2.05
_SIDES = (-1, 1)
_STEEL = (186, 190, 196)


def _frame(depth: float, width: float, bottom: float, top: float, bar: float, paint: Surface) -> list[Solid]:
    """Two posts and a lintel around an opening."""
    posts = [box((depth, bar, top - bottom), (0, side * (width + bar) / 2, bottom), paint) for side in _SIDES]
    return [*posts, box((depth, width + 2 * bar, bar), (0, 0, top), paint)]


def door(colour: str) -> Item:
    leaf = finish(colour, "wood")
    groove = finish(tuple(0.62 * np.array(leaf.tint)))
    solids = _frame(0.08, 0.86, 0, DOOR_HEIGHT, 0.07, finish("white"))
    solids.append(box((0.01, 0.86, DOOR_HEIGHT), (0, 0, 0), finish("black")))
    solids.append(box((0.04, 0.84, DOOR_HEIGHT - 0.02), (0, 0, 0.01), leaf))
    for side, (z, height) in product(_SIDES, ((0.2, 0.62), (1.06, 0.82))):
        solids.append(box((0.044, 0.26, height), (0, side * 0.175, z), groove))
        solids.append(box((0.052, 0.22, height - 0.04), (0, side * 0.175, z + 0.02), leaf))
    solids.append(box((0.06, 0.045, 0.16), (0, 0.365, 0.9), finish("grey")))
    solids.append(box((0.02, 0.14, 0.022), (0.06, 0.31, 0.99), finish("black")))
    return Item("door", colour, solids)


def doorway() -> Item:
    """The frame around an opening, centred in its wall."""
    solids = _frame(0.17, DOORWAY_WIDTH - 0.02, 0, DOOR_HEIGHT - 0.01, 0.08, finish("white"))
    return Item("doorway", "white", solids, has_front=False)


def window(rng: Generator) -> Item:
    paint, width = finish("white"), rng.uniform(1.0, 1.4)
    solids = _frame(0.08, width, 0.95, 2.1, 0.06, paint)
    solids.append(box((0.01, width, 1.15), (0, 0, 0.95), decal(landscape(rng) // 2 + 124, glows=True)))
    solids += [box((0.05, 0.05, 1.15), (0, 0, 0.95), paint), box((0.05, width, 0.035), (0, 0, 1.66), paint)]
    solids.append(box((0.12, width + 0.2, 0.05), (0.03, 0, 0.9), paint))
    return Item("window", None, solids)


def picture(rng: Generator) -> Item:
    width, height = rng.uniform(0.6, 0.9), rng.uniform(0.45, 0.6)
    frame = box((0.05, width, height), (0, 0, 1.3), finish(str(rng.choice(["black", "brown"])), "wood"))
    mount = box((0.054, width - 0.06, height - 0.06), (0, 0, 1.33), finish("white"))
    art = box((0.058, width - 0.13, height - 0.13), (0, 0, 1.365), decal(landscape(rng, sunset=True)))
    return Item("picture", None, [frame, mount, art])


def clock() -> Item:
    rim = cylinder(0.19, 0.04, (0.02, 0, 1.75), finish("black"))
    face = cylinder(0.17, 0.04, (0.025, 0, 1.75), decal(dial()))
    return Item("clock", None, [rim.turned(lean=np.pi / 2), face.turned(lean=np.pi / 2)])


def television(rng: Generator) -> Item:
    plastic = finish("black")
    solids = [box((0.22, 0.45, 0.02), (0, 0, 0), plastic), box((0.03, 0.1, 0.1), (0, 0, 0), plastic)]
    solids.append(box((0.04, 1.12, 0.66), (0, 0, 0.08), plastic))
    solids.append(box((0.004, 1.06, 0.6), (0.02, 0, 0.11), decal(landscape(rng) // 5 + 6, glows=True)))
    return Item("television", "black", solids)


def laptop(rng: Generator) -> Item:
    case = finish("grey")
    solids = [
        box((0.25, 0.36, 0.016), (0, 0, 0), case),
        box((0.12, 0.32, 0.018), (-0.04, 0, 0), decal(keys())),
    ]
    lid = box((0.01, 0.36, 0.25), (-0.155, 0, 0.01), finish("black"))
    screen = box((0.01, 0.33, 0.21), (-0.152, 0, 0.03), decal(landscape(rng), glows=True))
    return Item("laptop", None, [*solids, lid.turned(lean=-0.25), screen.turned(lean=-0.25)])


def refrigerator(colour: str) -> Item:
    enamel = finish(colour)
    solids = [box((0.58, 0.7, 1.76), (-0.04, 0, 0.02), enamel, 0.015)]
    solids.append(box((0.5, 0.66, 1.75), (0.02, 0, 0), finish("black")))
    for z, height, grip in ((0.09, 1.1, 0.7), (1.22, 0.56, 1.27)):
        solids.append(box((0.06, 0.7, height), (0.295, 0, z), enamel, 0.025))
        solids.append(box((0.035, 0.028, 0.2 + height / 5), (0.345, -0.28, grip), finish((84, 86, 90)), 0.01))
    solids.append(box((0.01, 0.2, 0.28), (0.325, 0.02, 0.82), finish("black")))  # a water dispenser
    for magnet, y, z in (("red", 0.2, 1.6), ("blue", 0.0, 1.5), ("yellow", 0.17, 1.38)):
        solids.append(box((0.01, 0.07, 0.08), (0.325, y, z), finish(magnet)))
    return Item("refrigerator", colour, solids)


def stove() -> Item:
    enamel, iron = finish("white"), finish("black")
    solids = [box((0.6, 0.6, 0.89), (0, 0, 0), enamel), box((0.05, 0.6, 0.12), (-0.275, 0, 0.89), enamel)]
    solids.append(box((0.02, 0.52, 0.46), (0.3, 0, 0.22), iron))
    solids.append(box((0.024, 0.38, 0.24), (0.3, 0, 0.3), finish((72, 66, 60))))
    solids.append(box((0.025, 0.46, 0.025), (0.33, 0, 0.62), finish(_STEEL)))
    solids += [ball((0.05, 0.05, 0.05), (0.3, y, 0.77), iron) for y in np.linspace(-0.21, 0.21, 5)]
    solids += [
        cylinder(0.095, 0.02, (0.02 + x * 0.13, y * 0.14, 0.89), iron) for x, y in product(_SIDES, _SIDES)
    ]
    return Item("stove", "white", solids)


def microwave(colour: str) -> Item:
    solids = [box((0.34, 0.5, 0.29), (0, 0, 0), finish(colour), 0.01)]
    solids.append(box((0.01, 0.34, 0.23), (0.17, -0.06, 0.03), finish("black")))
    solids.append(box((0.014, 0.26, 0.15), (0.17, -0.06, 0.07), finish((74, 76, 80))))
    solids.append(box((0.01, 0.08, 0.04), (0.17, 0.185, 0.21), finish((30, 70, 50))))
    solids += [ball((0.03, 0.05, 0.05), (0.17, 0.185, z), finish("grey")) for z in (0.04, 0.12)]
    return Item("microwave", colour, solids)


def sink() -> Item:
    steel = finish(_STEEL)
    solids = [box((0.46, 0.6, 0.012), (0, 0, 0), steel)]
    solids.append(box((0.33, 0.52, 0.014), (0.03, 0, 0), finish((112, 116, 122))))
    solids += [
        cylinder(0.025, 0.016, (0.03, 0, 0), finish("black")),
        cylinder(0.016, 0.3, (-0.19, 0, 0), steel),
    ]
    solids.append(box((0.21, 0.03, 0.03), (-0.1, 0, 0.28), steel, 0.015))
    solids.append(cylinder(0.016, 0.06, (-0.01, 0, 0.23), steel))
    solids += [cylinder(0.022, 0.06, (-0.19, side * 0.1, 0), steel) for side in _SIDES]
    return Item("sink", None, solids)
