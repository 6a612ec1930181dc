//! Putting one image in memory. It reaches what it defines by a displacement. The rest is reached through its own
//! table of addresses, at any distance.

use crate::layout::{JUMP_SIZE, Kind, Layout, Memory, SLOT_SIZE};
use crate::memory::Pages;
use crate::os::{self, Cells};
use crate::{Tables, tables};
use mirlin_emit::{Image, Place, RelocTarget, Role, Section};
use mirlin_mir::{Error, Result, Symbol, SymbolKind, SymbolTable};
use mirlin_target::fixups::Site;
use mirlin_target::{Code, FixupKind, Reach};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::borrow::Cow;

/// Where references to symbols lead. A binding comes before the image's own definition.
pub(crate) type Bindings = FxHashMap<Symbol, u64>;

/// Who is told of new code, beside the unwinder.
#[derive(Clone, Default)]
pub struct Tools {
    pub gdb: bool,
    pub perf: bool,
    pub tables: Tables,
}

/// An image that has its addresses, and is not yet in memory.
pub(crate) struct Placed<'a> {
    memory: Memory,
    pub plan: Plan<'a>,
}

/// Where each part of an image goes.
pub(crate) struct Plan<'a> {
    pub image: Cow<'a, Image>,
    pub layout: Layout,
    /// The index of each symbol that has a slot in the table, and a jump through it.
    indirect: FxHashMap<Symbol, u64>,
}

/// An image in memory. No page of it is both writable and executable.
pub(crate) struct Loaded {
    // The registrations end before the memory goes.
    _rest: Option<Box<Unpooled>>,
    _cells: Cells,
}

/// What most images do without.
#[derive(Default)]
struct Unpooled {
    unwinder: Option<os::FrameRegistration>,
    debugger: Option<os::DebuggerRegistration>,
    tables: Option<tables::Registration>,
    pages: Option<Pages>,
}

/// The functions that an image lists, in the order in which constructors run. Destructors run in the reverse.
#[derive(Default)]
pub(crate) struct Initializers {
    pub constructors: Vec<u64>,
    pub destructors: Vec<u64>,
}

pub(crate) fn unresolved(mut names: Vec<&str>) -> Error {
    names.sort_unstable();
    Error::symbol(format!("unresolved symbol(s): '{}'", names.join("', '")))
}

/// Whether it lists constructors or destructors.
pub(crate) fn is_list(section: &Section) -> bool {
    matches!(section.key.role, Role::Constructors(_) | Role::Destructors(_)) && section.size() > 0
}

