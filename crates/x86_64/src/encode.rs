//! Instructions to bytes, by their rows in the table.

use super::encoding::Encoding;
use super::regs::*;
use super::{ISA, asm, fixups, flag, insts, twins};
use mirlin_mir::{EntityRef, Error, Opcode, Operand, Result, op, sign_extend};
use mirlin_target::{AsmNames, Code, Encoder, FixupKind, Instruction, rows};

pub(super) struct X86;

impl Encoder for X86 {
    fn encode(&self, inst: Instruction<'_>, code: &mut Code) -> Result<()> {
        match twins::ENCODINGS.get(usize::from(inst.opcode.0).wrapping_sub(op::FIRST_TARGET.into())) {
            Some(encoding) if encoding.opcode_len > 0 => encode(encoding, inst, code),
            _ => encode_special(inst, code),
        }
    }

    fn write_asm(&self, inst: Instruction<'_>, names: AsmNames<'_>, out: &mut String) -> Result<()> {
        asm::write(inst, names, out)
    }

    fn jump_through(&self, slot: Operand, code: &mut Code) -> Result<()> {
        // jmpq *slot(%rip)
        code.bytes.extend([0xff, 0x25]);
        reference(code, fixups::RIP_RELATIVE, slot, -4, 4);
        Ok(())
    }
}

/// The index of an instruction's row in the tables, or of the row that it is a twin of.
pub(super) fn row(opcode: Opcode) -> Result<usize> {
    rows::row(
        &ISA,
        insts::ASSEMBLY,
        if opcode == op::UNREACHABLE { insts::TRAP } else { twins::original(opcode) },
    )
}

const REX: u8 = 0x40;
const REX_W: u8 = 8;
const REX_R: u8 = 4;
const REX_X: u8 = 2;
const REX_B: u8 = 1;
/// In ModRM.rm this asks for a SIB byte, and as a SIB's index it means none.
pub(super) const SIB: u8 = 4;
/// With no displacement, this means rip in ModRM.rm, and no base in a SIB byte.
const NO_BASE: u8 = 5;

/// The rows that are several instructions. `STACK_PROBE`'s bytes end before its immediate.
const SEQUENCES: [(Opcode, &[u8]); 6] = [
    (insts::CAS_PAIR, b"\xf0\x48\x0f\xc7\x0f"),
    (insts::TRAP_IF_BELOW, b"\x73\x02\x0f\x0b"),
    (insts::SET_JUMP, b"\x48\x8d\x05\x08\0\0\0\x48\x89\x47\x08\x31\xc0\xeb\x05\xb8\x01\0\0\0"),
    (insts::LONG_JUMP, b"\x48\x8b\x2f\x48\x8b\x67\x10\xff\x67\x08"),
    (insts::PROBE_LOOP, b"\x48\x81\xec\0\x10\0\0\x44\x84\x1c\x24\x4c\x39\xdc\x75\xf0"),
    (insts::STACK_PROBE, b"\x45\x31\xdb\x49\x81\xeb\0\x10\0\0\x46\x84\x1c\x1c\x49\x81\xfb"),
];

/// The rows that have no encoding of their own.
#[cold]
fn encode_special(inst: Instruction<'_>, code: &mut Code) -> Result<()> {
    let Instruction { opcode, operands, .. } = inst;
    if matches!(opcode, insts::TLS_CALL64 | insts::TLS_CALL64_GOT) {
        return thread_local_call(code, opcode, operands[0], operands[1]);
    }
    let Some(&(_, bytes)) = SEQUENCES.iter().find(|sequence| sequence.0 == opcode) else {
        row(opcode)?;
        assert!(opcode == op::UNREACHABLE, "every other row has an encoding");
        return X86.encode(Instruction { opcode: insts::TRAP, ..inst }, code);
    };
    code.bytes.extend(bytes);
    if let (insts::STACK_PROBE, &[Operand::Imm(end), ..]) = (opcode, operands) {
        code.bytes.extend((end.get() as i32).to_le_bytes().into_iter().chain([0x7f, 0xec]));
    }
    Ok(())
}

#[cold]
fn invalid(message: &str) -> Error {
    Error::new(message)
}

