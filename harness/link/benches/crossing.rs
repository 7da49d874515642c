//! What it costs to take one datagram across a link, beside a link that does nothing to it.

use botnight_link::{Direction, Link};
use criterion::Criterion;

const EVERY_US: u64 = 25_000;

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("a datagram");
    for preset in ["none", "wifi", "3g"] {
        let (mut link, mut now_us) = (Link::new(0, &preset.parse().unwrap(), 1, 0), 0);
        let mut cross = || {
            now_us += EVERY_US;
            link.send(Direction::Down, now_us, [0; 200]);
            std::iter::from_fn(|| link.poll(now_us)).count()
        };
        group.bench_function(preset, |it| it.iter(&mut cross));
    }
}
