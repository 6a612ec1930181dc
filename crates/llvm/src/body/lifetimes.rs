//! `llvm.lifetime.start` and `llvm.lifetime.end`. Before LLVM 22 they had a size, and could take any pointer.

use super::Body;
use mirlin_mir::op::*;
use mirlin_mir::{Emit, Opcode, Operand, Reg, operands};

impl Body<'_, '_> {
    /// Returns false if these are not a marker's arguments.
    pub(super) fn mark_lifetime(&mut self, opcode: Opcode, args: &[Reg]) -> bool {
        let (size, mut pointer) = match *args {
            [pointer] => (u64::MAX, pointer),
            [size, pointer] => (self.func.constant_value(size).unwrap_or(0) as u64, pointer),
            _ => return false,
        };
        // A cast of a typed pointer is a copy. In code that cannot run, copies may form a loop.
        const MAX_CASTS: usize = 8;
        for _ in 0..MAX_CASTS {
            let Some(copy) = self.func.def_with(pointer, COPY) else { break };
            pointer = self.func.reg(copy, 1);
        }
        match self.func.def(pointer).map(|def| (self.func.opcode(def), self.func.inputs(def))) {
            Some((G_FRAME_INDEX, &[Operand::Stack(slot)])) if size >= self.func.frame.objects[slot].size => {
                self.inst(opcode, operands![slot]);
            }
            Some((G_DYN_STACKALLOC | G_IMPLICIT_DEF, _)) => {}
            _ => self.has_vague_marker = true,
        }
        true
    }

    /// A marker that was not understood may start the life of any object, so then the others cannot be trusted.
    pub(super) fn drop_vague_markers(&mut self) {
        if self.has_vague_marker {
            let markers: Vec<_> =
                self.func.all_insts().filter(|&inst| self.func.is_lifetime_marker(inst)).collect();
            for marker in markers {
                self.func.erase(marker);
            }
        }
    }
}
