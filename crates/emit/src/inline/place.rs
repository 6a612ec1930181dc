//! Adding assembled text to an image. The module's symbols are shared among threads, so the image gets a copy of its own as soon
//! as a text names a new one or says something of an old one.

use super::{Assembled, Name};
use crate::image::{Image, Place, Reloc, RelocTarget};
use crate::sections::{Role, SectionKey};
use crate::unwind::{Directive, Readers};
use crate::writer::Writer;
use mirlin_mir::{EntityRef, Error, Linkage, Operand, Result, Symbol, SymbolData, SymbolKind, SymbolTable};
use rustc_hash::FxHashSet;

/// What has to wait until all is defined.
#[derive(Clone, Default)]
pub(crate) struct Additions {
    /// The symbols that some text has given a linkage.
    bound: FxHashSet<Symbol>,
    /// A name, and the symbol and the offset that it stands for.
    aliases: Vec<(Symbol, Symbol, i64)>,
    versions: Vec<(Symbol, String)>,
}

impl Image {
    fn own_symbols(&mut self, symbols: &SymbolTable) -> &mut SymbolTable {
        self.symbols.get_or_insert_with(|| symbols.clone())
    }

    /// The module's symbol for a name, with what the text says of it.
    fn symbol_for(&mut self, name: &Name, symbols: &SymbolTable) -> Result<Option<Symbol>> {
        let system = self.target.isa.system;
        let is_number = name.value.is_some_and(|value| value.symbol.is_none() || value.minus.is_some());
        let symbol = match (&name.text, name.operand) {
            (_, Some(to)) => to.symbol,
            (Some(text), _) if is_number && name.linkage.is_some() => {
                return Err(Error::unsupported(format!(
                    "in assembly: '{text}' is a number, so it cannot be a global symbol"
                )));
            }
            (Some(text), _) if !is_number => {
                match self.symbols.as_ref().unwrap_or(symbols).find(&system.own_name(text)) {
                    Some(symbol) => symbol,
                    None => {
                        let own = self.own_symbols(symbols);
                        let symbol = own.intern(&system.own_name(text))?;
                        if text.starts_with(system.label_prefix()) {
                            own[symbol].linkage = Linkage::Private;
                        }
                        symbol
                    }
                }
            }
            _ => return Ok(None),
        };
        if let Some(linkage) = name.linkage {
            self.additions.bound.insert(symbol);
            let own = &mut self.own_symbols(symbols)[symbol].linkage;
            if (*own, linkage) != (Linkage::Weak, Linkage::External) {
                *own = linkage;
            }
        }
        if let Some(visibility) = name.visibility {
            self.own_symbols(symbols)[symbol].visibility = visibility;
        }
        if let Some(kind) = name.kind {
            self.own_symbols(symbols)[symbol].kind = kind;
        }
        self.additions.versions.extend(name.versions.iter().map(|version| (symbol, version.clone())));
        Ok(Some(symbol))
    }

    fn define_in_text(&mut self, symbol: Symbol, place: Place, symbols: &SymbolTable) -> Result<()> {
        let is_bound = self.additions.bound.contains(&symbol);
        let key = &self.sections[place.section].key;
        let (role, is_in_group) = (key.role, key.comdat.is_some());
        let is_repeated = self.places[symbol].is_some();
        let data = &mut self.own_symbols(symbols)[symbol];
        if is_repeated && is_in_group && data.linkage == Linkage::Weak {
            return Ok(());
        }
        if std::mem::replace(&mut data.defined, true) {
            return Err(Error::symbol(format!("in assembly: '{}' is defined twice", data.name)));
        }
        if !is_bound && !data.is_module_local() {
            data.linkage = Linkage::Internal;
        }
        if matches!(role, Role::ThreadData | Role::ThreadZero) {
            data.kind = SymbolKind::ThreadLocal;
        }
        self.places[symbol] = Some(place);
        Ok(())
    }

