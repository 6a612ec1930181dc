//! From text to tokens. No token spans lines, so the REPL can read one line at a time.

use super::syntax::Pos;

const KEYWORDS: &str = "as break continue else extern false fn if let nil object return struct true while";
/// Each comes before its prefixes.
const PUNCTUATION: &str = "... -> == != <= >= && || ( ) { } , : ; . = < > + - * / % !";

#[derive(Clone, PartialEq)]
pub enum Token {
    Name(String),
    Int(i64),
    Float(f64),
    Str(String),
    /// A keyword or punctuation.
    Fixed(&'static str),
    /// Text that is no token, and why. The parser reports it.
    Bad(String),
    End,
}

/// The tokens of the line with this number.
pub fn lex(line: u32, bytes: &[u8]) -> Vec<(Pos, Token)> {
    let mut pos = Pos { line, column: 1 };
    let Ok(text) = str::from_utf8(bytes) else { return vec![(pos, bad("the line is not UTF-8"))] };
    let mut rest = text.trim_start_matches('\u{feff}').trim_end();
    if rest.contains('\r') {
        return vec![(pos, bad("lines must end in LF or CRLF"))];
    }
    let mut tokens = Vec::new();
    while let Some(first) = rest.chars().next().filter(|_| !rest.starts_with("//")) {
        let mut length = first.len_utf8();
        if !first.is_whitespace() {
            let found = token(first, rest);
            tokens.push((pos, found.0));
            length = found.1;
        }
        pos.column += rest[..length].chars().count() as u32;
        rest = &rest[length..];
    }
    tokens
}

fn bad(message: impl ToString) -> Token {
    Token::Bad(message.to_string())
}

/// The token that `text` starts with, and its length in bytes.
fn token(first: char, text: &str) -> (Token, usize) {
    match first {
        '"' => string(text),
        '0'..='9' => number(text),
        'a'..='z' | 'A'..='Z' | '_' => {
            let word =
                &text[..text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len())];
            let keyword = KEYWORDS.split(' ').find(|&keyword| keyword == word);
            (keyword.map_or_else(|| Token::Name(word.to_owned()), Token::Fixed), word.len())
        }
        _ => match PUNCTUATION.split(' ').find(|mark| text.starts_with(mark)) {
            Some(mark) => (Token::Fixed(mark), mark.len()),
            None => (bad(format!("unexpected character {first:?}")), first.len_utf8()),
        },
    }
}

fn number(text: &str) -> (Token, usize) {
    let continues = |&(at, c): &(usize, char)| {
        c.is_ascii_alphanumeric() || c == '.' || matches!(c, '+' | '-') && text[..at].ends_with(['e', 'E'])
    };
    let number = &text[..text.char_indices().take_while(continues).count()];
    let token = match number.bytes().all(|byte| byte.is_ascii_digit()) {
        true => number.parse().ok().map(Token::Int),
        false => number.parse().ok().filter(|value: &f64| value.is_finite()).map(Token::Float),
    };
    (token.unwrap_or_else(|| bad("the number is malformed or too large")), number.len())
}

fn string(text: &str) -> (Token, usize) {
    let (mut value, mut is_valid, mut chars) = (String::new(), true, text.char_indices().skip(1));
    while let Some((at, c)) = chars.next() {
        match c {
            '"' if is_valid => return (Token::Str(value), at + 1),
            '"' => return (bad(r#"the only escapes are \n, \t, \" and \\"#), at + 1),
            '\\' => match chars.next() {
                Some((_, 'n')) => value.push('\n'),
                Some((_, 't')) => value.push('\t'),
                Some((_, c @ ('"' | '\\'))) => value.push(c),
                _ => is_valid = false,
            },
            _ => value.push(c),
        }
    }
    (bad("the string does not end on its line"), text.len())
}
