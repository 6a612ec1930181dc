//! Merging values by copies, and the PHIs that are made from them.

use mirlin::*;
use support::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Style {
    Copies,
    Phis,
}

/// `counter = 0; loop { counter += 1; if counter == 3 { break } continue } printf("Result: %d\n", counter)`.
fn counter_loop(module: &mut Module, name: &str, printf: &FunctionId, format: SymbolId, style: Style) {
    let id = module.declare_function(name, Signature::new([], [Param::I32]), Linkage::External).unwrap();
    let mut b = FunctionBuilder::new(&id);
    let (entry, [body, again, exit]) = (b.current_block(), [(); 3].map(|()| b.new_block()));
    let [zero, one, three] = [0, 1, 3].map(|number| b.int(Type::S32, number));
    let counter = (style == Style::Copies).then(|| b.variable("counter", Type::S32));
    counter.into_iter().for_each(|counter| b.set(counter, zero));
    b.jump(body);

    b.switch_to(body);
    let read = |b: &mut FunctionBuilder| match counter {
        Some(counter) => b.get(counter),
        None => b.phi(Type::S32),
    };
    let old = read(&mut b);
    let new = b.add(old, one);
    counter.into_iter().for_each(|counter| b.set(counter, new));
    let is_done = b.icmp(IntPredicate::Eq, new, three);
    b.branch(is_done, exit, again);
    b.switch_to(again);
    b.jump(body);

    b.switch_to(exit);
    let (result, format) = (read(&mut b), b.address_of(format));
    if style == Style::Phis {
        b.add_incoming(old, zero, entry);
        b.add_incoming(old, new, again);
        b.add_incoming(result, new, body);
    }
    b.call_variadic(printf, &[Param::I32], &[format, result]);
    b.ret(&[zero]);
    module.define_function(b).unwrap();
}

#[test]
fn the_counter_loop_prints_3_however_it_is_written_and_run() {
    let variants = [Style::Copies, Style::Phis].into_iter().flat_map(|style| [(style, false), (style, true)]);
    for (machine, (style, is_second)) in MACHINES.iter().flat_map(|m| variants.clone().map(move |v| (m, v))) {
        let mut module = Module::new(machine.target());
        let signature = Signature::new([Param::int(machine.target().pointer())], [Param::I32]).variadic([]);
        let printf = module.declare_function("printf", signature, Linkage::External).unwrap();
        let format = module.declare_data("format", Linkage::Private).unwrap();
        module.define_data(format, Data::constant(1).bytes(*b"Result: %d\n\0")).unwrap();
        for name in &["first", "main"][usize::from(!is_second)..] {
            counter_loop(&mut module, name, &printf, format, style);
        }
        assert!(module.to_string().contains("G_PHI") && !module.to_string().contains("COPY"));

        let folder = scratch();
        let [text, object] = ["loop.mir", "loop.o"].map(|name| folder.path().join(name));
        std::fs::write(&text, module.to_string()).unwrap();
        let mut outputs = Vec::new();
        for (level, flag) in [OptLevel::O0, OptLevel::O2].into_iter().zip(LEVELS) {
            let bytes = Compiler::new(checked(level)).unwrap().compile(&module, Format::Object).unwrap();
            std::fs::write(&object, bytes).unwrap();
            outputs.push(run(&mut machine.link(&[&object], &[])));
            for way in ["-verify-machineinstrs", "--interpret"].iter().filter(|_| machine.is_host()) {
                outputs.push(run(tool(command_path()).args(["run", flag, way]).arg(&text)));
            }
        }
        assert!(
            outputs.iter().all(|output| output == "Result: 3\n"),
            "{} {style:?}: {outputs:?}",
            machine.triple
        );
    }
}

/// A graph as plain data, so that the test can work out liveness for itself.
struct Graph {
    variables: usize,
    /// With many more, the builder leaves the copies for the pass.
    unused: usize,
    /// For each block: steps `(to, a, b)`, which copy `a` if `b` is none; and the successors.
    blocks: Vec<(Vec<Step>, Vec<usize>)>,
}

