//! Every row of every instruction table, over awkward registers and immediates. The encoder must give the bytes and
//! relocations that llvm-mc gives for the row's assembly, and the bytes that llc gives for its MIR.

use mirlin_emit::{Assembly, Image, SectionOptions, write_object};
use mirlin_mir::*;
use mirlin_target::{Code, Instruction, Target};
use object::{Object, ObjectSection, ObjectSymbol};
use support::*;

const SAMPLES: usize = 48;
const OFFSETS: [i32; 4] = [0, 0, 16, -32];

/// The rows that llc cannot emit from MIR as it stands, and why. llvm-mc still checks them.
const NOT_FOR_LLC: &[(&str, &str)] = &[
    ("MOV32r0 FsFLD0SS FsFLD0SD V_SET0 RET TCRETURNdi64 TCRETURNri64", "an earlier pass of llc expands it"),
    ("JMP_4 JCC_4", "only llc's assembler chooses it"),
    ("J", "its field holds an offset in the section, and llc's section lacks the rows of this list"),
    ("MOVSX32rr16 MOVSX64rr32", "llc turns it into another instruction for the accumulator"),
    ("TAILJMPr64 TAILJMPr64_REX TCRETURNri", "llc refuses the registers that an epilogue restores"),
    (
        "ADDWrr ADDXrr SUBWrr SUBXrr ADDSWrr ADDSXrr SUBSWrr SUBSXrr ANDWrr ANDXrr ANDSWrr ANDSXrr",
        "an earlier pass of llc expands it",
    ),
    (
        "ORRWrr ORRXrr ORNWrr ORNXrr EORWrr EORXrr BICWrr BICXrr MOVaddr RET_ReallyLR RetRA",
        "an earlier pass of llc expands it",
    ),
    (
        "TLS_CALL64 LOAD_TLS_OFFSET CAS_LOOPB CAS_LOOPH CAS_LOOPW CAS_LOOPX BccFar CAS_LOOP SETUP_GP LONG_BRANCH",
        "it is ours",
    ),
    (
        "SET_JUMP LONG_JUMP STACK_PROBE TRAP_IF_BELOW FLD32m FLD64m FLD80m FSTP32m FSTP64m FSTP80m FADDP FSUBP FMULP FDIVP",
        "it is ours",
    ),
    (
        "TLS_CALL64_GOT LOAD_TP_OFFSET CAS_LOOP_PAIR PROBE_LOOP READ_COUNTER READ_FCR31 WRITE_FCR31 FSQRT",
        "it is ours",
    ),
    ("CAS_PAIR FCVTL_HALF FCVTN_HALF PMULL64", "it is ours"),
    ("VZEROUPPER", "llc wants every register listed"),
    ("FNSTCW16m FLDCW16m", "llc tracks x87's control word as a register"),
    ("TLSDESC_CALLSEQ", "llc needs a symbol that is thread-local"),
    ("BTIc BTIj CBZWFar CBZXFar CBNZWFar CBNZXFar TBZWFar TBZXFar TBNZWFar TBNZXFar", "it is ours"),
];

struct Sampler {
    target: Target,
    random: fastrand::Rng,
    symbol: Symbol,
}

