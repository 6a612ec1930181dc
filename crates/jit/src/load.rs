//! Putting one image in memory. It reaches what it defines by a displacement. The rest is reached through its own
//! table of addresses, at any distance.

use crate::layout::{JUMP_SIZE, Layout, Memory, SLOT_SIZE};
use crate::memory::{Pages, page_size};
use crate::pool::{Cells, Contents, Kind};
use crate::unwind::{self, Description};
use crate::{Tables, gdb, perf, tables};
use mirlin_emit::{Frame, Image, Place, RelocTarget, Role, Section, write_loaded_elf};
use mirlin_mir::{Error, Result, Symbol, SymbolKind, SymbolTable};
use mirlin_target::fixups::Site;
use mirlin_target::{Code, Reach};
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
    image: Cow<'a, Image>,
    layout: Layout,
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
    unwinder: Option<unwind::Registration>,
    debugger: Option<gdb::Registration>,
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
        let staged = match &mut memory {
            Memory::Own(pages) => pages.bytes(),
            Memory::Pooled(_) => {
                buffer.resize(plan.layout.pieces.iter().map(|piece| piece.request.size as usize).sum(), 0);
                &mut buffer
            }
        };
        plan.relocate(staged, symbols, bindings)?;
        let initializers = plan.initializers(staged, runs);
        let mut rest =
            Unpooled { tables: plan.register_tables(staged, &tools.tables)?, ..Unpooled::default() };
        let mut cells = Cells::default();
        match memory {
            Memory::Pooled(pooled) => {
                plan.fill(&pooled, &buffer)?;
                cells = pooled;
            }
            Memory::Own(mut pages) => {
                rest.unwinder = plan.register_frames(pages.bytes());
                plan.protect(rest.pages.insert(pages))?;
            }
        }

        if tools.perf {
            let functions = symbols.iter().filter(|(_, data)| data.kind == SymbolKind::Function);
            perf::append(functions.filter_map(|(symbol, data)| {
                let place = plan.image.places[symbol]?;
                Some((plan.address_of(place)..plan.address_of(place) + place.size, data.name.as_str()))
            }))?;
        }
        if tools.gdb {
            let object =
                write_loaded_elf(&plan.image, symbols, &|section| plan.layout.section_address(section))?;
            rest.debugger = Some(gdb::Registration::new(object.into_vec()?));
        }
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

    fn address_of(&self, place: Place) -> u64 {
        self.layout.section_address(place.section).wrapping_add(place.offset)
    }

    /// Each section that is loaded, with its address and where it is staged.
    fn loaded(&self) -> impl Iterator<Item = (&Section, u64, usize)> {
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
                let target = match (reloc.target, image.target.reach(reloc.kind)) {
                    (RelocTarget::Section(index), _) => layout.section_address(index),
                    (RelocTarget::Anchor(index), _) => self.address_of(image.anchors[index]),
                    (RelocTarget::Symbol(symbol), Reach::Got) => slot(indirect[&symbol]),
                    (RelocTarget::Symbol(symbol), Reach::Call) => match address_of(symbol)? {
                        own if Some(own) == self.address(symbol) => own,
                        _ => jump(indirect[&symbol]),
                    },
                    (RelocTarget::Symbol(symbol), _) => address_of(symbol)?,
                };
                let site =
                    Site { place: address + reloc.offset, value: target.wrapping_add_signed(reloc.addend) };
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

    /// The addresses of a function's personality function and of its table for that.
    fn handling(&self, frame: &Frame, staged: &[u8]) -> Option<[u64; 2]> {
        let [slot, table] = frame.handling?;
        let at = self.layout.staged(self.layout.sections[slot.section]?) + slot.offset as usize;
        Some([u64::from_ne_bytes(*staged[at..].first_chunk()?), self.address_of(table)])
    }

    fn fill(&self, cells: &Cells, staged: &[u8]) -> Result<()> {
        let mut programs = Vec::new();
        let describe = |piece| {
            let start = programs.len();
            let handled = self.layout.describe(&self.image, piece, &mut programs);
            (start..programs.len(), handled.and_then(|frame| self.handling(frame, staged)))
        };
        let described: SmallVec<[_; 2]> = (0..self.layout.pieces.len()).map(describe).collect();
        cells.fill(self.layout.pieces.iter().zip(described).map(|(piece, (program, handling))| Contents {
            bytes: &staged[piece.staged..][..piece.request.size as usize],
            frames: Description { program: &programs[program], handling },
        }))
    }

    fn register_frames(&self, staged: &[u8]) -> Option<unwind::Registration> {
        let frames = &self.image.frames;
        frames.entries.first()?;
        let mut table = unwind::Table::new(&self.image.target);
        for frame in &frames.entries {
            let description =
                Description { program: frames.program(frame), handling: self.handling(frame, staged) };
            table.add(self.layout.code(frame), description);
        }
        Some(table.register())
    }

    fn protect(&self, pages: &mut Pages) -> Result<()> {
        for piece in self.layout.pieces.iter().filter(|piece| piece.request.kind != Kind::Variables) {
            let start = piece.staged as u64;
            let end = (start + piece.request.size).next_multiple_of(page_size());
            pages.protect(start..end, piece.request.kind == Kind::Code)?;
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
                let code = self.layout.pieces.iter().filter(|piece| piece.request.kind == Kind::Code);
                let code = code.map(|piece| piece.address..piece.address + piece.request.size).collect();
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
