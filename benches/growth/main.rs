//! How time and memory grow when the input is ten times as large in one way. An argument chooses shapes by name.

mod analyses;
mod shapes;

use support::measure::{is_chosen, least, mebibytes};
use support::{ALL_LEVELS, command_path, scratch};

const RUNS: usize = 7;

fn main() -> mirlin::Result<()> {
    println!(
        "| Shape | Size | Level | Time | At ten times the size | Time | Memory |\n|---|---|---|---|---|---|---|"
    );
    let folder = scratch();
    for (name, size, write) in shapes::SHAPES.into_iter().filter(|shape| is_chosen(shape.0)) {
        let inputs = [size, 10 * size].map(|size| {
            let path = folder.path().join(format!("{size}.ll"));
            std::fs::write(&path, write(size)).expect("the folder can be written");
            path
        });
        for level in ALL_LEVELS {
            let commands = inputs.each_ref().map(|input| {
                let mut command = std::process::Command::new(command_path());
                command.args([level, "-filetype=obj"]).arg(input);
                command
            });
            let [small, large] = least(RUNS, &commands);
            let time = large.seconds / small.seconds;
            let memory = mebibytes(&commands[1]) / mebibytes(&commands[0]);
            println!(
                "| {name} | {size} | {level} | {:.3} s | {:.3} s | {time:.1}x | {memory:.1}x |",
                small.seconds, large.seconds
            );
        }
    }
    println!();
    if is_chosen("Analyses") { analyses::print_table() } else { Ok(()) }
}
