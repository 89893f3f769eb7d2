"""Has pytest run the chosen ones among the tests that it collects, and say what became of each."""

import json
import os
import sys
from pathlib import Path
from typing import Any, Dict, List, Optional

import pytest

FOLDER = Path(__file__).parent
ORDER: Dict[str, Any] = json.loads((FOLDER / "order.json").read_text("utf-8"))
HERE = Path.cwd().resolve()
ORIGINAL: Optional[str] = ORDER["original"]


def is_projects(path: str) -> bool:
    return bool(ORIGINAL) and (path + os.sep).startswith(f"{ORIGINAL}{os.sep}") and "-packages" not in path


# An editable install points at the worktree.
sys.path[:] = [ORDER["root"] + path[len(ORIGINAL or "") :] if is_projects(path) else path for path in sys.path]


class Reporter:
    def __init__(self, config: Any) -> None:
        self.root = Path(str(config.rootdir))
        self.is_worker = hasattr(config, "workerinput")
        self.chosen: Dict[Path, List[str]] = {}
        for test in ORDER["selection"]:
            path, _, name = test.partition("::")
            self.chosen.setdefault((HERE / path).resolve(), []).append(name)
        self.pending: Dict[str, Dict[str, str]] = {}

    def write(self, test: str, outcome: str, text: str = "") -> None:
        path, _, name = test.partition("::")
        if not self.is_worker:
            with (FOLDER / "results").open("a", encoding="utf-8") as results:
                record = {"file": str(self.root / path), "name": name, "outcome": outcome, "text": text}
                print(json.dumps(record), file=results)

    def is_chosen(self, item: Any) -> bool:
        own = item.nodeid.partition("::")[2]
        names = self.chosen.get(Path(str(item.fspath)).resolve(), [])
        return any(not name or own == name or own.startswith((f"{name}[", f"{name}::")) for name in names)

    def is_left_out(self, path: Path) -> Optional[bool]:
        is_needless = bool(self.chosen) and path.is_file() and path.name != "__init__.py"
        return True if is_needless and path.resolve() not in self.chosen else None

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: List[Any]) -> None:
        if self.chosen:
            ranks = {path: rank for rank, path in enumerate(self.chosen)}
            items[:] = sorted(filter(self.is_chosen, items), key=lambda item: ranks[Path(str(item.fspath)).resolve()])
        self.pending = {item.nodeid: {"outcome": "notRun"} for item in items}

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.write(report.nodeid, report.outcome, report.longreprtext)

    def pytest_runtest_logreport(self, report: Any) -> None:
        subtest = getattr(report, "context", None)
        if subtest and report.failed:
            # Each is a case of its own, so that an old failure hides no new one.
            words = [subtest.msg] if subtest.msg else []
            case = ", ".join(map(str, words + [f"{name}={value!r}" for name, value in subtest.kwargs.items()]))
            self.write(f"{report.nodeid}[{case}]", "failed", report.longreprtext)
        if subtest:
            return
        result = self.pending.setdefault(report.nodeid, {"outcome": "notRun"})
        if result["outcome"] != "failed" and report.outcome != "rerun" and (report.when == "call" or not report.passed):
            result.update(outcome=report.outcome, text=report.longreprtext if report.failed else "")
        if report.when == "teardown":
            self.write(report.nodeid, **self.pending.pop(report.nodeid))

    def pytest_sessionfinish(self) -> None:
        for test, result in self.pending.items():
            self.write(test, **result)
        files = (vars(module).get("__file__") for module in list(sys.modules.values()) if hasattr(module, "__dict__"))
        if any(isinstance(file, str) and is_projects(file) for file in files):
            (FOLDER / "foreign").touch()


REPORTERS: List[Reporter] = []

if int(pytest.__version__.split(".")[0]) >= 7:

    def pytest_ignore_collect(collection_path: Path) -> Optional[bool]:
        return REPORTERS[0].is_left_out(collection_path)


@pytest.hookimpl(trylast=True)
def pytest_configure(config: Any) -> None:
    REPORTERS.append(Reporter(config))
    config.pluginmanager.register(REPORTERS[-1])
    coverage = config.pluginmanager.getplugin("_cov")
    # A threshold is for the whole suite.
    if coverage and ORDER["isPartial"]:
        coverage.options.cov_fail_under = 0
