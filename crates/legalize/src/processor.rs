//! What only a target's own instructions can do: mostly, to read and write the processor's state.

use crate::memory::atomics::PairExchange;
use crate::sweep::Legalizer;
use mirlin_mir::op::*;
use mirlin_mir::{
    Bank, Emit, Error, Inst, MemAccess, Opcode, Operand, PhysReg, Reg, Result, StackSlot, Type, operands,
};
use mirlin_target::Context;

/// A stack of float registers, on which the 80-bit format is computed and some results are returned.
pub trait FloatStack {
    /// `value` in another format, if the stack has both.
    fn convert(&self, legalizer: &mut Legalizer<'_>, value: Reg, to: Type) -> Option<Reg>;

    /// The result of an addition, subtraction, multiplication, division or square root.
    fn compute(&self, legalizer: &mut Legalizer<'_>, inst: Inst) -> Reg;

    fn push_result(&self, legalizer: &mut Legalizer<'_>, value: Reg);

    fn pop_result(&self, legalizer: &mut Legalizer<'_>, ty: Type) -> Reg;
}

pub trait Processor: Sync {
    /// Makes the values of a `G_INTRINSIC` legal, or replaces it.
    fn intrinsic(&self, l: &mut Legalizer<'_>, inst: Inst) {
        l.join_inputs(inst);
    }

    /// The result, of type `ty`, of an operation on vectors that is not legal, if the target has a short sequence for it.
    fn vector_instruction(
        &self,
        _: &mut Legalizer<'_>,
        _: Opcode,
        _ty: Type,
        _inputs: &[Reg],
    ) -> Option<Reg> {
        None
    }

    /// The lanes of `yes` where those of `mask` are all ones, and of `no` where they are zero, if one instruction does that.
    fn blend(&self, _: &mut Legalizer<'_>, _mask: Reg, _yes: Reg, _no: Reg) -> Option<Reg> {
        None
    }

    /// Whether any shuffle of the bytes of two registers takes only a few instructions.
    fn shuffles_bytes(&self, _: &Context<'_>) -> bool {
        true
    }

    /// A return address without its signature.
    fn unsigned_address(&self, _l: &mut Legalizer<'_>, address: Reg) -> Reg {
        address
    }

    fn float_stack(&self) -> Option<&'static dyn FloatStack> {
        None
    }

    fn pair_exchange(&self, _: &Context<'_>) -> Option<PairExchange> {
        None
    }

    /// The most accesses that a block move becomes without a call or a loop. As in `llc`, since code that has no C
    /// library, or is one, counts on that.
    fn max_inline_accesses(&self) -> usize {
        16
    }

    /// The processor's two-bit codes for rounding toward zero, to nearest, upward and downward.
    fn rounding_codes(&self) -> [i64; 4];

    /// The code of the current rounding mode, as an `s32`.
    fn rounding(&self, legalizer: &mut Legalizer<'_>) -> Reg;

    fn set_rounding(&self, legalizer: &mut Legalizer<'_>, code: Reg);

    fn cycle_counter(&self, legalizer: &mut Legalizer<'_>) -> Reg;

    /// The stack protector's value, if the C library keeps it elsewhere than in `__stack_chk_guard`.
    fn stack_guard(&self, _: &mut Legalizer<'_>) -> Option<Reg> {
        None
    }
}

impl Legalizer<'_> {
    /// 16 bytes through which values go to and from the registers that only memory reaches.
    pub fn scratch_slot(&mut self) -> StackSlot {
        *self.scratch_slot.get_or_insert_with(|| self.func.frame.allocate(16, 16))
    }

    pub fn lower_state(&mut self, inst: Inst) -> bool {
        let processor = self.rules.processor;
        let modes_and_codes = (0..).zip(processor.rounding_codes());
        let value = match (self.func.opcode(inst), self.func.operands(inst)) {
            (G_SET_ROUNDING, _) => {
                let mode = self.resize(G_ZEXT, self.func.reg(inst, 0), Type::S32);
                let mode = self.binary_imm(G_AND, mode, 3);
                let code = self.translate(mode, modes_and_codes);
                processor.set_rounding(self, code);
                return true;
            }
            (G_GET_ROUNDING, _) => {
                let code = processor.rounding(self);
                Ok(self.translate(code, modes_and_codes.map(|(mode, code)| (code, mode))))
            }
            (G_READCYCLECOUNTER, _) => Ok(processor.cycle_counter(self)),
            (G_READ_REGISTER, &[_, Operand::Phys(reg)]) => self.read_register(reg),
            _ => processor.stack_guard(self).map_or_else(|| self.global_guard(), Ok),
        };
        match value {
            Ok(value) => {
                let value = self.resize(G_ZEXT, value, self.func.ty(self.func.reg(inst, 0)));
                self.replace(inst, value)
            }
            Err(error) => self.fail(error.message()),
        }
    }

    /// The second of the pair whose first is `key`. All are numbers of two bits.
    fn translate(&mut self, key: Reg, pairs: impl Iterator<Item = (i64, i64)>) -> Reg {
        let table = self.constant(Type::S32, pairs.map(|(key, value)| value << (2 * key)).sum());
        let position = self.shift(G_SHL, key, 1);
        let entries = self.binary(G_LSHR, table, position);
        self.binary_imm(G_AND, entries, 3)
    }

    /// The two bits from bit `at` of a control register.
    pub fn rounding_field(&mut self, control: Reg, at: u32) -> Reg {
        let control = self.resize(G_ZEXT, control, Type::S32);
        let shifted = self.shift(G_LSHR, control, at);
        self.binary_imm(G_AND, shifted, 3)
    }

    /// A control register with `code` in its two bits from bit `at`.
    pub fn with_rounding_field(&mut self, control: Reg, at: u32, code: Reg) -> Reg {
        let others = self.binary_imm(G_AND, control, !(3 << at));
        let field = self.shift(G_SHL, code, at);
        let field = self.resize(G_ZEXT, field, self.func.ty(control));
        self.binary(G_OR, others, field)
    }

    /// The load is volatile, so that no copy of the guard waits in the frame that it protects.
    fn global_guard(&mut self) -> Result<Reg> {
        let pointer = self.func.isa.pointer();
        let symbol = self.cx.global_guard()?;
        let address = self.value(G_GLOBAL_VALUE, pointer, operands![symbol]);
        let access = MemAccess { volatile: true, ..MemAccess::load(pointer, pointer.bytes().into()) };
        Ok(self.load_part(pointer, address, 0, access))
    }

    /// An allocated register holds whatever the allocator chose, so it cannot be read by name.
    fn read_register(&mut self, reg: PhysReg) -> Result<Reg> {
        let isa = self.func.isa;
        let target = self.cx.target;
        let is = |other: PhysReg| isa.reg(reg).units & isa.reg(other).units != 0;
        let unreadable = || {
            Error::new(format!(
                "the register '{}' cannot be read by name: it is not reserved",
                isa.reg(reg).name
            ))
        };
        let class = isa.reg(reg).class.map(|class| isa.class(class));
        let class = class.filter(|class| class.bank == Bank::Gpr).ok_or_else(unreadable)?;
        let is_context = self.func.frame.reserves_context && is(target.abi.context);
        let whole = if isa.reg(reg).units & self.cx.reserved(self.func) != 0 && !is_context {
            self.raw(COPY, self.word, operands![self.physical(reg, self.word)])
        } else if is(target.abi.stack_pointer) {
            self.stack_pointer()
        } else if is(target.abi.frame_pointer) {
            self.value(G_FRAME_ADDRESS, isa.pointer(), operands![0])
        } else if is(target.abi.return_address) {
            self.value(G_RETURN_ADDRESS, isa.pointer(), operands![0])
        } else if is_context || !target.abi.allocatable[0].iter().any(|&other| is(other)) {
            let whole = isa.resize(reg, isa.pointer_bits).ok_or_else(unreadable)?;
            self.raw(COPY, isa.pointer(), operands![whole])
        } else {
            return Err(unreadable());
        };
        let bits = self.as_scalar(whole);
        Ok(self.resize(G_TRUNC, bits, Type::scalar(class.bits)))
    }
}
