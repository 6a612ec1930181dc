//! Finding the API in its source.

use crate::model::{Api, Class, Form, Language, Method, Receiver, Ty, row_of};
use crate::table::{self, CLASSES, Storage};
use heck::ToSnakeCase;
use std::path::{Path, PathBuf};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{
    Attribute, Fields, FnArg, GenericArgument, Ident, ImplItem, Item, LitStr, Meta, Token, Visibility,
};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A method whose types may be ones that cannot cross.
struct Member {
    method: Method,
    problem: Option<String>,
}

struct Reader {
    language: Language,
    api: Api,
    /// The file in hand is C's own, so all that it has is bound.
    is_c_source: bool,
}

fn has(list: &str, path: &str) -> bool {
    list.split_whitespace().any(|listed| listed == path)
}

fn is_left_out(path: &str) -> bool {
    table::LEFT_OUT.iter().any(|(list, _)| has(list, path))
}

fn sources(folder: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    let mut entries: Vec<_> = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    // A module's own file comes before those in its folder.
    entries.sort_by_key(|path| (path.is_dir(), !path.ends_with("mod.rs"), path.clone()));
    for path in entries {
        if path.is_dir() && !path.ends_with("bin") {
            sources(&path, files)?;
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    Ok(())
}

impl Api {
    /// Reads the source in the checkout that this crate was built from.
    pub fn read(language: Language) -> Result<Api> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
        let new = |row| Class { row, doc: String::new(), variants: Vec::new(), methods: Vec::new() };
        let api = Api { classes: CLASSES.iter().map(new).collect(), files: Vec::new() };
        let mut reader = Reader { language, api, is_c_source: false };
        for (file, names) in table::INNER {
            let public =
                |inner: &str| names.iter().find(|name| name.0 == inner).map(|name| name.1.to_owned());
            reader.file(root.join("crates/mir/src").join(file), &public)?;
        }
        let mut files = Vec::new();
        sources(&root.join("src"), &mut files)?;
        for file in files {
            reader.file(file, &|name| Some(name.to_owned()))?;
        }
        if language == Language::C {
            reader.is_c_source = true;
            reader.file(root.join("bindings/c/src/api.rs"), &|name| {
                row_of(name).map(|row| row.name.to_owned())
            })?;
        }
        Ok(reader.api)
    }
}

/// The docs and the aliases, unless the item is hidden.
fn described(attributes: &[Attribute]) -> Option<(String, Vec<String>)> {
    let mut lines = Vec::new();
    let mut aliases = Vec::new();
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("doc")) {
        match &attribute.meta {
            Meta::NameValue(syn::MetaNameValue { value: syn::Expr::Lit(text), .. }) => {
                if let syn::Lit::Str(text) = &text.lit {
                    lines.push(text.value().trim().to_owned());
                }
            }
            Meta::List(list) if list.tokens.to_string() == "hidden" => return None,
            Meta::List(list) => {
                aliases.extend(list.tokens.to_string().split('"').skip(1).step_by(2).map(String::from))
            }
            _ => {}
        }
    }
    Some((lines.join("\n"), aliases))
}

fn public(visibility: &Visibility, attributes: &[Attribute]) -> Option<(String, Vec<String>)> {
    if matches!(visibility, Visibility::Public(_)) { described(attributes) } else { None }
}

/// The last name of a path, and the first type among its arguments.
fn last_of(path: &syn::Path) -> (String, Option<&syn::Type>) {
    let last = path.segments.last().expect("a path has a name");
    let syn::PathArguments::AngleBracketed(arguments) = &last.arguments else {
        return (last.ident.to_string(), None);
    };
    let first = arguments.args.iter().find_map(|argument| match argument {
        GenericArgument::Type(ty) | GenericArgument::AssocType(syn::AssocType { ty, .. }) => Some(ty),
        _ => None,
    });
    (last.ident.to_string(), first)
}

fn list_of(element: Ty) -> Ty {
    if element == Ty::Scalar("u8".into()) { Ty::Bytes } else { Ty::List(element.into()) }
}

