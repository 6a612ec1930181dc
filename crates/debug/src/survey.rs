//! From records, stores and calls to events on fragments.
//!
//! A variable is cut wherever a record or a store begins or ends within it, so fragments never overlap.

use crate::memory::{Address, Memory, stack_slot};
use crate::state::{Change, Event};
use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::{Cfg, Dominators};
use mirlin_mir::debug::{self, Debug, Definition, Key, Location, Nodes, Operator, Terms, UNKNOWN_SIZE};
use mirlin_mir::op::*;
use mirlin_mir::{Function, Imm, Inst, Node, Operand, Reg, Traits, Type, operands};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};
use std::ops::Range;

pub(crate) struct Survey {
    pub memory: Memory,
    events: Vec<Event>,
    by_inst: SecondaryMap<Inst, Range<u32>>,
    /// By fragment: the position from which unseen code may write its home.
    pub escapes: Vec<u32>,
}

/// Bytes of a variable that have their place in an object.
#[derive(Clone)]
struct Home {
    variable: u32,
    bytes: Range<u64>,
    /// The offset in the object of the variable's first byte.
    start: i64,
    location: u32,
}

/// The assign records of one id, as their objects and homes.
type Links = SmallVec<[(Option<Reg>, Home); 1]>;

/// An event, before the variables are cut.
struct Draft {
    inst: Inst,
    variable: u32,
    bytes: Range<u64>,
    change: Change,
}

struct Surveyor<'a> {
    func: &'a Function,
    nodes: &'a Nodes,
    debug: &'a mut Debug,
    memory: Memory,
    dominators: Dominators<'a>,
    /// Each variable, with its size and whether it is only declared.
    variables: Vec<(Node, Option<Node>, u64, bool)>,
    numbers: FxHashMap<(Node, Option<Node>), u32>,
    locations: FxHashMap<Location, u32>,
    homes: FxHashMap<Reg, Vec<Home>>,
    links: FxHashMap<u32, Links>,
    /// The ids of the stack objects.
    births: FxHashSet<u32>,
    drafts: Vec<Draft>,
}

fn overlap(a: &Range<u64>, b: &Range<u64>) -> Range<u64> {
    a.start.max(b.start)..a.end.min(b.end)
}

impl Survey {
    /// Also fills in the variables, fragments and locations of `debug`, and the declared among its lasting definitions.
    pub fn new(func: &Function, cfg: &Cfg, nodes: &Nodes, debug: &mut Debug) -> Survey {
        let is_birth = |inst: Inst| matches!(func.opcode(inst), G_FRAME_INDEX | G_DYN_STACKALLOC);
        let mut surveyor = Surveyor {
            births: debug
                .assignments
                .iter()
                .filter(|entry| is_birth(*entry.0))
                .map(|entry| *entry.1)
                .collect(),
            func,
            nodes,
            debug,
            memory: Memory::new(func, cfg),
            dominators: Dominators::new(cfg),
            variables: Vec::new(),
            numbers: FxHashMap::default(),
            locations: FxHashMap::default(),
            homes: FxHashMap::default(),
            links: FxHashMap::default(),
            drafts: Vec::new(),
        };
        let insts = || cfg.order().iter().flat_map(|&block| func.insts(block));
        for record in insts().filter(|&inst| func.is_record(inst)) {
            surveyor.record(record);
        }
        if !surveyor.links.is_empty() {
            for inst in insts() {
                surveyor.access(inst);
            }
        }
        surveyor.finish()
    }

    pub fn events(&self, inst: Inst) -> &[Event] {
        &self.events[self.by_inst[inst].start as usize..self.by_inst[inst].end as usize]
    }
}

