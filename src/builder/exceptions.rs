//! Exceptions, as the platform's unwinder carries them: those of C++, Rust's panics, or a language's own.

use super::{Block, FunctionBuilder, Value};
use crate::{FunctionId, SymbolId, Type};
use mirlin_mir::exceptions::{self, ExceptionType, Handler};
use mirlin_mir::op::*;
use mirlin_mir::operands;

/// What a landing pad is for. A type is a symbol that the personality function understands, such as a `type_info`.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Clause {
    /// It runs for any exception that passes, with the selector 0, and then resumes it.
    Cleanup,
    /// It catches this type, or with `None` any. [`FunctionBuilder::selector`] gives the selector.
    Catch(Option<SymbolId>),
    /// It catches whatever has none of these types, with a negative selector.
    Filter(Vec<SymbolId>),
}

impl FunctionBuilder {
    fn exception_type(&mut self, ty: Option<SymbolId>) -> ExceptionType {
        if let Some(id) = ty {
            self.named(id);
        }
        self.selectors.of(ty.map(|id| id.symbol))
    }

    /// Directly after a call of any kind: makes it go to `pad` if it unwinds and one of `clauses` applies. The first
    /// that does decides. The builder goes on in a new block, where the call has returned.
    ///
    /// A function has one personality function, such as C++'s `__gxx_personality_v0`.
    ///
    /// ```
    /// # use mirlin::*;
    /// # let mut module = Module::new(Target::host()?);
    /// # let mut declare = |name| module.declare_function(name, Signature::new([], []), Linkage::External);
    /// # let (id, work, unlock) = (declare("f")?, declare("work")?, declare("unlock")?);
    /// # let personality = declare("__gcc_personality_v0")?;
    /// let mut b = FunctionBuilder::new(&id);
    /// let pad = b.new_block();
    /// b.call(&work, &[]);
    /// b.unwind_to(pad, &personality, &[Clause::Cleanup]);
    /// b.call(&unlock, &[]);
    /// b.ret(&[]);
    ///
    /// b.switch_to(pad);
    /// let (exception, _) = b.landing_pad();
    /// b.call(&unlock, &[]);
    /// b.resume(exception);
    /// module.define_function(b)?;
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "UNWIND")]
    pub fn unwind_to(&mut self, pad: Block, personality: &FunctionId, clauses: &[Clause]) {
        let numbered = |clause: &Clause| match clause {
            Clause::Cleanup => exceptions::Clause::Cleanup,
            Clause::Catch(ty) => exceptions::Clause::Catch(self.exception_type(*ty)),
            Clause::Filter(allowed) => {
                exceptions::Clause::Filter(allowed.iter().map(|&ty| self.exception_type(Some(ty))).collect())
            }
        };
        let clauses = clauses.iter().map(numbered).collect();
        self.named(personality.symbol);
        let handler = Handler { pad: self.target(pad), personality: personality.symbol.symbol, clauses };
        self.func.insert(self.at, UNWIND, &handler.operands());
        let next = self.new_block();
        self.jump(next);
        self.switch_to(next);
    }

    /// In a block that only unwinding leads to: the pointer to the exception, and the 32-bit selector of the clause.
    #[doc(alias = "G_LANDINGPAD")]
    pub fn landing_pad(&mut self) -> (Value, Value) {
        let values = self.results(G_LANDINGPAD, [self.func.isa.pointer(), Type::S32].into_iter(), &[]).1;
        (values[0], values[1])
    }

    /// The selector that a landing pad of this function gets for [`Clause::Catch`] of `ty`.
    pub fn selector(&mut self, ty: Option<SymbolId>) -> Value {
        let selector = self.exception_type(ty).selector;
        self.value(G_CONSTANT, Type::S32, operands![i64::from(selector)])
    }

    /// Ends the block by letting an exception go on to the caller.
    #[doc(alias = "G_RESUME")]
    pub fn resume(&mut self, exception: Value) {
        let exception = self.input(exception);
        self.func.insert(self.at, G_RESUME, &[exception]);
    }
}
