//! Keeping what the reference tools answer, so that a second run need not ask again.

use crate::{run, temporary_folder, tool};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// The packages whose programs give the answers.
const TOOLS: &str = "llvm-22 clang-22 gcc gcc-aarch64-linux-gnu gcc-mips-linux-gnu gcc-mipsel-linux-gnu libc6-dev qemu-user csmith gcc-mingw-w64-x86-64-win32 wine64";

static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let versions = run(tool("dpkg-query").arg("--show").args(TOOLS.split(' ')));
    temporary_folder().join(format!("references-{:016x}", hash(&versions)))
});

fn hash(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// A file that `make` writes unless an earlier run, with the same versions of the tools, has. It must not depend on mirlin.
pub fn kept<T>(name: &str, make: impl FnOnce(&Path) -> Result<T, String>) -> Result<PathBuf, String> {
    let path = FOLDER.join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    let lock = std::fs::File::create(path.with_added_extension("lock")).unwrap();
    lock.lock().unwrap();
    if !path.exists() {
        let unfinished = path.with_added_extension("part");
        make(&unfinished)?;
        std::fs::rename(unfinished, &path).unwrap();
    }
    Ok(path)
}

/// The same, for a file that is named by a hash of all that goes into it.
pub fn remembered(inputs: &impl Hash, extension: &str, make: impl FnOnce(&Path)) -> PathBuf {
    let name = format!("answers/{:016x}.{extension}", hash(inputs));
    let infallible = |path: &Path| {
        make(path);
        Ok(())
    };
    kept(&name, infallible).unwrap()
}
