// What the sweep must know of each language to choose files and to write a breaking change.
//
// `parameter` goes first in a list. `retype` is a pattern whose match ends where `text` makes a result or a value
// another type; NAME stands for the declaration's name. `fixedFiles` have names that the toolchain gives a meaning.
// `isBound` says that the language or a library, and not the project, chose a declaration's name.
// For the refactorings: `local` finds a local's name, `ending` what a file shares with its neighbours, `added` is a
// parameter with its argument, and `rewrites` keep the meaning.

const LOGIC = [
  ["$A == $B", "!($A != $B)"],
  ["$A != $B", "!($A == $B)"],
  ["$A && $B", "!(!$A || !$B)"],
  ["$A || $B", "!(!$A && !$B)"],
  ["$A < $B", "$B > $A"],
  ["$A > $B", "$B < $A"],
];

export const LANGUAGES = [
  {
    name: "go",
    manifests: ["go.mod"],
    sources: /\.go$/,
    comment: "//",
    parameter: "swept chan int",
    local: /^\s+(\w+) := /gm,
    ending: /(_test|_go\w+|_win\w*|_notwin)?\.go$/,
    added: ["swept int", "7"],
    rewrites: LOGIC,
    retype: { pattern: /NAME(\([^()]*\) \(?| +)(?=[\w*[])(?!struct\b|interface\b)/, text: "[]" },
    isBound: ({ name, kind }) => (kind === "method" ? ["Error", "String"] : ["main", "init"]).includes(name),
  },
  {
    name: "rust",
    manifests: ["Cargo.toml"],
    sources: /\.rs$/,
    comment: "//",
    parameter: "_swept: [u8; 3]",
    local: /^\s+let (\w+) = /gm,
    ending: /\.rs$/,
    unmovable: /^(?!(.*\/)?src\/)/,
    added: ["_swept: u8", "7"],
    rewrites: LOGIC,
    receiver: /^\s*(&\s*('\w+\s+)?)?(mut\s+)?self\b[^,)]*/,
    retype: { pattern: /NAME(: |[(<][^{;]*\)\s*-> )/, text: "*const " },
    fixedFiles: /(^|\/)(lib|main|mod|build)\.rs$/,
    isBound({ name, parent }, all) {
      const [, trait] = /(\w+)(?:<.*>)? for /.exec(parent?.kind === "impl" ? parent.signature : "") ?? [];
      return trait ? !all.some((other) => other.kind === "trait" && other.name === trait) : name === "main";
    },
  },
  {
    name: "java",
    manifests: ["pom.xml", "build.gradle", "build.gradle.kts"],
    sources: /\.java$/,
    comment: "//",
    parameter: "Thread swept",
    local: /^\s+(?:final )?[A-Za-z][\w<>[\]]* (\w+) = /gm,
    ending: /\.java$/,
    added: ["Thread swept", "(Thread) null"],
    rewrites: LOGIC,
    retype: { pattern: /(?<!\b(?:void|class|interface|enum|record|new|public|protected|private|static|final|abstract|return))(?<=[\w>\]])(?= NAME\b)/, text: "[]" },
    fixedFiles: /-info\.java$/,
    isBound: (it, all) => it.kind === "constructor" || (overrides(it) && !all.some((other) => other.name === it.name && other.kind === "method" && !overrides(other))),
  },
  {
    name: "python",
    manifests: ["pyproject.toml", "setup.py", "setup.cfg", "pyrightconfig.json"],
    sources: /\.py$/,
    comment: "#",
    parameter: "swept: memoryview",
    local: /^\s+(\w+) = /gm,
    ending: /\.py$/,
    added: ["swept: int", "7"],
    rewrites: [
      ["$A is not None", "not $A is None"],
      ["$A is None", "not $A is not None"],
      ["$A == $B", "not $A != $B"],
      ["$A > $B", "$B < $A"],
      ["isinstance($A, $B)", "not not isinstance($A, $B)"],
      ["return $A", "return ($A)"],
    ],
    receiver: /^\s*(self|cls)\b[^,)]*/,
    retype: { pattern: /NAME(: |\([^]*?\) -> )/, text: "memoryview | " },
    fixedFiles: /(^|\/)(__\w+__|conftest)\.py$/,
    isBound: ({ name }) => /^__\w+__$/.test(name),
  },
  {
    name: "typescript",
    manifests: ["tsconfig.json", "package.json"],
    sources: /\.([cm]?ts|tsx|vue)$/,
    comment: "//",
    parameter: "swept: symbol",
    local: /^\s+(?:const|let) (\w+) = /gm,
    ending: /(\.test|\.spec|\.d)?\.\w+$/,
    added: ["_swept: number", "7"],
    rewrites: [["$A === $B", "!($A !== $B)"], ["$A !== $B", "!($A === $B)"], ["$A ? $B : $C", "!$A ? $C : $B"], ["return $A", "return ($A)"], ...LOGIC.slice(4)],
    receiver: /^\s*this\s*:[^,)]*/,
    retype: { pattern: /NAME(\??: |[(<][^{]*?\): )/, text: "symbol | " },
    isBound: ({ kind, name }) => kind === "constructor" || name === "default",
  },
];

const overrides = ({ head }) => head.includes("@Override");

/** That of a manifest in the top folder. Among several, or with none, the one with the most files. */
export function languageOf(files) {
  const size = ({ sources }) => files.filter((path) => sources.test(path)).length;
  const present = LANGUAGES.filter(size).sort((a, b) => size(b) - size(a));
  if (present.length === 0) throw new Error(`the checkout has no file in ${LANGUAGES.map(({ name }) => name).join(", ")}`);
  return present.find(({ manifests }) => manifests.some((path) => files.includes(path))) ?? present[0];
}
