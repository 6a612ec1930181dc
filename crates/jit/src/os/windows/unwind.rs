//! Function tables, which serve exceptions, panics, `longjmp` and backtraces.

use crate::arch;
use crate::load::Plan;
use crate::os::is_of_cpp;
use mirlin_emit::Role;
use mirlin_mir::{Error, Result};
use std::ffi::c_int;
use windows_sys::Win32::System::Diagnostics::Debug::{
    EXCEPTION_RECORD, RtlAddFunctionTable, RtlDeleteFunctionTable,
};
use windows_sys::Win32::System::Kernel::{
    EXCEPTION_DISPOSITION, ExceptionContinueExecution, ExceptionContinueSearch,
};

/// A `RUNTIME_FUNCTION`: the start and the end of some code, and its unwind information, all from the image's base.
type Entry = [u32; 3];

/// A table that the system knows until this is dropped.
pub(crate) struct FrameRegistration(Vec<Entry>);

pub(crate) fn register_frames(plan: &Plan<'_>, staged: &[u8]) -> Result<Option<FrameRegistration>> {
    let mut entries = Vec::<Entry>::new();
    for (section, _, start) in plan.loaded().filter(|loaded| loaded.0.key.role == Role::Unwind) {
        let words = staged[start..][..section.size() as usize].as_chunks().0;
        entries.extend(words.as_chunks().0.iter().map(|entry| entry.map(u32::from_le_bytes)));
    }
    if entries.is_empty() {
        return Ok(None);
    }
    // The system searches by halves, and each section of code has its own part of the table.
    entries.sort_unstable();
    // SAFETY: the entries stay where they are until they are taken back.
    if !unsafe { RtlAddFunctionTable(entries.as_ptr().cast(), entries.len() as u32, plan.layout.base() as _) }
    {
        return Err(Error::system("a function table cannot be registered"));
    }
    Ok(Some(FrameRegistration(entries)))
}

impl Drop for FrameRegistration {
    fn drop(&mut self) {
        // SAFETY: it was registered.
        unsafe { RtlDeleteFunctionTable(self.0.as_ptr().cast()) };
    }
}

/// Calls a constructor, a destructor or `main`, as the C library would. C lets a function ignore its arguments.
///
/// # Safety
/// The function runs with all the rights of this process.
pub(crate) unsafe fn call(function: u64, [first, second, third]: [u64; 3]) -> c_int {
    // SAFETY: as above.
    unsafe { arch::call_outermost(first, second, third, function) }
}

/// The handler of [`arch::call_outermost`]. Rust's frames would abort on a C++ exception. So, like MinGW's outermost
/// handler, this makes the call that raised one return, which tells gcc's runtime that nothing catches it.
#[allow(dead_code, reason = "a machine that is not a host runs nothing")]
pub(crate) extern "system" fn personality(record: &EXCEPTION_RECORD) -> EXCEPTION_DISPOSITION {
    const GCC_THROW: i32 = 0x2047_4343;
    let exception = std::ptr::with_exposed_provenance::<u64>(record.ExceptionInformation[0]);
    // SAFETY: such a record points to the exception, which begins with its class.
    if record.ExceptionCode == GCC_THROW && is_of_cpp(unsafe { *exception }) {
        return ExceptionContinueExecution;
    }
    ExceptionContinueSearch
}
