//! LLVM IR of any size, in the shapes that are hard on a back end.

/// A name, a size that takes far longer than starting the command does, and the text for a size.
type Shape = (&'static str, usize, fn(usize) -> String);

pub const SHAPES: [Shape; 23] = [
    ("One block", 10_000, block),
    ("A chain of diamonds", 1_000, diamonds),
    ("A longer chain of diamonds", 11_000, diamonds),
    ("A switch", 3_000, switch),
    ("Nested loops", 1_500, loops),
    ("Loops over arrays", 200, array_loops),
    ("Live values", 800, live_values),
    ("Arguments", 9_000, arguments),
    ("Small functions", 3_000, functions),
    ("Data", 30_000, data),
    ("Stack slots", 1_500, slots),
    ("A deep chain of calls", 3_000, |count| calls(count, |at| [at + 1])),
    ("Calls that double at each level", 2_000, |count| calls(count, |at| [at + 1, at + 1])),
    ("Recursive calls", 2_000, |count| calls(count, |at| [at + 1, at / 2, at])),
    ("Many calls in one function", 1_000, many_calls),
    ("Values that live over many blocks", 300, live_over_blocks),
    ("Locals that are set before early exits", 200, locals_in_branches),
    ("Computed gotos", 1_600, |edges| computed_gotos(edges.isqrt())),
    ("A state machine", 1_000, state_machine),
    ("Bits of an integer", 1_600, wide_integers),
    ("Comdats that are never merged", 4_000, comdats),
    ("Variables of one scope", 400, |count| variables(count, false)),
    ("Variables with scopes of their own", 400, |count| variables(count, true)),
];

/// The text of `piece` for each number below `count`, and the number after it.
fn each(count: usize, piece: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|at| piece(at, at + 1)).collect()
}

fn function(body: &str) -> String {
    format!(
        "declare void @outside()\ndeclare i64 @next(i64)\ndefine i64 @f(ptr %p, i64 %v0) {{\nentry:\n{body}\n}}\n"
    )
}

fn block(count: usize) -> String {
    let steps = each(count, |at, next| {
        format!(
            "%q{at} = getelementptr i64, ptr %p, i64 {}\n%l{at} = load i64, ptr %q{at}\n%m{at} = mul i64 %v{at}, 77\n\
             %v{next} = xor i64 %m{at}, %l{at}\nstore i64 %v{next}, ptr %q{at}\n",
            at % 61
        )
    });
    function(&format!("{steps}ret i64 %v{count}"))
}

fn diamonds(count: usize) -> String {
    let steps = each(count, |at, next| {
        format!(
            "%c{at} = icmp ult i64 %v{at}, {at}\nbr i1 %c{at}, label %yes{at}, label %no{at}\n\
             yes{at}:\n%y{at} = add i64 %v{at}, 3\nbr label %join{at}\n\
             no{at}:\n%n{at} = load i64, ptr %p\nstore i64 %v{at}, ptr %p\nbr label %join{at}\n\
             join{at}:\n%v{next} = phi i64 [%y{at}, %yes{at}], [%n{at}, %no{at}]\n"
        )
    });
    function(&format!("{steps}ret i64 %v{count}"))
}

/// Dense stretches with gaps between them.
fn switch(count: usize) -> String {
    let cases = each(count, |at, _| format!("i64 {}, label %case{at}\n", at + at / 100 * 100_000));
    let arms = each(count, |at, _| {
        format!("case{at}:\n%r{at} = mul i64 %v0, {at}\nstore i64 %r{at}, ptr %p\nbr label %end\n")
    });
    let inputs = each(count, |at, _| format!(", [%r{at}, %case{at}]"));
    function(&format!(
        "switch i64 %v0, label %end [\n{cases}]\n{arms}end:\n%r = phi i64 [0, %entry]{inputs}\nret i64 %r"
    ))
}

/// One value goes in through every header and out through every latch, so the live values do not grow as well.
fn loops(count: usize) -> String {
    let headers = each(count, |at, next| {
        format!(
            "br label %head{next}\nhead{next}:\n%h{next} = phi i64 [%v{at}, %head{at}], [%w{at}, %latch{at}]\n\
             %v{next} = add i64 %h{next}, 1\n"
        )
    });
    let latches = each(count, |step, _| {
        let (at, next) = (count - 1 - step, count - step);
        format!(
            "latch{at}:\n%l{at} = load volatile i64, ptr %p\n%w{at} = xor i64 %w{next}, %l{at}\n%c{at} = icmp ne i64 %l{at}, 0\n\
             br i1 %c{at}, label %head{next}, label %latch{}\n",
            at as isize - 1
        )
    });
    let middle = format!("%w{count} = mul i64 %v{count}, 3\nbr label %latch{}\n", count - 1);
    function(&format!("br label %head0\nhead0:\n{headers}{middle}{latches}latch-1:\nret i64 %w0"))
}

