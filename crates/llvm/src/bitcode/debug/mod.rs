//! Debug information as MIR's nodes. The order of their numbers decides that of variables in DWARF, so they are numbered
//! as LLVM numbers them in text: each when it is first reached, depth first.

mod fields;
mod layouts;

use super::codes::{metadata, module};
use super::damaged;
use super::function::{Function, IS_METADATA, Location, Scope};
use super::instructions::{Instruction, Op};
use super::metadata::{Attachment, Item, MetadataId, reference};
use super::module::Module;
use super::stream::Fields;
use super::values::ValueId;
use mirlin_mir::debug::{Field, Key, Kind, Nodes};
use mirlin_mir::{EntityRef, Error, Node, Result};
use rustc_hash::FxHashMap;

/// The node that each entry of the table of metadata has become.
#[derive(Default)]
pub struct Numbering {
    shared: Vec<Option<Node>>,
    functions: Vec<FunctionNodes>,
}

#[derive(Default)]
struct FunctionNodes {
    own: Vec<Option<Node>>,
    /// By the function's list of locations.
    locations: Vec<Node>,
}

impl Numbering {
    pub fn node(&self, scope: Scope<'_>, id: MetadataId) -> Option<Node> {
        match (id as usize).checked_sub(self.shared.len()) {
            Some(index) => *self.functions.get(scope.function.index)?.own.get(index)?,
            None => self.shared[id as usize],
        }
    }

    #[inline]
    pub fn location(&self, function: &Function, instruction: &Instruction) -> Option<Node> {
        let index = instruction.location.checked_sub(1)?;
        self.functions.get(function.index)?.locations.get(index as usize).copied()
    }
}

/// What is kept from one function to the next.
#[derive(Default)]
pub struct Builder {
    nodes: Nodes,
    /// Those of the present function that are not distinct. Its instructions write theirs in place, again and again.
    locations: FxHashMap<Location, Node>,
    /// The entries that are yet to be numbered, and those that are yet to be defined.
    unnumbered: Vec<MetadataId>,
    undefined: Vec<(MetadataId, Node)>,
    /// The locations that are yet to be defined.
    places: Vec<(Node, Location)>,
    /// The number of bytes that the fields have taken.
    size: usize,
}

/// Numbers and defines the nodes that can be reached in one scope.
struct Walk<'w> {
    builder: &'w mut Builder,
    numbering: &'w mut Numbering,
    scope: Scope<'w>,
}

impl Builder {
    /// Adds what the module's variables and named metadata lead to.
    pub fn add_module(&mut self, scope: Scope<'_>, numbering: &mut Numbering) -> Result<()> {
        let module = scope.module;
        numbering.shared = vec![None; module.metadata.list.len()];
        let mut walk = Walk { builder: self, numbering, scope };
        let is_variable = |owner: u32| {
            module.globals.get(owner as usize).is_some_and(|global| global.code == module::VARIABLE)
        };
        let attached = module.metadata.attachments.iter().filter(|attachment| is_variable(attachment.owner));
        let named = module.metadata.named.iter().flat_map(|named| named.1.iter().copied());
        attached
            .map(|attachment| attachment.node)
            .chain(named)
            .try_for_each(|id| walk.number(id).map(drop))?;
        walk.define_all()
    }

    pub fn add_declaration(
        &mut self,
        module: &Module<'_>,
        id: ValueId,
        numbering: &mut Numbering,
    ) -> Result<()> {
        let mut walk =
            Walk { builder: self, numbering, scope: Scope { module, function: &Function::default() } };
        walk.attachments(module.metadata.attachments_of(id))?;
        walk.define_all()
    }

    /// Functions must come in their order.
    pub fn add_function(
        &mut self,
        scope: Scope<'_>,
        attachments: &[Attachment],
        numbering: &mut Numbering,
    ) -> Result<()> {
        let function = scope.function;
        numbering
            .functions
            .push(FunctionNodes { own: vec![None; function.metadata.list.len()], locations: Vec::new() });
        self.locations = FxHashMap::with_capacity_and_hasher(function.locations.len(), Default::default());
        let mut walk = Walk { builder: self, numbering, scope };
        walk.attachments(attachments)?;
        let mut locations = Vec::with_capacity(function.locations.len());
        let mut records = &function.debug_records[..];
        for (index, instruction) in (0..).zip(&function.instructions) {
            while let Some(record) = records.split_first().filter(|split| split.0.before == index) {
                let operands = scope.list(record.0.operands);
                walk.operands([3, 1, 4, 6, 0].into_iter().filter_map(|at| operands.get(at)))?;
                records = record.1;
            }
            if let Op::Call(call) = instruction.op {
                walk.operands(scope.parts_of(call).2)?;
            }
            for &location in
                function.locations.get(locations.len()..instruction.location as usize).unwrap_or_default()
            {
                locations.push(walk.location(location, false));
                walk.number_all()?;
            }
            walk.attachments(function.metadata.attachments_of(index))?;
        }
        walk.numbering.functions[function.index].locations = locations;
        walk.define_all()
    }

