//! Legal generic MIR in; target instructions on virtual registers out.
//!
//! | File | Job |
//! |---|---|
//! | `banks` | Chooses a register file for each value |
//! | `selector/` | The bottom-up walk, and the questions that patterns ask before they fold |
//! | `patterns` | The notation in which a target writes its rules |
//! | `hoisted` | The constants that are made once for several uses |
//! | `phis` | The constants that PHIs take |
//! | `sinking` | The values that are made later than the input has them |
//! | `salvage` | Debug information for the values that get no register |
//! | `common`, `lanes` | The patterns that targets share, for scalars and for vectors |

mod banks;
pub mod common;
mod hoisted;
pub mod lanes;
pub mod patterns;
mod phis;
mod salvage;
mod selector;
mod sinking;

pub use banks::select_banks;
pub use selector::{Patterns, Selector, select_instructions};

use mirlin_mir::{Bank, Error, Features, Function, Operand, Reg, Result, op};
use mirlin_target::Context;

/// Needs a selected function. Records what allocation must know before it starts: whether the body moves the
/// stack pointer, and so needs a register set aside as the frame pointer.
pub fn finalize(func: &mut Function, cx: &Context<'_>) -> Result<()> {
    let stack_pointer = Operand::Phys(cx.target.abi.stack_pointer);
    let moves_stack = |inst| func.opcode(inst) == op::COPY && func.operand(inst, 0) == stack_pointer;
    func.frame.dynamic = func.frame.dynamic || func.all_insts().any(moves_stack);
    if !func.is_restricted_to(Features::SOFT_FLOAT) {
        return Ok(());
    }
    let is_float =
        |reg: Reg| func.regs[reg].class.is_some_and(|class| func.isa.class(class).bank == Bank::Fpr);
    match func.all_insts().find(|&inst| func.defs(inst).iter().filter_map(|def| def.reg()).any(is_float)) {
        Some(inst) => {
            Err(Error::unsupported("this needs a vector register, and the code is to have none").or_at(inst))
        }
        None => Ok(()),
    }
}
