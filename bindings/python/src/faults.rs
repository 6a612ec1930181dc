//! A trap or a fault in compiled code ends its call with an error, instead of ending Python.
//!
//! The handlers act only on a thread that is in a call, and only if the instruction is in no library. They pass every other
//! signal on.

use crate::operators::DIVISION_BY_ZERO;
use crate::thunks::{Slot, Thunk};
use libc::{c_int, c_void, siginfo_t};
use mirlin::{CodeTables, Error, ErrorKind, Jit, Result};
use std::cell::Cell;
use std::mem::{MaybeUninit, zeroed};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

const SIGNALS: [(c_int, &str); 5] = [
    (libc::SIGSEGV, "an access to memory that is not there, or a stack overflow (SIGSEGV)"),
    (libc::SIGBUS, "an access to memory that is not there (SIGBUS)"),
    (libc::SIGFPE, "an integer division that has no result (SIGFPE)"),
    (libc::SIGILL, "a trap, or code that was said to be unreachable (SIGILL)"),
    (libc::SIGTRAP, "a trap, or code that was said to be unreachable (SIGTRAP)"),
];
const HANDLER_STACK_SIZE: usize = 1 << 16;

static PREVIOUS: OnceLock<[libc::sigaction; SIGNALS.len()]> = OnceLock::new();

struct Call {
    /// More than any `jmp_buf` needs.
    buffer: MaybeUninit<[u128; 32]>,
    /// The signal's place in the table, and the address of the instruction.
    fault: (usize, u64),
}

/// Where the handler runs after a stack overflow, on a thread that has no such place of its own.
struct HandlerStack(Option<Box<[MaybeUninit<u8>]>>);

thread_local! {
    static CURRENT: Cell<*mut Call> = const { Cell::new(null_mut()) };
    static HANDLER_STACK: HandlerStack = HandlerStack::new();
}

unsafe extern "C" {
    fn _longjmp(buffer: *mut c_void, value: c_int) -> !;
}

fn handler_stack() -> libc::stack_t {
    // SAFETY: this only asks.
    unsafe {
        let mut current = zeroed();
        libc::sigaltstack(null(), &mut current);
        current
    }
}

impl HandlerStack {
    fn new() -> HandlerStack {
        if handler_stack().ss_flags & libc::SS_DISABLE == 0 {
            return HandlerStack(None);
        }
        let mut memory = Box::new_uninit_slice(HANDLER_STACK_SIZE);
        let stack = libc::stack_t { ss_sp: memory.as_mut_ptr().cast(), ss_flags: 0, ss_size: memory.len() };
        // SAFETY: it is taken back before the memory goes.
        unsafe { libc::sigaltstack(&stack, null_mut()) };
        HandlerStack(Some(memory))
    }
}

impl Drop for HandlerStack {
    fn drop(&mut self) {
        let current = handler_stack();
        if self.0.as_ref().is_some_and(|memory| memory.as_ptr().addr() == current.ss_sp.addr()) {
            // SAFETY: the thread is not on it.
            unsafe {
                libc::sigaltstack(&libc::stack_t { ss_flags: libc::SS_DISABLE, ..current }, null_mut())
            };
        }
    }
}

unsafe extern "C" fn handle(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    let index = SIGNALS.iter().position(|known| known.0 == signal).unwrap_or_default();
    // SAFETY: the system gives these, and a call that is current has its thunk on this stack.
    unsafe {
        let registers = &(*context.cast::<libc::ucontext_t>()).uc_mcontext;
        #[cfg(target_arch = "x86_64")]
        let address = registers.gregs[libc::REG_RIP as usize] as u64;
        #[cfg(target_arch = "aarch64")]
        let address = registers.pc;
        let is_fault = (*info).si_code > 0;
        let call = CURRENT.get();
        if is_fault
            && !call.is_null()
            && libc::dladdr(std::ptr::without_provenance(address as usize), &mut zeroed()) == 0
        {
            (*call).fault = (index, address);
            _longjmp((*call).buffer.as_mut_ptr().cast(), 1);
        }
        let previous = PREVIOUS.get().map_or(zeroed(), |previous| previous[index]);
        match previous.sa_sigaction {
            libc::SIG_IGN if !is_fault => {}
            libc::SIG_DFL | libc::SIG_IGN => {
                libc::signal(signal, libc::SIG_DFL);
                libc::raise(signal);
            }
            // One that takes only the signal ignores the rest.
            other => std::mem::transmute::<usize, unsafe extern "C" fn(c_int, *mut siginfo_t, *mut c_void)>(
                other,
            )(signal, info, context),
        }
    }
}

fn install() -> [libc::sigaction; SIGNALS.len()] {
    // SAFETY: zeros are an action with no mask. Nothing is blocked in the handler, so nothing is after its jump.
    SIGNALS.map(|(signal, _)| unsafe {
        let mut action: libc::sigaction = zeroed();
        let mut previous = zeroed();
        action.sa_sigaction = handle as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_NODEFER;
        libc::sigaction(signal, &action, &mut previous);
        previous
    })
}

/// # Safety
/// The thunk is for the callee's signature, and the slots are those that it takes.
pub unsafe fn call(thunk: Thunk, callee: usize, slots: &mut [Slot], tables: &CodeTables) -> Result<()> {
    PREVIOUS.get_or_init(install);
    _ = HANDLER_STACK.try_with(|_| ());
    let mut own = Call { buffer: MaybeUninit::uninit(), fault: (0, 0) };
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
    let (index, address) = own.fault;
    let trap = tables.trap(address);
    let cause = match trap {
        Some(trap) if trap.code == DIVISION_BY_ZERO => {
            format!("trap {DIVISION_BY_ZERO}, the code of a division by zero")
        }
        Some(trap) => format!("trap {} at location {}", trap.code, trap.location),
        None => SIGNALS[index].1.to_owned(),
    };
    Err(Error::new(format!("the call was stopped by {cause}")).or_kind(ErrorKind::Run).with_trap(trap))
}
