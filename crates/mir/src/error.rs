//! The one error type, and positions in source text.

use crate::operand::named;
use crate::{Function, Inst, SymbolTable, Trap};
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The result of anything that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, and where: a place in a file, or a pass, function and instruction.
#[derive(Clone)]
pub struct Error(Box<Details>);

named! {
    /// The class of an [`Error`], for a program to act on. The message has the details.
    #[non_exhaustive]
    ErrorKind {
        /// Text or an object cannot be read.
        Parse "parse",
        /// A function, an option or a call breaks a rule. The caller has made a mistake.
        Invalid "invalid",
        /// The input is well formed, but asks for something that mirlin or the target cannot do.
        Unsupported "unsupported",
        /// The input is past a limit of size or nesting.
        Limit "limit",
        /// A name is not defined, is defined twice, or is still in use.
        Symbol "symbol",
        /// The program that was being run has stopped, by a trap or by undefined behaviour.
        Run "run",
        /// The system has refused memory or a file, or the linker has failed.
        System "system",
        /// mirlin is at fault.
        Bug "bug",
    }
}

#[derive(Clone, Default)]
struct Details {
    kind: Option<ErrorKind>,
    message: String,
    place: Option<Place>,
    pass: Option<&'static str>,
    function: Option<String>,
    inst: Option<Inst>,
    inst_text: Option<String>,
    function_text: Option<String>,
    trap: Option<Trap>,
    /// A second place that has a part in the fault.
    note: Option<Error>,
}

#[derive(Clone)]
struct Place {
    file: String,
    /// None if the file is not text.
    line_and_column: Option<(usize, usize)>,
    excerpt: String,
    /// The number of characters of the excerpt that come before the fault.
    caret: usize,
}

impl Error {
    /// An error that has only a message. Its kind is [`ErrorKind::Invalid`].
    #[cold]
    pub fn new(message: impl Into<String>) -> Error {
        Error(Box::new(Details { message: message.into(), ..Details::default() }))
    }

    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind.unwrap_or(ErrorKind::Invalid)
    }

    /// The cause, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The line and column in the input text, both counted from 1. An error in bitcode has none.
    pub fn line_and_column(&self) -> Option<(usize, usize)> {
        self.0.place.as_ref()?.line_and_column
    }

    /// The pass that failed.
    pub fn pass(&self) -> Option<&str> {
        self.0.pass
    }

    /// The name of the function at fault.
    pub fn function(&self) -> Option<&str> {
        self.0.function.as_deref()
    }

    /// The instruction at fault, as MIR text.
    pub fn instruction(&self) -> Option<&str> {
        self.0.inst_text.as_deref()
    }

    /// The whole of a function that `Module::define_function` has refused, as MIR text.
    pub fn function_text(&self) -> Option<&str> {
        self.0.function_text.as_deref()
    }

    /// The trap that stopped the interpreter, if it has a code.
    pub fn trap(&self) -> Option<Trap> {
        self.0.trap
    }

    /// Gives the error a kind, unless it has one. So the code that is nearest to the fault decides.
    #[doc(hidden)]
    #[cold]
    pub fn or_kind(mut self, kind: ErrorKind) -> Error {
        self.0.kind.get_or_insert(kind);
        self
    }

    #[doc(hidden)]
    pub fn with_function_text(mut self, text: String) -> Error {
        self.0.function_text = Some(text);
        self
    }

    /// Makes this the error for `trap`, if there is one.
    #[doc(hidden)]
    pub fn with_trap(mut self, trap: Option<Trap>) -> Error {
        self.0.trap = trap;
        self
    }

    /// An error about one instruction. [`Function::explain`] turns the id into text.
    #[doc(hidden)]
    #[cold]
    pub fn at(inst: Inst, message: impl Into<String>) -> Error {
        Error::new(message).or_at(inst)
    }

    #[doc(hidden)]
    pub fn or_at(mut self, inst: Inst) -> Error {
        self.0.inst.get_or_insert(inst);
        self
    }

    #[doc(hidden)]
    pub fn inst(&self) -> Option<Inst> {
        self.0.inst
    }

    #[doc(hidden)]
    pub fn with_note(mut self, note: Error) -> Error {
        self.0.note = Some(note);
        self
    }

    /// Runs `work`. If a bug of ours makes it panic, that is an error, and what it was changing is unfit for use.
    #[doc(hidden)]
    #[inline]
    pub fn contain<T>(pass: &'static str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
            let text =
                panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(Error::bug(format!("this is a bug in mirlin: {}", text.unwrap_or("a panic"))).in_pass(pass))
        })
    }

    #[doc(hidden)]
    pub fn in_function(mut self, name: &str) -> Error {
        self.0.function.get_or_insert_with(|| name.to_owned());
        self
    }

    #[doc(hidden)]
    pub fn in_pass(mut self, pass: &'static str) -> Error {
        self.0.pass = Some(pass);
        self
    }
}

