//! The extra arguments of a variadic function: saving their registers, starting a `va_list`, and reading from one.

use crate::calls::by_lane;
use crate::forms::Regs;
use crate::sweep::Legalizer;
use mirlin_mir::op::*;
use mirlin_mir::{
    Emit, IntPredicate, MemAccess, Param, PhysReg, Reg, Role, Signature, StackSlot, Type, operands,
};
use mirlin_target::abi::{ListField, SavedBank, Variadics};
use mirlin_target::{Assignment, Lanes, Location, Passing};

impl Legalizer<'_> {
    pub fn save_variadic(&mut self) -> StackSlot {
        let abi = self.cx.target.abi;
        let (unnamed, size) = self.cx.target.abi.unnamed_registers(self.incoming.assignment.used);
        let slot = match abi.variadics {
            Variadics::HomeArea | Variadics::OnStack => self.func.frame.fixed(size, 0),
            Variadics::SaveArea { .. } => self.func.frame.allocate(size, 16),
        };
        // A callee that takes them over may be no variadic function, and so look for floats in their own registers.
        if self.func.isa.system.is_windows() {
            let floats = abi.arguments[1].iter().skip(self.incoming.assignment.used[1]);
            self.incoming.unsaved =
                floats.map(|&reg| (reg, self.raw(COPY, abi.vector, operands![reg]))).collect();
        }
        let area = self.stack_address(slot);
        for (reg, ty, offset) in unnamed {
            let value = self.raw(COPY, ty, operands![reg]);
            self.store_part(value, area, offset, MemAccess::store(ty, abi.stack_align));
        }
        slot
    }

    /// Puts the saved registers back, for a callee that takes the extra arguments over, and returns them.
    pub fn restore_variadic(&mut self) -> Vec<PhysReg> {
        let Some(slot) = self.incoming.saved_registers else { return Vec::new() };
        let area = self.stack_address(slot);
        let unnamed = self.cx.target.abi.unnamed_registers(self.incoming.assignment.used).0;
        let restore = |(reg, ty, offset): (PhysReg, Type, u64)| {
            let value = self.load_part(ty, area, offset, MemAccess::load(ty, self.cx.target.abi.stack_align));
            self.inst(COPY, operands![reg, value]);
            reg
        };
        let mut restored: Vec<_> = unnamed.into_iter().map(restore).collect();
        for (reg, value) in self.incoming.unsaved.clone() {
            self.inst(COPY, operands![reg, value]);
            restored.push(reg);
        }
        restored
    }

    pub fn start_variadic(&mut self, list: Reg) {
        let saved = self.incoming.saved_registers.expect("the verifier checks that the function is variadic");
        let saved = self.stack_address(saved);
        let on_stack = self.incoming_address(1, self.incoming.assignment.stack_size);
        let mut offset = 0;
        for field in self.cx.target.abi.convention.va_list(self.incoming.assignment.used) {
            let field = match field {
                ListField::Number(number) => self.constant(Type::S32, number.into()),
                ListField::Saved(offset) => self.offset(saved, offset),
                ListField::OnStack => on_stack,
            };
            self.set_field(list, offset, field);
            offset += u64::from(self.func.ty(field).bytes());
        }
    }

    fn field(&mut self, list: Reg, offset: u64, ty: Type) -> Reg {
        self.load_part(ty, list, offset, MemAccess::load(ty, self.word.bytes().into()))
    }

    fn set_field(&mut self, list: Reg, offset: u64, value: Reg) {
        self.store_part(value, list, offset, MemAccess::store(Type::NONE, self.word.bytes().into()));
    }

    /// `G_VAARG`. The argument is where the assigner would put it.
    pub fn next_argument(&mut self, list: Reg, param: Param) -> Reg {
        let abi = self.cx.target.abi;
        let parts = abi.convention.indivisible_parts(param);
        if param.role != Role::Value || parts[..] == [param] {
            return self.next_whole(list, param);
        }
        let mut pieces = Regs::new();
        for part in parts {
            let value = self.next_whole(list, part);
            if part.ty == Type::S128 {
                pieces.extend(self.parts(value));
            } else {
                pieces.push(value);
            }
        }
        let groups = if abi.lanes(param) == Lanes::Apart { param.ty.lanes() as usize } else { 1 };
        let groups: Vec<Regs> = pieces.chunks(pieces.len() / groups).map(Regs::from).collect();
        self.join_value(&groups, &param)
    }

    /// Reads an argument that is all in saved registers, or else all on the stack.
    fn next_whole(&mut self, list: Reg, param: Param) -> Reg {
        let abi = self.cx.target.abi;
        let pointer = self.func.isa.pointer();
        let passing = abi.passing(param, true);
        let cursor_field = self.func.isa.va_list.cursor.into();
        let plain = Signature::new(passing.lowered(param), []);
        let (size, align) = abi.stack_footprint(&abi.passing(param, false).lowered(param));
        let cursor = self.field(list, cursor_field, pointer);
        let on_stack = self.round_up(cursor, align, self.word.bytes().into());
        let mut next_cursor = self.offset(on_stack, size as i64);

        let assignment = abi.assign_params(&plain, None);
        let mut saved = None;
        if let Variadics::SaveArea { banks, is_in_order } = abi.variadics
            && assignment.stack_size == 0
        {
            let (fits, places) = self.take_registers(list, &assignment, align, banks, is_in_order);
            next_cursor = self.select(fits, cursor, next_cursor);
            saved = Some((fits, places));
        }
        self.set_field(list, cursor_field, next_cursor);
        if let Passing::OnStack(whole) = passing {
            return self.own_copy(whole, on_stack, align);
        }

        let mut values = Regs::new();
        let mut index = 0;
        for (value, pieces) in assignment.pieces.chunk_by(|a, b| a.value == b.value).enumerate() {
            let mut offset = if let Passing::Pieces(_, offsets) = &passing { offsets[value].0 } else { 0 };
            let mut groups = Vec::new();
            for pieces in by_lane(pieces) {
                let mut parts = Regs::new();
                for piece in pieces {
                    let mut address = self.offset(on_stack, offset as i64);
                    if let Some((fits, places)) = &saved {
                        address = self.select(*fits, places[index], address);
                    }
                    let ty = self.carried(piece);
                    let carried = self.load_part(ty, address, 0, MemAccess::load(ty, 4));
                    parts.push(self.dereferenced(carried, piece, &plain.params[value]));
                    offset += u64::from(ty.bytes());
                    index += 1;
                }
                groups.push(parts);
            }
            values.push(self.join_value(&groups, &plain.params[value]));
        }
        match passing {
            // A copy of the list may read the argument again.
            Passing::ByReference(whole) => self.own_copy(whole, values[0], whole.align.into()),
            _ => self.put_together(&passing, &mut values.into_iter()),
        }
    }

    /// Moves a list past the registers of one argument. Returns whether they were left, and the place of each piece.
    fn take_registers(
        &mut self,
        list: Reg,
        assignment: &Assignment,
        align: u64,
        banks: [SavedBank; 2],
        is_in_order: bool,
    ) -> (Reg, Regs) {
        let abi = self.cx.target.abi;
        let pointer = self.func.isa.pointer();
        let strides = [abi.word, abi.vector].map(|ty| i64::from(ty.bytes()));
        let mut fits = self.constant(Type::S1, 1);
        let mut next = [list; 2];
        let mut updates = Vec::new();
        for (index, bank) in banks.iter().enumerate().filter(|&(index, _)| assignment.used[index] > 0) {
            let old = self.field(list, bank.offset, Type::S32);
            let mut start = old;
            if is_in_order && align == 16 {
                let padded = self.binary_imm(G_ADD, old, 15);
                start = self.binary_imm(G_AND, padded, -16);
            }
            let end = self.binary_imm(G_ADD, start, assignment.used[index] as i64 * strides[index]);
            let has_room = self.icmp_imm(IntPredicate::Sle, end, bank.end);
            fits = self.binary(G_AND, fits, has_room);
            let base = self.field(list, bank.base, pointer);
            let distance = self.resize(G_SEXT, start, self.word);
            next[index] = self.binary(G_PTR_ADD, base, distance);
            updates.push((
                bank.offset,
                end,
                if is_in_order { self.constant(Type::S32, bank.end) } else { old },
            ));
        }
        for (field, taken, otherwise) in updates {
            let offset = self.select(fits, taken, otherwise);
            self.set_field(list, field, offset);
        }
        let mut places = Regs::new();
        for piece in &assignment.pieces {
            let is_float = matches!(piece.location, Location::Reg(reg) if abi.arguments[1].contains(&reg));
            let bank = usize::from(is_float);
            places.push(next[bank]);
            next[bank] = self.offset(next[bank], strides[bank]);
        }
        (fits, places)
    }
}
