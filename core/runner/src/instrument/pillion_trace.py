"""Reports which functions each test enters: as a plug-in of pytest, or as a program that runs unittest."""

import importlib.machinery
import json
import os
import sys
import threading
from contextlib import contextmanager
from types import CodeType, FrameType
from typing import Any, Dict, Iterator, List, Optional, Set, Tuple

FOLDER = os.path.dirname(os.path.abspath(__file__))
ROOT = os.environ["PILLION_TRACED_ROOT"] + os.sep
PROCESS_EVENTS = {"subprocess.Popen", "os.system", "os.fork", "os.forkpty", "os.exec", "os.spawn", "os.posix_spawn"}
MONITORING = getattr(sys, "monitoring", None)


class Interval:
    def __init__(self) -> None:
        # Equal code of two files compares equal, so each is kept by its identity.
        self.code: Dict[int, CodeType] = {}
        self.is_opaque = False


class Tracer:
    def __init__(self) -> None:
        self.shared = self.current = Interval()
        self.files: Dict[str, Optional[str]] = {}
        self.tool = next((tool for tool in (4, 3) if MONITORING and MONITORING.get_tool(tool) is None), None)
        # coverage.py and debuggers have the cheaper hook.
        self.hook = "trace" if sys.gettrace() is None else "profile"
        if MONITORING and self.tool:
            MONITORING.use_tool_id(self.tool, "pillion")
            for event in (MONITORING.events.PY_START, MONITORING.events.PY_RESUME):
                MONITORING.register_callback(self.tool, event, self.on_start)
            MONITORING.set_events(self.tool, MONITORING.events.PY_START | MONITORING.events.PY_RESUME)
        else:
            for module in (sys, threading):
                getattr(module, "set" + self.hook)(self.on_call)
        sys.addaudithook(self.on_audit)

    def on_start(self, code: CodeType, _offset: int) -> Any:
        self.current.code[id(code)] = code
        return getattr(MONITORING, "DISABLE")

    def on_call(self, frame: FrameType, _event: str, _argument: Any) -> None:
        self.current.code[id(frame.f_code)] = frame.f_code

    def on_audit(self, event: str, _arguments: Tuple[Any, ...]) -> None:
        if event in PROCESS_EVENTS:
            self.current.is_opaque = True

    def switch(self, interval: Interval) -> None:
        if not self.tool and getattr(sys, "get" + self.hook)() != self.on_call:
            self.current.is_opaque = interval.is_opaque = True
        self.current = interval
        if MONITORING and self.tool:
            MONITORING.restart_events()

    @contextmanager
    def during(self, interval: Interval) -> Iterator[None]:
        earlier = self.current
        self.switch(interval)
        try:
            yield
        finally:
            self.switch(earlier)

    @contextmanager
    def paused(self) -> Iterator[None]:
        install, hook = getattr(sys, "set" + self.hook), getattr(sys, "get" + self.hook)()
        install(None if hook == self.on_call else hook)
        try:
            yield
        finally:
            install(hook)

    def own_file(self, name: str) -> Optional[str]:
        if name not in self.files:
            path = os.path.realpath(name)
            self.files[name] = path if path.startswith(ROOT) and "-packages" not in path else None
        return self.files[name]

    def write(self, tests: List[Tuple[str, str]], parts: List[Interval]) -> None:
        lines: Dict[str, Set[int]] = {}
        for code in [code for part in parts for code in list(part.code.values())]:
            file = self.own_file(code.co_filename)
            if file:
                lines.setdefault(file, set()).add(0 if code.co_name == "<module>" else code.co_firstlineno)
        record = {
            "tests": [{"place": os.path.realpath(file), "name": [name]} for file, name in tests],
            "lines": {file: sorted(numbers) for file, numbers in lines.items()},
            "isOpaque": bool(tests) and any(part.is_opaque for part in parts),
        }
        with OPEN(os.path.join(FOLDER, f"{os.getpid()}.trace"), "a", encoding="utf-8") as trace:
            trace.write(json.dumps(record) + "\n")

    def finish(self, file: str, name: str, parts: List[Interval]) -> None:
        with self.during(Interval()):
            if self.shared.code:
                self.write([], [self.shared])
                self.shared.code = {}
            self.write([(file, name)], parts)


OPEN = open
TRACER = Tracer()
LOAD = importlib.machinery.SourceFileLoader.exec_module


def load(loader: Any, module: Any) -> None:
    """A module runs once, whichever test imports it first."""
    with TRACER.during(TRACER.shared):
        LOAD(loader, module)


setattr(importlib.machinery.SourceFileLoader, "exec_module", load)

if __name__ == "__main__":
    import inspect
    import unittest

    RUN = unittest.TestCase.run

    def run(case: Any, result: Any = None) -> Any:
        own, kind = Interval(), type(case)
        with TRACER.during(own):
            outcome = RUN(case, result)
        TRACER.finish(inspect.getfile(kind), f"{kind.__qualname__}::{case._testMethodName}", [own])
        return outcome

    setattr(unittest.TestCase, "run", run)
    unittest.main(module=None)
else:
    import pytest

    FIXTURES: Dict[str, Interval] = {}

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(fixturedef: Any) -> Iterator[None]:
        """One of wider scope runs once, and counts for every test that asks for it."""
        is_own = fixturedef.scope == "function"
        with TRACER.during(TRACER.current if is_own else FIXTURES.setdefault(fixturedef.argname, Interval())):
            yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport() -> Iterator[None]:
        """Writing a failure's traceback makes far more calls than most tests do."""
        with TRACER.paused():
            yield

    ASKED: List[str] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(item: Any) -> None:
        request = getattr(item, "_request", None)
        ASKED[:] = request.fixturenames if request else getattr(item, "fixturenames", [])

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(item: Any) -> Iterator[None]:
        own = Interval()
        with TRACER.during(own):
            yield
        name = item.nodeid.partition("::")[2].partition("[")[0]
        TRACER.finish(str(item.fspath), name, [own] + [FIXTURES[name] for name in ASKED if name in FIXTURES])
