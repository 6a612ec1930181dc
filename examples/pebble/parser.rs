//! From tokens to a tree, by recursive descent.

use super::lexer::Token;
use super::syntax::*;
use super::types::Type;
use mirlin::{FloatPredicate as F, IntPredicate as I};

/// The binary operators, and how tightly each binds.
const BINARY: [(&str, u8, Binary); 13] = [
    ("||", 1, Binary::Or),
    ("&&", 2, Binary::And),
    ("==", 3, Binary::Compare(I::Eq, F::Oeq)),
    ("!=", 3, Binary::Compare(I::Ne, F::Une)),
    ("<", 3, Binary::Compare(I::Slt, F::Olt)),
    ("<=", 3, Binary::Compare(I::Sle, F::Ole)),
    (">", 3, Binary::Compare(I::Sgt, F::Ogt)),
    (">=", 3, Binary::Compare(I::Sge, F::Oge)),
    ("+", 4, Binary::Add),
    ("-", 4, Binary::Subtract),
    ("*", 5, Binary::Multiply),
    ("/", 5, Binary::Divide),
    ("%", 5, Binary::Remainder),
];
const CAST: u8 = 6;
const UNARY: u8 = 7;

pub struct Parser {
    /// The tokens that follow `token`.
    rest: std::vec::IntoIter<(Pos, Token)>,
    token: Token,
    pos: Pos,
    depth: usize,
}

fn node(pos: Pos, op: Op, operands: Vec<Expr>) -> Result<Expr> {
    let height = operands.iter().map(|operand| operand.height + 1).max().unwrap_or(0);
    pos.check_nesting(height)?;
    Ok(Expr { pos, op, operands, height, ty: Type::Void })
}

impl Parser {
    pub fn new(tokens: Vec<(Pos, Token)>) -> Parser {
        let pos = Pos { line: 1, column: 1 };
        let mut parser = Parser { rest: tokens.into_iter(), token: Token::End, pos, depth: 0 };
        parser.advance();
        parser
    }

    fn advance(&mut self) {
        (self.pos, self.token) = self.rest.next().unwrap_or((self.pos, Token::End));
    }

    fn at(&self, text: &str) -> bool {
        matches!(self.token, Token::Fixed(fixed) if fixed == text)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.at(text).then(|| self.advance()).is_some()
    }