/// `None` if it cannot cross.
fn type_of(ty: &syn::Type) -> Option<Ty> {
    const SCALARS: &str =
        "bool u8 u16 u32 u64 usize i32 i64 i128 f32 f64 Duration Context Resolver LazyHandler";
    let (name, inner) = match ty {
        syn::Type::Reference(reference) => return Some(Ty::Ref(type_of(&reference.elem)?.into())),
        syn::Type::Slice(slice) => return type_of(&slice.elem).map(list_of),
        syn::Type::Ptr(_) => return Some(Ty::Address),
        syn::Type::Tuple(tuple) if tuple.elems.is_empty() => return Some(Ty::Unit),
        syn::Type::Tuple(tuple) => {
            return tuple.elems.iter().map(type_of).collect::<Option<_>>().map(Ty::Tuple);
        }
        syn::Type::Path(path) => last_of(&path.path),
        syn::Type::ImplTrait(bounds) => match bounds.bounds.first()? {
            syn::TypeParamBound::Trait(bound) => last_of(&bound.path),
            _ => return None,
        },
        _ => return None,
    };
    Some(match name.as_str() {
        "str" | "String" | "OsStr" => Ty::Str,
        "Into" => type_of(inner?)?,
        "AsRef" => Ty::Ref(type_of(inner?)?.into()),
        "Option" => Ty::Option(type_of(inner?)?.into()),
        "Vec" | "IntoIterator" => list_of(type_of(inner?)?),
        "Iterator" => Ty::Iterator(type_of(inner?)?.into()),
        _ if has(SCALARS, &name) => Ty::Scalar(name),
        _ => Ty::Class(row_of(&name)?.name),
    })
}

impl Member {
    fn new(name: String, (doc, aliases): (String, Vec<String>), form: Form, receiver: Receiver) -> Member {
        let method = Method {
            name,
            doc,
            aliases,
            form,
            receiver,
            params: Vec::new(),
            result: Ty::Unit,
            can_fail: false,
        };
        Member { method, problem: None }
    }

    fn crossing(&mut self, what: &str, ty: &syn::Type) -> Ty {
        type_of(ty).unwrap_or_else(|| {
            self.problem = Some(format!("the type of '{what}' cannot cross"));
            Ty::Unit
        })
    }

    fn takes(&mut self, name: String, ty: &syn::Type) {
        let ty = self.crossing(&name, ty);
        self.method.params.push((name, ty));
    }

    fn gives(&mut self, ty: &syn::Type) {
        let success = match ty {
            syn::Type::Path(path)
                if let (name, inner) = last_of(&path.path)
                    && name == "Result" =>
            {
                inner
            }
            _ => None,
        };
        self.method.can_fail = success.is_some();
        self.method.result = self.crossing("the result", success.unwrap_or(ty));
    }

    fn takes_all(&mut self, inputs: &Punctuated<FnArg, Token![,]>) {
        for input in inputs {
            match input {
                FnArg::Typed(typed) => match &*typed.pat {
                    syn::Pat::Ident(name) => self.takes(name.ident.to_string(), &typed.ty),
                    _ => self.problem = Some("a parameter has no name".into()),
                },
                FnArg::Receiver(receiver) => {
                    self.method.receiver = match &receiver.kind {
                        syn::ReceiverKind::Reference(_, _, Some(_)) => Receiver::Mutable,
                        syn::ReceiverKind::Reference(..) => Receiver::Shared,
                        _ => Receiver::Owned,
                    }
                }
            }
        }
    }

    fn of_function(signature: &syn::Signature, description: (String, Vec<String>)) -> Member {
        let mut member =
            Member::new(signature.ident.to_string(), description, Form::Function, Receiver::None);
        member.takes_all(&signature.inputs);
        if let syn::ReturnType::Type(_, ty) = &signature.output {
            member.gives(ty);
        }
        member
    }
}

