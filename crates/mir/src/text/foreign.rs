//! Instructions in LLVM's own files that have no opcode here, because others already say the same.

use super::scanner::Scanner;
use crate::op::*;
use crate::{Emit, Error, Function, IntPredicate, Opcode, Operand, Position, Result, operands};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Foreign {
    /// This opcode, less any further operands, which are hints.
    Synonym(Opcode),
    /// A hint, or something that does nothing on any of our targets.
    Nothing,
    ExchangeWithSuccess,
    CopyVaList,
}

impl Foreign {
    /// Reads the opcode, if it is one of these, and for an intrinsic its name.
    pub fn parse(scanner: &mut Scanner<'_>) -> Result<Option<Foreign>> {
        let named = scanner
            .rest()
            .strip_prefix("G_INTRINSIC")
            .and_then(|rest| rest.trim_start().strip_prefix("intrinsic(@"));
        if named.and_then(|rest| scanner.isa.find_intrinsic(rest.split_once(')')?.0)).is_some() {
            return Ok(None);
        }
        if scanner.eat_word("G_INTRINSIC") || scanner.eat_word("G_INTRINSIC_W_SIDE_EFFECTS") {
            return Foreign::intrinsic(scanner).map(Some);
        }
        Ok(scanner.try_word(|word| match word {
            "G_BLOCK_ADDR" => Some(Foreign::Synonym(G_GLOBAL_VALUE)),
            "G_ASSERT_ZEXT" | "G_ASSERT_SEXT" | "G_ASSERT_ALIGN" | "G_CONSTANT_FOLD_BARRIER" => {
                Some(Foreign::Synonym(COPY))
            }
            "G_UBSANTRAP" => Some(Foreign::Synonym(G_TRAP)),
            "FAKE_USE" => Some(Foreign::Nothing),
            "G_ATOMIC_CMPXCHG_WITH_SUCCESS" => Some(Foreign::ExchangeWithSuccess),
            _ => None,
        }))
    }

    fn intrinsic(scanner: &mut Scanner<'_>) -> Result<Foreign> {
        scanner.expect("intrinsic(@")?;
        let foreign = match scanner.peek_word() {
            "llvm.threadlocal.address" => Foreign::Synonym(COPY),
            "llvm.va_copy" => Foreign::CopyVaList,
            "llvm.va_end" | "llvm.assume" | "llvm.donothing" => Foreign::Nothing,
            name => return Err(Error::unsupported(format!("the intrinsic '{name}' is not supported yet"))),
        };
        scanner.try_word(Some);
        scanner.expect(")")?;
        scanner.eat(",");
        Ok(foreign)
    }

    /// Inserts what it stands for. The first `defs` operands are its results.
    pub fn insert(self, func: &mut Function, at: Position, defs: usize, operands: &[Operand]) -> Result<()> {
        match (self, operands) {
            (Foreign::Synonym(opcode), _) => {
                let kept = func.isa.desc(opcode).slots.len().max(defs).min(operands.len());
                func.insert_with_defs(at, opcode, defs, &operands[..kept]);
            }
            (Foreign::Nothing, _) if defs == 0 => {}
            (Foreign::ExchangeWithSuccess, &[old, succeeded, pointer, expected, new, access])
                if defs == 2 =>
            {
                func.insert(at, G_ATOMIC_CMPXCHG, &[old, pointer, expected, new, access]);
                func.insert(at, G_ICMP, operands![succeeded, IntPredicate::Eq, old, expected]);
            }
            (Foreign::CopyVaList, &[Operand::Reg(to), Operand::Reg(from), ..]) if defs == 0 => {
                func.cursor(at).copy_va_list(to, from)
            }
            _ => return Err(Error::new("these are not the operands of this instruction")),
        }
        Ok(())
    }
}
