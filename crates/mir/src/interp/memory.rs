//! Symbols, the stack, and the opcodes that touch memory.

use super::value::{Lane, Value, ones, truncate};
use super::{Interpreter, eval, integer};
use crate::op::*;
use crate::{
    EntityRef, Error, Function, Inst, Linkage, Opcode, Operand, Param, Result, Symbol, Traits, Type,
};
use num_bigint::BigUint;

/// A copy of some memory.
#[derive(Default)]
pub(super) struct Snapshot {
    bytes: Vec<u8>,
    /// The offsets of the bytes that hold poison.
    poisoned: Vec<u64>,
}

impl Snapshot {
    pub fn size(&self) -> u64 {
        self.bytes.len() as u64
    }
}

impl Interpreter<'_> {
    pub(super) fn place_symbols(&mut self) -> Result<()> {
        let module = self.module;
        for (index, func) in module.functions.iter().enumerate() {
            let address = self.place(func.symbol, 1)?;
            self.functions.insert(address, index);
            for label in func.blocks.values().filter_map(|block| block.label) {
                let address = self.place(label, 1)?;
                self.labels.insert(address, label);
            }
        }
        for data in &module.data {
            self.place(data.symbol, data.size())?;
        }
        for alias in module.resolved_aliases()? {
            if module.symbols[alias.symbol].kind == crate::SymbolKind::Indirect {
                return Err(Error::unsupported("an ifunc cannot be interpreted"));
            }
            self.addresses[alias.symbol] =
                Some(self.address_of(alias.target)?.wrapping_add_signed(alias.offset));
        }
        for data in &module.data {
            let start = self.address_of(data.symbol)?;
            for (offset, run) in data.bytes.runs() {
                self.host.write(start + offset, run)?;
            }
            for field in &data.addresses {
                let minus = field.minus.map_or(Ok(0), |minus| self.address_of(minus))?;
                let value =
                    self.address_of(field.symbol)?.wrapping_add_signed(field.addend).wrapping_sub(minus);
                let ty = Type::scalar(8 * u32::from(field.size));
                self.store(start + field.offset, ty, &Value::from_bits(value.into(), ty, module.isa))?;
            }
        }
        Ok(())
    }

    fn place(&mut self, symbol: Symbol, size: u64) -> Result<u64> {
        let address =
            self.host.allocate(size.max(1), self.module.symbols[symbol].align.unwrap_or(1).max(16))?;
        Ok(*self.addresses[symbol].insert(address))
    }

    pub(super) fn address_of(&mut self, symbol: Symbol) -> Result<u64> {
        let data = &self.module.symbols[symbol];
        let null_if_weak = (data.linkage == Linkage::Weak).then_some(0);
        let address = self.addresses[symbol].or_else(|| self.host.resolve(&data.name)).or(null_if_weak);
        self.addresses[symbol] = address;
        address.ok_or_else(|| Error::symbol(format!("symbol '{}' is not defined", data.name)))
    }

    /// The lowest address for a frame of `func`.
    pub(super) fn limit_of(&mut self, func: &Function, args: &[Value]) -> Result<u64> {
        let Some(limit) = &func.frame.stack_limit else { return Ok(self.stack_limit) };
        let mut address = limit.param.map_or(&self.context, |index| &args[index as usize]).to_u64()?;
        for &offset in &limit.loads {
            address = self.load(address.wrapping_add_signed(offset.into()), func.isa.pointer())?.to_u64()?;
        }
        Ok(address.max(self.stack_limit))
    }

    pub(super) fn push_stack(&mut self, size: u64, align: u64) -> Result<u64> {
        self.push_above(self.stack_limit, size, align)
    }

    pub(super) fn push_above(&mut self, limit: u64, size: u64, align: u64) -> Result<u64> {
        let address = self.stack_pointer.checked_sub(size).map(|address| address & !(align - 1));
        let address =
            address.filter(|&address| address >= limit).ok_or_else(|| Error::new("stack overflow"))?;
        self.set_poisoned(address, self.stack_pointer - address, false);
        self.stack_pointer = address;
        Ok(address)
    }

    /// The size and alignment of a variadic argument in memory.
    fn footprint(&self, param: Param) -> (u64, u64) {
        let isa = self.module.isa;
        let bytes = param.ty.bytes();
        let (size, align) =
            param.copied().unwrap_or((bytes, bytes.next_power_of_two().min(isa.max_int_align as u32)));
        (size.into(), align.max(isa.word().bytes()).into())
    }

    /// Lays out variadic arguments as they would be on a machine's stack, and returns their address.
    pub(super) fn push_arguments(&mut self, params: &[Param], args: &[Value]) -> Result<u64> {
        let mut total = 0u64;
        let mut widest = 16;
        let mut offsets = Vec::new();
        for (size, align) in params.iter().map(|&param| self.footprint(param)) {
            offsets.push(total.next_multiple_of(align));
            total = total.next_multiple_of(align) + size;
            widest = align.max(widest);
        }
        let start = self.push_stack(total, widest)?;
        for ((param, arg), offset) in params.iter().zip(args).zip(offsets) {
            match param.copied() {
                Some((size, _)) => self.copy(start + offset, arg.to_u64()?, size.into())?,
                None => self.store(start + offset, param.ty, arg)?,
            }
        }
        Ok(start)
    }

    fn next_argument(&mut self, list: u64, param: Param) -> Result<Value> {
        let isa = self.module.isa;
        let (size, align) = self.footprint(param);
        let cursor = list.wrapping_add(isa.va_list.cursor.into());
        let pointer = isa.pointer();
        let start = self.load(cursor, pointer)?.to_u64()?.wrapping_add(align - 1) & !(align - 1);
        self.store(cursor, pointer, &Value::from_bits(start.wrapping_add(size).into(), pointer, isa))?;
        if param.aggregate().is_some() { Ok(u128::from(start).into()) } else { self.load(start, param.ty) }
    }

    fn poisoned_in(&self, address: u64, size: u64) -> Vec<u64> {
        self.poisoned.range(address..address.saturating_add(size)).copied().collect()
    }

    fn set_poisoned(&mut self, address: u64, size: u64, poisoned: bool) {
        if poisoned {
            self.poisoned.extend(address..address + size);
            return;
        }
        for byte in self.poisoned_in(address, size) {
            self.poisoned.remove(&byte);
        }
    }

    pub(super) fn copy(&mut self, to: u64, from: u64, size: u64) -> Result<()> {
        self.snapshot(from, size).and_then(|contents| self.restore(to, contents))
    }

    pub(super) fn snapshot(&mut self, from: u64, size: u64) -> Result<Snapshot> {
        if size == 0 {
            return Ok(Snapshot::default());
        }
        let poisoned = self.poisoned_in(from, size).into_iter().map(|byte| byte - from).collect();
        Ok(Snapshot { bytes: self.host.read(from, size)?, poisoned })
    }

    pub(super) fn restore(&mut self, to: u64, contents: Snapshot) -> Result<()> {
        if contents.size() != 0 {
            self.host.write(to, &contents.bytes)?;
            self.set_poisoned(to, contents.size(), false);
            self.poisoned.extend(contents.poisoned.into_iter().map(|offset| to + offset));
        }
        Ok(())
    }

    fn load(&mut self, address: u64, ty: Type) -> Result<Value> {
        let mut value = Value::from_bytes(&self.host.read(address, ty.bytes().into())?, ty, self.module.isa);
        for (index, lane) in value.0.iter_mut().enumerate() {
            let (offset, size) = lane_bytes(ty, index);
            if !self.poisoned_in(address + offset, size).is_empty() {
                *lane = None;
            }
        }
        Ok(value)
    }

    fn store(&mut self, address: u64, ty: Type, value: &Value) -> Result<()> {
        let bytes =
            eval::freeze(value, ty).to_bytes(ty, self.module.isa).expect("a frozen value is not poison");
        self.host.write(address, &bytes)?;
        self.set_poisoned(address, ty.bytes().into(), false);
        for index in (0..value.0.len()).filter(|&index| value.0[index].is_none()) {
            let (offset, size) = lane_bytes(ty, index);
            self.set_poisoned(address + offset, size, true);
        }
        Ok(())
    }

    /// Runs `inst` if it needs more than its inputs: memory, the stack or a symbol.
    pub(super) fn access(
        &mut self,
        func: &Function,
        inst: Inst,
        inputs: &[Value],
    ) -> Result<Option<Vec<Value>>> {
        let isa = func.isa;
        let pointer = |address: u64| vec![Value::from_bits(address.into(), isa.pointer(), isa)];
        let opcode = func.opcode(inst);
        let operands = func.operands(inst);
        let mut results = Vec::new();
        match (opcode, operands) {
            (G_GLOBAL_VALUE, &[_, Operand::Symbol(to)]) => {
                results = pointer(self.address_of(to.symbol)?.wrapping_add_signed(to.offset.into()));
            }
            (G_FRAME_INDEX, &[_, Operand::Stack(slot)]) => {
                results = pointer(self.frame().objects[slot.index()])
            }
            // Only G_BRJT takes this value, and it names the table itself.
            (G_JUMP_TABLE, _) => results.push(Value::from(None)),
            (G_DYN_STACKALLOC, _) => {
                let (limit, trap) = (
                    self.frame().stack_limit,
                    func.frame
                        .stack_limit
                        .as_ref()
                        .map(|limit| func.trap_at(inst, limit.code, &self.module.symbols.nodes)),
                );
                let address = self.push_above(limit, inputs[0].to_u64()?, func.imm(inst, 2) as u64);
                results = pointer(address.map_err(|error| error.with_trap(trap))?);
            }
            (G_STACKSAVE, _) => results = pointer(self.stack_pointer),
            (G_STACKRESTORE, _) => self.stack_pointer = inputs[0].to_u64()?,
            (G_VASTART, _) => {
                let list = inputs[0].to_u64()?;
                let extra = pointer(self.frame().extra_args);
                self.host.write(list, isa.va_list.exhausted)?;
                self.store(list + u64::from(isa.va_list.cursor), isa.pointer(), &extra[0])?;
            }
            (G_VAARG, &[_, _, Operand::Signature(signature)]) => {
                results.push(self.next_argument(inputs[0].to_u64()?, func.signatures[signature].results[0])?)
            }
            (G_MEMCPY | G_MEMCPY_INLINE | G_MEMMOVE | G_MEMSET | G_MEMSET_INLINE, _)
                if inputs[2].to_u64()? == 0 => {}
            (G_MEMCPY | G_MEMCPY_INLINE | G_MEMMOVE, _) => {
                self.copy(inputs[0].to_u64()?, inputs[1].to_u64()?, inputs[2].to_u64()?)?
            }
            (G_MEMSET | G_MEMSET_INLINE, _) => {
                let address = inputs[0].to_u64()?;
                let size = inputs[2].to_u64()?;
                let mut bytes = self.host.read(address, size)?;
                bytes.fill(eval::freeze(&inputs[1], Type::S8).to_u64()? as u8);
                self.host.write(address, &bytes)?;
                self.set_poisoned(address, size, inputs[1].0[0].is_none());
            }
            (G_FENCE, _) => {}
            _ if func.is(inst, Traits::LOADS | Traits::STORES) => {
                // An address that is poison is the program's mistake, and no trap.
                inputs[if opcode == G_STORE { 1 } else { 0 }].to_u64()?;
                let trap = func.trap_of(inst, &self.module.symbols.nodes);
                results.extend(self.transfer(func, inst, inputs).map_err(|error| error.with_trap(trap))?);
            }
            _ => return Ok(None),
        }
        Ok(Some(results))
    }

    /// A load, a store, or an atomic update. The interpreter has one thread, so every access is atomic.
    fn transfer(&mut self, func: &Function, inst: Inst, inputs: &[Value]) -> Result<Option<Value>> {
        let opcode = func.opcode(inst);
        let ty = func.ty(func.reg(inst, 0));
        let narrow = func.mem(inst).ty.bits() < ty.bits();
        let stored = if narrow { func.mem(inst).ty } else { ty };
        let bits = stored.element().bits();
        let cut =
            |value: &Value| Value(value.0.iter().map(|lane| Some(truncate(lane.clone()?, bits))).collect());
        if opcode == G_STORE {
            return self.store(inputs[1].to_u64()?, stored, &cut(&inputs[0])).map(|()| None);
        }

        let address = inputs[0].to_u64()?;
        let old = self.load(address, stored)?;
        let new = match opcode {
            G_LOAD | G_ZEXTLOAD | G_SEXTLOAD => None,
            G_ATOMIC_CMPXCHG => (old.defined()? == cut(&inputs[1]).defined()?).then(|| inputs[2].clone()),
            G_ATOMICRMW_XCHG => Some(inputs[1].clone()),
            _ => {
                let lanes = old.0.iter().zip(cut(&inputs[1]).0);
                Some(Value(
                    lanes
                        .map(|(old, operand)| updated(opcode, bits, old, &operand))
                        .collect::<Result<_>>()?,
                ))
            }
        };
        if let Some(new) = new {
            self.store(address, stored, &cut(&new))?;
        }
        if !narrow {
            return Ok(Some(old));
        }
        let extend = match opcode {
            G_ZEXTLOAD => G_ZEXT,
            G_SEXTLOAD => G_SEXT,
            _ => G_ANYEXT,
        };
        Ok(Some(old.0[0].as_ref().map(|old| integer::resize(extend, old, bits, ty.bits())).into()))
    }
}

