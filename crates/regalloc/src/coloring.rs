//! Takes out the lifetime markers.

use mirlin_mir::{Function, Result, op};
use mirlin_target::Context;

pub fn color_stack(func: &mut Function, _: &Context<'_>) -> Result<()> {
    let is_marker = |&inst: &_| matches!(func.opcode(inst), op::LIFETIME_START | op::LIFETIME_END);
    for marker in func.all_insts().filter(is_marker).collect::<Vec<_>>() {
        func.erase(marker);
    }
    Ok(())
}
