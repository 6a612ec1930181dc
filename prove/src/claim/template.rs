//! From a claim to the text of a function, with room for its constants.

use super::constants::{Constant, Kind};
use super::expression::{self, Expression};
use crate::term::{Number, signed};
use mirlin_mir::{Domain, Isa, Slot, Type, op};
use rustc_hash::FxHashMap;

/// How the variables of a claim come in, and how its results go out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Boundary {
    /// Each has its own type, and may be poison.
    Exact,
    /// In whole registers, whose other bits are arbitrary. Results that do not fit two are stored.
    Words,
}

#[derive(Default)]
pub struct Template {
    pub constants: Vec<Constant>,
    pub params: Vec<Type>,
    pub results: Vec<Type>,
    names: Vec<String>,
    /// The definition of each constant, up to its number.
    definitions: Vec<String>,
    body: String,
}

#[derive(Clone)]
struct Value {
    name: String,
    ty: Type,
}

struct Builder<'a> {
    template: Template,
    isa: &'static Isa,
    width: u32,
    boundary: Boundary,
    /// The lines that take the variables from the parameters.
    prologue: String,
    named: FxHashMap<&'a str, Value>,
    /// An expression that is written twice is computed once.
    known: FxHashMap<Expression<'a>, Vec<Value>>,
    count: usize,
    block: usize,
}

const ORDERINGS: [&str; 4] = ["monotonic", "acquire", "release", "seq_cst"];

pub fn spell(types: &[Type]) -> String {
    let spell = |ty: &Type| if ty.is_pointer() { "ptr".into() } else { format!("i{}", ty.bits()) };
    types.iter().map(spell).collect::<Vec<_>>().join(", ")
}

fn names(values: &[Value]) -> Vec<String> {
    values.iter().map(|value| value.name.clone()).collect()
}

impl Template {
    /// `width` is that of whatever has no other type.
    pub fn new(mut claim: &str, isa: &'static Isa, width: u32, boundary: Boundary) -> Template {
        let (template, prologue, named, known) = Default::default();
        let mut builder =
            Builder { template, isa, width, boundary, prologue, named, known, count: 0, block: 0 };
        let mut results = Vec::new();
        for expression in expression::parse(&mut claim) {
            let values = builder.values(&expression, None);
            match expression.name {
                Some(name) => _ = builder.named.insert(name, values[0].clone()),
                None => results.extend(values),
            }
        }
        builder.give_back(results);
        Template { body: builder.prologue + &builder.template.body, ..builder.template }
    }

    pub fn signature(&self) -> String {
        format!("({}) -> ({})", spell(&self.params), spell(&self.results))
    }

    /// The constants come first, so they are the first holes of its meaning.
    pub fn text(&self, constants: &[Number]) -> String {
        let stack =
            if self.body.contains("%stack") { "stack: [{ id: 0, size: 64, alignment: 8 }]\n" } else { "" };
        let mut text = format!("---\nname: f\nsignature: '{}'\n{stack}body: |\n  bb.0:\n", self.signature());
        if !self.params.is_empty() {
            text += &format!("    {} = G_PARAMS\n", self.names.join(", "));
        }
        for ((definition, constant), &value) in self.definitions.iter().zip(&self.constants).zip(constants) {
            text += &format!("    {definition} {}\n", signed(value, constant.bits));
        }
        text + &self.body + "...\n"
    }
}

impl<'a> Builder<'a> {
    fn fresh(&mut self, ty: Type) -> Value {
        self.count += 1;
        Value { name: format!("%v{}", self.count), ty }
    }

    fn line(&mut self, line: &str) {
        self.template.body += &format!("    {line}\n");
    }

    fn emit(&mut self, types: &[Type], operation: &str) -> Vec<Value> {
        let values: Vec<_> = types.iter().map(|&ty| self.fresh(ty)).collect();
        let defs: Vec<_> = values.iter().map(|value| format!("{}:_({})", value.name, value.ty)).collect();
        self.line(&if defs.is_empty() {
            operation.into()
        } else {
            format!("{} = {operation}", defs.join(", "))
        });
        values
    }

    fn one(&mut self, ty: Type, operation: &str) -> Value {
        self.emit(&[ty], operation).remove(0)
    }

    fn convert(&mut self, opcode: &str, value: Value, ty: Type) -> Value {
        if value.ty == ty { value } else { self.one(ty, &format!("{opcode} {}", value.name)) }
    }

    fn ty(&self, name: &str) -> Type {
        let number = |digits: &str| digits.parse().unwrap_or_else(|_| panic!("'{name}' is no type"));
        match name {
            "w" => Type::scalar(self.width),
            "word" => self.isa.word(),
            "p" => self.isa.pointer(),
            _ if let Some((lanes, lane)) = name.split_once('x') => Type::vector(number(lanes), self.ty(lane)),
            _ => Type::scalar(number(name)),
        }
    }

