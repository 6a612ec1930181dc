//! The walk over a function, the choice of action, and the new blocks that some lowerings need.

use crate::calls::Incoming;
use crate::calls::exceptions::Unwinding;
use crate::floats::doubles::find_doubles;
use crate::forms::{Form, Regs};
use crate::rules::{self, Action, Rules};
use cranelift_entity::SecondaryMap;
use mirlin_mir::op::*;
use mirlin_mir::{
    Block, Emit, Error, FeatureChoice, Features, Function, Inst, Opcode, Operand, Param, PhysReg, Position,
    Reg, Result, StackSlot, Traits, Type, edit, operands,
};
use mirlin_target::Context;

/// The state of one sweep. What is emitted into it is legalized at once.
pub struct Legalizer<'a> {
    pub func: &'a mut Function,
    pub cx: &'a Context<'a>,
    pub(crate) rules: &'a Rules,
    pub word: Type,
    /// Just after the instruction in hand.
    pub at: Position,
    /// The next instruction of the input.
    pub(crate) next: Option<Inst>,
    pub(crate) forms: SecondaryMap<Reg, Form>,
    pub(crate) part_pool: Vec<Reg>,
    /// For a splat of 128 bits: the same in 256.
    pub(crate) repeated: SecondaryMap<Reg, Option<Reg>>,
    /// Empty where a double is no wider than a word.
    pub(crate) doubles: SecondaryMap<Reg, bool>,
    pub incoming: Incoming,
    /// The frame's address is taken, so a callee may expect the frame to be there.
    pub(crate) is_frame_exposed: bool,
    pub(crate) unwinding: Unwinding,
    pub(crate) scratch_slot: Option<StackSlot>,
    /// The memory in which very wide integers are worked on.
    pub(crate) words_slot: Option<StackSlot>,
    /// The blocks that an indirect branch already goes to.
    pub(crate) indirect_targets: SecondaryMap<Block, bool>,
    /// Each PHI, and if it was taken apart, the PHIs of its parts. Their inputs are filled in last.
    phis: Vec<(Inst, Vec<Inst>)>,
    /// The block of the input that is being walked, and each new block with the one that it was split from.
    pub(crate) source: Block,
    added: Vec<(Block, Block)>,
    /// For a block that was split, the piece in which its terminator was reached.
    exits: SecondaryMap<Block, Option<Block>>,
    /// Calls, switches and the like stay generic, for the quick tier.
    pub(crate) keeps_calls: bool,
    /// The first error. Lowerings carry on after one, so that they read as plain arithmetic.
    failure: Option<Error>,
}

/// Needs verified generic MIR. Gives a legalized function with no unreachable block.
pub fn legalize(func: &mut Function, cx: &Context<'_>, rules: &Rules) -> Result<()> {
    sweep(func, cx, rules, false)
}

/// Gives generic MIR in which all is legal but what the quick tier does by itself. It fails if a value that no register
/// holds is passed to such an instruction.
pub fn legalize_values(func: &mut Function, cx: &Context<'_>, rules: &Rules) -> Result<()> {
    sweep(func, cx, rules, true)?;
    if let Some(own) = func.signature.as_mut().filter(|own| own.has_aggregates()) {
        *own = cx.target.abi.classify(own).signature;
    }
    Ok(())
}

