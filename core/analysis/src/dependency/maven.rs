//! JVM libraries, from Maven and Gradle builds and the source jars in their caches.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use pillion_workspace::manifest::{entries_of, text_of, toml_of};
use pillion_workspace::{Digest, Error, Result, WorkPath};
use regex::Regex;

use super::search::{Candidate, Search, existing_under};

const MAX_UNPACKED_BYTES: u64 = 512 << 20;
const MAX_UNPACKED_FILES: usize = 100_000;

/// `group:artifact`, and its version unless something that is not read here, such as a BOM, decides that.
type Coordinate = (String, Option<String>);

pub(super) fn find(search: &mut Search<'_>) {
    let mut coordinates = in_poms(&search.manifests(&["pom.xml"]));
    coordinates.extend(search.manifests(&["libs.versions.toml"]).iter().flat_map(|file| in_catalog(file)));
    coordinates.extend(search.manifests(&["build.gradle", "build.gradle.kts"]).iter().flat_map(|file| in_script(file)));
    // A lock file has what Gradle resolved, which can be newer than what the build asks for.
    let locked: Vec<_> = search.manifests(&["gradle.lockfile"]).iter().flat_map(|file| in_script(file)).collect();
    coordinates.retain(|(name, _)| !locked.iter().any(|(other, _)| other == name));
    coordinates.extend(locked);

    for (name, version) in &coordinates {
        let Some((group, artifact)) = name.split_once(':') else { continue };
        let is_pinned_elsewhere = version.is_none() && coordinates.iter().any(|it| it.0 == *name && it.1.is_some());
        let Some(fit) = search.fit(name, &[artifact]).filter(|_| !is_pinned_elsewhere) else { continue };
        let jars = source_jars(search, group, artifact);
        let versions = match version {
            Some(version) => vec![version.clone()],
            None if jars.is_empty() => vec!["any".to_owned()],
            None => jars.keys().cloned().collect(),
        };
        let caveat =
            version.is_none().then(|| "the build does not name its version; this one is in the cache".to_owned());
        for version in versions {
            let (name, source, caveat) = (name.clone(), jars.get(&version).cloned(), caveat.clone());
            let remedy = "Run `mvn dependency:sources`, or have an IDE download the Gradle build's sources.";
            search.offer(fit, Candidate { name, version, source, caveat, remedy, is_direct: true, only: Vec::new() });
        }
    }
}

/// Unpacks a jar under `cache`, once for each content, and gives the folder.
pub(super) fn unpack(jar: &Path, cache: &Path) -> Result<PathBuf> {
    let failed = |cause| Error::io(format_args!("unpack {}", jar.display()), cause);
    let cache = cache.join("dependencies");
    let folder = cache.join(Digest::of(&fs::read(jar).map_err(failed)?).to_string());
    if !folder.is_dir() {
        fs::create_dir_all(&cache).map_err(failed)?;
        let partial = tempfile::tempdir_in(&cache).map_err(failed)?;
        extract(jar, partial.path()).map_err(failed)?;
        // Another daemon may have finished first.
        fs::rename(partial.path(), &folder)
            .or_else(|cause| if folder.is_dir() { Ok(()) } else { Err(failed(cause)) })?;
    }
    Ok(folder)
}

/// Writes regular files only, and none whose name leads out of `folder`.
fn extract(jar: &Path, folder: &Path) -> io::Result<()> {
    let too_large =
        || io::Error::other(format!("it holds over {} MiB or {MAX_UNPACKED_FILES} files", MAX_UNPACKED_BYTES >> 20));
    let mut archive = zip::ZipArchive::new(File::open(jar)?)?;
    if archive.len() > MAX_UNPACKED_FILES {
        return Err(too_large());
    }
    let mut room = MAX_UNPACKED_BYTES;
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        let Some(path) = entry.enclosed_name().filter(|_| entry.is_file()).map(|name| folder.join(name)) else {
            continue;
        };
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        let written = io::copy(&mut entry.take(room + 1), &mut File::create(path)?)?;
        room = room.checked_sub(written).ok_or_else(too_large)?;
    }
    Ok(())
}

