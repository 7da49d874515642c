//! The one Rhai engine, made strict: what Rhai would let pass in silence is an error here.

use std::cell::Cell;
use std::cmp::Ordering;
use std::ops::{Range, RangeInclusive};
use std::sync::LazyLock;

use rhai::packages::{
    ArithmeticPackage, BasicArrayPackage, BasicMapPackage, MoreStringPackage, Package,
};
use rhai::{
    AST, Array, Dynamic, Engine, EvalAltResult, FnPtr, Map, NativeCallContext, Position, Scope,
};

use crate::limits;

type Outcome<T> = Result<T, Box<EvalAltResult>>;

/// The key of a peer's state under which `node()` looks.
pub(super) const NODES: &str = "nodes";

/// It has no clock, no output and no `eval`.
pub(super) static ENGINE: LazyLock<Engine> = LazyLock::new(|| {
    let mut engine = Engine::new_raw();
    engine
        .register_global_module(ArithmeticPackage::new().as_shared_module())
        .register_global_module(BasicArrayPackage::new().as_shared_module())
        .register_global_module(BasicMapPackage::new().as_shared_module())
        .register_global_module(MoreStringPackage::new().as_shared_module())
        .set_fail_on_invalid_map_property(true)
        .on_progress(|_| spend_operation())
        .set_max_expr_depths(limits::EXPRESSION_DEPTH, limits::EXPRESSION_DEPTH)
        // Rhai's default differs between debug and release builds.
        .set_max_call_levels(limits::EXPRESSION_DEPTH)
        .set_max_array_size(limits::VALUE_SIZE)
        .set_max_map_size(limits::VALUE_SIZE)
        .set_max_string_size(limits::VALUE_SIZE)
        // Otherwise Rhai's own comparisons come first, and a number is simply unequal to a text.
        .set_fast_operators(false)
        .disable_symbol("eval");
    copy_captures(&mut engine);
    add_comparisons(&mut engine);
    add_quantifiers(&mut engine);
    add_maths(&mut engine);
    engine.register_fn("node", node);
    engine
});

thread_local! {
    /// What the evaluation on this thread may still do. Rhai's own count forgets the work of a
    /// closure when it returns, so nested closures would never reach its limit.
    static OPERATIONS_LEFT: Cell<u64> = const { Cell::new(0) };
}

/// Evaluates `ast`. Too much work ends it with [`EvalAltResult::ErrorTerminated`].
pub(super) fn evaluate(ast: &AST, scope: &mut Scope) -> Outcome<Dynamic> {
    OPERATIONS_LEFT.set(limits::OPERATIONS);
    ENGINE.eval_ast_with_scope(scope, ast)
}

fn spend_operation() -> Option<Dynamic> {
    let left = OPERATIONS_LEFT.get();
    OPERATIONS_LEFT.set(left.saturating_sub(1));
    (left == 0).then_some(Dynamic::UNIT)
}

/// Rhai locks a captured variable while a method runs on it, and so calls
/// `bot.all(|b| b.gold == bot[0].gold)` a data race. Nothing here writes, so a copy will do.
#[expect(deprecated, reason = "Rhai marks `on_var` so to say that it may change")]
fn copy_captures(engine: &mut Engine) {
    engine.on_var(|name, _, context| {
        Ok(context.scope().get(name).filter(|it| it.is_shared()).map(Dynamic::flatten_clone))
    });
}

fn add_comparisons(engine: &mut Engine) {
    engine
        .register_fn("contains", |range: Range<i64>, x: Dynamic| {
            number(&x).map(|x| (range.start as f64..range.end as f64).contains(&x))
        })
        .register_fn("contains", |range: RangeInclusive<i64>, x: Dynamic| {
            number(&x).map(|x| (*range.start() as f64..=*range.end() as f64).contains(&x))
        })
        .register_fn("!", |truth: bool| !truth)
        .register_fn("==", |a: Dynamic, b: Dynamic| equal(&a, &b))
        .register_fn("!=", |a: Dynamic, b: Dynamic| equal(&a, &b).map(|equal| !equal))
        .register_fn("<", |a: Dynamic, b: Dynamic| order(&a, &b).map(Ordering::is_lt))
        .register_fn("<=", |a: Dynamic, b: Dynamic| order(&a, &b).map(Ordering::is_le))
        .register_fn(">", |a: Dynamic, b: Dynamic| order(&a, &b).map(Ordering::is_gt))
        .register_fn(">=", |a: Dynamic, b: Dynamic| order(&a, &b).map(Ordering::is_ge));
}

fn add_quantifiers(engine: &mut Engine) {
    engine.register_fn("all", |call: NativeCallContext, items: Array, test: FnPtr| {
        if items.is_empty() {
            let wanted = "an element for `all` to test".into();
            return Err(EvalAltResult::ErrorPropertyNotFound(wanted, Position::NONE).into());
        }
        any_is(false, &call, items, &test).map(|failed| !failed)
    });
    engine.register_fn("some", |call: NativeCallContext, items: Array, test: FnPtr| {
        any_is(true, &call, items, &test)
    });
    engine.register_fn("filter", |call: NativeCallContext, items: Array, test: FnPtr| {
        let kept = |item: Dynamic| Ok(passes(&call, item.clone(), &test)?.then_some(item));
        items.into_iter().map(kept).filter_map(Outcome::transpose).collect::<Outcome<Array>>()
    });
}

