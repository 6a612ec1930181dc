//! Each row's meaning against the real instruction, run natively or under qemu on seeded registers, flags and memory.

use fastrand::Rng;
use mirlin_mir::{Bank, Block, EntityRef, Function, Opcode, Operand, Slot, Symbol, Traits, op};
use mirlin_prove::claim::constants::draw;
use mirlin_prove::meaning::memory::Initial;
use mirlin_prove::meaning::processor::{Holes, Processor, Special, index_of};
use mirlin_prove::meaning::step;
use mirlin_prove::route;
use mirlin_prove::term::{self, Number, Term, Valuation, ones};
use mirlin_target::{AsmNames, Code, Instruction, Target};
use support::{MACHINES, Machine, attempt, scratch};

const CASES: usize = 64;
const TRIES: usize = 4000;

/// A case has a record of words at a known address: the registers by number, the accumulator, and these.
const FLAGS: usize = 34;
const FELL_THROUGH: usize = 35;
const WORDS: usize = 40;
/// The bytes that follow, which are all that it may touch.
const WINDOW: usize = 64;
const ORIGIN: usize = 0x1000_0000;

/// The rows on integer registers that have no meaning, and why. Calls, returns and rows that name symbols have none either.
const WITHOUT_MEANING: &[(&str, &str)] = &[
    (
        "ADJCALLSTACKDOWN ADJCALLSTACKUP ADJCALLSTACKDOWN64 ADJCALLSTACKUP64 MOVi32imm MOVi64imm",
        "it is gone before the code is written",
    ),
    (
        "ENDBR64 PAUSE PREFETCHNTA PREFETCHT0 PREFETCHT1 PREFETCHT2 DMB HINT BTIc BTIj PRFMui",
        "it computes nothing",
    ),
    ("TRAP INT3 BRK TRAP_IF_BELOW TLTU", "it traps"),
    (
        "JMP64r LONG_JUMP BR PseudoIndirectBranch LONG_BRANCH ADRP",
        "it needs the address of code or of a symbol",
    ),
    ("PROBE_LOOP STACK_PROBE", "it is a loop"),
    ("CAS_PAIR CAS_LOOP_PAIR", "no selection rule on one word gives it"),
    ("RDTSC READ_COUNTER MRS PACIASP AUTIASP XPACLRI", "it depends on the system's state"),
    (
        "STMXCSR LDMXCSR MRS_FPCR MSR_FPCR READ_FCR31 WRITE_FCR31 FNSTCW16m FLDCW16m VZEROUPPER",
        "it controls floats",
    ),
    ("FLD32m FLD64m FLD80m FSTP32m FSTP64m FSTP80m FADDP FSUBP FMULP FDIVP FSQRT", "it works on x87's stack"),
];

/// How the cases of an architecture are run.
struct Harness {
    /// The register that points at the record, which no case names.
    reserved: Option<usize>,
    registers: usize,
    /// Where the flags are in their word, in the order of `Special`.
    flag_bits: &'static [u32],
    /// The code around an instruction, given the address of its record. A branch goes to `1f`.
    around: fn(usize, &str) -> String,
    /// Writes this many bytes from `ORIGIN` on, and exits.
    finish: fn(usize) -> String,
}

fn each(numbers: impl IntoIterator<Item = usize>, line: impl Fn(usize) -> String) -> String {
    numbers.into_iter().map(|number| line(number) + "\n").collect()
}

const X86_64: Harness = Harness {
    reserved: None,
    registers: 16,
    flag_bits: &[0, 6, 7, 11],
    around: |record, inst| {
        let names: Vec<_> = "ax cx dx bx sp bp si di 8 9 10 11 12 13 14 15".split(' ').collect();
        let at = |word: usize| record + 8 * word;
        let load = each(0..16, |n| format!("movq {}, %r{}", at(n), names[n]));
        let store = each(0..16, |n| format!("movq %r{}, {}", names[n], at(n)));
        let [flags, fell] = [FLAGS, FELL_THROUGH].map(at);
        format!(
            "movq ${flags}, %rsp\npopfq\n{load}{inst}\nmovb $1, {fell}\n1:\n{store}movq ${flags}+8, %rsp\npushfq\n"
        )
    },
    finish: |size| {
        format!(
            "mov $1, %eax\nmov $1, %edi\nmov ${ORIGIN}, %esi\nmov ${size}, %edx\nsyscall\nmov $60, %eax\nmov $0, %edi\nsyscall\n"
        )
    },
};

fn aarch64_number(register: &str, number: usize) -> String {
    format!("movz {register}, {}\nmovk {register}, {}, lsl 16\n", number & 0xffff, number >> 16)
}

