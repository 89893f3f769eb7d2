//! `rename` of what no outline lists, against real servers.

use serde_json::{Value, json};

use super::{assert_refused, clean, run};
use crate::edits::{assert_has, patient};

fn rename(symbol: &str, new: &str) -> Value {
    json!({ "symbol": symbol, "newName": new })
}

#[test]
fn python_follows_keyword_arguments_overrides_fields_and_aliases() {
    require!("pyright-langserver");
    let project = patient(
        "
        //- lib.py
        import os.path as paths

        class Base:
            def __init__(self, width):
                self.size = width

            def wrap(self, text, indent=''):
                joined = indent + text
                return joined + paths.sep
        //- use.py
        from functools import partial
        from lib import Base

        class Bold(Base):
            def wrap(self, text, indent=''):
                return super().wrap(text, indent=indent) * self.size

        Bold(width=1).wrap('a', indent=' ')
        partial(Base(2).wrap, indent='-')
        def test_it(tmp_path): return tmp_path
        ",
    );
    assert_refused(&project, "rename", rename("lib.py:9", "x"), &["declares nothing", "lib.py::joined@9"]);
    assert_refused(&project, "rename", rename("lib.py::joined@8", "text"), &["would capture"]);
    assert_refused(&project, "rename", rename("lib.py::joined@8", "paths"), &["would capture"]);
    assert_refused(&project, "rename", rename("use.py::partial@9", "bind"), &["is a library's"]);
    for (symbol, new) in [
        ("lib.py::indent@8", "prefix"),
        ("lib.py::width", "room"),
        ("lib.py::size@5", "span"),
        ("lib.py::paths", "osp"),
        ("lib.py::joined@9", "all_"),
    ] {
        clean(&project, "rename", rename(symbol, new));
    }
    assert_has(&project.read("lib.py"), &["as osp\n", "self.span = room", "all_ = prefix + text", "all_ + osp.sep"]);
    assert_has(
        &project.read("use.py"),
        &["text, prefix=''", "(text, prefix=prefix) * self.span", "(room=1).wrap('a', prefix=' ')", "prefix='-'"],
    );
    project.write("test_a.py", "def test_it(tmp_path): return tmp_path\n");
    assert_refused(&project, "rename", rename("test_a.py::tmp_path", "folder"), &["by that name"]);
}

#[test]
fn typescript_keeps_a_shorthands_key_and_an_aliass_export() {
    require!("typescript-language-server");
    let project = patient(
        "
        //- tsconfig.json
        {}
        //- a.ts
        export const make = (size: number) => ({ size });
        //- b.ts
        import { make as build } from './a';
        export const all = { build, size: build(1).size };
        ",
    );
    clean(&project, "rename", rename("a.ts::size@1", "width"));
    run(&project, &["rename", "b.ts::build@2", "create"]);
    assert_has(&project.read("a.ts"), &["(width: number) => ({ size: width })"]);
    assert_has(&project.read("b.ts"), &["{ make as create }", "{ build: create, size: create(1).size }"]);
}

#[test]
fn rust_refuses_a_name_that_a_later_let_would_shadow() {
    require!("cargo", "rust-analyzer");
    let project = patient(
        "
        //- Cargo.toml
        [package]
        name = \"shop\"
        edition = \"2021\"
        //- src/lib.rs
        use std::string::String as Text;
        pub fn show(price: u8) -> Text {
            let tax = 1;
            Text::from(format!(\"{price}{}\", price + tax))
        }
        ",
    );
    assert_refused(&project, "rename", rename("src/lib.rs::price@2", "tax"), &["would capture"]);
    clean(&project, "rename", rename("src/lib.rs::price@2", "cost"));
    clean(&project, "rename", rename("src/lib.rs::Text@1", "Words"));
    assert_has(
        &project.read("src/lib.rs"),
        &["as Words;", "(cost: u8) -> Words", "Words::from(format!(\"{cost}{}\", cost + tax))"],
    );
}

#[test]
fn a_rename_names_the_comments_that_keep_the_old_name() {
    require!("go", "gopls");
    let code = "package a\n\n// MaxRate is high.\nconst MaxRate = 1\n\n// It is under MaxRate.\nvar low = MaxRate - 1";
    let project = patient(&format!("//- go.mod\nmodule a\n\ngo 1.21\n//- a.go\n{code}"));
    let reply = project.ok("rename", rename("MaxRate", "TopRate"));
    assert!(reply.contains("\nMaxRate remains in comments or strings: a.go:6\n"), "{reply}");
}

#[test]
fn a_renamed_alias_names_the_places_that_pass_it_on() {
    let project = crate::harness::Project::new(
        "//- a.js\nimport { a as b } from './q.js';\nexport { b };
//- al.py\nfrom collections import OrderedDict as OD\n__all__ = ['OD']\n//- user.py\nfrom al import OD",
    );
    let renamed = |symbol| project.ok("rename", json!({ "symbol": symbol, "newName": "fresh" }));
    assert_has(&renamed("a.js::b@1"), &["may be incomplete", "export { b }"]);
    assert_has(&renamed("al.py::OD@1"), &["may be incomplete", "__all__", "from al import OD"]);
}

#[test]
fn a_class_that_is_handed_on_may_be_given_its_arguments_elsewhere() {
    require!("pyright-langserver");
    let project = patient(
        "
        //- lib.py
        class Signer:
            def __init__(self, method='sha1'):
                self.kind = method

        class Plain:
            def __init__(self, method=None):
                self.kind = method

        class Child(Plain):
            kinds: list[Plain] = []

        class Serializer:
            def __init__(self, signer=Signer, **options):
                self.made = signer(**options)
        //- use.py
        from lib import Plain, Serializer

        Serializer(**{'method': 'hmac'})
        Serializer(method='md5')
        print(isinstance(Plain(method=1), (int, Plain)))
        ",
    );
    let added = json!({ "symbol": "Signer", "parameters": ["salt", "method"], "argument": "''", "dryRun": true });
    assert_has(&project.ok("change_signature", added), &["1 use left", "lib.py:13"]);
    let renamed = project.ok("rename", rename("lib.py::method@2", "digest"));
    assert_has(&renamed, &["may be incomplete", "Serializer(**{'method'", "Serializer(method='md5')"]);
    assert!(!renamed.contains("isinstance"), "{renamed}");
    let renamed = project.ok("rename", rename("lib.py::method@6", "digest"));
    assert!(!renamed.contains("incomplete"), "{renamed}");
}
