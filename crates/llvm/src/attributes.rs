//! Attributes of functions, calls and global variables. `demands` says which of them matter.

use crate::demands::{self, Demand, Place, Verdict};
use crate::lexer::Lexer;
use mirlin_mir::text::literal;
use mirlin_mir::{Result, Source};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub(crate) struct Attribute<'a> {
    pub name: &'a str,
    /// What follows `=`, or stands in parentheses, as it is written.
    value: &'a str,
    pub at: usize,
    pub demand: &'static Demand,
}

/// Those of a list that are neither harmless nor unknown to LLVM.
#[derive(Clone, Default)]
pub(crate) struct Attributes<'a>(Vec<Attribute<'a>>);

/// The `attributes #N = { ... }` of a file.
pub(crate) type Groups<'a> = FxHashMap<u64, Attributes<'a>>;

impl<'a> Attributes<'a> {
    /// Reads attributes and references to groups, for as long as there are any.
    #[inline]
    pub fn parse(lexer: &mut Lexer<'a>, groups: &Groups<'a>) -> Result<Attributes<'a>> {
        let mut attributes = Attributes::default();
        loop {
            let at = lexer.pos;
            let (name, demand) = match lexer.rest() {
                [b'#', b'0'..=b'9', ..] => {
                    lexer.advance(1);
                    // To LLVM, a group that is not defined is empty.
                    if let Some(group) = groups.get(&lexer.number()?) {
                        attributes.extend(group);
                    }
                    continue;
                }
                [b'"', ..] => {
                    let name = lexer.raw_string()?;
                    (name, demands::find(Place::Quoted, &text(name)))
                }
                _ => match demands::find(Place::Keyword, lexer.peek_word()) {
                    Some(demand) => (lexer.word(), Some(demand)),
                    None => return Ok(attributes),
                },
            };
            let value = value(lexer, name)?;
            match demand {
                Some(demand) if demand.verdict == Verdict::RefusedInCalls => {
                    return Err(lexer.source.locate(at, demand.refusal(name)));
                }
                Some(demand) if demand.verdict != Verdict::Harmless => {
                    // The table's own spelling has no escapes.
                    let name = demand.names().find(|known| text(name) == *known).unwrap_or(name);
                    attributes.0.push(Attribute { name, value, at, demand });
                }
                _ => {}
            }
        }
    }

    pub fn extend(&mut self, more: &Attributes<'a>) {
        self.0.extend_from_slice(&more.0);
    }

    pub fn iter(&self) -> impl Iterator<Item = &Attribute<'a>> {
        self.0.iter()
    }

    /// The value of an attribute, as it is written. The last of several counts.
    #[inline]
    pub fn get(&self, name: &str) -> Option<&'a str> {
        debug_assert!(
            [Place::Keyword, Place::Quoted].into_iter().any(|place| {
                demands::find(place, name).is_some_and(|demand| demand.verdict == Verdict::Honoured)
            }),
            "the table must list '{name}' as honoured"
        );
        self.0.iter().rfind(|attribute| attribute.name == name).map(|attribute| attribute.value)
    }

    #[inline]
    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| !matches!(value, "false" | "none"))
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.get(name).map(|value| text(value).into_owned())
    }

    /// Fails if a definition cannot have one of them.
    pub fn check(&self, source: Source<'_>) -> Result<()> {
        match self.iter().find(|attribute| attribute.demand.refuses(attribute.value)) {
            Some(refused) => Err(source.locate(refused.at, refused.demand.refusal(refused.name))),
            None => Ok(()),
        }
    }
}

fn text(raw: &str) -> std::borrow::Cow<'_, str> {
    if raw.contains('\\') {
        String::from_utf8_lossy(&literal::unescape(raw)).into_owned().into()
    } else {
        raw.into()
    }
}

/// Reads the value after the attribute `name`, if it has one.
fn value<'a>(lexer: &mut Lexer<'a>, name: &str) -> Result<&'a str> {
    if lexer.eat(b'=') || name == "align" && lexer.peek() != b'(' {
        return if lexer.peek() == b'"' { lexer.raw_string() } else { Ok(lexer.word()) };
    }
    if lexer.peek() != b'(' {
        return Ok("");
    }
    let start = lexer.pos + 1;
    lexer.skip_group()?;
    let group = &lexer.source.text[start..lexer.pos];
    Ok(group.split_once(')').map_or(group, |parts| parts.0).trim())
}
