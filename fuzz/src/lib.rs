//! What both fuzz targets do. Any error is a fine answer; a panic, a hang or runaway memory is not.

use mirlin::*;

const TRIPLES: [&str; 4] = ["x86_64-linux-gnu", "aarch64-linux-gnu", "mipsel-linux-gnu", "mips-linux-gnu"];

/// Reads `bytes` as `language` does, and compiles what that accepts. The length chooses the tier, and the target if the
/// text names none.
pub fn compile(bytes: &[u8], language: for<'a> fn(&'a str, &'a str) -> Text<'a>) -> Result<Vec<u8>> {
    let source = String::from_utf8_lossy(bytes);
    let mut text = language("input", &source);
    if !source.contains("triple") {
        text = text.for_target(Target::from_triple(TRIPLES[bytes.len() / 2 % TRIPLES.len()])?);
    }
    let mut options = Options::default();
    (options.opt_level, options.verify) = ([OptLevel::O0, OptLevel::O2][bytes.len() % 2], true);
    // Assembly does not spell out the zeros of large data, as an object must.
    Compiler::new(options)?.compile(&Module::parse(&text)?, Format::Assembly)
}
