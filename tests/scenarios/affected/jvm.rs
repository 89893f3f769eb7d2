//! Java, Kotlin and Gradle.

use serde_json::json;

use super::{check, committed, names, replace, shallow};

const MODEL: &str = "core/data-model/src/main/kotlin/Model.kt";
const SCREEN: &str = "feature/news/src/main/kotlin/Screen.kt";

const NEWS: &str = r#"
    //- settings.gradle.kts
    include(":core:data-model", ":feature:news")
    include("other") // include(":gone")
    //- feature/news/build.gradle.kts
    dependencies { implementation(projects.core.dataModel) }
    //- other/build.gradle.kts
    // implementation(project(":core:data-model"))
    //- core/data-model/src/main/kotlin/Model.kt
    package model

    class NewsEntity(val id: Int)
    class TopicEntity(val id: Int)

    fun NewsEntity.asModel() = "news $id"
    fun TopicEntity.asModel() = "topic $id"
    fun <T> Flow<T>.asResult() = map { "result" }

    interface Repository { fun news(): List<String> }
    class Offline(private val rows: List<NewsEntity>) : Repository {
        override fun news() = rows.map(NewsEntity::asModel)
    }
    fun repository(): Repository = Offline(listOf())
    class GetNews(private val repository: Repository) {
        operator fun invoke() = repository.news().take(3)
    }
    class Ticker : Runnable {
        override fun run() { println("tick") }
    }
    //- feature/news/src/main/kotlin/Screen.kt
    package news

    import model.GetNews
    import model.asResult

    class NewsModel(getNews: GetNews) {
        val state = flowOf(getNews())
            .asResult()
            .stateIn(scope)
    }

    @Composable
    fun Title(content: @Composable () -> Unit) { Text("title") }
    //- feature/news/src/testDemo/kotlin/NewsTest.kt
    package news

    import model.*

    class Fake : Repository { override fun news() = listOf("fake") }

    class ModelTest {
        private lateinit var subject: NewsModel
        @Before fun prepare() { subject = NewsModel(GetNews(Fake())) }
        @Test fun `starts empty`() {}
    }

    class OtherTest {
        @Test fun offline() { GetNews(Offline(listOf()))() }
        @Test fun topic() { TopicEntity(1).asModel() }
        @Test fun title() { rule.setContent { Title {} } }
        @Test fun ticks() { Thread(Ticker()).start() }
    }
    //- feature/news/src/androidTest/kotlin/DeviceTest.kt
    package news

    class DeviceTest { @Test fun title() { Title {} } }
    //- other/src/test/kotlin/TwinTest.kt
    package model

    class TwinTest { @Test fun twin() { load().news(); Offline() } }
"#;

#[test]
fn kotlin_follows_extensions_operators_and_initialisers() {
    check(
        &committed(NEWS),
        &[
            (MODEL, "\"news $id\"", "\"item $id\"", "news.OtherTest.offline"),
            (MODEL, "\"topic $id\"", "\"theme $id\"", "news.OtherTest.topic"),
            (MODEL, "\"result\"", "\"outcome\"", "news.ModelTest.starts empty"),
            (MODEL, "take(3)", "take(4)", "news.ModelTest.starts empty, news.OtherTest.offline"),
            (MODEL, "\"tick\"", "\"tock\"", "news.OtherTest.ticks"),
            (SCREEN, "\"title\"", "\"name\"", "news.OtherTest.title"),
            (SCREEN, "class NewsModel", "/** The model. */\nclass NewsModel", ""),
        ],
    );
}

#[test]
fn gradle_gives_modules_and_source_sets() {
    let project = committed(NEWS);
    replace(&project, SCREEN, "\"title\"", "\"name\"");
    replace(&project, "feature/news/src/androidTest/kotlin/DeviceTest.kt", "Title {}", "Title { }; check(true)");
    project.write("feature/news/scripts/Tool.kt", "fun tool() = 1\n");
    let selection = shallow(&project);
    assert_eq!(names(&selection), "news.OtherTest.title");
    let unit = json!({ "tool": "gradle", "root": "", "module": ":feature:news", "sourceSet": "testDemo" });
    assert_eq!(selection["tests"][0]["unit"], unit);
    assert_eq!(
        selection["unanalyzed"],
        json!(["feature/news/scripts/Tool.kt", "feature/news/src/androidTest/kotlin/DeviceTest.kt"])
    );
}

#[test]
fn a_dependency_from_build_logic_counts_for_every_module() {
    let project = committed(NEWS);
    project.write("build-logic/src/main/kotlin/Plugin.kt", "fun apply() { add(project(\":core:data-model\")) }\n");
    project.commit("share the model");
    check(&project, &[(MODEL, "\"news $id\"", "\"item $id\"", "news.OtherTest.offline, model.TwinTest.twin")]);
}

#[test]
fn java_follows_overrides_inherited_tests_and_containers() {
    let project = committed(
        r#"
        //- src/main/java/shop/Tax.java
        package shop;

        public class Tax {
            static final int RATE = 20;
            public Tax() { check(1); }
            static void check(int value) {}
            public int of(int net) { return net * RATE; }
            public static int zero() { return 0; }
            @Override public String toString() { return "tax"; }
        }
        //- src/main/java/shop/Pages.java
        package shop;

        @RestController
        class Pages { @GetMapping("/") String home() { return "home"; } }
        //- src/main/java/util/Text.java
        package util;

        public class Text { public static String trim(String text) { return text.trim(); } }
        //- src/test/java/shop/TaxTest.java
        package shop;

        import static util.Text.trim;

        abstract class Base { @Test void inherited() { trim(" "); } }

        class TaxTest extends Base {
            @Test void taxes() { new Tax().of(1); }
            @Nested class Edges { @Test void zero() { Supplier<Integer> zero = Tax::zero; } }
        }

        @SpringBootTest
        class WebTest { @Test void home() { mvc.perform(get("/")); } }
        "#,
    );
    let (tax, both) = ("src/main/java/shop/Tax.java", "shop.TaxTest$Edges.zero, shop.TaxTest.taxes");
    check(
        &project,
        &[
            (tax, "net * RATE", "RATE * net", "shop.TaxTest.taxes"),
            (tax, "return 0", "return -0", "shop.TaxTest$Edges.zero"),
            (tax, "int value) {}", "int value) { assert true; }", both),
            (tax, "\"tax\"", "\"rate\"", both),
            ("src/main/java/util/Text.java", "text.trim()", "text.strip()", "shop.TaxTest.inherited"),
            ("src/main/java/shop/Pages.java", "\"home\"", "\"start\"", "shop.WebTest.home"),
        ],
    );
}
