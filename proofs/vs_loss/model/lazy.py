"""Values of one draw that are worked out when a claim first asks for them."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Lazy(Generic[Value]):
    """`functools.cache`, which takes as long to set up as a small draw does to make."""

    def __init__(self, function: Callable[..., Value]) -> None:
        self._function = function
        self._known: dict[Hashable, Value] = {}

    def __call__(self, *arguments: Hashable) -> Value:
        if arguments not in self._known:
            self._known[arguments] = self._function(*arguments)
        return self._known[arguments]
