//! The table of scopes, and the code that enters a funclet and that goes on after a catch.

use super::sharing::Shared;
use super::{Kind, Pad, Read, Token};
use mirlin_mir::exceptions::{Clause, ExceptionType, Handler};
use mirlin_mir::funclets::{Catch, Funclets, Request, Scope};
use mirlin_mir::op::*;
use mirlin_mir::{
    Block, Emit, Error, Function, Inst, InstFlags, IntPredicate, MemAccess, Operand, Position, Reg, Result,
    StackSlot, Symbol, Type, operands,
};
use rustc_hash::FxHashMap;

/// The distance from the frame pointer to the first stack argument.
const FIRST_ARGUMENT: u64 = 16;
const WORD: Type = Type::S64;

fn malformed() -> Error {
    Error::new("the pads of this function do not nest as LLVM's rules ask")
}

struct Translator<'a> {
    func: &'a mut Function,
    read: &'a Read,
    by_block: FxHashMap<Block, &'a Pad>,
    by_token: FxHashMap<Token, &'a Pad>,
    /// Where each cleanup goes on.
    cleanup_targets: FxHashMap<Token, Block>,
    scopes: Vec<Scope>,
    indices: FxHashMap<Block, u16>,
    /// By scope: the innermost one around it, or itself, that has catches.
    catching: Vec<Option<u16>>,
    /// By number: the first block of each funclet.
    entries: Vec<Block>,
    shared: Shared,
}

pub(super) fn translate(
    func: &mut Function,
    read: &Read,
    unwinds: &[(Inst, Block)],
    personality: Symbol,
) -> Result<()> {
    let cleanups = read.exits.iter().filter(|exit| !exit.is_from_catch);
    let mut translator = Translator {
        shared: Shared::new(func),
        func,
        read,
        by_block: read.pads.iter().map(|pad| (pad.block, pad)).collect(),
        by_token: read.pads.iter().map(|pad| (pad.token, pad)).collect(),
        cleanup_targets: cleanups.filter_map(|exit| Some((exit.token, exit.target?))).collect(),
        scopes: Vec::new(),
        indices: FxHashMap::default(),
        catching: Vec::new(),
        entries: Vec::new(),
    };
    for pad in read.pads.iter().filter(|pad| !matches!(pad.kind, Kind::Catch { .. })) {
        translator.add_scopes(pad)?;
    }
    translator.share_phis(unwinds)?;
    let landings = translator.add_landings()?;
    translator.resolve_unwinds(unwinds, personality, &landings)?;
    let start = translator.add_entry()?;
    let Translator { func, scopes, shared, .. } = translator;
    func.frame.funclets = Some(Funclets { link: shared.link, scopes }.into());
    shared.finish(func, start);
    Ok(())
}

fn word_at(out: &mut impl Emit, ty: Type, pointer: Reg, offset: u64) -> Reg {
    out.load_part(ty, pointer, offset, MemAccess::load(ty, 8))
}

fn append_block(func: &mut Function) -> Block {
    let block = func.new_block();
    func.layout.push(block);
    block
}

