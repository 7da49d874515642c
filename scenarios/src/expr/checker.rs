//! Checks every name and type in an expression, on every branch, and notes what it reads.

use std::ops::Range;

use serde_json::Value;

use super::path::{Hop, Path, Root};
use super::shape::Shape;
use super::term::{Form, Term};
use crate::limits;
use crate::problem::Problem;

/// The names that an expression may use.
pub(crate) trait Names {
    /// What the variable at `span` stands for, or why it cannot be used.
    fn variable(&self, name: &str, span: Range<usize>) -> Result<(Root, Shape), Problem>;

    /// The names of the scenario's players.
    fn players(&self) -> &[String];
}

/// What is known of one term's value.
#[derive(Clone)]
pub(super) struct Known {
    pub shape: Shape,
    pub origin: Origin,
}

/// Where in the variables a value came from. Until something uses it, it has not been read.
#[derive(Clone)]
pub(super) enum Origin {
    /// It is one of these, or was calculated if there are none.
    At(Vec<Path>),
    /// It is a new array, whose elements are among these.
    ElementsAt(Vec<Path>),
}

impl From<Shape> for Known {
    fn from(shape: Shape) -> Self {
        Self { shape, origin: Origin::At(Vec::new()) }
    }
}

impl Known {
    /// The part of it that `hop` leads to, which has `shape`.
    pub(super) fn part(&self, hop: Hop, shape: Shape) -> Self {
        let paths = match &self.origin {
            Origin::At(paths) => paths.iter().map(|path| path.then(hop.clone())).collect(),
            Origin::ElementsAt(paths) => paths.clone(),
        };
        Self { shape, origin: Origin::At(paths) }
    }

    /// Any one of its elements or values.
    pub(super) fn element(&self) -> Self {
        self.part(Hop::Each, self.shape.element())
    }
}

pub(super) struct Checker<'a> {
    names: &'a dyn Names,
    /// The parameters of the closures that are open, innermost last.
    parameters: Vec<(String, Known)>,
    pub reads: Vec<Path>,
    /// What must stay below a number for the whole expression to be true.
    pub ceilings: Vec<(Path, f64)>,
    /// The paths that it gives to `node()`.
    pub nodes: Vec<String>,
}

impl<'a> Checker<'a> {
    pub(super) fn new(names: &'a dyn Names) -> Self {
        let (parameters, reads, ceilings, nodes) = Default::default();
        Self { names, parameters, reads, ceilings, nodes }
    }

    /// Checks `term`. It is `required` if the expression cannot be true unless it is.
    pub(super) fn check(&mut self, term: &Term, required: bool) -> Result<Known, Problem> {
        match &term.form {
            Form::Literal(Value::String(_)) => Ok(Shape::Text.into()),
            Form::Literal(value) => Ok(Shape::of(value).into()),
            Form::Variable(name) => self.variable(name, term),
            Form::Array(items) => {
                let items = items.iter().map(|item| self.check(item, false));
                let items = items.collect::<Result<_, _>>()?;
                Ok(self.gather(items))
            }
            Form::Object(entries) => {
                let entries = entries.iter().map(|(key, value)| Ok((key, self.value(value)?)));
                Ok(Shape::record("key", entries.collect::<Result<Vec<_>, _>>()?).into())
            }
            Form::Optional(inner) => self.check(inner, false),
            Form::Part(whole, index) => self.part(whole, index),
            Form::Call(name, args) => self.call(term, name, args, required),
            Form::Closure(..) => Err(Problem::new(term.span.clone(), "a closure cannot go here")
                .help("give it to `all`, `some`, `filter` or `map`")),
        }
    }

    /// Checks a term whose whole value is used.
    pub(super) fn value(&mut self, term: &Term) -> Result<Shape, Problem> {
        let known = self.check(term, false)?;
        self.read(&known);
        Ok(known.shape)
    }

    /// Checks a term whose whole value is used, and must be of the type of `wanted`.
    pub(super) fn value_of(
        &mut self,
        wanted: &Shape,
        term: &Term,
        required: bool,
    ) -> Result<Known, Problem> {
        let known = self.check(term, required)?;
        self.read(&known);
        expect(wanted, &known.shape, term)?;
        Ok(known)
    }