impl<'a> Placed<'a> {
    /// `is_rebound` tells whether references to something that the image defines will lead elsewhere.
    pub fn new(image: &'a Image, is_rebound: impl Fn(Symbol) -> bool, tools: &Tools) -> Result<Placed<'a>> {
        let mut image = Cow::Borrowed(image);
        if tools.gdb {
            image.to_mut().add_unwind_table();
        }
        let mut indirect = FxHashMap::default();
        let loaded = image.sections.iter().filter(|section| section.key.role.is_allocated());
        for reloc in loaded.flat_map(|section| &section.relocs) {
            if let RelocTarget::Symbol(symbol) = reloc.target
                && (image.places[symbol].is_none()
                    || image.target.reach(reloc.kind) == Reach::Got
                    || is_rebound(symbol))
            {
                let next = indirect.len() as u64;
                indirect.entry(symbol).or_insert(next);
            }
        }
        // gdb cannot set a breakpoint in a shared mapping, and perf takes names from the map only for anonymous ones.
        let (layout, memory) = Layout::new(&image, indirect.len() as u64, !tools.gdb && !tools.perf)?;
        Ok(Placed { memory, plan: Plan { image, layout, indirect } })
    }

    /// Writes the image, and makes it known. Only the lists of initializers for which `runs` holds are returned.
    pub fn link(
        self,
        symbols: &SymbolTable,
        bindings: &Bindings,
        tools: &Tools,
        runs: impl Fn(&Section) -> bool,
    ) -> Result<(Loaded, Initializers)> {
        let Placed { mut memory, plan } = self;
        let mut buffer = SmallVec::<[u8; 512]>::new();
        let relocate = |staged: &mut [u8]| plan.relocate(staged, symbols, bindings);
        let staged = match &mut memory {
            Memory::Own(pages) => {
                pages.write(relocate)?;
                pages.bytes()
            }
            Memory::Pooled(_) => {
                buffer.resize(plan.layout.pieces.iter().map(|piece| piece.size as usize).sum(), 0);
                relocate(&mut buffer)?;
                &mut buffer
            }
        };
        let initializers = plan.initializers(staged, runs);
        let mut rest =
            Unpooled { tables: plan.register_tables(staged, &tools.tables)?, ..Unpooled::default() };
        let mut cells = Cells::default();
        match memory {
            Memory::Pooled(pooled) => cells = pooled.fill(&plan, &buffer)?,
            Memory::Own(pages) => {
                let pages = rest.pages.insert(pages);
                plan.protect(pages)?;
                rest.unwinder = os::register_frames(&plan, pages.bytes())?;
            }
        }
        rest.debugger = os::tell_tools(tools, &plan, symbols)?;
        let is_needed = rest.tables.is_some() || rest.pages.is_some();
        Ok((Loaded { _rest: is_needed.then(|| Box::new(rest)), _cells: cells }, initializers))
    }
}

impl Plan<'_> {
    /// The symbols that the image reaches through its table. Those that it does not define need a binding.
    pub fn indirect(&self) -> impl Iterator<Item = Symbol> + '_ {
        self.indirect.keys().copied()
    }

    /// Where the image's own definition of a symbol is.
    pub fn address(&self, symbol: Symbol) -> Option<u64> {
        self.image.places[symbol].map(|place| self.address_of(place))
    }

    pub fn address_of(&self, place: Place) -> u64 {
        self.layout.section_address(place.section).wrapping_add(place.offset)
    }

    /// Each section that is loaded, with its address and where it is staged.
    pub fn loaded(&self) -> impl Iterator<Item = (&Section, u64, usize)> {
        let all = self.image.sections.iter().zip(&self.layout.sections);
        all.filter_map(|(section, &spot)| {
            Some((section, self.layout.address(spot?), self.layout.staged(spot?)))
        })
    }

    fn relocate(&self, staged: &mut [u8], symbols: &SymbolTable, bindings: &Bindings) -> Result<()> {
        let Plan { image, layout, indirect } = self;
        let address_of = |symbol: Symbol| {
            let address = bindings.get(&symbol).copied().or_else(|| self.address(symbol));
            address.ok_or_else(|| unresolved(vec![&symbols[symbol].name]))
        };
        let jump = |index: u64| layout.address(layout.jumps) + index * JUMP_SIZE;
        let slot = |index: u64| layout.address(layout.slots) + index * SLOT_SIZE;
        let mut write = |at: usize, bytes: &[u8]| staged[at..][..bytes.len()].copy_from_slice(bytes);
        let mut code = Code::default();
        for (&symbol, &index) in indirect {
            write(
                layout.staged(layout.slots) + (index * SLOT_SIZE) as usize,
                &address_of(symbol)?.to_ne_bytes(),
            );
            code.clear();
            image.target.encoder.jump_through(symbol.into(), &mut code)?;
            for fixup in &code.fixups {
                let place = jump(index) + u64::from(fixup.offset);
                let site = Site { place, value: slot(index).wrapping_add_signed(fixup.addend) };
                image.target.fill(fixup.kind, &mut code.bytes[fixup.offset as usize..], site)?;
            }
            code.bytes.resize(JUMP_SIZE as usize, image.target.padding);
            write(layout.staged(layout.jumps) + (index * JUMP_SIZE) as usize, &code.bytes);
        }

        for (section, address, start) in self.loaded() {
            let bytes = &mut staged[start..];
            section.bytes.copy_to(bytes);
            for reloc in &section.relocs {
                let is_in_image = reloc.kind == FixupKind::InImage;
                let target = match (reloc.target, image.target.reach(reloc.kind)) {
                    (RelocTarget::Section(index), _) => layout.section_address(index),
                    (RelocTarget::Anchor(index), _) => self.address_of(image.anchors[index]),
                    (RelocTarget::Symbol(symbol), Reach::Got) => slot(indirect[&symbol]),
                    (RelocTarget::Symbol(symbol), Reach::Call) => match address_of(symbol)? {
                        own if Some(own) == self.address(symbol) => own,
                        _ => jump(indirect[&symbol]),
                    },
                    // Windows' tables describe the image's own copy, whichever has the name.
                    (RelocTarget::Symbol(symbol), _) if is_in_image => match self.address(symbol) {
                        Some(own) => own,
                        None if symbols[symbol].kind == SymbolKind::Data => address_of(symbol)?,
                        None => jump(indirect[&symbol]),
                    },
                    (RelocTarget::Symbol(symbol), _) => address_of(symbol)?,
                };
                let mut value = target.wrapping_add_signed(reloc.addend);
                if is_in_image {
                    // The field has no sign, so what lies below the base is out of reach too.
                    value = value.checked_sub(layout.base()).unwrap_or(u32::MAX.into());
                }
                let site = Site { place: address + reloc.offset, value };
                let outcome = image.target.fill(reloc.kind, &mut bytes[reloc.offset as usize..], site);
                outcome.map_err(|error| match reloc.target {
                    RelocTarget::Symbol(to) => Error::unsupported(format!(
                        "in a reference to '{}': {}",
                        symbols[to].name,
                        error.message()
                    )),
                    RelocTarget::Section(_) | RelocTarget::Anchor(_) => error,
                })?;
            }
        }
        Ok(())
    }

    fn protect(&self, pages: &mut Pages) -> Result<()> {
        for piece in self.layout.pieces.iter().filter(|piece| piece.kind != Kind::Variables) {
            pages.protect(piece.pages(), piece.kind == Kind::Code)?;
        }
        Ok(())
    }

    fn register_tables(&self, staged: &[u8], tables: &Tables) -> Result<Option<tables::Registration>> {
        let mut registration = None;
        for (section, address, start) in self.loaded() {
            let add = match section.key.role {
                Role::Traps => Tables::add_traps,
                Role::StackMaps => Tables::add_stack_maps,
                _ => continue,
            };
            registration.get_or_insert_with(|| {
                let code = self.layout.pieces.iter().filter(|piece| piece.kind == Kind::Code);
                let code = code.map(|piece| piece.address..piece.address + piece.size).collect();
                tables::Registration { tables: tables.clone(), code }
            });
            let bytes = &staged[start..][..section.size() as usize];
            add(tables, tables::Section { bytes, address, big_endian: self.image.target.isa.big_endian })?;
        }
        Ok(registration)
    }

    /// As a linker orders them.
    fn initializers(&self, staged: &[u8], runs: impl Fn(&Section) -> bool) -> Initializers {
        let mut lists: Vec<_> = self.loaded().filter(|list| is_list(list.0) && runs(list.0)).collect();
        lists.sort_by_key(|list| match list.0.key.role {
            Role::Constructors(priority) | Role::Destructors(priority) => priority,
            _ => unreachable!("it is a list"),
        });
        let mut all = Initializers::default();
        for (section, _, start) in lists {
            let entries = staged[start..][..section.size() as usize].as_chunks().0;
            let is_first = matches!(section.key.role, Role::Constructors(_));
            let functions = if is_first { &mut all.constructors } else { &mut all.destructors };
            functions.extend(entries.iter().copied().map(u64::from_ne_bytes));
        }
        all
    }
}
