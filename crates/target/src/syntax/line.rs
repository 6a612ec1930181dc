//! One statement of assembly: its words, strings and expressions, as the GNU assembler reads them.

use mirlin_mir::assembly::Dialect;
use mirlin_mir::{Error, Result, Symbol, SymbolFlag, SymbolRef};

const MAX_NESTING: u32 = 256;

/// `symbol - minus + number`. The symbols are those of a [`Scope`], and of no module.
#[derive(Clone, Copy, PartialEq, Default, Debug)]
pub struct Expression {
    pub number: i64,
    pub symbol: Option<Symbol>,
    pub minus: Option<Symbol>,
    /// What followed an `@`, in upper case.
    pub modifier: &'static str,
}

const MODIFIERS: [&str; 12] = [
    "PLT",
    "GOTPCREL",
    "GOTTPOFF",
    "TPOFF",
    "TLVP",
    "SECREL32",
    "PAGE",
    "PAGEOFF",
    "GOTPAGE",
    "GOTPAGEOFF",
    "TLVPPAGE",
    "TLVPPAGEOFF",
];

impl From<i64> for Expression {
    fn from(number: i64) -> Expression {
        Expression { number, ..Expression::default() }
    }
}

impl Expression {
    pub fn constant(self) -> Option<i64> {
        (self.symbol.is_none() && self.minus.is_none()).then_some(self.number)
    }

    /// `None` unless it is one symbol and an offset.
    pub fn reference(self, flag: SymbolFlag) -> Option<SymbolRef> {
        let symbol = self.symbol.filter(|_| self.minus.is_none())?;
        Some(SymbolRef { symbol, offset: self.number.try_into().ok()?, flag })
    }

    pub fn negated(self) -> Expression {
        Expression { number: self.number.wrapping_neg(), symbol: self.minus, minus: self.symbol, ..self }
    }
}

/// What the statements around one know of names.
pub trait Scope {
    /// The value of a name, which may be `.` or a local label such as `1f`.
    fn value_of(&mut self, name: &str) -> Result<Expression>;

    /// How far one symbol lies after another, if they are known to be in one section.
    fn difference(&self, symbol: Symbol, minus: Symbol) -> Option<i64>;

    /// How far a symbol lies after the start of this statement, if a short branch may count on that.
    fn distance(&self, symbol: Symbol) -> Option<i64>;
}

pub struct Line<'a> {
    /// What is still to be read. It begins with no blank.
    pub rest: &'a str,
    pub dialect: Dialect,
    pub scope: &'a mut dyn Scope,
    nesting: u32,
}

/// The binary operators, each with how tightly it binds. A longer one stands before any that it begins with.
const OPERATORS: [(&str, u8); 19] = [
    ("<<", 5),
    (">>", 5),
    ("*", 5),
    ("/", 5),
    ("%", 5),
    ("&&", 1),
    ("||", 0),
    ("==", 2),
    ("!=", 2),
    ("<>", 2),
    ("<=", 2),
    (">=", 2),
    ("<", 2),
    (">", 2),
    ("|", 4),
    ("&", 4),
    ("^", 4),
    ("+", 3),
    ("-", 3),
];

