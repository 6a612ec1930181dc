//! Inline assembly, with LLVM's templates and constraints.
//!
//! `G_INLINEASM` has a template, its constraints, its dialect, and an input for each constraint that is no clobber, label or direct
//! output. It has a result for each direct output. If it has labels, a last result says which was jumped to, from 1, or is 0.
//!
//! The legalizer gives each operand a physical register, and leaves an `INLINEASM`. Its text names only its symbols, from `$0`.

use crate::operand::named;
use crate::{Error, Function, Inst, Operand, Result, Words};

named! {
    /// The syntax of inline assembly.
    #[non_exhaustive]
    #[derive(Default)]
    Dialect {
        /// That of the GNU assembler, which on x86-64 is AT&T's.
        #[default]
        Gnu "gnu",
        /// On x86-64, Intel's.
        Intel "intel",
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Direction {
    Output,
    Input,
    Label,
    Clobber,
}

#[derive(Clone, Copy, Debug)]
pub struct Constraint<'a> {
    pub direction: Direction,
    /// The output is written before all the inputs have been read.
    pub is_early: bool,
    /// The operand is in memory, and its value is the address.
    pub is_indirect: bool,
    /// The alternatives, separated by `|`.
    codes: &'a str,
}

impl<'a> Constraint<'a> {
    pub fn parse(text: &'a str) -> Constraint<'a> {
        let (direction, rest) = match text.split_at_checked(1) {
            Some(("=", rest)) => (Direction::Output, rest),
            Some(("!", rest)) => (Direction::Label, rest),
            Some(("~", rest)) => (Direction::Clobber, rest),
            _ => (Direction::Input, text),
        };
        let codes = rest.trim_start_matches(['&', '*', '%']);
        let marks = &rest[..rest.len() - codes.len()];
        Constraint { direction, is_early: marks.contains('&'), is_indirect: marks.contains('*'), codes }
    }

    pub fn list(text: &'a str) -> Vec<Constraint<'a>> {
        text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(Constraint::parse).collect()
    }

    pub fn has_result(&self) -> bool {
        self.direction == Direction::Output && !self.is_indirect
    }

    pub fn has_input(&self) -> bool {
        self.direction == Direction::Input || self.direction == Direction::Output && self.is_indirect
    }

    pub fn alternatives(&self) -> usize {
        self.codes.split('|').count()
    }

    /// What one alternative allows: letters, a register's name in braces, or the number of the output whose register it shares.
    pub fn codes(&self, alternative: usize) -> impl Iterator<Item = &'a str> + use<'a> {
        let mut rest = self.codes.split('|').take(alternative + 1).last().unwrap_or("");
        std::iter::from_fn(move || {
            let (skipped, length) = match rest.as_bytes() {
                [] => return None,
                [b'{', ..] => (0, rest.find('}').map_or(rest.len(), |end| end + 1)),
                [b'^', ..] => (1, 2),
                [b'@', count @ b'1'..=b'9', ..] => (2, usize::from(count - b'0')),
                [b'0'..=b'9', ..] => (0, rest.bytes().take_while(u8::is_ascii_digit).count()),
                _ => (0, 1),
            };
            let code;
            (code, rest) = rest[skipped..].split_at_checked(length).unwrap_or((rest, ""));
            Some(code)
        })
    }

    /// The output whose register it shares in one alternative.
    pub fn tie(&self, alternative: usize) -> Option<usize> {
        self.codes(alternative).find_map(|code| code.parse().ok())
    }

    /// Whether every alternative allows memory.
    pub fn allows_memory(&self) -> bool {
        let is_memory = |code: &str| matches!(code, "m" | "o" | "V" | "g" | "X" | "Q" | "Ump");
        (0..self.alternatives()).all(|alternative| self.codes(alternative).any(is_memory))
    }
}

impl std::fmt::Display for Constraint<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let direction = match self.direction {
            Direction::Output => "=",
            Direction::Input => "",
            Direction::Label => "!",
            Direction::Clobber => "~",
        };
        let indirect = if self.is_indirect { "*" } else { "" };
        write!(f, "{direction}{indirect}{}{}", if self.is_early { "&" } else { "" }, self.codes)
    }
}

/// What follows a `$` in a template.
#[derive(Clone, Copy)]
pub enum Escape<'a> {
    Dollar,
    /// `$1` or `${1:k}`.
    Operand(usize, &'a str),
    /// `${:uid}` and its like.
    Special(&'a str),
}

/// A template with each escape replaced. Of each `$(a$|b$)`, only the text for `dialect` is kept.
pub fn expand(
    template: &str,
    dialect: Dialect,
    mut replace: impl FnMut(Escape<'_>) -> Result<String>,
) -> Result<String> {
    let mut out = String::new();
    let mut variant = None;
    let mut rest = template;
    loop {
        let is_kept = variant.is_none_or(|variant| variant == dialect as usize);
        let (text, after) = rest.split_once('$').map_or((rest, None), |(text, after)| (text, Some(after)));
        if is_kept {
            out.push_str(text);
        }
        let Some(after) = after else { return Ok(out) };
        let malformed = || Error::new(format!("the template cannot be read at '${after:.12}'"));
        let digits = after.bytes().take_while(u8::is_ascii_digit).count();
        let (escape, length) = match after.as_bytes() {
            [b'$', ..] => (Some(Escape::Dollar), 1),
            [mark @ (b'(' | b'|' | b')'), ..] => {
                variant = match (mark, variant) {
                    (b'(', None) => Some(0),
                    (b'|', Some(current)) => Some(current + 1),
                    (b')', Some(_)) => None,
                    // Outside a choice, these stand for what C's source had.
                    (b'|' | b')', None) => {
                        out.push(if *mark == b'|' { '|' } else { '}' });
                        None
                    }
                    _ => return Err(malformed()),
                };
                (None, 1)
            }
            [b'{', ..] => {
                let inside = after[1..].split_once('}').ok_or_else(malformed)?.0;
                let escape = match inside.split_once(':').unwrap_or((inside, "")) {
                    ("", name) => Escape::Special(name),
                    (number, modifier) => Escape::Operand(number.parse().map_err(|_| malformed())?, modifier),
                };
                (Some(escape), inside.len() + 2)
            }
            _ => (Some(Escape::Operand(after[..digits].parse().map_err(|_| malformed())?, "")), digits),
        };
        if let Some(escape) = escape.filter(|_| is_kept) {
            out += &replace(escape)?;
        }
        rest = &after[length..];
    }
}

/// The parts of a `G_INLINEASM`.
pub struct InlineAssembly {
    pub template: String,
    pub constraints: String,
    pub dialect: Dialect,
    pub inputs: Vec<Operand>,
}

impl Function {
    /// The operand for a string.
    pub fn add_text(&mut self, text: &str) -> Operand {
        let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        Operand::Text(
            self.add_words([text.len() as u64].into_iter().chain(text.as_bytes().chunks(8).map(word))),
        )
    }

    pub fn text(&self, text: Words) -> String {
        let (&length, words) = self.words(text).split_first().expect("a text begins with its length");
        let bytes = words.iter().flat_map(|word| word.to_le_bytes()).take(length as usize).collect();
        String::from_utf8(bytes).expect("it was made from a string")
    }

    /// The inputs of a `G_INLINEASM`.
    pub fn assembly_inputs(&mut self, parts: &InlineAssembly) -> Vec<Operand> {
        let head = [
            self.add_text(&parts.template),
            self.add_text(&parts.constraints),
            Operand::small(parts.dialect as i32),
        ];
        [&head, &parts.inputs[..]].concat()
    }

    /// `None` if its operands are not of the right kinds.
    pub fn inline_assembly(&self, inst: Inst) -> Option<InlineAssembly> {
        let &[Operand::Text(template), Operand::Text(constraints), dialect, ref inputs @ ..] =
            self.inputs(inst)
        else {
            return None;
        };
        let dialect = *[Dialect::Gnu, Dialect::Intel].get(dialect.imm()? as usize)?;
        Some(InlineAssembly {
            template: self.text(template),
            constraints: self.text(constraints),
            dialect,
            inputs: inputs.to_vec(),
        })
    }
}
