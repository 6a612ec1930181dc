//! `G_SWITCH`, as a binary search that ends in tests or in tables.

use crate::walk::Walker;
use mirlin_mir::op::G_SUB;
use mirlin_mir::plans::{self, Run, Search};
use mirlin_mir::{Bank, Block, Extension, Inst, IntPredicate};
use mirlin_target::assembler::{Binary, Condition, Input, Register, Width};

/// The number that is looked for, and a register for its distance from the start of a range.
#[derive(Clone, Copy)]
struct Subject {
    value: Register,
    width: Width,
    index: Register,
}

impl Walker<'_> {
    pub fn switch(&mut self, inst: Inst) {
        let func = self.func;
        self.save_live(0);
        // An edge that has moves goes through a stub. They are in the order of their targets.
        let mut stubs = Vec::new();
        for inputs in self.edge_inputs.chunk_by(|a, b| a.to == b.to) {
            let target = self.order.block_at(inputs[0].to).expect("a PHI is in a block");
            self.house_phis(target);
            stubs.push((target, self.out.buffer.new_label()));
        }
        let way_to = |target: Block| {
            let found = stubs
                .binary_search_by_key(&self.order.of(target).position, |stub| self.order.of(stub.0).position);
            found.map_or(target, |index| stubs[index].1)
        };
        let default = way_to(func.operand(inst, 1).block().expect("the verifier checks the default"));
        let mut runs = func.runs(inst);
        for run in &mut runs {
            run.target = way_to(run.target);
        }

        let reg = func.reg(inst, 0);
        let width = self.width(reg);
        let value = self.extended(reg, self.filling(reg, width, Extension::Zero));
        let subject = Subject { value, width, index: self.temporary(Bank::Gpr, None) };
        self.search(subject, &runs, default);
        for (target, stub) in stubs {
            self.out.buffer.bind(stub);
            self.cross_edge(target);
            self.jump(target);
        }
    }

    fn search(&mut self, subject: Subject, mut runs: &[Run], default: Block) {
        let mut later = Vec::new();
        loop {
            // This tier does not mark the targets of a table.
            match self.func.search(runs, !self.cx.symbols.is_hardened(mirlin_mir::Hardening::BranchTargets)) {
                Search::Split { lower, upper } => {
                    let label = self.out.buffer.new_label();
                    let is_upper = self.compare_with(subject, subject.value, IntPredicate::Uge, upper[0].low);
                    self.assembler.branch(self.out, is_upper, label);
                    later.push((label, upper));
                    runs = lower;
                    continue;
                }
                Search::OneByOne => {
                    for run in runs {
                        let matches = match run.low == run.high {
                            true => self.compare_with(subject, subject.value, IntPredicate::Eq, run.low),
                            false => self.is_within(subject, run.low, run.high),
                        };
                        self.assembler.branch(self.out, matches, run.target);
                    }
                    self.jump(default);
                }
                Search::Table => {
                    let is_within = self.is_within(subject, runs[0].low, runs[runs.len() - 1].high);
                    self.assembler.branch(self.out, is_within.negated(), default);
                    let table = self.out.buffer.func.jump_tables.push(plans::table(runs, default));
                    self.assembler.look_up(self.out, table, subject.index);
                    self.assembler.jump_to(self.out, subject.index, &[table.into()]);
                }
            }
            let Some((label, upper)) = later.pop() else { return };
            self.out.buffer.bind(label);
            runs = upper;
        }
    }

    fn compare_with(
        &mut self,
        subject: Subject,
        a: Register,
        predicate: IntPredicate,
        number: u64,
    ) -> Condition {
        self.assembler.compare(
            self.out,
            predicate,
            subject.width.bits(),
            Input::Register(a),
            Input::Number(number as i64),
        )
    }

    /// Also leaves the distance from `low` in the subject's index.
    fn is_within(&mut self, subject: Subject, low: u64, high: u64) -> Condition {
        let Subject { value, width, index } = subject;
        self.assembler.binary(
            self.out,
            Binary { opcode: G_SUB, width, to: index, a: value, b: Input::Number(low as i64) },
        );
        self.compare_with(subject, index, IntPredicate::Ule, high - low)
    }
}
