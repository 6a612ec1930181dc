//! Which object each pointer is into, and from where on code that we cannot see may write the object.

use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::Cfg;
use mirlin_mir::op::*;
use mirlin_mir::{Function, Inst, Operand, Reg, StackSlot, Traits};

/// An object, as a pointer to its start, and the offset in it if that is constant.
#[derive(Clone, Copy)]
pub(crate) struct Address {
    pub object: Reg,
    pub offset: Option<i64>,
}

pub(crate) struct Memory {
    addresses: SecondaryMap<Reg, Option<Address>>,
    /// The reachable instructions, numbered from 1 in reverse post-order.
    pub positions: SecondaryMap<Inst, u32>,
    /// For an object of the function's own: the first position that can come after its address is handed out.
    escapes: SecondaryMap<Reg, u32>,
}

impl Memory {
    pub fn new(func: &Function, cfg: &Cfg) -> Memory {
        let mut memory = Memory {
            addresses: SecondaryMap::new(),
            positions: SecondaryMap::new(),
            escapes: SecondaryMap::new(),
        };
        // By rank: the earliest block that can run after this one.
        let mut earliest: Vec<_> = (0..cfg.order().len()).collect();
        let mut reach = usize::MAX;
        for (rank, &block) in cfg.order().iter().enumerate().rev() {
            reach = cfg.succs(block).iter().map(|&next| cfg.rank(next)).fold(reach.min(rank + 1), usize::min);
            earliest[rank] = reach;
        }
        let mut position = 0;
        let mut loop_starts = Vec::new();
        let mut objects = SecondaryMap::<StackSlot, Option<Reg>>::new();
        for (rank, &block) in cfg.order().iter().enumerate() {
            let start = loop_starts.get(earliest[rank]).copied();
            loop_starts.push(start.unwrap_or(position + 1));
            for inst in func.insts(block) {
                position += 1;
                memory.positions[inst] = position;
                memory.derive(func, inst, &mut objects);
            }
        }
        for (rank, &block) in cfg.order().iter().enumerate() {
            for inst in func.insts(block).filter(|&inst| !func.is_record(inst)) {
                let from = if earliest[rank] <= rank { loop_starts[rank] } else { memory.positions[inst] };
                for reg in handed_out(func, inst).iter().filter_map(|operand| operand.reg()) {
                    let object = memory.address(reg).object;
                    memory.escapes[object] = memory.escapes[object].min(from);
                }
            }
        }
        memory
    }

    fn derive(&mut self, func: &Function, inst: Inst, objects: &mut SecondaryMap<StackSlot, Option<Reg>>) {
        let (result, address) = match (func.opcode(inst), func.operands(inst)) {
            (G_FRAME_INDEX, &[Operand::Reg(result), Operand::Stack(slot)]) => {
                self.escapes[result] = u32::MAX;
                (result, self.address(*objects[slot].get_or_insert(result)))
            }
            (COPY, &[Operand::Reg(result), Operand::Reg(from)]) => (result, self.address(from)),
            (G_PTR_ADD, &[Operand::Reg(result), Operand::Reg(from), Operand::Reg(by)]) => {
                let Address { object, offset } = self.address(from);
                (
                    result,
                    Address {
                        object,
                        offset: offset.zip(func.constant_value(by)).and_then(|(a, b)| a.checked_add(b)),
                    },
                )
            }
            _ => return,
        };
        self.addresses[result] = Some(address);
    }

    pub fn address(&self, pointer: Reg) -> Address {
        self.addresses[pointer].unwrap_or(Address { object: pointer, offset: Some(0) })
    }

    /// The position from which a call, or a store through an unknown pointer, may write `object`.
    pub fn escape(&self, object: Reg) -> u32 {
        self.escapes[object]
    }

    /// The address and, if it is constant, the size of what `inst` stores.
    pub fn store(&self, func: &Function, inst: Inst) -> Option<(Address, Option<u64>)> {
        let (index, size) = match func.opcode(inst) {
            G_STORE => (1, Some(func.mem(inst).ty.bytes().into())),
            G_MEMCPY | G_MEMMOVE | G_MEMSET => {
                (0, func.constant_value(func.reg(inst, 2)).and_then(|size| size.try_into().ok()))
            }
            _ if func.is(inst, Traits::STORES) && func.is(inst, Traits::GENERIC) => {
                (1, Some(func.mem(inst).ty.bytes().into()))
            }
            _ => return None,
        };
        Some((self.address(func.reg(inst, index)), size))
    }
}

/// The inputs of `inst` that may be kept, rather than only accessed, offset or compared.
fn handed_out(func: &Function, inst: Inst) -> &[Operand] {
    let inputs = func.inputs(inst);
    match func.opcode(inst) {
        COPY if func.operand(inst, 0).reg().is_some() => &[],
        G_PTR_ADD | G_ICMP | G_LOAD | G_ZEXTLOAD | G_SEXTLOAD | G_MEMCPY | G_MEMMOVE | G_MEMSET => &[],
        G_STORE => &inputs[..1],
        _ => inputs,
    }
}

pub(crate) fn stack_slot(func: &Function, object: Reg) -> Option<StackSlot> {
    match func.operand(func.def_with(object, G_FRAME_INDEX)?, 1) {
        Operand::Stack(slot) => Some(slot),
        _ => None,
    }
}
