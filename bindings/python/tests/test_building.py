import itertools
import math
import operator
from typing import Annotated

import numpy
import pytest

import mirlin
from mirlin import FunctionBuilder, Signature, Value, boolean, f32, f64, i8, i32, i64, ptr, u8, u32, u64

BINARY = ["add", "sub", "mul", "floordiv", "mod", "and_", "or_", "xor", "lt", "le", "gt", "ge", "eq", "ne"]


def wrapped(number, ty):
    if isinstance(number, bool):
        return number
    number %= 1 << ty.bits
    return number - (1 << ty.bits) if ty.is_signed and number >> (ty.bits - 1) else number


def build(module, name, params, results, body):
    with FunctionBuilder(module.declare_function(name, Signature(params, results))) as b:
        b.ret(body(*b.params))


@pytest.mark.parametrize("ty", [i8, u8, i32, u32, i64, u64, mirlin.i128, mirlin.u128], ids=repr)
def test_integer_operators_mean_what_pythons_do(module, jit, ty):
    for name in BINARY:
        build(module, name, [ty, ty], [boolean if name in BINARY[8:] else ty], getattr(operator, name))
    build(module, "shifts", [ty], [ty], lambda x: (x >> 2) ^ (x << 3) ^ (5 - abs(~x)) ^ -x)
    jit.load(module)
    numbers = [wrapped(n, ty) for n in [1, 2, 7, -2, -7, (1 << ty.bits - 1) - 1]]
    for name, x, y in itertools.product(BINARY, [0, *numbers], numbers):
        assert jit.function(name)(x, y) == wrapped(getattr(operator, name)(x, y), ty), (name, x, y)
    for x in numbers:
        assert jit.function("shifts")(x) == wrapped((x >> 2) ^ (x << 3) ^ (5 - abs(wrapped(~x, ty))) ^ -x, ty)


def test_float_operators_and_conversions(module, jit):
    @mirlin.function(module)
    def f(x: float, n: Annotated[Value, i32]) -> tuple[f64, bool, bool, i8, f32, u64]:
        y = numpy.float64(2) * abs(-x) ** 2 / 4 + n.to(f64)
        return y, x != x, x <= x, y.to(i8), x.to(f32), x.view(u64)

    jit.load(module)
    assert jit.function("f")(3, -1) == (3.5, False, True, 3, 3.0, 0x4008 << 48)
    assert jit.function("f")(100.0, 0)[3] == 127
    assert jit.function("f")(math.nan, 0)[1:4] == (True, False, 0)


def test_the_results_of_methods_know_their_types(module):
    pair = module.declare_function("pair", Signature([], [u32, f32]))
    b = FunctionBuilder(module.declare_function("f", Signature([ptr, f64, u8], [])))
    p, x, byte = b.params
    made = [
        *b.call(pair, []),
        b.load(f32, p),
        b.select(byte > 1, x, x),
        b.atomic_add(p, byte),
        *b.uadd_overflow(byte, byte),
        b.splat(2, x),
        b.reduce_fmax_num(b.splat(2, x)),
        b.f32(1),
        *b.unmerge(u32, x),
        p.view(mirlin.pointer(u8)) + 1,
    ]
    expected = [u32, f32, f32, f64, u8, u8, boolean, f64.vector(2), f64, f32, u32, u32, mirlin.pointer(u8)]
    assert [value.type for value in made] == expected


@pytest.mark.parametrize("bounds", [(0, 10, 1), (10, 0, -1), (3, 3, 1), (9, 2, 2), (100, 127, 20), (-100, -128, -20)])
def test_for_range_has_the_numbers_of_range(module, jit, bounds):
    @mirlin.function(module)
    def f(b: FunctionBuilder, start: i8, stop: i8) -> int:
        total = b.variable("total", i64)
        total.value = 0
        with mirlin.for_range(start, stop, bounds[2]) as i:
            total.value += i.to(i64) + 1000
        return total.value

    jit.load(module)
    assert jit.function("f")(*bounds[:2]) == sum(i + 1000 for i in range(*bounds))


def test_functions_call_each_other_and_themselves(module, jit):
    @mirlin.function(module, linkage=mirlin.Linkage.INTERNAL)
    def power(b: FunctionBuilder, x: float, n: int) -> float:
        with mirlin.if_else(n == 0) as (then, otherwise):
            with then:
                b.ret(1)
            with otherwise:
                b.ret(x * b.function(x, n - 1))

    @mirlin.function(module, name="cube it")
    def cube(x: float) -> float:
        return power(x, 3)

    jit.load(module)
    assert jit.function("cube it")(2) == 8.0
    assert module.find_function("cube it") == cube


def test_vectors_have_lanes(module, jit):
    @mirlin.function(module)
    def f(v: f32.vector(4), u: u8.vector(16)) -> tuple[f32.vector(4), u8]:
        return v * 2 + 1, (u >> 1)[3]

    jit.load(module)
    assert jit.function("f")([1, 2, 3, 4], range(240, 256)) == ((3.0, 5.0, 7.0, 9.0), 121)


@pytest.mark.parametrize("target", mirlin.Target.all(), ids=lambda target: target.triple)
def test_one_pointer_type_serves_every_target(target):
    module = mirlin.Module(target)
    table = module.anonymous_data(
        mirlin.Data.constant(8).address(module.string(b"one"), 0).address(module.string(b"two"), 0)
    )

    @mirlin.function(module)
    def second(b: FunctionBuilder) -> u8:
        rows = b.address_of(table).view(mirlin.pointer(ptr))
        return rows[1].view(mirlin.pointer(u8))[2]

    def second_of(rows: mirlin.pointer(ptr)) -> ptr:
        return rows[1]

    mirlin.function(module)(second_of)
    assert mirlin.Interpreter(module).call("second") == ord("o")
    assert b"second_of" in mirlin.Compiler(verify=True).compile(module)


def test_the_interpreter_reports_poison_and_undefined_behaviour(module):
    build(module, "shift", [u8, u8], [u8], operator.lshift)
    build(module, "divide", [i32, i32], [i32], operator.floordiv)
    build(module, "half", [f32], [f32], lambda x: x / 2)
    interpreter = mirlin.Interpreter(module)
    assert [interpreter.call("shift", 1, amount) for amount in (7, 8)] == [128, None]
    assert interpreter.call("half", 3) == 1.5
    with pytest.raises(mirlin.Error) as caught:
        interpreter.call("divide", 1, 0)
    assert (caught.value.kind, caught.value.trap.code) == (mirlin.ErrorKind.RUN, mirlin.DIVISION_BY_ZERO)
