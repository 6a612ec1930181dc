//! Layout and relocation. An image takes one mapping, and reaches what it defines by a displacement. The rest is
//! reached through its own table of addresses, at any distance.

use crate::memory::{Pages, page_size};
use crate::{Tables, gdb, perf, tables, unwind};
use mirlin_emit::{Image, Place, RelocTarget, Role, Section, write_elf};
use mirlin_mir::{Error, Module, Result, Symbol, SymbolKind, SymbolTable};
use mirlin_target::fixups::Site;
use mirlin_target::{Code, Reach};
use rustc_hash::{FxHashMap, FxHashSet};

const JUMP_SIZE: u64 = 16;
const SLOT_SIZE: u64 = size_of::<usize>() as u64;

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
pub(crate) struct Placed {
    pages: Pages,
    pub plan: Plan,
}

/// Where each part of an image goes.
pub(crate) struct Plan {
    image: Image,
    layout: Layout,
    /// The address at which the layout starts.
    base: u64,
    /// The index of each symbol that has a slot in the table, and a jump through it.
    indirect: FxHashMap<Symbol, u64>,
}

/// An image in memory. No page of it is both writable and executable.
pub(crate) struct Loaded {
    // The registrations end before the pages go.
    _unwinder: Option<unwind::Registration>,
    _debugger: Option<gdb::Registration>,
    _tables: Option<tables::Registration>,
    _pages: Pages,
    /// In the order in which they run.
    pub constructors: Vec<u64>,
    /// In the reverse of that order.
    pub destructors: Vec<u64>,
}

/// Offsets in the mapping: code and jumps, then read-only data and the address table, then writable data.
struct Layout {
    sections: Vec<u64>,
    jumps: u64,
    slots: u64,
    /// The bounds of the three parts.
    bounds: [u64; 4],
}

/// A part of the mapping. Its pages have the same rights.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Code,
    Constants,
    Variables,
}

/// One that is not allocated, such as DWARF, is for the debugger alone, which relocates it itself.
fn is_loaded(section: &Section) -> bool {
    section.key.role.is_allocated()
}

/// The part of each section that is loaded. An object marks a section as writable if it must be relocated, but here
/// it stays so only if it holds a variable.
fn parts(image: &Image, module: &Module) -> Vec<Option<Part>> {
    let variables = module.data.iter().filter(|data| data.writable);
    let with_variables: FxHashSet<_> =
        variables.filter_map(|data| Some(image.places[data.symbol]?.section)).collect();
    let part = |(index, section): (usize, &Section)| match section.key.role {
        _ if !is_loaded(section) => None,
        Role::Text => Some(Part::Code),
        role if role != Role::ReadOnly && with_variables.contains(&index) => Some(Part::Variables),
        _ => Some(Part::Constants),
    };
    image.sections.iter().enumerate().map(part).collect()
}

fn is_unwind_table(section: &Section) -> bool {
    section.key.role == Role::Unwind && section.size() > 0
}

pub(crate) fn unresolved(mut names: Vec<&str>) -> Error {
    names.sort_unstable();
    Error::new(format!("unresolved symbol(s): '{}'", names.join("', '")))
}

impl Layout {
    /// Read-only data starts at a multiple of `after_code`.
    fn new(image: &Image, parts: &[Option<Part>], indirect: u64, after_code: u64) -> Layout {
        let mut sections = vec![0; image.sections.len()];
        let mut tails = [0; 3];
        let mut bounds = [0; 4];
        let order = [
            (Part::Code, JUMP_SIZE * indirect, after_code),
            (Part::Constants, SLOT_SIZE * indirect, page_size()),
            (Part::Variables, 0, page_size()),
        ];
        for (index, (part, tail_size, boundary)) in order.into_iter().enumerate() {
            let mut end = bounds[index];
            let all = image.sections.iter().zip(&mut sections).zip(parts);
            for ((section, offset), _) in all.filter(|(_, own)| **own == Some(part)) {
                *offset = u64::next_multiple_of(end, section.align);
                end = *offset
                    + section.size()
                    + if is_unwind_table(section) { unwind::TERMINATOR_SIZE } else { 0 };
            }
            tails[index] = end.next_multiple_of(JUMP_SIZE);
            bounds[index + 1] = (tails[index] + tail_size).next_multiple_of(boundary);
        }
        Layout { sections, jumps: tails[0], slots: tails[1], bounds }
    }

