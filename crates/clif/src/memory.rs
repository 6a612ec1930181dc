//! Addresses, loads, stores and atomics.

use crate::body::{Body, Regs};
use crate::interface::{check_address, symbol_name};
use crate::unsupported;
use cranelift_codegen::ir::{self, AtomicRmwOp, Endianness, InstructionData as Data, Opcode as Clif};
use mirlin_mir::op::*;
use mirlin_mir::{
    Emit, Error, MemAccess, Opcode, Ordering, Reg, Result, StackSlot, Symbol, SymbolKind, Type, operands,
};

/// The type in memory, if the opcode gives it.
fn narrow_type(opcode: Clif) -> Option<Type> {
    match opcode {
        Clif::Uload8 | Clif::Sload8 | Clif::Istore8 => Some(Type::S8),
        Clif::Uload16 | Clif::Sload16 | Clif::Istore16 => Some(Type::S16),
        Clif::Uload32 | Clif::Sload32 | Clif::Istore32 => Some(Type::S32),
        _ => None,
    }
}

fn atomic_update(op: AtomicRmwOp) -> Opcode {
    match op {
        AtomicRmwOp::Add => G_ATOMICRMW_ADD,
        AtomicRmwOp::Sub => G_ATOMICRMW_SUB,
        AtomicRmwOp::And => G_ATOMICRMW_AND,
        AtomicRmwOp::Nand => G_ATOMICRMW_NAND,
        AtomicRmwOp::Or => G_ATOMICRMW_OR,
        AtomicRmwOp::Xor => G_ATOMICRMW_XOR,
        AtomicRmwOp::Xchg => G_ATOMICRMW_XCHG,
        AtomicRmwOp::Umin => G_ATOMICRMW_UMIN,
        AtomicRmwOp::Umax => G_ATOMICRMW_UMAX,
        AtomicRmwOp::Smin => G_ATOMICRMW_MIN,
        AtomicRmwOp::Smax => G_ATOMICRMW_MAX,
    }
}

