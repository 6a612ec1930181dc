//! Words, names and numbers, taken from the text on demand.

use mirlin_mir::text::literal;
use mirlin_mir::{Error, Node, Result, Source};
use std::borrow::Cow;

/// The deepest nesting of types and of constants.
pub(crate) const MAX_DEPTH: u32 = 256;

/// The bytes that can be part of a keyword, name or number.
static IN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-' | b'$' | b'+');
        byte += 1;
    }
    table
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Attachment {
    Debug,
    Assignment,
    Weights,
}

/// A position in the text. It always rests on a token: every step also passes the blanks that follow.
#[derive(Clone)]
pub(crate) struct Lexer<'a> {
    pub source: Source<'a>,
    pub pos: usize,
    depth: u32,
}

impl<'a> Lexer<'a> {
    pub fn new(source: Source<'a>, pos: usize) -> Lexer<'a> {
        let mut lexer = Lexer { source, pos, depth: 0 };
        lexer.advance(0);
        lexer
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.source.text.as_bytes()[self.pos..]
    }

    /// The next byte, or zero at the end.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.source.text.as_bytes().get(self.pos).copied().unwrap_or(0)
    }

    /// Passes `length` bytes, then blanks and comments.
    #[inline]
    pub fn advance(&mut self, length: usize) {
        let bytes = self.source.text.as_bytes();
        let mut pos = self.pos + length;
        loop {
            match bytes.get(pos) {
                Some(b' ' | b'\n' | b'\r' | b'\t') => pos += 1,
                Some(b';') => pos = line_end(bytes, pos),
                _ => break,
            }
        }
        self.pos = pos;
    }

    pub fn skip_line(&mut self) {
        self.advance(line_end(self.rest(), 0));
    }

