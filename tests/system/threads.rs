//! An object depends on nothing but its input and flags.

use mirlin::*;
use support::programs::LUA;
use support::*;

#[test]
fn threads_paths_and_surroundings_change_no_byte() {
    for (machine, level) in
        [(&X86_64, "-O2"), (&X86_64, "-O0"), (&X86_64, "-O3"), (&AARCH64, "-O2"), (&MIPS, "-O2")]
    {
        let (ir, folder) = (LUA.debug_ir(machine, level), scratch());
        let [copy, first, second] =
            ["another name.ll", "first.o", "second.o"].map(|name| folder.path().join(name));
        std::fs::copy(&ir, &copy).unwrap();
        run(tool(command_path()).args([level, "-filetype=obj", "-o"]).arg(&first).arg(ir));
        run(tool(command_path())
            .args([level, "-filetype=obj", "-threads=3", "-o"])
            .arg(&second)
            .arg(copy)
            .env("TZ", "Asia/Tokyo")
            .current_dir(folder.path()));
        assert!(
            std::fs::read(first).unwrap() == std::fs::read(second).unwrap(),
            "{} {level}",
            machine.triple
        );
    }
}

fn compiler(threads: usize) -> Compiler {
    let mut options = checked(OptLevel::O2);
    options.threads = threads;
    Compiler::new(options).unwrap()
}

fn functions(body: impl Fn(u32) -> String) -> String {
    (0..200)
        .map(|index| format!("define i32 @f{index}(i32 %a) {{\n%r = {}\nret i32 %r\n}}\n", body(index)))
        .collect()
}

#[test]
fn a_module_gives_the_same_in_every_format_and_from_a_used_compiler() {
    let text = functions(|index| format!("sdiv i32 %a, {}", index + 1));
    let (module, mut several) = (Module::parse(&Text::llvm_ir("f.ll", &text)).unwrap(), compiler(usize::MAX));
    for format in [Format::Object, Format::Assembly, Format::Mir] {
        assert!(several.compile(&module, format).unwrap() == compiler(1).compile(&module, format).unwrap());
    }
}

#[test]
fn the_error_is_that_of_the_first_bad_function() {
    let text = functions(|index| format!("{} i32 %a, 1", if index < 70 { "add" } else { "odd" }));
    for threads in [0, 2, 8, 8, 8] {
        let error =
            compiler(threads).compile_text(&Text::llvm_ir("f.ll", &text), Format::Object).unwrap_err();
        assert!(error.to_string().contains("f.ll:282:"), "{error}");
    }
}