impl Sampler {
    fn choose<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())]
    }

    fn immediate(&mut self, min: i64, max: i64, func: &mut Function) -> Operand {
        let power = 1i64 << self.random.u32(..63);
        let awkward = [
            min,
            max,
            0,
            1,
            -1,
            2,
            4,
            8,
            12,
            16,
            127,
            128,
            -128,
            -129,
            power,
            power - 1,
            -power,
            self.random.i64(min..=max),
        ];
        let within: Vec<_> = awkward.into_iter().filter(|value| (min..=max).contains(value)).collect();
        func.integer(self.choose(&within))
    }

    fn register(&mut self, class: RegClass) -> Operand {
        // The first register often has a shorter form.
        let regs = self.target.isa.class(class).regs;
        if self.random.u8(..6) == 0 { regs[0].into() } else { self.choose(regs).into() }
    }

    fn special(&mut self) -> Operand {
        let regs = self.target.isa.regs;
        let special: Vec<_> = (0..regs.len()).filter(|&index| regs[index].class.is_none()).collect();
        PhysReg(self.choose(&special) as u16).into()
    }

    fn symbol(&mut self) -> Operand {
        let flag = SymbolFlag::new(self.random.usize(..self.target.isa.symbol_flags.len()));
        SymbolRef { symbol: self.symbol, offset: self.choose(&OFFSETS), flag }.into()
    }

    fn operand(&mut self, slot: Slot, block: Block, func: &mut Function) -> Operand {
        match (slot, self.random.u8(..4)) {
            (Slot::OptionalReg(_) | Slot::Base(_), 0) => Operand::NoReg,
            (Slot::OptionalReg(_) | Slot::Base(_), 1) => self.special(),
            (Slot::Reg(class) | Slot::OptionalReg(class) | Slot::Base(class), _) => self.register(class),
            (Slot::Imm(min, max), _) => self.immediate(min, max, func),
            (Slot::Fixed(reg), _) => reg.into(),
            (Slot::Displacement, 0) | (Slot::Symbol, _) => self.symbol(),
            (Slot::Displacement, _) => self.immediate(i32::MIN.into(), i32::MAX.into(), func),
            (Slot::Block, _) => block.into(),
            (other, _) => panic!("no target instruction has a slot {other:?}"),
        }
    }

    /// An object cannot hold the high half of a MIPS address without the low half.
    fn low_halves(&mut self, symbols: &mut SymbolTable) -> Function {
        use mirlin_mips::{flag, insts, regs};
        let mut func = self.function_named("partners", symbols);
        let at = Position::end_of(func.layout[0]);
        for offset in OFFSETS {
            func.insert(
                at,
                insts::ADDiu,
                operands![regs::V0, regs::V0, SymbolRef { symbol: self.symbol, offset, flag: flag::LOW }],
            );
        }
        func
    }

    fn function_named(&self, name: &str, symbols: &mut SymbolTable) -> Function {
        let mut func = Function::new(self.target.isa, symbols.declare(name, SymbolKind::Function).unwrap());
        symbols.define(func.symbol).unwrap();
        let entry = func.new_block();
        func.layout.push(entry);
        func
    }

    /// A function with one block for each instance of `opcode` that the encoder accepts.
    fn function(&mut self, opcode: Opcode, symbols: &mut SymbolTable) -> Function {
        let isa = self.target.isa;
        let mut func = self.function_named(&format!("test_{}", isa.desc(opcode).name), symbols);
        let last = func.new_block();
        // An assembler takes the short form of a branch wherever it reaches.
        let is_long = isa.desc(opcode).name.ends_with("_4");
        let wanted = if isa.slots(opcode).any(|slot| slot == Slot::Block) { 16 } else { SAMPLES };
        for _ in 0..100_000 {
            let mut operands: Vec<_> =
                isa.slots(opcode).map(|slot| self.operand(slot, last, &mut func)).collect();
            // For a high register llvm-mc writes two prefixes, which mean the same.
            if isa.desc(opcode).name == "TAILJMPr64_REX"
                && matches!(operands[0], Operand::Phys(reg) if isa.reg(reg).number > 7)
            {
                continue;
            }
            if let Some(tied) = isa.desc(opcode).tied_input() {
                operands[tied] = operands[0];
            }
            let mut code = Code::default();
            let fits = self
                .target
                .encoder
                .encode(Instruction { opcode, operands: &operands, longs: func.longs() }, &mut code)
                .is_ok();
            // LLVM swaps the inputs where that shortens a prefix of AVX. The tests of inline assembly have those cases.
            let may_swap = matches!(code.bytes[..], [0xc4, 0x41 | 0xc1, 0x40..0x80, _, 0xc0..=0xff, ..])
                && isa.triple == X86_64.triple;
            if fits && !may_swap {
                let block = func.new_block();
                func.insert(Position::end_of(block), opcode, &operands);
                func.layout.push(block);
            }
            if func.layout.len() > wanted {
                break;
            }
        }
        assert!(func.layout.len() > wanted, "the encoder refuses {}", isa.desc(opcode).name);
        for _ in 0..if is_long { 100 } else { 0 } {
            let filler = func.new_block();
            func.insert(Position::end_of(filler), op::UNREACHABLE, &[]);
            func.layout.push(filler);
        }
        func.insert(Position::end_of(last), op::UNREACHABLE, &[]);
        func.layout.push(last);
        func
    }
}