    /// The first fragment is at `in_function` already, if that is given.
    pub(crate) fn add_assembled(
        &mut self,
        assembled: &Assembled,
        in_function: Option<Place>,
        symbols: &SymbolTable,
    ) -> Result<()> {
        let mut starts = Vec::from_iter(in_function);
        for fragment in &assembled.fragments[starts.len()..] {
            let key =
                fragment.section.clone().unwrap_or_else(|| SectionKey::standard(&self.target, Role::Text));
            let role = key.role;
            let align = if role == Role::Text { self.target.function_align } else { 1 };
            self.enter(key, fragment.align.max(align), symbols)?;
            let start = self.here();
            self.sections[start.section].holds_variable |= matches!(role, Role::Data | Role::Zero);
            starts.push(start);
            let code = &fragment.code;
            // The distances within a text are fixed, so no linker may take it apart.
            if self.has_atoms() && !code.bytes.is_empty() {
                self.anchors.push(Place { size: code.bytes.len() as u64, ..start });
            }
            if role.has_bytes() {
                self.bytes(&code.bytes);
            } else if code.fixups.is_empty() && code.bytes.iter().all(|&byte| byte == 0) {
                self.zeros(code.bytes.len() as u64);
            } else {
                return Err(Error::new(
                    "in assembly: a section that takes no room in the file can hold only zeros",
                ));
            }
        }
        let place = |(fragment, offset): (usize, u64), size: u64| Place {
            offset: starts[fragment].offset + offset,
            size,
            ..starts[fragment]
        };

        let own: Vec<_> =
            assembled.names.iter().map(|name| self.symbol_for(name, symbols)).collect::<Result<_>>()?;
        let resolve = |named: Symbol| {
            let name = &assembled.names[named.index()];
            match (own[named.index()], name.spot) {
                (Some(symbol), _) => {
                    Ok((RelocTarget::Symbol(symbol), name.operand.map_or(0, |to| to.offset.into())))
                }
                (None, Some(spot)) => {
                    Ok((RelocTarget::Section(starts[spot.0].section), place(spot, 0).offset as i64))
                }
                (None, None) => Err(Error::unsupported(format!(
                    "in assembly: '{}' is used before it is given its number",
                    name.text.as_deref().unwrap_or(".")
                ))),
            }
        };
        for (name, &symbol) in assembled.names.iter().zip(&own) {
            let Some(symbol) = symbol else { continue };
            let size = name.size.unwrap_or(0);
            if let Some(spot) = name.spot {
                self.define_in_text(symbol, place(spot, size), symbols)?;
            } else if let Some((value, target)) = name.value.and_then(|value| Some((value, value.symbol?))) {
                match resolve(target)? {
                    (RelocTarget::Symbol(target), offset) => {
                        self.additions.aliases.push((symbol, target, offset.wrapping_add(value.number)))
                    }
                    (_, offset) => {
                        let fragment = assembled.names[target.index()].spot.map_or(0, |spot| spot.0);
                        let offset = offset.wrapping_add(value.number) as u64;
                        self.define_in_text(symbol, Place { offset, size, ..starts[fragment] }, symbols)?;
                    }
                }
            }
        }
        for (fragment, start) in assembled.fragments.iter().zip(&starts) {
            for fixup in &fragment.code.fixups {
                let Operand::Symbol(to) = fixup.target else {
                    unreachable!("a statement names only symbols")
                };
                if self.target.isa.system.is_windows()
                    && self.target.reach(fixup.kind) == mirlin_target::Reach::Got
                {
                    return Err(Error::unsupported("in assembly: Windows has no global offset table"));
                }
                let (target, offset) = resolve(to.symbol)?;
                let addend = fixup.addend.wrapping_add(offset).wrapping_add(to.offset.into());
                let offset = start.offset + u64::from(fixup.offset);
                self.sections[start.section].relocs.push(Reloc { offset, kind: fixup.kind, target, addend });
            }
        }
        if self.target.isa.system.is_windows() && !assembled.frames.is_empty() {
            return Err(Error::unsupported("in assembly: Windows' unwinder does not read '.cfi' directives"));
        }
        for (start, size, program) in &assembled.frames {
            let directives: Vec<_> = Directive::of_program(program, 0).collect();
            self.frames.add(&self.target, Readers::Unwinder, place(*start, *size), &directives, None);
        }
        Ok(())
    }

    /// Gives their places to the names that stand for others.
    pub(crate) fn complete_additions(&mut self, symbols: &SymbolTable) -> Result<()> {
        for (symbol, target, offset) in std::mem::take(&mut self.additions.aliases) {
            let Some(place) = self.places[target] else {
                self.redirect(symbol, target, offset);
                continue;
            };
            self.define_in_text(
                symbol,
                Place { offset: place.offset.wrapping_add_signed(offset), ..place },
                symbols,
            )?;
            let own = self.own_symbols(symbols);
            own[symbol].kind = own[target].kind;
        }
        for (symbol, version) in std::mem::take(&mut self.additions.versions) {
            let place = self.places[symbol];
            // With three signs, a definition is the default version.
            let name = version.replace("@@@", if place.is_some() { "@@" } else { "@" });
            let own = self.own_symbols(symbols);
            let versioned = own.intern(&name)?;
            own[versioned] = SymbolData { name, ..own[symbol].clone() };
            self.places[versioned] = place;
            if place.is_none() || version.contains("@@@") {
                self.places[symbol] = None;
                self.redirect(symbol, versioned, 0);
            }
        }
        Ok(())
    }

    fn redirect(&mut self, from: Symbol, to: Symbol, offset: i64) {
        for reloc in self.sections.iter_mut().flat_map(|section| &mut section.relocs) {
            if matches!(reloc.target, RelocTarget::Symbol(symbol) if symbol == from) {
                reloc.target = RelocTarget::Symbol(to);
                reloc.addend = reloc.addend.wrapping_add(offset);
            }
        }
    }
}
