//! What a host provides. This file stands in on the machines that are not hosts, where every load is refused.

use crate::stubs::STUB_SIZE;
use object::elf::RelocationType;

/// What triples call it.
pub const NAMES: &[&str] = &[];

/// Code that jumps to the address in the slot `distance` bytes after its start. It leaves the slot's own address
/// in a register that calls do not use.
pub fn stub(_distance: u32) -> [u8; STUB_SIZE] {
    [0; STUB_SIZE]
}

/// Entered from a stub. Calls [`crate::lazy::first_call`] with the slot, and jumps to its result with every
/// argument register, and the status of floating point, as they were.
pub extern "C" fn trampoline() {}

/// Calls `function` from a frame that tells the unwinder of no caller, and has the system's `personality`.
///
/// # Safety
/// The function runs with all the rights of this process.
pub unsafe extern "C" fn call_outermost(_first: u64, _second: u64, _third: u64, _function: u64) -> i32 {
    0
}

/// Each relocation that refers to a descriptor, and the plain one that takes its place, if it has a field.
pub const DESCRIPTOR_RELOCATIONS: &[(RelocationType, Option<RelocationType>)] = &[];

/// The function in a descriptor, where code calls that. It gives the distance from the thread pointer to the variable.
pub extern "C" fn thread_offset() {}
