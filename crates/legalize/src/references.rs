//! References that a moving collector must find.

use mirlin_mir::{Function, Result};

/// Needs SSA form. No opcode marks a reference, so every function is left as it is.
pub fn spill_references(_: &mut Function) -> Result<()> {
    Ok(())
}
