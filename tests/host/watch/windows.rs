//! On Windows, by this program's table of imports.

use super::{DENIES_CODE, EXECUTE, REQUESTS, WRITE};
use std::ops::Range;
use std::sync::OnceLock;
use windows_sys::Win32::System::Memory::*;

type Allocate = extern "system" fn(usize, usize, u32, u32) -> usize;
type Protect = extern "system" fn(usize, usize, u32, &mut u32) -> i32;

unsafe extern "C" {
    static mut __imp_VirtualAlloc: Allocate;
    static mut __imp_VirtualProtect: Protect;
}

static ORIGINALS: OnceLock<(Allocate, Protect)> = OnceLock::new();

fn rights(access: u32) -> usize {
    match access & 0xff {
        PAGE_READWRITE | PAGE_WRITECOPY => WRITE,
        PAGE_EXECUTE | PAGE_EXECUTE_READ => EXECUTE,
        PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY => WRITE | EXECUTE,
        _ => 0,
    }
}

fn note(access: u32) {
    _ = REQUESTS.try_with(|counts| counts.borrow_mut()[rights(access)] += 1);
}

extern "system" fn allocate(at: usize, size: usize, kind: u32, access: u32) -> usize {
    note(access);
    ORIGINALS.wait().0(at, size, kind, access)
}

extern "system" fn protect(at: usize, size: usize, access: u32, old: &mut u32) -> i32 {
    if rights(access) & EXECUTE != 0 && DENIES_CODE.take() {
        return 0;
    }
    note(access);
    ORIGINALS.wait().1(at, size, access, old)
}

unsafe fn replace<F>(import: *mut F, new: F) -> F {
    unsafe {
        assert_ne!(VirtualProtect(import.cast(), size_of::<F>(), PAGE_READWRITE, &mut 0), 0);
        import.replace(new)
    }
}

pub fn start() {
    ORIGINALS.get_or_init(|| unsafe {
        (replace(&raw mut __imp_VirtualAlloc, allocate), replace(&raw mut __imp_VirtualProtect, protect))
    });
}

fn region(address: usize) -> Option<MEMORY_BASIC_INFORMATION> {
    let mut facts = MEMORY_BASIC_INFORMATION::default();
    (unsafe { VirtualQuery(address as _, &mut facts, size_of_val(&facts)) } != 0).then_some(facts)
}

/// The addresses of each region that is in use, and an `r` for its rights.
pub fn mappings() -> Vec<(Range<usize>, String)> {
    let range = |facts: &MEMORY_BASIC_INFORMATION| {
        facts.BaseAddress.addr()..facts.BaseAddress.addr() + facts.RegionSize
    };
    let all = std::iter::successors(region(0), |last| region(range(last).end));
    all.filter(|facts| facts.State == MEM_COMMIT).map(|facts| (range(&facts), "r".into())).collect()
}

pub fn is_writable(address: *const u8) -> bool {
    rights(region(address.addr()).unwrap().Protect) & WRITE != 0
}
