//! What the libraries of any language do with the code that they are given.

pub(super) use pillion_syntax::{Conventions, Naming};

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

/// Whether a name fits one of several patterns, which white space separates.
pub(super) fn matches(patterns: &str, name: &str) -> bool {
    patterns.split_ascii_whitespace().any(|pattern| pillion_syntax::fits(pattern, name))
}

/// `fixture` for `pytest.fixture(scope="module")`.
pub(super) fn decorator_name(decorator: &str) -> &str {
    let path = decorator.split('(').next().unwrap_or(decorator);
    path.rsplit(['.', ':']).next().unwrap_or(path).trim()
}
