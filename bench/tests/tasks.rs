//! The benchmark works on a copy, and counts the tokens only of tasks that both sides really do.

use insta::assert_snapshot;
use serde_json::Value;

const SHOP: &str = "def total_price(prices):
    return sum(prices) * 2

def describe(prices):
    return str(total_price(prices))
";

struct Project(tempfile::TempDir);

#[derive(Debug)]
struct Run {
    code: i32,
    stdout: String,
}

impl Project {
    fn write(&self, path: &str, text: &str) {
        let file = self.0.path().join(path);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, text).unwrap();
    }

    fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.0.path().join(path)).unwrap()
    }

    fn output(&self, program: &str, arguments: &[&str]) -> Run {
        let mut command = std::process::Command::new(program);
        let output = command.args(arguments).current_dir(&self.0).env("PILLION_SERVERS", "0").output().unwrap();
        Run { code: output.status.code().unwrap(), stdout: String::from_utf8(output.stdout).unwrap() }
    }

    fn run(&self, arguments: &[&str]) -> Run {
        self.output(env!("CARGO_BIN_EXE_pillion-bench"), arguments)
    }

    fn git(&self, arguments: &[&str]) -> String {
        self.output("git", &[&["-c", "user.name=test", "-c", "user.email=test@example.com"], arguments].concat()).stdout
    }
}

fn shop() -> Project {
    let project = Project(tempfile::tempdir().unwrap());
    project.write(".gitignore", "tasks.toml\ninstalled/\n");
    project.write("shop.py", SHOP);
    [&["init"][..], &["add", "."], &["commit", "--message", "Open the shop"]]
        .iter()
        .for_each(|it| drop(project.git(it)));
    project
}

fn bench(project: &Project, tasks: &str, flags: &[&str]) -> Run {
    project.write("tasks.toml", tasks);
    project.run(&[&["--tasks", "tasks.toml"], flags].concat())
}

#[test]
fn tasks_run_on_a_copy_and_both_sides_are_counted_alike() {
    let project = shop();
    project.write("installed/rate.txt", "3");
    let tasks = r##"
        version = 1
        installed = ["installed"]
        environment = { MARK = "kept" }

        [[task]]
        name = "read"
        ask = "What does total_price do?"
        facts = ["shop.py", "sum(prices) * 2"]
        shell = ["git grep -A1 'def total_price'"]
        pillion = ['find {"query":"total_price"}']

        [[task]]
        name = "undo"
        ask = "Empty a line of shop.py, and undo that."
        setup = 'echo "# $MARK" >> shop.py'
        verify = 'grep -q kept shop.py && grep -q sum shop.py && test -f installed/rate.txt'
        shell = ["cp shop.py old && echo > shop.py", "mv old shop.py"]
        pillion = [
          'apply {"edits":[{"path":"shop.py","startLine":2,"newText":"    pass"}]}',
          'revert {"checkpointId":"<<edited (r\d+)>>"}',
        ]
    "##;
    let before = project.read("shop.py");
    let run = bench(&project, &format!("\u{FEFF}{}", tasks.replace('\n', "\r\n")), &["--json"]);
    assert_eq!(run.code, 0, "{run:?}");
    assert_eq!(project.read("shop.py"), before);

    let data: Value = serde_json::from_str(&run.stdout).unwrap();
    let shell = &data["tasks"][0]["shell"];
    assert_eq!(shell["calls"][0]["request"], r#"bash{"command":"git grep -A1 'def total_price'"}"#);
    let count = |text: &Value| tiktoken_rs::o200k_base_singleton().encode_ordinary(text.as_str().unwrap()).len();
    for side in [shell, &data["tasks"][0]["pillion"]] {
        assert_eq!(side["tokens"], count(&side["calls"][0]["request"]) + count(&side["calls"][0]["reply"]));
    }
    let value = |row: usize| data["rows"][row]["value"].as_f64().unwrap();
    assert_eq!([value(0) + value(1), 3.0], [value(2), value(3)]);
}

#[test]
fn a_side_that_lacks_a_fact_knows_too_much_or_leaves_the_work_undone_is_not_counted() {
    let tasks = r#"
        version = 1

        [[task]]
        name = "lacking"
        ask = "What does total_price do?"
        facts = ["sum(prices)"]
        shell = ["git grep -A1 'def total_price'"]
        pillion = ['find {"query":"total_price","maxLines":0}']

        [[task]]
        name = "knowing"
        ask = "What doubles the prices?"
        facts = ["sum(prices)"]
        shell = ["head -2 shop.py"]
        pillion = ['find {"query":"total_price"}']

        [[task]]
        name = "undone"
        ask = "Delete shop.py."
        verify = "test ! -e shop.py"
        shell = ["rm shop.py"]
        pillion = ['apply {"edits":[{"op":"delete_file","path":"shop.py"}],"dryRun":true}']
    "#;
    let run = bench(&shop(), tasks, &[]);
    assert_eq!(run.code, 1, "{run:?}");
    let lines: Vec<&str> = run.stdout.lines().filter(|line| !line.starts_with('|')).collect();
    assert_snapshot!(lines.join("\n"), @r"
    0 of 3 scripted tasks done by both sides; o200k tokens
    not counted: lacking: Pillion did not show `sum(prices)`
    not counted: knowing: Pillion uses `total_price` before anything gave it
    not counted: knowing: the shell uses `shop.py` before anything gave it
    not counted: undone: Pillion did not pass `verify`
    ");
}

#[test]
fn a_faulty_file_of_tasks_is_refused_with_its_cause() {
    let project = shop();
    let task = "[[task]]\nname = 'a'\nask = 'b'\nshell = ['true']\npillion = ['changes']\n";
    for (tasks, cause) in [
        (format!("version = 2\n{task}"), "reads version 1, not 2"),
        (format!("version = 1\n{task}"), "`a` needs steps in `shell` and `pillion`, and `facts` or `verify`"),
        (format!("version = 1\n{task}fact = ['c']"), "unknown field `fact`"),
        (format!("version = 1\ncommit = 'abc1234'\n{task}facts = ['c']"), "has no commit abc1234"),
        (format!("version = 1\ninstalled = ['vendor']\n{task}facts = ['c']"), "has no vendor"),
    ] {
        let run = bench(&project, &tasks, &[]);
        assert!(run.code == 1 && run.stdout.contains(cause), "{cause}: {run:?}");
    }
}

#[test]
fn any_repository_gets_tasks_from_its_own_functions() {
    let run = shop().run(&["--only", "tokens"]);
    for kind in ["locate and read", "list callers", "understand a file"] {
        assert!(run.stdout.contains(&format!("Tokens to {kind} (1 of 1 tasks)")), "{run:?}");
    }
}

#[test]
fn the_speed_groups_give_their_rows_and_leave_the_repository_alone() {
    let project = shop();
    let run = project.run(&["--only", "start,changes", "--json"]);
    let reply: Value = serde_json::from_str(&run.stdout).expect(&run.stdout);
    assert_eq!(reply["unmeasured"], serde_json::json!([]));
    assert!(
        ["handshake", "Checkpoint after", "changes analysed"].iter().all(|row| reply["rows"].to_string().contains(row))
    );
    assert_eq!(project.git(&["status", "--porcelain", "--ignored"]), "");
}
