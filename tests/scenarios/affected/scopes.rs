//! Which changes count, and what the reply says of them.

use insta::assert_snapshot;
use serde_json::json;

use super::{committed, names, replace, shallow};
use crate::harness::Project;
use crate::harness::editor::Editor;

const SHOP: &str = "
    //- go.mod
    module shop
    //- rates.json
    {}
    //- shop.go
    package shop

    func rate() int { return 20 }
    func Tax() int { return rate() }
    func Fee() int { return 1 }
    func Spare() int { return 3 }
    //- shop_test.go
    package shop

    func TestTax(t *testing.T) { Tax() }
    func TestFee(t *testing.T) { Fee() }
    //- web/web_test.go
    package web

    import \"shop\"

    func TestPage(t *testing.T) { shop.Tax() }
";

#[test]
fn the_reply_gives_each_chain_on_request() {
    let project = committed(SHOP);
    let ask = |arguments| project.ok("get_affected_tests", arguments);
    assert_snapshot!(ask(json!({ "scope": "shallow" })), @"no changes [approximate · symbol graph · complete]");
    replace(&project, "shop.go", "20", "21");
    replace(&project, "shop.go", "3", "4");
    assert_snapshot!(ask(json!({ "scope": "shallow", "chain": true })), @r"
    2 tests in 2 files affected by 1 changed file [approximate · symbol graph · complete]
    no test is seen to reach: shop.go::Spare
    shop_test.go
      TestTax → shop.go::Tax → shop.go::rate
    web/web_test.go
      TestPage → shop.go::Tax → shop.go::rate
    ");
    let in_web = project.call("get_affected_tests", json!({ "scope": "shallow", "project_path": "web" }));
    assert_eq!(names(&in_web.data), "TestPage");
    let error = project.err("get_affected_tests", json!({ "scope": "shallow", "project_path": "wbe" }));
    assert!(error.contains("wbe is not a folder"), "{error}");
}

#[test]
fn a_build_file_or_resource_is_never_taken_for_no_change() {
    let project = committed(SHOP);
    project.write("go.mod", "module shop\n\ngo 1.22\n");
    project.write("rates.json", "[]\n");
    assert_snapshot!(project.ok("get_affected_tests", json!({ "scope": "shallow" })), @r"
    unknown: 2 of 2 changed files not analysed, and no test selected [approximate · symbol graph · may be incomplete]
    not analysed: go.mod (a build file)
    not analysed: rates.json (a resource, or code in a language without analysis)
    Other tests could notice these. Run more: `run_tests` with scope `all`.
    ");
    assert_eq!(shallow(&project)["unanalyzed"], json!(["go.mod", "rates.json"]));
}

#[test]
fn a_file_that_no_longer_parses_selects_all_its_users_and_is_listed() {
    let project = committed(SHOP);
    replace(&project, "shop.go", "{ return 3 }", "{ return 3 +");
    let selection = shallow(&project);
    assert_eq!(
        (names(&selection).as_str(), &selection["unanalyzed"]),
        ("TestFee, TestTax, TestPage", &json!(["shop.go"]))
    );
}

#[test]
fn deep_counts_everything_since_the_merge_base() {
    let project = committed(SHOP);
    project.git(&["checkout", "--quiet", "-b", "topic"]);
    replace(&project, "shop.go", "return 1", "return 2");
    project.commit("raise the fee");
    project.git(&["checkout", "--quiet", "main"]);
    replace(&project, "shop.go", "20", "21");
    project.commit("raise the rate");
    project.git(&["checkout", "--quiet", "topic"]);

    assert_eq!(names(&shallow(&project)), "");
    let error = project.err("get_affected_tests", json!({ "scope": "deep" }));
    assert!(error.contains("origin/HEAD is not set") && error.contains("base_branch"), "{error}");
    assert_eq!(names(&project.call("get_affected_tests", json!({ "base_branch": "main" })).data), "TestFee");
    project.git(&["update-ref", "refs/remotes/origin/main", "main"]);
    project.git(&["symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main"]);
    assert_eq!(names(&project.call("get_affected_tests", json!({})).data), "TestFee");
    assert!(project.err("get_affected_tests", json!({ "base_branch": "mian" })).contains("mian"));
}

#[test]
fn unsaved_text_counts_and_line_endings_do_not() {
    let project = committed(SHOP);
    project.write("shop_test.go", format!("\u{feff}{}", project.read("shop_test.go").replace('\n', "\r\n")));
    assert_eq!(names(&shallow(&project)), "");
    let editor = Editor::own(&project);
    editor.open("shop.go");
    editor.replace("shop.go", "return 1", "return 2");
    editor.sync();
    assert_eq!(names(&shallow(&project)), "TestFee");
}

#[test]
fn a_folder_without_git_is_told_so() {
    let error = Project::new(SHOP).err("get_affected_tests", json!({ "scope": "shallow" }));
    assert!(error.contains("git repository"), "{error}");
}
