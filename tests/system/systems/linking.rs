//! Objects with each other, as DLLs, and through the system's driver.

use super::*;
use mirlin::*;

fn shares_definitions(machine: &Machine) {
    for level in machine.levels(0) {
        let folder = scratch();
        let flags = ["-fno-threadsafe-statics", "-fno-rtti", "-Xclang", "-fno-ms-tls-guards"];
        let flags = if machine.is_msvc() { &flags[..] } else { &flags[..2] };
        let [main, other] = ["-DMAIN", "-DOTHER"]
            .map(|half| object_of(machine, level, "halves.cpp", &[flags, &[half]].concat(), folder.path()));
        for (order, flags) in [([&*main, &other], &[][..]), ([&other, &main], &["-Wl,--gc-sections"])] {
            assert_eq!(run(&mut machine.link(&order, flags)), "4.5 1106 1103 6 30 2 0 late\n", "{level}");
        }
    }
}

/// LLVM's caller leaves its values in the registers that the convention lets it.
#[test]
fn the_wrapper_of_a_thread_local_variable_keeps_the_registers_of_its_caller() {
    for (machine, level) in
        [&MACOS_ARM64, &MACOS_X86_64].into_iter().flat_map(|machine| LEVELS.map(|level| (machine, level)))
    {
        let folder = scratch();
        let (ours, theirs) =
            (object_of(machine, level, "wrapped.cpp", &[], folder.path()), folder.path().join("theirs.o"));
        run(&mut machine.llc(
            "-O2",
            &machine.ir_of(&in_repository("tests/system/systems/wrapped.cpp"), "-O2", &["-DUSER"]),
            &theirs,
        ));
        assert_eq!(run(&mut machine.link(&[&ours, &theirs], &[])), "1 2.5 24\n");
    }
}

crate::for_each_system!(shared_definitions, shares_definitions);

#[test]
fn a_dll_exports_what_is_marked_and_a_program_imports_it() {
    for (machine, level) in
        [&WINDOWS_GNU, &WINDOWS_MSVC].into_iter().flat_map(|machine| ALL_LEVELS.map(|level| (machine, level)))
    {
        let folder = scratch();
        let [library, main] = ["-DLIBRARY", "-DPROGRAM"]
            .map(|half| object_of(machine, level, "library.c", &[half], folder.path()));
        let (linker, flags) = match machine.is_msvc() {
            true => ("lld-link-22", "/dll /noentry /wx /out:shared.dll /alternatename:_fltused=counter"),
            false => (machine.gcc, "-shared -Wl,--fatal-warnings,--out-implib,shared.lib -o shared.dll"),
        };
        run(tool(linker).arg(library).args(flags.split(' ')).current_dir(folder.path()));
        let exports =
            run(tool("llvm-readobj-22").arg("--coff-exports").arg(folder.path().join("shared.dll")));
        let names: Vec<_> = exports.lines().filter_map(|line| line.trim().strip_prefix("Name: ")).collect();
        assert_eq!(names, ["address_of_counter", "advance", "counter", "table"]);
        assert_eq!(
            run(&mut machine.link(&[&main, &folder.path().join("shared.lib")], &[])),
            "15 36 101 1\n",
            "{} {level}",
            machine.triple
        );
    }
}

#[test]
fn an_object_may_have_more_sections_than_16_bits_can_count() {
    const COUNT: usize = 22_000;
    let link = |at: usize| {
        format!(
            "define i32 @f{at}(i32 %x) uwtable {{\n%y = call i32 @f{}(i32 %x)\n%z = add i32 %y, 1\nret i32 %z\n}}\n",
            at + 1
        )
    };
    let ends = format!(
        "define i32 @f{COUNT}(i32 %x) {{ ret i32 %x }}\ndefine i32 @main() {{\n%y = call i32 @f0(i32 -{COUNT})\nret i32 %y\n}}"
    );
    let folder = scratch();
    let [text, object] = ["many.ll", "many.o"].map(|name| folder.path().join(name));
    std::fs::write(&text, (0..COUNT).map(link).chain([ends]).collect::<String>()).unwrap();
    // GNU ld takes a long time over so many.
    for machine in [&WINDOWS_MSVC, &WINDOWS_GNU].into_iter().take(if is_full() { 2 } else { 1 }) {
        run(machine.mirlin("-O0", &text, &object).arg("-function-sections"));
        let header = run(tool("llvm-readobj-22").arg("--file-headers").arg(&object));
        assert!(
            between(&header, "SectionCount: ", "\n").unwrap().parse::<u32>().unwrap() > 65_279,
            "{header}"
        );
        run(&mut machine.link(&[&object], &[]));
    }
}

const SEVEN: &str = "define i32 @main() { ret i32 7 }";

#[test]
fn the_command_links_with_the_driver_of_mingw() {
    let folder = scratch();
    let [text, program] = ["seven.ll", "seven.exe"].map(|name| folder.path().join(name));
    std::fs::write(&text, SEVEN).unwrap();
    run(tool(command_path()).args(["-mtriple=x86_64-w64-mingw32", "-filetype=exe"]).arg(&text));
    assert_eq!(attempt(&mut wine(&program)).status.code(), Some(7));
}

#[test]
fn clang_links_for_the_others() {
    for (machine, flags) in [
        (&WINDOWS_MSVC, "-Wl,/entry:main"),
        (&MACOS_ARM64, "-Wl,-fatal_warnings"),
        (&MACOS_X86_64, "-Wl,-fatal_warnings"),
    ] {
        let text = Text::llvm_ir("seven.ll", SEVEN).for_target(machine.target());
        let object =
            Compiler::new(checked(OptLevel::O0)).unwrap().compile_text(&text, Format::Object).unwrap();
        let bytes = Linker::new(machine.target())
            .driver("clang-22")
            .arg("-nostdlib")
            .arg(flags)
            .link(&[&object])
            .unwrap();
        let file = object::File::parse(&bytes[..]).unwrap();
        assert_eq!(object::Object::kind(&file), object::ObjectKind::Executable);
        assert_eq!(
            file.format(),
            if machine.is_msvc() { object::BinaryFormat::Pe } else { object::BinaryFormat::MachO }
        );
    }
}
