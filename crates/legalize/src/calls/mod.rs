//! Parameters, calls and returns, as copies to and from the places that the calling convention assigns.

pub(crate) mod aggregates;
pub(crate) mod exceptions;
mod kept;
pub(crate) mod tail;
pub(crate) mod variadic;
mod variants;

use crate::forms::Regs;
use crate::processor::FloatStack;
use crate::sweep::Legalizer;
use crate::vectors::pack::register_of;
use mirlin_mir::op::*;
use mirlin_mir::{
    Bank, Domain, Emit, Extension, FloatFormat, Frame, Function, Inst, InstFlags, MemAccess, Opcode, Operand,
    Param, PhysReg, Reg, Role, Signature, Slot, StackSlot, SymbolData, Type, Words, operands,
};
use mirlin_target::{Assignment, Context, FrameLayout, Lanes, Location, Piece};
use smallvec::SmallVec;

pub type Operands = SmallVec<[Operand; 12]>;

/// For each piece of an assignment, its value if that came in a register.
type Copies = SmallVec<[Option<Reg>; 8]>;

/// A call whose arguments are in place.
pub struct Call {
    /// A symbol or a virtual register.
    pub callee: Operand,
    /// The registers of the arguments and results, as implicit operands, and any notes.
    pub registers: Operands,
    /// For a variadic call, the number of float registers that carry arguments.
    pub variadic_floats: Option<usize>,
    pub tail: bool,
}

/// How control leaves a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Returns,
    /// It returns, or goes where this `UNWIND` says.
    Unwinds(Inst),
    /// It returns to this function's caller, and may take over its variadic arguments.
    Tail {
        forwards: bool,
    },
}

/// What the place of a call asks of it.
#[derive(Clone, Copy)]
pub struct Site {
    pub exit: Exit,
    pub stack_map: Option<Words>,
}

