//! The target's intrinsics that have effects, or answer in flags or fixed registers. Each is a line of inline assembly.

use super::Body;
use mirlin_mir::assembly::{Constraint, Dialect, InlineAssembly};
use mirlin_mir::{Reg, Type};

/// Names separated by blanks, the template, and the constraints. In the first two, `#` stands for one word.
#[rustfmt::skip]
const TEMPLATES: &[(&str, &str, &str)] = &[
    ("x86.sse.sfence",                    "sfence",               ""),
    ("x86.sse2.lfence",                   "lfence",               ""),
    ("x86.sse2.mfence",                   "mfence",               ""),
    ("x86.sse2.clflush",                  "clflush ($0)",         "r"),
    ("x86.clflushopt",                    "clflushopt ($0)",      "r"),
    ("x86.sse.ldmxcsr",                   "ldmxcsr ($0)",         "r"),
    ("x86.sse.stmxcsr",                   "stmxcsr ($0)",         "r"),
    ("x86.sse2.maskmov.dqu",              "maskmovdqu $1, $0",    "x,x,{di}"),
    ("x86.sse3.monitor",                  "monitor",              "{ax},{cx},{dx}"),
    ("x86.sse3.mwait",                    "mwait",                "{cx},{ax}"),
    ("x86.sse3.ldu.dq",                   "movups ($1), $0",      "=x,r"),
    ("x86.avx.ldu.dq.256",                "vmovups ($1), $0",     "=x,r"),
    ("x86.sse42.crc32.32.16",             "crc32w $2, $0",        "=r,0,r"),
    ("x86.xgetbv",                        "xgetbv; shl $$32, %rdx; or %rdx, %rax",                "=&{ax},{cx},~{dx}"),
    ("x86.rdtscp",                        "rdtscp; shl $$32, %rdx; or %rdx, %rax",                "={ax},={cx},~{dx}"),
    ("x86.rdrand.#",                      "rdrand $0",            "=r,={@ccc}"),
    ("x86.rdseed.#",                      "rdseed $0",            "=r,={@ccc}"),
    ("x86.addcarry.#",                    "cmp $$1, $2; cmc; adc $4, $1",                         "={@ccc},=&r,r,1,r"),
    ("x86.subborrow.#",                   "cmp $$1, $2; cmc; sbb $4, $1",                         "={@ccc},=&r,r,1,r"),
    ("x86.avx.vzeroupper",                "vzeroupper",           VECTORS),
    ("x86.avx.vzeroall",                  "vzeroall",             VECTORS),
    ("x86.sse.comieq.# x86.sse2.comieq.#",     "xor $0, $0; comi# $2, $1; jp 1f; sete ${0:b}; 1:",     "=&r,x,x"),
    ("x86.sse.comineq.# x86.sse2.comineq.#",   "mov $$1, $0; comi# $2, $1; jp 1f; setne ${0:b}; 1:",   "=&r,x,x"),
    ("x86.sse.comigt.# x86.sse2.comigt.#",     "comi# $2, $1",    "={@cca},x,x"),
    ("x86.sse.comige.# x86.sse2.comige.#",     "comi# $2, $1",    "={@ccae},x,x"),
    ("x86.sse.comilt.# x86.sse2.comilt.#",     "comi# $1, $2",    "={@cca},x,x"),
    ("x86.sse.comile.# x86.sse2.comile.#",     "comi# $1, $2",    "={@ccae},x,x"),
    ("x86.sse.ucomieq.# x86.sse2.ucomieq.#",   "xor $0, $0; ucomi# $2, $1; jp 1f; sete ${0:b}; 1:",    "=&r,x,x"),
    ("x86.sse.ucomineq.# x86.sse2.ucomineq.#", "mov $$1, $0; ucomi# $2, $1; jp 1f; setne ${0:b}; 1:",  "=&r,x,x"),
    ("x86.sse.ucomigt.# x86.sse2.ucomigt.#",   "ucomi# $2, $1",   "={@cca},x,x"),
    ("x86.sse.ucomige.# x86.sse2.ucomige.#",   "ucomi# $2, $1",   "={@ccae},x,x"),
    ("x86.sse.ucomilt.# x86.sse2.ucomilt.#",   "ucomi# $1, $2",   "={@cca},x,x"),
    ("x86.sse.ucomile.# x86.sse2.ucomile.#",   "ucomi# $1, $2",   "={@ccae},x,x"),
    ("x86.sse42.pcmpistrm128",            "pcmpistrm $3, $2, $1", "={xmm0},x,x,i"),
    ("x86.sse42.pcmpistri128",            "pcmpistri $3, $2, $1", "={cx},x,x,i"),
    ("x86.sse42.pcmpistri#128",           "pcmpistri $3, $2, $1", "={@cc#},x,x,i,~{cx}"),
    ("x86.sse42.pcmpestrm128",            "pcmpestrm $5, $3, $1", "={xmm0},x,{ax},x,{dx},i"),
    ("x86.sse42.pcmpestri128",            "pcmpestri $5, $3, $1", "={cx},x,{ax},x,{dx},i"),
    ("x86.sse42.pcmpestri#128",           "pcmpestri $5, $3, $1", "={@cc#},x,{ax},x,{dx},i,~{cx}"),
    ("aarch64.dmb",                       "dmb $0",               "i"),
    ("aarch64.dsb",                       "dsb $0",               "i"),
    ("aarch64.isb",                       "isb $0",               "i"),
    ("aarch64.hint",                      "hint $0",              "i"),
    ("aarch64.break",                     "brk $0",               "i"),
    ("aarch64.clrex",                     "clrex",                ""),
    ("aarch64.get.fpcr",                  "mrs $0, fpcr",         "=r"),
    ("aarch64.set.fpcr",                  "msr fpcr, $0",         "r"),
    ("aarch64.get.fpsr",                  "mrs $0, fpsr",         "=r"),
    ("aarch64.set.fpsr",                  "msr fpsr, $0",         "r"),
];

