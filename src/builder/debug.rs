//! Source locations, and the records that say what the source's variables hold. None of them changes the code.

use super::{FunctionBuilder, Owner, Value, Variable};
use crate::debug::Id;
use crate::{DebugLocation, DebugScope, DebugVariable};
use mirlin_mir::debug::Debug;
use mirlin_mir::op::*;
use mirlin_mir::{EntityRef, Node, Opcode, Operand, SourceLoc, Traits, operands};

/// Links an assignment in the source to the stores that carry it out, wherever those end up.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Assignment {
    id: u32,
    owner: Owner,
}

impl FunctionBuilder {
    fn node(&mut self, id: Id) -> Node {
        if id.module != self.owner.function.module {
            self.fail("debug information of another module is used");
        }
        id.node
    }

    /// Marks the instructions that follow with a number of the front end's choice, which their traps report. Zero is no
    /// mark. Without debug information it stays with every instruction through every pass, and shows in errors too.
    #[doc(alias = "sourceLoc")]
    pub fn set_source_location(&mut self, location: u32) {
        match self.func.debug {
            Some(_) => self.marks.push((self.func.inst_capacity(), location)),
            None => self.at.loc = SourceLoc(location),
        }
    }

    pub(super) fn source_location(&self) -> u32 {
        match self.func.debug {
            Some(_) => self.marks.last().map_or(0, |&(_, location)| location),
            None => self.at.loc.0,
        }
    }

    /// Says which function of the source this is. It comes before any other debug information for the body.
    #[doc(alias = "subprogram")]
    pub fn set_debug_function(&mut self, function: DebugScope) {
        if self.func.debug.is_some() {
            self.fail("the debug function is set twice");
        }
        // From here on an instruction's location is a node, so the numbers that were given are kept apart.
        let mut earlier: Vec<_> = self.func.blocks.keys().flat_map(|block| self.func.insts(block)).collect();
        earlier.sort_unstable();
        for inst in earlier {
            self.marks.push((inst.index(), self.func.loc(inst).0));
            self.func.set_loc(inst, SourceLoc::default());
        }
        self.marks.push((self.func.inst_capacity(), std::mem::take(&mut self.at.loc).0));
        self.func.debug = Some(Debug::new(self.node(function.id)));
    }

    /// Gives the instructions and records that follow a place in the source.
    pub fn set_debug_location(&mut self, location: DebugLocation) {
        if self.func.debug.is_none() {
            self.fail("a debug location needs set_debug_function");
        }
        self.at.loc = SourceLoc::of(self.node(location.0));
    }

    fn record(&mut self, opcode: Opcode, variable: DebugVariable, rest: &[Operand]) {
        let [offset, size] = variable.fragment.map(|bytes| self.func.integer(bytes as i64));
        let operands = [operands![self.node(variable.id), offset, size], rest].concat();
        self.func.insert(self.at, opcode, &operands);
    }

    fn known(&mut self, value: Option<Value>) -> Operand {
        value.map_or(Operand::NoReg, |value| self.input(value))
    }

    /// Says that the source's variable is `kept`: it is assigned wherever that is set. The record goes in an open block.
    #[doc(alias = "DBG_VARIABLE")]
    pub fn debug_variable(&mut self, variable: DebugVariable, kept: Variable) {
        let kept = self.input(kept.0);
        self.record(DBG_VARIABLE, variable, &[kept]);
    }

    /// Says that a variable is at `address` for its whole life.
    #[doc(alias = "DBG_DECLARE")]
    pub fn debug_declare(&mut self, variable: DebugVariable, address: Value) {
        let address = self.input(address);
        self.record(DBG_DECLARE, variable, &[address]);
    }

    /// Says that from here on a variable equals `value`, or with `None` that it is unknown.
    #[doc(alias = "DBG_VALUE")]
    pub fn debug_value(&mut self, variable: DebugVariable, value: Option<Value>) {
        let value = self.known(value);
        self.record(DBG_VALUE, variable, &[value]);
    }

    /// A new id, for a front end that removes or moves the stores to a variable's home.
    pub fn new_assignment(&mut self) -> Assignment {
        self.assignments += 1;
        Assignment { id: self.assignments, owner: self.owner }
    }

    fn assignment(&mut self, assignment: Assignment) -> u32 {
        self.owns(assignment.owner, "an assignment");
        assignment.id
    }

    /// Says that here the source assigns `value` to a variable whose home is at `address`. The home is current wherever
    /// the last store to it belongs to the variable's last assignment.
    #[doc(alias = "DBG_ASSIGN")]
    pub fn debug_assign(
        &mut self,
        variable: DebugVariable,
        value: Option<Value>,
        assignment: Assignment,
        address: Value,
    ) {
        let rest =
            [i64::from(self.assignment(assignment)).into(), self.input(address), 0.into(), self.known(value)];
        self.record(DBG_ASSIGN, variable, &rest);
    }

    fn tag(&mut self, inst: Option<mirlin_mir::Inst>, assignment: Assignment, mistake: &str) {
        let id = self.assignment(assignment);
        match inst.zip(self.func.debug.as_mut()) {
            Some((inst, debug)) => _ = debug.assignments.insert(inst, id),
            None => _ = self.fail(format!("{mistake}, in a function that has debug information")),
        }
    }

    /// Makes the store, copy or fill that was just appended part of an assignment.
    pub fn tag_store(&mut self, assignment: Assignment) {
        let store = self.func.last(self.at.block).filter(|&inst| self.func.is(inst, Traits::STORES));
        self.tag(store, assignment, "tag_store must follow a store");
    }

    /// Makes the coming of a stack object an assignment. From its record on, the object is the variable's home.
    pub fn tag_stack_object(&mut self, address: Value, assignment: Assignment) {
        let address = self.reg(address);
        let def = self
            .func
            .def(address)
            .filter(|&def| matches!(self.func.opcode(def), G_FRAME_INDEX | G_DYN_STACKALLOC));
        self.tag(def, assignment, "tag_stack_object needs the address of a stack object");
    }
}
