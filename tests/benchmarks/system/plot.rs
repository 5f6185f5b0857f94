//! The simulated days as an SVG.

const WIDTH: usize = 380;
const HEIGHT: usize = 270;
const COLOURS: [&str; 2] = ["#1565c0", "#b45309"];

pub struct Panel {
    pub title: String,
    pub on: Vec<usize>,
    pub off: Vec<usize>,
}

pub fn svg(panels: &[Panel]) -> String {
    let width = WIDTH * panels.len();
    let drawn: String =
        panels.iter().enumerate().map(|(place, panel)| draw(place, panel)).collect();
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {HEIGHT}" font-family="sans-serif" font-size="12" fill="#333">
<rect width="{width}" height="{HEIGHT}" fill="#fff"/>
<text x="12" y="20" font-size="14">An editor's interventions each day (simulation): <tspan fill="{}">learning on</tspan>, <tspan fill="{}">learning off</tspan></text>
{drawn}</svg>
"##,
        COLOURS[0], COLOURS[1]
    )
}

fn draw(place: usize, panel: &Panel) -> String {
    let most =
        panel.on.iter().chain(&panel.off).max().map_or(2, |most| most.next_multiple_of(2).max(2));
    let x = |day: usize| 45 + day * (WIDTH - 70) / (panel.on.len() - 1);
    let y = |count: usize| HEIGHT - 42 - count * (HEIGHT - 105) / most;
    let mut parts =
        vec![format!(r#"<text x="45" y="48" font-weight="bold">{}</text>"#, panel.title)];
    for count in [0, most / 2, most] {
        let (right, y) = (WIDTH - 25, y(count));
        parts.push(format!(r##"<path d="M45 {y}H{right}" stroke="#ddd"/><text x="38" y="{}" text-anchor="end">{count}</text>"##, y + 4));
    }
    for day in (0..panel.on.len()).step_by(panel.on.len() / 7) {
        parts.push(format!(
            r#"<text x="{}" y="{}" text-anchor="middle">{}</text>"#,
            x(day),
            HEIGHT - 25,
            day + 1
        ));
    }
    parts.push(format!(r#"<text x="{}" y="{}" text-anchor="middle">day; one preference is reversed on day 4</text>"#, WIDTH / 2 + 10, HEIGHT - 8));
    for (counts, colour) in [&panel.on, &panel.off].into_iter().zip(COLOURS) {
        let points: Vec<_> = counts
            .iter()
            .enumerate()
            .map(|(day, &count)| format!("{},{}", x(day), y(count)))
            .collect();
        parts.push(format!(
            r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="2"/>"#,
            points.join(" ")
        ));
    }
    format!("<g transform=\"translate({})\">\n{}\n</g>\n", place * WIDTH, parts.join("\n"))
}
