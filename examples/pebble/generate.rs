//! From a checked tree to a mirlin module. The value of a struct is its address; every other value is a scalar.

use super::describe::Describer;
use super::runtime::{ALLOCATE, Fault};
use super::syntax::*;
use super::types::{Globals, Layout, Type};
use mirlin::{
    Access, Block, Data, DebugScope, FunctionBuilder, FunctionId, Linkage, Module, Param, Signature, Value,
    Variable,
};
use std::collections::HashMap;

/// Given the name and folder of the `source`, this also makes debug information.
pub fn generate(globals: &Globals, program: &Program, source: Option<[&str; 2]>) -> Result<Module> {
    let mut module = Module::new(globals.target);
    module.enable_stack_maps();
    let describer = source.map(|source| Describer::new(&mut module.debug_info(), globals, source));
    let describer = describer.transpose().map_err(|error| Pos { line: 1, column: 1 }.error(error))?;
    let mut unit =
        Unit { globals, module, describer, functions: HashMap::new(), allocator: None, strings: 0 };
    for function in &program.functions {
        if let Some(body) = &function.body {
            unit.define(function, body).map_err(|error| function.name.pos.error(error))?;
        }
    }
    Ok(unit.module)
}

/// The module, and what has been declared in it.
struct Unit<'a> {
    globals: &'a Globals,
    module: Module,
    describer: Option<Describer<'a>>,
    functions: HashMap<String, FunctionId>,
    allocator: Option<FunctionId>,
    strings: usize,
}

impl Unit<'_> {
    /// Declares a function on its first mention. It may be defined here, by an earlier REPL entry, or in C.
    fn function(&mut self, name: &str) -> mirlin::Result<&FunctionId> {
        if !self.functions.contains_key(name) {
            let signature = self.globals.signature(&self.globals.functions[name]);
            let id = self.module.declare_function(name, signature, Linkage::External)?;
            self.functions.insert(name.to_owned(), id);
        }
        Ok(&self.functions[name])
    }

    /// Defines `new(size, references)` on its first mention. It gives the runtime its own frame, from which the
    /// collector finds the references of every caller.
    fn allocator(&mut self) -> mirlin::Result<&FunctionId> {
        if let Some(ref known) = self.allocator {
            return Ok(known);
        }
        let (module, pointer) = (&mut self.module, self.globals.param(Type::Nil));
        let with_frame = Signature::new([pointer, Param::I32, Param::I32], [pointer]);
        let allocate = module.declare_function(ALLOCATE, with_frame, Linkage::External)?;
        let new = module.declare_function(
            "pebble.new",
            Signature::new([Param::I32; 2], [pointer]),
            Linkage::Internal,
        )?;
        let mut b = FunctionBuilder::new(&new);
        let args = [b.frame_address(), b.param(0), b.param(1)];
        let object = b.call(&allocate, &args);
        b.ret(&object);
        module.define_function(b)?;
        Ok(self.allocator.insert(new))
    }

    fn string(&mut self, text: &str) -> mirlin::Result<mirlin::SymbolId> {
        self.strings += 1;
        let symbol = self.module.declare_data(&format!("string.{}", self.strings), Linkage::Private)?;
        self.module.define_data(symbol, Data::constant(1).bytes(text).zeros(1))?;
        Ok(symbol)
    }

    fn define(&mut self, function: &Function, body: &[Stmt]) -> mirlin::Result<()> {
        let (globals, mut b) = (self.globals, FunctionBuilder::new(self.function(&function.name.text)?));
        let prototype = &globals.functions[&function.name.text];
        let mut scope = None;
        if let Some(describer) = &mut self.describer {
            b.set_debug_function(
                *scope.insert(describer.function(&mut self.module.debug_info(), &function.name)?),
            );
        }
        let mut generator =
            Generator { globals, unit: self, b, scope, locals: Vec::new(), loops: Vec::new() };
        for (index, (param, &ty)) in function.params.iter().zip(&prototype.params).enumerate() {
            let value = generator.b.param(index);
            generator.mark(ty, value);
            generator.declare_local(&param.name, ty, value, Some(index as u32))?;
        }
        generator.locate(function.name.pos)?;
        generator.block(body)?;
        let mut b = generator.b;
        if prototype.result == Type::Void {
            b.ret(&[])
        } else {
            b.unreachable()
        }
        self.module.define_function(b)
    }
}

