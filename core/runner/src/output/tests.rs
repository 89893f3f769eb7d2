//! Reads what the real programs printed for a small failing project, kept in `samples/`.

use std::fmt::Write;

use super::*;

#[test]
fn samples_give_their_counts_and_failures() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/output/samples")).unwrap();
    let mut samples: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    samples.sort();
    let mut rendered = String::new();
    for sample in samples {
        let text = std::fs::read_to_string(&sample).unwrap();
        let mut findings = read(&text);
        junit::read(&text, &mut findings);
        let counts = findings.counts.map(|counts| (counts.passed, counts.failed, counts.skipped, counts.packages));
        let none = if findings.found_none { " found none" } else { "" };
        writeln!(rendered, "{} {counts:?}{none}", sample.file_stem().unwrap().display()).unwrap();
        for Finding { test, mut places, message } in findings.failures {
            places.dedup();
            let places: Vec<String> =
                places.iter().take(5).map(|place| format!("{}:{}", place.path, place.line)).collect();
            writeln!(
                rendered,
                "  {} at {}\n    {message:?}",
                test.as_ref().map_or("error", |test| &test.name),
                places.join(" ")
            )
            .unwrap();
        }
        let with_crlf = crate::log::plain(text.replace('\n', "\x1b[0m\r\n").as_bytes());
        assert_eq!(read(&with_crlf).failures, read(&text).failures, "{}", sample.display());
    }
    insta::assert_snapshot!(rendered);
}

#[test]
fn output_that_breaks_off_anywhere_is_still_read() {
    for sample in
        [include_str!("samples/node-tap.txt"), include_str!("samples/mocha.txt"), include_str!("samples/go-v.txt")]
    {
        let lines: Vec<&str> = sample.lines().collect();
        let whole = read(sample).failures.len();
        for left_out in 0..lines.len() {
            assert!(read(&lines[..left_out].join("\n")).failures.len() <= whole + 1);
            assert!(read(&lines[left_out..].join("\n")).failures.len() <= whole + 1);
        }
    }
}

#[test]
fn a_file_in_which_no_title_matched_is_no_test_of_nodes() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("test")).unwrap();
    // The second is also the title of a suite.
    ["test/plain.js", "package.json"].iter().for_each(|file| std::fs::write(folder.path().join(file), "").unwrap());
    for sample in [include_str!("samples/node-files-tap.txt"), include_str!("samples/node-files-spec.txt")] {
        for (command, passed) in [("node --test", 2), ("node --test --test-name-pattern=adds", 1)] {
            let mut findings = read(sample);
            findings.correct_counts(command, folder.path(), false);
            assert_eq!(findings.counts.unwrap().passed, passed, "{command}");
        }
    }
}

#[test]
fn another_programs_timing_is_no_summary_of_zero_tests() {
    assert_eq!(read("12 checks completed in 0.5s").counts, None);
}
