//! What running code needs in the REPL: a copying collector, and a way back from a fault. `runtime.c` does the same
//! for a linked program.

#![allow(unsafe_code)]

use super::syntax::{Pos, Result};
use mirlin::{CodeTables, Jit, Trap};
use std::cell::RefCell;
use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::null_mut;
use std::sync::OnceLock;

/// The runtime's one function.
pub const ALLOCATE: &str = "pebble_allocate";

/// The trap codes.
pub enum Fault {
    ByZero,
    Overflow,
    Nil,
}

/// By trap code.
const MESSAGES: [&str; 3] = ["division by zero", "the quotient is too large", "nil has no fields"];

/// The bytes that may be allocated after a collection, beyond as many as survived it.
const SLACK: usize = 1 << 20;

static TABLES: OnceLock<CodeTables> = OnceLock::new();

thread_local! {
    static HEAP: RefCell<Heap> = RefCell::default();
}

/// The start of an object. Its references follow, and then its other fields.
#[repr(C)]
struct Header {
    moved: *mut Header,
    /// A multiple of 8.
    size: u32,
    references: u32,
}

#[derive(Default)]
struct Heap {
    space: Vec<u64>,
    /// In bytes.
    used: usize,
    /// How far `used` may grow before a collection.
    limit: usize,
}

impl Heap {
    fn at(&mut self, offset: usize) -> *mut Header {
        self.space.as_mut_ptr().wrapping_byte_add(offset).cast()
    }

    fn take(&mut self, size: u32) -> *mut Header {
        self.used += size as usize;
        self.at(self.used - size as usize)
    }

    /// Copies an object here unless that has been done, and points the reference at the copy.
    unsafe fn forward(&mut self, reference: *mut *mut Header) {
        // SAFETY: a reference is null or points to a whole object, and there is room for them all.
        unsafe {
            let old = *reference;
            if old.is_null() {
                return;
            }
            if (*old).moved.is_null() {
                let new = self.take((*old).size);
                new.cast::<u8>().copy_from(old.cast(), (*old).size as usize);
                (*old).moved = new;
            }
            *reference = (*old).moved;
        }
    }

    /// Cheney's algorithm: copies what the frames refer to, and then what the copies do. Leaves `wanted` bytes free.
    unsafe fn collect(&mut self, frame: *const u8, wanted: usize) {
        let room = |live: usize| 2 * live + wanted + SLACK;
        let (mut new, mut scanned) = (Heap { space: vec![0; room(self.used) / 8], ..Heap::default() }, 0);
        // SAFETY: the frame is a running one, and the roots and the objects hold only references.
        unsafe {
            TABLES.wait().visit_roots(frame, |root| new.forward(root.cast()));
            while scanned < new.used {
                let object = new.at(scanned);
                let references = object.add(1).cast::<*mut Header>();
                (0..(*object).references as usize).for_each(|index| new.forward(references.add(index)));
                scanned += (*object).size as usize;
            }
        }
        new.limit = if std::env::var_os("PEBBLE_STRESS").is_some() { 0 } else { room(new.used) };
        // A reference that was missed then shows at once.
        self.space[..self.used / 8].fill(0);
        *self = new;
    }
}

unsafe extern "C" fn allocate(frame: *const u8, size: u32, references: u32) -> *mut Header {
    // SAFETY: only `pebble.new` calls this, with its own frame.
    HEAP.with_borrow_mut(|heap| unsafe {
        if heap.used + size as usize > heap.limit {
            heap.collect(frame, size as usize);
        }
        let object = heap.take(size);
        object.write(Header { moved: null_mut(), size, references });
        object
    })
}

/// Unwinds from a trap to [`catch`]. Any other fault happens again when this returns, and then ends the process.
extern "C-unwind" fn on_fault(signal: c_int, _: *mut libc::siginfo_t, context: &libc::ucontext_t) {
    #[cfg(target_arch = "x86_64")]
    let address = context.uc_mcontext.gregs[libc::REG_RIP as usize] as u64;
    #[cfg(target_arch = "aarch64")]
    let address = context.uc_mcontext.pc;
    if let Some(trap) = TABLES.wait().trap(address) {
        resume_unwind(Box::new(trap));
    }
    // SAFETY: the default action needs nothing.
    unsafe { libc::signal(signal, libc::SIG_DFL) };
}

/// Serves the process's one JIT.
pub fn install(jit: &mut Jit) {
    TABLES.get_or_init(|| jit.tables());
    jit.define_symbol(ALLOCATE, allocate as *const u8);
    // SAFETY: the handler has the signature that the flags ask for.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_fault as *const () as usize;
        // Unwinding from a handler would not unblock its signal.
        action.sa_flags = libc::SA_SIGINFO | libc::SA_NODEFER;
        for signal in [libc::SIGSEGV, libc::SIGILL, libc::SIGTRAP] {
            libc::sigaction(signal, &action, null_mut());
        }
    }
}

/// Runs compiled code, and makes an error of its trap.
pub fn catch(code: impl FnOnce()) -> Result<()> {
    catch_unwind(AssertUnwindSafe(code)).map_err(|payload| {
        let trap = payload.downcast::<Trap>().unwrap_or_else(|other| resume_unwind(other));
        Pos { line: trap.location, column: 0 }.error(MESSAGES[usize::from(trap.code)])
    })
}
