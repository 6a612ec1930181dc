//! The addressing forms of each load and store.

use super::insts::*;
use mirlin_mir::{Bank, Opcode};

/// One kind of access, in each form of address.
pub struct Forms {
    /// The number of bytes, which is also the scale.
    pub size: i64,
    /// Base plus an unsigned multiple of the size.
    pub scaled: Opcode,
    /// Base plus -256 to 255.
    pub unscaled: Opcode,
    /// Base plus a register of 32 or of 64 bits.
    pub indexed: [Opcode; 2],
}

const fn forms(size: i64, scaled: Opcode, unscaled: Opcode, by_w: Opcode, by_x: Opcode) -> Forms {
    Forms { size, scaled, unscaled, indexed: [by_w, by_x] }
}

// In each of the first two lists, the integers of 1 to 8 bytes come before the floats of 4 to 16.
static LOADS: [Forms; 7] = [
    forms(1, LDRBBui, LDURBBi, LDRBBroW, LDRBBroX),
    forms(2, LDRHHui, LDURHHi, LDRHHroW, LDRHHroX),
    forms(4, LDRWui, LDURWi, LDRWroW, LDRWroX),
    forms(8, LDRXui, LDURXi, LDRXroW, LDRXroX),
    forms(4, LDRSui, LDURSi, LDRSroW, LDRSroX),
    forms(8, LDRDui, LDURDi, LDRDroW, LDRDroX),
    forms(16, LDRQui, LDURQi, LDRQroW, LDRQroX),
];

static STORES: [Forms; 7] = [
    forms(1, STRBBui, STURBBi, STRBBroW, STRBBroX),
    forms(2, STRHHui, STURHHi, STRHHroW, STRHHroX),
    forms(4, STRWui, STURWi, STRWroW, STRWroX),
    forms(8, STRXui, STURXi, STRXroW, STRXroX),
    forms(4, STRSui, STURSi, STRSroW, STRSroX),
    forms(8, STRDui, STURDi, STRDroW, STRDroX),
    forms(16, STRQui, STURQi, STRQroW, STRQroX),
];

/// Into 32 bits, then into 64.
static SIGNED_LOADS: [Forms; 5] = [
    forms(1, LDRSBWui, LDURSBWi, LDRSBWroW, LDRSBWroX),
    forms(2, LDRSHWui, LDURSHWi, LDRSHWroW, LDRSHWroX),
    forms(1, LDRSBXui, LDURSBXi, LDRSBXroW, LDRSBXroX),
    forms(2, LDRSHXui, LDURSHXi, LDRSHXroW, LDRSHXroX),
    forms(4, LDRSWui, LDURSWi, LDRSWroW, LDRSWroX),
];

fn sized(list: &'static [Forms], bits: u32) -> Option<&'static Forms> {
    list.iter().find(|forms| 8 * forms.size == i64::from(bits))
}

/// The store, or else the load, of `bits` bits of a register in `bank`. A load clears the rest of the register.
pub fn access(store: bool, bank: Bank, bits: u32) -> Option<&'static Forms> {
    let (integers, floats) = if store { &STORES } else { &LOADS }.split_at(4);
    sized(if bank == Bank::Gpr { integers } else { floats }, bits)
}

pub fn signed_load(bits: u32, into_64: bool) -> Option<&'static Forms> {
    sized(if into_64 { &SIGNED_LOADS[2..] } else { &SIGNED_LOADS[..2] }, bits)
}

/// The opcode for two neighbouring accesses of the kind whose scaled form is `scaled`.
#[allow(non_upper_case_globals)]
pub fn paired(scaled: Opcode) -> Option<Opcode> {
    Some(match scaled {
        LDRWui => LDPWi,
        LDRXui => LDPXi,
        LDRSWui => LDPSWi,
        LDRSui => LDPSi,
        LDRDui => LDPDi,
        LDRQui => LDPQi,
        STRWui => STPWi,
        STRXui => STPXi,
        STRSui => STPSi,
        STRDui => STPDi,
        STRQui => STPQi,
        _ => return None,
    })
}

/// The kind that a scaled or unscaled opcode is a form of.
pub(super) fn forms_of(opcode: Opcode) -> Option<&'static Forms> {
    LOADS
        .iter()
        .chain(&STORES)
        .chain(&SIGNED_LOADS)
        .find(|forms| forms.scaled == opcode || forms.unscaled == opcode)
}

impl Forms {
    /// The opcode and immediate that reach `offset` bytes from a base, if any do.
    pub fn with_offset(&self, offset: i64) -> Option<(Opcode, i64)> {
        if offset % self.size == 0 && (0..0x1000).contains(&(offset / self.size)) {
            return Some((self.scaled, offset / self.size));
        }
        (-256..256).contains(&offset).then_some((self.unscaled, offset))
    }
}
