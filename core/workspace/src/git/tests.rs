//! Checks the reader against repositories that the git program makes.

use std::fs;
use std::path::Path;

use pillion_protocol::places::Places;

use super::*;
use crate::Workspace;

struct Repository {
    folder: tempfile::TempDir,
    environment: Environment,
}

impl Repository {
    /// None when this git is too old for the options.
    fn new(options: &str) -> Option<Repository> {
        let folder = tempfile::tempdir().unwrap();
        let variables = [("PATH", std::env::var("PATH").unwrap()), ("HOME", folder.path().display().to_string())];
        let repository = Repository { folder, environment: variables.into_iter().collect() };
        repository.write("a.txt", "one\n");
        repository.write("sub/b.txt", "two\n");
        repository.write("sub/deep/c.txt", "three\n");
        repository.try_git(&format!("init --initial-branch=main {options}")).then_some(repository)
    }

    fn top(&self) -> PathBuf {
        self.folder.path().join("repository")
    }

    fn write(&self, path: &str, text: &str) {
        let file = self.top().join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    fn try_git(&self, line: &str) -> bool {
        let mut command = crate::process::command("git", &self.environment, &self.top()).unwrap();
        command.args(["-c", "user.name=T", "-c", "user.email=t@example.com"]).args(line.split_whitespace());
        command.output().unwrap().status.success()
    }

    fn git(&self, lines: &[&str]) {
        lines.iter().for_each(|line| assert!(self.try_git(line), "git {line}"));
    }

    fn open(&self, root: impl AsRef<Path>) -> Opened {
        let state = tempfile::tempdir_in(self.folder.path()).unwrap().keep();
        let places = Places { root: self.top().join(root), shared_state: state.clone(), state };
        let workspace = Workspace::open(places, Arc::new(crate::ledger::NoLedger)).unwrap();
        workspace.sync();
        Opened(
            Git::open(&workspace.root, &Arc::default(), &self.environment, &Cancellation::default()).unwrap(),
            workspace,
        )
    }
}

struct Opened(Git, Arc<Workspace>);

impl std::ops::Deref for Opened {
    type Target = Git;

    fn deref(&self) -> &Git {
        &self.0
    }
}

fn differences(git: &Opened) -> String {
    git.1.sync();
    let found = git.differences(&git.1, git.head().unwrap()).unwrap();
    found.iter().map(|found| format!("{:?} {}", found.kind, found.path)).collect::<Vec<_>>().join(", ")
}

fn path(path: &str) -> WorkPath {
    WorkPath::new(path).unwrap()
}

#[test]
fn every_format_of_repository_reads_alike() {
    for options in ["", "--object-format=sha256", "--ref-format=reftable"] {
        let Some(repository) = Repository::new(options) else { continue };
        let git = repository.open("sub");
        assert_eq!(git.head().unwrap(), None);
        assert_eq!(differences(&git), "Added b.txt, Added deep/c.txt");
        repository.git(&["add .", "commit -m one", "branch side", "commit --allow-empty -m two"]);
        assert_eq!(differences(&git), "");
        assert_eq!(git.default_branch().unwrap(), None);
        repository.git(&["update-ref refs/remotes/origin/main side"]);
        repository.git(&["symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main"]);
        assert_eq!(git.default_branch().unwrap().as_deref(), Some("origin/main"));

        let (head, side) = (git.head().unwrap().unwrap(), git.resolve("origin/main").unwrap());
        assert_eq!((git.merge_base(head, side).unwrap(), git.resolve("HEAD~1").unwrap()), (Some(side), side));
        assert_eq!(git.blob(git.files(head).unwrap()["deep/c.txt"].id).unwrap(), b"three\n");
        assert_eq!(git.files(head).unwrap().len(), 2);
        for wrong in ["nothing", "--output=x", "HEAD..side", "^HEAD", ""] {
            assert_eq!(git.try_resolve(wrong).unwrap(), None, "{wrong}");
        }

        repository.write("a.txt", "outside the root\n");
        repository.write("sub/b.txt", "TWO\n");
        repository.write("sub/new.txt", "");
        fs::remove_file(repository.top().join("sub/deep/c.txt")).unwrap();
        assert_eq!(differences(&git), "Modified b.txt, Deleted deep/c.txt, Added new.txt", "{options}");
    }
}

#[test]
fn line_endings_differ_only_where_git_keeps_them() {
    let repository = Repository::new("").unwrap();
    repository.git(&["add .", "commit -m one"]);
    repository.write("a.txt", "one\r\n");
    repository.write("sub/b.txt", "two\r\nmore\r\n");
    let git = repository.open("");
    assert_eq!(differences(&git), "Modified a.txt, Modified sub/b.txt");
    repository.git(&["config core.autocrlf true"]);
    let git = repository.open("");
    assert_eq!(differences(&git), "Modified sub/b.txt");
    let found = git.differences(&git.1, git.head().unwrap()).unwrap();
    assert_eq!(git.old_text(&found[0]).unwrap().unwrap().as_str(), "two\r\n");
}

#[test]
fn only_a_file_that_git_stores_unconverted_has_an_identical_blob() {
    let repository = Repository::new("").unwrap();
    repository.write("a.txt", "one\r\n");
    for file in ["a.txt", "sub/b.txt"] {
        let file = fs::File::options().write(true).open(repository.top().join(file)).unwrap();
        file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1000)).unwrap();
    }
    repository.git(&["config core.autocrlf true", "add ."]);
    let git = repository.open("");
    let identical = |name: &str| {
        git.1.sync();
        git.identical_blob(&git.index().unwrap(), &path(name), &git.1.files.stamp(&path(name)).unwrap())
    };
    assert_eq!(identical("a.txt"), None);
    assert_eq!(git.blob(identical("sub/b.txt").unwrap()).unwrap(), b"two\n");
    repository.write("sub/b.txt", "owt\n");
    assert_eq!(identical("sub/b.txt"), None);
}

#[test]
fn sparse_ignored_and_nested_files_are_not_deleted_or_added() {
    let repository = Repository::new("").unwrap();
    repository.write(".gitignore", "a.txt\n");
    repository.write("inner/d.txt", "four\n");
    repository.git(&["-C inner init", "-C inner add .", "-C inner commit -m inner", "add --force .", "commit -m one"]);
    repository.git(&["sparse-checkout set --sparse-index --skip-checks inner", "worktree add ../linked"]);
    assert_eq!(differences(&repository.open("../linked")), "");
    let git = repository.open("");
    assert_eq!(differences(&git), "");
    repository.write("a.txt", "tracked, though ignored\n");
    repository.write("inner/d.txt", "changed\n");
    assert_eq!(differences(&git), "Modified a.txt, Modified inner");
}

#[test]
fn reading_runs_nothing_that_the_repository_names_and_leaves_the_index_alone() {
    let repository = Repository::new("--object-format=sha256").unwrap();
    repository.write(".gitattributes", "* filter=mark\n");
    repository.git(&["add .", "commit -m one"]);
    let settings = fs::read_to_string(repository.top().join(".git/config")).unwrap();
    let named = "[core]\nfsmonitor = touch ran\n[filter \"mark\"]\nclean = touch ran\nsmudge = touch ran\n";
    repository.write(".git/config", &(settings + named));
    repository.write("a.txt", "changed\n");
    let index = fs::read(repository.top().join(".git/index")).unwrap();
    assert_eq!(differences(&repository.open("")), "Modified a.txt");
    assert!(!repository.top().join("ran").exists());
    assert_eq!(fs::read(repository.top().join(".git/index")).unwrap(), index);
}
