//! Keeping a run's secrets out of the runner's own panics, which may quote what a game said.

use std::cell::RefCell;
use std::io::{self, Write};
use std::panic;
use std::sync::Once;

use botnight_scenarios::Secrets;

thread_local! {
    static SECRETS: RefCell<Secrets> = RefCell::default();
}

/// From now on, a panic on this thread is reported without `secrets`.
pub(crate) fn redact(secrets: &Secrets) {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let text = info.to_string();
            match SECRETS.try_with(|secrets| secrets.borrow().redacted(&text)) {
                Ok(redacted) if redacted != text => _ = writeln!(io::stderr(), "{redacted}"),
                _ => report(info),
            }
        }));
    });
    SECRETS.set(secrets.clone());
}
