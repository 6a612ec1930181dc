//! YAML documents as trees that remember their places.

use crate::{Error, Result, Source};
use saphyr_parser::{Event, Marker, Parser, ScalarStyle, Span};
use std::borrow::Cow;

const MAX_DEPTH: usize = 32;

/// The input, with the offset of each line.
pub(super) struct Text<'a> {
    pub source: Source<'a>,
    lines: Vec<usize>,
}

pub(super) struct Node<'a> {
    text: &'a Text<'a>,
    start: Marker,
    kind: Kind<'a>,
}

enum Kind<'a> {
    Scalar(Cow<'a, str>, ScalarStyle),
    List(Vec<Node<'a>>),
    /// Keys and values in turn.
    Map(Vec<Node<'a>>),
}

impl<'a> Text<'a> {
    pub fn new(source: Source<'a>) -> Text<'a> {
        let starts = source.text.match_indices('\n').map(|(offset, _)| offset + 1);
        Text { source, lines: [0].into_iter().chain(starts).collect() }
    }

    fn line_start(&self, line: usize) -> usize {
        self.lines.get(line.saturating_sub(1)).copied().unwrap_or(self.source.text.len())
    }

    fn offset(&self, marker: Marker) -> usize {
        let start = self.line_start(marker.line());
        start + self.source.text[start..].chars().take(marker.col()).map(char::len_utf8).sum::<usize>()
    }

    /// Each document in turn.
    pub fn documents(&'a self) -> impl Iterator<Item = Result<Node<'a>>> {
        let mut parser = Parser::new_from_str(self.source.text);
        let mut events = move || match parser.next() {
            Some(Ok(event)) => Ok(event),
            Some(Err(error)) => Err(self
                .source
                .error(self.offset(*error.marker()), format!("invalid YAML: {}", error.info()))),
            None => Ok((Event::StreamEnd, Span::default())),
        };
        std::iter::from_fn(move || {
            loop {
                match events() {
                    Ok((Event::StreamEnd, _)) => return None,
                    Ok((Event::DocumentStart(_), _)) => return self.node(&mut events, 0).transpose(),
                    Ok(_) => {}
                    Err(error) => return Some(Err(error)),
                }
            }
        })
    }

    /// The next node, or `None` at the end of a list or map.
    fn node(
        &'a self,
        events: &mut impl FnMut() -> Result<(Event<'a>, Span)>,
        depth: usize,
    ) -> Result<Option<Node<'a>>> {
        let (event, Span { start, .. }) = events()?;
        let error = |error: Error| Err(self.source.locate(self.offset(start), error));
        if depth > MAX_DEPTH {
            return error(Error::limit(format!("YAML is nested deeper than the limit of {MAX_DEPTH}")));
        }
        let mut children =
            || std::iter::from_fn(|| self.node(events, depth + 1).transpose()).collect::<Result<_>>();
        let kind = match event {
            Event::Scalar(value, style, ..) => Kind::Scalar(value, style),
            Event::SequenceStart(..) => Kind::List(children()?),
            Event::MappingStart(..) => Kind::Map(children()?),
            Event::Alias(_) => return error(Error::unsupported("YAML aliases are not supported")),
            _ => return Ok(None),
        };
        Ok(Some(Node { text: self, start, kind }))
    }
}

impl<'a> Node<'a> {
    pub fn error(&self, message: impl Into<String>) -> Error {
        self.locate(0, Error::new(message))
    }

    /// Places an error `offset` bytes into this node's value.
    pub fn locate(&self, offset: usize, error: Error) -> Error {
        let quoted =
            matches!(self.kind, Kind::Scalar(_, ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted));
        self.text.source.locate(self.text.offset(self.start) + usize::from(quoted) + offset, error)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.kind, Kind::Map(_))
    }

    /// Whether this is a null, an empty string, list or map.
    pub fn is_empty(&self) -> bool {
        match &self.kind {
            Kind::Scalar(value, _) => matches!(&**value, "" | "~"),
            Kind::List(items) | Kind::Map(items) => items.is_empty(),
        }
    }

    pub fn string(&self) -> Result<&str> {
        match &self.kind {
            Kind::Scalar(value, _) => Ok(value),
            _ => Err(self.error("expected a single value")),
        }
    }

    /// The value as `parse` reads it; `what` describes what it accepts.
    pub fn parse_with<T>(&self, what: &str, parse: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        let text = self.string()?;
        parse(text).ok_or_else(|| self.error(format!("expected {what}, found '{text}'")))
    }

    pub fn number<T: std::str::FromStr>(&self) -> Result<T> {
        self.parse_with("a number in range", |text| text.parse().ok())
    }

    pub fn boolean(&self) -> Result<bool> {
        self.parse_with("true or false", |text| text.parse().ok())
    }

    pub fn items(&self) -> Result<&[Node<'a>]> {
        match &self.kind {
            Kind::List(items) => Ok(items),
            _ if self.is_empty() => Ok(&[]),
            _ => Err(self.error("expected a list")),
        }
    }

    pub fn entries(&self) -> Result<impl Iterator<Item = (&Node<'a>, &Node<'a>)>> {
        let items = match &self.kind {
            Kind::Map(items) => &items[..],
            _ if self.is_empty() => &[],
            _ => return Err(self.error("expected keys and values")),
        };
        Ok(items.chunks_exact(2).map(|pair| (&pair[0], &pair[1])))
    }

    /// Refuses repeated keys, and keys that none of the space-separated `lists` has.
    pub fn check_keys(&self, lists: &[&str]) -> Result<()> {
        let mut seen = Vec::new();
        for (key, _) in self.entries()? {
            let name = key.string()?;
            if !lists.iter().flat_map(|list| list.split_whitespace()).any(|known| known == name) {
                return Err(key.error(format!("unknown key '{name}'")));
            }
            if seen.contains(&name) {
                return Err(key.error(format!("the key '{name}' is given twice")));
            }
            seen.push(name);
        }
        Ok(())
    }

    fn entry(&self, key: &str) -> Option<(&Node<'a>, &Node<'a>)> {
        self.entries().ok()?.find(|(name, _)| name.string().is_ok_and(|name| name == key))
    }

    pub fn get(&self, key: &str) -> Option<&Node<'a>> {
        self.entry(key).map(|(_, value)| value)
    }

    pub fn require(&self, key: &str) -> Result<&Node<'a>> {
        self.get(key).ok_or_else(|| self.error(format!("the key '{key}' is missing")))
    }

    pub fn optional<'s, T>(
        &'s self,
        key: &str,
        read: impl FnOnce(&'s Node<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    pub fn flag(&self, key: &str) -> Result<bool> {
        Ok(self.optional(key, Node::boolean)? == Some(true))
    }

    pub fn list(&self, key: &str) -> Result<&[Node<'a>]> {
        self.get(key).map_or(Ok(&[]), Node::items)
    }

    /// Where the lines of a block scalar are in the input.
    pub fn lines(&self) -> Option<std::ops::Range<usize>> {
        let Kind::Scalar(value, ScalarStyle::Literal) = &self.kind else { return None };
        // The node starts at its `|`.
        let first = self.start.line() + 1;
        let count = value.lines().count();
        Some(self.text.line_start(first)..self.text.line_start(first + count))
    }
}