const AARCH64: Harness = Harness {
    reserved: Some(27),
    registers: 32,
    flag_bits: &[29, 30, 31, 28],
    around: |record, inst| {
        let all =
            |access: &str| each((0..31).filter(|&n| n != 27), |n| format!("{access} x{n}, [x27, {}]", 8 * n));
        let [top, flags, fell] = [31, FLAGS, FELL_THROUGH].map(|word| format!("[x27, {}]", 8 * word));
        format!(
            "{}ldr x0, {top}\nmov sp, x0\nldr x0, {flags}\nmsr nzcv, x0\n{}{inst}\nstr x27, {fell}\n1:\n\
             {}mov x0, sp\nstr x0, {top}\nmrs x0, nzcv\nstr x0, {flags}\n",
            aarch64_number("x27", record),
            all("ldr"),
            all("str")
        )
    },
    finish: |size| {
        let [start, size] = [aarch64_number("x1", ORIGIN), aarch64_number("x2", size)];
        format!("mov x0, 1\n{start}{size}mov x8, 64\nsvc 0\nmov x0, 0\nmov x8, 93\nsvc 0\n")
    },
};

const MIPS: Harness = Harness {
    reserved: Some(25),
    registers: 34,
    flag_bits: &[],
    around: |record, inst| {
        let all =
            |access: &str| each((1..32).filter(|&n| n != 25), |n| format!("{access} ${n}, {}($25)", 4 * n));
        format!(
            ".set mips32r2\n.set noreorder\n.set noat\nli $25, {record}\nlw $2, 128($25)\nmthi $2\nlw $2, 132($25)\nmtlo $2\n\
             {}{inst}\nnop\nsw $25, {}($25)\n1:\n{}mfhi $2\nsw $2, 128($25)\nmflo $2\nsw $2, 132($25)\n",
            all("lw"),
            4 * FELL_THROUGH,
            all("sw")
        )
    },
    finish: |size| {
        format!(
            "li $4, 1\nli $5, {ORIGIN}\nli $6, {size}\nli $2, 4004\nsyscall\nli $4, 0\nli $2, 4001\nsyscall\n"
        )
    },
};

/// The words of a record, and then its bytes.
type State = Vec<u64>;

struct Case {
    assembly: String,
    before: State,
    /// What the meaning leaves, where all that may be anything is 0, and where it is all ones.
    after: [State; 2],
}

struct Sampler {
    target: Target,
    harness: &'static Harness,
    rng: Rng,
}

impl Sampler {
    fn word_bytes(&self) -> usize {
        self.target.isa.pointer_bits as usize / 8
    }

    fn record_size(&self) -> usize {
        WORDS * self.word_bytes() + WINDOW
    }

    /// There is none for a slot that no row on scalar integers has.
    fn operand(&mut self, slot: Slot, func: &mut Function) -> Option<Operand> {
        let isa = self.target.isa;
        let mut number = |least: i64, greatest: i64| {
            let drawn =
                [draw(&mut self.rng, 64).as_i64(), self.rng.i64(least..=greatest), self.rng.i64(..) & 7];
            func.integer(
                drawn
                    .into_iter()
                    .skip(self.rng.usize(..3))
                    .find(|number| (least..=greatest).contains(number))
                    .unwrap_or(least),
            )
        };
        Some(match slot {
            Slot::Imm(least, greatest) => number(least, greatest),
            Slot::Displacement => number(i32::MIN.into(), i32::MAX.into()),
            Slot::OptionalReg(_) if self.rng.bool() => Operand::NoReg,
            Slot::Reg(class) | Slot::OptionalReg(class) | Slot::Base(class)
                if isa.class(class).bank == Bank::Gpr =>
            {
                let free = isa
                    .class(class)
                    .regs
                    .iter()
                    .filter(|&&reg| Some(isa.reg(reg).number.into()) != self.harness.reserved);
                (*self.rng.choice(free.collect::<Vec<_>>())?).into()
            }
            Slot::Fixed(reg) if isa.bank_of(reg) == Some(Bank::Gpr) => reg.into(),
            Slot::Block => Block::new(0).into(),
            _ => return None,
        })
    }

    fn state(&mut self) -> State {
        let bits = self.target.isa.pointer_bits;
        let mut state = vec![0; WORDS + WINDOW];
        // Comparisons need equal inputs, and a division wants an extension.
        let common = [Number::ZERO, ones(bits), draw(&mut self.rng, bits)][self.rng.usize(..3)];
        for word in &mut state[..self.harness.registers] {
            *word = if self.rng.u8(..4) == 0 { common } else { draw(&mut self.rng, bits) }.as_u64();
        }
        state[FLAGS] = self.harness.flag_bits.iter().map(|bit| self.rng.u64(..2) << bit).sum();
        let is_even = self.rng.u8(..4) == 0;
        state[WORDS..].fill_with(|| if is_even { common.as_u8() } else { self.rng.u8(..) }.into());
        state
    }

