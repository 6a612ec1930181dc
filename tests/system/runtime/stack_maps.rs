//! Programs under a collector that moves every object at every allocation. The interpreter, with an allocator that
//! moves nothing, says what they must give.

use super::*;

/// A node has two references and then two numbers, of eight bytes each.
const VALUES: i64 = 16;
const NODE_SIZE: i64 = 32;
const FUNCTIONS: usize = 16;
/// More than any target has callee-saved registers.
const REFERENCES: usize = 14;

fn word() -> Access {
    Access::aligned(8)
}

/// Defines `new(left, right, value)`, which is small enough to be inlined.
fn define_allocator(module: &mut Module, moves: bool) -> FunctionId {
    let (param, ty) = (pointer(module), module.target().pointer());
    let collect = module
        .declare_function("collect_and_allocate", Signature::new([param], [param]), Linkage::External)
        .unwrap();
    let [heap, next] = ["heap", "next"].map(|name| module.declare_data(name, Linkage::Internal).unwrap());
    module.define_data(heap, Data::variable(8).zeros(1 << 20)).unwrap();
    module.define_data(next, Data::variable(8).address(heap, 0)).unwrap();
    let allocate = declare(module, "allocate", Signature::new([], [param]));
    define(module, &allocate, |b| {
        if moves {
            let frame = b.frame_address();
            let node = b.call(&collect, &[frame]);
            return b.ret(&node);
        }
        let next = b.address_of(next);
        let node = b.load(ty, next, word());
        let end = b.offset(node, NODE_SIZE);
        b.store(end, next, word());
        b.ret(&[node]);
    });
    let new = declare(module, "new", Signature::new([param, param, Param::I64], [param]));
    define(module, &new, |b| {
        let (fields, node) = ([0, 1, 2].map(|index| b.param(index)), b.call(&allocate, &[])[0]);
        [fields[0], fields[1], node].into_iter().for_each(|reference| b.mark_reference(reference));
        for (offset, field) in (0..).step_by(8).zip(fields) {
            let address = b.offset(node, offset);
            b.store(field, address, word());
        }
        b.ret(&[node]);
    });
    new
}

/// Writes one random function.
struct Generator<'a> {
    b: &'a mut FunctionBuilder,
    random: &'a mut fastrand::Rng,
    pointer: Type,
    new: &'a FunctionId,
    /// Each with its number of references to take. It also takes a hash, and gives a reference and a hash.
    callees: &'a [(FunctionId, usize)],
    /// None is ever null.
    references: Vec<Variable>,
    /// Each points to a number: in a node, or on the stack.
    cursors: Vec<Variable>,
    hash: Variable,
    local: Value,
}