/// The body of `operations!`.
fn operations(input: ParseStream<'_>) -> syn::Result<Vec<Member>> {
    input.parse::<Ident>()?;
    let inputs;
    syn::parenthesized!(inputs in input);
    let inputs = Punctuated::parse_terminated(&inputs)?;
    input.parse::<Token![->]>()?;
    let result = input.parse()?;
    input.parse::<Token![;]>()?;
    let mut members = Vec::new();
    while !input.is_empty() {
        let (doc, mut aliases) = described(&Attribute::parse_outer(input)?).unwrap_or_default();
        let name = input.parse::<Ident>()?.to_string();
        aliases.push(input.parse::<Ident>()?.to_string());
        input.parse::<Token![;]>()?;
        let mut member = Member::new(name, (doc, aliases), Form::Function, Receiver::Mutable);
        member.takes_all(&inputs);
        member.gives(&result);
        members.push(member);
    }
    Ok(members)
}

/// The body of `named!`, as the enumeration that it defines.
fn named(input: ParseStream<'_>) -> syn::Result<syn::ItemEnum> {
    let attributes = Attribute::parse_outer(input)?;
    let name: Ident = input.parse()?;
    let mut item: syn::ItemEnum = syn::parse_str(&format!("pub enum {name} {{}}"))?;
    item.attrs = attributes;
    let rows;
    syn::braced!(rows in input);
    while !rows.is_empty() {
        let attrs = Attribute::parse_outer(&rows)?;
        item.variants.push(syn::Variant {
            attrs,
            ident: rows.parse()?,
            fields: Fields::Unit,
            discriminant: None,
        });
        rows.parse::<LitStr>()?;
        rows.parse::<Token![,]>()?;
    }
    Ok(item)
}

