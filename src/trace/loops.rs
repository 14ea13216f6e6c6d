//! Loops, and where `break`, `continue` and `return` land.

use super::scope::{Scope, either};
use super::{Traced, Tracer};
use crate::shell::expand::{self, Shell};
use crate::shell::syntax::{List, Word};
use crate::vocabulary::Value;

/// Nested `for` loops are followed round by round up to this many rounds in all.
const MAX_ROUNDS: usize = 256;
/// By this round, all that a loop keeps changing has become unknown.
const MAX_REPEATS: usize = 8;

/// A jump, with the number of loops that it has yet to leave.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Jump {
    Break(usize),
    Continue(usize),
    Return,
}

impl Tracer<'_> {
    pub(super) fn jump(&mut self, jump: Jump) {
        self.flow.jumps.push((jump, self.scope.clone()));
        self.scope.is_reached = false;
    }

    /// Follows code, and goes on from its end and from each `break`, `continue` or `return` in it that `lands`
    /// here.
    pub(super) fn collect_jumps(
        &mut self,
        lands: fn(Jump) -> bool,
        follow: impl FnOnce(&mut Self) -> Traced<Scope>,
    ) -> Traced {
        let earlier = self.flow.jumps.len();
        let failed = follow(self)?;
        self.join(failed)?;
        let jumps = self.flow.jumps.split_off(earlier);
        self.charge(jumps.len())?;
        for (jump, scope) in jumps {
            if lands(jump) { self.join(scope)? } else { self.flow.jumps.push((jump, scope)) }
        }
        Ok(())
    }

    /// Follows all of a function or a script.
    pub(super) fn body(&mut self, follow: impl FnOnce(&mut Self) -> Traced<Scope>) -> Traced {
        let outer_loops = std::mem::take(&mut self.flow.loops);
        self.collect_jumps(|_| true, follow)?;
        self.flow.loops = outer_loops;
        Ok(())
    }

    fn round(&mut self, body: &List) -> Traced {
        self.collect_jumps(|jump| jump == Jump::Continue(1), |tracer| tracer.list(body))
    }

    pub(super) fn whole_loop(&mut self, follow: impl FnOnce(&mut Self) -> Traced) -> Traced {
        let earlier = self.flow.jumps.len();
        self.flow.loops += 1;
        self.flow.all_loops += 1;
        self.collect_jumps(
            |jump| jump == Jump::Break(1),
            |tracer| follow(tracer).map(|()| tracer.scope.unreached()),
        )?;
        self.flow.loops -= 1;
        self.flow.all_loops -= 1;
        for (jump, _) in self.flow.jumps.iter_mut().skip(earlier) {
            if let Jump::Break(loops) | Jump::Continue(loops) = jump {
                *loops = loops.saturating_sub(1);
            }
        }
        Ok(())
    }

    /// Follows a body that may run any number of times.
    ///
    /// While the body works through known arguments, as with `shift`, every round is followed. After that it is
    /// followed once, and again if that changed the scope or removed files. Further rounds are followed only while
    /// they rule commands out, since a changed variable may yet let those run.
    pub(super) fn repeat(&mut self, round: impl Fn(&mut Self) -> Traced) -> Traced {
        let mut repeats = 0;
        while repeats < MAX_REPEATS {
            let before = self.scope.clone();
            let skipped = self.skipped_count;
            let arguments_left = self.arguments_left();
            let times_relied = self.times_relied_on_disk.get();
            let latest_removal = self.overlay.removals.latest();
            round(self)?;
            if !self.scope.is_reached {
                break;
            }
            if self
                .arguments_left()
                .zip(arguments_left)
                .is_some_and(|(now, arguments_left)| now < arguments_left)
            {
                continue;
            }
            self.join(before.clone())?;
            // The next round may not find the folder that this one went into.
            let is_stale = self.times_relied_on_disk.get() > times_relied
                && self.overlay.removals.latest() > latest_removal;
            let is_settled = self.scope.same_as(&before) && !(is_stale && repeats == 0);
            if is_settled || (repeats > 0 && self.skipped_count == skipped) {
                break;
            }
            repeats += 1;
        }
        Ok(())
    }

    pub(super) fn while_loop(&mut self, condition: &List, until: bool, body: &List) -> Traced {
        self.whole_loop(|tracer| {
            tracer.repeat(|tracer| {
                let mut ended = tracer.condition(condition)?;
                if until {
                    std::mem::swap(&mut tracer.scope, &mut ended);
                }
                tracer.flow.jumps.push((Jump::Break(1), ended));
                tracer.round(body)
            })
        })
    }

    pub(super) fn for_loop(&mut self, names: &[String], words: Option<&[Word]>, body: &List) -> Traced {
        let mut items = match words {
            Some(words) => expand::fields(words, self)?,
            None => self.variable("@"),
        };
        if items.is_empty() && self.frame.is_stored {
            return Ok(());
        }
        let outer = self.flow.rounds;
        if items.is_empty() || items.len() * outer.max(1) > MAX_ROUNDS {
            items = vec![items.into_iter().reduce(|a, b| either(&a, &b)).unwrap_or_else(Value::unknown)];
        }
        self.flow.rounds = items.len() * outer.max(1);
        self.whole_loop(|tracer| {
            items.chunks(names.len().max(1)).try_for_each(|items| {
                let may_be_many = items.iter().any(|item| item.is_glob || !item.is_known());
                let filler = items.last().filter(|_| may_be_many).cloned().unwrap_or_default();
                for (index, name) in names.iter().enumerate() {
                    tracer.assign(name, items.get(index).unwrap_or(&filler).clone())?;
                }
                if !may_be_many {
                    return tracer.round(body);
                }
                let without_rounds = tracer.scope.clone();
                tracer.repeat(|tracer| tracer.round(body))?;
                tracer.join(without_rounds)
            })
        })?;
        self.flow.rounds = outer;
        Ok(())
    }
}
