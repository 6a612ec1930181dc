//! Relocatable Mach-O objects: a header, commands, the sections of one segment, their relocations, and the symbols.

mod relocations;
pub(crate) mod sections;
mod symbols;

use crate::image::Image;
use crate::object_file::{File, append_at};
use mirlin_mir::{Error, Result, SparseBytes, SymbolTable};
use object::LittleEndian;
use object::macho::{self, Version, VmProt};
use object::write::macho::{
    BuildVersionCommand, DysymtabCommand, Encoder, MachHeader, SectionHeader, SegmentCommand, SymtabCommand,
};
use relocations::Relocator;
use symbols::Symbols;

/// A symbol has a byte for the number of its section, from 1.
const MAX_SECTIONS: usize = 255;

/// The data of the command that gives the linker one option.
fn linker_option(words: &[String]) -> Result<Vec<u8>> {
    if words.iter().any(|word| word.contains('\0')) {
        return Err(Error::new("an option for the linker cannot hold a NUL character"));
    }
    let mut data = (words.len() as u32).to_le_bytes().to_vec();
    data.extend(words.iter().flat_map(|word| word.bytes().chain([0])));
    data.resize(data.len().next_multiple_of(8), 0);
    Ok(data)
}

pub(crate) fn write(image: &Image, symbols: &SymbolTable) -> Result<SparseBytes> {
    let facts = image.target.mach_o.expect("an architecture that runs macOS describes Mach-O");
    let sections = &image.sections;
    if sections.len() > MAX_SECTIONS {
        return Err(Error::limit(format!(
            "the object has more than Mach-O's limit of {MAX_SECTIONS} sections"
        )));
    }
    // Those that have no bytes come last, since an address is also an offset in the file.
    let mut order: Vec<_> = (0..sections.len()).collect();
    order.sort_by_key(|&index| !sections[index].key.role.has_bytes());
    let (mut numbers, mut addresses) = (vec![0; order.len()], vec![0; order.len()]);
    let (mut end, mut stored) = (0u64, 0);
    for (&index, number) in order.iter().zip(1..=u8::MAX) {
        (numbers[index], addresses[index]) = (number, end.next_multiple_of(sections[index].align));
        end = addresses[index] + sections[index].size();
        stored = if sections[index].key.role.has_bytes() { end } else { stored };
    }
    let table = Symbols::new(image, symbols, &numbers, &addresses)?;
    let relocated =
        Relocator { image, facts, table: &table, numbers: &numbers, addresses: &addresses }.all(symbols)?;
    let options =
        symbols.linker_options.iter().map(|words| linker_option(words)).collect::<Result<Vec<_>>>()?;

    let encoder = Encoder::new(LittleEndian, true);
    let fixed = [
        encoder.segment_command_size(order.len() as u32),
        encoder.build_version_command_size(0),
        encoder.symtab_command_size(),
        encoder.dysymtab_command_size(),
    ];
    let commands = fixed
        .into_iter()
        .chain(options.iter().map(|data| encoder.load_command_size(data.len() as u64)))
        .sum::<u64>();
    let start = encoder.mach_header_size() + commands;
    let first_relocation = (start + stored).next_multiple_of(8);

    let out = &mut File::default();
    encoder.mach_header(
        out,
        &MachHeader {
            cputype: facts.cpu.0,
            cpusubtype: macho::CpuSubtype(facts.cpu.1.0),
            filetype: macho::MH_OBJECT,
            ncmds: (fixed.len() + options.len()) as u32,
            sizeofcmds: commands as u32,
            flags: macho::MH_SUBSECTIONS_VIA_SYMBOLS,
        },
    );
    let any_use = VmProt(macho::VM_PROT_READ.0 | macho::VM_PROT_WRITE.0 | macho::VM_PROT_EXECUTE.0);
    encoder.segment_command(
        out,
        &SegmentCommand {
            segname: [0; 16],
            vmaddr: 0,
            vmsize: end,
            fileoff: start,
            filesize: stored,
            maxprot: any_use,
            initprot: any_use,
            nsects: order.len() as u32,
            flags: Default::default(),
        },
    );
    let mut next = first_relocation;
    for &index in &order {
        let (section, count) = (&sections[index], relocated[index].relocations.len());
        let header = sections::header(&section.key)?;
        encoder.section_header(
            out,
            &SectionHeader {
                sectname: header.section,
                segname: header.segment,
                addr: addresses[index],
                size: section.size(),
                offset: if section.key.role.has_bytes() { (start + addresses[index]) as u32 } else { 0 },
                align: section.align.ilog2(),
                reloff: if count == 0 { 0 } else { next as u32 },
                nreloc: count as u32,
                flags: header.flags,
                reserved1: 0,
                reserved2: 0,
                reserved3: 0,
            },
        );
        next += count as u64 * encoder.relocation_size();
    }
    let [major, minor, patch] = image.target.version;
    let minos = Version(u32::from_be_bytes([0, major, minor, patch]));
    encoder.build_version_command(
        out,
        &BuildVersionCommand { platform: macho::PLATFORM_MACOS, minos, sdk: Version(0), ntools: 0 },
    );
    let nsyms = table.entries.len() as u32;
    let stroff = (next + u64::from(nsyms) * encoder.nlist_size()) as u32;
    encoder.symtab_command(
        out,
        &SymtabCommand { symoff: next as u32, nsyms, stroff, strsize: table.strings.len() as u32 },
    );
    let defined = table.locals + table.definitions;
    encoder.dysymtab_command(
        out,
        &DysymtabCommand {
            nlocalsym: table.locals,
            iextdefsym: table.locals,
            nextdefsym: table.definitions,
            iundefsym: defined,
            nundefsym: nsyms - defined,
            ..DysymtabCommand::default()
        },
    );
    for data in &options {
        encoder.load_command(out, macho::LC_LINKER_OPTION, data);
    }

    for &index in order.iter().filter(|&&index| sections[index].key.role.has_bytes()) {
        append_at(&mut out.0, start + addresses[index], &relocated[index].bytes);
    }
    out.0.push_zeros(first_relocation - out.0.size());
    let mut rest = Vec::new();
    for relocation in order.iter().flat_map(|&index| &relocated[index].relocations) {
        encoder.relocation(&mut rest, relocation);
    }
    for entry in &table.entries {
        encoder.nlist(&mut rest, entry);
    }
    out.0.push(&rest);
    out.0.push(&table.strings);
    Ok(std::mem::take(&mut out.0))
}
