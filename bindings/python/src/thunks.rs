//! For each signature, code that makes such a call with values from memory.

use crate::classes::lock;
use crate::faults;
use mirlin::{
    Access, Error, FunctionBuilder, Jit, Linkage, Module, OptLevel, Options, Param, Result, Signature,
    Target, Type, Value,
};
use std::collections::HashMap;
use std::sync::Mutex;

/// One lane of an argument or a result: an integer, or a double. That of an aggregate result is where to put it.
pub type Slot = u128;

/// Takes the callee, the slots of the arguments and then of the results, and a `jmp_buf`. Returns 1 after a jump to that.
pub type Thunk = unsafe extern "C-unwind" fn(usize, *mut Slot, *mut u8) -> u32;

const SET_JUMP: &str = "set_jump";

static THUNKS: Mutex<Option<(Jit, HashMap<Signature, Thunk>)>> = Mutex::new(None);

struct Slots {
    start: Value,
    used: i64,
}

impl Slots {
    fn next(&mut self, b: &mut FunctionBuilder) -> Value {
        self.used += 1;
        b.offset(self.start, (self.used - 1) * size_of::<Slot>() as i64)
    }

    fn load(&mut self, b: &mut FunctionBuilder, param: Param) -> Value {
        let ty = param.value_type();
        let mut lanes = Vec::new();
        for _ in 0..ty.lanes() {
            let slot = self.next(b);
            let stored =
                b.load(if param.is_float() { Type::S64 } else { ty.element() }, slot, Access::natural());
            lanes.push(if param.is_float() { resize_float(b, ty.element(), stored) } else { stored });
        }
        if ty.is_vector() { b.vector(&lanes) } else { lanes[0] }
    }

    fn store(&mut self, b: &mut FunctionBuilder, result: Param, value: Value) {
        let ty = result.value_type();
        if let Some((size, _)) = result.copied() {
            let place = self.load(b, result);
            let size = b.int(Type::S64, size.into());
            return b.copy_bytes(place, value, size, Access::aligned(1));
        }
        for lane in if ty.is_vector() { b.unmerge(ty.element(), value) } else { vec![value] } {
            let slot = self.next(b);
            let stored = if result.is_float() { resize_float(b, Type::S64, lane) } else { lane };
            b.store(stored, slot, Access::natural());
        }
    }
}

fn resize_float(b: &mut FunctionBuilder, to: Type, value: Value) -> Value {
    match b.type_of(value).bits().cmp(&to.bits()) {
        std::cmp::Ordering::Less => b.fpext(to, value),
        std::cmp::Ordering::Equal => value,
        std::cmp::Ordering::Greater => b.fptrunc(to, value),
    }
}

fn build(signature: &Signature) -> Result<Module> {
    let mut module = Module::new(Target::host()?);
    let pointer = Param::int(module.target().pointer());
    let set_jump =
        module.declare_function(SET_JUMP, Signature::new([pointer], [Param::I32]), Linkage::External)?;
    let id =
        module.declare_function("thunk", Signature::new([pointer; 3], [Param::I32]), Linkage::Internal)?;
    let mut b = FunctionBuilder::new(&id);
    let [callee, start, buffer] = [0, 1, 2].map(|index| b.param(index));
    let [call, done] = [(); 2].map(|()| b.new_block());
    let status = b.call(&set_jump, &[buffer])[0];
    b.branch_nonzero(status, done, call);

    b.switch_to(call);
    let mut slots = Slots { start, used: 0 };
    let args: Vec<_> = signature.params().iter().map(|&param| slots.load(&mut b, param)).collect();
    for (value, &result) in b.call_indirect(callee, signature, &args).into_iter().zip(signature.results()) {
        slots.store(&mut b, result, value);
    }
    b.jump(done);

    b.switch_to(done);
    b.ret(&[status]);
    module.define_function(b).map(|()| module)
}

/// Thunks are never freed. There is one for each signature that is ever called.
pub fn thunk(signature: &Signature) -> Result<Thunk> {
    let mut values = signature.params().iter().chain(signature.results());
    if values.any(|value| value.value_type().element().bits() > Slot::BITS) {
        return Err(Error::unsupported("a callable cannot take or give an integer of more than 128 bits"));
    }
    let mut thunks = lock(&THUNKS);
    let (jit, made) = match &mut *thunks {
        Some(both) => both,
        empty => {
            let mut options = Options::default();
            options.opt_level = OptLevel::O0;
            let mut jit = Jit::new(options)?;
            jit.define_symbol(SET_JUMP, faults::set_jump as *const u8);
            empty.insert((jit, HashMap::new()))
        }
    };
    if let Some(&thunk) = made.get(signature) {
        return Ok(thunk);
    }
    let loaded = jit.load(&build(signature)?)?;
    // SAFETY: it was built with this signature.
    let thunk = unsafe { std::mem::transmute::<*const u8, Thunk>(jit.address_in(loaded, "thunk")?) };
    made.insert(signature.clone(), thunk);
    Ok(thunk)
}
