//! The directives that describe a frame, as DWARF's call frame instructions.

use super::state::State;
use super::{Program, Spot};
use gimli::constants::*;
use gimli::leb128::write::Leb128;
use mirlin_mir::{Error, Result};

pub(super) struct Describer {
    /// The frame that `.cfi_startproc` began.
    open: Option<(Spot, Program)>,
    /// The distance to the canonical frame address from its register, and those that are remembered.
    depth: i64,
    remembered: Vec<i64>,
}

impl Describer {
    pub fn new(depth: Option<i32>) -> Describer {
        Describer { open: None, depth: depth.unwrap_or(0).into(), remembered: Vec::new() }
    }

    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }
}

fn instruction(opcode: DwCfa, operands: &[Leb128]) -> Vec<u8> {
    [opcode.0].into_iter().chain(operands.iter().flat_map(|operand| operand.bytes()).copied()).collect()
}

impl State<'_> {
    fn dwarf_register(&mut self, text: &str) -> Result<Leb128> {
        let number = match self.syntax.register(text.trim_start_matches('%')) {
            Ok(Some(reg)) => self.target.isa.reg(reg).dwarf.into(),
            _ => self.number(text)? as u64,
        };
        Ok(Leb128::unsigned(number))
    }

    fn set_depth(&mut self, depth: i64) -> Result<Leb128> {
        self.describer.depth = depth;
        u64::try_from(depth).map(Leb128::unsigned).map_err(|_| Error::new("the offset is negative"))
    }

    /// `name` is without `.cfi_`.
    pub fn describe(&mut self, name: &str, items: &[&str]) -> Result<()> {
        let here = self.here();
        let bytes = match (name, items) {
            ("startproc", [])
                if !self.describer.is_open() && (self.around.in_function.is_none() || here.0 != 0) =>
            {
                self.describer.open = Some((here, Program::new()));
                self.describer.depth = self.target.abi.entry_frame_size.into();
                return Ok(());
            }
            ("endproc", [])
                if let Some((start, program)) = self.describer.open.take_if(|open| open.0.0 == here.0) =>
            {
                self.out.frames.push((start, here.1 - start.1, program));
                return Ok(());
            }
            ("def_cfa", [reg, offset]) => {
                let offset = self.number(offset)?;
                instruction(DW_CFA_def_cfa, &[self.dwarf_register(reg)?, self.set_depth(offset)?])
            }
            ("def_cfa_offset" | "adjust_cfa_offset", [offset]) => {
                let base = if name == "def_cfa_offset" { 0 } else { self.describer.depth };
                let depth = base.wrapping_add(self.number(offset)?);
                instruction(DW_CFA_def_cfa_offset, &[self.set_depth(depth)?])
            }
            ("offset" | "rel_offset", [reg, offset]) => {
                let offset = self.number(offset)?.wrapping_sub(if name == "offset" {
                    0
                } else {
                    self.describer.depth
                });
                let word = i64::from(self.target.isa.word().bytes());
                if offset % word != 0 {
                    return Err(Error::new("the offset is not a multiple of a word"));
                }
                instruction(
                    DW_CFA_offset_extended_sf,
                    &[self.dwarf_register(reg)?, Leb128::signed(offset / -word)],
                )
            }
            ("def_cfa_register", [reg]) => instruction(DW_CFA_def_cfa_register, &[self.dwarf_register(reg)?]),
            ("restore", [reg]) => instruction(DW_CFA_restore_extended, &[self.dwarf_register(reg)?]),
            ("undefined", [reg]) => instruction(DW_CFA_undefined, &[self.dwarf_register(reg)?]),
            ("same_value", [reg]) => instruction(DW_CFA_same_value, &[self.dwarf_register(reg)?]),
            ("register", [a, b]) => {
                instruction(DW_CFA_register, &[self.dwarf_register(a)?, self.dwarf_register(b)?])
            }
            ("negate_ra_state" | "window_save", []) => instruction(DW_CFA_AARCH64_negate_ra_state, &[]),
            ("remember_state", []) => {
                self.describer.remembered.push(self.describer.depth);
                instruction(DW_CFA_remember_state, &[])
            }
            ("restore_state", []) if let Some(depth) = self.describer.remembered.pop() => {
                self.describer.depth = depth;
                instruction(DW_CFA_restore_state, &[])
            }
            ("escape", _) => {
                items.iter().map(|item| self.number(item).map(|byte| byte as u8)).collect::<Result<_>>()?
            }
            _ => return Err(Error::new("this directive is not supported, or not here")),
        };
        match &mut self.describer.open {
            Some((start, program)) if start.0 == here.0 => program.push(((here.1 - start.1) as u32, bytes)),
            None if self.around.in_function.is_some() && here.0 == 0 => {
                self.out.program.push((here.1 as u32, bytes))
            }
            _ => return Err(Error::new("no frame is being described in this section")),
        }
        Ok(())
    }
}
