//! What users stored with a release still opens. `programs.md` has the programs of its docs, which run as doctests.

use mirlin::{Compiler, Format, Module, OptLevel, Text};
use support::{MACHINES, checked, in_repository, run, scratch};

#[test]
fn mir_of_format_1_opens_whole_and_runs() {
    let mut opened = 0;
    for entry in std::fs::read_dir(in_repository("tests/system/released")).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_str().unwrap();
        let [_, pass, "mir"] = name.split('.').collect::<Vec<_>>()[..] else { continue };
        let text = std::fs::read_to_string(&path).unwrap();
        let module = Module::parse(&Text::mir(name, &text)).unwrap();
        assert_eq!(module.to_string(), text, "{name}");

        let mut options = checked(OptLevel::O2);
        options.start_after = Some(pass.to_owned());
        let folder = scratch();
        let object = folder.path().join("program.o");
        std::fs::write(&object, Compiler::new(options).unwrap().compile(&module, Format::Object).unwrap())
            .unwrap();
        let machine = MACHINES.iter().find(|machine| machine.target() == module.target()).unwrap();
        assert_eq!(
            run(&mut machine.link(&[&object], &[])),
            "odd even odd even even 79e188168fd7730c 5 10 1.10\n",
            "{name}"
        );
        opened += 1;
    }
    assert_eq!(opened, 6);
}
