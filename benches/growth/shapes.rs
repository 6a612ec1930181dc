//! LLVM IR of any size, in the shapes that are hard on a back end.

/// A name, a size that takes far longer than starting the command does, and the text for a size.
type Shape = (&'static str, usize, fn(usize) -> String);

pub const SHAPES: [Shape; 7] = [
    ("One block", 10_000, block),
    ("A chain of diamonds", 2_000, diamonds),
    ("A switch", 3_000, switch),
    ("Nested loops", 2_000, loops),
    ("Live values", 3_000, live_values),
    ("Small functions", 3_000, functions),
    ("Data", 30_000, data),
];

/// The text of `piece` for each number below `count`, and the number after it.
fn each(count: usize, piece: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|at| piece(at, at + 1)).collect()
}

fn function(body: &str) -> String {
    format!("declare void @outside()\ndefine i64 @f(ptr %p, i64 %v0) {{\nentry:\n{body}\n}}\n")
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
