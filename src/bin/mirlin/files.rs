//! Reading the input, and writing the output whole or not at all.

use crate::flags::Language;
use mirlin::{Error, Result, Text};
use mirlin_mir::{Source, SparseBytes};
use rustix::fs::{XattrFlags, fremovexattr, fsetxattr, getxattr};
use rustix::io::Errno;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Read};
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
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

/// What a path leads to, with links followed.
#[derive(PartialEq)]
enum Place {
    /// A name in a folder, whether or not a file has it.
    Name(PathBuf),
    /// A file that this process was given open, as `/dev/stdout` is.
    Descriptor(RawFd),
    /// A file that another process has open.
    Foreign(PathBuf),
}

fn resolve(path: &Path) -> io::Result<Place> {
    /// As in Linux.
    const MAX_LINKS: usize = 40;
    if path == Path::new("-") {
        return Ok(Place::Descriptor(1));
    }
    let mut path = std::path::absolute(path)?;
    for _ in 0..=MAX_LINKS {
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(Errno::ISDIR)?;
        if path.as_os_str().as_encoded_bytes().ends_with(b"/") {
            return Err(Errno::ISDIR.into());
        }
        let folder = fs::canonicalize(folder)?;
        let entry = folder.join(name);
        if !entry.is_symlink() {
            return Ok(Place::Name(entry));
        }
        // Such a link shows a name that the file once had, but stands for the open file.
        if folder.starts_with("/proc") && folder.ends_with("fd") {
            let is_own = folder.starts_with(fs::canonicalize("/proc/self")?);
            return Ok(match name.to_string_lossy().parse() {
                Ok(number) if is_own => Place::Descriptor(number),
                _ => Place::Foreign(entry),
            });
        }
        path = folder.join(fs::read_link(entry)?);
    }
    Err(Errno::LOOP.into())
}

pub fn is_same(a: &Path, b: &Path) -> bool {
    resolve(a).is_ok_and(|a| resolve(b).is_ok_and(|b| a == b))
}

pub struct Output {
    pub path: PathBuf,
    pub bytes: SparseBytes,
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
            Staged::Beside(file, place) => file.persist(place).map(drop).map_err(io::Error::from),
            Staged::Stream(stream) => output.bytes.write_to(stream),
        };
        outcome.map_err(|error| fail(output, error))?;
    }
    Ok(())
}

fn stage(output: &Output) -> io::Result<Staged> {
    let path = match resolve(&output.path)? {
        Place::Name(path) => path,
        Place::Descriptor(number) => return duplicate(number).map(Staged::Stream),
        Place::Foreign(path) => return File::options().append(true).open(path).map(Staged::Stream),
    };
    let old = fs::metadata(&path).ok();
    let mode = match &old {
        // A device or a pipe.
        Some(old) if !old.is_file() => return File::create(path).map(Staged::Stream),
        // Nobody else may open it before it has the rights of the old one.
        Some(_) => 0o600,
        None if output.is_executable => 0o777,
        None => 0o666,
    };
    let folder = path.parent().unwrap_or(&path);
    let file = tempfile::Builder::new().permissions(Permissions::from_mode(mode)).tempfile_in(folder)?;
    output.bytes.write_to(file.as_file())?;
    if let Some(old) = old {
        inherit_rights(file.as_file(), &path, &old, output.is_executable)?;
    }
    Ok(Staged::Beside(file, path))
}

/// To open the file again would lose the position, which the shell shares with the commands before and after.
#[allow(unsafe_code)]
fn duplicate(number: RawFd) -> io::Result<File> {
    // SAFETY: the descriptor was just seen to be open, and no other thread runs.
    unsafe { BorrowedFd::borrow_raw(number) }.try_clone_to_owned().map(File::from)
}

/// Gives `file` the owner, group, access list and mode of the `old` file at `path`, so that nobody gains access.
fn inherit_rights(file: &File, path: &Path, old: &Metadata, is_executable: bool) -> io::Result<()> {
    const ACCESS_LIST: &str = "system.posix_acl_access";
    const MAX_ATTRIBUTE_SIZE: usize = 1 << 16;
    // The set-ID bits were given to other contents.
    let mut mode = old.mode() & 0o777;
    if is_executable && mode & 0o111 == 0 {
        mode |= (mode & 0o444) >> 2;
    }
    if fchown(file, None, Some(old.gid())).is_err() {
        // Those who change class get only what both classes had.
        let shared = (mode >> 3) & mode & 0o007;
        mode = (mode & 0o700) | (shared << 3) | shared;
    }
    let mut list = vec![0; MAX_ATTRIBUTE_SIZE];
    match getxattr(path, ACCESS_LIST, &mut list[..]) {
        Ok(size) => fsetxattr(file, ACCESS_LIST, &list[..size], XattrFlags::empty())?,
        // The new file may have taken a list from its folder.
        Err(_) => _ = fremovexattr(file, ACCESS_LIST),
    }
    file.set_permissions(Permissions::from_mode(mode))?;
    // Only root can give a file away. Anyone else could have replaced it with one of their own.
    _ = fchown(file, Some(old.uid()), None);
    Ok(())
}
