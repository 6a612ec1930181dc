//! What debug information says of the source, as LLVM's metadata does: numbered nodes that have named fields.

use crate::operand::named;
use crate::{EntityRef, Error, Node, Result};
use rustc_hash::{FxHashMap, FxHashSet};

named! {
    #[derive(Default)]
    Kind {
        /// No node has this number.
        #[default]
        Absent "",
        /// `!{...}`. A node of a kind that we have no use for is an empty one.
        List "{",
        Location "DILocation", Unit "DICompileUnit", File "DIFile", Namespace "DINamespace",
        Subprogram "DISubprogram", Block "DILexicalBlock", BlockInFile "DILexicalBlockFile",
        Local "DILocalVariable", Global "DIGlobalVariable", GlobalExpression "DIGlobalVariableExpression",
        BasicType "DIBasicType", DerivedType "DIDerivedType", CompositeType "DICompositeType",
        FunctionType "DISubroutineType", Subrange "DISubrange", Enumerator "DIEnumerator",
    }
}

named! {
    /// The fields that are kept. Sizes and offsets are in bits.
    Key {
        Line "line", Column "column", Scope "scope", InlinedAt "inlinedAt", Name "name", File "file", Type "type",
        Arg "arg", Tag "tag", BaseType "baseType", Size "size", Offset "offset", Encoding "encoding", Flags "flags",
        Elements "elements", Types "types", Count "count", LowerBound "lowerBound", Value "value",
        ExtraData "extraData", Discriminator "discriminator", LinkageName "linkageName", ScopeLine "scopeLine",
        SpFlags "spFlags", Declaration "declaration", IsLocal "isLocal", Var "var", Expr "expr",
        ExportSymbols "exportSymbols", Filename "filename", Directory "directory", Language "language",
        Producer "producer", Enums "enums", RetainedTypes "retainedTypes", Globals "globals",
        /// Ours: the front end's own number for a location.
        SourceLoc "sourceLoc",
        /// An element of a list.
        Item "",
    }
}

/// The value of a field.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Field<Text> {
    Null,
    Number(i128),
    Node(Node),
    String(Text),
    /// A constant's name, flags with `|` between them, or an expression, as it was written.
    Words(Text),
}

/// A field as it is kept. Text is a range of the pool.
#[derive(Clone, Copy, Debug)]
enum Stored {
    Null,
    Signed(i64),
    Unsigned(u64),
    Node(Node),
    String(u32, u32),
    Words(u32, u32),
}

/// A source location.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Place {
    pub scope: Node,
    /// The location of the call, if the scope's function was inlined.
    pub inlined_at: Option<Node>,
    /// Zero if the code belongs to no one line.
    pub line: u32,
    pub column: u32,
    /// The front end's own number, which a trap reports instead of the line. Zero is none.
    pub mark: u32,
}

impl Place {
    /// In a scope, but on no line.
    pub fn nowhere(scope: Node) -> Place {
        Place { scope, inlined_at: None, line: 0, column: 0, mark: 0 }
    }
}

#[derive(Clone, Default, Debug)]
pub struct Nodes {
    /// The kind, and the range of the fields.
    nodes: Vec<(Kind, u32, u32)>,
    fields: Vec<(Key, Stored)>,
    text: String,
    /// The first compile unit, and the first file.
    pub unit: Option<Node>,
    pub file: Option<Node>,
    /// The local and static variables of each function or block that has any.
    variables: FxHashMap<Node, Vec<Node>>,
    /// The function or block that each scope is, or is part of; and the function.
    owners: FxHashMap<Node, [Node; 2]>,
    inlined: FxHashSet<Node>,
}

impl Nodes {
    /// The longest chain of typedefs and qualifiers that is followed to find a size.
    const MAX_ALIASES: usize = 256;

    /// One more than the highest number.
    pub fn end(&self) -> usize {
        self.nodes.len()
    }

    pub fn reserve(&mut self) -> Node {
        self.nodes.push((Kind::Absent, 0, 0));
        Node::new(self.nodes.len() - 1)
    }

