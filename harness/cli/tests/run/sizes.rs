//! Runs that are many times the usual size.

use std::fs;

use crate::Desk;

#[test]
fn ten_thousand_steps_all_run() {
    let steps = "{ let = 'n', be = 'n + 1' }, { wait = '1ms' },\n".repeat(5000);
    let desk = Desk::new(&format!(
        "steps = [{{ let = 'n', be = '0' }},\n{steps}{{ expect = 'n == 5000' }}]"
    ));
    desk.run("--clock virtual", 0);
}

#[test]
fn a_hundred_and_sixty_players_all_see_each_other() {
    let story = "peers.server = { role = 'dedicated', options = { max_players = 160 } }
        peers.bot = { role = 'client', count = 160 }
        steps = [{ expect = 'server.players.len() == 160 && bot160.sees.len() == 159' }]";
    Desk::named("crowd.toml", story).run("--clock virtual", 0);
}

#[test]
fn a_flood_of_output_is_all_scanned_and_only_its_ends_are_kept() {
    let story = r#"
        game.command = ['sh', '-c', '''
            flood() { yes "$(printf %0999d 0)" | head -c 20000000; }
            echo first; flood; echo ERROR amid; flood; echo last; exec sleep 60''']
        game.ready_log = '^last'
        game.error_log = '^ERROR'
        peers.noisy = { role = 'solo' }
        steps = [{ wait = '10ms' }]"#;
    let desk = Desk::named("flood.toml", story);
    assert!(desk.run("", 1).contains("ERROR amid"));
    let log =
        fs::read_to_string(desk.folder.path().join("botnight-out/flood-1/noisy.log")).unwrap();
    assert!(["] first\n", "left out", "] last\n"].iter().all(|part| log.contains(part)));
    assert!(log.len() < 6_000_000, "{}", log.len());
}

#[test]
fn a_server_that_is_killed_in_200_saves_keeps_each_trade_whole() {
    let life = |life: usize| {
        let (from, to) = [("host", "ana"), ("ana", "host")][life % 2];
        // A modelled save takes 100 ms, so the kills fall before, in and after it.
        let wait_ms = life * 37 % 150;
        format!(
            "{{ together = [{{ peer = '{from}', do = 'trade', with = '{to}', gold = {life} }},
                            {{ peer = '{to}', do = 'trade', with = '{from}' }}] }},
            {{ console = 'host', line = 'save' }}, {{ wait = '{wait_ms}ms' }},
            {{ kill = ['host', 'ana'] }}, {{ start = ['host', 'ana'] }},
            {{ expect = 'host.gold + ana.gold == 100000' }},\n"
        )
    };
    let story = format!(
        "timeout = '1h'
        peers.host = {{ role = 'host', options = {{ characters = 'server', gold = 50000 }} }}
        peers.ana = {{ role = 'client', options = {{ gold = 50000 }} }}
        steps = [{} {{ expect = 'host.gold != 50000' }}]",
        String::from_iter((1..=200).map(life))
    );
    Desk::named("kills.toml", &story).run("--clock virtual", 0);
}
