//! `docs/opcodes.md` is derived from the instruction tables. With `BLESS=1` this test rewrites it.

use crate::BACKENDS;
use mirlin_bindings::{Api, Language, without_links};
use mirlin_mir::{Domain, InstDesc, Isa, Opcode, PhysReg, Slot, Traits, op};

const INTRODUCTION: &str = "# Opcodes

This page is derived from the instruction tables and the builder's docs; `BLESS=1 cargo test --test system reference::`
rewrites it. [mir.md](mir.md) describes the text around the opcodes.

A scalar is only bits, and each opcode says what it takes them for. A float has 16, 32, 64, 80 or 128 bits. *Poison* is a
result that has no meaning. It spreads to whatever is computed from it, and through memory. To branch on it, or to use it
as an address or a divisor, is *undefined behaviour*, after which the program may do anything. The interpreter reports both.

Operands with the same digit have the same type. An opcode that is *lanewise* also takes vectors, and works on each lane.
`special` is an operand of the opcode's own kind, such as a predicate, a constant or a sub-register index, and `...` is more
operands. A target's opcode names the class of each register, and the range of each immediate.
";

/// These have no method of their own.
const GIVEN_BY_OPERANDS: [(&str, &str); 5] = [
    ("PHI", "As `G_PHI`, for registers that have a class."),
    ("IMPLICIT_DEF", "A register that has a class, and may hold anything."),
    (
        "SUBREG_TO_REG",
        "A wider register whose low part is the input. The input's own instruction has cleared the rest.",
    ),
    ("INSERT_SUBREG", "The first input, with one part replaced by the second."),
    ("CFI_INSTRUCTION", "Tells the unwinder of a change to the frame. It is no code."),
];

fn slot_text(isa: &Isa, slot: Slot) -> String {
    match slot {
        Slot::Value(Domain::IntOrPointer, index) => format!("int-or-pointer{index}"),
        Slot::Value(domain, index) => format!("{domain:?}{index}").to_lowercase(),
        Slot::Reg(class) | Slot::OptionalReg(class) => isa.class(class).name.into(),
        Slot::Fixed(reg) => format!("${}", isa.reg(reg).name),
        Slot::Base(class) => format!("{}-or-stack", isa.class(class).name),
        Slot::Imm(i64::MIN, i64::MAX) => "integer".into(),
        Slot::Imm(min, max) => format!("{min}..{max}"),
        Slot::Other => "special".into(),
        other => format!("{other:?}").to_lowercase(),
    }
}

/// An opcode's results, its inputs, and notes.
fn columns(isa: &Isa, desc: &InstDesc) -> [String; 3] {
    let slots = |slots: &[Slot]| slots.iter().map(|&slot| slot_text(isa, slot)).collect::<Vec<_>>();
    let (results, inputs) = desc.slots.split_at(desc.defs.into());
    let more = desc.traits.contains(Traits::VARIADIC).then(|| "...".to_owned());
    let inputs: Vec<_> = slots(inputs).into_iter().chain(more).collect();
    let registers = |verb: &str, regs: &[PhysReg]| {
        let names: Vec<_> = regs.iter().map(|&reg| isa.reg(reg).name).collect();
        (!regs.is_empty()).then(|| format!("{verb} {}", names.join(" ")))
    };
    let traits = (desc.traits - Traits::GENERIC - Traits::VARIADIC - Traits::FIXED)
        .iter_names()
        .map(|(name, _)| name.to_lowercase());
    let notes: Vec<_> = traits
        .chain(registers("reads", desc.implicit_uses))
        .chain(registers("writes", desc.implicit_defs))
        .collect();
    [slots(results), inputs, notes].map(|words| words.join(", "))
}

