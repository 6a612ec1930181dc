//! A trap or a fault in compiled code ends its call with an error, instead of ending Python.
//!
//! The handlers act only on a thread that is in a call, and only if the instruction is in no library. They pass every other
//! fault on.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use system::set_jump;

use crate::operators::DIVISION_BY_ZERO;
use crate::thunks::{Slot, Thunk};
use mirlin::{CodeTables, Error, ErrorKind, Jit, Result};
use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ptr::null_mut;

#[derive(Clone, Copy, Default)]
struct Fault {
    cause: &'static str,
    /// That of the instruction.
    address: u64,
}

struct Call {
    /// More than any `jmp_buf` needs.
    buffer: MaybeUninit<[u128; 32]>,
    fault: Fault,
}

thread_local!(static CURRENT: Cell<*mut Call> = const { Cell::new(null_mut()) });

/// # Safety
/// The thunk is for the callee's signature, and the slots are those that it takes.
pub unsafe fn call(thunk: Thunk, callee: usize, slots: &mut [Slot], tables: &CodeTables) -> Result<()> {
    system::prepare();
    let mut own = Call { buffer: MaybeUninit::uninit(), fault: Fault::default() };
    let call = &raw mut own;
    let outer = CURRENT.replace(call);
    // SAFETY: the caller vouches for the arguments.
    let status = Error::contain("a call", || {
        Jit::catch(|| unsafe { thunk(callee, slots.as_mut_ptr(), (&raw mut (*call).buffer).cast()) })
    });
    CURRENT.set(outer);
    if status? == 0 {
        return Ok(());
    }
    system::recover(own.fault);
    let trap = tables.trap(own.fault.address);
    let cause = match trap {
        Some(trap) if trap.code == DIVISION_BY_ZERO => {
            format!("trap {DIVISION_BY_ZERO}, the code of a division by zero")
        }
        Some(trap) => format!("trap {} at location {}", trap.code, trap.location),
        None => own.fault.cause.to_owned(),
    };
    Err(Error::new(format!("the call was stopped by {cause}")).or_kind(ErrorKind::Run).with_trap(trap))
}
