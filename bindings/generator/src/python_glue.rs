//! The classes and methods that Python calls. The traits in `bindings/python/src/convert.rs` do the work.

use crate::docs::{paragraphs, wrapped};
use crate::model::{Api, Class, Form, Language, Method, Receiver, Ty};
use crate::table::{Row, Storage};

const KEYWORDS: [&str; 7] = ["class", "and", "or", "not", "from", "global", "pass"];

pub(crate) fn python_name(name: &str) -> String {
    if KEYWORDS.contains(&name) { format!("{name}_") } else { name.to_owned() }
}

/// What a method is in Python.
#[derive(PartialEq)]
pub(crate) enum Style {
    Constructor,
    Static,
    Property,
    /// It changes its receiver, and returns that.
    Chained,
    Plain,
}

impl Method {
    pub(crate) fn style(&self, row: &Row) -> Style {
        let only_reads = self.receiver != Receiver::Mutable && !self.is_modifier(row);
        match self.receiver {
            Receiver::None if self.name == "new" => Style::Constructor,
            Receiver::None => Style::Static,
            _ if only_reads && self.params.is_empty() && !self.can_fail => Style::Property,
            // A copy for each piece would take quadratic time.
            _ if row.name == "Data" && self.is_modifier(row) => Style::Chained,
            _ => Style::Plain,
        }
    }

    /// For each parameter: its default in Rust, if it and all the later ones have one.
    pub(crate) fn defaults(&self) -> Vec<Option<&'static str>> {
        let default = |ty: &Ty| match ty.bare() {
            Ty::Option(_) => Some("None"),
            Ty::Class("Linkage") => Some("Linkage::External"),
            Ty::Class("Format") => Some("Format::Object"),
            Ty::Class("Access") if self.form == Form::Function => Some("AccessArgument::NATURAL"),
            _ => None,
        };
        let required =
            self.params.iter().rposition(|(_, ty)| default(ty).is_none()).map_or(0, |last| last + 1);
        self.params
            .iter()
            .enumerate()
            .map(|(index, (_, ty))| if index < required { None } else { default(ty) })
            .collect()
    }
}

/// The type in which PyO3 takes an argument.
fn extracted(ty: &Ty) -> String {
    match ty.bare() {
        Ty::Str => "PyBackedStr".into(),
        Ty::Bytes => "PyBackedBytes".into(),
        Ty::Class("OptLevel") => "u8".into(),
        Ty::Class("Access") => "AccessArgument".into(),
        Ty::Class("Signature") => "SignatureArgument".into(),
        Ty::Class("Operand") => "Bound<'py, PyAny>".into(),
        Ty::Option(inner) => format!("Option<{}>", extracted(inner)),
        Ty::List(inner) => format!("Vec<{}>", extracted(inner)),
        Ty::Tuple(parts) => format!("({})", parts.iter().map(extracted).collect::<Vec<_>>().join(", ")),
        other => match other.row() {
            Some(row) if row.storage == Storage::Enum => row.python.into(),
            Some(row) => format!("PyRef<'py, {}>", row.python),
            None => other.argument_type(""),
        },
    }
}

fn doc_attribute(doc: &str, row: &Row) -> String {
    format!("#[doc = {:?}]\n", wrapped(&paragraphs(doc, row, Language::Python), 100).join("\n"))
}