/// Where a value is kept.
#[derive(Clone, Copy)]
enum Place {
    Variable(Variable),
    Memory(Value),
    /// In an object, which may be `nil`.
    Heap(Value),
}

/// Where `continue` and `break` go.
struct Loop {
    test: Block,
    done: Block,
}

/// Builds one function. Between statements, the current block is always open.
struct Generator<'a, 'g> {
    globals: &'g Globals,
    unit: &'a mut Unit<'g>,
    b: FunctionBuilder,
    /// With debug information, the scope that has every local that can be named here.
    scope: Option<DebugScope>,
    locals: Vec<Place>,
    loops: Vec<Loop>,
}

impl Generator<'_, '_> {
    fn locate(&mut self, pos: Pos) -> mirlin::Result<()> {
        match self.scope {
            Some(scope) => {
                let location = self.unit.module.debug_info().location(scope, pos.line, pos.column)?;
                self.b.set_debug_location(location);
            }
            None => self.b.set_source_location(pos.line),
        }
        Ok(())
    }

    fn machine_type(&self, ty: Type) -> mirlin::Type {
        self.globals.param(ty).value_type()
    }

    fn new_blocks<const N: usize>(&mut self) -> [Block; N] {
        std::array::from_fn(|_| self.b.new_block())
    }

    fn allocate(&mut self, ty: Type) -> Value {
        let shape = self.globals.shape(ty);
        self.b.stack_object(shape.size(), shape.align())
    }

    fn new_object(&mut self, layout: &Layout) -> mirlin::Result<Value> {
        let references = layout.fields.iter().filter(|field| field.ty.is_reference()).count();
        let args = [layout.shape.size().next_multiple_of(8), references as u64];
        let args = args.map(|number| self.b.int(mirlin::Type::S32, number.into()));
        Ok(self.b.call(self.unit.allocator()?, &args)[0])
    }

    /// Tells mirlin of a reference, which it then keeps where the collector can find and change it.
    fn mark(&mut self, ty: Type, value: Value) {
        if ty.is_reference() {
            self.b.mark_reference(value);
        }
    }

    /// Makes the next local, for the parameter with that number or for a `let`.
    fn declare_local(
        &mut self,
        name: &Name,
        ty: Type,
        value: Value,
        param: Option<u32>,
    ) -> mirlin::Result<()> {
        let place = match ty {
            Type::Struct(_) => Place::Memory(self.allocate(ty)),
            _ => Place::Variable(self.b.variable(&name.text, self.machine_type(ty))),
        };
        self.locals.push(place);
        self.write(place, ty, value);

        let Some((describer, scope)) = self.unit.describer.as_mut().zip(self.scope.as_mut()) else {
            return Ok(());
        };
        let mut info = self.unit.module.debug_info();
        let ty = describer.ty(&mut info, ty)?;
        let variable = match param {
            Some(index) => info.parameter(*scope, index, &name.text, name.pos.line, ty)?,
            None => {
                *scope = info.block(*scope)?;
                info.variable(*scope, &name.text, name.pos.line, ty)?
            }
        };
        match place {
            Place::Variable(kept) => self.b.debug_variable(variable, kept),
            Place::Memory(address) | Place::Heap(address) => self.b.debug_declare(variable, address),
        }
        Ok(())
    }

    fn place(&mut self, expr: &Expr) -> mirlin::Result<Place> {
        Ok(match expr.op {
            Op::Local(number) => self.locals[number],
            Op::Member { offset } => {
                let whole = self.operands(expr)?[0];
                let address = self.b.offset(whole, offset as i64);
                if expr.operands[0].ty.is_reference() { Place::Heap(address) } else { Place::Memory(address) }
            }
            _ => unreachable!("only locals and members are places"),
        })
    }

    fn access(&self, place: Place, ty: Type) -> Access {
        let access = Access::aligned(self.globals.shape(ty).align());
        if matches!(place, Place::Heap(_)) { access.trapping(Fault::Nil as u8) } else { access }
    }

    fn read(&mut self, place: Place, ty: Type) -> Value {
        match (place, ty) {
            (Place::Variable(variable), _) => self.b.get(variable),
            (Place::Memory(address), Type::Struct(_)) => address,
            (Place::Memory(address) | Place::Heap(address), _) => {
                self.b.load(self.machine_type(ty), address, self.access(place, ty))
            }
        }
    }

