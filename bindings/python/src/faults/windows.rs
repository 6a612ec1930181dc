//! Faults as structured exceptions, on x86-64.
//!
//! The C library's `longjmp` would unwind, which needs stack and must not leave a vectored handler. So the handler has the
//! thread go on in a jump that only restores registers.

use super::{CURRENT, Fault};
use std::arch::naked_asm;
use std::ffi::{c_int, c_void};
use std::sync::Once;
use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::System::Diagnostics::Debug::{
    AddVectoredExceptionHandler, EXCEPTION_CONTINUE_EXECUTION, EXCEPTION_CONTINUE_SEARCH, EXCEPTION_POINTERS,
    RtlPcToFileHeader,
};

const STACK_OVERFLOW: &str = "a stack overflow (EXCEPTION_STACK_OVERFLOW)";
const EXCEPTIONS: [(NTSTATUS, &str); 7] = [
    (EXCEPTION_ACCESS_VIOLATION, "an access to memory that is not there (EXCEPTION_ACCESS_VIOLATION)"),
    (EXCEPTION_IN_PAGE_ERROR, "an access to memory that is not there (EXCEPTION_IN_PAGE_ERROR)"),
    (EXCEPTION_STACK_OVERFLOW, STACK_OVERFLOW),
    (EXCEPTION_INT_DIVIDE_BY_ZERO, "an integer division that has no result (EXCEPTION_INT_DIVIDE_BY_ZERO)"),
    (EXCEPTION_INT_OVERFLOW, "an integer division that has no result (EXCEPTION_INT_OVERFLOW)"),
    (
        EXCEPTION_ILLEGAL_INSTRUCTION,
        "a trap, or code that was said to be unreachable (EXCEPTION_ILLEGAL_INSTRUCTION)",
    ),
    (EXCEPTION_BREAKPOINT, "a trap, or code that was said to be unreachable (EXCEPTION_BREAKPOINT)"),
];

#[unsafe(naked)]
pub unsafe extern "C" fn set_jump(buffer: *mut c_void) -> c_int {
    naked_asm!(
        r".irp n, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15; movups [rcx], xmm\n; add rcx, 16; .endr",
        "mov rdx, [rsp]",
        r".irp reg, rdx, rbx, rbp, rsi, rdi, r12, r13, r14, r15, rsp; mov [rcx], \reg; add rcx, 8; .endr",
        "xor eax, eax",
        "ret",
    )
}

#[unsafe(naked)]
unsafe extern "C" fn long_jump(buffer: *mut c_void) -> ! {
    naked_asm!(
        r".irp n, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15; movups xmm\n, [rcx]; add rcx, 16; .endr",
        r".irp reg, rdx, rbx, rbp, rsi, rdi, r12, r13, r14, r15, rsp; mov \reg, [rcx]; add rcx, 8; .endr",
        "add rsp, 8",
        "mov eax, 1",
        "jmp rdx",
    )
}

unsafe extern "system" fn handle(exception: *mut EXCEPTION_POINTERS) -> i32 {
    // SAFETY: the system gives these, and a call that is current has its thunk on this stack.
    unsafe {
        let record = &*(*exception).ExceptionRecord;
        let Some(&(_, cause)) = EXCEPTIONS.iter().find(|known| known.0 == record.ExceptionCode) else {
            return EXCEPTION_CONTINUE_SEARCH;
        };
        let is_in_library = !RtlPcToFileHeader(record.ExceptionAddress, &mut std::ptr::null_mut()).is_null();
        if is_in_library || CURRENT.get().is_null() {
            return EXCEPTION_CONTINUE_SEARCH;
        }
        let call = CURRENT.get();
        (*call).fault = Fault { cause, address: record.ExceptionAddress.addr() as u64 };
        let registers = &mut *(*exception).ContextRecord;
        registers.Rcx = (&raw mut (*call).buffer).expose_provenance() as u64;
        registers.Rip = long_jump as *const () as u64;
        EXCEPTION_CONTINUE_EXECUTION
    }
}

/// Readies this thread for a call.
pub fn prepare() {
    static INSTALL: Once = Once::new();
    // SAFETY: Python never unloads an extension.
    INSTALL.call_once(|| _ = unsafe { AddVectoredExceptionHandler(1, Some(handle)) });
}

/// An overflow uses up the stack's guard page, and without that the next would end the process.
pub(super) fn recover(fault: Fault) {
    unsafe extern "C" {
        safe fn _resetstkoflw() -> c_int;
    }
    if fault.cause == STACK_OVERFLOW {
        _resetstkoflw();
    }
}
