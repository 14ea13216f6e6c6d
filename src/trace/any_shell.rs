//! A command on Windows whose host does not say which shell runs it. It is followed as bash and as PowerShell.

use super::{Readings, Trace, Tracer, follow};
use crate::programs::Hosts;
use crate::shell::{Error, powershell};
use crate::vocabulary::{Call, Effect, HOLE, Hazard};
use crate::workspace::Workspace;

/// Like `follow`, with a reading as PowerShell if the command parses as that.
pub fn follow_in_any_shell(
    call: &Call,
    workspace: &Workspace,
    host_variables: &[(&str, String)],
    hosts: Hosts,
) -> Readings {
    let mut readings = follow(call, workspace, host_variables, hosts);
    let Some(command) = call.action.command().filter(|it| powershell::parse(it).is_ok()) else {
        return readings;
    };
    let mut tracer = Tracer::new(workspace, host_variables, hosts);
    tracer.session.may_be_bash = true;
    let error = tracer.powershell(&command.replace(HOLE, " ")).err();
    let mut in_powershell = Trace { steps: tracer.steps, overlay: tracer.overlay, error };

    let is_no_bash = matches!(readings.in_bash.error, Some(Error::Syntax { .. }));
    let session = tracer.session;
    if is_no_bash || (session.has_own_words && !session.has_bash_words) {
        keep_what_is_known(&mut readings.in_bash);
        readings.in_zsh = None;
    } else if session.has_bash_words && !session.has_own_words {
        keep_what_is_known(&mut in_powershell);
    }
    Readings { in_powershell: Some(in_powershell), ..readings }
}

/// For the reading in a shell that the command was not written for. What it is sure to do there still counts. That
/// bash cannot run `$files = Get-ChildItem` is no reason to stop the call.
fn keep_what_is_known(trace: &mut Trace) {
    trace.error.take_if(|error| matches!(error, Error::Syntax { .. }));
    for step in &mut trace.steps {
        let has_hole = step.words.iter().any(|word| word.contains(HOLE));
        step.effects.retain(|effect| match effect {
            Effect::Unknown | Effect::Hazard(Hazard::RunUnseen | Hazard::ForeignShell, _) => false,
            Effect::Read(_) | Effect::Show(_) | Effect::Send(_) => true,
            _ => effect.changed().map_or(!has_hole, |target| target.is_known()),
        });
    }
}
