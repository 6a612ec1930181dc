//! Checks on the text of a `.clif` file, for what would make Cranelift's parser panic or take too much memory.

use crate::header::{code, offset_in};
use mirlin_mir::{Error, Result, Source};
use rustc_hash::FxHashSet;

/// The parser fills a function's tables up to the number in a name such as `v7`.
const NUMBERED: &[&str] = &["v", "block", "ss", "dss", "dt", "gv", "sig", "fn"];
/// By how much the largest numbers of all functions together may exceed the size of the text.
const SPARE_NUMBERS: usize = 1 << 20;
/// The widest vector that Cranelift can scale.
const MAX_BASE_BITS: u32 = 256;

/// Whether a type such as `i32x4` can be the base of a dynamic vector.
fn is_base(name: &str) -> bool {
    let Some((lane, lanes)) = name.strip_prefix(['i', 'f']).and_then(|rest| rest.split_once('x')) else {
        return false;
    };
    matches!((lane.parse::<u32>(), lanes.parse::<u32>()),
        (Ok(lane), Ok(lanes @ 2..)) if lane.saturating_mul(lanes) <= MAX_BASE_BITS)
}

pub(crate) fn screen(source: Source<'_>) -> Result<()> {
    let mut largest = 0;
    let mut earlier = 0;
    let mut dynamic_types = FxHashSet::default();
    let limit = SPARE_NUMBERS + source.text.len();
    let separates = |c: char| !c.is_alphanumeric() && c != '_' && c != '%';
    let mut words =
        code(source).flat_map(|line| line.split(separates)).filter(|word| !word.is_empty()).peekable();
    while let Some(word) = words.next() {
        let fail = |error: Error| Err(source.locate(offset_in(source, word), error));
        let (prefix, number) = word.split_at(word.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        let number = number.parse::<u32>().ok().filter(|_| NUMBERED.contains(&prefix));
        if prefix == "function" {
            earlier += std::mem::take(&mut largest);
            dynamic_types.clear();
        }
        largest = largest.max(number.unwrap_or(0) as usize);
        if earlier + largest > limit {
            let spare = limit - earlier;
            return fail(Error::limit(format!("the number in {word} is larger than the limit of {spare}")));
        }
        // The first mention of a dynamic type must be its declaration, as in `dt0 = i32x4*gv0`.
        let is_new = prefix == "dt" && number.is_some_and(|number| dynamic_types.insert(number));
        if is_new && !words.peek().is_some_and(|base| is_base(base)) {
            return fail(Error::new(format!(
                "{word} is not declared as a multiple of a vector of at most {MAX_BASE_BITS} bits"
            )));
        }
    }
    Ok(())
}
