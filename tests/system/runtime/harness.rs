//! Building a program of numbered cases, and running it in every way.

use super::in_process;
use mirlin::*;
use std::path::PathBuf;
use std::sync::LazyLock;
use support::*;

/// Where the stack limit is in the context that `entry` is given.
pub const LIMIT_OFFSET: i32 = 70000;

/// `driver.c`, for each machine.
pub static DRIVERS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let compile = |machine: &Machine| {
        let object = temporary_folder().join(format!("{}-{}.o", env!("CARGO_CRATE_NAME"), machine.triple));
        let mut gcc = if machine.is_linux() { tool(machine.gcc) } else { machine.cc() };
        // The signals of code for macOS are Linux's here.
        gcc.args(["-c", "-O1", "-Wall", "-Werror", "-fexceptions", "-U__APPLE__", "-I"])
            .arg(in_repository("include"));
        run(gcc.arg(in_repository("tests/system/runtime/driver.c")).arg("-o").arg(&object));
        object
    };
    MACHINES.iter().chain(OTHER_SYSTEMS).map(compile).collect()
});

pub fn pointer(module: &Module) -> Param {
    Param::int(module.target().pointer())
}

pub fn declare(module: &mut Module, name: &str, signature: Signature) -> FunctionId {
    module.declare_function(name, signature, Linkage::Internal).unwrap()
}

pub fn define(module: &mut Module, id: &FunctionId, body: impl FnOnce(&mut FunctionBuilder)) {
    let mut b = FunctionBuilder::new(id);
    body(&mut b);
    module.define_function(b).unwrap();
}

/// Defines `entry(context, which)`. `case` ends the block for each value of `which`.
pub fn define_entry(module: &mut Module, count: usize, mut case: impl FnMut(&mut FunctionBuilder, usize)) {
    let signature = Signature::new([pointer(module), Param::I32], [Param::I64]);
    let id = module.declare_function("entry", signature, Linkage::External).unwrap();
    define(module, &id, |b| {
        let blocks: Vec<_> = (0..count as i128).map(|number| (number, b.new_block())).collect();
        let which = b.param(1);
        b.switch(which, &blocks[1..], blocks[0].1);
        for (number, block) in blocks {
            b.switch_to(block);
            case(b, number as usize);
        }
    });
}

/// Folds `value`, of any scalar type, into a 64-bit hash.
pub fn mix(b: &mut FunctionBuilder, hash: Value, value: Value) -> Value {
    let value = match b.type_of(value).bits() {
        64 => value,
        ..64 => b.zext(Type::S64, value),
        _ => {
            let halves = b.unmerge(Type::S64, value);
            b.sub(halves[0], halves[1])
        }
    };
    let (five, hash) = (b.int(Type::S32, 5), b.add(hash, value));
    let turned = b.rotl(hash, five);
    b.add(turned, hash)
}

pub fn outcome_of_trap(trap: Trap) -> String {
    format!("trap {} at {}", trap.code, trap.location)
}

/// The outcome of each case. The limit is null, so the stack is as large as the interpreter's.
pub fn interpreted(module: &Module, count: usize) -> Vec<String> {
    let mut module = module.clone();
    let context = module.declare_data("context", Linkage::Internal).unwrap();
    module.define_data(context, Data::variable(8).zeros(LIMIT_OFFSET as u64 + 8)).unwrap();
    let signature = Signature::new([], [pointer(&module)]);
    let id = declare(&mut module, "find_context", signature);
    define(&mut module, &id, |b| {
        let address = b.address_of(context);
        b.ret(&[address]);
    });
    let mut interpreter = Interpreter::new(&module).unwrap();
    let context = interpreter.call("find_context", &[]).unwrap()[0].unwrap();
    let outcome = |which: usize| match interpreter.call("entry", &[context, which as u128]) {
        Ok(results) => (results[0].unwrap() as i64).to_string(),
        Err(error) => outcome_of_trap(error.trap().unwrap_or_else(|| panic!("{error}"))),
    };
    (0..count).map(outcome).collect()
}

pub fn compile(module: &Module, options: &Options, format: Format) -> Vec<u8> {
    Compiler::new(options.clone()).unwrap().compile(module, format).unwrap()
}

/// Runs a program as an object at each level, through the assembler, and in the JIT.
pub fn check_everywhere(program: impl Fn(Target) -> Module, expected: &[String]) {
    check_linked(&program, expected);
    let module = program(Target::host().unwrap());
    for (level, lazy) in OPT_LEVELS.into_iter().zip([false, true, false]) {
        assert_eq!(in_process::outcomes(&module, level, lazy, expected.len()), expected, "JIT {level:?}");
    }
}