/// By version.
fn source_jars(search: &Search<'_>, group: &str, artifact: &str) -> BTreeMap<String, PathBuf> {
    let maven = search.environment().home().and_then(|home| {
        let settings = text_of(&home.join(".m2/settings.xml"));
        let settings = roxmltree::Document::parse(settings.as_str()).ok();
        let moved = settings.as_ref().and_then(|settings| child_text(settings.root_element(), "localRepository"));
        let repository = home.join(moved.unwrap_or(".m2/repository").trim_start_matches("${user.home}/"));
        existing_under(&repository, &format!("{}/{artifact}", group.replace('.', "/")))
    });
    let gradle = search.folder_from("GRADLE_USER_HOME", ".gradle");
    let gradle = gradle
        .and_then(|home| existing_under(&home.join("caches/modules-2/files-2.1"), &format!("{group}/{artifact}")));
    let versions = maven.into_iter().chain(gradle).flat_map(|folder| entries_of(&folder));
    let with_jar = |(version, folder): (String, PathBuf)| {
        // Gradle keeps each file in a folder named by its hash.
        let mut folders = entries_of(&folder).into_iter().map(|(_, inner)| inner).chain([folder.clone()]);
        let jar = folders.find_map(|folder| existing_under(&folder, &format!("{artifact}-{version}-sources.jar")))?;
        Some((version, jar))
    };
    versions.filter_map(with_jar).collect()
}

/// A property is looked up in the POM that uses it, then in the workspace's other POMs from the outermost.
fn in_poms(files: &[PathBuf]) -> Vec<Coordinate> {
    let texts: Vec<_> = files.iter().map(|file| text_of(file)).collect();
    let poms: Vec<_> = texts.iter().filter_map(|text| roxmltree::Document::parse(text.as_str()).ok()).collect();
    let mut coordinates = Vec::new();
    for pom in &poms {
        let property = |name: &str| {
            let mut sections = [pom].into_iter().chain(&poms).flat_map(|pom| pom.root_element().children());
            sections.find_map(|section| child_text(section, name).filter(|_| section.has_tag_name("properties")))
        };
        for dependency in pom.descendants().filter(|node| node.has_tag_name("dependency")) {
            let value = |tag| {
                let text = child_text(dependency, tag)?;
                text.strip_prefix("${").and_then(|name| name.strip_suffix('}')).map_or(Some(text), property)
            };
            if let (Some(group), Some(artifact)) = (value("groupId"), value("artifactId")) {
                coordinates.push((format!("{group}:{artifact}"), value("version").and_then(exact)));
            }
        }
    }
    coordinates
}

fn in_catalog(file: &Path) -> Vec<Coordinate> {
    let catalog = toml_of(file);
    let coordinate = |library: &toml::Value| {
        if let Some(text) = library.as_str() {
            let (name, version) = text.rsplit_once(':').filter(|(name, _)| name.contains(':')).unwrap_or((text, ""));
            return Some((name.to_owned(), exact(version)));
        }
        let text = |key| library.get(key)?.as_str();
        let name =
            text("module").map(str::to_owned).or_else(|| Some(format!("{}:{}", text("group")?, text("name")?)))?;
        let referred = || catalog.get("versions")?.get(library.get("version")?.get("ref")?.as_str()?)?.as_str();
        Some((name, text("version").or_else(referred).and_then(exact)))
    };
    let libraries = catalog.get("libraries").and_then(toml::Value::as_table);
    libraries.into_iter().flat_map(|libraries| libraries.values()).filter_map(coordinate).collect()
}

/// `"group:artifact:version"` in a build script, or the same at the start of a lock file's line.
fn in_script(file: &Path) -> Vec<Coordinate> {
    static COORDINATE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?m)(?:^|["'])([\w.-]+:[\w.-]+)(?::([^"'=:\s]+))?["'=:]"#).expect("the pattern is valid")
    });
    let text = text_of(file);
    let code = text.as_str().lines().filter(|line| !line.trim_start().starts_with("//"));
    let found = code.flat_map(|line| COORDINATE.captures_iter(line));
    found.map(|it| (it[1].to_owned(), it.get(2).and_then(|version| exact(version.as_str())))).collect()
}

/// Not a range, a wildcard or a variable.
fn exact(version: &str) -> Option<String> {
    let is_plain = !version.contains(['$', '[', '(', '+']) && WorkPath::new(version).is_some_and(|it| !it.is_root());
    is_plain.then(|| version.to_owned())
}

fn child_text<'a>(parent: roxmltree::Node<'a, '_>, tag: &str) -> Option<&'a str> {
    parent.children().find(|child| child.has_tag_name(tag))?.text().map(str::trim)
}