/// The parts of a calling convention that are instructions.
pub trait CallLowering: Sync {
    fn emit_call(&self, legalizer: &mut Legalizer<'_>, call: Call);

    fn emit_return(&self, legalizer: &mut Legalizer<'_>, registers: &[Operand]);

    /// `G_SETJMP` or `G_LONGJMP`, which clang has for some targets. Returns false if this is not one of them.
    fn nonlocal_jump(&self, _: &mut Legalizer<'_>, _: Inst) -> bool {
        false
    }
}

/// What the function learnt of its own arguments on entry.
#[derive(Default)]
pub struct Incoming {
    pub assignment: Assignment,
    /// Where the result goes, if that is memory.
    pub result_address: Option<Reg>,
    /// Where each aggregate goes that is returned in memory.
    pub result_places: Regs,
    pub saved_registers: Option<StackSlot>,
    /// The float registers that may have extra arguments and are not saved, with what they held.
    pub unsaved: Vec<(PhysReg, Reg)>,
    /// The parameter from which the stack limit is found.
    pub limit_base: Option<Reg>,
    /// The registers that only the function's own convention makes it keep, with what they held.
    pub kept: Vec<(PhysReg, Reg)>,
}

fn by_value(assignment: &Assignment) -> impl Iterator<Item = &[Piece]> {
    assignment.pieces.chunk_by(|a, b| a.value == b.value)
}

pub(crate) fn by_lane(pieces: &[Piece]) -> impl Iterator<Item = &[Piece]> {
    pieces.chunk_by(|a, b| a.lane == b.lane)
}

fn registers(operands: &[Operand]) -> Regs {
    operands.iter().filter_map(|operand| operand.reg()).collect()
}

/// A function that ignores its parameters may still need the hidden ones, so it gets an empty `G_PARAMS`.
pub(crate) fn ensure_params(func: &mut Function) {
    let entry = func.layout[0];
    let has_params = func.first(entry).is_some_and(|first| func.opcode(first) == G_PARAMS);
    let needs_them = |inst: Inst| match func.opcode(inst) {
        G_DYN_STACKALLOC => func.frame.stack_limit.as_ref().is_some_and(|limit| limit.param.is_some()),
        opcode => {
            matches!(opcode, G_RETURN | G_VASTART) || func.frame.realigns_stack && func.signature.is_some()
        }
    };
    if !has_params && func.all_insts().any(needs_them) {
        func.insert(func.start_of(entry), G_PARAMS, &[]);
    }
}

/// Windows' `setjmp` takes the frame that `longjmp` is to unwind to. C gives it the frame's address, and it needs the one that the
/// unwinder knows the frame by.
pub(crate) fn tell_setjmp_of_frame(func: &mut Function, cx: &Context<'_>) {
    let below = cx.target.abi.established_below;
    if below == 0 || !func.frame.exposes_returns_twice {
        return;
    }
    for call in func.all_insts().filter(|&inst| func.opcode(inst) == G_CALL).collect::<Vec<_>>() {
        if let [Operand::Symbol(callee), _, _, Operand::Reg(frame)] = *func.inputs(call)
            && cx.symbols[callee.symbol].may_return_twice()
            && func.def_with(frame, G_FRAME_ADDRESS).is_some_and(|def| func.imm(def, 1) == 0)
        {
            let established = func.cursor(func.before(call)).offset(frame, -below);
            let last = func.num_defs(call) + 3;
            func.operands_mut(call)[last] = established.into();
        }
    }
}

impl Legalizer<'_> {
    pub fn lower_call(&mut self, inst: Inst) -> bool {
        match self.func.opcode(inst) {
            G_PARAMS => {
                let own = self.own_signature();
                let params = if own.has_aggregates() {
                    self.receive_aggregates(&own)
                } else {
                    self.receive_params(&own)
                };
                let for_limit = self.func.frame.stack_limit.as_ref().and_then(|limit| limit.param);
                self.incoming.limit_base = for_limit.map(|index| params[index as usize]);
                return self.replace_all(inst, &params[..self.func.num_defs(inst)]);
            }
            G_RETURN => match (self.own_signature(), registers(self.func.operands(inst))) {
                (own, values) if own.has_aggregates() => self.return_aggregates(&own, &values),
                (own, values) => self.return_values(&own, &values),
            },
            G_VASTART => self.start_variadic(self.func.reg(inst, 0)),
            G_VAARG => {
                let signature = self.func.signature_of(inst).expect("the verifier checks the operands");
                let ty = self.func.signatures[signature].results[0];
                if ty.ty.is_vector() && self.cx.target.abi.convention.split(ty).piece.bits() > 128 {
                    return self.fail("with AVX, G_VAARG of a vector of more than 128 bits is not supported");
                }
                let value = self.next_argument(self.func.reg(inst, 1), ty);
                return self.replace(inst, value);
            }
            _ => {
                let (callee, signature) = self.func.call(inst);
                if let Operand::Symbol(to) = callee
                    && let SymbolData { name, call_error: Some(message), .. } = &self.cx.symbols[to.symbol]
                {
                    return self.fail(format!("'{name}' is marked as an error to call:\n  {message}"));
                }
                let signature = signature.clone();
                let args = registers(&self.func.inputs(inst)[2..]);
                let must_jump = self.func.flags(inst).contains(InstFlags::MUST_TAIL);
                let exit = match self.next.filter(|&next| self.func.opcode(next) == UNWIND && !must_jump) {
                    Some(unwind) => Exit::Unwinds(unwind),
                    None => self.choose_exit(inst, &signature),
                };
                let site = Site { exit, stack_map: self.take_stack_map(inst) };
                let results = match signature.has_aggregates() {
                    true => self.call_with_aggregates(callee, &signature, &args, site),
                    false => self.call(callee, &signature, &args, site),
                };
                return self.replace_all(inst, &results);
            }
        }
        true
    }

    /// The stack map of a call, if it has one. A call with no `STACK_MAP` has an empty one if the function has maps.
    fn take_stack_map(&mut self, call: Inst) -> Option<Words> {
        let mut slots = Vec::new();
        if let Some(map) = self.func.prev(call).filter(|&above| self.func.opcode(above) == STACK_MAP) {
            self.func.erase(map);
            // It may have been inlined into a function that had none.
            self.func.frame.stack_maps = true;
            slots.extend_from_slice(self.func.operands(map));
        }
        self.func.frame.stack_maps.then(|| self.func.add_stack_map(&slots))
    }

    pub fn physical(&self, reg: PhysReg, ty: Type) -> PhysReg {
        self.func.isa.resize(reg, ty.bits()).unwrap_or(reg)
    }

    pub fn incoming_address(&mut self, size: u32, offset: u64) -> Reg {
        let slot = self.func.frame.fixed(size.into(), offset as i64);
        self.stack_address(slot)
    }

    /// The type of what is at the location of a piece.
    pub(crate) fn carried(&self, piece: &Piece) -> Type {
        if piece.by_reference { self.func.isa.pointer() } else { piece.ty }
    }

    /// The piece that `carried` is, or points to.
    pub(crate) fn dereferenced(&mut self, carried: Reg, piece: &Piece, param: &Param) -> Reg {
        if !piece.by_reference || param.copied().is_some() {
            return carried;
        }
        self.load_part(piece.ty, carried, 0, MemAccess::load(piece.ty, self.word.bytes().into()))
    }

    /// The address of a new copy of `part`, or if that is `byval` of what it points to.
    fn copy_for_callee(&mut self, part: Reg, param: &Param) -> Reg {
        let ty = self.func.ty(part);
        let natural = ty.bytes().next_power_of_two();
        let (size, align) = param.copied().unwrap_or((natural, natural));
        let copy = self.temporary(size.max(1).into(), self.cx.target.abi.stack_align.max(align.into()));
        match param.copied() {
            Some(_) => self.copy_bytes(copy, part, size.into(), 1),
            None => self.store_part(part, copy, 0, MemAccess::store(ty, align.into())),
        }
        copy
    }

    /// Copies the pieces that are in registers, before any other code can overwrite those.
    fn copy_registers(&mut self, assignment: &Assignment) -> Copies {
        let copy = |piece: &Piece| match piece.location {
            Location::Reg(reg) => {
                let ty = self.carried(piece);
                Some(self.raw(COPY, ty, operands![self.physical(reg, ty)]))
            }
            Location::Stack(_) | Location::FloatStack => None,
        };
        assignment.pieces.iter().map(copy).collect()
    }

    fn receive_piece(&mut self, piece: &Piece, param: &Param) -> Reg {
        let piece = &Piece { ty: self.carried(piece), ..*piece };
        match (piece.location, param.role) {
            (Location::Stack(offset), Role::ByVal { size, .. }) if !piece.by_reference => {
                self.incoming_address(size, offset)
            }
            (Location::Stack(offset), _) => {
                let address = self.incoming_address(piece.ty.bytes(), offset);
                let inputs = operands![address, self.stack_access(MemAccess::load, piece.ty, offset)];
                // Any piece but a half is of a type that a register holds.
                if self.is_odd(piece.ty) {
                    self.value(G_LOAD, piece.ty, inputs)
                } else {
                    self.raw(G_LOAD, piece.ty, inputs)
                }
            }
            (Location::FloatStack, _) => self.float_stack().pop_result(self, piece.ty),
            (Location::Reg(_), _) => unreachable!("every piece in a register was copied"),
        }
    }

    /// Reads values from their places.
    fn receive<'p>(
        &mut self,
        params: impl Iterator<Item = &'p Param>,
        assignment: &Assignment,
        copies: Copies,
    ) -> Regs {
        let mut copies = copies.into_iter();
        let value = |(param, pieces): (&Param, &[Piece])| {
            let word = u64::from(self.word.bytes());
            let mut lanes = SmallVec::<[Regs; 1]>::new();
            for pieces in by_lane(pieces) {
                let read = |(piece, copy): (_, Option<Reg>)| {
                    let carried = copy.unwrap_or_else(|| self.receive_piece(piece, param));
                    self.dereferenced(carried, piece, param)
                };
                lanes.push(pieces.iter().zip(&mut copies).map(read).collect());
            }
            if let Role::ByVal { .. } = param.role {
                let parts = &lanes[0];
                for (index, &part) in (0..).zip(&parts[1..]) {
                    self.store_part(part, parts[0], index * word, MemAccess::store(self.word, word));
                }
                return parts[0];
            }
            self.join_value(&lanes, param)
        };
        params.zip(by_value(assignment)).map(value).collect()
    }

