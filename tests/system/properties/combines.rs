//! What the combiner, the selectors and the peephole pass make of several instructions together.

use super::functions::Suite;
use super::{FLOAT_PREDICATES, INT_PREDICATES, boundaries, float_boundaries};
use mirlin::*;
use mirlin_mir::FloatFormat;

/// Ends a body: `%r` is `%a` if `%t` holds, or else `%c`.
const BRANCH: &str = "G_BRCOND %t, %bb.2; bb.1:; G_BR %bb.2; bb.2:; %r = G_PHI %a, %bb.0, %c, %bb.1";

fn constant(name: &str, bits: u32, value: impl std::fmt::Display) -> String {
    format!("%{name}:_(s{bits}) = G_CONSTANT i{bits} {value}")
}

fn integers(bits: u32) -> Suite {
    Suite::new(&format!("s{bits}"), boundaries(bits).into_iter().chain(0..70).collect())
}

#[test]
fn bytes_that_are_put_together() {
    let orders: [&[u32]; 9] = [
        &[0, 1],
        &[1, 0],
        &[0, 1, 2],
        &[1, 2, 3, 4],
        &[3, 2, 1, 0],
        &[0, 2, 1, 3],
        &[0, 0],
        &[2, 3, 4, 5, 6, 7, 8, 9],
        &[7, 6, 5, 4, 3, 2, 1, 0],
    ];
    for bits in [16, 32, 64] {
        let mut suite = integers(bits);
        for (order, skipped, overwrites) in
            orders.iter().flat_map(|&order| [(order, 0, false), (order, 1, false), (order, 0, true)])
        {
            let mut body = format!(
                "%p:_(p0) = G_FRAME_INDEX %stack.0; G_STORE %pa, %p :: (store (s128)); {}",
                constant("sum0", bits, 0)
            );
            let count = order.len().min(bits as usize / 8 - skipped);
            for (at, offset) in order[..count].iter().enumerate() {
                body += &format!(
                    "; %o{at}:_(sWORD) = G_CONSTANT iWORD {offset}; %q{at}:_(p0) = G_PTR_ADD %p, %o{at}; %l{at}:_(s8) = G_LOAD %q{at} :: (load (s8)); \
                     %z{at}:_(T) = G_ZEXT %l{at}; {}; %s{at}:_(T) = G_SHL %z{at}, %n{at}; %sum{}:_(T) = G_OR %s{at}, %sum{at}",
                    constant(&format!("n{at}"), bits, 8 * (at + skipped)),
                    at + 1
                );
                body += if overwrites && at == 0 { "; G_STORE %pb, %p :: (store (s128))" } else { "" };
            }
            suite.add("T", &format!("{body}; %r = COPY %sum{count}"));
        }
        suite.check(|_| true);
    }
}

#[test]
fn conditions_divisions_and_switches() {
    for bits in [8, 16, 32, 64] {
        let (mut suite, truths) =
            (integers(bits), format!("{}; {}", constant("no", 1, 0), constant("yes", 1, 1)));
        for name in INT_PREDICATES.split(' ') {
            let tests = format!(
                "{truths}; %u:_(s1) = G_ICMP intpred({name}), %a, %b; %v:_(s1) = G_ICMP intpred(ult), %b, %c; %w:_(s1) = G_XOR %u, %yes"
            );
            for joined in ["G_AND %u, %v", "G_OR %w, %v", "G_SELECT %u, %v, %no", "G_SELECT %v, %yes, %w"] {
                suite.add("T", &format!("{tests}; %x:_(s1) = {joined}; %y:_(s1) = G_ICMP intpred(sgt), %a, %c; %t:_(s1) = G_OR %y, %x; {BRANCH}"));
                suite.add("s1", &format!("{tests}; %r = {joined}"));
            }
            // The flags of the operation, or of one comparison for two selects.
            for (op, value) in [("G_ADD", 1), ("G_ADD", -1), ("G_SUB", 3), ("G_AND", -2), ("G_XOR", 5)] {
                let numbers = format!("{}; {}", constant("k", bits, value), constant("z", bits, 0));
                let tested =
                    format!("{numbers}; %x:_(T) = {op} %b, %k; %t:_(s1) = G_ICMP intpred({name}), %x, %z");
                suite.add("T", &format!("{tested}; %y:_(T) = G_SELECT %t, %x, %a; %w:_(T) = G_SELECT %t, %c, %b; %r = G_SUB %y, %w"));
                suite.add("T", &format!("{numbers}; %x:_(T) = {op} %a, %b; %t:_(s1) = G_ICMP intpred({name}), %x, %k; {BRANCH}"));
            }
        }
        for (shift, name) in [
            ("G_SHL %one, %n; %x:_(T) = G_AND %s, %a", "eq"),
            ("G_LSHR %a, %n; %x:_(T) = G_AND %s, %one", "ne"),
        ] {
            let numbers = [("one", 1), ("z", 0), ("m", bits - 1)]
                .map(|(name, value)| constant(name, bits, value))
                .join("; ");
            suite.add("s1", &format!("{numbers}; %n:_(T) = G_AND %b, %m; %s:_(T) = {shift}; %r = G_ICMP intpred({name}), %x, %z"));
        }
        for ops in [
            ["UDIV", "UREM", "UDIV"],
            ["UREM", "UDIV", "UREM"],
            ["SREM", "SDIV", "SDIV"],
            ["SDIV", "UREM", "SREM"],
        ] {
            let [x, y, z] = ops.map(|op| format!("G_{op} %a, %b"));
            suite.add(
                "T",
                &format!(
                    "%x:_(T) = {x}; %y:_(T) = {y}; %z:_(T) = {z}; %d:_(T) = G_XOR %x, %y; %r = G_ADD %d, %z"
                ),
            );
        }
        suite.inputs = 300;
        for (low, span) in [(0, 12), (0, 32), (5, 60), (40, 29), (1, 64)] {
            let targets = [None, None, Some(1), Some(2)];
            let mut case = |value| Some(format!(", i{bits} {value}, %bb.{}", suite.random.choice(targets)??));
            let cases: String = (low..low + span).filter_map(&mut case).collect();
            let phi = "G_PHI %a, %bb.0, %b, %bb.1, %c, %bb.2";
            suite.add(
                "T",
                &format!(
                    "G_SWITCH %a, %bb.3{cases}; bb.1:; G_BR %bb.3; bb.2:; G_BR %bb.3; bb.3:; %r = {phi}"
                ),
            );
        }
        suite.inputs = 60;
        suite.check(|_| true);
    }
}

