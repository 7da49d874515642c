//! What a server's frame costs among 16 players, beside the same frame with nothing to send.

#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/server/table.rs"]
mod table;

use botnight_sim_server::{Input, Server};
use criterion::{BatchSize, Criterion};
use sim_shared::FRAME;
use sim_shared::message::{ToClient, decode, encode};
use table::Table;

/// Six frames hold each mix of what is due.
fn frames(criterion: &mut Criterion, table: &Table) {
    let mut muted = table.server.clone();
    muted.mute();
    let six = |server: &mut Server| {
        (1..=6).for_each(|n| server.apply(Input::Frame(table.now + n * FRAME)));
    };
    let mut group = criterion.benchmark_group("six frames");
    for (name, server) in [("rules alone", &muted), ("with replication", &table.server)] {
        let copy = || server.clone();
        group.bench_function(name, |it| it.iter_batched_ref(copy, six, BatchSize::LargeInput));
    }
}

fn snapshots(criterion: &mut Criterion, table: &Table) {
    let recent = table.sent.iter().rev().take(100).map(|(_, message)| message);
    let message = recent.max_by_key(|message| encode(message).len()).unwrap();
    let bytes = encode(message);
    let mut group = criterion.benchmark_group("a snapshot");
    group.bench_function("copied", |it| it.iter(|| message.clone()));
    group.bench_function("encoded", |it| it.iter(|| encode(message)));
    group.bench_function("decoded", |it| it.iter(|| decode::<ToClient>(&bytes).unwrap()));
}

fn main() {
    let names = Vec::from_iter((1..=16).map(|n| format!("bot{n}")));
    let mut table = Table::of(&Vec::from_iter(names.iter().map(String::as_str)));
    table.frames(120);
    let mut criterion = Criterion::default().configure_from_args();
    frames(&mut criterion, &table);
    snapshots(&mut criterion, &table);
}
