//! Cranelift IR in, generic MIR out.
//!
//! [`translate`] takes one function, and [`parse_module`] a `.clif` file. Cranelift defines results that generic MIR
//! leaves undefined, so those operations become several instructions. What is not supported is an error that names it.
//!
//! | File | Job |
//! |---|---|
//! | `interface` | Types, signatures and names |
//! | `conventions` | Calling conventions, and which of them must stay inside the module |
//! | `body` | Values, and the walk over a function |
//! | `control`, `integers`, `floats`, `memory`, `atomics` | The instructions, on scalars and lane by lane |
//! | `lanes`, `widths` | The instructions that move lanes, and those that change their width |
//! | `nans` | Minima, maxima and NaN canonicalization |
//! | `exceptions`, `throw.clif` | Catching with `try_call`, and throwing for a `.clif` file |
//! | `guards` | Keeping the comparisons of `select_spectre_guard` from the optimiser |
//! | `runtime` | Traps, stack limits, stack maps, the pinned register and the frame |
//! | `text`, `header`, `screen` | `.clif` files: their functions, their settings, and checks before the parser |

#![cfg(feature = "cranelift")]

mod atomics;
mod body;
mod control;
mod conventions;
mod exceptions;
mod floats;
mod guards;
mod header;
mod integers;
mod interface;
mod lanes;
mod memory;
mod nans;
mod runtime;
mod screen;
mod text;
mod widths;

pub use conventions::{exposed, is_foreign};
pub use cranelift_codegen as codegen;
pub use header::parse_triple;
pub use interface::{frontend_config, signature};
pub use text::parse_module;

use cranelift_codegen::ir::{self, GlobalValueData, InstructionData, Opcode, entities::AnyEntity};
use cranelift_codegen::settings::{self, Flags};
use mirlin_mir::{Error, Function, Module, Result};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// An error, and the part of the Cranelift function that it is about.
struct Fault(AnyEntity, Error);

impl From<Error> for Fault {
    fn from(error: Error) -> Fault {
        Fault(AnyEntity::Function, error)
    }
}

fn unsupported(what: impl std::fmt::Display) -> Error {
    Error::unsupported(format!("{what} is not supported"))
}

/// Verifies `source`, and translates it into `func`, which has no blocks yet. Its frame says whether there are stack
/// maps and a context register. Names that the module lacks are added, undeclared.
pub fn translate(source: &ir::Function, func: Function, module: &mut Module) -> Result<Function> {
    let symbol = func.symbol;
    translate_or_fault(source, func, module, false).map_err(|Fault(entity, error)| {
        let message = match entity {
            AnyEntity::Inst(inst) => {
                format!("{}\n  {}", error.message(), source.dfg.display_inst(inst).to_string().trim_end())
            }
            AnyEntity::Function => error.message().to_owned(),
            _ => format!("{entity}: {}", error.message()),
        };
        Function::new(module.isa, symbol).explain(Error::new(message), &module.symbols)
    })
}

/// Runs Cranelift's parser or verifier. They follow some references before they check them, and so can panic.
fn guarded<T>(work: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|_| Error::new("the input is too malformed for Cranelift to check"))
}

/// Generic MIR does not tell floats from integers, so its own verifier would miss some mistakes.
fn verify(source: &ir::Function) -> Result<(), Fault> {
    for (id, data) in &source.global_values {
        if let GlobalValueData::Load { base, .. } | GlobalValueData::IAddImm { base, .. } = *data
            && !source.global_values.is_valid(base)
        {
            return Err(Fault(id.into(), Error::new(format!("{base} is not declared"))));
        }
    }
    let flags = Flags::new(settings::builder());
    let first_error =
        |func: &ir::Function| cranelift_codegen::verify_function(func, &flags).err()?.0.into_iter().next();
    // Any instruction that needs a back end is an error, so only then is it worth a copy of the function.
    let first = guarded(|| first_error(source).and_then(|_| first_error(&with_stand_ins(source))))?;
    first.map_or(Ok(()), |first| Err(Fault(first.location, Error::new(first.message))))
}

/// Cranelift's verifier takes some instructions only with one of its own back ends. In this copy, each is replaced by
/// one that defines or uses the same integer.
fn with_stand_ins(source: &ir::Function) -> ir::Function {
    let mut copy = source.clone();
    for inst in source.layout.blocks().flat_map(|block| source.layout.block_insts(block)) {
        copy.dfg.insts[inst] = match source.dfg.insts[inst] {
            InstructionData::NullAry {
                opcode: Opcode::GetPinnedReg | Opcode::GetFramePointer | Opcode::GetReturnAddress,
            } => InstructionData::UnaryImm { opcode: Opcode::Iconst, imm: 0.into() },
            InstructionData::Unary { opcode: Opcode::SetPinnedReg, arg } => {
                InstructionData::CondTrap { opcode: Opcode::Trapz, arg, code: ir::TrapCode::STACK_OVERFLOW }
            }
            other => other,
        };
    }
    copy
}

fn translate_or_fault(
    source: &ir::Function,
    func: Function,
    module: &mut Module,
    canonical_nans: bool,
) -> Result<Function, Fault> {
    verify(source)?;
    conventions::check_calls(source, &module.symbols)?;
    let mut func = body::translate(source, func, &mut module.symbols, canonical_nans)?;
    func.note_returns_twice(&module.symbols);
    mirlin_mir::verify(&func, &module.symbols)?;
    Ok(func)
}
