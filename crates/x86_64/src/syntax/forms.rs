//! The forms of each mnemonic, in Intel's spelling. A row gives one for each of its widths, twins and conditions.

use super::others::OTHERS;
use crate::encoding::{Encoding, Twins};
use crate::insts;
use crate::regs::*;
use crate::slots::{I8, I16, I32, R32, S32};
use crate::{ISA, asm, twins};
use mirlin_mir::{Bank, Slot, Traits};
use std::collections::HashMap;
use std::sync::LazyLock;

/// Where an operand goes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Field {
    Reg,
    /// ModRM.rm, for a register; for that or an address; for an address.
    Rm,
    RmOrAddress,
    Address,
    Both,
    Vex,
    LastByte,
    Opcode,
    Immediate(u8),
    Target(u8),
    Nowhere,
}

#[derive(Clone)]
pub(super) struct Form {
    pub operands: Vec<(Slot, Field)>,
    pub encoding: Encoding,
    /// The size that a suffix names in AT&T's dialect.
    pub bits: Option<u32>,
    /// The bits of memory that it reads or writes, where a mnemonic's forms may differ in nothing else.
    pub memory_bits: Option<u32>,
}

/// The other names of the conditions, in the order of their codes.
const SYNONYMS: [&str; 16] =
    ["", "", "c nae", "nb nc", "z", "nz", "na", "nbe", "", "", "pe", "po", "nge", "nl", "ng", "nle"];

pub(super) static FORMS: LazyLock<HashMap<String, Vec<Form>>> = LazyLock::new(|| {
    let mut forms = HashMap::<String, Vec<Form>>::new();
    let rows = insts::ASSEMBLY.iter().zip(&twins::DESCS).zip(&twins::ENCODINGS);
    let from_rows = rows.filter_map(|((&template, desc), &encoding)| {
        let has_bank = |bank| {
            desc.slots.iter().any(|slot| matches!(slot, Slot::Reg(class) if ISA.class(*class).bank == bank))
        };
        let is_alone = desc.slots.iter().all(|slot| *slot == Slot::Address);
        let mnemonic = match template {
            _ if encoding.least_bits.is_some() => &template[..template.len() - 1],
            _ if template.starts_with("cvtsi2") => template.trim_end_matches(['l', 'q']),
            _ if has_bank(Bank::Fpr) || is_alone => template,
            // A row for 32 bits stands for it.
            _ => return None,
        };
        let is_plain =
            mnemonic.bytes().all(|byte| byte.is_ascii_alphanumeric()) && !encoding.mentions.contains(&2);
        let tied = desc.traits.contains(Traits::TIED);
        (is_plain && encoding.opcode_len > 0).then_some((mnemonic, desc.slots, encoding, tied))
    });
    let others = OTHERS.iter().map(|&(mnemonics, slots, bits)| {
        let encoding = Encoding::parse(bits, slots);
        let tied = slots.len() > 1 && encoding.mentions[1] == 0 && matches!(slots[1], Slot::Reg(_));
        (mnemonics, slots, encoding, tied)
    });
    // The others come first, since some are shorter forms of what a row has.
    for (mnemonics, slots, encoding, tied) in others.chain(from_rows) {
        for mnemonic in mnemonics.split(' ') {
            for (name, slots, encoding) in variants(mnemonic, slots, encoding, tied) {
                forms.entry(name).or_default().push(Form::new(mnemonic, &slots, encoding));
            }
        }
    }
    forms
});

fn variants(
    mnemonic: &str,
    slots: &[Slot],
    encoding: Encoding,
    tied: bool,
) -> Vec<(String, Vec<Slot>, Encoding)> {
    if let Some(stem) = mnemonic.strip_suffix('*') {
        let names = |code: usize| {
            SYNONYMS[code].split_whitespace().chain([asm::CONDITIONS[code]]).map(move |name| (code, name))
        };
        let conditional = |(code, name): (usize, &str)| {
            let mut encoding = encoding;
            encoding.opcode[encoding.opcode_len - 1] += code as u8;
            variants(&format!("{stem}{name}"), slots, encoding, tied)
        };
        return (0..16).flat_map(names).flat_map(conditional).collect();
    }
    if let Some((stem, kind)) = mnemonic.split_once('#') {
        let fused = |(index, order): (u8, &str), (rex_w, letter): (bool, char)| {
            let mut encoding = Encoding { rex_w, ..encoding };
            encoding.opcode[2] += 0x10 * index;
            variants(&format!("{stem}{order}{kind}{letter}"), slots, encoding, tied)
        };
        let orders = (0..).zip(["132", "213", "231"]);
        return orders
            .flat_map(|order| [(false, 's'), (true, 'd')].map(|float| fused(order, float)))
            .flatten()
            .collect();
    }
    if let Some(least) = encoding.least_bits {
        let widths = [8, 16, 32, 64].into_iter().filter(|&bits| bits >= least);
        return widths.map(|bits| resized(mnemonic, slots, encoding, bits.into())).collect();
    }
    let mut all = vec![(mnemonic.to_owned(), slots.to_vec(), encoding)];
    let name = if encoding.vex { mnemonic.to_owned() } else { format!("v{mnemonic}") };
    if matches!(encoding.twins, Twins::Narrow | Twins::Wide(_)) && !encoding.vex {
        all.push((name.clone(), slots.to_vec(), twins::in_vex(encoding, tied, false)));
    }
    if let Twins::Wide(_) = encoding.twins {
        let slots = slots.iter().enumerate().map(|(index, &slot)| twins::widened(slot, index, &encoding));
        all.push((name, slots.collect(), twins::in_vex(encoding, tied, true)));
    }
    all
}

