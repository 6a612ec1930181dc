import array
import ctypes
import gc
import struct
import subprocess
import sys
import threading
import weakref

import numpy
import pytest
from llvmlite import ir

import mirlin
from mirlin import FunctionBuilder, Module, Shape, Signature, f64, i32, i64, ptr

SCALE = """
define void @scale(ptr %p, i64 %n, double %k) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %at = getelementptr double, ptr %p, i64 %i
  %old = load double, ptr %at
  %new = fmul double %old, %k
  store double %new, ptr %at
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
"""


def answer(number):
    return Module.parse(f"define i32 @answer() {{ ret i32 {number} }}")


@pytest.fixture
def scale(jit):
    jit.load(Module.parse(SCALE))
    return jit.function("scale")


def test_text_may_be_str_or_bytes_and_either_language():
    mir = str(Module.parse(SCALE))
    for text in [
        SCALE,
        SCALE.encode(),
        bytearray(SCALE.encode()),
        "\ufeff" + SCALE.replace("\n", " \r\n"),
        mir,
        mir.encode(),
    ]:
        assert str(Module.parse(text)) == mir


def test_an_llvmlite_module_runs(jit):
    double = ir.DoubleType()
    function = ir.Function(ir.Module(), ir.FunctionType(double, [double.as_pointer(), ir.IntType(32)]), "pick")
    b = ir.IRBuilder(function.append_basic_block())
    picked = b.load(b.gep(function.args[0], [function.args[1]]))
    b.ret(b.call(function.module.declare_intrinsic("llvm.sqrt", [double]), [picked]))
    jit.load(Module.parse(str(function.module)))
    assert jit.function("pick")(numpy.array([4.0, 9.0]), numpy.int32(1)) == 3.0


def test_a_pointer_is_a_buffer_or_an_address(scale):
    values = numpy.ones((2, 2))
    for pointer in [
        values,
        memoryview(values),
        values.ctypes.data,
        numpy.uint64(values.ctypes.data),
        ctypes.c_void_p(values.ctypes.data),
        values.ctypes.data_as(ctypes.POINTER(ctypes.c_double)),
    ]:
        assert scale(pointer, 3, 2) is None
    assert values.tolist() == [[64, 64], [64, 1]]
    single = ctypes.c_double(4)
    scale(single, True, 0.5)
    assert single.value == 2


def test_the_address_is_that_of_the_code(scale):
    values = array.array("d", [1, 2])
    ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64, ctypes.c_double)(scale.address)(
        values.buffer_info()[0], 2, 3
    )
    assert (list(values), scale.name, scale.signature) == ([3, 6], "scale", Signature([ptr, i64, f64], []))


def test_a_read_only_buffer_is_read_and_never_changed(scale, jit):
    frozen = numpy.frombuffer(struct.pack("2d", 1, 2))
    with pytest.raises(ValueError, match="read-only"):
        scale(frozen, 2, 3.0)
    assert frozen.tolist() == [1, 2]
    jit.load(
        Module.parse(
            "declare ptr @strchr(ptr, i32) define ptr @end(ptr %s) { %e = call ptr @strchr(ptr %s, i32 0) ret ptr %e }"
        )
    )
    text = numpy.frombuffer(b"four", dtype="u1")
    assert jit.function("end")(text) - text.ctypes.data == 4


@pytest.mark.parametrize(
    ("args", "error"),
    [
        ((), TypeError),
        ((numpy.ones(1), 1, 1.0, 1), TypeError),
        (("text", 1, 1.0), TypeError),
        (([1.0], 1, 1.0), TypeError),
        ((1.5, 1, 1.0), TypeError),
        ((numpy.ones(1), 1.0, 1.0), TypeError),
        ((numpy.ones(1), 1, "1"), TypeError),
        ((numpy.ones(1), 1 << 64, 1.0), OverflowError),
        ((numpy.ones(4)[::2], 2, 1.0), ValueError),
        ((numpy.ones(1, dtype=">f8"), 1, 1.0), ValueError),
        ((numpy.ones(1, dtype=object), 1, 1.0), ValueError),
        ((None, 1, 1.0), mirlin.Error),
        ((8, 1, 1.0), mirlin.Error),
    ],
)
def test_a_wrong_argument_raises(scale, args, error):
    with pytest.raises(error):
        scale(*args)


def test_structs_and_rare_floats_cross(module, jit):
    target = module.target
    pair = target.aggregate(Shape.structure([Shape.int(i32), Shape.float(f64)]))

    @mirlin.function(module)
    def f(given: pair, half: mirlin.f16, long: target.long_double) -> tuple[pair, mirlin.f16, target.long_double]:
        given.view(mirlin.pointer(i32))[0] += 1
        return given, half * 2, long / 4

    jit.load(module)
    packed, half, long = jit.function("f")(struct.pack("id", 1, 2.5), 0.75, 3)
    assert (struct.unpack("id", packed), half, long) == ((2, 2.5), 1.5, 0.75)
    with pytest.raises(ValueError, match="16 bytes, not 3"):
        jit.function("f")(b"abc", 0, 0)