fn add_maths(engine: &mut Engine) {
    let whole = |round: fn(f64) -> f64| move |x: Dynamic| number(&x).map(round);
    engine
        .register_fn("floor", whole(f64::floor))
        .register_fn("ceiling", whole(f64::ceil))
        .register_fn("round", whole(f64::round))
        .register_fn("sqrt", |x: Dynamic| number(&x).map(f64::sqrt))
        .register_fn("hypot", |x: Dynamic, z: Dynamic| -> Outcome<f64> {
            Ok(libm::hypot(number(&x)?, number(&z)?))
        })
        .register_fn("distance", |a: Dynamic, b: Dynamic| -> Outcome<f64> {
            let (a, b) = (point(&a)?, point(&b)?);
            Ok(libm::hypot(a.0 - b.0, a.1 - b.1))
        })
        .register_fn("min", |a: Dynamic, b: Dynamic| -> Outcome<Dynamic> {
            Ok(if order(&a, &b)?.is_le() { a } else { b })
        })
        .register_fn("max", |a: Dynamic, b: Dynamic| -> Outcome<Dynamic> {
            Ok(if order(&a, &b)?.is_ge() { a } else { b })
        })
        .register_fn("sum", |items: Array| items.iter().map(number).sum::<Outcome<f64>>());
}

fn node(peer: &mut Map, path: &str) -> Outcome<Dynamic> {
    let found = peer.get(NODES).and_then(|nodes| nodes.as_map_ref().ok()?.get(path).cloned());
    found.ok_or_else(|| EvalAltResult::ErrorPropertyNotFound(path.into(), Position::NONE).into())
}

/// A value's type, in words. Null is `()`, as in Rhai's own messages.
pub(super) fn kind(value: &Dynamic) -> &'static str {
    match value {
        value if value.is_int() || value.is_float() => "a number",
        value if value.is_string() => "text",
        value if value.is_bool() => "true or false",
        value if value.is_array() => "an array",
        value if value.is_map() => "an object",
        value if value.is_unit() => "()",
        _ => "a range or a closure",
    }
}

fn any_is(wanted: bool, call: &NativeCallContext, items: Array, test: &FnPtr) -> Outcome<bool> {
    for item in items {
        if passes(call, item, test)? == wanted {
            return Ok(true);
        }
    }
    Ok(false)
}

fn passes(call: &NativeCallContext, item: Dynamic, test: &FnPtr) -> Outcome<bool> {
    let result: Dynamic = test.call_within_context(call, (item,))?;
    let wrong = |_| format!("the closure gives {}, not true or false", kind(&result)).into();
    result.as_bool().map_err(wrong)
}

/// Any key may be null for a while, so null can be told from anything. Other types must match.
fn equal(a: &Dynamic, b: &Dynamic) -> Outcome<bool> {
    if a.is_unit() || b.is_unit() {
        return Ok(a.is_unit() && b.is_unit());
    }
    if let (Ok(a), Ok(b)) = (a.as_bool(), b.as_bool()) {
        return Ok(a == b);
    }
    order(a, b).map(Ordering::is_eq)
}

fn order(a: &Dynamic, b: &Dynamic) -> Outcome<Ordering> {
    if let (Ok(a), Ok(b)) = (a.as_int(), b.as_int()) {
        return Ok(a.cmp(&b));
    }
    if let (Ok(a), Ok(b)) = (a.as_immutable_string_ref(), b.as_immutable_string_ref()) {
        return Ok(a.cmp(&b));
    }
    if [a, b].iter().any(|value| !value.is_int() && !value.is_float()) {
        return Err(format!("cannot compare {} with {}", kind(a), kind(b)).into());
    }
    Ok(number(a)?.partial_cmp(&number(b)?).expect("finite numbers have an order"))
}

fn number(value: &Dynamic) -> Outcome<f64> {
    match value.as_float().or_else(|_| value.as_int().map(|whole| whole as f64)) {
        Ok(number) if number.is_finite() => Ok(number),
        Ok(number) => Err(format!("a calculation gave {number}").into()),
        Err(_) => Err(format!("expected a number, found {}", kind(value)).into()),
    }
}

fn point(value: &Dynamic) -> Outcome<(f64, f64)> {
    // A position in two dimensions has `y` for its second.
    let of_map = |map: &Map| Some((map.get("x")?.clone(), map.get("z").or(map.get("y"))?.clone()));
    let of_array = |array: &Array| match array.as_slice() {
        [x, z] => Some((x.clone(), z.clone())),
        _ => None,
    };
    let (x, z) = (value.as_map_ref().ok().and_then(|map| of_map(&map)))
        .or_else(|| of_array(&*value.as_array_ref().ok()?))
        .ok_or_else(|| format!("`distance` takes positions, and {} is not one", kind(value)))?;
    Ok((number(&x)?, number(&z)?))
}