/// Those of x86, in the order of their codes.
const CONDITIONS: &str = "o no b ae e ne be a s ns p np l ge le g";

const VECTORS: &str = "~{xmm0},~{xmm1},~{xmm2},~{xmm3},~{xmm4},~{xmm5},~{xmm6},~{xmm7},\
    ~{xmm8},~{xmm9},~{xmm10},~{xmm11},~{xmm12},~{xmm13},~{xmm14},~{xmm15}";

/// What `#` stands for, if `name` fits the pattern.
fn word_in<'a>(name: &'a str, pattern: &str) -> Option<&'a str> {
    let Some((before, after)) = pattern.split_once('#') else { return (name == pattern).then_some("") };
    name.strip_prefix(before)?
        .strip_suffix(after)
        .filter(|word| word.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

impl Body<'_, '_> {
    /// The results, of these types. `None` if `name` is not known with as many arguments.
    pub(super) fn template_intrinsic(
        &mut self,
        name: &str,
        results: &[Type],
        args: &[Reg],
    ) -> Option<Vec<Reg>> {
        if let (Some(operation), [_], &[pointer, value, condition]) =
            (word_in(name, "x86.atomic.#.cc"), results, args)
        {
            let condition = CONDITIONS.split(' ').nth(self.func.constant_value(condition)? as usize)?;
            let (template, constraints) =
                (format!("lock {operation} $2, ($1)"), format!("={{@cc{condition}}},r,r"));
            let inputs = vec![pointer.into(), value.into()];
            return Some(self.emit_assembly(
                &InlineAssembly { template, constraints, dialect: Dialect::Gnu, inputs },
                results,
            ));
        }
        let (word, &(_, template, constraints)) = TEMPLATES
            .iter()
            .find_map(|row| row.0.split(' ').find_map(|pattern| word_in(name, pattern)).zip(Some(row)))?;
        let [template, constraints] = [template, constraints].map(|text| text.replace('#', word));
        let list = Constraint::list(&constraints);
        let count = |includes: fn(&Constraint<'_>) -> bool| list.iter().filter(|own| includes(own)).count();
        if [count(|own| own.has_result()), count(|own| own.has_input())] != [results.len(), args.len()] {
            return None;
        }
        let inputs = args.iter().map(|&arg| arg.into()).collect();
        Some(
            self.emit_assembly(
                &InlineAssembly { template, constraints, dialect: Dialect::Gnu, inputs },
                results,
            ),
        )
    }
}
