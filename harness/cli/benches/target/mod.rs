//! A figure beside its target.

/// Prints both, and gives back whether it is met.
pub(crate) fn judge(name: &str, figure: String, target: &str, met: bool) -> bool {
    println!("{:<4}  {name:<20}  {figure}; target: {target}", if met { "ok" } else { "MISS" });
    met
}
