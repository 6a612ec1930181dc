//! The lines of a body that hold the result of assignment tracking, in both directions. Each is a word and operands.

use crate::debug::{Debug, Definition, Fact, FactKind, Location, Place, Point, Terms};
use crate::{Function, Operand, SourceLoc};

pub(super) const WORDS: [&str; 6] =
    ["DBG_CUTS", "DBG_MEMORY", "DBG_VALUES", "DBG_BYTES", "DBG_POINT", "DBG_AT"];

fn optional(operand: Option<impl Into<Operand>>) -> Operand {
    operand.map_or(Operand::NoReg, Into::into)
}

/// The lines that come before the first block.
pub(super) fn lines(debug: &Debug) -> Vec<(&'static str, Terms)> {
    let [cuts, memory, values, bytes, point, at] = WORDS;
    let number = |number: u64| Operand::from(number as i64);
    let mut lines = Vec::new();
    for (index, variable) in (0..).zip(&debug.variables) {
        let ends = debug.fragments_of(index).iter().map(|fragment| number(fragment.bytes.end));
        lines.push((
            cuts,
            [variable.node.into(), optional(variable.inlined_at)].into_iter().chain(ends).collect(),
        ));
    }
    for location in &debug.locations {
        match location {
            Location::Memory(address) => lines.push((memory, address.clone())),
            Location::Values(parts) => {
                lines.push((values, Terms::new()));
                for (range, terms) in parts {
                    lines.push((
                        bytes,
                        [range.start, range.end].map(number).into_iter().chain(terms.clone()).collect(),
                    ));
                }
            }
        }
    }
    let define =
        |made: &Definition| (at, [made.fragment, made.location].map(|n| number(n.into()))[..].into());
    lines.extend(debug.lasting.iter().map(define));
    for Point { place, after, definitions, writes } in &debug.points {
        let mut operands: Terms =
            after.iter().map(|loc| number(loc.0.into())).chain([optional(*writes)]).collect();
        if let Some(Place { scope, inlined_at, line, column, mark }) = *place {
            operands.extend([scope.into(), optional(inlined_at), number(line.into()), number(column.into())]);
            operands.extend((mark != 0).then(|| number(mark.into())));
        }
        lines.push((point, operands));
        lines.extend(definitions.iter().map(define));
    }
    lines
}

/// Takes in one line. Returns `None` if it makes no sense here.
pub(super) fn read(func: &mut Function, word: &str, operands: &[Operand]) -> Option<()> {
    use Operand::{Imm, NoReg};
    let (block, inst) = (func.layout.last().copied(), func.layout.last().and_then(|&block| func.last(block)));
    let debug = func.debug.as_mut()?;
    if let Some(kind) = FactKind::from_name(word) {
        let facts =
            if let Some(inst) = inst { &mut debug.facts[inst] } else { &mut debug.entry_facts[block?] };
        facts.push(Fact::new(kind, operands));
        return Some(());
    }
    let node = |operand: Operand| if let Operand::Node(node) = operand { Some(node) } else { None };
    let small = |number: crate::Imm| u32::try_from(number.get()).ok();
    match (word, operands) {
        ("DBG_CUTS", &[Operand::Node(variable), call @ (Operand::Node(_) | NoReg), ref ends @ ..]) => {
            let ends = ends.iter().map(|end| Some(end.imm()? as u64));
            debug.add_variable(
                variable,
                node(call),
                &[Some(0)].into_iter().chain(ends).collect::<Option<Vec<_>>>()?,
            );
        }
        ("DBG_MEMORY", address) => debug.locations.push(Location::Memory(address.into())),
        ("DBG_VALUES", []) => debug.locations.push(Location::Values(Default::default())),
        ("DBG_BYTES", &[Imm(start), Imm(end), ref terms @ ..]) => {
            let Location::Values(parts) = debug.locations.last_mut()? else { return None };
            parts.push((start.get() as u64..end.get() as u64, terms.into()));
        }
        ("DBG_POINT", &[Imm(first), Imm(second), written @ (Operand::Stack(_) | NoReg), ref place @ ..]) => {
            let place = match *place {
                [] => None,
                [
                    Operand::Node(scope),
                    call @ (Operand::Node(_) | NoReg),
                    Imm(line),
                    Imm(column),
                    ref rest @ ..,
                ] => {
                    let mark = match *rest {
                        [] => 0,
                        [Imm(mark)] => small(mark)?,
                        _ => return None,
                    };
                    Some(Place {
                        scope,
                        inlined_at: node(call),
                        line: small(line)?,
                        column: small(column)?,
                        mark,
                    })
                }
                _ => return None,
            };
            let writes = if let Operand::Stack(slot) = written { Some(slot) } else { None };
            let after = [small(first)?, small(second)?].map(SourceLoc);
            debug.add_point(Point { place, after, writes, definitions: Vec::new() });
        }
        ("DBG_AT", &[Imm(fragment), Imm(location)]) => {
            let definitions =
                debug.points.last_mut().map_or(&mut debug.lasting, |point| &mut point.definitions);
            definitions.push(Definition { fragment: small(fragment)?, location: small(location)? });
        }
        _ => return None,
    }
    Some(())
}
