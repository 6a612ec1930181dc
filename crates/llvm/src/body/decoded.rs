//! A body that comes from bitcode. The commonest instructions go from their records straight to the methods that the
//! reader of text calls, in `direct` and `repeated`. Each of the others is spelled as one statement for that reader.

use super::Body;
use super::repeated::Calls;
use super::values::{Locals, Value};
use crate::bitcode::{
    self, Bitcode, DebugRecord, Form, Instruction, Item, Scope, Shape, Speller, TypeId, Use, ValueId,
};
use crate::constants::Scalar;
use crate::functions::Definition;
use crate::globals::Globals;
use crate::lexer::{Attachment, Lexer, Name};
use crate::types::{Ty, Types};
use bumpalo::Bump;
use mirlin_mir::op::G_CONSTANT;
use mirlin_mir::{
    Block, Emit, Error, Function, Position, Reg, Result, Source, SourceLoc, Symbol, sign_extend,
};

/// What has been found out about the module's tables. One thread keeps it from one body to the next.
#[derive(Default)]
pub(crate) struct Known {
    function: bitcode::Function,
    tables: Tables,
}

impl Known {
    pub fn new(Bitcode { module, .. }: &Bitcode<'_>) -> Known {
        let types = vec![None; module.types.count()];
        let symbols = vec![None; module.globals.len()];
        let calls = Calls::new(module.globals.len());
        Known {
            function: bitcode::Function::for_module(module),
            tables: Tables { types, symbols, calls, text: String::new() },
        }
    }
}

#[derive(Default)]
pub(super) struct Tables {
    types: Vec<Option<Ty>>,
    symbols: Vec<Option<Symbol>>,
    pub calls: Calls,
    text: String,
}

/// What stays the same for every body of a file.
#[derive(Clone, Copy)]
pub(crate) struct Origin<'a> {
    pub bitcode: &'a Bitcode<'a>,
    /// The top level as text.
    pub source: Source<'a>,
    /// Keeps each statement that is spelled, since the tables of names may borrow from any text that is read.
    pub arena: &'a Bump,
}

pub(super) struct Decoded<'d, 's, 'a> {
    pub body: &'d mut Body<'s, 'a>,
    pub scope: Scope<'d>,
    pub tables: &'d mut Tables,
    origin: Origin<'a>,
    /// The group of the function's attributes.
    pub attribute_group: Option<usize>,
    pub pointer_ty: Ty,
    may_be_direct: bool,
    /// The number of bytes that have been spelled for this body.
    spelled: usize,
}

/// Where an error is that belongs to no instruction. That of an instruction is its index plus one.
const HEADER: usize = 0;

pub(crate) fn translate<'a>(
    origin: Origin<'a>,
    globals: &Globals<'a>,
    types: &mut Types<'a>,
    locals: &mut Locals<'a>,
    Known { function, tables }: &mut Known,
    definition: &Definition<'a>,
    func: &mut Function,
) -> Result<()> {
    let Origin { bitcode, source, .. } = origin;
    let module = &bitcode.module;
    let index = bitcode.headers.partition_point(|&start| start < definition.start);
    let name = |error: Error| error.in_function(&globals.module.symbols[definition.symbol].name);
    function.read(module, index).map_err(|error| name(source.without_text().locate(0, error)))?;
    locals.reset(HEADER);
    let scope = Scope { module, function };
    let translated = super::translate_with(source, globals, types, locals, definition, func, |body| {
        let attribute_group = module.attribute_group(index)?;
        let pointer_ty = Ty::Int(body.func.isa.pointer());
        Decoded { body, scope, tables, origin, attribute_group, pointer_ty, may_be_direct: false, spelled: 0 }
            .blocks()
    });
    translated.map_err(|error| {
        let Some(index) = locals.offset_of(error.inst()).checked_sub(1) else {
            return name(source.locate(definition.start, error));
        };
        // If it cannot be spelled, its start is still worth showing.
        let mut text = String::new();
        _ = Speller::new(scope, &bitcode.numbers, &mut text).statement(index as u32);
        name(Source { text: &text, ..source }.locate(0, error))
    })
}

/// That of a value or block. A large number must have its digits.
#[inline(always)]
fn name_of(number: u32, arena: &Bump) -> Name<'_> {
    match number {
        ..=Name::MAX_SMALL_NUMBER => Name::numbered(number),
        _ => Name::at_start_of(arena.alloc_str(&number.to_string())),
    }
}

