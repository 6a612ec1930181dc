//! LLVM's bitstream: nested blocks of records, each a code and a list of numbers. A record is written either with
//! six-bit chunks throughout, or by an *abbreviation* that the file defines.

use super::{damaged, unknown};
use mirlin_mir::Result;
use std::ops::Range;

/// An operand that is a literal takes no bits, so without this a small file could hold any number of them.
const MAX_ABBREVIATED: u64 = 64;
const MAX_WIDTH: u64 = 32;
const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
pub const UNABBREVIATED: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;

/// Reads a file from a position in bits. Past the end there are zeros, so the caller checks that once for a whole record.
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    bytes: &'a [u8],
    /// The next `left` bits, and the position behind them.
    window: u64,
    left: u32,
    end: u64,
}

impl<'a> Bits<'a> {
    /// What is left of eight bytes when up to seven bits have been read.
    const WINDOW: u32 = 57;

    #[inline(always)]
    pub fn at(bytes: &'a [u8], pos: u64) -> Bits<'a> {
        let index = (pos / 8) as usize;
        let word = match bytes.get(index..index + 8).and_then(<[u8]>::first_chunk) {
            Some(&chunk) => u64::from_le_bytes(chunk),
            None => last_word(bytes, index),
        };
        Bits { bytes, window: word >> (pos % 8), left: Bits::WINDOW, end: pos + u64::from(Bits::WINDOW) }
    }

    #[inline(always)]
    pub fn pos(&self) -> u64 {
        self.end - u64::from(self.left)
    }

    /// Passes `width` bits. They are the lowest of the result.
    #[inline(always)]
    fn take(&mut self, width: u32) -> u64 {
        if self.left < width {
            *self = Bits::at(self.bytes, self.pos());
        }
        let taken = self.window;
        self.window >>= width;
        self.left -= width;
        taken
    }

    #[inline(always)]
    fn fixed(&mut self, width: u32) -> u64 {
        self.take(width) & ((1 << width) - 1)
    }

    #[inline(always)]
    pub fn vbr(&mut self, width: u32) -> u64 {
        self.read(&Encoding::vbr(width))
    }

    #[inline(always)]
    fn read(&mut self, encoding: &Encoding) -> u64 {
        let mut chunk = self.take(encoding.width);
        let mut value = chunk & encoding.mask | encoding.literal;
        let mut shift = 0;
        while chunk & encoding.more != 0 {
            shift += encoding.width - 1;
            if shift >= 64 {
                // It is too large, which the caller finds as it would a record that is too long.
                self.end += 8 * self.bytes.len() as u64;
                break;
            }
            chunk = self.take(encoding.width);
            value |= (chunk & encoding.mask) << shift;
        }
        value
    }

    /// Adds `count` numbers to `operands`.
    #[inline(always)]
    fn read_many(&mut self, encoding: &Encoding, count: u64, operands: &mut Vec<u64>) {
        for _ in 0..count {
            operands.push(self.read(encoding));
        }
    }

    /// The start of the next word.
    fn aligned(&self) -> u64 {
        self.pos().next_multiple_of(32)
    }
}

#[cold]
fn last_word(bytes: &[u8], index: usize) -> u64 {
    bytes.get(index..).unwrap_or_default().iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// How a number is written. All three ways are read by the same steps, with no branch between them.
#[derive(Clone, Copy, Default)]
struct Encoding {
    width: u32,
    /// The bits of a chunk that belong to the number, and the one that says that another follows.
    mask: u64,
    more: u64,
    literal: u64,
}

impl Encoding {
    fn literal(literal: u64) -> Encoding {
        Encoding { literal, ..Encoding::default() }
    }

    fn fixed(width: u32) -> Encoding {
        Encoding { width, mask: (1 << width) - 1, ..Encoding::default() }
    }

    #[inline(always)]
    const fn vbr(width: u32) -> Encoding {
        let more = 1 << (width - 1);
        Encoding { width, mask: more - 1, more, literal: 0 }
    }
}

#[derive(Clone, Copy)]
enum Tail {
    None,
    Array(Encoding),
    /// An array of letters and digits, in six bits each.
    Word,
    Blob,
}

struct Abbreviation {
    code: Encoding,
    /// The code, if it is the only literal and the record has only numbers.
    short_code: Option<u64>,
    operands: Vec<Encoding>,
    tail: Tail,
}

/// The abbreviations that every block of a kind begins with.
#[derive(Default)]
pub struct BlockInfo([Vec<Abbreviation>; 32]);

/// Where a block is.
#[derive(Clone, Copy)]
pub struct Extent {
    pub id: u64,
    /// That of the number that each entry begins with.
    width: u32,
    start: u64,
    end: u64,
}

impl Extent {
    pub fn bytes(self) -> Range<usize> {
        (self.start / 8) as usize..(self.end / 8) as usize
    }
}

pub enum Entry {
    /// Its code.
    Record(u64),
    /// It has been passed, and can be opened at any time.
    Block(Extent),
    End,
}

/// A short way to read a record: from one word of the file at a time, with no check between its operands. It only
/// accepts. What did not fit the word is wrong, and [`Block::accept`] then leaves the record to [`Block::next`].
pub struct Peeked<'a> {
    pub code: u64,
    bits: Bits<'a>,
    /// The bits that have been taken from the window, which may be more than it had.
    taken: u32,
    operands: &'a [Encoding],
    array: Option<&'a Encoding>,
}

impl Peeked<'_> {
    /// The number of operands before any array, and whether there is one.
    #[inline(always)]
    pub fn shape(&self) -> (usize, bool) {
        (self.operands.len(), self.array.is_some())
    }

