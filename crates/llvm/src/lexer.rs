//! Words, names and numbers, taken from the text on demand.

use crate::demands::{self, Place};
use mirlin_mir::text::literal;
use mirlin_mir::{Error, Node, Result, Source};
use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};

/// The deepest nesting of types and of constants.
pub(crate) const MAX_DEPTH: u32 = 256;

/// The bytes that can be part of a keyword, name or number.
pub(crate) static IN_WORD: [bool; 256] = {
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
    Type,
}

/// The name of a value, block or type, as it is written. Two spellings of one name are equal.
#[derive(Clone, Copy, Eq)]
pub(crate) struct Name<'a> {
    pub text: &'a str,
    /// It has quotes that matter: they hold escapes, or digits that would otherwise be a number.
    is_quoted: bool,
    number: Option<u32>,
}

/// The length and value of the word that `bytes` begin with, if it is one to six digits and not at their very end.
/// All digits are taken at once, since a branch on their number is hard to predict.
#[inline(always)]
pub(crate) fn short_number(bytes: &[u8]) -> Option<(usize, u32)> {
    const EACH: u64 = u64::MAX / 255;
    let chunk = bytes.first_chunk::<8>()?;
    let digits = u64::from_le_bytes(*chunk) ^ (EACH * u64::from(b'0'));
    let others = (digits.wrapping_add(EACH * (0x80 - 10)) | digits) & (EACH * 0x80);
    let length = others.trailing_zeros() as usize / 8;
    if !(1..=6).contains(&length) || IN_WORD[usize::from(chunk[length])] {
        return None;
    }
    // Neighbours are joined into pairs, fours and then the whole.
    let pairs = (digits << (64 - 8 * length)).wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    Some((length, (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32))
}

impl<'a> Name<'a> {
    /// The largest that has six digits.
    pub const MAX_SMALL_NUMBER: u32 = 999_999;

    /// That of a small number, where there is no text. It finds what its digits would.
    #[inline(always)]
    pub fn numbered(number: u32) -> Name<'a> {
        Name { text: "", is_quoted: false, number: Some(number) }
    }

    /// The name without quotes that `text` begins with. It may be empty.
    #[inline(always)]
    pub fn at_start_of(text: &'a str) -> Name<'a> {
        let bytes = text.as_bytes();
        if let Some((length, number)) = short_number(bytes) {
            return Name { text: &text[..length], is_quoted: false, number: Some(number) };
        }
        Name::spelt(text)
    }

    #[inline(never)]
    fn spelt(text: &'a str) -> Name<'a> {
        let bytes = text.as_bytes();
        let mut length = 0;
        let mut number = 0u32;
        while let Some(digit @ b'0'..=b'9') = bytes.get(length) {
            number = number.wrapping_mul(10).wrapping_add((digit - b'0').into());
            length += 1;
        }
        let digits = length;
        while bytes.get(length).is_some_and(|&byte| IN_WORD[usize::from(byte)]) {
            length += 1;
        }
        Name {
            text: &text[..length],
            is_quoted: false,
            number: (length == digits && digits <= 6).then_some(number),
        }
    }

    fn quoted(text: &'a str) -> Name<'a> {
        let is_quoted = text.contains('\\') || text.bytes().all(|byte| byte.is_ascii_digit());
        Name { text, is_quoted, number: None }
    }

    #[inline]
    fn bytes(self) -> Cow<'a, [u8]> {
        if self.is_quoted { literal::unescape(self.text).into() } else { self.text.as_bytes().into() }
    }

    /// The number of something that has no name, if that is small enough to index a table.
    #[inline]
    pub fn small_number(self) -> Option<usize> {
        self.number.map(|number| number as usize)
    }
}

impl PartialEq for Name<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        let are_plain = !self.is_quoted && !other.is_quoted;
        self.number == other.number
            && if are_plain { self.text == other.text } else { self.bytes() == other.bytes() }
    }
}

