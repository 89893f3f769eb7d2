// What the sweep must know of each language to choose files and to write a breaking change.
//
// `parameter` goes first in a list. `retype` is a pattern whose match ends where `text` makes a result or a value
// another type; NAME stands for the declaration's name. `fixedFiles` have names that the toolchain gives a meaning.
// `isBound` says that the language or a library, and not the project, chose a declaration's name.

export const LANGUAGES = [
  {
    name: "go",
    manifests: ["go.mod"],
    sources: /\.go$/,
    comment: "//",
    parameter: "swept chan int",
    retype: { pattern: /NAME(\([^()]*\) \(?| +)(?=[\w*[])(?!struct\b|interface\b)/, text: "[]" },
    isBound: ({ name, kind }) => (kind === "method" ? ["Error", "String"] : ["main", "init"]).includes(name),
  },
  {
    name: "rust",
    manifests: ["Cargo.toml"],
    sources: /\.rs$/,
    comment: "//",
    parameter: "_swept: [u8; 3]",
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
