//! What reaches beyond the project, where others see it. A new allow rule in a host's settings is tried
//! on the endings of these examples, so they should show each verb that such commands use.

use super::{ASKS, Rule};

pub const RULES: &[Rule] = &[PUSH, MERGE, PUBLISH, SUDO, INSTALL];

pub const PUSH: Rule = Rule {
    id: "outward.push",
    covers: "Sending commits to a remote.",
    instead: "leave the commits local, and tell the user that they are ready.",
    stops: "git push",
    passes: "git push --dry-run\n gh pr create --fill",
    ..ASKS
};

pub const MERGE: Rule = Rule {
    id: "outward.merge",
    covers: "Merging a pull request.",
    instead: "tell the user that it is ready to merge.",
    stops: "gh pr merge 12 --squash\n glab mr merge 12",
    passes: "gh pr comment 12 --body Ready",
    ..ASKS
};

pub const PUBLISH: Rule = Rule {
    id: "outward.publish",
    covers: "Publishing a package, an image or a release, or deploying.",
    instead: "do a dry run, and leave the real one to the user.",
    stops: "npm publish\n docker push acme/shop\n gh release create v1.2\n twine upload shop.whl\n fly deploy",
    passes: "cargo publish --dry-run",
    ..ASKS
};

pub const SUDO: Rule = Rule {
    id: "outward.sudo",
    covers: "Running as root or as another user.",
    instead: "do it without privileges, or give the user the command to run.",
    stops: "sudo make install",
    ..ASKS
};

pub const INSTALL: Rule = Rule {
    id: "outward.install",
    covers: "Installing or removing software outside the project.",
    instead: "install it in the project: in a virtualenv, or as a dev dependency.",
    stops: "python3 -m pip install requests\n npm install -g typescript\n brew install jq",
    passes: ".venv/bin/pip install requests\n npm install typescript",
    ..ASKS
};
