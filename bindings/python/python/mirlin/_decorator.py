"""Building a function from a Python function and its annotations."""

import inspect
from collections.abc import Callable
from typing import Annotated, get_args, get_origin

from mirlin._core import Function, FunctionBuilder, Linkage, Module, Signature, Type
from mirlin._types import boolean, f64, i64

_BUILT_IN: dict[object, Type] = {bool: boolean, int: i64, float: f64}


def _type_of(annotation: object, what: str) -> Type:
    for candidate in get_args(annotation)[1:] if get_origin(annotation) is Annotated else [annotation]:
        if isinstance(candidate, Type):
            return candidate
        if isinstance(candidate, type) and candidate in _BUILT_IN:
            return _BUILT_IN[candidate]
    raise TypeError(f"{what} needs a mirlin.Type, int, float or bool as its annotation")


def _results_of(annotation: object, name: str) -> list[Type]:
    if annotation is None or annotation is inspect.Signature.empty:
        return []
    several = get_args(annotation) if get_origin(annotation) is tuple else [annotation]
    return [_type_of(one, f"the result of '{name}'") for one in several]


def function(
    module: Module, *, name: str | None = None, linkage: Linkage = Linkage.EXTERNAL
) -> Callable[[Callable[..., object]], Function]:
    """A decorator that defines a function in `module`, by running the Python function once on `Value`s.

    The annotations are the signature: a `Type`, `Annotated[Value, a Type]`, or `int`, `float` or `bool`, and a `tuple`
    of those for several results. A parameter that is annotated as `FunctionBuilder` gets the builder instead. What the
    Python function returns is returned, unless the last block has its end.
    """
    if not isinstance(module, Module):
        raise TypeError("the decorator takes the module to define in: @mirlin.function(module)")

    def define(body: Callable[..., object]) -> Function:
        own_name = body.__name__ if name is None else name
        described = inspect.signature(body, eval_str=True)
        types: list[Type | None] = []
        for param in described.parameters.values():
            if (
                param.kind not in (param.POSITIONAL_ONLY, param.POSITIONAL_OR_KEYWORD)
                or param.default is not param.empty
            ):
                raise TypeError(f"parameter '{param.name}' of '{own_name}' must be positional, with no default")
            is_builder = param.annotation is FunctionBuilder
            types.append(None if is_builder else _type_of(param.annotation, f"parameter '{param.name}'"))
        params = [ty for ty in types if ty is not None]
        results = _results_of(described.return_annotation, own_name)
        declared = module.declare_function(own_name, Signature(params, results), linkage)
        with FunctionBuilder(declared) as b:
            values = (value.view(ty) for value, ty in zip(b.params, params, strict=True))
            returned = body(*(b if ty is None else next(values) for ty in types))
            if returned is not None:
                b.ret(*returned if isinstance(returned, tuple) else [returned])
            elif not b.is_ended:
                b.ret()
        return declared

    return define
