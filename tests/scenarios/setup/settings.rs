//! What `init` writes, and what it leaves alone.

use insta::assert_snapshot;
use serde_json::json;

use super::*;

const GOOSE: &str = ".config/goose/config.yaml";

#[test]
fn each_host_gets_its_own_form_of_entry_and_a_repeat_changes_nothing() {
    let project = machine(SHOP);
    let line = format!("init --client {HOSTS} --hooks --yes");
    assert_has(&run(&project, &line, 0), "up to date, ");
    let (command, args) = ("pillion", ["mcp", "--tools", "beside"]);
    let entries = [
        (".mcp.json", "mcpServers", json!({ "type": "stdio", "command": command, "args": args, "alwaysLoad": true })),
        (".gemini/settings.json", "mcpServers", json!({ "command": command, "args": args })),
        (".zed/settings.json", "context_servers", json!({ "command": command, "args": args, "env": {} })),
        (
            ".vscode/mcp.json",
            "servers",
            json!({ "type": "stdio", "command": command, "args": args, "cwd": "${workspaceFolder}" }),
        ),
        (
            "opencode.json",
            "mcp",
            json!({ "type": "local", "command": [command, "mcp", "--tools", "beside"], "enabled": true }),
        ),
        (
            ".cursor/mcp.json",
            "mcpServers",
            json!({ "type": "stdio", "command": command, "args": ["mcp", "--root", "${workspaceFolder}", "--tools", "beside"] }),
        ),
    ];
    for (file, section, entry) in entries {
        assert_eq!(parsed(&project, file)[section], json!({ "pillion": entry }), "{file}");
    }
    let codex = project.read(".codex/config.toml");
    assert_has(
        &codex,
        "[mcp_servers.pillion]\ncommand = \"pillion\"\nargs = [\"mcp\", \"--tools\", \"beside\"]\nenv_vars = [",
    );
    assert_has(&codex, "\"VIRTUAL_ENV\"");
    assert_has(
        &project.read(&in_home(&project, GOOSE)),
        "    cmd: \"pillion\"\n    args: [\"mcp\",\"--tools\",\"beside\"]\n",
    );

    let before = everything(&project);
    assert!(!run(&project, &line, 0).contains("added"));
    assert_eq!(everything(&project), before);
}

#[test]
fn hosts_are_detected_and_one_outside_the_project_is_not_touched_unasked() {
    let project = machine("//- CLAUDE.md\nBe brief.");
    script(&project.home.join("bin/codex"), "");
    project.write(&in_home(&project, GOOSE), "GOOSE_MODE: auto\n");
    let report: Value = serde_json::from_str(&run(&project, "init --json", 0)).unwrap();
    assert_eq!((&report["clients"], &report["steps"][2]["status"]), (&json!(["claude", "codex"]), &json!("skipped")));
    assert_has(&run(&project, "init --client goose", 1), "add --yes");

    let elsewhere = project.home.join("dotfiles/mcp.json");
    project.write(elsewhere.to_str().unwrap(), "{}");
    link(&elsewhere, &project.path(".cursor/mcp.json"));
    assert_has(&run(&project, "init --client cursor", 1), "~/dotfiles/mcp.json: it is outside the project");
    assert_eq!(
        (project.read(".cursor/mcp.json").as_str(), project.read(&in_home(&project, GOOSE)).as_str()),
        ("{}", "GOOSE_MODE: auto\n")
    );
    run(&project, "init --client cursor --yes", 0);
    assert!(
        project.path(".cursor/mcp.json").is_symlink() && fs::read_to_string(elsewhere).unwrap().contains("pillion")
    );
}

const OWN_FILES: [(&str, &str); 3] = [
    (
        ".vscode/mcp.json",
        "// Ours.\n{\n\t\"servers\": {\n\t\t\"z\": { \"url\": \"é\" }, // last\n\t},\n\t/* kept */ \"inputs\": []\n}\n",
    ),
    (
        ".codex/config.toml",
        "# Ours.\nmodel   = 'x' # é\n\n[mcp_servers.z]\ncommand = 'z'\n\n[tui]\nsince = 2020-01-01\n\n# The end.\n",
    ),
    (GOOSE, "# Ours.\nextensions:\n    z: # é\n        args:\n        - a\n\n# Modes.\nGOOSE_MODE: auto\n"),
];

