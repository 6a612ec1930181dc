//! The table of types: numbers, pointers, arrays, functions, and the data of structs and unions. A qualifier or another name for a
//! type is left out, and an enumeration is its integer.
//!
//! A record refers only to earlier ones. So a struct is always named by a declaration, and the definitions come last.

use super::qualified;
use crate::debug::Part;
use crate::debug::entries::{constant, tag};
use gimli::constants as dw;
use mirlin_mir::Node;
use mirlin_mir::debug::{Key, Kind, Nodes};
use rustc_hash::FxHashMap;

// The types that have no record.
const UNKNOWN: u32 = 0;
const VOID: u32 = 3;
const SIZE: u32 = 0x23;
const INT: u32 = 0x74;
const POINTER_TO: u32 = 0x600;
const FIRST_RECORD: u32 = 0x1000;

/// By encoding: the type of 1, 2, 4, 8 and 16 bytes.
const BASIC: [(gimli::DwAte, [u32; 5]); 7] = [
    (dw::DW_ATE_boolean, [0x30, 0x31, 0x32, 0x33, 0x34]),
    (dw::DW_ATE_signed, [0x68, 0x11, INT, 0x13, 0x14]),
    (dw::DW_ATE_unsigned, [0x69, 0x21, 0x75, SIZE, 0x24]),
    (dw::DW_ATE_signed_char, [0x70, 0x11, INT, 0x13, 0x14]),
    (dw::DW_ATE_unsigned_char, [0x20, 0x21, 0x75, SIZE, 0x24]),
    (dw::DW_ATE_UTF, [0x7c, 0x7a, 0x7b, UNKNOWN, UNKNOWN]),
    (dw::DW_ATE_float, [UNKNOWN, 0x46, 0x40, 0x41, 0x43]),
];

const LF_POINTER: u16 = 0x1002;
const LF_PROCEDURE: u16 = 0x1008;
const LF_ARGLIST: u16 = 0x1201;
const LF_FIELDLIST: u16 = 0x1203;
const LF_BITFIELD: u16 = 0x1205;
const LF_BCLASS: u16 = 0x1400;
const LF_INDEX: u16 = 0x1404;
const LF_ARRAY: u16 = 0x1503;
const LF_STRUCTURE: u16 = 0x1505;
const LF_UNION: u16 = 0x1506;
const LF_MEMBER: u16 = 0x150d;
const LF_FUNC_ID: u16 = 0x1601;
const LF_BUILDINFO: u16 = 0x1603;
const LF_STRING_ID: u16 = 0x1605;
const LF_UQUADWORD: u16 = 0x800a;

/// It is near, and has 8 bytes.
const PLAIN_POINTER: u32 = 0xc | 8 << 13;
const PUBLIC: u16 = 3;
const IS_DECLARATION: u16 = 0x80;
const HAS_UNIQUE_NAME: u16 = 0x200;
/// A list with more bytes goes on in another record.
const MAX_LIST: usize = 0xe000;
const MAX_PARAMETERS: usize = MAX_LIST / 4;
/// A type that is built on more than so many others is unknown.
const MAX_DEPTH: u32 = 100;

#[derive(Default)]
pub(super) struct Types {
    table: Part,
    count: u32,
    known: FxHashMap<Node, u32>,
    undefined: Vec<Node>,
    depth: u32,
}

impl Part {
    fn number(&mut self, number: u64) -> &mut Part {
        match i16::try_from(number) {
            Ok(small) => self.halves(&[small as u16]),
            Err(_) => self.halves(&[LF_UQUADWORD]).words(&[number as u32, (number >> 32) as u32]),
        }
    }

    /// Each byte says how many are left.
    fn pad(&mut self) {
        let count = self.bytes.len().wrapping_neg() % 4;
        self.bytes.extend((1..=count as u8).rev().map(|left| 0xf0 | left));
    }
}

impl Types {
    fn add(&mut self, kind: u16, fill: impl FnOnce(&mut Part) -> &mut Part) -> u32 {
        self.table.record(kind, |part| fill(part).pad());
        self.count += 1;
        FIRST_RECORD + self.count - 1
    }

