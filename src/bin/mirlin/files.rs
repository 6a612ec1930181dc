//! Reading the input, and writing the output whole or not at all.

#[cfg_attr(unix, path = "files/unix.rs")]
#[cfg_attr(windows, path = "files/windows.rs")]
mod system;

use crate::flags::Language;
use mirlin::{Error, Result, Text};
use mirlin_mir::{Source, SparseBytes};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use system::{replace, resolve, stage};
use tempfile::NamedTempFile;

pub struct Input {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Input {
    pub fn read(path: &Path) -> Result<Input> {
        let from_stdin = path == Path::new("-");
        let name = if from_stdin { "<stdin>".to_owned() } else { path.display().to_string() };
        let mut bytes = Vec::new();
        let limit = Text::MAX_SIZE as u64 + 1;
        let read = match from_stdin {
            true => io::stdin().take(limit).read_to_end(&mut bytes),
            false => File::open(path).and_then(|file| {
                let size = file.metadata()?.len();
                if size >= limit {
                    return Err(io::Error::other(format!(
                        "it is larger than the limit of {} bytes",
                        Text::MAX_SIZE
                    )));
                }
                bytes.reserve(size as usize + 1);
                file.take(limit).read_to_end(&mut bytes)
            }),
        };
        read.map_err(|error| Error::system(format!("{name}: cannot be read: {error}")))?;
        Ok(Input { name, bytes })
    }

    pub fn text(&self) -> Result<&str> {
        str::from_utf8(&self.bytes).map_err(|error| Source::not_text(&self.name, &self.bytes, error))
    }

    /// By how it begins.
    pub fn is_bitcode(&self) -> bool {
        mirlin_llvm::is_bitcode(&self.bytes)
    }

    /// By the extension.
    pub fn language(&self) -> Option<Language> {
        by_extension(Path::new(&self.name))
    }
}

fn by_extension(path: &Path) -> Option<Language> {
    match path.extension()?.to_str()? {
        "ll" | "bc" => Some(Language::Ir),
        "mir" => Some(Language::Mir),
        "clif" => Some(Language::Clif),
        _ => None,
    }
}

/// The default output for `input`. Only a known extension is replaced, so it is never the input itself.
pub fn beside(input: &Path, extension: &str) -> PathBuf {
    if by_extension(input).is_some() {
        input.with_extension(extension)
    } else {
        input.with_added_extension(extension)
    }
}

pub fn is_same(a: &Path, b: &Path) -> bool {
    resolve(a).is_ok_and(|a| resolve(b).is_ok_and(|b| a == b))
}

pub struct Output {
    pub path: PathBuf,
    pub bytes: SparseBytes,
    #[cfg_attr(windows, expect(dead_code, reason = "there the name says so"))]
    pub is_executable: bool,
}

/// An output that is ready to go to its place.
enum Staged {
    /// It is written, and is to be renamed.
    Beside(NamedTempFile, PathBuf),
    /// It is yet to be written, to something that cannot be replaced.
    Stream(File),
}

/// Writes each file beside its place, and changes nothing else until all are written.
pub fn write(outputs: &[Output]) -> Result<()> {
    let fail =
        |output: &Output, error| Error::new(format!("{}: cannot be written: {error}", output.path.display()));
    let staged =
        outputs.iter().map(|output| Ok((output, stage(output).map_err(|error| fail(output, error))?)));
    let mut staged = staged.collect::<Result<Vec<_>>>()?;
    // Streams go first, since they can still fail for want of room.
    staged.sort_by_key(|(_, staged)| matches!(staged, Staged::Beside(..)));
    for (output, staged) in staged {
        let outcome = match staged {
            Staged::Beside(file, place) => replace(file, &place),
            Staged::Stream(stream) => output.bytes.write_to(stream),
        };
        outcome.map_err(|error| fail(output, error))?;
    }
    Ok(())
}
