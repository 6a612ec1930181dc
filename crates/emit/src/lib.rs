//! MIR with a finished frame in; bytes or assembly text out.
//!
//! | File | Job |
//! |---|---|
//! | `branches`, `hoisting`, `dispatch`, `tails` | The branch folder |
//! | `placement`, `delay_slots`, `relaxation` | The last passes: order blocks, fill slots, make branches reach |
//! | `sections` | Which section each definition goes in |
//! | `unwind` | The state of the frame along the code, and `.eh_frame` or `.debug_frame` |
//! | `exceptions` | Each function's part of `.gcc_except_table` |
//! | `tables` | The tables of traps and of stack maps |
//! | `debug/` | Where variables are in the finished code, and DWARF |
//! | `code`, `image` | Encoded sections, symbols and relocations, for `elf` and for the JIT |
//! | `elf`, `relocations`, `assembly` | The two output formats |

mod assembly;
mod branches;
mod code;
mod debug;
mod delay_slots;
mod dispatch;
mod elf;
mod exceptions;
mod hoisting;
mod image;
mod placement;
mod recorder;
mod relaxation;
mod relocations;
mod sections;
mod tables;
mod tails;
mod unwind;

pub use assembly::Assembly;
pub use branches::fold_branches;
pub use delay_slots::fill_delay_slots;
pub use elf::write_elf;
pub use image::{Image, Place, Reloc, RelocTarget, Section};
pub use placement::place_blocks;
pub use relaxation::relax_branches;
pub use sections::{SectionKind, SectionOptions};
pub use tables::{STACK_MAP_SECTION, TRAP_SECTION};
