//! Entries for nodes. Each is made when something first refers to it, and is filled in later, so that types may refer
//! to each other to any depth.

use super::{Dwarf, Entry, string};
use gimli::write::{AttributeValue, Expression};
use gimli::{DwAt, DwAte, DwLang, DwTag, constants as dw};
use mirlin_mir::FixedMap;
use mirlin_mir::debug::{Field, Key, Kind, Nodes};
use mirlin_mir::{Node, Result};
use std::sync::LazyLock;

/// The flags of a node that are an attribute with no value.
const FLAGS: [(&str, DwAt); 9] = [
    ("DIFlagFwdDecl", dw::DW_AT_declaration),
    ("DIFlagArtificial", dw::DW_AT_artificial),
    ("DIFlagPrototyped", dw::DW_AT_prototyped),
    ("DIFlagVector", dw::DW_AT_GNU_vector),
    ("DIFlagEnumClass", dw::DW_AT_enum_class),
    ("DIFlagNoReturn", dw::DW_AT_noreturn),
    ("DIFlagExportSymbols", dw::DW_AT_export_symbols),
    ("DIFlagStaticMember", dw::DW_AT_declaration),
    ("DIFlagStaticMember", dw::DW_AT_external),
];

/// Those that are an attribute with a constant.
const CONSTANTS: [(&str, DwAt, u8); 6] = [
    ("DIFlagPublic", dw::DW_AT_accessibility, dw::DW_ACCESS_public.0),
    ("DIFlagProtected", dw::DW_AT_accessibility, dw::DW_ACCESS_protected.0),
    ("DIFlagPrivate", dw::DW_AT_accessibility, dw::DW_ACCESS_private.0),
    ("DIFlagVirtual", dw::DW_AT_virtuality, dw::DW_VIRTUALITY_virtual.0),
    ("DIFlagTypePassByReference", dw::DW_AT_calling_convention, dw::DW_CC_pass_by_reference.0),
    ("DIFlagTypePassByValue", dw::DW_AT_calling_convention, dw::DW_CC_pass_by_value.0),
];

/// A field that is one of DWARF's constants, by name or by number.
pub(super) fn constant(nodes: &Nodes, node: Node, key: Key) -> Option<u16> {
    static BY_NAME: LazyLock<FixedMap<&str, u16>> = LazyLock::new(|| {
        let names = |code: u8| {
            [
                DwTag(code.into()).static_string(),
                DwLang(code.into()).static_string(),
                DwAte(code).static_string(),
            ]
        };
        (0..=u8::MAX)
            .flat_map(|code| names(code).into_iter().flatten().map(move |name| (name, code.into())))
            .collect()
    });
    match nodes.get(node, key) {
        Field::Number(number) => number.try_into().ok().filter(|&code| code != 0),
        _ => BY_NAME.get(nodes.text(node, key)).filter(|&code| code != 0),
    }
}

pub(super) fn tag(nodes: &Nodes, node: Node) -> Option<DwTag> {
    Some(match (nodes.kind(node), constant(nodes, node, Key::Tag)) {
        (Kind::BasicType | Kind::DerivedType | Kind::CompositeType, Some(tag)) => DwTag(tag),
        (Kind::BasicType, None) => dw::DW_TAG_base_type,
        (Kind::FunctionType, _) => dw::DW_TAG_subroutine_type,
        (Kind::Subrange, _) => dw::DW_TAG_subrange_type,
        (Kind::Enumerator, _) => dw::DW_TAG_enumerator,
        (Kind::Namespace, _) => dw::DW_TAG_namespace,
        (Kind::Subprogram, _) => dw::DW_TAG_subprogram,
        (Kind::Block, _) => dw::DW_TAG_lexical_block,
        (Kind::Local, _) if nodes.number(node, Key::Arg) > 0 => dw::DW_TAG_formal_parameter,
        (Kind::Local | Kind::Global, _) => dw::DW_TAG_variable,
        _ => return None,
    })
}