fn method(row: &Row, method: &Method) -> String {
    let style = method.style(row);
    let mut params = vec![match method.receiver {
        Receiver::None => "py: Python<'py>".to_owned(),
        _ => "slf: &Bound<'py, Self>".to_owned(),
    }];
    let mut body = match method.receiver {
        Receiver::None => "let cx = &mut Context::new(py);".to_owned(),
        _ => "let cx = &mut Self::context(slf)?;".to_owned(),
    };
    let mut signature = Vec::new();
    for (index, ((name, ty), default)) in method.params.iter().zip(method.defaults()).enumerate() {
        let name = python_name(name);
        params.push(format!("{name}: {}", extracted(ty)));
        body += &match ty {
            Ty::Ref(inner) if **inner == Ty::Class("Signature") => {
                format!(" let a{index} = &argument(&{name}, cx)?;")
            }
            _ => format!(" let a{index}: {} = argument(&{name}, cx)?;", ty.argument_type("")),
        };
        signature.push(default.map_or(name.clone(), |default| format!("{name} = {default}")));
    }
    let call = method.call(row);
    let work = match method.receiver {
        Receiver::None => format!("contained(py, || Ok({call}))?"),
        Receiver::Shared => format!("Self::reading(slf, |this| Ok({call}))?"),
        Receiver::Mutable => format!("Self::changing(slf, |this| unsafe {{ Ok({call}) }})?"),
        Receiver::Owned if style == Style::Chained => format!("Self::extended(slf, |this| {call})?"),
        Receiver::Owned => format!("Self::reading(slf, |this| {{ let this = this.clone(); Ok({call}) }})?"),
    };
    let (result, end) = match style {
        Style::Chained => ("Bound<'py, Self>".to_owned(), format!("Ok({work})")),
        _ => (
            format!("<{} as IntoPython>::Python", method.result.result_type()),
            format!("{work}.into_python(cx)"),
        ),
    };
    let name = python_name(&method.name);
    let signature = signature.join(", ");
    let attributes = match style {
        Style::Constructor => format!("#[new] #[pyo3(signature = ({signature}))]"),
        Style::Property => format!("#[getter({name})]"),
        Style::Static => format!("#[staticmethod] #[pyo3(name = {name:?}, signature = ({signature}))]"),
        Style::Chained | Style::Plain => format!("#[pyo3(name = {name:?}, signature = ({signature}))]"),
    };
    let doc = doc_attribute(&method.doc, row);
    format!(
        "{doc}{attributes}\nfn bound_{name}<'py>({}) -> PyResult<{result}> {{\n    {body} {end}\n}}\n",
        params.join(", ")
    )
}

fn enumeration(class: &Class) -> String {
    let variants: Vec<_> = class.variants.iter().map(|variant| variant.0.as_str()).collect();
    format!(
        "enumeration! {{ {}{}: {} }}\n",
        doc_attribute(&class.doc, class.row),
        class.row.name,
        variants.join(", ")
    )
}

/// The function that gives one keyword argument to the options.
fn option_setter(class: &Class) -> String {
    let arm = |method: &Method| {
        let ty = extracted(&method.params[0].1);
        let name = method.name.trim_start_matches("set_");
        format!(
            "{name:?} => this.{name} = argument(&value.extract::<{ty}>()?, &mut Context::new(value.py()))?,\n"
        )
    };
    format!(
        "pub fn set_option<'py>(this: &mut api::Options, name: &str, value: &Bound<'py, PyAny>) -> PyResult<bool> {{\n\
         match name {{\n{}_ => return Ok(false),\n}}\nOk(true)\n}}\n",
        class.methods.iter().map(arm).collect::<String>()
    )
}

/// The Rust source of the extension's classes.
pub fn python_glue(api: &Api) -> String {
    let mut out = String::new();
    let mut made = Vec::new();
    for class in &api.classes {
        let row = class.row;
        let Row { name, python, .. } = row;
        if !row.has("custom") {
            made.push(format!("module.add_class::<{python}>()?;\n"));
            out += &match row.storage {
                Storage::Enum => enumeration(class),
                _ => {
                    let copies =
                        if row.storage != Storage::Handle && !row.has("clone") { "clone" } else { "" };
                    format!(
                        "class! {{ {}{python}({name}): {} {copies} }}\n",
                        doc_attribute(&class.doc, row),
                        row.traits
                    )
                }
            };
        }
        if *name == "Options" {
            out += &option_setter(class);
        } else if !class.methods.is_empty() {
            let methods: String = class.methods.iter().map(|own| method(row, own)).collect();
            out += &format!("#[pymethods]\nimpl {python} {{\n{methods}}}\n");
        }
    }
    out + &format!(
        "pub fn add_classes(module: &Bound<'_, PyModule>) -> PyResult<()> {{\n{}Ok(())\n}}\n",
        made.concat()
    )
}