    fn expected(&self, what: &str) -> Error {
        self.pos.error(match &self.token {
            Token::Bad(message) => message.clone(),
            Token::End => format!("expected {what} after this"),
            _ => format!("expected {what}"),
        })
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("'{text}'"))) }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        self.pos.check_nesting(self.depth)?;
        parse(self).inspect(|_| self.depth -= 1)
    }

    /// Items with commas between them, up to `close` or `...`, which is left.
    fn list<T>(&mut self, close: &str, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.at(close) && !self.at("...") {
            items.push(item(self)?);
            if !self.eat(",") && !self.at(close) {
                return Err(self.expected(&format!("',' or '{close}'")));
            }
        }
        Ok(items)
    }

    fn name(&mut self) -> Result<Name> {
        let Token::Name(text) = &self.token else { return Err(self.expected("a name")) };
        let name = Name { text: text.clone(), pos: self.pos };
        self.advance();
        Ok(name)
    }

    fn binding(&mut self) -> Result<Binding> {
        let name = self.name()?;
        self.expect(":")?;
        Ok(Binding { name, type_name: self.name()? })
    }

    pub fn program(mut self) -> Result<Program> {
        let mut program = Program::default();
        while self.token != Token::End {
            let is_object = self.eat("object");
            if is_object || self.eat("struct") {
                let name = self.name()?;
                self.expect("{")?;
                program.records.push(Record { name, fields: self.list("}", Self::binding)?, is_object });
                self.expect("}")?;
            } else {
                program.functions.push(self.function()?);
            }
        }
        Ok(program)
    }

    /// What is typed at the REPL: either declarations, or statements, which become the function [`ENTRY`].
    pub fn entry(mut self) -> Result<Program> {
        if ["struct", "object", "extern", "fn"].iter().any(|keyword| self.at(keyword)) {
            return self.program();
        }
        let (pos, mut body) = (self.pos, Vec::new());
        while self.token != Token::End {
            body.push(self.statement()?);
        }
        let name = |text: &str| Name { text: text.to_owned(), pos };
        // Its parameter points to room for the value to show.
        let params = vec![Binding { name: name("pebble.shown"), type_name: name("str") }];
        let entry = Function { name: name(ENTRY), params, variadic: false, result: None, body: Some(body) };
        Ok(Program { records: Vec::new(), functions: vec![entry] })
    }

    fn function(&mut self) -> Result<Function> {
        let is_extern = self.eat("extern");
        self.expect("fn")?;
        let name = self.name()?;
        self.expect("(")?;
        let params = self.list(")", Self::binding)?;
        let variadic = is_extern && self.eat("...");
        self.expect(")")?;
        let result = self.eat("->").then(|| self.name()).transpose()?;
        let body = if is_extern { self.expect(";").map(|()| None)? } else { Some(self.block()?) };
        Ok(Function { name, params, variadic, result, body })
    }

    fn block(&mut self) -> Result<Vec<Stmt>> {
        self.expect("{")?;
        let mut body = Vec::new();
        while !self.at("}") && self.token != Token::End {
            body.push(self.nested(Self::statement)?);
        }
        self.expect("}").map(|()| body)
    }

    fn statement(&mut self) -> Result<Stmt> {
        let pos = self.pos;
        let kind = if self.eat("if") {
            let (condition, yes) = (self.expression()?, self.block()?);
            let no = match self.eat("else") {
                true if self.at("if") => vec![self.nested(Self::statement)?],
                true => self.block()?,
                false => Vec::new(),
            };
            StmtKind::If { condition, yes, no }
        } else if self.eat("while") {
            StmtKind::While { condition: self.expression()?, body: self.block()? }
        } else {
            match self.simple_statement()? {
                StmtKind::Discard(value) if self.token == Token::End => StmtKind::Show(value),
                kind => self.expect(";").map(|()| kind)?,
            }
        };
        Ok(Stmt { pos, kind })
    }

    fn simple_statement(&mut self) -> Result<StmtKind> {
        Ok(if self.eat("let") {
            let (name, type_name) = (self.name()?, self.eat(":").then(|| self.name()).transpose()?);
            self.expect("=")?;
            StmtKind::Let { name, type_name, value: self.expression()? }
        } else if self.eat("break") {
            StmtKind::Break
        } else if self.eat("continue") {
            StmtKind::Continue
        } else if self.eat("return") {
            StmtKind::Return((!self.at(";")).then(|| self.expression()).transpose()?)
        } else {
            match (self.expression()?, self.eat("=")) {
                (place, true) => StmtKind::Assign { place, value: self.expression()? },
                (value, false) => StmtKind::Discard(value),
            }
        })
    }

    fn expression(&mut self) -> Result<Expr> {
        self.nested(|parser| parser.operators(0))
    }

    /// An expression whose operators bind more tightly than `floor`.
    fn operators(&mut self, floor: u8) -> Result<Expr> {
        let mut left = self.operand()?;
        loop {
            let (pos, binary) = (self.pos, BINARY.iter().find(|row| self.at(row.0) && row.1 > floor));
            left = if let Some(&(_, strength, binary)) = binary {
                self.advance();
                node(pos, Op::Binary(binary), vec![left, self.nested(|parser| parser.operators(strength))?])?
            } else if CAST > floor && self.eat("as") {
                node(pos, Op::Cast(self.name()?), vec![left])?
            } else if self.eat(".") {
                node(self.pos, Op::Field(self.name()?.text), vec![left])?
            } else {
                return Ok(left);
            };
        }
    }

    fn operand(&mut self) -> Result<Expr> {
        let pos = self.pos;
        if self.eat("(") {
            let inner = self.expression()?;
            return self.expect(")").map(|()| inner);
        }
        let op = match self.token.clone() {
            Token::Int(value) => Op::Int(value),
            Token::Float(value) => Op::Float(value),
            Token::Str(value) => Op::Str(value),
            Token::Name(name) => Op::Variable(name),
            Token::Fixed(word @ ("true" | "false")) => Op::Bool(word == "true"),
            Token::Fixed("nil") => Op::Nil,
            Token::Fixed("-") => Op::Negate,
            Token::Fixed("!") => Op::Not,
            _ => return Err(self.expected("an expression")),
        };
        self.advance();
        match op {
            Op::Negate | Op::Not => node(pos, op, vec![self.nested(|parser| parser.operators(UNARY))?]),
            Op::Variable(name) if self.eat("(") => {
                let args = self.list(")", Self::expression)?;
                self.expect(")")?;
                node(pos, Op::Call(name), args)
            }
            _ => node(pos, op, Vec::new()),
        }
    }
}
