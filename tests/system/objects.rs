//! What objects ask of a linker and cost in memory. `tests/cases/toolchain` has the cases that C can express.

use mirlin::*;
use support::*;

/// `main` calls `used`, and nothing calls `unused` or `retained`. Each of those three has a trap and a stack map.
fn module_with_tables(machine: &Machine) -> Module {
    let mut module = Module::new(machine.target());
    module.enable_stack_maps();
    let declare = |module: &mut Module, name, linkage| {
        module.declare_function(name, Signature::new([], [Param::I32]), linkage).unwrap()
    };
    let outside = declare(&mut module, "getpid", Linkage::External);
    for name in ["used", "unused", "retained"] {
        let id = declare(&mut module, name, Linkage::External);
        let mut b = FunctionBuilder::new(&id);
        let result = b.call(&outside, &[])[0];
        let zero = b.int(Type::S32, 0);
        let is_zero = b.icmp(IntPredicate::Eq, result, zero);
        b.trap_if(is_zero, 1);
        b.ret(&[zero]);
        module.define_function(b).unwrap();
        if name == "retained" {
            module.retain(id.symbol()).unwrap();
        }
    }
    module
}

#[test]
fn the_tables_of_traps_and_stack_maps_stay_with_the_code_that_a_linker_keeps() {
    let folder = scratch();
    let [object, text, main] = ["a.o", "a.s", "main.c"].map(|name| folder.path().join(name));
    std::fs::write(&main, "int used(void); int main(void) { return used(); }").unwrap();
    let lld = folder.path().join("ld");
    std::fs::write(&lld, "#!/bin/sh\nexec ld.lld-22 \"$@\"\n").unwrap();
    run(tool("chmod").arg("+x").arg(&lld));
    let with_lld = format!("-B{}", folder.path().display());

    for machine in MACHINES {
        // In one section of code, all but the retained function stand or fall together.
        for (function_sections, kept) in [(false, 3), (true, 2)] {
            for format in [Format::Object, Format::Assembly] {
                let mut options = checked(OptLevel::O2);
                options.function_sections = function_sections;
                let bytes =
                    Compiler::new(options).unwrap().compile(&module_with_tables(machine), format).unwrap();
                if format == Format::Object {
                    std::fs::write(&object, bytes).unwrap();
                } else {
                    std::fs::write(&text, bytes).unwrap();
                    run(tool(machine.gcc).arg("-c").arg(&text).arg("-o").arg(&object));
                }
                for linker in ["-Wl,-z,start-stop-gc", &with_lld] {
                    // On MIPS, GNU as writes unwind tables that lld cannot put in a PIE.
                    let mut flags = vec!["-Wl,--gc-sections", linker, "-no-pie"];
                    if machine.is_mips() && linker == with_lld {
                        // Debian's start files ask for this, and lld wants it said.
                        flags.push("-Wl,-z,execstack");
                    }
                    run(&mut machine.link(&[&object, &main], &flags));
                    let program = std::fs::read(object.with_extension("exe")).unwrap();
                    let sizes =
                        ["mirlin_traps", "mirlin_stack_maps"].map(|name| section(&program, name).len());
                    assert_eq!(sizes, [16 * kept, 8 * kept], "{} {format:?} {linker}", machine.triple);
                }
            }
        }
    }
}

#[test]
fn the_builder_reaches_what_text_can_ask_of_a_linker() {
    let mut module = Module::new(X86_64.target());
    let text = module.declare_data("text", Linkage::Private).unwrap();
    module.define_data(text, Data::constant(1).bytes(*b"text\0")).unwrap();
    module.set_mergeable(text, Mergeable::String).unwrap();
    let local = module.declare_thread_local("local", Linkage::External).unwrap();
    module.set_thread_model(local, ThreadModel::InitialExec).unwrap();
    assert!(module.set_thread_model(text, ThreadModel::InitialExec).is_err());
    let signature = Signature::new([Param::int(X86_64.target().pointer()); 2], []);
    let outside = module.declare_function("outside", signature, Linkage::External).unwrap();
    module.call_without_plt(&outside).unwrap();

    let id = module.declare_function("f", Signature::new([], []), Linkage::External).unwrap();
    module.allow_interposition(id.symbol()).unwrap();
    let mut b = FunctionBuilder::new(&id);
    b.omit_unwind_table();
    b.avoid_jump_tables();
    let args = [text, local].map(|symbol| b.address_of(symbol));
    b.call(&outside, &args);
    b.ret(&[]);
    module.define_function(b).unwrap();

    let printed = module.to_string();
    assert!(printed.contains("interposable: true") && printed.contains("noJumpTables: true"), "{printed}");
    let module = Module::parse(&Text::mir("in.mir", &printed)).unwrap();
    let assembly = Compiler::new(checked(OptLevel::O2)).unwrap().compile(&module, Format::Assembly).unwrap();
    let assembly = String::from_utf8(assembly).unwrap();
    for wanted in [".rodata.str1.1", "local@GOTTPOFF", "outside@GOTPCREL"] {
        assert!(assembly.contains(wanted), "{assembly}");
    }
    assert!(!assembly.contains(".cfi"), "{assembly}");
}

#[test]
fn a_gigabyte_of_zeros_is_never_in_memory() {
    let folder = scratch();
    let input = folder.path().join("in.ll");
    let text =
        "@big = global { ptr, [1000000000 x i8], i8 } { ptr @big, [1000000000 x i8] zeroinitializer, i8 1 }";
    std::fs::write(&input, text).unwrap();
    for (machine, filetype) in [(&X86_64, "obj"), (&MIPS, "obj"), (&AARCH64, "asm")] {
        let mut command = tool("bash");
        command.args(["-o", "pipefail", "-c", r#"prlimit --as=200000000 "$@" | wc -c"#, "-", command_path()]);
        let mut command = machine.compile(command, "-O3", &input, "-".as_ref());
        let size: u64 = run(command.arg(format!("-filetype={filetype}"))).trim().parse().unwrap();
        assert!(size % 1_000_000_000 < 2_000 && (size > 1_000_000_000) == (filetype == "obj"), "{size}");
    }
}
