//! AVX's twins of the rows for SSE. A twin has the same opcode under a VEX prefix, and its result is tied to no input. One for 256 bits
//! does the same in each half. They follow the written rows in the tables, with LLVM's names: `VADDPSrr` and `VADDPSYrr` for `ADDPSrr`.

use crate::encoding::{Encoding, Twins};
use crate::insts;
use crate::regs::{VR128, VR256};
use mirlin_mir::{InstDesc, Opcode, Slot, Traits, op};

const WRITTEN: usize = insts::ENCODINGS.len();

/// Whether a row has a twin for 128 bits, and one for 256.
const fn has_twins(row: usize) -> [bool; 2] {
    let encoding = &insts::ENCODINGS[row];
    [!encoding.vex && !matches!(encoding.twins, Twins::None), matches!(encoding.twins, Twins::Wide(_))]
}

/// By written row, and then for the end: the row of its first twin.
const FIRST_TWINS: [u16; WRITTEN + 1] = {
    let mut firsts = [WRITTEN as u16; WRITTEN + 1];
    let mut row = 0;
    while row < WRITTEN {
        firsts[row + 1] = firsts[row] + has_twins(row)[0] as u16 + has_twins(row)[1] as u16;
        row += 1;
    }
    firsts
};
pub(crate) const ALL: usize = FIRST_TWINS[WRITTEN] as usize;

/// For each row, the written one that it is or is a twin of, and whether it is the wide twin.
static ORIGINS: [(u16, bool); ALL] = {
    let mut origins = [(0, false); ALL];
    let mut row = 0;
    while row < WRITTEN {
        let [narrow, wide] = has_twins(row);
        origins[row] = (row as u16, false);
        if narrow {
            origins[FIRST_TWINS[row] as usize] = (row as u16, false);
        }
        if wide {
            origins[FIRST_TWINS[row + 1] as usize - 1] = (row as u16, true);
        }
        row += 1;
    }
    origins
};

/// A table with an entry for each row, which is worked out while the crate compiles.
macro_rules! by_row {
    (|$row:ident, $original:ident, $is_wide:ident| $entry:expr) => {{
        const fn entry($row: usize) -> Entry {
            let ($original, $is_wide) = (ORIGINS[$row].0 as usize, ORIGINS[$row].1);
            $entry
        }
        let mut table = [const { entry(0) }; ALL];
        let mut row = 0;
        while row < ALL {
            table[row] = entry(row);
            row += 1;
        }
        table
    }};
}

/// The twin of an encoding whose first input is `tied` to its result, or is not.
pub(crate) const fn in_vex(mut encoding: Encoding, tied: bool, is_wide: bool) -> Encoding {
    encoding.vex_l = is_wide;
    if std::mem::replace(&mut encoding.vex, true) {
        return encoding;
    }
    let places = &mut encoding.places;
    if tied && places.reg.is_none() {
        // ModRM.reg is part of the opcode.
        (places.in_vex, places.rm) = (Some(0), Some(1));
        encoding.mentions[1] += 1;
    } else if tied || matches!(encoding.twins, Twins::Merging) {
        places.in_vex = Some(1);
        encoding.mentions[1] += 1;
    } else if encoding.mentions[0] == 2 {
        places.in_vex = Some(0);
        encoding.mentions[0] += 1;
    }
    encoding
}

/// Slot `index` of the wide twin of a row.
pub(crate) const fn widened(slot: Slot, index: usize, encoding: &Encoding) -> Slot {
    match (slot, encoding.twins) {
        (_, Twins::Wide(Some(narrow))) if narrow as usize == index => slot,
        (Slot::Reg(class), _) if class.0 == VR128.0 => Slot::Reg(VR256),
        _ => slot,
    }
}

pub(crate) static ENCODINGS: [Encoding; ALL] = {
    type Entry = Encoding;
    by_row!(|row, original, is_wide| {
        let tied = insts::DESCS[original].traits.contains(Traits::TIED);
        if row < WRITTEN { insts::ENCODINGS[row] } else { in_vex(insts::ENCODINGS[original], tied, is_wide) }
    })
};

static WIDE_SLOTS: [[Slot; 6]; ALL] = {
    type Entry = [Slot; 6];
    by_row!(|_row, original, _is_wide| {
        let mut slots = [Slot::Other; 6];
        let mut index = 0;
        while index < insts::DESCS[original].slots.len() {
            slots[index] = widened(insts::DESCS[original].slots[index], index, &insts::ENCODINGS[original]);
            index += 1;
        }
        slots
    })
};

/// Each with its length.
static NAMES: [([u8; 24], usize); ALL] = {
    type Entry = ([u8; 24], usize);
    by_row!(|_row, original, is_wide| {
        let mut name = [b'V'; 24];
        let mut length = !insts::ENCODINGS[original].vex as usize;
        let mut lacks_y = is_wide;
        let mut rest = insts::DESCS[original].name.as_bytes();
        while let [letter, tail @ ..] = rest {
            (name[length], rest) = match lacks_y && letter.is_ascii_lowercase() {
                true => (b'Y', rest),
                false => (*letter, tail),
            };
            lacks_y &= !letter.is_ascii_lowercase();
            length += 1;
        }
        name[length] = b'Y';
        (name, length + lacks_y as usize)
    })
};

pub(crate) static DESCS: [InstDesc; ALL] = {
    type Entry = InstDesc;
    by_row!(|row, original, is_wide| {
        let mut desc = InstDesc { ..insts::DESCS[original] };
        if row >= WRITTEN {
            let Ok(name) = str::from_utf8(NAMES[row].0.split_at(NAMES[row].1).0) else {
                panic!("names are ASCII")
            };
            desc.name = name;
        }
        if row >= WRITTEN && !insts::ENCODINGS[original].vex {
            desc.traits = desc.traits.difference(Traits::TIED);
        }
        if is_wide {
            desc.slots = WIDE_SLOTS[row].split_at(desc.slots.len()).0;
        }
        desc
    })
};

pub(crate) fn row_of(opcode: Opcode) -> usize {
    opcode.0.wrapping_sub(op::FIRST_TARGET).into()
}

/// The written row that `opcode` is, or is a twin of.
#[inline]
pub(crate) fn original(opcode: Opcode) -> Opcode {
    ORIGINS.get(row_of(opcode)).map_or(opcode, |origin| Opcode(op::FIRST_TARGET + origin.0))
}

/// The twin of that width, or else `opcode` itself.
#[inline]
pub(crate) fn twin(opcode: Opcode, is_wide: bool) -> Opcode {
    match row_of(opcode) {
        row if row < WRITTEN && has_twins(row)[usize::from(is_wide)] => {
            Opcode(op::FIRST_TARGET + if is_wide { FIRST_TWINS[row + 1] - 1 } else { FIRST_TWINS[row] })
        }
        _ => opcode,
    }
}

/// The twin for 256 bits of a written row that has one.
pub(crate) const fn wide(opcode: Opcode) -> Opcode {
    let row = (opcode.0 - op::FIRST_TARGET) as usize;
    assert!(has_twins(row)[1], "the row has no twin for 256 bits");
    Opcode(op::FIRST_TARGET + FIRST_TWINS[row + 1] - 1)
}
