use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::process::{self, Command, Stdio};
use std::{hint, thread};

use crate::{linux, portable};

/// Compiles only while the two versions take and give the same.
const _: () = {
    _ = [linux::tie_to_this_thread, portable::tie_to_this_thread];
    _ = [linux::tie_to_parent, portable::tie_to_parent];
    _ = [linux::ignores_hang_up, portable::ignores_hang_up];
    _ = [linux::resident_bytes, portable::resident_bytes];
    _ = [linux::peak_bytes, portable::peak_bytes];
    _ = [linux::cpu_model, portable::cpu_model];
    _ = [
        || linux::RunQueue::of_this_thread()?.waited(),
        || portable::RunQueue::of_this_thread()?.waited(),
    ];
};

#[test]
fn the_peak_remembers_memory_that_was_given_back() {
    const HELD: u64 = 64 << 20;
    drop(hint::black_box(vec![1_u8; HELD as usize]));
    assert!(linux::peak_bytes(process::id()).unwrap() > HELD / 2);
    assert!(linux::resident_bytes(process::id()).unwrap() < HELD / 2);
}

#[test]
fn a_program_whose_name_is_cut_within_a_letter_is_still_measured() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("éééééééé");
    symlink("/bin/sh", &program).unwrap();
    let mut command = Command::new(program);
    command.args(["-c", "echo; read line"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    std::io::Read::read_exact(child.stdout.as_mut().unwrap(), &mut [0]).unwrap();
    let resident = linux::resident_bytes(child.id());
    child.wait().unwrap();
    assert!(resident.is_some_and(|bytes| bytes > 0), "{resident:?}");
}

#[test]
fn a_tied_child_dies_with_the_thread_that_spawned_it() {
    let mut command = Command::new("sleep");
    linux::tie_to_this_thread(command.arg("60"));
    let mut child = thread::spawn(move || command.spawn()).join().unwrap().unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(9));
}
