//! What all fuzz targets do. Any error is a fine answer; a panic, a hang or runaway memory is not.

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
    compile_text(&text, bytes.len())
}

/// The same for bitcode, whose length is in words of four bytes.
pub fn compile_bitcode(bytes: &[u8]) -> Result<Vec<u8>> {
    let text = Text::llvm_bitcode("input", bytes);
    let chosen = || Target::from_triple(TRIPLES[bytes.len() / 8 % TRIPLES.len()]);
    compile_text(&text.for_target(text.target().or_else(|_| chosen())?), bytes.len() / 4)
}

fn compile_text(text: &Text<'_>, length: usize) -> Result<Vec<u8>> {
    let mut options = Options::default();
    (options.opt_level, options.verify) = ([OptLevel::O0, OptLevel::O2][length % 2], true);
    // Assembly does not spell out the zeros of large data, as an object must.
    Compiler::new(options)?.compile(&Module::parse(text)?, Format::Assembly)
}
