//! Compiled code as gdb sees it.

use super::*;

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn checkpoint(x: i64) -> i64 {
    std::hint::black_box(x + 12345)
}

#[inline(never)]
fn be_debugged() {
    extern "C" fn host(x: i64) -> i64 {
        x
    }
    for lazy in [false, true] {
        let mut jit = new_jit(OptLevel::O2, lazy);
        jit.set_debugger(true);
        jit.define_symbol("host", host as *const u8);
        let [_, id, _] = [&adder("earlier", 1), CHAIN, &adder("later", 1)].map(|ir| load(&mut jit, ir));
        assert_eq!(unary(&jit, "outer")(100), 400);
        assert_eq!(["earlier", "later"].map(|name| unary(&jit, name)(100)), [101, 101]);
        jit.free(id).unwrap();
        std::hint::black_box(checkpoint(0));
    }
}

/// Runs a test under gdb, which obeys `commands` from the first stop on, and returns what it prints.
fn under_gdb(test: &str, breakpoints: &[&str], commands: &[&str]) -> String {
    let (folder, mut gdb) = (scratch(), tool("gdb-multiarch"));
    let qemu = HOST.runner.split_first().map(|(qemu, flags)| {
        let mut qemu = tool(qemu);
        qemu.args(flags).args(["-g", "socket"]).current_dir(&folder).stdout(std::process::Stdio::null());
        let mut qemu = only(&mut qemu, test).spawn().unwrap();
        while !folder.path().join("socket").exists() && qemu.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        qemu
    });
    let start = match qemu {
        Some(_) => &["set sysroot /usr/aarch64-linux-gnu", "target remote socket", "continue"][..],
        None => &["run"],
    };
    let script = [&["set language c", "set breakpoint pending on"], breakpoints, start, commands].concat();
    gdb.args(["-batch", "-nx", "-iex", "set debuginfod enabled off"]).current_dir(&folder);
    gdb.args(script.iter().flat_map(|command| ["-ex", command])).arg("--args");
    let output = run(only(&mut gdb, test));
    assert!(qemu.is_none_or(|mut qemu| qemu.wait().unwrap().success()), "{output}");
    assert!(output.contains("exited normally"), "{output}");
    output
}

#[test]
fn gdb_breaks_in_compiled_code_and_names_its_frames() {
    if is_child() {
        return be_debugged();
    }
    let names = "info functions -q ^\\(earlier\\|middle\\|later\\)$";
    let output = under_gdb(
        "debugger::gdb_breaks_in_compiled_code_and_names_its_frames",
        &["break innermost", "break checkpoint"],
        &["backtrace", "continue", "echo BEGIN", names, "echo END", "continue"].repeat(2),
    );
    let frames = output.lines().filter(|line| line.starts_with('#'));
    let frames: Vec<_> = frames.filter_map(|line| line.split(" in ").nth(1)).collect();
    let is_chain = |four: &&[&str]| {
        four[..3] == ["innermost ()", "middle ()", "outer ()"] && four[3].contains("be_debugged")
    };
    assert_eq!(frames.windows(4).filter(is_chain).count(), 2, "{output}");
    let known = |listing: &str| ["earlier", "middle", "later"].map(|name| listing.contains(name));
    let listings = output.split("BEGIN").skip(1).map(|rest| rest.split("END").next().unwrap());
    assert_eq!(listings.map(known).collect::<Vec<_>>(), [[true, false, true]; 2], "{output}");
}

/// Loads `int hidden = 42`, whose name, type and address only DWARF gives. The API has no way to add a section.
fn load_with_dwarf() -> mirlin_mir::Result<mirlin_jit::Linker> {
    use mirlin_emit::{Image, Reloc, RelocTarget, Role, Section, SectionKey};
    use mirlin_mir::{Data, Linkage, Module, SymbolKind};

    let target = mirlin_target::Target::find(crate::BACKENDS, HOST.triple)?;
    let mut module = Module::new(target.isa);
    let mut data = Data::new(module.symbols.declare("unnamed", SymbolKind::Data)?, true);
    (module.symbols[data.symbol].defined, module.symbols[data.symbol].linkage) = (true, Linkage::Private);
    data.push_bytes(&[0, 0, 0, 0, 42, 0, 0, 0])?;
    let variable = RelocTarget::Symbol(data.symbol);
    module.data.push(data);

    // A unit; a base type with a size and an encoding; a variable with a name, a type and a location.
    let abbreviations =
        b"\x01\x11\x01\0\0\x02\x24\0\x0b\x0b\x3e\x0b\0\0\x03\x34\0\x03\x08\x49\x11\x02\x18\0\0\0";
    let before = b"\x1f\0\0\0\x04\0\0\0\0\0\x08\x01\x02\x04\x05\x03hidden\0\x0c\x09\x03";
    let address = Reloc {
        offset: before.len() as u64,
        kind: mirlin_target::FixupKind::Absolute(8),
        target: variable,
        addend: 4,
    };
    let info = [&before[..], &[0; 9]].concat();

    let mut linker = mirlin_jit::Linker::default();
    linker.tools.gdb = true;
    linker.load(&module, &mut |module| {
        let mut image = Image::emitter(target, Default::default()).finish(module)?;
        for (id, bytes, relocs) in [
            (gimli::SectionId::DebugAbbrev, abbreviations.to_vec(), vec![]),
            (gimli::SectionId::DebugInfo, info.clone(), vec![address]),
        ] {
            let key = SectionKey::standard(&target, Role::Debug(id));
            image.sections.push(Section {
                key,
                holds_variable: false,
                align: 1,
                bytes: bytes.into(),
                relocs,
            });
        }
        Ok(image)
    })?;
    Ok(linker)
}

#[test]
fn gdb_gets_the_sections_that_are_not_loaded_with_their_relocations() {
    if is_child() {
        let _linker = load_with_dwarf().unwrap();
        std::hint::black_box(checkpoint(0));
        return;
    }
    let output = under_gdb(
        "debugger::gdb_gets_the_sections_that_are_not_loaded_with_their_relocations",
        &["break checkpoint"],
        &["print hidden", "continue"],
    );
    assert!(output.contains("$1 = 42\n"), "{output}");
}

#[test]
fn another_jit_may_define_the_symbols_of_gdb() {
    use object::{Object, ObjectSymbol};
    let program = std::fs::read(std::env::current_exe().unwrap()).unwrap();
    let program = object::File::parse(&*program).unwrap();
    for name in ["__jit_debug_descriptor", "__jit_debug_register_code"] {
        assert!(program.symbol_by_name(name).unwrap().is_weak(), "{name}");
    }
}