type Step = (usize, usize, Option<usize>);

impl Graph {
    /// Any block may go to any other, so most of the loops are irreducible. The last block returns.
    fn random(random: &mut fastrand::Rng) -> Graph {
        let (variables, count) = (random.usize(1..7), random.usize(2..24));
        let block = |index: usize| {
            let step = |random: &mut fastrand::Rng| {
                let [to, a, b] = [(); 3].map(|()| random.usize(..variables));
                (to, a, (to == a || random.bool()).then_some(b))
            };
            let steps = (0..random.usize(..5)).map(|_| step(random)).collect();
            let near = |random: &mut fastrand::Rng| match random.bool() {
                true => random.usize(1..count),
                false => random.usize(index + 1..count.min(index + 3)),
            };
            (
                steps,
                (0..if index + 1 == count { 0 } else { random.usize(1..4) }).map(|_| near(random)).collect(),
            )
        };
        Graph { variables, unused: 0, blocks: (0..count).map(block).collect() }
    }

    /// The variables that some path from the entry reads before it writes them.
    fn live_on_entry(&self) -> u32 {
        let mut live = vec![0u32; self.blocks.len()];
        for _ in 0..=self.blocks.len() {
            for (index, (steps, successors)) in self.blocks.iter().enumerate() {
                // A block branches on the first variable, and may return it.
                let after = successors.iter().fold(1, |all, &next| all | live[next]);
                let step = |live: u32, &(to, a, b): &Step| live & !(1 << to) | 1 << a | 1 << b.unwrap_or(a);
                live[index] = steps.iter().rev().fold(after, step);
            }
        }
        live[0]
    }

    /// `name(seed)` runs at most 200 blocks. Only the variables in `initialised` are set on entry.
    fn build(&self, id: &FunctionId, initialised: u32) -> FunctionBuilder {
        let mut b = FunctionBuilder::new(id);
        for _ in 0..self.unused {
            b.variable("unused", Type::S32);
        }
        let variables: Vec<_> =
            (0..self.variables).map(|index| b.variable(&format!("v{index}"), Type::S32)).collect();
        let (fuel, exit, blocks) = (b.variable("fuel", Type::S32), b.new_block(), self.blocks.iter());
        let blocks: Vec<_> = blocks.map(|_| b.new_block()).collect();
        let [one, limit, factor] = [1, 200, 0x0101_9e37].map(|number| b.int(Type::S32, number));
        let mut value = b.param(0);
        for (_, &variable) in variables.iter().enumerate().filter(|(index, _)| initialised >> index & 1 == 1)
        {
            value = b.mul(value, factor);
            b.set(variable, value);
        }
        b.set(fuel, limit);
        b.jump(blocks[0]);
        for (&block, (steps, successors)) in blocks.iter().zip(&self.blocks) {
            b.switch_to(block);
            for &(to, from, other) in steps {
                let mut value = b.get(variables[from]);
                if let Some(other) = other {
                    let (scaled, other) = (b.mul(value, factor), b.get(variables[other]));
                    value = b.add(scaled, other);
                }
                b.set(variables[to], value);
            }
            let (first, left, dispatch) = (b.get(variables[0]), b.get(fuel), b.new_block());
            let left = b.sub(left, one);
            b.set(fuel, left);
            let goes_on = b.icmp(IntPredicate::Sgt, left, one);
            b.branch(goes_on, dispatch, exit);
            b.switch_to(dispatch);
            let (mixed, count) = (b.xor(first, left), b.int(Type::S32, successors.len().max(1) as i128));
            let choice = b.urem(mixed, count);
            let cases: Vec<_> = (0..).zip(successors.iter().map(|&next| blocks[next])).collect();
            b.switch(choice, &cases, exit);
        }
        b.switch_to(exit);
        let result = b.get(variables[0]);
        b.ret(&[result]);
        b
    }
}

