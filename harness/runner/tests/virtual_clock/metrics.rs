//! Metrics, budgets and the causes of gaps.

use botnight_events::Verdict::{Fail, Pass, Skipped, Unknown};
use botnight_events::{Cause, Metric, What, WorstGap};

use crate::{Told, play, trio};

impl Told {
    fn gap(&self, observer: &str, of_measure: Option<usize>) -> &WorstGap {
        self.pick(|what| match what {
            What::WorstGap(gap) if gap.peer == observer && gap.measure == of_measure => Some(gap),
            _ => None,
        })[0]
    }

    #[track_caller]
    fn blames(&self, observer: &str, cause: Cause, words: &str) {
        let gap = self.gap(observer, None);
        assert!(gap.cause == cause && gap.detail.contains(words), "{gap:?}");
    }
}

/// Plays steps with a quiet second before and after.
fn amid_quiet(steps: &str) -> Told {
    trio(&format!("steps = [{{ wait = '1s' }}, {steps}, {{ wait = '1s' }}]")).passes()
}

#[test]
fn a_quiet_run_has_only_the_send_rate_in_its_gaps_and_its_bytes() {
    let told = trio("steps = [{ wait = '5s' }]").passes();
    assert_eq!(told.stats("ana", Metric::UpdateGapMs).max, 20.0);
    told.blames("ana", Cause::SendRate, "the median gap is 20 ms");
    // Fifty times a second `ana` sends her name, and gets those of `host` and `bo`.
    let bytes = |peer, metric| (told.stats(peer, metric).count, told.stats(peer, metric).max);
    assert_eq!(bytes("ana", Metric::BytesInPerS), (5, 300.0));
    assert_eq!(told.stats("ana", Metric::BytesOutPerS).min, 150.0);
    assert_eq!(told.stats("host", Metric::BytesInPerS).min, 250.0);
    assert_eq!(bytes("host", Metric::BytesOutPerS), (5, 650.0));
}

#[test]
fn a_long_frame_is_blamed_on_whoever_had_it() {
    let freeze = |peer| amid_quiet(&format!("{{ peer = '{peer}', do = 'freeze', for = '800ms' }}"));
    freeze("host").blames("ana", Cause::ServerFrame, "host's frame at 1 s took 800 ms");
    let told = freeze("ana");
    told.blames("ana", Cause::ObserverFrame, "ana's frame");
    told.blames("bo", Cause::SenderFrame, "ana's frame");
}

#[test]
fn a_frame_is_blamed_from_behind_a_slow_link() {
    play(
        r#"peers.host = { role = "host" }
        peers.ana = { role = "client", link = { delay = "400ms" } }
        steps = [{ peer = "host", do = "freeze", for = "200ms" }, { wait = "2s" }]"#,
    )
    .blames("ana", Cause::ServerFrame, "took 200 ms");
}

#[test]
fn a_pause_and_a_kill_are_blamed() {
    amid_quiet("{ pause = 'host', for = '1s' }").blames("bo", Cause::ServerFrame, "paused for 1 s");
    amid_quiet("{ kill = 'ana' }").blames("bo", Cause::SenderFrame, "ana was down");
    amid_quiet("{ kill = 'host' }, { start = 'host' }, { start = 'bo' }").blames(
        "bo",
        Cause::ServerFrame,
        "the server exited at 1 s",
    );
}

#[test]
fn a_link_is_blamed_in_both_directions_and_reports_each_setting() {
    let told = amid_quiet(
        "{ link = 'ana', set = 'cut' }, { wait = '1s' }, { link = 'ana', set = 'none' }",
    );
    told.blames("ana", Cause::Link, "ana's downlink lost 100 datagrams");
    told.blames("bo", Cause::Link, "ana's uplink lost 50 datagrams");
    let used = told.pick(|what| match what {
        What::LinkUsed(used) if used.peer == "ana" => Some((&used.spec[..], used.up.lost)),
        _ => None,
    });
    assert_eq!(used, [("none", 0), ("cut", 50), ("none", 0)]);
    amid_quiet("{ link = 'ana', set = { delay = '300ms' } }").blames("bo", Cause::Link, "held");
    amid_quiet("{ link = 'ana', set = { down = { loss = '20%' } } }").blames(
        "ana",
        Cause::Link,
        "lost",
    );
}

