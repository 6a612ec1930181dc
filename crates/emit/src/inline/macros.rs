//! The walk over statements, with the directives that choose and repeat them.

use super::state::State;
use super::statements::{arguments, head, label, split};
use mirlin_mir::{Error, ErrorKind, Result};
use std::rc::Rc;

const MAX_DEPTH: u32 = 100;
/// Of statements that are read, and of their bytes, once macros and repetitions are expanded.
const MAX_WORK: usize = 1 << 26;

pub(super) struct Macro {
    /// Each with its default. The last may take all the arguments that are left.
    parameters: Vec<(String, String)>,
    is_variadic: bool,
    body: Vec<String>,
}

/// The words that open a block, by how they begin, and those that close it.
const BLOCKS: [(&[&str], &[&str]); 3] =
    [(&[".if"], &[".endif"]), (&[".rep", ".irp"], &[".endr"]), (&[".macro"], &[".endm", ".endmacro"])];

fn directive(statement: &str) -> (String, &str) {
    let mut rest = statement;
    while let Some((_, after)) = label(rest) {
        rest = after;
    }
    let (word, rest) = head(rest);
    (word.to_ascii_lowercase(), rest)
}

/// How many of `rest` come before the one that closes the block of `opener`, or that is among `dividers` at its level.
fn extent(opener: &str, rest: &[String], dividers: &[&str]) -> Result<usize> {
    let opens = |starts: &[&str], word: &str| starts.iter().any(|start| word.starts_with(start));
    let (starts, ends) =
        BLOCKS.into_iter().find(|block| opens(block.0, opener)).expect("the caller knows the word");
    let mut depth = 0usize;
    for (index, statement) in rest.iter().enumerate() {
        let word = directive(statement).0;
        if depth == 0 && (ends.contains(&word.as_str()) || dividers.contains(&word.as_str())) {
            return Ok(index);
        }
        depth = depth + usize::from(opens(starts, &word)) - usize::from(ends.contains(&word.as_str()));
    }
    Err(Error::new(format!("there is no '{}'", ends[0])))
}

