//! Global variables. An optimiser may have split one among several symbols, or found that it is constant.

use super::Dwarf;
use super::expressions::{Op, Pieces, to_expression};
use gimli::constants as dw;
use gimli::write::AttributeValue;
use mirlin_mir::debug::{Key, UNKNOWN_SIZE};
use mirlin_mir::{Node, Result, Symbol, SymbolKind, SymbolTable};
use std::collections::BTreeMap;

impl Dwarf {
    pub(super) fn add_globals(
        &mut self,
        symbols: &SymbolTable,
        is_whole: bool,
        has_place: &dyn Fn(Symbol) -> bool,
    ) -> Result<()> {
        let nodes = &*symbols.nodes;
        let mut variables = BTreeMap::<Node, Vec<_>>::new();
        let unit = if is_whole { nodes.unit } else { None };
        let listed = |key: Key| unit.into_iter().flat_map(move |unit| nodes.list(unit, key).flatten());
        for ty in listed(Key::Enums).chain(listed(Key::RetainedTypes)) {
            self.entry(nodes, ty)?;
        }
        // A debugger finds thread-local data by its symbol.
        let placed = symbols.iter().filter(|&(symbol, _)| has_place(symbol));
        let attached = placed.flat_map(|(symbol, data)| {
            data.debug.iter().map(move |&node| (node, (data.kind == SymbolKind::Data).then_some(symbol)))
        });
        for (node, symbol) in attached.chain(listed(Key::Globals).map(|node| (node, None))) {
            let Some(variable) = nodes.node(node, Key::Var) else { continue };
            let text = nodes.text(node, Key::Expr).trim_start_matches("!DIExpression(").trim_end_matches(')');
            let words: Vec<_> = text.split(',').map(str::trim).filter(|word| !word.is_empty()).collect();
            let (words, bytes) = match words[..] {
                [ref words @ .., "DW_OP_LLVM_fragment", start, size] => {
                    match [start, size].map(str::parse::<u32>) {
                        [Ok(start), Ok(size)] if (start | size) % 8 == 0 => {
                            (words, u64::from(start / 8)..u64::from(start / 8 + size / 8))
                        }
                        _ => continue,
                    }
                }
                ref words => (words, 0..nodes.size_of(variable).unwrap_or(UNKNOWN_SIZE)),
            };
            let op = match (words, symbol) {
                ([], Some(symbol)) => Some(Op::Address(symbol, 0)),
                (["DW_OP_constu" | "DW_OP_consts", number, "DW_OP_stack_value"], _) => {
                    let value = if bytes.end - bytes.start <= 8 { number.parse::<i128>().ok() } else { None };
                    value.and_then(|value| Op::constant_bytes(self.target.isa, value as i64, &bytes, &bytes))
                }
                _ => None,
            };
            variables.entry(variable).or_default().extend(op.map(|op| (bytes, op)));
        }
        for (variable, mut parts) in variables {
            parts.sort_by_key(|part| part.0.start);
            let mut pieces = Pieces::new(nodes.size_of(variable).unwrap_or(UNKNOWN_SIZE));
            for (bytes, op) in parts {
                pieces.add(bytes, [op]);
            }
            if let (Some(entry), Some(ops)) = (self.entry(nodes, variable)?, pieces.finish()) {
                self.set(entry, dw::DW_AT_location, AttributeValue::Exprloc(to_expression(&ops)));
            }
        }
        Ok(())
    }
}
