//! The names that tools give their folders and files, and the names of what no tool makes again.

use std::path::Path;

use super::databases::{is_database, start_of};
use super::names::{may_be_secret, name};
use crate::plumbing::Names;

/// Tools fill these folders, and make all that is in them again.
const TOOL_FOLDERS: Names = Names(
    "node_modules __pycache__ .tox .nox .eggs *.egg-info .*_cache .*-cache .cache .hypothesis \
    .next .open-next .nuxt .svelte-kit .astro .angular .turbo .nx .swc .vite .expo .docusaurus .react-router .tanstack \
    .gradle .kotlin .cxx .metals .bloop .dart_tool .terraform .aws-sam .stack-work .pixi .direnv .nyc_output \
    .ipynb_checkpoints bower_components site-packages Pods DerivedData CMakeFiles htmlcov elm-stuff _opam autom4te.cache",
);
/// A folder that has one of these in it is a tool's too, whatever its name.
const TOOL_MARKERS: [&str; 2] = ["CACHEDIR.TAG", "conda-meta"];

/// Only the parts of a Python environment are a tool's. Beginners keep their own code beside them.
const ENVIRONMENTS: Names = Names(".venv venv");
const ENVIRONMENT_PARTS: Names = Names("bin lib lib64 include share etc man Scripts Lib Include");

/// Builds write into these folders, unless git tracks files in them.
pub const BUILD_FOLDERS: Names = Names(
    "dist build _build .build target .output _site coverage cmake-build-* zig-out storybook-static \
    playwright-report test-results TestResults allure-results",
);
/// What git ignores in these folders is mostly generated.
pub const GENERATED_FOLDERS: Names = Names(
    "dist-* build-* bin obj cache caches vendor deps generated __generated__ staticfiles framework cypress \
    .yarn .pnpm-store .vercel .netlify .serverless cdk.out",
);
/// The same, but only where git ignores the folder as a whole. A tracked `public` may hold an ignored photo.
pub const WHOLLY_GENERATED_FOLDERS: Names = Names("esm cjs pkg gen public site");

/// People and local servers keep data in these folders, among what is of no value.
pub const SCRATCH_FOLDERS: Names = Names("*.tmp .temp *.bak *.orig");
/// The same, where git ignores them.
pub const IGNORED_SCRATCH_FOLDERS: Names = Names("tmp temp out log logs .wrangler");
/// These hold work even inside a folder of output, as `public/uploads` does.
pub const DATA_FOLDERS: Names = Names("uploads upload backups checkpoints");

/// A tool makes these files again.
pub const BUILT_FILES: Names = Names(
    ".DS_Store Thumbs.db .eslintcache .coverage .coverage.* coverage.out coverage.xml coverage.json coverage.html \
    coverage-final.json lcov.info *.lcov *.pyc *.pyo *.tsbuildinfo *.o *.a *.so *.dylib *.class *.beam *.gcda *.gcno \
    *.profraw *.hprof *.aux *.pid *.js.map *.mjs.map *.ts.map *.css.map pyvenv.cfg CACHEDIR.TAG",
);
pub const LOCK_FILES: Names = Names("*.lock *-lock.json *-lock.yaml *.lockb go.sum");
/// Programs leave these behind, though a person may keep an `experiments.log` by hand.
const LEFTOVERS: Names = Names("*.log *.log.* *.tmp *.swp *.swo *.rej *.prof *.snap.new nohup.out");
/// Tools and people both use these endings: `main.obj` and `ship.obj`, `app.py.bak` and `customers.bak`.
pub const SHARED_ENDINGS: Names = Names("*.obj *.bak *.orig *~ *.out *.map *.test");
/// These are generated where git ignores them, or in a folder of output.
pub const GENERATED_FILES: Names = Names(
    "*.generated.* *.gen.* *.pb.go *_pb2*.py* *.d *.d.ts *.d.mts *.exe *.dll *.pdb *.ilk *.pch *.gch *.lib *.rlib \
    *.rmeta *.node *.jar *.war *.aar *.dex *.whl *.nupkg *.wasm *.asar *.pak *.dmg *.AppImage *.deb *.rpm *.msi \
    *.apk *.aab *.ipa icudtl.dat .gitignore",
);
/// Where git ignores these they are usually generated, but `config.local.js` and `backup.tgz` are not.
pub const OFTEN_GENERATED_FILES: Names = Names("*.js *.css *.tgz");
/// A build for the web or for a registry puts these into its folder.
pub const BUNDLES: Names = Names("*.js *.mjs *.cjs *.css *.html *.map README* LICENSE* CHANGELOG*");
/// The large files that builds make, other than programs and bundles.
pub const LARGE_BUILT_FILES: Names = Names(
    "*.zip *.tar *.tgz *.gz *.xz *.bz2 *.zst *.br *.7z *.bin *.img *.iso *.hex *.elf *.pack *.data stats.json",
);

