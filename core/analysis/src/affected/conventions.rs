//! How each family of languages names its tests, and what its libraries and runners call without naming it.

use pillion_syntax::Family;

pub(super) struct Conventions {
    pub naming: Naming,
    /// Why a change is listed as not analysed although tests are selected for it.
    pub limit: Option<&'static str>,
    /// Loading a file runs its top-level code, and loads what it imports.
    pub runs_on_load: bool,
    /// An import names a file, not a package of several.
    pub loads_by_file: bool,
    pub imports_are_exports: bool,
    /// Libraries can make objects and call methods that the code never names.
    pub has_reflection: bool,
    /// A type annotation makes no object.
    pub annotations_are_inert: bool,
    /// Any method of a type with a library's supertype may override one, since nothing marks those that do.
    pub overrides_are_unmarked: bool,
    /// Methods that the language or a common library calls. A `*` stands for any text.
    pub implicit_methods: &'static str,
    /// Top-level declarations that take effect when their file is loaded.
    pub load_hooks: &'static str,
    /// The names, without extension, of files that a runner loads before the tests.
    pub setup_files: &'static str,
    /// The names of test files, for those in which no test is recognised.
    pub test_files: &'static str,
    /// Modules, and names that need no import, with which a test starts a program.
    pub process_modules: &'static str,
    pub process_names: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Naming {
    /// `TestName`.
    Function,
    /// A function, within the modules of its crate.
    ModulePath,
    /// `Class::function`.
    Node,
    /// A title, within the titles of its suites.
    Title,
    /// `package.Class.method`.
    ClassMethod,
    /// Tests are selected a file at a time.
    File,
}

/// Decorators and annotations that hand a declaration to no framework.
pub(super) const INERT_DECORATORS: &str = "property *_property setter getter deleter staticmethod classmethod overload \
    abstractmethod override final wraps cache lru_cache *contextmanager dataclass total_ordering runtime_checkable \
    deprecated Override Deprecated Suppress* SafeVarargs FunctionalInterface Nullable NonNull Nonnull NotNull Jvm* \
    Throws OptIn Experimental* VisibleForTesting Composable ReadOnlyComposable Stable Immutable *Preview *Previews";

/// Annotations of a test that starts a dependency-injection container, which makes objects by their annotations.
pub(super) const CONTAINER_TESTS: &str = "SpringBootTest WebMvcTest WebFluxTest DataJpaTest SpringJUnitConfig \
    ContextConfiguration SpringExtension SpringRunner QuarkusTest MicronautTest HiltAndroidTest";

/// Annotations of a class that a container makes only for code that names it.
pub(super) const ON_DEMAND: &str = "HiltViewModel AndroidEntryPoint HiltWorker Singleton Serializable Parcelize";

/// Supertypes that call no method of a subtype, other than the special ones.
pub(super) const INERT_SUPERTYPES: &str =
    "object Object Any Generic Protocol ABC TypedDict NamedTuple *Error *Exception";

/// The constructors of collections, in lower case.
pub(super) const COLLECTIONS: &str = "*list *dict *dictionary *set *map *deque *registry";

/// Ways to ask for a pytest fixture by a string.
pub(super) const FIXTURE_LOOKUPS: [&str; 4] = ["usefixtures", "getfixturevalue", "lazy_fixture", "lf"];

impl Conventions {
    pub fn of(family: Option<Family>) -> &'static Conventions {
        match family {
            Some(Family::Go) => &GO,
            Some(Family::JavaScript) => &JAVASCRIPT,
            Some(Family::Python) => &PYTHON,
            Some(Family::Rust) => &RUST,
            Some(Family::Jvm) => &JVM,
            Some(Family::Ruby) => &RUBY,
            _ => &OTHER,
        }
    }
}

/// Whether a name fits one of several patterns, which white space separates.
pub(super) fn matches(patterns: &str, name: &str) -> bool {
    patterns.split_ascii_whitespace().any(|pattern| match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => pattern == name,
    })
}

