//! Every generic opcode that computes a value or touches memory, over a grid of types: what the verifier accepts
//! compiles, and gives what the interpreter gives.
//!
//! Each cell takes one target and tier in turn, or with `FULL` set, all of them.

use super::functions::{Suite, bits_of};
use mirlin::*;
use mirlin_mir::{Domain, InstDesc, Opcode, Slot, Traits, op};
use support::*;

const TYPES: &str = "s1, s7, s16, s32, s33, s64, s80, s128, s200, p0, <1 x s32>, <3 x s1>, <3 x s16>, <4 x s8>, <4 x s16>, <3 x p0>, <2 x s1>, <2 x s32>, <2 x p0>, <2 x s64>, <2 x s128>";
const FLOATS: [(&str, &str); 5] =
    [("s16", "half"), ("s32", "float"), ("s64", "double"), ("s80", "x86_fp80"), ("s128", "fp128")];

/// A type as a signature spells it.
fn param(ty: &str, domain: Domain) -> String {
    let (start, rest) = ty.split_at(ty.rfind(['s', 'p']).unwrap());
    let element = rest.trim_end_matches('>');
    let float = FLOATS.iter().find(|float| float.0 == element && domain == Domain::Float);
    let name = float.map_or(element.replace('s', "i").replace("p0", "ptr"), |float| float.1.to_owned());
    format!("{start}{name}{}", &rest[element.len()..])
}

/// One instruction, and the type and domain of each register in it, the results first.
struct Cell<'a> {
    desc: &'a InstDesc,
    line: String,
    values: Vec<(String, &'a str, Domain)>,
}