/// The function, or the nearest block that has variables, around a scope. The other blocks are not described.
pub(super) fn enclosing(nodes: &Nodes, scope: Node) -> Option<Node> {
    let mut owners =
        std::iter::successors(nodes.owner(scope), |&owner| nodes.owner(nodes.node(owner, Key::Scope)?));
    owners.find(|&owner| nodes.kind(owner) == Kind::Subprogram || !nodes.variables(owner).is_empty())
}

/// The node whose entry holds that of `node`, unless that is the unit.
fn parent(nodes: &Nodes, node: Node) -> Option<Node> {
    if nodes.node(node, Key::Declaration).is_some() {
        return None;
    }
    let scope = nodes.node(node, Key::Scope)?;
    match (nodes.kind(node), nodes.kind(scope)) {
        (_, Kind::Namespace | Kind::CompositeType) => tag(nodes, scope).map(|_| scope),
        (Kind::Local | Kind::Global | Kind::Block, _) => enclosing(nodes, scope),
        _ => None,
    }
}

/// Parameters first, in their order.
pub(super) fn variable_order(nodes: &Nodes, variable: Node) -> u64 {
    nodes.number(variable, Key::Arg).wrapping_sub(1)
}

impl Dwarf {
    /// The entry for a node, if it is of a kind that has one. That of a function or block comes with its variables.
    pub(super) fn entry(&mut self, nodes: &Nodes, node: Node) -> Result<Option<Entry>> {
        if let Some(&known) = self.entries.get(&node) {
            return Ok(Some(known));
        }
        let chain = std::iter::successors(Some(node), |&node| parent(nodes, node));
        let missing: Vec<_> = chain.take_while(|node| !self.entries.contains_key(node)).collect();
        let mut entry =
            parent(nodes, missing[missing.len() - 1]).map_or(self.root(), |known| self.entries[&known]);
        for &node in missing.iter().rev() {
            if !self.entries.contains_key(&node) {
                self.add_entry(nodes, entry, node)?;
            }
            let Some(&made) = self.entries.get(&node) else { return Ok(None) };
            entry = made;
        }
        Ok(Some(entry))
    }

    fn add_entry(&mut self, nodes: &Nodes, parent: Entry, node: Node) -> Result<()> {
        let Some(entry) = self.add_child(nodes, parent, node)? else { return Ok(()) };
        self.entries.insert(node, entry);
        let mut locals = nodes.variables(node).to_vec();
        locals
            .retain(|&variable| nodes.kind(variable) == Kind::Local && !self.entries.contains_key(&variable));
        locals.sort_by_key(|&variable| variable_order(nodes, variable));
        locals.into_iter().try_for_each(|local| self.add_entry(nodes, entry, local))
    }

    fn add_child(&mut self, nodes: &Nodes, parent: Entry, node: Node) -> Result<Option<Entry>> {
        let entry = tag(nodes, node).map(|tag| self.add(parent, tag)).transpose()?;
        self.unfilled.extend(entry.map(|entry| (node, entry)));
        Ok(entry)
    }

    pub(super) fn refer(&mut self, nodes: &Nodes, entry: Entry, name: DwAt, to: Option<Node>) -> Result<()> {
        if let Some(to) = to.map(|to| self.entry(nodes, to)).transpose()?.flatten() {
            self.set(entry, name, AttributeValue::UnitRef(to.id));
        }
        Ok(())
    }

