//! The sections and names of a text, as far as it has been read.

use super::frames::Describer;
use super::macros::Macro;
use super::{Assembled, Fragment, Name, Spot, Surroundings};
use mirlin_mir::assembly::Dialect;
use mirlin_mir::{EntityRef, Error, Linkage, Operand, Result, Symbol};
use mirlin_target::fixups::Site;
use mirlin_target::syntax::{Expression, Line, Scope, Syntax};
use mirlin_target::{Code, FixupKind, Reach, Target};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// With a number after it, this names an operand of `INLINEASM`.
pub(super) const OPERAND: &str = "operand #";

/// What tells a name from the others, in every reading.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Text(String),
    /// A numeric label, and how many of that number come before it.
    Local(u64, usize),
    /// The `.` of a statement, by its number, and of an item in that.
    Here(usize),
}

pub(super) struct State<'a> {
    pub target: Target,
    pub syntax: &'static dyn Syntax,
    pub around: Surroundings<'a>,
    pub out: Assembled,
    /// The fragment that is being written, the one before, and those that `.pushsection` has kept.
    pub current: usize,
    pub previous: usize,
    pub pushed: Vec<(usize, usize)>,
    pub dialect: Dialect,
    pub describer: Describer,
    pub macros: FxHashMap<String, Rc<Macro>>,
    pub expansions: usize,
    pub work: usize,
    pub failure: Option<Error>,
    /// Where the last reading found each label.
    pub earlier: Vec<(Key, Spot)>,
    expected: FxHashMap<Key, Spot>,
    keys: Vec<Key>,
    by_key: FxHashMap<Key, Symbol>,
    local_counts: FxHashMap<u64, usize>,
    dots: usize,
    shortens_branches: bool,
}

impl<'a> State<'a> {
    pub fn new(
        target: Target,
        syntax: &'static dyn Syntax,
        around: Surroundings<'a>,
        earlier: Vec<(Key, Spot)>,
        shortens_branches: bool,
    ) -> State<'a> {
        let first = Fragment { section: None, align: 1, code: Code::default() };
        State {
            target,
            syntax,
            around,
            out: Assembled { fragments: vec![first], ..Assembled::default() },
            current: 0,
            previous: 0,
            pushed: Vec::new(),
            dialect: Dialect::Gnu,
            describer: Describer::new(around.in_function.map(|(_, depth)| depth)),
            macros: FxHashMap::default(),
            expansions: 0,
            work: 0,
            failure: None,
            expected: earlier.iter().cloned().collect(),
            earlier,
            keys: Vec::new(),
            by_key: FxHashMap::default(),
            local_counts: FxHashMap::default(),
            dots: 0,
            shortens_branches,
        }
    }

    pub fn code(&mut self) -> &mut Code {
        &mut self.out.fragments[self.current].code
    }

    pub fn here(&self) -> Spot {
        (self.current, self.out.fragments[self.current].code.bytes.len() as u64)
    }

    /// The labels, but for `.`, which no earlier statement can name.
    pub fn spots(&self) -> Vec<(Key, Spot)> {
        let named = self.keys.iter().zip(&self.out.names).filter(|(key, _)| !matches!(key, Key::Here(_)));
        named.filter_map(|(key, name)| Some((key.clone(), name.spot?))).collect()
    }

    /// Reads all of `text`.
    pub fn line<T>(&mut self, text: &str, read: impl FnOnce(&mut Line<'_>) -> Result<T>) -> Result<T> {
        let mut line = Line::new(text, self.dialect, self);
        let value = read(&mut line)?;
        line.end().map(|()| value)
    }

    fn symbol(&mut self, key: Key) -> Symbol {
        *self.by_key.entry(key).or_insert_with_key(|key| {
            let text = if let Key::Text(text) = key { Some(text.clone()) } else { None };
            let number = text.as_ref().and_then(|text| text.strip_prefix(OPERAND)?.parse::<usize>().ok());
            self.out.names.push(match number.and_then(|number| self.around.operands.get(number)) {
                Some(&Operand::Symbol(to)) => Name { operand: Some(to), ..Name::default() },
                _ => Name { text, ..Name::default() },
            });
            self.keys.push(key.clone());
            Symbol::new(self.keys.len() - 1)
        })
    }

    pub fn named(&mut self, text: String) -> &mut Name {
        let symbol = self.symbol(Key::Text(text));
        &mut self.out.names[symbol.index()]
    }

    pub fn is_defined(&self, text: &str) -> bool {
        let name = self.by_key.get(&Key::Text(text.to_owned())).map(|symbol| &self.out.names[symbol.index()]);
        name.is_some_and(|name| name.spot.is_some() || name.value.is_some())
    }

    pub fn define_label(&mut self, text: &str) -> Result<()> {
        let key = match text.parse() {
            Ok(number) => {
                let count = self.local_counts.entry(number).or_default();
                *count += 1;
                Key::Local(number, *count - 1)
            }
            Err(_) => Key::Text(self.line(text, |line| line.name())?),
        };
        let here = self.here();
        let symbol = self.symbol(key);
        let name = &mut self.out.names[symbol.index()];
        if name.value.is_some() || name.spot.replace(here).is_some() {
            return Err(Error::new(format!("'{text}' is defined twice")));
        }
        Ok(())
    }

    pub fn spot_of(&self, symbol: Symbol) -> Option<Spot> {
        self.out.names[symbol.index()].spot.or_else(|| self.expected.get(&self.keys[symbol.index()]).copied())
    }

    /// Another library may take the name of a symbol that is not local, so a reference to it stays a relocation.
    fn is_local(&self, symbol: Symbol) -> bool {
        matches!(self.out.names[symbol.index()].linkage, None | Some(Linkage::Internal))
    }

    /// Whether a field holds only the distance to its target, so that it is the same wherever the two are.
    fn is_distance(&self, kind: FixupKind) -> bool {
        let bits = |place: u64| {
            let mut bytes = [0; 8];
            self.target.fill(kind, &mut bytes, Site { place, value: place + 16 }).ok().map(|()| bytes)
        };
        self.target.reach(kind) != Reach::Got && bits(0).is_some() && bits(0) == bits(4092)
    }

    pub fn finish(mut self) -> Result<Assembled> {
        if let Some(error) = self.failure.take() {
            return Err(error);
        }
        let fault = |message: String| Error::new(format!("in assembly: {message}"));
        for (key, name) in self.keys.iter().zip(&self.out.names) {
            if let (Key::Local(number, _), None) = (key, name.spot) {
                return Err(fault(format!("no label '{number}' follows in the same text")));
            }
        }
        if self.around.in_function.is_some() && self.current != 0 {
            return Err(fault("it must end in the section that it began in".to_owned()));
        }
        if self.describer.is_open() {
            return Err(fault("there is no '.cfi_endproc'".to_owned()));
        }
        for index in 0..self.out.fragments.len() {
            let mut code = std::mem::take(&mut self.out.fragments[index].code);
            for fixup in std::mem::take(&mut code.fixups) {
                let Operand::Symbol(to) = fixup.target else {
                    unreachable!("a statement names only symbols")
                };
                match self.spot_of(to.symbol) {
                    Some((own, offset))
                        if own == index && self.is_local(to.symbol) && self.is_distance(fixup.kind) =>
                    {
                        let value = offset.wrapping_add_signed(fixup.addend.wrapping_add(to.offset.into()));
                        let site = Site { place: fixup.offset.into(), value };
                        let filled =
                            self.target.fill(fixup.kind, &mut code.bytes[fixup.offset as usize..], site);
                        filled.map_err(|error| fault(error.message().to_owned()))?;
                    }
                    _ => code.fixups.push(fixup),
                }
            }
            self.out.fragments[index].code = code;
        }
        // With other padding, a short branch may have to be long. None grows to more than three times its size.
        let first = &self.out.fragments[0];
        let size = first.code.bytes.len() as u64;
        self.out.max_size = if first.align > 1 { 3 * size + self.out.max_size } else { size };
        Ok(self.out)
    }
}

