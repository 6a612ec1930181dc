//! Pages, and the instruction cache.

use crate::memory::os_error;
use mirlin_mir::Result;
use windows_sys::Win32::System::Diagnostics::Debug::FlushInstructionCache;
use windows_sys::Win32::System::Memory::{
    MEM_COMMIT, MEM_RELEASE, MEM_RESERVE, PAGE_EXECUTE_READ, PAGE_PROTECTION_FLAGS, PAGE_READONLY,
    PAGE_READWRITE, VirtualAlloc, VirtualFree, VirtualProtect,
};
use windows_sys::Win32::System::SystemInformation::{GetSystemInfo, SYSTEM_INFO};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

pub(crate) fn page_size() -> u64 {
    let mut facts = SYSTEM_INFO::default();
    // SAFETY: it fills in what it is given.
    unsafe { GetSystemInfo(&mut facts) };
    facts.dwPageSize.into()
}

pub(crate) fn map(size: usize, _holds_code: bool) -> Result<*mut u8> {
    // SAFETY: new pages at an address of the system's choice disturb nothing.
    let start = unsafe { VirtualAlloc(std::ptr::null(), size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE) };
    if start.is_null() { Err(os_error("mapped")) } else { Ok(start.cast()) }
}

/// # Safety
/// It is the whole of a mapping that nothing uses.
pub(crate) unsafe fn unmap(start: *mut u8, _size: usize) {
    // SAFETY: as above. A release takes no size.
    unsafe { VirtualFree(start.cast(), 0, MEM_RELEASE) };
}

fn protect(pages: &mut [u8], access: PAGE_PROTECTION_FLAGS) -> Result<()> {
    // SAFETY: the pages are the caller's.
    match unsafe { VirtualProtect(pages.as_mut_ptr().cast(), pages.len(), access, &mut 0) } {
        0 => Err(os_error("protected")),
        _ => Ok(()),
    }
}

pub(crate) fn make_read_only(pages: &mut [u8]) -> Result<()> {
    protect(pages, PAGE_READONLY)
}

/// This also makes each address there a valid target for Control Flow Guard.
pub(crate) fn close_code(pages: &mut [u8]) -> Result<()> {
    protect(pages, PAGE_EXECUTE_READ)?;
    // SAFETY: the pages are mapped.
    unsafe { FlushInstructionCache(GetCurrentProcess(), pages.as_ptr().cast(), pages.len()) };
    Ok(())
}
