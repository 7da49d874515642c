//! Runs a checked expression. Rhai only parses it: its own `&&` and `if` know two values, and
//! would stop at the first thing that is missing.

use std::collections::BTreeMap;
use std::ops::Not;
use std::rc::Rc;

use super::functions;
use super::logic::Logic;
use super::term::{Form, Term};
use super::value::{Element, Outcome, Value};
use crate::limits;

/// One evaluation.
pub(super) struct Evaluator<'v> {
    variables: BTreeMap<&'v str, Value<'v>>,
    /// The parameters of the closures that are running, innermost last.
    parameters: Vec<(&'v str, Value<'v>)>,
    operations: u64,
}

impl<'v> Evaluator<'v> {
    /// A variable that is left out is one that the checker found to be unread.
    pub(super) fn run(
        term: &'v Term,
        variables: BTreeMap<&'v str, Value<'v>>,
    ) -> Outcome<Value<'v>> {
        Self { variables, parameters: Vec::new(), operations: 0 }.value(term)
    }

    fn value(&mut self, term: &'v Term) -> Outcome<Value<'v>> {
        self.operations += 1;
        if self.is_exhausted() {
            return Err(format!("it takes over {} operations", limits::OPERATIONS));
        }
        match &term.form {
            Form::Literal(serde_json::Value::Null) => Ok(Value::Null(None)),
            Form::Literal(literal) => Ok(Value::read(Some(literal), String::new)),
            Form::Variable(name) => {
                let parameter = self.parameters.iter().rfind(|it| it.0 == name).map(|it| &it.1);
                let value = parameter.or_else(|| self.variables.get(name.as_str()));
                Ok(value.cloned().unwrap_or_else(|| Value::missing(name.as_str())))
            }
            Form::Array(items) => {
                let items = items.iter().map(|item| self.value(item).map(Element::from));
                Value::Array(items.collect::<Outcome<_>>()?).within_limit()
            }
            Form::Object(entries) => {
                let entries = entries.iter().map(|(key, it)| Ok((key[..].into(), self.value(it)?)));
                Value::Object(Rc::new(entries.collect::<Outcome<_>>()?)).within_limit()
            }
            Form::Optional(inner) => self.value(inner),
            Form::Part(whole, index) => match self.value(whole)? {
                null @ Value::Null(_) if matches!(whole.form, Form::Optional(_)) => Ok(null),
                whole => functions::part(&whole, &self.value(index)?),
            },
            Form::Call(name, args) => self.call(name, args),
            Form::Closure(..) => unreachable!("the checker allows a closure only as an argument"),
        }
    }

    fn is_exhausted(&self) -> bool {
        self.operations > limits::OPERATIONS
    }

    fn call(&mut self, name: &str, args: &'v [Term]) -> Outcome<Value<'v>> {
        let (first, rest) = match name {
            "&&" => return self.conjunction(args, |it| it).map(Value::Bool),
            "||" => return self.conjunction(args, Logic::not).map(|none| Value::Bool(!none)),
            _ => (self.value(&args[0])?, &args[1..]),
        };
        match (name, rest) {
            _ if matches!((&args[0].form, &first), (Form::Optional(_), Value::Null(_))) => {
                Ok(first)
            }
            ("??", [_, ..]) if matches!(first, Value::Null(_)) => self.call(name, rest),
            ("??", _) => Ok(first),
            ("if", [yes, no]) => match first.logic()? {
                Logic::Known(truth) => self.value(if truth { yes } else { no }),
                unknown => {
                    let (yes, no) = (self.value(yes), self.value(no));
                    let (yes, no) = (self.guarded(&unknown, yes)?, self.guarded(&unknown, no)?);
                    Ok(functions::either(&unknown, yes, no))
                }
            },
            (_, [Term { form: Form::Closure(parameters, body), .. }]) => match first.elements() {
                Some(elements) => self.iterate(name, &elements, &parameters[0], body),
                None => first.lack("an array").map(Value::Missing),
            },
            (_, [second]) => functions::binary(name, first, self.value(second)?),
            _ => functions::unary(name, first),
        }
    }

    /// Whether all of `parts` are true, each after `sense`.
    fn conjunction(&mut self, parts: &'v [Term], sense: fn(Logic) -> Logic) -> Outcome<Logic> {
        let mut guard = Logic::Known(true);
        Logic::all(parts.iter().map(|part| {
            let result = self.value(part);
            let part = sense(self.guarded(&guard, result)?.logic()?);
            if let Logic::Unknown(_) = part {
                guard = part.clone();
            }
            Ok(part)
        }))
    }

    /// An error behind an unknown `guard` is unknown too: in `ana.n > 0 && 9 / host.n > 1`, the
    /// division might never have been reached.
    fn guarded(&self, guard: &Logic, result: Outcome<Value<'v>>) -> Outcome<Value<'v>> {
        match (guard, result) {
            (Logic::Unknown(it), Err(_)) if !self.is_exhausted() => {
                Ok(Value::Missing(it.missing.clone()))
            }
            (_, result) => result,
        }
    }

    /// `all`, `some`, `filter` or `map`.
    fn iterate(
        &mut self,
        name: &str,
        elements: &[Element<'v>],
        parameter: &'v str,
        body: &'v Term,
    ) -> Outcome<Value<'v>> {
        let mut apply = |element: &Element<'v>| {
            self.parameters.push((parameter, element.value.clone()));
            let result = self.value(body);
            self.parameters.pop();
            self.guarded(&element.is_there, result)
        };
        let each = elements.iter();
        match name {
            "some" => {
                Logic::any(each.map(|it| it.satisfies(Ok(apply(it)?.logic()?)))).map(Value::Bool)
            }
            "all" if elements.is_empty() => Ok(Value::missing("an element for `all` to test")),
            "all" => {
                let fails = Logic::any(each.map(|it| it.satisfies(Ok(!apply(it)?.logic()?))))?;
                let has_any = Logic::any(elements.iter().map(|it| Ok(it.is_there.clone())))?;
                Ok(Value::Bool(match (fails, has_any) {
                    (Logic::Known(false), Logic::Unknown(it)) => Logic::lacking(it.missing),
                    (fails, _) => !fails,
                }))
            }
            "map" => {
                let mapped = each.map(|it| Ok(Element { value: apply(it)?, ..it.clone() }));
                Value::Array(mapped.collect::<Outcome<_>>()?).within_limit()
            }
            _ => {
                let tested = each.map(|it| {
                    Ok(Element { is_there: it.satisfies(Ok(apply(it)?.logic()?))?, ..it.clone() })
                });
                Ok(Value::Array(kept(tested.collect::<Outcome<_>>()?)))
            }
        }
    }
}

/// Those of a filter's elements that are not sure to be left out.
fn kept(mut tested: Vec<Element>) -> Rc<[Element]> {
    let any_decided = tested.iter().any(|it| matches!(it.is_there, Logic::Known(_)));
    tested.retain_mut(|element| match &mut element.is_there {
        Logic::Known(is_there) => *is_there,
        // What is then asked of the doubtful ones has been asked of the others as well.
        Logic::Unknown(doubt) => {
            doubt.partly_false |= any_decided;
            true
        }
    });
    tested.into()
}
