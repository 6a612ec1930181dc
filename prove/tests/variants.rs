//! Wrong variants of rules. Each is what the real rule does, with one thing changed in the code that it gives, or in the
//! code that it takes, as if a guard were missing. The prover must refute it, with a counterexample that is a valid test.

use Change::*;
use mirlin_mir::interp::{Interpreter, Sandbox, Value};
use mirlin_mir::{Function, InstFlags, IntPredicate, Operand};
use mirlin_prove::catalogue::{self, Rule};
use mirlin_prove::proof::{Prover, Verdict};
use mirlin_prove::refinement::Translation;
use mirlin_prove::route;

#[derive(Clone, Copy, Debug)]
enum Change {
    Becomes(&'static str),
    /// Two operands change places.
    Swaps(usize, usize),
    /// The lowest bit of a number is flipped. That negates a condition.
    Flips(usize),
    Tests(IntPredicate),
    Promises(InstFlags),
    IsLeftOut,
    /// In the source: the rule fires for this opcode too.
    StandsFor(&'static str),
}

/// The rule, the opcode that changes, and how.
const VARIANTS: &[(&str, &str, Change)] = &[
    ("rewrite/add_add", "G_ADD", Promises(InstFlags::NO_SIGNED_WRAP)),
    ("rewrite/sub_constant", "G_ADD", Promises(InstFlags::NO_UNSIGNED_WRAP)),
    ("rewrite/mul_power", "G_SHL", Promises(InstFlags::NO_SIGNED_WRAP)),
    ("rewrite/divide_power", "G_UDIV", StandsFor("G_SDIV")),
    ("rewrite/sdiv_positive", "G_LSHR", StandsFor("G_ASHR")),
    ("rewrite/ashr_ashr", "G_ASHR", Becomes("G_LSHR")),
    ("rewrite/sext_positive", "G_AND", StandsFor("G_OR")),
    ("rewrite/zext_bound", "G_ZEXT", StandsFor("G_SEXT")),
    ("rewrite/below_most", "G_ICMP", Tests(IntPredicate::Slt)),
    ("rewrite/rotate", "G_ROTL", Becomes("G_ROTR")),
    ("rewrite/select_and", "G_AND", Becomes("G_OR")),
    ("rewrite/udiv", "G_UMULH", Becomes("G_SMULH")),
    ("legalizer/add", "G_ICMP", Tests(IntPredicate::Ule)),
    ("legalizer/sub", "G_SUB", Swaps(1, 2)),
    ("legalizer/ashr", "G_ASHR", Becomes("G_LSHR")),
    ("legalizer/smin", "G_SELECT", Swaps(2, 3)),
    ("legalizer/udiv", "G_AND", Becomes("G_OR")),
    ("legalizer/saddo", "G_XOR", Becomes("G_OR")),
    ("legalizer/cttz", "G_OR", Becomes("G_XOR")),
    ("legalizer/mul", "G_UMULH", Becomes("G_SMULH")),
    ("legalizer/store", "G_STORE", IsLeftOut),
    ("quick-x86_64/sdiv", "CDQ", IsLeftOut),
    ("quick-x86_64/icmp", "SETCCr", Flips(1)),
    ("quick-x86_64/sub", "SUB64rr", Becomes("ADD64rr")),
    ("quick-aarch64/lshr", "LSRVWr", Becomes("ASRVWr")),
    ("quick-aarch64/select", "CSELXr", Swaps(1, 2)),
    ("x86_64/lea_offset", "LEA64_32r", Flips(4)),
    ("x86_64/sub_load", "SUB32rm", Becomes("ADD32rm")),
    ("x86_64/branch", "JCC_1", Flips(1)),
    ("x86_64/checked", "ADD32rr", Becomes("SUB32rr")),
    ("aarch64/take_field", "UBFMWri", Becomes("SBFMWri")),
    ("aarch64/madd_long", "SMADDLrrr", Becomes("UMADDLrrr")),
    ("aarch64/add_shifted", "ADDWrs", Flips(3)),
    ("aarch64/load", "LDRWui", Flips(2)),
    ("mips/compare", "SLTu", Becomes("SLT")),
    ("mips/and_imm", "ANDi", Flips(2)),
    ("mips/load", "LWL", Becomes("LWR")),
    ("mips/select", "MOVN_I_I", Becomes("MOVZ_I_I")),
    ("random/4/O2/x86_64-linux-gnu", "PUSH64r", IsLeftOut),
    ("random/4/O2/mipsel-linux-gnu", "SW", IsLeftOut),
];

fn change(func: &mut Function, name: &str, change: Change) {
    let isa = func.isa;
    let opcode = |name: &str| {
        isa.opcodes().find(|&opcode| isa.desc(opcode).name == name).unwrap_or_else(|| panic!("no {name}"))
    };
    let old = opcode(name);
    for inst in func.all_insts().filter(|&inst| func.opcode(inst) == old).collect::<Vec<_>>() {
        match change {
            Becomes(other) | StandsFor(other) => func.set_opcode(inst, opcode(other)),
            Swaps(a, b) => func.operands_mut(inst).swap(a, b),
            Flips(index) => func.operands_mut(inst)[index] = func.integer(func.imm(inst, index) ^ 1),
            Tests(predicate) => func.operands_mut(inst)[1] = Operand::IntPredicate(predicate),
            Promises(flags) => func.set_flags(inst, flags),
            IsLeftOut => func.erase(inst),
        }
    }
}

fn rule(name: &str) -> Rule {
    catalogue::rules()
        .into_iter()
        .chain(catalogue::functions(5))
        .find(|rule| rule.name == name)
        .unwrap_or_else(|| panic!("no {name}"))
}

/// The `main` of a counterexample states what the source does, so it passes in the interpreter.
fn assert_is_test(counterexample: &str) {
    let triple = counterexample.lines().next().unwrap().rsplit(' ').next().unwrap();
    let target = route::targets().find(|target| target.isa.triple == triple).unwrap();
    let module =
        route::parse(target, counterexample).unwrap_or_else(|error| panic!("{error}\n{counterexample}"));
    let status = Interpreter::new(&module, Box::new(Sandbox::default()))
        .unwrap()
        .call(module.functions[1].symbol, Vec::new());
    assert_eq!(status.map_err(|error| error.to_string()), Ok(vec![Value::from(0)]), "{counterexample}");
}

#[test]
fn each_is_caught() {
    let mut missed = Vec::new();
    for &(name, opcode, how) in VARIANTS {
        let is_in_source = matches!(how, StandsFor(_));
        let tamper = |translation: &mut Translation| {
            change(
                if is_in_source { &mut translation.source.functions[0] } else { &mut translation.compiled },
                opcode,
                how,
            );
        };
        let outcome = Prover::new(&rule(name), &tamper).prove();
        if outcome.verdict != Verdict::Wrong {
            missed.push(format!("{name}: {opcode} {how:?}: {:?}", outcome.verdict));
        } else if !is_in_source {
            assert_is_test(&outcome.detail);
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn a_divisor_that_is_no_sample_is_caught_by_trying_all() {
    let rule = Rule { widths: vec![12], targets: route::targets().take(1).collect(), ..rule("rewrite/udiv") };
    let tamper = |Translation { source, compiled, .. }: &mut Translation| {
        let source = &source.functions[0];
        if source.all_insts().any(|inst| source.operands(inst).get(1) == Some(&Operand::small(1234))) {
            change(compiled, "G_LSHR", Becomes("G_SHL"));
        }
    };
    let outcome = Prover::new(&rule, &tamper).prove();
    assert_eq!(outcome.verdict, Verdict::Wrong);
    assert!(outcome.detail.contains("G_CONSTANT i12 1234"), "{}", outcome.detail);
}

#[test]
fn a_change_to_a_rule_changes_its_fingerprint() {
    let rule = rule("mips/and_imm");
    let recorded = Prover::new(&rule, &|_| ()).fingerprint();
    assert_eq!(Prover::new(&rule, &|_| ()).fingerprint(), recorded);
    let tamper = |translation: &mut Translation| change(&mut translation.compiled, "ANDi", Becomes("ORi"));
    assert_ne!(Prover::new(&rule, &tamper).fingerprint(), recorded);
}

#[test]
fn a_rule_without_a_claim_has_no_proof() {
    let rule = Rule { entry: Default::default(), ..rule("x86_64/negate") };
    assert_eq!(Prover::new(&rule, &|_| ()).prove().verdict, Verdict::Unproved);
}
