//! Faults as signals.

use super::{CURRENT, Fault};
use libc::{c_int, c_void, siginfo_t};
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

/// Where the handler runs after a stack overflow, on a thread that has no such place of its own.
struct HandlerStack(Option<Box<[MaybeUninit<u8>]>>);

thread_local! {
    static HANDLER_STACK: HandlerStack = HandlerStack::new();
}

// On macOS only the longer pair tells the kernel that the thread has left the handler's stack.
unsafe extern "C" {
    #[cfg_attr(target_os = "macos", link_name = "setjmp")]
    #[cfg_attr(not(target_os = "macos"), link_name = "_setjmp")]
    pub fn set_jump(buffer: *mut c_void) -> c_int;
    #[cfg_attr(target_os = "macos", link_name = "longjmp")]
    #[cfg_attr(not(target_os = "macos"), link_name = "_longjmp")]
    fn long_jump(buffer: *mut c_void, value: c_int) -> !;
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

fn instruction(context: &libc::ucontext_t) -> u64 {
    let registers = &context.uc_mcontext;
    // SAFETY, for macOS: the system gives a pointer to the registers.
    cfg_select! {
        all(target_os = "macos", target_arch = "x86_64") => { unsafe { (**registers).__ss.__rip } }
        target_os = "macos" => { unsafe { (**registers).__ss.__pc } }
        target_arch = "x86_64" => { registers.gregs[libc::REG_RIP as usize] as u64 }
        _ => { registers.pc }
    }
}

unsafe extern "C" fn handle(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    let index = SIGNALS.iter().position(|known| known.0 == signal).unwrap_or_default();
    // SAFETY: the system gives these, and a call that is current has its thunk on this stack.
    unsafe {
        let address = instruction(&*context.cast());
        // macOS gives a signal that was sent the same codes as a fault.
        let is_fault = cfg!(target_os = "macos") || (*info).si_code > 0;
        let call = CURRENT.get();
        if is_fault
            && !call.is_null()
            && libc::dladdr(std::ptr::without_provenance(address as usize), &mut zeroed()) == 0
        {
            (*call).fault = Fault { cause: SIGNALS[index].1, address };
            long_jump((*call).buffer.as_mut_ptr().cast(), 1);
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

/// Readies this thread for a call.
pub fn prepare() {
    PREVIOUS.get_or_init(install);
    _ = HANDLER_STACK.try_with(|_| ());
}

pub(super) fn recover(_fault: Fault) {}
