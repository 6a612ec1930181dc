"""Conditions and loops as `with` statements. The body of each runs once, to build its blocks."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from mirlin._core import Block, FunctionBuilder, Type, Value
from mirlin._types import boolean


def _branch(condition: Value, yes: Block, no: Block) -> None:
    condition.builder.branch(condition if condition.type == boolean else condition.to(boolean), yes, no)


def _builder_of(value: object) -> FunctionBuilder:
    if not isinstance(value, Value):
        raise TypeError(f"expected a Value, not {type(value).__name__}")
    return value.builder


def _go_on(b: FunctionBuilder, target: Block) -> bool:
    """Jumps to `target`, unless the current block has its end. Says whether it did."""
    if b.is_ended:
        return False
    b.jump(target)
    return True


@contextmanager
def when(condition: Value) -> Iterator[None]:
    """Builds code that runs only if `condition` is not zero."""
    b = _builder_of(condition)
    body, after = b.new_block(), b.new_block()
    _branch(condition, body, after)
    b.switch_to(body)
    yield
    _go_on(b, after)
    b.switch_to(after)


class _Arm:
    def __init__(self, b: FunctionBuilder, after: Block) -> None:
        self._builder = b
        self._after = after
        self.block = b.new_block()
        self.is_built = False
        self.goes_on = False

    def __enter__(self) -> None:
        if self.is_built:
            raise RuntimeError("an arm of if_else is built once")
        self.is_built = True
        self._builder.switch_to(self.block)

    def __exit__(self, kind: object, value: object, traceback: object) -> None:
        if kind is None:
            self.goes_on = _go_on(self._builder, self._after)


@contextmanager
def if_else(condition: Value) -> Iterator[tuple[AbstractContextManager[None], AbstractContextManager[None]]]:
    """Gives the two arms of a condition, each for a `with` of its own. If both return, nothing may follow."""
    b = _builder_of(condition)
    after = b.new_block()
    yes, no = _Arm(b, after), _Arm(b, after)
    _branch(condition, yes.block, no.block)
    yield yes, no
    for arm in (yes, no):
        if not arm.is_built:
            with arm:
                pass
    b.switch_to(after)
    if not (yes.goes_on or no.goes_on):
        b.unreachable()


class Loop:
    """A loop that is being built, from `loop`."""

    def __init__(self, b: FunctionBuilder) -> None:
        self._builder = b
        self._start = b.new_block()
        self._after = b.new_block()
        self._has_exit = False

    def while_(self, condition: Value) -> None:
        """Leaves the loop unless `condition` is not zero."""
        rest = _builder_of(condition).new_block()
        _branch(condition, rest, self._after)
        self._builder.switch_to(rest)
        self._has_exit = True

    def break_(self) -> None:
        """Ends the current block by leaving the loop."""
        self._builder.jump(self._after)
        self._has_exit = True

    def continue_(self) -> None:
        """Ends the current block by starting the next iteration."""
        self._builder.jump(self._start)


@contextmanager
def loop(b: FunctionBuilder) -> Iterator[Loop]:
    """Builds code that repeats until its `Loop` leaves it. If nothing does, nothing may follow."""
    this = Loop(b)
    b.jump(this._start)
    b.switch_to(this._start)
    yield this
    _go_on(b, this._start)
    b.switch_to(this._after)
    if not this._has_exit:
        b.unreachable()


@contextmanager
def for_range(start: Value | int, stop: Value | int | None = None, step: int = 1) -> Iterator[Value]:
    """Builds a loop over the numbers of Python's `range`, and gives the current one. A bound must be a `Value`."""
    if stop is None:
        start, stop = 0, start
    typed = stop if isinstance(stop, Value) else start
    if not isinstance(typed, Value) or typed.type.is_float or typed.type.is_pointer:
        raise TypeError("for_range needs a bound that is an integer Value; make one with FunctionBuilder.constant")
    if step == 0:
        raise ValueError("the step of for_range cannot be zero")
    b, ty = typed.builder, typed.type
    first, end = b.constant(ty, start), b.constant(ty, stop)
    counter = b.variable("index", ty)
    counter.value = first
    body, after = b.new_block(), b.new_block()
    b.branch(first < end if step > 0 else first > end, body, after)
    b.switch_to(body)
    index = counter.value
    yield index
    if not b.is_ended:
        counter.value = following = index + step
        if abs(step) == 1:
            b.branch(following != end, body, after)
        else:
            # The next number may have wrapped, but the distance that is left cannot.
            left = end - index if step > 0 else index - end
            b.branch(left.view(Type.unsigned(ty.bits)) > abs(step), body, after)
    b.switch_to(after)
