//! The map from addresses to names that `perf` reads for code with no file behind it.

use mirlin_mir::{Error, Result};
use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::os::unix::fs::OpenOptionsExt;

/// Appends a line for each function, in one write, since other JITs may share the file.
pub(crate) fn append<'a>(functions: impl Iterator<Item = (Range<u64>, &'a str)>) -> Result<()> {
    let line = |(code, name): (Range<u64>, &str)| {
        format!("{:x} {:x} {}\n", code.start, code.end - code.start, name.replace(char::is_control, "?"))
    };
    let lines: String = functions.map(line).collect();
    // perf looks nowhere else. Anyone can write to that folder, so a link there is not followed.
    let path = format!("/tmp/perf-{}.map", std::process::id());
    let file =
        File::options().append(true).create(true).mode(0o600).custom_flags(libc::O_NOFOLLOW).open(&path);
    file.and_then(|mut file| file.write_all(lines.as_bytes()))
        .map_err(|error| Error::system(format!("'{path}' cannot be written: {error}")))
}