impl Scope for State<'_> {
    fn value_of(&mut self, text: &str) -> Result<Expression> {
        let local = text.strip_suffix(['b', 'f']).and_then(|digits| digits.parse::<u64>().ok());
        let symbol = match local {
            _ if text == "." => {
                self.dots += 1;
                let symbol = self.symbol(Key::Here(self.dots));
                self.out.names[symbol.index()].spot = Some(self.here());
                symbol
            }
            Some(number) => {
                let count = self.local_counts.get(&number).copied().unwrap_or(0);
                let index = count.checked_sub(text.ends_with('b').into());
                let index = index
                    .ok_or_else(|| Error::new(format!("no label '{number}' precedes in the same text")))?;
                self.symbol(Key::Local(number, index))
            }
            None if text.starts_with(|c: char| c.is_ascii_digit()) => {
                return Err(Error::new(format!("'{text}' is no number")));
            }
            None => self.symbol(Key::Text(text.to_owned())),
        };
        let name = &self.out.names[symbol.index()];
        // A name for another may itself be one that the linker replaces.
        let value = name.value.filter(|value| value.constant().is_some() || self.is_local(symbol));
        Ok(value.unwrap_or(Expression { symbol: Some(symbol), ..Expression::default() }))
    }

    fn difference(&self, symbol: Symbol, minus: Symbol) -> Option<i64> {
        let [to, from] = [self.spot_of(symbol)?, self.spot_of(minus)?];
        (to.0 == from.0).then(|| to.1 as i64 - from.1 as i64)
    }

    fn distance(&self, symbol: Symbol) -> Option<i64> {
        let [to, from] = [self.spot_of(symbol)?, self.here()];
        (to.0 == from.0 && self.shortens_branches && self.is_local(symbol))
            .then(|| to.1 as i64 - from.1 as i64)
    }
}