fn live_values(count: usize) -> String {
    let loads = each(count, |at, _| format!("%l{at} = load volatile i64, ptr %p\n"));
    let sums = each(count, |at, next| format!("%v{next} = add i64 %v{at}, %l{at}\n"));
    function(&format!("{loads}call void @outside()\n{sums}ret i64 %v{count}"))
}

/// The parameters are passed on backwards, so all are live at once with no call among them.
fn arguments(count: usize) -> String {
    let params: Vec<_> = (0..count).map(|at| format!("i64 %a{at}")).collect();
    let args: Vec<_> = params.iter().rev().map(String::as_str).collect();
    format!("define void @f({}) {{\ncall void @f({})\nret void\n}}\n", params.join(", "), args.join(", "))
}

fn functions(count: usize) -> String {
    each(count, |at, _| {
        format!(
            "define i64 @f{at}(i64 %a) {{\n%b = call i64 @f{}(i64 %a)\n%c = add i64 %b, %a\nret i64 %c\n}}\n",
            at / 2
        )
    })
}

/// Many small objects, and one table with a number and an address for each.
fn data(count: usize) -> String {
    let objects = each(count, |at, _| format!("@d{at} = global i32 {at}\n"));
    let rows: Vec<_> = (0..count).map(|at| format!("%row {{ i64 {at}, ptr @d{at} }}")).collect();
    format!("%row = type {{ i64, ptr }}\n{objects}@table = constant [{count} x %row] [{}]\n", rows.join(", "))
}

/// As a front end writes locals: each is set in one arm of a branch, and read after it.
fn slots(count: usize) -> String {
    let objects = each(count, |at, _| format!("%s{at} = alloca i64\n"));
    let steps = each(count, |at, next| {
        format!(
            "store i64 %v{at}, ptr %s{at}\n%c{at} = icmp ult i64 %v{at}, {at}\nbr i1 %c{at}, label %yes{at}, label %join{at}\n\
             yes{at}:\n%y{at} = load volatile i64, ptr %p\nstore i64 %y{at}, ptr %s{at}\nbr label %join{at}\n\
             join{at}:\n%v{next} = load i64, ptr %s{at}\n"
        )
    });
    function(&format!("{objects}{steps}ret i64 %v{count}"))
}

/// Private functions that are small enough to inline. Each calls those that `callees` numbers.
fn calls<const N: usize>(count: usize, callees: fn(usize) -> [usize; N]) -> String {
    let functions = each(count, |at, _| {
        let calls = each(N, |step, next| {
            format!(
                "%r{step} = call i64 @g{}(i64 %v{step})\n%v{next} = xor i64 %r{step}, %a\n",
                callees(at)[step]
            )
        });
        format!("define internal i64 @g{at}(i64 %a) {{\n%v0 = add i64 %a, {at}\n{calls}ret i64 %v{N}\n}}\n")
    });
    format!("declare i64 @g{count}(i64)\n{functions}{}", function("%r = call i64 @g0(i64 %v0)\nret i64 %r"))
}

fn many_calls(count: usize) -> String {
    let callee = "define internal i64 @g(ptr %p, i64 %a) {\n%c = icmp eq i64 %a, 0\nbr i1 %c, label %yes, label %no\n\
                  yes:\n%l = load i64, ptr %p\nret i64 %l\nno:\n%m = mul i64 %a, 3\nret i64 %m\n}\n";
    let steps = each(count, |at, next| format!("%v{next} = call i64 @g(ptr %p, i64 %v{at})\n"));
    format!("{callee}{}", function(&format!("{steps}ret i64 %v{count}")))
}

fn live_over_blocks(count: usize) -> String {
    let steps = each(count, |at, _| {
        format!(
            "%l{at} = call i64 @next(i64 {at})\n%c{at} = icmp eq i64 %l{at}, 0\nbr i1 %c{at}, label %yes{at}, label %join{at}\n\
             yes{at}:\ncall i64 @next(i64 %v0)\nbr label %join{at}\njoin{at}:\n"
        )
    });
    let sums = each(count, |at, next| format!("%v{next} = xor i64 %v{at}, %l{at}\n"));
    function(&format!("{steps}{sums}ret i64 %v{count}"))
}

/// In SSA form, the exit would have a PHI for each local, with an input for each step.
fn locals_in_branches(count: usize) -> String {
    let objects = each(count, |at, _| format!("%s{at} = alloca i64\nstore i64 0, ptr %s{at}\n"));
    let steps = each(count, |at, _| {
        format!(
            "%r{at} = call i64 @next(i64 {at})\n%c{at} = icmp slt i64 %r{at}, 0\nbr i1 %c{at}, label %exit, label %on{at}\n\
             on{at}:\nstore i64 %r{at}, ptr %s{at}\n"
        )
    });
    let uses = each(count, |at, _| format!("%l{at} = load i64, ptr %s{at}\ncall i64 @next(i64 %l{at})\n"));
    function(&format!("{objects}{steps}br label %exit\nexit:\n{uses}ret i64 0"))
}