impl<'a> Decoded<'_, '_, 'a> {
    fn blocks(&mut self) -> Result<()> {
        let function = self.scope.function;
        self.check_own_attachments()?;
        // Beyond that, a name is looked up by its spelling.
        self.may_be_direct = function.numbers <= Name::MAX_SMALL_NUMBER;
        if self.may_be_direct {
            self.body.locals.expect_numbers(function.numbers as usize);
        }
        let has_debug_information = self.body.func.debug.is_some();
        let mut records = if has_debug_information { &function.debug_records[..] } else { &[] };
        let mut attachments = &function.metadata.attachments[..];
        for (position, &(number, start)) in function.blocks.iter().enumerate() {
            let end =
                function.blocks.get(position + 1).map_or(function.instructions.len(), |next| next.1 as usize);
            self.begin_block(number)?;
            for (index, instruction) in (start..).zip(&function.instructions[start as usize..end]) {
                self.body.locals.begin_statement(self.body.func.inst_capacity(), index as usize + 1);
                if has_debug_information {
                    self.debug_records(index, &mut records)?;
                    let location = self.origin.bitcode.numbers.debug.location(function, instruction);
                    self.body.at.loc = location.map(SourceLoc::of).unwrap_or_default();
                }
                if attachments.first().is_some_and(|attachment| attachment.owner == index) {
                    self.instruction_with_attachments(index, instruction, &mut attachments)?;
                } else if !(self.may_be_direct && self.direct(index, instruction)?) {
                    self.spelled_instruction(index, instruction, self.may_be_direct)?;
                }
            }
        }
        if !attachments.is_empty() {
            return Err(bitcode::damaged("an attachment belongs to no instruction"));
        }
        let arena = self.origin.arena;
        let local_name =
            |label: Name<'a>| Some(name_of(function.block(label.text.parse().ok()?).ok()?, arena));
        let labels = self.body.globals.labels.get(&self.body.func.symbol);
        if labels.is_some_and(|labels| labels.keys().any(|&label| local_name(label).is_none())) {
            return Err(bitcode::damaged("an address names a block that is not defined"));
        }
        self.body.lexer = Lexer::new(self.origin.source, self.body.definition.body);
        self.body.finish(local_name)
    }

    #[inline(always)]
    fn begin_block(&mut self, number: u32) -> Result<()> {
        let Some(block) = self.body.locals.define_awaited_block(number) else {
            return self.begin_unseen_block(number);
        };
        self.body.at = Position::end_of(block);
        self.body.func.layout.push(block);
        Ok(())
    }

    #[inline(never)]
    fn begin_unseen_block(&mut self, number: u32) -> Result<()> {
        self.body.begin_block(Some(name_of(number, self.origin.arena)))
    }

    /// Takes those that stand before the instruction.
    fn debug_records(&mut self, index: u32, records: &mut &[DebugRecord]) -> Result<()> {
        while let Some((&record, rest)) = records.split_first().filter(|split| split.0.before == index) {
            *records = rest;
            self.spell(|speller| speller.debug_record(record).map(drop))?;
            self.statement()?;
        }
        Ok(())
    }

    /// Those that matter are part of the header, unless they are written in a way that the search for them does not know.
    fn check_own_attachments(&self) -> Result<()> {
        let Scope { module, function } = self.scope;
        for attachment in &function.attachments {
            if let (name, Use::Spelled) = module.attachment_kind(attachment.kind)?
                && !module.has_debug_information()
                && !bitcode::may_have_attachments(module, function.index)
            {
                let name = String::from_utf8_lossy(name);
                return Err(Error::unsupported(format!(
                    "the abbreviated attachment '{name}' is not supported"
                )));
            }
        }
        Ok(())
    }

