//! Timing frames so that a busy machine is not mistaken for a slow game.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};

use crate::{Connection, Frame};

/// Times the frames of the thread that made it.
#[derive(Debug)]
pub struct FrameTimer {
    /// Linux only. Without it, `own_us` is `wall_us`.
    schedstat: Option<File>,
    /// When the last frame ended, and how long the thread had waited for a CPU by then.
    ended: Option<(Instant, Duration)>,
    /// Since then: what the harness cost, and how long the thread waited for a CPU meanwhile.
    between: (Duration, Duration),
}

impl Default for FrameTimer {
    fn default() -> Self {
        let schedstat = File::open("/proc/thread-self/schedstat").ok();
        Self { schedstat, ended: None, between: Default::default() }
    }
}

impl FrameTimer {
    /// Runs and times a frame's game work. The thread should have woken for it at `due`.
    pub fn frame<T>(
        &mut self,
        probe: &Connection,
        due: Instant,
        work: impl FnOnce() -> T,
    ) -> (T, Frame) {
        // The wall clock is read innermost, so that no wait falls inside it and outside the others.
        let (cpu_before, waited_before, began) = (cpu_time(), self.waited(), Instant::now());
        let result = work();
        let (ended, waited, cpu) = (Instant::now(), self.waited(), cpu_time() - cpu_before);
        self.ended = Some((ended, waited));

        let wall = ended - began;
        // A wait just outside the wall clock's span must not be taken off what the CPU really did.
        let own = wall.saturating_sub(waited.saturating_sub(waited_before)).max(cpu.min(wall));
        let (harness, starved) = std::mem::take(&mut self.between);
        let us = |time: Duration| time.as_micros() as u64;
        let frame = Frame {
            at_us: us(probe.run_time(began)),
            wall_us: us(wall),
            own_us: us(own),
            cpu_us: us(cpu),
            harness_us: us(harness),
            late_us: us(began.saturating_duration_since(due) + starved),
        };
        (result, frame)
    }

    /// Notes that the bot and the probe are done with the last frame, and the thread will now sleep.
    pub fn rest(&mut self) {
        if let Some((ended, waited_then)) = self.ended.take() {
            let (elapsed, waited) = (ended.elapsed(), self.waited().saturating_sub(waited_then));
            self.between = (elapsed.saturating_sub(waited), waited);
        }
    }

    /// How long the thread has been ready to run without a CPU, in all its life.
    fn waited(&self) -> Duration {
        let mut buffer = [0; 80];
        let nanos = self.schedstat.as_ref().and_then(|file| {
            let len = file.read_at(&mut buffer, 0).ok()?;
            str::from_utf8(&buffer[..len]).ok()?.split(' ').nth(1)?.parse().ok()
        });
        Duration::from_nanos(nanos.unwrap_or(0))
    }
}

fn cpu_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}
