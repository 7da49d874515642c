//! Turning a panic in a virtual peer into that peer's crash.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::engine::Exit;

thread_local! {
    /// Whether this thread is running a peer's code.
    static IN_PEER: Cell<bool> = const { Cell::new(false) };
    /// Where that code last panicked.
    static LOCATION: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Runs a peer's code. A panic in it prints nothing; any other panic is reported as it was before.
pub(crate) fn contain<T>(code: impl FnOnce() -> T) -> Result<T, Exit> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| match IN_PEER.get() {
            true => LOCATION.set(info.location().map(ToString::to_string)),
            false => report(info),
        }));
    });
    IN_PEER.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(code));
    IN_PEER.set(false);
    result.map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied());
        Exit::Panic {
            message: text.unwrap_or("no message").into(),
            location: LOCATION.take().unwrap_or_else(|| "an unknown place".into()),
        }
    })
}

/// Runs a game's code as the virtual clock does. A panic prints nothing, and is given in words.
pub fn catch_panic<T>(code: impl FnOnce() -> T) -> Result<T, String> {
    contain(code).map_err(|exit| match &exit {
        Exit::Panic { location, .. } => format!("{exit}, at {location}"),
        _ => exit.to_string(),
    })
}
