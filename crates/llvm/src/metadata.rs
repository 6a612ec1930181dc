//! The metadata that is not debug information: module flags, and the small lists that instructions and globals name.

use crate::demands::{self, Demand, Place};
use crate::lexer::Lexer;
use mirlin_mir::text::literal;
use mirlin_mir::{Error, Hardening, Node, Result, Source, System};

/// Where the nodes are. They are read when they are wanted.
#[derive(Default)]
pub(crate) struct Metadata<'a> {
    /// The number of each node, and the offset of its `!7 = ...`.
    numbered: Vec<(Node, usize)>,
    /// Each name, its offset, and its nodes.
    named: Vec<(&'a str, usize, Vec<Node>)>,
}

/// A member of a list.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Item<'a> {
    /// A string or a number, as it is written.
    Text(&'a str),
    /// A global, at this offset.
    Symbol(usize),
    Other,
}

/// What the module's flags ask for.
#[derive(Clone, Copy, Default)]
pub(crate) struct Flags {
    pub is_executable: bool,
    pub helpers_without_plt: bool,
    pub semantic_interposition: bool,
    /// AddressSanitizer's pass has run.
    pub has_address_checks: bool,
    /// By the rows of [`HARDENING_FLAGS`].
    pub hardening: [bool; HARDENING_FLAGS.len()],
    pub is_dwarf_4: bool,
    pub code_view: Option<bool>,
    code_model: u64,
    large_threshold: Option<u64>,
}

impl Flags {
    /// The size past which data is large, in the medium code model or the large one.
    pub fn large_above(&self) -> Option<u64> {
        let usual = [(3, 1 << 16), (4, 0)].into_iter().find(|row| row.0 == self.code_model)?.1;
        Some(self.large_threshold.unwrap_or(usual))
    }
}

pub(crate) const HARDENING_FLAGS: [(&str, Hardening); 6] = [
    ("cf-protection-branch", Hardening::BranchTargets),
    ("cf-protection-return", Hardening::ShadowStack),
    ("branch-target-enforcement", Hardening::BranchTargets),
    ("guarded-control-stack", Hardening::ShadowStack),
    ("sign-return-address", Hardening::SignedReturns),
    ("sign-return-address-all", Hardening::AllSignedReturns),
];

impl<'a> Metadata<'a> {
    /// Notes and passes the definition of a node or a name.
    pub fn index(&mut self, lexer: &mut Lexer<'a>) -> Result<()> {
        let start = lexer.pos;
        if let Some(node) = lexer.try_node() {
            self.numbered.push((node, start));
            lexer.expect(b'=')?;
            return lexer.skip_metadata();
        }
        let name = lexer.name(b'!')?;
        b"=!{".iter().try_for_each(|&byte| lexer.expect(byte))?;
        let mut nodes = Vec::new();
        let mut more = !lexer.eat(b'}');
        while more {
            match lexer.try_node() {
                Some(node) => nodes.push(node),
                None => lexer.skip_metadata()?,
            }
            more = lexer.more_before(b'}')?;
        }
        if !nodes.is_empty() && demands::find(Place::NamedMetadata, name).is_some() {
            demands::check(Place::NamedMetadata, name, "", lexer, start)?;
            self.named.push((name, start, nodes));
        }
        Ok(())
    }

    /// Comes between the last call of `index` and the first look-up.
    pub fn sort(&mut self) {
        self.numbered.sort();
    }

    /// The offset of each node's definition, if the module has debug information.
    pub fn debug_nodes(&self) -> Option<Vec<usize>> {
        let has_unit = self.named.iter().any(|named| named.0 == "llvm.dbg.cu");
        has_unit.then(|| self.numbered.iter().map(|numbered| numbered.1).collect())
    }