/// The low three bits of a register's number. The fourth goes to `extension` in the REX prefix.
#[inline(always)]
fn number(operand: Operand, extension: u8, rex: &mut u8) -> Result<u8> {
    let Operand::Phys(reg) = operand else { return Err(invalid("an operand is not a physical register")) };
    let desc = &REGS[usize::from(reg.0)];
    if desc.number >= 8 {
        *rex |= REX | extension;
    } else if desc.number >= 4 && desc.class == Some(GR8) {
        // Without the prefix these numbers mean ah, ch, dh and bh.
        *rex |= REX;
    }
    Ok(desc.number & 7)
}

/// Up to eight bytes, with the first in the lowest bits.
#[derive(Clone, Copy, Default)]
struct Bytes {
    word: u64,
    count: u32,
}

impl Bytes {
    #[inline(always)]
    fn push(&mut self, byte: u8) {
        self.word |= u64::from(byte) << (8 * self.count);
        self.count += 1;
    }

    #[inline(always)]
    fn prepend(&mut self, byte: u8) {
        self.word = self.word << 8 | u64::from(byte);
        self.count += 1;
    }

    /// To append them all and drop some is quicker than a call of `memcpy`.
    #[inline(always)]
    fn write(self, code: &mut Code) {
        let end = code.bytes.len() + self.count as usize;
        code.bytes.extend_from_slice(&self.word.to_le_bytes());
        code.bytes.truncate(end);
    }
}

/// The mode in ModRM and the size of a displacement from a register. The offset is `None` if it is symbolic.
#[inline(always)]
fn displacement_form(base: u8, offset: Option<i32>) -> (u8, u32) {
    match offset {
        Some(0) if base != NO_BASE => (0, 0),
        Some(-128..=127) => (1 << 6, 1),
        _ => (2 << 6, 4),
    }
}

/// ModRM, and any SIB byte and displacement that is a number.
#[inline(always)]
fn address_bytes(
    &[base, scale, index, displacement, _]: &[Operand; 5],
    reg: u8,
    rex: &mut u8,
) -> Result<Bytes> {
    let is_whole =
        |operand| matches!(operand, Operand::Phys(reg) if REGS[usize::from(reg.0)].class == Some(GR64));
    let unencodable = || invalid("this address cannot be encoded");
    let scaled = match (index, scale.imm()) {
        (Operand::NoReg, Some(1)) => None,
        (_, Some(scale @ (1 | 2 | 4 | 8)))
            if is_whole(index)
                && !matches!(index, Operand::Phys(RSP))
                && !matches!(base, Operand::Phys(RIP)) =>
        {
            Some((scale.trailing_zeros() as u8) << 6 | number(index, REX_X, rex)? << 3)
        }
        _ => return Err(unencodable()),
    };
    let offset = displacement.imm().map(|value| value as i32);
    let (modrm, sib_base, size) = match base {
        _ if is_whole(base) => {
            let base = number(base, REX_B, rex)?;
            let (mode, size) = displacement_form(base, offset);
            if scaled.is_some() || base == SIB {
                (mode | SIB, Some(base), size)
            } else {
                (mode | base, None, size)
            }
        }
        Operand::Phys(RIP) => (NO_BASE, None, 4),
        Operand::NoReg => (SIB, Some(NO_BASE), 4),
        _ => return Err(unencodable()),
    };
    let mut bytes = Bytes { word: (modrm | reg << 3).into(), count: 1 };
    if let Some(base) = sib_base {
        bytes.push(scaled.unwrap_or(SIB << 3) | base);
    }
    if let Some(offset) = offset {
        bytes.word |= u64::from(offset as u32) << (8 * bytes.count);
        bytes.count += size;
    }
    Ok(bytes)
}

/// It holds the bits of REX and the `extra` register inverted.
#[inline(always)]
fn push_vex(head: &mut Bytes, encoding: &Encoding, rex: u8, extra: Option<Operand>) -> Result<()> {
    let extra = extra.map_or(Ok(0), whole_number)?;
    let map = match encoding.opcode[..encoding.opcode_len] {
        [_, 0x38, _] => 2,
        [_, 0x3a, _] => 3,
        _ => 1,
    };
    let prefix = match encoding.prefix {
        None => 0,
        Some(0x66) => 1,
        Some(0xf3) => 2,
        Some(_) => 3,
    };
    let last = (!extra & 15) << 3 | u8::from(encoding.vex_l) << 2 | prefix;
    if map == 1 && rex & (REX_W | REX_X | REX_B) == 0 {
        head.push(0xc5);
        head.push((!rex & REX_R) << 5 | last);
    } else {
        head.push(0xc4);
        head.push(!rex << 5 | map);
        head.push((rex & REX_W) << 4 | last);
    }
    Ok(())
}