    /// A value from its pieces, which are in one group unless its lanes travel apart.
    pub fn join_value(&mut self, groups: &[Regs], param: &Param) -> Reg {
        match self.cx.target.abi.lanes(*param) {
            Lanes::Packed => self.join_pieces(&groups[0], param),
            Lanes::Promoted(ty) => {
                let promoted = self.join_pieces(&groups[0], &Param::int(ty));
                self.value(G_TRUNC, param.ty, operands![promoted])
            }
            Lanes::Apart => {
                let lanes: Regs =
                    groups.iter().map(|pieces| self.join_pieces(pieces, &param.lane())).collect();
                self.assemble(param.ty, &lanes)
            }
        }
    }

    /// What each of `pieces` carries of `value`.
    fn cut_value(&mut self, value: Reg, param: &Param, pieces: &[Piece]) -> Regs {
        match self.cx.target.abi.lanes(*param) {
            Lanes::Packed => self.cut_into_pieces(value, param, pieces[0].ty, pieces.len()),
            Lanes::Promoted(ty) => {
                let promoted = self.value(G_ANYEXT, ty, operands![value]);
                self.cut_into_pieces(promoted, &Param::int(ty), pieces[0].ty, 1)
            }
            Lanes::Apart => {
                let lanes = self.parts(value).into_iter().zip(by_lane(pieces));
                lanes
                    .flat_map(|(lane, pieces)| {
                        self.cut_into_pieces(lane, &param.lane(), pieces[0].ty, pieces.len())
                    })
                    .collect()
            }
        }
    }