fn after_synthesis(module: &Module) -> String {
    let mut options = checked(OptLevel::O0);
    options.stop_after = Some("phi-synthesis".into());
    String::from_utf8(Compiler::new(options).unwrap().compile(module, Format::Mir).unwrap()).unwrap()
}

#[test]
fn random_graphs_mean_the_same_before_and_after_synthesis_and_natively() {
    const FUNCTIONS: usize = 300;
    const SEEDS: [u32; 4] = [1, 77, 0xdead_beef, 123_456_789];
    let (mut random, mut module) = (fastrand::Rng::with_seed(5), Module::new(X86_64.target()));
    let mut with_copies = Module::new(X86_64.target());
    let name = |index: usize| format!("f{index}");
    for index in 0..FUNCTIONS {
        let (graph, signature) = (Graph::random(&mut random), Signature::new([Param::I32], [Param::I32]));
        let [id, other] = [&mut module, &mut with_copies].map(|module| {
            module.declare_function(&name(index), signature.clone(), Linkage::External).unwrap()
        });
        // Exactly the variables that are live on entry must be set there.
        let needed = graph.live_on_entry();
        for missing in (0..graph.variables).filter(|variable| needed >> variable & 1 == 1) {
            let error = module.define_function(graph.build(&id, needed & !(1 << missing))).unwrap_err();
            let expected = format!("%v{missing} is read before it is written, on the path %bb.0 -> %bb.2");
            assert!(error.message().starts_with(&expected), "{error}");
        }
        module.define_function(graph.build(&id, needed)).unwrap();
        with_copies.define_function(Graph { unused: 1000, ..graph }.build(&other, needed)).unwrap();
    }
    let left = [&module, &with_copies].map(|module| module.to_string().matches("isSSA: false").count());
    assert_eq!(left, [0, FUNCTIONS]);

    let text = after_synthesis(&with_copies);
    assert!(!text.contains("isSSA: false") && text.matches("G_PHI").count() > 10 * FUNCTIONS);
    for function in text.split("\n---") {
        for phi in function.lines().filter(|line| line.contains("G_PHI")) {
            let result = phi.trim().split(':').next().unwrap();
            let uses = function.lines().filter(|line| *line != phi).flat_map(|line| line.split([' ', ',']));
            assert!(uses.into_iter().any(|word| word == result), "{phi} is dead in {function}");
        }
    }
    let results = |module: &Module| -> Vec<u32> {
        let mut interpreter = Interpreter::new(module).unwrap();
        let mut call =
            |index, seed: u32| interpreter.call(&name(index), &[seed.into()]).unwrap()[0].unwrap() as u32;
        (0..FUNCTIONS).flat_map(|index| SEEDS.map(|seed| call(index, seed))).collect()
    };
    let expected = results(&with_copies);
    assert_eq!(results(&module), expected);
    assert_eq!(results(&Module::parse(&Text::mir("ssa", &text)).unwrap()), expected);

    let portable = module.to_string().replace("triple: x86_64-linux-gnu\n", "");
    let declarations: String = (0..FUNCTIONS).map(|index| format!("unsigned f{index}(unsigned);")).collect();
    let calls: String = (0..FUNCTIONS)
        .flat_map(|index| SEEDS.map(|seed| format!("printf(\"%u\\n\", f{index}({seed}));")))
        .collect();
    let folder = scratch();
    let [mir, main, object] = ["graphs.mir", "main.c", "graphs.o"].map(|name| folder.path().join(name));
    std::fs::write(&mir, portable).unwrap();
    std::fs::write(&main, format!("#include <stdio.h>\n{declarations} int main(void) {{ {calls} }}"))
        .unwrap();
    for (machine, level) in MACHINES.iter().flat_map(|machine| LEVELS.map(|level| (machine, level))) {
        run(&mut machine.mirlin(level, &mir, &object));
        let printed = run(&mut machine.link(&[&object, &main], &[]));
        assert!(printed.lines().map(|line| line.parse::<u32>().unwrap()).eq(expected.iter().copied()));
    }
}

