//! The allocator. It is greedy: a result takes the register of an input that dies, or else a free one.
//!
//! A value is stored to its slot at most once, when its register is needed, at a call, or before its block ends. A PHI may
//! instead be *pinned*, and then has one register for its whole life.

use crate::output::{Event, physical};
use crate::values::{Place, Source};
use crate::walk::Walker;
use mirlin_mir::{Bank, EntityRef, Extension, Isa, PhysReg, Reg, StackSlot, Units, zero_extend};
use mirlin_target::Target;
use mirlin_target::assembler::{Access, Input, Profile, Register, Width};

/// A target's registers, as sets.
#[derive(Clone, Copy)]
pub(crate) struct RegisterSets {
    /// Those that calls overwrite, apart from the scratch registers.
    volatile: u64,
    spare: u64,
    lasting: u64,
    pub stack_pointer: Register,
    pub frame_pointer: Register,
    pub context: Register,
}

impl RegisterSets {
    pub fn new(target: &Target, profile: &Profile) -> RegisterSets {
        let abi = target.abi;
        let of = |reg: PhysReg| Register::of(target.isa, reg);
        let set = |regs: &[PhysReg]| regs.iter().fold(0, |set, &reg| set | of(reg).bit());
        let reserved = profile.scratch[0].bit() | profile.scratch[1].bit() | of(abi.frame_pointer).bit();
        let usable = (set(abi.allocatable[0]) | set(abi.allocatable[1])) & !reserved;
        RegisterSets {
            volatile: usable & !set(abi.callee_saved),
            spare: set(profile.spare),
            lasting: usable & set(abi.callee_saved),
            stack_pointer: of(abi.stack_pointer),
            frame_pointer: of(abi.frame_pointer),
            context: of(abi.context),
        }
    }
}

#[inline]
fn of_bank(bank: Bank) -> u64 {
    u64::from(u32::MAX) << (32 * bank as u32)
}

#[inline]
pub(crate) fn members(mut set: u64) -> impl Iterator<Item = Register> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| Register(set.trailing_zeros() as u8));
        set &= set.wrapping_sub(1);
        lowest
    })
}

pub(crate) fn units(isa: &Isa, set: u64) -> Units {
    members(set)
        .filter_map(|register| physical(isa, register))
        .fold(0, |units, reg| units | isa.reg(reg).units)
}

pub(crate) struct RegisterFile {
    owners: [Reg; Register::COUNT],
    /// The registers that hold a value, and those of them that are pinned.
    owned: u64,
    pinned: u64,
    /// Those that the instruction in hand uses.
    pub locked: u64,
    /// The callee-saved registers that PHIs may have, and those that any has had.
    pub lasting: u64,
    pub written: u64,
}

impl RegisterFile {
    /// `wanted` is the number of PHIs of each bank that begin loops.
    pub fn new(sets: &RegisterSets, excluded: u64, wanted: impl Fn(Bank) -> usize) -> RegisterFile {
        let first = |bank: Bank| {
            members(sets.lasting & !excluded & of_bank(bank))
                .take(wanted(bank))
                .fold(0, |set, register| set | register.bit())
        };
        let lasting = first(Bank::Gpr) | first(Bank::Fpr);
        RegisterFile {
            owners: [Reg::new(0); Register::COUNT],
            owned: 0,
            pinned: 0,
            locked: 0,
            lasting,
            written: 0,
        }
    }

    #[inline]
    fn owner(&self, register: Register) -> Option<Reg> {
        (self.owned & register.bit() != 0).then(|| self.owners[register.index()])
    }

    #[inline]
    pub fn is_pinned(&self, register: Register) -> bool {
        self.pinned & register.bit() != 0
    }

    #[inline]
    fn unpinned(&self) -> u64 {
        self.owned & !self.pinned
    }
}

