//! The ends of blocks, and the moves on their edges.
//!
//! At the start of a block, each live value is in its slot or is pinned. The exception is a block that only the one before it
//! leads to: that goes on with the registers as they are.

use crate::survey::EdgeInput;
use crate::walk::Walker;
use mirlin_mir::op::*;
use mirlin_mir::{Bank, Block, Inst, Operand};
use mirlin_target::assembler::Sink;

impl<'a> Walker<'a> {
    /// Emits the terminators of `block`, from `first`.
    pub fn leave(&mut self, block: Block, first: Option<Inst>) {
        let func = self.func;
        // Its call has dealt with it.
        let first =
            first.and_then(|first| if func.opcode(first) == UNWIND { func.next(first) } else { Some(first) });
        let target_of = |jump: Option<Inst>| match jump {
            Some(jump) => func.operand(jump, 0).block(),
            None => self.order.of(block).next.expand(),
        };
        let otherwise = match first.map(|first| (first, func.opcode(first))) {
            Some((branch, G_BRCOND)) => target_of(func.next(branch)),
            Some((_, G_BR)) | None => target_of(first),
            _ => None,
        };
        for input in self.edge_inputs {
            self.consume(input.value);
        }
        if let Some(inst) = first {
            self.begin(inst);
        }
        match (first.map(|first| (first, func.opcode(first))), otherwise) {
            (Some((inst, G_BRCOND)), Some(otherwise)) => self.branch(inst, otherwise),
            (_, Some(target)) => {
                self.prepare_edges(&[target]);
                self.go_to(target);
            }
            (Some((inst, G_RETURN)), _) => self.return_values(inst),
            (Some((inst, G_SWITCH)), _) => self.switch(inst),
            (Some((inst, G_BRINDIRECT)), _) => {
                self.save_live(0);
                let address = self.input(func.reg(inst, 0), Bank::Gpr);
                self.assembler.jump_to(self.out, address, &func.operands(inst)[1..]);
            }
            (Some((inst, G_RESUME)), _) => self.resume(inst),
            _ => self.out.emit(UNREACHABLE, &[]),
        }
    }

    #[inline]
    fn following(&self) -> Option<Block> {
        self.order.block_at(self.position + 1)
    }

    /// Saves what a successor may need from a slot, and gives their places to the PHIs of all.
    #[inline]
    fn prepare_edges(&mut self, targets: &[Block]) {
        let mut nearest = u32::MAX;
        for &target in targets {
            let facts = self.order.of(target);
            if facts.position == self.position + 1 && facts.entries == 1 {
                self.is_continued = true;
            } else if self.order.at(facts.position).needs_values {
                nearest = nearest.min(facts.position);
            }
        }
        self.save_live(nearest);
        for &target in targets {
            self.house_phis(target);
        }
    }

    #[inline]
    pub fn inputs_on_edge(&self, target: Block) -> &'a [EdgeInput] {
        let to = self.order.of(target).position;
        let from_there = &self.edge_inputs[self.edge_inputs.partition_point(|input| input.to < to)..];
        &from_there[..from_there.partition_point(|input| input.to == to)]
    }

    #[inline]
    pub fn house_phis(&mut self, target: Block) {
        for input in self.inputs_on_edge(target) {
            self.house(input.phi);
        }
    }

    /// Gives the PHIs of `target` their values.
    #[inline]
    pub fn cross_edge(&mut self, target: Block) {
        let inputs = self.inputs_on_edge(target);
        if inputs.is_empty() {
            return;
        }
        for input in inputs {
            self.buffers.moves.list.push((self.home(input.phi), input.value));
        }
        self.move_all();
        self.out.settle();
    }

    pub fn jump(&mut self, target: Block) {
        self.out.branch(self.cx.target.machine.jump(), &[Operand::Block(target)]);
    }

    /// The last way out of a block, which needs no jump to the next.
    #[inline]
    fn go_to(&mut self, target: Block) {
        self.cross_edge(target);
        if Some(target) != self.following() {
            self.jump(target);
        }
    }

    fn branch(&mut self, inst: Inst, otherwise: Block) {
        let target = self.func.operand(inst, 1).block().expect("the verifier checks the target");
        self.prepare_edges(&[target, otherwise]);
        let condition = self.condition(self.func.reg(inst, 0));
        let is_plain = |target: Block| self.inputs_on_edge(target).is_empty();
        let following = self.following();
        let is_inverted = following == Some(target) || following != Some(otherwise) && !is_plain(target);
        let (condition, taken, other) = if is_inverted {
            (condition.negated(), otherwise, target)
        } else {
            (condition, target, otherwise)
        };
        if is_plain(taken) {
            self.assembler.branch(self.out, condition, taken);
        } else {
            let skip = self.out.buffer.new_label();
            self.assembler.branch(self.out, condition.negated(), skip);
            self.cross_edge(taken);
            self.jump(taken);
            self.out.buffer.bind(skip);
        }
        self.go_to(other);
    }

    /// The edge from the call that was just emitted to its pad. The stack pointer is `pushed` bytes too low.
    pub fn unwind(&mut self, unwind: Inst, pushed: i64) {
        let mut handler = self.func.handler(unwind);
        let pad = handler.pad;
        if pushed == 0 && self.inputs_on_edge(pad).is_empty() {
            return self.out.buffer.note_call(Some(handler));
        }
        let [stub, returned] = [(); 2].map(|()| self.out.buffer.new_label());
        handler.pad = stub;
        self.out.buffer.note_call(Some(handler));
        self.jump(returned);
        self.out.buffer.bind(stub);
        self.adjust_stack(pushed);
        self.house_phis(pad);
        self.cross_edge(pad);
        self.jump(pad);
        self.out.buffer.bind(returned);
    }
}
