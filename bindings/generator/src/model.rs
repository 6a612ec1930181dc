//! What is known of the API.

use crate::table::{Row, Storage};
use std::path::PathBuf;

/// A language that is bound.
#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    C,
    Python,
}

/// All that one language gets.
pub struct Api {
    /// In the order of the table.
    pub classes: Vec<Class>,
    pub(crate) files: Vec<PathBuf>,
}

pub struct Class {
    pub(crate) row: &'static Row,
    pub doc: String,
    /// The name and the docs of each, if it is a plain enumeration.
    pub variants: Vec<(String, String)>,
    pub methods: Vec<Method>,
}

#[derive(Clone)]
pub struct Method {
    pub name: String,
    pub doc: String,
    /// The opcodes and keys of the text that it stands for.
    pub aliases: Vec<String>,
    pub(crate) form: Form,
    pub(crate) receiver: Receiver,
    pub(crate) params: Vec<(String, Ty)>,
    pub(crate) result: Ty,
    pub(crate) can_fail: bool,
}

/// What a method is in Rust.
#[derive(Clone, PartialEq)]
pub(crate) enum Form {
    Function,
    /// A function of this name that is in no `impl`.
    Free(String),
    /// A constant or a variant, by its own name.
    Item(String),
    Getter,
    /// Of this field.
    Setter(String),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Receiver {
    None,
    Shared,
    Mutable,
    Owned,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Ty {
    Unit,
    /// A number, `bool`, `Duration`, or one of C's callbacks, by its name in Rust.
    Scalar(String),
    Address,
    Str,
    Bytes,
    Class(&'static str),
    Option(Box<Ty>),
    List(Box<Ty>),
    /// A result that is made into a list.
    Iterator(Box<Ty>),
    Tuple(Vec<Ty>),
    Ref(Box<Ty>),
}

pub(crate) fn row_of(name: &str) -> Option<&'static Row> {
    crate::table::CLASSES.iter().find(|row| row.name == name)
}

impl Row {
    pub fn has(&self, quality: &str) -> bool {
        self.traits.split(' ').any(|own| own == quality)
    }
}

impl Class {
    /// Its name in Rust.
    pub fn name(&self) -> &'static str {
        self.row.name
    }

    /// The name of a method's function in C.
    pub fn c_name(&self, method: &Method) -> String {
        crate::c_glue::c_name(self.row, &method.name)
    }

    /// Its name in Python, and that of a method.
    pub fn python_name(&self, method: &Method) -> (&'static str, String) {
        let name = if method.name == "new" { "__new__" } else { &method.name };
        (self.row.python, crate::python_glue::python_name(name))
    }
}

impl Ty {
    /// Without the references around it.
    pub fn bare(&self) -> &Ty {
        if let Ty::Ref(inner) = self { inner.bare() } else { self }
    }

    pub fn row(&self) -> Option<&'static Row> {
        if let Ty::Class(name) = self.bare() { row_of(name) } else { None }
    }

    pub fn is_handle(&self) -> bool {
        self.row().is_some_and(|row| row.storage == Storage::Handle)
    }

    /// As glue declares an argument. A slice is a vector there, which [`Method::call`] borrows.
    pub fn argument_type(&self, lifetime: &str) -> String {
        let of = |inner: &Ty| inner.argument_type(lifetime);
        match self {
            Ty::Unit => "()".into(),
            Ty::Scalar(name) if name.starts_with(char::is_uppercase) => format!("api::{name}"),
            Ty::Scalar(name) => name.clone(),
            Ty::Address => "*const u8".into(),
            Ty::Str => "String".into(),
            Ty::Bytes => "Vec<u8>".into(),
            Ty::Class(name) => format!("api::{name}"),
            Ty::Option(inner) => format!("Option<{}>", of(inner)),
            Ty::List(inner) | Ty::Iterator(inner) => format!("Vec<{}>", of(inner)),
            Ty::Tuple(parts) => format!("({})", parts.iter().map(of).collect::<Vec<_>>().join(", ")),
            Ty::Ref(inner) => match &**inner {
                Ty::Str => format!("&{lifetime} str"),
                Ty::Bytes => format!("&{lifetime} [u8]"),
                Ty::List(_) => of(inner),
                _ => format!("&{lifetime} {}", of(inner)),
            },
        }
    }

    /// As a result is once [`Ty::owned`] has been applied.
    pub fn result_type(&self) -> String {
        match self.bare() {
            Ty::Address => "Address".into(),
            Ty::Bytes => "Bytes".into(),
            Ty::Option(inner) => format!("Option<{}>", inner.result_type()),
            Ty::List(inner) | Ty::Iterator(inner) => format!("Vec<{}>", inner.result_type()),
            Ty::Tuple(parts) => {
                format!("({})", parts.iter().map(Ty::result_type).collect::<Vec<_>>().join(", "))
            }
            other => other.argument_type(""),
        }
    }

    /// An expression for a copy of `value` that borrows nothing.
    fn owned(&self, value: &str) -> String {
        match self {
            Ty::Ref(inner) => inner.owned(&format!("{value}.to_owned()")),
            Ty::Address => format!("Address({value}.expose_provenance())"),
            Ty::Bytes => format!("Bytes({value})"),
            Ty::Option(inner) => format!("{value}.map(|item| {})", inner.owned("item")),
            Ty::List(inner) => Ty::Iterator(inner.clone()).owned(&format!("{value}.into_iter()")),
            Ty::Iterator(inner) => format!("{value}.map(|item| {}).collect::<Vec<_>>()", inner.owned("item")),
            Ty::Tuple(parts) => {
                let parts = parts.iter().enumerate().map(|(index, part)| part.owned(&format!("all.{index}")));
                format!("{{ let all = {value}; ({}) }}", parts.collect::<Vec<_>>().join(", "))
            }
            _ => value.to_owned(),
        }
    }
}

impl Method {
    pub fn param_names(&self) -> impl Iterator<Item = &str> {
        self.params.iter().map(|(name, _)| name.as_str())
    }

    /// Whether it gives its receiver back with a change.
    pub(crate) fn is_modifier(&self, row: &Row) -> bool {
        self.receiver == Receiver::Owned && self.result == Ty::Class(row.name)
    }

    /// The Rust that calls it on `this`, with the arguments `a0`, `a1` and so on.
    pub(crate) fn call(&self, row: &Row) -> String {
        let argument = |(index, (_, ty)): (usize, &(String, Ty))| match ty {
            Ty::Ref(inner) if matches!(**inner, Ty::List(_)) => format!("&a{index}"),
            _ => format!("a{index}"),
        };
        let arguments = self.params.iter().enumerate().map(argument).collect::<Vec<_>>().join(", ");
        let name = &self.name;
        let path = format!("api::{}", row.name);
        let call = match (&self.form, self.receiver) {
            (Form::Item(item), _) if self.params.is_empty() => format!("{path}::{item}"),
            (Form::Item(item), _) => format!("{path}::{item}({arguments})"),
            (Form::Free(function), Receiver::None) => format!("api::{function}({arguments})"),
            (Form::Free(function), _) => format!("api::{function}(this, {arguments})"),
            (Form::Getter, _) => format!("this.{name}.clone()"),
            (Form::Setter(field), _) => format!("this.{field} = a0"),
            (Form::Function, Receiver::None) => format!("{path}::{name}({arguments})"),
            _ if row.storage == Storage::OfModule => format!("this.debug_info().{name}({arguments})"),
            _ => format!("this.{name}({arguments})"),
        };
        self.result.owned(&if self.can_fail { call + "?" } else { call })
    }
}