    /// Checks a closure's body, with its one parameter bound to `argument`.
    pub(super) fn closure<'t>(
        &mut self,
        term: &'t Term,
        argument: Known,
        required: bool,
    ) -> Result<(Known, &'t Term), Problem> {
        let wrong = || Problem::new(term.span.clone(), "expected a closure, such as `|b| b.ready`");
        let Form::Closure(parameters, body) = &term.form else { return Err(wrong()) };
        let [parameter] = parameters.as_slice() else { return Err(wrong()) };
        self.parameters.push((parameter.clone(), argument));
        let result = self.check(body, required);
        self.parameters.pop();
        Ok((result?, body))
    }

    /// A new array whose elements are among `items`.
    pub(super) fn gather(&mut self, items: Vec<Known>) -> Known {
        let mut elements = Vec::new();
        for item in &items {
            match &item.origin {
                Origin::At(paths) => {
                    self.read_outline(item);
                    add_new(&mut elements, paths);
                }
                Origin::ElementsAt(_) => self.read(item),
            }
        }
        let shape = Shape::shared_by(items.into_iter().map(|item| item.shape)).array();
        Known { shape, origin: Origin::ElementsAt(elements) }
    }

    pub(super) fn read(&mut self, known: &Known) {
        let (Origin::At(paths) | Origin::ElementsAt(paths)) = &known.origin;
        add_new(&mut self.reads, paths);
    }

    pub(super) fn read_outline(&mut self, known: &Known) {
        if let Origin::At(_) = known.origin {
            self.read(&known.part(Hop::Outline, Shape::Any));
        }
    }

    /// Refuses a text in `term` that names no player, where `shape` is a player's name.
    pub(super) fn check_player(&self, shape: &Shape, term: &Term) -> Result<(), Problem> {
        let players = self.names.players();
        match (shape, &term.form) {
            (Shape::Player, Form::Literal(Value::String(name)))
                if !name.is_empty() && !players.contains(name) =>
            {
                let players = players.iter().map(String::as_str);
                Err(Problem::unknown(term.span.clone(), "player", name, players))
            }
            (Shape::Array(each), Form::Array(items)) => {
                items.iter().try_for_each(|item| self.check_player(each, item))
            }
            _ => Ok(()),
        }
    }

    /// The shape under `key`, which `term` spells.
    pub(super) fn key(&self, whole: &Shape, key: &str, term: &Term) -> Result<Shape, Problem> {
        let span = term.span.clone();
        match whole {
            Shape::Any => Ok(Shape::Any),
            Shape::Record(noun, keys) => (keys.get(key).cloned())
                .ok_or_else(|| Problem::unknown(span, noun, key, keys.keys().map(String::as_str))),
            Shape::ByPlayer(_) if key == "len" => {
                Err(Problem::new(span, "`len` is a function").help("write `len()`"))
            }
            Shape::ByPlayer(each) => {
                self.check_player(&Shape::Player, term).map(|()| Shape::clone(each))
            }
            Shape::Array(_) => Err(Problem::new(span, format!("an array has no key `{key}`"))
                .help(format!("pick one with `[0].{key}`, or test each with `.all(|it| ...)`"))),
            other => Err(Problem::new(span, format!("{} has no key `{key}`", other.kind()))),
        }
    }

    fn variable(&self, name: &str, term: &Term) -> Result<Known, Problem> {
        if let Some((_, known)) = self.parameters.iter().rfind(|(it, _)| it == name) {
            return Ok(known.clone());
        }
        let (root, shape) = self.names.variable(name, term.span.clone())?;
        let path = Path { variable: name.into(), root, hops: Vec::new() };
        Ok(Known { shape, origin: Origin::At(vec![path]) })
    }

    fn part(&mut self, whole: &Term, index: &Term) -> Result<Known, Problem> {
        let known = self.check(whole, false)?;
        if let Form::Literal(Value::String(key)) = &index.form {
            if key == "len" && matches!(known.shape, Shape::Array(_)) {
                self.read_outline(&known);
                return Ok(Shape::Number.into());
            }
            return Ok(known.part(Hop::Key(key.clone()), self.key(&known.shape, key, index)?));
        }
        let wanted = match &known.shape {
            Shape::Any => Shape::Any,
            Shape::Array(_) => Shape::Number,
            Shape::Record(..) | Shape::ByPlayer(_) => Shape::Text,
            other => {
                let message = format!("{} has no elements", other.kind());
                return Err(Problem::new(index.span.clone(), message));
            }
        };
        self.value_of(&wanted, index, false)?;
        let at = if let Form::Literal(literal) = &index.form { literal.as_i64() } else { None };
        let part = known.part(at.map_or(Hop::Each, Hop::Index), known.shape.element());
        match &part.origin {
            Origin::At(paths) if paths.iter().any(|path| path.spelled_out().is_empty()) => {
                Err(Problem::new(index.span.clone(), "the group has no member at this index")
                    .help("the first member is at 0"))
            }
            _ => Ok(part),
        }
    }
}

/// Adds those of `paths` that are not among `all`, until there are too many.
fn add_new(all: &mut Vec<Path>, paths: &[Path]) {
    for path in paths {
        if all.len() <= limits::READS && !all.contains(path) {
            all.push(path.clone());
        }
    }
}

/// Refuses `term`, which has the shape `found`, unless it may be of the type of `wanted`.
pub(super) fn expect(wanted: &Shape, found: &Shape, term: &Term) -> Result<(), Problem> {
    if found.may_be(wanted) {
        return Ok(());
    }
    let message = format!("expected {}, found {}", wanted.kind(), found.kind());
    Err(Problem::new(term.span.clone(), message))
}