/// A form for 32 bits as one for `bits`, which its `least_bits` then says.
fn resized(
    mnemonic: &str,
    slots: &[Slot],
    mut encoding: Encoding,
    bits: u32,
) -> (String, Vec<Slot>, Encoding) {
    let index = bits.ilog2() as usize - 3;
    let resize = |&slot: &Slot| match slot {
        R32 => Slot::Reg([GR8, GR16, GR32, GR64][index]),
        I32 => [I8, I16, I32, S32][index],
        _ => slot,
    };
    encoding.least_bits = Some(bits as u8);
    encoding.rex_w = bits == 64;
    encoding.is_halfword = bits == 16;
    if let Some((_, size @ 4)) = &mut encoding.places.immediate {
        *size = (bits / 8).min(4) as u8;
    }
    if bits == 8 {
        encoding.opcode[encoding.opcode_len - 1] &= !1;
        encoding.accumulator = encoding.accumulator.map(|opcode| opcode & !1);
        encoding.short_immediate = false;
    }
    (mnemonic.to_owned(), slots.iter().map(resize).collect(), encoding)
}

impl Form {
    fn new(mnemonic: &str, slots: &[Slot], encoding: Encoding) -> Form {
        let places = encoding.places;
        let class_of = |slot: Slot| if let Slot::Reg(class) = slot { Some(ISA.class(class)) } else { None };
        let mut operands = Vec::new();
        let mut index = 0;
        for &slot in slots {
            let is = |place: Option<u8>| place == Some(index);
            let is_vector_shift =
                places.reg.is_none() && class_of(slot).is_some_and(|class| class.bank == Bank::Fpr);
            let field = match (places.immediate, places.target) {
                _ if is(places.reg) && is(places.rm) => Field::Both,
                _ if is(places.reg) => Field::Reg,
                _ if is(places.rm) && (encoding.is_register_only || is_vector_shift) => Field::Rm,
                _ if is(places.rm) => Field::RmOrAddress,
                _ if is(places.address) => Field::Address,
                _ if is(places.in_vex) => Field::Vex,
                _ if is(places.in_last_byte) => Field::LastByte,
                _ if is(places.in_opcode) => Field::Opcode,
                (Some((own, size)), _) if own == index => Field::Immediate(size),
                (_, Some((own, size))) if own == index => Field::Target(size),
                _ => Field::Nowhere,
            };
            if field != Field::Nowhere || matches!(slot, Slot::Fixed(_)) {
                operands.push((slot, field));
            }
            index += if slot == Slot::Address { 5 } else { 1 };
        }
        let integers =
            || slots.iter().filter_map(|&slot| class_of(slot)).filter(|class| class.bank == Bank::Gpr);
        let fixed = slots.iter().find_map(|slot| match *slot {
            Slot::Fixed(reg @ (AL | AX | EAX)) => ISA.reg(reg).class.map(|class| ISA.class(class)),
            _ => None,
        });
        let named = if mnemonic == "crc32" { integers().next_back() } else { integers().next().or(fixed) };
        let family = encoding.least_bits.map(u32::from);
        let in_rm = operands
            .iter()
            .find(|operand| operand.1 == Field::RmOrAddress)
            .and_then(|operand| class_of(operand.0));
        let memory_bits = in_rm.map(|class| class.bits).or(family.filter(|_| mnemonic != "lea"));
        Form { operands, encoding, bits: family.or(named.map(|class| class.bits)), memory_bits }
    }
}

/// For the tests: `count` instructions of each form in Intel's dialect, with operands that `choose` picks below its argument.
pub fn samples(count: usize, choose: &mut dyn FnMut(usize) -> usize) -> Vec<String> {
    let mut names: Vec<_> = FORMS.keys().collect();
    names.sort();
    let mut all = Vec::new();
    for (name, form) in names.into_iter().flat_map(|name| FORMS[name].iter().map(move |form| (name, form))) {
        for _ in 0..count {
            let has_vectors = form
                .operands
                .iter()
                .any(|operand| matches!(operand.0, Slot::Reg(class) if ISA.class(class).bank == Bank::Fpr));
            let mut spell = |&(slot, field): &(Slot, Field)| match slot {
                _ if field == Field::Address || field == Field::RmOrAddress && choose(2) == 0 => {
                    let size = form
                        .memory_bits
                        .filter(|_| !has_vectors || name.contains("cvtsi") || name.contains("pd2"));
                    let size =
                        super::operands::SIZES.iter().rfind(|own| Some(own.1) == size && own.0 != "mmword");
                    let address = ["[rax]", "[r13 + 8*rcx - 200]", "fs:[rsp + 4]", "[r9 + r10]"][choose(4)];
                    size.map_or(address.to_owned(), |size| format!("{} ptr {address}", size.0))
                }
                Slot::Reg(class) => ISA.reg(ISA.class(class).regs[choose(16)]).name.to_owned(),
                Slot::Fixed(reg) => ISA.reg(reg).name.to_owned(),
                Slot::Imm(least, most) => {
                    [least.max(-1 << 40), most.min(1 << 40) / 2, 1, 7][choose(4)].to_string()
                }
                _ => "near".to_owned(),
            };
            all.push(format!(
                "{name} {}",
                form.operands.iter().map(&mut spell).collect::<Vec<_>>().join(", ")
            ));
        }
    }
    all
}
