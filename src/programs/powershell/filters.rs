//! The cmdlets that pick from their input, reshape it or print it.

use std::rc::Rc;

use super::listing::narrowed;
use super::members::property;
use super::object::Object;
use super::paths::Item;
use super::table::Control::{ForEach, Where};
use super::table::Does::Controls;
use super::table::{Cmdlet, Use, cmdlet};
use crate::plumbing::Names;
use crate::programs::Run;
use crate::programs::readers::some_lines;
use crate::vocabulary::{Effect, Filter, Pick, Source, Target, TextSearch, Value};

const SHOWS: &str = "read a; show what is in a";
const FROM_FILE: &str = "-InputObject (gc a)";

pub const CMDLETS: &[Cmdlet] = &[
    cmdlet("Select-Object select", "-First 1 -InputObject (gc a)", SHOWS)
        .positional("Property")
        .valued("InputObject ExcludeProperty ExpandProperty Last First|f Skip SkipLast Index SkipIndex")
        .switches("Unique CaseInsensitive Wait")
        .then(select),
    cmdlet("ForEach-Object % foreach", "-InputObject a { ri $_ }", "delete a")
        .positional("Process")
        .valued("InputObject Begin End RemainingScripts MemberName ArgumentList|Args Parallel ThrottleLimit TimeoutSeconds")
        .switches("AsJob UseNewRunspace")
        .does(Controls(ForEach)),
    cmdlet("Where-Object ? where", "-InputObject a { ri $_ }", "delete a")
        .positional("Property|FilterScript Value")
        .valued("InputObject")
        .switches(
            "EQ|IEQ CEQ NE|INE CNE GT|IGT CGT LT|ILT CLT GE|IGE CGE LE|ILE CLE Like|ILike CLike NotLike|INotLike CNotLike \
            Match|IMatch CMatch NotMatch|INotMatch CNotMatch Contains|IContains CContains NotContains|INotContains \
            CNotContains In|IIn CIn NotIn|INotIn CNotIn Is IsNot Not",
        )
        .does(Controls(Where)),
    cmdlet("Select-String sls", "x a -Context 1, 2", SHOWS)
        .positional("Pattern Path")
        .valued("LiteralPath|PSPath|LP InputObject Culture Include Exclude Encoding Context")
        .switches("Raw SimpleMatch CaseSensitive Quiet List NoEmphasis NotMatch AllMatches")
        .then(select_string),
    cmdlet("Write-Output echo write", "a b | ri", "delete a; delete b")
        .positional("InputObject")
        .switches("NoEnumerate")
        .then(|it| if it.bound.has("InputObject") { it.bound.with_surplus("InputObject") } else { it.input.clone() }),
    cmdlet(
        "Write-Host Write-Warning Write-Error Write-Verbose Write-Debug Write-Information Write-Progress Out-Host oh \
        Out-Default",
        "(gc a) | Out-Null",
        SHOWS,
    )
    .then(|it| {
        let shown = Value::mixed(it.run.args.iter().chain([&it.input.value()]));
        it.run.effects.extend((!shown.sources.is_empty()).then_some(Effect::Show(shown)));
        Object::Null
    }),
    cmdlet("Out-Null Clear-Host cls clear Start-Sleep sleep Set-StrictMode Stop-Transcript", "1", "nothing")
        .then(|_| Object::Null),
    cmdlet("Sort-Object sort Get-Unique gu", FROM_FILE, SHOWS)
        .positional("Property")
        .valued("InputObject Top Bottom Culture")
        .switches("Stable Descending Unique CaseSensitive AsString")
        .then(|it| it.input.clone()),
    cmdlet("Out-String oss", FROM_FILE, SHOWS)
        .valued("InputObject Width")
        .switches("Stream NoNewline")
        .then(|it| if it.bound.has("Stream") { it.input.clone() } else { Object::Text(it.input.lines()) }),
    cmdlet("Format-Table ft Format-List fl Format-Wide fw Format-Custom Group-Object group", FROM_FILE, SHOWS)
        .positional("Property")
        .valued("InputObject GroupBy Column View")
        .switches("AutoSize Wrap HideTableHeaders Force NoElement")
        .then(|it| Object::Lines(Value::mixed([&with_properties(it).value()]))),
    cmdlet(
        "ConvertFrom-Json ConvertTo-Json ConvertFrom-Csv ConvertTo-Csv ConvertFrom-StringData ConvertTo-Xml \
        ConvertTo-Html ConvertFrom-Markdown Select-Xml Compare-Object compare Join-String Get-Random Add-Member",
        "(gc a)",
        SHOWS,
    )
    .then(|it| Object::Text(Value::mixed(it.run.args.iter().chain([&it.input.value()])))),
    // What these give says nothing of a secret in their input.
    cmdlet("Measure-Object measure Get-Member gm Test-Json Get-FileHash ConvertTo-SecureString", "(gc a)", "read a"),
];

