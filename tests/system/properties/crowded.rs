//! Functions with so many live values, PHIs or edges that the back end must keep some out of the allocator's sight.

use super::functions::Suite;
use mirlin::*;
use std::fmt::Write;
use support::*;

/// A loop that shuffles `carried` PHIs of its header. Its body is a chain of steps, each a diamond or a short loop, and
/// each step reads any earlier values. Every fourth value passes through a float register.
fn crowded_loop(random: &mut fastrand::Rng, carried: usize, steps: usize) -> String {
    let mut text =
        "%zero:_(s32) = G_CONSTANT i32 0; %one:_(s32) = G_CONSTANT i32 1; %three:_(s32) = G_CONSTANT i32 3; \
                    %e0:_(s32) = G_XOR %a, %b; "
            .to_owned();
    for at in 0..carried {
        write!(text, "%m{at}:_(s32) = G_MUL %e{at}, %a; %e{}:_(s32) = G_ADD %m{at}, %c; ", at + 1).unwrap();
    }
    let latch = 2 * steps + 1;
    write!(text, "bb.1:; %turn:_(s32) = G_PHI %zero, %bb.0, %next, %bb.{latch}; ").unwrap();
    for at in 0..carried {
        let from = if random.bool() { random.usize(..carried) } else { random.usize(..carried + steps) };
        write!(text, "%v{at}:_(s32) = G_PHI %e{at}, %bb.0, %v{from}, %bb.{latch}; ").unwrap();
    }
    let mut floats = Vec::new();
    for step in 0..steps {
        let at = carried + step;
        let [head, side, join] = [1, 2, 3].map(|block| 2 * step + block);
        let [x, y] = [(); 2].map(|()| random.usize(..at));
        let entry = random.usize(..carried);
        write!(text, "%x{at}:_(s32) = G_ADD %v{x}, %e{entry}; ").unwrap();
        if step % 4 == 0 {
            write!(text, "%f{at}:_(s64) = G_SITOFP %x{at}; ").unwrap();
            floats.push(at);
        }
        if random.bool() {
            write!(
                text,
                "%t{at}:_(s1) = G_ICMP intpred(ult), %x{at}, %v{y}; G_BRCOND %t{at}, %bb.{join}; \
                 bb.{side}:; %y{at}:_(s32) = G_SUB %v{y}, %x{at}; \
                 bb.{join}:; %v{at}:_(s32) = G_PHI %x{at}, %bb.{head}, %y{at}, %bb.{side}; "
            )
        } else {
            write!(
                text,
                "bb.{side}:; %i{at}:_(s32) = G_PHI %zero, %bb.{head}, %j{at}, %bb.{side}; \
                 %s{at}:_(s32) = G_PHI %x{at}, %bb.{head}, %v{at}, %bb.{side}; \
                 %v{at}:_(s32) = G_ADD %s{at}, %v{y}; %j{at}:_(s32) = G_ADD %i{at}, %one; \
                 %t{at}:_(s1) = G_ICMP intpred(ult), %j{at}, %three; G_BRCOND %t{at}, %bb.{side}; bb.{join}:; "
            )
        }
        .unwrap();
    }
    write!(
        text,
        "%next:_(s32) = G_ADD %turn, %one; %again:_(s1) = G_ICMP intpred(ult), %next, %three; \
         G_BRCOND %again, %bb.1; bb.{}:; %sum0:_(s32) = COPY %zero; ",
        latch + 1
    )
    .unwrap();
    for at in 0..carried + steps {
        let term = if floats.contains(&at) { format!("G_FPTOSI %f{at}") } else { format!("COPY %v{at}") };
        write!(
            text,
            "%term{at}:_(s32) = {term}; %scaled{at}:_(s32) = G_MUL %sum{at}, %three; \
             %sum{}:_(s32) = G_ADD %scaled{at}, %term{at}; ",
            at + 1
        )
        .unwrap();
    }
    format!("{text}%r = COPY %sum{}", carried + steps)
}

#[test]
fn values_with_homes_in_the_frame() {
    let mut suite = Suite::new("s32", vec![1, 3, 0x1234_5677, 0x8765_4321, 0xffff_ffff]);
    suite.inputs = 5;
    for (carried, steps) in [(20, 300), (200, 100)] {
        let body = crowded_loop(&mut suite.random, carried, steps);
        suite.add("T", &body);
    }
    suite.check(|_| true);
}