    /// Gives a reserved node its contents, or new ones.
    pub fn define(&mut self, node: Node, kind: Kind, fields: &[(Key, Field<impl AsRef<str>>)]) -> Result<()> {
        let start = self.fields.len() as u32;
        for (key, field) in fields {
            let mut keep = |text: &str, make: fn(u32, u32) -> Stored| {
                if text.contains('\0') {
                    return Err(Error::new("a name in debug information cannot hold a NUL character"));
                }
                self.text.push_str(text);
                Ok(make((self.text.len() - text.len()) as u32, self.text.len() as u32))
            };
            let stored = match field {
                Field::Null => Stored::Null,
                Field::Number(number) => match (i64::try_from(*number), u64::try_from(*number)) {
                    (_, Ok(number)) => Stored::Unsigned(number),
                    (Ok(number), _) => Stored::Signed(number),
                    _ => continue,
                },
                Field::Node(node) => Stored::Node(*node),
                Field::String(text) => keep(text.as_ref(), Stored::String)?,
                Field::Words(text) => keep(text.as_ref(), Stored::Words)?,
            };
            self.fields.push((*key, stored));
        }
        self.nodes[node.index()] = (kind, start, self.fields.len() as u32);
        Ok(())
    }

    /// Adds a node, all of whose references are to nodes that are there.
    pub fn add(&mut self, kind: Kind, fields: &[(Key, Field<&str>)]) -> Result<Node> {
        let node = self.reserve();
        self.define(node, kind, fields)?;
        self.note(node).map(|()| node)
    }