impl<'a> Cell<'a> {
    /// `None` if the opcode has operands of another kind.
    fn new(desc: &'a InstDesc, types: [&'a str; 3]) -> Option<Cell<'a>> {
        let (mut values, mut operands) = (Vec::new(), Vec::new());
        for (index, slot) in desc.slots.iter().enumerate() {
            operands.push(match (*slot, desc.name) {
                (Slot::Value(domain, ty), _) => {
                    values.push((format!("%v{index}"), types[usize::from(ty)], domain));
                    format!("%v{index}:_({})", types[usize::from(ty)])
                }
                (_, "G_ICMP") => "intpred(slt)".to_owned(),
                (_, "G_FCMP") => "floatpred(ule)".to_owned(),
                (_, "G_IS_FPCLASS") => "264".to_owned(),
                (_, "G_SEXT_INREG") => "5".to_owned(),
                (_, "G_OBJECT_SIZE") => "2".to_owned(),
                (_, "G_PREFETCH") => "1".to_owned(),
                (_, "G_DYN_STACKALLOC") => "64".to_owned(),
                (_, "G_SHUFFLE_VECTOR") => {
                    format!("shufflemask(1, 0{})", if types[0].starts_with("<3") { ", 1" } else { "" })
                }
                (_, "G_VAARG") => format!("() -> ({})", param(types[0], Domain::Any)),
                _ => return None,
            });
        }
        let stored = if desc.name.ends_with("EXTLOAD") { "s7" } else { types[0] };
        let access = match [Traits::LOADS, Traits::STORES].map(|kind| desc.traits.contains(kind)) {
            [true, true] => format!(" :: (load store seq_cst ({stored}))"),
            [true, false] => format!(" :: (load ({stored}), align 1)"),
            [false, true] => format!(" :: (store ({stored}), align 1)"),
            [false, false] => String::new(),
        };
        let (results, inputs) = operands.split_at(desc.defs.into());
        Some(Cell {
            desc,
            line: format!("{}{} {}{access}", defining(results), desc.name, inputs.join(", ")),
            values,
        })
    }

    /// A function whose parameters and results are the operands.
    fn function(&self) -> String {
        let (results, inputs) = self.values.split_at(self.desc.defs.into());
        let [returned, taken] = [results, inputs]
            .map(|values| values.iter().map(|value| param(value.1, value.2)).collect::<Vec<_>>().join(", "));
        let [results, inputs] = [results, inputs]
            .map(|values| values.iter().map(|(name, ty, _)| format!("{name}:_({ty})")).collect::<Vec<_>>());
        let body =
            format!("bb.0:; {}G_PARAMS; {}; G_RETURN {}", defining(&inputs), self.line, results.join(", "));
        let frame = match self.desc.name {
            "G_GET_CONTEXT" | "G_SET_CONTEXT" => "frameInfo: { reservesContext: true }\n",
            "G_REFERENCE" => "frameInfo: { stackMaps: true }\n",
            _ => "",
        };
        format!("signature: '({taken}) -> ({returned})'\n{frame}{}", mir_function(&body))
    }

    /// The others have no one result, may meet any NaN in memory, or need a function that the C library of some target lacks or rounds its own way.
    fn can_run_on(&self, machine: &Machine) -> bool {
        let has_float =
            |bits: &str| self.values.iter().any(|value| value.2 == Domain::Float && value.1.contains(bits));
        let math =
            op::MATH_FUNCTIONS.iter().find(|row| mirlin_x86_64::ISA.desc(row.0).name == self.desc.name);
        let is_inexact = math.is_some_and(|row| {
            ["pow", "exp", "log", "sin", "cos", "tan"].iter().any(|name| row.1.starts_with(name))
        });
        !(self.desc.traits.contains(Traits::EFFECT) && self.desc.name != "G_OPAQUE"
            || matches!(self.desc.name, "G_IMPLICIT_DEF" | "G_ANYEXT")
            || self.desc.name.starts_with("G_ATOMICRMW_F")
            || is_inexact
            || math.is_some() && has_float("s128") && machine.is_mips()
            || has_float("s80") && !machine.is_host())
    }

    /// A body for a [`Suite`] of 128-bit inputs. Floats are small whole numbers, and an access is of the frame.
    fn body(&self, word: u32) -> String {
        let as_integer = |ty: &str| ty.replace("p0", &format!("s{word}"));
        let resize = |from: u32, to: u32| {
            if to < from {
                "G_TRUNC"
            } else if to > from {
                "G_SEXT"
            } else {
                "COPY"
            }
        };
        let mut body = "%p:_(p0) = G_FRAME_INDEX %stack.0; %old:_(s256) = G_MERGE_VALUES %a, %c; G_STORE %old, %p :: (store (s256), align 16)".to_owned();
        let (results, inputs) = self.values.split_at(self.desc.defs.into());
        for ((name, ty, domain), source) in inputs.iter().zip(["%a", "%b", "%c"]) {
            let (made, last) = match domain {
                Domain::Pointer if self.desc.traits.intersects(Traits::LOADS | Traits::STORES) => {
                    body += &format!("; {name}:_(p0) = COPY %p");
                    continue;
                }
                Domain::Float => (with_element(ty, "s7"), "G_SITOFP"),
                _ => (as_integer(ty), if ty.contains("p0") { "G_INTTOPTR" } else { "COPY" }),
            };
            let bits = bits_of(&made);
            body += &format!(
                "; {name}a:_(s{bits}) = {} {source}; {name}b:_({made}) = G_BITCAST {name}a; {name}:_({ty}) = {last} {name}b",
                resize(128, bits)
            );
        }
        body += &format!("; {}; %sum0:_(s256) = G_LOAD %p :: (load (s256), align 16)", self.line);
        for (index, (name, ty, domain)) in results.iter().enumerate() {
            let (plain, bits) = (as_integer(ty), bits_of(&as_integer(ty)));
            let made = match domain {
                Domain::Float => {
                    body += &format!(
                        "; {name}n:_({}) = G_FCMP floatpred(uno), {name}, {name}; {name}m:_({ty}) = G_SEXT {name}n",
                        with_element(ty, "s1")
                    );
                    format!("G_OR {name}, {name}m")
                }
                _ => format!("{} {name}", if ty.contains("p0") { "G_PTRTOINT" } else { "COPY" }),
            };
            body += &format!(
                "; {name}a:_({plain}) = {made}; {name}b:_(s{bits}) = G_BITCAST {name}a; {name}c:_(s256) = {} {name}b; %sum{}:_(s256) = G_SUB {name}c, %sum{index}",
                resize(bits, 256),
                index + 1
            );
        }
        body + &format!("; %r = COPY %sum{}", results.len())
    }
}