    fn param(&mut self, ty: Type) -> Value {
        let value = self.fresh(ty);
        self.template.params.push(ty);
        self.template.names.push(format!("{}:_({ty})", value.name));
        value
    }

    fn variable(&mut self, ty: Type) -> Value {
        if self.boundary == Boundary::Exact || ty.is_pointer() {
            return self.param(ty);
        }
        let word = self.isa.word();
        let words: Vec<_> = (0..ty.bits().div_ceil(word.bits())).map(|_| self.param(word)).collect();
        std::mem::swap(&mut self.prologue, &mut self.template.body);
        let whole = match &words[..] {
            [only] => only.clone(),
            _ => {
                let ty = Type::scalar(word.bits() * words.len() as u32);
                self.one(ty, &format!("G_MERGE_VALUES {}", names(&words).join(", ")))
            }
        };
        let value = self.convert("G_TRUNC", whole, ty);
        std::mem::swap(&mut self.prologue, &mut self.template.body);
        value
    }

    /// A variable or a constant. `expected` is the type of a constant that states none.
    fn leaf(&mut self, leaf: &Expression<'a>, expected: Option<Type>) -> Value {
        if let Some(value) = self.named.get(leaf.head) {
            return value.clone();
        }
        let usual = match leaf.head {
            "c" | "d" => "1",
            "i" | "j" => "word",
            "p" | "q" => "p",
            _ => "w",
        };
        let ty = leaf.ty.map(|name| self.ty(name)).or(expected).unwrap_or_else(|| self.ty(usual));
        if let Ok(number) = leaf.head.parse::<i128>() {
            let number = signed(ethnum::I256::new(number).as_u256(), ty.bits());
            return self.one(ty, &format!("G_CONSTANT i{} {number}", ty.bits()));
        }
        let value = match Kind::of(leaf.head) {
            Some(kind) => {
                let value = self.fresh(ty);
                self.template.constants.push(Constant { kind, bits: ty.bits() });
                self.template.definitions.push(format!("{}:_({ty}) = G_CONSTANT i{}", value.name, ty.bits()));
                value
            }
            None => self.variable(ty),
        };
        self.named.insert(leaf.head, value.clone());
        value
    }

    fn value(&mut self, expression: &Expression<'a>) -> Value {
        self.values(expression, None).remove(0)
    }

    fn values(&mut self, expression: &Expression<'a>, expected: Option<Type>) -> Vec<Value> {
        let Some(inputs) = &expression.inputs else { return vec![self.leaf(expression, expected)] };
        if let Some(values) = self.known.get(expression) {
            return values.clone();
        }
        let values = match (expression.head, &inputs[..]) {
            ("if", [condition, yes, no]) => vec![self.diamond(condition, [yes, no])],
            ("second", [pair]) => self.values(pair, None).split_off(1),
            ("slot", []) => self.emit(&[self.isa.pointer()], "G_FRAME_INDEX %stack.0"),
            _ => self.operation(expression, inputs),
        };
        self.known.insert(expression.clone(), values.clone());
        values
    }

