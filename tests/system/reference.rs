//! `docs/opcodes.md` is derived from the instruction tables. With `BLESS=1` this test rewrites it.

use crate::BACKENDS;
use mirlin_mir::{Domain, Isa, Opcode, PhysReg, Slot, Traits, op};

const INTRODUCTION: &str = "# Opcodes

This page is derived from the instruction tables; `BLESS=1 cargo test --test system reference::` rewrites it. Opcodes with
the same operands share a row. [mir.md](mir.md) describes the text around them.

In a generic opcode, operands with the same digit have the same type. Each may be a vector if the opcode is marked
lanewise. A target's opcode names the class of each register, and the range of each immediate. `special` is an
operand of the opcode's own kind, such as a predicate, a constant or a sub-register index, and `...` is more operands.
";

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

fn table(isa: &Isa, opcodes: impl Iterator<Item = Opcode>) -> String {
    let mut rows: Vec<(String, Vec<String>)> = Vec::new();
    for desc in opcodes.map(|opcode| isa.desc(opcode)) {
        let slots = |slots: &[Slot]| slots.iter().map(|&slot| slot_text(isa, slot)).collect::<Vec<_>>();
        let (results, inputs) = desc.slots.split_at(desc.defs.into());
        let more = desc.traits.contains(Traits::VARIADIC).then(|| "...".to_owned());
        let inputs: Vec<_> = slots(inputs).into_iter().chain(more).collect();
        let registers = |verb: &str, regs: &[PhysReg]| {
            let names: Vec<_> = regs.iter().map(|&reg| isa.reg(reg).name).collect();
            (!regs.is_empty()).then(|| format!("{verb} {}", names.join(" ")))
        };
        let traits = (desc.traits - Traits::GENERIC - Traits::VARIADIC)
            .iter_names()
            .map(|(name, _)| name.to_lowercase());
        let notes: Vec<_> = traits
            .chain(registers("reads", desc.implicit_uses))
            .chain(registers("writes", desc.implicit_defs))
            .collect();
        let shape = format!("{} | {} | {}", slots(results).join(", "), inputs.join(", "), notes.join(", "));
        match rows.iter_mut().find(|row| row.0 == shape) {
            Some(row) => row.1.push(format!("`{}`", desc.name)),
            None => rows.push((shape, vec![format!("`{}`", desc.name)])),
        }
    }
    let rows: String =
        rows.iter().map(|(shape, names)| format!("| {} | {shape} |\n", names.join(" "))).collect();
    format!("| Opcodes | Results | Inputs | Notes |\n|---|---|---|---|\n{rows}")
}

#[test]
fn the_opcode_reference_is_current() {
    let mut page = format!(
        "{INTRODUCTION}\n## Every target\n\n{}",
        table(BACKENDS[0].isa, (0..op::FIRST_TARGET).map(Opcode))
    );
    for alike in BACKENDS.chunk_by(|a, b| std::ptr::eq(a.isa.insts, b.isa.insts)) {
        let (isa, triples): (_, Vec<_>) =
            (alike[0].isa, alike.iter().map(|target| target.isa.triple).collect());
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
