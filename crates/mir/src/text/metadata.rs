//! Metadata, which LLVM's IR and our header spell alike: `!7 = !DIFile(filename: "a.c")`.

use super::literal;
use super::scanner::Scanner;
use crate::debug::{Field, Key, Kind, Nodes};
use crate::{EntityRef, Error, Isa, Node, Result, Source};
use std::borrow::Cow;
use std::fmt::{self, Write};

/// The deepest nesting of nodes that are written inside others.
const MAX_DEPTH: u32 = 256;
/// How far a node's number may pass the size of the text. A larger gap would waste memory.
const MAX_GAP: usize = 1 << 20;

struct Parser<'a> {
    scanner: Scanner<'a>,
    nodes: Nodes,
    /// By number: where the node's text starts, until it is wanted.
    starts: Vec<Option<usize>>,
    wanted: Vec<(Node, usize)>,
}

/// Reads the definitions that begin at `lines`. Of the lists, only those that debug information refers to are kept.
pub fn parse_metadata(source: Source<'_>, isa: &'static Isa, lines: &[usize]) -> Result<Nodes> {
    let scanner = Scanner { spans_lines: true, ..Scanner::new(source.text, isa) };
    let mut parser = Parser { scanner, nodes: Nodes::default(), starts: Vec::new(), wanted: Vec::new() };
    let read = parser.read(lines);
    read.map(|()| parser.nodes).map_err(|error| source.locate(parser.scanner.pos, error))
}

impl<'a> Parser<'a> {
    fn read(&mut self, lines: &[usize]) -> Result<()> {
        for &line in lines {
            self.scanner.pos = line;
            self.index()?;
        }
        let starts = self.starts.clone();
        while let Some((node, start)) = self.wanted.pop() {
            self.scanner.pos = start;
            self.contents(node, 0)?;
        }
        let mut go_to =
            |node: Node| starts.get(node.index()).into_iter().flatten().for_each(|&at| self.scanner.pos = at);
        if let Some(node) = [Key::Scope, Key::InlinedAt].into_iter().find_map(|key| self.nodes.find_loop(key))
        {
            go_to(node);
            return Err(Error::new(format!("{node} lies within itself")));
        }
        (0..self.nodes.end())
            .map(Node::new)
            .try_for_each(|node| self.nodes.note(node).inspect_err(|_| go_to(node)))
    }

    fn index(&mut self) -> Result<()> {
        self.scanner.expect("!")?;
        let limit = self.scanner.text.len() + MAX_GAP;
        let number = self
            .scanner
            .word_with("a node's number in range", |word| word.parse().ok().filter(|&n| n < limit))?;
        self.scanner.expect("=")?;
        self.scanner.eat_word("distinct");
        while self.starts.len() <= number {
            self.starts.push(None);
            self.nodes.reserve();
        }
        if self.starts[number].replace(self.scanner.pos).is_some() {
            return Err(Error::new(format!("!{number} is defined twice")));
        }
        if self.scanner.eat("!")
            && self.scanner.peek_word().starts_with("DI")
            && self.scanner.try_word(Kind::from_name).is_some()
        {
            self.want(Node::new(number))?;
        }
        Ok(())
    }

    fn want(&mut self, node: Node) -> Result<()> {
        if self.nodes.kind(node) == Kind::Absent {
            let start = self.starts.get(node.index()).copied().flatten();
            self.wanted.push((node, start.ok_or_else(|| Error::new(format!("{node} is not defined")))?));
            self.nodes.define(node, Kind::List, &[] as &[(Key, Field<&str>)])?;
        }
        Ok(())
    }