impl Generator<'_> {
    fn reference(&mut self) -> Value {
        self.b.get(self.references[self.random.usize(..self.references.len())])
    }

    fn keep(&mut self, reference: Value) {
        self.b.set(self.references[self.random.usize(..self.references.len())], reference);
    }

    fn cursor(&mut self) -> Variable {
        self.cursors[self.random.usize(..self.cursors.len())]
    }

    fn field(&mut self, first: i64) -> Value {
        let node = self.reference();
        self.b.offset(node, first + 8 * self.random.i64(0..2))
    }

    fn bit(&mut self) -> Value {
        let (hash, amount) = (self.b.get(self.hash), self.b.int(Type::S32, self.random.i128(0..64)));
        let shifted = self.b.lshr(hash, amount);
        self.b.trunc(Type::S1, shifted)
    }

    /// Adds the number at `address` to the hash, and changes it.
    fn touch(&mut self, address: Value) {
        let (hash, value) = (self.b.get(self.hash), self.b.load(Type::S64, address, word()));
        let hash = mix(self.b, hash, value);
        self.b.store(hash, address, word());
        self.b.set(self.hash, hash);
    }

    fn allocate(&mut self) {
        let args = [self.reference(), self.reference(), self.b.get(self.hash)];
        let node = self.b.call(self.new, &args)[0];
        self.b.mark_reference(node);
        self.keep(node);
    }

    fn arguments(&mut self, count: usize) -> Vec<Value> {
        let mut args = vec![self.b.get(self.hash)];
        args.extend((0..count).map(|_| self.reference()));
        args
    }

    fn statements(&mut self, count: usize, depth: usize) {
        (0..count).for_each(|_| self.statement(depth));
    }

    fn statement(&mut self, depth: usize) {
        match self.random.u8(..if depth < 2 { 12 } else { 9 }) {
            0..=2 => self.allocate(),
            3 => {
                let field = self.field(0);
                let child = self.b.load(self.pointer, field, word());
                self.b.mark_reference(child);
                self.keep(child);
            }
            4 => {
                let (field, child) = (self.field(0), self.reference());
                self.b.store(child, field, word());
            }
            5 => {
                let (bit, a, b) = (self.bit(), self.reference(), self.reference());
                let either = self.b.select(bit, a, b);
                self.keep(either);
            }
            6 => {
                let (cursor, bit, field) = (self.cursor(), self.bit(), self.field(VALUES));
                let other = if self.random.bool() { self.b.get(cursor) } else { self.local };
                let either = if self.random.bool() { self.b.select(bit, field, other) } else { field };
                self.b.set(cursor, either);
            }
            7 | 8 => {
                let cursor = self.cursor();
                let address = self.b.get(cursor);
                self.touch(address);
            }
            9 if depth == 0 && !self.callees.is_empty() => {
                let (callee, count) = &self.callees[self.random.usize(..self.callees.len().min(4))];
                let args = self.arguments(*count);
                let results = self.b.call(callee, &args);
                self.b.mark_reference(results[0]);
                self.keep(results[0]);
                self.b.set(self.hash, results[1]);
            }
            9 | 10 => {
                let (bit, [yes, no, done]) = (self.bit(), [(); 3].map(|()| self.b.new_block()));
                self.b.branch(bit, yes, no);
                for arm in [yes, no] {
                    self.b.switch_to(arm);
                    self.statements(2, depth + 1);
                    self.b.jump(done);
                }
                self.b.switch_to(done);
            }
            // A pointer walks over the numbers of a node, to one past its end.
            _ => {
                let (node, walker, [turn, done]) = (
                    self.reference(),
                    self.b.variable("walker", self.pointer),
                    [(); 2].map(|()| self.b.new_block()),
                );
                let [start, end] = [VALUES, NODE_SIZE].map(|offset| self.b.offset(node, offset));
                self.b.set(walker, start);
                self.b.jump(turn);
                self.b.switch_to(turn);
                self.statements(3, depth + 1);
                let address = self.b.get(walker);
                self.touch(address);
                let next = self.b.offset(address, 8);
                self.b.set(walker, next);
                let more = self.b.icmp(IntPredicate::Ne, next, end);
                self.b.branch(more, turn, done);
                self.b.switch_to(done);
            }
        }
    }

    fn body(&mut self, size: usize, is_tail: bool) {
        self.statements(size, 0);
        self.allocate();
        for index in 0..self.references.len() {
            let node = self.b.get(self.references[index]);
            let address = self.b.offset(node, VALUES);
            self.touch(address);
        }
        match self.callees.iter().rfind(|(callee, _)| {
            is_tail && callee.signature().clone().tail_convention() == *callee.signature()
        }) {
            Some((callee, count)) => {
                let args = self.arguments(*count);
                self.b.tail_call(callee, &args);
            }
            None => {
                let results = [self.reference(), self.b.get(self.hash)];
                self.b.ret(&results);
            }
        }
    }
}

/// A node that is its own children.
fn first_node(b: &mut FunctionBuilder, new: &FunctionId, pointer: Type, value: Value) -> Value {
    let null = b.int(pointer, 0);
    let node = b.call(new, &[null, null, value])[0];
    b.mark_reference(node);
    for offset in [0, 8] {
        let address = b.offset(node, offset);
        b.store(node, address, word());
    }
    node
}

