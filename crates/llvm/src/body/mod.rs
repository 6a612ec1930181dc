//! Function bodies. This file walks the blocks of text and translates control flow. `decoded` walks those of bitcode.

mod arithmetic;
mod assembly;
mod avx512;
mod bfloat;
mod calls;
mod classes;
mod constrained;
mod debug;
pub(crate) mod decoded;
mod direct;
mod exceptions;
mod fixed_point;
mod funclets;
mod intrinsics;
mod lanes;
mod library;
mod lifetimes;
mod masked;
mod memory;
mod numbers;
mod printed;
mod processor;
mod repeated;
mod structures;
mod templates;
mod values;
mod weights;

pub(crate) use values::Locals;

use crate::constants::Constants;
use crate::features::Features;
use crate::functions::Definition;
use crate::globals::Globals;
use crate::lexer::{Attachment, Lexer, Name};
use crate::types::{Ty, Types};
use mirlin_mir::op::*;
use mirlin_mir::{
    Block, Emit, Error, Function, Inst, Opcode, Operand, Position, Reg, Result, Source, Type, operands,
};
use values::Value;

struct Body<'s, 'a> {
    lexer: Lexer<'a>,
    globals: &'s Globals<'a>,
    types: &'s mut Types<'a>,
    locals: &'s mut Locals<'a>,
    definition: &'s Definition<'a>,
    func: &'s mut Function,
    at: Position,
    /// The operands of debug records that name a local value.
    pending: Vec<(Inst, usize, Name<'a>, Type)>,
    handlers: exceptions::Handlers,
    /// The targets that a branch rarely takes.
    unlikely: Vec<Block>,
    /// What the last `llvm.expect` said of a value.
    expected: Option<(Reg, i64)>,
    /// The operands being read are those of a constant expression, where each has its type.
    in_expression: bool,
    /// A lifetime marker does not plainly name one whole stack object.
    has_vague_marker: bool,
}

/// A `phi` whose inputs are being read.
struct Phi {
    result: Value,
    at: Position,
    inputs: smallvec::SmallVec<[(Value, Block); 4]>,
}

impl Emit for Body<'_, '_> {
    #[inline]
    fn func(&mut self) -> &mut Function {
        self.func
    }

    #[inline]
    fn position(&self) -> Position {
        self.at
    }

    // Nearly every caller knows the opcode and the number of operands.
    #[inline(always)]
    fn value(&mut self, opcode: Opcode, ty: Type, inputs: &[Operand]) -> Reg {
        match (opcode, inputs) {
            (G_CONSTANT | G_FCONSTANT, &[Operand::Imm(number)]) => self.shared_number(opcode, ty, number),
            _ => self.func.insert_value(self.at, opcode, ty, inputs).1,
        }
    }
}

pub(crate) fn translate<'a>(
    source: Source<'a>,
    globals: &Globals<'a>,
    types: &mut Types<'a>,
    locals: &mut Locals<'a>,
    definition: &Definition<'a>,
    func: &mut Function,
) -> Result<()> {
    locals.reset(definition.start);
    let translated = translate_with(source, globals, types, locals, definition, func, |body| body.blocks());
    translated.map_err(|error| source.locate(locals.offset_of(error.inst()), error))
}

/// Starts a function, has `read` fill it, and verifies it.
fn translate_with<'a>(
    source: Source<'a>,
    globals: &Globals<'a>,
    types: &mut Types<'a>,
    locals: &mut Locals<'a>,
    definition: &Definition<'a>,
    func: &mut Function,
    read: impl FnOnce(&mut Body<'_, 'a>) -> Result<()>,
) -> Result<()> {
    definition.attributes.check(source)?;
    let processor = definition.processor();
    let features = match locals.features {
        Some((last, features)) if last == processor => features,
        _ => Features::new(globals.module.isa, processor, globals.processor)
            .map_err(|error| source.locate(definition.start, error))?,
    };
    locals.features = Some((processor, features));
    if definition.is_soft() && !features.is_soft {
        let error = Error::unsupported(
            "the function attribute 'use-soft-float' is not supported without the feature '+soft-float'",
        );
        return Err(source.locate(definition.start, error));
    }
    func.reset(definition.symbol);
    func.debug = definition.subprogram.map(mirlin_mir::debug::Debug::new);
    let objects = std::mem::take(&mut func.frame.objects);
    func.frame = mirlin_mir::Frame { objects, features: features.choice, ..definition.frame() };
    let at = Position::end_of(func.new_block());
    let mut body = Body {
        lexer: Lexer::new(source, definition.body),
        globals,
        types,
        locals,
        definition,
        func,
        at,
        pending: Vec::new(),
        handlers: Default::default(),
        unlikely: Vec::new(),
        expected: None,
        in_expression: false,
        has_vague_marker: false,
    };
    let symbols = &globals.module.symbols;
    body.begin()?;
    read(&mut body)?;
    func.verify_and_keep_cfg(symbols)?;
    features.check(func, symbols)
}

