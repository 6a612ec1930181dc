//! A page that shows functions after every pass. This file writes them out as text; `view.html` does the rest.

use mirlin_mir::{EntityRef, Function, SymbolTable, text};
use std::fmt::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const PAGE: &str = include_str!("view.html");

/// A record of functions after every pass, which displays as one self-contained HTML page.
///
/// Clones share the record. Give one to a [`Compiler`](crate::Compiler) or a [`Jit`](crate::Jit) in
/// [`Options::view_passes`](crate::Options::view_passes). If a pass fails, the record has the passes before it.
///
/// ```
/// use mirlin::{Compiler, Format, Options, PassView, Text};
///
/// let (view, mut options) = (PassView::new(), Options::default());
/// options.view_passes = Some(view.clone());
/// let text = Text::llvm_ir("f.ll", "define i32 @f(i32 %x) { ret i32 %x }");
/// Compiler::new(options)?.compile_text(&text, Format::Object)?;
/// assert!(view.to_string().contains("regalloc"));
/// # Ok::<(), mirlin::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct PassView(Arc<Mutex<String>>);

impl PassView {
    /// An empty record.
    pub fn new() -> PassView {
        PassView::default()
    }

    fn functions(&self) -> MutexGuard<'_, String> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn add(&self, name: &str, columns: &Columns) {
        let _ =
            writeln!(self.functions(), "<template title=\"{}\">{}</template>", Escaped(name), columns.html);
    }
}

impl fmt::Display for PassView {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{PAGE}{}", self.functions())
    }
}

impl fmt::Debug for PassView {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PassView").finish_non_exhaustive()
    }
}

/// One function's part of the page.
#[derive(Default)]
pub(crate) struct Columns {
    html: String,
    last: String,
}

impl Columns {
    /// Adds a column, which is empty if nothing has changed. The line of an instruction begins with its id and a
    /// tab. By those the page follows a virtual register into the physical ones that take its place.
    pub fn add(&mut self, pass: &str, func: &Function, symbols: &SymbolTable) {
        let mut lines = String::new();
        for (slot, object) in &func.frame.objects {
            let kind = if object.fixed { "fixed-stack" } else { "stack" };
            let _ = writeln!(lines, "%{kind}.{}: size {}, align {}", slot.index(), object.size, object.align);
        }
        for (table, targets) in &func.jump_tables {
            let targets: Vec<_> = targets.iter().map(ToString::to_string).collect();
            let _ = writeln!(lines, "{table}: {}", targets.join(", "));
        }
        for &block in &func.layout {
            let _ = writeln!(lines, "{block}:");
            for inst in func.insts(block) {
                let _ = writeln!(lines, "{}\t{}", inst.index(), text::inst_to_string(func, symbols, inst));
            }
        }
        let changed = if lines == self.last { "" } else { &lines };
        let _ = write!(self.html, "<pre title=\"{pass}\">{}</pre>", Escaped(changed));
        self.last = lines;
    }
}

/// Text that stays text in an element, or in an attribute in double quotes.
struct Escaped<'a>(&'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '&' | '<' | '"' | '\r' => write!(f, "&#{};", u32::from(c)),
            _ => f.write_char(c),
        })
    }
}
