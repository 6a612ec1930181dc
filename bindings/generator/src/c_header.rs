//! `include/mirlin-c.h`.

use crate::c_glue::{Delivery, c_name, is_nullable};
use crate::docs::{paragraphs, wrapped};
use crate::model::{Api, Class, Language, Method, Receiver, Ty};
use crate::table::{Row, Storage, TUPLES};
use heck::ToShoutySnakeCase;
use std::collections::BTreeMap;

const WIDTH: usize = 120;
/// What is written by hand. The markers show where the rest goes.
const TEMPLATE: &str = include_str!("../../c/header.h.in");
const KEYWORDS: [&str; 4] = ["default", "new", "register", "class"];

pub(crate) fn variant_name(row: &Row, variant: &str) -> String {
    format!("MIRLIN_{}_{}", row.c.to_uppercase(), variant.to_shouty_snake_case())
}

fn comment(paragraphs: &[String], indent: &str) -> String {
    let lines = wrapped(paragraphs, WIDTH - indent.len() - 6);
    let mut out = format!("{indent}/* {}", lines[0]);
    for line in &lines[1..] {
        out += format!("\n{indent} * {line}").trim_end();
    }
    out + " */\n"
}

fn declaration(ty: &str, name: &str) -> String {
    let suffix = if KEYWORDS.contains(&name) { "_" } else { "" };
    format!("{ty}{}{name}{suffix}", if ty.ends_with('*') { "" } else { " " })
}

fn pointer_to_const(ty: &str) -> String {
    if ty.ends_with('*') { format!("{ty}const *") } else { format!("const {ty} *") }
}

#[derive(Default)]
struct Header {
    /// The definition of each tuple that is used, by its name.
    tuples: BTreeMap<&'static str, String>,
}

impl Header {
    /// What the caller `owns`, it frees.
    fn c_type(&mut self, ty: &Ty, owns: bool) -> String {
        let qualifier = if owns { "" } else { "const " };
        match ty.bare() {
            Ty::Scalar(name) => match name.as_str() {
                "bool" => "bool".into(),
                "usize" => "size_t".into(),
                "i128" => "int64_t".into(),
                "f32" => "float".into(),
                "f64" | "Duration" => "double".into(),
                "Context" => "void *".into(),
                "Resolver" => "mirlin_resolver".into(),
                "LazyHandler" => "mirlin_lazy_handler".into(),
                _ => format!("{}int{}_t", if name.starts_with('u') { "u" } else { "" }, &name[1..]),
            },
            Ty::Address => "const void *".into(),
            Ty::Str => format!("{qualifier}char *"),
            Ty::Bytes => "mirlin_bytes".into(),
            Ty::Option(inner) => self.c_type(inner, owns),
            Ty::Tuple(parts) => self.tuple(parts, owns),
            class => {
                let name = class.row().expect("no other type is in a list or a tuple").c;
                if class.is_handle() {
                    format!("{qualifier}mirlin_{name} *")
                } else {
                    format!("mirlin_{name}")
                }
            }
        }
    }

    fn tuple(&mut self, parts: &[Ty], owns: bool) -> String {
        let word = |part: &Ty| match part.bare() {
            Ty::Scalar(name) => name.clone(),
            other => other.row().map_or("str", |row| row.name).to_owned(),
        };
        let key = parts.iter().map(word).collect::<Vec<_>>().join(" ");
        let &(_, name, fields) = TUPLES
            .iter()
            .find(|row| row.0 == key)
            .unwrap_or_else(|| panic!("the table has no tuple '{key}'"));
        let field = |(part, field): (&Ty, &&str)| declaration(&self.c_type(part, owns), field) + "; ";
        let fields: String = parts.iter().zip(fields).map(field).collect();
        self.tuples.insert(name, format!("typedef struct mirlin_{name} {{ {fields}}} mirlin_{name};\n"));
        format!("mirlin_{name}")
    }

    fn parameters(&mut self, name: &str, ty: &Ty) -> Vec<String> {
        let counted = |pointer: String, suffix: &str| {
            vec![declaration(&pointer, name), format!("size_t {name}_{suffix}")]
        };
        match ty.bare() {
            Ty::Bytes => counted("const void *".into(), "size"),
            Ty::List(inner) => counted(pointer_to_const(&self.c_type(inner, false)), "count"),
            Ty::Option(inner) if !is_nullable(inner) => {
                vec![declaration(&pointer_to_const(&self.c_type(inner, false)), name)]
            }
            _ => vec![declaration(&self.c_type(ty, false), name)],
        }
    }