impl<'a> Body<'_, 'a> {
    fn constants(&mut self) -> Constants<'_, 'a> {
        Constants { lexer: &mut self.lexer, types: self.types, globals: self.globals }
    }

    #[inline]
    fn parse_type(&mut self) -> Result<Ty> {
        self.types.parse(&mut self.lexer)
    }

    /// Emits what comes before the first instruction, for text and bitcode alike.
    fn begin(&mut self) -> Result<()> {
        self.params()?;
        self.count_call()
    }

    fn blocks(&mut self) -> Result<()> {
        self.lexer.expect(b'{')?;
        while self.func.layout.is_empty() || !self.lexer.eat(b'}') {
            let label = self.lexer.label()?;
            // This only orders LLVM's own lists.
            if label.is_none() && self.lexer.eat_word("uselistorder") {
                while !self.lexer.eat(b',') && !self.lexer.rest().is_empty() {
                    self.lexer.skip_token()?;
                }
                self.lexer.skip_group()?;
                continue;
            }
            self.locals.begin_statement(self.func.inst_capacity(), self.lexer.pos);
            self.begin_block(label)?;
            while self.func.falls_through(self.at.block) {
                self.locals.begin_statement(self.func.inst_capacity(), self.lexer.pos);
                self.statement()?;
            }
        }
        self.locals.check_all_defined(&self.lexer)?;
        self.finish(Some)
    }

    #[inline(always)]
    fn begin_block(&mut self, label: Option<Name<'a>>) -> Result<()> {
        let entry = self.func.layout.is_empty().then_some(self.at.block);
        self.at = Position::end_of(self.define_block(label, entry)?);
        self.func.layout.push(self.at.block);
        Ok(())
    }

    /// Does what must wait for the last block. The lexer must be in the text of the top level. `local_name` gives the name
    /// that a block has in the body, from the one that it has in a `blockaddress`.
    fn finish(&mut self, local_name: impl Fn(Name<'a>) -> Option<Name<'a>>) -> Result<()> {
        for (&name, &label) in self.globals.labels.get(&self.func.symbol).into_iter().flatten() {
            if let Some(block) = local_name(name).and_then(|name| self.locals.find_block(name)) {
                self.func.blocks[block].label = Some(label);
            }
        }
        self.resolve_records();
        self.mark_cold_blocks();
        self.has_vague_marker |= !self.handlers.funclets.is_empty();
        self.drop_vague_markers();
        if self.definition.attributes.get("frame-pointer").is_some_and(|when| when.starts_with("non-leaf")) {
            let may_call = |opcode: Opcode| {
                matches!(opcode, G_CALL | G_MEMCPY | G_MEMMOVE | G_MEMSET)
                    || MATH_FUNCTIONS.iter().any(|row| row.0 == opcode)
            };
            let calls = self.func.all_insts().any(|inst| may_call(self.func.opcode(inst)));
            self.func.frame.keeps_frame_pointer = calls;
        }
        self.resolve_handlers()
    }

    fn params(&mut self) -> Result<()> {
        let signature = self.globals.callees[&self.func.symbol].signature.clone()?;
        if signature.params.len() > Function::MAX_DEFS {
            return Err(Error::limit(format!("a function has at most {} parameters", Function::MAX_DEFS)));
        }
        self.func.signature = Some(signature);
        let mut regs = Vec::new();
        for &(ty, name) in &self.definition.params {
            let value = self.define_fresh(name, ty)?;
            regs.extend(self.regs(value).map(Operand::Reg));
        }
        let params = self.func.insert_with_defs(self.at, G_PARAMS, regs.len(), &regs);
        self.locals.numbers.reset(params);
        Ok(())
    }

    #[inline(always)]
    fn statement(&mut self) -> Result<()> {
        let first = self.func.inst_capacity();
        if self.lexer.eat(b'#') {
            return self.record();
        }
        let mut name = None;
        if self.lexer.peek() == b'%' {
            name = Some(self.lexer.local_name()?);
            self.lexer.expect(b'=')?;
        }
        let value = match self.printed() {
            Some(outcome) => outcome?,
            None => self.instruction(&mut name)?,
        };
        while self.lexer.eat(b',') {
            match self.lexer.attachment()? {
                Some((Attachment::Weights, node)) => self.weigh(node),
                Some((Attachment::Type, node)) => self.classify(node, first),
                Some((attachment, node)) => self.attach(attachment, node, first),
                None => {}
            }
        }
        match (value, name) {
            (Some(value), _) => self.define(name, value),
            (None, Some(name)) => Err(Error::new(format!("this instruction has no value to call %{name}"))),
            (None, None) => Ok(()),
        }
    }

    /// Takes the name if the instruction must define it itself.
    #[inline(never)]
    fn instruction(&mut self, name: &mut Option<Name<'a>>) -> Result<Option<Value>> {
        let start = self.lexer.pos;
        Ok(match self.lexer.word() {
            "load" => Some(self.load()?),
            "getelementptr" => Some(self.element_address()?),
            "br" => self.branch().map(|()| None)?,
            "store" => self.store().map(|()| None)?,
            "icmp" => Some(self.compare(false)?),
            keyword @ ("call" | "tail" | "musttail" | "notail") => self.call(keyword)?,
            "alloca" => Some(self.alloca()?),
            "invoke" => self.invoke(name.take()).map(|()| None)?,
            "callbr" => self.call_and_branch(name.take()).map(|()| None)?,
            "landingpad" => Some(self.landing_pad()?),
            keyword @ ("cleanuppad" | "catchpad" | "catchswitch") => {
                self.pad(keyword, name.take()).map(|()| None)?
            }
            keyword @ ("cleanupret" | "catchret") => self.leave_funclet(keyword).map(|()| None)?,
            "resume" => self.resume().map(|()| None)?,
            "phi" => self.phi(name.take()).map(|()| None)?,
            "ret" => self.ret().map(|()| None)?,
            "switch" => self.switch().map(|()| None)?,
            "indirectbr" => self.indirect_branch().map(|()| None)?,
            "unreachable" => {
                self.inst(UNREACHABLE, &[]);
                None
            }
            "fence" => self.fence().map(|()| None)?,
            "cmpxchg" => Some(self.compare_exchange()?),
            "atomicrmw" => Some(self.atomic_update()?),
            keyword => Some(self.operation(keyword, start)?),
        })
    }

    /// Whether a comma and another operand follow, rather than a comma and metadata. Passes the comma if so.
    #[inline]
    fn more_operands(&mut self) -> bool {
        let start = self.lexer.pos;
        let more = self.lexer.eat(b',') && self.lexer.peek() != b'!';
        if !more {
            self.lexer.pos = start;
        }
        more
    }

    fn target(&mut self) -> Result<Block> {
        self.lexer.expect_word("label")?;
        self.block()
    }

    fn branch(&mut self) -> Result<()> {
        if self.lexer.peek() != b'l' {
            let condition = self.reg_of(Ty::Int(Type::S1))?;
            self.lexer.expect(b',')?;
            let taken = self.target()?;
            self.lexer.expect(b',')?;
            self.inst(G_BRCOND, operands![condition, taken]);
        }
        self.target().map(|target| self.jump(target))
    }

    /// As [`Emit::inst`], for one of the commonest instructions that have no result.
    #[inline(always)]
    fn effect(&mut self, opcode: Opcode, operands: &[Operand]) {
        self.func.insert_inline(self.at, opcode, 0, operands);
    }

    /// The last instruction of a `br`.
    #[inline(always)]
    fn jump(&mut self, target: Block) {
        self.effect(G_BR, operands![target]);
        if let Some((value, likely)) = self.expected.take() {
            self.expect(value, likely);
        }
    }

    fn switch(&mut self) -> Result<()> {
        let (ty, value) = self.typed_reg()?;
        self.lexer.expect(b',')?;
        let mut operands = vec![value.into(), self.target()?.into()];
        self.lexer.expect(b'[')?;
        while !self.lexer.eat(b']') {
            let start = self.lexer.pos;
            let (case_ty, case) = self.constants().typed_scalar()?;
            if case_ty != ty || !case.is_number() {
                return Err(self.lexer.error_at(start, "a case must be a number of the switch's type"));
            }
            self.lexer.expect(b',')?;
            operands
                .extend([self.func.int_operand(ty.bits()?, |index| case.word(index)), self.target()?.into()]);
        }
        self.inst(G_SWITCH, &operands);
        Ok(())
    }

    fn indirect_branch(&mut self) -> Result<()> {
        let mut operands = vec![self.typed_reg()?.1.into()];
        self.lexer.expect(b',')?;
        self.lexer.expect(b'[')?;
        let mut more = !self.lexer.eat(b']');
        while more {
            operands.push(self.target()?.into());
            more = self.lexer.more_before(b']')?;
        }
        self.inst(G_BRINDIRECT, &operands);
        Ok(())
    }

    fn ret(&mut self) -> Result<()> {
        let ty = self.parse_type()?;
        self.check_result(ty)?;
        let value = if ty == Ty::Void { None } else { Some(self.operand(ty)?) };
        self.return_value(value);
        Ok(())
    }

    fn check_result(&self, ty: Ty) -> Result<()> {
        if ty != self.definition.result {
            return Err(Error::new("this is not the type that the function returns"));
        }
        Ok(())
    }

    fn return_value(&mut self, value: Option<Value>) {
        let regs: smallvec::SmallVec<[_; 2]> =
            value.into_iter().flat_map(|value| self.regs(value)).map(Operand::Reg).collect();
        self.inst(G_RETURN, &regs);
    }

    fn phi(&mut self, name: Option<Name<'a>>) -> Result<()> {
        self.skip_flags();
        let ty = self.parse_type()?;
        let mut phi = self.begin_phi(name, ty)?;
        let mut more = self.lexer.peek() == b'[';
        while more {
            self.lexer.expect(b'[')?;
            let value = self.operand(ty)?;
            self.lexer.expect(b',')?;
            phi.inputs.push((value, self.block()?));
            self.lexer.expect(b']')?;
            more = self.more_operands();
        }
        self.end_phi(phi)
    }

    #[inline]
    fn begin_phi(&mut self, name: Option<Name<'a>>, ty: Ty) -> Result<Phi> {
        let result = self.define_fresh(name, ty)?;
        // Constants go in the entry block, which dominates every predecessor.
        let entry = self.func.layout[0];
        let invoke = self.func.unwind_of(entry).and_then(|unwind| self.func.unwinding_call(unwind));
        let in_entry = invoke.map_or(self.func.before_terminators(entry), |call| self.func.before(call));
        Ok(Phi { result, at: std::mem::replace(&mut self.at, in_entry), inputs: Default::default() })
    }

    #[inline]
    fn end_phi(&mut self, Phi { result, at, mut inputs }: Phi) -> Result<()> {
        self.at = at;
        // LLVM lists a predecessor once for each of its edges.
        inputs.sort_by_key(|input| input.1);
        inputs.dedup_by_key(|input| input.1);
        let mut operands = smallvec::SmallVec::<[Operand; 9]>::new();
        for leaf in 0..self.types.leaf_count(result.ty)? {
            operands.clear();
            operands.push(self.leaf(result, leaf).into());
            for &(value, from) in &inputs {
                operands.push(self.leaf(value, leaf).into());
                operands.push(from.into());
            }
            self.inst(G_PHI, &operands);
        }
        Ok(())
    }
}
