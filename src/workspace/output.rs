//! Tells work from the output of tools, for a file that git does not track.
//!
//! A name may spare a question, but never a copy: `src/coverage/policy.ts` and `ship.obj` are somebody's work.
//! Only what git ignores, and a tool is known to make again, is left out altogether.

use std::path::Path;

use super::databases::{is_database, start_of};
use super::names::{may_be_secret, name};
use super::state::Concern;
use crate::plumbing::Names;

/// Tools fill these folders, and make all that is in them again.
const TOOL_FOLDERS: Names = Names(
    "node_modules __pycache__ .venv venv .tox .nox .eggs *.egg-info .*_cache .*-cache .cache .hypothesis \
    .next .open-next .nuxt .svelte-kit .astro .angular .turbo .nx .swc .vite .expo .docusaurus .react-router .tanstack \
    .gradle .kotlin .cxx .metals .bloop .dart_tool .terraform .aws-sam .stack-work .pixi .direnv .nyc_output \
    .ipynb_checkpoints bower_components site-packages Pods DerivedData CMakeFiles htmlcov elm-stuff _opam autom4te.cache",
);
/// A folder that has one of these files is a tool's too, whatever its name.
const TOOL_MARKERS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

/// Builds write into these folders, unless git tracks files in them.
const BUILD_FOLDERS: Names = Names(
    "dist build _build .build target .output _site coverage cmake-build-* zig-out storybook-static \
    playwright-report test-results TestResults allure-results",
);

/// What git ignores in these folders is mostly generated.
const GENERATED_FOLDERS: Names = Names(
    "dist-* build-* bin obj cache caches vendor deps generated __generated__ staticfiles framework cypress \
    .yarn .pnpm-store .vercel .netlify .serverless cdk.out",
);
/// The same, but only where git ignores the folder as a whole. A tracked `public` may hold ignored uploads.
const WHOLLY_GENERATED_FOLDERS: Names = Names("esm cjs pkg gen public site");

/// People and local servers keep data in these folders, among what is of no value.
const SCRATCH_FOLDERS: Names = Names("*.tmp .temp *.bak *.orig");
/// The same, where git ignores them.
const IGNORED_SCRATCH_FOLDERS: Names = Names("tmp temp out log logs .wrangler");

/// A tool makes these files again.
const BUILT_FILES: Names = Names(
    ".DS_Store Thumbs.db .eslintcache .coverage .coverage.* coverage.out coverage.xml coverage.json coverage.html \
    *.lcov *.pyc *.pyo *.tsbuildinfo *.o *.a *.so *.dylib *.class *.beam *.gcda *.gcno *.profraw *.aux *.pid \
    *.js.map *.mjs.map *.ts.map *.css.map",
);
const LOCK_FILES: Names = Names("*.lock *-lock.json *-lock.yaml *.lockb go.sum");
/// Programs leave these behind, though a person may keep an `experiments.log` by hand.
const LEFTOVERS: Names = Names("*.log *.log.* *.tmp *.swp *.swo *.rej *.prof *.test *.snap.new nohup.out");
/// Tools and people both use these endings: `main.obj` and `ship.obj`, `app.py.bak` and `customers.bak`.
const SHARED_ENDINGS: Names = Names("*.obj *.bak *.orig *~ *.out *.map");
/// These are generated where git ignores them, or in a folder of output.
const GENERATED_FILES: Names = Names(
    "*.generated.* *.gen.* *.pb.go *_pb2*.py* *.d *.d.ts *.d.mts *.exe *.dll *.pdb *.rlib *.node *.jar *.war *.whl \
    *.wasm *.asar *.pak *.dmg *.AppImage *.deb *.rpm *.msi *.apk *.aab *.ipa icudtl.dat",
);
/// Where git ignores these they are usually generated, but `config.local.js` and `backup.tgz` are not.
const OFTEN_GENERATED_FILES: Names = Names("*.js *.css *.tgz");
/// A build puts these into its folder.
const BUNDLES: Names =
    Names("*.js *.mjs *.cjs *.css *.html *.map *.obj *.out *.zip *.tgz *.tar.gz README* LICENSE* CHANGELOG*");

const SOURCE_CODE: Names =
    Names("*.ts *.tsx *.jsx *.vue *.svelte *.rs *.go *.py *.rb *.php *.java *.kt *.swift *.cs");
