//! The stubs of a function's funclets, and the tables that `__CxxFrameHandler3` reads.

use super::windows::in_image;
use super::{Emitter, distance_to};
use crate::code::Encoded;
use crate::coff;
use crate::sections::Role;
use crate::unwind::states::{OUTSIDE, States};
use crate::writer::{Field, Label, Local, Purpose, Writer};
use mirlin_mir::funclets::Funclets;
use mirlin_mir::{Error, Function, Param, Result, StackSlot, Symbol, SymbolTable};
use mirlin_target::coff::{Callee, Prologue, Stub, StubCode};
use rustc_hash::FxHashMap;

const MAGIC: i32 = 0x1993_0522;
/// Only calls throw.
const SYNCHRONOUS: i32 = 1;

/// A word of a table.
#[derive(Clone, Copy)]
enum Word {
    Number(i32),
    /// With an addend.
    Address(Label, i64),
}

fn address(local: Option<Local>) -> Word {
    local.map_or(Word::Number(0), |local| Word::Address(Label::Local(local), 0))
}

/// A stub that has been written.
struct Placed {
    range: [Local; 2],
    code: StubCode,
}

impl<W: Writer> Emitter<W> {
    /// `labels` is by callee.
    fn add_stub(&mut self, stub: Stub, labels: [Label; 3], symbols: &SymbolTable) -> Result<Placed> {
        let code = coff::of(self.target).stub(stub)?;
        let range = [(); 2].map(|()| self.new_local(Purpose::Funclet));
        self.writer.label(range[0]);
        let fields = code
            .references
            .iter()
            .map(|&(offset, callee, addend)| (offset, distance_to(labels[callee as usize], addend)));
        self.add_bytes_and_fields(&code.bytes, fields, symbols)?;
        self.writer.label(range[1]);
        Ok(Placed { range, code })
    }

    /// `None` if it is empty.
    fn add_words(&mut self, words: &[Word], symbols: &SymbolTable) -> Result<Option<Local>> {
        let label = self.new_local(Purpose::Exceptions);
        self.writer.label(label);
        for &word in words {
            match word {
                Word::Number(number) => self.writer.bytes(&number.to_le_bytes()),
                Word::Address(target, addend) => {
                    self.writer.field(Field { addend, ..in_image(target) }, symbols)?
                }
            }
        }
        Ok((!words.is_empty()).then_some(label))
    }

