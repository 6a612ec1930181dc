//! Cranelift IR in, generic MIR out.
//!
//! [`translate`] takes one function, and [`parse_module`] a `.clif` file. Cranelift defines results that generic MIR
//! leaves undefined, so those operations become several instructions. What is not supported is an error that names it.
//!
//! | File | Job |
//! |---|---|
//! | `interface` | Types, signatures and names |
//! | `body` | Values, and the walk over a function |
//! | `control`, `integers`, `floats`, `memory` | The instructions |
//! | `text` | `.clif` files |

#![cfg(feature = "cranelift")]

mod body;
mod control;
mod floats;
mod integers;
mod interface;
mod memory;
mod text;

pub use cranelift_codegen as codegen;
pub use interface::{frontend_config, signature};
pub use text::{parse_module, parse_triple};

use cranelift_codegen::ir::{self, GlobalValueData, entities::AnyEntity};
use cranelift_codegen::settings::{self, Flags};
use mirlin_mir::{Error, Function, Module, Result, Symbol};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// An error, and the part of the Cranelift function that it is about.
struct Fault(AnyEntity, Error);

impl From<Error> for Fault {
    fn from(error: Error) -> Fault {
        Fault(AnyEntity::Function, error)
    }
}

fn unsupported(what: impl std::fmt::Display) -> Error {
    Error::new(format!("{what} is not supported"))
}

fn unsupported_opcode(opcode: ir::Opcode) -> Error {
    unsupported(format_args!("the opcode '{opcode}'"))
}

/// Without one of its own back ends, Cranelift's verifier refuses these, in words that would mislead.
const NEED_A_BACK_END: &[ir::Opcode] = &[
    ir::Opcode::GetPinnedReg,
    ir::Opcode::SetPinnedReg,
    ir::Opcode::GetFramePointer,
    ir::Opcode::GetReturnAddress,
];

/// Verifies `source`, and translates it as the body of `symbol`. Names that the module lacks are added, undeclared.
pub fn translate(source: &ir::Function, symbol: Symbol, module: &mut Module) -> Result<Function> {
    translate_or_fault(source, symbol, module).map_err(|Fault(entity, error)| {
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
    let verdict = guarded(|| cranelift_codegen::verify_function(source, &Flags::new(settings::builder())))?;
    let Some(first) = verdict.err().and_then(|errors| errors.0.into_iter().next()) else { return Ok(()) };
    let error = match first.location {
        AnyEntity::Inst(inst) if NEED_A_BACK_END.contains(&source.dfg.insts[inst].opcode()) => {
            unsupported_opcode(source.dfg.insts[inst].opcode())
        }
        _ => Error::new(first.message),
    };
    Err(Fault(first.location, error))
}

fn translate_or_fault(source: &ir::Function, symbol: Symbol, module: &mut Module) -> Result<Function, Fault> {
    verify(source)?;
    let mut func = body::translate(source, Function::new(module.isa, symbol), &mut module.symbols)?;
    func.note_returns_twice(&module.symbols);
    mirlin_mir::verify(&func, &module.symbols)?;
    Ok(func)
}
