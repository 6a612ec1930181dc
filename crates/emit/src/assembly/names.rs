//! How assembly spells strings, symbols and labels.

use crate::writer::{Local, Purpose};
use mirlin_mir::{Block, EntityRef, Error, Linkage, Result, Symbol, SymbolData, SymbolKind, System};

/// Bytes as a string that the assembler reads back exactly.
pub(super) fn string(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", bytes.iter().map(escape).collect::<String>())
}

#[derive(Clone, Copy)]
pub(super) struct Names(pub System);

impl Names {
    /// A name, in quotes unless it is a plain identifier. Only `\"` is an escape within a name. In ELF, `@` begins a version.
    pub fn quote(self, name: &str) -> Result<String> {
        let plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'.');
        if plain && name != "." && !name.trim_start_matches('.').starts_with(|c: char| c.is_ascii_digit()) {
            return Ok(name.to_owned());
        }
        if name.contains(|c: char| {
            c.is_control() || matches!(c, '"' | '\\') || c == '@' && self.0 == System::Linux
        }) {
            return Err(Error::unsupported(format!(
                "the name {name:?} cannot be written in assembly; write an object instead"
            )));
        }
        Ok(format!("\"{name}\""))
    }

    /// What begins a name that only the object has. Apple's linker must see it if it begins an atom.
    fn private(self) -> &'static str {
        if self.0 == System::MacOs { "l" } else { self.0.label_prefix() }
    }

    pub fn symbol(self, symbol: &SymbolData) -> Result<String> {
        if symbol.linkage == Linkage::Private {
            // Any name will do, so spell out the bytes that would need quotes.
            let spell = |byte: u8| {
                if byte.is_ascii_alphanumeric() || byte == b'.' {
                    char::from(byte).to_string()
                } else {
                    format!("_{byte:02x}")
                }
            };
            let prefix =
                if symbol.kind == SymbolKind::Label { self.0.label_prefix() } else { self.private() };
            return Ok(format!("{prefix}.{}", symbol.name.bytes().map(spell).collect::<String>()));
        }
        let name = self.0.linker_name(&symbol.name).concat();
        if name.starts_with(self.0.label_prefix()) {
            return Err(Error::unsupported(format!("the name {name:?} would be a local label in assembly")));
        }
        self.quote(&name)
    }

    /// The slot of a symbol in the import table.
    pub fn import(self, symbol: &SymbolData) -> String {
        self.quote(&format!("__imp_{}", symbol.name)).unwrap_or_default()
    }

    pub fn code(self, function: Symbol, offset: u32) -> String {
        format!("{}code{}_{offset}", self.0.label_prefix(), function.index())
    }

    pub fn block(self, function: usize, block: Block) -> String {
        format!("{}BB{function}_{}", self.0.label_prefix(), block.index())
    }

    pub fn local(self, local: Local) -> String {
        let stem = match local.purpose {
            Purpose::Constant => "CPI",
            Purpose::JumpTable => "JTI",
            Purpose::Exceptions => "exceptions",
            Purpose::Slot => "slot",
            Purpose::DebugSection => {
                return format!("{}debug_section{}", self.0.label_prefix(), local.number);
            }
            Purpose::Unwind => "unwind",
            Purpose::Funclet => "funclet",
            Purpose::Atom => "atom",
        };
        format!("{}{stem}{}", self.private(), local.number)
    }
}
