//! What validation and evaluation cost, each beside the least that the same input could cost.

use std::hint::black_box;

use botnight_probe::{Action, Arg, Role};
use botnight_scenarios::{Scenario, Vocabulary};
use criterion::Criterion;
use serde_json::{Value, json};

struct Game;

impl Vocabulary for Game {
    fn actions(&self) -> Vec<Action> {
        vec![Action::new("loot", "", [])]
    }

    fn options(&self, _: Role) -> Vec<Arg> {
        Vec::new()
    }
}

fn scenario(peers: usize, rounds: usize) -> String {
    let round = "{ peer = 'bot', do = 'loot' },\n{ expect = 'bot.all(|b| b.gold > 0)' },\n";
    let invariants = "['bot1.gold >= 0 && bot2.pos.x < 500', 'bot.all(|b| b.gold >= 0)']";
    let (peers, steps) = (format!("{{ role = 'solo', count = {peers} }}"), round.repeat(rounds));
    format!("peers.bot = {peers}\ninvariants = {invariants}\nsteps = [{steps}]")
}

fn reading(criterion: &mut Criterion) {
    let text = scenario(160, 5_000);
    let mut group = criterion.benchmark_group("10000 steps for 160 peers");
    group.sample_size(10);
    group.bench_function("toml alone", |it| it.iter(|| text.parse::<toml::Table>().unwrap()));
    group.bench_function("validated", |it| it.iter(|| Scenario::parse("", &text, &Game).unwrap()));
}

fn evaluating(criterion: &mut Criterion) {
    let pos = json!({ "x": 1.5, "y": 2.5, "z": 3.5 });
    let sees: Value = (2..=16).map(|n| (format!("bot{n}"), json!({ "pos": pos }))).collect();
    let state = json!({ "gold": 5, "pos": pos, "sees": sees });
    let scenario = Scenario::parse("", &scenario(16, 1), &Game).unwrap();
    let mut group = criterion.benchmark_group("an invariant among 16 peers");
    group.bench_function("copying one peer's state", |it| it.iter(|| black_box(&state).clone()));
    for (name, expr) in ["on two peers", "on all"].into_iter().zip(&scenario.invariants) {
        group.bench_function(name, |it| it.iter(|| expr.test(|_| Some(&state)).unwrap()));
    }
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    reading(&mut criterion);
    evaluating(&mut criterion);
}