    fn write(&mut self, place: Place, ty: Type, value: Value) {
        let access = self.access(place, ty);
        match (place, ty) {
            (Place::Variable(variable), _) => self.b.set(variable, value),
            (Place::Memory(address), Type::Struct(_)) => {
                let size = self.b.int(self.globals.target.word(), self.globals.shape(ty).size().into());
                self.b.copy_bytes(address, value, size, access);
            }
            (Place::Memory(address) | Place::Heap(address), _) => self.b.store(value, address, access),
        }
    }

    fn block(&mut self, body: &[Stmt]) -> mirlin::Result<()> {
        let outer = self.scope;
        body.iter().try_for_each(|stmt| self.statement(stmt)).map(|()| self.scope = outer)
    }

    fn statement(&mut self, stmt: &Stmt) -> mirlin::Result<()> {
        self.locate(stmt.pos)?;
        match &stmt.kind {
            StmtKind::Let { name, value, .. } => {
                let initial = self.value(value)?;
                self.declare_local(name, value.ty, initial, None)?;
            }
            StmtKind::Assign { place, value } => {
                let (value, target) = (self.value(value)?, self.place(place)?);
                self.write(target, place.ty, value);
            }
            StmtKind::If { condition, yes, no } => {
                let [on_yes, on_no, done] = self.new_blocks();
                self.condition(condition, on_yes, on_no)?;
                for (block, body) in [(on_yes, yes), (on_no, no)] {
                    self.b.switch_to(block);
                    self.block(body)?;
                    self.b.jump(done);
                }
                self.b.switch_to(done);
            }
            StmtKind::While { condition, body } => {
                let [test, turn, done] = self.new_blocks();
                self.b.jump(test);
                self.b.switch_to(test);
                self.condition(condition, turn, done)?;
                self.b.switch_to(turn);
                self.loops.push(Loop { test, done });
                self.block(body)?;
                self.loops.pop();
                self.b.jump(test);
                self.b.switch_to(done);
            }
            StmtKind::Break => self.b.jump(self.loops[self.loops.len() - 1].done),
            StmtKind::Continue => self.b.jump(self.loops[self.loops.len() - 1].test),
            StmtKind::Return(value) => {
                let value = value.as_ref().map(|value| self.value(value)).transpose()?;
                self.b.ret(value.as_slice());
            }
            StmtKind::Show(expr) if expr.ty != Type::Void => {
                let (value, room) = (self.value(expr)?, self.b.param(0));
                self.write(Place::Memory(room), expr.ty, value);
            }
            StmtKind::Show(expr) | StmtKind::Discard(expr) => match &expr.op {
                Op::Call(name) => _ = self.call(name, expr)?,
                _ => _ = self.value(expr)?,
            },
        }
        // What follows a jump or a return goes in a block that nothing reaches. mirlin drops it.
        if self.b.is_ended() {
            let dead = self.b.new_block();
            self.b.switch_to(dead);
        }
        Ok(())
    }

    /// Ends the block by going to `yes` or `no`, evaluating no more of `expr` than it takes to choose.
    fn condition(&mut self, expr: &Expr, yes: Block, no: Block) -> mirlin::Result<()> {
        match expr.op {
            Op::Not => self.condition(&expr.operands[0], no, yes),
            Op::Binary(binary @ (Binary::And | Binary::Or)) => {
                let undecided = self.b.new_block();
                match binary {
                    Binary::And => self.condition(&expr.operands[0], undecided, no)?,
                    _ => self.condition(&expr.operands[0], yes, undecided)?,
                }
                self.b.switch_to(undecided);
                self.condition(&expr.operands[1], yes, no)
            }
            _ => self.value(expr).map(|value| self.b.branch(value, yes, no)),
        }
    }

    /// The value of a condition: each outcome sets a variable.
    fn truth(&mut self, expr: &Expr) -> mirlin::Result<Value> {
        let (result, [yes, no, done]) = (self.b.variable("truth", mirlin::Type::S1), self.new_blocks());
        self.condition(expr, yes, no)?;
        for (block, bit) in [(yes, 1), (no, 0)] {
            self.b.switch_to(block);
            let bit = self.b.int(mirlin::Type::S1, bit);
            self.b.set(result, bit);
            self.b.jump(done);
        }
        self.b.switch_to(done);
        Ok(self.b.get(result))
    }

    /// Evaluates the operands of `expr` from left to right. None can change another: no object holds a struct.
    fn operands(&mut self, expr: &Expr) -> mirlin::Result<Vec<Value>> {
        let values = expr.operands.iter().map(|operand| self.value(operand)).collect();
        self.locate(expr.pos)?;
        values
    }

