//! Finding instructions and places in blocks.

use crate::{Block, Function, Inst, Operand, Position, Symbol, Traits, op};

impl Function {
    #[inline]
    pub fn first(&self, block: Block) -> Option<Inst> {
        self.blocks[block].first.expand()
    }

    #[inline]
    pub fn last(&self, block: Block) -> Option<Inst> {
        self.blocks[block].last.expand()
    }

    #[inline]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        std::iter::successors(self.first(block), |&inst| self.next(inst))
    }

    #[inline]
    pub fn insts_backward(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        std::iter::successors(self.last(block), |&inst| self.prev(inst))
    }

    /// Every instruction, in layout order.
    #[inline]
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> + '_ {
        // Quicker than `flat_map`, in a loop that most passes have.
        let mut blocks = self.layout.iter();
        let mut next = None;
        std::iter::from_fn(move || {
            let inst = next.or_else(|| blocks.find_map(|&block| self.first(block)))?;
            next = self.next(inst);
            Some(inst)
        })
    }

    /// The debug records, in layout order. Without debug information this costs nothing.
    pub fn records(&self) -> impl Iterator<Item = Inst> + '_ {
        let blocks = if self.debug.is_some() { &self.layout[..] } else { &[] };
        blocks.iter().flat_map(|&block| self.insts(block)).filter(|&inst| self.is_record(inst))
    }

    /// The symbols that the code names, with repeats.
    pub fn symbols_used(&self) -> impl Iterator<Item = Symbol> + '_ {
        let operands =
            self.all_insts().filter(|&inst| !self.is_record(inst)).flat_map(|inst| self.operands(inst));
        let caught =
            self.frame.funclets.iter().flat_map(|funclets| &funclets.scopes).flat_map(|scope| &scope.catches);
        operands
            .filter_map(|operand| if let Operand::Symbol(to) = operand { Some(to.symbol) } else { None })
            .chain(caught.filter_map(|catch| catch.ty))
    }

    #[inline]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        self.insts(block).take_while(|&inst| self.is_phi(inst))
    }

    #[inline]
    pub fn first_terminator(&self, block: Block) -> Option<Inst> {
        self.insts_backward(block).take_while(|&inst| self.is(inst, Traits::TERMINATOR)).last()
    }

    #[inline]
    pub fn terminators(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        std::iter::successors(self.first_terminator(block), |&inst| self.next(inst))
    }

    /// Whether control can run off the end of `block` into the next in the layout.
    #[inline]
    pub fn falls_through(&self, block: Block) -> bool {
        !self.last(block).is_some_and(|inst| self.is(inst, Traits::BARRIER))
    }

    /// Visits where `block` may go next, given the one after it in the layout. A target may come several times.
    #[inline]
    pub fn for_each_target(&self, block: Block, next: Option<Block>, mut visit: impl FnMut(Block)) {
        let last = self.last(block).filter(|&inst| self.is(inst, Traits::TERMINATOR));
        let Some(last) = last else {
            return next.filter(|_| self.falls_through(block)).into_iter().for_each(visit);
        };
        if let Some((taken, otherwise)) = self.generic_targets(last) {
            return taken.into_iter().chain([otherwise]).for_each(visit);
        }
        let mut inst = last;
        while let Some(above) = self.prev(inst).filter(|&above| self.is(above, Traits::TERMINATOR)) {
            inst = above;
        }
        loop {
            for operand in self.operands(inst) {
                match *operand {
                    Operand::Block(target) => visit(target),
                    Operand::JumpTable(table) => self.jump_tables[table].iter().copied().for_each(&mut visit),
                    _ => {}
                }
            }
            let Some(below) = self.next(inst) else { break };
            inst = below;
        }
        if !self.is(last, Traits::BARRIER)
            && let Some(next) = next
        {
            visit(next);
        }
    }

    /// The targets of the commonest ends of a block: a `G_BR`, alone or after one `G_BRCOND`.
    #[inline(always)]
    fn generic_targets(&self, last: Inst) -> Option<(Option<Block>, Block)> {
        let terminator_above = |inst| self.prev(inst).filter(|&above| self.is(above, Traits::TERMINATOR));
        let (op::G_BR, &[Operand::Block(otherwise)]) = (self.opcode(last), self.operands(last)) else {
            return None;
        };
        let Some(above) = terminator_above(last) else { return Some((None, otherwise)) };
        match (self.opcode(above), self.operands(above)) {
            (op::G_BRCOND, &[_, Operand::Block(taken)]) if terminator_above(above).is_none() => {
                Some((Some(taken), otherwise))
            }
            _ => None,
        }
    }

    /// The instruction just above a position.
    pub fn above(&self, at: Position) -> Option<Inst> {
        at.before.map_or(self.last(at.block), |next| self.prev(next))
    }

    #[inline]
    pub fn before(&self, inst: Inst) -> Position {
        Position { block: self.block_of(inst), before: Some(inst), loc: self.loc(inst) }
    }

    #[inline]
    pub fn after(&self, inst: Inst) -> Position {
        Position { before: self.next(inst), ..self.before(inst) }
    }

    /// Whether two instructions differ at most in their source locations.
    #[inline]
    pub fn are_identical(&self, a: Inst, b: Inst) -> bool {
        self.opcode(a) == self.opcode(b) && self.operands(a) == self.operands(b)
    }

    /// The block that a direct branch goes to.
    #[inline(always)]
    pub fn branch_target(&self, inst: Inst) -> Option<Block> {
        if !self.is(inst, Traits::TERMINATOR)
            || self.is(inst, Traits::INDIRECT)
            || self.opcode(inst) == op::UNWIND
        {
            return None;
        }
        self.operands(inst).iter().find_map(|operand| operand.block())
    }

    /// The first place in `block` after its PHIs.
    pub fn start_of(&self, block: Block) -> Position {
        let first = self.insts(block).find(|&inst| !self.is_phi(inst));
        first.map_or(Position::end_of(block), |inst| self.before(inst))
    }

    /// The last place at which a value can be made for operand `index` of `inst`. A PHI reads its input at the end
    /// of the predecessor, and nothing can come between terminators.
    pub fn before_use(&self, inst: Inst, index: usize) -> Position {
        match self.operands(inst).get(index + 1) {
            Some(&Operand::Block(from)) if self.is_phi(inst) => self.before_terminators(from),
            _ if self.is(inst, Traits::TERMINATOR) => self.before_terminators(self.block_of(inst)),
            _ => self.before(inst),
        }
    }

    pub fn before_terminators(&self, block: Block) -> Position {
        self.first_terminator(block).map_or(Position::end_of(block), |inst| self.before(inst))
    }
}
