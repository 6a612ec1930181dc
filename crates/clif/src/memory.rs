//! Addresses, loads, stores, and casts that act as a store and a load.

use crate::body::{Body, Regs};
use crate::interface::{check_address, symbol_name, value_type};
use crate::unsupported;
use cranelift_codegen::ir::{self, Endianness, InstructionData as Data, Opcode as Clif};
use mirlin_mir::op::*;
use mirlin_mir::{Emit, Error, MemAccess, Reg, Result, StackSlot, Symbol, SymbolKind, Type, operands};

/// The type in memory, if the opcode gives it.
fn narrow_type(opcode: Clif) -> Option<Type> {
    match opcode {
        Clif::Uload8 | Clif::Sload8 | Clif::Istore8 => Some(Type::S8),
        Clif::Uload16 | Clif::Sload16 | Clif::Istore16 => Some(Type::S16),
        Clif::Uload32 | Clif::Sload32 | Clif::Istore32 => Some(Type::S32),
        Clif::Uload8x8 | Clif::Sload8x8 => Some(Type::vector(8, Type::S8)),
        Clif::Uload16x4 | Clif::Sload16x4 => Some(Type::vector(4, Type::S16)),
        Clif::Uload32x2 | Clif::Sload32x2 => Some(Type::vector(2, Type::S32)),
        _ => None,
    }
}

const SIGNED_LOADS: &[Clif] =
    &[Clif::Sload8, Clif::Sload16, Clif::Sload32, Clif::Sload8x8, Clif::Sload16x4, Clif::Sload32x2];

impl Body<'_> {
    /// Translates `inst`, whose result has type `ty`, if it is one of this file's.
    pub fn memory(&mut self, inst: ir::Inst, args: &[Reg], ty: Type) -> Result<Option<Regs>> {
        let data = self.source.dfg.insts[inst];
        let result = match data {
            Data::Load { opcode, flags, offset, .. } => {
                let address = self.address(args[0], offset.into())?;
                let stored = narrow_type(opcode).unwrap_or(ty);
                let signed = SIGNED_LOADS.contains(&opcode);
                let access = self.access(flags, stored);
                Some(if stored == ty || ty.is_vector() || self.swaps(flags, stored) {
                    let value = self.value(G_LOAD, stored, operands![address, access]);
                    let value = self.reorder(flags, value);
                    self.resize(if signed { G_SEXT } else { G_ZEXT }, value, ty)
                } else {
                    self.value(if signed { G_SEXTLOAD } else { G_ZEXTLOAD }, ty, operands![address, access])
                })
            }
            Data::Store { opcode, flags, offset, .. } => {
                let stored = narrow_type(opcode).unwrap_or(self.func.ty(args[0]));
                let address = self.address(args[1], offset.into())?;
                let value = self.resize(G_TRUNC, args[0], stored);
                let value = self.reorder(flags, value);
                let access = MemAccess { loads: false, stores: true, ..self.access(flags, stored) };
                self.inst(G_STORE, operands![value, address, access]);
                None
            }
            Data::LoadNoOffset { opcode: Clif::Bitcast, .. } if self.func.ty(args[0]) == ty => Some(args[0]),
            Data::LoadNoOffset { opcode: Clif::Bitcast, flags, .. } => {
                let stored = self.reorder(flags, args[0]);
                let loaded = self.reinterpret(stored, ty);
                Some(self.reorder(flags, loaded))
            }
            Data::DynamicStackAddr { dynamic_stack_slot, .. } => {
                let slot = self.dynamic_slot(dynamic_stack_slot)?;
                let base = self.stack_address(slot);
                Some(self.address_as_integer(base, 0, ty)?)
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
        let align = 2u64.saturating_pow(data.align_shift.into()).max(self.least_alignment(data.size));
        Ok(*self.slots[source].get_or_insert_with(|| self.func.frame.allocate(data.size.into(), align)))
    }

    fn dynamic_slot(&mut self, source: ir::DynamicStackSlot) -> Result<StackSlot> {
        let id = self.source.dynamic_stack_slots[source].dyn_ty;
        let data = self.source.dfg.dynamic_types.get(id);
        let data = data.ok_or_else(|| Error::new(format!("{id} is not declared")))?;
        let size = value_type(data.base_vector_ty)?.bytes();
        let align = self.least_alignment(size);
        Ok(*self.dynamic_slots[source].get_or_insert_with(|| self.func.frame.allocate(size.into(), align)))
    }

    /// Cranelift aligns every slot to a word, and the first to two, and front ends rely on it for 128-bit values.
    fn least_alignment(&self, size: u32) -> u64 {
        let word = self.func.isa.word().bytes();
        u64::from(if size >= 2 * word { 2 * word } else { word })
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
    pub fn access(&self, flags: ir::MemFlags, ty: Type) -> MemAccess {
        let flags = self.source.dfg.mem_flags[flags];
        let align = if flags.aligned() { ty.bytes().into() } else { 1 };
        MemAccess { trap: flags.trap_code().map(|code| code.as_raw().get()), ..MemAccess::load(ty, align) }
    }

    /// Whether the bytes of each lane in memory are in the opposite order to the target's.
    pub fn swaps(&self, flags: ir::MemFlags, ty: Type) -> bool {
        let native = if self.func.isa.big_endian { Endianness::Big } else { Endianness::Little };
        ty.element() != Type::S8 && self.source.dfg.mem_flags[flags].endianness(native) != native
    }

    /// Turns a value into what the target must store for it, or what the target has loaded into its value.
    pub fn reorder(&mut self, flags: ir::MemFlags, a: Reg) -> Reg {
        if self.swaps(flags, self.func.ty(a)) { self.unary(G_BSWAP, a) } else { a }
    }
}
