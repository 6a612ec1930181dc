//! The interpreter's view of memory and of code outside the module.

use crate::{Error, Result, Signature};

/// The world that an interpreted program runs in.
pub trait Host {
    /// Zero-filled memory that lasts as long as the host.
    fn allocate(&mut self, size: u64, align: u64) -> Result<u64>;

    fn read(&mut self, address: u64, size: u64) -> Result<Vec<u8>>;

    fn write(&mut self, address: u64, bytes: &[u8]) -> Result<()>;

    /// The address of a symbol that the module does not define.
    fn resolve(&mut self, name: &str) -> Option<u64>;

    /// Calls code outside the module. Each argument and result is given as it would lie in memory; an aggregate
    /// is given as its address, but returned as its bytes.
    fn call(&mut self, address: u64, signature: &Signature, args: &[Vec<u8>]) -> Result<Vec<Vec<u8>>>;
}

/// A host with checked memory and no outside symbols. It serves any target.
#[derive(Default)]
pub struct Sandbox {
    /// By address, with a gap after each.
    regions: Vec<(u64, Vec<u8>)>,
}

impl Sandbox {
    fn bytes(&mut self, address: u64, size: u64) -> Result<&mut [u8]> {
        let after = self.regions.partition_point(|region| region.0 <= address);
        let within = self.regions[..after].last_mut().and_then(|(start, bytes)| {
            bytes.get_mut((address - *start) as usize..)?.get_mut(..size as usize)
        });
        within.ok_or_else(|| {
            Error::new(format!("access to {size} byte(s) at {address:#x}, outside any object"))
        })
    }
}

impl Host for Sandbox {
    fn allocate(&mut self, size: u64, align: u64) -> Result<u64> {
        let end = self.regions.last().map_or(0x1_0000, |(start, bytes)| start + bytes.len() as u64);
        let address = (end + 64).next_multiple_of(align);
        self.regions.push((address, vec![0; size as usize]));
        Ok(address)
    }

    fn read(&mut self, address: u64, size: u64) -> Result<Vec<u8>> {
        self.bytes(address, size).map(|bytes| bytes.to_vec())
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        self.bytes(address, bytes.len() as u64).map(|place| place.copy_from_slice(bytes))
    }

    fn resolve(&mut self, _name: &str) -> Option<u64> {
        None
    }

    fn call(&mut self, address: u64, _signature: &Signature, _args: &[Vec<u8>]) -> Result<Vec<Vec<u8>>> {
        Err(Error::new(format!("call to {address:#x}, which is not a function of the module")))
    }
}
