//! This process as the interpreter's world: its memory, and its C functions.

use crate::Linker;
use crate::memory::{Pages, page_size};
use crate::os::{self, find_in_process};
use mirlin_emit::Image;
use mirlin_mir::interp::Host;
use mirlin_mir::op::*;
use mirlin_mir::{
    Emit, Error, Function, Isa, MemAccess, Module, Operand, Param, Position, Result, Signature, SymbolKind,
    operands,
};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Small objects are cut from mappings of this size.
const CHUNK_SIZE: u64 = 1 << 20;

pub struct ProcessHost<'a> {
    isa: &'static Isa,
    compile: &'a dyn Fn(&Module) -> Result<Image>,
    linker: Linker,
    /// For each signature, code that makes such a call with values from memory.
    thunks: FxHashMap<Signature, *const u8>,
    free: Range<u64>,
}

impl<'a> ProcessHost<'a> {
    /// `compile` turns a module into code for this process.
    ///
    /// # Safety
    /// A program that is interpreted with this host can read, write and call anything in this process.
    pub unsafe fn new(isa: &'static Isa, compile: &'a dyn Fn(&Module) -> Result<Image>) -> ProcessHost<'a> {
        ProcessHost { isa, compile, linker: Linker::default(), thunks: FxHashMap::default(), free: 0..0 }
    }
}

fn pointer(address: u64) -> Result<*mut u8> {
    if address < page_size() {
        return Err(Error::new("access through a null pointer"));
    }
    Ok(std::ptr::with_exposed_provenance_mut(address as usize))
}

/// Where each value is, when they lie one after another with these sizes.
fn places(values: &[Param], size: fn(Param) -> u32) -> impl Iterator<Item = (Param, Range<usize>)> + '_ {
    values.iter().scan(0, move |end, &value| {
        *end += size(value) as usize;
        Some((value, *end - size(value) as usize..*end))
    })
}

fn result_size(result: Param) -> u32 {
    result.copied().map_or(result.ty.bytes(), |(size, _)| size)
}

/// A module with `name(callee, args, results)`.
fn thunk(isa: &'static Isa, name: &str, signature: &Signature) -> Result<Module> {
    let mut module = Module::new(isa);
    let mut func = Function::new(isa, module.symbols.declare(name, SymbolKind::Function)?);
    module.symbols.define(func.symbol)?;
    func.signature = Some(Signature::new([Param::int(isa.pointer()); 3], []));
    let at = Position::end_of(func.new_block());
    func.layout.push(at.block);
    let [callee, args, results] = [(); 3].map(|()| func.new_reg(isa.pointer()));
    func.insert_with_defs(at, G_PARAMS, 3, operands![callee, args, results]);

    let returned: Vec<_> = signature.results.iter().map(|result| func.new_reg(result.ty)).collect();
    let mut operands: Vec<Operand> = returned.iter().map(|&reg| reg.into()).collect();
    operands.extend(operands![callee, func.signatures.push(signature.clone())]);
    for (Param { ty, .. }, place) in places(&signature.params, |param| param.ty.bytes()) {
        operands.push(func.cursor(at).load_part(ty, args, place.start as u64, MemAccess::load(ty, 1)).into());
    }
    func.insert_with_defs(at, G_CALL, returned.len(), &operands);
    for (value, (result, place)) in returned.into_iter().zip(places(&signature.results, result_size)) {
        let mut cursor = func.cursor(at);
        let address = cursor.offset(results, place.start as i64);
        match result.copied() {
            Some((size, _)) => cursor.copy_bytes(address, value, size.into(), 1),
            None => cursor.store_part(value, address, 0, MemAccess::store(result.ty, 1)),
        }
    }
    func.insert(at, G_RETURN, &[]);
    module.functions.push(func);
    Ok(module)
}

impl Host for ProcessHost<'_> {
    fn allocate(&mut self, size: u64, align: u64) -> Result<u64> {
        if self.free.start.next_multiple_of(align) + size > self.free.end {
            let total = (size + align).max(CHUNK_SIZE);
            // The C library may use the memory until the process ends, as it does a buffer given to `setvbuf`.
            let start = std::mem::ManuallyDrop::new(Pages::new(total)?).address();
            self.free = start..start + total;
        }
        let address = self.free.start.next_multiple_of(align);
        self.free.start = address + size;
        Ok(address)
    }

    fn read(&mut self, address: u64, size: u64) -> Result<Vec<u8>> {
        // SAFETY: the caller of `new` vouches for the program.
        Ok(unsafe { std::slice::from_raw_parts(pointer(address)?, size as usize) }.to_vec())
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        // SAFETY: as for `read`.
        unsafe { pointer(address)?.copy_from(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }

    fn resolve(&mut self, name: &str) -> Option<u64> {
        find_in_process(name)
    }

    fn call(&mut self, address: u64, signature: &Signature, args: &[Vec<u8>]) -> Result<Vec<Vec<u8>>> {
        if !self.thunks.contains_key(signature) {
            let name = format!("thunk.{}", self.thunks.len());
            self.linker.load(&thunk(self.isa, &name, signature)?, &mut self.compile)?;
            self.thunks.insert(signature.clone(), self.linker.address(&name)?);
        }
        let code = self.thunks[signature];
        let mut results = vec![0; signature.results.iter().map(|&result| result_size(result) as usize).sum()];
        let args = args.concat();
        let words = [pointer(address)?.cast_const(), args.as_ptr(), results.as_mut_ptr()];
        // SAFETY: the thunk takes these three, and the buffers have the sizes that it was built for.
        unsafe { os::call(code.addr() as u64, words.map(|word| word.expose_provenance() as u64)) };
        Ok(places(&signature.results, result_size).map(|(_, place)| results[place].to_vec()).collect())
    }
}
