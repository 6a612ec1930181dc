//! The stack protector.

use mirlin_mir::{Error, Function, Protector, Result};
use mirlin_target::Context;

pub fn protect_stack(func: &mut Function, _: &Context<'_>) -> Result<()> {
    match func.frame.protector {
        Protector::None => Ok(()),
        _ => Err(Error::new("the stack protector is not supported yet")),
    }
}
