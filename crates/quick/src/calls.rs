//! Parameters, calls and returns. The calling convention gives each value one place.

use crate::output::Event;
use crate::values::Place;
use crate::walk::Walker;
use mirlin_mir::op::*;
use mirlin_mir::{
    Bank, Extension, FloatFormat, Inst, Opcode, Operand, Param, PhysReg, Reg, Role, Signature, StackSlot,
    SymbolTable, Traits, Type,
};
use mirlin_target::abi::{ListField, Variadics};
use mirlin_target::assembler::{Access, Address, Callee, Input, Register, Sink};
use mirlin_target::{Abi, Assignment, Location, Target};

/// What the function learnt of its own arguments on entry.
#[derive(Default)]
pub(crate) struct Incoming {
    used: [usize; 2],
    stack_size: u64,
    /// Holds the address of the result, if the function must return that.
    result_address: Option<StackSlot>,
    saved_registers: Option<StackSlot>,
}

/// The convention's answers for the commonest signatures, whose values are all integers in registers.
pub(crate) struct PlainCalls {
    /// By their number.
    params: Vec<Assignment>,
    result: Option<Assignment>,
}

#[inline]
fn is_plain(param: &Param) -> bool {
    !param.float && !param.ty.is_vector() && matches!(param.role, Role::Value)
}

impl PlainCalls {
    pub fn new(target: &Target) -> PlainCalls {
        let abi = target.abi;
        let place = |count| abi.assign_params(&Signature::new(vec![Param::I64; count], []), None);
        PlainCalls {
            params: (0..=abi.arguments[Bank::Gpr as usize].len()).map(place).collect(),
            result: abi.assign_results(&Signature::new([], [Param::I64])),
        }
    }

    /// `spare` is room for another answer.
    #[inline]
    fn params<'s>(
        &'s self,
        abi: &Abi,
        signature: &Signature,
        spare: &'s mut Option<Assignment>,
    ) -> &'s Assignment {
        let is_ordinary = signature.fixed_params.is_none() && signature.params.iter().all(is_plain);
        match self.params.get(signature.params.len()).filter(|_| is_ordinary) {
            Some(known) => known,
            None => spare.insert(abi.assign_params(signature, None)),
        }
    }

    #[inline]
    fn results<'s>(
        &'s self,
        abi: &Abi,
        signature: &Signature,
        spare: &'s mut Option<Assignment>,
    ) -> &'s Assignment {
        let placed = match &signature.results[..] {
            [only] if is_plain(only) => &self.result,
            _ => {
                *spare = abi.assign_results(signature);
                spare
            }
        };
        placed.as_ref().expect("other signatures are left to the staged passes")
    }
}

/// How a value must fill its register. C expects the whole byte of a `bool` to be 0 or 1, even where LLVM IR does not say so.
#[inline]
fn extension_of(param: &Param) -> Extension {
    match param.extension {
        Extension::Any if param.ty == Type::S1 => Extension::Zero,
        _ if param.float || param.ty.is_vector() => Extension::Any,
        extension => extension,
    }
}

fn registers(operands: &[Operand]) -> impl Iterator<Item = Reg> + Clone + '_ {
    operands.iter().filter_map(|operand| operand.reg())
}