const SWAP: &str = "name: swap
signature: '(i32, i32, i32) -> (i32)'
isSSA: false
body: |
  bb.0:
    %x:_(s32), %y:_(s32), %turns:_(s32) = G_PARAMS
    %a:_(s32) = COPY %x
    %b:_(s32) = COPY %y
    %left:_(s32) = COPY %turns
  bb.1:
    %spare:_(s32) = COPY %a
    %a:_(s32) = COPY %b
    %b:_(s32) = COPY %spare
    %one:_(s32) = G_CONSTANT i32 1
    %fewer:_(s32) = G_SUB %left, %one
    %left:_(s32) = COPY %fewer
    %more:_(s1) = G_ICMP intpred(sge), %left, %one
    G_BRCOND %more, %bb.1
  bb.2:
    G_RETURN %a
";

#[test]
fn values_swap_and_the_trace_shows_each_phi() {
    let module = Module::parse(&Text::mir("swap.mir", SWAP)).unwrap();
    for start in [None, Some("legalizer".to_owned())] {
        let mut options = checked(OptLevel::O2);
        options.start_before = start;
        let mut jit = Jit::new(options).unwrap();
        jit.load(&module).unwrap();
        let swap: extern "C" fn(i32, i32, i32) -> i32 =
            unsafe { std::mem::transmute(jit.address("swap").unwrap()) };
        assert_eq!([1, 2, 3].map(|turns| swap(10, 20, turns)), [20, 10, 20]);
    }

    let folder = scratch();
    let path = folder.path().join("swap.mir");
    std::fs::write(&path, SWAP).unwrap();
    let output = attempt(tool(command_path()).args(["-trace-phi", "-filetype=null"]).arg(path));
    assert_eq!(
        String::from_utf8(output.stderr).unwrap(),
        "swap: in %bb.1, PHI %10 merges %a\n  from %bb.0: %x\n  from %bb.1: %11\n\
         swap: in %bb.1, PHI %11 merges %b\n  from %bb.0: %y\n  from %bb.1: %spare\n\
         swap: in %bb.1, PHI %12 merges %left\n  from %bb.0: %turns\n  from %bb.1: %fewer\n"
    );
}

#[test]
fn a_second_definition_shows_both_places() {
    let refusal = |text: String| Module::parse(&Text::mir("in.mir", &text)).unwrap_err().to_string();
    assert_eq!(
        refusal(SWAP.replace("%fewer", "%a")),
        "in.mir:15:5: in function 'swap': %a is defined again in %bb.1, and only copies may do that
      %a:_(s32) = G_SUB %left, %one
      ^
note: in.mir:7:5: the first definition is in %bb.0
      %a:_(s32) = COPY %x
      ^"
    );
    assert!(refusal(SWAP.replace("isSSA: false\n", "")).contains("that needs 'isSSA: false'"));
}

#[test]
fn an_id_works_only_where_it_was_made() {
    let mut modules = [(); 2].map(|()| Module::new(X86_64.target()));
    let [ours, theirs] = [0, 1]
        .map(|index| modules[index].declare_function("f", Signature::default(), Linkage::External).unwrap());
    for (maker, note) in [(&ours, "of 'f'"), (&theirs, "for another module")] {
        let (mut other, mut b) = (FunctionBuilder::new(maker), FunctionBuilder::new(&ours));
        let (foreign, own) = (other.new_block(), b.new_block());
        b.jump(foreign);
        b.switch_to(own);
        b.ret(&[]);
        assert_eq!(
            modules[0].define_function(b).unwrap_err().to_string(),
            format!(
                "in function 'f': %bb.1 of another builder is used in %bb.0\nnote: it was made by a builder {note}"
            )
        );
    }
    let mut b = FunctionBuilder::new(&ours);
    b.call(&theirs, &[]);
    b.ret(&[]);
    assert_eq!(
        modules[0].define_function(b).unwrap_err().message(),
        "a symbol of another module is used in %bb.0"
    );
}
