"""HTML as a tree of elements, in which text can only ever be text."""

import base64
from xml.etree.ElementTree import Element


def tag(name: str, *content: Element | str | None, **attributes: object) -> Element:
    """`name` may carry classes, as in "td.figure". In an attribute's name, _ stands for -."""
    name, *classes = name.split(".")
    element = Element(name, {key.replace("_", "-"): str(value) for key, value in attributes.items()})
    if classes:
        element.set("class", " ".join(classes))
    for part in content:
        if isinstance(part, Element):
            element.append(part)
        elif part and len(element):
            element[-1].tail = (element[-1].tail or "") + part
        elif part:
            element.text = (element.text or "") + part
    return element


def figure(jpeg: bytes, caption: str) -> Element:
    source = "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()
    return tag("figure", tag("img", src=source, alt=caption), tag("figcaption", caption))
