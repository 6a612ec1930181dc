//! Instructions to bytes, by their rows in the table.

use super::encoding::{Encoding, Field, Form};
use super::regs::*;
use super::{ISA, asm, fixups, flag, insts};
use mirlin_mir::{EntityRef, Error, Opcode, Operand, PhysReg, Result, op, sign_extend};
use mirlin_target::{AsmNames, Code, Encoder, FixupKind, Instruction, rows};

pub(super) struct X86;

impl Encoder for X86 {
    fn encode(&self, inst: Instruction<'_>, code: &mut Code) -> Result<()> {
        encode_common(inst, code).map_or_else(|| encode(inst, code), Ok)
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

/// The index of an instruction's row in the tables.
pub(super) fn row(opcode: Opcode) -> Result<usize> {
    rows::row(&ISA, insts::ASSEMBLY, if opcode == op::UNREACHABLE { insts::TRAP } else { opcode })
}

/// The operands of an instruction, sorted into the parts of its encoding.
#[derive(Default)]
struct Parts<'a> {
    /// The low four bits of a REX prefix, with bit 6 set if one is needed even when they are zero.
    rex: u8,
    added_to_opcode: u8,
    reg: u8,
    rm: Option<u8>,
    memory: Option<Address<'a>>,
    /// The value and its size in bytes.
    immediate: (i64, u8),
    target: Option<(Operand, u8)>,
}

struct Address<'a> {
    base: Option<PhysReg>,
    /// The register's number, and the scale's logarithm.
    index: Option<(u8, u8)>,
    displacement: &'a Operand,
    segment_prefix: Option<u8>,
}

const REX: u8 = 0x40;
const REX_W: u8 = 8;
const REX_R: u8 = 4;
const REX_X: u8 = 2;
const REX_B: u8 = 1;
/// In ModRM.rm this asks for a SIB byte, and as a SIB's index it means none.
const SIB: u8 = 4;
/// With no displacement, this means rip in ModRM.rm, and no base in a SIB byte.
const NO_BASE: u8 = 5;