    fn float_stack(&self) -> &'static dyn FloatStack {
        self.rules.processor.float_stack().expect("a convention uses only what the processor has")
    }

    fn stack_access(&self, make: fn(Type, u64) -> MemAccess, ty: Type, offset: u64) -> MemAccess {
        make(ty, self.cx.target.abi.stack_align).part(offset, ty)
    }

    /// How far from the low end of pieces of `bits` bits in all a value lies.
    fn padding_below(&self, param: &Param, bits: u32) -> u32 {
        if param.role == Role::Fragment && self.func.isa.big_endian { bits - param.ty.bits() } else { 0 }
    }

    pub fn join_pieces(&mut self, pieces: &[Reg], param: &Param) -> Reg {
        let ty = param.ty;
        let bits = self.func.ty(pieces[0]).bits() * pieces.len() as u32;
        if pieces.len() == 1 && bits == ty.bits() {
            return self.reinterpret(pieces[0], ty);
        }
        if self.has_packed_layout(ty) && bits == ty.bits() && self.func.ty(pieces[0]).bits() >= 128 {
            let registers = self.in_halves(pieces.into());
            let registers: Regs =
                registers.iter().map(|&own| self.cast(own, register_of(ty.element().bits()))).collect();
            return self.bundle(ty, &registers);
        }
        let scalars: Regs = pieces.iter().map(|&piece| self.as_scalar(piece)).collect();
        let padded = self.regroup_lanes(&scalars, Type::scalar(bits))[0];
        let padded = self.shift(G_LSHR, padded, self.padding_below(param, bits));
        let exact = self.resize(G_TRUNC, padded, Type::scalar(ty.bits()));
        self.reinterpret(exact, ty)
    }

    pub fn cut_into_pieces(&mut self, value: Reg, param: &Param, ty: Type, count: usize) -> Regs {
        let bits = ty.bits() * count as u32;
        if count == 1 && bits == param.ty.bits() {
            return Regs::from_elem(self.reinterpret(value, ty), 1);
        }
        if self.has_packed_layout(param.ty) && bits == param.ty.bits() && ty.is_vector() && ty.bits() >= 128 {
            let registers = self.packed(value);
            let piece = |own: &[Reg]| {
                let whole = if let [low, high] = *own { self.join_halves([low, high]) } else { own[0] };
                self.cast(whole, ty)
            };
            return registers.chunks(ty.bits() as usize / 128).map(piece).collect();
        }
        let extend = match param.extension {
            // C expects the whole byte of a `bool` to be 0 or 1, even where LLVM IR does not say so.
            Extension::Any if param.ty == Type::S1 => G_ZEXT,
            Extension::Any => G_ANYEXT,
            Extension::Zero => G_ZEXT,
            Extension::Sign => G_SEXT,
        };
        let exact = self.as_scalar(value);
        let padded = self.resize(extend, exact, Type::scalar(bits));
        let padded = self.shift(G_SHL, padded, self.padding_below(param, bits));
        self.regroup_lanes(&[padded], Type::scalar(ty.bits()))
            .into_iter()
            .map(|piece| self.reinterpret(piece, ty))
            .collect()
    }

    /// Puts values in their places, and returns the registers among those as implicit uses.
    /// Stack arguments go at the stack pointer, or for a tail call at the distance `tail` from the function's own.
    fn send<'p>(
        &mut self,
        values: impl Iterator<Item = (Reg, &'p Param)>,
        assignment: &Assignment,
        tail: Option<i64>,
    ) -> Operands {
        let mut copies = SmallVec::<[(PhysReg, Reg); 8]>::new();
        let mut base = None;
        let mut on_float_stack = Regs::new();
        for ((value, param), pieces) in values.zip(by_value(assignment)) {
            let (pieces, parts) = match (param.role, pieces[0].location) {
                (Role::ByVal { size, align }, Location::Stack(offset)) if !pieces[0].by_reference => {
                    let place = self.argument_address(size, offset, tail, &mut base);
                    (&pieces[1..], self.send_bytes(value, size, align, place, pieces.len() - 1))
                }
                _ => (pieces, self.cut_value(value, param, pieces)),
            };
            for (piece, mut part) in pieces.iter().zip(parts) {
                if piece.by_reference {
                    part = self.copy_for_callee(part, param);
                }
                let piece = Piece { ty: self.carried(piece), ..*piece };
                match piece.location {
                    Location::Reg(reg) => copies.push((self.physical(reg, piece.ty), part)),
                    Location::FloatStack => on_float_stack.push(part),
                    // Freezing leaves a vector undefined in name, and a part of a wide value too.
                    Location::Stack(_)
                        if part == value && !piece.ty.is_vector() && self.is_undefined(part) => {}
                    Location::Stack(offset) => {
                        let address = self.argument_address(piece.ty.bytes(), offset, tail, &mut base);
                        self.store_part(
                            part,
                            address,
                            0,
                            self.stack_access(MemAccess::store, piece.ty, offset),
                        );
                    }
                }
            }
        }
        for part in on_float_stack.into_iter().rev() {
            self.float_stack().push_result(self, part);
        }
        for [integer, float] in self.cx.target.abi.mirrors(assignment) {
            let mirrored = copies.iter().find(|copy| copy.0 == float).map(|copy| copy.1);
            copies.extend(mirrored.map(|part| (self.physical(integer, self.func.ty(part)), part)));
        }
        // Last, because copying a `byval` argument may itself be a call.
        for &(reg, part) in copies.iter() {
            self.inst(COPY, operands![reg, part]);
        }
        copies.into_iter().map(|(reg, _)| Operand::ImplicitUse(reg)).collect()
    }

    /// `base` keeps the copy of the stack pointer that the arguments of one call share.
    fn argument_address(&mut self, size: u32, offset: u64, tail: Option<i64>, base: &mut Option<Reg>) -> Reg {
        if let Some(distance) = tail {
            let slot = self.func.frame.fixed(size.into(), distance + offset as i64);
            return self.stack_address(slot);
        }
        let base = *base.get_or_insert_with(|| self.stack_pointer());
        self.offset(base, offset as i64)
    }

    /// Loads the first `words` of a `byval` argument, for registers, and copies the rest to its `place`.
    fn send_bytes(&mut self, from: Reg, size: u32, align: u32, place: Reg, words: usize) -> Regs {
        let word = self.word.bytes();
        let align = u64::from(word.min(align));
        let in_registers = size.min(word * words as u32);
        let to = self.offset(place, in_registers.into());
        let rest = self.offset(from, in_registers.into());
        self.copy_bytes(to, rest, (size - in_registers).into(), align);
        let load = |start: u32| {
            let ty = Type::scalar(8 * word.min(size - start));
            let bytes = self.load_part(ty, from, start.into(), MemAccess::load(ty, align));
            self.cut_into_pieces(bytes, &Param::int(ty).with_role(Role::Fragment), self.word, 1)[0]
        };
        (0..in_registers).step_by(word as usize).map(load).collect()
    }

    /// The hidden first parameter, for results that do not fit registers.
    pub fn hidden_param(&self, results: &Option<Assignment>) -> Option<Param> {
        results.is_none().then(|| Param::int(self.func.isa.pointer()).struct_return())
    }

    fn own_signature(&self) -> Signature {
        self.func.signature.clone().expect("the verifier checks that the function has a signature")
    }

    pub fn receive_params(&mut self, signature: &Signature) -> Regs {
        if self.keeps_calls {
            return self.keep_params(signature);
        }
        let abi = self.cx.target.abi;
        let hidden = self.hidden_param(&abi.assign_results(signature));
        let assignment = abi.assign_params(signature, hidden.as_ref());
        let kept = self.keep_for_caller(signature);
        let copies = self.copy_registers(&assignment);
        let mut values = self.receive(hidden.iter().chain(&signature.params), &assignment, copies);
        let for_result =
            hidden.iter().chain(&signature.params).position(|param| param.role == Role::StructReturn);
        self.incoming = Incoming {
            assignment,
            result_address: for_result.map(|index| values[index]),
            kept,
            ..Incoming::default()
        };
        if signature.fixed_params.is_some() {
            self.incoming.saved_registers = Some(self.save_variadic());
        }
        values.drain(..hidden.iter().len());
        if self.func.frame.realigns_stack {
            let unaligned = self.stack_pointer();
            let mask = self.constant(self.word, -(abi.stack_align as i64));
            let aligned = self.binary(G_PTRMASK, unaligned, mask);
            self.set_stack_pointer(aligned);
        }
        // No caller in the tail convention realigns the stack.
        if signature.is_tail() {
            for (value, param) in values.iter_mut().zip(&signature.params) {
                if let Some((size, align)) =
                    param.copied().filter(|&(_, align)| u64::from(align) > abi.stack_align)
                {
                    let copy = self.temporary(size.into(), align.into());
                    self.copy_bytes(copy, std::mem::replace(value, copy), size.into(), abi.stack_align);
                }
            }
        }
        values
    }

    pub fn return_values(&mut self, signature: &Signature, values: &[Reg]) {
        if self.keeps_calls {
            return self.keep_return(values);
        }
        let abi = self.cx.target.abi;
        let mut registers = Operands::new();
        match (abi.assign_results(signature), self.incoming.result_address) {
            (Some(results), _) => {
                registers = self.send(values.iter().copied().zip(&signature.results), &results, None)
            }
            (None, address) => {
                let address = address.expect("results in memory come with a hidden parameter");
                for (&value, offset) in values.iter().zip(signature.result_offsets(self.func.isa).0) {
                    self.store_part(value, address, offset, MemAccess::store(Type::NONE, 1));
                }
            }
        }
        if let (Some(address), Some(reg), true) =
            (self.incoming.result_address, abi.struct_return, registers.is_empty())
        {
            self.inst(COPY, operands![reg, address]);
            registers.push(Operand::ImplicitUse(reg));
        }
        self.restore_for_caller(&mut registers);
        self.rules.calls.emit_return(self, &registers);
    }

    pub fn call(&mut self, callee: Operand, signature: &Signature, args: &[Reg], site: Site) -> Regs {
        if self.keeps_calls {
            return self.keep_call(callee, signature, args, site);
        }
        let Site { exit, stack_map } = site;
        let abi = self.cx.target.abi;
        let tail = matches!(exit, Exit::Tail { .. });
        let results = abi.assign_results(signature);
        let hidden = self.hidden_param(&results);
        let memory = if tail { hidden.and(self.incoming.result_address) } else { None };
        let memory = hidden.map(|_| {
            memory
                .unwrap_or_else(|| self.temporary(signature.result_offsets(self.func.isa).1, abi.stack_align))
        });
        let params = abi.assign_params(signature, hidden.as_ref());
        let align_of =
            |param: &Param| if let Role::ByVal { align, .. } = param.role { align.into() } else { 1 };
        let realigns = !tail && !signature.is_tail();
        let align = if realigns { signature.params.iter().map(align_of).max().unwrap_or(1) } else { 1 };
        let on_stack =
            params.pieces.iter().filter(|piece| realigns && matches!(piece.location, Location::Stack(_)));
        let align = on_stack.map(|piece| piece.ty.bytes().into()).fold(align, u64::max);
        let align = align.clamp(abi.stack_align, abi.max_argument_align);
        let stack_size = params.stack_size.max(abi.home_area).next_multiple_of(align);
        if stack_size > Frame::MAX_SIZE {
            self.fail(format!("the arguments are larger than the limit of {} bytes", Frame::MAX_SIZE));
        }
        let popped = abi.popped(signature);
        // Tail calls move the callee's frame, so an unwinder cannot tell this function's stack pointer from it.
        let may_move = signature.is_tail() && !tail;
        self.func.frame.keeps_frame_pointer |= may_move;
        self.func.frame.dynamic |= may_move && popped != 0;
        // The frame may turn out to be dynamic, and then the room for the arguments is taken in one step.
        if stack_size >= FrameLayout::PROBE_STEP && !tail {
            let before = self.stack_pointer();
            let size = self.constant(self.word, stack_size as i64);
            self.grow_stack(size, abi.stack_align);
            self.set_stack_pointer(before);
        }
        let restores = align > abi.stack_align || may_move && matches!(exit, Exit::Unwinds(_));
        let saved_stack_pointer = restores.then(|| self.stack_pointer());
        if align > abi.stack_align {
            let nothing = self.constant(self.word, 0);
            self.grow_stack(nothing, align);
        }

        let args = if tail { self.copy_arguments_in_frame(args, signature) } else { args.into() };
        self.mark_call_frame(abi.call_frame_setup, [stack_size, 0], tail);
        let before = self.func.above(self.at);
        let values = memory.into_iter().chain(args).zip(hidden.iter().chain(&signature.params));
        // The arguments of a tail call end where the function's own do.
        let own = || self.func.signature.as_ref().map_or(0, |own| abi.popped(own));
        let distance = tail.then(|| own() as i64 - popped as i64);
        let mut registers = self.send(values, &params, distance);
        if tail && popped != 0 {
            registers.push(Operand::Pops(popped as u32));
        }
        if !tail {
            registers.extend(stack_map.map(Operand::StackMap));
            for piece in results.iter().flat_map(|results| &results.pieces) {
                if let Location::Reg(reg) = piece.location {
                    registers.push(Operand::ImplicitDef(self.physical(reg, piece.ty)));
                }
            }
        }
        if let Exit::Unwinds(_) = exit {
            registers.extend(abi.exception.map(Operand::ImplicitDef));
        }
        if signature.has_rare_convention() && self.variant(signature, false).is_some() && !tail {
            registers.extend(self.lost_in_call(signature));
        }
        let mut variadic_floats = abi.variadic_floats(signature, &params);
        if exit == (Exit::Tail { forwards: true }) {
            registers.extend(self.restore_variadic().into_iter().map(Operand::ImplicitUse));
            variadic_floats = variadic_floats.map(|_| abi.arguments[Bank::Fpr as usize].len());
        }
        self.rules.calls.emit_call(self, Call { callee, registers, variadic_floats, tail });
        self.describe_call(callee, before);
        self.mark_call_frame(abi.call_frame_destroy, [stack_size, popped], tail);

        if let Exit::Unwinds(_) = exit {
            self.take_exception();
        }
        if tail {
            return Regs::new();
        }
        let copies = results.as_ref().map(|results| self.copy_registers(results));
        if let Some(saved) = saved_stack_pointer {
            self.set_stack_pointer(saved);
        }
        if let Exit::Unwinds(unwind) = exit {
            self.branch_to_pad(unwind);
        }
        if let Some((results, copies)) = results.zip(copies) {
            return self.receive(signature.results.iter(), &results, copies);
        }
        let memory = memory.expect("results in memory come with a hidden parameter");
        let places = signature.results.iter().zip(signature.result_offsets(self.func.isa).0);
        places
            .map(|(result, offset)| self.load_part(result.ty, memory, offset, MemAccess::load(result.ty, 1)))
            .collect()
    }

    /// Most calls need no stack, and so no marks.
    fn mark_call_frame(&mut self, opcode: Opcode, [size, popped]: [u64; 2], tail: bool) {
        if !tail && [size, popped] != [0, 0] {
            self.func.insert(
                self.at,
                opcode,
                &operands![size as i64, popped as i64, 0][..self.func.isa.desc(opcode).slots.len()],
            );
        }
    }

    /// Calls a runtime function. `param` describes each argument.
    pub fn call_helper(
        &mut self,
        name: &str,
        args: &[Reg],
        param: fn(Type) -> Param,
        result: Option<Param>,
    ) -> Regs {
        let signature = Signature::new(args.iter().map(|&arg| param(self.func.ty(arg))), result);
        match self.cx.helper(name) {
            Ok(helper) => {
                self.call(helper.into(), &signature, args, Site { exit: Exit::Returns, stack_map: None })
            }
            Err(error) => {
                self.fail(error.message());
                Regs::new()
            }
        }
    }

    pub fn libcall(&mut self, inst: Inst) -> bool {
        let opcode = self.func.opcode(inst);
        let ty = self.func.ty(self.func.reg(inst, 0));
        let math = MATH_FUNCTIONS.iter().find(|entry| entry.0 == opcode);
        // libgcc names a 64-bit integer "di" and a 128-bit one "ti"; a float "sf", a double "df", an fp128 "tf".
        let mode = if ty == Type::S128 { "ti" } else { "di" };
        let float_mode = |index: usize| match self.func.ty(self.func.reg(inst, index)) {
            Type::S32 => "sf",
            Type::S64 => "df",
            _ => "tf",
        };
        let name = match (math, opcode) {
            (Some((_, name)), _) => FloatFormat::of(ty).library_name(name, self.func.isa),
            (_, G_FADD) => format!("__add{}3", float_mode(0)),
            (_, G_FSUB) => format!("__sub{}3", float_mode(0)),
            (_, G_FMUL) => format!("__mul{}3", float_mode(0)),
            (_, G_FDIV) => format!("__div{}3", float_mode(0)),
            (_, G_SDIV) => format!("__div{mode}3"),
            (_, G_UDIV) => format!("__udiv{mode}3"),
            (_, G_SREM) => format!("__mod{mode}3"),
            (_, G_UREM) => format!("__umod{mode}3"),
            (_, G_FPTOSI) => format!("__fix{}di", float_mode(1)),
            (_, G_FPTOUI) => format!("__fixuns{}di", float_mode(1)),
            (_, G_SITOFP) => format!("__floatdi{}", float_mode(0)),
            (_, G_UITOFP) => format!("__floatundi{}", float_mode(0)),
            _ => return false,
        };
        let [result, param] = [0, 1].map(|index| match self.func.desc(inst).slots[index] {
            Slot::Value(Domain::Float, _) => Param::float,
            _ => Param::int as fn(Type) -> Param,
        });
        let results = self.call_helper(&name, &registers(self.func.inputs(inst)), param, Some(result(ty)));
        self.replace_all(inst, &results)
    }
}