/// Taking and giving back registers.
impl Walker<'_> {
    /// A register that nothing else is given until the instruction is done.
    #[inline(always)]
    pub fn temporary(&mut self, bank: Bank, hint: Option<Register>) -> Register {
        let usable = self.sets.volatile & of_bank(bank) & !(self.file.pinned | self.file.locked);
        let free = usable & !self.file.owned;
        let register = match hint {
            Some(hint) if free & hint.bit() != 0 => hint,
            _ if free != 0 => Register(free.trailing_zeros() as u8),
            _ => self.evict_one(usable),
        };
        self.file.locked |= register.bit();
        register
    }

    /// The best to lose is one that is stored already, and then one whose last use is far away.
    fn evict_one(&mut self, among: u64) -> Register {
        let worth = |&register: &Register| {
            let value = &self.values[self.file.owners[register.index()]];
            (value.uses > 0, value.slot.is_some(), value.user.expand())
        };
        let register = members(among).max_by_key(worth).expect("no instruction locks every register");
        self.save(register);
        self.disown(register);
        register
    }

    /// Stores the value in a register to a slot, unless it is in one.
    #[inline]
    fn save(&mut self, register: Register) {
        let reg = self.file.owners[register.index()];
        if self.values[reg].slot.is_none() {
            let slot = self.new_slot();
            self.values[reg].slot = slot.into();
            self.transfer(Place::Slot(slot), Place::Register(register));
        }
    }

    /// Saves each value that is live at `position` or after it, and would be lost with its register.
    #[inline(always)]
    pub fn save_live(&mut self, position: u32) {
        for register in members(self.file.unpinned()) {
            let value = &self.values[self.file.owners[register.index()]];
            if value.uses > 0 && value.end >= position {
                self.save(register);
            }
        }
    }

    /// From here on, only the pinned values are in registers.
    #[inline]
    pub fn forget_registers(&mut self) {
        for register in members(self.file.unpinned()) {
            self.disown(register);
        }
    }

    #[inline(always)]
    fn disown(&mut self, register: Register) {
        if let Some(owner) = self.file.owner(register) {
            self.values[owner].register = None;
            self.file.owned &= !register.bit();
            self.file.pinned &= !register.bit();
        }
    }

    #[inline(always)]
    fn give(&mut self, register: Register, reg: Reg) {
        self.file.owners[register.index()] = reg;
        self.file.owned |= register.bit();
        self.values[reg].register = Some(register);
    }

    /// Locks registers that an instruction insists on, and empties them. `input` may stay in the first if it dies.
    pub fn claim(&mut self, registers: &[Register], input: Reg) {
        self.file.locked |= registers.iter().fold(0, |set, register| set | register.bit());
        for &register in registers {
            let Some(owner) = self.file.owner(register) else { continue };
            if owner == input && register == registers[0] && self.values[input].uses == 0 {
                continue;
            }
            let free = self.sets.volatile & of_bank(register.bank()) & !(self.file.owned | self.file.locked);
            let Some(other) = members(free).next() else {
                self.save(register);
                self.disown(register);
                continue;
            };
            self.transfer(Place::Register(other), Place::Register(register));
            self.disown(register);
            self.give(other, owner);
        }
    }

    /// Gives a PHI its place, which each edge to its block then writes.
    pub fn house(&mut self, phi: Reg) {
        let value = &self.values[phi];
        if value.register.is_some() || value.slot.is_some() {
            return;
        }
        let header = self.order.at(value.start);
        let mut usable = if header.loop_end != 0 { self.file.lasting } else { 0 };
        if self.order.at(value.end).calls == self.order.at(self.position).calls {
            usable |= self.sets.spare;
        }
        let free = usable & of_bank(value.bank()) & !(self.file.owned | self.file.locked);
        // An outer loop leaves some for those inside it.
        let kept = if header.has_inner_loop { 2 } else { 0 };
        if free.count_ones() <= kept || self.func.frame.exposes_returns_twice {
            self.values[phi].slot = self.new_slot().into();
            return;
        }
        let best = if free & self.sets.spare != 0 { free & self.sets.spare } else { free };
        let register = Register(best.trailing_zeros() as u8);
        self.give(register, phi);
        self.file.pinned |= register.bit();
        self.file.written |= register.bit();
    }

    /// The place of a PHI.
    pub fn home(&self, phi: Reg) -> Place {
        match self.values[phi].register {
            Some(register) if self.file.is_pinned(register) => Place::Register(register),
            _ => Place::Slot(self.values[phi].slot.expect("a PHI is housed before an edge leads to it")),
        }
    }

    /// Counts a use that the instruction in hand makes. A value that has no other stays in its place until that is done.
    #[inline(always)]
    pub fn consume(&mut self, reg: Reg) {
        let value = &mut self.values[reg];
        match value.source {
            Source::Computed => {
                value.uses -= 1;
                if value.uses == 0 {
                    self.buffers.dying.push(reg);
                }
            }
            Source::Folded { .. } => self.consume_folded(reg),
            _ => {}
        }
    }

    #[inline(never)]
    fn consume_folded(&mut self, reg: Reg) {
        self.consume_inputs(self.definition(reg));
    }

    /// Ends an instruction.
    #[inline(always)]
    pub fn release(&mut self) {
        self.out.settle();
        self.file.locked = 0;
        while let Some(reg) = self.buffers.dying.pop() {
            let value = &mut self.values[reg];
            if let Some(register) = value.register.take() {
                self.file.owned &= !register.bit();
                self.file.pinned &= !register.bit();
            }
            if let Some(slot) = value.slot.take() {
                self.free_slot(slot);
            }
        }
    }

    /// Makes `register` the place of a result.
    #[inline(always)]
    pub fn define(&mut self, result: Reg, register: Register, is_zero_extended: bool) {
        self.out.settle();
        self.out.record(Event::Defines(Place::Register(register), result));
        self.disown(register);
        self.give(register, result);
        let value = &mut self.values[result];
        value.is_zero_extended = is_zero_extended;
        if value.uses == 0 {
            self.buffers.dying.push(result);
        }
    }

    /// A register for `result`, of its own.
    #[inline(always)]
    pub fn fresh(&mut self, result: Reg, bank: Bank) -> Register {
        self.temporary(bank, self.values[result].hint)
    }

    /// A register for `result`. It is that of `input`, if nothing needs what that holds.
    #[inline(always)]
    pub fn over(&mut self, result: Reg, input: Register) -> Register {
        if self.is_spent(input) { input } else { self.fresh(result, input.bank()) }
    }

    #[inline(always)]
    pub fn is_spent(&self, register: Register) -> bool {
        self.sets.volatile & !self.file.pinned & register.bit() != 0
            && self.file.owner(register).is_none_or(|owner| self.values[owner].uses == 0)
    }
}

