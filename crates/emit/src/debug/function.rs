//! The description of one function's code: line rows, scopes, inlined calls, variables and call sites.

use super::entries::{tag, variable_order};
use super::expressions::{Op, Ops, to_expression};
use super::scopes::{Scope, Scopes};
use super::timeline::{CallSite, Stretch, Timeline};
use super::{Dwarf, Entry, code_address};
use crate::code::Offsets;
use gimli::constants as dw;
use gimli::write::{self, Address, AttributeValue, Location, LocationList, RangeList};
use mirlin_mir::debug::{Debug, Key, Kind, Nodes};
use mirlin_mir::{Error, Function, Node, Result, Symbol, SymbolTable};
use std::ops::Range;

struct Writer<'a> {
    dwarf: &'a mut Dwarf,
    nodes: &'a Nodes,
    debug: &'a Debug,
    function: Symbol,
    /// The offsets whose addresses have been used.
    marks: Vec<u32>,
}

impl Dwarf {
    /// Returns the offsets in the code that the description refers to by address, in order.
    pub fn add_function(
        &mut self,
        func: &Function,
        symbols: &SymbolTable,
        offsets: &Offsets,
    ) -> Result<Vec<u32>> {
        let Some(debug) = func.debug.as_deref().filter(|debug| debug.is_tracked()) else {
            return Ok(Vec::new());
        };
        let Timeline { stretches, changes, calls } =
            Timeline::new(func, debug, symbols, &self.target, offsets);
        let mut writer =
            Writer { dwarf: self, nodes: &symbols.nodes, debug, function: func.symbol, marks: Vec::new() };
        writer.add_rows(&stretches, offsets.size);
        let scopes = Scopes::new(writer.nodes, debug, &stretches, offsets.size);
        let entries = writer.add_scopes(&scopes)?;

        let mut order: Vec<_> = debug.variables.iter().zip(changes).collect();
        order.sort_by_key(|(variable, _)| variable_order(writer.nodes, variable.node));
        for (variable, changes) in order {
            if let Some(index) = scopes.of_variable(writer.nodes, variable.node, variable.inlined_at) {
                let entry = writer.concrete(entries[index], variable.node, variable.inlined_at.is_some())?;
                writer.locate(entry, changes, &scopes.all[index].ranges, offsets.size);
            }
        }
        calls.into_iter().try_for_each(|site| writer.add_call(entries[0], site))?;

        let code = writer.range(&(0..offsets.size));
        let mut marks = writer.marks;
        self.code.push(code);
        self.functions.insert(func.symbol, entries[0].id);
        marks.sort_unstable();
        marks.dedup();
        Ok(marks)
    }
}