fn defining(values: &[String]) -> String {
    if values.is_empty() { String::new() } else { values.join(", ") + " = " }
}

fn with_element(ty: &str, element: &str) -> String {
    ty.split_once(" x ").map_or(element.to_owned(), |(lanes, _)| format!("{lanes} x {element}>"))
}

/// These need other blocks, a variadic function or a special operand, or exist on one target. Other tests have them.
fn is_left_out(desc: &InstDesc) -> bool {
    desc.traits.intersects(Traits::TERMINATOR | Traits::VARIADIC)
        || matches!(desc.name, "G_LANDINGPAD" | "G_VASTART" | "G_SETJMP" | "G_LONGJMP")
        || desc.name.ends_with("_INLINE")
}

#[test]
fn what_the_verifier_accepts_compiles_and_is_right() {
    let builds: Vec<_> = MACHINES
        .iter()
        .flat_map(|machine| [OptLevel::O0, OptLevel::O2].map(|level| (machine, level)))
        .collect();
    let per_cell = if is_full() { builds.len() } else { 1 };
    let (mut turns, mut failures) = (builds.iter().enumerate().cycle(), Vec::new());
    let values: Vec<_> = super::boundaries(32).into_iter().chain(0..30).collect();
    let mut suites: Vec<_> = builds.iter().map(|_| Suite::new("s128", values.clone())).collect();
    suites.iter_mut().for_each(|suite| suite.inputs = 8);
    let (isa, types): (_, Vec<_>) = (&mirlin_x86_64::ISA, TYPES.split(", ").collect());
    let descs = (0..op::FIRST_TARGET).map(|number| isa.desc(Opcode(number)));
    for desc in descs.filter(|desc| desc.traits.contains(Traits::GENERIC) && !is_left_out(desc)) {
        let choices = |index: u8| match desc
            .slots
            .iter()
            .any(|slot| matches!(slot, Slot::Value(_, own) if *own == index))
        {
            true => &types[..],
            false => &types[..1],
        };
        let cells = choices(0)
            .iter()
            .flat_map(|&a| choices(1).iter().flat_map(move |&b| choices(2).iter().map(move |&c| [a, b, c])));
        let texts: Vec<_> =
            cells.filter_map(|types| Cell::new(desc, types)).map(|cell| (cell.function(), cell)).collect();
        let parse = |text: &str, machine: &Machine| {
            Module::parse(&Text::mir("cell", text).for_target(machine.target()))
        };
        let mut accepted = 0;
        for (text, cell) in texts
            .iter()
            .filter(|(text, _)| [&X86_64, &MIPS].iter().any(|machine| parse(text, machine).is_ok()))
        {
            accepted += 1;
            for (build, &(machine, level)) in turns.by_ref().take(per_cell) {
                // A pointer has the width of another integer on each.
                let Ok(module) = parse(text, machine) else { continue };
                let error = Compiler::new(checked(level)).unwrap().compile(&module, Format::Object).err();
                if cell.can_run_on(machine) {
                    suites[build].add("s256", &cell.body(machine.target().word().bits()));
                }
                let is_portable =
                    |error: &Error| machine.is_host() || !error.message().contains("only x86-64 has");
                failures.extend(
                    error
                        .filter(is_portable)
                        .map(|error| format!("{} {level:?}: {error}\n{text}", machine.triple)),
                );
            }
        }
        assert!(texts.is_empty() || accepted > 0, "no cell of {} is valid", desc.name);
    }
    assert!(
        failures.is_empty(),
        "{} cells fail:\n{}",
        failures.len(),
        failures[..failures.len().min(12)].join("\n")
    );
    for (suite, (machine, level)) in suites.iter().zip(builds) {
        suite.compare(machine, level, &suite.expectations(machine));
    }
}
