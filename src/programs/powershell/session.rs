//! The cmdlets that change the shell itself, or run code in it.

use super::dotnet::construct;
use super::object::Object;
use super::paths::Item;
use super::table::Control::{
    GetVariable, ImportModule, InvokeCommand, InvokeExpression, PopLocation, PushLocation, SetLocation,
};
use super::table::Does::Controls;
use super::table::{Cmdlet, Use, cmdlet};
use crate::programs::windows::registry;

const ITEM: &str = "LiteralPath|PSPath|LP Filter Include Exclude Credential InputObject PropertyType|Type";

pub const CMDLETS: &[Cmdlet] = &[
    cmdlet("Set-Location sl cd chdir", "a -ea Stop; ri b", "delete a/b")
        .positional("Path")
        .valued("LiteralPath|PSPath|LP StackName")
        .switches("PassThru")
        .does(Controls(SetLocation)),
    cmdlet("Push-Location pushd", "a && ri b", "delete a/b")
        .positional("Path")
        .valued("LiteralPath|PSPath|LP StackName")
        .switches("PassThru")
        .does(Controls(PushLocation)),
    cmdlet("Pop-Location popd", "&& ri a", "delete …/a").valued("StackName").switches("PassThru").does(Controls(PopLocation)),
    cmdlet("Invoke-Expression iex", "'ri a'", "delete a").positional("Command").does(Controls(InvokeExpression)),
    cmdlet("Invoke-Command icm Start-Job sajb Start-ThreadJob Measure-Command", "{ ri $args } -Args a", "delete a")
        .positional("ScriptBlock|Command|Expression")
        .valued(
            "ArgumentList|Args InputObject FilePath Name InitializationScript WorkingDirectory ThrottleLimit Credential \
            ComputerName|Cn Session HostName UserName KeyFilePath VMName ContainerId Port",
        )
        .switches("AsJob NoNewScope UseSSL")
        .does(Controls(InvokeCommand)),
    cmdlet("Import-Module ipmo", "a -Force", "unknown")
        .positional("Name")
        .valued("MinimumVersion|Version MaximumVersion RequiredVersion Prefix Function ArgumentList|Args Scope")
        .switches("Force Global PassThru DisableNameChecking")
        .does(Controls(ImportModule)),
    cmdlet("Get-Variable gv", "HOME -ValueOnly | ri", "delete /home/sekisho-nobody")
        .positional("Name")
        .valued("Include Exclude Scope")
        .switches("ValueOnly")
        .does(Controls(GetVariable)),
    cmdlet("Set-Variable sv set New-Variable nv Remove-Variable rv Clear-Variable clv", "b -Scope 0; ri a$b", "delete a")
        .positional("Name Value")
        .valued("Include Exclude Description Option Visibility Scope")
        .switches("Force PassThru")
        .then(|it| assign(it, "")),
    cmdlet("Set-Alias sal New-Alias nal", "x ri; x a", "delete a")
        .positional("Name Value")
        .valued("Description Option Scope")
        .switches("Force PassThru")
        .then(|it| assign(it, "alias:")),
    cmdlet("Set-Item si Clear-Item cli", "HKCU:/Environment", "unknown")
        .positional("Path Value")
        .valued(ITEM)
        .switches("Force PassThru")
        .then(set_item),
    cmdlet("Set-ItemProperty sp New-ItemProperty", "HKCU:/Environment Path a", "DestroySystem")
        .positional("Path Name|PSProperty Value")
        .valued(ITEM)
        .switches("Force PassThru")
        .then(set_item),
    cmdlet("Remove-ItemProperty rp Clear-ItemProperty clp", "HKCU:/a b", "DestroySystem")
        .positional("Path Name|PSProperty")
        .valued(ITEM)
        .switches("Force")
        .then(|it| {
            for item in it.items() {
                if let Item::RegistryKey(key) = item { registry::delete(it.run, &key) } else { it.run.unknown() }
            }
            Object::Null
        }),
    cmdlet("New-Object", "IO.StreamWriter a", "write a")
        .positional("TypeName ArgumentList|Args")
        .valued("Property ComObject")
        .switches("Strict")
        .then(|it| {
            let made = construct(it.run, &it.bound.word("TypeName"), &it.bound.with_surplus("ArgumentList").items());
            it.bound.get("Property").cloned().unwrap_or(made)
        }),
];

fn assign(it: &mut Use, drive: &str) -> Object {
    let value = it.bound.get("Value").unwrap_or(it.input);
    it.assigned
        .extend(it.bound.values("Name").iter().map(|name| (format!("{drive}{}", name.text), value.clone())));
    Object::Null
}

fn set_item(it: &mut Use) -> Object {
    let value = it.bound.get("Value").unwrap_or(it.input);
    for item in it.items() {
        match item {
            Item::Session { drive, name } => {
                it.assigned.push((format!("{drive}:{}", name.text), value.clone()))
            }
            Item::RegistryKey(key) => registry::write(it.run, &key, &it.bound.word("Name"), &value.value()),
            Item::File(_) | Item::Other => it.run.unknown(),
        }
    }
    Object::Null
}
