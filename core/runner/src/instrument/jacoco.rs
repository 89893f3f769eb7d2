//! JaCoCo's agent under Maven and Gradle, with a JVM for each test class.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use pillion_analysis::coverage::trace::{Interval, LOADED, TracedTest};
use pillion_analysis::index::Snapshot;
use pillion_os::Environment;
use pillion_syntax::Family;
use pillion_workspace::words::clip;
use pillion_workspace::{Error, Result, Task, process};

use crate::discovery::family_of;
use crate::environment::environment_for;
use crate::step::{Instrument, Step};

const VERSION: &str = "0.8.14";
/// Each as its artifact and classifier.
const JARS: [(&str, &str); 2] = [("org.jacoco.agent", "runtime"), ("org.jacoco.cli", "nodeps")];
const PATIENCE: Duration = Duration::from_secs(600);

const FETCHING_SCRIPT: &str = "rootProject { tasks.register('pillionFetch', Copy) {
    from project.buildscript.configurations.detachedConfiguration(*System.getenv('PILLION_JARS').split(' ').collect { project.dependencies.create(it) }).setTransitive(false)
    into System.getenv('PILLION_FOLDER')
    project.buildscript.repositories.mavenCentral()
} }";
const TRACING_SCRIPT: &str = "allprojects { tasks.withType(Test).configureEach { task ->
    task.forkEvery = 1
    task.outputs.upToDateWhen { false }
    task.outputs.cacheIf { false }
    task.doFirst { task.extensions.findByName('jacoco')?.enabled = false }
    task.jvmArgs System.getenv('PILLION_AGENT')
} }";

/// What a person is asked to agree to.
pub fn missing(task: &Task) -> Option<String> {
    jars(task)
        .iter()
        .any(|jar| !jar.is_file())
        .then(|| format!("JaCoCo {VERSION} (1 MB, through the project's build tool)"))
}

/// With the program and the settings that `step` uses.
pub fn install(task: &Task, step: &Step) -> Result<()> {
    let (folder, failed) =
        (task.workspace.shared_state_folder().join("jacoco"), |cause| Error::io("install JaCoCo", cause));
    fs::create_dir_all(&folder).map_err(failed)?;
    let (mut environment, script) = (environment_for(task, &step.folder)?, folder.join("fetch.gradle"));
    environment.set("PILLION_FOLDER", folder.to_string_lossy());
    environment.set("PILLION_JARS", JARS.map(|(name, kind)| format!("org.jacoco:{name}:{VERSION}:{kind}")).join(" "));
    let copy = |(name, kind)| {
        let (artifact, into) = (
            format!("-Dartifact=org.jacoco:{name}:{VERSION}:jar:{kind}"),
            format!("-DoutputDirectory={}", folder.display()),
        );
        ["-B", "-q", "-N", "dependency:copy", &artifact, &into].map(String::from).to_vec()
    };
    let runs = match step.instrument {
        Some(Instrument::Maven) => JARS.map(copy).to_vec(),
        _ => {
            fs::write(&script, FETCHING_SCRIPT).map_err(failed)?;
            vec![["-q", "-I", &script.to_string_lossy(), "pillionFetch"].map(String::from).to_vec()]
        }
    };
    for arguments in runs {
        run(task, &step.words()[0], &arguments, &environment, &task.workspace.root.join(&step.folder))
            .map_err(|error| Error::unavailable(format!("JaCoCo could not be fetched: {error}")))?;
    }
    Ok(())
}

/// Gives the arguments for the build tool.
pub fn attach(
    task: &Task,
    snapshot: &Snapshot,
    is_maven: bool,
    folder: &Path,
    environment: &mut Environment,
) -> Result<Vec<String>> {
    let packages = snapshot
        .files()
        .filter(|file| family_of(&file.path) == Some(Family::Jvm) && !file.path.as_str().ends_with(".kts"));
    let prefix = |package: &str| Vec::from_iter(package.split('.').take(3)).join(".") + ".*";
    let packages = packages.filter(|file| file.declaration_count() > 0 && file.path.file_name() != "module-info.java");
    let includes =
        std::collections::BTreeSet::from_iter(packages.map(|file| file.package().map_or("*".to_owned(), prefix)));
    let (includes, exec) = (Vec::from_iter(includes).join(":"), folder.join("jacoco.exec"));
    let agent = format!("-javaagent:{}=destfile={},includes={includes}", jars(task)[0].display(), exec.display());
    if is_maven {
        // A pom's own `argLine` would win over one on the command line.
        let options = format!("\"{agent}\" {}", environment.get("JAVA_TOOL_OPTIONS").unwrap_or_default());
        environment.set("JAVA_TOOL_OPTIONS", options);
        return Ok(["-DreuseForks=false", "-Djacoco.skip=true"].map(String::from).into());
    }
    let script = folder.join("trace.gradle");
    fs::write(&script, TRACING_SCRIPT).map_err(|cause| Error::io("write a script for Gradle", cause))?;
    environment.set("PILLION_AGENT", agent);
    Ok(vec!["-I".to_owned(), script.to_string_lossy().into_owned()])
}

