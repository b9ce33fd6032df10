"""Building HTML as a tree of elements, so that untrusted text can never become markup."""

from xml.etree.ElementTree import Element

from bot.report.text import printable

Child = Element | str | None


def tag(name: str, classes: str = "", /, *children: Child, **attributes: object) -> Element:
    """Build an element. An underscore in an attribute's name stands for a hyphen."""
    element = Element(name)
    if classes:
        element.set("class", classes)
    for key, value in attributes.items():
        element.set(key.replace("_", "-"), str(value))
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child and len(element):
            element[-1].tail = (element[-1].tail or "") + child
        elif child:
            element.text = (element.text or "") + child
    return element


def link(url: str, *children: Child) -> Element:
    """Build a link, or a plain span if the URL is not a web address."""
    if url.startswith(("https://", "http://")):
        return tag("a", "", *children, href=printable(url))
    return tag("span", "", *children)


def joined(separator: str, *children: Child) -> list[Child]:
    """Return the children that are not empty, with the separator between them."""
    parts: list[Child] = []
    for child in children:
        if isinstance(child, Element) or child:
            if parts:
                parts.append(separator)
            parts.append(child)
    return parts