    /// What the meaning leaves. The error is for a state that will not do, and has an address that is outside the window.
    fn foretell(
        &self,
        inst: Instruction<'_>,
        before: &State,
        window: u64,
    ) -> Option<Result<[State; 2], Option<u64>>> {
        term::forget();
        let bits = self.target.isa.pointer_bits;
        let addresses: Vec<_> =
            (0..WINDOW as u64).map(|index| Term::number(bits, (window + index).into())).collect();
        let bytes = before[WORDS..].iter().map(|&byte| Term::number(8, byte.into()));
        let mut initial = Initial { bytes: addresses.iter().copied().zip(bytes).collect() };
        let mut cpu = Processor::new(self.target, &mut initial, Holes::default());
        let flags = self.harness.flag_bits.iter().map(|bit| Term::number(1, (before[FLAGS] >> bit).into()));
        let words = before[..Special::Carry as usize].iter().map(|&word| Term::number(bits, word.into()));
        cpu.path.registers = words.chain(flags).collect();
        let taken = step::run(&mut cpu, inst)?;
        if let Some(outside) = cpu.heap.accesses.iter().find(|access| !addresses.contains(&access.address)) {
            return Some(Err(outside.address.value().map(Number::as_u64)));
        }
        if cpu.undefined != Term::truth(false) {
            return Some(Err(None));
        }
        let (words, flags) = cpu.path.registers.split_at(Special::Carry as usize);
        let mut after = words.to_vec();
        let placed = flags
            .iter()
            .zip(self.harness.flag_bits)
            .map(|(flag, bit)| flag.zero_extend(bits) * Term::int(bits, 1 << bit));
        after.push(placed.fold(Term::int(bits, 0), |all, flag| all | flag));
        after.push(!taken.unwrap_or(Term::truth(false)));
        after.resize(WORDS, Term::truth(false));
        after.extend(addresses.iter().map(|&address| cpu.heap.peek(cpu.initial, address).bits));
        Some(Ok([Number::ZERO, Number::MAX].map(|arbitrary| {
            let mut given = Valuation::new(|_| arbitrary);
            after.iter().map(|&term| given.of(term).as_u64()).collect()
        })))
    }

    /// The case for record `number`, if these draws give one.
    fn case(&mut self, opcode: Opcode, number: usize) -> Option<Case> {
        let isa = self.target.isa;
        let encoder = self.target.encoder;
        let mut func = Function::new(isa, Symbol::new(0));
        let mut operands: Vec<_> =
            isa.slots(opcode).map(|slot| self.operand(slot, &mut func)).collect::<Option<_>>()?;
        if let Some(tied) = isa.desc(opcode).tied_input() {
            operands[tied] = operands[0];
        }
        let inst = Instruction { opcode, operands: &operands, longs: func.longs() };
        encoder.encode(inst, &mut Code::default()).ok()?;
        let named =
            |operand: &Operand| if let Operand::Phys(reg) = *operand { index_of(isa, reg) } else { None };
        let named: Vec<_> = operands.iter().filter_map(named).collect();
        // The allocator keeps the operands of a sequence apart from the registers that it works in, and the results of a pair apart.
        let row = isa.desc(opcode);
        let is_scratch = row
            .implicit_defs
            .iter()
            .filter_map(|&reg| index_of(isa, reg))
            .any(|index| named.contains(&index));
        if is_scratch && row.name.contains("LOOP") || row.defs == 2 && operands[0] == operands[1] {
            return None;
        }

        let window = (ORIGIN + (number + 1) * self.record_size() - WINDOW) as u64;
        let mut before = self.state();
        let mut after = self.foretell(inst, &before, window)?;
        if let Err(Some(outside)) = after {
            let implicit = row.implicit_uses.iter().filter_map(|&reg| index_of(isa, reg));
            let base = &mut before[self.rng.choice(implicit.chain(named).collect::<Vec<_>>())?];
            let wanted = window + 32 + if self.rng.bool() { 0 } else { self.rng.u64(..8) };
            *base = base.wrapping_add(wanted.wrapping_sub(outside)) & ones(isa.pointer_bits).as_u64();
            after = self.foretell(inst, &before, window)?;
        }
        let mut assembly = String::new();
        let names = AsmNames { format: self.target.format, of: &|_| "1f".into(), slot: &|_| unreachable!() };
        encoder.write_asm(inst, names, &mut assembly).unwrap();
        Some(Case { assembly, before, after: after.ok()? })
    }