fn sweep(func: &mut Function, cx: &Context<'_>, rules: &Rules, keeps_calls: bool) -> Result<()> {
    let restrictions = cx.target.features.added.restrictions();
    func.frame.features = func.frame.features.then(FeatureChoice::adding(restrictions));
    let rules = if func.is_restricted_to(Features::SOFT_FLOAT) { rules.for_soft_float() } else { rules };
    // A start point may have skipped that pass.
    crate::spill_references(func)?;
    crate::calls::tail::expose_tail_calls(func, cx);
    crate::memory::stack::realign_objects(func, crate::memory::stack::frame_align(func, cx));
    crate::calls::ensure_params(func);
    if !keeps_calls {
        crate::calls::tell_setjmp_of_frame(func, cx);
    }
    edit::make_jumps_explicit(func, G_BR);
    crate::control::factoring::factor_edges(func);
    if cx.optimize && func.layout.len() > 2 {
        crate::control::preheaders::add_preheaders(func);
    }
    let cfg = edit::remove_unreachable(func);
    let entry = func.layout[0];
    let mut legalizer = Legalizer {
        unwinding: if keeps_calls {
            Unwinding::default()
        } else {
            Unwinding::replace_landing_pads(func, &cfg)
        },
        keeps_calls,
        scratch_slot: None,
        words_slot: None,
        is_frame_exposed: false,
        word: func.isa.word(),
        doubles: if func.isa.pointer_bits < 64 { find_doubles(func) } else { SecondaryMap::new() },
        forms: SecondaryMap::with_capacity(2 * func.regs.len()),
        func,
        cx,
        rules,
        at: Position::end_of(entry),
        next: None,
        part_pool: Vec::new(),
        repeated: SecondaryMap::new(),
        incoming: Incoming::default(),
        indirect_targets: SecondaryMap::new(),
        phis: Vec::new(),
        source: entry,
        added: Vec::new(),
        exits: SecondaryMap::new(),
        failure: None,
    };
    legalizer.forms.resize(2 * legalizer.func.regs.len());
    for &block in cfg.order() {
        legalizer.block(block)?;
    }
    legalizer.finish()
}

impl Emit for Legalizer<'_> {
    #[inline]
    fn func(&mut self) -> &mut Function {
        self.func
    }

    fn position(&self) -> Position {
        self.at
    }

    fn inst(&mut self, opcode: Opcode, operands: &[Operand]) {
        let inst = self.func.insert(self.at, opcode, operands);
        self.legalize(inst);
    }

    fn value(&mut self, opcode: Opcode, ty: Type, inputs: &[Operand]) -> Reg {
        let (inst, result) = self.func.insert_value(self.at, opcode, ty, inputs);
        self.legalize(inst);
        self.resolve(result)
    }
}