    /// Code and read-only data share a page if they fit one. That halves the cost of a small module.
    fn choose(image: &Image, parts: &[Option<Part>], indirect: u64) -> Layout {
        let mut shared = Layout::new(image, parts, indirect, 1);
        if shared.bounds[1] == 0 || shared.bounds[2] > page_size() {
            return Layout::new(image, parts, indirect, page_size());
        }
        shared.bounds[1] = shared.bounds[2];
        shared
    }
}

impl Placed {
    pub fn new(mut image: Image, module: &Module) -> Result<Placed> {
        let mut indirect = FxHashMap::default();
        let loaded = image.sections.iter().filter(|section| is_loaded(section));
        for reloc in loaded.flat_map(|section| &section.relocs) {
            if let RelocTarget::Symbol(symbol) = reloc.target
                && (!module.symbols[symbol].defined || image.target.reach(reloc.kind) == Reach::Got)
            {
                let next = indirect.len() as u64;
                indirect.entry(symbol).or_insert(next);
            }
        }
        let layout = Layout::choose(&image, &parts(&image, module), indirect.len() as u64);
        let align = image.sections.iter().map(|section| section.align).fold(page_size(), u64::max);
        let pages = Pages::new(layout.bounds[3] + align - page_size())?;
        let base = pages.address().next_multiple_of(align);
        for (section, offset) in image.sections.iter_mut().zip(&layout.sections) {
            section.address = if is_loaded(section) { base + offset } else { 0 };
        }
        Ok(Placed { pages, plan: Plan { image, layout, base, indirect } })
    }

    /// Writes the image, protects it, and makes it known.
    pub fn link(self, symbols: &SymbolTable, bindings: &Bindings, tools: &Tools) -> Result<Loaded> {
        let Placed { mut pages, plan } = self;
        let skipped = plan.base - pages.address();
        let memory = &mut pages.bytes()[skipped as usize..];
        plan.relocate(memory, symbols, bindings)?;
        let constructors =
            plan.table(
                memory,
                |role| if let Role::Constructors(priority) = role { Some(priority) } else { None },
            );
        let destructors = plan
            .table(memory, |role| if let Role::Destructors(priority) = role { Some(priority) } else { None });
        let tables = plan.register_tables(memory, &tools.tables)?;
        let [code, constants, data, _] = plan.layout.bounds.map(|bound| bound + skipped);
        pages.protect(code..constants, true)?;
        pages.protect(constants..data, false)?;

        if tools.perf {
            let functions = symbols.iter().filter(|(_, data)| data.kind == SymbolKind::Function);
            perf::append(functions.filter_map(|(symbol, data)| {
                plan.address(symbol).map(|start| (start..start + plan.size(symbol), data.name.as_str()))
            }))?;
        }
        let object = tools.gdb.then(|| write_elf(&plan.image, symbols)?.into_vec()).transpose()?;
        let unwind_table = plan.image.sections.iter().find(|section| is_unwind_table(section));
        Ok(Loaded {
            // SAFETY: the layout left a terminator, and the pages outlive the registration.
            _unwinder: unwind_table.map(|table| unsafe { unwind::Registration::new(table.address) }),
            _debugger: object.map(gdb::Registration::new),
            _tables: tables,
            _pages: pages,
            constructors,
            destructors,
        })
    }
}