/// Without the JIT, whose cases each have a process of their own, and so cannot share data.
pub fn check_linked(program: impl Fn(Target) -> Module, expected: &[String]) {
    let folder = scratch();
    let [text, object] = ["out.s", "out.o"].map(|name| folder.path().join(name));
    for (machine, driver) in MACHINES.iter().chain(OTHER_SYSTEMS).zip(DRIVERS.iter()) {
        let module = program(machine.target());
        let check = |route: &str, flags: &[&str]| {
            let output = run(machine.link(&[&object, driver], flags).arg(expected.len().to_string()));
            assert_eq!(output.lines().collect::<Vec<_>>(), expected, "{} {route}", machine.triple);
        };
        for level in
            OPT_LEVELS.into_iter().filter(|&level| machine.is_linux() || is_full() || level == OptLevel::O0)
        {
            std::fs::write(&object, compile(&module, &checked(level), Format::Object)).unwrap();
            check(&format!("{level:?}"), &[]);
        }
        let mut options = checked(OptLevel::O2);
        (options.relocation_model, options.function_sections) = (RelocationModel::Static, true);
        std::fs::write(&text, compile(&module, &options, Format::Assembly)).unwrap();
        machine.assemble(&text, &object);
        check("as assembly", &["-no-pie", "-Wl,--gc-sections"]);
    }
}

/// The text after each pass must give the object of an unbroken run.
pub fn check_resuming(program: impl Fn(Target) -> Module) {
    for machine in MACHINES.iter().chain(OTHER_SYSTEMS) {
        let (module, options) = (program(machine.target()), checked(OptLevel::O2));
        let whole = compile(&module, &options, Format::Object);
        for pass in
            ["irtranslator", "stack-maps", "legalizer", "instruction-select", "regalloc", "prologepilog"]
        {
            let (mut first, mut rest) = (options.clone(), options.clone());
            (first.stop_after, rest.start_after) = (Some(pass.into()), Some(pass.into()));
            let text = String::from_utf8(compile(&module, &first, Format::Mir)).unwrap();
            let resumed = Module::parse(&Text::mir("stopped.mir", &text)).unwrap();
            assert!(compile(&resumed, &rest, Format::Object) == whole, "{} after {pass}", machine.triple);
        }
    }
}

#[test]
pub fn the_verifier_names_each_misuse() {
    let cases = [
        ("signature: 'tailcc (i32, ...) -> ()'", "G_RETURN", "cannot be variadic"),
        ("signature: 'tailcc () -> ()'", "musttail G_CALL @g, () -> (); G_RETURN", "that both have it"),
        ("signature: '() -> ()'", "musttail G_CALL @g, tailcc () -> (); G_RETURN", "that both have it"),
        (
            "signature: 'tailcc () -> ()'",
            "musttail G_CALL @g, tailcc () -> (); UNREACHABLE",
            "returned at once",
        ),
        ("", "G_TRAP 256; UNREACHABLE", "a code from 0 to 255"),
        ("", "%0:_(p0) = G_GET_CONTEXT; UNREACHABLE", "not reserved"),
        ("stackLimit: { loads: [ 0 ], trap: 1 }", "UNREACHABLE", "not reserved"),
        ("signature: '(double) -> ()'\nstackLimit: { parameter: 0, trap: 1 }", "G_RETURN", "parameter 0"),
        ("", "%0:_(p0) = G_IMPLICIT_DEF; G_REFERENCE %0; UNREACHABLE", "no stack maps"),
        (
            "frameInfo: { stackMaps: true }",
            "%0:_(s32) = G_IMPLICIT_DEF; G_REFERENCE %0; UNREACHABLE",
            "as wide as one",
        ),
        ("", "STACK_MAP; UNREACHABLE", "directly before a G_CALL"),
        ("", "STACK_MAP 3; G_CALL @g, () -> (); UNREACHABLE", "expected stack objects"),
        ("", "RET 0, pops(16)", "only a tail call"),
        ("", "CALL64pcrel32 @g, csr_64, stack-map(); RET 0", "that has stack maps"),
        (
            "",
            "%0:_(p0) = G_IMPLICIT_DEF; %1:_(s8) = G_IMPLICIT_DEF; G_MEMSET %0, %1, %1, 0 :: (store trap(1) (s8)); UNREACHABLE",
            "a block move",
        ),
    ];
    for (keys, body, message) in cases {
        let text = format!("{keys}\n{}", mir_function(&format!("bb.0:; {body}")));
        let error = Module::parse(&Text::mir("f.mir", &text).for_target(X86_64.target())).unwrap_err();
        assert!(error.message().contains(message), "{body}: {error}");
    }
}
