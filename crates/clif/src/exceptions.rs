//! `try_call` and its table of handlers, on the system's unwinder.
//!
//! Cranelift leaves it to the runtime to throw, and to say which tags an exception matches. Here each `try_call` has a
//! cleanup pad, which asks the exception itself about each tag in turn, and resumes it if none matches. So C's
//! personality function is enough. `docs/cranelift.md` describes the exception, and `throw.clif` makes one.

use crate::body::{Body, Regs};
use crate::interface::check_address;
use cranelift_codegen::ir::{self, ExceptionTableItem as Item, types};
use mirlin_mir::exceptions::{Clause, Handler};
use mirlin_mir::op::*;
use mirlin_mir::{
    Emit, IntPredicate, MemAccess, Operand, Param, Position, Reg, Result, Signature, Type, operands,
};

/// The `exception_class` of the exceptions that a `try_call` can catch.
pub(crate) const CLASS: i64 = i64::from_be_bytes(*b"MRLNCLIF");
/// The offsets of the fields that follow the `_Unwind_Exception`.
const MATCHES: u64 = 32;
const PAYLOADS: [u64; 2] = [40, 48];

impl Body<'_> {
    pub fn try_call(
        &mut self,
        inst: ir::Inst,
        callee: Operand,
        table: ir::ExceptionTable,
        args: &[Reg],
    ) -> Result<()> {
        let table = &self.source.dfg.exception_tables[table];
        let results = self.call(inst, callee, table.signature(), args)?;
        if table.items().all(|item| matches!(item, Item::Context(_))) {
            return self.jump(*table.normal_return(), &results);
        }
        let returned = self.continuation();
        let pad = self.continuation();
        let personality = self.symbols.intern("__gcc_personality_v0")?;
        self.inst(UNWIND, &Handler { pad, personality, clauses: vec![Clause::Cleanup] }.operands());
        self.inst(G_BR, operands![returned]);
        self.at.block = returned;
        self.jump(*table.normal_return(), &results)?;

        let first_cold = self.translated[self.current].blocks.len() - 1;
        self.at.block = pad;
        self.dispatch(table)?;
        for &block in &self.translated[self.current].blocks[first_cold..] {
            self.func.blocks[block].cold = true;
        }
        Ok(())
    }

    /// Fills a landing pad, which goes to the first handler that applies.
    fn dispatch(&mut self, table: &ir::ExceptionTableData) -> Result<()> {
        let isa = self.func.isa;
        let exception = self.func.new_reg(isa.pointer());
        let selector = self.func.new_reg(Type::S32);
        self.func.insert_with_defs(self.at, G_LANDINGPAD, 2, operands![exception, selector]);
        let resume = self.continuation();
        self.func.insert(Position { block: resume, ..self.at }, G_RESUME, operands![exception]);

        let class = self.field(exception, 0, Type::S64);
        let is_ours = self.icmp_imm(IntPredicate::Eq, class, CLASS);
        let ours = self.continuation();
        self.branch(is_ours, ours, resume);
        self.at.block = ours;

        let mut context = self.constant(isa.word(), 0);
        for item in table.items() {
            match item {
                Item::Context(value) => {
                    context = self.reg(value)?;
                    check_address(self.func.ty(context), isa)?;
                }
                Item::Default(handler) => return self.catch(exception, handler, table.signature()),
                Item::Tag(tag, handler) => {
                    let matches = self.matches(exception, tag, context)?;
                    let caught = self.continuation();
                    let next = self.continuation();
                    self.branch(matches, caught, next);
                    self.at.block = caught;
                    self.catch(exception, handler, table.signature())?;
                    self.at.block = next;
                }
            }
        }
        self.inst(G_BR, operands![resume]);
        Ok(())
    }

    fn field(&mut self, exception: Reg, offset: u64, ty: Type) -> Reg {
        self.load_part(ty, exception, offset, MemAccess::load(ty, 8))
    }

    /// Calls the exception's own predicate, and gives its answer as one bit.
    fn matches(&mut self, exception: Reg, tag: ir::ExceptionTag, context: Reg) -> Result<Reg> {
        let isa = self.func.isa;
        let predicate = self.field(exception, MATCHES, isa.pointer());
        let tag = self.constant(Type::S32, tag.as_u32().into());
        let exception = self.as_scalar(exception);
        let word = Param::int(isa.word());
        let signature = Signature::new([word, Param::I32, word], [Param::I32]);
        let (_, results) = self.emit_call(predicate.into(), signature, &[exception, tag, context])?;
        Ok(self.truth(results[0]))
    }

    /// Takes the payloads that the callee's convention has, deletes the exception, and jumps to `handler`.
    fn catch(&mut self, exception: Reg, handler: ir::BlockCall, callee: ir::SigRef) -> Result<()> {
        let isa = self.func.isa;
        let count = self.source.dfg.signatures[callee].call_conv.exception_payload_types(types::I64).len();
        let payloads: Regs =
            PAYLOADS.iter().take(count).map(|&offset| self.field(exception, offset, isa.word())).collect();
        let delete = self.symbols.intern("_Unwind_DeleteException")?;
        self.emit_call(delete.into(), Signature::new([Param::int(isa.pointer())], []), &[exception])?;
        self.jump(handler, &payloads)
    }
}
