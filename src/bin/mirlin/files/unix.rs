//! Where an output goes on Linux and macOS, and the rights that it gets.

use super::{Output, Staged};
use rustix::io::Errno;
use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// What a path leads to, with links followed.
#[derive(PartialEq)]
pub enum Place {
    /// A name in a folder, whether or not a file has it.
    Name(PathBuf),
    /// A file that this process was given open, as `/dev/stdout` is.
    Descriptor(RawFd),
    /// A file that another process has open.
    Foreign(PathBuf),
}

pub fn resolve(path: &Path) -> io::Result<Place> {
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
        // On macOS these are no links, and exist only while they are open.
        if folder == Path::new("/dev/fd")
            && let Ok(number) = name.to_string_lossy().parse()
        {
            return fs::metadata(entry).map(|_| Place::Descriptor(number));
        }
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

pub fn stage(output: &Output) -> io::Result<Staged> {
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

pub fn replace(file: NamedTempFile, place: &Path) -> io::Result<()> {
    file.persist(place).map(drop).map_err(io::Error::from)
}

/// To open the file again would lose the position, which the shell shares with the commands before and after.
#[allow(unsafe_code)]
fn duplicate(number: RawFd) -> io::Result<File> {
    // SAFETY: the descriptor was just seen to be open, and no other thread runs.
    unsafe { BorrowedFd::borrow_raw(number) }.try_clone_to_owned().map(File::from)
}

/// Gives `file` the owner, group, access list and mode of the `old` file at `path`, so that nobody gains access.
fn inherit_rights(file: &File, path: &Path, old: &Metadata, is_executable: bool) -> io::Result<()> {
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
    copy_access_list(path, file)?;
    file.set_permissions(Permissions::from_mode(mode))?;
    // Only root can give a file away. Anyone else could have replaced it with one of their own.
    _ = fchown(file, Some(old.uid()), None);
    Ok(())
}

#[cfg(not(target_os = "macos"))]
fn copy_access_list(path: &Path, file: &File) -> io::Result<()> {
    use rustix::fs::{XattrFlags, fremovexattr, fsetxattr, getxattr};
    const ACCESS_LIST: &str = "system.posix_acl_access";
    const MAX_ATTRIBUTE_SIZE: usize = 1 << 16;
    let mut list = vec![0; MAX_ATTRIBUTE_SIZE];
    match getxattr(path, ACCESS_LIST, &mut list[..]) {
        Ok(size) => fsetxattr(file, ACCESS_LIST, &list[..size], XattrFlags::empty())?,
        // The new file may have taken a list from its folder.
        Err(_) => _ = fremovexattr(file, ACCESS_LIST),
    }
    Ok(())
}

#[cfg(target_os = "macos")]
#[allow(unsafe_code)]
fn copy_access_list(path: &Path, file: &File) -> io::Result<()> {
    use rustix::fs::{CopyfileFlags, copyfile_state_alloc, copyfile_state_free, fcopyfile};
    let old = File::open(path)?;
    let state = copyfile_state_alloc()?;
    // SAFETY: the state is new, and is freed once.
    unsafe { Ok(fcopyfile(old, file, state, CopyfileFlags::ACL).and(copyfile_state_free(state))?) }
}