macro_rules! constructors {
    ($($name:ident $kind:ident,)*) => {
        #[doc(hidden)]
        impl Error {$(
            #[cold]
            pub fn $name(message: impl Into<String>) -> Error {
                Error::new(message).or_kind(ErrorKind::$kind)
            }
        )*}
    };
}

constructors! { unreadable Parse, unsupported Unsupported, limit Limit, symbol Symbol, system System, bug Bug, }

impl Function {
    /// Adds this function's name, and the text of the instruction at fault, to an error.
    #[cold]
    pub fn explain(&self, mut error: Error, symbols: &SymbolTable) -> Error {
        if error.0.function.is_none() {
            error.0.function = Some(symbols[self.symbol].name.clone());
            let text = |inst: Inst| crate::text::inst_to_string(self, symbols, inst);
            error.0.inst_text = error.0.inst.map(text);
            if let Some(note) = &mut error.0.note {
                note.0.inst_text = note.0.inst.map(text);
            }
        }
        error
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let details = &self.0;
        match &details.place {
            Some(Place { file, line_and_column: Some((line, column)), .. }) => {
                write!(f, "{file}:{line}:{column}: ")?
            }
            Some(Place { file, .. }) => write!(f, "{file}: ")?,
            None => {}
        }
        if let Some(pass) = details.pass {
            write!(f, "{pass}: ")?;
        }
        if let Some(function) = &details.function {
            write!(f, "in function '{function}': ")?;
        }
        f.write_str(&details.message)?;
        match (&details.place, &details.inst_text) {
            (Some(Place { line_and_column: None, excerpt, .. }), _) if excerpt.is_empty() => {}
            (Some(place), _) => write!(f, "\n  {}\n  {}^", place.excerpt, " ".repeat(place.caret))?,
            (None, Some(text)) => write!(f, "\n  {text}")?,
            (None, None) => {}
        }
        details.note.as_ref().map_or(Ok(()), |note| write!(f, "\nnote: {note}"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// Input text with the name of its file.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub name: &'a str,
    pub text: &'a str,
    /// The file, if it is not text. Then `text` is a part of it that has been spelled out, whose lines mean nothing to the user.
    pub binary: Option<&'a [u8]>,
}

impl<'a> Source<'a> {
    /// Drops a leading byte-order mark.
    pub fn new(name: &'a str, text: &'a str) -> Source<'a> {
        Source { name, text: text.strip_prefix('\u{feff}').unwrap_or(text), binary: None }
    }

    pub fn binary(name: &'a str, bytes: &'a [u8]) -> Source<'a> {
        Source { name, text: "", binary: Some(bytes) }
    }

    /// For an error that has a file, but no part of it to show.
    pub fn without_text(self) -> Source<'a> {
        Source { text: "", ..self }
    }

    #[cold]
    pub fn not_text(name: &str, bytes: &[u8], error: std::str::Utf8Error) -> Error {
        let source = Source { name, text: &String::from_utf8_lossy(bytes), binary: None };
        source.error(error.valid_up_to(), "the input is not text in UTF-8")
    }

    /// An error at a byte offset.
    #[cold]
    pub fn error(&self, offset: usize, message: impl Into<String>) -> Error {
        self.locate(offset, Error::new(message))
    }

    /// Gives an error, and its note, the places of their instructions.
    #[cold]
    pub fn locate_insts(&self, mut error: Error, offset_of: &dyn Fn(Inst) -> usize) -> Error {
        error.0.note = error.0.note.take().map(|note| self.locate_insts(note, offset_of));
        error.0.inst.into_iter().fold(error, |error, inst| self.locate(offset_of(inst), error))
    }

    /// Gives an error the place at a byte offset, unless it has one.
    #[cold]
    pub fn locate(&self, offset: usize, mut error: Error) -> Error {
        /// Lines of data can be megabytes long; show this many characters on each side.
        const CONTEXT: usize = 100;
        let (before, after) = self.text.split_at(self.text.floor_char_boundary(offset));
        let lead = before.rsplit('\n').next().unwrap_or(before);
        let column = lead.chars().count();
        let rest = after.lines().next().unwrap_or(after).trim_end();
        let shown = lead.chars().skip(column.saturating_sub(CONTEXT)).chain(rest.chars().take(CONTEXT));
        let line = before.bytes().filter(|&byte| byte == b'\n').count();
        error.0.place.get_or_insert(Place {
            file: self.name.to_owned(),
            line_and_column: self.binary.is_none().then_some((line + 1, column + 1)),
            excerpt: shown.map(|c| if c.is_control() { ' ' } else { c }).collect(),
            caret: column.min(CONTEXT),
        });
        error.or_kind(ErrorKind::Parse)
    }
}