    /// Enters a node in the indices, once every node that it refers to is defined.
    pub fn note(&mut self, node: Node) -> Result<()> {
        match self.kind(node) {
            Kind::Unit => _ = self.unit.get_or_insert(node),
            Kind::File => _ = self.file.get_or_insert(node),
            Kind::Location | Kind::Local | Kind::Global => {
                let owners = self.node(node, Key::Scope).and_then(|scope| self.find_owners(scope));
                match (self.kind(node), owners, self.node(node, Key::InlinedAt)) {
                    (Kind::Global, None, _) | (Kind::Location, Some(_), None) => {}
                    (_, None, _) => {
                        return Err(Error::new("the scope must be a function, or a block in one"));
                    }
                    (Kind::Location, Some([_, function]), Some(call))
                        if self.kind(call) == Kind::Location =>
                    {
                        self.inlined.insert(function);
                    }
                    (Kind::Location, ..) => return Err(Error::new("'inlinedAt' must be a location")),
                    (_, Some([owner, _]), _) => self.variables.entry(owner).or_default().push(node),
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn find_owners(&mut self, scope: Node) -> Option<[Node; 2]> {
        let mut path = Vec::new();
        let mut at = scope;
        while !self.owners.contains_key(&at) {
            match self.kind(at) {
                Kind::Subprogram => _ = self.owners.insert(at, [at; 2]),
                Kind::Block | Kind::BlockInFile => {
                    path.push(at);
                    at = self.node(at, Key::Scope)?;
                }
                _ => return None,
            }
        }
        let mut owners = self.owners[&at];
        for block in path.into_iter().rev() {
            owners[0] = if self.kind(block) == Kind::Block { block } else { owners[0] };
            self.owners.insert(block, owners);
        }
        Some(owners)
    }

    /// A node from which following `key` never ends, if there is one.
    pub fn find_loop(&self, key: Key) -> Option<Node> {
        let mut walks = vec![usize::MAX; self.end()];
        (0..self.end()).find_map(|start| {
            let mut chain = std::iter::successors(Some(Node::new(start)), |&node| self.node(node, key));
            let seen = chain.find(|node| {
                let is_new = walks[node.index()] == usize::MAX;
                walks[node.index()] = walks[node.index()].min(start);
                !is_new
            });
            seen.filter(|node| walks[node.index()] == start)
        })
    }

    #[inline]
    pub fn kind(&self, node: Node) -> Kind {
        self.nodes.get(node.index()).map_or(Kind::Absent, |node| node.0)
    }

    #[inline]
    fn stored(&self, node: Node) -> &[(Key, Stored)] {
        self.nodes
            .get(node.index())
            .map_or(&[], |&(_, start, end)| &self.fields[start as usize..end as usize])
    }

    #[inline]
    fn load(&self, stored: Stored) -> Field<&str> {
        match stored {
            Stored::Null => Field::Null,
            Stored::Signed(number) => Field::Number(number.into()),
            Stored::Unsigned(number) => Field::Number(number.into()),
            Stored::Node(node) => Field::Node(node),
            Stored::String(start, end) => Field::String(&self.text[start as usize..end as usize]),
            Stored::Words(start, end) => Field::Words(&self.text[start as usize..end as usize]),
        }
    }

    pub fn fields(&self, node: Node) -> impl Iterator<Item = (Key, Field<&str>)> {
        self.stored(node).iter().map(|&(key, stored)| (key, self.load(stored)))
    }

    #[inline]
    pub fn get(&self, node: Node, key: Key) -> Field<&str> {
        self.stored(node).iter().find(|field| field.0 == key).map_or(Field::Null, |field| self.load(field.1))
    }

    #[inline]
    pub fn node(&self, node: Node, key: Key) -> Option<Node> {
        if let Field::Node(found) = self.get(node, key) { Some(found) } else { None }
    }

    /// A field that is not negative. LLVM leaves out one that is zero.
    #[inline]
    pub fn number(&self, node: Node, key: Key) -> u64 {
        if let Field::Number(number @ 0..) = self.get(node, key) { number as u64 } else { 0 }
    }

    /// A string or words. LLVM leaves out one that is empty.
    pub fn text(&self, node: Node, key: Key) -> &str {
        if let Field::String(text) | Field::Words(text) = self.get(node, key) { text } else { "" }
    }

    /// Whether `flag` is among the flags of either kind.
    pub fn has(&self, node: Node, flag: &str) -> bool {
        [Key::Flags, Key::SpFlags]
            .iter()
            .flat_map(|&key| self.text(node, key).split('|'))
            .any(|own| own.trim() == flag)
    }

    /// The elements of the list in a field.
    pub fn list(&self, node: Node, key: Key) -> impl Iterator<Item = Option<Node>> {
        let list = self.node(node, key).filter(|&list| self.kind(list) == Kind::List);
        let items = list.into_iter().flat_map(|list| self.fields(list));
        items.map(|(_, item)| if let Field::Node(node) = item { Some(node) } else { None })
    }

    pub fn place(&self, location: Node) -> Option<Place> {
        let [line, column, mark] =
            [Key::Line, Key::Column, Key::SourceLoc].map(|key| self.number(location, key) as u32);
        let scope = self.node(location, Key::Scope)?;
        Some(Place { scope, inlined_at: self.node(location, Key::InlinedAt), line, column, mark })
    }

    pub fn add_location(&mut self, place: Place) -> Result<Node> {
        let mut fields = smallvec::SmallVec::<[_; 5]>::from_slice(&[
            (Key::Line, Field::Number(place.line.into())),
            (Key::Column, Field::Number(place.column.into())),
            (Key::Scope, Field::Node(place.scope)),
        ]);
        fields.extend(place.inlined_at.map(|call| (Key::InlinedAt, Field::Node(call))));
        if place.mark != 0 {
            fields.push((Key::SourceLoc, Field::Number(place.mark.into())));
        }
        self.add(Kind::Location, &fields)
    }

    /// The size in bytes of a variable or type, if that is known.
    pub fn size_of(&self, node: Node) -> Option<u64> {
        let inner = |&node: &Node| match self.kind(node) {
            Kind::Local | Kind::Global => self.node(node, Key::Type),
            Kind::DerivedType if !self.is_pointer(node) => self.node(node, Key::BaseType),
            _ => None,
        };
        let chain = std::iter::successors(Some(node), inner).take(Nodes::MAX_ALIASES);
        chain.map(|node| self.number(node, Key::Size).div_ceil(8)).find(|&size| size > 0)
    }

    fn is_pointer(&self, node: Node) -> bool {
        ["pointer", "reference", "ptr_to_member"].iter().any(|word| self.text(node, Key::Tag).contains(word))
    }

    /// The function or block that a scope is, or is a stretch of in another file.
    pub fn owner(&self, scope: Node) -> Option<Node> {
        self.owners_of(scope).map(|owners| owners[0])
    }

    /// The function that a scope is in.
    pub fn function(&self, scope: Node) -> Option<Node> {
        self.owners_of(scope).map(|owners| owners[1])
    }

    /// A function is its own, even if no location or variable names it.
    fn owners_of(&self, scope: Node) -> Option<[Node; 2]> {
        if self.kind(scope) == Kind::Subprogram { Some([scope; 2]) } else { self.owners.get(&scope).copied() }
    }

    pub fn variables(&self, owner: Node) -> &[Node] {
        self.variables.get(&owner).map_or(&[], Vec::as_slice)
    }

    pub fn is_inlined(&self, subprogram: Node) -> bool {
        self.inlined.contains(&subprogram)
    }
}
