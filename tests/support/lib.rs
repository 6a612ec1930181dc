//! What the tests and the benchmark share: running tools, and making IR from real programs.

#[cfg(target_os = "linux")]
pub mod measure;
pub mod programs;
mod references;
pub mod suite;
mod systems;

pub use references::{kept, remembered};
pub use systems::*;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

/// The two tiers, which take IR that clang made at the same level.
pub const LEVELS: [&str; 2] = ["-O0", "-O2"];
/// `-O3` takes naive IR: what clang would hand its optimiser.
pub const ALL_LEVELS: [&str; 3] = ["-O0", "-O2", "-O3"];
pub const OPT_LEVELS: [mirlin::OptLevel; 3] =
    [mirlin::OptLevel::O0, mirlin::OptLevel::O2, mirlin::OptLevel::O3];

/// A target, and the tools that link and run its code here.
pub struct Machine {
    pub triple: &'static str,
    pub gcc: &'static str,
    /// The words that come before a program's name to run it.
    pub runner: &'static [&'static str],
}

pub const X86_64: Machine = Machine { triple: "x86_64-linux-gnu", gcc: "gcc", runner: &[] };
pub const AARCH64: Machine = Machine {
    triple: "aarch64-linux-gnu",
    gcc: "aarch64-linux-gnu-gcc",
    runner: &["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"],
};
pub const MIPSEL: Machine = Machine {
    triple: "mipsel-linux-gnu",
    gcc: "mipsel-linux-gnu-gcc",
    runner: &["qemu-mipsel", "-L", "/usr/mipsel-linux-gnu"],
};
pub const MIPS: Machine = Machine {
    triple: "mips-linux-gnu",
    gcc: "mips-linux-gnu-gcc",
    runner: &["qemu-mips", "-L", "/usr/mips-linux-gnu"],
};
pub const MACHINES: &[Machine] = &[X86_64, AARCH64, MIPSEL, MIPS];

/// Whether `FULL` is set, which asks for every case where a test would take a sample.
pub fn is_full() -> bool {
    std::env::var_os("FULL").is_some()
}

/// The machines for a slow test at one level: two of them, so that the levels together have all four, unless `FULL` is set.
pub fn sampled(level: &str) -> Vec<&'static Machine> {
    match (is_full(), level) {
        (true, _) => MACHINES.iter().collect(),
        (false, "-O0") => vec![&AARCH64, &MIPSEL],
        (false, _) => vec![&X86_64, &MIPS],
    }
}

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().join(path)
}

/// Where Cargo has built this program, which is in its `deps`.
fn profile_folder() -> PathBuf {
    std::env::current_exe().unwrap().ancestors().nth(2).unwrap().to_owned()
}

/// The `mirlin` command, which Cargo builds before the tests and benchmarks of its package.
pub fn command_path() -> &'static str {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| profile_folder().join("mirlin"));
    PATH.to_str().unwrap()
}

pub fn temporary_folder() -> PathBuf {
    let folder = profile_folder().with_file_name("tmp");
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

/// Checks that a derived page is as it should be. With `BLESS=1`, makes it so.
pub fn assert_current(page: &str, text: &str) {
    if std::env::var_os("BLESS").is_some() {
        std::fs::write(in_repository(page), text).unwrap();
    }
    assert!(std::fs::read_to_string(in_repository(page)).unwrap() == text, "run this test with BLESS=1");
}

pub fn scratch() -> tempfile::TempDir {
    tempfile::tempdir_in(temporary_folder()).unwrap()
}

/// A command with a cap on its time, its memory and the size of a file that it writes.
pub fn tool(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new("timeout");
    command.args(["600", "prlimit", "--data=8000000000", "--fsize=500000000", "--core=0"]).arg(program);
    command
}

pub fn attempt(command: &mut Command) -> Output {
    command.output().unwrap_or_else(|error| panic!("{command:?} cannot start: {error}"))
}

/// Runs a command that must succeed, and returns what it prints. A missing tool fails here.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    let output = attempt(command);
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{command:?}: {}\n{stdout:.2000}\n{stderr:.4000}", output.status);
    stdout.into_owned()
}

/// What a command prints, or why it fails.
pub fn output_of(command: &mut Command) -> Result<String, String> {
    let output = attempt(command);
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(format!("{}: {:.600}", output.status, String::from_utf8_lossy(&output.stderr))),
    }
}

/// Options that check every pass.
pub fn checked(level: mirlin::OptLevel) -> mirlin::Options {
    let mut options = mirlin::Options::default();
    (options.opt_level, options.verify) = (level, true);
    options
}

/// The bytes of one section of an object.
pub fn section(object: &[u8], name: &str) -> Vec<u8> {
    use object::{Object, ObjectSection};
    object::File::parse(object).unwrap().section_by_name(name).unwrap().data().unwrap().to_vec()
}

/// A function `f` as MIR text, from lines that end in `; `.
pub fn mir_function(body: &str) -> String {
    format!("name: f\nbody: |\n  {}\n", body.replace("; ", "\n  "))
}