    pub fn finish(mut self) -> Result<Nodes> {
        if let Some(node) = [Key::Scope, Key::InlinedAt].into_iter().find_map(|key| self.nodes.find_loop(key))
        {
            return Err(Error::new(format!("{node} lies within itself")));
        }
        (0..self.nodes.end()).map(Node::new).try_for_each(|node| self.nodes.note(node))?;
        Ok(self.nodes)
    }
}

impl Walk<'_> {
    fn attachments(&mut self, attachments: &[Attachment]) -> Result<()> {
        attachments.iter().try_for_each(|attachment| self.number(attachment.node).map(drop))
    }

    fn operands<'o>(&mut self, operands: impl IntoIterator<Item = &'o u32>) -> Result<()> {
        let mut nodes = operands.into_iter().filter(|&operand| operand & IS_METADATA != 0);
        nodes.try_for_each(|operand| self.number(operand & !IS_METADATA).map(drop))
    }

    /// The place for the number of an entry that is known to be in the table.
    fn slot(&mut self, id: MetadataId) -> &mut Option<Node> {
        match (id as usize).checked_sub(self.numbering.shared.len()) {
            Some(index) => &mut self.numbering.functions[self.scope.function.index].own[index],
            None => &mut self.numbering.shared[id as usize],
        }
    }

    /// Numbers an entry, unless it is one that text has in place, and all that it leads to.
    fn number(&mut self, id: MetadataId) -> Result<Option<Node>> {
        self.builder.unnumbered.push(id);
        self.number_all()?;
        Ok(*self.slot(id))
    }

    fn number_all(&mut self) -> Result<()> {
        while let Some(id) = self.builder.unnumbered.pop() {
            let Item::Node(code, fields) = self.scope.metadata(id)? else { continue };
            if self.slot(id).is_some() || matches!(code, metadata::EXPRESSION | metadata::ARGUMENT_LIST) {
                continue;
            }
            if code == metadata::LOCATION {
                *self.slot(id) = Some(self.location(location_of(fields), fields.at(0) != 0));
                continue;
            }
            let node = self.builder.nodes.reserve();
            *self.slot(id) = Some(node);
            let layout = layouts::layout(code);
            if layout.kind != Kind::List {
                self.builder.undefined.push((id, node));
            }
            let unnumbered = &mut self.builder.unnumbered;
            match code {
                metadata::TUPLE | metadata::DISTINCT_TUPLE => {
                    unnumbered.extend(fields.0.iter().rev().copied().filter_map(reference))
                }
                _ => {
                    unnumbered.extend(layout.children.iter().rev().filter_map(|&at| reference(fields.at(at))))
                }
            }
        }
        Ok(())
    }

    /// Numbers a location. What it leads to is left for [`Walk::number_all`].
    fn location(&mut self, location: Location, is_distinct: bool) -> Node {
        let builder = &mut *self.builder;
        let next = Node::new(builder.nodes.end());
        let node = if is_distinct { next } else { *builder.locations.entry(location).or_insert(next) };
        if node == next {
            let [_, _, scope, inlined_at, ..] = location;
            builder.nodes.reserve();
            builder
                .unnumbered
                .extend([inlined_at, scope].into_iter().filter_map(|field| reference(field.into())));
            builder.places.push((node, location));
        }
        node
    }

    fn define_all(&mut self) -> Result<()> {
        loop {
            if let Some((id, node)) = self.builder.undefined.pop() {
                self.define(id, node)?;
            } else if let Some((node, [line, column, scope, inlined_at, ..])) = self.builder.places.pop() {
                let scope = self.metadata(scope.into())?.ok_or_else(|| damaged("a location has no scope"))?;
                let mut fields = smallvec::SmallVec::<[_; 4]>::new();
                fields.push((Key::Line, Field::Number(line.into())));
                fields.extend((column != 0).then_some((Key::Column, Field::Number(column.into()))));
                fields.push((Key::Scope, scope));
                fields.extend(self.metadata(inlined_at.into())?.map(|call| (Key::InlinedAt, call)));
                self.builder.nodes.define(node, Kind::Location, &fields)?;
            } else {
                return Ok(());
            }
        }
    }
}

/// The record of a node has the number of its scope as it is, where that of an instruction has it plus one.
fn location_of(fields: Fields<'_>) -> Location {
    let mut location: Location = std::array::from_fn(|index| fields.at(index + 1) as u32);
    location[2] = location[2].saturating_add(1);
    location
}
