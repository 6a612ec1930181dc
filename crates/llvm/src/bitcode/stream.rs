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

/// A position in a file, in bits. Past the end there are zeros, so the caller checks it once for a whole record.
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    pub bytes: &'a [u8],
    pub pos: u64,
}

impl Bits<'_> {
    /// At least the next 57 bits.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let at = (self.pos / 8) as usize;
        let word = match self.bytes.get(at..at + 8).and_then(<[u8]>::first_chunk) {
            Some(&chunk) => u64::from_le_bytes(chunk),
            None => last_word(self.bytes, at),
        };
        word >> (self.pos % 8)
    }

    #[inline(always)]
    fn fixed(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.pos += u64::from(width);
        value
    }

    /// A number in chunks of `width` bits, of which the highest says that another follows.
    #[inline(always)]
    pub fn vbr(&mut self, width: u32) -> u64 {
        let more = 1 << (width - 1);
        let mut chunk = self.fixed(width);
        let mut value = chunk & (more - 1);
        let mut shift = 0;
        while chunk & more != 0 {
            shift += width - 1;
            if shift >= 64 {
                // It is too large, which the caller finds as it would a record that is too long.
                self.pos += 8 * self.bytes.len() as u64;
                break;
            }
            chunk = self.fixed(width);
            value |= (chunk & (more - 1)) << shift;
        }
        value
    }

    fn align(&mut self) {
        self.pos = self.pos.next_multiple_of(32);
    }

    #[inline(always)]
    fn read(&mut self, encoding: Encoding) -> u64 {
        match encoding {
            Encoding::Literal(value) => value,
            Encoding::Fixed(width) => self.fixed(width),
            Encoding::Vbr(width) => self.vbr(width),
            Encoding::Char6 => CHAR6[self.fixed(6) as usize].into(),
        }
    }
}

#[cold]
fn last_word(bytes: &[u8], at: usize) -> u64 {
    bytes.get(at..).unwrap_or_default().iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

#[derive(Clone, Copy)]
enum Encoding {
    Literal(u64),
    Fixed(u32),
    Vbr(u32),
    Char6,
}

#[derive(Clone, Copy)]
enum Tail {
    None,
    Array(Encoding),
    Blob,
}

struct Abbreviation {
    code: Encoding,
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

/// Reads the entries of one block.
pub struct Block<'a> {
    bits: Bits<'a>,
    extent: Extent,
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
        Block { bits: Bits { bytes, pos: extent.start }, extent, shared: &[], own: Vec::new(), blob: 0..0 }
    }

    pub fn open(bytes: &'a [u8], extent: Extent, info: &'a BlockInfo) -> Block<'a> {
        Block {
            shared: info.0.get(extent.id as usize).map_or(&[], Vec::as_slice),
            ..Block::plain(bytes, extent)
        }
    }

    pub fn bytes(&self) -> &'a [u8] {
        self.bits.bytes
    }

    pub fn rest(&self) -> &'a [u8] {
        self.bits.bytes.get((self.bits.pos / 8) as usize..).unwrap_or_default()
    }

    /// A record's operands replace those in `operands`.
    #[inline(always)]
    pub fn next(&mut self, operands: &mut Vec<u64>) -> Result<Entry> {
        operands.clear();
        let mut id = self.bits.fixed(self.extent.width);
        while id == DEFINE_ABBREVIATION {
            self.define()?;
            id = self.bits.fixed(self.extent.width);
        }
        let mut bits = self.bits;
        let (code, tail) = match id {
            END_BLOCK => return self.end(),
            ENTER_BLOCK => return self.pass_block(),
            UNABBREVIATED => (bits.vbr(6), Tail::Array(Encoding::Vbr(6))),
            _ => {
                let index = (id - FIRST_ABBREVIATION) as usize;
                let abbreviation = self.shared.get(index).or_else(|| self.own.get(index - self.shared.len()));
                let abbreviation = abbreviation.ok_or_else(|| damaged("an abbreviation is not defined"))?;
                let code = bits.read(abbreviation.code);
                operands.extend(abbreviation.operands.iter().map(|&encoding| bits.read(encoding)));
                (code, abbreviation.tail)
            }
        };
        match tail {
            Tail::None => {}
            Tail::Array(encoding) => {
                let count = bits.vbr(6);
                if count > self.extent.end.saturating_sub(bits.pos) {
                    return Err(overrun());
                }
                match encoding {
                    Encoding::Vbr(6) => operands.extend((0..count as usize).map(|_| bits.vbr(6))),
                    _ => operands.extend((0..count as usize).map(|_| bits.read(encoding))),
                }
            }
            Tail::Blob => {
                let length = bits.vbr(6).min(self.extent.end);
                bits.align();
                self.blob = (bits.pos / 8) as usize..(bits.pos / 8 + length) as usize;
                bits.pos += 8 * length;
                bits.align();
            }
        }
        self.bits.pos = bits.pos;
        if bits.pos > self.extent.end { Err(overrun()) } else { Ok(Entry::Record(code)) }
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
    fn end(&mut self) -> Result<Entry> {
        self.bits.align();
        if self.bits.pos != self.extent.end {
            return Err(damaged("a block does not have the length that it states"));
        }
        Ok(Entry::End)
    }

    #[inline(never)]
    fn pass_block(&mut self) -> Result<Entry> {
        let id = self.bits.vbr(8);
        let width = self.bits.vbr(4);
        self.bits.align();
        let words = self.bits.fixed(32);
        let extent =
            Extent { id, width: width as u32, start: self.bits.pos, end: self.bits.pos + 32 * words };
        if extent.end > self.extent.end {
            return Err(damaged("a block is cut short"));
        }
        if !(2..=MAX_WIDTH).contains(&width) {
            return Err(damaged("a block has an impossible header"));
        }
        self.bits.pos = extent.end;
        Ok(Entry::Block(extent))
    }

    #[inline(never)]
    fn define(&mut self) -> Result<()> {
        let malformed = || damaged("an abbreviation is malformed");
        let bits = &mut self.bits;
        let count = bits.vbr(5);
        if count > MAX_ABBREVIATED {
            return Err(malformed());
        }
        let mut operands = Vec::new();
        let mut tail = Tail::None;
        let mut is_array = false;
        for left in (0..count).rev() {
            let encoding = match if bits.fixed(1) == 1 { None } else { Some(bits.fixed(3)) } {
                None => Encoding::Literal(bits.vbr(8)),
                Some(kind @ (1 | 2)) => match (kind, bits.vbr(5)) {
                    (_, 0) => Encoding::Literal(0),
                    (1, width @ ..=MAX_WIDTH) => Encoding::Fixed(width as u32),
                    (2, width @ 2..=MAX_WIDTH) => Encoding::Vbr(width as u32),
                    _ => return Err(malformed()),
                },
                Some(3) if left == 1 => {
                    is_array = true;
                    continue;
                }
                Some(4) => Encoding::Char6,
                Some(5) if left == 0 && !is_array => {
                    tail = Tail::Blob;
                    continue;
                }
                Some(_) => return Err(malformed()),
            };
            match encoding {
                Encoding::Literal(_) if is_array => return Err(malformed()),
                _ if is_array => tail = Tail::Array(encoding),
                _ => operands.push(encoding),
            }
        }
        if operands.is_empty() || bits.pos > self.extent.end {
            return Err(malformed());
        }
        self.own.push(Abbreviation { code: operands.remove(0), operands, tail });
        Ok(())
    }
}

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

    #[inline]
    pub fn of<T>(self, list: &[T]) -> &[T] {
        &list[self.0 as usize..][..self.1 as usize]
    }
}
