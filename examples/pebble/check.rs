//! Resolves names, gives each expression its type and spells out conversions. What passes can be compiled.

use super::syntax::*;
use super::types::{Globals, Type};
use mirlin::IntPredicate;
use std::collections::HashMap;

pub fn check(globals: &mut Globals, program: &mut Program) -> Result<()> {
    globals.declare(program)?;
    for Function { name, params, body, .. } in &mut program.functions {
        let Some(body) = body else { continue };
        let prototype = &globals.functions[&name.text];
        let result = (name.text != ENTRY).then_some(prototype.result);
        let mut checker =
            Checker { globals, result, scopes: vec![HashMap::new()], locals: Vec::new(), loops: 0 };
        params.iter().zip(&prototype.params).for_each(|(param, &ty)| checker.declare(&param.name, ty));
        checker.block(body)?;
        let is_complete = prototype.result == Type::Void || always_returns(body);
        require(is_complete, name.pos, format_args!("'{}' may end without a 'return'", name.text))?;
    }
    Ok(())
}

fn always_returns(body: &[Stmt]) -> bool {
    body.iter().any(|stmt| match &stmt.kind {
        StmtKind::If { yes, no, .. } => always_returns(yes) && always_returns(no),
        kind => matches!(kind, StmtKind::Return(_)),
    })
}

fn is_place(expr: &Expr) -> bool {
    match expr.op {
        Op::Member { .. } => expr.operands[0].ty.is_reference() || is_place(&expr.operands[0]),
        _ => matches!(expr.op, Op::Local(_)),
    }
}

/// Whether a value converts without `as`.
fn widens(from: Type, to: Type) -> bool {
    matches!((from, to), (Type::I32, Type::I64) | (Type::Nil, Type::Object(_)))
}

fn is_number(ty: Type) -> bool {
    matches!(ty, Type::I32 | Type::I64 | Type::F64)
}

fn convert(expr: &mut Expr, ty: Type) {
    let conversion =
        Expr { pos: expr.pos, op: Op::Convert, operands: Vec::new(), height: expr.height + 1, ty };
    let operand = std::mem::replace(expr, conversion);
    expr.operands.push(operand);
}

struct Checker<'a> {
    globals: &'a Globals,
    /// What `return` gives. A REPL entry cannot return.
    result: Option<Type>,
    /// For each open block, the numbers of the locals that it has declared.
    scopes: Vec<HashMap<String, usize>>,
    locals: Vec<Type>,
    loops: usize,
}

