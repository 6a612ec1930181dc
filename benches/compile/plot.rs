//! Compile speed and run time on the host, as bars in SVG.

use crate::Ratios;

const COLOURS: [&str; 3] = ["#8ab4d8", "#1f5c8b", "#d9922e"];
const WIDTH: f64 = 250.0;
const ROW: usize = 42;

/// Bars from `left`, one for each program and level. A line marks llc's figure, which is 1.
fn panel(title: &str, left: f64, levels: &[(&str, Vec<Ratios>)], figure: fn(&Ratios) -> f64) -> String {
    let scale = WIDTH / levels.iter().flat_map(|level| &level.1).map(figure).fold(1.0, f64::max);
    let mut out = format!("<text x='{left}' y='20' font-weight='bold'>{title}</text>\n");
    for (tier, (_, rows)) in levels.iter().enumerate() {
        for (index, value) in rows.iter().map(figure).enumerate() {
            let (y, length) = (32 + ROW * index + 12 * tier, value * scale);
            out += &format!(
                "<rect x='{left}' y='{y}' width='{length:.0}' height='11' fill='{}'/>",
                COLOURS[tier]
            );
            out += &format!(
                "<text x='{:.0}' y='{}' font-size='10'>{value:.2}</text>\n",
                left + length + 4.0,
                y + 9
            );
        }
    }
    out + &format!("<path d='M{:.0} 28v{}' stroke='#c33'/>\n", left + scale, ROW * levels[0].1.len())
}

pub fn draw(levels: &[(&str, Vec<Ratios>)]) -> String {
    let bottom = 48 + ROW * levels[0].1.len();
    let mut out = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='700' height='{}' font-family='sans-serif' font-size='12'>\n",
        bottom + 12
    );
    out += "<rect width='100%' height='100%' fill='white'/>\n";
    for (index, row) in levels[0].1.iter().enumerate() {
        out += &format!("<text x='10' y='{}'>{}</text>\n", 48 + ROW * index, row.name);
    }
    out += &panel("Compile speed (more is better)", 80.0, levels, |row| row.speed);
    out += &panel("Run time (less is better)", 400.0, levels, |row| {
        row.work.expect("the host runs every program")
    });
    let legend =
        levels.iter().map(|level| level.0).zip(COLOURS).chain([("LLVM 22 on the same input", "#c33")]);
    for ((name, colour), x) in legend.zip((80..).step_by(60)) {
        out += &format!("<text x='{x}' y='{bottom}'><tspan fill='{colour}'>■</tspan> {name}</text>\n");
    }
    out + "</svg>\n"
}
