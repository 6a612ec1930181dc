"""A target's tables as attributes."""

from collections.abc import Callable
from typing import Generic, TypeVar

from mirlin._core import Error

T = TypeVar("T")


class Names(Generic[T]):
    """A look-up by name, as attributes: `Names(target.opcode).ADDWrr`, or `Names(target.register).w0`."""

    def __init__(self, find: Callable[[str], T]) -> None:
        self._find = find

    def __getattr__(self, name: str) -> T:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            found = self._find(name)
        except Error as error:
            raise AttributeError(error.message) from None
        setattr(self, name, found)
        return found
