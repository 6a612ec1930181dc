//! Selected MIR in; MIR with physical registers and a finished frame out.
//!
//! | File | Job |
//! |---|---|
//! | `view/` | Shows a function to regalloc2 in the form that it needs, with no more live values than it can afford |
//! | `ranges` | Cuts long live ranges where regalloc2 would not |
//! | `moves/` | Drops the spills and reloads that regalloc2 need not have made |
//! | `rewrite` | Applies what regalloc2 decided |
//! | `facts` | Tells debug information where values go |
//! | `returns_twice` | Protects the values that must survive a `longjmp` |
//! | `coloring` | The pass that lets stack objects share space, before the legalizer |
//! | `frame` | Frame layout, prologue and epilogues |
//! | `unwinding` | Puts each `UNWIND` next to its call |

mod coloring;
mod facts;
mod frame;
mod moves;
mod ranges;
mod returns_twice;
mod rewrite;
mod unwinding;
mod view;

pub use coloring::color_stack;
pub use frame::lower_frame;

use mirlin_mir::analysis::cold_blocks;
use mirlin_mir::{Error, Function, Result, Traits, edit};
use mirlin_target::Context;
use regalloc2::checker::Checker;
use regalloc2::{Algorithm, RegallocOptions};

/// The buffers that allocation keeps from one function to the next.
#[derive(Default)]
pub struct Allocator {
    registers: Option<view::Registers>,
    view: view::View,
    context: regalloc2::Ctx,
}

impl Allocator {
    /// Needs a selected function in SSA form. Gives one with no virtual registers and no PHIs.
    pub fn allocate(&mut self, func: &mut Function, cx: &Context<'_>) -> Result<()> {
        edit::make_jumps_explicit(func, cx.target.machine.jump());
        let mut cfg = edit::remove_unreachable(func);
        if func.frame.exposes_returns_twice {
            returns_twice::give_own_slots(func, cx);
        }
        let mut advice = view::Advice::default();
        let mut runs = None;
        if cx.optimize {
            // The allocator takes a stretch of blocks between a back edge's ends for a loop.
            let mut ordered = func.own_cfg(cfg);
            let loops = ordered.take_loops();
            advice.cold = cold_blocks(func, &ordered, &loops);
            // In an interpreter, most calls are slow ways. Told so, Ion spills around them and not throughout.
            if ordered.order().iter().any(|&block| loops.is_dispatch(&ordered, block)) {
                for &block in ordered.order().iter().filter(|&&block| loops.depth(block) > 0) {
                    advice.cold[block] |= func.insts(block).any(|inst| func.is(inst, Traits::CALL));
                }
            }
            ordered.prefer(|block| std::cmp::Reverse(loops.depth(block)));
            cfg = ordered.into();
            advice.loops = loops;
            runs = Some(view::Run::new(ranges::cut(func, cx, &cfg, &mut advice)));
        }
        let registers = view::Registers::of(func, cx, &mut self.registers);
        let env = self.view.build(func, cx, &cfg, registers, &advice, runs)?;
        let algorithm = if cx.optimize { Algorithm::Ion } else { Algorithm::Fastalloc };
        let options = RegallocOptions { verbose_log: false, validate_ssa: cx.verify, algorithm };
        regalloc2::run_with_ctx(&self.view, &env, &options, &mut self.context)
            .map_err(|error| Error::new(format!("registers cannot be allocated: {error}")))?;
        let output = &mut self.context.output;
        if cx.optimize {
            moves::drop_needless(&self.view, output);
        }
        if cx.verify {
            let mut checker = Checker::new(&self.view, &env);
            checker.prepare(output);
            checker.run().map_err(|errors| Error::bug(format!("the allocation is wrong: {errors:?}")))?;
        }
        rewrite::apply(func, cx, &self.view, output)
    }
}