    /// The names that the table knows, each with its row and its offset.
    pub fn demands(&self) -> impl Iterator<Item = (&'static Demand, &'a str, usize)> + '_ {
        self.named
            .iter()
            .filter_map(|&(name, at, _)| Some((demands::find(Place::NamedMetadata, name)?, name, at)))
    }

    /// Passes a node, and returns a lexer at its contents, whether it is named by its number or written in place.
    pub fn follow(&self, lexer: &mut Lexer<'a>) -> Result<Lexer<'a>> {
        let here = lexer.clone();
        match lexer.try_node() {
            Some(node) => {
                self.contents(lexer.source, node).ok_or_else(|| here.error(format!("{node} is not defined")))
            }
            None => lexer.skip_metadata().map(|()| here),
        }
    }

    pub fn contents(&self, source: Source<'a>, node: Node) -> Option<Lexer<'a>> {
        let index = self.numbered.binary_search_by_key(&node, |numbered| numbered.0).ok()?;
        let mut lexer = Lexer::new(source, self.numbered[index].1);
        lexer.try_node();
        lexer.eat(b'=');
        Some(lexer)
    }

    /// The words of each option that the module has for the linker.
    pub fn linker_options(&self, source: Source<'a>, system: System) -> Result<Vec<Vec<String>>> {
        let mut options = Vec::new();
        for (name, at, nodes) in self.named.iter().filter(|named| named.0 == "llvm.linker.options") {
            if system == System::Linux {
                let message = format!("the named metadata '{name}' is not supported for ELF");
                return Err(source.locate(*at, Error::unsupported(message)));
            }
            for &node in nodes {
                let lexer = self
                    .contents(source, node)
                    .ok_or_else(|| source.error(*at, format!("{node} is not defined")))?;
                let word = |item: Item<'_>| match item {
                    Item::Text(text) => String::from_utf8(literal::unescape(text)).ok(),
                    _ => None,
                };
                let words = list(lexer.clone())?.into_iter().map(word).collect::<Option<_>>();
                options.push(
                    words.ok_or_else(|| {
                        lexer.error("an option for the linker is a list of strings in UTF-8")
                    })?,
                );
            }
        }
        Ok(options)
    }

    pub fn flags(&self, source: Source<'a>, system: System) -> Result<Flags> {
        let mut flags = Flags::default();
        for (_, at, nodes) in self.named.iter().filter(|named| named.0 == "llvm.module.flags") {
            for &node in nodes {
                let lexer = self.contents(source, node);
                let lexer = lexer.ok_or_else(|| source.error(*at, format!("{node} is not defined")))?;
                let [_, Item::Text(name), value] = list(lexer.clone())?[..] else {
                    return Err(lexer.error("a module flag is a behaviour, a name and a value"));
                };
                let value = if let Item::Text(value) = value { value } else { "" };
                demands::check(Place::ModuleFlag, name, value, &lexer, lexer.pos)?;
                match (name, value.parse::<u64>()) {
                    ("Dwarf Version", Ok(version)) => {
                        (flags.is_dwarf_4, flags.code_view) = (version < 5, flags.code_view.or(Some(false)))
                    }
                    ("CodeView", Ok(1..)) => flags.code_view = Some(true),
                    ("cfguard", Ok(2..)) | ("ehcontguard", Ok(1..)) if system.is_windows() => {
                        let message = format!("the module flag '{name}' is not supported yet");
                        return Err(source.locate(lexer.pos, Error::unsupported(message)));
                    }
                    ("Code Model", Ok(model)) => flags.code_model = model,
                    ("Large Data Threshold", size) => flags.large_threshold = size.ok(),
                    _ => {}
                }
                let flag = match name {
                    "PIE Level" => &mut flags.is_executable,
                    "RtLibUseGOT" => &mut flags.helpers_without_plt,
                    "SemanticInterposition" => &mut flags.semantic_interposition,
                    "nosanitize_address" => &mut flags.has_address_checks,
                    _ if let Some(row) = HARDENING_FLAGS.iter().position(|row| row.0 == name) => {
                        &mut flags.hardening[row]
                    }
                    _ => continue,
                };
                *flag = value != "0";
            }
        }
        Ok(flags)
    }
}

/// The members of `!{...}`.
pub(crate) fn list(mut lexer: Lexer<'_>) -> Result<Vec<Item<'_>>> {
    lexer.eat_word("distinct");
    lexer.expect(b'!')?;
    lexer.expect(b'{')?;
    let mut items = Vec::new();
    let mut more = !lexer.eat(b'}');
    while more {
        // The last token is the value, and any before it are its type.
        let mut item = Item::Other;
        while !matches!(lexer.peek(), b',' | b'}') {
            item = match lexer.rest() {
                [b'!', b'"', ..] => Item::Text(lexer.clone().name(b'!')?),
                [b'@', ..] => Item::Symbol(lexer.pos),
                [b'-' | b'0'..=b'9', ..] => Item::Text(lexer.peek_word()),
                [] => return Err(lexer.expected("'}'")),
                _ => Item::Other,
            };
            lexer.skip_token()?;
        }
        items.push(item);
        more = lexer.more_before(b'}')?;
    }
    Ok(items)
}
