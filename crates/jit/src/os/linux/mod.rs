//! Linux with glibc and libgcc.
//!
//! | File | Job |
//! |---|---|
//! | `memory` | Pages of code, and the instruction cache |
//! | `pool`, `code_file`, `slots` | The memory that small modules share, and its table of frames |
//! | `pooled` | An image in that memory |
//! | `exits` | Exit handlers |
//! | `gdb`, `perf` | The debugger and the profiler |

mod code_file;
mod exits;
mod gdb;
mod memory;
mod perf;
mod pool;
mod pooled;
mod slots;

pub(crate) use exits::{SUBSTITUTES, at_exit, at_thread_exit, finalize};
pub(crate) use gdb::Registration as DebuggerRegistration;
pub(crate) use memory::{close_code, map};
pub(crate) use pool::Cells;
pub(crate) use pooled::Pooled;

use super::unix::{Library, find_among};
use crate::load::{Plan, Tools};
use mirlin_emit::write_loaded_elf;
use mirlin_mir::{Result, SymbolKind, SymbolTable, System};
use std::ffi::c_char;

pub(crate) const NAME: &str = "Linux";
pub(crate) const SYSTEM: System = System::Linux;
/// Whether the runtime libraries compute with floats of more than 64 bits.
pub(crate) const HAS_WIDE_FLOATS: bool = true;
pub(crate) const LISTS: &[&str] = &[];
pub(crate) const REFUSED: &[(&str, &str)] = &[];

/// Names the personality function by a 32-bit distance, and so through a local label, which no other library can interpose.
#[allow(unused_macros, reason = "a machine that is not a host has no assembly")]
macro_rules! personality_directive {
    () => {
        ".cfi_personality 0x1b, .Lmirlin_personality"
    };
}
#[allow(unused_imports, reason = "likewise")]
pub(crate) use personality_directive;

/// The address of a symbol in this process, in the C maths library, or in gcc's or C++'s runtime.
pub(crate) fn find_in_process(name: &str) -> Option<u64> {
    static LIBRARIES: [Library; 4] = [
        Library::new(c"libm.so.6"),
        Library::new(c"libgcc_s.so.1"),
        Library::new(c"libatomic.so.1"),
        Library::new(c"libstdc++.so.6"),
    ];
    // glibc links this into each program; its shared library does not export it.
    if name == "atexit" {
        return Some(libc::atexit as *const () as u64);
    }
    find_among(name, &LIBRARIES)
}

pub(crate) fn environment() -> *mut *mut c_char {
    unsafe extern "C" {
        static environ: *mut *mut c_char;
    }
    // SAFETY: it is only read.
    unsafe { environ }
}

/// What `__register_frame` is given of a table: libgcc takes it whole.
pub(super) fn registered_parts(table: &[u8]) -> impl Iterator<Item = *const u8> {
    std::iter::once(table.as_ptr())
}

pub(crate) fn tell_tools(
    tools: &Tools,
    plan: &Plan<'_>,
    symbols: &SymbolTable,
) -> Result<Option<DebuggerRegistration>> {
    let Plan { image, layout, .. } = plan;
    if tools.perf {
        let functions = symbols.iter().filter(|(_, data)| data.kind == SymbolKind::Function);
        perf::append(
            functions
                .filter_map(|(symbol, data)| Some((layout.code(image.places[symbol]?), data.name.as_str()))),
        )?;
    }
    if !tools.gdb {
        return Ok(None);
    }
    let object = write_loaded_elf(image, symbols, &|section| layout.section_address(section))?;
    Ok(Some(gdb::Registration::new(object.into_vec()?)))
}

pub(crate) mod thread_slot {
    use crate::os::unix::{KEY, KEY_ROUNDS, set_key};
    use std::cell::Cell;
    use std::ffi::c_void;

    pub const ROUNDS: u8 = KEY_ROUNDS;

    thread_local! {
        // It is quicker to read than the key, whose destructor runs later than one here would.
        static VALUE: Cell<*mut c_void> = const { Cell::new(std::ptr::null_mut()) };
    }

    pub fn exists() -> bool {
        KEY.is_some()
    }

    pub fn get() -> *mut c_void {
        VALUE.get()
    }

    pub fn set(value: *mut c_void) {
        VALUE.set(value);
        set_key(value);
    }
}
