//! The protections of control flow that a module can ask for.

use crate::operand::named;
use crate::{Error, Function, InstFlags, Result, SymbolTable, op};

named! {
    /// A protection that the processor enforces, where all of a program has it. Older processors run the code as it is.
    #[non_exhaustive]
    Hardening {
        /// An indirect call or jump can reach only a marked place: IBT on x86-64, and BTI on AArch64.
        BranchTargets "branch-targets",
        /// The code runs with a second stack of return addresses: SHSTK on x86-64, and GCS on AArch64.
        ShadowStack "shadow-stack",
        /// On AArch64, a return address is signed while it is on the stack.
        SignedReturns "signed-returns",
        /// The same, even where it stays in its register.
        AllSignedReturns "all-signed-returns",
    }
}

impl SymbolTable {
    pub fn harden(&mut self, hardening: Hardening) {
        if !self.is_hardened(hardening) {
            self.hardening.push(hardening);
        }
    }

    #[inline]
    pub fn is_hardened(&self, hardening: Hardening) -> bool {
        self.hardening.contains(&hardening)
    }

    pub fn signs_returns(&self) -> bool {
        self.is_hardened(Hardening::SignedReturns) || self.is_hardened(Hardening::AllSignedReturns)
    }
}

impl Function {
    /// Fails if the function does what its module's hardening would stop.
    pub fn check_hardening(&self, symbols: &SymbolTable) -> Result<()> {
        if self.frame.stack_maps && symbols.signs_returns() {
            return Err(Error::unsupported("stack maps are not supported yet with signed return addresses"));
        }
        let jump = self.all_insts().find(|&inst| matches!(self.opcode(inst), op::G_SETJMP | op::G_LONGJMP));
        let guard = [Hardening::BranchTargets, Hardening::ShadowStack]
            .into_iter()
            .find(|&own| symbols.is_hardened(own));
        match jump.zip(guard) {
            Some((inst, guard)) => {
                let message =
                    format!("{} is not supported yet with '{}'", self.desc(inst).name, guard.name());
                Err(Error::unsupported(message).or_at(inst))
            }
            None => Ok(()),
        }
    }

    /// Whether its module's hardening changes more of a generic function than its prologue, epilogues and switches.
    pub fn has_hardened_body(&self, symbols: &SymbolTable) -> bool {
        let marks = symbols.is_hardened(Hardening::BranchTargets);
        let has_label = || self.layout.iter().any(|&block| self.blocks[block].label.is_some());
        marks && (self.frame.exposes_returns_twice || has_label())
            || self.all_insts().any(|inst| match self.opcode(inst) {
                op::UNWIND => marks,
                op::G_CALL => {
                    let is_twice = |to: &crate::Operand| matches!(to, crate::Operand::Symbol(to) if symbols[to.symbol].may_return_twice());
                    marks && (self.flags(inst).contains(InstFlags::MUST_TAIL) || is_twice(&self.call(inst).0))
                }
                op::G_RETURN_ADDRESS => symbols.signs_returns(),
                _ => false,
            })
    }
}