def test_traps_and_faults_raise_and_calls_go_on(module, jit):
    @mirlin.function(module)
    def divide(b: FunctionBuilder, x: int, y: int) -> int:
        b.set_source_location(12)
        return x // y

    @mirlin.function(module)
    def unchecked(b: FunctionBuilder, x: int, y: int) -> int:
        return b.sdiv(x, y)

    @mirlin.function(module)
    def endless(b: FunctionBuilder, x: int) -> int:
        return b.function(x + 1) ^ b.opaque(x)

    jit.load(module)
    seen = []

    def attempt():
        for name, args in [("divide", (1, 0)), ("unchecked", (1, 0)), ("endless", (0,))] * 2:
            with pytest.raises(mirlin.Error) as caught:
                jit.function(name)(*args)
            seen.append(caught.value.trap and (caught.value.trap.code, caught.value.trap.location))
        seen.append(jit.function("divide")(-7, 2))

    attempt()
    thread = threading.Thread(target=attempt)
    thread.start()
    thread.join()
    assert seen == [*[(mirlin.DIVISION_BY_ZERO, 12), None, None] * 2, -4] * 2


def test_a_fault_elsewhere_still_ends_the_process():
    program = """import ctypes, mirlin
jit = mirlin.Jit()
jit.load(mirlin.Module.parse("define void @f() { ret void }"))
jit.function("f")()
ctypes.string_at(8)"""
    for flags in [[], ["-X", "faulthandler"]]:
        ended = subprocess.run([sys.executable, *flags, "-c", program], capture_output=True, check=False)
        if sys.platform == "win32":
            # ctypes has a handler of its own.
            assert b"OSError: exception: access violation" in ended.stderr
            continue
        assert ended.returncode == -11
        assert (b"Segmentation fault" in ended.stderr) == bool(flags)


def test_a_callable_keeps_its_code_alive():
    jit = mirlin.Jit()
    loaded = jit.load(answer(42))
    function = jit.function("answer")
    with pytest.raises(mirlin.Error, match="a callable leads to its 'answer'"):
        jit.free(loaded)
    del jit
    gc.collect()
    for number in range(50):
        mirlin.Jit().load(answer(number))
    assert function() == 42


def test_a_callable_follows_a_redefinition_unless_it_is_one_modules_own(jit):
    jit.set_redefinable(True)
    old = jit.load(answer(1))
    current, own = jit.function("answer"), jit.function("answer", module=old)
    new = jit.load(answer(2))
    assert (current(), own()) == (2, 1)
    for held in (old, new):
        with pytest.raises(mirlin.Error):
            jit.free(held)
    del own
    jit.free(old)
    assert current() == 2
    del current
    jit.free(new)


def test_lazy_functions_and_code_that_was_compiled_apart(jit):
    compiler = mirlin.Compiler(verify=True)
    compiled = compiler.compile_for_jit(answer(1))
    assert list(compiled.functions) == ["answer"]
    jit.set_lazy(True)
    for number, load in enumerate([lambda: jit.load(answer(0)), lambda: jit.load_compiled(compiled)]):
        loaded = load()
        assert jit.function("answer")() == number
        jit.free(loaded)
    if sys.platform != "linux":
        with pytest.raises(mirlin.Error, match="cannot load an object"):
            jit.load_object(compiler.compile(answer(2)))
        return
    loaded = jit.load_object(compiler.compile(answer(2)))
    with pytest.raises(mirlin.Error, match="signature"):
        jit.function("answer")
    function = jit.function("answer", signature=Signature([], [i32]))
    with pytest.raises(mirlin.Error):
        jit.free(loaded)
    assert function() == 2


USES_HOST = """@data = external global i64  declare i64 @host(i64)
define i64 @f() { %d = load i64, ptr @data  %r = call i64 @host(i64 %d)  ret i64 %r }"""


def test_the_hosts_symbols_are_kept_alive(jit):
    callback = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)(lambda x: x + 1)
    alive = weakref.ref(callback)
    jit.define_symbol("host", callback)
    jit.set_resolver({"data": array.array("q", [41])}.get)
    del callback
    jit.load(Module.parse(USES_HOST))
    gc.collect()
    assert alive() is not None
    assert jit.function("f")() == 42


def test_a_resolver_may_raise_but_not_use_its_jit(jit):
    jit.set_resolver(lambda name: 1 // 0)
    with pytest.raises(ZeroDivisionError):
        jit.load(Module.parse(USES_HOST))
    jit.set_resolver(jit.address)
    with pytest.raises(mirlin.Error, match="callback"):
        jit.load(Module.parse(USES_HOST))
    jit.load(answer(1))


@pytest.mark.parametrize("step", ["parse", "compile", "load", "call"])
def test_other_threads_run_meanwhile(step):
    """With so long an interval, the other thread runs only when this one gives up the GIL."""
    text = "".join(SCALE.replace("@scale", f"@f{number}") for number in range(300)) + SCALE
    module, jit, compiler, values = Module.parse(text), mirlin.Jit(), mirlin.Compiler(), numpy.ones(1 << 22)
    loaded = mirlin.Jit()
    loaded.load(Module.parse(SCALE))
    function = loaded.function("scale")
    work = {
        "parse": lambda: Module.parse(text),
        "compile": lambda: compiler.compile(module),
        "load": lambda: jit.free(jit.load(module)),
        "call": lambda: function(values, len(values), 1.0),
    }[step]
    gate, has_run = threading.Lock(), []
    gate.acquire()
    thread = threading.Thread(target=lambda: has_run.append(gate.acquire()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread.start()
        gate.release()
        assert any(work() is not NotImplemented and has_run for _ in range(200))
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def test_threads_share_a_jit(jit):
    results = {}

    def work(number):
        jit.load(Module.parse(f"define i32 @f{number}() {{ ret i32 {number} }}"))
        results[number] = jit.function(f"f{number}")()

    threads = [threading.Thread(target=work, args=[number]) for number in range(16)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {number: number for number in range(16)}