type Relocs = Vec<(u64, String)>;

/// The bytes and relocations of a function.
fn contents(object: &[u8], name: &str) -> (Vec<u8>, Relocs) {
    let file = object::File::parse(object).unwrap();
    let symbol = file.symbol_by_name(name).unwrap();
    let (text, range) =
        (file.section_by_name(".text").unwrap(), symbol.address()..symbol.address() + symbol.size());
    let relocs = text.relocations().filter(|(offset, _)| range.contains(offset));
    let relocs = relocs
        .map(|(offset, reloc)| (offset - range.start, format!("{:?} {}", reloc.flags(), reloc.addend())));
    (text.data().unwrap()[range.start as usize..range.end as usize].to_vec(), relocs.collect())
}

/// The samples, without the trap at the end, in MIR that llc reads.
fn plain_mir(func: &Function, symbols: &SymbolTable) -> String {
    // llc finds the short form of an immediate only when it is written signed.
    let func = &mut func.clone();
    for inst in func.all_insts().collect::<Vec<_>>() {
        for (slot, operand) in func.isa.slots(func.opcode(inst)).zip(func.operands_mut(inst)) {
            if let (Slot::Imm(..0, max @ (0xffff | 0xffff_ffff)), Operand::Imm(value)) = (slot, operand) {
                *value = Imm::new(sign_extend(value.get(), max.count_ones())).unwrap();
            }
        }
    }
    let mut text = format!("---\nname: {}\nbody: |\n", symbols[func.symbol].name);
    for &block in &func.layout {
        text += &format!("  bb.{}:\n", block.index());
        for inst in func.insts(block).filter(|&inst| func.opcode(inst) != op::UNREACHABLE) {
            let slot = if func.is(inst, Traits::DELAYED) { " {\n      NOP\n    }" } else { "" };
            text += &format!("    {}{slot}\n", text::inst_to_string(func, symbols, inst));
        }
    }
    text + "...\n"
}

/// Describes the first instruction of `func` that the other tool encodes in another way.
fn difference(
    tool: &str,
    func: &Function,
    module: &Module,
    ours: &(Vec<u8>, Relocs),
    theirs: &(Vec<u8>, Relocs),
) -> Option<String> {
    let mut code = Code::default();
    func.all_insts().filter(|&inst| func.opcode(inst) != op::UNREACHABLE).find_map(|inst| {
        let start = code.bytes.len();
        Target::find(crate::BACKENDS, func.isa.triple)
            .unwrap()
            .encoder
            .encode(Instruction::of(func, inst), &mut code)
            .unwrap();
        code.bytes.extend(if func.is(inst, Traits::DELAYED) { &[0; 4][..] } else { &[] });
        let range = start..code.bytes.len();
        let [ours, theirs] = [ours, theirs].map(|(bytes, relocs)| {
            (
                bytes.get(range.clone()),
                relocs.iter().filter(|reloc| range.contains(&(reloc.0 as usize))).collect::<Vec<_>>(),
            )
        });
        let text = text::inst_to_string(func, &module.symbols, inst);
        // llc takes the thread-local model from the IR, and there is none; so only the bytes are compared.
        let agree =
            if tool == "llc" && text.contains("aarch64-tls") { ours.0 == theirs.0 } else { ours == theirs };
        (!agree).then(|| format!("{tool}: {text}: {ours:02x?}, not {theirs:02x?}"))
    })
}