    pub(super) fn fill(&mut self, nodes: &Nodes) -> Result<()> {
        while let Some((node, entry)) = self.unfilled.pop() {
            self.fill_common(nodes, node, entry)?;
            let bits = nodes.number(node, Key::Size);
            let tag = self.out.unit.get(entry.id).tag();
            match (nodes.kind(node), tag) {
                (Kind::Subprogram | Kind::FunctionType, _) => self.fill_function(nodes, node, entry)?,
                (Kind::Global, _) => {
                    self.flag(entry, dw::DW_AT_external, nodes.text(node, Key::IsLocal) != "true")
                }
                (Kind::Namespace, _) => {
                    self.flag(entry, dw::DW_AT_export_symbols, nodes.text(node, Key::ExportSymbols) == "true")
                }
                (Kind::Enumerator, _) => {
                    self.set_number(entry, dw::DW_AT_const_value, nodes.get(node, Key::Value))
                }
                (Kind::Subrange, _) => {
                    self.set_number(entry, dw::DW_AT_lower_bound, nodes.get(node, Key::LowerBound));
                    match nodes.get(node, Key::Count) {
                        Field::Node(variable) => self.refer(nodes, entry, dw::DW_AT_count, Some(variable))?,
                        count @ Field::Number(0..) => self.set_number(entry, dw::DW_AT_count, count),
                        _ => {}
                    }
                }
                (_, dw::DW_TAG_member | dw::DW_TAG_inheritance) => self.fill_member(nodes, node, entry),
                (_, dw::DW_TAG_ptr_to_member_type) => {
                    self.refer(nodes, entry, dw::DW_AT_containing_type, nodes.node(node, Key::ExtraData))?
                }
                (Kind::CompositeType, _) => self.fill_composite(nodes, node, entry)?,
                _ if bits > 0 => {
                    self.set(entry, dw::DW_AT_byte_size, AttributeValue::Udata(bits.div_ceil(8)))
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn set_number(&mut self, entry: Entry, name: DwAt, field: Field<&str>) {
        match field {
            Field::Number(number @ ..0) => self.set(entry, name, AttributeValue::Sdata(number as i64)),
            Field::Number(number) => self.set(entry, name, AttributeValue::Udata(number as u64)),
            _ => {}
        }
    }

    fn fill_common(&mut self, nodes: &Nodes, node: Node, entry: Entry) -> Result<()> {
        for (key, field) in nodes.fields(node) {
            match (key, field) {
                (Key::Name, Field::String(name)) => self.set(entry, dw::DW_AT_name, string(name)),
                (Key::LinkageName, Field::String(name)) => {
                    self.set(entry, dw::DW_AT_linkage_name, string(name))
                }
                (Key::Line, Field::Number(1..)) if nodes.kind(node) != Kind::Block => {
                    if let Some(file) = self.file(nodes, node) {
                        self.set(entry, dw::DW_AT_decl_file, AttributeValue::FileIndex(Some(file)))
                    }
                    self.set_number(entry, dw::DW_AT_decl_line, field);
                }
                (Key::Type | Key::BaseType, Field::Node(ty)) if nodes.kind(node) != Kind::Subprogram => {
                    self.refer(nodes, entry, dw::DW_AT_type, Some(ty))?
                }
                (Key::Declaration, Field::Node(declaration)) => {
                    self.refer(nodes, entry, dw::DW_AT_specification, Some(declaration))?
                }
                (Key::Encoding, _) if let Some(code) = constant(nodes, node, key) => {
                    self.set(entry, dw::DW_AT_encoding, AttributeValue::Encoding(DwAte(code as u8)))
                }
                (Key::Flags | Key::SpFlags, Field::Words(words)) => {
                    for word in words.split('|').map(str::trim) {
                        for row in FLAGS.iter().filter(|row| row.0 == word) {
                            self.flag(entry, row.1, true);
                        }
                        for row in CONSTANTS.iter().filter(|row| row.0 == word) {
                            self.set(entry, row.1, AttributeValue::Data1(row.2));
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// A function's list of types has its result first, and a null at the end if it is variadic.
    fn fill_function(&mut self, nodes: &Nodes, node: Node, entry: Entry) -> Result<()> {
        let is_type = nodes.kind(node) == Kind::FunctionType;
        let is_defined = nodes.has(node, "DISPFlagDefinition");
        let signature = if is_type { Some(node) } else { nodes.node(node, Key::Type) };
        let mut types = signature.into_iter().flat_map(|signature| nodes.list(signature, Key::Types));
        self.refer(nodes, entry, dw::DW_AT_type, types.next().flatten())?;
        for ty in types.filter(|ty| !is_defined || ty.is_none()) {
            let param = self.add(
                entry,
                if ty.is_some() { dw::DW_TAG_formal_parameter } else { dw::DW_TAG_unspecified_parameters },
            )?;
            self.refer(nodes, param, dw::DW_AT_type, ty)?;
            self.flag(param, dw::DW_AT_artificial, ty.is_some_and(|ty| nodes.has(ty, "DIFlagArtificial")));
        }
        self.flag(entry, dw::DW_AT_prototyped, is_type);
        self.flag(entry, dw::DW_AT_external, !is_type && !nodes.has(node, "DISPFlagLocalToUnit"));
        self.flag(entry, dw::DW_AT_declaration, !is_type && !is_defined);
        if nodes.is_inlined(node) {
            self.set(entry, dw::DW_AT_inline, AttributeValue::Inline(dw::DW_INL_inlined));
        }
        Ok(())
    }

    fn fill_member(&mut self, nodes: &Nodes, node: Node, entry: Entry) {
        let offset = nodes.number(node, Key::Offset);
        if nodes.has(node, "DIFlagBitField") {
            self.set_number(entry, dw::DW_AT_bit_size, nodes.get(node, Key::Size));
            self.set(entry, dw::DW_AT_data_bit_offset, AttributeValue::Udata(offset));
        } else if nodes.has(node, "DIFlagVirtual") {
            // The distance to a virtual base is this many bytes before the table of virtual functions.
            let mut expression = Expression::new();
            for op in [dw::DW_OP_dup, dw::DW_OP_deref] {
                expression.op(op);
            }
            expression.op_constu(offset);
            for op in [dw::DW_OP_minus, dw::DW_OP_deref, dw::DW_OP_plus] {
                expression.op(op);
            }
            self.set(entry, dw::DW_AT_data_member_location, AttributeValue::Exprloc(expression));
        } else if !nodes.has(node, "DIFlagStaticMember") {
            self.set(entry, dw::DW_AT_data_member_location, AttributeValue::Udata(offset / 8));
        }
    }

    fn fill_composite(&mut self, nodes: &Nodes, node: Node, entry: Entry) -> Result<()> {
        let own_tag = self.out.unit.get(entry.id).tag();
        let is_sized = own_tag != dw::DW_TAG_array_type || nodes.has(node, "DIFlagVector");
        if is_sized && own_tag != dw::DW_TAG_variant_part && !nodes.has(node, "DIFlagFwdDecl") {
            self.set(
                entry,
                dw::DW_AT_byte_size,
                AttributeValue::Udata(nodes.number(node, Key::Size).div_ceil(8)),
            );
        }
        if let Some(member) =
            nodes.node(node, Key::Discriminator).filter(|&member| nodes.kind(member) == Kind::DerivedType)
            && let Some(made) = self.add_child(nodes, entry, member)?
        {
            self.set(entry, dw::DW_AT_discr, AttributeValue::UnitRef(made.id));
        }
        for element in nodes.list(node, Key::Elements).flatten() {
            // Others may refer to these. The rest may be shared between types, and so get an entry in each.
            if matches!(nodes.kind(element), Kind::Subprogram | Kind::CompositeType)
                || nodes.has(element, "DIFlagStaticMember")
            {
                self.entry(nodes, element)?;
            } else if own_tag == dw::DW_TAG_variant_part {
                let variant = self.add(entry, dw::DW_TAG_variant)?;
                self.set_number(variant, dw::DW_AT_discr_value, nodes.get(element, Key::ExtraData));
                self.add_child(nodes, variant, element)?;
            } else {
                self.add_child(nodes, entry, element)?;
            }
        }
        Ok(())
    }
}
