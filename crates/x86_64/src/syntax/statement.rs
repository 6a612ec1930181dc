//! One instruction: its prefixes, the form that its operands fit, and its bytes.

use super::forms::{FORMS, Field, Form};
use super::operands::{self, Argument, Memory};
use crate::encoding::{Encoding, Places};
use crate::regs::*;
use crate::{ISA, asm, encode, fixups, flag};
use mirlin_mir::assembly::Dialect;
use mirlin_mir::{Bank, Error, Imm, Long, Operand, PhysReg, Result, Slot, SymbolFlag, SymbolRef, op};
use mirlin_target::syntax::{Expression, Line};
use mirlin_target::{Code, Fixup, FixupKind, Instruction};

const LOCK: u8 = 0xf0;
const PREFIXES: [(&str, u8); 12] = [
    ("lock", LOCK),
    ("rep repe repz xrelease", 0xf3),
    ("repne repnz xacquire bnd", 0xf2),
    ("data16", 0x66),
    ("addr32", 0x67),
    ("rex64", 0x48),
    ("cs", 0x2e),
    ("ds notrack", 0x3e),
    ("es", 0x26),
    ("ss", 0x36),
    ("fs", 0x64),
    ("gs", 0x65),
];

/// What may stand between `cmp` and `ps`, in the order of the immediates that it stands for.
const PREDICATES: &str = "eq lt le unord neq nlt nle ord eq_uq nge ngt false neq_oq ge gt true \
    eq_os lt_oq le_oq unord_s neq_us nlt_uq nle_uq ord_s eq_us nge_uq ngt_uq false_os neq_os ge_oq gt_oq true_us";

fn suffix_bits(letter: u8) -> Option<u32> {
    b"bwlq".iter().position(|&known| known == letter).map(|index| 8 << index)
}

pub(super) fn assemble(line: &mut Line<'_>, code: &mut Code) -> Result<()> {
    let mut locks = false;
    while let Some(byte) = line
        .try_word(|word| PREFIXES.iter().find(|row| row.0.split(' ').any(|own| own == word)).map(|row| row.1))
    {
        locks = byte == LOCK && !line.rest.is_empty();
        code.bytes.extend((!locks).then_some(byte));
    }
    if line.rest.is_empty() {
        return Ok(());
    }
    let mut written = line.word().to_ascii_lowercase();
    // Each is `fwait`, and then the form that does not wait.
    if matches!(written.as_str(), "fstcw" | "fstsw" | "fstenv" | "fclex" | "finit") {
        code.bytes.push(0x9b);
        written.insert(1, 'n');
    }
    let mut arguments = operands::read_all(line)?;
    let spellings = spellings(&written, &mut arguments, line.dialect);
    if spellings.iter().all(|(name, _)| !FORMS.contains_key(name)) {
        return Err(Error::unsupported(format!("the instruction '{written}' is not supported")));
    }
    for (name, bits) in spellings {
        let Some(forms) = FORMS.get(&name) else { continue };
        let is_near = |target: Expression| {
            let distance = target.symbol.and_then(|symbol| line.scope.distance(symbol));
            forms.len() == 1
                || distance.is_some_and(|distance| {
                    i8::try_from(distance.saturating_add(target.number) - code.bytes.len() as i64 - 2).is_ok()
                })
        };
        let fits = |form: &&Form| {
            (bits.is_none() || form.bits.or(Some(64)) == bits)
                && form.operands.len() == arguments.len()
                && form
                    .operands
                    .iter()
                    .zip(&arguments)
                    .all(|(&(slot, field), &argument)| form.takes(slot, field, argument, &is_near))
        };
        let mut fitting: Vec<_> = forms.iter().filter(fits).collect();
        if let Some(memory) = arguments
            .iter()
            .find_map(|own| if let Argument::Memory(memory) = own { Some(memory) } else { None })
        {
            if fitting.iter().any(|form| form.memory_bits == memory.bits) && memory.bits.is_some() {
                fitting.retain(|form| form.memory_bits == memory.bits);
            }
            let size = |form: &&Form| {
                form.memory_bits
                    .filter(|_| !form.has_vectors() || form.encoding.vex)
                    .map(|bits| (bits, form.encoding.vex_l))
            };
            let mut sizes = fitting.iter().filter_map(size).filter(|_| !name.contains("cvtsi"));
            if sizes.next().is_some_and(|first| {
                sizes.any(|other| other != first && (first.1 != other.1 || !fitting[0].has_vectors()))
            }) {
                return Err(Error::new("the size of the operand in memory is ambiguous"));
            }
        }
        if let Some(form) = fitting.first() {
            return form.encode(&arguments, locks, code);
        }
    }
    Err(Error::unsupported(format!("'{written}' is not supported with these operands")))
}

