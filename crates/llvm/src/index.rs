//! One quick pass over the file that finds its top-level entities. They may refer to each other in any order, and
//! a line break means nothing: one ends where the next begins.

use crate::attributes::{Attributes, Groups};
use crate::demands::{self, Place};
use crate::lexer::{Lexer, Name, comment_end};
use crate::metadata::Metadata;
use mirlin_mir::{Result, Source};
use rustc_hash::FxHashSet;

/// Where things are, by offset.
#[derive(Default)]
pub(crate) struct Index<'a> {
    pub types: Vec<(Name<'a>, usize)>,
    /// Each `@name = ...`.
    pub globals: Vec<usize>,
    /// Each `declare` and `define`.
    pub functions: Vec<usize>,
    pub groups: Groups<'a>,
    pub metadata: Metadata<'a>,
    /// The comdats that are never merged, and so need no group.
    pub unmerged_comdats: FxHashSet<String>,
    pub triple: Option<&'a str>,
    /// The lines of `module asm`.
    pub assembly: String,
}

pub(crate) fn scan(source: Source<'_>, start: usize) -> Result<Index<'_>> {
    let mut index = Index::default();
    let mut lexer = Lexer::new(source, start);
    while !lexer.rest().is_empty() {
        index.entity(&mut lexer)?;
    }
    index.metadata.sort();
    Ok(index)
}

/// The triple that the text names, if any. A fault in the text is left for the reader to report.
pub fn triple(source: Source<'_>) -> Option<&str> {
    let mut index = Index::default();
    let mut lexer = Lexer::new(source, 0);
    for mention in memchr::memmem::find_iter(source.text.as_bytes(), b"triple") {
        while index.triple.is_none() && lexer.pos < mention {
            index.entity(&mut lexer).ok()?;
        }
        if index.triple.is_some() {
            break;
        }
    }
    // This is what llvmlite writes for a module that was given none.
    index.triple.filter(|&triple| triple != "unknown-unknown-unknown")
}

impl<'a> Index<'a> {
    fn entity(&mut self, lexer: &mut Lexer<'a>) -> Result<()> {
        let start = lexer.pos;
        match lexer.peek() {
            b'!' => self.metadata.index(lexer),
            b'@' => {
                self.globals.push(start);
                skip_entity(lexer)
            }
            b'%' => {
                let name = lexer.local_name()?;
                lexer.expect(b'=')?;
                lexer.expect_word("type")?;
                self.types.push((name, lexer.pos));
                skip_entity(lexer)
            }
            b'$' => self.comdat(lexer),
            // A summary is for the linker's optimiser, which does not run on objects.
            b'^' => skip_summary(lexer),
            _ => self.keyword_entity(lexer),
        }
    }

    fn keyword_entity(&mut self, lexer: &mut Lexer<'a>) -> Result<()> {
        let start = lexer.pos;
        match lexer.word() {
            "declare" => {
                self.functions.push(start);
                skip_entity(lexer)
            }
            "define" => {
                self.functions.push(start);
                skip_definition(lexer, start)
            }
            "attributes" => {
                lexer.expect(b'#')?;
                let number = lexer.number()?;
                lexer.expect(b'=')?;
                lexer.expect(b'{')?;
                let attributes = Attributes::parse(lexer, &self.groups)?;
                self.groups.entry(number).or_default().extend(&attributes);
                if lexer.eat(b'}') { Ok(()) } else { Err(lexer.expected("an attribute")) }
            }
            "source_filename" => lexer.expect(b'=').and_then(|()| lexer.raw_string()).map(drop),
            // Like `llc`, we take the data layout from the target.
            "target" => {
                let is_triple = lexer.eat_word("triple");
                if !is_triple {
                    lexer.expect_word("datalayout")?;
                }
                lexer.expect(b'=')?;
                let value = lexer.raw_string()?;
                if is_triple {
                    self.triple = Some(value);
                }
                Ok(())
            }
            "module" => {
                lexer.expect_word("asm")?;
                let line = lexer.text()?;
                if !line.trim().is_empty() {
                    self.assembly.extend([&line, "\n"]);
                }
                Ok(())
            }
            "uselistorder" | "uselistorder_bb" => skip_entity(lexer),
            _ => {
                lexer.pos = start;
                Err(lexer.expected("a definition or a declaration"))
            }
        }
    }

    fn comdat(&mut self, lexer: &mut Lexer<'a>) -> Result<()> {
        let name = lexer.comdat_name()?;
        lexer.expect(b'=')?;
        lexer.expect_word("comdat")?;
        if lexer.eat_word("nodeduplicate") {
            self.unmerged_comdats.insert(name);
        } else if !lexer.eat_word("any") {
            return Err(lexer.expected("'any' or 'nodeduplicate', the kinds of comdat that ELF has"));
        }
        Ok(())
    }
}

impl Lexer<'_> {
    /// Whether a top-level entity begins here, or the file ends.
    pub(crate) fn at_entity(&self) -> bool {
        let mut ahead = self.clone();
        match self.peek() {
            b',' | b'=' | b'"' | b'(' | b'[' | b'{' | b'#' | b'0'..=b'9' => false,
            sigil @ (b'@' | b'%' | b'$' | b'!' | b'^') => {
                ahead.try_name(sigil).is_some() && ahead.peek() == b'='
            }
            _ => match ahead.word() {
                "define" | "declare" | "attributes" | "source_filename" | "module" => true,
                "uselistorder" | "uselistorder_bb" => true,
                "target" => ahead.peek() != b'(',
                _ => self.rest().is_empty(),
            },
        }
    }
}

