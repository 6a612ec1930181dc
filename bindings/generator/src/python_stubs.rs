//! `mirlin/_core.pyi`, as ruff formats it. What is written by hand there stays.

use crate::docs::{paragraphs, wrapped};
use crate::model::{Api, Class, Language, Method, Ty};
use crate::python_glue::{Style, python_name};
use crate::table::{Row, Storage};
use heck::ToShoutySnakeCase;

const WIDTH: usize = 120;
const REST_OF_CLASS: &str = "    # The rest of this class is generated.\n";
const REST_OF_FILE: &str = "# The rest of this file is generated.\n";

/// A method may have the name of a built-in type, so those are spelled in full.
fn annotation(ty: &Ty, is_argument: bool) -> String {
    let of = |inner: &Ty| annotation(inner, is_argument);
    match ty.bare() {
        Ty::Unit => "None".into(),
        Ty::Scalar(name) if name == "bool" => "bool".into(),
        Ty::Scalar(name) if matches!(name.as_str(), "f32" | "f64" | "Duration") => "builtins.float".into(),
        Ty::Scalar(_) | Ty::Address | Ty::Class("OptLevel") => "builtins.int".into(),
        Ty::Str => "str".into(),
        Ty::Bytes if is_argument => "builtins.bytes | bytearray".into(),
        Ty::Bytes => "builtins.bytes".into(),
        Ty::Class("Operand") if is_argument => "_OperandLike".into(),
        Ty::Option(inner) => format!("{} | None", of(inner)),
        Ty::List(inner) if is_argument => format!("Sequence[{}]", of(inner)),
        Ty::List(inner) | Ty::Iterator(inner) => format!("list[{}]", of(inner)),
        Ty::Tuple(parts) => format!("tuple[{}]", parts.iter().map(of).collect::<Vec<_>>().join(", ")),
        class => class.row().expect("nothing else is left").python.into(),
    }
}

fn docstring(doc: &str, row: &Row, indent: &str) -> String {
    let lines = wrapped(&paragraphs(doc, row, Language::Python), WIDTH - indent.len() - 6);
    let indented = |line: &String| if line.is_empty() { String::new() } else { format!("{indent}{line}") };
    match &lines[..] {
        [only] if only.is_empty() => String::new(),
        [only] => format!("{indent}\"\"\"{only}\"\"\"\n"),
        _ => {
            let rest: Vec<_> = lines[1..].iter().map(indented).collect();
            format!("{indent}\"\"\"{}\n{}\n{indent}\"\"\"\n", lines[0], rest.join("\n"))
        }
    }
}

fn method(row: &Row, method: &Method) -> String {
    let (decorator, name, first) = match method.style(row) {
        Style::Constructor => ("", "__new__".to_owned(), Some("cls")),
        Style::Static => ("    @staticmethod\n", python_name(&method.name), None),
        Style::Property => ("    @property\n", python_name(&method.name), Some("self")),
        Style::Chained | Style::Plain => ("", python_name(&method.name), Some("self")),
    };
    let mut params: Vec<_> = first.map(String::from).into_iter().collect();
    for ((name, ty), default) in method.params.iter().zip(method.defaults()) {
        let default = default.map_or("", |default| if default == "None" { " = None" } else { " = ..." });
        params.push(format!("{}: {}{default}", python_name(name), annotation(ty, true)));
    }
    let result = if name == "__new__" { "Self".into() } else { annotation(&method.result, false) };
    let mut line = format!("    def {name}({}) -> {result}:", params.join(", "));
    if line.len() > WIDTH {
        line = format!("    def {name}(\n        {},\n    ) -> {result}:", params.join(",\n        "));
    }
    format!("{decorator}{line}\n{}", docstring(&method.doc, row, "        "))
}

fn members(class: &Class) -> String {
    let row = class.row;
    let variant = |(name, doc): &(String, String)| {
        format!(
            "    {}: ClassVar[{}]\n{}",
            name.to_shouty_snake_case(),
            row.python,
            docstring(doc, row, "    ")
        )
    };
    let option = |method: &Method| {
        let name = method.name.trim_start_matches("set_");
        format!(
            "    {name}: {}\n{}",
            annotation(&method.params[0].1, true),
            docstring(&method.doc, row, "    ")
        )
    };
    match row.storage {
        Storage::Enum => class.variants.iter().map(variant).collect(),
        _ if row.name == "Options" => class.methods.iter().map(option).collect(),
        _ => class.methods.iter().map(|own| method(row, own)).collect(),
    }
}

/// The stubs, with the generated parts of `old` made anew.
pub fn python_stubs(api: &Api, old: &str) -> String {
    let by_hand = old.split(REST_OF_FILE).next().unwrap_or(old);
    let mut out = String::new();
    let mut extended = Vec::new();
    let mut class_name = "";
    let mut is_generated = false;
    for line in by_hand.split_inclusive('\n') {
        if is_generated && line.starts_with([' ', '\n']) {
            continue;
        }
        if std::mem::take(&mut is_generated) {
            out.push('\n');
        }
        out.push_str(line);
        if let Some(header) = line.strip_prefix("class ") {
            class_name = header.split([':', '(']).next().unwrap_or(header).trim_start_matches('_');
        } else if line == REST_OF_CLASS {
            out.extend(api.classes.iter().filter(|class| class.row.python == class_name).map(members));
            extended.push(class_name);
            is_generated = true;
        }
    }
    out += if is_generated { "\n" } else { "" };
    out += REST_OF_FILE;
    for class in
        api.classes.iter().filter(|class| !class.row.has("custom") && !extended.contains(&class.row.python))
    {
        let members = members(class);
        let gap = if members.is_empty() { "" } else { "\n" };
        out += &format!(
            "\n@final\nclass {}:\n{}{gap}{members}",
            class.row.python,
            docstring(&class.doc, class.row, "    ")
        );
    }
    out
}
