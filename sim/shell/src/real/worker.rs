//! Work that must not lengthen a frame.

use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};

/// A thread that does jobs in turn, off the frame. It ends with its channels.
pub(super) struct Worker<Job, Done> {
    jobs: Sender<Job>,
    done: Receiver<Done>,
}

impl<Job: Send + 'static, Done: Send + 'static> Worker<Job, Done> {
    pub(super) fn new(work: fn(Job) -> Done) -> Self {
        let ((jobs, queue), (results, done)) = (channel(), channel());
        std::thread::spawn(move || queue.into_iter().try_for_each(|job| results.send(work(job))));
        Self { jobs, done }
    }

    pub(super) fn give(&self, job: Job) {
        self.jobs.send(job).expect("the worker has not panicked");
    }

    pub(super) fn take(&self) -> Option<Done> {
        match self.done.try_recv() {
            Err(TryRecvError::Disconnected) => panic!("a worker has panicked"),
            result => result.ok(),
        }
    }
}