/// Checks that `f(1, 0)` is 7 and `f(0, 0)` is 3, and returns the code.
pub fn returns_7_and_3(machine: &Machine, text: &str, adjust: impl Fn(&mut mirlin::Options)) -> Vec<u8> {
    let folder = scratch();
    let [object, main] = ["f.o", "main.c"].map(|name| folder.path().join(name));
    std::fs::write(&main, "int f(int, int); int main(void) { return !(f(1, 0) == 7 && f(0, 0) == 3); }")
        .unwrap();
    let module =
        mirlin::Module::parse(&mirlin::Text::mir("f.mir", text).for_target(machine.target())).unwrap();
    let mut options = checked(mirlin::OptLevel::O0);
    adjust(&mut options);
    let flag = if options.relocation_model == mirlin::RelocationModel::Pic { "-pie" } else { "-no-pie" };
    let bytes = mirlin::Compiler::new(options).unwrap().compile(&module, mirlin::Format::Object).unwrap();
    std::fs::write(&object, &bytes).unwrap();
    run(&mut machine.link(&[&object, &main], &[flag]));
    section(&bytes, ".text")
}

impl Machine {
    pub fn is_mips(&self) -> bool {
        self.triple.starts_with("mips")
    }

    pub fn is_big_endian(&self) -> bool {
        self.triple == MIPS.triple
    }

    pub fn target(&self) -> mirlin::Target {
        mirlin::Target::from_triple(self.triple).unwrap()
    }

    pub fn is_host(&self) -> bool {
        self.runner.is_empty()
    }

    /// Turns C into LLVM IR. Add the files and `-o`.
    pub fn clang(&self, level: &str) -> Command {
        let mut command = tool("clang-22");
        command.arg(format!("--target={}", self.triple));
        command.args(if level == "-O3" {
            vec!["-O2", "-Xclang", "-disable-llvm-passes"]
        } else {
            vec![level]
        });
        command.args(self.header_flags()).args((!self.is_windows()).then_some("-fPIC"));
        command.args(["-w", "-ffp-contract=off", "-S", "-emit-llvm"]);
        command
    }

    /// The IR of a file of C or C++ that includes only the system's headers.
    pub fn ir_of(&self, source: &Path, level: &str, flags: &[&str]) -> PathBuf {
        let inputs = (source, std::fs::read(source).unwrap(), self.triple, level, flags);
        let for_cpp =
            if source.extension().is_some_and(|own| own == "cpp") { self.cpp_flags() } else { Vec::new() };
        remembered(&inputs, "ll", |ir| {
            _ = run(self.clang(level).args(for_cpp).args(flags).arg(source).arg("-o").arg(ir))
        })
    }

    /// What a program prints when llc builds it, and it is linked with `flags`.
    pub fn printed_by_llc(&self, ir: &Path, level: &str, flags: &[&str]) -> String {
        let answer = remembered(&(std::fs::read(ir).unwrap(), self.triple, level, flags), "out", |answer| {
            let folder = scratch();
            let object = folder.path().join("llc.o");
            run(&mut self.llc(level, ir, &object));
            std::fs::write(answer, run(&mut self.link(&[&object], flags))).unwrap();
        });
        std::fs::read_to_string(answer).unwrap()
    }

    /// Gives `command`, which is mirlin or llc, the flags for an object.
    pub fn compile(&self, mut command: Command, level: &str, input: &Path, output: &Path) -> Command {
        command.arg(format!("-mtriple={}", self.triple)).args([
            level,
            "-relocation-model=pic",
            "-filetype=obj",
        ]);
        command.arg(input).arg("-o").arg(output);
        command
    }

    /// Compiles to an object, with the verifier and the allocation checker on.
    pub fn mirlin(&self, level: &str, input: &Path, output: &Path) -> Command {
        let mut command = self.compile(tool(command_path()), level, input, output);
        command.arg("-verify-machineinstrs");
        command
    }

    pub fn llc(&self, level: &str, input: &Path, output: &Path) -> Command {
        self.by_llvm(tool, level, input, output)
    }

    /// `llc`, or for `-O3` both `opt -O2` and `llc -O2`. `start` makes the command for a program.
    pub fn by_llvm(
        &self,
        start: fn(&'static str) -> Command,
        level: &str,
        input: &Path,
        output: &Path,
    ) -> Command {
        if level != "-O3" {
            return self.compile(start("llc-22"), level, input, output);
        }
        let (mut both, bitcode) = (start("sh"), output.with_extension("bc"));
        both.args(["-c", r#"opt-22 -O2 "$1" -o "$2" && shift 2 && llc-22 "$@""#, "-"])
            .arg(input)
            .arg(&bitcode);
        self.compile(both, "-O2", &bitcode, output)
    }

    pub fn assemble(&self, input: &Path, output: &Path) {
        run(tool("llvm-mc-22")
            .arg(format!("-triple={}", self.triple))
            .args(self.triple.starts_with('a').then_some("-mattr=+all"))
            .arg("-filetype=obj")
            .arg(input)
            .arg("-o")
            .arg(output));
    }

    /// Links `inputs` with no warning, and returns the command that runs the program.
    pub fn link(&self, inputs: &[&Path], flags: &[&str]) -> Command {
        if !self.is_linux() {
            return self
                .link_elsewhere(inputs, flags)
                .unwrap_or_else(|error| panic!("{}: {error}", self.triple));
        }
        let program = inputs[0].with_extension("exe");
        run(tool(self.gcc)
            .args(inputs)
            .args(flags)
            .args(["-Wl,--fatal-warnings", "-lm", "-lpthread", "-latomic", "-o"])
            .arg(&program));
        let mut command = tool("env");
        command.args(self.runner).arg(program);
        command
    }
}
