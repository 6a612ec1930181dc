//! Where the command's output goes, and what becomes of a file that is there.

use support::*;

/// Runs a script in a new folder, where `compile` is the command with its input, and returns what it prints. In
/// that, the whole of the assembly is the line `CODE`.
#[track_caller]
fn shell(script: &str) -> String {
    let folder = scratch();
    std::fs::write(folder.path().join("in.ll"), "define i32 @main() { ret i32 0 }").unwrap();
    let code = run(tool(command_path()).current_dir(&folder).args(["in.ll", "-o", "-"]));
    let script = format!("set -eu -o pipefail; umask 022; compile() {{ \"$0\" in.ll \"$@\"; }}\n{script}");
    run(tool("bash").current_dir(&folder).args(["-c", &script, command_path()])).replace(&code, "CODE\n")
}

#[test]
fn an_open_file_is_written_where_it_stands() {
    let paths = "- /dev/stdout /dev/stderr /dev/fd/1 /dev/fd/7 /proc/self/fd/7 /proc/thread-self/fd/7 link";
    for path in paths.split(' ') {
        let script = format!(
            "ln -s /dev/stdout link
            echo old > log; compile -o {path} >> log 2>&1 7>&1; cat log
            {{ echo before; compile -o {path}; echo after; }} > log 2>&1 7>&1; cat log
            compile -o {path} 2>&1 7>&1 | cat"
        );
        assert_eq!(shell(&script), "old\nCODE\nbefore\nCODE\nafter\nCODE\n", "{path}");
    }
}

#[test]
fn an_open_file_may_be_deleted_or_belong_to_the_shell() {
    assert_eq!(shell("exec 7> log 8< log; rm log; compile -o /dev/fd/7; cat <&8; ls"), "CODE\nin.ll\n");
    assert_eq!(shell("exec 7>> log; echo old >&7; compile -o /proc/$$/fd/7; cat log"), "old\nCODE\n");
}

#[test]
fn a_descriptor_that_is_closed_or_for_reading_is_an_error() {
    let script = "echo old > log
        compile -o /dev/stdin < log || echo refused
        compile -o /dev/fd/77 || echo refused
        cat log";
    assert_eq!(shell(script), "refused\nrefused\nold\n");
}

#[test]
fn a_file_that_is_replaced_keeps_its_mode() {
    for (flag, old, new) in [
        ("-filetype=asm", "600", "600"),
        ("-filetype=obj", "666", "666"),
        ("-filetype=obj", "440", "440"),
        ("-filetype=exe", "640", "750"),
        ("-filetype=exe", "744", "744"),
        ("-filetype=exe", "6755", "755"),
    ] {
        let script =
            format!("touch out; chmod {old} out; compile {flag} -o out; test -s out; stat -c %a out");
        assert_eq!(shell(&script).trim(), new, "{flag} over {old}");
    }
}

#[test]
fn a_new_file_follows_the_umask() {
    assert_eq!(shell("umask 027; compile -o a; compile -filetype=exe -o b; stat -c %a a b"), "640\n750\n");
}

#[test]
fn a_file_that_is_replaced_keeps_its_owner_and_its_access_list() {
    let script = "touch listed plain
        if ((EUID == 0)); then chown 12:34 listed; else chgrp \"$(id -G | awk '{print $NF}')\" listed; fi
        setfacl -m user:56:rw,group::- listed
        setfacl -d -m user:78:rw .
        getfacl -n listed plain > before
        compile -o listed; compile -o plain
        getfacl -n listed plain | diff before -
        cat listed plain";
    assert_eq!(shell(script), "CODE\nCODE\n");
}

#[test]
fn a_symbolic_link_stays_and_its_target_is_written() {
    let script = "mkdir folder; touch old; chmod 600 old
        ln -s ../old folder/inner; ln -s folder/inner chain; ln -s new folder/dangling; ln -s loop loop
        compile -o chain; compile -o folder/dangling
        compile -o loop || echo refused
        compile -o absent/ || echo refused
        cat old folder/new; stat -c %a old
        readlink chain folder/dangling loop";
    assert_eq!(shell(script), "refused\nrefused\nCODE\nCODE\n600\nfolder/inner\nnew\nloop\n");
}

#[test]
fn another_hard_link_keeps_the_old_contents() {
    assert_eq!(shell("echo old > out; ln out kept; compile -o out; cat out kept"), "CODE\nold\n");
}

#[test]
fn nothing_is_written_if_one_output_fails() {
    let script = "echo old > out
        compile -o - -view-passes=absent/page || echo refused
        compile -o out -view-passes=/dev/full || echo refused
        cat out";
    assert_eq!(shell(script), "refused\nrefused\nold\n");
}