impl Legalizer<'_> {
    fn block(&mut self, block: Block) -> Result<()> {
        (self.source, self.at.block, self.next) = (block, block, self.func.first(block));
        while let Some(inst) = self.next {
            (self.next, self.at.loc) = (self.func.next(inst), self.func.loc(inst));
            if self.at.block == block {
                self.at.before = self.next;
            } else {
                // Moving the rest of a split block one by one keeps many splits linear.
                self.func.move_to(inst, self.at);
                self.exits[block] = Some(self.at.block);
            }
            self.legalize(inst);
            if let Some(error) = self.failure.take() {
                return Err(error.or_at(inst));
            }
        }
        Ok(())
    }

    /// Records an error. Returns true, since the instruction needs nothing more.
    #[cold]
    pub fn fail(&mut self, message: impl Into<String>) -> bool {
        self.failure.get_or_insert(Error::new(message));
        true
    }

    /// Emits an instruction that is legal as it stands.
    pub fn raw(&mut self, opcode: Opcode, ty: Type, inputs: &[Operand]) -> Reg {
        self.func.insert_value(self.at, opcode, ty, inputs).1
    }

    fn legalize(&mut self, inst: Inst) {
        let opcode = self.func.opcode(inst);
        if self.func.is_phi(inst) {
            return self.phi(inst);
        }
        let whole = self.resolve_inputs(inst);
        if opcode == COPY {
            return self.copy(inst);
        }
        if opcode == G_INTRINSIC {
            return self.rules.processor.intrinsic(self, inst);
        }
        if opcode == KEEP_ALIVE && !whole {
            return self.use_parts(inst);
        }
        if !self.func.is(inst, Traits::GENERIC) || self.keeps_calls && self.keep(inst) {
            return;
        }
        if self.cx.optimize
            && matches!(opcode, G_MUL | G_UDIV | G_SDIV | G_UREM | G_SREM)
            && self.reduce_strength(inst)
        {
            return self.func.erase(inst);
        }

        if self.cx.optimize && opcode == G_BRCOND && self.split_branch(inst) {
            return;
        }
        let entry = self.rules.entry(opcode);
        let types = entry
            .typed_operands
            .map(|at| at.map_or(Type::NONE, |at| self.func.ty(self.func.reg(inst, at.into()))));
        let action = entry.action(types, self.cx.target.features.added);
        let accesses_memory = self.func.is(inst, Traits::LOADS | Traits::STORES);
        if self.permits(action, inst, whole)
            && (!accesses_memory || crate::memory::is_single_access(self.func, inst))
        {
            if opcode == G_BRINDIRECT {
                return self.indirect_branch(inst);
            }
            if !whole {
                self.join_inputs(inst);
            }
            return;
        }

        self.func.erase(inst);
        let done = match opcode {
            // Code without libgcc counts on this, whatever the level.
            G_UDIV | G_SDIV | G_UREM | G_SREM
                if action == Some(Action::Libcall) && self.reduce_strength(inst) =>
            {
                true
            }
            _ if action == Some(Action::Libcall) => self.libcall(inst),
            G_PARAMS | G_CALL | G_RETURN | G_VASTART | G_VAARG => self.lower_call(inst),
            G_SWITCH => self.lower_switch(inst),
            G_INLINEASM => self.lower_assembly(inst),
            G_DYN_STACKALLOC | G_STACKSAVE | G_STACKRESTORE | G_FRAME_ADDRESS | G_RETURN_ADDRESS => {
                self.lower_stack(inst)
            }
            G_GET_CONTEXT | G_SET_CONTEXT => self.lower_context(inst),
            G_RESUME => self.resume(inst),
            G_SETJMP | G_LONGJMP => self.rules.calls.nonlocal_jump(self, inst),
            G_GET_ROUNDING | G_SET_ROUNDING | G_READCYCLECOUNTER | G_READ_REGISTER | G_STACK_GUARD => {
                self.lower_state(inst)
            }
            G_SWIZZLE | G_LANE_MASK | G_DOT_PRODUCT | G_TRUNC_SSAT_S | G_TRUNC_SSAT_U | G_TRUNC_USAT_U => {
                self.lower_portable(inst)
            }
            G_FREEZE => self.freeze(inst),
            G_OPAQUE => self.hide_parts(inst),
            G_OBJECT_SIZE => {
                let unknown = self.constant(types[0], object_size::unknown(self.func.imm(inst, 2)));
                self.replace(inst, unknown)
            }
            G_IS_CONSTANT => {
                let no = self.constant(types[0], 0);
                self.replace(inst, no)
            }
            G_BITCAST if self.cast_packed(inst) => true,
            G_BITCAST | G_MERGE_VALUES | G_UNMERGE_VALUES => self.lower_regrouping(inst),
            _ if accesses_memory => self.lower_access(inst),
            _ if types.iter().any(|ty| ty.is_vector()) => self.compute_packed(inst) || self.scalarize(inst),
            _ => {
                self.lower_soft(inst, types)
                    || self.widen(inst, types)
                    || self.narrow(inst, types)
                    || self.lower_integer(inst)
                    || self.lower_float(inst)
            }
        };
        if !done {
            self.fail(format!("{} on {} cannot be legalized", self.func.desc(inst).name, types[0]));
        }
    }

    /// Whether `action` leaves `inst` as it is. `whole` says that none of its inputs has been taken apart.
    #[inline]
    fn permits(&self, action: Option<Action>, inst: Inst, whole: bool) -> bool {
        match action {
            Some(Action::Legal) => true,
            Some(Action::LegalIfWhole) => whole,
            Some(Action::LegalIfFloat) => self.doubles[self.func.reg(inst, 0)],
            Some(Action::LegalIfUniform | Action::Libcall) | None => false,
        }
    }

    /// What is undefined is free to differ at each use until it is frozen.
    fn freeze(&mut self, inst: Inst) -> bool {
        let value = self.func.reg(inst, 1);
        let frozen = match self.func.ty(value) {
            ty if ty.is_vector() && !self.is_packed(value) => return self.scalarize(inst),
            ty if !ty.is_vector() && self.is_undefined(value) => self.constant(ty, 0),
            _ => value,
        };
        self.replace(inst, frozen)
    }

    fn hide_parts(&mut self, inst: Inst) -> bool {
        let [result, value] = self.func.regs_of(inst);
        let mut inputs = Regs::new();
        self.flatten(value, &mut inputs);
        let mut results = Regs::new();
        self.give_fresh_form(result, &mut results);
        for (result, input) in results.into_iter().zip(inputs) {
            self.inst(G_OPAQUE, operands![result, input]);
        }
        true
    }

    fn use_parts(&mut self, inst: Inst) {
        let mut leaves = Regs::new();
        self.func.erase(inst);
        self.flatten(self.func.reg(inst, 0), &mut leaves);
        for leaf in leaves {
            self.inst(KEEP_ALIVE, operands![leaf]);
        }
    }

    fn copy(&mut self, inst: Inst) {
        match *self.func.operands(inst) {
            [Operand::Reg(to), Operand::Reg(from), ..]
                if self.func.bank(to).or(self.func.bank(from)).is_none() =>
            {
                self.func.erase(inst);
                self.replace(inst, from);
            }
            [Operand::Reg(reg), Operand::Phys(phys), ..]
                if let Some((carrier, phys)) = self.carrier(reg, phys) =>
            {
                self.func.erase(inst);
                let received = self.raw(COPY, carrier, operands![phys]);
                let value = self.join_pieces(&[received], &Param::int(self.func.ty(reg)));
                self.replace(inst, value);
            }
            [Operand::Phys(phys), Operand::Reg(reg), ..]
                if let Some((carrier, phys)) = self.carrier(reg, phys) =>
            {
                self.func.erase(inst);
                let piece = self.cut_into_pieces(reg, &Param::int(self.func.ty(reg)), carrier, 1)[0];
                self.inst(COPY, operands![phys, piece]);
            }
            _ => self.join_inputs(inst),
        }
    }

    /// If no register has the type of `reg`: the type in which it is copied to or from `phys`, and that register.
    #[inline]
    fn carrier(&self, reg: Reg, phys: PhysReg) -> Option<(Type, PhysReg)> {
        let ty = self.func.ty(reg);
        if rules::kind(ty) & (rules::SCALAR | rules::POINTER | rules::V128) != 0
            || rules::kind(ty) & rules::V256 != 0 && self.func.isa.resize(phys, 256) == Some(phys)
            || self.func.regs[reg].class.is_some()
        {
            return None;
        }
        let carrier =
            if ty.bits() > 64 { self.cx.target.abi.vector } else { self.container(Type::scalar(ty.bits())) };
        Some((carrier, self.func.isa.resize(phys, carrier.bits())?))
    }

    fn phi(&mut self, inst: Inst) {
        let result = self.func.reg(inst, 0);
        let ty = self.func.ty(result);
        if self.func.opcode(inst) == PHI
            || self.permits(
                self.rules.entry(G_PHI).action([ty, Type::NONE], self.cx.target.features.added),
                inst,
                true,
            )
        {
            return self.phis.push((inst, Vec::new()));
        }
        self.func.erase(inst);
        let mut leaves = Regs::new();
        self.give_fresh_form(result, &mut leaves);
        let parts =
            leaves.into_iter().map(|leaf| self.func.insert(self.at, G_PHI, operands![leaf])).collect();
        self.phis.push((inst, parts));
    }

    fn finish(mut self) -> Result<()> {
        for (phi, parts) in std::mem::take(&mut self.phis) {
            if parts.is_empty() {
                if !self.resolve_inputs(phi) {
                    self.join_phi_inputs(phi);
                }
                continue;
            }
            let mut operands: Vec<_> = parts.iter().map(|&part| self.func.operands(part).to_vec()).collect();
            for (value, from) in self.func.phi_inputs(phi).collect::<Vec<_>>() {
                self.at = self.leaving(from, phi);
                let mut leaves = Regs::new();
                self.flatten(self.resolve(value), &mut leaves);
                for (operands, leaf) in operands.iter_mut().zip(leaves) {
                    operands.extend(operands![leaf, from]);
                }
            }
            for (part, operands) in parts.into_iter().zip(operands) {
                self.func.replace(part, G_PHI, &operands);
            }
        }
        self.legalize_locations();
        if !self.added.is_empty() {
            let mut origins = SecondaryMap::<Block, Option<Block>>::new();
            for &(source, block) in self.added.iter() {
                origins[block] = Some(source);
            }
            edit::place_after(self.func, self.added);
            let cfg = self.func.cfg();
            edit::repair_phis(self.func, &cfg, |block| origins[block].unwrap_or(block));
            if cfg.order().len() < self.func.layout.len() {
                edit::remove_unreachable(self.func);
            }
        }
        self.failure.map_or(Ok(()), Err)
    }

    /// Where the input of `phi` from the block `from` is made.
    fn leaving(&self, from: Block, phi: Inst) -> Position {
        let by_unwinding = self.unwinding.exit(self.func, from, self.func.block_of(phi));
        let block = by_unwinding.or(self.exits[from]).unwrap_or(from);
        let call = self.func.unwind_of(block).and_then(|unwind| self.func.unwinding_call(unwind));
        // Nothing can part a call that stays generic from its map or its `UNWIND`.
        match call.filter(|_| self.keeps_calls) {
            Some(call) => {
                let map = self.func.prev(call).filter(|&above| self.func.opcode(above) == STACK_MAP);
                self.func.before(map.unwrap_or(call))
            }
            None => self.func.before_terminators(block),
        }
    }

    fn join_phi_inputs(&mut self, phi: Inst) {
        for (index, (value, from)) in self.func.phi_inputs(phi).enumerate().collect::<Vec<_>>() {
            self.at = self.leaving(from, phi);
            self.func.inputs_mut(phi)[2 * index] = self.join(value).into();
        }
    }

    /// `callee`, or its address from the global offset table if the call must not go through a linker's stub.
    pub fn without_plt(&mut self, callee: Operand) -> Operand {
        match callee {
            Operand::Symbol(to) if self.cx.avoids_plt(to.symbol) => {
                self.value(G_GLOBAL_VALUE, self.func.isa.pointer(), &[callee]).into()
            }
            _ => callee,
        }
    }

    /// A block that will follow those made so far for the current block of the input.
    pub fn new_block(&mut self) -> Block {
        let block = self.func.new_block();
        self.added.push((self.source, block));
        block
    }

    pub fn switch_to(&mut self, block: Block) {
        self.at = Position { block, before: None, ..self.at };
    }

    /// Ends the current block with a jump to a new one, and goes on there.
    pub fn continue_in_new_block(&mut self) -> Block {
        let block = self.new_block();
        self.inst(G_BR, operands![block]);
        self.switch_to(block);
        block
    }

    /// Emits `body` so that it is skipped if `condition` holds. No value that it makes may be used after it.
    pub fn unless(&mut self, condition: Reg, body: impl FnOnce(&mut Self)) {
        let join = self.func.new_block();
        self.inst(G_BRCOND, operands![condition, join]);
        self.continue_in_new_block();
        body(self);
        self.inst(G_BR, operands![join]);
        self.added.push((self.source, join));
        self.switch_to(join);
    }

    /// Emits a loop. `body`, which must not branch, turns the state into the next state and says whether to go
    /// round again. Returns the last state.
    pub fn repeat<const N: usize>(
        &mut self,
        initial: [Reg; N],
        body: impl FnOnce(&mut Self, [Reg; N]) -> ([Reg; N], Reg),
    ) -> [Reg; N] {
        let before = self.continue_in_new_block();
        let header = self.continue_in_new_block();
        let carried = initial.map(|value| self.func.new_reg(self.func.ty(value)));
        let state = std::array::from_fn(|index| {
            let ty = self.func.ty(initial[index]);
            self.value(G_PHI, ty, operands![initial[index], before, carried[index], header])
        });
        let (next, again) = body(self, state);
        for (carried, next) in carried.into_iter().zip(next) {
            self.forms[carried] = Form::Same(next);
        }
        self.inst(G_BRCOND, operands![again, header]);
        self.continue_in_new_block();
        next
    }
}