/// One trace for each JVM.
pub fn traces(task: &Task, snapshot: &Snapshot, step: &Step, folder: &Path) -> Result<Vec<Vec<Interval>>> {
    let (root, exec, program) = (&task.workspace.root, folder.join("jacoco.exec"), folder.join("Traces.java"));
    if !exec.is_file() {
        return Ok(Vec::new());
    }
    fs::write(&program, include_str!("Traces.java")).map_err(|cause| Error::io("write a reader for JaCoCo", cause))?;
    let modules = task
        .workspace
        .files
        .paths_where(|path| path.file_name() == "pom.xml" || path.file_name().starts_with("build.gradle"));
    let outputs = [
        "target/classes",
        "target/test-classes",
        "build/classes",
        "build/tmp/kotlin-classes",
        "build/intermediates/javac",
    ];
    let classes = modules.iter().flat_map(|manifest| outputs.map(|output| root.join(manifest).with_file_name(output)));
    let files = [jars(task)[1].clone(), program, exec].into_iter().chain(classes.filter(|folder| folder.is_dir()));
    let arguments =
        Vec::from_iter(["-cp".to_owned()].into_iter().chain(files.map(|file| file.to_string_lossy().into_owned())));
    let environment = environment_for(task, &step.folder)?;
    let java = environment.get("JAVA_HOME").map_or("java".to_owned(), |home| format!("{home}/bin/java"));
    let printed = run(task, &java, &arguments, &environment, folder)?;

    let mut sources: BTreeMap<(&str, &str), Vec<String>> = BTreeMap::new();
    for file in snapshot.files().filter(|file| family_of(&file.path) == Some(Family::Jvm)) {
        let path = root.join(&file.path).to_string_lossy().into_owned();
        sources.entry((file.package().unwrap_or_default(), file.path.file_name())).or_default().push(path);
    }
    let session = |classes: &str| {
        let mut interval = Interval::default();
        for mut fields in classes.lines().filter(|line| !line.is_empty()).map(|line| line.split('\t')) {
            let (class, source) =
                (fields.next().unwrap_or_default().replace('/', "."), fields.next().unwrap_or_default());
            let lines = Vec::from_iter(fields.filter_map(|line| line.parse().ok()).chain([LOADED]));
            for path in
                sources.get(&(class.rsplit_once('.').map_or("", |(package, _)| package), source)).into_iter().flatten()
            {
                interval.lines.entry(path.clone()).or_insert_with(Vec::new).extend(&lines);
            }
            interval
                .tests
                .push(TracedTest { place: root.join(&step.folder).to_string_lossy().into_owned(), name: vec![class] });
        }
        vec![interval]
    };
    Ok(printed.split("session\n").map(session).collect())
}

fn jars(task: &Task) -> [PathBuf; 2] {
    JARS.map(|(name, kind)| task.workspace.shared_state_folder().join(format!("jacoco/{name}-{VERSION}-{kind}.jar")))
}

fn run(task: &Task, program: &str, arguments: &[String], environment: &Environment, folder: &Path) -> Result<String> {
    let missing = || Error::unavailable(format!("{program} is not installed, or not on PATH"));
    let mut command = process::command(program, environment, folder).ok_or_else(missing)?;
    command.args(arguments);
    let output = process::run(command, &[], PATIENCE, &task.cancellation)?;
    let [printed, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    match output.status.success() {
        true => Ok(printed),
        false => Err(Error::unavailable(format!("{program} said: {}", clip(format!("{errors}{printed}").trim(), 400)))),
    }
}