/// `fixture` for `pytest.fixture(scope="module")`.
pub(super) fn decorator_name(decorator: &str) -> &str {
    let path = decorator.split('(').next().unwrap_or(decorator);
    path.rsplit(['.', ':']).next().unwrap_or(path).trim()
}

const OTHER: Conventions = Conventions {
    naming: Naming::File,
    limit: Some("in a language whose tests are only partly recognised"),
    runs_on_load: false,
    loads_by_file: false,
    imports_are_exports: false,
    has_reflection: true,
    annotations_are_inert: false,
    overrides_are_unmarked: true,
    implicit_methods: "operator* ~* __* deinit setUp* tearDown* SetUp* TearDown*",
    load_hooks: "",
    setup_files: "",
    test_files: "*Test *Tests *_test test_* *_unittest *-test",
    process_modules: "",
    process_names: "",
};

const RUBY: Conventions = Conventions {
    limit: None,
    implicit_methods: "to_* each inspect hash eql? call coerce method_missing respond_to_missing? inherited included \
        extended setup teardown",
    setup_files: "spec_helper rails_helper test_helper helper",
    test_files: "*_test test_* *_spec",
    process_names: "Open3 system spawn popen",
    ..OTHER
};

const GO: Conventions = Conventions {
    naming: Naming::Function,
    limit: None,
    runs_on_load: true,
    has_reflection: false,
    implicit_methods: "String GoString Format Error Unwrap Is As Timeout Temporary Read ReadAt ReadByte ReadFrom ReadDir \
        Write WriteAt WriteByte WriteString WriteTo WriteHeader Header Flush Close Seek Open Stat Len Less Swap Push Pop \
        Marshal* Unmarshal* Gob* Scan Value Set Type ServeHTTP RoundTrip Accept Deadline Done Err LogValue Handle \
        Enabled With*Attrs WithGroup Equal Compare Lock Unlock Visit Validate TableName",
    load_hooks: "init TestMain",
    test_files: "",
    process_modules: "os/exec *testscript *icmd",
    ..OTHER
};

const JAVASCRIPT: Conventions = Conventions {
    naming: Naming::Title,
    limit: None,
    runs_on_load: true,
    loads_by_file: true,
    annotations_are_inert: true,
    implicit_methods: "[* toString toJSON valueOf then next handleEvent render ng* on*Init on*Destroy",
    setup_files: "setup* *.setup *-setup *_setup *Setup",
    test_files: "*.test *.spec *.test-d *_test *-test test",
    process_modules: "*child_process *worker_threads execa cross-spawn tinyexec zx nano-spawn",
    process_names: "Worker",
    ..OTHER
};

const PYTHON: Conventions = Conventions {
    naming: Naming::Node,
    limit: None,
    runs_on_load: true,
    loads_by_file: true,
    imports_are_exports: true,
    annotations_are_inert: true,
    implicit_methods: "__*__ setUp* tearDown* asyncSetUp asyncTearDown setup* teardown* visit_* do_* read readline write \
        flush seek tell fileno keys",
    load_hooks: "__getattr__ __dir__ __all__ setup* teardown* setUpModule tearDownModule pytest_* pytestmark load_tests",
    setup_files: "conftest",
    test_files: "test_* *_test",
    process_modules: "subprocess pexpect runpy multiprocessing",
    process_names: "runpytest runpytest_subprocess create_subprocess_exec",
    ..OTHER
};

const RUST: Conventions = Conventions {
    naming: Naming::ModulePath,
    limit: None,
    has_reflection: false,
    implicit_methods: "",
    test_files: "",
    process_modules: "assert_cmd* escargot snapbox* trycmd duct",
    process_names: "Command cargo_bin cargo_bin_cmd TestCases",
    ..OTHER
};

const JVM: Conventions = Conventions {
    naming: Naming::ClassMethod,
    limit: None,
    overrides_are_unmarked: false,
    implicit_methods: "equals hashCode toString compareTo close iterator run call apply unapply update readObject \
        writeObject readResolve writeReplace setUp tearDown",
    test_files: "*Test *Tests *Spec *Suite *IT",
    process_names: "ProcessBuilder",
    ..OTHER
};
