//! Linking and running code for Windows, under Wine, and for macOS, under `tests/programs/systems/loader.c`.
//!
//! No SDK is needed. Code for macOS is compiled against glibc's headers, and code for MSVC against MinGW's.

use crate::{
    AARCH64, Machine, X86_64, attempt, in_repository, output_of, remembered, run, temporary_folder, tool,
};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

pub const WINDOWS_GNU: Machine =
    Machine { triple: "x86_64-pc-windows-gnu", gcc: "x86_64-w64-mingw32-gcc", runner: &["wine"] };
pub const WINDOWS_MSVC: Machine =
    Machine { triple: "x86_64-pc-windows-msvc", gcc: "clang-22", runner: &["wine"] };
pub const MACOS_ARM64: Machine =
    Machine { triple: "arm64-apple-macos13", gcc: "clang-22", runner: AARCH64.runner };
pub const MACOS_X86_64: Machine =
    Machine { triple: "x86_64-apple-macos13", gcc: "clang-22", runner: &["env"] };
pub const OTHER_SYSTEMS: &[Machine] = &[WINDOWS_GNU, WINDOWS_MSVC, MACOS_ARM64, MACOS_X86_64];

const MINGW_LIBRARIES: &str = "/usr/x86_64-w64-mingw32/lib";
const MINGW_GCC: &str = "/usr/lib/gcc/x86_64-w64-mingw32/12-win32";

/// The settings of a Wine whose server is running, so that no test waits for that to start or stop.
static WINE: LazyLock<[(&str, PathBuf); 3]> = LazyLock::new(|| {
    let prefix = temporary_folder().join("wine");
    std::fs::create_dir_all(&prefix).unwrap();
    let settings = [
        ("WINEPREFIX", prefix),
        ("WINEDEBUG", "-all".into()),
        ("WINEDLLOVERRIDES", "mscoree,mshtml,winedbg.exe=".into()),
    ];
    // The first fails if a server is there already.
    let [_, booted] = [["wineserver", "-p30"], ["wine", "wineboot"]].map(|[program, argument]| {
        tool(program)
            .arg(argument)
            .envs(settings.clone())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status()
            .unwrap()
    });
    assert!(booted.success(), "Wine cannot start");
    settings
});

/// Runs a program for Windows.
pub fn wine(program: &Path) -> Command {
    let mut command = tool("wine");
    command.envs(WINE.clone()).arg(program);
    command
}

fn own_file(name: &str) -> PathBuf {
    in_repository("tests/programs/systems").join(name)
}

impl Machine {
    pub fn is_linux(&self) -> bool {
        self.triple.contains("linux")
    }

    pub fn is_windows(&self) -> bool {
        self.triple.contains("windows")
    }

    pub fn is_msvc(&self) -> bool {
        self.triple.ends_with("msvc")
    }

