//! MIR with a finished frame in; bytes or assembly text out.
//!
//! | File | Job |
//! |---|---|
//! | `layout/` | The last passes: fold branches, order blocks, fill delay slots, and make branches reach |
//! | `sections` | Which section each definition goes in |
//! | `unwind/` | The state of the frame along the code, and the tables for unwinding and exceptions |
//! | `tables` | The tables of traps and of stack maps |
//! | `debug/` | Where variables are in the finished code, and DWARF |
//! | `code`, `image` | Encoded sections, symbols and relocations, for `elf` and for the JIT |
//! | `elf/`, `assembly` | The two output formats |

mod assembly;
mod code;
mod debug;
mod elf;
mod image;
mod layout;
mod recorder;
mod sections;
mod tables;
mod unwind;

pub use assembly::Assembly;
pub use elf::write_elf;
pub use image::{Image, Place, Reloc, RelocTarget, Section};
pub use layout::branches::fold_branches;
pub use layout::delay_slots::fill_delay_slots;
pub use layout::placement::place_blocks;
pub use layout::relaxation::relax_branches;
pub use sections::{SectionKind, SectionOptions};
pub use tables::{STACK_MAP_SECTION, TRAP_SECTION};