fn whole_number(operand: Operand) -> Result<u8> {
    let mut upper = 0;
    Ok(number(operand, 8, &mut upper)? | upper & 8)
}

#[inline(always)]
pub(super) fn encode(
    encoding: &Encoding,
    Instruction { operands, longs, .. }: Instruction<'_>,
    code: &mut Code,
) -> Result<()> {
    let places = &encoding.places;
    let operand = |index: u8| operands[usize::from(index)];
    let integer = |index: u8| match operand(index) {
        Operand::Imm(value) => Ok(value.get()),
        Operand::Long(long) => Ok(longs[long.index()]),
        _ => Err(invalid("an operand is not an integer")),
    };
    let mut rex = if encoding.rex_w { REX | REX_W } else { 0 };
    let mut opcode = encoding.opcode[encoding.opcode_len - 1];
    let reg =
        if let Some(index) = places.reg { number(operand(index), REX_R, &mut rex)? } else { encoding.digit };
    let mut head = Bytes::default();
    let mut modrm = Bytes::default();
    let mut symbolic = None;
    let mut is_accumulator = false;
    if let Some(index) = places.address {
        let address = operands[index.into()..].first_chunk().expect("an address has five operands");
        modrm = address_bytes(address, reg, &mut rex)?;
        symbolic = address[3].imm().is_none().then_some(address);
        match address[4] {
            Operand::NoReg => {}
            Operand::Phys(FS) => head.push(0x64),
            Operand::Phys(GS) => head.push(0x65),
            _ => return Err(invalid("this address cannot be encoded")),
        }
    } else if let Some(index) = places.rm {
        let rm = number(operand(index), REX_B, &mut rex)?;
        is_accumulator = rm == 0 && rex & REX_B == 0;
        modrm.push(0b11 << 6 | reg << 3 | rm);
    } else if let Some(index) = places.in_opcode {
        opcode += number(operand(index), REX_B, &mut rex)?;
    }
    if let Some(index) = places.condition {
        opcode += integer(index)? as u8;
    }
    let mut immediate = Bytes::default();
    if let Some((index, size)) = places.immediate {
        let value = sign_extend(integer(index)?, 8 * u32::from(size));
        immediate = Bytes { word: value as u64, count: size.into() };
        if encoding.short_immediate && i8::try_from(value).is_ok() {
            opcode |= 2;
            immediate.count = 1;
        } else if encoding.by_one && value == 1 {
            opcode |= 0x10;
            immediate.count = 0;
        } else if let Some(short) = encoding.accumulator.filter(|_| is_accumulator) {
            opcode = short;
            modrm.count = 0;
        }
    }

    if encoding.vex {
        push_vex(&mut head, encoding, rex, places.in_vex.map(operand))?;
        if let Some(index) = places.in_last_byte {
            immediate.push(whole_number(operand(index))? << 4);
        }
    } else {
        if let Some(prefix) = encoding.prefix {
            head.push(prefix);
        }
        if encoding.lock {
            head.push(0xf0);
        }
        if rex != 0 {
            head.push(rex);
        }
        for &escape in &encoding.opcode[..encoding.opcode_len - 1] {
            head.push(escape);
        }
    }
    head.push(opcode);
    head.write(code);
    modrm.write(code);
    if let Some(address) = symbolic {
        // The linker can turn a move or arithmetic from the offset table into one that needs no table.
        let relaxes = encoding.opcode_len == 1
            && encoding.prefix.is_none()
            && (opcode == 0x8b || opcode & 0xc7 == 0x03);
        let got = match (relaxes, rex) {
            (false, _) => fixups::GOT,
            (true, 0) => fixups::GOT_RELAXABLE,
            (true, _) => fixups::GOT_RELAXABLE_REX,
        };
        displacement(code, address, immediate.count, got)?;
    }
    if immediate.count != 0 {
        immediate.write(code);
    }
    if let Some((index, size)) = places.target { branch_target(code, operand(index), size) } else { Ok(()) }
}

