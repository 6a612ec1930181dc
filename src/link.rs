//! From objects to an executable, by way of the target's C compiler driver.

use crate::{Error, RelocationModel, Result, Target};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::process::{Command, Stdio};

/// Links objects with the C library into an executable.
///
/// ```
/// use mirlin::{Compiler, Format, Linker, Options, Target, Text};
///
/// let text = Text::llvm_ir("input", "define i32 @main() { ret i32 0 }");
/// let object = Compiler::new(Options::default())?.compile_text(&text, Format::Object)?;
/// let executable = Linker::new(Target::host()?).arg("-lm").link(&[&object])?;
/// assert!(executable.starts_with(b"\x7fELF"));
/// # Ok::<(), mirlin::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Linker {
    driver: OsString,
    model: RelocationModel,
    args: Vec<OsString>,
}

impl Linker {
    /// Links with `cc` if `target` is the host, and otherwise with the target's gcc, such as `aarch64-linux-gnu-gcc`.
    pub fn new(target: Target) -> Linker {
        let is_host = Target::host().is_ok_and(|host| host.triple() == target.triple());
        let cpu = target.triple().split('-').next().unwrap_or(target.triple());
        let driver = if is_host { "cc".into() } else { format!("{cpu}-linux-gnu-gcc").into() };
        Linker { driver, model: RelocationModel::Pic, args: Vec::new() }
    }

    /// Links with another driver that takes gcc's flags, such as `g++` or `clang`.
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
        let mut command = Command::new(&self.driver);
        for (index, object) in objects.iter().enumerate() {
            let path = folder.path().join(format!("{index}.o"));
            fs::write(&path, object).map_err(no_room)?;
            command.arg(path);
        }
        let executable = folder.path().join("program");
        command.args((self.model == RelocationModel::Static).then_some("-no-pie")).args(&self.args);
        // The code may call these libraries for an operation that the target lacks.
        command.args(["-Wl,--as-needed", "-lm", "-latomic", "-o"]).arg(&executable);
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
