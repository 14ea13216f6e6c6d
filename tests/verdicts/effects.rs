//! What `check` says that a command would do. An effect must be true, whichever verdict it leads to.

use crate::sandbox::Sandbox;

/// Each command, and all that it would do in order, with paths from the project.
const TABLE: &str = "
    sed -i s/a/b/ f                  => read f; edit f
    sed -i.bak s/a/b/ f              => read f; write f.bak; read f; copy f to f.bak; edit f
    sed s/a/b/ f >> g                => read f; add to g
    mv f g                           => write g; read f; move f to g
    mv -n f g                        => write g unless it exists; read f; move f to g
    cp -n f g                        => write g unless it exists; read f; copy f to g
    wget -nc https://example.com/f   => write f unless it exists; show a download
    sort f > f                       => read f; empty f before it is read; write f
    sort -o f f                      => read f; write f
    git show HEAD:f > f              => read f; write f
    dd if=f of=f                     => read f; empty f before it is read; write f
    cp -s f g                        => link g to f
    ln -s f g && echo 1 > g          => link g to f; write g; write f
    cp --parents src/app.py docs     => write docs/src/app.py; read src/app.py; copy src/app.py to docs/src/app.py
    rsync -R src/app.py docs         => write docs/src/app.py; read src/app.py; copy src/app.py to docs/src/app.py
    rsync -R src/./app.py docs       => write docs/app.py; read src/app.py; copy src/app.py to docs/app.py
    git commit -m x f                => let others read a text; stage files in .; commit in .
    chmod -x f                       => change who may use f
    git archive HEAD | tar x         => create .; overwrite files in .
    git stash drop 2                 => drop stash 2 in .
    git stash clear                  => drop any or all of the stashes in .
    git restore ':!docs'             => have effects that are not known; reset files in .
    git checkout --theirs src/app.py => have effects that are not known; check out a branch or a file in .
    git checkout --forc feature      => have effects that are not known; reset files in .; check out a branch or a file in .
    git.exe reset --hard             => unstage files in .; reset files in .
    git ls-remote                    => ask another machine
    gh pr checkout 12 -f             => reset files in .; change the checked-out files in .
    yq -i -P . f                     => read f; edit f
    kubectl --request-timeout 30s delete namespace shop => destroy hosted resources, and any data in them
    sqlite3 :memory: 'DROP TABLE t'  => have effects that are not known; drop the table t
";

#[test]
fn effects_say_what_would_happen() {
    let sandbox = Sandbox::with_work();
    let project = sandbox.project.to_str().unwrap();
    let mut wrong = Vec::new();
    for (command, wanted) in TABLE.trim().lines().map(|line| line.split_once(" => ").unwrap()) {
        let report = sandbox.run(&["check", "--json", command.trim()]).json();
        let steps = report["commands"].as_array().unwrap();
        let effects = steps.iter().flat_map(|step| step["effects"].as_array().unwrap());
        let got = Vec::from_iter(effects.map(|effect| effect.as_str().unwrap())).join("; ");
        let got = got.replace(&format!("{project}/"), "").replace(project, ".");
        wrong.extend((got != wanted).then(|| format!("{command} => {got}")));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