impl Walker<'_> {
    #[inline]
    fn register(&self, reg: PhysReg) -> Register {
        Register::of(self.func.isa, reg)
    }

    pub fn receive_params(&mut self) {
        let func = self.func;
        let abi = self.cx.target.abi;
        let Some(signature) = &func.signature else { return };
        let mut spare = None;
        let assignment = self.plain.params(abi, signature, &mut spare);
        self.incoming =
            Incoming { used: assignment.used, stack_size: assignment.stack_size, ..Incoming::default() };
        if signature.fixed_params.is_some() {
            self.save_variadic();
        }
        let for_result = signature.params.iter().position(|param| param.role == Role::StructReturn);
        if let Some(index) =
            for_result.filter(|_| abi.struct_return.is_some() && signature.results.is_empty())
        {
            let slot = self.new_object(8, 8);
            let from = self.arrival(assignment.pieces[index].location);
            self.transfer(Place::Slot(slot), from);
            self.incoming.result_address = Some(slot);
        }

        let first = func.first(func.layout[0]).filter(|&first| func.opcode(first) == G_PARAMS);
        let params = registers(first.map_or(&[], |first| func.defs(first))).zip(&assignment.pieces);
        // Those in registers come first, since the others may need one.
        for (reg, piece) in params.clone() {
            if let Location::Reg(register) = piece.location {
                self.define(reg, self.register(register), false);
            }
        }
        self.release();
        for ((reg, piece), param) in params.zip(&signature.params) {
            if let Location::Stack(offset) = piece.location
                && self.values[reg].uses > 0
            {
                self.receive_from_stack(reg, param, offset);
                self.release();
            }
        }
    }

    fn arrival(&mut self, location: Location) -> Place {
        match location {
            Location::Reg(reg) => Place::Register(self.register(reg)),
            Location::Stack(offset) => Place::Slot(self.incoming(8, offset)),
            Location::FloatStack => unreachable!("only results are on the float stack"),
        }
    }

    fn receive_from_stack(&mut self, reg: Reg, param: &Param, offset: u64) {
        if let Role::ByVal { size, .. } = param.role {
            let slot = self.incoming(size.into(), offset);
            let address = self.slot_address(slot);
            let to = self.fresh(reg, Bank::Gpr);
            self.assembler.address(self.out, to, address);
            return self.define(reg, to, false);
        }
        let mut slot = self.incoming(8, offset);
        self.out.record(Event::Defines(Place::Slot(slot), reg));
        // A tail call puts its own arguments there.
        if self.needs.has_tail_calls {
            let from = std::mem::replace(&mut slot, self.new_slot());
            self.transfer(Place::Slot(slot), Place::Slot(from));
        }
        self.values[reg].slot = slot.into();
    }

    fn save_variadic(&mut self) {
        let (unnamed, size) = self.cx.target.abi.unnamed_registers(self.incoming.used);
        let slot = match self.cx.target.abi.variadics {
            Variadics::HomeArea | Variadics::OnStack => self.incoming(size, 0),
            Variadics::SaveArea { .. } => self.new_object(size, 16),
        };
        let area = self.slot_address(slot);
        for (reg, ty, offset) in unnamed {
            let value = Input::Register(self.register(reg));
            self.assembler.store(self.out, value, area.plus(offset as i32), Access::plain(ty.bytes()));
        }
        self.incoming.saved_registers = Some(slot);
    }

    pub fn start_variadic(&mut self, inst: Inst) {
        let saved = self.incoming.saved_registers.expect("the verifier checks that the function is variadic");
        let mut list = self.address(self.func.reg(inst, 0));
        let scratch = self.scratch(Bank::Gpr);
        for field in self.cx.target.abi.convention.va_list(self.incoming.used) {
            let address = match field {
                ListField::Saved(offset) => self.slot_address(saved).plus(offset as i32),
                ListField::OnStack => self.frame_address(self.incoming.stack_size as i64),
                ListField::Number(number) => {
                    self.assembler.store(self.out, Input::Number(number.into()), list, Access::plain(4));
                    list = list.plus(4);
                    continue;
                }
            };
            self.assembler.address(self.out, scratch, address);
            self.assembler.store(self.out, Input::Register(scratch), list, Access::plain(8));
            list = list.plus(8);
        }
    }

    /// Puts values in their places, along with any moves that are listed already. Those on the stack go from `stack`.
    fn send(&mut self, values: &[Operand], params: &[Param], assignment: &Assignment, stack: Address) {
        let all = registers(values).zip(params).zip(&assignment.pieces);
        let mut has_narrow = false;
        for ((reg, param), piece) in all.clone() {
            match piece.location {
                Location::Reg(register) => {
                    has_narrow |= !self.is_extended(reg, extension_of(param));
                    self.buffers.moves.list.push((Place::Register(self.register(register)), reg));
                }
                Location::Stack(offset) => {
                    self.send_on_stack(reg, param, stack.plus(offset as i32), piece.ty)
                }
                Location::FloatStack => unreachable!("such a signature is left to the staged passes"),
            }
        }
        self.move_all();
        for pair in self.cx.target.abi.mirrors(assignment) {
            let [integer, float] = pair.map(|reg| self.register(reg));
            self.assembler.copy(self.out, integer, float);
        }
        for ((reg, param), piece) in all.take_while(|_| has_narrow) {
            if let Location::Reg(register) = piece.location
                && !self.is_extended(reg, extension_of(param))
            {
                let register = self.register(register);
                let is_signed = extension_of(param) == Extension::Sign;
                self.assembler.extend(self.out, register, register, param.ty.bits(), is_signed);
            }
        }
    }

    fn send_on_stack(&mut self, reg: Reg, param: &Param, to: Address, piece: Type) {
        if let Role::ByVal { size, .. } = param.role {
            let from = self.address(reg);
            self.copy_bytes(to, from, size.into(), true);
            self.file.locked = 0;
        } else {
            let scratch = self.scratch(Bank::Gpr);
            self.fetch_extended(scratch, reg, extension_of(param));
            self.assembler.store(self.out, Input::Register(scratch), to, Access::plain(piece.bytes().min(8)));
        }
        self.out.settle();
    }

    /// Puts the arguments and any address of the callee in their places.
    fn prepare_call(
        &mut self,
        callee: Operand,
        args: &[Operand],
        params: &[Param],
        assignment: &Assignment,
        stack: Address,
    ) -> Callee {
        let register = self.register(self.cx.target.abi.tail_call);
        if let Operand::Reg(reg) = callee {
            self.buffers.moves.list.push((Place::Register(register), reg));
        }
        self.send(args, params, assignment, stack);
        match callee {
            Operand::Symbol(to) if !self.cx.avoids_plt(to.symbol) => return Callee::Symbol(to.symbol),
            Operand::Symbol(to) => self.assembler.symbol(self.out, self.cx, register, to),
            _ => {}
        }
        Callee::Register(register)
    }

    pub fn adjust_stack(&mut self, amount: i64) {
        let pointer = self.sets.stack_pointer;
        if amount != 0 {
            self.assembler.address(self.out, pointer, Address::at(pointer, amount as i32));
        }
    }

    /// Emits a call for `inst`, which has the results. `stack_map` is a note for the instruction that calls.
    fn emit_call(
        &mut self,
        inst: Inst,
        callee: Operand,
        signature: &Signature,
        args: &[Operand],
        stack_map: Option<Operand>,
    ) {
        let func = self.func;
        let abi = self.cx.target.abi;
        let mut spare = None;
        let assignment = self.plain.params(abi, signature, &mut spare);
        let is_dynamic = self.needs.usage.is_dynamic;
        let room = || assignment.stack_size.max(abi.home_area).next_multiple_of(abi.stack_align);
        let pushed = if is_dynamic { room() as i64 } else { 0 };
        self.needs.usage.has_calls = true;
        self.frame.uses_frame_pointer |= signature.is_tail();
        self.save_live(0);
        self.adjust_stack(-pushed);
        let callee = self.prepare_call(
            callee,
            args,
            &signature.params,
            assignment,
            Address::at(self.sets.stack_pointer, 0),
        );
        let floats = abi.variadic_floats(signature, assignment);
        self.out.note = stack_map.map(|map| (Traits::CALL, map));
        self.assembler.call(self.out, self.cx, callee, floats);
        self.out.settle();
        self.forget_registers();

        match func.next(inst).filter(|&next| func.opcode(next) == UNWIND && func.opcode(inst) == G_CALL) {
            Some(unwind) => self.unwind(unwind, pushed),
            None => self.out.buffer.note_call(None),
        }
        self.adjust_stack(pushed - abi.popped(signature) as i64);
        if !signature.results.is_empty() {
            let mut spare = None;
            let placed = self.plain.results(abi, signature, &mut spare);
            for (result, piece) in registers(func.defs(inst)).zip(&placed.pieces) {
                if let Location::Reg(register) = piece.location {
                    self.define(result, self.register(register), false);
                }
            }
        }
    }

    pub fn call(&mut self, inst: Inst) {
        let (callee, signature) = self.func.call(inst);
        let stack_map = self.stack_map(inst);
        self.emit_call(inst, callee, signature, &self.func.inputs(inst)[2..], stack_map);
    }

    /// A call with no `STACK_MAP` has an empty one if the function has maps.
    fn stack_map(&mut self, call: Inst) -> Option<Operand> {
        let func = self.func;
        let map = func.prev(call).filter(|&above| func.opcode(above) == STACK_MAP);
        if map.is_none() && !func.frame.stack_maps {
            return None;
        }
        let slots = map.map_or(&[][..], |map| func.operands(map));
        for operand in slots {
            if let Operand::Stack(slot) = *operand {
                self.place(slot);
            }
        }
        self.frame.uses_frame_pointer = true;
        self.out.buffer.func.frame.stack_maps = true;
        Some(Operand::StackMap(self.out.buffer.func.add_stack_map(slots)))
    }

    /// Calls a runtime function with the first inputs of `inst`.
    pub fn call_helper(&mut self, name: &str, inst: Inst, params: &[Param], result: Option<Param>) {
        let helper = SymbolTable::helper(name).expect("every table has the helpers");
        let signature = Signature::new(params.iter().copied(), result);
        self.emit_call(inst, helper.into(), &signature, &self.func.inputs(inst)[..params.len()], None);
    }

    pub fn call_math(&mut self, inst: Inst, opcode: Opcode) {
        let ty = self.func.ty(self.func.reg(inst, 0));
        let (_, name) =
            MATH_FUNCTIONS.iter().find(|entry| entry.0 == opcode).expect("the survey takes no other opcode");
        let params = &[Param::float(ty); 3][..self.func.inputs(inst).len()];
        self.call_helper(
            &FloatFormat::of(ty).library_name(name, self.func.isa),
            inst,
            params,
            Some(Param::float(ty)),
        );
    }

    pub fn resume(&mut self, inst: Inst) {
        self.call_helper("_Unwind_Resume", inst, &[Param::int(self.func.isa.pointer())], None);
        self.out.emit(UNREACHABLE, &[]);
    }

    pub fn land(&mut self, inst: Inst) {
        for (result, reg) in registers(self.func.defs(inst)).zip(self.cx.target.abi.exception) {
            self.define(result, self.register(reg), false);
        }
    }

    /// Leaves the function. Of the bytes of arguments that it has room for, `left` stay for a callee to pop.
    fn exit(&mut self, callee: Option<Callee>, left: u64) {
        self.out.settle();
        self.out.buffer.begin_exit(self.needs.usage.popped + self.frame.growth - left);
        self.assembler.leave(self.out, self.cx, callee);
        self.out.buffer.end_exit();
    }

    pub fn return_values(&mut self, inst: Inst) {
        let abi = self.cx.target.abi;
        let signature =
            self.func.signature.as_ref().expect("the verifier checks that the function has a signature");
        if !signature.results.is_empty() {
            let mut spare = None;
            let placed = self.plain.results(abi, signature, &mut spare);
            self.send(
                self.func.operands(inst),
                &signature.results,
                placed,
                Address::at(self.sets.stack_pointer, 0),
            );
        }
        if let Some((slot, reg)) = self.incoming.result_address.zip(abi.struct_return) {
            self.transfer(Place::Register(self.register(reg)), Place::Slot(slot));
        }
        self.exit(None, 0);
    }

    /// The arguments of a tail call end where the function's own do.
    pub fn tail_call(&mut self, inst: Inst) {
        let abi = self.cx.target.abi;
        let (callee, signature) = self.func.call(inst);
        let mut spare = None;
        let assignment = self.plain.params(abi, signature, &mut spare);
        let left = abi.popped(signature);
        let stack = match assignment.stack_size {
            0 => Address::at(self.sets.stack_pointer, 0),
            _ => self.frame_address((self.needs.usage.popped + self.frame.growth - left) as i64),
        };
        let callee =
            self.prepare_call(callee, &self.func.inputs(inst)[2..], &signature.params, assignment, stack);
        self.exit(Some(callee), left);
    }
}