    /// The operands before any array.
    #[inline(always)]
    pub fn operands<const N: usize>(&mut self) -> [u64; N] {
        let mut numbers = [0; N];
        for (number, encoding) in numbers.iter_mut().zip(&self.operands[..N]) {
            *number = self.read(encoding);
        }
        numbers
    }

    /// The length of the array.
    #[inline(always)]
    pub fn length(&mut self) -> u64 {
        let length = self.read(&UNABBREVIATED_OPERANDS[0]);
        self.refill();
        length
    }

    #[inline(always)]
    pub fn member(&mut self) -> u64 {
        self.array.map_or(0, |encoding| self.read(encoding))
    }

    #[inline(always)]
    fn read(&mut self, encoding: &Encoding) -> u64 {
        let mut chunk = self.take(encoding.width);
        let mut value = chunk & encoding.mask;
        let mut shift = 0;
        // Zeros come into the window, so this ends.
        while chunk & encoding.more != 0 {
            shift += encoding.width - 1;
            chunk = self.take(encoding.width);
            value |= (chunk & encoding.mask).wrapping_shl(shift);
        }
        value
    }

    #[inline(always)]
    fn take(&mut self, width: u32) -> u64 {
        let chunk = self.bits.window;
        self.bits.window >>= width;
        self.taken += width;
        chunk
    }

    #[inline(always)]
    fn pos(&self) -> Option<u64> {
        (self.taken <= Bits::WINDOW).then_some(self.bits.pos() + u64::from(self.taken))
    }

    #[inline(always)]
    fn refill(&mut self) {
        if let Some(pos) = self.pos() {
            self.bits = Bits::at(self.bits.bytes, pos);
            self.taken = 0;
        }
    }
}

/// As many as a [`Peeked`] record has use for.
static UNABBREVIATED_OPERANDS: [Encoding; 4] = [Encoding::vbr(6); 4];

/// Reads the entries of one block.
pub struct Block<'a> {
    bytes: &'a [u8],
    pos: u64,
    extent: Extent,
    /// The bits of the number that each entry begins with.
    id_mask: u64,
    shared: &'a [Abbreviation],
    own: Vec<Abbreviation>,
    /// The bytes that the last record with any had at its end, as a range of the file.
    pub blob: Range<usize>,
}