#[test]
fn a_gap_of_the_usual_length_is_blamed_on_nothing() {
    let told = trio(
        "steps = [{ wait = '3s' }, 
          { measure = 'm', steps = [{ peer = 'host', do = 'freeze', for = '20ms' }, { wait = '10ms' }] }]",
    );
    let gap = told.gap("bo", Some(0));
    assert_eq!((gap.to_us - gap.from_us, gap.cause), (20_000, Cause::SendRate));
}

#[test]
fn a_paused_peer_finds_only_a_socket_buffer_of_datagrams() {
    let found = |pause: &str, condition: &str| {
        let steps =
            format!("{{ pause = 'ana', for = '{pause}' }}, {{ let = 'n', be = 'ana.heard' }}");
        trio(&format!("steps = [{steps}, {{ expect = '{condition}' }}]")).passes();
    };
    found("2s", "n > 200");
    found("60s", "n > 250 && n < 300");
}

#[test]
fn open_gaps_and_waits_count_until_the_steps_end_and_no_longer() {
    let told = play(
        r#"peers.host = { role = "host" }
        peers.ana = { role = "client", options = { flaw = "deaf" } }
        checks.health = false
        steps = [{ peer = "ana", do = "ask" }, { link = "ana", set = "cut" }, { wait = "1s" }]"#,
    );
    assert!(told.seconds() > 10.0);
    assert_eq!(told.stats("ana", Metric::RequestMs).max, 1000.0);
    assert!((1000.0..=1020.0).contains(&told.stats("ana", Metric::UpdateGapMs).max));
}

#[test]
fn a_killed_observer_is_not_charged_for_its_unsent_samples() {
    let told = trio("steps = [{ wait = '1150ms' }, { kill = 'ana' }]").passes();
    assert_eq!(told.stats("ana", Metric::UpdateGapMs).max, 20.0);
}

#[test]
fn a_missed_budget_names_the_peer_the_figure_the_time_and_the_cause() {
    let told = play(
        r#"peers.host = { role = "host" }
        peers.bot = { role = "client", count = 2 }
        steps = [
          { measure = "calm", steps = [{ wait = "2s" }], budgets = ["bot2.update_gap_ms.max < 50"] },
          { wait = "1s" },
          { measure = "storm", steps = [{ peer = "bot2", do = "freeze", for = "500ms" }],
            budgets = ["bot2.update_gap_ms.max < 50"] },
          { wait = "1s" },
        ]"#,
    );
    let finding = told.only(Fail, "budget", "in storm was missed: bot2.update_gap_ms.max = 5");
    assert!(finding.message.ends_with("at 3 s (bot2's frame at 3 s took 500 ms)"), "{finding:?}");
    assert_eq!(finding.peer.as_deref(), Some("bot2"));
    assert_eq!(finding.when_us, told.gap("bot2", Some(1)).from_us);
    assert_eq!(told.gap("bot2", Some(0)).cause, Cause::SendRate);
}

#[test]
fn budgets_without_data_never_pass() {
    let judge = |steps: &str, budgets: &str| {
        let told = trio(&format!("steps = [{{ wait = '1s' }}, {steps}]\nbudgets = [{budgets}]"));
        let judged =
            |what: &What| if let What::Budget(it) = what { Some(it.verdict) } else { None };
        (told.pick(judged), told.verdict, told.findings().len())
    };
    let (gap, wait) = ("'ana.update_gap_ms.max < 50'", "'ana.travel_wait_ms.max < 50'");
    assert_eq!(judge("", "'host.frame_ms.max < 0'"), (vec![Skipped], Pass, 0));
    assert_eq!(judge("", wait), (vec![Unknown], Unknown, 1));
    let failing = "{ peer = 'ana', do = 'steal' }";
    assert_eq!(judge(failing, &format!("{gap}, {wait}")), (vec![Pass, Unknown], Fail, 1));
}
