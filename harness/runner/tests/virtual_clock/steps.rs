//! What each step does, and what it says when it fails.

use botnight_events::Verdict::{Fail, Unknown};
use botnight_events::What;

use crate::{play, trio};

#[test]
fn the_server_starts_first_and_stops_last() {
    let told = play(
        r#"
        peers.ana = { role = "client" }
        peers.server = { role = "dedicated" }
        peers.bo = { role = "client" }
        steps = [{ wait = "1s" }]"#,
    );
    let story = told.passes().pick(|what| match what {
        What::PeerStarted { peer, .. } => Some(format!("+{peer}")),
        What::PeerReady { peer } => Some(format!("={peer}")),
        What::StepStarted { .. } => Some("step".into()),
        What::PeerExited { peer, .. } => Some(format!("-{peer}")),
        _ => None,
    });
    assert_eq!(story.join(" "), "+server =server +ana +bo =bo =ana step -ana -bo -server");
}

#[test]
fn steps_nest_and_keep_values() {
    let told = trio(
        r#"steps = [
          { peer = "ana", do = "earn" },
          { let = "before", be = "ana.gold" },
          { repeat = 3, steps = [{ together = [
            { peer = ["ana", "bo"], do = "earn" },
            { peer = "host", do = "nap", for = "1s" },
            { wait = "2s" },
          ] }] },
          { expect = "ana.gold == before + 3 && bo.gold == 3" },
          { hold = "host.gold == 0", for = "1s" },
        ]"#,
    );
    assert!((7.0..7.2).contains(&told.passes().seconds()));
}

#[test]
fn a_failed_expect_prints_what_it_read_asks_no_one_else_and_ends_the_steps() {
    let told = trio(
        "steps = [{ expect = 'ana.gold > 5', within = '1s' },\n{ peer = 'bo', do = 'panic' }]",
    );
    let finding = told.only(Fail, "step", "still false after 1 s: ana.gold = 0");
    assert_eq!((finding.line, finding.peer.as_deref()), (Some(5), Some("ana")));
    let asked = told.pick(|what| match what {
        What::Log { peer, line, .. } if line == "asked" => Some(peer),
        _ => None,
    });
    assert_eq!(asked, ["ana"; 21]);
}

#[test]
fn expect_waits_for_a_missing_key_or_peer() {
    let text = |steps: &str| {
        format!(
            "peers.host = {{ role = 'host' }}\npeers.ana = {{ role = 'client', autostart = false }}
            steps = [{{ together = [{steps},
              {{ repeat = 1, steps = [{{ wait = '1s' }}, {{ start = 'ana' }}] }}] }}]"
        )
    };
    play(&text("{ expect = 'host.players.ana.len() > 0 && ana.ready' }")).passes();
    play(&text("{ expect = 'host.players.ana.len() > 0', within = '500ms' }")).only(
        Fail,
        "step",
        "host.players.ana is missing",
    );
    play(&text("{ hold = 'ana.ready', for = '2s' }")).only(
        Fail,
        "step",
        "ana has not been started",
    );
}

#[test]
fn hold_fails_when_its_condition_does() {
    trio(
        r#"steps = [{ together = [
          { hold = "ana.gold == 0", for = "3s" },
          { repeat = 1, steps = [{ wait = "1s" }, { peer = "ana", do = "earn" }] },
        ] }]"#,
    )
    .only(Fail, "step", "false after 1.1 s: ana.gold = 1");
}

#[test]
fn a_paused_peer_fails_an_expect_but_only_delays_a_hold() {
    let paused = "{ pause = 'ana', for = '20s', background = true }";
    trio(&format!("steps = [{paused}, {{ hold = 'ana.ready', for = '1s' }}]")).passes();
    let told = trio(&format!("steps = [{paused}, {{ expect = 'ana.ready' }}]"));
    told.only(Fail, "step", "ana is paused");
    assert!(told.seconds() < 7.0);
}

#[test]
fn refusals_are_compared_with_what_the_step_expects() {
    let act = |rest: &str| trio(&format!("steps = [{{ peer = 'ana', do = {rest} }}]"));
    act("'steal', refused = true").passes();
    act("'steal', refused = 'not-yours'").passes();
    act("'steal', refused = 'too-far'").only(Fail, "step", "`not-yours`, not `too-far`");
    act("'steal'").only(Fail, "step", "ana was refused: not-yours");
    act("'earn', refused = true").only(Fail, "step", "should have been refused");
}

