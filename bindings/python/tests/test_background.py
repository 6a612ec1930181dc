"""What people who build MIR from Python could not do with LLVM."""

import subprocess
import sys
import threading

import pytest

import mirlin
from mirlin import FunctionBuilder, Operand, Signature, i32, i64

X86_64 = mirlin.Target.from_triple("x86_64-linux-gnu")
runs_system_v = pytest.mark.skipif(mirlin.Target.host() != X86_64, reason="it runs code for x86-64 Linux")
needs_tools = pytest.mark.skipif(sys.platform != "linux", reason="it needs Debian's tools")


def selected_add(target):
    """a + b in the target's own instructions."""
    op, reg = mirlin.Names(target.opcode), mirlin.Names(target.register)
    if target == X86_64:
        kind, add, inputs, result, back = "gr32", op.ADD32rr, [reg.edi, reg.esi], reg.eax, [op.RET, 0]
    else:
        kind, add, inputs, result, back = "gpr32", op.ADDWrr, [reg.w0, reg.w1], reg.w0, [op.RET_ReallyLR]
    module = mirlin.Module(target)
    with FunctionBuilder.raw(module.declare_function("add", Signature([i32, i32], [i32]))) as b:
        x, y, total = (b.new_value_in(target.register_class(kind)) for _ in range(3))
        b.instruction(op.COPY, [x], [inputs[0]])
        b.instruction(op.COPY, [y], [inputs[1]])
        b.instruction(add, [total], [x, y])
        b.instruction(op.COPY, [result], [total])
        b.instruction(back[0], [], [*back[1:], Operand.implicit_use(result)])
        b.set_property(mirlin.Property.SELECTED, True)
    return module


def generic_max(target=None):
    module = mirlin.Module(target)
    with FunctionBuilder(module.declare_function("larger", Signature([i32, i32], [i32]))) as b:
        x, y = b.params
        entry, other, join = b.current_block, b.new_block(), b.new_block()
        b.branch(b.icmp(mirlin.IntPredicate.SGT, x, y), join, other)
        with other:
            b.jump(join)
        with join:
            merged = b.phi(i32)
            b.add_incoming(merged, x, entry)
            b.add_incoming(merged, y, other)
            b.ret(merged)
    return module


def test_generic_mir_is_built_by_hand_and_runs():
    module = generic_max()
    assert "G_PHI" in str(module)
    jit = mirlin.Jit(start_before="legalizer", verify=True)
    jit.load(module)
    assert [jit.function("larger")(*pair) for pair in [(3, 9), (9, 3), (-1, -2)]] == [9, 9, -1]


@runs_system_v
def test_generic_mir_in_llvms_style_takes_its_own_registers():
    op, reg = mirlin.Names(X86_64.opcode), mirlin.Names(X86_64.register)
    module = mirlin.Module(X86_64)
    with FunctionBuilder.raw(module.declare_function("triple", Signature([i64], [i64]))) as b:
        x = b.new_value(i64)
        b.instruction(op.COPY, [x], [reg.rdi])
        b.instruction(op.COPY, [reg.rax], [x * 3])
        b.instruction(op.RET, [], [0, Operand.implicit_use(reg.rax)])
    jit = mirlin.Jit(start_before="legalizer", verify=True)
    jit.load(module)
    assert jit.function("triple")(14) == 42


@runs_system_v
def test_selected_mir_is_built_by_hand_and_runs():
    jit = mirlin.Jit(start_after="finalize-isel", verify=True)
    jit.load(selected_add(X86_64))
    assert jit.function("add")(40, 2) == 42


@needs_tools
def test_selected_mir_for_another_target_is_linked_and_runs(tmp_path):
    target = mirlin.Target.from_triple("aarch64-linux-gnu")
    main = "declare i32 @add(i32, i32)  define i32 @main() { %r = call i32 @add(i32 40, i32 2)  ret i32 %r }"
    objects = [
        mirlin.Compiler(start_after="finalize-isel", verify=True).compile(selected_add(target)),
        mirlin.Compiler(verify=True).compile_text(main, target=target),
    ]
    program = tmp_path / "program"
    program.write_bytes(mirlin.Linker(target).arg("-static").link(objects))
    program.chmod(0o700)
    assert subprocess.run(["qemu-aarch64", program], check=False).returncode == 42


@runs_system_v
def test_a_selection_failure_is_an_exception_and_all_stays_usable():
    op, reg = mirlin.Names(X86_64.opcode), mirlin.Names(X86_64.register)
    module = generic_max()
    with FunctionBuilder.raw(module.declare_function("odd", Signature([], []))) as b:
        x = b.new_value(mirlin.f64)
        b.instruction(op.COPY, [x], [reg.xmm0])
        b.instruction(op.COPY, [reg.xmm0], [b.fsin(x)])
        b.instruction(op.RET, [], [0, Operand.implicit_use(reg.xmm0)])
    jit = mirlin.Jit(start_after="legalizer", verify=True)
    module.remove_function("larger")
    with pytest.raises(mirlin.Error) as caught:
        jit.load(module)
    error = caught.value
    assert (error.kind, error.pass_name, error.function) == (mirlin.ErrorKind.UNSUPPORTED, "instruction-select", "odd")
    assert "G_FSIN" in error.instruction
    jit.load(selected_add(X86_64))
    assert jit.function("add")(1, 2) == 3


