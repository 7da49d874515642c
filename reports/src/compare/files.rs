//! What a comparison writes: `compare.json`, `compare.md`, `compare.html` and the plots.

use std::io::Write;
use std::path::Path;

use botnight_events::Metric;
use minijinja::context;
use minijinja::value::Serde;

use super::Comparison;
use super::row::{Row, Trend};
use super::scenario::Scenario;
use super::side::Side;
use super::view::{self, ComparisonView};
use crate::out::{Out, names};
use crate::pages::markdown::{escaped, heading, table};
use crate::pages::{self, Figure};
use crate::plot::{Plot, overlay};
use crate::terminal::{self, Ending};
use crate::{Error, Terminal};

/// GitHub takes up to 65,536 characters in a comment.
const COMMENT_BYTES: usize = 60_000;

pub(super) fn write(
    mut all: Comparison,
    sides: &[Side; 2],
    out: &Path,
    terminal: &Terminal,
) -> Result<(), Error> {
    let plots: Vec<_> = all.scenarios.iter().map(|it| plots(it, sides)).collect();
    let mut stems = names::Folders::default();
    for (scenario, plots) in all.scenarios.iter_mut().zip(&plots) {
        let stem = format!("{}/{}", names::COMPARE_PLOTS, stems.unique(&scenario.scenario));
        let files = |plot: &Plot| ["svg", "png"].map(|kind| format!("{stem}.{}.{kind}", plot.name));
        scenario.plots = plots.iter().flat_map(files).collect();
    }
    let plot_files = all.scenarios.iter().flat_map(|it| &it.plots).map(String::as_str);
    let needed: Vec<_> = names::COMPARISON.into_iter().chain(plot_files).collect();
    let out = Out::claim_for_comparison(out, &needed)?;
    out.clear_earlier()?;
    let files = all.scenarios.iter().flat_map(|it| it.plots.chunks(2));
    for (plot, files) in plots.iter().flatten().zip(files) {
        out.write(files[0].as_ref(), |to| to.write_all(plot.svg().as_bytes()))?;
        out.write(files[1].as_ref(), |to| plot.png(to))?;
    }
    let view = ComparisonView::new(&all, &sides[1]);
    let markdown = markdown(&view);
    let [json, md, html] = names::COMPARISON.map(Path::new);
    out.write(json, |to| serde_json::to_writer(&mut *to, &all).map(|()| writeln!(to))?)?;
    out.write(md, |to| to.write_all(markdown.as_bytes()))?;
    out.write(html, |to| page(&all, &view, &plots, to))?;
    terminal.end(&Ending {
        summary: terminal::comparison(terminal, &view, &out.root().join(html)),
        markdown,
        json: Some(out.root().join(json)),
        annotations: view::annotations(&all),
    })
}

fn plots(scenario: &Scenario, sides: &[Side; 2]) -> Vec<Plot> {
    let key = (scenario.scenario.clone(), scenario.clock);
    let [Some(base), Some(new)] = sides.each_ref().map(|side| side.scenarios.get(&key)) else {
        return Vec::new();
    };
    let of_metric = |metric: Metric| {
        // The peer with the most pressing verdict, and of those, with the greatest value.
        let pressing = |a: &&Row, b: &&Row| {
            let height = |row: &Row| row.new.unwrap_or_default();
            let rank =
                |row: &Row| (row.verdict != Trend::Regressed, row.verdict != Trend::Improved);
            rank(a).cmp(&rank(b)).then(height(b).total_cmp(&height(a)))
        };
        let row = scenario.figures.iter().filter(|row| row.metric == metric).min_by(pressing)?;
        Some(overlay::plots(metric, &row.peer, [&base.plotted, &new.plotted]))
    };
    [Metric::FrameOwnMs, Metric::FrameMs, Metric::UpdateGapMs]
        .into_iter()
        .filter_map(of_metric)
        .flatten()
        .collect()
}

/// The worst scenarios first, and as many as a comment holds.
fn markdown(view: &ComparisonView) -> String {
    let sides = format!("Base: {}. New: {}", escaped(&view.base), escaped(&view.new));
    let mut blocks = vec![format!("# botnight compare: {}", view.verdict)];
    blocks.push(format!("{}. {sides}", view.headline));
    blocks.extend(view.not_exercised.iter().map(|it| format!("**{}**", escaped(it))));
    blocks.extend(view.warnings.iter().take(20).map(|it| format!("**Warning:** {}.", escaped(it))));
    let mut text = blocks.join("\n\n");
    let mut scenarios: Vec<_> = view.scenarios.iter().collect();
    scenarios.sort_by_key(|it| std::cmp::Reverse(it.verdict));
    for it in scenarios {
        let mut blocks = vec![heading(it.verdict, &it.title), format!("{}.", it.counts)];
        blocks.extend(it.notes.iter().map(|note| format!("- {}", escaped(&note.text))));
        blocks.extend(it.brief.iter().flat_map(table).chain(it.left_out.clone()));
        let section = blocks.join("\n\n");
        if text.len() + section.len() > COMMENT_BYTES {
            return text + "\n\nThe other scenarios are in compare.html.\n";
        }
        text = text + "\n\n" + &section;
    }
    text + "\n"
}

fn page(
    all: &Comparison,
    view: &ComparisonView,
    plots: &[Vec<Plot>],
    to: &mut dyn Write,
) -> std::io::Result<()> {
    let plots: Vec<Vec<_>> = plots.iter().map(|it| it.iter().map(Figure::from).collect()).collect();
    let files: Vec<_> = all.scenarios.iter().map(|it| &it.plots).collect();
    let values = context! { all => Serde(view), plots => Serde(plots), files => Serde(files) };
    pages::render(include_str!("compare.html"), values, to)
}
