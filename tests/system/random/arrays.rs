//! Counted loops over stack objects, which the passes on loops can take.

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

    /// A pointer walks up or down 16-bit elements, and a 32-bit counter indexes others that may be the same. An iteration may
    /// store what the next one loads, and it updates one cell. Cells and elements are of different classes.
    pub fn walking_loop(&mut self) -> Statement {
        let [head, store, rest, done] = [(); 4].map(|()| self.block());
        let word = self.word;
        let step: i128 = self.random.choice([2, -2]).unwrap();
        let [walked, indexed] = [(); 2].map(|()| self.array());
        let object = format!("%object{}", 2 * self.random.u8(..2));
        let cell = self.step(&object, 40);
        let start = self.step(&walked, if step < 0 { 18 } else { 2 });
        let [count, first] = [3, 2].map(|width| {
            let number = self.operand(width);
            self.scalar(32, format!("G_ZEXT {number}"))
        });
        let key = self.operand(16);
        let [index, walker] = ["index", "walker"].map(|name| format!("%{name}{}", self.temporaries));
        self.lines += &format!("{index}:_(s32) = COPY {first}\n{walker}:_(p0) = COPY {start}\n{head}:\n");
        let own = self.scalar(16, format!("G_LOAD {walker} :: (load class(1) (s16), align 1)"));
        let total = self.scalar(16, format!("G_LOAD {cell} :: (load class(2) (s16), align 1)"));
        let total = self.scalar(16, format!("G_ADD {total}, {own}"));
        let mixed = self.scalar(16, format!("G_XOR {total}, {key}"));
        let offset = self.with_constant(32, "nsw G_SHL", &index, 1);
        let offset = self.scalar(32, format!("nsw G_SUB {offset}, {first}"));
        let offset = self.scalar(64, format!("G_SEXT {offset}"));
        let offset = self.resize(&offset, 64, word);
        let element = self.emit("p0", format!("G_PTR_ADD {indexed}, {offset}"));
        let reach = self.random.choice([step, step, step, 0, step / 2]).unwrap();
        let neighbour = self.step(&walker, reach);
        let mut stores = [(&mixed, &neighbour, 1), (&total, &cell, 2), (&own, &element, 1)].map(
            |(value, place, class)| {
                format!("G_STORE {value}, {place} :: (store class({class}) (s16), align 1)\n")
            },
        );
        self.random.shuffle(&mut stores);
        let [always, sometimes] = [stores[..2].concat(), stores[2].clone()];
        let skips = self.scalar(1, format!("G_TRUNC {mixed}"));
        self.lines += &format!("{always}G_BRCOND {skips}, %{rest}\n{store}:\n{sometimes}{rest}:\n");
        let onward = self.step(&walker, step);
        let next = self.with_constant(32, "nsw G_ADD", &index, 1);
        let goes_on = self.scalar(1, format!("G_ICMP intpred(slt), {next}, {count}"));
        self.lines += &format!(
            "{index} = COPY {next}\n{walker} = COPY {onward}\nG_BRCOND {goes_on}, %{head}\n{done}:\n"
        );
        let variable = self.variable();
        let result = self.resize(&total, 16, self.widths[variable]);
        Statement::Plain(std::mem::take(&mut self.lines) + &format!("%v{variable} = COPY {result}\n"))
    }

    fn step(&mut self, pointer: &str, bytes: i128) -> String {
        let bytes = self.constant(self.word, bytes as u128);
        self.emit("p0", format!("G_PTR_ADD {pointer}, {bytes}"))
    }
}
