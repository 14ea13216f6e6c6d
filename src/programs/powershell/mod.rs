//! What PowerShell's own commands do: cmdlets, operators, and the members of .NET. A program that PowerShell starts
//! is looked up in the usual table.

mod binding;
mod dotnet;
mod files;
mod filters;
mod listing;
mod machine;
mod members;
mod object;
mod operators;
mod paths;
mod session;
mod table;

pub use binding::{Argument, Bound};
pub use dotnet::call_static;
pub use listing::{name_test, narrowed};
pub use members::{call_method, index, is_method, property};
pub use object::Object;
pub use operators::{cast, operate};
pub use table::{Cmdlet, Control, Does, Use};

pub const CMDLETS: [&[Cmdlet]; 5] =
    [filters::CMDLETS, session::CMDLETS, listing::CMDLETS, files::CMDLETS, machine::CMDLETS];

/// The cmdlet with this name or alias. The name may follow its module's, as in `Microsoft.PowerShell.Utility\gc`.
pub fn find_cmdlet(name: &str) -> Option<&'static Cmdlet> {
    // `Get-Command` gives a name after a hole.
    let lower = name.trim_start_matches("\0/").to_lowercase();
    let in_module = lower.split_once('\\').filter(|(module, _)| module.starts_with("microsoft.powershell."));
    let name = in_module.map_or(lower.as_str(), |(_, name)| name);
    CMDLETS.into_iter().flatten().find(|cmdlet| cmdlet.names.each().any(|it| it.eq_ignore_ascii_case(name)))
}