impl Plan {
    /// The symbols that the image reaches through its table. Those that it does not define need a binding.
    pub fn indirect(&self) -> impl Iterator<Item = Symbol> + '_ {
        self.indirect.keys().copied()
    }

    /// Where the image's own definition of a symbol is.
    pub fn address(&self, symbol: Symbol) -> Option<u64> {
        self.image.places[symbol].map(|place| self.address_of(place))
    }

    fn address_of(&self, place: Place) -> u64 {
        self.image.sections[place.section].address + place.offset
    }

    pub fn size(&self, symbol: Symbol) -> u64 {
        self.image.places[symbol].map_or(0, |place| place.size)
    }

    pub fn has_initializers(&self) -> bool {
        self.image.sections.iter().any(|section| {
            matches!(section.key.role, Role::Constructors(_) | Role::Destructors(_)) && section.size() > 0
        })
    }

    fn relocate(&self, memory: &mut [u8], symbols: &SymbolTable, bindings: &Bindings) -> Result<()> {
        let &Plan { ref image, ref layout, base, ref indirect } = self;
        let address_of = |symbol: Symbol| {
            let address = bindings.get(&symbol).copied().or_else(|| self.address(symbol));
            address.ok_or_else(|| unresolved(vec![&symbols[symbol].name]))
        };
        let jump = |symbol: Symbol| layout.jumps + indirect[&symbol] * JUMP_SIZE;
        let slot = |symbol: Symbol| layout.slots + indirect[&symbol] * SLOT_SIZE;
        let mut write =
            |offset: u64, bytes: &[u8]| memory[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        let mut code = Code::default();
        for symbol in self.indirect() {
            write(slot(symbol), &(address_of(symbol)? as usize).to_ne_bytes());
            code.clear();
            image.target.encoder.jump_through(symbol.into(), &mut code)?;
            for fixup in &code.fixups {
                let place = base + jump(symbol) + u64::from(fixup.offset);
                let site = Site { place, value: (base + slot(symbol)).wrapping_add_signed(fixup.addend) };
                image.target.fill(fixup.kind, &mut code.bytes[fixup.offset as usize..], site)?;
            }
            code.bytes.resize(JUMP_SIZE as usize, image.target.padding);
            write(jump(symbol), &code.bytes);
        }

        for section in image.sections.iter().filter(|section| is_loaded(section)) {
            let bytes = &mut memory[(section.address - base) as usize..];
            section.bytes.copy_to(bytes);
            for reloc in &section.relocs {
                let target = match (reloc.target, image.target.reach(reloc.kind)) {
                    (RelocTarget::Section(index), _) => image.sections[index].address,
                    (RelocTarget::Anchor(index), _) => self.address_of(image.anchors[index]),
                    (RelocTarget::Symbol(symbol), Reach::Got) => base + slot(symbol),
                    (RelocTarget::Symbol(symbol), Reach::Call) if !symbols[symbol].defined => {
                        base + jump(symbol)
                    }
                    (RelocTarget::Symbol(symbol), _) => address_of(symbol)?,
                };
                let field = &mut bytes[reloc.offset as usize..];
                let place = section.address + reloc.offset;
                let outcome = image.target.fill(
                    reloc.kind,
                    field,
                    Site { place, value: target.wrapping_add_signed(reloc.addend) },
                );
                outcome.map_err(|error| match reloc.target {
                    RelocTarget::Symbol(to) => {
                        Error::new(format!("in a reference to '{}': {}", symbols[to].name, error.message()))
                    }
                    RelocTarget::Section(_) | RelocTarget::Anchor(_) => error,
                })?;
            }
        }
        Ok(())
    }

    fn register_tables(&self, memory: &[u8], tables: &Tables) -> Result<Option<tables::Registration>> {
        let mut registration = None;
        for section in self.image.sections.iter().filter(|section| is_loaded(section)) {
            let add = match section.key.role {
                Role::Traps => Tables::add_traps,
                Role::StackMaps => Tables::add_stack_maps,
                _ => continue,
            };
            let code = self.base..self.base + self.layout.bounds[1];
            registration.get_or_insert_with(|| tables::Registration { tables: tables.clone(), code });
            let bytes = &memory[(section.address - self.base) as usize..][..section.size() as usize];
            add(
                tables,
                tables::Section {
                    bytes,
                    address: section.address,
                    big_endian: self.image.target.isa.big_endian,
                },
            )?;
        }
        Ok(registration)
    }

    /// The functions in the sections that `priority` gives one for, as a linker orders them.
    fn table(&self, memory: &[u8], priority: fn(Role) -> Option<u32>) -> Vec<u64> {
        let mut parts: Vec<_> =
            self.image.sections.iter().filter(|section| priority(section.key.role).is_some()).collect();
        parts.sort_by_key(|section| priority(section.key.role));
        let entries = parts.into_iter().flat_map(|section| {
            memory[(section.address - self.base) as usize..][..section.size() as usize].as_chunks().0
        });
        entries.map(|&entry| usize::from_ne_bytes(entry) as u64).collect()
    }
}