pub const SOURCE_CODE: Names =
    Names("*.ts *.tsx *.jsx *.vue *.svelte *.rs *.go *.py *.rb *.php *.java *.kt *.swift *.cs");
pub const NOTES: Names = Names("*.sh *.bash *.sql *.md *.org *.tex *.docx *.ipynb *.patch *.diff");
/// Models, data sets and recordings, which builds do not make.
const DATA: Names = Names(
    "*.pt *.pth *.ckpt *.safetensors *.gguf *.onnx *.h5 *.hdf5 *.keras *model*.bin *weights*.bin *.pkl *.pickle \
    *.joblib *.npy *.npz *.mat *.csv *.tsv *.jsonl *.parquet *.arrow *.feather *.xlsx *.dump *.sql.gz *.psd *.blend \
    *.wav *.mp4 *.mov",
);

pub fn is_data(file: &Path) -> bool {
    DATA.has(&name(file)) || is_database(file)
}

/// LevelDB and Kafka keep their newest records in files such as `000003.log`, and `sensor.log.csv` is data.
pub fn is_leftover(file: &Path) -> bool {
    let is_numbered = |stem: &str| stem.starts_with('0') && stem.bytes().all(|byte| byte.is_ascii_digit());
    LEFTOVERS.has(&name(file))
        && !name(file).strip_suffix(".log").is_some_and(is_numbered)
        && !is_data(file)
        && !may_be_secret(file)
}

/// Whether a file is a compiled program or its core dump, which often has no telling name.
pub fn is_program(file: &Path) -> bool {
    const MAGIC: [&[u8]; 3] = [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"];
    let may_be_one = file.extension().is_none() || Names("*.out *.test *.so.* core.*").has(&name(file));
    may_be_one && MAGIC.contains(&start_of(file, 4).as_slice())
}

/// Whether a compiler has made `app.js` from the `app.ts` beside it, or `site.css` from `site.scss`.
pub fn has_source_beside_it(file: &Path) -> bool {
    const SOURCES: [(&str, &str); 4] =
        [(".d.ts", "ts tsx"), (".js", "ts tsx coffee"), (".css", "scss sass less"), (".obj", "c cc cpp")];
    SOURCES.iter().any(|(made, sources)| {
        let exists =
            |stem: &str| Names(sources).each().any(|it| file.with_file_name(format!("{stem}.{it}")).exists());
        name(file).strip_suffix(made).is_some_and(exists)
    })
}

/// Whether a folder is a Python environment. `has` says whether the folder has an entry of some name.
pub fn is_environment(folder: &Path, has: &dyn Fn(&str) -> bool) -> bool {
    (ENVIRONMENTS.has(&name(folder)) && !has("conda-meta")) || has("pyvenv.cfg")
}

/// Whether a tool makes all that is in a folder again.
pub fn is_tool_folder(folder: &Path) -> bool {
    is_tool_folder_with(folder, &|name| folder.join(name).exists())
}

pub fn is_tool_folder_with(folder: &Path, has: &dyn Fn(&str) -> bool) -> bool {
    let is_in_environment = |parent: &Path| is_environment(parent, &|name| parent.join(name).exists());
    TOOL_FOLDERS.has(&name(folder))
        || (ENVIRONMENT_PARTS.has(&name(folder)) && folder.parent().is_some_and(is_in_environment))
        || (TOOL_MARKERS.into_iter().any(has) && !is_environment(folder, has))
}

pub fn has_tool_folder_name(path: &Path) -> bool {
    TOOL_FOLDERS.has(&name(path)) || ENVIRONMENTS.has(&name(path))
}

/// Whether any folder on a path is named like a tool's, such as `node_modules`.
pub fn in_cache(path: &Path) -> bool {
    path.iter().any(|part| has_tool_folder_name(part.as_ref()))
}

/// Whether the last name of a path is one that tools give their output.
pub fn is_output(path: &Path) -> bool {
    is_throwaway(path) || SHARED_ENDINGS.has(&name(path))
}

/// The same, but for the endings that people use too, such as `.bak`.
pub fn is_throwaway(path: &Path) -> bool {
    [BUILT_FILES, LOCK_FILES, BUILD_FOLDERS].iter().any(|names| names.has(&name(path)))
        || has_tool_folder_name(path)
        || is_leftover(path)
}

pub fn is_lock_file(path: &Path) -> bool {
    LOCK_FILES.has(&name(path))
}
