//! The four files that tell of all the runs, and each run's trace.

mod html;
mod json;
mod junit;
pub(crate) mod markdown;
mod trace;

pub(crate) use html::{Figure, html, render};
pub(crate) use json::json;
pub(crate) use junit::junit;
pub(crate) use markdown::markdown;
pub(crate) use trace::trace;