impl<'a> Translator<'a> {
    fn pad_at(&self, block: Block) -> Result<&'a Pad> {
        let pad = self.by_block.get(&block).filter(|pad| !matches!(pad.kind, Kind::Catch { .. }));
        pad.copied()
            .ok_or_else(|| Error::new("with funclets, only a cleanuppad or a catchswitch can be unwound to"))
    }

    /// The pad that an exception reaches after `pad`, unless it leaves the funclet that both would be in.
    fn outer(&self, pad: &Pad) -> Result<Option<&'a Pad>> {
        let target = match pad.kind {
            Kind::Switch { unwinds_to, .. } => unwinds_to,
            _ => self.cleanup_targets.get(&pad.token).copied(),
        };
        Ok(target.map(|block| self.pad_at(block)).transpose()?.filter(|outer| outer.parent == pad.parent))
    }

    fn object_slot(&self, address: Reg) -> Result<StackSlot> {
        match self.func.def_with(address, G_FRAME_INDEX).map(|def| self.func.operand(def, 1)) {
            Some(Operand::Stack(slot)) => Ok(slot),
            _ => Err(Error::new("the object of a catchpad must be an alloca of the first block")),
        }
    }

    /// Adds those of `pad` and of the pads around it, from the outermost.
    fn add_scopes(&mut self, pad: &'a Pad) -> Result<()> {
        let mut missing = Vec::new();
        let mut next = Some(pad);
        while let Some(pad) = next.filter(|pad| !self.indices.contains_key(&pad.block)) {
            missing.push(pad);
            if missing.len() > self.read.pads.len() {
                return Err(malformed());
            }
            next = self.outer(pad)?;
        }
        let mut outer = next.map(|pad| self.indices[&pad.block]);
        for pad in missing.into_iter().rev() {
            let mut scope = Scope { outer, number: self.entries.len() as u32, catches: Vec::new() };
            match &pad.kind {
                Kind::Switch { handlers, .. } => {
                    for &handler in handlers {
                        let own = self.by_block.get(&handler).filter(|own| own.parent == Some(pad.token));
                        let Some(&&Pad { kind: Kind::Catch { ty, flags, object }, .. }) = own else {
                            return Err(malformed());
                        };
                        scope.catches.push(Catch {
                            ty,
                            flags,
                            object: object.map(|address| self.object_slot(address)).transpose()?,
                        });
                        self.entries.push(handler);
                    }
                }
                _ => self.entries.push(pad.block),
            }
            let index = u16::try_from(self.scopes.len()).ok().filter(|&index| index < u16::MAX);
            let index =
                index.ok_or_else(|| Error::limit(format!("a function has at most {} pads", u16::MAX)))?;
            let inherited = outer.and_then(|outer| self.catching[usize::from(outer)]);
            self.catching.push(if scope.catches.is_empty() { inherited } else { Some(index) });
            self.scopes.push(scope);
            self.indices.insert(pad.block, index);
            outer = Some(index);
        }
        Ok(())
    }

    /// No code can stand on an edge into a pad, so each input of its PHIs is stored before the call or the return that takes the edge.
    fn share_phis(&mut self, unwinds: &[(Inst, Block)]) -> Result<()> {
        let func = &mut *self.func;
        let mut sources = FxHashMap::<Block, Vec<(Block, Option<Inst>)>>::default();
        for &(unwind, pad) in unwinds {
            sources.entry(pad).or_default().push((func.block_of(unwind), func.unwinding_call(unwind)));
        }
        for (exit, target) in self
            .read
            .exits
            .iter()
            .filter(|exit| !exit.is_from_catch)
            .filter_map(|exit| Some((exit, exit.target?)))
        {
            sources.entry(target).or_default().push((func.block_of(exit.inst), Some(exit.inst)));
        }
        for pad in &self.read.pads {
            if let Kind::Switch { handlers, unwinds_to } = &pad.kind {
                for &target in handlers.iter().chain(unwinds_to) {
                    sources.entry(target).or_default().push((pad.block, None));
                }
            }
        }
        let phis: Vec<_> =
            self.read.pads.iter().flat_map(|pad| func.phis(pad.block).map(move |phi| (pad, phi))).collect();
        let mut stores = Vec::new();
        for &(pad, phi) in &phis {
            let offset = self.shared.allocate(func.ty(func.reg(phi, 0)));
            // A catchswitch has no code either, so what comes through one is stored where it came from.
            let mut work = vec![(pad.block, func.reg(phi, 0), 0)];
            while let Some((block, value, depth)) = work.pop() {
                let own = func.def_with(value, G_PHI).filter(|&def| func.block_of(def) == block);
                let inputs: FxHashMap<_, _> = own
                    .into_iter()
                    .flat_map(|def| func.phi_inputs(def))
                    .map(|(input, from)| (from, input))
                    .collect();
                for &(from, before) in sources.get(&block).into_iter().flatten() {
                    let input = if own.is_some() { *inputs.get(&from).ok_or_else(malformed)? } else { value };
                    match before {
                        Some(before) => stores.push((before, input, offset)),
                        None if depth < self.read.pads.len() => work.push((from, input, depth + 1)),
                        None => return Err(malformed()),
                    }
                }
            }
            self.shared.phis.push((phi, offset, matches!(pad.kind, Kind::Switch { .. })));
        }
        // One may be read from where another is about to go.
        for (before, input, _) in &mut stores {
            *input = func.cursor(func.before(*before)).unary(COPY, *input);
        }
        for (before, input, offset) in stores {
            self.shared.store(func, func.before(before), input, offset, false);
        }
        self.shared.replace_phis(func);
        Ok(())
    }

    /// Each `catchret` leaves its number, and the pad of its scope branches by that. Returns the pad of each scope that has catches,
    /// and one for the rest.
    fn add_landings(&mut self) -> Result<FxHashMap<Option<u16>, Block>> {
        let chosen = self.shared.allocate(WORD);
        let mut cases = vec![Vec::<Operand>::new(); self.scopes.len()];
        for (exit, number) in self.read.exits.iter().zip(0..).filter(|(exit, _)| exit.is_from_catch) {
            let switch = self.by_token.get(&exit.token).and_then(|pad| self.by_token.get(&pad.parent?));
            let scope = switch.and_then(|switch| self.indices.get(&switch.block));
            let (&scope, target) = scope.zip(exit.target).ok_or_else(malformed)?;
            let (at, from, edge) =
                (self.func.before(exit.inst), self.func.block_of(exit.inst), append_block(self.func));
            let value = self.func.cursor(at).constant(WORD, number);
            self.shared.store(self.func, at, value, chosen, false);
            self.func.insert(Position::end_of(edge), G_BR, operands![target]);
            super::sharing::rename_source(self.func, target, from, edge);
            cases[usize::from(scope)].extend(operands![number, edge]);
        }
        let nowhere = append_block(self.func);
        self.func.insert(Position::end_of(nowhere), UNREACHABLE, &[]);
        let mut landings = FxHashMap::from_iter([(None, nowhere)]);
        for ((scope, index), cases) in
            self.scopes.iter().zip(0..).zip(cases).filter(|((scope, _), _)| !scope.catches.is_empty())
        {
            let at = Position::end_of(append_block(self.func));
            let otherwise = landings[&scope.outer.and_then(|outer| self.catching[usize::from(outer)])];
            let number = self.shared.load(self.func, at, WORD, chosen, false);
            self.func.insert(at, G_SWITCH, &[&operands![number, otherwise][..], &cases].concat());
            landings.insert(Some(index), at.block);
        }
        Ok(landings)
    }

    fn resolve_unwinds(
        &mut self,
        unwinds: &[(Inst, Block)],
        personality: Symbol,
        landings: &FxHashMap<Option<u16>, Block>,
    ) -> Result<()> {
        for &(unwind, block) in unwinds {
            // An exception that leaves a funclet finds its way from the runtime's call of that.
            if self.pad_at(block).map_err(|error| error.or_at(unwind))?.parent
                != self.read.owners.get(&unwind).copied()
            {
                self.func.erase(unwind);
                continue;
            }
            let scope = self.indices[&block];
            let clauses = vec![Clause::Catch(ExceptionType { selector: scope + 1, symbol: None })];
            let pad = landings[&self.catching[usize::from(scope)]];
            self.func.replace(unwind, UNWIND, &Handler { pad, personality, clauses }.operands());
        }
        for call in self.func.all_insts().filter(|&inst| self.func.opcode(inst) == G_CALL).collect::<Vec<_>>()
        {
            self.func.set_flags(call, self.func.flags(call) - InstFlags::TAIL);
        }
        Ok(())
    }

    /// Puts a block before the first, which tells an ordinary call from a funclet's. Returns the one that was first.
    fn add_entry(&mut self) -> Result<Block> {
        let func = &mut *self.func;
        let (start, entry, dispatch) = (func.layout[0], func.new_block(), append_block(func));
        let pointer = func.isa.pointer();
        // In a funclet's call the parameters are not the function's.
        let old = func.first(start).filter(|&first| func.opcode(first) == G_PARAMS).ok_or_else(malformed)?;
        let params: Vec<_> = func.defs(old).iter().filter_map(|param| param.reg()).collect();
        let fresh: Vec<Operand> = params.iter().map(|&param| func.new_reg_like(param).into()).collect();
        func.erase(old);
        func.layout.insert(0, entry);
        func.insert_with_defs(Position::end_of(entry), G_PARAMS, fresh.len(), &fresh);
        let mut out = func.cursor(func.start_of(start));
        for (param, fresh) in params.into_iter().zip(fresh) {
            out.inst(COPY, operands![param, fresh]);
        }
        let [link, own] = [self.shared.link, self.shared.slot].map(|slot| out.stack_address(slot));
        out.store_part(own, link, Funclets::SHARED_OFFSET, MemAccess::store(pointer, 8));

        out.at = Position::end_of(entry);
        let (link, initial) =
            (out.stack_address(self.shared.link), out.constant(WORD, Funclets::RUNTIME_WORD));
        out.store_part(initial, link, 0, MemAccess::store(WORD, 8));
        let frame = out.value(G_FRAME_ADDRESS, pointer, operands![0]);
        let request = word_at(&mut out, pointer, frame, FIRST_ARGUMENT);
        let bits = out.as_scalar(request);
        let is_funclet = out.icmp_imm(IntPredicate::Ne, bits, 0);
        out.inst(G_BRCOND, operands![is_funclet, dispatch]);
        out.inst(G_BR, operands![start]);

        out.at = Position::end_of(dispatch);
        let shared = word_at(&mut out, pointer, request, Request::SHARED);
        out.store_part(shared, link, Funclets::SHARED_OFFSET, MemAccess::store(pointer, 8));
        let number = word_at(&mut out, WORD, request, Request::NUMBER);
        let mut operands = operands![number, *self.entries.first().ok_or_else(malformed)?].to_vec();
        operands.extend(
            (0..)
                .zip(&self.entries)
                .skip(1)
                .flat_map(|(number, &block): (i64, _)| [Operand::from(number), block.into()]),
        );
        out.inst(G_SWITCH, &operands);
        // The runtime puts the object in the frame of the call that caught it, which may be another funclet's.
        for pad in &self.read.pads {
            if let Kind::Catch { object: Some(address), .. } = pad.kind {
                let at = func.start_of(pad.block);
                let given = word_at(&mut func.cursor(at), pointer, request, Request::OBJECT);
                let offset = self.shared.place_of(func, address);
                self.shared.store(func, at, given, offset, false);
            }
        }
        Ok(start)
    }
}
