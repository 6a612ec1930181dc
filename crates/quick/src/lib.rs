//! The quick tier: verified generic MIR in SSA form in, a function's bytes out.
//!
//! One walk finds how long each value lives. A second selects, allocates and encodes, through an architecture's
//! [`Assembler`]. Every value has at most 64 bits, and so one register or one slot.
//!
//! | File | Job |
//! |---|---|
//! | `order` | The order of the blocks, and the loops in it |
//! | `support` | Which instructions it takes |
//! | `survey`, `values` | The first walk, and what is known of each value |
//! | `walk` | The second walk |
//! | `registers`, `frame`, `moves` | Where values are, and moving many at once |
//! | `arithmetic`, `memory`, `calls`, `control`, `switches` | The code for each kind of instruction |
//! | `output` | Emitting instructions, with a trace of where values go |
//! | `check`, `debug` | The two readers of that trace: the checker, and debug information |

mod arithmetic;
mod calls;
mod check;
mod control;
mod debug;
mod frame;
mod memory;
mod moves;
mod order;
mod output;
mod registers;
mod support;
mod survey;
mod switches;
mod values;
mod walk;

pub use support::Obstacle;

use mirlin_emit::{Finished, Measured};
use mirlin_mir::{Error, Function, Result, verify};
use mirlin_target::assembler::Assembler;
use mirlin_target::{Context, Target};
use output::Output;
use registers::RegisterSets;
use survey::Survey;
use walk::Walker;

/// What is asked for beside the code.
#[derive(Clone, Copy)]
pub struct Request {
    pub frame_pointer: bool,
    /// The finished function must have its instructions, for assembly text.
    pub lists: bool,
}

/// The tier for one target, with the buffers that it keeps from one function to the next.
pub struct Generator {
    pub target: Target,
    assembler: &'static dyn Assembler,
    sets: RegisterSets,
    plain: calls::PlainCalls,
    survey: Survey,
    buffers: walk::Buffers,
    out: Output,
}

impl Generator {
    /// `None` if the target has no quick tier.
    pub fn new(target: Target) -> Option<Generator> {
        let assembler = (target.quick?.assembler)(target.isa.system);
        Some(Generator {
            target,
            assembler,
            sets: RegisterSets::new(&target, assembler.profile()),
            plain: calls::PlainCalls::new(&target),
            survey: Survey::default(),
            buffers: walk::Buffers::default(),
            out: Output::new(target),
        })
    }

    /// Compiles `func` into `finished`, unless there is an obstacle. Debug information must have been tracked.
    pub fn compile(
        &mut self,
        func: &Function,
        cx: &Context<'_>,
        request: Request,
        finished: &mut Finished,
    ) -> Result<Option<Obstacle>> {
        if let Err(obstacle) = self.survey.take(func, cx, self.assembler) {
            return Ok(Some(obstacle));
        }
        let lists = request.lists || func.debug.is_some();
        self.out.start(
            func,
            lists || cx.verify,
            cx.verify || debug::names_computed_values(func, &self.survey),
        );
        Walker::new(func, cx, self).run(request.frame_pointer, finished)?;
        if cx.verify {
            verify(&finished.func, cx.symbols)?;
            check::assignments(&finished.func, &self.out.trace)?;
            check_listing(finished, &self.target)?;
        }
        debug::describe(func, cx, &self.survey, &self.out.trace, &mut finished.func);
        if lists {
            finished.encode(&self.target, true, &mut Measured::default())?;
        }
        Ok(None)
    }
}

/// The instructions that are listed must be those that were encoded.
fn check_listing(finished: &Finished, target: &Target) -> Result<()> {
    let mut again = Finished::new(target.isa);
    again.func.copy_from(&finished.func);
    again.encode(target, false, &mut Measured::default())?;
    if again.bytes() != finished.bytes() {
        return Err(Error::bug("the listed instructions do not have the bytes of the code"));
    }
    Ok(())
}
