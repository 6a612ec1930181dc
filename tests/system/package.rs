//! What users get from Cargo, as far as that shows without building it. `scripts/test-install` builds and runs it.

use support::{in_repository, run, scratch, tool};

fn cargo(args: &str) -> std::process::Command {
    let mut command = tool(env!("CARGO"));
    command.current_dir(in_repository("")).args(args.split(' ')).arg("--locked");
    command
}

#[test]
fn only_the_feature_brings_in_cranelifts_compiler() {
    let has_cranelift =
        |flags: &[&str]| run(cargo("tree --edges=normal,build").args(flags)).contains("cranelift-codegen ");
    assert!(!has_cranelift(&[]));
    assert!(has_cranelift(&["--features=mirlin/cranelift"]));
}

#[test]
fn the_archives_hold_every_source_file() {
    let folder = scratch();
    run(cargo("package --no-verify --allow-dirty").arg("--target-dir").arg(folder.path()));
    let crates = std::fs::read_dir(in_repository("crates")).unwrap().map(|entry| {
        let entry = entry.unwrap();
        (format!("mirlin-{}", entry.file_name().display()), entry.path())
    });
    for (name, source) in crates.chain([("mirlin".to_owned(), in_repository(""))]) {
        let stem = format!("{name}-{}", env!("CARGO_PKG_VERSION"));
        run(tool("tar").current_dir(folder.path()).arg("-xf").arg(format!("package/{stem}.crate")));
        run(tool("diff")
            .arg("--recursive")
            .arg(source.join("src"))
            .arg(folder.path().join(stem).join("src")));
    }
}