    /// Whether the next token is the first on its line.
    pub fn at_line_start(&self) -> bool {
        let before = self.source.text.as_bytes()[..self.pos].iter().rev();
        before.copied().find(|byte| !matches!(byte, b' ' | b'\t')).is_none_or(|byte| byte == b'\n')
    }

    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected(&format!("'{}'", byte as char))) }
    }

    /// After an item of a list that `close` ends: whether another follows.
    #[inline]
    pub fn more_before(&mut self, close: u8) -> Result<bool> {
        if self.eat(b',') { Ok(true) } else { self.expect(close).map(|()| false) }
    }

    /// The word that starts `skip` bytes ahead. It may be empty.
    #[inline]
    fn word_at(&self, skip: usize) -> &'a str {
        let (bytes, start) = (self.source.text.as_bytes(), self.pos + skip);
        let mut end = start;
        while end < bytes.len() && IN_WORD[usize::from(bytes[end])] {
            end += 1;
        }
        self.source.text.get(start..end).unwrap_or("")
    }

    #[inline]
    pub fn peek_word(&self) -> &'a str {
        self.word_at(0)
    }

    #[inline]
    pub fn word(&mut self) -> &'a str {
        let word = self.peek_word();
        self.advance(word.len());
        word
    }

    #[inline]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let rest = self.rest();
        let found = rest.starts_with(word.as_bytes())
            && !rest.get(word.len()).is_some_and(|&next| IN_WORD[usize::from(next)]);
        if found {
            self.advance(word.len());
        }
        found
    }

    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(&format!("'{word}'"))) }
    }

    /// Takes the next word if `parse` accepts it.
    #[inline]
    pub fn try_word<T>(&mut self, parse: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let word = self.peek_word();
        parse(word).inspect(|_| self.advance(word.len()))
    }

    #[inline]
    pub fn word_with<T>(&mut self, what: &str, parse: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        self.try_word(parse).ok_or_else(|| self.expected(what))
    }

    #[inline]
    pub fn number(&mut self) -> Result<u64> {
        self.word_with("a number", |word| word.parse().ok())
    }

    #[inline]
    /// A power of two up to 2^`most`.
    pub fn alignment(&mut self, most: u32) -> Result<u64> {
        let valid = |align: &u64| align.is_power_of_two() && *align <= 1 << most;
        self.try_word(|word| word.parse().ok().filter(valid))
            .ok_or_else(|| self.expected(&format!("a power of two up to 2^{most}")))
    }

    /// The text between double quotes, with its escapes as written.
    pub fn raw_string(&mut self) -> Result<&'a str> {
        let closing = self.rest().strip_prefix(b"\"").and_then(|rest| memchr::memchr(b'"', rest));
        let length = closing.ok_or_else(|| self.expected("a string in double quotes"))?;
        let text = &self.source.text[self.pos + 1..][..length];
        self.advance(length + 2);
        Ok(text)
    }

    pub fn string(&mut self) -> Result<Vec<u8>> {
        let start = self.pos;
        literal::unescape(self.raw_string()?)
            .ok_or_else(|| self.error_at(start, "invalid escape in a string"))
    }

    pub fn text(&mut self) -> Result<String> {
        let start = self.pos;
        let text = String::from_utf8(self.string()?).ok().filter(|text| !text.contains('\0'));
        text.ok_or_else(|| self.error_at(start, "a name must be UTF-8, with no NUL character"))
    }

    /// The name after `sigil`, as written but without quotes.
    #[inline]
    pub fn name(&mut self, sigil: u8) -> Result<&'a str> {
        let name = self.word_at(1);
        if self.peek() == sigil && !name.is_empty() {
            self.advance(1 + name.len());
            return Ok(name);
        }
        self.expect(sigil)?;
        self.raw_string()
    }

    /// The symbol that `@name` stands for.
    #[inline]
    pub fn global_name(&mut self) -> Result<Cow<'a, str>> {
        if self.rest().starts_with(b"@\"") {
            self.advance(1);
            // A leading \01 asks for the name to be used as it is, which on ELF it always is.
            return self.text().map(|name| name.trim_start_matches('\x01').to_owned().into());
        }
        self.name(b'@').map(literal::unnamed)
    }

    /// Passes a bracket, what is in it, and the one that closes it.
    pub fn skip_group(&mut self) -> Result<()> {
        let (start, mut depth) = (self.pos, 0usize);
        loop {
            match self.peek() {
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth = depth.saturating_sub(1),
                b'"' => {
                    self.raw_string()?;
                    continue;
                }
                _ if self.rest().is_empty() => {
                    return Err(self.error_at(start, "this bracket is never closed"));
                }
                _ => {}
            }
            self.advance(self.peek_word().len().max(1));
            if depth == 0 {
                return Ok(());
            }
        }
    }

    /// Reads one attachment, such as `!tbaa !5`. Gives the name and the node if it is one that we use.
    #[inline]
    pub fn attachment(&mut self) -> Result<Option<(Attachment, Node)>> {
        match self.name(b'!')? {
            "dbg" => Ok(Some((Attachment::Debug, self.node()?))),
            "DIAssignID" => Ok(Some((Attachment::Assignment, self.node()?))),
            "prof" if !self.rest().starts_with(b"!{") => Ok(Some((Attachment::Weights, self.node()?))),
            _ => self.skip_metadata().map(|()| None),
        }
    }

    /// `!5`.
    #[inline]
    pub fn node(&mut self) -> Result<Node> {
        self.expect(b'!')?;
        self.word_with("a node's number", |word| word.parse().ok().filter(|&number| number < 1 << 31))
            .map(Node::from_u32)
    }

    /// Passes `!5`, `!"text"` or `!{...}`.
    pub fn skip_metadata(&mut self) -> Result<()> {
        if self.rest().starts_with(b"!{") {
            self.advance(1);
            return self.skip_group();
        }
        self.name(b'!').map(drop)
    }

    /// Runs `parse` one level deeper.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.descend()?;
        let result = parse(self);
        self.ascend();
        result
    }

    pub fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(self.error(format!("nested deeper than the limit of {MAX_DEPTH}")));
        }
        Ok(())
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }

    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Error {
        self.error_at(self.pos, message)
    }

    #[cold]
    pub fn error_at(&self, pos: usize, message: impl Into<String>) -> Error {
        self.source.error(pos, message)
    }

    #[cold]
    pub fn unsupported(&self, what: &str) -> Error {
        self.error(format!("{what} is not supported yet"))
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Error {
        let rest = self.source.text.get(self.pos..).unwrap_or("?");
        match rest.split(|c: char| c.is_whitespace()).next().filter(|found| !found.is_empty()) {
            Some(found) => {
                self.error(format!("expected {what}, found '{:.40}'", found.escape_debug().to_string()))
            }
            None => self.error(format!("expected {what}, found the end of the file")),
        }
    }
}

pub(crate) fn line_end(bytes: &[u8], pos: usize) -> usize {
    memchr::memchr(b'\n', &bytes[pos..]).map_or(bytes.len(), |length| pos + length)
}