/// Opcodes with the same operands share a row.
fn table(isa: &Isa, opcodes: impl Iterator<Item = Opcode>) -> String {
    let mut rows: Vec<(String, Vec<String>)> = Vec::new();
    for desc in opcodes.map(|opcode| isa.desc(opcode)) {
        let shape = columns(isa, desc).join(" | ");
        match rows.iter_mut().find(|row| row.0 == shape) {
            Some(row) => row.1.push(format!("`{}`", desc.name)),
            None => rows.push((shape, vec![format!("`{}`", desc.name)])),
        }
    }
    let rows: String =
        rows.iter().map(|(shape, names)| format!("| {} | {shape} |\n", names.join(" "))).collect();
    format!("| Opcodes | Results | Inputs | Notes |\n|---|---|---|---|\n{rows}")
}

/// Each opcode that every target has, with the first of the builder's methods for it.
fn meanings() -> String {
    let api = Api::read(Language::C).unwrap();
    let methods = &api.classes.iter().find(|class| class.name() == "FunctionBuilder").unwrap().methods;
    let row = |desc: &InstDesc| {
        let method =
            methods.iter().find(|method| method.aliases.iter().any(|alias| alias == desc.name)).unwrap();
        let meaning = match GIVEN_BY_OPERANDS.iter().find(|own| own.0 == desc.name) {
            Some(own) => own.1.to_owned(),
            None => without_links(&method.doc.split("\n\n").next().unwrap().replace('\n', " "))
                .replace("Self::", ""),
        };
        let [results, inputs, _] = columns(BACKENDS[0].systems[0].0, desc);
        let results = if results.is_empty() { results } else { format!(" → {results}") };
        let lanes = if desc.traits.contains(Traits::LANEWISE) { ", lanewise" } else { "" };
        let call = format!("`{}({})`", method.name, method.param_names().collect::<Vec<_>>().join(", "));
        format!(
            "| `{}` | ({inputs}){results}{lanes} | {call} | {} |\n",
            desc.name,
            meaning.replace('|', "\\|")
        )
    };
    format!(
        "| Opcode | Operands | Builder | Meaning |\n|---|---|---|---|\n{}",
        op::TABLE.iter().map(row).collect::<String>()
    )
}

#[test]
fn the_opcode_reference_is_current() {
    let mut page = format!("{INTRODUCTION}\n## Every target\n\n{}", meanings());
    for alike in BACKENDS.chunk_by(|a, b| std::ptr::eq(a.systems[0].0.insts, b.systems[0].0.insts)) {
        let (isa, triples): (_, Vec<_>) =
            (alike[0].systems[0].0, alike.iter().map(|target| target.systems[0].0.triple).collect());
        let classes: Vec<_> = isa.classes.iter().map(|class| format!("`{}`", class.name)).collect();
        page += &format!("\n## {}\n\nRegister classes: {}.\n\n", triples.join(" and "), classes.join(", "));
        if !isa.address.is_empty() {
            page += "An `address` is five operands: base, scale, index, displacement and segment.\n\n";
        }
        page += &table(isa, isa.opcodes().skip(op::FIRST_TARGET.into()));
    }
    support::assert_current("docs/opcodes.md", &page);
}

/// A block of text that is tagged with a pass is what that pass makes of the page's IR.
#[test]
fn the_walk_through_the_passes_is_current() {
    let page = std::fs::read_to_string(support::in_repository("docs/architecture.md")).unwrap();
    let blocks: Vec<_> =
        page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap()).collect();
    let (_, input) = blocks.iter().find(|block| block.0 == "llvm").unwrap();
    let text = mirlin::Text::llvm_ir("in.ll", input).for_target(support::X86_64.target());
    let stages: Vec<_> =
        blocks.iter().filter_map(|(tag, shown)| Some((tag.strip_prefix("text ")?, shown))).collect();
    assert_eq!(stages.len(), 4);
    for (pass, shown) in stages {
        let mut options = support::checked(mirlin::OptLevel::O2);
        options.stop_after = Some(pass.to_owned());
        let printed =
            mirlin::Compiler::new(options).unwrap().compile_text(&text, mirlin::Format::Mir).unwrap();
        let printed = String::from_utf8(printed).unwrap().replace("\n    ", "\n");
        assert!(printed.contains(shown), "{printed}");
    }
}
