//! The stubs that Microsoft's runtime calls, with the address of the function's frame in rdx. They hand the number of a funclet on in
//! eax, and the address of a catch's object in rcx.

use crate::abi::win64;
use crate::insts::*;
use crate::regs::*;
use crate::{address, coff, encode};
use mirlin_mir::funclets::{Funclets, Request};
use mirlin_mir::{Cfi, EntityRef, Opcode, Operand, PhysReg, Result, Symbol, operands};
use mirlin_target::coff::{Callee, Coff, Stub, StubCode};
use mirlin_target::{Code, Encoder, Instruction};

const HOME_AREA: i64 = win64::HOME_AREA as i64;
/// The function may load a parameter of this size through any argument, so each points to that much.
const REQUEST_SIZE: i64 = 32;
const CALLEES: [Callee; 3] = [Callee::Function, Callee::Enter, Callee::Pad];

#[derive(Default)]
struct Assembler {
    code: Code,
    changes: Vec<(u32, Cfi)>,
}

fn named(callee: Callee) -> Operand {
    Symbol::new(callee as usize).into()
}

impl Assembler {
    fn emit(&mut self, opcode: Opcode, operands: &[Operand]) -> Result<()> {
        encode::X86.encode(Instruction { opcode, operands, longs: &[] }, &mut self.code)
    }

    fn set(&mut self, opcode: Opcode, to: PhysReg, base: PhysReg, offset: impl Into<Operand>) -> Result<()> {
        self.emit(opcode, &[&[to.into()][..], &address(base, offset)].concat())
    }

    fn store(&mut self, offset: i64, value: PhysReg) -> Result<()> {
        self.emit(MOV64mr, &[&address(RSP, offset)[..], &[value.into()]].concat())
    }

    /// Runs `body` in a frame of `size` bytes, and returns.
    fn framed(&mut self, size: i64, body: impl FnOnce(&mut Assembler) -> Result<()>) -> Result<()> {
        self.emit(SUB64ri32, operands![RSP, RSP, size + 8])?;
        self.changes.push((self.code.bytes.len() as u32, Cfi::DefCfa(RSP, size as i32 + 16)));
        body(self)?;
        self.emit(ADD64ri32, operands![RSP, RSP, size + 8])?;
        self.emit(RET64, &[])
    }

    fn enter(&mut self, link: i32, request: i64) -> Result<()> {
        self.set(MOV64rm, RDX, RDX, i64::from(link) + Funclets::SHARED_OFFSET as i64)?;
        for (offset, value) in [(Request::OBJECT, RCX), (Request::SHARED, RDX), (Request::NUMBER, RAX)] {
            self.store(request + offset as i64, value)?;
        }
        for reg in [RCX, RDX, R8, R9] {
            self.set(LEA64r, reg, RSP, request)?;
        }
        // From the top, so that each page is touched in its turn.
        for offset in (HOME_AREA / 8..request / 8).rev().chain([0]) {
            self.store(8 * offset, RCX)?;
        }
        self.emit(CALL64pcrel32, &[named(Callee::Function)])
    }
}

pub(crate) fn stub(stub: Stub) -> Result<StubCode> {
    /// The word of the home area that is rdx's, from the stack pointer on entry.
    const SECOND_ARGUMENT: i64 = 16;
    let mut out = Assembler::default();
    match stub {
        Stub::Enter { link, arguments } => {
            let request = HOME_AREA.max(arguments.next_multiple_of(16) as i64);
            out.framed(request + REQUEST_SIZE, |out| out.enter(link, request))?;
        }
        Stub::Cleanup { number } => {
            out.emit(MOV32ri, operands![EAX, i64::from(number)])?;
            out.emit(TAILJMPd64, &[named(Callee::Enter)])?;
        }
        Stub::Catch { number, object } => {
            out.store(SECOND_ARGUMENT, RDX)?;
            out.framed(HOME_AREA, |out| {
                out.emit(MOV32ri, operands![EAX, i64::from(number)])?;
                out.set(LEA64r, RCX, RDX, i64::from(object))?;
                out.emit(CALL64pcrel32, &[named(Callee::Enter)])?;
                out.set(LEA64r, RAX, RIP, named(Callee::Pad))
            })?;
        }
    }
    let reference = |fixup: &mirlin_target::Fixup| {
        let Operand::Symbol(to) = fixup.target else { unreachable!("a stub names only its callees") };
        let callee = CALLEES[to.symbol.index()];
        // A function with funclets begins by pushing rbp, which takes one byte.
        (fixup.offset as usize, callee, fixup.addend - i64::from(matches!(callee, Callee::Function)))
    };
    Ok(StubCode {
        references: out.code.fixups.iter().map(reference).collect(),
        bytes: out.code.bytes,
        prologue: coff::X86.prologue(&mut out.changes.into_iter())?,
        parent: (HOME_AREA + 8 + SECOND_ARGUMENT) as u32,
    })
}
