//! From objects to an executable, by way of the target's C compiler driver.

use crate::{Error, RelocationModel, Result, Target};
use mirlin_mir::System;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

/// Links objects with the C library into an executable.
///
/// ```
/// use mirlin::{Compiler, Format, Linker, Options, Target, Text};
///
/// let text = Text::llvm_ir("input", "define i32 @main() { ret i32 0 }");
/// let object = Compiler::new(Options::default())?.compile_text(&text, Format::Object)?;
/// let executable = Linker::new(Target::host()?).arg("-lm").link(&[&object])?;
/// assert!(executable.len() > object.len());
/// # Ok::<(), mirlin::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Linker {
    target: Target,
    is_host: bool,
    driver: OsString,
    model: RelocationModel,
    args: Vec<OsString>,
}

impl Linker {
    /// Links with the system's own driver if `target` is the host: `cc`, MinGW's `gcc` or Microsoft's `cl`. Otherwise that is the
    /// target's gcc, such as `aarch64-linux-gnu-gcc` or `x86_64-w64-mingw32-gcc`, or for macOS and MSVC `clang` with LLVM's linker.
    pub fn new(target: Target) -> Linker {
        let is_host = Target::host().is_ok_and(|host| host.triple() == target.triple());
        let cpu = target.triple().split('-').next().unwrap_or(target.triple());
        let driver = match (target.0.isa.system, is_host) {
            (System::Linux | System::MacOs, true) => "cc".to_owned(),
            (System::WindowsGnu, true) => "gcc".to_owned(),
            (System::WindowsMsvc, true) => "cl".to_owned(),
            (System::Linux, false) => format!("{cpu}-linux-gnu-gcc"),
            (System::WindowsGnu, false) => format!("{cpu}-w64-mingw32-gcc"),
            (System::MacOs | System::WindowsMsvc, false) => "clang".to_owned(),
        };
        Linker { target, is_host, driver: driver.into(), model: RelocationModel::Pic, args: Vec::new() }
    }

    /// The flags that follow the user's. The last takes the executable's name.
    fn own_flags(&self) -> Vec<String> {
        let name = Path::new(&self.driver).file_stem().and_then(OsStr::to_str).unwrap_or("");
        let system = self.target.0.isa.system;
        // The code may call these libraries for an operation that the target lacks.
        let flags: &[&str] = match system {
            System::Linux if self.model == RelocationModel::Static => {
                &["-no-pie", "-Wl,--as-needed", "-lm", "-latomic", "-o"]
            }
            System::Linux => &["-Wl,--as-needed", "-lm", "-latomic", "-o"],
            // Microsoft's drivers leave it to the objects to name a C library.
            System::WindowsMsvc if matches!(name, "cl" | "clang-cl") => {
                &["/nologo", "libcmt.lib", "oldnames.lib", "/Fe:"]
            }
            _ => &["-o"],
        };
        let is_for_any_target = !self.is_host && name.starts_with("clang") && system != System::Linux;
        let aim = [format!("--target={}", self.target.0.full_triple()), "-fuse-ld=lld".to_owned()];
        let mut all = if is_for_any_target { aim.to_vec() } else { Vec::new() };
        all.extend(flags.iter().map(|&flag| flag.to_owned()));
        all
    }

    /// Links with another driver that takes gcc's flags, such as `g++` or `clang`; or with `cl` or `clang-cl`.
    pub fn driver(self, program: impl AsRef<OsStr>) -> Linker {
        Linker { driver: program.as_ref().to_owned(), ..self }
    }

    /// Says what the objects were compiled for. The default is position-independent code.
    pub fn relocation_model(self, model: RelocationModel) -> Linker {
        Linker { model, ..self }
    }

    /// Adds one argument after the objects: a library, another file or a flag. No shell sees it.
    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Linker {
        self.args.push(arg.as_ref().to_owned());
        self
    }

    /// Returns the bytes of the executable. If the driver fails, the error has what it printed.
    pub fn link(&self, objects: &[&[u8]]) -> Result<Vec<u8>> {
        let name = self.driver.display();
        let no_room = |error| Error::system(format!("the objects cannot be written for the linker: {error}"));
        let folder = tempfile::tempdir().map_err(no_room)?;
        let is_windows = self.target.0.isa.system.is_windows();
        let mut command = Command::new(&self.driver);
        for (index, object) in objects.iter().enumerate() {
            let path = folder.path().join(format!("{index}.{}", if is_windows { "obj" } else { "o" }));
            fs::write(&path, object).map_err(no_room)?;
            command.arg(path);
        }
        let executable = folder.path().join(if is_windows { "program.exe" } else { "program" });
        command.args(&self.args).args(self.own_flags()).arg(&executable);
        let output = command.stdin(Stdio::null()).output();
        let output =
            output.map_err(|error| Error::system(format!("the linker '{name}' cannot be run: {error}")))?;
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr);
            return Err(Error::system(format!(
                "the linker '{name}' failed ({}):\n{}",
                output.status,
                said.trim_end()
            )));
        }
        fs::read(executable)
            .map_err(|error| Error::system(format!("the linker '{name}' wrote no executable: {error}")))
    }
}
