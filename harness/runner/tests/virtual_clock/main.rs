//! The engine and the virtual stage, playing a toy game.

mod health;
mod logic;
mod metrics;
mod replay;
mod steps;
#[path = "../told/mod.rs"]
mod told;
mod toy;

use std::sync::atomic::Ordering;

use botnight_events::{Clock, Verdict, What};
use told::Told;

const TRIO: &str = r#"
peers.host = { role = "host" }
peers.ana = { role = "client" }
peers.bo = { role = "client" }
"#;

fn play(text: &str) -> Told {
    told::play_watched(&toy::Toy, Clock::Virtual, text, |_, _| {})
}

/// Plays a scenario whose peers are `host`, `ana` and `bo`.
fn trio(text: &str) -> Told {
    play(&format!("{TRIO}{text}"))
}

impl Told {
    fn seconds(&self) -> f64 {
        self.events[self.events.len() - 1].at_us as f64 / 1e6
    }

    fn ending(&self) -> (&str, &str) {
        let Some(What::RunEnded { note, digest, .. }) = self.events.last().map(|it| &it.what)
        else {
            unreachable!()
        };
        (note.as_deref().unwrap_or_default(), digest.as_deref().unwrap_or_default())
    }
}

#[test]
fn the_seed_alone_decides_the_digest() {
    let digest = |seed: u64| {
        let steps = r#"steps = [{ link = "ana", set = "wifi" }, { wait = "5s" }]"#;
        trio(&format!("seed = {seed}\n{steps}")).passes().ending().1.to_owned()
    };
    assert_eq!(digest(1), std::thread::spawn(move || digest(1)).join().unwrap());
    assert_ne!(digest(1), digest(2));
}

#[test]
fn a_scenario_for_the_other_clock_is_skipped() {
    let told = trio("clock = \"real\"\nsteps = [{ wait = \"1s\" }]");
    assert_eq!((told.verdict, told.events.len()), (Verdict::Skipped, 2));
    assert_eq!(told.ending().0, "it runs only on the real clock");
}

#[test]
fn an_interrupted_run_stops_its_peers_and_judges_no_budget() {
    let text = r#"
        peers.host = { role = "host", options = { flaw = "deaf" } }
        steps = [{ measure = "m", steps = [{ wait = "1m" }] }]
        budgets = ["host.request_ms.max < 1"]"#;
    let told = told::play_watched(&toy::Toy, Clock::Virtual, text, |event, interrupt| {
        interrupt.fetch_or(matches!(event.what, What::StepStarted { .. }), Ordering::Relaxed);
    });
    told.only(Verdict::Unknown, "step", "interrupted during `wait");
    assert!(told.ending().0.contains("partial") && told.seconds() < 3.0);
}

#[test]
fn no_event_holds_a_password() {
    let told = play(
        r#"
        peers.host = { role = "host", options = { password = 'open "sesame"' } }
        peers.ana = { role = "client", password = 'open "sesame"' }
        steps = [{ peer = "ana", do = "say", line = 'ERROR open "sesame"' }]"#,
    );
    told.only(Verdict::Fail, "health", "ERROR *** 0");
    assert!(!format!("{:?}", told.events).contains("sesame"));
}