fn random_program(target: Target, seed: u64, moves: bool) -> Module {
    let (mut module, mut random) = (Module::new(target), fastrand::Rng::with_seed(seed));
    module.enable_stack_maps();
    let (new, param, mut callees) = (define_allocator(&mut module, moves), pointer(&module), Vec::new());
    for number in 0..FUNCTIONS {
        // The first are small, and the others call them.
        let (count, size) = if number < 3 { (2, 1) } else { (random.usize(1..=REFERENCES), 12) };
        let (signature, is_tail) = (
            Signature::new([Param::I64].into_iter().chain(vec![param; count]), [param, Param::I64]),
            number % 4 == 3,
        );
        let id = declare(
            &mut module,
            &format!("f{number}"),
            if is_tail { signature.tail_convention() } else { signature },
        );
        define(&mut module, &id, |b| {
            let mut variable = |ty: Type, value: &dyn Fn(&mut FunctionBuilder) -> Value| {
                let (variable, value) = (b.variable("v", ty), value(b));
                b.set(variable, value);
                variable
            };
            let hash = variable(Type::S64, &|b| b.param(0));
            let references: Vec<_> =
                (1..=count).map(|index| variable(target.pointer(), &|b| b.param(index))).collect();
            let into_first = |b: &mut FunctionBuilder| {
                let node = b.param(1);
                b.offset(node, VALUES)
            };
            let cursors = (0..2).map(|_| variable(target.pointer(), &into_first)).collect();
            // A mark on what a variable holds covers whatever was copied into it.
            for &reference in &references {
                let value = b.get(reference);
                b.mark_reference(value);
            }
            let (local, start) = (b.stack_object(8, 8), b.param(0));
            b.store(start, local, word());
            let (random, pointer) = (&mut random, target.pointer());
            Generator { b, random, pointer, new: &new, callees: &callees, references, cursors, hash, local }
                .body(size, is_tail);
        });
        callees.push((id, count));
    }
    define_entry(&mut module, FUNCTIONS, |b, which| {
        let ((callee, count), mut args) = (&callees[which], vec![b.int(Type::S64, 12345)]);
        for value in 0..*count {
            let value = b.int(Type::S64, value as i128);
            args.push(first_node(b, &new, target.pointer(), value));
        }
        let (hash, address) = (b.call(callee, &args)[1], b.offset(args[1], VALUES));
        let value = b.load(Type::S64, address, word());
        let hash = mix(b, hash, value);
        b.ret(&[hash]);
    });
    module
}

#[test]
fn every_object_moves_at_every_allocation() {
    for seed in 0..if is_full() { 40 } else { 2 } {
        let expected = interpreted(&random_program(X86_64.target(), seed, false), FUNCTIONS);
        check_everywhere(|target| random_program(target, seed, true), &expected);
    }
    check_resuming(|target| random_program(target, 0, true));
}

/// `risky(fails)` allocates, and then unwinds or returns a node with the value 100. Two calls of it share a pad,
/// in which a reference and a derived pointer depend on the call.
fn unwinding_program(target: Target) -> Module {
    let mut module = Module::new(target);
    module.enable_stack_maps();
    let (new, param, ty) = (define_allocator(&mut module, true), pointer(&module), target.pointer());
    let [unwind, personality] = ["unwind", "__gcc_personality_v0"]
        .map(|name| module.declare_function(name, Signature::new([], []), Linkage::External).unwrap());
    let risky = declare(&mut module, "risky", Signature::new([Param::BOOL], [param]));
    define(&mut module, &risky, |b| {
        let (fails, value, [fail, done]) =
            (b.param(0), b.int(Type::S64, 100), [(); 2].map(|()| b.new_block()));
        let node = first_node(b, &new, ty, value);
        b.branch(fails, fail, done);
        b.switch_to(fail);
        b.call(&unwind, &[]);
        b.jump(done);
        b.switch_to(done);
        b.ret(&[node]);
    });
    define_entry(&mut module, 3, |b, failing| {
        let [kept, cursor] = ["kept", "cursor"].map(|name| b.variable(name, ty));
        let ([pad, sum], mut last) = ([(); 2].map(|()| b.new_block()), None);
        for call in 0..2 {
            for (variable, value, offset) in [(kept, 1, None), (cursor, 10, Some(VALUES))] {
                let value = b.int(Type::S64, value * (call + 1));
                let node = first_node(b, &new, ty, value);
                let held = offset.map_or(node, |offset| b.offset(node, offset));
                b.set(variable, held);
            }
            let fails = b.int(Type::S1, (call as usize == failing).into());
            let node = *last.insert(b.call(&risky, &[fails])[0]);
            b.unwind_to(pad, &personality, &[Clause::Cleanup]);
            b.mark_reference(node);
        }
        b.set(kept, last.unwrap());
        b.jump(sum);
        b.switch_to(pad);
        b.landing_pad();
        b.jump(sum);

        b.switch_to(sum);
        let zero = b.int(Type::S64, 0);
        first_node(b, &new, ty, zero);
        let (node, cursor) = (b.get(kept), b.get(cursor));
        let values = [b.offset(node, VALUES), cursor].map(|address| b.load(Type::S64, address, word()));
        let total = b.add(values[0], values[1]);
        b.ret(&[total]);
    });
    module
}