const NOTES: Names = Names("*.sh *.bash *.sql *.md *.org *.tex *.docx *.ipynb *.patch *.diff");
/// Models, data sets and recordings, which builds do not make.
const DATA: Names = Names(
    "*.pt *.pth *.ckpt *.safetensors *.gguf *.onnx *.h5 *.hdf5 *.keras *.pkl *.pickle *.joblib *.npy *.npz *.mat \
    *.csv *.tsv *.jsonl *.parquet *.arrow *.feather *.xlsx *.dump *.psd *.blend *.wav *.mp4 *.mov",
);

/// Deep in a build's folder, a data file smaller than this is taken for a resource that the build has copied.
const SMALL: u64 = 1 << 20;
/// In a scratch folder, a file as large as this is taken for data, whatever its name.
const LARGE: u64 = 10 << 20;

/// How git sees a file that it does not track.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tracking {
    Untracked,
    Ignored,
    OutsideGit,
}

/// What the names of the folders above a file say about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FolderKind {
    Ordinary,
    Scratch,
    Generated,
    Build,
    Tool,
}

/// Where a file lies.
#[derive(Clone, Copy, Debug)]
pub struct Surroundings {
    pub tracking: Tracking,
    pub kind: FolderKind,
    /// The file lies right in the folder of that kind, where people leave files of their own.
    is_at_top: bool,
}

impl Surroundings {
    pub fn ordinary(tracking: Tracking) -> Self {
        Self { tracking, kind: FolderKind::Ordinary, is_at_top: true }
    }

    /// The surroundings of what is in a folder that lies here.
    pub fn inside(self, folder: &Path) -> Self {
        let is_ignored = self.tracking == Tracking::Ignored;
        let name = &*name(folder);
        let kind = match self.kind {
            FolderKind::Tool => FolderKind::Tool,
            _ if is_tool_folder(folder) => FolderKind::Tool,
            FolderKind::Scratch if name.starts_with("cache") => FolderKind::Build,
            FolderKind::Ordinary if BUILD_FOLDERS.has(name) => FolderKind::Build,
            FolderKind::Ordinary if SCRATCH_FOLDERS.has(name) => FolderKind::Scratch,
            FolderKind::Ordinary if is_ignored && IGNORED_SCRATCH_FOLDERS.has(name) => FolderKind::Scratch,
            FolderKind::Ordinary if is_ignored && GENERATED_FOLDERS.has(name) => FolderKind::Generated,
            kind => kind,
        };
        Self { kind, is_at_top: kind != self.kind, ..self }
    }

    /// The same for a folder that git lists as a whole.
    pub fn inside_listed(self, folder: &Path) -> Self {
        let inside = self.inside(folder);
        let may_be_output = inside.kind == FolderKind::Ordinary && self.tracking == Tracking::Ignored;
        let kind = match &*name(folder) {
            // A stock `.gitignore` for Python also takes in a hand-written `src/lib`.
            "lib" if may_be_output => FolderKind::Scratch,
            name if may_be_output && WHOLLY_GENERATED_FOLDERS.has(name) => FolderKind::Generated,
            _ => inside.kind,
        };
        Self { kind, ..inside.at_top() }
    }

    pub fn at_top(self) -> Self {
        Self { is_at_top: true, ..self }
    }

    /// Whether nothing here is work, unless it is in a checkout of its own.
    pub fn is_left_out(self) -> bool {
        self.kind == FolderKind::Tool && self.tracking == Tracking::Ignored
    }

    /// How much the loss of a file that lies here would matter. Nothing if it is left out altogether.
    pub fn concern(self, file: &Path) -> Option<Concern> {
        match self.kind {
            _ if self.is_left_out() => None,
            FolderKind::Ordinary => self.in_ordinary_folder(file),
            _ => Some(self.among_output(file)),
        }
    }

    fn in_ordinary_folder(self, file: &Path) -> Option<Concern> {
        let (name, is_ignored) = (&*name(file), self.tracking == Tracking::Ignored);
        if BUILT_FILES.has(name) || is_program(file) || (is_ignored && has_source_beside_it(file)) {
            return (!is_ignored).then_some(Concern::Output);
        }
        Some(if LOCK_FILES.has(name) || (is_ignored && GENERATED_FILES.has(name)) {
            Concern::Output
        } else if is_leftover(file) {
            if self.tracking == Tracking::Untracked { Concern::Routine } else { Concern::Output }
        } else if SHARED_ENDINGS.has(name) || (is_ignored && OFTEN_GENERATED_FILES.has(name)) {
            Concern::Routine
        } else {
            Concern::Serious
        })
    }