#[test]
fn every_row_matches_llvm() {
    for machine in MACHINES {
        let target = Target::find(crate::BACKENDS, machine.triple).unwrap();
        let mut module = Module::new(target.isa);
        let mut sampler = Sampler {
            target,
            random: fastrand::Rng::with_seed(1),
            symbol: module.symbols.intern("outside").unwrap(),
        };
        let opcodes = target.isa.opcodes().skip(op::FIRST_TARGET.into());
        let encodable = opcodes.filter(|&opcode| !target.isa.desc(opcode).traits.contains(Traits::PSEUDO));
        let functions: Vec<_> =
            encodable.map(|opcode| sampler.function(opcode, &mut module.symbols)).collect();
        let partners = machine.is_mips().then(|| sampler.low_halves(&mut module.symbols));
        let name = |func: &Function| module.symbols[func.symbol].name.clone();
        let is_for_llc = |func: &&Function| {
            let row = name(func).replace("test_", "");
            // LLVM has a row for each arrangement where we have one, and gives some twins another input.
            let has_arrangement = machine.triple == AARCH64.triple && row.ends_with('v');
            let is_twin = machine.is_host()
                && row.starts_with('V')
                && target.isa.opcodes().any(|other| {
                    target.isa.desc(other).name
                        == row[1..].replacen("Yr", "r", 1).replacen("Ym", "m", 1).trim_end_matches('Y')
                });
            !has_arrangement
                && !is_twin
                && !NOT_FOR_LLC
                    .iter()
                    .flat_map(|entry| entry.0.split(' '))
                    .any(|row| name(func) == format!("test_{row}"))
        };

        let (mut image, mut assembly) = (
            Image::emitter(target, SectionOptions::default()),
            Assembly::emitter(target, SectionOptions::default()),
        );
        for func in functions.iter().chain(&partners) {
            let mut finished = mirlin_emit::Finished::new(target.isa);
            finished.func.copy_from(func);
            finished.encode(&target, true, &mut Default::default()).unwrap();
            image.add_function(&mut finished, &module.symbols).unwrap();
            assembly.add_function(&mut finished, &module.symbols).unwrap();
        }
        let image = image.finish(&module).unwrap();
        let ours = write_object(&image, &module.symbols).unwrap().into_vec().unwrap();

        let folder = scratch();
        let [text, mir, object] = ["rows.s", "rows.mir", "rows.o"].map(|name| folder.path().join(name));
        std::fs::write(&text, assembly.finish(&module).unwrap().text).unwrap();
        machine.assemble(&text, &object);
        let assembled = std::fs::read(&object).unwrap();
        std::fs::write(
            &mir,
            functions
                .iter()
                .filter(is_for_llc)
                .map(|func| plain_mir(func, &module.symbols))
                .collect::<String>(),
        )
        .unwrap();
        run(machine.llc("-O0", &mir, &object).arg("-start-after=stack-frame-layout"));
        let compiled = std::fs::read(&object).unwrap();

        let compare = |tool: &str, theirs: &[u8], func: &Function| {
            difference(tool, func, &module, &contents(&ours, &name(func)), &contents(theirs, &name(func)))
        };
        let mut wrong: Vec<_> =
            functions.iter().filter_map(|func| compare("llvm-mc", &assembled, func)).collect();
        wrong.extend(functions.iter().filter(is_for_llc).filter_map(|func| compare("llc", &compiled, func)));
        assert!(functions.len() > 100 && wrong.is_empty(), "{}", wrong.join("\n"));
    }
}