impl<'a> Block<'a> {
    /// The outermost blocks, which follow the magic number.
    pub fn file(bytes: &'a [u8]) -> Block<'a> {
        Block::plain(bytes, Extent { id: u64::MAX, width: 2, start: 32, end: 8 * bytes.len() as u64 })
    }

    /// A block that has only abbreviations of its own.
    pub fn plain(bytes: &'a [u8], extent: Extent) -> Block<'a> {
        let id_mask = (1 << extent.width) - 1;
        Block { bytes, pos: extent.start, extent, id_mask, shared: &[], own: Vec::new(), blob: 0..0 }
    }

    pub fn open(bytes: &'a [u8], extent: Extent, info: &'a BlockInfo) -> Block<'a> {
        Block {
            shared: info.0.get(extent.id as usize).map_or(&[], Vec::as_slice),
            ..Block::plain(bytes, extent)
        }
    }

    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    pub fn rest(&self) -> &'a [u8] {
        self.bytes.get((self.pos / 8) as usize..).unwrap_or_default()
    }

    /// The start of the next entry, if that is a record which may be short.
    #[inline(always)]
    pub fn peek(&self) -> Option<Peeked<'a>> {
        let bits = Bits::at(self.bytes, self.pos);
        let mut record = Peeked { code: 0, bits, taken: 0, operands: &[], array: None };
        let id = record.take(self.extent.width) & self.id_mask;
        if let Some(abbreviation) = self.shared.get(id.wrapping_sub(FIRST_ABBREVIATION) as usize) {
            record.code = abbreviation.short_code?;
            record.operands = &abbreviation.operands;
            if let Tail::Array(encoding) = &abbreviation.tail {
                record.array = Some(encoding);
            }
        } else if id == UNABBREVIATED {
            record.code = record.read(&UNABBREVIATED_OPERANDS[0]);
            record.operands = UNABBREVIATED_OPERANDS.get(..record.length() as usize)?;
        } else {
            return None;
        }
        Some(record)
    }

    /// Passes a record that has been read to its end, unless it was read wrongly or overruns the block.
    #[inline(always)]
    pub fn accept(&mut self, record: &Peeked<'_>) -> bool {
        let Some(pos) = record.pos().filter(|&pos| pos <= self.extent.end) else { return false };
        self.pos = pos;
        true
    }

    /// A record's operands replace those in `operands`.
    #[inline(always)]
    pub fn next(&mut self, operands: &mut Vec<u64>) -> Result<Entry> {
        operands.clear();
        let mut bits = Bits::at(self.bytes, self.pos);
        let mut id = bits.fixed(self.extent.width);
        while id == DEFINE_ABBREVIATION {
            self.own.push(Abbreviation::read(self.bytes, bits.pos(), &mut self.pos)?);
            bits = Bits::at(self.bytes, self.pos);
            id = bits.fixed(self.extent.width);
        }
        let code = match id {
            END_BLOCK => return self.end(bits.aligned()),
            ENTER_BLOCK => return self.pass_block(bits.pos()),
            UNABBREVIATED => {
                let code = bits.vbr(6);
                let count = self.count(&mut bits)?;
                bits.read_many(&Encoding::vbr(6), count, operands);
                code
            }
            _ => {
                let index = (id - FIRST_ABBREVIATION) as usize;
                let abbreviation = self.shared.get(index).or_else(|| self.own.get(index - self.shared.len()));
                let abbreviation = abbreviation.ok_or_else(|| damaged("an abbreviation is not defined"))?;
                let code = bits.read(&abbreviation.code);
                for encoding in &abbreviation.operands {
                    operands.push(bits.read(encoding));
                }
                match &abbreviation.tail {
                    Tail::None => {}
                    Tail::Array(encoding) => {
                        let count = self.count(&mut bits)?;
                        bits.read_many(encoding, count, operands);
                    }
                    Tail::Word => {
                        for _ in 0..self.count(&mut bits)? {
                            operands.push(CHAR6[bits.fixed(6) as usize].into());
                        }
                    }
                    Tail::Blob => {
                        let length = self.count(&mut bits)?;
                        let start = bits.aligned() / 8;
                        self.blob = start as usize..(start + length) as usize;
                        bits = Bits::at(self.bytes, 8 * (start + length).next_multiple_of(4));
                    }
                }
                code
            }
        };
        self.pos = bits.pos();
        if self.pos > self.extent.end { Err(overrun()) } else { Ok(Entry::Record(code)) }
    }

    /// The length of an array. Each member takes at least a bit.
    #[inline(always)]
    fn count(&self, bits: &mut Bits<'_>) -> Result<u64> {
        let count = bits.vbr(6);
        if count > self.extent.end.saturating_sub(bits.pos()) { Err(overrun()) } else { Ok(count) }
    }

    /// The code of the next record, in a block that has no others in it.
    #[inline(never)]
    pub fn record(&mut self, operands: &mut Vec<u64>) -> Result<Option<u64>> {
        match self.next(operands)? {
            Entry::Record(code) => Ok(Some(code)),
            Entry::Block(extent) => Err(unknown("block", extent.id)),
            Entry::End => Ok(None),
        }
    }

    /// As [`Block::next`], where speed matters less than size.
    #[inline(never)]
    pub fn entry(&mut self, operands: &mut Vec<u64>) -> Result<Entry> {
        self.next(operands)
    }

    #[inline(never)]
    fn end(&self, pos: u64) -> Result<Entry> {
        if pos != self.extent.end {
            return Err(damaged("a block does not have the length that it states"));
        }
        Ok(Entry::End)
    }

    #[inline(never)]
    fn pass_block(&mut self, pos: u64) -> Result<Entry> {
        let mut bits = Bits::at(self.bytes, pos);
        let id = bits.vbr(8);
        let width = bits.vbr(4);
        let mut bits = Bits::at(self.bytes, bits.aligned());
        let words = bits.fixed(32);
        let extent = Extent { id, width: width as u32, start: bits.pos(), end: bits.pos() + 32 * words };
        if extent.end > self.extent.end {
            return Err(damaged("a block is cut short"));
        }
        if !(2..=MAX_WIDTH).contains(&width) {
            return Err(damaged("a block has an impossible header"));
        }
        self.pos = extent.end;
        Ok(Entry::Block(extent))
    }
}