/// The mnemonics that a word may stand for, each with the size that its suffix gives. It may imply an operand, or a size for one.
fn spellings(word: &str, arguments: &mut Vec<Argument>, dialect: Dialect) -> Vec<(String, Option<u32>)> {
    let size_source = |arguments: &mut [Argument], bits: Option<u32>| {
        if let [_, Argument::Memory(memory)] = arguments {
            memory.bits = bits;
        }
    };
    let is_implied = |argument: &Argument| match *argument {
        Argument::Memory(Memory {
            base: Some(RSI | RDI), index: None, segment: None, displacement, ..
        }) => displacement == 0.into(),
        Argument::Register(reg) if word.starts_with(['i', 'o']) => reg == DX,
        Argument::Register(reg) => matches!(reg, AL | AX | EAX | RAX),
        _ => false,
    };
    let (stem, suffix) = word.split_at_checked(word.len().saturating_sub(1)).unwrap_or((word, ""));
    let bits = suffix.bytes().next().and_then(suffix_bits).filter(|_| dialect == Dialect::Gnu);
    let compared = word
        .trim_start_matches('v')
        .strip_prefix("cmp")
        .and_then(|rest| rest.split_at_checked(rest.len().checked_sub(2)?));
    match word.as_bytes() {
        _ if matches!(stem, "movs" | "cmps" | "stos" | "lods" | "scas" | "ins" | "outs")
            && arguments.iter().all(is_implied)
            && !arguments.is_empty() =>
        {
            arguments.clear()
        }
        [b'm', b'o', b'v', kind @ (b's' | b'z'), from, _]
            if bits.is_some() && suffix_bits(*from).is_some() =>
        {
            size_source(arguments, suffix_bits(*from));
            return vec![(format!("mov{}x", char::from(*kind)), bits)];
        }
        [b'v', .., b'x' | b'y'] if stem.contains("pd2") => {
            size_source(arguments, Some(if suffix == "x" { 128 } else { 256 }));
            return vec![(stem.to_owned(), None)];
        }
        _ if let Some((predicate, kind @ ("ps" | "pd" | "ss" | "sd"))) = compared
            && let Some(code) = PREDICATES.split_whitespace().position(|known| known == predicate) =>
        {
            arguments.push(Argument::Immediate((code as i64).into()));
            return vec![(format!("{}cmp{kind}", if word.starts_with('v') { "v" } else { "" }), None)];
        }
        _ => {}
    }
    [(word.to_owned(), None)].into_iter().chain(bits.map(|bits| (stem.to_owned(), Some(bits)))).collect()
}

fn reference(value: Expression) -> Result<SymbolRef> {
    let flag = asm::MODIFIERS
        .iter()
        .find_map(|row| row.iter().position(|known| known.trim_start_matches('@') == value.modifier));
    flag.and_then(|flag| value.reference(SymbolFlag::new(flag)))
        .ok_or_else(|| Error::new("an object cannot hold this value"))
}

impl Form {
    fn has_vectors(&self) -> bool {
        self.operands
            .iter()
            .any(|operand| matches!(operand.0, Slot::Reg(class) if ISA.class(class).bank == Bank::Fpr))
    }

    fn takes(
        &self,
        slot: Slot,
        field: Field,
        argument: Argument,
        is_near: &dyn Fn(Expression) -> bool,
    ) -> bool {
        match (argument, slot, field) {
            (Argument::Register(reg), Slot::Reg(class), _) => ISA.class(class).regs.contains(&reg),
            (Argument::Register(reg), Slot::Fixed(own), _) => reg == own,
            (Argument::HighByte(_), Slot::Reg(GR8), _) => true,
            (Argument::Immediate(value), Slot::Imm(least, most), _) => {
                value.constant().map_or(most >= i32::MAX.into(), |number| (least..=most).contains(&number))
            }
            (Argument::Memory(memory), _, Field::Target(size)) => {
                memory.is_bare && (size > 1 || is_near(memory.displacement))
            }
            (Argument::Memory(memory), _, Field::Address | Field::RmOrAddress) => {
                memory.bits.is_none()
                    || self.memory_bits.is_none()
                    || self.has_vectors()
                    || memory.bits == self.memory_bits
            }
            _ => false,
        }
    }

