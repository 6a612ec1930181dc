//! Which route a function takes at `-O0`.

use mirlin::*;
use support::programs::{LUA, SQLITE};
use support::*;

const ROUTES: &str = "
    define i32 @plain(i32 %a) { %b = add i32 %a, 1  ret i32 %b }
    define i64 @wide(i64 %a) { %b = zext i64 %a to i128  %c = mul i128 %b, %b  %d = lshr i128 %c, 60  %e = trunc i128 %d to i64  ret i64 %e }
    define <4 x i32> @vector(<4 x i32> %a) { %b = add <4 x i32> %a, %a  ret <4 x i32> %b }";

fn tiers(machine: &Machine, ir: &str, change: fn(&mut Options)) -> Option<[usize; 3]> {
    let mut options = checked(OptLevel::O0);
    options.time_passes = true;
    change(&mut options);
    let mut compiler = Compiler::new(options).unwrap();
    compiler.compile_text(&Text::llvm_ir("in.ll", ir).for_target(machine.target()), Format::Object).unwrap();
    compiler.tiers().map(|tiers| [tiers.quick, tiers.legalized, tiers.staged])
}

#[test]
fn the_staged_passes_run_only_where_they_are_needed_or_asked_for() {
    for machine in [&X86_64, &AARCH64] {
        assert_eq!(tiers(machine, ROUTES, |_| {}), Some([1, 1, 1]));
        assert_eq!(tiers(machine, ROUTES, |options| options.staged = true), None);
        assert_eq!(tiers(machine, ROUTES, |options| options.stop_after = Some("regalloc".into())), None);
        assert_eq!(tiers(machine, ROUTES, |options| options.view_passes = Some(PassView::default())), None);
    }
    assert_eq!(tiers(&MIPS, ROUTES, |_| {}), None);
}

#[test]
fn a_real_program_hardly_needs_them() {
    for machine in [&X86_64, &AARCH64] {
        let ir = std::fs::read_to_string(LUA.ir(machine, "-O0")).unwrap();
        let [quick, legalized, staged] = tiers(machine, &ir, |_| {}).unwrap();
        assert!(50 * (legalized + staged) < quick, "{quick} {legalized} {staged}");
    }
}

/// Only when it is not checked does the tier encode without listing its instructions.
#[test]
fn checking_changes_no_byte() {
    for (machine, program) in [(&X86_64, &LUA), (&X86_64, &SQLITE), (&AARCH64, &LUA)] {
        let ir = std::fs::read_to_string(program.ir(machine, "-O0")).unwrap();
        let [plain, verified] = [false, true].map(|verify| {
            let mut options = checked(OptLevel::O0);
            options.verify = verify;
            Compiler::new(options)
                .unwrap()
                .compile_text(&Text::llvm_ir("in.ll", &ir), Format::Object)
                .unwrap()
        });
        assert!(plain == verified, "{} {}", machine.triple, program.name);
    }
}
