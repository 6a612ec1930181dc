//! The records and the lines of one function.

use super::{CodeView, LINES, SYMBOLS, qualified};
use crate::code::Offsets;
use crate::coff;
use crate::debug::Part;
use crate::debug::entries::variable_order;
use crate::debug::expressions::{Op, Ops};
use crate::debug::scopes::Scopes;
use crate::debug::timeline::{Stretch, Timeline};
use crate::unwind::compact::body_frame;
use crate::writer::{Base, Field, Label};
use mirlin_mir::debug::{Debug, Key, Nodes};
use mirlin_mir::{Function, Node, Symbol, SymbolTable};
use std::ops::Range;

const S_END: u16 = 0x0006;
const S_FRAMEPROC: u16 = 0x1012;
const S_BLOCK32: u16 = 0x1103;
const S_LOCAL: u16 = 0x113e;
const S_DEFRANGE_REGISTER: u16 = 0x1141;
const S_DEFRANGE_REGISTER_REL: u16 = 0x1145;
/// The next is for a function that others can see.
const S_LPROC32_ID: u16 = 0x1146;
const S_PROC_ID_END: u16 = 0x114f;

const IS_PARAMETER: u16 = 1;
const IS_GONE: u16 = 1 << 8;
/// A frame's flags say twice, for locals and for parameters, whether they are found from the stack pointer or the frame pointer.
const BASE_OF_BOTH: u32 = 1 << 14 | 1 << 16;
const IS_STATEMENT: u32 = 1 << 31;
const MAX_LINE: u32 = (1 << 24) - 1;
/// A record has 16 bits for the length of a location's range.
const MAX_RANGE: u32 = 0x7000;

/// Each offset at which a variable's location changes.
type Changes = Vec<(u32, Option<Ops>)>;

struct Writer<'a> {
    out: &'a mut CodeView,
    nodes: &'a Nodes,
    function: Symbol,
    size: u32,
    /// The number of the register that the frame is found from, and its distance from the canonical frame address.
    frame: Option<(u16, i32)>,
    marks: &'a mut Vec<u32>,
}

impl CodeView {
    /// Adds to `marks` the offsets in the code that the description refers to.
    pub fn add_function(
        &mut self,
        func: &Function,
        symbols: &SymbolTable,
        offsets: &Offsets,
        marks: &mut Vec<u32>,
    ) -> Option<Part> {
        let debug = func.debug.as_deref().filter(|debug| debug.is_tracked())?;
        let nodes = &*symbols.nodes;
        let Timeline { stretches, changes, .. } = Timeline::new(func, debug, symbols, &self.target, offsets);
        let frame = body_frame(&self.target, &offsets.directives);
        let base =
            frame.as_ref().map_or(0, |frame| if frame.base == self.target.abi.stack_pointer { 1 } else { 2 });
        let frame = frame.and_then(|frame| {
            Some((coff::of(self.target).debug_register(func.isa.reg(frame.base).dwarf)?, frame.depth))
        });
        let name = qualified(nodes, debug.subprogram);
        let id = self.types.of_function(nodes, debug.subprogram, &name);
        let mut writer = Writer { out: self, nodes, function: func.symbol, size: offsets.size, frame, marks };
        let mut part = Part::default();
        part.subsection(SYMBOLS, |part| {
            part.record(S_LPROC32_ID + u16::from(!symbols[func.symbol].is_module_local()), |part| {
                writer.length(part.words(&[0; 3]), 4, &(0..offsets.size));
                part.words(&[0, 0, id]).address(writer.label(0), 0).bytes.push(0);
                part.name(&name);
            });
            part.record(S_FRAMEPROC, |part| {
                _ = part
                    .words(&[frame.map_or(0, |frame| frame.1 as u32), 0, 0, 0, 0])
                    .halves(&[0])
                    .words(&[base * BASE_OF_BOTH])
            });
            writer.add_scopes(part, debug, &Scopes::new(nodes, debug, &stretches, offsets.size), changes);
            part.record(S_PROC_ID_END, |_| {});
        });
        part.subsection(LINES, |part| writer.add_lines(part, debug, &stretches));
        Some(part)
    }
}

