"""Furniture at life size, each piece centred on its origin and facing +x."""

from itertools import product

import numpy as np
from numpy.random import Generator

from camcue_ros.sim.solids import Item, Solid, ball, box, cone, cylinder
from camcue_ros.sim.surfaces import COLOURS, Surface, carpet, decal, finish

_SIDES = (-1, 1)


def _legs(depth: float, width: float, height: float, thickness: float, surface: Surface) -> list[Solid]:
    size = (thickness, thickness, height)
    return [box(size, (x * depth / 2, y * width / 2, 0), surface) for x, y in product(_SIDES, _SIDES)]


def _upholstered(seats: int, colour: str) -> list[Solid]:
    cloth, width = finish(colour, "fabric"), 0.6 * seats
    solids = _legs(0.7, width + 0.2, 0.11, 0.05, finish((60, 42, 30), "wood"))
    solids.append(box((0.84, width + 0.1, 0.2), (0, 0, 0.1), cloth, 0.03))
    solids.append(box((0.18, width + 0.2, 0.7), (-0.36, 0, 0.1), cloth, 0.06))
    solids += [box((0.88, 0.2, 0.54), (0, side * (width / 2 + 0.1), 0.1), cloth, 0.08) for side in _SIDES]
    for y in 0.6 * (np.arange(seats) - (seats - 1) / 2):
        solids.append(box((0.68, 0.595, 0.17), (0.11, y, 0.3), cloth, 0.06))
        solids.append(box((0.19, 0.59, 0.46), (-0.22, y, 0.44), cloth, 0.08).turned(lean=-0.2))
    return solids


def sofa(colour: str, seats: int = 3) -> Item:
    return Item("sofa", colour, _upholstered(seats, colour))


def armchair(colour: str) -> Item:
    return Item("armchair", colour, _upholstered(1, colour))


def cushion(colour: str) -> Item:
    pad = box((0.13, 0.4, 0.38), (0, 0, 0), finish(colour, "fabric"), 0.065).turned(lean=-0.35)
    return Item("cushion", colour, [pad])


def chair(colour: str) -> Item:
    wood = finish(colour, "wood")
    solids = [*_legs(0.37, 0.37, 0.44, 0.035, wood), box((0.43, 0.43, 0.04), (0, 0, 0.43), wood, 0.015)]
    solids += [box((0.035, 0.035, 0.48), (-0.19, side * 0.185, 0.45), wood) for side in _SIDES]
    solids += [box((0.025, 0.4, 0.065), (-0.19, 0, z), wood) for z in (0.6, 0.73, 0.86)]
    return Item("chair", colour, solids)


def _table(depth: float, width: float, height: float, colour: str) -> list[Solid]:
    wood = finish(colour, "wood")
    top = box((depth, width, 0.04), (0, 0, height - 0.04), wood, 0.01)
    apron = box((depth - 0.14, width - 0.14, 0.06), (0, 0, height - 0.1), wood)
    return [top, apron, *_legs(depth - 0.14, width - 0.14, height - 0.04, 0.055, wood)]


def dining_table(colour: str) -> Item:
    return Item("dining table", colour, _table(0.85, 1.4, 0.75, colour), has_front=False)


def coffee_table(colour: str) -> Item:
    return Item("coffee table", colour, _table(0.55, 1.05, 0.42, colour), has_front=False)


def _cupboard(depth: float, width: float, height: float, colour: str, columns: int, rows: int) -> list[Solid]:
    """A carcass on feet, faced with doors (one row) or drawers (several)."""
    wood, metal = finish(colour, "wood"), finish("grey" if colour in ("black", "white") else "black")
    solids = _legs(depth - 0.08, width - 0.08, 0.07, 0.05, wood)
    solids.append(box((depth, width, height - 0.07), (0, 0, 0.07), wood))
    solids.append(box((0.004, width - 0.04, height - 0.11), (depth / 2, 0, 0.09), finish("black")))
    across, up = (width - 0.03) / columns, (height - 0.1) / rows
    for column, row in product(range(columns), range(rows)):
        y, z = (column - (columns - 1) / 2) * across, 0.09 + row * up
        solids.append(box((0.024, across - 0.014, up - 0.014), (depth / 2, y, z), wood))
        if rows > 1:
            solids.append(box((0.02, 0.13, 0.018), (depth / 2 + 0.02, y, z + up / 2), metal))
        else:
            edge = y + (across / 2 - 0.06) * (-1) ** column
            solids.append(box((0.02, 0.018, up / 6), (depth / 2 + 0.02, edge, z + up / 2), metal))
    return solids


def tv_stand(colour: str) -> Item:
    return Item("tv stand", colour, _cupboard(0.4, 1.4, 0.5, colour, 3, 2))


def dresser(colour: str) -> Item:
    return Item("dresser", colour, _cupboard(0.45, 0.9, 0.95, colour, 1, 4))


def nightstand(colour: str) -> Item:
    return Item("nightstand", colour, _cupboard(0.4, 0.45, 0.52, colour, 1, 2))


def wardrobe(colour: str) -> Item:
    return Item("wardrobe", colour, _cupboard(0.56, 1.1, 2.0, colour, 2, 1))


