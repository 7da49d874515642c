//! The `health` check, and the ways to relax it.

use botnight_events::Verdict::{Fail, Pass, Unknown};

use crate::{Told, play, trio};

fn flawed_host(flaw: &str) -> Told {
    play(&format!(
        "peers.host = {{ role = 'host', options = {{ flaw = '{flaw}' }} }}
        peers.ana = {{ role = 'client' }}
        steps = [{{ wait = '1s' }}]
        budgets = ['ana.update_gap_ms.max < 100']"
    ))
}

#[test]
fn a_panic_is_a_crash_that_ends_the_steps() {
    let told = trio("steps = [{ together = [{ peer = 'ana', do = 'panic' }, { wait = '1m' }] }]");
    let finding = told.only(Fail, "health", "ana crashed (panicked: the toy broke) at ");
    assert!(finding.message.contains("toy.rs:") && finding.log_tail[0].starts_with("seed"));
    assert!(told.seconds() < 1.0);
}

#[test]
fn only_a_typed_line_excuses_a_clean_exit() {
    trio("steps = [{ peer = 'ana', do = 'exit', code = 0 }]").only(Fail, "health", "unasked");
    trio("steps = [{ console = 'host', line = 'stop' }, { wait = '1s' }]").passes();
}

#[test]
fn a_hang_is_found_and_a_pause_is_not_one() {
    trio("steps = [{ peer = 'ana', do = 'freeze', for = '1h' }, { wait = '1m' }]").only(
        Fail,
        "health",
        "ana hung: it was silent for 10 s",
    );
    trio("steps = [{ pause = 'ana', for = '1m' }, { wait = '1s' }]").passes();
}

#[test]
fn a_peer_must_exit_in_time_and_cleanly() {
    flawed_host("deaf").only(Fail, "health", "host did not exit within 10 s");
    flawed_host("grumpy").only(Fail, "health", "host did not stop cleanly (exit code 1)");
}

#[test]
fn a_program_that_will_not_start_cannot_be_judged() {
    flawed_host("missing").only(Unknown, "health", "host would not start: no such program");
    let told = flawed_host("port");
    let finding = told.only(Unknown, "health", "(exit code 1): ERROR the port is taken");
    assert_eq!(finding.log_tail.len(), 2);
}

#[test]
fn an_error_line_fails_the_run_unless_it_is_allowed() {
    let say = |settings: &str| {
        trio(&format!(
            "{settings}\nsteps = [{{ peer = 'bo', do = 'say', line = 'ERROR no sound' }}]"
        ))
    };
    say("checks.health.allow = ['no light']").only(Fail, "health", "bo reported an error");
    say("checks.health.allow = ['no s.und']").passes();
    say("checks.health = false").passes();
}

#[test]
fn with_health_off_an_action_on_a_peer_that_dies_still_fails() {
    trio("checks.health = false\nsteps = [{ peer = 'ana', do = 'exit', code = 3 }]").only(
        Fail,
        "step",
        "ana has exited (exit code 3)",
    );
}

#[test]
fn expect_fail_passes_only_while_its_check_fails() {
    let act = |action| {
        trio(&format!("expect_fail = 'health'\nsteps = [{{ peer = 'ana', do = '{action}' }}]"))
    };
    act("panic").only(Pass, "health", "ana crashed");
    act("earn").only(Fail, "health", "no longer fails");
    act("steal").only(Fail, "step", "refused");
}

#[test]
fn a_flood_is_scanned_whole_and_told_in_part() {
    let told = trio(
        r#"steps = [
          { peer = "bo", do = "say", line = "chatter", times = 20000 },
          { peer = "bo", do = "say", line = "ERROR again", times = 20000 },
          { peer = "bo", do = "say", line = "goodbye" },
        ]"#,
    );
    let counts = Vec::from_iter(told.findings().iter().map(|finding| finding.count));
    assert_eq!((told.verdict, counts), (Fail, vec![1, 1, 1, 19997]));
    let log = told.log();
    assert!(log.len() < 6000 && log.contains(&"chatter 0") && log.contains(&"goodbye 0"));
    assert!(log.contains(&"[botnight left out 34303 lines here]"), "{}", log[log.len() - 501]);
}