/// The input, with only the properties that `-Property` names.
fn with_properties(it: &Use) -> Object {
    let given = it.bound.with_surplus("Property").items();
    let names: Option<Vec<String>> = given
        .iter()
        .map(|name| name.word().filter(|it| matches!(name, Object::Text(_)) && !it.contains('*')))
        .collect();
    let Some(names) = names.filter(|names| !names.is_empty()) else { return it.input.clone() };
    let pick = |item: &Object| {
        Object::Table(names.iter().map(|name| (name.clone(), property(item, name))).collect())
    };
    Object::from_items(it.input.items().iter().map(pick).collect())
}

fn select(it: &mut Use) -> Object {
    let selected = match it.bound.get("ExpandProperty") {
        Some(name) => property(it.input, &name.value().text.to_lowercase()),
        None => with_properties(it),
    };
    if !it.bound.names().any(|name| Names("First Last Skip* Index").has(name)) {
        return selected;
    }
    if matches!(&selected, Object::List(items) if items.iter().all(|it| matches!(it, Object::Text(text) if text.is_known())))
    {
        return Object::SomeOf(selected.items().into());
    }
    let some = |item: &Object| match item {
        Object::Text(_) | Object::Lines(_) => Object::Lines(some_lines(&item.value())),
        _ => narrowed(item, &Filter::Maybe),
    };
    Object::from_items(selected.items().iter().map(some).collect())
}

/// Searches as grep would. Files that come through the pipeline are searched, and not their names.
fn select_string(it: &mut Use) -> Object {
    let is_on_files = it.has_path() || it.input.items().iter().any(|item| matches!(item, Object::File(_)));
    let mut args: Vec<Value> = Vec::new();
    let options = [("Quiet", "-q"), ("NotMatch", "-v"), ("Context", "-C1")];
    args.extend(
        options.iter().filter(|(name, _)| it.bound.may_be_on(name)).map(|(_, option)| Value::from(*option)),
    );
    args.extend(it.bound.values("Pattern").into_iter().flat_map(|pattern| ["-e".into(), pattern]));
    args.push("--".into());
    if is_on_files {
        args.extend(
            it.items()
                .into_iter()
                .filter_map(|item| if let Item::File(file) = item { Some(file) } else { None }),
        );
    }
    let input = it.input.lines();
    let mut grep = Run::new("grep", &args, &input, it.run.world);
    crate::programs::describe(&mut grep);
    it.run.effects.extend(grep.effects);
    grep.output.sources.retain(|source| !is_on_files || !matches!(source, Source::Names(_)));
    if is_on_files && !it.bound.is_on("Quiet") {
        let found = it.input.value().sources;
        grep.output.add_sources(&Vec::from_iter(found.iter().filter_map(|files| text_search(it, files))));
    }
    Object::Lines(grep.output)
}

/// The search of a tree that `Get-ChildItem -Recurse | Select-String` makes, which reads hidden and ignored files too.
fn text_search(it: &Use, files: &Source) -> Option<Source> {
    let Source::Names(files @ Target { pick: Pick::Found(search), .. }) = files else { return None };
    let patterns = Value::joined(&it.bound.values("Pattern"), "|");
    let pattern = patterns.known().filter(|_| !it.bound.may_be_on("NotMatch"));
    let names = if search.filter.needs_name(&|_| true) { search.names() } else { Vec::new() };
    Some(Source::Search(Rc::new(TextSearch {
        folder: files.picking(Pick::Itself),
        pattern: pattern
            .map(|text| if it.bound.is_on("SimpleMatch") { regex_syntax::escape(text) } else { text.into() }),
        ignores_case: !it.bound.is_on("CaseSensitive"),
        shows_context: it.bound.has("Context"),
        only: names.into_iter().map(Into::into).collect(),
        except: it.bound.values("Exclude").into_iter().map(|name| name.text).collect(),
        reads_hidden: true,
        reads_ignored: true,
    })))
}