    pub fn of(&mut self, nodes: &Nodes, node: Option<Node>) -> u32 {
        let Some(node) = node else { return VOID };
        if let Some(&known) = self.known.get(&node) {
            return known;
        }
        if self.depth == MAX_DEPTH {
            return UNKNOWN;
        }
        self.depth += 1;
        let index = self.describe(nodes, node);
        self.depth -= 1;
        self.known.insert(node, index);
        index
    }

    fn describe(&mut self, nodes: &Nodes, node: Node) -> u32 {
        let (base, bytes) = (nodes.node(node, Key::BaseType), nodes.number(node, Key::Size) / 8);
        match tag(nodes, node) {
            Some(dw::DW_TAG_base_type) if bytes == 0 => VOID,
            Some(dw::DW_TAG_base_type) => {
                let row =
                    BASIC.iter().find(|row| Some(row.0.0.into()) == constant(nodes, node, Key::Encoding));
                row.and_then(|row| row.1.get(bytes.ilog2() as usize).copied())
                    .filter(|_| bytes.is_power_of_two())
                    .unwrap_or(UNKNOWN)
            }
            Some(dw::DW_TAG_pointer_type | dw::DW_TAG_reference_type | dw::DW_TAG_rvalue_reference_type) => {
                match self.of(nodes, base) {
                    UNKNOWN => POINTER_TO | VOID,
                    simple @ ..0x100 => POINTER_TO | simple,
                    other => self.add(LF_POINTER, |part| part.words(&[other, PLAIN_POINTER])),
                }
            }
            Some(dw::DW_TAG_enumeration_type) if base.is_none() => INT,
            Some(dw::DW_TAG_array_type) => self.array(nodes, node, bytes),
            Some(dw::DW_TAG_subroutine_type) => self.procedure(nodes, Some(node)),
            Some(dw::DW_TAG_structure_type | dw::DW_TAG_class_type | dw::DW_TAG_union_type) => {
                self.undefined.extend((!nodes.has(node, "DIFlagFwdDecl")).then_some(node));
                self.aggregate(nodes, node, None)
            }
            Some(dw::DW_TAG_ptr_to_member_type) | None => UNKNOWN,
            _ => self.of(nodes, base),
        }
    }

    /// One of several dimensions is an array of arrays.
    fn array(&mut self, nodes: &Nodes, node: Node, mut bytes: u64) -> u32 {
        let mut sizes = Vec::new();
        for dimension in nodes.list(node, Key::Elements).flatten() {
            sizes.push(bytes);
            bytes /= nodes.number(dimension, Key::Count).max(1);
        }
        let element = self.of(nodes, nodes.node(node, Key::BaseType));
        sizes.into_iter().rev().fold(element, |element, size| {
            self.add(LF_ARRAY, |part| part.words(&[element, SIZE]).number(size).name(""))
        })
    }

    /// The list of types has the result first, and a null at the end if the function is variadic.
    fn procedure(&mut self, nodes: &Nodes, node: Option<Node>) -> u32 {
        let mut types = node.into_iter().flat_map(|node| nodes.list(node, Key::Types));
        let result = self.of(nodes, types.next().flatten());
        let params: Vec<_> = types
            .take(MAX_PARAMETERS)
            .map(|ty| if ty.is_some() { self.of(nodes, ty) } else { UNKNOWN })
            .collect();
        let list = self.add(LF_ARGLIST, |part| part.words(&[params.len() as u32]).words(&params));
        self.add(LF_PROCEDURE, |part| part.words(&[result]).halves(&[0, params.len() as u16]).words(&[list]))
    }

    pub fn of_function(&mut self, nodes: &Nodes, subprogram: Node, name: &str) -> u32 {
        let ty = match nodes.node(subprogram, Key::Type).filter(|&ty| nodes.kind(ty) == Kind::FunctionType) {
            None => self.procedure(nodes, None),
            ty => self.of(nodes, ty),
        };
        self.add(LF_FUNC_ID, |part| part.words(&[0, ty]).name(name))
    }