impl Reader {
    fn file(&mut self, path: PathBuf, public_name: &dyn Fn(&str) -> Option<String>) -> Result<()> {
        let file = syn::parse_file(&std::fs::read_to_string(&path)?)?;
        self.api.files.push(path);
        for item in file.items {
            match item {
                Item::Struct(item) if let Some(name) = public_name(&item.ident.to_string()) => {
                    self.structure(&name, &item)?
                }
                Item::Enum(item) if let Some(name) = public_name(&item.ident.to_string()) => {
                    self.enumeration(&name, &item)?
                }
                Item::Macro(item) if item.mac.path.is_ident("named") => {
                    let item = named.parse2(item.mac.tokens)?;
                    if let Some(name) = public_name(&item.ident.to_string()) {
                        self.enumeration(&name, &item)?;
                    }
                }
                Item::Impl(item) if item.trait_.is_none() && described(&item.attrs).is_some() => {
                    if let syn::Type::Path(path) = &*item.self_ty
                        && let Some(name) = public_name(&last_of(&path.path).0)
                    {
                        self.methods(&name, item.items)?;
                    }
                }
                Item::Fn(item)
                    if self.is_c_source
                        && let Some(description) = public(&item.vis, &item.attrs) =>
                {
                    self.free_function(&item.sig, description)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// One of C's own functions belongs to the class that its name begins with. A first parameter of that class is its receiver.
    fn free_function(
        &mut self,
        signature: &syn::Signature,
        description: (String, Vec<String>),
    ) -> Result<()> {
        let mut member = Member::of_function(signature, description);
        let method = &mut member.method;
        let whole = method.name.clone();
        let (prefix, name) = whole.split_once('_').unwrap_or_default();
        let row = CLASSES
            .iter()
            .find(|row| row.c == prefix)
            .ok_or_else(|| format!("{whole} belongs to no class"))?;
        method.name = name.to_owned();
        method.form = Form::Free(whole);
        if let Some(FnArg::Typed(first)) = signature.inputs.first()
            && let syn::Type::Reference(reference) = &*first.ty
            && *method.params[0].1.bare() == Ty::Class(row.name)
        {
            method.params.remove(0);
            method.receiver =
                if reference.mutability.is_some() { Receiver::Mutable } else { Receiver::Shared };
        }
        self.add(row.name, member)
    }

    fn is_by_hand(&self, path: &str) -> bool {
        let own = match self.language {
            Language::C => table::BY_HAND_IN_C,
            Language::Python => table::BY_HAND_IN_PYTHON,
        };
        !self.is_c_source && (has(table::BY_HAND, path) || has(own, path))
    }

    fn class(&mut self, name: &str) -> Option<&mut Class> {
        self.api.classes.iter_mut().find(|class| class.row.name == name)
    }

    /// Notes a public class.
    fn declare(&mut self, name: &str, doc: String) -> Result<()> {
        let is_excused = is_left_out(name) || self.is_by_hand(name);
        match self.class(name) {
            Some(class) => class.doc = doc,
            None if is_excused => {}
            None => return Err(format!("{name} is public, but is not in the table of the bindings").into()),
        }
        Ok(())
    }

    fn add(&mut self, class_name: &str, Member { method, problem }: Member) -> Result<()> {
        let own_name = if let Form::Item(item) = &method.form { item } else { &method.name };
        let path = format!("{class_name}::{own_name}");
        let is_by_hand = self.is_by_hand(class_name) || self.is_by_hand(&path);
        match (self.class(class_name), problem) {
            (None, _) => {}
            _ if is_by_hand || is_left_out(&path) => {}
            (Some(_), Some(problem)) => {
                return Err(format!("{path}: {problem}; list it in the table of the bindings").into());
            }
            (Some(class), None) => class.methods.push(method),
        }
        Ok(())
    }

    fn structure(&mut self, name: &str, item: &syn::ItemStruct) -> Result<()> {
        let Some((doc, _)) = public(&item.vis, &item.attrs) else { return Ok(()) };
        self.declare(name, doc)?;
        for field in &item.fields {
            let (Some(ident), Some(description)) = (&field.ident, public(&field.vis, &field.attrs)) else {
                continue;
            };
            let mut member;
            if name == "Options" {
                member = Member::new(
                    format!("set_{ident}"),
                    description,
                    Form::Setter(ident.to_string()),
                    Receiver::Mutable,
                );
                member.takes("value".into(), &field.ty);
            } else {
                member = Member::new(ident.to_string(), description, Form::Getter, Receiver::Shared);
                member.gives(&field.ty);
            }
            self.add(name, member)?;
        }
        Ok(())
    }

    /// The variants of an enumeration that has fields become functions.
    fn enumeration(&mut self, name: &str, item: &syn::ItemEnum) -> Result<()> {
        let Some((doc, _)) = public(&item.vis, &item.attrs) else { return Ok(()) };
        self.declare(name, doc)?;
        let Some(row) = row_of(name) else { return Ok(()) };
        for variant in &item.variants {
            let Some(description) = described(&variant.attrs) else { continue };
            let ident = variant.ident.to_string();
            if row.storage == Storage::Enum {
                self.class(name).expect("it has a row").variants.push((ident, description.0));
                continue;
            }
            let mut member =
                Member::new(ident.to_snake_case(), description, Form::Item(ident), Receiver::None);
            for (field, name) in variant.fields.iter().zip(["value", "detail"]) {
                member.takes(name.into(), &field.ty);
            }
            member.method.result = Ty::Class(row.name);
            self.add(name, member)?;
        }
        Ok(())
    }

    fn methods(&mut self, name: &str, items: Vec<ImplItem>) -> Result<()> {
        if row_of(name).is_none_or(|row| row.storage == Storage::Enum) {
            return Ok(());
        }
        for item in items {
            match item {
                ImplItem::Fn(item) if let Some(description) = public(&item.vis, &item.attrs) => {
                    self.add(name, Member::of_function(&item.sig, description))?
                }
                // Python has its own constants for types.
                ImplItem::Const(item)
                    if self.language == Language::C
                        && let Some(description) = public(&item.vis, &item.attrs) =>
                {
                    let ident = item.ident.to_string();
                    let mut member =
                        Member::new(ident.to_lowercase(), description, Form::Item(ident), Receiver::None);
                    member.gives(&item.ty);
                    self.add(name, member)?;
                }
                ImplItem::Macro(item) => {
                    for member in operations.parse2(item.mac.tokens)? {
                        self.add(name, member)?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}