def test_two_threads_use_different_start_points_at_once():
    routes = {
        "generic": (generic_max(), mirlin.Compiler(start_before="legalizer", stop_after="regbankselect")),
        "selected": (selected_add(X86_64), mirlin.Compiler(start_after="finalize-isel", stop_after="regalloc")),
    }
    expected = {name: compiler.compile(module) for name, (module, compiler) in routes.items()}
    assert b"G_ICMP" in expected["generic"]
    assert b"noVRegs: true" in expected["selected"]
    together = threading.Barrier(2, timeout=60)
    seen = {name: set() for name in routes}

    def work(name):
        module, compiler = routes[name]
        for _ in range(200):
            together.wait()
            seen[name].add(compiler.compile(module))

    threads = [threading.Thread(target=work, args=[name]) for name in routes]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert seen == {name: {text} for name, text in expected.items()}


def count_to_three(module):
    """The loop whose exit value was once lost to an id that two definitions had."""
    with FunctionBuilder(module.declare_function("count", Signature([], [i64]))) as b:
        counter = b.variable("counter", i64)
        counter.value = 0
        with mirlin.loop(b) as loop:
            counter.value += 1
            with mirlin.when(counter.value == 3):
                loop.break_()
        b.ret(counter.value)
        assert "G_PHI" not in str(b)


def test_edge_copies_become_phis(module, jit):
    count_to_three(module)
    assert module.function_text("count").count("G_PHI") == 1
    trace = module.trace_phis("count").splitlines()
    assert trace[0].startswith("count: in %bb.1, PHI") and trace[0].endswith("merges %counter")
    assert [line.split(":")[0] for line in trace[1:]] == ["  from %bb.0", "  from %bb.4"]
    jit.load(module)
    assert jit.function("count")() == mirlin.Interpreter(module).call("count") == 3


def test_the_trace_can_be_printed_as_the_code_is_compiled(module, capfd):
    count_to_three(module)
    mirlin.Compiler(trace_phi=True).compile(module)
    assert capfd.readouterr().err == module.trace_phis("count")


def test_a_read_before_any_copy_is_refused_with_its_path(module):
    with pytest.raises(mirlin.Error, match=r"%merged is read before it is written, on the path %bb.0 -> %bb.2"):

        @mirlin.function(module)
        def f(b: FunctionBuilder, x: int) -> int:
            merged = b.variable("merged", i64)
            with mirlin.when(x):
                merged.value = 1
            return merged.value


def test_an_id_from_another_builder_is_refused(module):
    first, second = (FunctionBuilder(module.declare_function(name, Signature([i64], [i64]))) for name in "fg")
    with pytest.raises(mirlin.Error, match=r"%0 of another builder.*\nnote: it was made by a builder of 'f'"):
        second.ret(first.param(0))
    with pytest.raises(mirlin.Error):
        module.define_function(second)


def test_an_id_that_two_instructions_define_is_refused(module):
    op = mirlin.Names(module.target.opcode)
    b = FunctionBuilder(module.declare_function("f", Signature([], [i64])))
    start, exit_block = b.constant(i64, 0), b.new_block()
    last = start + 3
    b.jump(exit_block)
    entry = b.current_block
    with exit_block:
        b.instruction(op.G_PHI, [start], [last, entry])
        b.ret(start)
    with pytest.raises(mirlin.Error) as caught:
        module.define_function(b)
    assert "G_PHI" in str(caught.value) and "G_CONSTANT" in str(caught.value)
    assert str(b) == caught.value.function_text


@needs_tools
def test_debug_information_says_where_a_variable_is(module, tmp_path):
    info = module.debug_info
    file = info.file("sum.src", ".")
    number = info.basic_type("int", 8, mirlin.Encoding.SIGNED)
    scope = info.function("f", file, 1, number)
    total = info.variable(scope, "total", 2, number)

    @mirlin.function(module)
    def f(b: FunctionBuilder, x: int) -> int:
        b.set_debug_function(scope)
        b.set_debug_location(info.location(scope, 2, 1))
        home, assignment = b.stack_object(8, 8), b.new_assignment()
        b.store(x, home)
        b.tag_store(assignment)
        b.debug_assign(total, x, assignment, home)
        b.set_debug_location(info.location(scope, 3, 1))
        doubled = x * 2
        b.debug_assign(total, doubled, b.new_assignment(), home)
        return doubled

    report = str(module.variable_locations("f"))
    assert report.index("total: memory") < report.index("total: value")
    path = tmp_path / "f.o"
    path.write_bytes(mirlin.Compiler(verify=True).compile(module))
    assert '"total"' in subprocess.check_output(["llvm-dwarfdump-22", path], text=True)


def test_the_page_shows_each_pass():
    view = mirlin.PassView()
    mirlin.Compiler(view_passes=view).compile(generic_max())
    assert all(f'title="{name}"' in str(view) for name in ["larger", "legalizer", "regalloc"])
