//! Rhai's syntax tree, made plain. Only this file knows Rhai's internals.
//!
//! Whatever has no [`Form`] is refused, so nothing runs that the checker has not seen.

use std::ops::Range;
use std::sync::LazyLock;

use rhai::{
    AST, ASTFlags, ASTNode, Engine, Expr, FnCallExpr, FnPtr, ParseErrorType, Position, Stmt,
};
use serde_json::Value;

use crate::limits::EXPRESSION_DEPTH;
use crate::problem::Problem;

static PARSER: LazyLock<Engine> = LazyLock::new(|| {
    let mut engine = Engine::new_raw();
    engine.set_max_expr_depths(EXPRESSION_DEPTH, EXPRESSION_DEPTH).disable_symbol("eval");
    engine
});

/// A part of an expression.
#[derive(Debug)]
pub(super) struct Term {
    /// Its own word or sign, in the expression's text.
    pub span: Range<usize>,
    pub form: Form,
}

#[derive(Debug)]
pub(super) enum Form {
    Literal(Value),
    Variable(String),
    Array(Vec<Term>),
    Object(Vec<(String, Term)>),
    /// `a.b` or `a[b]`.
    Part(Box<Term>, Box<Term>),
    /// What comes before a `?.`, or before a later link of that chain. A null here is the result.
    Optional(Box<Term>),
    /// An operator, an `if`, a function, or a method with its receiver first.
    Call(String, Vec<Term>),
    Closure(Vec<String>, Box<Term>),
}

pub(super) fn parse(text: &str) -> Result<Term, Problem> {
    let ast = PARSER.compile_expression(text).map_err(|error| {
        let cause = error.err_type().to_string();
        let problem =
            Problem::new(span(text, error.position()), format!("bad expression: {cause}"));
        match error.err_type() {
            ParseErrorType::BadInput(_) if cause.contains("'='") => problem.help(EQUALS),
            _ if ["'and'", "'or'"].iter().any(|word| cause.contains(word)) => problem.help(LOGIC),
            ParseErrorType::BadInput(_) if text.contains('\'') => problem.help(QUOTES),
            ParseErrorType::ExprTooDeep => problem
                .help(format!("it may be {EXPRESSION_DEPTH} levels deep, and a bracket is two")),
            _ => problem,
        }
    })?;
    Lowering { text, ast: &ast }.block(ast.statements(), Position::START)
}

const QUOTES: &str = "put text in double quotes, and the whole expression in single ones";
const LOGIC: &str = "join conditions with `&&` or `||`";
const EQUALS: &str = "compare with `==`";

/// The word or sign at `position`.
fn span(text: &str, position: Position) -> Range<usize> {
    let (Some(line), Some(column)) = (position.line(), position.position()) else {
        return 0..text.len();
    };
    let line_start: usize = text.split_inclusive('\n').take(line - 1).map(str::len).sum();
    let start = text[line_start..].char_indices().nth(column - 1);
    let start = start.map_or(text.len(), |(at, _)| line_start + at);
    let rest = &text[start..];
    let run = |within: fn(char) -> bool| rest.find(|c| !within(c)).unwrap_or(rest.len());
    let quoted = rest.strip_prefix('"').and_then(|inside| inside.find('"')).map(|end| end + 2);
    let word = run(|c| c.is_alphanumeric() || c == '_').max(run(|c| "<>=!&|+-*/%".contains(c)));
    let first = rest.chars().next().map_or(0, char::len_utf8);
    start..start + quoted.unwrap_or(word).max(first)
}

struct Lowering<'a> {
    text: &'a str,
    ast: &'a AST,
}

