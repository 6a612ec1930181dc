//! gdb's JIT interface: a list of object files in memory, and a function on which the debugger has a breakpoint.

use crate::lock;
use std::ptr::null_mut;
use std::sync::Mutex;

#[repr(C)]
struct Descriptor {
    version: u32,
    action: u32,
    relevant: *mut Entry,
    first: *mut Entry,
}

#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    object: *const u8,
    size: u64,
}

cfg_select! {
    any(target_arch = "x86_64", target_arch = "aarch64") => {
        // Both symbols are weak, so that a program can link another JIT that defines them. The two then share one list.
        std::arch::global_asm!(
            ".ifndef __jit_debug_descriptor",
            ".pushsection .text.__jit_debug_register_code, \"ax\", @progbits",
            ".weak __jit_debug_register_code",
            ".type __jit_debug_register_code, @function",
            ".balign 4",
            "__jit_debug_register_code: ret",
            ".size __jit_debug_register_code, . - __jit_debug_register_code",
            ".popsection",
            ".pushsection .data.__jit_debug_descriptor, \"aw\", @progbits",
            ".weak __jit_debug_descriptor",
            ".type __jit_debug_descriptor, @object",
            ".balign 8",
            // The version is 1 from the start, since the debugger may look before any code has run.
            "__jit_debug_descriptor: .long 1, 0; .quad 0, 0",
            ".size __jit_debug_descriptor, 24",
            ".popsection",
            ".endif",
        );

        unsafe extern "C" {
            static mut __jit_debug_descriptor: Descriptor;
            fn __jit_debug_register_code();
        }
    }
    // A machine that is not a host registers nothing, but must link.
    _ => {
        #[allow(non_upper_case_globals)]
        static mut __jit_debug_descriptor: Descriptor =
            Descriptor { version: 1, action: NO_ACTION, relevant: null_mut(), first: null_mut() };

        fn __jit_debug_register_code() {}
    }
}

const NO_ACTION: u32 = 0;
const REGISTER: u32 = 1;
const UNREGISTER: u32 = 2;

static LIST: Mutex<()> = Mutex::new(());

/// An object file that the debugger knows until this is dropped.
pub(crate) struct Registration {
    entry: *mut Entry,
    _object: Vec<u8>,
}

// SAFETY: the entry is touched only under the lock.
unsafe impl Send for Registration {}
unsafe impl Sync for Registration {}

/// # Safety
/// The caller holds the lock.
unsafe fn notify(action: u32, entry: *mut Entry) {
    // SAFETY: as above.
    unsafe {
        __jit_debug_descriptor.action = action;
        __jit_debug_descriptor.relevant = entry;
        __jit_debug_register_code();
        __jit_debug_descriptor.action = NO_ACTION;
        __jit_debug_descriptor.relevant = null_mut();
    }
}

impl Registration {
    /// The sections of `object` have the addresses at which they were loaded.
    pub fn new(object: Vec<u8>) -> Registration {
        let size = object.len() as u64;
        let entry = Entry { next: null_mut(), previous: null_mut(), object: object.as_ptr(), size };
        let entry = Box::into_raw(Box::new(entry));
        let _list = lock(&LIST);
        // SAFETY: every entry in the list is alive, and the lock is held.
        unsafe {
            (*entry).next = __jit_debug_descriptor.first;
            __jit_debug_descriptor.first = entry;
            if let Some(next) = (*entry).next.as_mut() {
                next.previous = entry;
            }
            notify(REGISTER, entry);
        }
        Registration { entry, _object: object }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let _list = lock(&LIST);
        // SAFETY: as in `new`, which made the entry with a `Box`.
        unsafe {
            let Entry { next, previous, .. } = *self.entry;
            if let Some(next) = next.as_mut() {
                next.previous = previous;
            }
            match previous.as_mut() {
                Some(previous) => previous.next = next,
                None => __jit_debug_descriptor.first = next,
            }
            notify(UNREGISTER, self.entry);
            drop(Box::from_raw(self.entry));
        }
    }
}