    fn among_output(self, file: &Path) -> Concern {
        let (name, is_scratch) = (&*name(file), self.kind == FolderKind::Scratch);
        let is_in_sight = self.is_at_top || is_scratch;
        if (is_in_sight && is_database(file)) || (self.is_at_top && may_be_secret(file)) {
            // A build may well copy `.env` or a database into its folder.
            let may_be_a_copy = matches!(self.kind, FolderKind::Build | FolderKind::Tool);
            return if may_be_a_copy { Concern::Routine } else { Concern::Serious };
        }
        if self.is_built(file) || is_leftover(file) || (self.kind == FolderKind::Tool && !self.is_at_top) {
            return Concern::Output;
        }
        let is_untracked = self.tracking == Tracking::Untracked && self.kind != FolderKind::Tool;
        if is_untracked && self.kind == FolderKind::Build && self.is_at_top && SOURCE_CODE.has(name) {
            return Concern::Serious;
        }
        let is_outside_git = self.tracking == Tracking::OutsideGit;
        let is_written_by_hand = SOURCE_CODE.has(name) || NOTES.has(name);
        let is_work = is_untracked
            || (is_outside_git && is_scratch)
            || (is_written_by_hand && (is_in_sight || is_outside_git))
            || (is_data(file) && (is_in_sight || size(file) >= SMALL))
            || (is_scratch && size(file) >= LARGE);
        if is_work && !is_program(file) { Concern::Routine } else { Concern::Output }
    }

    fn is_built(self, file: &Path) -> bool {
        [BUILT_FILES, LOCK_FILES, GENERATED_FILES].iter().any(|names| names.has(&name(file)))
            || (self.kind != FolderKind::Scratch && BUNDLES.has(&name(file)))
    }

    /// Whether a file that is probably output is still worth a copy before a call that does not name it.
    pub fn is_worth_a_spare_copy(self, file: &Path) -> bool {
        match (self.tracking, self.kind) {
            (Tracking::Untracked, _) => true,
            (_, FolderKind::Ordinary) => !BUILT_FILES.has(&name(file)) && !is_program(file),
            _ => {
                (self.is_at_top || self.kind == FolderKind::Scratch || is_data(file))
                    && !self.is_built(file)
                    && size(file) < SMALL
            }
        }
    }
}

fn size(file: &Path) -> u64 {
    file.symlink_metadata().map_or(0, |it| it.len())
}

fn is_data(file: &Path) -> bool {
    DATA.has(&name(file)) || is_database(file)
}

/// LevelDB and Kafka keep their newest records in files such as `000003.log`, and `.env.test` is a secret.
fn is_leftover(file: &Path) -> bool {
    let is_numbered = |stem: &str| stem.starts_with('0') && stem.bytes().all(|byte| byte.is_ascii_digit());
    LEFTOVERS.has(&name(file))
        && !name(file).strip_suffix(".log").is_some_and(is_numbered)
        && !may_be_secret(file)
}

/// Whether a file is a compiled program, which often has no telling name.
fn is_program(file: &Path) -> bool {
    const MAGIC: [&[u8]; 3] = [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"];
    file.extension().is_none_or(|it| it == "out" || it == "test")
        && MAGIC.contains(&start_of(file, 4).as_slice())
}

/// Whether a compiler has made `app.js` from the `app.ts` beside it, or `site.css` from `site.scss`.
fn has_source_beside_it(file: &Path) -> bool {
    const SOURCES: [(&str, &str); 4] =
        [(".d.ts", "ts tsx"), (".js", "ts tsx coffee"), (".css", "scss sass less"), (".obj", "c cc cpp")];
    SOURCES.iter().any(|(made, sources)| {
        let exists =
            |stem: &str| Names(sources).each().any(|it| file.with_file_name(format!("{stem}.{it}")).exists());
        name(file).strip_suffix(made).is_some_and(exists)
    })
}

pub fn is_tool_folder(folder: &Path) -> bool {
    has_tool_folder_name(folder) || TOOL_MARKERS.iter().any(|marker| folder.join(marker).exists())
}

pub fn has_tool_folder_name(path: &Path) -> bool {
    TOOL_FOLDERS.has(&name(path))
}

/// Whether any folder on a path is named like a tool's, such as `node_modules`.
pub fn in_cache(path: &Path) -> bool {
    path.iter().any(|part| has_tool_folder_name(part.as_ref()))
}

/// Whether the last name of a path is one that tools give their output.
pub fn is_output(path: &Path) -> bool {
    [BUILT_FILES, LOCK_FILES, SHARED_ENDINGS, TOOL_FOLDERS, BUILD_FOLDERS]
        .iter()
        .any(|it| it.has(&name(path)))
        || is_leftover(path)
}

pub fn is_lock_file(path: &Path) -> bool {
    LOCK_FILES.has(&name(path))
}
