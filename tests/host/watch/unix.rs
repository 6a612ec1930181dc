//! On Linux and macOS, by functions that stand before the C library's.

use super::{DENIES_CODE, EXECUTE, REQUESTS};
use std::ffi::{CStr, c_char, c_int, c_void};
use std::io::Write;
use std::os::fd::AsRawFd;

pub fn start() {}

/// Counts a request, and returns the C library's function that serves it.
fn note<F>(rights: c_int, name: &CStr) -> F {
    REQUESTS.with_borrow_mut(|counts| counts[rights as usize & 7] += 1);
    original(name)
}

fn original<F>(name: &CStr) -> F {
    unsafe extern "C" {
        fn dlsym(library: isize, name: *const c_char) -> *const c_void;
    }
    const RTLD_NEXT: isize = -1;
    unsafe { std::mem::transmute_copy(&dlsym(RTLD_NEXT, name.as_ptr())) }
}

// These take the place of the library's in this whole program, so that even a passing state is seen.
#[unsafe(no_mangle)]
extern "C" fn mmap(at: usize, size: usize, rights: c_int, flags: c_int, file: c_int, offset: i64) -> usize {
    type Map = extern "C" fn(usize, usize, c_int, c_int, c_int, i64) -> usize;
    note::<Map>(rights, c"mmap")(at, size, rights, flags, file, offset)
}

#[unsafe(no_mangle)]
extern "C" fn mprotect(at: usize, size: usize, rights: c_int) -> c_int {
    if rights as usize & EXECUTE != 0 && DENIES_CODE.take() {
        return -1;
    }
    note::<extern "C" fn(usize, usize, c_int) -> c_int>(rights, c"mprotect")(at, size, rights)
}

#[cfg(target_os = "linux")]
#[unsafe(no_mangle)]
extern "C" fn pwrite64(file: c_int, bytes: usize, size: usize, offset: i64) -> isize {
    let file = if DENIES_CODE.take() { -1 } else { file };
    original::<extern "C" fn(c_int, usize, usize, i64) -> isize>(c"pwrite64")(file, bytes, size, offset)
}

/// The addresses and the rights of each mapping. qemu lists those of its guest, and macOS has no such list.
pub fn mappings() -> Vec<(std::ops::Range<usize>, String)> {
    let parse = |line: &str| {
        let fields: Vec<_> = line.split(['-', ' ']).collect();
        let [start, end] = [0, 1].map(|index| usize::from_str_radix(fields[index], 16).unwrap());
        (start..end, line.split(' ').nth(1).unwrap().to_owned())
    };
    std::fs::read_to_string("/proc/self/maps").unwrap_or_default().lines().map(parse).collect()
}

/// Whether the kernel will write the byte's own value there for this thread.
pub fn is_writable(address: *const u8) -> bool {
    let (from, mut to) = std::io::pipe().unwrap();
    to.write_all(&[unsafe { *address }]).unwrap();
    unsafe { libc::read(from.as_raw_fd(), address.cast_mut().cast(), 1) == 1 }
}
