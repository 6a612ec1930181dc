//! Seeded random rings of functions that tail-call each other run in constant stack, whatever is inlined into what.

use super::count;
use mirlin::OptLevel;
use support::*;

const STEPS: u32 = 3001;
/// More than the frames of any ring, and less than a frame for every eight steps.
const MAX_DEPTH: u32 = 2048;
/// The results of a ring's functions. The first of them, if there is one, is the state.
const RESULTS: [&[&str]; 3] = [&[], &["i32"], &["i32", "i32"]];

/// Writes the address of its own frame to `%out`.
const PROBE: &str = "---
name: probe
signature: '(ptr) -> ()'
stack: [{ id: 0, size: 4, alignment: 4 }]
body: |
  bb.0:
    %out:_(p0) = G_PARAMS
    %own:_(p0) = G_FRAME_INDEX %stack.0
    G_STORE %own, %out :: (store (p0))
    G_RETURN
...
";

/// Each function takes the steps that are left, a state, and where to leave the depth and the last state.
struct Ring {
    number: usize,
    is_tailcc: bool,
    results: &'static [&'static str],
    /// Arguments beyond the three. Only the tail convention promises a jump when some go on the stack.
    padding: usize,
    members: Vec<Member>,
}

struct Member {
    /// The callee after an even and an odd step, and the flag of the call.
    calls: [(usize, &'static str); 2],
    shares_return: bool,
    has_local: bool,
    inlining: &'static str,
}

impl Ring {
    fn new(number: usize, seed: u64) -> Ring {
        let mut random = fastrand::Rng::with_seed(seed);
        let size = random.usize(1..6);
        let is_tailcc = random.u8(..3) == 0;
        let member = |_| {
            let shares_return = random.bool();
            let mut call = || {
                let is_forced = !shares_return && random.u8(..6) == 0;
                (random.usize(..size), if is_forced { "musttail" } else { "tail" })
            };
            Member {
                calls: [call(), call()],
                shares_return,
                has_local: random.bool(),
                inlining: random.choice(["auto", "auto", "always", "never"]).unwrap(),
            }
        };
        let members = (0..size).map(member).collect();
        let padding = if is_tailcc { random.usize(..10) } else { 0 };
        Ring { number, is_tailcc, results: random.choice(RESULTS).unwrap(), padding, members }
    }

    fn last_state(&self) -> u32 {
        let (mut member, mut state) = (0, 0u32);
        for left in (1..=STEPS).rev() {
            state = state.wrapping_mul(3).wrapping_add(member as u32 + 1);
            member = self.members[member].calls[left as usize % 2].0;
        }
        state
    }

    fn signature(&self) -> String {
        let convention = if self.is_tailcc { "tailcc " } else { "" };
        format!(
            "{convention}(i32, i32, ptr{}) -> ({})",
            ", i32".repeat(self.padding),
            self.results.join(", ")
        )
    }

    /// A register for each result.
    fn named(&self, prefix: &str) -> Vec<String> {
        (0..self.results.len()).map(|index| format!("%{prefix}{index}")).collect()
    }

    /// A call whose results are named by `prefix`.
    fn call(&self, prefix: &str, flag: &str, callee: usize, args: &str) -> String {
        let results: Vec<_> = self.named(prefix).iter().map(|name| format!("{name}:_(s32)")).collect();
        let defs = if results.is_empty() { String::new() } else { results.join(", ") + " = " };
        let padding = ", %zero".repeat(self.padding);
        format!("{defs}{flag} G_CALL @r{}_{callee}, {}, {args}{padding}", self.number, self.signature())
    }

    fn member_text(&self, index: usize) -> String {
        let member = &self.members[index];
        let leave = |values: Vec<String>| {
            if !member.shares_return {
                return format!("G_RETURN {}", values.join(", "));
            }
            let copy = |(result, value)| format!("{result}:_(s32) = COPY {value}\n    ");
            self.named("result").into_iter().zip(values).map(copy).collect::<String>() + "G_BR %bb.5"
        };
        let [even, odd] =
            [("even", member.calls[0]), ("odd", member.calls[1])].map(|(name, (callee, flag))| {
                format!(
                    "{}\n    {}",
                    self.call(name, flag, callee, "%fewer, %next, %out"),
                    leave(self.named(name))
                )
            });
        let padding: String = (0..self.padding).map(|index| format!(", %pad{index}:_(s32)")).collect();
        let local = "%local:_(p0) = G_FRAME_INDEX %stack.0\n    G_CALL @probe, (ptr) -> (), %local";
        let shared = format!("  bb.5:\n    G_RETURN {}\n", self.named("result").join(", "));
        format!(
            "---
name: r{number}_{index}
signature: '{signature}'
isSSA: false
stack: [{{ id: 0, size: 8, alignment: 8 }}]
body: |
  bb.0:
    %left:_(s32), %state:_(s32), %out:_(p0){padding} = G_PARAMS
    %zero:_(s32) = G_CONSTANT i32 0
    {local}
    G_SWITCH %left, %bb.2, i32 0, %bb.1
  bb.1:
    G_CALL @probe, (ptr) -> (), %out
    %eight:_(sWORD) = G_CONSTANT iWORD 8
    %last:_(p0) = G_PTR_ADD %out, %eight
    G_STORE %state, %last :: (store (s32))
    {end}
  bb.2:
    %one:_(s32) = G_CONSTANT i32 1
    %three:_(s32) = G_CONSTANT i32 3
    %own:_(s32) = G_CONSTANT i32 {own}
    %fewer:_(s32) = G_SUB %left, %one
    %scaled:_(s32) = G_MUL %state, %three
    %next:_(s32) = G_ADD %scaled, %own
    %is_odd:_(s1) = G_TRUNC %left
    G_BRCOND %is_odd, %bb.4
  bb.3:
    {even}
  bb.4:
    {odd}
{shared}...
",
            number = self.number,
            signature = self.signature(),
            local = if member.has_local { local } else { "" },
            end = leave(vec!["%state".to_owned(); self.results.len()]),
            own = index + 1,
            shared = if member.shares_return { &shared } else { "" },
        )
    }

    /// The function that enters the ring. It gives the last state, or all ones if the stack was deep by then.
    fn entry_text(&self) -> String {
        format!(
            "---
name: f{number}
signature: '(i128, i128, i128) -> (i128)'
stack: [{{ id: 0, size: 16, alignment: 8 }}]
body: |
  bb.0:
    %a:_(s128), %b:_(s128), %c:_(s128) = G_PARAMS
    %steps:_(s32) = G_TRUNC %a
    %zero:_(s32) = G_CONSTANT i32 0
    %out:_(p0) = G_FRAME_INDEX %stack.0
    {call}
    %eight:_(sWORD) = G_CONSTANT iWORD 8
    %last:_(p0) = G_PTR_ADD %out, %eight
    %stored:_(s32) = G_LOAD %last :: (load (s32))
    %top:_(sWORD) = G_PTRTOINT %out
    %bottom:_(sWORD) = G_LOAD %out :: (load (sWORD))
    %depth:_(sWORD) = G_SUB %top, %bottom
    %limit:_(sWORD) = G_CONSTANT iWORD {MAX_DEPTH}
    %is_deep:_(s1) = G_ICMP intpred(sgt), %depth, %limit
    %mask:_(s128) = G_SEXT %is_deep
    %wide:_(s128) = G_ZEXT {state}
    %result:_(s128) = G_OR %wide, %mask
    G_RETURN %result
...
",
            number = self.number,
            call = self.call("given", "", 0, "%steps, %zero, %out"),
            state = self.named("given").last().map_or("%stored", String::as_str),
        )
    }
}

fn text(rings: &[Ring], machine: &Machine) -> String {
    let mut symbols = vec!["{ name: probe, kind: function, inlining: never }".to_owned()];
    let mut documents = PROBE.to_owned();
    for ring in rings {
        for (index, Member { inlining, .. }) in ring.members.iter().enumerate() {
            let name = format!("r{}_{index}", ring.number);
            symbols
                .push(format!("{{ name: {name}, kind: function, linkage: internal, inlining: {inlining} }}"));
            documents += &ring.member_text(index);
        }
        documents += &ring.entry_text();
    }
    let word = machine.target().word().bits().to_string();
    format!("symbols: [{}]\n{}", symbols.join(", "), documents.replace("WORD", &word))
}

#[test]
fn rings_of_tail_calls_run_in_constant_stack() {
    let mut failures = Vec::new();
    for (number, machine) in (0..).zip(MACHINES) {
        let rings: Vec<_> =
            (0..count() / 6).map(|seed| Ring::new(seed as usize, number << 32 | seed)).collect();
        let module = suite::module(machine, &text(&rings, machine), rings.len());
        let case = |ring: &Ring| [ring.number as u128, STEPS.into(), 0, 0, ring.last_state().into()];
        let cases: Vec<_> = rings.iter().map(case).collect();
        for level in [OptLevel::O2, OptLevel::O3] {
            let results = suite::in_object(machine, &module, &checked(level), &cases);
            let is_wrong = |&index: &usize| results.get(index) != Some(&cases[index][4]);
            let wrong: Vec<_> = (0..rings.len()).filter(is_wrong).collect();
            if let Some(&first) = wrong.first() {
                println!("{}", text(&rings[first..=first], machine));
                failures.push(format!("{} {level:?}: rings {wrong:?} of {}", machine.triple, rings.len()));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
