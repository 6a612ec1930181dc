//! Lua and SQLite as LLVM IR, each with a small `main` from `tests/programs`.

use super::{MACHINES, Machine, in_repository, run, sampled, tool};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Program {
    pub name: &'static str,
    /// The package that has the sources, and their folder in it.
    package: &'static str,
    folder: &'static str,
    /// The input for its `main`, in `tests/programs`.
    workload: &'static str,
}

pub const LUA: Program =
    Program { name: "lua", package: "lua-src", folder: "lua-5.4.9", workload: "workload.lua" };
pub const SQLITE: Program =
    Program { name: "sqlite", package: "libsqlite3-sys", folder: "sqlite3", workload: "workload.sql" };

impl Program {
    /// Lua is small enough for every machine.
    pub fn machines(&self, level: &str) -> Vec<&'static Machine> {
        if self.name == LUA.name { MACHINES.iter().collect() } else { sampled(level) }
    }

    pub fn workload(&self) -> PathBuf {
        in_repository("tests/programs").join(self.workload)
    }

    /// Cargo downloads the package, if it must, to describe it.
    fn sources(&self) -> PathBuf {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(["metadata", "--format-version=1", "--locked", "--manifest-path"])
            .arg(in_repository("Cargo.toml"));
        let metadata: serde_json::Value = serde_json::from_str(&run(&mut cargo)).unwrap();
        let package =
            metadata["packages"].as_array().unwrap().iter().find(|package| package["name"] == self.package);
        Path::new(package.unwrap()["manifest_path"].as_str().unwrap()).with_file_name(self.folder)
    }

    /// The whole program as one file of IR, with debug information.
    pub fn debug_ir(&self, machine: &Machine, level: &str) -> PathBuf {
        let (main, mut clang) =
            (in_repository(&format!("tests/programs/{}.c", self.name)), machine.clang(level));
        clang.args(["-g", "-I"]).arg(self.sources()).arg(&main);
        let mut inputs = DefaultHasher::new();
        (format!("{clang:?}"), fs::read(&main).unwrap()).hash(&mut inputs);
        let name = format!("{}{level}-{}-{:x}-g.ll", self.name, machine.triple, inputs.finish());
        kept(Path::new(env!("CARGO_TARGET_TMPDIR")).join(name), &mut clang)
    }

    /// The same without debug information. To strip that is much quicker than to compile again.
    pub fn ir(&self, machine: &Machine, level: &str) -> PathBuf {
        let full = self.debug_ir(machine, level);
        kept(
            full.with_extension("stripped.ll"),
            tool("opt-22").args(["-S", "-strip-debug", "-disable-verify"]).arg(&full),
        )
    }
}

/// Makes a file unless an earlier run has.
fn kept(path: PathBuf, command: &mut Command) -> PathBuf {
    let lock = fs::File::create(path.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    if !path.exists() {
        run(command.arg("-o").arg(&path));
    }
    path
}