/// Reading values.
impl Walker<'_> {
    /// Copies 64 bits.
    pub fn transfer(&mut self, to: Place, from: Place) {
        let assembler = self.assembler;
        let event = Event::Moves { to, from };
        match (to, from) {
            _ if to == from => {}
            (Place::Register(to), Place::Register(from)) => {
                self.out.moving(event, |out| assembler.copy(out, to, from))
            }
            (Place::Register(to), Place::Slot(slot)) => {
                let address = self.slot_address(slot);
                self.out.moving(event, |out| assembler.load(out, to, address, Access::plain(8)));
            }
            (Place::Slot(slot), Place::Register(from)) => {
                let address = self.slot_address(slot);
                self.out.moving(event, |out| {
                    assembler.store(out, Input::Register(from), address, Access::plain(8))
                });
            }
            (Place::Slot(_), Place::Slot(_)) => {
                let scratch = Place::Register(self.scratch(Bank::Gpr));
                self.transfer(scratch, from);
                self.transfer(to, scratch);
            }
        }
    }

    #[inline]
    pub fn scratch(&self, bank: Bank) -> Register {
        self.profile.scratch[bank as usize]
    }

    /// Puts a value in a given register, which does not become its place.
    pub fn fetch(&mut self, to: Register, reg: Reg) {
        let Walker { assembler, cx, .. } = *self;
        let event = Event::Defines(Place::Register(to), reg);
        let bits = self.func.ty(reg).bits();
        match self.values[reg].source {
            Source::Computed => self.transfer(Place::Register(to), self.values[reg].place()),
            Source::Loaded(slot, offset) if to.bank() == Bank::Gpr || bits >= 32 => {
                self.fetch_loaded(to, reg, slot, offset)
            }
            _ if to.bank() == Bank::Fpr => {
                let scratch = self.scratch(Bank::Gpr);
                self.fetch(scratch, reg);
                self.transfer(Place::Register(to), Place::Register(scratch));
            }
            Source::Constant(value) => {
                self.out.moving(event, |out| assembler.constant(out, to, zero_extend(value, bits) as i64))
            }
            Source::Object(slot, offset) => {
                let address = self.slot_address(slot).plus(offset);
                self.out.moving(event, |out| assembler.address(out, to, address));
            }
            Source::Symbol(symbol) => self.out.moving(event, |out| assembler.symbol(out, cx, to, symbol)),
            Source::Loaded(..) => unreachable!("the integer bank takes every load"),
            Source::Folded { .. } => unreachable!("a use that needs a value in a register does not fold it"),
        }
    }

    #[inline(always)]
    fn fetch_loaded(&mut self, to: Register, reg: Reg, slot: StackSlot, offset: i32) {
        let assembler = self.assembler;
        let address = self.slot_address(slot).plus(offset);
        let access = Access::plain(self.func.ty(reg).bits() / 8);
        self.out
            .moving(Event::Defines(Place::Register(to), reg), |out| assembler.load(out, to, address, access));
    }

    /// A locked register of `bank` that has the value.
    #[inline(always)]
    pub fn input(&mut self, reg: Reg, bank: Bank) -> Register {
        let register = match self.values[reg].register {
            Some(register) if register.bank() == bank => {
                self.file.locked |= register.bit();
                register
            }
            _ => self.load_input(reg, bank),
        };
        self.out.expect(Place::Register(register), reg);
        register
    }

    fn load_input(&mut self, reg: Reg, bank: Bank) -> Register {
        let register = self.temporary(bank, None);
        if let (Source::Loaded(slot, offset), Bank::Gpr) = (self.values[reg].source, bank) {
            self.fetch_loaded(register, reg, slot, offset);
            return register;
        }
        self.fetch(register, reg);
        if self.values[reg].is_computed() && self.values[reg].register.is_none() {
            self.give(register, reg);
        }
        register
    }

    /// Whether [`Walker::fetch`] gives a value that is extended as `wanted`.
    #[inline(always)]
    pub fn is_extended(&self, reg: Reg, wanted: Extension) -> bool {
        let value = &self.values[reg];
        match wanted {
            Extension::Any => true,
            _ if self.func.ty(reg).bits() == 64 => true,
            Extension::Zero => value.is_zero_extended || !value.is_computed(),
            Extension::Sign => matches!(value.source, Source::Constant(0..)),
        }
    }

    /// As [`Walker::fetch`], and fills the rest of the register.
    pub fn fetch_extended(&mut self, to: Register, reg: Reg, wanted: Extension) {
        let bits = self.func.ty(reg).bits();
        let is_signed = wanted == Extension::Sign;
        match self.values[reg].source {
            _ if self.is_extended(reg, wanted) => {
                self.fetch(to, reg);
                self.out.expect(Place::Register(to), reg);
            }
            Source::Constant(value) => self.assembler.constant(self.out, to, value),
            Source::Loaded(slot, offset) => {
                let address = self.slot_address(slot).plus(offset);
                self.assembler.load(self.out, to, address, Access { is_signed, ..Access::plain(bits / 8) });
            }
            _ => {
                let from =
                    self.values[reg].register.filter(|register| register.bank() == Bank::Gpr).unwrap_or(to);
                self.fetch(from, reg);
                self.out.record(Event::Reads(Place::Register(from), reg));
                self.assembler.extend(self.out, to, from, bits, is_signed);
            }
        }
    }

    /// As [`Walker::input`], for an integer.
    #[inline(always)]
    pub fn extended(&mut self, reg: Reg, wanted: Extension) -> Register {
        if self.is_extended(reg, wanted) {
            return self.input(reg, Bank::Gpr);
        }
        let register = self.temporary(Bank::Gpr, None);
        self.fetch_extended(register, reg, wanted);
        register
    }

    /// The last input of an operation that reads `bits` bits of it, in whichever form costs least.
    #[inline(always)]
    pub fn operand(&mut self, reg: Reg, bank: Bank, bits: u32, wanted: Extension) -> Input {
        let own = self.func.ty(reg).bits();
        let value = &self.values[reg];
        match value.source {
            Source::Constant(number) if bank == Bank::Gpr => Input::Number(if wanted == Extension::Zero {
                zero_extend(number, own) as i64
            } else {
                number
            }),
            Source::Loaded(slot, offset) if own == bits && self.profile.has_memory_inputs => {
                Input::Memory(self.slot_address(slot).plus(offset))
            }
            Source::Computed
                if value.register.is_none() && wanted == Extension::Any && self.profile.has_memory_inputs =>
            {
                let slot = value.slot.expect("a live value is in a register or a slot");
                self.out.expect(Place::Slot(slot), reg);
                Input::Memory(self.slot_address(slot))
            }
            _ if bank == Bank::Gpr => Input::Register(self.extended(reg, wanted)),
            _ => Input::Register(self.input(reg, bank)),
        }
    }

    /// How a value must be extended for an operation of `width` that reads all of it as `kind`.
    #[inline(always)]
    pub fn filling(&self, reg: Reg, width: Width, kind: Extension) -> Extension {
        if self.func.ty(reg).bits() < width.bits() { kind } else { Extension::Any }
    }
}
