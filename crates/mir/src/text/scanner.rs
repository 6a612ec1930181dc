//! Tokens and types in the parts of the text that are not YAML.

use super::literal;
use crate::{Error, Isa, Param, Result, Symbol, SymbolTable, Type};

/// Reads one piece of text. After an error, `pos` is where the fault is.
pub(super) struct Scanner<'a> {
    pub text: &'a str,
    pub pos: usize,
    pub isa: &'static Isa,
    /// The end of a line is a blank like any other.
    pub spans_lines: bool,
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.$-".contains(&byte)
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, isa: &'static Isa) -> Scanner<'a> {
        Scanner { text, pos: 0, isa, spans_lines: false }
    }

    /// What is left, after blanks and comments.
    pub fn rest(&mut self) -> &'a str {
        loop {
            while let Some(b' ' | b'\t' | b'\r') = self.text.as_bytes().get(self.pos) {
                self.pos += 1;
            }
            let rest = &self.text[self.pos..];
            self.pos += match rest.as_bytes() {
                [b';', ..] => rest.find('\n').unwrap_or(rest.len()),
                [b'/', b'*', ..] => rest.find("*/").map_or(rest.len(), |end| end + 2),
                [b'\n', ..] if self.spans_lines => 1,
                _ => return rest,
            };
        }
    }

    pub fn at_line_end(&mut self) -> bool {
        matches!(self.rest().as_bytes(), [] | [b'\n', ..])
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        self.pos += if found { token.len() } else { 0 };
        found
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("'{token}'"))) }
    }

    pub fn expected(&mut self, what: &str) -> Error {
        let line = self.rest().lines().next().unwrap_or("");
        match line.split_whitespace().next() {
            Some(found) => Error::new(format!("expected {what}, found '{:.40}'", found)),
            None => Error::new(format!("expected {what}, found the end of the line")),
        }
    }

    pub fn take_while(&mut self, keep: impl Fn(u8) -> bool) -> &'a str {
        let rest = &self.text[self.pos..];
        let length = rest.bytes().position(|byte| !keep(byte)).unwrap_or(rest.len());
        self.pos += length;
        &rest[..length]
    }

    /// The next run of letters, digits and `_.-+`, which may be empty.
    pub fn peek_word(&mut self) -> &'a str {
        let rest = self.rest();
        &rest[..rest.find(|c: char| !c.is_ascii_alphanumeric() && !"_.-+".contains(c)).unwrap_or(rest.len())]
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.peek_word() == word && self.eat(word)
    }

    /// Takes the next word if `parse` accepts it.
    pub fn try_word<T>(&mut self, parse: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let word = self.peek_word();
        parse(word).inspect(|_| self.pos += word.len())
    }

    pub fn word_with<T>(&mut self, what: &str, parse: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        self.try_word(parse).ok_or_else(|| self.expected(what))
    }

    pub fn number<T: std::str::FromStr>(&mut self) -> Result<T> {
        self.word_with("a number in range", |word| word.parse().ok())
    }

    /// The number in `bb.3.name` or `%stack.0.name`.
    pub fn index(&mut self) -> Result<u32> {
        self.word_with("a number", |word| word.split('.').next()?.parse().ok())
    }

    /// An optional `+ N` or `- N`.
    pub fn offset(&mut self) -> Result<i64> {
        let signed = |sign: i128, scanner: &mut Scanner<'_>| {
            scanner
                .word_with("an offset", |word| (sign * i128::from(word.parse::<u64>().ok()?)).try_into().ok())
        };
        if self.eat("+") {
            signed(1, self)
        } else if self.eat("-") {
            signed(-1, self)
        } else {
            Ok(0)
        }
    }

    pub fn string(&mut self) -> Result<Vec<u8>> {
        self.expect("\"")?;
        let spans_lines = self.spans_lines;
        let text = self.take_while(|byte| byte != b'"' && (byte != b'\n' || spans_lines));
        self.expect("\"")?;
        Ok(literal::unescape(text))
    }

    /// `@name` or `&name`. A name that was not declared is external.
    pub fn symbol(&mut self, symbols: &mut SymbolTable) -> Result<Symbol> {
        let is_helper = self.eat("&");
        if !is_helper {
            self.expect("@")?;
        }
        let name = match self.text[self.pos..].starts_with('"') {
            true => self.string()?,
            false => literal::unnamed(self.take_while(is_name_byte)).as_bytes().into(),
        };
        let name = String::from_utf8(name).ok().filter(|name| !name.is_empty() && !name.contains('\0'));
        let name = name.ok_or_else(|| Error::new("expected a name in UTF-8, with no NUL"))?;
        match SymbolTable::helper(&name) {
            Some(helper) if is_helper => Ok(helper),
            _ => symbols.intern(&name),
        }
    }

    /// The name in `%ir-block.name`, as LLVM's IR writes it but without quotes.
    pub fn ir_block(&mut self) -> Result<&'a str> {
        self.expect("%ir-block.")?;
        if !self.eat("\"") {
            return Ok(self.take_while(is_name_byte));
        }
        let name = self.take_while(|byte| byte != b'"' && byte != b'\n');
        self.expect("\"").map(|()| name)
    }

    /// The items up to `close`, separated by commas.
    pub fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// The type of a register, such as `s32` or `<2 x p0>`.
    pub fn ty(&mut self) -> Result<Type> {
        self.shaped(|word, isa| match word {
            "p0" => Some(Param::int(isa.pointer())),
            _ => Some(Param::int(Type::scalar(word.strip_prefix('s')?.parse().ok()?))),
        })
        .map(|param| param.ty)
    }

    /// A type as LLVM's IR spells it, such as `i32` or `<2 x float>`.
    pub fn ir_type(&mut self) -> Result<Param> {
        self.shaped(|word, isa| match word {
            "ptr" => Some(Param::int(isa.pointer())),
            _ if let Some(format) = crate::FloatFormat::named(word) => Some(Param::float(format.ty)),
            _ => Some(Param::int(Type::scalar(word.strip_prefix('i')?.parse().ok()?))),
        })
    }

    fn shaped(&mut self, element: fn(&str, &Isa) -> Option<Param>) -> Result<Param> {
        let isa = self.isa;
        let start = self.text.len() - self.rest().len();
        let lanes = if self.eat("<") { Some((self.number()?, self.expect("x")?).0) } else { None };
        let mut param = self.word_with("a type", |word| element(word, isa))?;
        if let Some(lanes) = lanes {
            self.expect(">")?;
            param.ty = Type::vector(lanes, param.ty);
        }
        if param.ty == Type::NONE {
            self.pos = start;
            return Err(Error::new(format!("a type must have 1 to {} bits", Type::MAX_BITS)));
        }
        Ok(param)
    }
}