    /// Comes after the function's code, and describes the frame of that too.
    pub(super) fn add_funclets(
        &mut self,
        func: &Function,
        funclets: &Funclets,
        encoded: &Encoded,
        prologue: &Prologue,
        symbols: &SymbolTable,
    ) -> Result<()> {
        let function = func.symbol;
        let code = |offset: u32| Label::Code(function, offset);
        let offset_of = |slot: StackSlot| match func.frame.objects[slot].offset {
            0 => Err(Error::new(format!("the funclets need {slot}, which no instruction uses"))),
            offset => Ok(offset as i32 + prologue.established),
        };
        let States { all, tries, of_calls } =
            States::new(funclets, &encoded.calls, |block| encoded.offsets.blocks[block]);
        let signature =
            func.signature.as_ref().expect("the verifier checks that the function has a signature");
        // There may be a place for the result too.
        let arguments =
            self.target.abi.assign_params(signature, Some(&Param::int(func.isa.pointer()))).stack_size;
        let link = offset_of(funclets.link)?;

        self.writer.enter(self.chooser.of_function(function, symbols), 1, symbols)?;
        let mut labels = [code(prologue.codes.last().map_or(0, |first| first.0)); 3];
        let enter = self.add_stub(Stub::Enter { link, arguments }, labels, symbols)?;
        labels[Callee::Enter as usize] = Label::Local(enter.range[0]);
        let mut cleanups = FxHashMap::default();
        let mut unwinding = Vec::new();
        for state in &all {
            if let Some(scope) = state.cleanup.filter(|scope| !cleanups.contains_key(scope)) {
                let number = funclets.scopes[usize::from(scope)].number;
                cleanups.insert(scope, self.add_stub(Stub::Cleanup { number }, labels, symbols)?.range[0]);
            }
            unwinding
                .extend([Word::Number(state.outer), address(state.cleanup.map(|scope| cleanups[&scope]))]);
        }
        let mut places = places(function, encoded, &of_calls);
        let mut catches = Vec::new();
        let mut handlers = Vec::new();
        for own in &tries {
            let scope = &funclets.scopes[usize::from(own.scope)];
            labels[Callee::Pad as usize] = code(own.pad);
            let mut words = Vec::new();
            for (catch, number) in scope.catches.iter().zip(scope.number..) {
                let object = catch.object.map_or(Ok(0), offset_of)?;
                let stub = self.add_stub(Stub::Catch { number, object }, labels, symbols)?;
                let (ty, start) = (
                    catch.ty.map_or(Word::Number(0), |ty| Word::Address(Label::Symbol(ty), 0)),
                    address(Some(stub.range[0])),
                );
                words.extend([
                    Word::Number(catch.flags as i32),
                    ty,
                    Word::Number(object),
                    start,
                    Word::Number(stub.code.parent as i32),
                ]);
                places.extend([start, Word::Number(own.of_catches)]);
                catches.push(stub);
            }
            handlers
                .push((words, [own.first, own.of_catches - 1, own.of_catches, scope.catches.len() as i32]));
        }

        self.writer.enter(self.chooser.of_function_data(Role::Exceptions, function, symbols), 4, symbols)?;
        let mut trying = Vec::new();
        for (words, numbers) in handlers {
            trying.extend(numbers.map(Word::Number));
            trying.push(address(self.add_words(&words, symbols)?));
        }
        let mut whole = vec![Word::Number(MAGIC)];
        for (words, each) in [(unwinding, 2), (trying, 5), (places, 2)] {
            whole.extend([
                Word::Number((words.len() / each) as i32),
                address(self.add_words(&words, symbols)?),
            ]);
        }
        whole.extend([link, 0, SYNCHRONOUS].map(Word::Number));
        let table = self.add_words(&whole, symbols)?;

        let personality = encoded.calls.handled.first().map(|site| site.handler.personality);
        let own = self.add_prologue(function, prologue, !W::KNOWS_OFFSETS, personality, symbols)?;
        self.add_words(&[address(table)], symbols)?;
        self.add_unwind_entry(function, [0, encoded.offsets.size].map(code), own, symbols)?;
        let mut unwind = self.add_prologue(function, &enter.code.prologue, false, None, symbols)?;
        self.add_unwind_entry(function, enter.range.map(Label::Local), unwind, symbols)?;
        for (index, stub) in catches.iter().enumerate() {
            if index == 0 {
                unwind = self.add_prologue(function, &stub.code.prologue, false, personality, symbols)?;
                self.add_words(&[address(table)], symbols)?;
            }
            self.add_unwind_entry(function, stub.range.map(Label::Local), unwind, symbols)?;
        }
        Ok(())
    }
}

/// Each place in the code where the state changes, and the new state. The runtime looks up the address that a call returns to.
fn places(function: Symbol, encoded: &Encoded, states: &[i32]) -> Vec<Word> {
    let mut words = vec![Word::Address(Label::Code(function, 0), 0), Word::Number(OUTSIDE)];
    let mut last = OUTSIDE;
    for (site, &state) in encoded.calls.handled.iter().zip(states) {
        let at = |addend: i64| Word::Address(Label::Code(function, site.returns_to), addend);
        if last == state && !site.follows_others {
            words.truncate(words.len() - 2);
        } else {
            words.extend([at(-1), Word::Number(state)]);
        }
        words.extend([at(1), Word::Number(OUTSIDE)]);
        last = state;
    }
    words
}