    /// The Linux that has the same processor.
    pub fn twin(&self) -> &'static Machine {
        if self.triple.starts_with("arm64") { &AARCH64 } else { &X86_64 }
    }

    /// What clang needs to find headers.
    pub(crate) fn header_flags(&self) -> Vec<String> {
        let folders =
            |list: &str| list.split(' ').map(|folder| format!("-isystem{folder}")).collect::<Vec<_>>();
        let (mut flags, more): (_, &[&str]) = match self.twin().triple {
            _ if self.is_linux() => return Vec::new(),
            _ if self.is_msvc() => (
                vec!["-idirafter/usr/share/mingw-w64/include".to_owned()],
                &[
                    "-fgnuc-version=12",
                    "-fno-ms-compatibility",
                    "-D_UCRT",
                    "-D__SEH__",
                    "-D__USE_MINGW_ANSI_STDIO=0",
                    "-U_MSC_VER",
                ],
            ),
            _ if self.is_windows() => (vec![], &[]),
            "x86_64-linux-gnu" => (folders("/usr/include/x86_64-linux-gnu"), &["-idirafter/usr/include"]),
            _ => (vec![], &["-idirafter/usr/aarch64-linux-gnu/include"]),
        };
        if !self.is_windows() {
            flags.extend(["-nostdlibinc", "-U__nonnull", "-fno-blocks"].map(String::from));
        }
        flags.extend(more.iter().map(|&flag| flag.to_owned()));
        flags
    }

    /// What it needs beside those for C++, which is GCC's library everywhere.
    pub fn cpp_flags(&self) -> Vec<String> {
        let (own, particular) = match self.twin().triple {
            _ if self.is_linux() || self.is_msvc() => return Vec::new(),
            _ if self.is_windows() => {
                (format!("{MINGW_GCC}/include/c++"), format!("{MINGW_GCC}/include/c++/x86_64-w64-mingw32"))
            }
            "x86_64-linux-gnu" => {
                ("/usr/include/c++/12".into(), "/usr/include/x86_64-linux-gnu/c++/12".into())
            }
            triple => {
                (format!("/usr/{triple}/include/c++/12"), format!("/usr/{triple}/include/c++/12/{triple}"))
            }
        };
        let mut flags = vec![format!("-I{own}"), format!("-I{particular}"), "-D_GNU_SOURCE".to_owned()];
        flags.extend((!self.is_windows()).then(|| "-fc++-abi=itanium".to_owned()));
        flags
    }

    /// Compiles C to an object with the system's own compiler. Add the files and `-o`.
    pub fn cc(&self) -> Command {
        if self.gcc == "clang-22" {
            return self.clang_to_object();
        }
        let mut command = tool(self.gcc);
        command.args(["-w", "-Wno-psabi", "-c"]);
        command
    }

    pub fn clang_to_object(&self) -> Command {
        let mut command = tool("clang-22");
        command.arg(format!("--target={}", self.triple)).args(self.header_flags()).args(["-w", "-c"]);
        command
    }

    fn object_of(&self, source: &Path, flags: &[&str]) -> PathBuf {
        let inputs = (source, std::fs::read(source).unwrap(), self.triple, flags);
        remembered(&inputs, "o", |object| _ = run(self.cc().args(flags).arg(source).arg("-o").arg(object)))
    }

    /// Of `flags`, those with `-D`, `-O` or `-I` are for the inputs in C. `--gc-sections` drops what nothing uses.
    pub fn link_elsewhere(&self, inputs: &[&Path], flags: &[&str]) -> Result<Command, String> {
        let program = inputs[0].with_extension("exe");
        let for_c: Vec<_> = flags
            .iter()
            .copied()
            .filter(|flag| ["-D", "-O", "-I"].iter().any(|start| flag.starts_with(start)))
            .collect();
        let is_c = |input: &Path| input.extension().is_some_and(|own| own == "c");
        let objects = inputs
            .iter()
            .map(|&input| if is_c(input) { self.object_of(input, &for_c) } else { input.to_owned() });
        let drops_unused = flags.contains(&"-Wl,--gc-sections");
        if self.is_msvc() {
            let mut linker = tool("lld-link-22");
            linker.args([
                "/nodefaultlib",
                "/wx",
                "/ignore:longsections",
                "/stack:8000000",
                if drops_unused { "/opt:ref" } else { "/opt:noref" },
            ]);
            linker
                .args(objects)
                .arg(self.object_of(&own_file("msvc.c"), &[]))
                .args(["gcc", "gcc_eh", "atomic"].map(|name| format!("{MINGW_GCC}/lib{name}.a")));
            linker.args(
                ["ucrtbase", "mingwex", "kernel32"].map(|name| format!("{MINGW_LIBRARIES}/lib{name}.a")),
            );
            linker.args(flags.iter().filter(|flag| flag.starts_with('/')));
            return output_of(linker.arg(format!("/out:{}", program.display()))).map(|_| wine(&program));
        }
        if self.is_windows() {
            let mut linker = tool(self.gcc);
            linker
                .args(objects)
                .arg(self.object_of(&own_file("mingw.c"), &[]))
                .args(flags.iter().filter(|&&flag| !flag.ends_with("pie")));
            linker.args(["-static", "-Wl,--stack,8000000", "-lpthread", "-latomic", "-lssp"]);
            // GCC pads the sections of its C++ library, and its linker warns that clang's copies of them are smaller.
            linker.args((!flags.contains(&"-lstdc++")).then_some("-Wl,--fatal-warnings"));
            return output_of(linker.arg("-o").arg(&program)).map(|_| wine(&program));
        }
        let mut linker = tool("ld64.lld-22");
        linker.args([
            "-arch",
            self.triple.split('-').next().unwrap(),
            "-platform_version",
            "macos",
            "13.0",
            "13.0",
        ]);
        linker
            .args(["-fixup_chains", "-undefined", "dynamic_lookup", "-fatal_warnings"])
            .args(drops_unused.then_some("-dead_strip"));
        linker.args(objects).arg(self.object_of(&own_file("apple.c"), &["-fno-builtin"]));
        output_of(linker.arg("-o").arg(&program))?;
        let source = own_file("loader.c");
        let loader = remembered(&(std::fs::read(&source).unwrap(), self.triple), "exe", |loader| {
            let flags =
                ["-O1", "-rdynamic", "-Wl,--no-as-needed", "-lstdc++", "-lm", "-latomic", "-lgcc_s", "-o"];
            run(tool(self.twin().gcc).arg(&source).args(flags).arg(loader));
        });
        let mut command = tool("env");
        command.args(self.runner).arg(loader).arg(program);
        Ok(command)
    }

    /// LLVM's tools read all of an object without complaint.
    pub fn inspect(&self, object: &Path) {
        let unwinding =
            if self.is_windows() { "llvm-readobj-22 --unwind" } else { "llvm-objdump-22 --unwind-info" };
        for line in [
            "llvm-readobj-22 --headers --relocs --symbols",
            unwinding,
            "llvm-dwarfdump-22 --verify --eh-frame",
        ] {
            let (program, flags) = line.split_once(' ').unwrap();
            let output = attempt(tool(program).args(flags.split(' ')).arg(object));
            let said = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
            assert!(
                output.status.success() && said[1].is_empty(),
                "{line}: {:.2000}\n{:.2000}",
                said[1],
                said[0]
            );
        }
    }

    /// The levels for a slow test: one, which `turn` helps to choose, unless `FULL` is set.
    pub fn levels(&self, turn: usize) -> Vec<&'static str> {
        let place = OTHER_SYSTEMS.iter().position(|other| other.triple == self.triple).unwrap();
        if crate::is_full() { crate::ALL_LEVELS.into() } else { vec![crate::ALL_LEVELS[(place + turn) % 3]] }
    }
}
