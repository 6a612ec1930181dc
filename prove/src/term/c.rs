//! Terms in C, to try a claim on every input.

use super::{Name, Node, Op, Term, ones};

fn integer(bits: u32) -> &'static str {
    match bits {
        ..=32 => "int",
        33..=64 => "long",
        _ => "__int128",
    }
}

fn literal(number: u128, bits: u32) -> String {
    format!(
        "((unsigned {})((unsigned __int128){}ul << 64 | {}ul))",
        integer(bits),
        number >> 64,
        number as u64
    )
}

fn name(term: Term) -> String {
    format!("t{}", term.0)
}

fn signed(term: Term) -> String {
    let spare = term.bits().next_power_of_two().max(32) - term.bits();
    format!("(({})({} << {spare}) >> {spare})", integer(term.bits()), name(term))
}

fn operation(op: Op, first: Term, second: Term) -> String {
    let [a, b] = [first, second].map(name);
    let [signed_a, signed_b] = [first, second].map(signed);
    let bits = first.bits();
    match op {
        Op::And => format!("{a} & {b}"),
        Op::Or => format!("{a} | {b}"),
        Op::Xor => format!("{a} ^ {b}"),
        Op::Add => format!("{a} + {b}"),
        Op::Mul => format!("{a} * {b}"),
        Op::Udiv => format!("{b} ? {a} / {b} : 0"),
        Op::Urem => format!("{b} ? {a} % {b} : {a}"),
        Op::Sdiv => format!("{signed_b} == -1 ? -{a} : {b} ? {signed_a} / {signed_b} : 0"),
        Op::Srem => format!("{signed_b} == -1 ? 0 : {b} ? {signed_a} % {signed_b} : {a}"),
        Op::Shl => format!("{b} < {bits} ? {a} << {b} : 0"),
        Op::Lshr => format!("{b} < {bits} ? {a} >> {b} : 0"),
        Op::Ashr => format!("{signed_a} >> ({b} < {bits} ? {b} : {bits} - 1)"),
        Op::Equal => format!("{a} == {b}"),
        Op::Below => format!("{a} < {b}"),
        Op::Less => format!("{signed_a} < {signed_b}"),
    }
}

/// The body of a function that returns the term, which has no part of over 128 bits. `variable` gives an expression for each.
pub fn body(result: Term, variable: impl Fn(Name) -> String) -> String {
    let statement = |term: Term| {
        let bits = term.bits();
        let own = format!("unsigned {}", integer(bits));
        let expression = match term.node() {
            Node::Number(number) => literal(number.as_u128(), bits),
            Node::Variable(name) => variable(name),
            Node::Not(a) => format!("~{}", name(a)),
            Node::Negate(a) => format!("-{}", name(a)),
            Node::Binary(op, a, b) => operation(op, a, b),
            Node::Concat(high, low) => format!("({own}){} << {} | {}", name(high), low.bits(), name(low)),
            Node::Part(a, start) => format!("{} >> {start}", name(a)),
            Node::SignExtend(a) => signed(a),
            Node::Choose(condition, yes, no) => format!("{} ? {} : {}", name(condition), name(yes), name(no)),
        };
        assert!(bits <= 128, "C has no such integer");
        format!("  {own} {} = ({own})({expression}) & {};\n", name(term), literal(ones(bits).as_u128(), bits))
    };
    result.all().into_iter().map(statement).chain([format!("  return {};\n", name(result))]).collect()
}
