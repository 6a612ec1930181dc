//! Where an output goes on Windows, and the rights that it gets.

use super::{Output, Staged};
use std::fs::{self, File};
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::AsHandle;
use std::path::{Component, Path, PathBuf, Prefix};
use std::ptr::null;
use tempfile::NamedTempFile;
use windows_sys::Win32::Storage::FileSystem::ReplaceFileW;

/// What a path leads to, with links followed.
#[derive(PartialEq)]
pub enum Place {
    /// A name in a folder, whether or not a file has it.
    Name(PathBuf),
    StandardOutput,
    /// One such as `NUL`, or a pipe.
    Device(PathBuf),
}

pub fn resolve(path: &Path) -> io::Result<Place> {
    if path == Path::new("-") {
        return Ok(Place::StandardOutput);
    }
    let path = std::path::absolute(path)?;
    if let Some(Component::Prefix(prefix)) = path.components().next()
        && let Prefix::DeviceNS(_) = prefix.kind()
    {
        return Ok(Place::Device(path));
    }
    if path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(br"\") {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::IsADirectory)?;
    fs::canonicalize(&path).or_else(|_| Ok(fs::canonicalize(folder)?.join(name))).map(Place::Name)
}

pub fn stage(output: &Output) -> io::Result<Staged> {
    let path = match resolve(&output.path)? {
        Place::Name(path) => path,
        Place::StandardOutput => {
            return Ok(Staged::Stream(io::stdout().as_handle().try_clone_to_owned()?.into()));
        }
        Place::Device(path) => return File::options().write(true).open(path).map(Staged::Stream),
    };
    // The builder's own way would mark the file as temporary.
    let file =
        tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), |name| File::create_new(name))?;
    output.bytes.write_to(file.as_file())?;
    Ok(Staged::Beside(file, path))
}

/// The new file takes the access list and the attributes of an old one.
#[allow(unsafe_code)]
pub fn replace(file: NamedTempFile, place: &Path) -> io::Result<()> {
    // It must be closed first.
    let new = file.into_temp_path();
    if !place.exists() {
        return Ok(new.persist(place)?);
    }
    let wide = |path: &Path| path.as_os_str().encode_wide().chain([0]).collect::<Vec<_>>();
    // SAFETY: both names end in NUL.
    match unsafe { ReplaceFileW(wide(place).as_ptr(), wide(&new).as_ptr(), null(), 0, null(), null()) } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
