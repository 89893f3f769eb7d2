import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jacoco.cli.internal.core.analysis.Analyzer;
import org.jacoco.cli.internal.core.analysis.IClassCoverage;
import org.jacoco.cli.internal.core.data.ExecutionData;
import org.jacoco.cli.internal.core.data.ExecutionDataReader;
import org.jacoco.cli.internal.core.data.ExecutionDataStore;

/**
 * Prints what each JVM in a JaCoCo file executed: a line "session", then for each class its name, its source file and its
 * covered lines, with tabs between. The arguments are that file and the folders of classes.
 */
public class Traces {
    public static void main(String[] arguments) throws IOException {
        Map<String, List<Path>> classes = new HashMap<>();
        for (int index = 1; index < arguments.length; index++) {
            try (Stream<Path> files = Files.walk(Path.of(arguments[index]))) {
                files.forEach(file -> classes.computeIfAbsent(file.getFileName().toString(), name -> new ArrayList<>()).add(file));
            }
        }
        List<ExecutionDataStore> sessions = new ArrayList<>();
        try (InputStream input = new BufferedInputStream(Files.newInputStream(Path.of(arguments[0])))) {
            ExecutionDataReader reader = new ExecutionDataReader(input);
            reader.setSessionInfoVisitor(info -> sessions.add(new ExecutionDataStore()));
            reader.setExecutionDataVisitor(data -> sessions.get(sessions.size() - 1).put(data));
            reader.read();
        }
        for (ExecutionDataStore session : sessions) {
            StringBuilder text = new StringBuilder("session\n");
            Analyzer analyzer = new Analyzer(session, coverage -> describe(coverage, text));
            for (ExecutionData data : session.getContents()) {
                String name = data.getName() + ".class";
                for (Path file : classes.getOrDefault(name.substring(name.lastIndexOf('/') + 1), List.of())) {
                    if (file.endsWith(name)) analyzer.analyzeClass(Files.readAllBytes(file), name);
                }
            }
            System.out.print(text);
        }
    }

    private static void describe(IClassCoverage coverage, StringBuilder text) {
        text.append(coverage.getName()).append('\t').append(coverage.getSourceFileName());
        // A class that was built without lines, or was changed as it loaded, may have run anything.
        if (coverage.isNoMatch() || coverage.getFirstLine() < 0 && coverage.containsCode()) text.append("\t-1");
        for (int line = coverage.getFirstLine(); line > 0 && line <= coverage.getLastLine(); line++) {
            if (coverage.getLine(line).getInstructionCounter().getCoveredCount() > 0) text.append('\t').append(line);
        }
        text.append('\n');
    }
}
