import ast
import contextlib
import random
from pathlib import Path

import pytest

import mirlin
from mirlin import ErrorKind, FunctionBuilder, Module, Signature, f64, i32, i64, ptr, u32


@pytest.mark.parametrize(
    ("attempt", "kind"),
    [
        (lambda: Module.parse("define void @f( {"), ErrorKind.PARSE),
        (lambda: Module.parse(b"BC\xc0\xde"), ErrorKind.PARSE),
        (lambda: Module.parse("define void @f() safestack { ret void }"), ErrorKind.UNSUPPORTED),
        (lambda: mirlin.Jit(start_after="nothing"), ErrorKind.INVALID),
        (lambda: mirlin.Jit().function("nothing"), ErrorKind.SYMBOL),
        (lambda: mirlin.Jit().load(Module(mirlin.Target.from_triple("mips-linux-gnu"))), ErrorKind.UNSUPPORTED),
        (lambda: mirlin.Jit().free(mirlin.Jit().load(Module())), ErrorKind.INVALID),
        (lambda: Module().mark_used(Module().string(b"text")), ErrorKind.INVALID),
        (lambda: Module().declare_data("a\0b"), ErrorKind.INVALID),
    ],
)
def test_a_refusal_is_an_error_with_a_kind(attempt, kind):
    with pytest.raises(mirlin.Error) as caught:
        attempt()
    assert caught.value.kind == kind


def test_an_error_has_its_place():
    with pytest.raises(mirlin.Error, match=r"^kernel\.ll:2:3: ") as caught:
        Module.parse("define void @f() {\n  nothing\n}", name="kernel.ll")
    assert (caught.value.line, caught.value.column) == (2, 3)


@pytest.mark.parametrize(
    ("attempt", "error"),
    [
        (lambda: Module.parse(7), TypeError),
        (lambda: mirlin.Jit(level=2), TypeError),
        (lambda: mirlin.Jit(opt_level=7), ValueError),
        (lambda: mirlin.Jit(opt_level="2"), TypeError),
        (lambda: mirlin.Jit().load("text"), TypeError),
        (lambda: mirlin.Value(), TypeError),
        (lambda: mirlin.Type.signed(0), ValueError),
        (lambda: mirlin.function(print), TypeError),
        (lambda: mirlin.function(Module())(lambda x: x), TypeError),
    ],
)
def test_a_wrong_argument_raises_what_python_would(attempt, error):
    with pytest.raises(error):
        attempt()


@pytest.mark.parametrize(
    "use",
    [
        lambda n, u, x, p: n + x,
        lambda n, u, x, p: n < u,
        lambda n, u, x, p: n + n.to(i64),
        lambda n, u, x, p: n / n,
        lambda n, u, x, p: n + 0.5,
        lambda n, u, x, p: x & x,
        lambda n, u, x, p: p[0],
        lambda n, u, x, p: p + x,
        lambda n, u, x, p: n and n,
        lambda n, u, x, p: list(p.view(mirlin.pointer(f64))),
        lambda n, u, x, p: n.builder.ret(n),
    ],
)
def test_a_wrong_operand_raises_at_once(module, use):
    b = FunctionBuilder(module.declare_function("f", Signature([i32, u32, f64, ptr], [])))
    with pytest.raises(TypeError):
        use(*b.params)


def test_a_builder_is_used_once(module):
    with FunctionBuilder(module.declare_function("f", Signature([i32], []))) as b:
        x = b.param(0)
        b.ret()
    assert str(b) == module.function_text("f")
    for attempt in [lambda: x + 1, b.new_block, lambda: module.define_function(b)]:
        with pytest.raises(mirlin.Error, match="defined already"):
            attempt()


@pytest.mark.parametrize("seed", range(4))
def test_random_calls_raise_or_work_but_are_never_a_bug(seed):
    """Each method of the builder and the module gets arguments of the right kinds, with no regard for their sense."""
    chance = random.Random(seed)
    annotations = stub_annotations()
    compiled = 0
    for _ in range(1500):
        module = Module(chance.choice(mirlin.Target.all()))
        types = [mirlin.boolean, mirlin.i8, i32, i64, f64, mirlin.f16, ptr, i32.vector(4), mirlin.Type.signed(200)]
        function = module.declare_function("f", Signature(types, []))
        b = FunctionBuilder(function)
        pools = {
            "Value": [*b.params, b.stack_object(16, 8)],
            "Type": types,
            "Block": [b.current_block],
            "Function": [function, module.declare_function("g", Signature([], []))],
            "Symbol": [function.symbol, module.declare_label(), module.string(b"text"), module.declare_data("d")],
            "Signature": [function.signature, Signature([], [])],
            "Data": [mirlin.Data.variable(4).zeros(4)],
            "Access": [mirlin.Access.natural(), mirlin.Access.aligned(1).trapping(1), mirlin.Access.aligned(3)],
            "Opcode": [module.target.opcode(name) for name in ["COPY", "G_ADD", "G_BR", "G_LOAD", "UNWIND", "G_PHI"]],
            "builtins.int": [0, 1, 4, 255, -1, 1 << 31],
            "builtins.float": [0.5],
            "builtins.bytes": [b"", b"abc"],
            "str": ["", "f", "G_ADD"],
            "bool": [False, True],
            "None": [None],
        }
        pools["_OperandLike"] = [*pools["Value"], *pools["Block"], *pools["Symbol"], 7]
        with contextlib.suppress(OverflowError, TypeError, LookupError), no_bug():
            for _ in range(chance.randint(1, 3)):
                owner = chance.choice([b, b, b, module])
                name, params = chance.choice(annotations[type(owner).__name__])
                result = getattr(owner, name)(*(made_up(param, pools, chance) for param in params))
                pools.setdefault(type(result).__name__, []).append(result)
            if not b.is_ended:
                b.ret()
        with no_bug():
            str(b)
            module.define_function(b)
            mirlin.Compiler(opt_level=chance.choice([0, 2, 3]), verify=True).compile(module)
            compiled += 1
    assert compiled > 200


@contextlib.contextmanager
def no_bug():
    try:
        yield
    except mirlin.Error as error:
        if error.kind == ErrorKind.BUG:
            raise


def stub_annotations():
    stubs = ast.parse(Path(mirlin.__file__).with_name("_core.pyi").read_text())
    return {
        owner.name: [
            (method.name, [arg.annotation for arg in method.args.args[1:]])
            for method in owner.body
            if isinstance(method, ast.FunctionDef) and not method.decorator_list and not method.name.startswith("_")
        ]
        for owner in stubs.body
        if isinstance(owner, ast.ClassDef)
    }


def made_up(annotation, pools, chance):
    match annotation:
        case ast.BinOp(left, _, right):
            return made_up(chance.choice([left, right]), pools, chance)
        case ast.Subscript(ast.Name("tuple"), ast.Tuple(parts)):
            return tuple(made_up(part, pools, chance) for part in parts)
        case ast.Subscript(_, entry):
            return [made_up(entry, pools, chance) for _ in range(chance.randint(0, 3))]
    name = ast.unparse(annotation)
    kind = getattr(mirlin, name, None)
    variants = [value for value in vars(kind).values() if isinstance(value, kind)] if kind else []
    return chance.choice(variants or pools[name])
