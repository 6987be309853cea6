//! Draws the median latencies as an SVG bar chart, with its own background so that it reads on any page.

use std::fmt::{self, Write};

use crate::report::{Report, System, ratio};

const WIDTH: usize = 760;
const MARGIN: usize = 24;
const HEADING: usize = 84;
const BARS_LEFT: usize = 260;
const LONGEST_BAR: f64 = 400.0;
const BAR_PITCH: usize = 24;
const GROUP_GAP: usize = 18;
const STYLE: &str = "
text { font: 14px system-ui, sans-serif; fill: #1f2328 }
.heading { font-size: 18px }
.heading, .strong { font-weight: 600 }
.note { font-size: 12px; fill: #59636e }
.card { fill: #fff; stroke: #d1d9e0 }
.ours { fill: #0969da }
.theirs { fill: #a5aeb8 }
@media (prefers-color-scheme: dark) {
  text { fill: #f0f6fc }
  .note { fill: #9198a1 }
  .card { fill: #0d1117; stroke: #3d444d }
  .ours { fill: #4493f8 }
  .theirs { fill: #656c76 }
}
";

pub fn draw(report: &Report) -> Result<String, fmt::Error> {
    const TITLE: &str = "From the caller's last sound to the reply's first";
    let medians = report.rows.iter().filter_map(|row| row.median_ms);
    let pixels_per_ms = LONGEST_BAR / medians.fold(1.0, f64::max);
    let turns = report.rows.first().map_or(0, |row| row.call.turns.len());
    let method = format!("Median of {turns} turns. {}", report.conditions());
    let mut body = text(MARGIN, 36, "heading", TITLE) + &text(MARGIN, 58, "note", &method);
    let mut top = HEADING;
    for rows in report.scenarios() {
        body += &text(MARGIN, top + 15, "strong", rows[0].scenario.title());
        if let Some(ratio) = ratio(rows, |row| row.median_ms) {
            let speed = format!("{ratio:.1} times as fast");
            body += &text(MARGIN, top + BAR_PITCH + 14, "note", &speed);
        }
        for row in rows {
            let (bar, weight) = match row.system {
                System::Tipring => ("ours", "strong"),
                System::Pipecat => ("theirs", ""),
            };
            let length = (row.median_ms.unwrap_or(0.0) * pixels_per_ms).round() as usize;
            let figure = (row.median_ms).map_or("no reply".to_owned(), |ms| format!("{ms:.0} ms"));
            body += &text(BARS_LEFT - 52, top + 14, "note", &row.system.to_string());
            writeln!(
                body,
                r#"<rect class="{bar}" x="{BARS_LEFT}" y="{top}" width="{length}" height="20" rx="2"/>"#
            )?;
            body += &text(BARS_LEFT + length + 8, top + 15, weight, &figure);
            top += BAR_PITCH;
        }
        top += GROUP_GAP;
    }
    Ok(format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{top}" viewBox="0 0 {WIDTH} {top}" role="img">
<title>{TITLE}</title>
<style>{STYLE}</style>
<rect class="card" x="0.5" y="0.5" width="{}" height="{}" rx="6"/>
{body}</svg>
"#,
        WIDTH - 1,
        top - 1
    ))
}

fn text(x: usize, y: usize, class: &str, words: &str) -> String {
    let words = words.replace('&', "&amp;").replace('<', "&lt;");
    format!("<text class=\"{class}\" x=\"{x}\" y=\"{y}\">{words}</text>\n")
}
