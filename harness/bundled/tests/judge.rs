//! The bundled scenarios and the fuzzer, and nothing else, as one test: what `cargo mutants` runs.
//!
//! It ends at the first failure, since most mutants die early.

use std::sync::atomic::AtomicBool;

use botnight_bundled::{Fuzzer, Sim};
use botnight_events::{Clock, Verdict, What};
use botnight_runner::Run;
use botnight_scenarios::Selection;

const FUZZ_CASES: u64 = 600;

#[test]
fn the_sim_passes_its_scenarios_and_a_short_fuzz() {
    let (sim, never) = (Sim::default(), AtomicBool::new(false));
    let mut suite = Selection::bundled().load(&sim).unwrap();
    suite.retain(|it| !it.tags.contains(&"slow".into()) && it.clock != Some(Clock::Real));
    // Building the large maps takes longer than all the rest.
    suite.sort_by_key(|scenario| scenario.source.expose().matches("\"travel\"").count());
    for scenario in &suite {
        let mut run = Run::new(scenario, &sim, Clock::Virtual);
        run.link = "wifi".parse().unwrap();
        let verdict = run.play(&never, &mut |event| match &event.what {
            What::Finding(it) if it.verdict > Verdict::Pass => {
                panic!("{}: {}", scenario.name, it.message)
            }
            _ => {}
        });
        assert_eq!(verdict, Verdict::Pass, "{}", scenario.name);
    }
    let mut fuzzer = Fuzzer::new(&sim, None, 1, &never).unwrap();
    let caught = (0..FUZZ_CASES).find_map(|_| fuzzer.next_case());
    assert!(caught.is_none(), "{caught:#?}");
}