impl<'a> Parts<'a> {
    fn new(encoding: &Encoding, mut operands: &'a [Operand], longs: &[i64]) -> Result<Parts<'a>> {
        let mut parts = Parts { reg: encoding.digit, ..Parts::default() };
        if encoding.rex_w {
            parts.rex = REX | REX_W;
        }
        for &field in &encoding.fields[..encoding.field_count] {
            match (field, operands[0]) {
                (Field::Omitted, _) => {}
                (Field::Reg, Operand::Phys(reg)) => parts.reg = parts.number(reg, REX_R),
                (Field::Rm, Operand::Phys(reg)) => parts.rm = Some(parts.number(reg, REX_B)),
                (Field::Both, Operand::Phys(reg)) => {
                    parts.reg = parts.number(reg, REX_R | REX_B);
                    parts.rm = Some(parts.reg);
                }
                (Field::InOpcode, Operand::Phys(reg)) => parts.added_to_opcode = parts.number(reg, REX_B),
                (Field::Condition, Operand::Imm(code)) => parts.added_to_opcode = code.get() as u8,
                (Field::Immediate(size), Operand::Imm(value)) => {
                    parts.immediate = (sign_extend(value.get(), 8 * u32::from(size)), size);
                }
                (Field::Immediate(8), Operand::Long(index)) => parts.immediate = (longs[index.index()], 8),
                (Field::Target(size), target) => parts.target = Some((target, size)),
                (Field::Memory, _) => {
                    parts.memory = Some(parts.address(operands)?);
                    operands = &operands[4..];
                }
                _ => return Err(Error::new("an operand is not a physical register")),
            }
            operands = &operands[1..];
        }
        Ok(parts)
    }

    /// The low three bits of a register's number. The fourth goes to `extension` in the REX prefix.
    #[inline]
    fn number(&mut self, reg: PhysReg, extension: u8) -> u8 {
        let desc = &REGS[usize::from(reg.0)];
        if desc.number >= 8 {
            self.rex |= REX | extension;
        } else if desc.class == Some(GR8) && desc.number >= 4 {
            // Without the prefix these numbers mean ah, ch, dh and bh.
            self.rex |= REX;
        }
        desc.number & 7
    }

    fn address(&mut self, operands: &'a [Operand]) -> Result<Address<'a>> {
        let invalid = || Error::new("this address cannot be encoded");
        let base = match operands[0] {
            Operand::Phys(reg) if reg == RIP || REGS[usize::from(reg.0)].class == Some(GR64) => Some(reg),
            Operand::NoReg => None,
            _ => return Err(invalid()),
        };
        let index = match (operands[2], operands[1].imm()) {
            (Operand::NoReg, Some(1)) => None,
            (Operand::Phys(reg), Some(scale @ (1 | 2 | 4 | 8)))
                if REGS[usize::from(reg.0)].class == Some(GR64) && reg != RSP && base != Some(RIP) =>
            {
                Some((self.number(reg, REX_X), scale.trailing_zeros() as u8))
            }
            _ => return Err(invalid()),
        };
        let segment_prefix = match operands[4] {
            Operand::NoReg => None,
            Operand::Phys(FS) => Some(0x64),
            Operand::Phys(GS) => Some(0x65),
            _ => return Err(invalid()),
        };
        if let Some(reg) = base.filter(|&reg| reg != RIP) {
            self.number(reg, REX_B);
        }
        Ok(Address { base, index, displacement: &operands[3], segment_prefix })
    }
}

/// The rows that are several instructions. `STACK_PROBE`'s bytes end before its immediate.
const SEQUENCES: [(Opcode, &[u8]); 5] = [
    (insts::TRAP_IF_BELOW, b"\x73\x02\x0f\x0b"),
    (insts::SET_JUMP, b"\x48\x8d\x05\x08\0\0\0\x48\x89\x47\x08\x31\xc0\xeb\x05\xb8\x01\0\0\0"),
    (insts::LONG_JUMP, b"\x48\x8b\x2f\x48\x8b\x67\x10\xff\x67\x08"),
    (insts::PROBE_LOOP, b"\x48\x81\xec\0\x10\0\0\x44\x84\x1c\x24\x4c\x39\xdc\x75\xf0"),
    (insts::STACK_PROBE, b"\x45\x31\xdb\x49\x81\xeb\0\x10\0\0\x46\x84\x1c\x1c\x49\x81\xfb"),
];

/// A short way to the same bytes for two registers, or for one and an address that is a register plus a number.
#[inline]
fn encode_common(Instruction { opcode, operands, .. }: Instruction<'_>, code: &mut Code) -> Option<()> {
    let encoding = insts::ENCODINGS.get(usize::from(opcode.0.wrapping_sub(op::FIRST_TARGET)))?;
    let mut parts = Parts { rex: if encoding.rex_w { REX | REX_W } else { 0 }, ..Parts::default() };
    let mut number = |index: u8, extension: u8| match *operands.get(usize::from(index))? {
        Operand::Phys(reg) => Some(u64::from(parts.number(reg, extension))),
        _ => None,
    };
    // From ModRM on.
    let (tail, length) = match encoding.form {
        Form::Registers { reg, rm } => (0b11 << 6 | number(reg, REX_R)? << 3 | number(rm, REX_B)?, 1),
        Form::WithMemory { reg, address } => {
            let [
                Operand::Phys(base),
                Operand::Imm(scale),
                Operand::NoReg,
                Operand::Imm(offset),
                Operand::NoReg,
            ] = *operands.get(usize::from(address)..)?.first_chunk()?
            else {
                return None;
            };
            (REGS[usize::from(base.0)].class == Some(GR64) && scale.get() == 1).then_some(())?;
            let base = number(address, REX_B)?;
            let offset = offset.get() as i32;
            let (mode, size) = displacement_form(Some(offset), base as u8);
            let modrm = u64::from(mode) << 6 | number(reg, REX_R)? << 3 | base;
            match base as u8 {
                SIB => (modrm | u64::from(SIB << 3 | SIB) << 8 | u64::from(offset as u32) << 16, 2 + size),
                _ => (modrm | u64::from(offset as u32) << 8, 1 + size),
            }
        }
        Form::Other => return None,
    };
    let mut bytes = [0; 12];
    let mut end = 0;
    for (byte, is_there) in [
        (encoding.prefix.unwrap_or(0), encoding.prefix.is_some()),
        (parts.rex, parts.rex != 0),
        (encoding.opcode[0], true),
        (encoding.opcode[1], encoding.opcode_len == 2),
    ] {
        bytes[end] = byte;
        end += usize::from(is_there);
    }
    bytes[end..end + 8].copy_from_slice(&tail.to_le_bytes());
    push_bytes(code, bytes, end + length);
    Some(())
}

/// ModRM.mod, and the bytes of the displacement from a base with this number.
#[inline]
fn displacement_form(displacement: Option<i32>, base: u8) -> (u8, usize) {
    match displacement {
        Some(0) if base != NO_BASE => (0, 0),
        Some(-128..=127) => (1, 1),
        _ => (2, 4),
    }
}

#[inline(never)]
fn encode(Instruction { opcode, operands, longs }: Instruction<'_>, code: &mut Code) -> Result<()> {
    if matches!(opcode, insts::TLS_CALL64 | insts::TLS_CALL64_GOT) {
        return thread_local_call(code, opcode, operands[0], operands[1]);
    }
    let encoding = insts::ENCODINGS.get(usize::from(opcode.0.wrapping_sub(op::FIRST_TARGET)));
    let encoding = encoding.filter(|encoding| encoding.opcode_len > 0);
    if encoding.is_none()
        && let Some(&(_, bytes)) = SEQUENCES.iter().find(|sequence| sequence.0 == opcode)
    {
        code.bytes.extend(bytes);
        if let (insts::STACK_PROBE, &[Operand::Imm(end), ..]) = (opcode, operands) {
            code.bytes.extend((end.get() as i32).to_le_bytes().into_iter().chain([0x7f, 0xec]));
        }
        return Ok(());
    }
    let encoding = encoding.map_or_else(|| row(opcode).map(|row| &insts::ENCODINGS[row]), Ok)?;
    let mut parts = Parts::new(encoding, operands, longs)?;
    let mut opcode = encoding.opcode[encoding.opcode_len - 1] + parts.added_to_opcode;
    let (value, size) = &mut parts.immediate;
    if encoding.short_immediate && i8::try_from(*value).is_ok() {
        opcode |= 2;
        *size = 1;
    } else if encoding.by_one && *value == 1 {
        opcode |= 0x10;
        *size = 0;
    } else if let Some(short) = encoding.accumulator
        && parts.rm == Some(0)
        && parts.rex & REX_B == 0
    {
        opcode = short;
        parts.rm = None;
    }

    let segment = parts.memory.as_ref().and_then(|address| address.segment_prefix);
    if let Some(prefix) = segment {
        code.bytes.push(prefix);
    }
    if let Some(prefix) = encoding.prefix {
        code.bytes.push(prefix);
    }
    if encoding.lock {
        code.bytes.push(0xf0);
    }
    if parts.rex != 0 {
        code.bytes.push(parts.rex);
    }
    push_bytes(code, encoding.opcode, encoding.opcode_len - 1);
    code.bytes.push(opcode);
    if let Some(rm) = parts.rm {
        code.bytes.push(0b11 << 6 | parts.reg << 3 | rm);
    }
    let (value, size) = parts.immediate;
    if let Some(address) = &parts.memory {
        // The linker can turn a move or arithmetic from the offset table into one that needs no table.
        let relaxes = encoding.opcode_len == 1
            && encoding.prefix.is_none()
            && (opcode == 0x8b || opcode & 0xc7 == 0x03);
        let got = match (relaxes, parts.rex) {
            (false, _) => fixups::GOT,
            (true, 0) => fixups::GOT_RELAXABLE,
            (true, _) => fixups::GOT_RELAXABLE_REX,
        };
        encode_address(code, address, parts.reg, size, got)?;
    }
    push_bytes(code, value.to_le_bytes(), size.into());
    parts.target.map_or(Ok(()), |(target, size)| branch_target(code, target, size))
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

fn branch_target(code: &mut Code, target: Operand, size: u8) -> Result<()> {
    let kind = match target {
        Operand::Symbol(to) if !matches!(to.flag, flag::NONE | flag::PLT) => {
            return Err(Error::new("a call cannot refer to a symbol in this way"));
        }
        Operand::Symbol(to) if to.offset != 0 && to.flag == flag::NONE => fixups::RIP_RELATIVE,
        _ if size == 1 => fixups::SHORT_BRANCH,
        _ => fixups::BRANCH,
    };
    reference(code, kind, target, -i64::from(size), size.into());
    Ok(())
}

/// To append them all and drop some is quicker than a call of `memcpy`.
#[inline]
fn push_bytes<const N: usize>(code: &mut Code, bytes: [u8; N], count: usize) {
    let end = code.bytes.len() + count;
    code.bytes.extend_from_slice(&bytes);
    code.bytes.truncate(end);
}

fn reference(code: &mut Code, kind: FixupKind, target: Operand, addend: i64, size: usize) {
    code.fixup(kind, target, addend);
    push_bytes(code, [0; 4], size);
}

/// Writes ModRM, SIB and displacement. `trailing` bytes of the instruction follow them.
fn encode_address(
    code: &mut Code,
    address: &Address<'_>,
    reg: u8,
    trailing: u8,
    got: FixupKind,
) -> Result<()> {
    let number = address.displacement.imm().map(|value| value as i32);
    let (index, scale) = address.index.unwrap_or((SIB, 0));
    let mut size = 4;
    match address.base {
        Some(RIP) => code.bytes.push(reg << 3 | NO_BASE),
        None => code.bytes.extend([reg << 3 | SIB, scale << 6 | index << 3 | NO_BASE]),
        Some(base) => {
            let base = REGS[usize::from(base.0)].number & 7;
            let mode;
            (mode, size) = displacement_form(number, base);
            if address.index.is_some() || base == SIB {
                code.bytes.extend([mode << 6 | reg << 3 | SIB, scale << 6 | index << 3 | base]);
            } else {
                code.bytes.push(mode << 6 | reg << 3 | base);
            }
        }
    }
    if let Some(number) = number {
        push_bytes(code, number.to_le_bytes(), size);
        return Ok(());
    }

    let (flag, offset) =
        if let Operand::Symbol(to) = address.displacement { (to.flag, to.offset) } else { (flag::NONE, 0) };
    let to_end = -4 - i64::from(trailing);
    let (kind, addend) = match (address.base, flag) {
        (Some(RIP), flag::NONE) => (fixups::RIP_RELATIVE, to_end),
        (Some(RIP), flag::GOTPCREL) if offset == 0 => (got, to_end),
        (Some(RIP), flag::GOTTPOFF) if offset == 0 => (fixups::INITIAL_EXEC, to_end),
        (base, flag::TPOFF) if base != Some(RIP) => (fixups::LOCAL_EXEC, 0),
        (_, flag::NONE) => (fixups::SIGN_EXTENDED, 0),
        _ => return Err(Error::new("this reference to a symbol cannot be encoded")),
    };
    reference(code, kind, *address.displacement, addend, 4);
    Ok(())
}