/// Passes one token or more, up to the next entity.
fn skip_entity(lexer: &mut Lexer<'_>) -> Result<()> {
    lexer.skip_token()?;
    while !lexer.at_entity() {
        lexer.skip_token()?;
    }
    Ok(())
}

/// Passes `^N = KIND: VALUE`.
fn skip_summary(lexer: &mut Lexer<'_>) -> Result<()> {
    lexer.name(b'^')?;
    lexer.expect(b'=')?;
    lexer.word();
    lexer.expect(b':')?;
    lexer.skip_token()
}

fn skip_definition(lexer: &mut Lexer<'_>, start: usize) -> Result<()> {
    let unfinished = |lexer: &Lexer<'_>| lexer.error_at(start, "the file ends inside this function");
    // The result type may have braces, and so may the parameters.
    for goal in [b'@', b'(', b'{'] {
        while lexer.peek() != goal {
            match lexer.peek_word() {
                // Their values may have braces too.
                word @ ("prefix" | "prologue") => demands::check(Place::Global, word, "", lexer, lexer.pos)?,
                _ if lexer.rest().is_empty() => return Err(unfinished(lexer)),
                _ => {}
            }
            lexer.skip_token()?;
        }
    }

    // Bodies are most of the file, so leap from one brace or quote to the next.
    let bytes = lexer.rest();
    let mut length = 1;
    let mut depth = 1usize;
    while depth > 0 {
        let found =
            length + memchr::memchr3(b'{', b'}', b'"', &bytes[length..]).ok_or_else(|| unfinished(lexer))?;
        if let Some(end) = comment_around(bytes, length, found) {
            length = end;
            continue;
        }
        length = found + 1;
        match bytes[found] {
            b'{' => depth += 1,
            b'}' => depth -= 1,
            _ => length += 1 + memchr::memchr(b'"', &bytes[length..]).ok_or_else(|| unfinished(lexer))?,
        }
    }
    lexer.advance(length);
    Ok(())
}

/// The end of the comment that holds the byte at `at`. No string lies between `from` and that byte.
fn comment_around(bytes: &[u8], mut from: usize, at: usize) -> Option<usize> {
    // Unless a comment may span lines, only the last line matters.
    if memchr::memchr(b'/', &bytes[from..at]).is_none() {
        from += memchr::memrchr(b'\n', &bytes[from..at]).unwrap_or(0);
    }
    while from <= at {
        let start = from + memchr::memchr2(b';', b'/', &bytes[from..at])?;
        from = comment_end(bytes, start).unwrap_or(start + 1);
    }
    Some(from)
}