#[test]
fn start_can_expect_a_refusal() {
    let start = |password: &str, rest: &str| {
        play(&format!(
            "peers.host = {{ role = 'host', password = 'right' }}
            peers.ana = {{ role = 'client', password = '{password}', autostart = false }}
            steps = [{{ repeat = 2, steps = [{{ start = 'ana'{rest} }}] }}]"
        ))
    };
    start("other", ", refused = 'wrong-password'").passes();
    start("other", "").only(Fail, "step", "ana was refused: wrong-password");
    start("right", ", refused = true").only(Fail, "step", "should have been refused");
}

#[test]
fn timeouts_name_what_was_under_way() {
    let told = trio("steps = [{ peer = 'ana', do = 'nap', for = '1m', timeout = '2s' }]");
    told.only(Fail, "step", "ana had not finished after 2 s");
    assert!(told.log().contains(&"cancelled"));
    trio("timeout = '3s'\nsteps = [{ peer = 'ana', do = 'nap', for = '1m' }]").only(
        Fail,
        "step",
        "timeout of 3 s ran out during `ana: nap",
    );
}

#[test]
fn a_client_that_never_gets_ready_is_quoted() {
    play(
        r#"peers.host = { role = "host" }
        peers.ana = { role = "client", link = "cut" }
        steps = [{ wait = "1s" }]"#,
    )
    .only(Fail, "step", "ana was not ready within 60 s: still knocking");
}

#[test]
fn background_actions_are_joined_unless_the_scenario_ends_their_peer() {
    let nap = "{ peer = 'ana', do = 'nap', for = '9s', background = true }";
    let pause = "{ pause = 'ana', for = '9s', background = true }";
    // The whole seconds that it took, whether it passed, and whether it was cut off.
    let first_step = |first, rest| {
        let told = trio(&format!("steps = [{first}, {rest}]"));
        told.passes().events.iter().find_map(|event| match event.what {
            What::StepEnded { id: 0, passed, cut_off } => {
                Some((event.at_us / 1_000_000, passed, cut_off))
            }
            _ => None,
        })
    };
    assert_eq!(first_step(nap, "{ wait = '1s' }"), Some((9, true, false)));
    assert_eq!(first_step(nap, "{ kill = 'ana' }, { start = 'ana' }"), Some((0, false, true)));
    assert_eq!(first_step(nap, "{ stop = 'ana' }, { stop = 'ana' }"), Some((0, false, true)));
    assert_eq!(first_step(pause, "{ wait = '1s' }"), Some((9, true, false)));
    assert_eq!(first_step(pause, "{ wait = '1s' }, { kill = 'ana' }"), Some((1, false, true)));
    trio("steps = [{ together = [{ peer = 'ana', do = 'nap', for = '9s' }, { kill = 'ana' }] }]")
        .only(Fail, "step", "ana has exited (killed by signal 9)");
}

#[test]
fn each_way_to_stop_reaches_the_peer() {
    let told = trio(
        r#"steps = [
          { stop = "host", by = "sigterm" }, { start = "host" },
          { stop = "host", by = { console = "stop" } }, { start = "host" },
          { stop = "host", by = { file = "STOP" } },
        ]"#,
    )
    .passes();
    let ways: Vec<_> = told.log().iter().filter_map(|it| it.strip_prefix("leaving for ")).collect();
    assert_eq!(ways[..4], ["Terminate", r#"Console("stop")"#, r#"Touch("STOP")"#, "Probe(Stop)"]);
}

#[test]
fn start_waits_for_a_client_to_find_its_restarted_server() {
    trio(
        r#"steps = [
          { kill = "host" }, { start = "host" }, { start = "ana" },
          { expect = '"ana" in host.players', within = "1ms" },
        ]"#,
    )
    .passes();
}

#[test]
fn each_life_has_an_address_and_a_seed_of_its_own() {
    let told = trio("steps = [{ kill = 'ana' }, { start = 'ana' }]").passes();
    for (start, count) in [("ana joined from", 2), ("seed", 4)] {
        let lines = told.log().into_iter().filter(|line| line.starts_with(start));
        assert_eq!(lines.collect::<std::collections::BTreeSet<_>>().len(), count);
    }
}

#[test]
fn an_invariant_is_found_once_even_if_only_the_last_step_breaks_it() {
    let invariants = "invariants = ['ana.gold == 0', 'bo.gold == 0']";
    let earn = "{ peer = 'ana', do = 'earn' }";
    for steps in
        [earn.into(), format!("{{ pause = 'bo', for = '30s', background = true }}, {earn}")]
    {
        trio(&format!("{invariants}\nsteps = [{steps}]")).only(Fail, "invariant", "ana.gold = 1");
    }
}

#[test]
fn an_invariant_that_never_had_a_value_does_not_pass() {
    trio("invariants = ['ana.glod >= 0']\nsteps = [{ wait = '1s' }]").only(
        Unknown,
        "invariant",
        "ana.glod is missing",
    );
}