    fn call(&mut self, name: &str, expr: &Expr) -> mirlin::Result<Vec<Value>> {
        let (args, prototype) = (self.operands(expr)?, &self.globals.functions[name]);
        let callee = self.unit.function(name)?;
        if !prototype.variadic {
            return Ok(self.b.call(callee, &args));
        }
        let extra = expr.operands[prototype.params.len()..].iter().map(|arg| self.globals.param(arg.ty));
        Ok(self.b.call_variadic(callee, &extra.collect::<Vec<_>>(), &args))
    }

    fn value(&mut self, expr: &Expr) -> mirlin::Result<Value> {
        self.compute(expr).inspect(|&value| self.mark(expr.ty, value))
    }

    fn compute(&mut self, expr: &Expr) -> mirlin::Result<Value> {
        let ty = self.machine_type(expr.ty);
        Ok(match &expr.op {
            Op::Nil => self.b.int(ty, 0),
            Op::Int(value) => self.b.int(ty, (*value).into()),
            Op::Bool(value) => self.b.int(ty, (*value).into()),
            Op::Float(value) => self.b.f64(*value),
            Op::Str(text) => self.b.address_of(self.unit.string(text)?),
            Op::Local(_) | Op::Member { .. } => self.place(expr).map(|place| self.read(place, expr.ty))?,
            Op::Call(name) => self.call(name, expr)?[0],
            Op::Not | Op::Binary(Binary::And | Binary::Or) => self.truth(expr)?,
            Op::Binary(binary) => {
                let values = self.operands(expr)?;
                self.arithmetic(*binary, expr.operands[0].ty, values[0], values[1])
            }
            Op::Negate if expr.ty == Type::F64 => self.operands(expr).map(|values| self.b.fneg(values[0]))?,
            Op::Negate => {
                let (value, zero) = (self.operands(expr)?[0], self.b.int(ty, 0));
                self.b.sub(zero, value)
            }
            Op::Convert => {
                let value = self.operands(expr)?[0];
                match (expr.operands[0].ty, expr.ty) {
                    (from, to) if from == to || from == Type::Nil => value,
                    (Type::Bool, Type::F64) => self.b.uitofp(ty, value),
                    (Type::Bool, _) => self.b.zext(ty, value),
                    (Type::F64, _) => self.b.fptosi_sat(ty, value),
                    (_, Type::F64) => self.b.sitofp(ty, value),
                    (_, Type::I64) => self.b.sext(ty, value),
                    _ => self.b.trunc(ty, value),
                }
            }
            Op::Construct { layout } => {
                let (values, layout) = (self.operands(expr)?, &self.globals.layouts[*layout]);
                let whole =
                    if expr.ty.is_reference() { self.new_object(layout)? } else { self.allocate(expr.ty) };
                for (field, value) in layout.fields.iter().zip(values) {
                    let address = self.b.offset(whole, field.offset as i64);
                    self.write(Place::Memory(address), field.ty, value);
                }
                whole
            }
            Op::Variable(_) | Op::Field(_) | Op::Cast(_) => unreachable!("the checker resolves names"),
        })
    }

    fn arithmetic(&mut self, binary: Binary, ty: Type, x: Value, y: Value) -> Value {
        match (binary, ty) {
            (Binary::Compare(_, predicate), Type::F64) => self.b.fcmp(predicate, x, y),
            (Binary::Add, Type::F64) => self.b.fadd(x, y),
            (Binary::Subtract, Type::F64) => self.b.fsub(x, y),
            (Binary::Multiply, Type::F64) => self.b.fmul(x, y),
            (Binary::Divide, Type::F64) => self.b.fdiv(x, y),
            (Binary::Remainder, Type::F64) => self.b.frem(x, y),
            (Binary::Compare(predicate, _), _) => self.b.icmp(predicate, x, y),
            (Binary::Add, _) => self.b.add(x, y),
            (Binary::Subtract, _) => self.b.sub(x, y),
            (Binary::Multiply, _) => self.b.mul(x, y),
            (Binary::Divide, _) => self.b.checked_sdiv(x, y, Fault::ByZero as u8, Fault::Overflow as u8),
            (Binary::Remainder, _) => self.b.checked_srem(x, y, Fault::ByZero as u8),
            (Binary::And | Binary::Or, _) => unreachable!("these are conditions"),
        }
    }
}