    fn contents(&mut self, node: Node, depth: u32) -> Result<()> {
        if depth > MAX_DEPTH {
            return Err(Error::limit(format!("nested deeper than the limit of {MAX_DEPTH}")));
        }
        self.scanner.expect("!")?;
        let is_list = self.scanner.eat("{");
        let kind = match is_list {
            true => Some(Kind::List),
            false => self
                .scanner
                .word_with("a kind of node", |word| (!word.is_empty()).then(|| Kind::from_name(word)))?,
        };
        let mut fields = smallvec::SmallVec::<[_; 8]>::new();
        let close = if is_list { "}" } else { ")" };
        if let Some(kind) = kind {
            let mut more = (is_list || self.scanner.expect("(").map(|()| true)?) && !self.scanner.eat(close);
            while more {
                let key = match is_list {
                    true => Some(Key::Item),
                    false => {
                        (self.scanner.try_word(Some).and_then(Key::from_name), self.scanner.expect(":")?).0
                    }
                };
                match key {
                    Some(key) => fields.push((key, self.field(depth)?)),
                    None => drop(self.verbatim()?),
                }
                more = self.scanner.eat(",") || self.scanner.expect(close).map(|()| false)?;
            }
            return self.nodes.define(node, kind, &fields);
        }
        // A kind that we have no use for.
        let mut more = self.scanner.expect("(").map(|()| !self.scanner.eat(")"))?;
        while more {
            self.verbatim()?;
            more = self.scanner.eat(",") || self.scanner.expect(")").map(|()| false)?;
        }
        self.nodes.define(node, Kind::List, &fields)
    }

    fn field(&mut self, depth: u32) -> Result<Field<Cow<'a, str>>> {
        self.scanner.eat_word("distinct");
        Ok(match self.scanner.rest().as_bytes() {
            [b'"', ..] => Field::String(String::from_utf8_lossy(&self.scanner.string()?).into_owned().into()),
            [b'!', b'0'..=b'9', ..] => {
                let node = self.scanner.node()?;
                self.want(node).map(|()| Field::Node(node))?
            }
            [b'!', b'{' | b'D', ..] if !self.scanner.rest().starts_with("!DIExpression") => {
                let node = self.nodes.reserve();
                self.contents(node, depth + 1).map(|()| Field::Node(node))?
            }
            _ => match self.verbatim()? {
                text if text == "null" => Field::Null,
                // A number may come with its type.
                text => match text.rsplit(' ').next().map(str::parse) {
                    Some(Ok(number)) => Field::Number(number),
                    _ => Field::Words(text),
                },
            },
        })
    }

    /// The text up to a comma or a closing bracket that is not within brackets or quotes, as one line.
    fn verbatim(&mut self) -> Result<Cow<'a, str>> {
        let mut text = Cow::Borrowed("");
        let mut depth = 0usize;
        let mut is_quoted = false;
        loop {
            let rest = self.scanner.rest();
            let is_end = |byte: u8| {
                is_quoted ^= byte == b'"';
                match byte {
                    _ if is_quoted => {}
                    b'\r' | b'\n' | b';' | b'/' => return true,
                    b',' | b')' | b'}' if depth == 0 => return true,
                    b'(' | b'{' => depth += 1,
                    b')' | b'}' => depth -= 1,
                    _ => {}
                }
                false
            };
            let length = rest.bytes().position(is_end).unwrap_or(rest.len());
            match (length, text.is_empty()) {
                (0, true) => return Err(self.scanner.expected("a value")),
                (0, false) => return Ok(text),
                (_, true) => text = rest[..length].trim_end().into(),
                (_, false) => text.to_mut().extend([" ", rest[..length].trim_end()]),
            }
            self.scanner.pos += length;
        }
    }
}

impl Scanner<'_> {
    /// `!7`.
    pub fn node(&mut self) -> Result<Node> {
        self.expect("!")?;
        self.word_with("a node's number", |word| word.parse().ok().filter(|&number| number < 1 << 31))
            .map(Node::from_u32)
    }
}

pub(super) fn print_metadata(nodes: &Nodes, out: &mut String) -> fmt::Result {
    let all = || (0..nodes.end()).map(Node::new).filter(|&node| nodes.kind(node) != Kind::Absent);
    if all().next().is_some() {
        writeln!(out, "metadata: |")?;
    }
    for node in all() {
        let is_list = nodes.kind(node) == Kind::List;
        write!(out, "  {node} = !{}{}", nodes.kind(node).name(), if is_list { "" } else { "(" })?;
        for (index, (key, field)) in nodes.fields(node).enumerate() {
            write!(
                out,
                "{}{}{}",
                if index == 0 { "" } else { ", " },
                key.name(),
                if is_list { "" } else { ": " }
            )?;
            match field {
                Field::Null => write!(out, "null"),
                Field::Number(number) => write!(out, "{number}"),
                Field::Node(node) => write!(out, "{node}"),
                Field::String(text) => write!(out, "{}", literal::quoted(text.as_bytes())),
                Field::Words(text) => write!(out, "{text}"),
            }?;
        }
        writeln!(out, "{}", if is_list { "}" } else { ")" })?;
    }
    Ok(())
}
