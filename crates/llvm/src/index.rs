//! One quick pass over the file that finds its top-level entities. They may refer to each other in any order.

use crate::attributes::{Effects, Groups};
use crate::lexer::{Lexer, line_end};
use mirlin_mir::{Node, Result, Source};
use rustc_hash::FxHashMap;

/// Where things are, by offset.
#[derive(Default)]
pub(crate) struct Index<'a> {
    pub types: Vec<(&'a str, usize)>,
    /// Each `@name = ...`.
    pub globals: Vec<usize>,
    /// Each `declare` and `define`.
    pub functions: Vec<usize>,
    pub groups: Groups<'a>,
    /// Each `!7 = ...`, and whether there is debug information among them.
    pub metadata: Vec<usize>,
    pub has_debug_info: bool,
    /// What follows the name in each list of branch weights.
    pub weights: FxHashMap<Node, usize>,
    /// The comdats that are never merged, and so need no group.
    pub unmerged_comdats: Vec<&'a str>,
}

pub(crate) fn scan(source: Source<'_>, start: usize) -> Result<Index<'_>> {
    let mut index = Index::default();
    let mut lexer = Lexer::new(source, start);
    while !lexer.rest().is_empty() {
        let start = lexer.pos;
        match (lexer.peek(), lexer.peek_word()) {
            (b'!', _) => {
                index.has_debug_info |= lexer.rest().starts_with(b"!llvm.dbg.cu");
                index.metadata.extend(lexer.rest().get(1).is_some_and(u8::is_ascii_digit).then_some(start));
                const WEIGHTS: &[u8] = b" = !{!\"branch_weights\"";
                let length = 1 + lexer.rest()[1..].iter().take_while(|byte| byte.is_ascii_digit()).count();
                if lexer.rest()[length..].starts_with(WEIGHTS) {
                    index.weights.insert(lexer.clone().node()?, start + length + WEIGHTS.len());
                }
                lexer.skip_line();
            }
            (_, "source_filename" | "target") => lexer.skip_line(),
            (b'@', _) => {
                index.globals.push(start);
                skip_entity(&mut lexer)?;
            }
            (b'%', _) => {
                let name = lexer.name(b'%')?;
                lexer.expect(b'=')?;
                lexer.expect_word("type")?;
                index.types.push((name, lexer.pos));
                skip_entity(&mut lexer)?;
            }
            (b'$', _) => {
                let name = lexer.name(b'$')?;
                lexer.expect(b'=')?;
                lexer.expect_word("comdat")?;
                if lexer.eat_word("nodeduplicate") {
                    index.unmerged_comdats.push(name);
                } else {
                    lexer.expect_word("any")?;
                }
            }
            (_, "declare") => {
                index.functions.push(start);
                skip_entity(&mut lexer)?;
            }
            (_, "define") => {
                index.functions.push(start);
                skip_definition(&mut lexer)?;
            }
            (_, "attributes") => {
                lexer.word();
                lexer.expect(b'#')?;
                let (number, mut effects) = (lexer.number()?, Effects::default());
                lexer.expect(b'=')?;
                lexer.expect(b'{')?;
                while !lexer.eat(b'}') {
                    effects.parse_one(&mut lexer, &index.groups)?;
                }
                index.groups.insert(number, effects);
            }
            (_, "module") => return Err(lexer.unsupported("module-level inline assembly")),
            _ => return Err(lexer.expected("a definition or a declaration")),
        }
    }
    Ok(index)
}

/// Passes the rest of the line, and further lines while a bracket is open.
fn skip_entity(lexer: &mut Lexer<'_>) -> Result<()> {
    let (bytes, mut length, mut depth) = (lexer.rest(), 0, 0usize);
    loop {
        match bytes.get(length) {
            None | Some(b'\n') if depth == 0 => break,
            None => return Err(lexer.error("the file ends inside this definition")),
            Some(b'(' | b'[' | b'{' | b'<') => depth += 1,
            Some(b')' | b']' | b'}' | b'>') => depth = depth.saturating_sub(1),
            Some(b';') => length = line_end(bytes, length) - 1,
            Some(b'"') => length += memchr::memchr(b'"', &bytes[length + 1..]).map_or(0, |inner| inner + 1),
            Some(_) => {}
        }
        length += 1;
    }
    lexer.advance(length);
    Ok(())
}

fn skip_definition(lexer: &mut Lexer<'_>) -> Result<()> {
    let start = lexer.pos;
    let unfinished = |lexer: &Lexer<'_>| lexer.error_at(start, "the file ends inside this function");
    // The result type may have braces, and so may the parameters.
    for goal in [b'@', b'(', b'{'] {
        while lexer.peek() != goal {
            match lexer.peek() {
                b'(' | b'[' | b'{' => lexer.skip_group()?,
                b'"' => drop(lexer.raw_string()?),
                _ if lexer.rest().is_empty() => return Err(unfinished(lexer)),
                _ => lexer.advance(lexer.peek_word().len().max(1)),
            }
        }
    }

    // Bodies are most of the file, so leap from one brace or quote to the next.
    let (bytes, mut length, mut depth) = (lexer.rest(), 1, 1usize);
    while depth > 0 {
        let found =
            length + memchr::memchr3(b'{', b'}', b'"', &bytes[length..]).ok_or_else(|| unfinished(lexer))?;
        let in_comment =
            memchr::memrchr2(b';', b'\n', &bytes[length..found]).is_some_and(|at| bytes[length + at] == b';');
        length = found + 1;
        match bytes[found] {
            _ if in_comment => length = line_end(bytes, found),
            b'{' => depth += 1,
            b'}' => depth -= 1,
            _ => length += 1 + memchr::memchr(b'"', &bytes[length..]).ok_or_else(|| unfinished(lexer))?,
        }
    }
    lexer.advance(length);
    Ok(())
}
