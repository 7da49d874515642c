//! The four files that tell of all the runs.

mod html;
mod json;
mod junit;
mod markdown;

pub(crate) use html::html;
pub(crate) use json::json;
pub(crate) use junit::junit;
pub(crate) use markdown::markdown;
