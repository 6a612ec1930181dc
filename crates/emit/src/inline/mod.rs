//! The assembler for inline assembly. It reads the text again until no label moves, and an architecture encodes each instruction.
//!
//! | File | Job |
//! |---|---|
//! | `statements` | Comments, and where a statement ends |
//! | `macros` | Macros, repetitions and conditions |
//! | `directives`, `sections`, `frames` | The other directives |
//! | `state` | Sections and names, as far as the text has been read |
//! | `place` | Adding what was assembled to an image |

mod directives;
mod frames;
mod macros;
mod place;
mod sections;
mod state;
mod statements;

pub(crate) use place::Additions;

use crate::sections::SectionKey;
use mirlin_mir::assembly::{Dialect, Escape, expand};
use mirlin_mir::{
    EntityRef, Error, ErrorKind, Function, Inst, Linkage, Operand, Result, SymbolKind, SymbolRef, Visibility,
};
use mirlin_target::syntax::Expression;
use mirlin_target::{Code, Target};
use state::State;

/// After the first of these readings every branch is long, so that no alignment can keep two of them changing.
const EXACT_READINGS: usize = 8;
const MAX_READINGS: usize = 32;

/// What one text puts in one section. Its fixups name [`Assembled::names`] as if they were symbols.
pub(crate) struct Fragment {
    /// `None` for the code that the text stands in.
    section: Option<SectionKey>,
    pub align: u64,
    pub code: Code,
}

/// A fragment, and an offset in it.
type Spot = (usize, u64);

/// A name or an unnamed label, and what the text says of it.
#[derive(Default)]
struct Name {
    text: Option<String>,
    /// The operand of `INLINEASM` that it stands for.
    operand: Option<SymbolRef>,
    spot: Option<Spot>,
    value: Option<Expression>,
    linkage: Option<Linkage>,
    visibility: Option<Visibility>,
    kind: Option<SymbolKind>,
    size: Option<u64>,
    /// Its other names, each with `@` and a version.
    versions: Vec<String>,
}

/// Call frame instructions, each with the offset of the code that they begin to describe.
pub(crate) type Program = Vec<(u32, Vec<u8>)>;

#[derive(Default)]
pub struct Assembled {
    /// The first is in the code that the text stands in.
    pub(crate) fragments: Vec<Fragment>,
    names: Vec<Name>,
    /// What the text adds to the description of its function's frame.
    pub(crate) program: Program,
    /// The frames that it describes whole, with the start and the size of their code.
    frames: Vec<(Spot, u64, Program)>,
    /// The most bytes that the first fragment can have, wherever it starts.
    pub(crate) max_size: u64,
}

/// Where a text is assembled.
#[derive(Clone, Copy, Default)]
pub(crate) struct Surroundings<'a> {
    /// The offset in its function, and the distance there to the canonical frame address. `None` at the level of the module.
    pub in_function: Option<(u32, i32)>,
    pub operands: &'a [Operand],
}

pub(crate) fn assemble(text: &str, target: &Target, around: Surroundings<'_>) -> Result<Assembled> {
    let syntax = target.syntax()?;
    let statements = statements::split(text, target.comment()?);
    let mut earlier = Vec::new();
    for reading in 0..MAX_READINGS {
        let mut state = State::new(*target, syntax, around, earlier, reading < EXACT_READINGS);
        state.run(&statements, 0);
        let spots = state.spots();
        if spots == state.earlier
            || state.failure.as_ref().is_some_and(|error| error.kind() == ErrorKind::Limit)
        {
            return state.finish();
        }
        earlier = spots;
    }
    Err(Error::new("in assembly: its labels never come to rest"))
}

/// The text of an `INLINEASM`, with each symbol as `spell` gives it from its number and its operand.
pub(crate) fn text_of(
    func: &Function,
    inst: Inst,
    spell: impl Fn(usize, Operand) -> String,
) -> Result<String> {
    let &[Operand::Text(text), ref symbols @ ..] = func.operands(inst) else {
        unreachable!("the verifier checks the operands of INLINEASM")
    };
    expand(&func.text(text), Dialect::Gnu, |escape| {
        Ok(match escape {
            Escape::Dollar => "$".to_owned(),
            Escape::Operand(number, _) => spell(number, symbols[number]),
            Escape::Special(_) => format!("{}{:09}", func.symbol.index(), inst.index()),
        })
    })
}

/// Assembles an `INLINEASM` at `offset` in its function, where the canonical frame address is `depth` from its register.
pub(crate) fn assemble_inst(
    func: &Function,
    inst: Inst,
    target: &Target,
    offset: u32,
    depth: i32,
) -> Result<Assembled> {
    let text = text_of(func, inst, |number, _| format!("\"{}{number}\"", state::OPERAND))?;
    let around = Surroundings { in_function: Some((offset, depth)), operands: &func.operands(inst)[1..] };
    assemble(&text, target, around).map_err(|error| error.or_kind(ErrorKind::Unsupported))
}