impl Lowering<'_> {
    fn term(&self, position: Position, form: Form) -> Term {
        Term { span: span(self.text, position), form }
    }

    fn unsupported(&self, position: Position) -> Problem {
        Problem::new(span(self.text, position), "this part of Rhai cannot be used in a scenario")
            .help("use values, operators, `if`, functions and closures")
    }

    fn block(&self, statements: &[Stmt], position: Position) -> Result<Term, Problem> {
        match statements {
            [] => Ok(self.term(position, Form::Literal(Value::Null))),
            [Stmt::Expr(expr)] => self.expr(expr),
            [Stmt::FnCall(call, position)] => self.call(None, call, *position),
            [Stmt::Block(block)] => self.block(block.statements(), position),
            [Stmt::If(flow, position)] => {
                let parts = vec![
                    self.expr(&flow.expr)?,
                    self.block(flow.body.statements(), *position)?,
                    self.block(flow.branch.statements(), *position)?,
                ];
                Ok(self.term(*position, Form::Call("if".into(), parts)))
            }
            // A closure that captures variables is curried with them.
            [Stmt::Share(_), Stmt::Expr(curried)] => match &**curried {
                Expr::FnCall(curry, _) => self.closure(&curry.args[0], curry.args.len() - 1),
                other => Err(self.unsupported(other.position())),
            },
            [other, ..] => Err(self.unsupported(other.position())),
        }
    }

    fn each<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Vec<Term>, Problem> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    fn expr(&self, expr: &Expr) -> Result<Term, Problem> {
        let form = match expr {
            Expr::Unit(_) => Form::Literal(Value::Null),
            Expr::BoolConstant(truth, _) => Form::Literal((*truth).into()),
            Expr::IntegerConstant(number, _) => Form::Literal((*number).into()),
            Expr::FloatConstant(number, _) => Form::Literal((**number).into()),
            Expr::StringConstant(text, _) => Form::Literal(text.as_str().into()),
            Expr::CharConstant(_, at) => return Err(self.unsupported(*at).help(QUOTES)),
            Expr::Variable(variable, ..) => Form::Variable(variable.1.to_string()),
            Expr::Array(items, _) => Form::Array(self.each(items)?),
            Expr::Map(map, _) => {
                let keys = map.0.iter().map(|(key, _)| key.name.to_string());
                Form::Object(keys.zip(self.each(map.0.iter().map(|(_, value)| value))?).collect())
            }
            Expr::And(parts, _) => Form::Call("&&".into(), self.each(parts.iter())?),
            Expr::Or(parts, _) => Form::Call("||".into(), self.each(parts.iter())?),
            Expr::Coalesce(parts, _) => Form::Call("??".into(), self.each(parts.iter())?),
            Expr::FnCall(call, position) => return self.call(None, call, *position),
            Expr::Stmt(block) => return self.block(block.statements(), expr.position()),
            Expr::DynamicConstant(..) => return self.closure(expr, 0),
            Expr::Dot(chain, ..) | Expr::Index(chain, ..) => {
                return self.follow(self.expr(&chain.lhs)?, expr, false);
            }
            other => return Err(self.unsupported(other.position())),
        };
        Ok(self.term(expr.position(), form))
    }

    fn call(&self, on: Option<Term>, call: &FnCallExpr, at: Position) -> Result<Term, Problem> {
        let args = on.into_iter().chain(self.each(&call.args)?).collect();
        Ok(self.term(at, Form::Call(call.name.to_string(), args)))
    }

    /// Applies the right side of `link` to `target`. Rhai nests a chain to the right, as
    /// `a.(b.c)`, and marks with `BREAK` an index that is not the start of more chain.
    fn follow(&self, target: Term, link: &Expr, optional: bool) -> Result<Term, Problem> {
        let (Expr::Dot(chain, flags, _) | Expr::Index(chain, flags, _)) = link else {
            return Err(self.unsupported(link.position()));
        };
        let optional = optional || flags.contains(ASTFlags::NEGATED);
        let target = match optional {
            true => Term { span: target.span.clone(), form: Form::Optional(target.into()) },
            false => target,
        };
        let apply = |target: Term, part: &Expr| match part {
            Expr::MethodCall(call, position) => self.call(Some(target), call, *position),
            Expr::Property(property, position) => {
                let key = self.term(*position, Form::Literal(property.2.as_str().into()));
                Ok(self.term(*position, Form::Part(target.into(), key.into())))
            }
            index => {
                let part = Form::Part(target.into(), self.expr(index)?.into());
                Ok(self.term(index.position(), part))
            }
        };
        match &chain.rhs {
            Expr::Dot(rest, ..) | Expr::Index(rest, ..) if !flags.contains(ASTFlags::BREAK) => {
                self.follow(apply(target, &rest.lhs)?, &chain.rhs, optional)
            }
            last => apply(target, last),
        }
    }

    /// The closure that `pointer` names. Its first parameters stand for what it `captured`.
    fn closure(&self, pointer: &Expr, captured: usize) -> Result<Term, Problem> {
        let position = pointer.position();
        let pointer = match pointer {
            Expr::DynamicConstant(value, _) => value.read_lock::<FnPtr>(),
            _ => None,
        };
        let wanted = pointer.ok_or_else(|| self.unsupported(position))?.fn_name().to_owned();
        // Rhai only shows a function's body to a walk over the whole tree.
        let mut alone = self.ast.clone_functions_only();
        alone.retain_functions(|_, _, name, _| name == wanted);
        let parameters = alone.iter_fn_def().flat_map(|function| &function.params);
        let parameters = parameters.skip(captured).map(ToString::to_string).collect();
        let mut body = Vec::new();
        alone.walk(&mut |path: &[ASTNode]| {
            if let [ASTNode::Stmt(statement)] = path {
                body.push((*statement).clone());
            }
            true
        });
        Ok(self.term(position, Form::Closure(parameters, self.block(&body, position)?.into())))
    }
}