    /// Whether a row works on integer registers, within a function.
    fn is_scalar(&mut self, opcode: Opcode) -> bool {
        let isa = self.target.isa;
        let mut func = Function::new(isa, Symbol::new(0));
        let row = isa.desc(opcode);
        !row.traits.intersects(Traits::CALL | Traits::RETURN)
            && row
                .implicit_uses
                .iter()
                .chain(row.implicit_defs)
                .all(|&reg| isa.bank_of(reg).is_none_or(|bank| bank == Bank::Gpr))
            && isa
                .slots(opcode)
                .all(|slot| matches!(slot, Slot::OptionalReg(_)) || self.operand(slot, &mut func).is_some())
    }

    /// The records after the real instructions have run.
    fn run(&self, machine: &Machine, cases: &[Case]) -> Vec<State> {
        let mut code = String::from(".globl _start, __start\n_start:\n__start:\n");
        let mut data = String::from(".data\n");
        for (number, case) in cases.iter().enumerate() {
            code += &(self.harness.around)(ORIGIN + number * self.record_size(), &case.assembly);
            let [words, bytes] = [&case.before[..WORDS], &case.before[WORDS..]]
                .map(|list| format!("{list:?}").replace(['[', ']'], ""));
            data += &format!(".{}byte {words}\n.byte {bytes}\n", self.word_bytes());
        }
        let folder = scratch();
        let [source, object] = ["rows.s", "rows.o"].map(|name| folder.path().join(name));
        std::fs::write(&source, code + &(self.harness.finish)(cases.len() * self.record_size()) + &data)
            .unwrap();
        machine.assemble(&source, &object);
        let output = attempt(&mut machine.link(
            &[&object],
            &["-static", "-nostdlib", "-Wl,-z,noexecstack", &format!("-Wl,-Tdata={ORIGIN:#x}")],
        ));
        assert!(output.status.success(), "{}", output.status);
        assert_eq!(output.stdout.len(), cases.len() * self.record_size());

        let append = |word: u64, &byte: &u8| word << 8 | u64::from(byte);
        let word = |bytes: &[u8]| {
            if machine.is_big_endian() { bytes.iter().fold(0, append) } else { bytes.iter().rfold(0, append) }
        };
        let state = |record: &[u8]| {
            let (words, bytes) = record.split_at(record.len() - WINDOW);
            let mut state: State = words
                .chunks(self.word_bytes())
                .map(word)
                .chain(bytes.iter().map(|&byte| byte.into()))
                .collect();
            state[FLAGS] &= self.harness.flag_bits.iter().map(|bit| 1 << bit).sum::<u64>();
            state[FELL_THROUGH] = state[FELL_THROUGH].min(1);
            state
        };
        output.stdout.chunks(self.record_size()).map(state).collect()
    }
}

fn check(index: usize, harness: &'static Harness) {
    let target = route::targets().nth(index).unwrap();
    let mut sampler = Sampler { target, harness, rng: Rng::with_seed(0) };
    let mut cases = Vec::new();
    let mut faults = Vec::new();
    for opcode in target.isa.opcodes().skip(op::FIRST_TARGET.into()) {
        if !sampler.is_scalar(opcode) {
            continue;
        }
        let first = cases.len();
        for _ in 0..TRIES {
            if cases.len() < first + CASES {
                cases.extend(sampler.case(opcode, cases.len()));
            }
        }
        let name = target.isa.desc(opcode).name;
        let is_listed =
            WITHOUT_MEANING.iter().any(|(names, _)| names.split(' ').any(|listed| listed == name));
        if is_listed != (cases.len() == first) {
            faults.push(format!("{name} has {} cases", cases.len() - first));
        }
    }
    for (case, real) in cases.iter().zip(sampler.run(&MACHINES[index], &cases)) {
        let [low, high] = &case.after;
        if let Some(at) = (0..real.len()).find(|&at| (real[at] ^ low[at]) & !(low[at] ^ high[at]) != 0) {
            faults.push(format!(
                "{}: place {at} goes from {:x} to {:x}, not {:x}",
                case.assembly.trim(),
                case.before[at],
                real[at],
                low[at]
            ));
        }
    }
    println!("{} cases", cases.len());
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn x86_64() {
    check(0, &X86_64);
}

#[test]
fn aarch64() {
    check(1, &AARCH64);
}

#[test]
fn mipsel() {
    check(2, &MIPS);
}

#[test]
fn mips() {
    check(3, &MIPS);
}
