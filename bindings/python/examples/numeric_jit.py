"""A small JIT for numeric Python functions. docs/python-tutorial.md explains it."""

import ast
import inspect
import operator
import textwrap
from collections.abc import Callable
from typing import Any, TypeAlias

import mirlin
from mirlin import Value, f64, i64

Floats: TypeAlias = Any
"""The annotation for a buffer of doubles, such as a NumPy array."""

TYPES = {"int": i64, "float": f64, "Floats": mirlin.pointer(f64)}
OPERATORS: dict[type[ast.AST], Callable[[Value, Value], Value]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def unsupported(node: ast.expr | ast.stmt) -> SyntaxError:
    return SyntaxError(f"line {node.lineno}: cannot compile '{ast.unparse(node)}'")


def type_of(annotation: ast.expr | None) -> mirlin.Type:
    match annotation:
        case ast.Name(name) if name in TYPES:
            return TYPES[name]
    raise SyntaxError(f"each parameter and the result need an annotation: {', '.join(TYPES)}")


class Translator:
    def __init__(self, b: mirlin.FunctionBuilder) -> None:
        self.b = b
        self.variables: dict[str, mirlin.Variable] = {}

    def combine(self, how: ast.AST, left: Value, right: Value) -> Value:
        if left.type != right.type or isinstance(how, ast.Div):
            left, right = left.to(f64), right.to(f64)
        return OPERATORS[type(how)](left, right)

    def expression(self, node: ast.expr) -> Value:
        match node:
            case ast.Name(name) if name in self.variables:
                return self.variables[name].value
            case ast.Constant(int() | float() as number):
                return self.b.constant(f64 if isinstance(number, float) else i64, number)
            case ast.BinOp(left, how, right) | ast.Compare(left, [how], [right]) if type(how) in OPERATORS:
                return self.combine(how, self.expression(left), self.expression(right))
            case ast.UnaryOp(ast.USub(), operand):
                return -self.expression(operand)
            case ast.Subscript(array, index):
                return self.expression(array)[self.expression(index)]
            case ast.Call(ast.Name("sqrt"), [argument]):
                return self.b.fsqrt(self.expression(argument).to(f64))
        raise unsupported(node)

    def set(self, name: str, value: Value) -> None:
        if name not in self.variables:
            self.variables[name] = self.b.variable(name, value.type)
        self.variables[name].value = value

    def assign(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name(name):
                self.set(name, value)
            case ast.Subscript(array, index):
                self.expression(array)[self.expression(index)] = value.to(f64)
            case _:
                raise unsupported(target)

    def statements(self, body: list[ast.stmt]) -> None:
        for node in body:
            match node:
                case ast.Assign([target], value):
                    self.assign(target, self.expression(value))
                case ast.AugAssign(target, how, value) if type(how) in OPERATORS:
                    self.assign(target, self.combine(how, self.expression(target), self.expression(value)))
                case ast.Return(ast.expr() as value):
                    self.b.ret(self.expression(value))
                case ast.If(test, yes, no):
                    with mirlin.if_else(self.expression(test)) as (then, otherwise):
                        with then:
                            self.statements(yes)
                        with otherwise:
                            self.statements(no)
                case ast.While(test, inner, []):
                    with mirlin.loop(self.b) as loop:
                        loop.while_(self.expression(test))
                        self.statements(inner)
                case ast.For(ast.Name(name), ast.Call(ast.Name("range"), [stop]), inner, []):
                    with mirlin.for_range(self.expression(stop)) as index:
                        self.set(name, index)
                        self.statements(inner)
                case _:
                    raise unsupported(node)


def compile_definition(definition: ast.FunctionDef, jit: mirlin.Jit) -> mirlin.Callable:
    params = definition.args.args
    signature = mirlin.Signature([type_of(param.annotation) for param in params], [type_of(definition.returns)])
    module = mirlin.Module()
    with mirlin.FunctionBuilder(module.declare_function(definition.name, signature)) as b:
        translator = Translator(b)
        for param, value in zip(params, b.params, strict=True):
            translator.set(param.arg, value.view(type_of(param.annotation)))
        translator.statements(definition.body)
    jit.load(module)
    return jit.function(definition.name)


def definition_of(function: Callable[..., object]) -> ast.FunctionDef:
    definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    assert isinstance(definition, ast.FunctionDef)
    return definition


def native(function: Callable[..., object]) -> mirlin.Callable:
    """A decorator that compiles a function."""
    return compile_definition(definition_of(function), mirlin.Jit(opt_level=3))


if __name__ == "__main__":
    import array
    from math import sqrt

    @native
    def norm(values: Floats, count: int) -> float:
        total = 0.0
        for i in range(count):
            total += values[i] * values[i]
        return sqrt(total)

    @native
    def collatz(n: int) -> int:
        steps = 0
        while n != 1:
            if n % 2 == 0:
                n //= 2
            else:
                n = 3 * n + 1
            steps += 1
        return steps

    print(norm(array.array("d", [3, 4, 12]), 3), collatz(27))