    fn function(&mut self, row: &Row, method: &Method) -> String {
        let mut params = Vec::new();
        if method.receiver != Receiver::None {
            let is_changed = method.receiver == Receiver::Mutable || method.changes_handle(row);
            params.push(match row.storage {
                Storage::OfModule => "mirlin_module *self".into(),
                _ => declaration(&self.c_type(&Ty::Class(row.name), is_changed), "self"),
            });
        }
        for (name, ty) in &method.params {
            params.extend(self.parameters(name, ty));
        }
        let delivery = method.delivery(row);
        let result = match delivery {
            Delivery::Success => "bool".to_owned(),
            Delivery::Returned(ty) => self.c_type(ty, true),
            Delivery::Bytes => {
                params.push("size_t *size".into());
                "uint8_t *".into()
            }
            Delivery::Optional(ty) => {
                params.push(declaration(&self.c_type(ty, true), "*result"));
                "bool".into()
            }
            Delivery::List(ty) => {
                params.extend([declaration(&self.c_type(ty, true), "*results"), "size_t capacity".into()]);
                "ptrdiff_t".into()
            }
        };
        let mut text = paragraphs(&method.doc, row, Language::C);
        text.push(ownership(row, method, &delivery));
        let start = declaration(&result, &c_name(row, &method.name));
        let line = format!("{start}({});", if params.is_empty() { "void".into() } else { params.join(", ") });
        let prototype = match line.len() {
            ..=WIDTH => line,
            _ => format!("{start}(\n    {});", params.join(",\n    ")),
        };
        format!("\n{}{prototype}\n", comment(&text, ""))
    }
}

/// The function that frees a value of this type, if one must.
fn freer(ty: &Ty) -> Option<String> {
    match ty.bare() {
        Ty::Str | Ty::Bytes => Some("mirlin_free".into()),
        Ty::Option(inner) => freer(inner),
        Ty::Tuple(parts) => parts.iter().find_map(freer),
        other => other.row().filter(|_| other.is_handle()).map(|row| format!("mirlin_{}_free", row.c)),
    }
}

fn ownership(row: &Row, method: &Method, delivery: &Delivery<'_>) -> String {
    let outcome = match delivery {
        Delivery::Success if method.changes_handle(row) => "changes `self` in place".to_owned(),
        Delivery::List(ty) if let Some(freer) = freer(ty) => format!("free each result with {freer}"),
        _ if let Some(freer) = freer(&method.result) => format!("free the result with {freer}"),
        _ => "nothing to free".to_owned(),
    };
    let keeps = method.params.iter().any(|(_, ty)| *ty == Ty::Scalar("Context".into()));
    format!(
        "Ownership: {}; {outcome}.",
        if keeps { "keeps the callback and its context" } else { "only borrows" }
    )
}

fn type_definition(class: &Class) -> String {
    let name = format!("mirlin_{}", class.row.c);
    let definition = match class.row.storage {
        Storage::OfModule => return String::new(),
        Storage::Id(words) => format!("typedef struct {name} {{ uint64_t opaque[{words}]; }} {name};\n"),
        Storage::Handle => format!("typedef struct {name} {name};\n"),
        Storage::Enum => {
            let variant = |(variant, doc): &(String, String)| {
                let text = paragraphs(doc, class.row, Language::C);
                let comment = if text.is_empty() { String::new() } else { comment(&text, "    ") };
                format!("{comment}    {},\n", variant_name(class.row, variant))
            };
            format!(
                "typedef enum {name} {{\n{}}} {name};\n",
                class.variants.iter().map(variant).collect::<String>()
            )
        }
    };
    format!("\n{}{definition}", comment(&paragraphs(&class.doc, class.row, Language::C), ""))
}

/// The whole header.
pub fn c_header(api: &Api) -> String {
    let mut header = Header::default();
    let mut functions = String::new();
    for class in api.classes.iter().filter(|class| class.row.storage != Storage::Enum) {
        let Row { c, .. } = class.row;
        functions += &format!("\n/* ---- mirlin_{c} ---- */\n");
        functions.extend(class.c_methods().iter().map(|method| header.function(class.row, method)));
        if class.row.storage == Storage::Handle {
            functions += &format!(
                "\n/* Ownership: takes `self`, which may be NULL. */\nvoid mirlin_{c}_free(mirlin_{c} *self);\n"
            );
        }
    }
    let types: String = api.classes.iter().map(type_definition).collect();
    let tuples: String = header.tuples.into_values().collect();
    TEMPLATE
        .replace("@TYPES@\n", &format!("{}\n{tuples}", types.trim_start()))
        .replace("@FUNCTIONS@\n", functions.trim_start())
}