impl<'a> Line<'a> {
    pub fn new(text: &'a str, dialect: Dialect, scope: &'a mut dyn Scope) -> Line<'a> {
        Line { rest: text.trim(), dialect, scope, nesting: 0 }
    }

    pub fn is_in_name(c: char) -> bool {
        c.is_alphanumeric() || matches!(c, '_' | '.' | '$')
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        taken
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.rest.starts_with(text);
        if found {
            self.take(text.len());
        }
        found
    }

    pub fn expected(&self, what: &str) -> Error {
        match self.rest {
            "" => Error::new(format!("expected {what}")),
            rest => Error::new(format!("expected {what} at '{rest:.20}'")),
        }
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("'{text}'"))) }
    }

    pub fn end(&self) -> Result<()> {
        if self.rest.is_empty() { Ok(()) } else { Err(self.expected("nothing more")) }
    }

    pub fn take_while(&mut self, includes: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|c| !includes(c)).unwrap_or(self.rest.len()))
    }

    pub fn word(&mut self) -> &'a str {
        self.take_while(Line::is_in_name)
    }

    /// Takes the next word if `meaning` knows it in lower case.
    pub fn try_word<T>(&mut self, meaning: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let start = self.rest;
        let found = meaning(&self.word().to_ascii_lowercase());
        if found.is_none() {
            self.rest = start;
        }
        found
    }

    /// A name, which may be in quotes.
    pub fn name(&mut self) -> Result<String> {
        if self.rest.starts_with('"') {
            return String::from_utf8(self.string()?).map_err(|_| Error::new("a name must be UTF-8"));
        }
        match self.word() {
            "" => Err(self.expected("a name")),
            word => Ok(word.to_owned()),
        }
    }

    pub fn string(&mut self) -> Result<Vec<u8>> {
        let mut rest = self.rest.strip_prefix('"').ok_or_else(|| self.expected("a string"))?.as_bytes();
        let mut bytes = Vec::new();
        while !rest.starts_with(b"\"") {
            bytes.push(
                character(&mut rest)
                    .ok_or_else(|| Error::new("a string does not end, or has an unknown escape"))?,
            );
        }
        self.take(self.rest.len() - rest.len() + 1);
        Ok(bytes)
    }

    /// An expression that is a number.
    pub fn number(&mut self) -> Result<i64> {
        self.expression()?.constant().ok_or_else(not_a_number)
    }

    pub fn expression(&mut self) -> Result<Expression> {
        self.binding(0)
    }

    /// An expression that ends before a `+` or a `-`.
    pub fn term(&mut self) -> Result<Expression> {
        self.binding(4)
    }

    fn binding(&mut self, least: u8) -> Result<Expression> {
        let mut left = self.primary()?;
        while let Some(&(operator, strength)) = OPERATORS.iter().find(|row| self.rest.starts_with(row.0))
            && strength >= least
        {
            self.take(operator.len());
            let right = self.binding(strength + 1)?;
            left = match operator {
                "+" => self.sum(left, right)?,
                "-" => self.sum(left, right.negated())?,
                _ => {
                    let (a, b) = left.constant().zip(right.constant()).ok_or_else(not_a_number)?;
                    compute(operator, a, b)
                        .ok_or_else(|| Error::new(format!("{a} {operator} {b} has no value")))?
                        .into()
                }
            };
        }
        Ok(left)
    }

    pub fn sum(&self, a: Expression, b: Expression) -> Result<Expression> {
        if a.symbol.and(b.symbol).or(a.minus.and(b.minus)).is_some() {
            return Err(Error::new("two addresses cannot be added"));
        }
        let modifier = if a.modifier.is_empty() { b.modifier } else { a.modifier };
        let sum = Expression {
            number: a.number.wrapping_add(b.number),
            symbol: a.symbol.or(b.symbol),
            minus: a.minus.or(b.minus),
            modifier,
        };
        let known =
            sum.symbol.zip(sum.minus).and_then(|(symbol, minus)| self.scope.difference(symbol, minus));
        Ok(known
            .filter(|_| modifier.is_empty())
            .map_or(sum, |distance| sum.number.wrapping_add(distance).into()))
    }

    /// An expression with no binary operator outside parentheses.
    pub fn primary(&mut self) -> Result<Expression> {
        if self.nesting == MAX_NESTING {
            return Err(Error::limit(format!("an expression is nested more than {MAX_NESTING} deep")));
        }
        self.nesting += 1;
        let value = self.unary();
        self.nesting -= 1;
        value
    }

    fn unary(&mut self) -> Result<Expression> {
        let constant = |line: &mut Self| line.primary()?.constant().ok_or_else(not_a_number);
        let mut value = match () {
            _ if self.eat("(") => {
                let inner = self.expression()?;
                self.expect(")").map(|()| inner)?
            }
            _ if self.eat("+") => self.primary()?,
            _ if self.eat("-") => self.primary()?.negated(),
            _ if self.eat("~") => (!constant(self)?).into(),
            _ if self.eat("!") => i64::from(constant(self)? == 0).into(),
            _ if let Some(quoted) = self.rest.strip_prefix('\'') => {
                let mut rest = quoted.as_bytes();
                let byte = character(&mut rest)
                    .filter(|_| rest.starts_with(b"'"))
                    .ok_or_else(|| self.expected("a character"))?;
                self.take(self.rest.len() - rest.len() + 1);
                i64::from(byte).into()
            }
            _ if let Some(number) = self.try_word(integer) => number.into(),
            _ => {
                let name = self.name().map_err(|_| self.expected("an expression"))?;
                self.scope.value_of(&name)?
            }
        };
        if self.eat("@") {
            let word = self.word();
            let known = MODIFIERS.into_iter().find(|known| known.eq_ignore_ascii_case(word));
            value.modifier =
                known.ok_or_else(|| Error::unsupported(format!("'@{word}' is not supported")))?;
        }
        Ok(value)
    }
}

fn not_a_number() -> Error {
    Error::new("expected an expression whose value is a known number")
}

fn integer(word: &str) -> Option<i64> {
    let word = word
        .strip_suffix("ull")
        .or(word.strip_suffix("ul"))
        .or(word.strip_suffix(['u', 'l']))
        .unwrap_or(word);
    let (digits, radix) = match word.as_bytes() {
        [b'0', b'x', _, ..] => (&word[2..], 16),
        [b'0', b'b', _, ..] => (&word[2..], 2),
        [b'0'..=b'9', .., b'h'] => (&word[..word.len() - 1], 16),
        [b'0', ..] => (word, 8),
        _ => (word, 10),
    };
    u64::from_str_radix(digits, radix).ok().map(|number| number as i64)
}

/// A comparison that holds is -1.
fn compute(operator: &str, a: i64, b: i64) -> Option<i64> {
    Some(match operator {
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b)?,
        "%" => a.checked_rem(b)?,
        "<<" => a.checked_shl(b.try_into().ok()?)?,
        ">>" => (a as u64).checked_shr(b.try_into().ok()?)? as i64,
        "|" => a | b,
        "&" => a & b,
        "^" => a ^ b,
        "&&" => (a != 0 && b != 0).into(),
        "||" => (a != 0 || b != 0).into(),
        "==" => -i64::from(a == b),
        "<" => -i64::from(a < b),
        "<=" => -i64::from(a <= b),
        ">" => -i64::from(a > b),
        ">=" => -i64::from(a >= b),
        _ => -i64::from(a != b),
    })
}

/// Takes one byte of a string, or one escape.
fn character(rest: &mut &[u8]) -> Option<u8> {
    let first = *rest.split_off_first()?;
    if first != b'\\' {
        return Some(first);
    }
    let (radix, most) = match *rest.first()? {
        b'0'..=b'7' => (8, 3),
        b'x' | b'X' => {
            rest.split_off_first();
            (16, usize::MAX)
        }
        letter => {
            rest.split_off_first();
            return b"bfnrt\"'\\"
                .iter()
                .position(|&known| known == letter)
                .map(|index| b"\x08\x0c\n\r\t\"'\\"[index]);
        }
    };
    let digits: Vec<_> =
        rest.iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix)).collect();
    *rest = &rest[digits.len()..];
    digits
        .into_iter()
        .map(|digit| digit as u8)
        .reduce(|value, digit| value.wrapping_mul(radix as u8).wrapping_add(digit))
}