fn own_file(project: &Project, name: &str) -> String {
    if name == GOOSE { in_home(project, name) } else { name.to_owned() }
}

#[test]
fn comments_order_and_indentation_stay() {
    let project = machine("");
    OWN_FILES.iter().for_each(|(name, text)| project.write(&own_file(&project, name), text));
    run(&project, "init --client vscode,codex,goose --yes", 0);
    let texts = OWN_FILES.map(|(name, _)| project.read(&own_file(&project, name)));
    let texts = regex::Regex::new("env_vars = .*\n").unwrap().replace(&texts.join("----\n"), "").into_owned();
    assert_snapshot!(texts.replace('\t', "→   "), @r#"
    // Ours.
    {
    →   "servers": {
    →   →   "z": { "url": "é" }, // last
    →   →   "pillion": {
    →   →   →   "type": "stdio",
    →   →   →   "command": "pillion",
    →   →   →   "args": ["mcp", "--tools", "beside"],
    →   →   →   "cwd": "${workspaceFolder}",
    →   →   },
    →   },
    →   /* kept */ "inputs": []
    }
    ----
    # Ours.
    model   = 'x' # é

    [mcp_servers.z]
    command = 'z'

    [mcp_servers.pillion]
    command = "pillion"
    args = ["mcp", "--tools", "beside"]

    [tui]
    since = 2020-01-01

    # The end.
    ----
    # Ours.
    extensions:
        z: # é
            args:
            - a
        pillion:
          enabled: true
          type: "stdio"
          name: "pillion"
          description: "Language servers, symbols and checkpoints"
          cmd: "pillion"
          args: ["mcp","--tools","beside"]
          timeout: 300

    # Modes.
    GOOSE_MODE: auto
    "#);
}

#[test]
fn a_file_keeps_the_form_that_it_was_saved_in_and_comes_back_to_the_byte() {
    let forms: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    let (project, mut clean) = (machine(""), BTreeMap::new());
    for form in forms {
        OWN_FILES.iter().for_each(|(name, text)| project.write(&own_file(&project, name), form(text)));
        os::set_file_mode(&project.path(OWN_FILES[0].0), 0o640).unwrap();
        let before = everything(&project);
        run(&project, "init --client vscode,codex,goose --yes", 0);
        for (name, _) in OWN_FILES {
            let path = own_file(&project, name);
            let expected = form(clean.entry(name).or_insert_with(|| project.read(&path)));
            assert_eq!(
                fs::read(project.path(&path)).unwrap().escape_ascii().to_string(),
                expected.escape_ascii().to_string()
            );
        }
        run(&project, "remove", 0);
        assert_eq!(everything(&project), before);
    }
}

#[test]
fn sparse_and_unusual_files_take_an_entry() {
    let project = machine("");
    let cases = [
        ["", "", ""],
        ["// Nothing yet", "# Nothing yet", "# Nothing yet"],
        ["{\"servers\":null}", "mcp_servers = { z = { command = 'z' } }", "---\nextensions: {} # none"],
        ["{\"servers\":{\"z\":{}}}", "mcp_servers.z.command = 'z'", "extensions:\nGOOSE_MODE: auto"],
    ];
    for texts in cases {
        OWN_FILES.iter().zip(texts).for_each(|((name, _), text)| project.write(&own_file(&project, name), text));
        let before = everything(&project);
        run(&project, "init --client vscode,codex,goose --yes", 0);
        assert_eq!(run(&project, "doctor", 0).matches("tools beside").count(), 3, "{texts:?}");
        run(&project, "remove", 0);
        assert_eq!(everything(&project), before);
    }
}

#[test]
fn a_file_that_cannot_be_parsed_is_left_and_its_line_named() {
    let project = machine("//- .mcp.json\n{ \"mcpServers\": [] }");
    let broken = ["{\n  \"a\": \"SECRET\"\n  \"b\": 2\n}", "a = 1\nb = SECRET\n", "a: 1\nb: 2\n  c: SECRET\n"];
    OWN_FILES.iter().zip(broken).for_each(|((name, _), text)| project.write(&own_file(&project, name), text));
    let report = run(&project, "init --client claude,vscode,codex,goose,zed --yes", 1);
    for part in [
        ".vscode/mcp.json: line 2",
        "config.toml: line 2",
        "config.yaml: line 3",
        "`mcpServers` in it is not an object",
    ] {
        assert_has(&report, part);
    }
    assert!(!(report + &run(&project, "doctor", 1)).contains("SECRET"));
    assert_eq!(OWN_FILES.map(|(name, _)| project.read(&own_file(&project, name))), broken);
    assert!(project.path(".zed/settings.json").exists());
}

#[test]
fn the_users_own_entry_changes_only_as_far_as_a_flag_says() {
    let project = machine("");
    let own = "[mcp_servers.pillion]\ncommand = 'pillion'\nargs = ['mcp'] # mine\nenv = { TZ = 'UTC' }\n";
    project.write(".codex/config.toml", own);
    assert_has(&run(&project, "init --client codex", 0), "unchanged codex");
    run(&project, "init --client codex --tools all", 0);
    assert_eq!(project.read(".codex/config.toml"), own.replace("['mcp']", r#"["mcp", "--tools", "all"]"#));
    assert_has(&run(&project, "init --tools gerp", 2), "grep");
    run(&project, "remove", 0);
    assert_eq!(project.read(".codex/config.toml"), own);
}

#[test]
fn the_draft_changes_no_command_and_never_replaces_a_file() {
    let project = machine(&format!(
        "{SHOP}\n    //- tax/tax.go\n    package tax\n    //- ui/package.json\n    {{ \"scripts\": {{ \"build\": \"x\" }} }}"
    ));
    let planned =
        || [".", "tax"].map(|target| project.ok("check", json!({ "kind": "build", "target": target, "dryRun": true })));
    let before = everything(&project);
    assert_has(&run(&project, "init --client claude --hooks --dry-run", 0), "planned   claude");
    assert_eq!(everything(&project), before);

    let [_, narrowed] = planned();
    run(&project, "init", 0);
    let areas = parsed(&project, ".pillion/project.json")["areas"].take();
    assert_eq!(
        (&areas[0]["build"], &areas[1]),
        (&json!("go build ./..."), &json!({ "path": "ui", "build": "npm run build" }))
    );
    assert_eq!(planned()[1], narrowed);
    project.write(".pillion/project.json", "{}");
    run(&project, "init", 0);
    assert_eq!(project.read(".pillion/project.json"), "{}");

    let arnos = machine("//- .arno/project.json\n{}");
    run(&arnos, "init", 0);
    assert!(!arnos.path(".pillion").exists());
}

#[test]
fn a_server_among_the_projects_packages_is_allowed_from_init_until_remove() {
    let project = machine("//- a.py\nx = 1\n//- .gitignore\n.venv");
    script(&project.path(".venv/bin/pylsp"), "");
    let capabilities = || project.ok("capabilities", json!({}));
    assert_has(&capabilities(), "`pillion init` allows that");
    run(&project, "init", 0);
    assert_has(&capabilities(), "exact with pylsp");
    run(&project, "checkpoint", 0);
    run(&project, "remove", 0);
    assert_has(&capabilities(), "`pillion init` allows that");
}

#[test]
fn an_entry_in_any_form_of_toml_changes_and_comes_back() {
    let project = machine("");
    let forms = [
        "mcp_servers.pillion.command = 'pillion'\nmark = 'OLD'\nmcp_servers.pillion.args = [\"mcp\"]\n",
        "[mcp_servers]\npillion = { command = 'pillion', args = [\"mcp\"] } # OLD\n",
        "[mcp_servers.pillion]\ncommand = \"pillion\" # OLD\n\n[mcp_servers.pillion.env]\nTZ = 'UTC'\n",
    ];
    for own in forms {
        project.write(".codex/config.toml", own);
        run(&project, "init --client codex --tools all --no-index", 0);
        assert_has(&run(&project, "doctor", 0), "tools all");
        project.write(".codex/config.toml", project.read(".codex/config.toml").replace("OLD", "NEW"));
        run(&project, "remove", 0);
        assert_eq!(project.read(".codex/config.toml"), own.replace("OLD", "NEW"));
    }
}
