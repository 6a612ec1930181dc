//! Instructions to assembly text, in AT&T syntax.

use super::{ISA, encode, flag, insts, twins};
use mirlin_mir::{EntityRef, Operand, Result, Slot, op};
use mirlin_target::{AsmNames, Instruction, ObjectFormat};
use std::fmt::Write;

pub(super) const CONDITIONS: [&str; 16] =
    ["o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"];

/// By object format, and then by symbol flag.
pub(super) const MODIFIERS: [[&str; 5]; 3] = [
    ["", "@GOTPCREL", "@PLT", "@GOTTPOFF", "@TPOFF"],
    ["", "@GOTPCREL", "", "@TLVP", "@TPOFF"],
    ["", "", "", "@GOTTPOFF", "@SECREL32"],
];

pub(super) fn write(
    Instruction { opcode, mut operands, longs }: Instruction<'_>,
    names: AsmNames<'_>,
    out: &mut String,
) -> Result<()> {
    let row = encode::row(opcode)?;
    let template = insts::ASSEMBLY[row];
    let encoding = twins::ENCODINGS
        .get(usize::from(opcode.0.wrapping_sub(op::FIRST_TARGET)))
        .unwrap_or(&insts::ENCODINGS[row]);
    let count = operands.len();
    let mut slots = Vec::new();
    for &slot in crate::twins::DESCS[row].slots {
        let is_condition = encoding.places.condition == Some((count - operands.len()) as u8);
        let own;
        (own, operands) = operands.split_at(if slot == Slot::Address { 5 } else { 1 });
        slots.push(match *own {
            [Operand::Imm(code)] if is_condition => CONDITIONS[code.get() as usize].to_owned(),
            [Operand::Imm(value)] => format!("${}", value.get()),
            [Operand::Long(index)] => format!("${}", longs[index.index()]),
            [operand] => term(operand, names),
            _ => address(own, names),
        });
    }

    if !template.contains('{') {
        if encoding.vex && !insts::ENCODINGS[row].vex {
            out.push('v');
        }
        out.push_str(template);
        let shown = slots
            .iter()
            .zip(encoding.mentions)
            .flat_map(|(text, count)| std::iter::repeat_n(text, count.into()));
        for (index, text) in shown.rev().enumerate() {
            out.push_str(if index == 0 { "\t" } else { ", " });
            out.push_str(text);
        }
        return Ok(());
    }
    mirlin_target::rows::fill_template(template, |index, _| slots[index].clone(), out);
    Ok(())
}

fn term(operand: Operand, names: AsmNames<'_>) -> String {
    match operand {
        Operand::NoReg => String::new(),
        Operand::Phys(reg) => format!("%{}", ISA.reg(reg).name),
        Operand::Imm(value) => value.get().to_string(),
        Operand::Symbol(to) if to.flag == flag::GOTPCREL && names.format == ObjectFormat::Coff => {
            (names.slot)(to.symbol)
        }
        Operand::Symbol(symbol) => {
            let mut text = (names.of)(operand) + MODIFIERS[names.format as usize][symbol.flag.index()];
            if symbol.offset != 0 {
                let _ = write!(text, "{:+}", { symbol.offset });
            }
            text
        }
        _ => (names.of)(operand),
    }
}

fn address(operands: &[Operand], names: AsmNames<'_>) -> String {
    let [base, scale, index, mut displacement, mut segment] =
        std::array::from_fn(|at| term(operands[at], names));
    if !segment.is_empty() {
        segment.push(':');
    }
    if displacement == "0" && !base.is_empty() {
        displacement.clear();
    }
    match (base.is_empty(), index.is_empty()) {
        (true, true) => format!("{segment}{displacement}"),
        (false, true) => format!("{segment}{displacement}({base})"),
        (_, false) => format!("{segment}{displacement}({base},{index},{scale})"),
    }
}
