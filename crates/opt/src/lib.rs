//! Generic MIR in, better generic MIR out. All but the combiner is what `-O3` adds.
//!
//! A [`Program`] hands out a module's functions, callees first. Each goes through the passes here, and is then there
//! to be inlined. A pass needs and gives SSA form, says whether it changed anything, and decides nothing by debug
//! records. Its cost is linear in the function: every search has a budget.
//!
//! | File | Job |
//! |---|---|
//! | `program` | The order of functions, what is known of each, and which symbols stay |
//! | `promote/` | Stack objects to registers, field by field |
//! | `simplify/` | Constants, algebra, value numbering, and loads of what is known |
//! | `combine/` | The pass after the legalizer, which removes what that made redundant |
//! | `identities` | The rewrites that those two share |
//! | `inline`, `copy` | Choosing calls, and copying one body into another |
//! | `dead`, `stores` | Removing instructions that nothing needs, and stores that nothing reads |
//! | `flow`, `selects` | Merging and bypassing blocks; small branches to selects |
//! | `threading`, `loops`, `duplicate` | Copying blocks, to decide a branch early or to reshape a loop |
//! | `hoist`, `carry` | Moving invariants out of loops; keeping in a register what one iteration stores for the next |
//! | `vectorize/` | Taking several iterations of a loop at once, after all inlining |
//! | `induction` | Counting in 64 bits what is used as an index |
//! | `reassociate` | Regrouping sums and the like, so that they wait less |
//! | `builtins` | Doing the work of `sqrt` by an instruction |
//! | `object_size` | How many bytes lie beyond a pointer |
//! | `alias` | What a pointer may point into, and what an instruction may write |
//! | `records` | Keeping debug records true |
//! | `code` | Small questions that several passes ask of instructions |

mod alias;
mod builtins;
mod carry;
mod code;
mod combine;
mod copy;
mod dead;
mod duplicate;
mod flow;
mod hoist;
mod identities;
mod induction;
mod inline;
mod loops;
mod object_size;
mod program;
mod promote;
mod reassociate;
mod records;
mod selects;
mod simplify;
mod stores;
mod threading;
mod vectorize;

pub use builtins::inline_builtins;
pub use carry::carry_loads;
pub use code::is_portable;
pub use combine::combine;
pub use dead::remove_dead_code;
pub use flow::simplify_flow;
pub use hoist::hoist_invariants;
pub use induction::widen_counters;
pub use inline::inline_calls;
pub use loops::{rotate_loops, unroll_loops};
pub use program::{Body, Keep, Program};
pub use promote::promote_slots;
pub use reassociate::reassociate;
pub use selects::form_selects;
pub use simplify::simplify;
pub use stores::remove_dead_stores;
pub use threading::thread_jumps;
pub use vectorize::{Vectors, vectorize_loops};

/// Why a call is not inlined, or a loop not vectorised, as a clause about the callee or the loop.
pub type Obstacle = &'static str;

/// The paths of its rules.
pub const RULES: &[&[&str]] = {
    use simplify::rules::*;
    &[
        identities::OF_TWO,
        identities::OF_CONVERSION,
        combine::rules::RULES,
        WITH_CONSTANT,
        SHIFT,
        WITH_VARIABLE,
        CONVERSION,
        BOUND,
        COMPARISON,
        CHOICE,
    ]
};
