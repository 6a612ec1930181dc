//! Counted loops over stack objects, which the vectoriser can take.

use super::generator::{Generator, Statement};

impl Generator {
    /// Up to 15 bytes into a stack object, which leaves room for 32.
    fn array(&mut self) -> String {
        let (object, lead) = (2 * self.random.u8(..2), self.operand(4));
        let lead = self.scalar(self.word, format!("G_ZEXT {lead}"));
        self.emit("p0", format!("G_PTR_ADD %object{object}, {lead}"))
    }

    /// It maps one array to another that may overlap it, and gathers a total. It may run no iteration, or leave early.
    pub fn array_loop(&mut self) -> Statement {
        let [head, body, rest, done] = [(); 4].map(|()| self.block());
        let (word, bits) = (self.word, self.random.choice([8, 16]).unwrap());
        let [count, limit] = [5 - bits / 16, 6].map(|width| {
            let number = self.operand(width);
            self.scalar(word, format!("G_ZEXT {number}"))
        });
        let [from, to] = [(); 2].map(|()| self.array());
        let [first, key] = [(); 2].map(|()| self.operand(bits));
        let [index, total] = ["index", "total"].map(|name| format!("%{name}{}", self.temporaries));
        let zero = self.constant(word, 0);
        self.lines +=
            &format!("{index}:_(s{word}) = COPY {zero}\n{total}:_(s{bits}) = COPY {first}\n{head}:\n");
        let is_done = self.scalar(1, format!("G_ICMP intpred(uge), {index}, {count}"));
        self.lines += &format!("G_BRCOND {is_done}, %{done}\n{body}:\n");
        if self.random.bool() {
            let leaves = self.scalar(1, format!("G_ICMP intpred(eq), {index}, {limit}"));
            self.lines += &format!("G_BRCOND {leaves}, %{done}\n{rest}:\n");
        }
        let offset = self.with_constant(word, "G_MUL", &index, (bits / 8).into());
        let [from, to] = [from, to].map(|array| self.emit("p0", format!("G_PTR_ADD {array}, {offset}")));
        let element = self.scalar(bits, format!("G_LOAD {from} :: (load (s{bits}), align 1)"));
        let [map, gather] =
            [(); 2].map(|()| self.random.choice(["G_ADD", "G_SUB", "G_XOR", "G_SMIN", "G_UMAX"]).unwrap());
        let mapped = self.scalar(bits, format!("{map} {element}, {key}"));
        let gathered = self.scalar(bits, format!("{gather} {total}, {mapped}"));
        let next = self.with_constant(word, "G_ADD", &index, 1);
        self.lines += &format!(
            "G_STORE {mapped}, {to} :: (store (s{bits}), align 1)\n\
             {total} = COPY {gathered}\n{index} = COPY {next}\nG_BR %{head}\n{done}:\n"
        );
        let variable = self.variable();
        let result = self.resize(&total, bits, self.widths[variable]);
        Statement::Plain(std::mem::take(&mut self.lines) + &format!("%v{variable} = COPY {result}\n"))
    }
}