fn compile(machine: &Machine, text: &str, stop_after: &str) -> String {
    let folder = scratch();
    let [input, output] = ["in.ll", "out.mir"].map(|name| folder.path().join(name));
    std::fs::write(&input, text).unwrap();
    run(tool(command_path())
        .args(["-O2", &format!("-mtriple={}", machine.triple), &format!("-stop-after={stop_after}"), "-o"])
        .args([&output, &input]));
    std::fs::read_to_string(output).unwrap()
}

fn each(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

#[test]
fn a_hot_loop_among_very_many_live_values_keeps_to_registers() {
    let count = 8_300;
    let text = format!(
        "define i32 @f(ptr %p, i32 %s0) {{\nentry:\n{}br label %hot\n\
         hot:\n%i = phi i32 [0, %entry], [%next, %hot]\n%scaled = mul i32 %i, %v0\n%next = xor i32 %scaled, %v1\n\
         %again = icmp ne i32 %next, %v2\nbr i1 %again, label %hot, label %end\nend:\n{}\
         %r = add i32 %s{count}, %next\nret i32 %r\n}}",
        each(count, |at| format!("%v{at} = load volatile i32, ptr %p\n")),
        each(count, |at| format!("%s{} = xor i32 %s{at}, %v{at}\n", at + 1)),
    );
    for machine in [&X86_64, &AARCH64, &MIPSEL] {
        let mir = compile(machine, &text, "regalloc");
        let hot = mir.split("\n  bb.").find(|block| block.starts_with("1:")).unwrap();
        assert!(hot.contains("%bb.1") && !hot.contains("%stack"), "{hot}");
    }
}

#[test]
fn computed_gotos_share_one_dispatch() {
    let count = 30;
    let labels: Vec<_> = (0..count).map(|at| format!("label %c{at}")).collect();
    let labels = labels.join(", ");
    let text = format!(
        "define void @f(ptr %p, ptr %s) {{\n{}indirectbr ptr %s, [{labels}]\n{}}}",
        each(count, |at| format!("store volatile ptr blockaddress(@f, %c{at}), ptr %p\n")),
        each(count, |at| format!(
            "c{at}:\n%t{at} = load volatile ptr, ptr %p\nindirectbr ptr %t{at}, [{labels}]\n"
        )),
    );
    for machine in MACHINES.iter() {
        let mir = compile(machine, &text, "legalizer");
        assert_eq!((mir.matches("G_BRINDIRECT").count(), mir.matches("G_ICMP").count()), (1, 0));
    }
}

#[test]
fn a_switch_gives_the_phis_of_a_target_one_input() {
    let count = 40;
    let mut body = format!(
        "%mask:_(s32) = G_CONSTANT i32 63; %low:_(s32) = G_AND %a, %mask; %key:_(s32) = G_MUL %low, %low; \
         G_SWITCH %key, %bb.2{}; bb.1:; bb.2:; ",
        each(count, |at| format!(", {}, %bb.{}", at * at, if at % 3 == 0 { 2 } else { 1 }))
    );
    body += &each(count, |at| {
        let inputs = ["%a", "%b", "%c"];
        format!("%v{at}:_(s32) = G_PHI {}, %bb.0, {}, %bb.1; ", inputs[at % 3], inputs[at / 3 % 3])
    });
    body += "%s0:_(s32) = COPY %key; ";
    body += &each(count, |at| {
        format!("%m{at}:_(s32) = G_MUL %s{at}, %mask; %s{}:_(s32) = G_ADD %m{at}, %v{at}; ", at + 1)
    });
    let mut suite = Suite::new("s32", (0..64).collect());
    suite.add("T", &format!("{body}%r = COPY %s{count}"));

    let mut options = checked(OptLevel::O2);
    options.stop_after = Some("legalizer".into());
    let mir = Compiler::new(options).unwrap().compile(&suite.module(&X86_64), Format::Assembly).unwrap();
    let mir = String::from_utf8(mir).unwrap();
    let phis: Vec<_> = mir.lines().filter(|line| line.contains("G_PHI")).collect();
    assert!(phis.len() == count && phis.iter().all(|phi| phi.matches("%bb.").count() == 2), "{mir}");
    suite.check(|_| true);
}
