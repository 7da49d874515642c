//! Whether two peers' values at rest are the same, as far as players could tell.

use serde_json::Value;

/// What a fraction may be off by, of its size and besides. Each peer rounds and smooths its own.
const SHARE: f64 = 0.02;
const MARGIN: f64 = 0.05;
/// How far apart two places may be: in three dimensions, and in the pixels of two.
pub(super) const METRES: f64 = 0.5;
pub(super) const PIXELS: f64 = 16.0;
const RADIANS: f64 = 0.2;

pub(super) fn is_alike(field: &str, a: &Value, b: &Value) -> bool {
    a == b
        || match field {
            "position" => is_near(a, b),
            "rotation" => {
                let turn = |(a, b): (f64, f64)| libm::remainder(a - b, std::f64::consts::TAU).abs();
                numbers(a).zip(numbers(b)).all(|it| turn(it) <= RADIANS)
            }
            _ => is_same(a, b),
        }
}

pub(super) fn is_near(a: &Value, b: &Value) -> bool {
    let most = if a.get("z").is_some() { METRES } else { PIXELS };
    numbers(a).zip(numbers(b)).all(|(a, b)| (a - b).abs() <= most)
}

/// Whether a value has a fraction anywhere in it.
pub(super) fn has_fractions(value: &Value) -> bool {
    match value {
        Value::Array(list) => list.iter().any(has_fractions),
        Value::Object(keys) => keys.values().any(has_fractions),
        other => other.as_f64().is_some_and(|it| it.fract() != 0.0),
    }
}

fn numbers(value: &Value) -> impl Iterator<Item = f64> {
    let parts = value.as_object().into_iter().flat_map(|it| it.values());
    parts.chain([value]).filter_map(Value::as_f64)
}

/// Peers may hear of the same things in another order, so a list's is of no account unless it
/// has a node twice, as a board has.
fn is_same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            let is_once =
                |it: &Value, list: &[Value]| list.iter().filter(|x| is_same(it, x)).count() == 1;
            a.iter().zip(b).all(|(a, b)| is_same(a, b))
                || a.iter().all(|it| is_once(it, a) && is_once(it, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| is_same(a, b)))
        }
        _ => match a.as_f64().zip(b.as_f64()) {
            Some((x, y)) if has_fractions(a) || has_fractions(b) => {
                (x - y).abs() <= MARGIN + SHARE * x.abs().max(y.abs())
            }
            Some((x, y)) => x == y,
            None => a == b,
        },
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_fractions_have_a_margin_and_only_a_set_may_be_in_any_order() {
        let alike = |a, b| is_alike("field", &a, &b);
        assert!(alike(json!(100.5), json!(101.0)) && !alike(json!(100.0), json!(101.0)));
        assert!(alike(json!([1, 2]), json!([2, 1])) && !alike(json!([0, 0, 1]), json!([1, 0, 0])));
    }
}