/// Random chains, in which what is known of one value's bits decides what becomes of the next.
#[test]
fn known_bits_and_repeated_values() {
    let mut suite = integers(64);
    for _ in 0..400 {
        let (mut body, mut values) = (String::new(), vec![("%a".to_owned(), 64), ("%b".to_owned(), 64)]);
        for step in 0..8 {
            let ((value, bits), to) = (
                values[values.len() - 1 - suite.random.usize(..2)].clone(),
                suite.random.choice([8, 16, 32, 64]).unwrap(),
            );
            let op =
                suite.random.choice(["G_AND", "G_AND", "G_OR", "G_ADD", "G_MUL", "G_SHL", "G_LSHR"]).unwrap();
            let number = if op.contains("SH") {
                suite.random.u32(..bits).into()
            } else {
                u64::MAX >> suite.random.u32(64 - bits..64)
            };
            let resize = match to.cmp(&bits) {
                std::cmp::Ordering::Less => "G_TRUNC",
                std::cmp::Ordering::Equal => "COPY",
                std::cmp::Ordering::Greater => suite.random.choice(["G_SEXT", "G_ZEXT"]).unwrap(),
            };
            body += &format!(
                "{}; %x{step}:_(s{bits}) = {op} {value}, %k{step}; %v{step}:_(s{to}) = {resize} %x{step}; ",
                constant(&format!("k{step}"), bits, number)
            );
            values.push((format!("%v{step}"), to));
        }
        let (value, bits) = &values[values.len() - 1];
        suite.add(&format!("s{bits}"), &format!("{body}%r = COPY {value}"));
    }
    suite.check(|_| true);
}

#[test]
fn branches_and_selects_on_floats() {
    for bits in [32, 64] {
        let mut suite =
            Suite::new(&format!("s{bits}"), float_boundaries(FloatFormat::of(Type::scalar(bits))));
        let kind = if bits == 32 { "float" } else { "double" };
        // The sums put the values in float registers.
        let floats = format!(
            "%k:_(T) = G_FCONSTANT {kind} 1.5; %z:_(T) = G_FCONSTANT {kind} 0.0; %u:_(T) = G_FMUL %a, %k; %v:_(T) = G_FSUB %b, %k"
        );
        let ty = suite.ty.clone();
        for name in FLOAT_PREDICATES.split(' ') {
            ["%a", "%b"].iter().for_each(|other| {
                suite.add("T", &format!("%t:_(s1) = G_FCMP floatpred({name}), %a, {other}; {BRANCH}"))
            });
            for (compared, arms) in
                [("%u, %v", "%u, %v"), ("%u, %v", "%v, %u"), ("%u, %k", "%k, %u"), ("%a, %c", "%u, %z")]
            {
                suite.add_float(&ty, &format!("{floats}; %t:_(s1) = G_FCMP floatpred({name}), {compared}; %s:_(T) = G_SELECT %t, {arms}; %r = G_FNEG %s"));
            }
        }
        suite.add_float(
            &ty,
            &format!("{floats}; %t:_(s1) = G_TRUNC %c; %s:_(T) = G_SELECT %t, %u, %v; %r = G_FDIV %k, %s"),
        );
        suite.check(|_| true);
    }
}
