//! The `.mir` text: LLVM's syntax, with a first document for what LLVM keeps in its IR module.

mod body;
mod document;
mod foreign;
mod funclets;
pub mod literal;
mod metadata;
mod print_body;
mod print_document;
mod scanner;
mod signatures;
mod tables;
mod yaml;

pub use document::{Embedded, ReadEmbedded, infer_properties, parse_module, parse_triple};
pub use metadata::parse_metadata;
pub use print_body::{inst_to_string, terms_to_string};
pub use print_document::{print_function, print_header};

use crate::{Function, InstFlags, Properties};

/// The comment that opens printed text, before the format's number.
const BANNER: &str = "# mirlin MIR, format ";
const FORMAT: u32 = 1;

/// The key under which a function declares each property.
pub const PROPERTY_KEYS: [(&str, Properties); 6] = [
    ("legalized", Properties::LEGALIZED),
    ("regBankSelected", Properties::BANKED),
    ("selected", Properties::SELECTED),
    ("noVRegs", Properties::NO_VREGS),
    ("frameLowered", Properties::FRAME_LOWERED),
    ("isSSA", Properties::SSA),
];

/// The word before an opcode that stands for each flag.
const FLAG_WORDS: [(&str, InstFlags); 7] = [
    ("nuw", InstFlags::NO_UNSIGNED_WRAP),
    ("reassoc", InstFlags::REASSOCIATE),
    ("nsw", InstFlags::NO_SIGNED_WRAP),
    ("tail", InstFlags::TAIL),
    ("musttail", InstFlags::MUST_TAIL),
    ("throws", InstFlags::THROWS),
    ("delay-slot", InstFlags::DELAY_SLOT),
];

/// Every key and flag that the text gives a meaning to. A test holds the builder to this list.
pub fn vocabulary() -> impl Iterator<Item = &'static str> {
    document::KEYS.iter().flat_map(|keys| keys.split_whitespace()).chain(FLAG_WORDS.map(|(word, _)| word))
}

/// What comes before an instruction's source location: without debug information, with it, and once that is tracked.
const LOCATION_WORDS: [&str; 3] = ["source-loc", "debug-location", "debug-point"];

fn location_word(func: &Function) -> &'static str {
    LOCATION_WORDS[func.debug.as_ref().map_or(0, |debug| 1 + usize::from(debug.is_tracked()))]
}

/// The name of the symbol for the address of a block that LLVM's IR calls `block`.
pub fn label_name(function: &str, block: &str) -> String {
    format!("{function}.label.{block}")
}
