//! The file of code that modules share.

use super::*;
use std::ffi::c_int;

unsafe extern "C" {
    fn fork() -> c_int;
    fn waitpid(process: c_int, status: *mut c_int, options: c_int) -> c_int;
    fn _exit(status: c_int) -> !;
    fn dup2(from: c_int, to: c_int) -> c_int;
}

/// Frees `f`, and loads enough code that its place is taken.
fn churn(jit: &mut Jit, f: ModuleId, amount: i64) -> bool {
    let place = jit.address("f").unwrap();
    jit.free(f).unwrap();
    let is_in_its_place = |_: &i32| {
        let id = load(jit, &adder("g", amount));
        assert_eq!(unary(jit, "g")(0), amount);
        jit.address("g").unwrap() == place || jit.free(id).is_err()
    };
    (0..2000).find(is_in_its_place).is_some()
}

#[test]
fn after_a_fork_each_process_has_its_own_code() {
    use std::io::{Read, Write};
    if !is_child() {
        return drop(in_child("pool::after_a_fork_each_process_has_its_own_code"));
    }
    for child_writes in [false, true] {
        let mut jit = new_jit(OptLevel::O0, false);
        let ids = [1, 2].map(|amount| load(&mut jit, &adder(["f", "kept"][amount - 1], amount as i64)));
        let (mut wait, mut signal) = std::io::pipe().unwrap();
        let child = unsafe { fork() };
        let is_right = if (child == 0) == child_writes {
            churn(&mut jit, ids[0], 3) & signal.write_all(b"!").is_ok()
        } else {
            drop(signal);
            wait.read_exact(&mut [0]).is_ok() && unary(&jit, "f")(0) == 1
        };
        let is_right = is_right && unary(&jit, "kept")(0) == 2;
        let mut status = 1;
        match child {
            0 => unsafe { _exit((!is_right).into()) },
            _ => assert!(is_right && unsafe { waitpid(child, &mut status, 0) } == child && status == 0),
        }
    }
}

#[test]
fn a_file_that_takes_the_descriptor_of_the_code_is_left_alone() {
    use std::os::fd::AsRawFd;
    if !is_child() {
        return drop(in_child("pool::a_file_that_takes_the_descriptor_of_the_code_is_left_alone"));
    }
    let mut jit = new_jit(OptLevel::O0, false);
    load(&mut jit, &adder("f", 1));
    let folder = scratch();
    let file = std::fs::File::create(folder.path().join("precious")).unwrap();
    let is_code = |n: &c_int| {
        std::fs::read_link(format!("/proc/self/fd/{n}"))
            .is_ok_and(|to| to.starts_with("/memfd:mirlin (deleted)"))
    };
    unsafe { dup2(file.as_raw_fd(), (3..100).find(is_code).unwrap()) };
    load(&mut jit, &adder("g", 2));
    assert_eq!(["f", "g"].map(|name| unary(&jit, name)(0)), [1, 2]);
    assert_eq!(file.metadata().unwrap().len(), 0);
}