    fn diamond(&mut self, condition: &Expression<'a>, arms: [&Expression<'a>; 2]) -> Value {
        let condition = self.value(condition);
        let blocks = [1, 2, 3].map(|step| self.count + step);
        self.count += 3;
        self.line(&format!("G_BRCOND {}, %bb.{}", condition.name, blocks[0]));
        self.line(&format!("G_BR %bb.{}", blocks[1]));
        let ways = [0, 1].map(|arm| {
            let known = self.known.clone();
            self.start(blocks[arm]);
            let value = self.value(arms[arm]);
            self.line(&format!("G_BR %bb.{}", blocks[2]));
            self.known = known;
            (format!("{}, %bb.{}", value.name, self.block), value.ty)
        });
        self.start(blocks[2]);
        self.one(ways[0].1, &format!("G_PHI {}, {}", ways[0].0, ways[1].0))
    }

    fn start(&mut self, block: usize) {
        self.block = block;
        self.template.body += &format!("  bb.{block}:\n");
    }

    /// Operands that share a type in the opcode's row give it to each other.
    fn operation(&mut self, expression: &Expression<'a>, inputs: &[Expression<'a>]) -> Vec<Value> {
        let name = format!("G_{}", expression.head.to_uppercase());
        let row = op::TABLE.iter().find(|row| row.name == name).unwrap_or_else(|| panic!("no {name}"));
        let typed =
            |slot: &Slot| if let Slot::Value(domain, index) = *slot { Some((domain, index)) } else { None };
        let slots: Vec<_> = row.slots.iter().filter_map(typed).collect();
        let (defs, uses) = slots.split_at(row.defs.into());
        let slot = |index: usize| uses[index.min(uses.len() - 1)];

        let mut types = FxHashMap::from_iter(expression.ty.map(|name| (0, self.ty(name))));
        let is_constant = |input: &Expression<'_>| !input.head.starts_with(char::is_lowercase);
        let mut values = vec![None; inputs.len()];
        for (index, input) in inputs.iter().enumerate().filter(|(_, input)| !is_constant(input)) {
            let value = values[index].insert(self.value(input));
            types.entry(slot(index).1).or_insert(value.ty);
        }
        let usual = |(domain, index): (Domain, u8), is_def: bool| match expression.head {
            _ if domain == Domain::Pointer => "p",
            "ptr_add" | "ptrmask" => "word",
            "icmp" if is_def => "1",
            _ if is_def && index == 1 => "1",
            _ => "w",
        };
        for (index, input) in inputs.iter().enumerate().filter(|(_, input)| is_constant(input)) {
            let shifted = types.get(&0).filter(|ty| slot(index).1 == 1 && index > 0 && !ty.is_pointer());
            let shifted = shifted.filter(|_| !expression.head.contains("icmp"));
            let ty = types.get(&slot(index).1).or(shifted).copied();
            let value = self.leaf(input, ty.or(Some(self.ty(usual(slot(index), false)))));
            types.entry(slot(index).1).or_insert(value.ty);
            values[index] = Some(value);
        }
        let values: Vec<_> = values.into_iter().flatten().collect();
        let def =
            |&slot: &(Domain, u8)| types.get(&slot.1).copied().unwrap_or_else(|| self.ty(usual(slot, true)));
        let defs: Vec<_> = defs.iter().map(def).collect();
        let operation =
            spell_operation(row, &expression.suffixes, &values, *defs.first().unwrap_or(&values[0].ty));
        self.emit(&defs, &operation)
    }

    fn give_back(&mut self, mut results: Vec<Value>) {
        let word = self.isa.word().bits();
        let fits = results.len() <= 2 && results.iter().all(|result| result.ty.bits() <= word);
        if self.boundary == Boundary::Words && !fits {
            let mut at = self.param(self.isa.pointer());
            for result in results.drain(..) {
                let padded = Type::scalar(result.ty.bits().next_multiple_of(word));
                let result =
                    if result.ty.is_pointer() { result } else { self.convert("G_ZEXT", result, padded) };
                self.line(&format!(
                    "G_STORE {}, {} :: (store ({}), align {})",
                    result.name,
                    at.name,
                    result.ty,
                    word / 8
                ));
                let size = self.one(self.isa.word(), &format!("G_CONSTANT i{word} {}", padded.bytes()));
                at = self.one(at.ty, &format!("G_PTR_ADD {}, {}", at.name, size.name));
            }
        }
        self.line(format!("G_RETURN {}", names(&results).join(", ")).trim_end());
        self.template.results = results.iter().map(|result| result.ty).collect();
    }
}

/// An instruction after its results. `ty` is that of its result, or of what it stores.
fn spell_operation(row: &mirlin_mir::InstDesc, suffixes: &[&str], inputs: &[Value], ty: Type) -> String {
    let among = |words: &[&str]| -> String {
        suffixes.iter().filter(|suffix| words.contains(suffix)).map(|suffix| format!("{suffix} ")).collect()
    };
    let number = suffixes.iter().find_map(|suffix| suffix.parse::<u32>().ok());
    let mut operands = names(inputs);
    let [loads, stores] =
        [mirlin_mir::Traits::LOADS, mirlin_mir::Traits::STORES].map(|does| row.traits.contains(does));
    let mut access = String::new();
    if loads || stores {
        let ty = number.map_or(ty, Type::scalar);
        let align = if suffixes.contains(&"unaligned") { 1 } else { ty.bytes().next_power_of_two() };
        let ordering = among(&ORDERINGS).repeat(if row.name.ends_with("CMPXCHG") { 2 } else { 1 });
        let [load, store] =
            [(loads, "load "), (stores, "store ")].map(|(does, word)| if does { word } else { "" });
        access = format!(" :: ({}{load}{store}{ordering}({ty}), align {align})", among(&["volatile"]));
    } else if row.name == "G_ICMP" {
        operands.insert(0, format!("intpred({})", suffixes[0]));
    } else {
        operands.extend(number.map(|number| number.to_string()));
    }
    format!("{}{} {}{access}", among(&["nsw", "nuw"]), row.name, operands.join(", "))
}
