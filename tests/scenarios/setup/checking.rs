//! `doctor`, and the shells' completions.

use super::*;

#[test]
fn each_fault_has_its_remedy_and_the_remedy_works() {
    let project = machine(
        "//- a.rb\nSOURCE = 1\n//- Gemfile\n//- .pillion/project.json\n{ \"areas\": [{ \"path\": \".\", \"build\": \"A=1 bazel build\" }] }",
    );
    project.write(
        ".mcp.json",
        r#"{ "mcpServers": { "pillion": { "command": "/gone/pillion", "args": ["mcp"], "env": { "K": "SECRET" } } } }"#,
    );
    project
        .write(".codex/config.toml", "[mcp_servers.pillion]\ncommand = 'pillion'\nargs = ['mcp', '--tools=besides']");
    project.write("GEMINI.md", "");
    let printed = run(&project, "doctor --json", 1);
    assert!(!printed.contains("SECRET") && !printed.contains("SOURCE"));
    let steps = serde_json::from_str::<Value>(&printed).unwrap()["steps"].take();
    let faults = steps.as_array().unwrap().iter().filter(|step| step["status"] != "ok");
    let remedies: Vec<&str> = faults.map(|step| step["remedy"].as_str().unwrap()).collect();
    let inits =
        ["pillion init --client claude", "pillion init --client codex --tools beside", "pillion init --client gemini"];
    assert_eq!(remedies[..5], [&["pillion init", "pillion install --servers ruby-lsp"], &inits[..]].concat());
    assert!(remedies.contains(&"install bazel, or add its folder to PATH"), "{remedies:?}");
    for remedy in inits {
        run(&project, remedy.trim_start_matches("pillion "), 0);
    }
    assert_has(&run(&project, "doctor", 0), "no faults");
    assert_has(&project.read(".mcp.json"), "SECRET");
}

#[test]
fn a_bad_root_state_folder_or_configuration_is_a_finding() {
    let mut project = machine("//- .pillion/project.json\n{\n\"area\": []\n}");
    assert_has(&run(&project, "doctor", 1), "project.json:2");
    assert_has(&run(&project, "doctor -C nowhere", 1), "→ Name an existing folder");
    project.set_env("PILLION_STATE_DIR", project.path(".pillion/project.json"));
    assert_has(&run(&project, "doctor", 1), "→ Set PILLION_STATE_DIR");
    assert_has(&run(&project, "init", 1), "Set PILLION_STATE_DIR");
}

#[test]
fn bash_completes_commands_and_hosts() {
    require!("bash");
    let project = machine_with("", &["pillion", "bash"]);
    let complete = |words: &str, last: usize| {
        let line = format!(
            r#"eval "$(pillion completions bash)"; COMP_WORDS=({words}); COMP_CWORD={last}
            _pillion pillion "${{COMP_WORDS[{last}]}}" "${{COMP_WORDS[{last}-1]}}"; echo "${{COMPREPLY[*]}}""#
        );
        Run::of(project.program("bash").args(["-c", &line]).current_dir(&project.home), "").stdout
    };
    assert_eq!(complete("pillion d", 1), "doctor diagnostics diff delete\n");
    assert_eq!(complete("pillion init --client c", 3), "claude codex cursor\n");
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        assert_has(&run(&project, &format!("completions {shell}"), 0), "doctor");
    }
}

#[test]
fn an_entry_that_its_host_will_not_read_is_named() {
    let project = machine("//- .mcp.json\n{\n// Ours.\n}");
    let codex = in_home(&project, ".codex/config.toml");
    project.write(&codex, "");
    for report in [run(&project, "init", 0), run(&project, "doctor", 0)] {
        assert_has(&report, "line 2: Claude Code reads only strict JSON");
        assert_has(&report, "start Codex here, and trust the project");
    }
    project.write(&codex, format!("[projects.{:?}]\ntrust_level = 'trusted'", project.root));
    assert!(!run(&project, "doctor", 0).contains("trust the project"));
}

#[test]
fn the_remedy_for_hooks_whose_program_is_gone_works() {
    let project = machine("");
    let hooks = r#"{ "hooks": { "UserPromptSubmit": [{ "hooks": [{ "command": "/gone/pillion hook claude" }] }] } }"#;
    let own = in_home(&project, ".claude/settings.json");
    for (file, remedy) in [(".claude/settings.json", "init --client claude"), (&own, "init --client claude --user")] {
        project.write(file, hooks);
        assert_has(&run(&project, "doctor", 1), &format!("→ pillion {remedy}\n"));
        run(&project, &format!("{remedy} --yes"), 0);
        run(&project, "doctor", 0);
    }
}