#[test]
fn references_survive_unwinding() {
    check_everywhere(unwinding_program, &[11, 22, 120].map(|sum| sum.to_string()));
}

/// A word is a number, shifted and with 1 in its low bits, or a node's address plus 2. Each case has another mix.
fn tagged_program(target: Target) -> Module {
    let mut module = Module::new(target);
    module.enable_stack_maps();
    let new = define_allocator(&mut module, true);
    let tagged = Param::int(target.word());
    let boxed = declare(&mut module, "boxed", Signature::new([Param::I64], [tagged]));
    define(&mut module, &boxed, |b| {
        let value = b.param(0);
        let node = first_node(b, &new, target.pointer(), value);
        let address = b.ptr_to_int(target.word(), node);
        let word = b.add_imm(address, 2);
        b.ret(&[word]);
    });
    let make = |b: &mut FunctionBuilder, number: i128| {
        let value = b.int(Type::S64, number);
        let word = b.call(&boxed, &[value])[0];
        b.mark_reference(word);
        word
    };
    let field = |b: &mut FunctionBuilder, word: Value| {
        let pointer = b.int_to_ptr(target.pointer(), word);
        b.offset(pointer, VALUES - 2)
    };
    define_entry(&mut module, 2, |b, _| {
        let which = b.param(1);
        let is_boxed = b.icmp_imm(IntPredicate::Eq, which, 0);
        let small = b.int(target.word(), 5 << 2 | 1);
        let [one, ten, hundred] = [1, 10, 100].map(|number| make(b, number));
        let selected = b.select(is_boxed, one, small);
        // Only a pointer into this node is kept.
        let inside = field(b, hundred);
        let merged = b.variable("merged", target.word());
        let [other, join] = [(); 2].map(|()| b.new_block());
        b.set(merged, ten);
        b.branch(is_boxed, join, other);
        b.switch_to(other);
        let thousand = make(b, 1000);
        b.set(merged, thousand);
        b.jump(join);

        b.switch_to(join);
        make(b, 0);
        let merged = b.get(merged);
        let places = [field(b, merged), inside];
        let [first, second] = places.map(|place| b.load(Type::S64, place, word()));
        let sum = b.add(first, second);
        let [as_node, as_number] = [(); 2].map(|()| b.new_block());
        let tag = b.and_imm(selected, 1);
        b.branch_nonzero(tag, as_number, as_node);
        for arm in [as_node, as_number] {
            b.switch_to(arm);
            let last = if arm == as_node {
                let place = field(b, selected);
                b.load(Type::S64, place, word())
            } else {
                let number = b.lshr_imm(selected, 2);
                b.resize_unsigned(Type::S64, number)
            };
            let total = b.add(sum, last);
            b.ret(&[total]);
        }
    });
    module
}

#[test]
fn references_may_be_tagged_integers() {
    check_everywhere(tagged_program, &[111, 1105].map(|sum| sum.to_string()));
    check_resuming(tagged_program);
}

#[test]
fn a_map_lists_only_what_is_live_across_its_call() {
    let text =
        "name: f\nsignature: '(ptr, ptr, ptr) -> (ptr)'\nframeInfo: { stackMaps: true }\nbody: |\n  bb.0:
    %a:_(p0), %b:_(p0), %plain:_(p0) = G_PARAMS
    G_REFERENCE %a
    G_REFERENCE %b
    G_CALL @first, () -> ()
    G_CALL @second, (ptr) -> (), %a
    G_CALL @third, (ptr) -> (), %b
    G_RETURN %plain\n";
    let mut options = checked(OptLevel::O2);
    options.stop_after = Some("stack-maps".into());
    let run = |text: &str| {
        String::from_utf8(compile(&Module::parse(&Text::mir("f.mir", text)).unwrap(), &options, Format::Mir))
            .unwrap()
    };
    let once = run(text);
    let lines =
        once.lines().map(str::trim).filter(|line| line.contains("STACK_MAP") || line.contains("G_CALL"));
    let shown: Vec<_> = lines.map(|line| line.split(", (").next().unwrap()).collect();
    assert_eq!(
        shown,
        [
            "STACK_MAP %stack.0, %stack.1",
            "G_CALL &first",
            "STACK_MAP %stack.1",
            "G_CALL &second",
            "G_CALL &third"
        ]
    );
    assert_eq!(run(&once), once);
}