impl Hash for Name<'_> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(&self.bytes());
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.number {
            Some(number) if self.text.is_empty() => write!(f, "{number}"),
            _ => f.write_str(self.text),
        }
    }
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
    #[inline(always)]
    pub fn advance(&mut self, length: usize) {
        let is_token = |byte: u8| byte > b' ' && byte != b';' && byte != b'/';
        self.pos += length;
        match *self.source.text.as_bytes().get(self.pos..).unwrap_or_default() {
            [b' ', next, ..] if is_token(next) => self.pos += 1,
            [next, ..] if is_token(next) => {}
            [b'\n', b' ', b' ', next, ..] if is_token(next) => self.pos += 3,
            _ => self.skip_blanks(),
        }
    }

    #[inline(never)]
    fn skip_blanks(&mut self) {
        let bytes = self.source.text.as_bytes();
        let mut pos = self.pos;
        loop {
            match bytes.get(pos) {
                Some(b' ' | b'\n' | b'\r' | b'\t') => pos += 1,
                Some(b';' | b'/') if let Some(end) = comment_end(bytes, pos) => pos = end,
                _ => break,
            }
        }
        self.pos = pos;
    }

    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.missing(&(byte as char))) }
    }

    #[cold]
    fn missing(&self, token: &dyn fmt::Display) -> Error {
        self.expected(&format!("'{token}'"))
    }

    /// After an item of a list that `close` ends: whether another follows.
    #[inline]
    pub fn more_before(&mut self, close: u8) -> Result<bool> {
        if self.eat(b',') { Ok(true) } else { self.expect(close).map(|()| false) }
    }

    /// The word that starts `skip` bytes ahead. It may be empty.
    #[inline]
    fn word_at(&self, skip: usize) -> &'a str {
        let bytes = self.source.text.as_bytes();
        let start = self.pos + skip;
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

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let rest = self.rest();
        let found = rest.starts_with(word.as_bytes())
            && !rest.get(word.len()).is_some_and(|&next| IN_WORD[usize::from(next)]);
        if found {
            self.advance(word.len());
        }
        found
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.missing(&word)) }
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
        self.try_number().ok_or_else(|| self.expected("a number"))
    }

    /// A number ends at its last digit, so `4x` is two tokens.
    #[inline]
    fn try_number(&mut self) -> Option<u64> {
        let mut length = 0;
        let mut number = 0u64;
        while let Some(digit @ b'0'..=b'9') = self.rest().get(length) {
            number = number.checked_mul(10)?.checked_add((digit - b'0').into())?;
            length += 1;
        }
        if length == 0 {
            let word = self.peek_word();
            number = u64::from_str_radix(word.strip_prefix("u0x")?, 16).ok()?;
            length = word.len();
        }
        self.advance(length);
        Some(number)
    }

    /// A power of two up to 2^`most`.
    #[inline]
    pub fn alignment(&mut self, most: u32) -> Result<u64> {
        let start = self.pos;
        match self.try_number() {
            Some(align) if align.is_power_of_two() && align <= 1 << most => Ok(align),
            _ => {
                self.pos = start;
                Err(self.expected(&format!("a power of two up to 2^{most}")))
            }
        }
    }

    /// Passes `addrspace(0)`, if that is next.
    #[inline]
    pub fn address_space(&mut self) -> Result<()> {
        let start = self.pos;
        if self.eat_word("addrspace") { self.number_of_space(start) } else { Ok(()) }
    }

    #[cold]
    fn number_of_space(&mut self, start: usize) -> Result<()> {
        self.expect(b'(')?;
        demands::check(Place::Global, "addrspace", self.word(), self, start)?;
        self.expect(b')')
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
        self.raw_string().map(literal::unescape)
    }

    pub fn text(&mut self) -> Result<String> {
        let start = self.pos;
        let text = String::from_utf8(self.string()?).ok().filter(|text| !text.contains('\0'));
        text.ok_or_else(|| self.error_at(start, "a name must be UTF-8, with no NUL character"))
    }

    /// The name after `sigil`, as written but without quotes.
    #[inline]
    pub fn try_name(&mut self, sigil: u8) -> Option<&'a str> {
        let (name, quotes) = match self.rest() {
            [first, b'"', rest @ ..] if *first == sigil => {
                (&self.source.text[self.pos + 2..][..memchr::memchr(b'"', rest)?], 2)
            }
            [first, next, ..] if *first == sigil && IN_WORD[usize::from(*next)] => (self.word_at(1), 0),
            _ => return None,
        };
        self.advance(1 + name.len() + quotes);
        Some(name)
    }

    #[inline]
    pub fn name(&mut self, sigil: u8) -> Result<&'a str> {
        match self.try_name(sigil) {
            Some(name) => Ok(name),
            None => self.expect(sigil).and_then(|()| self.raw_string()),
        }
    }

    /// `%name`.
    #[inline(always)]
    pub fn local_name(&mut self) -> Result<Name<'a>> {
        if let Some(rest) = self.rest_as_text().strip_prefix('%')
            && let name = Name::at_start_of(rest)
            && !name.text.is_empty()
        {
            self.advance(1 + name.text.len());
            return Ok(name);
        }
        self.quoted_name()
    }

    #[inline(never)]
    fn quoted_name(&mut self) -> Result<Name<'a>> {
        self.name(b'%').map(Name::quoted)
    }

    #[inline]
    pub fn rest_as_text(&self) -> &'a str {
        self.source.text.get(self.pos..).unwrap_or("")
    }

    /// Reads `name:`, if that is next.
    pub fn label(&mut self) -> Result<Option<Name<'a>>> {
        let start = self.pos;
        let name = if self.peek() == b'"' {
            Name::quoted(self.raw_string()?)
        } else {
            let name = Name::at_start_of(self.rest_as_text());
            self.pos += name.text.len();
            // LLVM pads a label's line up to its comment, with some forty spaces.
            if let Some(rest) = self.rest().strip_prefix(b":").filter(|_| !name.text.is_empty()) {
                let padding = rest.as_chunks().0.iter().take_while(|chunk| *chunk == b"        ").count();
                self.advance(1 + 8 * padding);
                return Ok(Some(name));
            }
            self.advance(0);
            name
        };
        if !name.text.is_empty() && self.eat(b':') {
            return Ok(Some(name));
        }
        self.pos = start;
        Ok(None)
    }

    /// The symbol that `@name` stands for.
    #[inline]
    pub fn global_name(&mut self, system: mirlin_mir::System) -> Result<Cow<'a, str>> {
        if self.rest().starts_with(b"@\"") {
            return self.quoted_symbol(system.symbol_prefix()).map(Cow::Owned);
        }
        self.name(b'@').map(literal::unnamed)
    }

    /// The group that `$name` stands for.
    pub fn comdat_name(&mut self) -> Result<String> {
        if self.rest().starts_with(b"$\"") {
            self.quoted_symbol("")
        } else {
            self.name(b'$').map(String::from)
        }
    }

    /// A leading \01 asks for a name with no `prefix`. It stays only where there is one.
    fn quoted_symbol(&mut self, prefix: &str) -> Result<String> {
        self.advance(1);
        self.text()
            .map(|name| if prefix.is_empty() { name.trim_start_matches('\x01').to_owned() } else { name })
    }

    #[inline]
    pub fn at_intrinsic(&self) -> bool {
        self.rest().starts_with(b"@llvm.") || self.rest().starts_with(b"@\"llvm.")
    }

    /// Passes a word, a name, a string, a group in brackets or one other byte.
    pub fn skip_token(&mut self) -> Result<()> {
        match *self.rest() {
            [b'(' | b'[' | b'{' | b'<', ..] | [b'!', b'{', ..] => return self.skip_group(),
            [b'"', ..] => drop(self.raw_string()?),
            [sigil @ (b'@' | b'%' | b'!' | b'^' | b'#'), ..] if self.try_name(sigil).is_some() => {}
            [] => {}
            _ => self.advance(self.peek_word().len().max(1)),
        }
        Ok(())
    }

    /// Passes the next bracket, what is in it, and the one that closes it.
    pub fn skip_group(&mut self) -> Result<()> {
        static MATTERS: [bool; 256] = {
            let mut table = [false; 256];
            let mut rest: &[u8] = b"([{<)]}>;/\"";
            while let [byte, others @ ..] = rest {
                table[*byte as usize] = true;
                rest = others;
            }
            table
        };
        let bytes = self.rest();
        let mut length = 0;
        let mut depth = 0usize;
        loop {
            while bytes.get(length).is_some_and(|&byte| !MATTERS[usize::from(byte)]) {
                length += 1;
            }
            match bytes.get(length) {
                None => return Err(self.error("this bracket is never closed")),
                Some(b'(' | b'[' | b'{' | b'<') => depth += 1,
                Some(b')' | b']' | b'}' | b'>') if depth <= 1 => break,
                Some(b')' | b']' | b'}' | b'>') => depth -= 1,
                Some(b';' | b'/') if let Some(end) = comment_end(bytes, length) => length = end - 1,
                Some(b'"') => {
                    length += memchr::memchr(b'"', &bytes[length + 1..]).map_or(0, |inner| inner + 1)
                }
                Some(_) => {}
            }
            length += 1;
        }
        self.advance(length + 1);
        Ok(())
    }

    /// Reads one attachment of an instruction, such as `!tbaa !5`. Gives the name and the node if it is one that we use.
    #[inline]
    pub fn attachment(&mut self) -> Result<Option<(Attachment, Node)>> {
        let start = self.pos;
        // Optimised code has this on nearly every access.
        if self.eat_word("!tbaa") {
            return match self.try_node() {
                Some(node) => Ok(Some((Attachment::Type, node))),
                None => self.skip_metadata().map(|()| None),
            };
        }
        match self.name(b'!')? {
            "dbg" => Ok(Some((Attachment::Debug, self.node()?))),
            "DIAssignID" => Ok(Some((Attachment::Assignment, self.node()?))),
            "prof" if let Some(node) = self.try_node() => Ok(Some((Attachment::Weights, node))),
            name => {
                demands::check(Place::Attachment, name, "", self, start)?;
                self.skip_metadata().map(|()| None)
            }
        }
    }

    /// `!5`.
    #[inline]
    pub fn try_node(&mut self) -> Option<Node> {
        let start = self.pos;
        if self.eat(b'!')
            && let Some(number @ ..0x8000_0000) = self.try_number()
        {
            return Some(Node::from_u32(number as u32));
        }
        self.pos = start;
        None
    }

    #[inline]
    pub fn node(&mut self) -> Result<Node> {
        self.try_node().ok_or_else(|| self.expected("a node's number"))
    }

    /// Passes `!5`, `!"text"`, `!{...}` or `!DIFile(...)`.
    pub fn skip_metadata(&mut self) -> Result<()> {
        self.eat_word("distinct");
        self.expect(b'!')?;
        if self.peek().is_ascii_alphabetic() {
            self.word();
        }
        self.skip_token()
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
            return Err(self
                .source
                .locate(self.pos, Error::limit(format!("nested deeper than the limit of {MAX_DEPTH}"))));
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
    pub fn refusal_at(&self, pos: usize, message: impl Into<String>) -> Error {
        self.source.locate(pos, Error::unsupported(message))
    }

    #[cold]
    pub fn unsupported(&self, what: &str) -> Error {
        self.refusal_at(self.pos, format!("{what} is not supported yet"))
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

/// The end of the comment that begins at `pos`, if one does.
pub(crate) fn comment_end(bytes: &[u8], pos: usize) -> Option<usize> {
    match &bytes[pos..] {
        [b';', rest @ ..] => Some(pos + 1 + memchr::memchr(b'\n', rest).unwrap_or(rest.len())),
        [b'/', b'*', rest @ ..] => memchr::memmem::find(rest, b"*/").map(|length| pos + length + 4),
        _ => None,
    }
}
