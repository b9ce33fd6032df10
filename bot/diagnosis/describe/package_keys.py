"""Normalise package names, so that those in a log, a manifest and an import can be compared.

A key is only for comparing. The reader is shown the name as its author wrote it.
"""


def key_of(name: str) -> str:
    """Return a package's key. Registries treat `Foo_bar` and `foo-bar` as the same name.

    Dots are kept, because they separate the parts of Go, Java and .NET package names.
    """
    return name.lower().replace("_", "-").strip("-")


def dotless_key_of(name: str) -> str:
    """Return a Python package's key. Under PEP 503, `foo.bar` is also the same as `foo-bar`."""
    return key_of(name).replace(".", "-")
