//! A place for gimli to write, which keeps the relocations.

use gimli::RunTimeEndian;
use gimli::write::{EndianVec, RelocateWriter, Relocation};
use mirlin_mir::Isa;

#[derive(Clone)]
pub(crate) struct Recorder {
    pub bytes: EndianVec<RunTimeEndian>,
    pub relocations: Vec<Relocation>,
}

impl Recorder {
    pub fn new(isa: &Isa) -> Recorder {
        let endian = if isa.big_endian { RunTimeEndian::Big } else { RunTimeEndian::Little };
        Recorder { bytes: EndianVec::new(endian), relocations: Vec::new() }
    }
}

impl RelocateWriter for Recorder {
    type Writer = EndianVec<RunTimeEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}