/// A move between a register and `offset(base)`, in either direction, by the numbers of the registers. It must need
/// no SIB byte and name no register of eight bits, so that all but its prefix fits a word.
#[inline(always)]
pub(super) fn encode_move(opcode: Opcode, reg: u8, base: u8, offset: i32, code: &mut Code) {
    let encoding = &twins::ENCODINGS[usize::from(opcode.0 - op::FIRST_TARGET)];
    if let Some(prefix) = encoding.prefix {
        code.bytes.push(prefix);
    }
    let (mode, size) = displacement_form(base & 7, Some(offset));
    let mut bytes = Bytes { word: (offset as u32).into(), count: size };
    bytes.prepend(mode | (reg & 7) << 3 | base & 7);
    if encoding.opcode_len > 1 {
        bytes.prepend(encoding.opcode[1]);
    }
    bytes.prepend(encoding.opcode[0]);
    let rex = (u8::from(encoding.rex_w) * REX_W) | ((reg >> 3) * REX_R) | ((base >> 3) * REX_B);
    if rex != 0 {
        bytes.prepend(REX | rex);
    }
    bytes.write(code);
}

/// The linker rewrites these sequences, and knows them by their exact bytes.
fn thread_local_call(code: &mut Code, opcode: Opcode, variable: Operand, helper: Operand) -> Result<()> {
    let is_plain =
        |operand| matches!(operand, Operand::Symbol(to) if to.flag == flag::NONE && to.offset == 0);
    if !is_plain(variable) || opcode == insts::TLS_CALL64_GOT && !is_plain(helper) {
        return Err(Error::new("expected a plain symbol"));
    }
    code.bytes.extend([0x66, 0x48, 0x8d, 0x3d]);
    reference(code, fixups::GENERAL_DYNAMIC, variable, -4, 4);
    if opcode == insts::TLS_CALL64 {
        code.bytes.extend([0x66, 0x66, 0x48, 0xe8]);
        return branch_target(code, helper, 4);
    }
    code.bytes.extend([0x66, 0x48, 0xff, 0x15]);
    reference(code, fixups::GOT_RELAXABLE, helper, -4, 4);
    Ok(())
}

#[inline]
fn branch_target(code: &mut Code, target: Operand, size: u8) -> Result<()> {
    let kind = match target {
        Operand::Symbol(to) if !matches!(to.flag, flag::NONE | flag::PLT) => {
            return Err(Error::new("a call cannot refer to a symbol in this way"));
        }
        _ if size == 1 => fixups::SHORT_BRANCH,
        Operand::Symbol(to) if to.offset != 0 && to.flag == flag::NONE => fixups::RIP_RELATIVE,
        _ => fixups::BRANCH,
    };
    reference(code, kind, target, -i64::from(size), size.into());
    Ok(())
}

#[inline]
fn reference(code: &mut Code, kind: FixupKind, target: Operand, addend: i64, size: u32) {
    code.fixup(kind, target, addend);
    Bytes { word: 0, count: size }.write(code);
}

/// Writes a displacement that is no number. `trailing` bytes of the instruction follow it.
fn displacement(
    code: &mut Code,
    &[base, _, _, target, _]: &[Operand; 5],
    trailing: u32,
    got: FixupKind,
) -> Result<()> {
    let (flag, offset) =
        if let Operand::Symbol(to) = target { (to.flag, to.offset) } else { (flag::NONE, 0) };
    let to_end = -4 - i64::from(trailing);
    let (kind, addend) = match (base == RIP.into(), flag) {
        (true, flag::NONE) => (fixups::RIP_RELATIVE, to_end),
        (true, flag::GOTPCREL) if offset == 0 => (got, to_end),
        (true, flag::GOTTPOFF) if offset == 0 => (fixups::INITIAL_EXEC, to_end),
        (false, flag::TPOFF) => (fixups::LOCAL_EXEC, 0),
        (false, flag::NONE) => (fixups::SIGN_EXTENDED, 0),
        _ => return Err(Error::new("this reference to a symbol cannot be encoded")),
    };
    reference(code, kind, target, addend, 4);
    Ok(())
}
