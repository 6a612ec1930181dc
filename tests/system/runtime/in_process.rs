//! What `driver.c` does, for the JIT. Each case runs in a child process, which a trap ends.

use super::*;
use std::ffi::{c_int, c_void};
use std::io::{Read, Write};
use std::ptr::null_mut;
use std::sync::OnceLock;

const STACK: usize = 64 << 10;

/// Only a child sets this.
static CHILD: OnceLock<Child> = OnceLock::new();

struct Child {
    tables: CodeTables,
    output: std::io::PipeWriter,
    entry: extern "C" fn(*const u8, i32) -> i64,
    context: Vec<usize>,
    which: i32,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Node {
    children: [*mut Node; 2],
    values: [i64; 2],
    moved: *mut Node,
}

extern "C" fn collect_and_allocate(frame: *const u8) -> *mut Node {
    let (mut old, mut pending) = (Vec::new(), Vec::<*mut *mut Node>::new());
    // SAFETY: the programs keep only nodes, null and tagged words in their references. No node is ever freed.
    unsafe {
        CHILD.wait().tables.visit_roots(frame, |root| pending.push(root.cast()));
        while let Some(place) = pending.pop() {
            let tag = (*place).addr() & 3;
            let untagged = (*place).wrapping_byte_sub(tag);
            if tag == 1 {
                continue;
            }
            let Some(node) = untagged.as_mut() else { continue };
            if node.moved.is_null() {
                node.moved = Box::leak(Box::new(*node));
                pending.extend([0, 1].map(|side| &raw mut (*node.moved).children[side]));
                old.push(untagged);
            }
            *place = node.moved.byte_add(tag);
        }
        old.into_iter().for_each(|node| node.write_bytes(0x5a, 1));
        Box::leak(Box::new(std::mem::zeroed()))
    }
}

extern "C-unwind" fn unwind() {
    unsafe extern "C-unwind" {
        fn _Unwind_ForcedUnwind(
            exception: *mut u128,
            stop: extern "C" fn() -> c_int,
            data: *mut c_void,
        ) -> c_int;
    }
    extern "C" fn go_on() -> c_int {
        0
    }
    // SAFETY: a landing pad of the program ends the unwinding.
    unsafe { _Unwind_ForcedUnwind(Box::leak(Box::new([0; 4])).as_mut_ptr(), go_on, null_mut()) };
}

fn finish(outcome: String) {
    (&CHILD.wait().output).write_all(outcome.as_bytes()).unwrap();
    // SAFETY: it has no preconditions.
    unsafe { libc::_exit(0) }
}

extern "C" fn on_fault(_: c_int, _: *mut libc::siginfo_t, context: &libc::ucontext_t) {
    #[cfg(target_arch = "x86_64")]
    let address = context.uc_mcontext.gregs[libc::REG_RIP as usize] as u64;
    #[cfg(target_arch = "aarch64")]
    let address = context.uc_mcontext.pc;
    finish(CHILD.wait().tables.trap(address).map_or("fault".to_owned(), outcome_of_trap));
}

extern "C" fn run_case() {
    let child = CHILD.wait();
    finish((child.entry)(child.context.as_ptr().cast(), child.which).to_string());
}

/// A lazy function is compiled on the stack that calls it, so then there is room below the limit.
unsafe fn run_child(mut child: Child, lazy: bool) {
    let (spare, access) = (if lazy { 128 * STACK } else { 0 }, libc::PROT_READ | libc::PROT_WRITE);
    // SAFETY: this is a process of its own, whose signals and stacks no other test shares.
    unsafe {
        libc::alarm(60);
        let size = spare + STACK;
        let guard = libc::mmap(
            null_mut(),
            STACK + size,
            libc::PROT_NONE,
            libc::MAP_PRIVATE | libc::MAP_ANONYMOUS,
            -1,
            0,
        );
        let stack = guard.byte_add(STACK);
        assert_eq!(libc::mprotect(stack, size, access), 0);
        child.context[LIMIT_OFFSET as usize / 8] = stack.addr() + spare;
        CHILD.get_or_init(|| child);

        let for_signals = vec![0u8; 2 * STACK].leak();
        libc::sigaltstack(
            &libc::stack_t {
                ss_sp: for_signals.as_mut_ptr().cast(),
                ss_flags: 0,
                ss_size: for_signals.len(),
            },
            null_mut(),
        );
        let mut action: libc::sigaction = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) =
            (on_fault as *const () as usize, libc::SA_SIGINFO | libc::SA_ONSTACK);
        for signal in [libc::SIGSEGV, libc::SIGILL, libc::SIGTRAP] {
            libc::sigaction(signal, &action, null_mut());
        }
        let mut inner: libc::ucontext_t = std::mem::zeroed();
        libc::getcontext(&mut inner);
        inner.uc_stack = libc::stack_t { ss_sp: stack, ss_flags: 0, ss_size: size };
        libc::makecontext(&mut inner, run_case, 0);
        libc::setcontext(&inner);
    }
}

/// A child must not inherit a lock that another test's JIT holds, such as the unwinder's.
pub static ONE_AT_A_TIME: std::sync::Mutex<()> = std::sync::Mutex::new(());

pub fn outcomes(module: &Module, level: OptLevel, lazy: bool, count: usize) -> Vec<String> {
    let _turn = ONE_AT_A_TIME.lock();
    let mut jit = Jit::new(checked(level)).unwrap();
    jit.define_symbol("collect_and_allocate", collect_and_allocate as *const u8);
    jit.define_symbol("unwind", unwind as *const u8);
    jit.set_lazy(lazy);
    jit.load(module).unwrap();
    let outcome = |which: i32| {
        let ((mut input, output), mut outcome) = (std::io::pipe().unwrap(), String::new());
        // SAFETY: `entry` has this signature, and the child never returns.
        unsafe {
            let entry = std::mem::transmute::<*const u8, extern "C" fn(*const u8, i32) -> i64>(
                jit.address("entry").unwrap(),
            );
            let child = Child {
                tables: jit.tables(),
                output,
                entry,
                context: vec![0; LIMIT_OFFSET as usize / 8 + 1],
                which,
            };
            match libc::fork() {
                0 => run_child(child, lazy),
                id => {
                    drop(child);
                    assert_eq!(libc::waitpid(id, null_mut(), 0), id);
                }
            }
        }
        input.read_to_string(&mut outcome).unwrap();
        outcome
    };
    (0..count as i32).map(outcome).collect()
}
