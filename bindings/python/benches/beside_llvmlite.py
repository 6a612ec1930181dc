"""The tutorial's JIT beside the same JIT on llvmlite: CPU time from the first builder call to a callable.

Each side keeps its engine and its target machine from one function to the next, and starts from the same syntax tree.
"""

import array
import ast
import ctypes
import itertools
import statistics
import time
from collections.abc import Callable
from typing import Any

import llvmlite  # type: ignore[import-untyped]
import llvmlite.binding as llvm  # type: ignore[import-untyped]
from llvmlite import ir

import mirlin
from numeric_jit import compile_definition

INT, FLOAT = ir.IntType(64), ir.DoubleType()
TYPES: dict[str, tuple[Any, Any]] = {
    "int": (INT, ctypes.c_int64),
    "float": (FLOAT, ctypes.c_double),
    "Floats": (FLOAT.as_pointer(), ctypes.c_void_p),
}
ARITHMETIC: dict[type[ast.AST], str] = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div"}
COMPARISONS: dict[type[ast.AST], str] = {ast.Eq: "==", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}

HEADER = "def f(values: Floats, count: int, x: float) -> float:\n"
STEP = """
    for i in range(count):
        y = values[i] * {k}.5 + x
        if y > total:
            total += sqrt(y * y + {k})
        else:
            total -= y / (i + 1)
"""
KERNELS = {
    "a formula": HEADER + "    return (3.0 * x + 2.0) * x + count",
    "a loop": HEADER + "    total = 0.0" + STEP.format(k=1) + "    return total",
    "mandelbrot": HEADER
    + """    a = 0.0
    b = 0.0
    steps = 0
    while steps < count:
        if a * a + b * b > 4.0:
            return steps * 1.0
        c = a * a - b * b + values[0]
        b = 2.0 * a * b + x
        a = c
        steps += 1
    return a""",
    "50 loops": HEADER + "    total = 0.0" + "".join(STEP.format(k=k) for k in range(50)) + "    return total",
}


class LlvmTranslator:
    """As `numeric_jit.Translator`, for what the kernels use. Variables are stack slots, as is usual with LLVM."""

    def __init__(self, function: Any) -> None:
        self.slots = ir.IRBuilder(function.append_basic_block())
        self.b = ir.IRBuilder(function.append_basic_block())
        self.slots.position_before(self.slots.branch(self.b.block))
        self.variables: dict[str, Any] = {}

    def as_float(self, value: Any) -> Any:
        return value if value.type == FLOAT else self.b.sitofp(value, FLOAT)

    def combine(self, how: ast.AST, left: Any, right: Any) -> Any:
        is_float = FLOAT in (left.type, right.type) or isinstance(how, ast.Div)
        if is_float:
            left, right = self.as_float(left), self.as_float(right)
        if type(how) in COMPARISONS:
            return (self.b.fcmp_ordered if is_float else self.b.icmp_signed)(COMPARISONS[type(how)], left, right)
        return getattr(self.b, "f" * is_float + ARITHMETIC[type(how)])(left, right)

    def expression(self, node: ast.expr) -> Any:
        match node:
            case ast.Name(name):
                return self.b.load(self.variables[name])
            case ast.Constant(number):
                return ir.Constant(FLOAT if isinstance(number, float) else INT, number)
            case ast.BinOp(left, how, right) | ast.Compare(left, [how], [right]):
                return self.combine(how, self.expression(left), self.expression(right))
            case ast.Subscript(values, index):
                return self.b.load(self.b.gep(self.expression(values), [self.expression(index)]))
            case ast.Call(ast.Name("sqrt"), [argument]):
                return self.b.call(self.b.module.declare_intrinsic("llvm.sqrt", [FLOAT]), [self.expression(argument)])
        raise SyntaxError(ast.unparse(node))

    def set(self, name: str, value: Any) -> None:
        if name not in self.variables:
            self.variables[name] = self.slots.alloca(value.type)
        self.b.store(value, self.variables[name])

    def loop(self, test: Callable[[], Any], body: list[ast.stmt], counter: str | None = None) -> None:
        start, inner, after = (self.b.append_basic_block() for _ in range(3))
        self.b.branch(start)
        self.b.position_at_end(start)
        self.b.cbranch(test(), inner, after)
        self.b.position_at_end(inner)
        self.statements(body)
        if counter is not None:
            self.set(counter, self.b.add(self.b.load(self.variables[counter]), ir.Constant(INT, 1)))
        self.b.branch(start)
        self.b.position_at_end(after)

    def count(self, name: str, stop: Any, body: list[ast.stmt]) -> None:
        self.set(name, ir.Constant(INT, 0))
        self.loop(lambda: self.b.icmp_signed("<", self.b.load(self.variables[name]), stop), body, name)

    def statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign([ast.Name(name)], value):
                self.set(name, self.expression(value))
            case ast.AugAssign(ast.Name(name) as target, how, value):
                self.set(name, self.combine(how, self.expression(target), self.expression(value)))
            case ast.Return(ast.expr() as value):
                self.b.ret(self.expression(value))
            case ast.If(test, yes, no):
                with self.b.if_else(self.expression(test)) as (then, otherwise):
                    with then:
                        self.statements(yes)
                    with otherwise:
                        self.statements(no)
            case ast.While(test, inner):
                self.loop(lambda: self.expression(test), inner)
            case ast.For(ast.Name(name), ast.Call(_, [stop]), inner):
                self.count(name, self.expression(stop), inner)
            case _:
                raise SyntaxError(ast.unparse(node))

    def statements(self, body: list[ast.stmt]) -> None:
        for node in body:
            self.statement(node)


