//! Terms in SMT-LIB's language.

use super::{Name, Node, Op, Term};
use rustc_hash::FxHashMap;

/// The question whether a truth value can hold.
pub struct Question {
    pub text: String,
    /// The variable `vN` is entry N.
    pub variables: Vec<Name>,
}

fn operation(op: Op, a: &str, b: &str, bits: u32) -> String {
    let name = match op {
        Op::And => "bvand",
        Op::Or => "bvor",
        Op::Xor => "bvxor",
        Op::Add => "bvadd",
        Op::Mul => "bvmul",
        Op::Udiv => "bvudiv",
        Op::Sdiv => "bvsdiv",
        Op::Urem => "bvurem",
        Op::Srem => "bvsrem",
        Op::Shl => "bvshl",
        Op::Lshr => "bvlshr",
        Op::Ashr => "bvashr",
        Op::Equal => "=",
        Op::Below => "bvult",
        Op::Less => "bvslt",
    };
    match op {
        Op::Udiv | Op::Sdiv => format!("(ite (= {b} (_ bv0 {bits})) {b} ({name} {a} {b}))"),
        Op::Equal | Op::Below | Op::Less => format!("(ite ({name} {a} {b}) #b1 #b0)"),
        _ => format!("({name} {a} {b})"),
    }
}

pub fn question(truth: Term) -> Question {
    let mut names = FxHashMap::<Term, String>::default();
    let mut variables = Vec::new();
    let mut declarations = String::new();
    let mut bindings = Vec::new();
    for term in truth.all() {
        let bits = term.bits();
        let expression = match term.node() {
            Node::Number(number) => {
                names.insert(term, format!("(_ bv{number} {bits})"));
                continue;
            }
            Node::Variable(name) => {
                declarations += &format!("(declare-const v{} (_ BitVec {bits}))\n", variables.len());
                names.insert(term, format!("v{}", variables.len()));
                variables.push(name);
                continue;
            }
            Node::Not(a) => format!("(bvnot {})", names[&a]),
            Node::Negate(a) => format!("(bvneg {})", names[&a]),
            Node::Binary(op, a, b) => operation(op, &names[&a], &names[&b], bits),
            Node::Concat(high, low) => format!("(concat {} {})", names[&high], names[&low]),
            Node::Part(a, start) => format!("((_ extract {} {start}) {})", start + bits - 1, names[&a]),
            Node::SignExtend(a) => format!("((_ sign_extend {}) {})", bits - a.bits(), names[&a]),
            Node::Choose(c, yes, no) => format!("(ite (= {} #b1) {} {})", names[&c], names[&yes], names[&no]),
        };
        let name = format!("t{}", bindings.len());
        bindings.push(format!("(let (({name} {expression}))\n"));
        names.insert(term, name);
    }
    let ends = ")".repeat(bindings.len());
    let text = format!("{declarations}(assert {}(= {} #b1){ends})\n", bindings.concat(), names[&truth]);
    Question { text, variables }
}