    fn encode(&self, arguments: &[Argument], locks: bool, code: &mut Code) -> Result<()> {
        let mut encoding = Encoding { places: Places::NONE, lock: locks, ..self.encoding };
        let mut operands = Vec::new();
        let mut longs = Vec::new();
        let mut symbolic = None;
        for (&(_, field), &argument) in self.operands.iter().zip(arguments) {
            let index = operands.len() as u8;
            let places = &mut encoding.places;
            match (field, argument) {
                (Field::Address | Field::RmOrAddress, Argument::Memory(_)) => places.address = Some(index),
                (Field::Rm | Field::RmOrAddress | Field::Address, _) => places.rm = Some(index),
                (Field::Reg, _) => places.reg = Some(index),
                (Field::Both, _) => (places.reg, places.rm) = (Some(index), Some(index)),
                (Field::Vex, _) => places.in_vex = Some(index),
                (Field::LastByte, _) => places.in_last_byte = Some(index),
                (Field::Opcode, _) => places.in_opcode = Some(index),
                (Field::Immediate(size), _) => places.immediate = Some((index, size)),
                (Field::Target(size), _) => places.target = Some((index, size)),
                (Field::Nowhere, _) => {}
            }
            match (field, argument) {
                (_, Argument::Register(reg)) => operands.push(reg.into()),
                // With no REX prefix, these numbers mean the second bytes.
                (_, Argument::HighByte(number)) => operands.push(DWORDS[4 + number].into()),
                (Field::Target(_), Argument::Memory(target)) => {
                    operands.push(reference(target.displacement)?.into())
                }
                (_, Argument::Memory(memory)) => operands.extend(address(memory, code)?),
                (_, Argument::Immediate(value)) => {
                    if value.constant().is_none() {
                        symbolic = Some(reference(value)?);
                        encoding.short_immediate = false;
                    }
                    longs.push(value.constant().unwrap_or(0));
                    operands.push(Operand::Long(Long::from_u32(longs.len() as u32 - 1)));
                }
            }
        }
        if encoding.is_halfword {
            match encoding.prefix {
                None => encoding.prefix = Some(0x66),
                Some(_) => code.bytes.push(0x66),
            }
        }
        let start = code.bytes.len();
        encode::encode(
            &encoding,
            Instruction { opcode: op::INLINEASM, operands: &operands, longs: &longs },
            code,
        )?;
        let is_rex = |byte: &&u8| !matches!(byte, 0x64..=0x67 | 0xf0..=0xf3);
        if arguments.iter().any(|own| matches!(own, Argument::HighByte(_)))
            && code.bytes[start..].iter().find(is_rex).is_some_and(|byte| byte >> 4 == 4)
        {
            return Err(Error::new("the second byte of a register cannot go with these operands"));
        }
        let (Some(target), Some((_, size))) = (symbolic, encoding.places.immediate) else { return Ok(()) };
        let kind = match (target.flag, size) {
            (flag::TPOFF, 4) => fixups::LOCAL_EXEC,
            (flag::NONE, 4) if encoding.rex_w || self.bits.is_none() => fixups::SIGN_EXTENDED,
            (flag::NONE, _) => FixupKind::Absolute(size),
            _ => return Err(Error::new("an immediate cannot refer to a symbol in this way")),
        };
        let offset = code.bytes.len() as u32 - u32::from(size);
        code.fixups.push(Fixup { offset, kind, target: target.into(), addend: 0 });
        Ok(())
    }
}

/// Writes the prefix for an address of 32 bits, if it is one.
fn address(memory: Memory, code: &mut Code) -> Result<[Operand; 5]> {
    let registers = || memory.base.into_iter().chain(memory.index.map(|index| index.0));
    let is_narrow = registers().count() > 0 && registers().all(|reg| DWORDS.contains(&reg));
    code.bytes.extend(is_narrow.then_some(0x67));
    let register = |reg: Option<PhysReg>| {
        reg.map_or(Operand::NoReg, |reg| ISA.resize(reg, 64).filter(|_| is_narrow).unwrap_or(reg).into())
    };
    let displacement = match memory.displacement.constant() {
        Some(number) => {
            let fitting = i32::try_from(number)
                .ok()
                .or(u32::try_from(number).ok().filter(|_| is_narrow).map(|bits| bits as i32));
            Operand::small(fitting.ok_or_else(|| Error::new("the displacement does not fit 32 bits"))?)
        }
        None => reference(memory.displacement)?.into(),
    };
    let scale = Imm::new(memory.index.map_or(1, |index| index.1)).map_or(Operand::ZERO, Operand::Imm);
    let segment = memory.segment.map_or(Operand::NoReg, Operand::Phys);
    Ok([register(memory.base), scale, register(memory.index.map(|index| index.0)), displacement, segment])
}