def counter(colour: str) -> Item:
    top = box((0.62, 1.82, 0.04), (0.01, 0, 0.86), finish((84, 82, 80), "fabric"))
    return Item("kitchen counter", colour, [*_cupboard(0.58, 1.8, 0.86, colour, 4, 1), top])


def desk(colour: str) -> Item:
    return Item("desk", colour, _table(0.62, 1.25, 0.75, colour))


def bookshelf(rng: Generator, colour: str) -> Item:
    wood = finish(colour, "wood")
    solids = [box((0.3, 0.025, 1.8), (0, side * 0.44, 0), wood) for side in _SIDES]
    solids.append(box((0.015, 0.88, 1.8), (-0.142, 0, 0), finish((70, 56, 44), "wood")))
    solids += [box((0.3, 0.88, 0.025), (0, 0, z), wood) for z in np.linspace(0.03, 1.775, 6)]
    for z in np.linspace(0.055, 1.8, 6)[:-1]:
        y, end = -0.42, rng.uniform(0.15, 0.36)
        while y < end:
            thickness = rng.uniform(0.03, 0.06)
            tint = 0.7 * np.array(COLOURS[rng.choice(list(COLOURS))]) + rng.uniform(0, 60)
            size = (rng.uniform(0.17, 0.22), thickness - 0.004, rng.uniform(0.19, 0.29))
            solids.append(box(size, (0.02, y + thickness / 2, z), finish(tuple(tint))))
            y += thickness
    return Item("bookshelf", colour, solids)


def bed(colour: str, frame: str) -> Item:
    wood, linen = finish(frame, "wood"), finish("white", "fabric")
    solids = [*_legs(1.9, 1.4, 0.15, 0.07, wood), box((2.04, 1.52, 0.17), (0, 0, 0.13), wood)]
    solids.append(box((0.06, 1.56, 1.05), (-1.0, 0, 0), wood, 0.02))
    solids.append(box((1.96, 1.46, 0.22), (0.01, 0, 0.3), linen, 0.06))
    solids.append(box((1.42, 1.58, 0.32), (0.33, 0, 0.25), finish(colour, "fabric"), 0.08))
    solids.append(box((0.24, 1.6, 0.26), (-0.36, 0, 0.33), linen, 0.08))
    pillows = (box((0.4, 0.62, 0.15), (-0.74, side * 0.36, 0.56), linen, 0.075) for side in _SIDES)
    return Item("bed", colour, solids + [pillow.turned(lean=0.45) for pillow in pillows])


def rug(rng: Generator, colour: str) -> Item:
    return Item("rug", colour, [box((1.4, 2.0, 0.01), (0, 0, 0), decal(carpet(rng, colour)))], False)


def potted_plant(rng: Generator) -> Item:
    clay = finish((176, 96, 62) if rng.random() < 0.5 else "white")
    solids = [
        cone(0.12, 0.17, 0.3, (0, 0, 0), clay),
        cylinder(0.15, 0.005, (0, 0, 0.3), finish((48, 36, 28))),
    ]
    solids.append(cylinder(0.012, 0.65, (0, 0, 0.3), finish((84, 70, 40))))
    for index, z in enumerate(np.linspace(0.42, 0.98, 34)):
        yaw, lean = 2.4 * index, rng.uniform(0.3, 1.3)
        reach = 0.15 * np.sin(lean)
        red, green, blue = (int(rng.integers(*span)) for span in ((36, 76), (96, 150), (36, 60)))
        foliage = finish((red, green, blue), "fabric")
        leaf = ball((0.012, 0.1, 0.3), (reach * np.cos(yaw), reach * np.sin(yaw), z - 0.1), foliage)
        solids.append(leaf.turned(yaw, lean))
    return Item("potted plant", "green", solids, has_front=False)


def _lamp(height: float, radius: float, colour: str) -> list[Solid]:
    metal, shade = finish("black"), finish(colour, "fabric")
    foot = cone(0.7 * radius, 0.3 * radius, 0.04, (0, 0, 0), metal)
    top = cone(radius, 0.6 * radius, 1.3 * radius, (0, 0, height - 1.3 * radius), shade)
    return [foot, cylinder(0.014, height - radius, (0, 0, 0), metal), top]


def floor_lamp(colour: str) -> Item:
    return Item("floor lamp", colour, _lamp(1.62, 0.23, colour), has_front=False)


def table_lamp(colour: str) -> Item:
    body = ball((0.13, 0.13, 0.18), (0, 0, 0.03), finish("grey"))
    return Item("table lamp", colour, [*_lamp(0.46, 0.15, colour), body], has_front=False)


def vase(colour: str) -> Item:
    glaze = finish(colour)
    solids = [ball((0.18, 0.18, 0.23), (0, 0, 0), glaze), cone(0.03, 0.055, 0.12, (0, 0, 0.2), glaze)]
    return Item("vase", colour, [*solids, cylinder(0.05, 0.03, (0, 0, 0), glaze)], has_front=False)


def trash_can(colour: str) -> Item:
    plastic = finish(colour)
    solids = [cone(0.13, 0.17, 0.46, (0, 0, 0), plastic), cylinder(0.18, 0.03, (0, 0, 0.44), plastic)]
    opening = cylinder(0.16, 0.004, (0, 0, 0.47), finish((16, 16, 16)))
    return Item("trash can", colour, [*solids, opening], has_front=False)
