//! The outside of a file: its magic number, the wrapper that some systems add, and who wrote it.

use super::codes::{block, module};
use super::stream::{Block, Entry, Extent, Fields, characters};
use super::{damaged, unknown};
use mirlin_mir::{Error, Result, Source};
use std::ops::RangeInclusive;

const MAGIC: &[u8] = b"BC\xc0\xde";
const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";
/// A later LLVM may give a known record another meaning.
const VERSIONS: RangeInclusive<u32> = 14..=22;

/// Whether `bytes` begin as bitcode does, with or without a wrapper.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

pub struct Container<'a> {
    /// The stream, without any wrapper.
    pub bytes: &'a [u8],
    pub module: Extent,
    /// The names of the module's globals.
    pub strings: &'a [u8],
}

impl<'a> Container<'a> {
    pub fn read(file: &'a [u8]) -> Result<Container<'a>> {
        let bytes = unwrap(file)?;
        let mut outer = Block::file(bytes);
        let mut operands = Vec::new();
        let mut module = None;
        let mut strings = None;
        // An archive or a wrapper may have added padding.
        while outer.rest().len() > 8 && outer.rest().iter().any(|&byte| byte != 0) {
            let Entry::Block(extent) = outer.entry(&mut operands)? else {
                return Err(damaged("expected a block"));
            };
            let mut inner = Block::plain(bytes, extent);
            match extent.id {
                block::IDENTIFICATION => check_producer(inner)?,
                block::MODULE if module.is_none() => module = Some(extent),
                block::MODULE => {
                    return Err(Error::unsupported("bitcode that holds several modules is not supported"));
                }
                block::STRINGS => {
                    inner.record(&mut operands)?;
                    strings = Some(&bytes[inner.blob]);
                }
                // It repeats what the module says, for the linker.
                block::SYMBOLS => {}
                id => return Err(unknown("block", id)),
            }
        }
        let (module, strings) = module.zip(strings).ok_or_else(|| damaged("the file is cut short"))?;
        Ok(Container { bytes, module, strings })
    }
}

/// A wrapper is five words: its magic number, a version, the offset and size of the stream, and a processor.
fn unwrap(file: &[u8]) -> Result<&[u8]> {
    let mut stream = file;
    if file.starts_with(WRAPPER_MAGIC) {
        let word = |index: usize| Some(u32::from_le_bytes(*file.as_chunks().0.get(index)?) as usize);
        let inside = || file.get(word(2)?..)?.get(..word(3)?);
        stream = inside().ok_or_else(|| damaged("the file is shorter than its wrapper says"))?;
    }
    if stream.starts_with(MAGIC) { Ok(stream) } else { Err(damaged("it lacks the magic number")) }
}

fn check_producer(mut block: Block<'_>) -> Result<()> {
    const PRODUCER: u64 = 1;
    const EPOCH: u64 = 2;
    let mut operands = Vec::new();
    while let Some(code) = block.record(&mut operands)? {
        match code {
            PRODUCER => {
                let producer = String::from_utf8_lossy(&characters(&operands)).into_owned();
                let major =
                    producer.strip_prefix("LLVM").and_then(|rest| rest.split('.').next()?.parse().ok());
                if let Some(major) = major.filter(|major| !VERSIONS.contains(major)) {
                    let (first, last) = VERSIONS.into_inner();
                    return Err(Error::unsupported(format!(
                        "this bitcode is from LLVM {major}, and only that of {first} to {last} is supported"
                    )));
                }
            }
            EPOCH => match Fields(&operands).next()? {
                0 => {}
                epoch => return Err(unknown("epoch", epoch)),
            },
            _ => return Err(unknown("identification record", code)),
        }
    }
    Ok(())
}

/// The triple that the bitcode of `source` names, if any.
pub fn triple(source: Source<'_>, file: &[u8]) -> Result<Option<String>> {
    let find = || {
        let container = Container::read(file)?;
        let mut block = Block::plain(container.bytes, container.module);
        let mut operands = Vec::new();
        loop {
            match block.entry(&mut operands)? {
                Entry::Record(module::TRIPLE) => {
                    return Ok(Some(String::from_utf8_lossy(&characters(&operands)).into_owned()));
                }
                Entry::End => return Ok(None),
                _ => {}
            }
        }
    };
    // This is what llvmlite writes for a module that was given none.
    let is_named = |triple: &String| triple != "unknown-unknown-unknown";
    find().map(|triple| triple.filter(is_named)).map_err(|error| source.locate(0, error))
}
