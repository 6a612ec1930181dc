//! The contents of data symbols.

use crate::{Error, Isa, Result, SparseBytes, Symbol};
use smallvec::SmallVec;

/// An address stored in data: `symbol + addend`, less the address of `minus` if there is one.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct DataAddress {
    pub offset: u64,
    /// The size of the field in bytes.
    pub size: u8,
    pub symbol: Symbol,
    pub addend: i64,
    /// The data's own symbol, or a symbol in the same section as `symbol`.
    pub minus: Option<Symbol>,
}

/// The definition of a data symbol.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Data {
    pub symbol: Symbol,
    pub writable: bool,
    /// Those under an address are zero.
    pub bytes: SparseBytes,
    /// In order of offset.
    pub addresses: Vec<DataAddress>,
}

impl Data {
    /// The largest data object, and the largest alignment, in bytes.
    pub const MAX_SIZE: u64 = 1 << 31;

    pub fn new(symbol: Symbol, writable: bool) -> Data {
        Data { symbol, writable, bytes: SparseBytes::default(), addresses: Vec::new() }
    }

    pub fn size(&self) -> u64 {
        self.bytes.size()
    }

    fn check_room(&self, count: u64) -> Result<()> {
        if count > Data::MAX_SIZE - self.size() {
            return Err(Error::limit(format!("data is larger than the limit of {} bytes", Data::MAX_SIZE)));
        }
        Ok(())
    }

    pub fn push_zeros(&mut self, count: u64) -> Result<()> {
        self.check_room(count)?;
        self.bytes.push_zeros(count);
        Ok(())
    }

    pub fn push_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.check_room(bytes.len() as u64)?;
        let stored = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        self.bytes.push(&bytes[..stored]);
        self.bytes.push_zeros((bytes.len() - stored) as u64);
        Ok(())
    }

    /// Appends the low `size` bytes of an integer, given in words from the lowest, in the target's byte order.
    pub fn push_int(&mut self, isa: &Isa, words: &[u64], size: usize) -> Result<()> {
        let mut bytes: SmallVec<[u8; 16]> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        bytes.resize(size, 0);
        if isa.big_endian {
            bytes.reverse();
        }
        self.push_bytes(&bytes)
    }

    pub fn push_address(
        &mut self,
        size: u8,
        symbol: Symbol,
        addend: i64,
        minus: Option<Symbol>,
    ) -> Result<()> {
        self.addresses.push(DataAddress { offset: self.size(), size, symbol, addend, minus });
        self.push_zeros(size.into())
    }

    pub fn is_zero(&self) -> bool {
        self.bytes.runs().next().is_none() && self.addresses.is_empty()
    }

    /// The contents in order.
    pub fn pieces(&self) -> Vec<DataPiece<'_>> {
        let mut pieces = Vec::new();
        let mut runs = self.bytes.runs().peekable();
        let mut done = 0;
        for address in self.addresses.iter().map(Some).chain([None]) {
            let end = address.map_or(self.size(), |address| address.offset);
            while done < end {
                while runs.next_if(|(start, run)| start + run.len() as u64 <= done).is_some() {}
                let (start, run) = runs.peek().copied().unwrap_or((end, &[]));
                if start > done {
                    pieces.push(DataPiece::Zeros(start.min(end) - done));
                    done = start.min(end);
                } else {
                    let stop = end.min(start + run.len() as u64);
                    pieces.push(DataPiece::Bytes(&run[(done - start) as usize..(stop - start) as usize]));
                    done = stop;
                }
            }
            if let Some(&address) = address {
                pieces.push(DataPiece::Address(address));
                done = end + u64::from(address.size);
            }
        }
        pieces
    }
}

pub enum DataPiece<'a> {
    Bytes(&'a [u8]),
    Zeros(u64),
    Address(DataAddress),
}
