//! Reading the input, and writing the output whole or not at all.

use crate::flags::Language;
use mirlin::{Error, Result, Text};
use mirlin_mir::Source;
use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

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
        let is_yaml = || Source::new("", &self.text).text.trim_start().starts_with(['#', '-']);
        by_extension(Path::new(&self.name))
            .unwrap_or_else(|| if is_yaml() { Language::Mir } else { Language::Ir })
    }
}

fn by_extension(path: &Path) -> Option<Language> {
    match path.extension()?.to_str()? {
        "ll" => Some(Language::Ir),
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

/// Where a file is or would be, with links followed.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).or_else(|error| {
        let path = std::path::absolute(path)?;
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(error)?;
        Ok(fs::canonicalize(folder)?.join(name))
    })
}

pub fn is_same(a: &Path, b: &Path) -> bool {
    resolve(a).is_ok_and(|a| resolve(b).is_ok_and(|b| a == b))
}

pub struct Output {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    pub is_executable: bool,
}

/// Writes each file beside its place, and renames none until all are written.
pub fn write(files: &[Output]) -> Result<()> {
    let fail = |path: &Path, error| Error::new(format!("{}: cannot be written: {error}", path.display()));
    let staged =
        files.iter().map(|file| Ok((&file.path, stage(file).map_err(|error| fail(&file.path, error))?)));
    for (path, staged) in staged.collect::<Result<Vec<_>>>()? {
        if let Some((file, place)) = staged {
            file.persist(place).map_err(|error| fail(path, error.error))?;
        }
    }
    Ok(())
}

/// Returns a temporary file and its place, or nothing if the bytes had to go straight to `path`.
fn stage(Output { path, bytes, is_executable }: &Output) -> io::Result<Option<(NamedTempFile, PathBuf)>> {
    if path == Path::new("-") {
        return io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()).map(|()| None);
    }
    // A device or a pipe cannot be renamed over, and a link must stay a link.
    if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return fs::write(path, bytes).map(|()| None);
    }
    let path = resolve(path)?;
    let mut file = tempfile::Builder::new()
        .permissions(Permissions::from_mode(if *is_executable { 0o777 } else { 0o666 }))
        .tempfile_in(path.parent().unwrap_or(&path))?;
    file.write_all(bytes)?;
    Ok(Some((file, path)))
}