/// What an atomic update makes of one lane.
fn updated(opcode: Opcode, bits: u32, old: &Lane, operand: &Lane) -> Result<Lane> {
    if let Some(step) = step_of(opcode) {
        let lane = eval::binary(step, bits, old, operand)?;
        return Ok(if opcode == G_ATOMICRMW_NAND { lane.map(|lane| lane ^ ones(bits)) } else { lane });
    }
    Ok(old.as_ref().zip(operand.as_ref()).map(|(old, operand)| match opcode {
        G_ATOMICRMW_UINC_WRAP if old >= operand => BigUint::ZERO,
        G_ATOMICRMW_UINC_WRAP => old + 1u8,
        G_ATOMICRMW_UDEC_WRAP if *old == BigUint::ZERO || old > operand => operand.clone(),
        G_ATOMICRMW_UDEC_WRAP => old - 1u8,
        _ if old >= operand => old - operand,
        _ => old.clone(),
    }))
}

/// The offset and number of the bytes that hold a lane. Lanes that share bytes count as one.
fn lane_bytes(ty: Type, lane: usize) -> (u64, u64) {
    let size = u64::from(ty.element().bytes());
    if ty.element().bits().is_multiple_of(8) { (lane as u64 * size, size) } else { (0, ty.bytes().into()) }
}