/// Each handler of a threaded interpreter lists all the others, so the text grows with the square of their number.
fn computed_gotos(count: usize) -> String {
    let list = |piece: fn(usize) -> String| (0..count).map(piece).collect::<Vec<_>>().join(", ");
    let labels = list(|at| format!("label %op{at}"));
    let dispatch =
        |at: usize| format!("%t{at} = load volatile ptr, ptr %p\nindirectbr ptr %t{at}, [{labels}]\n");
    let handlers =
        each(count, |at, next| format!("op{at}:\nstore volatile i64 {at}, ptr %p\n{}", dispatch(next)));
    let table = list(|at| format!("ptr blockaddress(@f, %op{at})"));
    format!("@table = constant [{count} x ptr] [{table}]\n{}", function(&(dispatch(0) + &handlers)))
}

/// A scanner, whose states go to random others. Its graph is irreducible.
fn state_machine(count: usize) -> String {
    let mut random = fastrand::Rng::with_seed(1);
    let targets: Vec<_> = (0..count).map(|_| [random.usize(..count), random.usize(..count)]).collect();
    let states = each(count, |at, next| {
        let [first, second] = targets[at];
        format!(
            "state{at}:\n%p{at} = load ptr, ptr %cursor\n%c{at} = load i8, ptr %p{at}\n\
             %q{at} = getelementptr i8, ptr %p{at}, i64 1\nstore ptr %q{at}, ptr %cursor\n\
             switch i8 %c{at}, label %exit [i8 1, label %state{} i8 9, label %state{first} i8 40, label %state{second}]\n",
            next % count
        )
    });
    function(&format!(
        "%cursor = alloca ptr\nstore ptr %p, ptr %cursor\nbr label %state0\n{states}exit:\n%r = load i64, ptr %cursor\nret i64 %r"
    ))
}

fn wide_integers(bits: usize) -> String {
    let body = "%a = load volatile iN, ptr %p\n%b = load volatile iN, ptr %p\n%m = mul iN %a, %b\n%d = udiv iN %m, %a\n\
                %s = lshr iN %d, %b\nstore iN %s, ptr %p\nret i64 0";
    function(&body.replace("iN", &format!("i{bits}")))
}

/// As LLVM's profile counters are.
fn comdats(count: usize) -> String {
    each(count, |at, _| {
        format!("$counter{at:06} = comdat nodeduplicate\n@counter{at:06} = global i64 0, comdat\n")
    })
}

/// Each step gives a new variable its value, and may leave.
fn variables(count: usize, has_own_scope: bool) -> String {
    const UNIT: &str = "!llvm.dbg.cu = !{!0}
        !0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: true, emissionKind: FullDebug)
        !1 = !DIFile(filename: \"a.c\", directory: \"\")
        !2 = !DIBasicType(name: \"long\", size: 64, encoding: DW_ATE_signed)
        !3 = distinct !DISubprogram(name: \"f\", file: !1, unit: !0, spFlags: DISPFlagDefinition | DISPFlagOptimized)\n";
    let numbers = |at: usize| [4, 5, 6].map(|first| first + 3 * at);
    let steps = each(count, |at, next| {
        let [variable, place, _] = numbers(at);
        format!(
            "%v{next} = call i64 @next(i64 %v{at}), !dbg !{place}\n#dbg_value(i64 %v{next}, !{variable}, !DIExpression(), !{place})\n\
             %c{at} = icmp eq i64 %v{next}, 0\nbr i1 %c{at}, label %exit, label %on{at}, !dbg !{place}\non{at}:\n"
        )
    });
    let nodes = each(count, |at, line| {
        let [variable, place, block] = numbers(at);
        let scope = if has_own_scope { block } else { 3 };
        format!(
            "!{variable} = !DILocalVariable(name: \"x{at}\", scope: !{scope}, file: !1, line: {line}, type: !2)\n\
             !{place} = !DILocation(line: {line}, scope: !{scope})\n!{block} = distinct !DILexicalBlock(scope: !3, file: !1)\n"
        )
    });
    function(&format!("{steps}br label %exit\nexit:\nret i64 0")).replacen("%v0) {", "%v0) !dbg !3 {", 1)
        + UNIT
        + &nodes
}

/// One after another, and each gets vectors.
fn array_loops(count: usize) -> String {
    let loops = each(count, |at, next| {
        format!(
            "start{at}:
  br label %body{at}
body{at}:
  %i{at} = phi i64 [0, %start{at}], [%j{at}, %body{at}]
  %from{at} = getelementptr i32, ptr %a, i64 %i{at}
  %to{at} = getelementptr i32, ptr %b, i64 %i{at}
  %x{at} = load i32, ptr %from{at}
  %y{at} = add i32 %x{at}, {next}
  store i32 %y{at}, ptr %to{at}
  %j{at} = add i64 %i{at}, 1
  %again{at} = icmp ult i64 %j{at}, %n
  br i1 %again{at}, label %body{at}, label %start{next}
"
        )
    });
    format!("define void @f(ptr %a, ptr %b, i64 %n) {{\n{loops}start{count}:\n  ret void\n}}\n")
}
