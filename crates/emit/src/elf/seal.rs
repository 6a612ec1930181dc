//! The mark by which the JIT knows that an object is as mirlin wrote it: a name and a CRC-32 of the rest, which stand
//! after the file's header and belong to no section.

use crc32fast::Hasher;
use mirlin_mir::SparseBytes;

/// The name ends in the version of what the JIT assumes of an object.
pub(super) const BLANK: &[u8; 16] = b"mirlin obj 1\0\0\0\0";
const SUM: usize = 12;

/// Fills in the blank seal at `offset`.
pub(super) fn apply(file: &mut SparseBytes, offset: u64) {
    const ZEROS: [u8; 4096] = [0; 4096];
    let mut hasher = Hasher::new();
    let mut done = 0;
    for (start, run) in file.runs().chain([(file.size(), &[][..])]) {
        for chunk in (done..start).step_by(ZEROS.len()) {
            hasher.update(&ZEROS[..ZEROS.len().min((start - chunk) as usize)]);
        }
        hasher.update(run);
        done = start + run.len() as u64;
    }
    file.stored_mut(offset)[SUM..BLANK.len()].copy_from_slice(&hasher.finalize().to_le_bytes());
}

/// Why `file` does not have a sound seal at `offset`.
pub(super) fn fault(file: &[u8], offset: usize) -> Option<&'static str> {
    let Some(seal) = file.get(offset..offset + BLANK.len()).filter(|seal| seal[..SUM] == BLANK[..SUM]) else {
        return Some("the object is damaged, or is not as this version of mirlin writes it");
    };
    let mut hasher = Hasher::new();
    for part in [&file[..offset], BLANK, &file[offset + BLANK.len()..]] {
        hasher.update(part);
    }
    (seal[SUM..] != hasher.finalize().to_le_bytes()).then_some("the object is damaged: its checksum is wrong")
}
