//! Alias classes, from `!tbaa`.
//!
//! Such a node is a struct, a type and an offset. A type is a name and its parent, up to a root. Only the type counts
//! here, and only in clang's trees, so a class means the same in every module.

use super::Body;
use crate::lexer::Lexer;
use mirlin_mir::op::*;
use mirlin_mir::{EntityRef, Inst, Node};

/// No two of these may alias. The first is class 1.
const TYPES: [&[u8]; 10] = [
    b"any pointer",
    b"vtable pointer",
    b"short",
    b"int",
    b"long",
    b"long long",
    b"__int128",
    b"float",
    b"double",
    b"long double",
];
const ROOTS: [&[u8]; 2] = [b"Simple C/C++ TBAA", b"Simple C++ TBAA"];
/// No type of clang's is further from the root.
const MAX_DEPTH: usize = 16;

/// The start of a node: its name, if it begins with one, and the node that is its second member.
pub(super) type Start<'a> = (Option<&'a [u8]>, Option<u32>);

pub(super) fn class_of<'a>(tag: u32, read: impl Fn(u32) -> Option<Start<'a>>) -> u8 {
    let chain = std::iter::successors(read(tag), |&(_, next)| read(next?)).take(MAX_DEPTH);
    let mut class = None;
    for (name, next) in chain {
        class = class.or(TYPES.iter().position(|&known| Some(known) == name));
        if next.is_none() && name.is_some_and(|name| ROOTS.contains(&name)) {
            return class.map_or(0, |index| index as u8 + 1);
        }
    }
    0
}

fn start_of(mut lexer: Lexer<'_>) -> Option<Start<'_>> {
    (lexer.eat(b'!') && lexer.eat(b'{')).then_some(())?;
    let name = match lexer.try_node() {
        Some(_) => None,
        None => Some(lexer.try_name(b'!')?.as_bytes()),
    };
    Some((name, if lexer.eat(b',') { Some(lexer.try_node()?.as_u32()) } else { None }))
}

impl Body<'_, '_> {
    /// Takes in the `!tbaa` of the statement that began with instruction `first`.
    #[inline]
    pub(super) fn classify(&mut self, tag: Node, first: usize) {
        let read =
            |node: u32| start_of(self.globals.metadata.contents(self.lexer.source, Node::from_u32(node))?);
        let class = *self.locals.classes.entry(tag.as_u32()).or_insert_with(|| class_of(tag.as_u32(), read));
        self.give_class(class, first);
    }

    /// A statement that has become several accesses is of no scalar type.
    #[inline]
    pub(super) fn give_class(&mut self, class: u8, first: usize) {
        let made = (first..self.func.inst_capacity()).map(Inst::new);
        let mut accesses = made.filter(|&inst| matches!(self.func.opcode(inst), G_LOAD | G_STORE));
        if let (1.., Some(only), None) = (class, accesses.next(), accesses.next()) {
            self.func.set_class(only, class);
        }
    }
}
