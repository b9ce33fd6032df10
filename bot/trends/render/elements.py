"""HTML as a tree, so that text can only ever be text."""

from xml.etree.ElementTree import Element

from bot.report.text import printable

Child = Element | str | None


def tag(name: str, classes: str = "", /, *children: Child, **attributes: object) -> Element:
    """An underscore in an attribute's name stands for a hyphen."""
    named = {key.replace("_", "-"): str(value) for key, value in attributes.items()}
    element = Element(name, ({"class": classes} if classes else {}) | named)
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child and len(element):
            element[-1].tail = (element[-1].tail or "") + child
        elif child:
            element.text = (element.text or "") + child
    return element


def link(url: str, *children: Child) -> Element:
    """Without a web address it is no link."""
    if url.startswith(("https://", "http://")):
        return tag("a", "", *children, href=printable(url))
    return tag("span", "", *children)


def joined(gap: str, *children: Child) -> list[Child]:
    kept = [child for child in children if isinstance(child, Element) or child]
    spaced: list[Child] = [each for child in kept for each in (gap, child)]
    return spaced[1:]