impl State<'_> {
    /// An error does not end the reading, since it may be due to a label that is not known yet.
    pub fn run(&mut self, statements: &[String], depth: u32) {
        let mut rest = statements;
        while let Some(statement) = rest.split_off_first() {
            if let Err(error) = self.step(statement, &mut rest, depth) {
                let is_limit = error.kind() == ErrorKind::Limit;
                let message = format!("in assembly '{statement:.100}': {}", error.message());
                if is_limit && !self.is_stopped() {
                    self.failure = Some(Error::limit(message));
                } else {
                    self.failure.get_or_insert(Error::new(message));
                }
            }
            if self.is_stopped() {
                return;
            }
        }
    }

    fn is_stopped(&self) -> bool {
        self.failure.as_ref().is_some_and(|error| error.kind() == ErrorKind::Limit)
    }

    fn spend(&mut self, work: usize) -> Result<()> {
        self.work += work;
        if self.work > MAX_WORK {
            return Err(Error::limit(format!("it expands to more than the limit of {MAX_WORK} bytes")));
        }
        Ok(())
    }

    fn step(&mut self, mut statement: &str, rest: &mut &[String], depth: u32) -> Result<()> {
        self.spend(16 + statement.len())?;
        if depth > MAX_DEPTH {
            return Err(Error::limit(format!("macros and blocks are nested more than {MAX_DEPTH} deep")));
        }
        while let Some((name, after)) = label(statement) {
            statement = after;
            self.define_label(name)?;
        }
        let (word, operands) = directive(statement);
        let mut block = |dividers: &[&str]| {
            let (body, after) = rest.split_at(extent(&word, rest, dividers)?);
            *rest = &after[1..];
            Ok::<_, Error>((body, directive(&after[0])))
        };
        match word.as_str() {
            ".macro" => self.define_macro(operands, block(&[])?.0),
            ".purgem" => self
                .macros
                .remove(&operands.to_ascii_lowercase())
                .map(drop)
                .ok_or_else(|| Error::new("there is no such macro")),
            ".rept" | ".rep" => {
                let body = block(&[])?.0;
                for _ in 0..self.line(operands, |line| line.number())? {
                    self.spend(16)?;
                    self.run(body, depth + 1);
                }
                Ok(())
            }
            ".irp" | ".irpc" => {
                let body = block(&[])?.0;
                let (name, list) = head(operands);
                let mut values = arguments(list.trim_start_matches(',').trim_start());
                if word == ".irpc" {
                    values = values.concat().chars().map(String::from).collect();
                }
                values.into_iter().try_for_each(|value| self.expand(body, &[(name.to_owned(), value)], depth))
            }
            _ if word.starts_with(".if") => {
                let mut arms = Vec::new();
                let mut test = (word.clone(), operands);
                while test.0 != ".endif" {
                    let (body, next) = block(&[".else", ".elseif"])?;
                    arms.push((std::mem::replace(&mut test, next), body));
                }
                for ((word, operands), body) in arms {
                    self.spend(body.len())?;
                    if self.holds(&word, operands, body)? {
                        self.run(body, depth + 1);
                        break;
                    }
                }
                Ok(())
            }
            _ if let Some(known) = self.macros.get(&word).cloned() => {
                let values = known.bind(operands)?;
                self.expand(&known.body, &values, depth)
            }
            _ => self.plain_statement(statement),
        }
    }

    fn holds(&mut self, word: &str, operands: &str, body: &[String]) -> Result<bool> {
        let is_same = || operands.split_once(',').is_some_and(|(a, b)| a.trim() == b.trim());
        let test: fn(&i64, &i64) -> bool = match word {
            ".else" => return Ok(true),
            ".ifb" | ".ifnb" => return Ok(operands.is_empty() == (word == ".ifb")),
            ".ifc" | ".ifeqs" => return Ok(is_same()),
            ".ifnc" | ".ifnes" => return Ok(!is_same()),
            ".ifdef" | ".ifndef" | ".ifnotdef" => {
                // Each text of a function is assembled alone. A guard around a weak label is right all the same.
                let is_guard = word != ".ifdef"
                    && body.iter().any(|own| label(own).is_some_and(|own| own.0 == operands));
                let is_defined = self.is_defined(operands);
                if self.around.in_function.is_some() && !is_defined && !is_guard {
                    return Err(Error::new("in a function, only a name of the same text can be tested"));
                }
                return Ok(is_defined == (word == ".ifdef"));
            }
            ".if" | ".ifne" | ".elseif" => i64::ne,
            ".ifeq" => i64::eq,
            ".ifgt" => i64::gt,
            ".ifge" => i64::ge,
            ".iflt" => i64::lt,
            ".ifle" => i64::le,
            _ => return Err(Error::new("this directive is not supported")),
        };
        Ok(test(&self.line(operands, |line| line.number())?, &0))
    }

    fn define_macro(&mut self, header: &str, body: &[String]) -> Result<()> {
        let (name, list) = head(header);
        let listed = arguments(list.trim_start_matches(',').trim_start());
        let parameter = |text: &String| {
            let default = text.split_once('=').map_or("", |parts| parts.1.trim());
            (head(text).0.to_owned(), default.to_owned())
        };
        let is_variadic = listed.last().is_some_and(|last| last.contains(":vararg"));
        let defined =
            Macro { parameters: listed.iter().map(parameter).collect(), is_variadic, body: body.to_vec() };
        self.macros
            .insert(name.to_ascii_lowercase(), Rc::new(defined))
            .map_or(Ok(()), |_| Err(Error::new("the macro is defined twice")))
    }

    fn expand(&mut self, body: &[String], values: &[(String, String)], depth: u32) -> Result<()> {
        let mut text = String::new();
        let whole = body.join("\n");
        let mut rest = whole.as_str();
        while let Some((before, after)) = rest.split_once('\\') {
            let name = head(after).0;
            let (value, length) = match values.iter().find(|value| value.0 == name) {
                Some((_, value)) => (value.clone(), name.len()),
                None if after.starts_with("()") => (String::new(), 2),
                None if after.starts_with('@') => (self.expansions.to_string(), 1),
                None => ("\\".to_owned(), 0),
            };
            self.spend(before.len() + value.len())?;
            text.extend([before, &value]);
            rest = &after[length..];
        }
        self.expansions += 1;
        self.run(&split(&(text + rest), self.syntax.lexicon().comment), depth + 1);
        Ok(())
    }
}

impl Macro {
    fn bind(&self, operands: &str) -> Result<Vec<(String, String)>> {
        let mut values = self.parameters.clone();
        let given = arguments(operands);
        for (index, argument) in given.iter().enumerate() {
            let named = argument
                .split_once('=')
                .and_then(|(name, value)| Some((values.iter().position(|own| own.0 == name.trim())?, value)));
            match named {
                Some((index, value)) => values[index].1 = value.trim().to_owned(),
                None if index >= values.len() => return Err(Error::new("the macro has too many arguments")),
                None if self.is_variadic && index + 1 == values.len() => {
                    values[index].1 = given[index..].join(",");
                    break;
                }
                None if argument.is_empty() => {}
                None => values[index].1.clone_from(argument),
            }
        }
        Ok(values)
    }
}