impl Abbreviation {
    /// Reads the definition at `start`, and sets `end`. One of zeros is malformed, so this stops at the end of the file.
    #[inline(never)]
    fn read(bytes: &[u8], start: u64, end: &mut u64) -> Result<Abbreviation> {
        const FIXED: u64 = 1;
        const VBR: u64 = 2;
        const ARRAY: u64 = 3;
        const CHARACTER: u64 = 4;
        const BLOB: u64 = 5;
        let malformed = || damaged("an abbreviation is malformed");
        let mut bits = Bits::at(bytes, start);
        let count = bits.vbr(5);
        if count > MAX_ABBREVIATED {
            return Err(malformed());
        }
        let mut operands = Vec::new();
        let mut tail = Tail::None;
        let mut is_array = false;
        for left in (0..count).rev() {
            let is_literal = bits.fixed(1) == 1;
            match if is_literal { None } else { Some(bits.fixed(3)) } {
                None => operands.push(Encoding::literal(bits.vbr(8))),
                Some(kind @ (FIXED | VBR)) => operands.push(match (kind, bits.vbr(5)) {
                    (FIXED, width @ ..=MAX_WIDTH) | (VBR, width @ 0) => Encoding::fixed(width as u32),
                    (VBR, width @ 2..=MAX_WIDTH) => Encoding::vbr(width as u32),
                    _ => return Err(malformed()),
                }),
                Some(ARRAY) if left == 1 => is_array = true,
                // LLVM writes such characters only in arrays.
                Some(CHARACTER) if is_array => tail = Tail::Word,
                Some(BLOB) if left == 0 && !is_array => tail = Tail::Blob,
                Some(_) => return Err(malformed()),
            }
        }
        if is_array && let Tail::None = tail {
            tail = Tail::Array(operands.pop().filter(|member| member.width > 0).ok_or_else(malformed)?);
        }
        if operands.is_empty() {
            return Err(malformed());
        }
        *end = bits.pos();
        let code = operands.remove(0);
        let is_short = code.width == 0
            && matches!(tail, Tail::None | Tail::Array(_))
            && operands.iter().all(|operand| operand.literal == 0);
        Ok(Abbreviation { code, short_code: is_short.then_some(code.literal), operands, tail })
    }
}

