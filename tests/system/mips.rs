//! What is particular to MIPS objects.

use object::read::elf::{ElfFile32, FileHeader};
use object::{Endianness, Object, ObjectSection, elf};
use std::path::Path;
use support::programs::LUA;
use support::*;

/// The number of delay slots that hold a `nop`.
fn empty_slots(object: &Path) -> usize {
    let listing = run(tool("llvm-objdump-22").args(["-dz", "--no-show-raw-insn"]).arg(object));
    let mnemonics: Vec<_> =
        listing.lines().filter_map(|line| line.split('\t').nth(1)?.split(' ').next()).collect();
    let has_slot = |name: &str| name.starts_with(['b', 'j']) && name != "break";
    mnemonics.windows(2).filter(|pair| has_slot(pair[0]) && pair[1] == "nop").count()
}

#[test]
fn few_delay_slots_are_empty() {
    let (ir, folder) = (LUA.ir(&MIPSEL, "-O2"), scratch());
    let object = folder.path().join("lua.o");
    let [ours, theirs] =
        [MIPSEL.mirlin("-O2", &ir, &object), MIPSEL.llc("-O2", &ir, &object)].map(|mut compiler| {
            run(&mut compiler);
            empty_slots(&object)
        });
    println!("empty delay slots: {ours}, against {theirs} for llc");
    assert!(theirs > 100 && 4 * ours <= 5 * theirs, "{ours} against {theirs}");
}

#[test]
fn objects_say_what_gcc_s_do_and_pair_their_relocations() {
    for (machine, model, gcc_flags) in
        [(&MIPS, "pic", "-fPIC"), (&MIPSEL, "static", "-fno-pic -mplt -mno-shared")]
    {
        let folder = scratch();
        let [ours, theirs] = ["lua.o", "gcc.o"].map(|name| folder.path().join(name));
        run(machine.mirlin("-O2", &LUA.ir(machine, "-O2"), &ours).arg(format!("-relocation-model={model}")));
        run(tool(machine.gcc)
            .args(["-c", "-O2"])
            .args(gcc_flags.split(' '))
            .arg(in_repository("tests/programs/suite.c"))
            .arg("-o")
            .arg(&theirs));
        let output = run(machine.link(&[&ours], &["-no-pie"]).arg(LUA.workload()));
        assert!(output.ends_with("finished\n"));

        let [ours, theirs] = [ours, theirs].map(|path| std::fs::read(path).unwrap());
        assert_eq!(section(&ours, ".MIPS.abiflags"), section(&theirs, ".MIPS.abiflags"));
        let [file, reference] =
            [&ours, &theirs].map(|bytes| ElfFile32::<Endianness>::parse(&bytes[..]).unwrap());
        assert_eq!(file.elf_header().e_flags(file.endian()), reference.elf_header().e_flags(file.endian()));

        let relocs: Vec<_> =
            file.section_by_name(".text").unwrap().relocations().map(|(_, reloc)| reloc).collect();
        let is =
            |reloc: &object::Relocation, r_type| reloc.flags() == object::RelocationFlags::Elf { r_type };
        let pairs: Vec<_> = relocs.windows(2).filter(|pair| is(&pair[0], elf::R_MIPS_HI16)).collect();
        let is_paired = |pair: &&[object::Relocation]| {
            pair[0].target() == pair[1].target()
                && (is(&pair[1], elf::R_MIPS_LO16) || is(&pair[1], elf::R_MIPS_HI16))
        };
        assert!(pairs.len() > 100 && pairs.iter().all(is_paired));
    }
}
