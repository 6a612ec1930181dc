//! The table of a function's funclets, in both directions.

use super::body::Objects;
use super::print_document::{scalar, write_list};
use super::yaml::Node;
use crate::funclets::{Catch, Funclets, Scope};
use crate::{EntityRef, Operand, Result, SymbolTable};
use std::fmt::{self, Write};

pub(super) fn read(table: &Node<'_>, objects: &Objects, symbols: &mut SymbolTable) -> Result<Funclets> {
    let slot = |id: &Node<'_>| match objects.get(&("%stack.", id.number()?)) {
        Some(&Operand::Stack(slot)) => Ok(slot),
        _ => Err(id.error("no stack object has this id")),
    };
    table.check_keys(&["link scopes"])?;
    let mut scopes = Vec::new();
    for scope in table.list("scopes")? {
        scope.check_keys(&["number outer catches"])?;
        let mut catches = Vec::new();
        for catch in scope.list("catches")? {
            catch.check_keys(&["flags type object"])?;
            let ty = catch.optional("type", |name| symbols.intern(name.string()?))?;
            catches.push(Catch {
                ty,
                flags: catch.require("flags")?.number()?,
                object: catch.optional("object", slot)?,
            });
        }
        scopes.push(Scope {
            outer: scope.optional("outer", Node::number)?,
            number: scope.require("number")?.number()?,
            catches,
        });
    }
    Ok(Funclets { link: slot(table.require("link")?)?, scopes })
}

pub(super) fn write(funclets: &Funclets, symbols: &SymbolTable, out: &mut String) -> fmt::Result {
    let catch_entry = |catch: &Catch| {
        let ty = catch.ty.map_or(String::new(), |ty| format!(", type: {}", scalar(&symbols[ty].name)));
        let object = catch.object.map_or(String::new(), |slot| format!(", object: {}", slot.index()));
        format!("{{ flags: {}{ty}{object} }}", catch.flags)
    };
    let scope_entry = |scope: &Scope| {
        let outer = scope.outer.map_or(String::new(), |outer| format!(", outer: {outer}"));
        let catches: Vec<_> = scope.catches.iter().map(catch_entry).collect();
        let catches =
            if catches.is_empty() { String::new() } else { format!(", catches: [ {} ]", catches.join(", ")) };
        format!("number: {}{outer}{catches}", scope.number)
    };
    writeln!(out, "funclets:\n  link: {}", funclets.link.index())?;
    write_list(out, "  scopes", funclets.scopes.iter().map(scope_entry))
}
