//! The reader of LLVM IR, beside LLVM's own.

mod intrinsics;
mod spellings;
mod table;

use mirlin::*;
use support::*;

fn read(machine: &Machine, text: &str) -> Result<Module> {
    Module::parse(&Text::llvm_ir("in.ll", text).for_target(machine.target()))
}

/// Checks that a program prints what `llc-22`'s build does, at every level. Returns that.
fn agrees_with_llc(machine: &Machine, text: &str) -> String {
    let folder = scratch();
    let [input, object] = ["in.ll", "in.o"].map(|name| folder.path().join(name));
    std::fs::write(&input, text).unwrap();
    run(&mut machine.llc("-O2", &input, &object));
    let expected = run(&mut machine.link(&[&object], &[]));
    for level in ALL_LEVELS {
        run(&mut machine.mirlin(level, &input, &object));
        let printed = run(&mut machine.link(&[&object], &[]));
        let difference = printed.lines().zip(expected.lines()).find(|(ours, theirs)| ours != theirs);
        assert!(printed == expected, "{} {level}: {difference:?}", machine.triple);
    }
    expected
}