impl Surveyor<'_> {
    fn record(&mut self, inst: Inst) {
        let func = self.func;
        let &[Operand::Node(node), Operand::Imm(offset), Operand::Imm(size), ref rest @ ..] =
            func.operands(inst)
        else {
            unreachable!("the verifier checks the operands of a record")
        };
        let offset = offset.get();
        let size = size.get();
        let inlined_at = func.loc(inst).node().and_then(|location| self.nodes.node(location, Key::InlinedAt));
        let variable = *self.numbers.entry((node, inlined_at)).or_insert_with(|| {
            self.variables.push((
                node,
                inlined_at,
                self.nodes.size_of(node).unwrap_or(UNKNOWN_SIZE).min(UNKNOWN_SIZE),
                true,
            ));
            self.variables.len() as u32 - 1
        });
        let (_, _, whole, is_declared) = &mut self.variables[variable as usize];
        *is_declared &= func.opcode(inst) == DBG_DECLARE;
        let bytes = offset as u64..if size == 0 { *whole } else { (offset + size) as u64 }.min(*whole);
        if bytes.is_empty() {
            return;
        }
        let change = match (func.opcode(inst), rest) {
            (DBG_DECLARE, address) => Change::Value(self.memory_location(inst, address, -offset)),
            (DBG_ASSIGN, &[Operand::Imm(id), address, displacement, ref terms @ ..]) => {
                let id = id.get() as u32;
                let shift = (func.int_word(displacement, 0) as i64).wrapping_sub(offset);
                let place = address.reg().map(|reg| self.exact_address(reg));
                let start = place.map_or(0, |place| place.1.wrapping_add(shift));
                let home = Home {
                    variable,
                    bytes: bytes.clone(),
                    start,
                    location: self.memory_location(inst, &[address], shift),
                };
                let location = home.location;
                let object = if location == 0 { None } else { place.map(|place| place.0) };
                self.add_home(id, object, home);
                match self.births.contains(&id) {
                    true => Change::Untagged { home: location },
                    false => {
                        Change::Assign { id, value: self.value_location(inst, terms, &bytes), home: location }
                    }
                }
            }
            (_, terms) => Change::Value(self.value_location(inst, terms, &bytes)),
        };
        self.drafts.push(Draft { inst, variable, bytes, change });
    }

    fn add_home(&mut self, id: u32, object: Option<Reg>, home: Home) {
        if let Some(homes) = object.map(|object| self.homes.entry(object).or_default()) {
            match homes.iter_mut().rfind(|known| (known.variable, known.start) == (home.variable, home.start))
            {
                Some(Home { bytes, .. }) => {
                    *bytes = bytes.start.min(home.bytes.start)..bytes.end.max(home.bytes.end)
                }
                None => homes.push(home.clone()),
            }
        }
        let links = self.links.entry(id).or_default();
        let is_same = |known: &Home| {
            (known.variable, &known.bytes, known.location) == (home.variable, &home.bytes, home.location)
        };
        if !links.iter().any(|link| is_same(&link.1)) {
            links.push((object, home));
        }
    }

    fn exact_address(&self, pointer: Reg) -> (Reg, i64) {
        let Address { object, offset } = self.memory.address(pointer);
        offset.map_or((pointer, 0), |offset| (object, offset))
    }

    /// A term with copies and constants seen through, or `None` if its value is not there at `record`.
    fn term(&self, record: Inst, term: Operand) -> Option<Operand> {
        let func = self.func;
        let Operand::Reg(reg) = term else { return Some(term).filter(|&term| term != Operand::NoReg) };
        let reg = match self.exact_address(reg) {
            (same, 0) if func.ty(same) == func.ty(reg) => same,
            _ => reg,
        };
        let def = func.def(reg)?;
        let positions = &self.memory.positions;
        match (func.opcode(def), func.operands(def)) {
            (G_CONSTANT | G_FCONSTANT, &[_, Operand::Imm(_) | Operand::Long(_)]) => func.bits_operand(def),
            (G_IMPLICIT_DEF, _) => None,
            (G_FRAME_INDEX, _) => Some(reg.into()),
            _ => (positions[def] < positions[record]
                && self.dominators.dominates(func.block_of(def), func.block_of(record)))
            .then_some(reg.into()),
        }
    }

    fn number(&mut self, location: Option<Location>) -> u32 {
        location.map_or(0, |location| {
            *self.locations.entry(location).or_insert_with_key(|location| {
                self.debug.locations.push(location.clone());
                self.debug.locations.len() as u32
            })
        })
    }

    /// The location of a variable that starts `shift` bytes from an address.
    fn memory_location(&mut self, record: Inst, address: &[Operand], mut shift: i64) -> u32 {
        let mut address = Terms::from_slice(address);
        if let [Operand::Reg(pointer)] = &mut address[..] {
            let (object, offset) = self.exact_address(*pointer);
            *pointer = object;
            shift = shift.wrapping_add(offset);
        }
        let terms: Option<Terms> = address.iter().map(|&term| self.term(record, term)).collect();
        let (Some(mut terms), Some(distance)) = (terms.filter(|terms| !terms.is_empty()), Imm::new(shift))
        else {
            return self.number(None);
        };
        if shift != 0 {
            terms.extend_from_slice(operands![distance, Operator::Plus]);
        }
        self.number(Some(Location::Memory(terms)))
    }

    fn value_location(&mut self, record: Inst, terms: &[Operand], bytes: &Range<u64>) -> u32 {
        let isa = self.func.isa;
        let size = bytes.end - bytes.start;
        let bits = match terms {
            [address @ .., Operand::Operator(Operator::Deref)] => {
                return self.memory_location(record, address, -(bytes.start as i64));
            }
            &[Operand::Reg(reg)] => self
                .func
                .ty(reg)
                .bits()
                .max(self.func.regs[reg].class.map_or(0, |class| isa.class(class).bits)),
            [Operand::Imm(_) | Operand::Long(_)] => Type::MAX_BITS,
            [] => 0,
            _ => isa.pointer_bits,
        };
        let terms: Option<Terms> = terms.iter().map(|&term| self.term(record, term)).collect();
        let is_short = u64::from(bits) < 8 * size;
        let fits = u64::from(bits.div_ceil(8)) >= size && (!is_short || bits < isa.pointer_bits);
        if !fits {
            return self.number(None);
        }
        self.number(terms.map(|mut terms| {
            if is_short && terms[0].reg().is_some() {
                debug::extend(&mut terms, isa, bits, false);
            }
            Location::Values(smallvec![(bytes.clone(), terms)])
        }))
    }

    fn access(&mut self, inst: Inst) {
        let func = self.func;
        let id = self.debug.assignments.get(&inst).copied();
        let mut add = |home: &Home, bytes: Range<u64>, change: Change| {
            if !bytes.is_empty() {
                self.drafts.push(Draft { inst, variable: home.variable, bytes, change });
            }
        };
        let homes_in = |object: Reg| self.homes.get(&object).into_iter().flatten();
        // An optimiser keeps a home current for a callee that is handed it, unless the call's id says otherwise.
        if func.opcode(inst) == G_CALL && id.is_none() {
            for arg in func.inputs(inst).iter().filter_map(|input| input.reg()) {
                for home in homes_in(self.memory.address(arg).object) {
                    add(home, home.bytes.clone(), Change::Untagged { home: home.location });
                }
            }
        }
        let Some((Address { object, offset }, size)) = self.memory.store(func, inst) else { return };
        let written = |home: &Home| {
            let start = i128::from(offset?) - i128::from(home.start);
            let [start, end] =
                [start, start + i128::from(size?)].map(|at| at.clamp(0, UNKNOWN_SIZE.into()) as u64);
            Some(overlap(&(start..end), &home.bytes))
        };
        let links = id.and_then(|id| self.links.get(&id)).map_or(&[][..], |links| links);
        for home in homes_in(object) {
            let own = || links.iter().map(|link| &link.1).filter(|link| link.variable == home.variable);
            let Some(bytes) = written(home) else {
                if own().next().is_none() {
                    add(home, home.bytes.clone(), Change::Perhaps);
                }
                continue;
            };
            if !links.is_empty() && own().next().is_none() {
                add(home, bytes, Change::Foreign);
                continue;
            }
            // Stores may have been merged into one that does more than its records say.
            let mut described: SmallVec<[_; 2]> = own().map(|link| link.bytes.clone()).collect();
            described.sort_by_key(|range| range.start);
            let mut start = bytes.start;
            for range in described.into_iter().chain(std::iter::once(bytes.end..bytes.end)) {
                add(home, start..range.start.min(bytes.end), Change::Untagged { home: home.location });
                start = start.max(range.end);
            }
        }
        for ((linked, home), id) in links.iter().filter_map(|link| Some((link, id?))) {
            let bytes = if *linked == Some(object)
                && let Some(bytes) = written(home)
            {
                bytes
            } else {
                home.bytes.clone()
            };
            add(home, bytes, Change::Tagged { id, home: home.location });
        }
    }

    fn finish(mut self) -> Survey {
        let mut cuts: Vec<SmallVec<[u64; 4]>> =
            self.variables.iter().map(|variable| smallvec![0, variable.2]).collect();
        for Draft { variable, bytes, .. } in &self.drafts {
            let cuts = &mut cuts[*variable as usize];
            let whole = cuts[1];
            cuts.extend([bytes.start, bytes.end].into_iter().filter(|&cut| cut != 0 && cut != whole));
        }
        for (&(node, inlined_at, ..), cuts) in self.variables.iter().zip(&mut cuts) {
            cuts.sort_unstable();
            cuts.dedup();
            self.debug.add_variable(node, inlined_at, cuts);
        }
        let firsts: Vec<_> = self.debug.variables.iter().map(|variable| variable.fragments.start).collect();
        let fragments = |variable: u32, bytes: &Range<u64>| {
            let at = |cut: u64| {
                firsts[variable as usize] + cuts[variable as usize].partition_point(|&own| own < cut) as u32
            };
            at(bytes.start)..at(bytes.end)
        };

        let mut escapes = vec![u32::MAX; self.debug.fragments.len()];
        for (&object, home) in
            self.homes.iter().flat_map(|(object, homes)| homes.iter().map(move |home| (object, home)))
        {
            for fragment in fragments(home.variable, &home.bytes) {
                escapes[fragment as usize] = escapes[fragment as usize].min(self.memory.escape(object));
            }
        }
        // A variable that is declared at two places, as in an unrolled loop, is at each from there on.
        let mut declared = vec![None; self.debug.fragments.len()];
        for &Draft { variable, ref bytes, change, .. } in &self.drafts {
            if let (Change::Value(location), (.., is_declared @ true)) =
                (change, &mut self.variables[variable as usize])
            {
                let mut earlier =
                    fragments(variable, bytes).map(|fragment| declared[fragment as usize].replace(location));
                *is_declared = earlier.all(|earlier| earlier.is_none_or(|earlier| earlier == location));
            }
        }
        for (fragment, location) in
            (0..).zip(declared).filter_map(|(fragment, location)| Some((fragment, location?)))
        {
            if self.variables[self.debug.fragments[fragment as usize].variable as usize].3 && location != 0 {
                self.debug.lasting.push(Definition { fragment, location });
            }
        }

        let mut events = Vec::new();
        let mut by_inst = SecondaryMap::<Inst, Range<u32>>::new();
        for draft in self.drafts.iter().filter(|draft| !self.variables[draft.variable as usize].3) {
            let own = &mut by_inst[draft.inst];
            let next = events.len() as u32;
            *own = if own.start == own.end { next } else { own.start }..next + 1;
            events.push(Event { fragments: fragments(draft.variable, &draft.bytes), change: draft.change });
        }
        Survey { memory: self.memory, events, by_inst, escapes }
    }
}

/// Whether `inst` may write objects whose addresses have been handed out.
pub(crate) fn writes_unseen(func: &Function, memory: &Memory, inst: Inst) -> bool {
    match memory.store(func, inst) {
        Some((address, _)) => stack_slot(func, address.object).is_none(),
        None => func.is(inst, Traits::CALL | Traits::STORES),
    }
}