    /// Takes the instruction's attachments from the start of the list.
    #[inline(never)]
    fn instruction_with_attachments(
        &mut self,
        index: u32,
        instruction: &Instruction,
        attachments: &mut &[bitcode::Attachment],
    ) -> Result<()> {
        let first = self.body.func.inst_capacity();
        let mut may_be_direct = self.may_be_direct;
        let mut assignment = None;
        let mut weights = None;
        let mut tag = None;
        while let Some((attachment, rest)) = attachments.split_first().filter(|split| split.0.owner == index)
        {
            *attachments = rest;
            match self.scope.module.attachment_kind(attachment.kind)?.1 {
                Use::Assignment => {
                    assignment = self.origin.bitcode.numbers.debug.node(self.scope, attachment.node)
                }
                Use::Weights => weights = Some(attachment.node),
                Use::Type => tag = Some(attachment.node),
                Use::Harmless => {}
                Use::Debug | Use::Spelled => may_be_direct = false,
            }
        }
        if !(may_be_direct && self.direct(index, instruction)?) {
            self.spelled_instruction(index, instruction, may_be_direct)?;
        } else if let Some(node) = assignment {
            self.body.attach(Attachment::Assignment, node, first);
        }
        if let Some(tag) = tag {
            self.classify(tag, first);
        }
        weights.map_or(Ok(()), |node| self.weigh(node))
    }

    /// A function may number nodes of its own, so no class is remembered.
    fn classify(&mut self, tag: u32, first: usize) {
        let scope = self.scope;
        let read = |node: u32| {
            let Item::Node(_, fields) = scope.metadata(node).ok()? else { return None };
            let name = match scope.metadata(bitcode::reference(*fields.0.first()?)?).ok()? {
                Item::String(name) => Some(name),
                _ => None,
            };
            Some((name, fields.0.get(1).and_then(|&field| bitcode::reference(field))))
        };
        self.body.give_class(super::classes::class_of(tag, read), first);
    }

    /// As [`Decoded::define`], for a value of one register.
    #[inline(always)]
    pub(super) fn define_reg(&mut self, instruction: &Instruction, ty: Ty, reg: Reg) -> Result<()> {
        if self.body.locals.define_unused(instruction.number, ty, reg) {
            Ok(())
        } else {
            self.define_used(instruction, ty, reg)
        }
    }

    /// This keeps the usual way from building the value in memory.
    #[inline(never)]
    fn define_used(&mut self, instruction: &Instruction, ty: Ty, reg: Reg) -> Result<()> {
        self.define(instruction, Value::new(ty, reg))
    }

    /// Names the value of an instruction that was not spelled.
    pub(super) fn define(&mut self, instruction: &Instruction, value: Value) -> Result<()> {
        // As in text, the copies that an earlier use calls for belong to no line.
        self.body.at.loc = SourceLoc::default();
        self.body.define(Some(Name::numbered(instruction.number)), value)
    }

    #[inline(never)]
    fn spelled_instruction(
        &mut self,
        index: u32,
        instruction: &Instruction,
        may_be_repeated: bool,
    ) -> Result<()> {
        let first = self.body.func.inst_capacity();
        self.spell(|speller| speller.statement(index).map(drop))?;
        self.statement()?;
        if may_be_repeated && let bitcode::Op::Call(call) = instruction.op {
            self.learn_call(index, call, first);
        }
        Ok(())
    }

    /// Reads the statement that has just been spelled.
    #[inline(never)]
    fn statement(&mut self) -> Result<()> {
        // It has its location as an attachment.
        self.body.at.loc = SourceLoc::default();
        self.body.statement()?;
        if self.body.lexer.rest().is_empty() {
            Ok(())
        } else {
            Err(self.body.lexer.expected("the end of the instruction"))
        }
    }

    #[inline(never)]
    fn weigh(&mut self, node: u32) -> Result<()> {
        let scope = self.scope;
        let Item::Node(_, fields) = scope.metadata(node)? else { return Ok(()) };
        let mut items = fields.0.iter().filter_map(|&field| scope.metadata(bitcode::reference(field)?).ok());
        if let Some(Item::String(b"branch_weights")) = items.next() {
            self.body.weigh_edges(items.filter_map(|item| match item {
                Item::Value(id) => scope.value(id).ok()?.form.number(),
                _ => None,
            }));
        }
        Ok(())
    }