class LlvmJit:
    """Level 0 has no passes. Level 2 has SROA, which mirlin's variables do not need. Level 3 has LLVM's -O2."""

    def __init__(self, level: int) -> None:
        self.level = level
        self.machine = llvm.Target.from_default_triple().create_target_machine(opt=min(level, 2))
        self.engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), self.machine)
        self.tuning = llvm.create_pipeline_tuning_options(speed_level=2)

    def optimise(self, module: Any) -> None:
        builder = llvm.create_pass_builder(self.machine, self.tuning)
        passes = builder.getModulePassManager() if self.level == 3 else llvm.create_new_module_pass_manager()
        if self.level == 2:
            passes.add_sroa_pass()
        passes.run(module, builder)

    def compile(self, definition: ast.FunctionDef) -> Any:
        params = [TYPES[ast.unparse(param.annotation)] for param in definition.args.args if param.annotation]
        function = ir.Function(ir.Module(), ir.FunctionType(FLOAT, [ty for ty, _ in params]), definition.name)
        translator = LlvmTranslator(function)
        for param, value in zip(definition.args.args, function.args, strict=True):
            translator.set(param.arg, value)
        translator.statements(definition.body)
        module = llvm.parse_assembly(str(function.module))
        if self.level > 0:
            self.optimise(module)
        self.engine.add_module(module)
        self.engine.finalize_object()
        prototype = ctypes.CFUNCTYPE(ctypes.c_double, *(c_type for _, c_type in params))
        return prototype(self.engine.get_function_address(definition.name))


def measure(source: str, level: int) -> tuple[float, float]:
    """The median seconds of mirlin and of llvmlite, which take turns in batches."""
    definition = ast.parse(source).body[0]
    assert isinstance(definition, ast.FunctionDef)
    ours, theirs = mirlin.Jit(opt_level=level), LlvmJit(level)
    compilers: list[Callable[[ast.FunctionDef], Any]] = [lambda tree: compile_definition(tree, ours), theirs.compile]
    values = array.array("d", [0.25, -3, 8, 1])
    times: list[list[float]] = [[], []]
    numbers = itertools.count()
    for _ in range(5):
        results = []
        for compiler, own in zip(compilers, times, strict=True):
            for _ in range(3 if len(source) > 2000 else 20):
                definition.name = f"f{next(numbers)}"
                start = time.process_time()
                function = compiler(definition)
                own.append(time.process_time() - start)
            results.append(function(values.buffer_info()[0], len(values), 0.5))
        assert results[0] == results[1], results
    return statistics.median(times[0]), statistics.median(times[1])


def main() -> None:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    print(f"llvmlite {llvmlite.__version__}, LLVM {llvm.llvm_version_info[0]}\n")
    print("| Function | Level | mirlin, µs | llvmlite, µs | Ratio |\n|---|---|---|---|---|")
    for (name, source), level in itertools.product(KERNELS.items(), [0, 2, 3]):
        ours, theirs = measure(source, level)
        print(f"| {name} | {level} | {ours * 1e6:,.0f} | {theirs * 1e6:,.0f} | {theirs / ours:.1f}x |")


if __name__ == "__main__":
    main()