impl Body<'_> {
    /// Translates `inst`, whose result has type `ty`, if it is one of this file's.
    pub fn memory(&mut self, inst: ir::Inst, args: &[Reg], ty: Type) -> Result<Option<Regs>> {
        let data = self.source.dfg.insts[inst];
        let result = match data {
            Data::Load { opcode, flags, offset, .. } => {
                let address = self.address(args[0], offset.into())?;
                let stored = narrow_type(opcode).unwrap_or(ty);
                let signed = matches!(opcode, Clif::Sload8 | Clif::Sload16 | Clif::Sload32);
                let access = self.access(flags, stored);
                let swaps = self.swaps(flags, stored);
                Some(if swaps || stored == ty {
                    let value = self.value(G_LOAD, stored, operands![address, access]);
                    let value = if swaps { self.unary(G_BSWAP, value) } else { value };
                    self.resize(if signed { G_SEXT } else { G_ZEXT }, value, ty)
                } else {
                    self.value(if signed { G_SEXTLOAD } else { G_ZEXTLOAD }, ty, operands![address, access])
                })
            }
            Data::Store { opcode, flags, offset, .. } => {
                let stored = narrow_type(opcode).unwrap_or(self.func.ty(args[0]));
                let address = self.address(args[1], offset.into())?;
                let value = self.resize(G_TRUNC, args[0], stored);
                let value = if self.swaps(flags, stored) { self.unary(G_BSWAP, value) } else { value };
                let access = MemAccess { loads: false, stores: true, ..self.access(flags, stored) };
                self.inst(G_STORE, operands![value, address, access]);
                None
            }
            Data::LoadNoOffset { opcode: Clif::AtomicLoad, flags, .. } => {
                let (address, access) = self.atomic(flags, args[0], ty)?;
                Some(self.value(G_LOAD, ty, operands![address, MemAccess { stores: false, ..access }]))
            }
            Data::StoreNoOffset { flags, .. } => {
                let (address, access) = self.atomic(flags, args[1], self.func.ty(args[0]))?;
                self.inst(G_STORE, operands![args[0], address, MemAccess { loads: false, ..access }]);
                None
            }
            Data::AtomicRmw { flags, op, .. } => {
                let (address, access) = self.atomic(flags, args[0], ty)?;
                Some(self.value(atomic_update(op), ty, operands![address, args[1], access]))
            }
            Data::AtomicCas { flags, .. } => {
                let (address, access) = self.atomic(flags, args[0], ty)?;
                Some(self.value(G_ATOMIC_CMPXCHG, ty, operands![address, args[1], args[2], access]))
            }
            Data::NullAry { opcode: Clif::Fence } => {
                self.inst(G_FENCE, operands![Ordering::SeqCst.code(), SYSTEM_SCOPE]);
                None
            }
            Data::StackAddr { stack_slot, offset, .. } => {
                let slot = self.slot(stack_slot)?;
                let base = self.stack_address(slot);
                Some(self.address_as_integer(base, offset.into(), ty)?)
            }
            Data::FuncAddr { func_ref, .. } => {
                let symbol = self.symbol(&self.source.dfg.ext_funcs[func_ref].name, false)?;
                Some(self.symbol_address(symbol, 0, ty)?)
            }
            Data::UnaryGlobalValue { opcode, global_value, .. } => {
                match &self.source.global_values[global_value] {
                    ir::GlobalValueData::Symbol { name, offset, tls, .. }
                        if *tls == (opcode == Clif::TlsValue) =>
                    {
                        let symbol = self.symbol(name, *tls)?;
                        Some(self.symbol_address(symbol, offset.bits(), ty)?)
                    }
                    _ => return Err(unsupported(format_args!("'{opcode}' of this kind of global value"))),
                }
            }
            _ => return Ok(None),
        };
        Ok(Some(result.into_iter().collect()))
    }

    pub fn symbol(&mut self, name: &ir::ExternalName, thread_local: bool) -> Result<Symbol> {
        let name = symbol_name(name, self.source)?;
        let symbol = self.symbols.intern(&name)?;
        if thread_local != (self.symbols[symbol].kind == SymbolKind::ThreadLocal) {
            let (here, there) = if thread_local { ("", "not ") } else { ("not ", "") };
            return Err(Error::new(format!(
                "'{name}' is {here}thread-local here, but is {there}declared so"
            )));
        }
        Ok(symbol)
    }

    pub fn slot(&mut self, source: ir::StackSlot) -> Result<StackSlot> {
        let data = &self.source.sized_stack_slots[source];
        if data.kind != ir::StackSlotKind::ExplicitSlot {
            return Err(unsupported(data.kind));
        }
        // Cranelift aligns every slot to a word at least, and front ends rely on it.
        let align = 2u64.saturating_pow(data.align_shift.into()).max(self.func.isa.word().bytes().into());
        Ok(*self.slots[source].get_or_insert_with(|| self.func.frame.allocate(data.size.into(), align)))
    }

    fn symbol_address(&mut self, symbol: Symbol, offset: i64, ty: Type) -> Result<Reg> {
        let base = self.value(G_GLOBAL_VALUE, self.func.isa.pointer(), operands![symbol]);
        self.address_as_integer(base, offset, ty)
    }

    fn address_as_integer(&mut self, base: Reg, offset: i64, ty: Type) -> Result<Reg> {
        check_address(ty, self.func.isa)?;
        let address = self.offset(base, offset);
        Ok(self.as_scalar(address))
    }

    fn address(&mut self, base: Reg, offset: i64) -> Result<Reg> {
        self.pointer(base).map(|base| self.offset(base, offset))
    }

    /// A load.
    fn access(&self, flags: ir::MemFlags, ty: Type) -> MemAccess {
        let flags = self.source.dfg.mem_flags[flags];
        let align = if flags.aligned() { ty.bytes().into() } else { 1 };
        MemAccess { trap: flags.trap_code().map(|code| code.as_raw().get()), ..MemAccess::load(ty, align) }
    }

    /// Whether the bytes in memory are in the opposite order to the target's.
    fn swaps(&self, flags: ir::MemFlags, ty: Type) -> bool {
        let native = if self.func.isa.big_endian { Endianness::Big } else { Endianness::Little };
        ty != Type::S8 && self.source.dfg.mem_flags[flags].endianness(native) != native
    }

    /// The pointer and the access for an atomic update.
    fn atomic(&mut self, flags: ir::MemFlags, address: Reg, ty: Type) -> Result<(Reg, MemAccess)> {
        if self.swaps(flags, ty) {
            return Err(unsupported("an atomic access in the other byte order"));
        }
        let plain = MemAccess { trap: self.access(flags, ty).trap, ..MemAccess::load(ty, ty.bytes().into()) };
        Ok((self.pointer(address)?, MemAccess { stores: true, ordering: Some(Ordering::SeqCst), ..plain }))
    }
}
