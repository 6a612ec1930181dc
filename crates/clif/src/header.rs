//! The lines of a `.clif` file before its functions. `cranelift-reader` knows only the targets that Cranelift was built
//! with, so they are read here.

use crate::unsupported;
use mirlin_mir::{Result, Source};

/// The settings that change what a function does. The others choose how Cranelift compiles it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Settings {
    pub pinned_register: bool,
    pub canonical_nans: bool,
}

/// mirlin always probes a large frame, at this interval.
const PROBE_INTERVAL_LOG2: u32 = 12;

pub(crate) fn offset_in(source: Source<'_>, part: &str) -> usize {
    part.as_ptr().addr() - source.text.as_ptr().addr()
}

/// Each line, without its comment.
pub(crate) fn code(source: Source<'_>) -> impl Iterator<Item = &str> {
    source.text.lines().map(|line| line.split_once(';').map_or(line, |(code, _)| code))
}

fn is_header(line: &str) -> bool {
    matches!(line.split_whitespace().next(), None | Some("test" | "set" | "target" | "feature"))
}

fn header(source: Source<'_>) -> impl Iterator<Item = &str> {
    code(source).take_while(|line| is_header(line))
}

/// The offset of the first function.
pub(crate) fn end(source: Source<'_>) -> usize {
    code(source).find(|line| !is_header(line)).map_or(source.text.len(), |line| offset_in(source, line))
}

/// The target that the file names. Of several, it is `preferred` if that is among them, and otherwise the first.
pub fn parse_triple(source: Source<'_>, preferred: impl Fn(&str) -> bool) -> Option<String> {
    let named: Vec<_> = header(source)
        .filter_map(|line| line.trim_start().strip_prefix("target")?.split_whitespace().next())
        .collect();
    named.iter().find(|triple| preferred(triple)).or(named.first()).map(|&triple| triple.to_owned())
}

pub(crate) fn settings(source: Source<'_>) -> Result<Settings> {
    let mut settings = Settings::default();
    for word in header(source).flat_map(str::split_whitespace) {
        let (name, value) = word.split_once('=').unwrap_or((word, "true"));
        let is_on = !matches!(value, "false" | "off" | "no" | "0");
        match name {
            "enable_pinned_reg" => settings.pinned_register = is_on,
            "enable_nan_canonicalization" => settings.canonical_nans = is_on,
            "probestack_size_log2" if value.parse().is_ok_and(|log2: u32| log2 < PROBE_INTERVAL_LOG2) => {
                let error = unsupported(format_args!("the setting {word}"));
                return Err(source.locate(offset_in(source, word), error));
            }
            _ => {}
        }
    }
    Ok(settings)
}
