//! Reading the input, and writing the output whole or not at all.

use crate::flags::Language;
use mirlin::{Error, Result, Text};
use mirlin_mir::Source;
use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub struct Input {
    pub name: String,
    pub text: String,
}

impl Input {
    pub fn read(path: &Path) -> Result<Input> {
        let from_stdin = path == Path::new("-");
        let name = if from_stdin { "<stdin>".to_owned() } else { path.display().to_string() };
        let (mut bytes, limit) = (Vec::new(), Text::MAX_SIZE as u64 + 1);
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
        read.map_err(|error| Error::new(format!("{name}: cannot be read: {error}")))?;
        match String::from_utf8(bytes) {
            Ok(text) => Ok(Input { name, text }),
            Err(error) => {
                let source = Source { name: &name, text: &String::from_utf8_lossy(error.as_bytes()) };
                Err(source.error(error.utf8_error().valid_up_to(), "the input is not text in UTF-8"))
            }
        }
    }

    /// By the extension, or else by the first character: LLVM IR never begins as YAML does.
    pub fn language(&self) -> Language {
        let is_mir = match Path::new(&self.name).extension().and_then(|extension| extension.to_str()) {
            Some(known @ ("ll" | "mir")) => known == "mir",
            _ => Source::new("", &self.text).text.trim_start().starts_with(['#', '-']),
        };
        if is_mir { Language::Mir } else { Language::Ir }
    }
}

/// The default output for `input`. Only a known extension is replaced, so it is never the input itself.
pub fn beside(input: &Path, extension: &str) -> PathBuf {
    let is_known = input.extension().is_some_and(|own| own == "ll" || own == "mir");
    if is_known { input.with_extension(extension) } else { input.with_added_extension(extension) }
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = if path == Path::new("-") {
        io::stdout().write_all(bytes).and_then(|()| io::stdout().flush())
    } else {
        replace(path, bytes)
    };
    written.map_err(|error| Error::new(format!("{}: cannot be written: {error}", path.display())))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A device or a pipe cannot be renamed over, and a link must stay a link.
    if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return fs::write(path, bytes);
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let mut file = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(path.parent().unwrap_or(&path))?;
    file.write_all(bytes)?;
    file.persist(&path).map(drop).map_err(|error| error.error)
}
