//! Statements. As in bash, each leaves the scope in which it succeeded, and returns the one in which it failed.

use std::rc::Rc;

use super::variables::key;
use crate::programs::powershell::{Object, name_test, narrowed, operate};
use crate::shell::powershell::syntax::{
    self, Access, Expression, Kind, Loop, Pipeline, Stage, Statement, Work,
};
use crate::trace::conditions::Brackets;
use crate::trace::loops::Jump;
use crate::trace::scope::Scope;
use crate::trace::{Traced, Tracer};
use crate::vocabulary::{Effect, Filter, Value};

/// Nested loops are followed item by item up to this many rounds in all.
const MAX_ROUNDS: usize = 256;

impl Tracer<'_> {
    pub(super) fn ps_statements(&mut self, statements: &[Statement]) -> Traced<Scope> {
        let mut failed = self.scope.unreached();
        for statement in statements {
            let tests_status = match &statement.kind {
                Kind::If { arms, .. } => {
                    arms.first().and_then(|(condition, _)| self.holds_on_success(condition.expression()?))
                }
                _ => None,
            };
            // As after `&&`, the branch of `if ($?)` can rely on the command before it.
            match tests_status.filter(|_| failed.is_reached) {
                Some(true) => self.session.not_taken = Some(failed),
                Some(false) => self.session.not_taken = Some(std::mem::replace(&mut self.scope, failed)),
                None => self.join(failed)?,
            }
            failed = self.ps_statement(statement)?;
        }
        Ok(failed)
    }

    /// For a test on how the last command went, whether it holds if that command succeeded.
    fn holds_on_success(&self, test: &Expression) -> Option<bool> {
        let is = |expression: &Expression, wanted| matches!(expression, Expression::Variable(name) if name.eq_ignore_ascii_case(wanted));
        match test {
            Expression::Unary(sign, inner) if sign == "-not" || sign == "!" => {
                self.holds_on_success(inner).map(|holds| !holds)
            }
            Expression::Operation(code, rest)
                if is(code, "LASTEXITCODE") && self.session.has_run_program_last =>
            {
                match rest.as_slice() {
                    [(operator, zero)]
                        if zero.literal() == Some("0") && (operator == "-eq" || operator == "-ne") =>
                    {
                        Some(operator == "-eq")
                    }
                    _ => None,
                }
            }
            _ => is(test, "?").then_some(true),
        }
    }

    /// Follows statements, and goes on whether or not the last one fails.
    fn ps_branch(&mut self, statements: &[Statement]) -> Traced {
        let failed = self.ps_statements(statements)?;
        self.join(failed)
    }

    pub(super) fn ps_statement(&mut self, statement: &Statement) -> Traced<Scope> {
        self.charge(4)?;
        if !self.scope.is_reached {
            self.skipped_count += 1;
            // A script serves many calls, but what a call spells out is meant to run, and is judged even so.
            if self.frame.is_stored && self.session.not_taken.is_none() {
                return Ok(self.scope.clone());
            }
        }
        let outer = std::mem::replace(&mut self.span, statement.span.clone());
        let failed = self.deeper(|tracer| tracer.ps_kind(&statement.kind))?;
        self.span = outer;
        Ok(failed)
    }

    fn ps_kind(&mut self, kind: &Kind) -> Traced<Scope> {
        match kind {
            Kind::Chain(first, rest) => {
                let mut failed = self.ps_pipeline(first)?;
                for (connector, pipeline) in rest {
                    failed =
                        self.connected(Some(*connector), failed, |tracer| tracer.ps_pipeline(pipeline))?;
                }
                return Ok(failed);
            }
            Kind::Assignment { target, operator, value } => {
                _ = self.ps_assignment(target, *operator, value)?
            }
            Kind::If { arms, otherwise } => {
                let mut ends = Vec::new();
                for (condition, body) in arms {
                    let not_taken =
                        self.session.not_taken.take().map_or_else(|| self.ps_condition(condition), Ok)?;
                    self.ps_branch(body)?;
                    ends.push(std::mem::replace(&mut self.scope, not_taken));
                }
                self.ps_branch(otherwise)?;
                ends.into_iter().try_for_each(|end| self.join(end))?;
            }
            Kind::Foreach { variable, items, body } => {
                let items = self.value_of(items)?.items();
                self.whole_loop(|tracer| {
                    tracer.for_each_item(variable, &items, |tracer| tracer.ps_round(body))
                })?;
            }
            Kind::Loop(whole) => self.ps_loop(whole)?,
            Kind::Switch { subject, reads_file, arms } => self.ps_switch(subject, *reads_file, arms)?,
            Kind::Try { body, catches, finally } => self.ps_try(body, catches, finally)?,
            Kind::Function { name, body } => {
                let (scope, name) =
                    name.rsplit_once(':').map_or(("", name.as_str()), |(_, name)| ("global:", name));
                self.ps_assign(&format!("{scope}function:{name}"), Object::Block(Rc::clone(body)))?;
            }
            Kind::Deferred(code) => {
                self.subshell(|tracer| tracer.body(|tracer| tracer.ps_statements(code)))?
            }
            Kind::Using { loads_code: true } => self.record_alone(Effect::Unknown)?,
            Kind::Using { .. } => {}
            Kind::Jump(jump, value) => self.ps_jump(*jump, value.as_deref())?,
        }
        Ok(self.scope.unreached())
    }

    /// The value of a statement, as on the right of an `=`. Its reads are over before anything around it writes.
    pub(super) fn value_of(&mut self, statement: &Statement) -> Traced<Object> {
        let reads = self.reads.len();
        let value = match (&statement.kind, statement.expression()) {
            (_, Some(expression)) => self.evaluate(expression)?,
            (Kind::Assignment { target, operator, value }, _) => {
                self.deeper(|tracer| tracer.ps_assignment(target, *operator, value))?
            }
            _ => self.collect(|tracer| tracer.ps_branch(std::slice::from_ref(statement)))?.1,
        };
        self.reads.truncate(reads);
        Ok(value)
    }

    pub(super) fn output_of(&mut self, statements: &[Statement]) -> Traced<Object> {
        let reads = self.reads.len();
        let (_, output) = self.collect(|tracer| tracer.ps_branch(statements))?;
        self.reads.truncate(reads);
        Ok(output)
    }

    fn ps_assignment(
        &mut self,
        target: &Expression,
        operator: Option<char>,
        value: &Statement,
    ) -> Traced<Object> {
        self.session.has_own_words = true;
        let mut value = self.value_of(value)?;
        if let Some(sign) = operator {
            value = operate(
                &self.evaluate(target)?,
                &if sign == '?' { "??".into() } else { sign.to_string() },
                &value,
            );
        }
        self.store(target, value.clone())?;
        Ok(value)
    }

    fn ps_pipeline(&mut self, pipeline: &Pipeline) -> Traced<Scope> {
        let Some((last, earlier)) = pipeline.split_last() else { return Ok(self.scope.unreached()) };
        let before = self.scope.clone();
        let outer_choices = std::mem::take(&mut self.flow.choices);
        let follow = |tracer: &mut Self| {
            let outer_reads = std::mem::replace(&mut tracer.pipeline_reads, tracer.reads.len());
            let mut failed = tracer.scope.unreached();
            let mut input = None;
            for stage in earlier {
                let (failed_now, output) =
                    tracer.collect(|tracer| tracer.ps_stage(stage, input.as_ref(), &stage.span))?;
                failed = tracer.joined(failed, failed_now)?;
                input = Some(output);
            }
            // What comes out is the doing of the whole pipeline.
            let failed_now =
                tracer.ps_stage(last, input.as_ref(), &(pipeline[0].span.start..last.span.end))?;
            tracer.pipeline_reads = outer_reads;
            tracer.joined(failed, failed_now)
        };
        let failed = follow(self)?;
        if pipeline.iter().any(|stage| matches!(stage.work, Work::Command(_))) {
            let collected = self.session.collected.take();
            self.for_each_choice(&before, self.flow.choices, follow)?;
            self.session.collected = collected;
        }
        self.flow.choices = outer_choices;
        Ok(failed)
    }

    /// Follows one part of a pipeline with its redirections. Messages quote the text at `span` for it.
    fn ps_stage(&mut self, stage: &Stage, input: Option<&Object>, span: &syntax::Span) -> Traced<Scope> {
        let outer = std::mem::replace(&mut self.span, span.clone());
        let work = |tracer: &mut Self| match &stage.work {
            Work::Command(command) => tracer.ps_command(command, input),
            Work::Expression(expression) => {
                // To bash, a string that stands alone is a command's name.
                tracer.session.has_own_words |= matches!(expression, Expression::Quoted(parts) if parts.iter().any(|it| matches!(it, syntax::Part::Literal(_))));
                let value = tracer.evaluate(expression)?;
                // `$i++` prints nothing.
                if !matches!(expression, Expression::Unary(sign, _) if sign == "++" || sign == "--") {
                    tracer.emit(value)?;
                }
                Ok(tracer.scope.unreached())
            }
        };
        let is_redirected = stage.redirects.iter().any(|it| it.takes_output);
        let (failed, output) = if is_redirected { self.collect(work)? } else { (work(self)?, Object::Null) };
        for redirect in &stage.redirects {
            let file =
                redirect.file.as_ref().map(|file| self.evaluate(file)).transpose()?.unwrap_or_default();
            if file != Object::Null {
                let written = if redirect.takes_output { output.lines() } else { Value::unknown() };
                self.redirect_to(&file.value(), redirect.appends, &written)?;
            }
        }
        self.span = outer;
        Ok(failed)
    }

    /// Follows a test, and gives the scope in which it does not hold.
    pub(super) fn ps_condition(&mut self, condition: &Statement) -> Traced<Scope> {
        if let Some(expression) = condition.expression() {
            return self.deeper(|tracer| tracer.ps_test(expression));
        }
        let value = self.value_of(condition)?;
        Ok(self.branch_on(&value))
    }

    fn branch_on(&mut self, value: &Object) -> Scope {
        match value {
            Object::Test(words) => self.run_test(&**words, Brackets::Single),
            other => self.outcome(other.truth()),
        }
    }

    fn ps_test(&mut self, test: &Expression) -> Traced<Scope> {
        match test {
            Expression::Group(inner) => self.ps_condition(inner),
            Expression::Unary(sign, inner) if sign == "-not" || sign == "!" => {
                let not_taken = self.deeper(|tracer| tracer.ps_test(inner))?;
                Ok(std::mem::replace(&mut self.scope, not_taken))
            }
            Expression::Operation(first, rest) => self.ps_logic(first, rest),
            _ => self.ps_comparison(test, &[]),
        }
    }

    /// Follows comparisons with `-and` and `-or` between them, which bind less tightly than all other operators.
    fn ps_logic(&mut self, first: &Expression, rest: &[(String, Expression)]) -> Traced<Scope> {
        let connector = |operator: &str| match operator {
            "-and" => Some(syntax::Connector::And),
            "-or" => Some(syntax::Connector::Or),
            _ => None,
        };
        let (comparison, logic) =
            rest.split_at(rest.iter().position(|(it, _)| connector(it).is_some()).unwrap_or(rest.len()));
        let mut failed = if comparison.is_empty() {
            self.deeper(|tracer| tracer.ps_test(first))?
        } else {
            self.ps_comparison(first, comparison)?
        };
        for (operator, operand) in logic {
            failed = self.connected(connector(operator), failed, |tracer| {
                tracer.deeper(|tracer| tracer.ps_test(operand))
            })?;
            if connector(operator).is_none() {
                self.join(failed)?;
                failed = self.scope.clone();
            }
        }
        Ok(failed)
    }

    /// Follows one comparison. If it is on a file that a search has found, each branch keeps only its own files.
    fn ps_comparison(&mut self, subject: &Expression, rest: &[(String, Expression)]) -> Traced<Scope> {
        let (value, operand) = self.deciding(|tracer| tracer.operation(subject, rest))?;
        let not_taken = self.branch_on(&value);
        let on_variable = match (subject, rest) {
            // `$keep -contains $_.Name` is `$_.Name -in $keep`.
            (Expression::Variable(list), [(operator, name)]) if operator.ends_with("contains") => {
                test_on_variable(name, Some(&operator.replace("contains", "in")), &self.ps_variable(list))
            }
            (_, [] | [_]) => {
                test_on_variable(subject, rest.first().map(|(operator, _)| operator.as_str()), &operand)
            }
            _ => None,
        };
        let Some((name, test)) = on_variable else { return Ok(not_taken) };
        let Some(files) =
            self.scope.variables.get(&key(name)).and_then(|it| it.object.clone()).filter(|it| !it.is_plain())
        else {
            return Ok(not_taken);
        };
        self.ps_assign(name, narrowed(&files, &test))?;
        let taken = std::mem::replace(&mut self.scope, not_taken);
        self.ps_assign(name, narrowed(&files, &Filter::Not(Box::new(test))))?;
        Ok(std::mem::replace(&mut self.scope, taken))
    }

    /// Follows something once for each item, with a variable set to it. An item that stands for many may give any
    /// number of rounds.
    pub(super) fn for_each_item(
        &mut self,
        variable: &str,
        items: &[Object],
        round: impl Fn(&mut Self) -> Traced,
    ) -> Traced {
        let outer = self.flow.rounds;
        let all = [Object::List(items.into())];
        let items = if items.len() * outer.max(1) > MAX_ROUNDS { &all } else { items };
        self.flow.rounds = items.len() * outer.max(1);
        for item in items {
            let one =
                if let Object::Lines(lines) = item { Object::Text(lines.clone()) } else { item.clone() };
            if !item.is_many() {
                self.ps_assign(variable, one)?;
                round(self)?;
                continue;
            }
            self.ps_assign(variable, one.clone())?;
            let without_rounds = self.scope.clone();
            self.repeat(|tracer| {
                round(tracer)?;
                tracer.ps_assign(variable, one.clone())
            })?;
            self.join(without_rounds)?;
        }
        self.flow.rounds = outer;
        Ok(())
    }

    fn ps_round(&mut self, body: &[Statement]) -> Traced {
        self.collect_jumps(|jump| jump == Jump::Continue(1), |tracer| tracer.ps_statements(body))
    }

    fn ps_loop(&mut self, whole: &Loop) -> Traced {
        self.ps_branch(whole.start.as_slice())?;
        let test = |tracer: &mut Self| {
            let Some(condition) = &whole.condition else { return Ok(()) };
            let mut ended = tracer.ps_condition(condition)?;
            if whole.until {
                std::mem::swap(&mut tracer.scope, &mut ended);
            }
            tracer.flow.jumps.push((Jump::Break(1), ended));
            Ok(())
        };
        self.whole_loop(|tracer| {
            tracer.repeat(|tracer| {
                if !whole.tests_last {
                    test(tracer)?;
                }
                tracer.ps_round(&whole.body)?;
                tracer.ps_branch(whole.step.as_slice())?;
                if whole.tests_last { test(tracer) } else { Ok(()) }
            })
        })
    }

    /// Any of the arms may run, each with the subject in `$_`.
    fn ps_switch(
        &mut self,
        subject: &Statement,
        reads_file: bool,
        arms: &[(Expression, Vec<Statement>)],
    ) -> Traced {
        let mut subject = self.value_of(subject)?;
        if reads_file {
            subject = Object::Text(self.as_shell(|run| run.output = run.read(&subject.value()))?);
            self.ps_assign("matches", Object::made_from([&subject]))?;
        }
        self.with_item(&subject, |tracer| {
            tracer.whole_loop(|tracer| {
                for (pattern, body) in arms {
                    let pattern = tracer.evaluate(pattern)?;
                    tracer.collect(|tracer| tracer.run_blocks_in(&pattern, &subject))?;
                    let not_taken = tracer.scope.clone();
                    tracer.ps_round(body)?;
                    tracer.join(not_taken)?;
                }
                Ok(())
            })
        })
    }

    /// Follows something with `$_` set, and gives the variable its old value afterwards.
    pub(super) fn with_item<T>(
        &mut self,
        item: &Object,
        follow: impl FnOnce(&mut Self) -> Traced<T>,
    ) -> Traced<T> {
        let outer = Rc::clone(&self.scope.variables);
        self.ps_assign("_", item.clone())?;
        let followed = follow(self)?;
        self.restore(&outer, [&key("_")])?;
        Ok(followed)
    }

    /// A `catch` may start from before the body, from after it, or from any error in it.
    fn ps_try(&mut self, body: &[Statement], catches: &[Vec<Statement>], finally: &[Statement]) -> Traced {
        let mut interrupted = self.scope.clone();
        let earlier = self.session.thrown.len();
        self.ps_branch(body)?;
        for scope in self
            .session
            .thrown
            .split_off(earlier.min(self.session.thrown.len()))
            .into_iter()
            .chain([self.scope.clone()])
        {
            interrupted = self.joined(interrupted, scope)?;
        }
        for catch in catches {
            let otherwise = std::mem::replace(&mut self.scope, interrupted.clone());
            self.with_item(&Object::unknown(), |tracer| tracer.ps_branch(catch))?;
            self.join(otherwise)?;
        }
        if finally.is_empty() {
            return Ok(());
        }
        let goes_on = self.scope.is_reached;
        self.join(interrupted)?;
        self.ps_branch(finally)?;
        self.scope.is_reached &= goes_on;
        Ok(())
    }

    /// Ends the code with an error, in the scope that is given.
    pub(super) fn throw(&mut self, scope: Scope) {
        const KEPT: usize = 64;
        self.session.thrown.extend((scope.is_reached && self.session.thrown.len() < KEPT).then_some(scope));
    }

    fn ps_jump(&mut self, jump: syntax::Jump, value: Option<&Statement>) -> Traced {
        match jump {
            syntax::Jump::Break | syntax::Jump::Continue if self.flow.loops == 0 => self.jump(Jump::Return),
            // With a label, the jump may leave any of the loops.
            syntax::Jump::Break | syntax::Jump::Continue if value.is_some() => {}
            syntax::Jump::Break => self.jump(Jump::Break(1)),
            syntax::Jump::Continue => self.jump(Jump::Continue(1)),
            _ => {
                value.map_or(Ok(()), |value| self.ps_branch(std::slice::from_ref(value)))?;
                match jump {
                    syntax::Jump::Return => self.jump(Jump::Return),
                    syntax::Jump::Throw => self.throw(self.scope.clone()),
                    _ => {}
                }
                self.scope.is_reached = false;
            }
        }
        Ok(())
    }
}

/// The variable and the test in a comparison such as `$_.Name -like '*.log'` or `$file.Name.EndsWith('.log')`.
fn test_on_variable<'e>(
    subject: &'e Expression,
    operator: Option<&str>,
    operand: &Object,
) -> Option<(&'e str, Filter)> {
    let Expression::Access(owner, accesses) = subject else { return None };
    let (Expression::Variable(variable), [Access::Property(property), further @ ..]) =
        (&**owner, accesses.as_slice())
    else {
        return None;
    };
    let property = property.literal()?.to_lowercase();
    let test = match (further, operator) {
        ([], None) => name_test(&property, "eq", &Object::Bool(true)).filter(|_| property == "psiscontainer"),
        ([], Some(operator)) => name_test(&property, operator, operand),
        ([Access::Method(name, arguments)], None) => name_test(
            &property,
            &name.literal()?.to_lowercase(),
            &Object::text(arguments.first()?.literal()?),
        ),
        _ => None,
    };
    Some((variable, test.unwrap_or(Filter::Maybe)))
}