impl Checker<'_> {
    fn declare(&mut self, name: &Name, ty: Type) {
        let innermost = self.scopes.len() - 1;
        self.scopes[innermost].insert(name.text.clone(), self.locals.len());
        self.locals.push(ty);
    }

    fn block(&mut self, body: &mut [Stmt]) -> Result<()> {
        self.scopes.push(HashMap::new());
        body.iter_mut().try_for_each(|stmt| self.statement(stmt))?;
        self.scopes.pop();
        Ok(())
    }

    fn statement(&mut self, Stmt { pos, kind }: &mut Stmt) -> Result<()> {
        match kind {
            StmtKind::Let { name, type_name, value } => {
                self.value(value)?;
                if let Some(type_name) = type_name {
                    self.coerce(value, self.globals.resolve(type_name)?)?;
                }
                self.declare(name, value.ty);
                Ok(())
            }
            StmtKind::Assign { place, value } => {
                self.value(place)?;
                require(
                    is_place(place),
                    *pos,
                    "only a variable, or a field of one or of an object, can be assigned",
                )?;
                self.value_of(value, place.ty)
            }
            StmtKind::If { condition, yes, no } => {
                self.value_of(condition, Type::Bool)?;
                self.block(yes)?;
                self.block(no)
            }
            StmtKind::While { condition, body } => {
                self.value_of(condition, Type::Bool)?;
                self.loops += 1;
                self.block(body).map(|()| self.loops -= 1)
            }
            StmtKind::Break | StmtKind::Continue => require(self.loops > 0, *pos, "this is outside any loop"),
            StmtKind::Return(value) => match (value, self.result) {
                (_, None) => Err(pos.error("this is outside any function")),
                (Some(value), Some(result)) => self.value_of(value, result),
                (None, Some(result)) => require(result == Type::Void, *pos, "'return' needs a value"),
            },
            StmtKind::Discard(expr) | StmtKind::Show(expr) => self.expression(expr),
        }
    }

    /// Requires a checked expression to be a `ty`.
    fn coerce(&self, expr: &mut Expr, ty: Type) -> Result<()> {
        if widens(expr.ty, ty) {
            convert(expr, ty);
        }
        let [wanted, found] = [ty, expr.ty].map(|ty| self.globals.name(ty));
        require(expr.ty == ty, expr.pos, format_args!("expected {wanted}, found {found}"))
    }

    fn value_of(&self, expr: &mut Expr, ty: Type) -> Result<()> {
        self.value(expr)?;
        self.coerce(expr, ty)
    }

    fn value(&self, expr: &mut Expr) -> Result<()> {
        self.expression(expr)?;
        require(expr.ty != Type::Void, expr.pos, "this call gives no value")
    }

    fn expression(&self, Expr { pos, op, operands, ty, .. }: &mut Expr) -> Result<()> {
        operands.iter_mut().try_for_each(|operand| self.value(operand))?;
        let (pos, globals, first) =
            (*pos, self.globals, operands.first().map_or(Type::Void, |first| first.ty));
        let from = globals.name(first);
        let applies = |holds| require(holds, pos, format_args!("this operator does not apply to {from}"));
        *ty = match op {
            Op::Int(value) => i32::try_from(*value).map_or(Type::I64, |_| Type::I32),
            Op::Float(_) => Type::F64,
            Op::Bool(_) => Type::Bool,
            Op::Str(_) => Type::Str,
            Op::Nil => Type::Nil,
            Op::Negate => applies(is_number(first)).map(|()| first)?,
            Op::Not | Op::Binary(Binary::And | Binary::Or) => {
                operands.iter_mut().try_for_each(|operand| self.coerce(operand, Type::Bool))?;
                Type::Bool
            }
            Op::Binary(binary) => {
                let is_equality = matches!(binary, Binary::Compare(IntPredicate::Eq | IntPredicate::Ne, _));
                applies(is_number(first) || is_equality && (first == Type::Bool || first.is_reference()))?;
                let common = if widens(first, operands[1].ty) { operands[1].ty } else { first };
                operands.iter_mut().try_for_each(|operand| self.coerce(operand, common))?;
                if matches!(binary, Binary::Compare(..)) { Type::Bool } else { common }
            }
            Op::Variable(name) => {
                let number = self.scopes.iter().rev().find_map(|scope| scope.get(name));
                let number = *number.ok_or_else(|| pos.error(format!("unknown variable '{name}'")))?;
                *op = Op::Local(number);
                self.locals[number]
            }
            Op::Field(name) => {
                let missing = || pos.error(format!("{from} has no field '{name}'"));
                let owner = &globals.layouts[first.layout().ok_or_else(missing)?];
                let field = owner.fields.iter().find(|field| field.name == *name).ok_or_else(missing)?;
                *op = Op::Member { offset: field.offset };
                field.ty
            }
            Op::Cast(name) => {
                let to = globals.resolve(name)?;
                let can = is_number(to) && (is_number(first) || first == Type::Bool);
                require(can, pos, format_args!("{from} cannot be converted to {}", name.text))?;
                *op = Op::Convert;
                to
            }
            Op::Call(name)
                if let Some(&made @ (Type::Struct(layout) | Type::Object(layout))) =
                    globals.types.get(name) =>
            {
                let fields = globals.layouts[layout].fields.iter().map(|field| field.ty);
                self.arguments(pos, operands, fields.collect(), false)?;
                *op = Op::Construct { layout };
                made
            }
            Op::Call(name) => {
                let callee = globals.functions.get(name);
                let callee = callee.ok_or_else(|| pos.error(format!("unknown function '{name}'")))?;
                self.arguments(pos, operands, callee.params.clone(), callee.variadic)?;
                callee.result
            }
            Op::Local(_) | Op::Member { .. } | Op::Convert | Op::Construct { .. } => *ty,
        };
        Ok(())
    }

    fn arguments(&self, pos: Pos, args: &mut [Expr], params: Vec<Type>, variadic: bool) -> Result<()> {
        let (wanted, found) = (params.len(), args.len());
        let is_enough = found == wanted || variadic && found > wanted;
        require(is_enough, pos, format_args!("expected {wanted} argument(s), found {found}"))?;
        // C promotes a `bool` among the extra arguments to an `int`.
        args[wanted..].iter_mut().filter(|arg| arg.ty == Type::Bool).for_each(|arg| convert(arg, Type::I32));
        args.iter_mut().zip(params).try_for_each(|(arg, ty)| self.coerce(arg, ty))
    }
}
