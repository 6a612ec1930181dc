//! Seeded random Cranelift functions, made with `cranelift-frontend`. Each takes three `i64` and returns a hash of
//! every value that it computes. A seed gives the same result whatever the pointer type and byte order.

use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use fastrand::Rng;
use mirlin::cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use mirlin::cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use mirlin::cranelift_codegen::ir::types::*;
use mirlin::cranelift_codegen::ir::{Opcode::*, *};
use mirlin::cranelift_codegen::isa::{CallConv, TargetFrontendConfig};

/// The part of Cranelift that gives the expected results. Neither can run everything.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Oracle {
    /// For x86-64 it lacks carries in, big-endian accesses, conversions between floats and `i128` or from floats to
    /// less than `i32`, and division, minimum and maximum of `i128`.
    Compiler,
    /// It lacks symbols and negative offsets, and converts to `i128` wrongly. Unlike the compilers, it traps on `srem` of the least number
    /// by -1, and passes a signalling NaN through `fmin`.
    Interpreter,
}

const INTS: &[Type] = &[I8, I16, I32, I64, I128];
const NARROW: &[Type] = &[I8, I16, I32, I64];
const FLOATS: &[Type] = &[F32, F64];
const ALL: &[Type] = &[I8, I16, I32, I64, I128, F32, F64];

/// Every opcode on integers, `f32` and `f64`, but for those that `runtime.rs` and the run files have.
#[rustfmt::skip]
pub const COVERED: &[Opcode] = &[
    Jump, Brif, BrTable, Trap, Trapz, Trapnz, Return, Call, CallIndirect, ReturnCall, ReturnCallIndirect, Nop,
    FuncAddr, StackAddr, SymbolValue, TlsValue,
    Load, Uload8, Sload8, Uload16, Sload16, Uload32, Sload32, Store, Istore8, Istore16, Istore32,
    AtomicLoad, AtomicStore, AtomicRmw, AtomicCas, Fence,
    Iconst, F32const, F64const, Select, SelectSpectreGuard, Bitselect, Icmp, Fcmp,
    Iadd, Isub, Ineg, Iabs, Imul, Umulhi, Smulhi, Udiv, Sdiv, Urem, Srem, Smin, Smax, Umin, Umax,
    UaddOverflow, SaddOverflow, UsubOverflow, SsubOverflow, UmulOverflow, SmulOverflow, UaddOverflowTrap,
    UaddOverflowCin, SaddOverflowCin, UsubOverflowBin, SsubOverflowBin,
    Band, Bor, Bxor, Bnot, Rotl, Rotr, Ishl, Ushr, Sshr, Bitrev, Clz, Cls, Ctz, Bswap, Popcnt,
    Fadd, Fsub, Fmul, Fdiv, Sqrt, Fma, Fneg, Fabs, Fcopysign, Fmin, Fmax, Ceil, Floor, Trunc, Nearest,
    Bitcast, Bmask, Ireduce, Uextend, Sextend, Isplit, Iconcat, Fpromote, Fdemote,
    FcvtToUint, FcvtToSint, FcvtToUintSat, FcvtToSintSat, FcvtFromUint, FcvtFromSint,
];

fn signature(convention: CallConv, params: &[Type], results: &[Type]) -> Signature {
    let [params, returns] =
        [params, results].map(|types| types.iter().map(|&ty| AbiParam::new(ty)).collect());
    Signature { params, returns, call_conv: convention }
}

pub fn test_signature() -> Signature {
    signature(CallConv::SystemV, &[I64; 3], &[I64])
}

/// Makes the function `f{seed}`, last, and those that it calls.
pub fn generate(seed: u64, oracle: Oracle, config: TargetFrontendConfig) -> Vec<Function> {
    let mut rng = Rng::with_seed(seed);
    let mut types =
        |most: usize| (0..rng.usize(..=most)).map(|_| ALL[rng.usize(..ALL.len())]).collect::<Vec<_>>();
    let results = types(4);
    let signatures = [
        ("leaf", signature(CallConv::Tail, &types(14), &results)),
        ("tail", signature(CallConv::Tail, &types(14), &results)),
        ("many", signature(CallConv::Fast, &types(14), &types(6))),
        ("f", test_signature()),
    ];
    let mut functions: Vec<Function> = Vec::new();
    for (role, signature) in signatures {
        let mut func =
            Function::with_name_signature(UserFuncName::testcase(format!("{role}{seed}")), signature);
        let mut context = FunctionBuilderContext::new();
        let mut b = FunctionBuilder::new(&mut func, &mut context);
        let (hash, pointer) = (b.declare_var(I64), config.pointer_type());
        let slot = b.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 64, 4));
        let (rng, callees) = (rng.fork(), &functions[..]);
        let mut generator = Generator { b, rng, oracle, pointer, hash, slot, callees, pool: Vec::new() };
        generator.function(role);
        generator.b.seal_all_blocks();
        generator.b.finalize(config);
        functions.push(func);
    }
    functions
}

