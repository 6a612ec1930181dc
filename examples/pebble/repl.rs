//! Reads entries, and loads each into the JIT as a module of its own.

#![allow(unsafe_code)]

use super::lexer::{Token, lex};
use super::syntax::*;
use super::types::{Field, Globals, Layout, Type};
use super::{check::check, generate::generate, parser::Parser, runtime};
use mirlin::{Jit, ModuleId, Options, Target};
use std::collections::{HashMap, HashSet};
use std::ffi::{CStr, c_char};
use std::io::{self, BufRead, IsTerminal, Write};

/// How many references are followed to show a value. They may form a cycle.
const SHOWN_DEPTH: usize = 3;

/// Runs until the input ends, and tells whether every entry was sound.
pub fn run(options: Options, debug: bool) -> std::result::Result<bool, Box<dyn std::error::Error>> {
    let mut repl = Repl {
        jit: Jit::new(options)?,
        globals: Globals::new(Target::host()?),
        owners: HashMap::new(),
        debug,
    };
    runtime::install(&mut repl.jit);
    repl.jit.set_redefinable(true);
    repl.jit.set_debugger(debug);
    let (mut lines, mut is_sound) = ((1..).zip(io::stdin().lock().split(b'\n')), true);
    while let Some(tokens) = read_entry(&mut lines)? {
        match repl.enter(tokens) {
            Ok(shown) => shown.iter().try_for_each(|text| writeln!(io::stdout(), "{text}"))?,
            Err(error) => {
                eprintln!("error: {}", error.in_file("<stdin>"));
                is_sound = false;
            }
        }
    }
    Ok(is_sound)
}

/// An entry ends with the first line that leaves no bracket open.
fn read_entry(
    lines: &mut impl Iterator<Item = (u32, io::Result<Vec<u8>>)>,
) -> io::Result<Option<Vec<(Pos, Token)>>> {
    let (mut tokens, mut open) = (Vec::new(), 0);
    while tokens.is_empty() || open > 0 {
        if io::stdin().is_terminal() {
            eprint!("{} ", if tokens.is_empty() { '>' } else { '.' });
        }
        let Some((number, line)) = lines.next() else { break };
        for (pos, token) in lex(number, &line?) {
            open += i64::from(matches!(token, Token::Fixed("(" | "{")));
            open -= i64::from(matches!(token, Token::Fixed(")" | "}")));
            tokens.push((pos, token));
        }
    }
    Ok((!tokens.is_empty()).then_some(tokens))
}

struct Repl {
    jit: Jit,
    globals: Globals,
    /// The module that has each function's latest definition.
    owners: HashMap<String, ModuleId>,
    debug: bool,
}

impl Repl {
    /// Gives the text of the entry's value, if it has one. An entry that does not compile changes nothing.
    fn enter(&mut self, tokens: Vec<(Pos, Token)>) -> Result<Option<String>> {
        let (pos, mut globals) = (tokens[0].0, self.globals.clone());
        let mut program = Parser::new(tokens).entry()?;
        check(&mut globals, &mut program)?;
        let module = generate(&globals, &program, self.debug.then_some(["<stdin>", "."]))?;
        let loaded = self.jit.load(&module).map_err(|error| pos.error(error))?;
        self.globals = globals;
        let (outcome, tidied) = match &program.functions[..] {
            // It is freed only afterwards, because a string that is shown may be in the module.
            [Function { name, body: Some(body), .. }] if name.text == ENTRY => {
                (self.evaluate(pos, body), self.jit.free(loaded))
            }
            functions => (Ok(None), self.keep(loaded, functions)),
        };
        tidied.map_err(|error| pos.error(error)).and(outcome)
    }

    /// Notes a module's functions, and frees each module that is left without a current one.
    fn keep(&mut self, module: ModuleId, functions: &[Function]) -> mirlin::Result<()> {
        let mut suspects = HashSet::from([module]);
        for function in functions.iter().filter(|function| function.body.is_some()) {
            suspects.extend(self.owners.insert(function.name.text.clone(), module));
        }
        suspects.retain(|suspect| self.owners.values().all(|owner| owner != suspect));
        self.jit.free_together(&Vec::from_iter(suspects))
    }

    fn evaluate(&self, pos: Pos, body: &[Stmt]) -> Result<Option<String>> {
        let ty = match body.last() {
            Some(Stmt { kind: StmtKind::Show(expr), .. }) => expr.ty,
            _ => Type::Void,
        };
        let mut room = vec![0_u64; self.globals.shape(ty).size().div_ceil(8) as usize];
        let room = room.as_mut_ptr().cast::<u8>();
        let address = self.jit.address(ENTRY).map_err(|error| pos.error(error))?;
        // SAFETY: the entry has this signature, and writes a `ty`. Its calls to C are as safe as the user made them.
        unsafe {
            let entry: extern "C-unwind" fn(*mut u8) = std::mem::transmute(address);
            let outcome = runtime::catch(|| entry(room));
            // C's output must come before ours.
            libc::fflush(std::ptr::null_mut());
            outcome.map(|()| (ty != Type::Void).then(|| self.show(ty, room, 0)))
        }
    }

    /// # Safety
    /// `at` must point to a `ty`.
    unsafe fn show(&self, ty: Type, at: *const u8, depth: usize) -> String {
        // SAFETY: each read is of what the caller vouches for, or of a field of it.
        unsafe {
            match ty {
                Type::Void => String::new(),
                Type::Bool => (*at != 0).to_string(),
                Type::I32 => at.cast::<i32>().read().to_string(),
                Type::I64 => at.cast::<i64>().read().to_string(),
                Type::F64 => format!("{:?}", at.cast::<f64>().read()),
                Type::Str => match at.cast::<*const c_char>().read() {
                    text if text.is_null() => "null".to_owned(),
                    text => format!("{:?}", CStr::from_ptr(text).to_string_lossy()),
                },
                Type::Nil => "nil".to_owned(),
                Type::Struct(index) => self.show_fields(&self.globals.layouts[index], at, depth),
                Type::Object(index) => match at.cast::<*const u8>().read() {
                    object if object.is_null() => "nil".to_owned(),
                    _ if depth == SHOWN_DEPTH => "...".to_owned(),
                    object => self.show_fields(&self.globals.layouts[index], object, depth + 1),
                },
            }
        }
    }

    /// # Safety
    /// `at` must point to fields with this layout.
    unsafe fn show_fields(&self, layout: &Layout, at: *const u8, depth: usize) -> String {
        // SAFETY: the caller vouches for each field.
        let show = |field: &Field| unsafe { self.show(field.ty, at.add(field.offset as usize), depth) };
        format!("{}({})", layout.name, layout.fields.iter().map(show).collect::<Vec<_>>().join(", "))
    }
}