    /// Points the lexer at what `write` spells.
    fn spell(&mut self, write: impl FnOnce(&mut Speller<'_>) -> Result<()>) -> Result<()> {
        self.tables.text.clear();
        let mut speller = Speller::new(self.scope, &self.origin.bitcode.numbers, &mut self.tables.text);
        write(&mut speller)?;
        // A statement cannot reach the definition of a named type, so that is read first.
        for id in speller.mentioned {
            self.ty(id)?;
        }
        self.tables.text.push('\n');
        self.spelled += self.tables.text.len();
        if self.spelled > self.scope.module.limit {
            return Err(bitcode::too_large(self.scope.module.limit));
        }
        let text = self.origin.arena.alloc_str(&self.tables.text);
        self.body.lexer = Lexer::new(Source { text, ..self.origin.source }, 0);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn ty(&mut self, id: TypeId) -> Result<Ty> {
        loop {
            match self.tables.types[id.index()] {
                Some(ty) => return Ok(ty),
                None => self.read_type(id)?,
            }
        }
    }

    #[inline(never)]
    fn read_type(&mut self, id: TypeId) -> Result<()> {
        let mut lexer = Lexer::new(self.origin.source, self.scope.module.types.offset(id));
        self.tables.types[id.index()] = Some(self.body.types.parse(&mut lexer)?);
        Ok(())
    }

    /// That of a value that is a global.
    #[inline]
    pub(super) fn symbol(&mut self, id: ValueId) -> Result<Symbol> {
        if let Some(symbol) = self.tables.symbols[id as usize] {
            return Ok(symbol);
        }
        self.find_symbol(id).inspect(|&symbol| self.tables.symbols[id as usize] = Some(symbol))
    }

    #[inline(never)]
    fn find_symbol(&mut self, id: ValueId) -> Result<Symbol> {
        // Most names stand for themselves.
        let symbols = &self.body.globals.module.symbols;
        if let Ok(name) = str::from_utf8(self.scope.module.globals[id as usize].name)
            && !name.starts_with('\x01')
            && !name.starts_with("llvm.")
            && let Some(symbol) = symbols.find(name)
        {
            return Ok(symbol);
        }
        self.body.lexer = Lexer::new(self.origin.source, self.origin.bitcode.names[id as usize] as usize);
        self.body.constants().symbol()
    }

    #[inline(always)]
    pub(super) fn block(&mut self, index: u32) -> Result<Block> {
        self.body.block_named(Name::numbered(self.scope.function.block(index)?), 0)
    }

    /// A local of one register that has been defined or used, which most operands are.
    #[inline(always)]
    fn known_reg(&self, id: ValueId) -> Option<(Ty, Reg)> {
        self.body.locals.numbered_reg(self.scope.local_number(id)?)
    }

    /// The register of a local that is known, or of a short integer.
    #[inline(always)]
    pub(super) fn common_reg(&mut self, id: ValueId) -> Option<(Ty, Reg)> {
        if let Some(known) = self.known_reg(id) {
            return Some(known);
        }
        let reg = self.integer(id)?;
        Some((Ty::Int(self.body.func.ty(reg)), reg))
    }

    /// Makes an integer of up to 64 bits, if the value is one and its type has been read.
    #[inline(never)]
    fn integer(&mut self, id: ValueId) -> Option<Reg> {
        let value = self.scope.value(id).ok()?;
        match self.tables.types[value.ty.index()]? {
            Ty::Int(ty) if ty.is_scalar() && ty.bits() <= 64 => {
                let number = self.body.func.integer(sign_extend(value.form.number()?, ty.bits()));
                Some(self.body.value(G_CONSTANT, ty, &[number]))
            }
            _ => None,
        }
    }

    #[inline(always)]
    pub(super) fn typed_reg(&mut self, id: ValueId) -> Result<(Ty, Reg)> {
        if let Some(common) = self.common_reg(id) {
            return Ok(common);
        }
        let value = self.operand(id)?;
        Ok((value.ty, value.reg()?))
    }

    #[inline(never)]
    pub(super) fn operand(&mut self, id: ValueId) -> Result<Value> {
        let value = *self.scope.value(id)?;
        let ty = self.ty(value.ty)?;
        let reg = match (value.form, &self.scope.module.types[value.ty]) {
            (Form::Local(number), _) => return self.body.local(Name::numbered(number), ty, 0),
            (Form::Integer(number), Shape::Integer(..=64)) => self.body.constant(ty.reg()?, number),
            (Form::Null, Shape::Integer(..=64) | Shape::Pointer { .. }) => self.body.constant(ty.reg()?, 0),
            (Form::Global, _) => {
                let address = Scalar::of_symbol(self.symbol(id)?);
                self.body.materialize(ty, ty.reg()?, &address)
            }
            _ => {
                self.spell(|speller| speller.value(id).map(drop))?;
                return self.body.operand(ty);
            }
        };
        Ok(Value::new(ty, reg))
    }
}