#[cold]
fn overrun() -> mirlin_mir::Error {
    damaged("a record runs past the end of its block")
}

impl BlockInfo {
    pub fn read(&mut self, mut block: Block<'_>) -> Result<()> {
        const SET_BLOCK: u64 = 1;
        let mut operands = Vec::new();
        let mut subject = None;
        loop {
            let code = block.record(&mut operands)?;
            if let Some(shared) = subject.and_then(|id: u64| self.0.get_mut(id as usize)) {
                shared.append(&mut block.own);
            }
            block.own.clear();
            match code {
                Some(SET_BLOCK) => subject = operands.first().copied(),
                // The others name blocks and records, for tools that dump them.
                Some(_) => {}
                None => return Ok(()),
            }
        }
    }
}

/// The operands of a record that have yet to be read.
#[derive(Clone, Copy)]
pub struct Fields<'r>(pub &'r [u64]);

impl<'r> Fields<'r> {
    #[inline(always)]
    pub fn next(&mut self) -> Result<u64> {
        self.optional().ok_or_else(too_short)
    }

    #[inline(always)]
    pub fn optional(&mut self) -> Option<u64> {
        self.0.split_off_first().copied()
    }

    /// The next, which must fit a `T`.
    #[inline(always)]
    pub fn small<T: TryFrom<u64>>(&mut self) -> Result<T> {
        self.next()?.try_into().map_err(|_| damaged("a number is out of range"))
    }

    pub fn take(&mut self, count: u64) -> Result<&'r [u64]> {
        self.0.split_off(..count as usize).ok_or_else(too_short)
    }

    /// A field that an older version may lack, and is then zero.
    #[inline]
    pub fn at(self, index: usize) -> u64 {
        self.0.get(index).copied().unwrap_or(0)
    }

    /// Passes the bounds of a range of integers of `bits` bits.
    pub fn skip_range(&mut self, bits: u64) -> Result<()> {
        let words = if bits > 64 { self.next().map(|both| (both >> 32) + (both & 0xffff_ffff))? } else { 2 };
        self.take(words).map(drop)
    }
}

#[cold]
fn too_short() -> mirlin_mir::Error {
    damaged("a record is too short")
}

/// The characters that a record has as its operands.
pub fn characters(operands: &[u64]) -> Vec<u8> {
    operands.iter().map(|&operand| operand as u8).collect()
}

/// A number that was written with its sign in the lowest bit.
#[inline]
pub fn signed(number: u64) -> i64 {
    match (number & 1, (number >> 1) as i64) {
        (0, size) => size,
        (_, 0) => i64::MIN,
        (_, size) => -size,
    }
}

/// A run of a list that several items share.
#[derive(Clone, Copy, Default)]
pub struct Span(u32, u32);

impl Span {
    /// From `start` to the present end of `list`.
    #[inline]
    pub fn since<T>(start: usize, list: &[T]) -> Span {
        Span(start as u32, (list.len() - start) as u32)
    }

    pub fn push<T>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Span {
        let start = list.len();
        list.extend(items);
        Span::since(start, list)
    }

    #[inline(always)]
    pub fn of<T>(self, list: &[T]) -> &[T] {
        &list[self.0 as usize..][..self.1 as usize]
    }
}