    /// Says where the source is. The tool, the database and the command have no names.
    pub fn of_build(&mut self, [folder, source]: [&str; 2]) -> u32 {
        let [folder, source, none] =
            [folder, source, ""].map(|text| self.add(LF_STRING_ID, |part| part.words(&[0]).name(text)));
        self.add(LF_BUILDINFO, |part| part.halves(&[5]).words(&[folder, none, source, none, none]))
    }

    /// With the number and the list of its `fields`, a definition.
    fn aggregate(&mut self, nodes: &Nodes, node: Node, fields: Option<(u16, u32)>) -> u32 {
        let name = qualified(nodes, node);
        let is_union = tag(nodes, node) == Some(dw::DW_TAG_union_type);
        // A declaration is matched with its definition by name, so one that has none takes its place in the source.
        let place = || [Key::Line, Key::Size].map(|key| nodes.number(node, key));
        let file = nodes.node(node, Key::File).map_or("", |file| nodes.text(file, Key::Filename));
        let unique = if name.contains("<unnamed-tag>") {
            format!("{file}:{:?}:{name}", place())
        } else {
            name.clone()
        };
        let (count, list) = fields.unwrap_or_default();
        self.add(if is_union { LF_UNION } else { LF_STRUCTURE }, |part| {
            part.halves(&[count, HAS_UNIQUE_NAME | if fields.is_some() { 0 } else { IS_DECLARATION }])
                .words(&[list]);
            part.words(if is_union { &[] } else { &[0, 0] });
            part.number(if fields.is_some() { nodes.number(node, Key::Size) / 8 } else { 0 })
                .name(&name)
                .name(&unique)
        })
    }

    fn member(&mut self, nodes: &Nodes, member: Node, out: &mut Part) {
        let mut ty = self.of(nodes, nodes.node(member, Key::BaseType));
        let mut offset = nodes.number(member, Key::Offset);
        if tag(nodes, member) == Some(dw::DW_TAG_inheritance) {
            return out.halves(&[LF_BCLASS, PUBLIC]).words(&[ty]).number(offset / 8).pad();
        }
        if nodes.has(member, "DIFlagBitField") {
            let start = nodes
                .number(member, Key::ExtraData)
                .max(offset.saturating_sub(63).next_multiple_of(8))
                .min(offset);
            let bits = [nodes.number(member, Key::Size) as u8, (offset - start) as u8];
            (ty, offset) =
                (self.add(LF_BITFIELD, |part| part.words(&[ty]).halves(&[u16::from_le_bytes(bits)])), start);
        }
        out.halves(&[LF_MEMBER, PUBLIC])
            .words(&[ty])
            .number(offset / 8)
            .name(nodes.text(member, Key::Name))
            .pad();
    }

    pub fn finish(mut self, nodes: &Nodes) -> Part {
        while let Some(node) = self.undefined.pop() {
            let is_data = |&member: &Node| {
                matches!(tag(nodes, member), Some(dw::DW_TAG_member | dw::DW_TAG_inheritance))
                    && !nodes.has(member, "DIFlagStaticMember")
                    && !nodes.has(member, "DIFlagVirtual")
            };
            let mut lists = vec![Part::default()];
            let mut count = 0u16;
            for member in nodes.list(node, Key::Elements).flatten().filter(is_data) {
                lists.extend((lists[lists.len() - 1].bytes.len() > MAX_LIST).then(Part::default));
                let last = lists.len() - 1;
                self.member(nodes, member, &mut lists[last]);
                count = count.saturating_add(1);
            }
            let mut next = UNKNOWN;
            for mut list in lists.into_iter().rev() {
                if next != UNKNOWN {
                    list.halves(&[LF_INDEX, 0]).words(&[next]);
                }
                next = self.add(LF_FIELDLIST, |part| {
                    part.bytes.extend(list.bytes);
                    part
                });
            }
            self.aggregate(nodes, node, Some((count, next)));
        }
        self.table
    }
}
