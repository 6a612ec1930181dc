//! Every generic opcode that computes a value or touches memory, over a grid of types: what the verifier accepts
//! compiles. `properties` checks the results.
//!
//! Each cell takes one target and tier in turn, or with `FULL` set, all of them.

mod support;

use mirlin::*;
use mirlin_mir::{Domain, InstDesc, Opcode, Slot, Traits, op};
use support::*;

const TYPES: &str = "s1, s7, s16, s32, s33, s64, s80, s128, s200, p0, <1 x s32>, <3 x s1>, <3 x s16>, <3 x p0>, <2 x s64>, <2 x s128>";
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

/// A function whose parameters and results are the operands of one instruction, if the opcode is of that kind.
fn function(desc: &InstDesc, types: [&str; 3]) -> Option<String> {
    let (mut names, mut typed, mut params) = (Vec::new(), Vec::new(), Vec::new());
    let (defs, mut inputs) = (usize::from(desc.defs), Vec::new());
    for (index, slot) in desc.slots.iter().enumerate() {
        let operand = match (*slot, desc.name) {
            (Slot::Value(domain, ty), _) => {
                names.push(format!("%v{index}"));
                typed.push(format!("%v{index}:_({})", types[usize::from(ty)]));
                params.push(param(types[usize::from(ty)], domain));
                format!("%v{index}")
            }
            (_, "G_ICMP") => "intpred(slt)".to_owned(),
            (_, "G_FCMP") => "floatpred(ule)".to_owned(),
            (_, "G_IS_FPCLASS" | "G_SEXT_INREG") => "5".to_owned(),
            (_, "G_DYN_STACKALLOC") => "64".to_owned(),
            (_, "G_SHUFFLE_VECTOR") => "shufflemask(1, undef, 0)".to_owned(),
            (_, "G_VAARG") => format!("() -> ({})", params[0]),
            _ => return None,
        };
        inputs.extend((index >= defs).then_some(operand));
    }
    let stored = if desc.name.ends_with("EXTLOAD") { "s7" } else { types[0] };
    let access = match [Traits::LOADS, Traits::STORES].map(|kind| desc.traits.contains(kind)) {
        [true, true] => format!(" :: (load store seq_cst ({stored}))"),
        [true, false] => format!(" :: (load ({stored}), align 1)"),
        [false, true] => format!(" :: (store ({stored}), align 1)"),
        [false, false] => String::new(),
    };
    let defining =
        |values: &[String]| if values.is_empty() { String::new() } else { values.join(", ") + " = " };
    let body = format!(
        "bb.0:; {}G_PARAMS; {}{} {}{access}; G_RETURN {}",
        defining(&typed[defs..]),
        defining(&typed[..defs]),
        desc.name,
        inputs.join(", "),
        names[..defs].join(", ")
    );
    Some(format!(
        "signature: '({}) -> ({})'\n{}",
        params[defs..].join(", "),
        params[..defs].join(", "),
        mir_function(&body)
    ))
}

/// These need other blocks, a variadic function or a special operand, or exist on one target. Other tests have them.
fn is_left_out(desc: &InstDesc) -> bool {
    desc.traits.intersects(Traits::TERMINATOR | Traits::VARIADIC)
        || matches!(desc.name, "G_LANDINGPAD" | "G_VASTART" | "G_SETJMP" | "G_LONGJMP")
}

#[test]
fn what_the_verifier_accepts_compiles() {
    let builds: Vec<_> = MACHINES
        .iter()
        .flat_map(|machine| [OptLevel::O0, OptLevel::O2].map(|level| (machine, level)))
        .collect();
    let per_cell = if std::env::var_os("FULL").is_some() { builds.len() } else { 1 };
    let (mut turns, mut failures) = (builds.iter().cycle(), Vec::new());
    let (isa, types): (_, Vec<_>) = (mirlin_target::TARGETS[0].isa, TYPES.split(", ").collect());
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
        let texts: Vec<_> = cells.filter_map(|cell| function(desc, cell)).collect();
        let parse = |text: &str, machine: &Machine| {
            Module::parse(&Text::mir("cell", text).for_target(machine.target()))
        };
        let mut accepted = 0;
        for text in
            texts.iter().filter(|text| [&X86_64, &MIPS].iter().any(|machine| parse(text, machine).is_ok()))
        {
            accepted += 1;
            for &(machine, level) in turns.by_ref().take(per_cell) {
                // A pointer has the width of another integer on each.
                let Ok(module) = parse(text, machine) else { continue };
                let error = Compiler::new(checked(level)).unwrap().compile(&module, Format::Object).err();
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
}
