//! MIR with a finished frame in; bytes or assembly text out.
//!
//! | File | Job |
//! |---|---|
//! | `layout/` | The last passes: fold branches, order blocks, mark branch targets, fill delay slots, and make branches reach |
//! | `code` | One function as bytes |
//! | `buffer` | The same from instructions that come one by one, for the quick tier |
//! | `module/`, `sections` | What a module consists of, in what order, and in which sections |
//! | `inline/` | The assembler, for inline assembly |
//! | `unwind/` | The state of the frame along the code, and the tables for unwinding and exceptions |
//! | `tables` | The tables of traps and of stack maps |
//! | `debug/` | Where variables are in the finished code, and DWARF |
//! | `writer` | What a module is laid out for, which is one of the next two |
//! | `assembly/` | Text |
//! | `image` | Encoded sections, symbols and relocations, for the JIT or for an object |
//! | `object_file` | The image as an object, in one of the next three formats |
//! | `elf/`, `mach_o/`, `coff/` | Each format's sections, symbols and relocations. Only ELF is also read back |

mod assembly;
mod buffer;
mod code;
mod coff;
mod debug;
mod elf;
mod image;
mod inline;
mod layout;
mod mach_o;
mod module;
mod object_file;
mod sections;
mod tables;
mod unwind;
mod writer;

pub use assembly::Assembly;
pub use buffer::CodeBuffer;
pub use code::{Finished, Measured};
pub use elf::{read_elf, write_loaded_elf};
pub use image::{Image, Place, Reloc, RelocTarget, Section};
pub use layout::branches::fold_branches;
pub use layout::delay_slots::fill_delay_slots;
pub use layout::placement::place_blocks;
pub use layout::relaxation::relax_branches;
pub use layout::targets::mark_branch_targets;
pub use module::Emitter;
pub use object_file::write_object;
pub use sections::{Role, SectionKey, SectionOptions};
pub use tables::{STACK_MAP_SECTION, TRAP_SECTION};
pub use unwind::dwarf::{Frame, Frames, initial_frame};
pub use writer::Writer;