impl Writer<'_> {
    fn label(&mut self, offset: u32) -> Label {
        self.marks.push(offset);
        Label::Code(self.function, offset)
    }

    fn length(&mut self, part: &mut Part, size: u8, bytes: &Range<u32>) {
        if self.out.knows_offsets {
            part.bytes.extend(&(bytes.len() as u32).to_le_bytes()[..size.into()]);
        } else {
            part.field(Field {
                size,
                target: self.label(bytes.end),
                addend: 0,
                base: Base::Label(self.label(bytes.start)),
            });
        }
    }

    fn add_lines(&mut self, part: &mut Part, debug: &Debug, stretches: &[Stretch]) {
        let nodes = self.nodes;
        let opening = [Key::ScopeLine, Key::Line]
            .map(|key| nodes.number(debug.subprogram, key) as u32)
            .into_iter()
            .find(|&line| line > 0);
        let mut rows = Vec::<(u32, u32, u32)>::new();
        for stretch in stretches {
            let Some(point) = debug.point(stretch.loc) else { continue };
            let outermost = std::iter::successors(point.place, |place| nodes.place(place.inlined_at?)).last();
            let (scope, line) =
                outermost.map_or((debug.subprogram, opening.unwrap_or(0)), |place| (place.scope, place.line));
            let file = self.out.file(nodes, scope);
            if (1..=MAX_LINE).contains(&line)
                && rows.last().is_none_or(|last| (last.0, last.2) != (file, line))
            {
                rows.push((file, stretch.start, line));
            }
        }
        part.address(self.label(0), 0).halves(&[0]);
        self.length(part, 4, &(0..self.size));
        for rows in rows.chunk_by(|a, b| a.0 == b.0) {
            part.words(&[rows[0].0, rows.len() as u32, 12 + 8 * rows.len() as u32]);
            for &(_, offset, line) in rows {
                self.length(part, 4, &(0..offset));
                part.words(&[line | IS_STATEMENT]);
            }
        }
    }

    /// A block has one range. The variables of one that has more go to the scope around it.
    fn add_scopes(&mut self, part: &mut Part, debug: &Debug, scopes: &Scopes, changes: Vec<Changes>) {
        let nodes = self.nodes;
        let mut homes = Vec::with_capacity(scopes.all.len());
        let mut blocks = vec![Vec::new(); scopes.all.len()];
        for (index, scope) in scopes.all.iter().enumerate() {
            let outer = scope.parent.map(|parent| homes[parent]);
            let is_block = scope.ranges.len() == 1 && scope.key.1.is_none();
            homes.push(outer.filter(|_| !is_block).unwrap_or(index));
            if let Some(outer) = outer.filter(|_| is_block) {
                blocks[outer].push(index);
            }
        }
        let mut variables = vec![Vec::new(); scopes.all.len()];
        for (variable, changes) in
            debug.variables.iter().zip(changes).filter(|(variable, _)| variable.inlined_at.is_none())
        {
            if let Some(scope) = scopes.of_variable(nodes, variable.node, None) {
                variables[homes[scope]].push((variable.node, changes));
            }
        }
        // `None` ends a block.
        let mut work = vec![Some(0)];
        while let Some(next) = work.pop() {
            let Some(index) = next else {
                part.record(S_END, |_| {});
                continue;
            };
            if index > 0 {
                let bytes = &scopes.all[index].ranges[0];
                part.record(S_BLOCK32, |part| {
                    self.length(part.words(&[0, 0]), 4, bytes);
                    part.address(self.label(bytes.start), 0).name("");
                });
                work.push(None);
            }
            variables[index].sort_by_key(|variable| variable_order(nodes, variable.0));
            for (node, changes) in &variables[index] {
                self.add_variable(part, *node, changes);
            }
            work.extend(blocks[index].iter().rev().map(|&block| Some(block)));
        }
    }

    /// The kind of record for a location, and what it has before its range.
    fn location(&self, ops: &[Op]) -> Option<(u16, Vec<u32>)> {
        match *ops {
            [Op::In(reg)] => {
                Some((S_DEFRANGE_REGISTER, vec![coff::of(self.out.target).debug_register(reg)?.into()]))
            }
            [Op::Frame(offset)] => self.frame.map(|(base, depth)| {
                (S_DEFRANGE_REGISTER_REL, vec![base.into(), (offset as i32 + depth) as u32])
            }),
            _ => None,
        }
    }

    fn add_variable(&mut self, part: &mut Part, node: Node, changes: &Changes) {
        let nodes = self.nodes;
        let ends = changes.iter().skip(1).map(|next| next.0).chain([self.size]);
        let located = changes
            .iter()
            .zip(ends)
            .filter_map(|((start, ops), end)| Some((*start..end, self.location(ops.as_ref()?)?)));
        let located: Vec<_> = located.filter(|(bytes, _)| !bytes.is_empty()).collect();
        let ty = self.out.types.of(nodes, nodes.node(node, Key::Type));
        let flags = if nodes.number(node, Key::Arg) > 0 { IS_PARAMETER } else { 0 }
            | if located.is_empty() { IS_GONE } else { 0 };
        part.record(S_LOCAL, |part| _ = part.words(&[ty]).halves(&[flags]).name(nodes.text(node, Key::Name)));
        for (bytes, (kind, words)) in located {
            for done in (0..bytes.len() as u32).step_by(MAX_RANGE as usize) {
                part.record(kind, |part| {
                    part.words(&words).address(self.label(bytes.start), done.into());
                    match bytes.len() as u32 {
                        ..=MAX_RANGE => self.length(part, 2, &bytes),
                        length => _ = part.halves(&[MAX_RANGE.min(length - done) as u16]),
                    }
                });
            }
        }
    }
}