impl Writer<'_> {
    fn address(&mut self, offset: u32) -> Address {
        self.marks.push(offset);
        code_address(self.function, offset)
    }

    fn range(&mut self, bytes: &Range<u32>) -> write::Range {
        match self.dwarf.knows_offsets {
            true => {
                write::Range::StartLength { begin: self.address(bytes.start), length: bytes.len() as u64 }
            }
            false => {
                write::Range::StartEnd { begin: self.address(bytes.start), end: self.address(bytes.end) }
            }
        }
    }

    /// Returns the offset that a row at `offset` must give.
    fn move_line_program(&mut self, offset: u32) -> u64 {
        if self.dwarf.knows_offsets && offset > 0 {
            return offset.into();
        }
        let address = self.address(offset);
        self.dwarf.out.unit.line_program.set_address(address);
        0
    }

    fn add_rows(&mut self, stretches: &[Stretch], size: u32) {
        let nodes = self.nodes;
        let function = self.debug.subprogram;
        let opening = [Key::ScopeLine, Key::Line]
            .map(|key| nodes.number(function, key))
            .into_iter()
            .find(|&line| line > 0);
        let mut last = None;
        let mut last_statement = None;
        let mut in_prologue = true;
        for stretch in stretches {
            let (scope, call, line, column) = match self.debug.point(stretch.loc).map(|point| point.place) {
                Some(Some(place)) => (place.scope, place.inlined_at, place.line.into(), place.column),
                Some(None) => (function, None, opening.unwrap_or(0), 0),
                None => (function, None, 0, 0),
            };
            let file = self.dwarf.file(nodes, scope);
            let ends_prologue = in_prologue
                && line != 0
                && self.debug.point(stretch.loc).is_some_and(|point| point.place.is_some());
            let is_new = last_statement != Some((file, line, call)) || stretch.starts_block || ends_prologue;
            if last.replace((file, line, column)) == Some((file, line, column)) && !(is_new && line != 0) {
                continue;
            }
            let address_offset = self.move_line_program(stretch.start);
            let program = &mut self.dwarf.out.unit.line_program;
            let row = program.row();
            (row.address_offset, row.file, row.line, row.column) =
                (address_offset, file.unwrap_or(row.file), line, column.into());
            row.is_statement = is_new && line != 0;
            row.prologue_end = ends_prologue;
            program.generate_row();
            in_prologue &= !ends_prologue;
            last_statement = if line != 0 { Some((file, line, call)) } else { last_statement };
        }
        let end = self.move_line_program(size);
        self.dwarf.out.unit.line_program.end_sequence(end);
    }

    /// The entry for this instance of a function, block or variable. If the function is inlined anywhere, that refers
    /// to an abstract entry for all but what is particular to the instance.
    fn concrete(&mut self, parent: Entry, node: Node, is_inlined: bool) -> Result<Entry> {
        let nodes = self.nodes;
        let shared = self.dwarf.entry(nodes, node)?.zip(tag(nodes, node));
        let (shared, tag) =
            shared.ok_or_else(|| Error::new(format!("{node} is not a scope or a variable")))?;
        if !is_inlined && !nodes.is_inlined(self.debug.subprogram) {
            return Ok(shared);
        }
        let entry = self.dwarf.add(
            parent,
            if is_inlined && tag == dw::DW_TAG_subprogram { dw::DW_TAG_inlined_subroutine } else { tag },
        )?;
        self.dwarf.set(entry, dw::DW_AT_abstract_origin, AttributeValue::UnitRef(shared.id));
        Ok(entry)
    }

    fn add_scopes(&mut self, scopes: &Scopes) -> Result<Vec<Entry>> {
        let nodes = self.nodes;
        let mut entries = Vec::new();
        for &Scope { key: (node, call), parent, ref ranges } in &scopes.all {
            let entry = self.concrete(
                parent.map_or(self.dwarf.root(), |parent| entries[parent]),
                node,
                call.is_some(),
            )?;
            entries.push(entry);
            self.set_ranges(entry, ranges);
            if let Some(call) = call.and_then(|call| nodes.place(call))
                && nodes.kind(node) == Kind::Subprogram
            {
                if let Some(file) = self.dwarf.file(nodes, call.scope) {
                    self.dwarf.set(entry, dw::DW_AT_call_file, AttributeValue::FileIndex(Some(file)))
                }
                self.dwarf.set(entry, dw::DW_AT_call_line, AttributeValue::Udata(call.line.into()));
                self.dwarf.set(entry, dw::DW_AT_call_column, AttributeValue::Udata(call.column.into()));
            }
        }
        let frame_base = to_expression(&[Op::Plain(dw::DW_OP_call_frame_cfa)]);
        self.dwarf.set(entries[0], dw::DW_AT_frame_base, AttributeValue::Exprloc(frame_base));
        self.dwarf.flag(entries[0], dw::DW_AT_call_all_tail_calls, true);
        Ok(entries)
    }

    fn set_ranges(&mut self, entry: Entry, ranges: &[Range<u32>]) {
        if let [only] = ranges {
            let low = self.address(only.start);
            let high = match self.dwarf.knows_offsets {
                true => AttributeValue::Udata(only.len() as u64),
                false => AttributeValue::Address(self.address(only.end)),
            };
            self.dwarf.set(entry, dw::DW_AT_low_pc, AttributeValue::Address(low));
            return self.dwarf.set(entry, dw::DW_AT_high_pc, high);
        }
        let list = match self.dwarf.knows_offsets {
            true => {
                let pair = |bytes: &Range<u32>| write::Range::OffsetPair {
                    begin: bytes.start.into(),
                    end: bytes.end.into(),
                };
                [write::Range::BaseAddress { address: self.address(0) }]
                    .into_iter()
                    .chain(ranges.iter().map(pair))
                    .collect()
            }
            false => ranges.iter().map(|bytes| self.range(bytes)).collect(),
        };
        let list = self.dwarf.out.unit.ranges.add(RangeList(list));
        self.dwarf.set(entry, dw::DW_AT_ranges, AttributeValue::RangeListRef(list));
    }

    /// Gives a variable the locations that it has within its scope.
    fn locate(&mut self, entry: Entry, changes: Vec<(u32, Option<Ops>)>, scope: &[Range<u32>], size: u32) {
        let ends: Vec<_> = changes.iter().skip(1).map(|next| next.0).chain([size]).collect();
        let is_in_scope = |bytes: &Range<u32>| {
            scope
                .get(scope.partition_point(|range| range.end <= bytes.start))
                .is_some_and(|range| range.start < bytes.end)
        };
        let located =
            changes.into_iter().zip(ends).filter_map(|((start, ops), end)| Some((start..end, ops?)));
        let located: Vec<_> = located.filter(|(bytes, _)| !bytes.is_empty() && is_in_scope(bytes)).collect();
        let value = match &located[..] {
            [] => return,
            [(bytes, ops)] if bytes.start <= scope[0].start && scope[scope.len() - 1].end <= bytes.end => {
                AttributeValue::Exprloc(to_expression(ops))
            }
            _ => {
                let mut list = Vec::from_iter(
                    self.dwarf.knows_offsets.then(|| Location::BaseAddress { address: self.address(0) }),
                );
                for (bytes, data) in located.iter().map(|(bytes, ops)| (bytes, to_expression(ops))) {
                    list.push(match self.dwarf.knows_offsets {
                        true => {
                            Location::OffsetPair { begin: bytes.start.into(), end: bytes.end.into(), data }
                        }
                        false => Location::StartEnd {
                            begin: self.address(bytes.start),
                            end: self.address(bytes.end),
                            data,
                        },
                    });
                }
                AttributeValue::LocationListRef(self.dwarf.out.unit.locations.add(LocationList(list)))
            }
        };
        self.dwarf.set(entry, dw::DW_AT_location, value);
    }

    fn add_call(&mut self, function: Entry, site: CallSite) -> Result<()> {
        let entry = self.dwarf.add(function, dw::DW_TAG_call_site)?;
        let address = self.address(site.return_offset);
        self.dwarf.set(entry, dw::DW_AT_call_return_pc, AttributeValue::Address(address));
        self.dwarf.flag(entry, dw::DW_AT_call_tail_call, site.is_tail);
        self.dwarf.calls.extend(site.callee.map(|callee| (entry.id, callee)));
        for (reg, value) in site.arguments {
            let argument = self.dwarf.add(entry, dw::DW_TAG_call_site_parameter)?;
            let place = Op::In(self.dwarf.target.isa.reg(reg).dwarf);
            self.dwarf.set(argument, dw::DW_AT_location, AttributeValue::Exprloc(to_expression(&[place])));
            self.dwarf.set(argument, dw::DW_AT_call_value, AttributeValue::Exprloc(to_expression(&value)));
        }
        Ok(())
    }
}
