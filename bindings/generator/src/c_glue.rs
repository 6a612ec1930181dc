//! The functions that C calls. The traits in `bindings/c/src/convert.rs` do the work.

use crate::model::{Api, Class, Form, Method, Receiver, Ty};
use crate::table::{Row, Storage};

/// How a result reaches C.
pub(crate) enum Delivery<'a> {
    /// There is none, or the receiver is changed in place.
    Success,
    Returned(&'a Ty),
    /// A pointer is returned, and the size goes through a parameter.
    Bytes,
    /// It goes through a parameter, if there is one.
    Optional(&'a Ty),
    /// The count is returned, and as many as fit go through a parameter.
    List(&'a Ty),
}

/// Whether C has a pointer for it, so that null can stand for none.
pub(crate) fn is_nullable(ty: &Ty) -> bool {
    ty.is_handle() || matches!(ty.bare(), Ty::Str | Ty::Address)
}

impl Method {
    pub(crate) fn changes_handle(&self, row: &Row) -> bool {
        row.storage == Storage::Handle && self.is_modifier(row)
    }

    pub(crate) fn delivery(&self, row: &Row) -> Delivery<'_> {
        match self.result.bare() {
            Ty::Unit => Delivery::Success,
            _ if self.changes_handle(row) => Delivery::Success,
            Ty::Bytes => Delivery::Bytes,
            Ty::Option(inner) if !is_nullable(inner) => Delivery::Optional(inner),
            Ty::List(inner) | Ty::Iterator(inner) => Delivery::List(inner),
            other => Delivery::Returned(other),
        }
    }
}

pub(crate) fn c_name(row: &Row, method: &str) -> String {
    // In C, `free` ends the life of the receiver.
    format!("mirlin_{}_{}", row.c, if method == "free" { "free_module" } else { method })
}

impl Class {
    /// Its methods, and those that stand for its traits.
    pub(crate) fn c_methods(&self) -> Vec<Method> {
        let method = |name: &str, doc: &str, params: Vec<(String, Ty)>, result: Ty| Method {
            name: name.into(),
            doc: doc.into(),
            aliases: Vec::new(),
            form: Form::Function,
            receiver: Receiver::Shared,
            params,
            result,
            can_fail: false,
        };
        let own = Ty::Class(self.row.name);
        let mut methods = self.methods.clone();
        if self.row.has("eq") {
            let other = vec![("other".into(), Ty::Ref(own.clone().into()))];
            methods.push(method("eq", "Whether the two are the same.", other, Ty::Scalar("bool".into())));
        }
        if self.row.has("display") {
            methods.push(method("to_string", "It as text.", Vec::new(), Ty::Str));
        }
        if self.row.has("clone") {
            methods.push(method("clone", "A copy.", Vec::new(), own));
        }
        methods
    }
}

/// The parameters for argument `index`, and the statement that makes it from them.
fn argument(index: usize, name: &str, ty: &Ty) -> (String, String) {
    let c_type = |ty: &Ty| format!("<{} as FromC>::C", ty.argument_type("'static"));
    let a = format!("a{index}");
    let (params, conversion) = match ty.bare() {
        Ty::Bytes => {
            (format!("{a}: *const u8, {a}_size: usize"), format!("FromC::from_c(Pair({a}, {a}_size))"))
        }
        Ty::List(inner) => {
            (format!("{a}: *const {}, {a}_count: usize", c_type(inner)), format!("list({a}, {a}_count)"))
        }
        Ty::Option(inner) if is_nullable(inner) => {
            (format!("{a}: {}", c_type(inner)), format!("nullable({a}.is_null(), {a})"))
        }
        Ty::Option(inner) => (format!("{a}: *const {}", c_type(inner)), format!("optional({a})")),
        id if ty != id && id.row().is_some_and(|row| row.storage != Storage::Handle) => {
            let statement =
                format!("let {a}: &{} = &named({name:?}, FromC::from_c({a}))?;", id.argument_type(""));
            return (format!("{a}: {}", c_type(id)), statement);
        }
        _ => (format!("{a}: {}", c_type(ty)), format!("FromC::from_c({a})")),
    };
    (params, format!("let {a}: {} = named({name:?}, {conversion})?;", ty.argument_type("")))
}

fn function(row: &Row, method: &Method) -> String {
    let arguments = method.params.iter().enumerate().map(|(index, (name, ty))| argument(index, name, ty));
    let (mut params, mut statements): (Vec<_>, Vec<_>) = arguments.unzip();
    let call = method.call(row);
    let c_type = |ty: &Ty| format!("<{} as IntoC>::C", ty.result_type());
    let (result, value) = match method.delivery(row) {
        Delivery::Success => ("bool".to_owned(), call),
        Delivery::Returned(ty) => (c_type(ty), call),
        Delivery::Bytes => {
            params.push("size: *mut usize".into());
            statements.push("let size = named(\"size\", place(size))?;".into());
            ("*mut u8".into(), format!("sized({call}, size)"))
        }
        Delivery::Optional(ty) => {
            params.push(format!("result: *mut {}", c_type(ty)));
            statements.push("let result = named(\"result\", places(result, 1))?;".into());
            ("bool".into(), format!("fill({call}, result)?.0 == 1"))
        }
        Delivery::List(ty) => {
            params.push(format!("results: *mut {}, capacity: usize", c_type(ty)));
            statements.push("let results = named(\"results\", places(results, capacity))?;".into());
            ("isize".into(), format!("fill({call}, results)?"))
        }
    };
    let mut body = format!("{{ {} Ok({value}) }}", statements.join(" "));
    if method.receiver != Receiver::None {
        let name = if row.storage == Storage::OfModule { "Module" } else { row.name };
        let (ty, access) = match (row.storage, method.receiver) {
            (Storage::Id(_), _) => (format!("<api::{name} as FromC>::C"), "with_id"),
            _ if method.changes_handle(row) => (format!("*mut Handle<api::{name}>"), "replacing"),
            (_, Receiver::Mutable) if name == "FunctionBuilder" => {
                (format!("*mut Handle<api::{name}>"), "spoiling")
            }
            (_, Receiver::Mutable) => (format!("*mut Handle<api::{name}>"), "changing"),
            _ => (format!("*const Handle<api::{name}>"), "reading"),
        };
        params.insert(0, format!("this: {ty}"));
        body = format!("{access}::<api::{name}, _>(this, |this| {body})");
    }
    let name = c_name(row, &method.name);
    let params = params.join(", ");
    format!(
        "#[unsafe(no_mangle)]\nunsafe extern \"C\" fn {name}({params}) -> {result} {{\n    guard({name:?}, || unsafe {{ {body} }})\n}}\n"
    )
}

/// The Rust source of the library's functions.
pub fn c_glue(api: &Api) -> String {
    let mut out = String::new();
    for (tag, class) in (1..).zip(&api.classes) {
        let Row { name, c, .. } = class.row;
        match class.row.storage {
            Storage::Id(words) => out += &format!("id!({name}, \"mirlin_{c}\", {words}, {tag});\n"),
            Storage::Handle => {
                out += &format!("handle!({name}, mirlin_{c}_free);\n");
                if class.row.has("clone") {
                    out += &format!("cloned!({name});\n");
                }
            }
            Storage::Enum => {
                let variants: Vec<_> = class.variants.iter().map(|variant| variant.0.as_str()).collect();
                out += &format!("enumeration!({name}, \"mirlin_{c}\", {});\n", variants.join(" "));
            }
            Storage::OfModule => {}
        }
        out.extend(class.c_methods().iter().map(|method| function(class.row, method)));
    }
    out
}