struct Generator<'a> {
    b: FunctionBuilder<'a>,
    rng: Rng,
    oracle: Oracle,
    pointer: Type,
    hash: Variable,
    slot: StackSlot,
    callees: &'a [Function],
    /// The values that dominate the current place.
    pool: Vec<Value>,
}

impl Generator<'_> {
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn ty(&self, value: Value) -> Type {
        self.b.func.dfg.value_type(value)
    }

    fn int(&mut self, ty: Type, bits: u128) -> Value {
        if ty == I128 {
            let [low, high] = [bits, bits >> 64].map(|half| self.int(I64, half));
            return self.b.ins().iconcat(low, high);
        }
        self.b.ins().iconst(ty, (bits & u128::MAX >> (128 - ty.bits())) as i64)
    }

    fn constant(&mut self, ty: Type) -> Value {
        if ty.is_int() {
            let (top, random) = (1 << (ty.bits() - 1), self.rng.u128(..));
            let bits = self.pick(&[0, 1, u128::MAX, top, top - 1, random % 140, random, random]);
            return self.int(ty, bits);
        }
        let (power, sign) =
            (2f64.powi(self.pick(&[0, 7, 8, 15, 16, 31, 32, 63, 64])), self.pick(&[1.0, -1.0]));
        let (random, half) = (self.rng.f64() * 300.0, f64::from(self.rng.u8(..8)) + 0.5);
        let choices =
            [0.0, f64::INFINITY, power, power - 0.5, power + 0.5, power + 1.0, random, random, half, 1e-40];
        let value = sign * self.pick(&choices);
        match (ty, self.rng.u8(..12)) {
            (F32, 0) => self.b.ins().f32const(Ieee32::with_bits(0x7f80_0000 | self.rng.u32(1..1 << 23))),
            (_, 0) => self.b.ins().f64const(Ieee64::with_bits(0x7ff << 52 | self.rng.u64(1..1 << 52))),
            (F32, _) => self.b.ins().f32const(value as f32),
            _ => self.b.ins().f64const(value),
        }
    }

    fn resize(&mut self, value: Value, ty: Type) -> Value {
        match self.ty(value).bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Less => self.b.ins().uextend(ty, value),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.b.ins().ireduce(ty, value),
        }
    }

    fn cast(&mut self, value: Value, ty: Type) -> Value {
        if self.ty(value) == ty { value } else { self.b.ins().bitcast(ty, MemFlagsData::new(), value) }
    }

    fn value(&mut self, ty: Type) -> Value {
        let known: Vec<_> = self.pool.iter().copied().filter(|&value| self.ty(value) == ty).collect();
        match self.rng.u8(..8) {
            0..4 if !known.is_empty() => self.pick(&known),
            4 => {
                let hash = self.b.use_var(self.hash);
                let bits = self.resize(hash, ty.as_int());
                self.cast(bits, ty)
            }
            // Through the stack, so that no compiler knows it.
            5 => {
                let (constant, size) = (self.constant(ty), ty.bytes());
                let slot = self.b.create_sized_stack_slot(StackSlotData::new(
                    StackSlotKind::ExplicitSlot,
                    size.max(16),
                    4,
                ));
                self.b.ins().stack_store(self.pointer, constant, slot, 0);
                self.b.ins().stack_load(self.pointer, ty, slot, 0)
            }
            _ => self.constant(ty),
        }
    }

    fn any(&mut self, types: &[Type]) -> Value {
        let ty = self.pick(types);
        self.value(ty)
    }

    fn values(&mut self, params: &[AbiParam]) -> Vec<Value> {
        params.iter().map(|param| self.value(param.value_type)).collect()
    }

    /// Adds a value to the hash and the pool.
    fn keep(&mut self, value: Value) {
        self.pool.push(value);
        let bits = self.cast(value, self.ty(value).as_int());
        let words = if self.ty(bits) == I128 {
            <[_; 2]>::from(self.b.ins().isplit(bits)).to_vec()
        } else {
            vec![bits]
        };
        for word in words {
            let (hash, word) = (self.b.use_var(self.hash), self.resize(word, I64));
            let (mixed, factor, turn) =
                (self.b.ins().bxor(hash, word), self.int(I64, 0x9e37_79b9_7f4a_7c15), self.int(I8, 29));
            let product = self.b.ins().imul(mixed, factor);
            let hash = self.b.ins().rotl(product, turn);
            self.b.def_var(self.hash, hash);
        }
    }

    fn keep_results(&mut self, inst: Inst) {
        self.b.inst_results(inst).to_vec().into_iter().for_each(|value| self.keep(value));
    }

    fn function(&mut self, role: &str) {
        let entry = self.b.create_block();
        self.b.append_block_params_for_function_params(entry);
        self.b.switch_to_block(entry);
        let start = self.int(I64, 1);
        self.b.def_var(self.hash, start);
        self.b.block_params(entry).to_vec().into_iter().for_each(|param| self.keep(param));
        for offset in (0..64).step_by(16) {
            let (value, address) = (self.value(I128), self.b.ins().stack_addr(self.pointer, self.slot, 0));
            self.b.ins().store(
                MemFlagsData::trusted().with_endianness(Endianness::Little),
                value,
                address,
                offset,
            );
        }
        self.statements(if role == "f" { 24 } else { 1 }, if role == "f" { 2 } else { 0 });
        if role == "tail" {
            return self.call(0, true);
        }
        let hash = self.b.use_var(self.hash);
        let mut results = self.values(&self.b.func.signature.returns.clone());
        if let Some(first) = results.first_mut() {
            let ty = self.ty(*first);
            let bits = self.resize(hash, ty.as_int());
            *first = self.cast(bits, ty);
        }
        self.b.ins().return_(&results);
    }

    fn statements(&mut self, count: usize, depth: u32) {
        for _ in 0..count {
            match self.rng.u8(..16) {
                0 if depth > 0 => self.fork(depth - 1),
                1 if depth > 0 => self.repeat(depth - 1),
                2 if depth > 0 => {
                    let callee = self.rng.usize(..self.callees.len());
                    self.call(callee, false)
                }
                3 | 4 => self.access(),
                _ => {
                    let opcode = self.pick(COVERED);
                    self.operation(opcode)
                }
            }
        }
    }

    fn block_with(&mut self, types: &[Type]) -> Block {
        let block = self.b.create_block();
        types.iter().for_each(|&ty| _ = self.b.append_block_param(block, ty));
        block
    }

    fn arguments(&mut self, types: &[Type]) -> Vec<BlockArg> {
        types.iter().map(|&ty| self.value(ty).into()).collect()
    }

    fn enter(&mut self, block: Block, params: usize) {
        self.b.switch_to_block(block);
        let params = self.b.block_params(block)[..params].to_vec();
        params.into_iter().for_each(|param| self.keep(param));
    }

    /// A `brif` or a `br_table`, whose edges often share a target but not their arguments.
    fn fork(&mut self, depth: u32) {
        let types: Vec<_> = (0..self.rng.usize(..4)).map(|_| self.pick(ALL)).collect();
        let targets = [(); 3].map(|()| self.block_with(&types));
        let count = if self.rng.bool() { 2 } else { self.rng.usize(1..9) };
        let edges: Vec<_> = (0..count).map(|_| (self.pick(&targets), self.arguments(&types))).collect();
        if count == 2 {
            let condition = self.condition();
            self.b.ins().brif(condition, edges[0].0, &edges[0].1, edges[1].0, &edges[1].1);
        } else {
            let (index, mask) = (self.value(I32), self.pick(&[7, 7, 0x8000_0007]));
            let mask = self.int(I32, mask);
            let index = self.b.ins().band(index, mask);
            let calls: Vec<_> =
                edges.iter().map(|(to, args)| self.b.func.dfg.block_call(*to, args)).collect();
            let table = self.b.create_jump_table(JumpTableData::new(calls[0], &calls[1..]));
            self.b.ins().br_table(index, table);
        }
        let dominating = self.pool.len();
        let join = self.block_with(&types);
        // A target that no edge chose stays, unreachable.
        for target in targets {
            self.enter(target, types.len());
            if self.rng.u8(..4) == 0 {
                self.b.set_cold_block(target);
            }
            self.statements(2, depth);
            let args = self.arguments(&types);
            self.b.ins().jump(join, &args);
            self.pool.truncate(dominating);
        }
        self.enter(join, types.len());
    }

    /// A loop whose two parameters swap.
    fn repeat(&mut self, depth: u32) {
        let ty = self.pick(ALL);
        let (head, done) = (self.block_with(&[ty, ty, I8]), self.block_with(&[ty]));
        let mut args = self.arguments(&[ty, ty]);
        args.push(self.int(I8, 3).into());
        self.b.ins().jump(head, &args);
        self.enter(head, 2);
        self.statements(3, depth);
        let (params, one) = (self.b.block_params(head).to_vec(), self.int(I8, 1));
        let left = self.b.ins().isub(params[2], one);
        self.b.ins().brif(
            left,
            head,
            &[params[1].into(), params[0].into(), left.into()],
            done,
            &[params[0].into()],
        );
        self.enter(done, 1);
    }

    fn import(&mut self, name: &str, signature: Signature) -> FuncRef {
        let (name, signature) = (ExternalName::testcase(name), self.b.import_signature(signature));
        self.b.import_function(ExtFuncData { name, signature, colocated: false, patchable: false })
    }

    fn call(&mut self, callee: usize, tail: bool) {
        let Function { name, stencil, .. } = &self.callees[callee];
        let (args, callee) = (
            self.values(&stencil.signature.params),
            self.import(&name.to_string()[1..], stencil.signature.clone()),
        );
        let signature = self.b.func.dfg.ext_funcs[callee].signature;
        let address = self.rng.bool().then(|| self.b.ins().func_addr(self.pointer, callee));
        let inst = match (address, tail) {
            (None, false) => self.b.ins().call(callee, &args),
            (None, true) => self.b.ins().return_call(callee, &args),
            (Some(address), false) => self.b.ins().call_indirect(signature, address, &args),
            (Some(address), true) => self.b.ins().return_call_indirect(signature, address, &args),
        };
        self.keep_results(inst);
    }

    fn call_host(&mut self) {
        let mut signature = signature(CallConv::SystemV, &[I8, I16, F32, I64, F64], &[F64]);
        (signature.params[0], signature.params[1]) = (signature.params[0].sext(), signature.params[1].uext());
        let (args, callee) = (self.values(&signature.params), self.import("host", signature));
        let inst = self.b.ins().call(callee, &args);
        self.keep_results(inst);
    }

    fn condition(&mut self) -> Value {
        let (ty, kind) = (self.pick(ALL), self.rng.bool());
        let (a, b) = (self.value(ty), self.value(ty));
        let (int, float) = (self.pick(IntCC::all()), self.pick(FloatCC::all()));
        match ty {
            F32 | F64 => self.b.ins().fcmp(float, a, b),
            _ if kind => self.b.ins().icmp(int, a, b),
            _ => a,
        }
    }

    /// The start of 64 bytes that hold the same on every target.
    fn base(&mut self) -> Value {
        let (name, tls) = match self.rng.u8(..3) {
            0 if self.oracle == Oracle::Compiler => ("memory", false),
            1 if self.oracle == Oracle::Compiler => ("local", true),
            _ => return self.b.ins().stack_addr(self.pointer, self.slot, 0),
        };
        let (name, offset) = (ExternalName::testcase(name), if tls { 0 } else { self.rng.i64(0..40) });
        let symbol = self.b.create_global_value(GlobalValueData::Symbol {
            name,
            offset: offset.into(),
            colocated: false,
            tls,
        });
        let address = if tls {
            self.b.ins().tls_value(self.pointer, symbol)
        } else {
            self.b.ins().symbol_value(self.pointer, symbol)
        };
        let offset = self.int(self.pointer, offset as u128);
        self.b.ins().isub(address, offset)
    }

    fn access(&mut self) {
        let (load, store, bytes) = self.pick(&[
            (Load, Store, 0),
            (Load, Store, 0),
            (Uload8, Istore8, 1),
            (Sload8, Istore8, 1),
            (Uload16, Istore16, 2),
            (Sload16, Istore16, 2),
            (Uload32, Istore32, 4),
            (Sload32, Istore32, 4),
        ]);
        let wider: Vec<_> = NARROW.iter().copied().filter(|ty| ty.bytes() > bytes).collect();
        let ty = self.pick(if bytes == 0 { ALL } else { &wider });
        for opcode in [store, load] {
            let big = self.oracle == Oracle::Interpreter && self.rng.bool();
            let mut flags =
                self.pick(&[MemFlagsData::new(), MemFlagsData::new().with_notrap(), MemFlagsData::trusted()]);
            flags.set_endianness(if big { Endianness::Big } else { Endianness::Little });
            let place = self.rng.i32(0..24) & if flags.aligned() { -(ty.bytes() as i32) } else { -1 };
            let (base, step) =
                (self.base(), self.rng.i32(0..=if self.oracle == Oracle::Compiler { 24 } else { place }));
            let step_value = self.int(self.pointer, step as u128);
            let (address, offset) = (self.b.ins().iadd(base, step_value), (place - step).into());
            let flags = self.b.func.dfg.mem_flags.insert(flags).unwrap();
            let inst = if opcode == store {
                let value = self.value(ty);
                self.b.ins().Store(opcode, ty, flags, offset, value, address).0
            } else {
                // These two are polymorphic in their address.
                let control = if matches!(opcode, Uload32 | Sload32) { self.pointer } else { ty };
                self.b.ins().Load(opcode, control, flags, offset, address).0
            };
            self.keep_results(inst);
        }
    }

    /// In the target's byte order, so in bytes that nothing else reads.
    fn atomics(&mut self) {
        let (ty, flags, base) = (self.pick(&[I8, I16, I32]), MemFlagsData::trusted(), self.base());
        let offset = self.int(self.pointer, 48);
        let (address, [first, second, third]) =
            (self.b.ins().iadd(base, offset), [(); 3].map(|()| self.value(ty)));
        self.b.ins().atomic_store(flags, first, address);
        let (expected, op) = (self.pick(&[first, second]), self.pick(AtomicRmwOp::all()));
        let results = [
            self.b.ins().atomic_cas(flags, address, expected, third),
            self.b.ins().atomic_rmw(ty, flags, op, address, second),
            self.b.ins().atomic_load(ty, flags, address),
            self.b.ins().load(ty, flags, address, 0),
        ];
        self.b.ins().fence();
        results.into_iter().for_each(|value| self.keep(value));
    }

    /// Not zero for about one call in eight.
    fn seldom(&mut self) -> Value {
        let (hash, limit) = (self.b.use_var(self.hash), self.int(I64, 1 << 61));
        self.b.ins().icmp(IntCC::UnsignedLessThan, hash, limit)
    }

    /// A conversion or a division that would trap too often gets a harmless operand most of the time.
    fn mostly(&mut self, harmless: Value, risky: Value) -> Value {
        if self.rng.u8(..4) == 0 {
            return risky;
        }
        let seldom = self.seldom();
        self.b.ins().select(seldom, risky, harmless)
    }

    fn trap(&mut self, opcode: Opcode) {
        let (seldom, code, ty) = (self.seldom(), TrapCode::unwrap_user(1), self.pick(INTS));
        let (zero, top) = (self.int(ty, 0), self.int(ty, 1 << (ty.bits() - 1)));
        let (if_trap, if_not) = if opcode == Trapz { (zero, top) } else { (top, zero) };
        let condition = self.b.ins().select(seldom, if_trap, if_not);
        if opcode != Trap {
            self.b.ins().CondTrap(opcode, ty, code, condition);
            return;
        }
        let [fail, next] = [(); 2].map(|()| self.b.create_block());
        self.b.ins().brif(condition, fail, &[], next, &[]);
        self.b.switch_to_block(fail);
        self.b.ins().trap(code);
        self.b.switch_to_block(next);
    }

    fn operation(&mut self, opcode: Opcode) {
        let compiled = self.oracle == Oracle::Compiler;
        let (from_float, widest) = if compiled { (&NARROW[2..], NARROW) } else { (NARROW, INTS) };
        let (types, arity) = match opcode {
            Trap | Trapz | Trapnz => return self.trap(opcode),
            AtomicLoad | AtomicStore | AtomicRmw | AtomicCas => return self.atomics(),
            Call | CallIndirect if compiled => return self.call_host(),
            Nop => {
                self.b.ins().nop();
                return;
            }
            Icmp | Fcmp | Brif | BrTable | Jump => {
                let condition = self.condition();
                return self.keep(condition);
            }
            Iadd | Isub | Imul => (INTS, 2),
            UaddOverflow | SaddOverflow | UsubOverflow | SsubOverflow => (INTS, 2),
            UaddOverflowCin | SaddOverflowCin | UsubOverflowBin | SsubOverflowBin if !compiled => (INTS, 3),
            Udiv | Sdiv | Urem | Srem | Smin | Smax | Umin | Umax => (widest, 2),
            Umulhi | Smulhi | UmulOverflow | SmulOverflow => (NARROW, 2),
            // Neither oracle has these for narrower types.
            Iconcat => (&[I64][..], 2),
            Isplit => (&[I128][..], 1),
            UaddOverflowTrap => (&NARROW[2..], 2),
            Rotl | Rotr | Ishl | Ushr | Sshr => (INTS, 2),
            Ineg | Iabs | Bitrev | Clz | Cls | Ctz | Popcnt | Bmask => (INTS, 1),
            Bswap | Uextend | Sextend => (&INTS[1..], 1),
            Ireduce => (NARROW, 1),
            Band | Bor | Bxor => (ALL, 2),
            Bnot => (ALL, 1),
            Select | SelectSpectreGuard | Bitselect => (ALL, 3),
            Fadd | Fsub | Fmul | Fdiv | Fcopysign | Fmin | Fmax => (FLOATS, 2),
            Sqrt | Fneg | Fabs | Ceil | Floor | Trunc | Nearest | FcvtFromUint | FcvtFromSint => (FLOATS, 1),
            Fma => (FLOATS, 3),
            Fpromote => (&[F64][..], 1),
            Fdemote => (&[F32][..], 1),
            FcvtToUint | FcvtToSint | FcvtToUintSat | FcvtToSintSat => (from_float, 1),
            // The others come from `access`, `fork` and the rest.
            _ => return,
        };
        let ty = self.pick(types);
        let mut args: Vec<_> = (0..arity).map(|_| self.value(ty)).collect();
        let (narrower, rest) = INTS.split_at(INTS.iter().position(|&each| each == ty).unwrap_or(0));
        match opcode {
            Uextend | Sextend => args[0] = self.any(narrower),
            Ireduce => args[0] = self.any(&rest[1..]),
            Bmask => args[0] = self.any(INTS),
            Rotl | Rotr | Ishl | Ushr | Sshr => args[1] = self.any(INTS),
            Select | SelectSpectreGuard => args[0] = self.condition(),
            UaddOverflowCin | SaddOverflowCin | UsubOverflowBin | SsubOverflowBin => args[2] = self.value(I8),
            Fpromote => args[0] = self.value(F32),
            Fdemote => args[0] = self.value(F64),
            FcvtFromUint | FcvtFromSint => args[0] = self.any(widest),
            FcvtToUintSat | FcvtToSintSat => args[0] = self.any(FLOATS),
            FcvtToUint | FcvtToSint => {
                let (risky, small) = (self.any(FLOATS), self.int(I8, 77));
                let float = self.ty(risky);
                let harmless = self.b.ins().fcvt_from_sint(float, small);
                args[0] = self.mostly(harmless, risky);
            }
            Udiv | Sdiv | Urem | Srem | UaddOverflowTrap => {
                let one = self.int(ty, 1);
                let odd = self.b.ins().bor(args[1], one);
                args[1] = self.mostly(if opcode == UaddOverflowTrap { one } else { odd }, args[1]);
                if opcode == Srem && !compiled {
                    args[0] = self.b.ins().bor(args[0], one);
                }
            }
            _ => {}
        }
        let inst = match args[..] {
            [a, b] if opcode == UaddOverflowTrap => {
                self.b.ins().IntAddTrap(opcode, ty, TrapCode::INTEGER_OVERFLOW, a, b).0
            }
            [a] => self.b.ins().Unary(opcode, ty, a).0,
            [a, b] => self.b.ins().Binary(opcode, ty, a, b).0,
            _ => self.b.ins().Ternary(opcode, ty, args[0], args[1], args[2]).0,
        };
        if !matches!(
            opcode,
            Fadd | Fsub
                | Fmul
                | Fdiv
                | Fmin
                | Fmax
                | Sqrt
                | Ceil
                | Floor
                | Trunc
                | Nearest
                | Fma
                | Fpromote
                | Fdemote
        ) {
            return self.keep_results(inst);
        }
        // Cranelift leaves open which NaN these give, but for the quiet bit of `fmin` and `fmax`.
        let (result, quiet) =
            (self.b.inst_results(inst)[0], self.int(ty.as_int(), if ty == F32 { 1 << 22 } else { 1 << 51 }));
        let mut stand_in = self.cast(quiet, ty);
        if compiled && matches!(opcode, Fmin | Fmax) {
            stand_in = self.b.ins().band(stand_in, result);
        }
        let is_nan = self.b.ins().fcmp(FloatCC::Unordered, result, result);
        let result = self.b.ins().select(is_nan, stand_in, result);
        self.keep(result);
    }
}
