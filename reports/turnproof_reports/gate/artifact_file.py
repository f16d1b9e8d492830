"""Which file a printed command gives as its `--artifact`."""

import os
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from turnproof_reports.evidence import Report
from turnproof_reports.gate.inputs import Inputs
from turnproof_reports.gate.steps import Step
from turnproof_reports.merge import artifact_flags

_PLACEHOLDER = "FILE"


class ArtifactFiles:
    """The gate's own `--artifact`, or else that of the evidence, or else a stated guess."""

    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs
        self.files = [str(path) for path in inputs.named.values()]
        """Empty if turnproof installs the target itself, which binds a run with no flag."""
        self.steps: list[Step] = []
        """What the user must do before those files can be given."""
        reports = [each.report for each in inputs.reports]
        if self.files:
            return
        if bound := next((report for report in reports if report.artifact), None):
            self.files = artifact_flags(bound)[1:]
            if missing := [file for file in self.files if not Path(file).is_file()]:
                self.steps = [Step("mend", f"Put the build that was tested back at {missing[0]}.")]
            return
        guess = next(_likely_releases(reports), None)
        self.files = [guess or _PLACEHOLDER]
        text = (
            f"The commands below take {guess} for the file that you release. If that is another "
            "file, give its path after --artifact instead."
            if guess
            else "Build the file that you release, such as a wheel or a program, and give its "
            f"path in place of {_PLACEHOLDER} below. Install a wheel before you test it."
        )
        self.steps = [Step("prepare", text)]

    def flags_for(self, report: Report | None) -> list[str]:
        """A build may have a file for each platform, so it takes the one that is most alike."""
        tested = report.artifact if report else None

        def likeness(digest: str) -> tuple[bool, bool, bool]:
            is_namesake = tested is not None and self._inputs.named[digest].name == tested.name
            is_same = tested is not None and digest == tested.sha256
            return is_same, is_namesake, digest not in self._inputs.artifacts

        if self._inputs.named:
            return ["--artifact", str(self._inputs.named[max(self._inputs.named, key=likeness)])]
        return self.flags

    @property
    def flags(self) -> list[str]:
        return [word for file in self.files for word in ("--artifact", file)]


def _likely_releases(reports: list[Report]) -> Iterator[str]:
    """The project's only wheel, and then the project's files that a target's command ran."""
    if len(wheels := list(Path("dist").glob("*.whl"))) == 1:
        yield str(wheels[0])
    for target in (report.target for report in reports):
        words = shlex.split(target.again.partition(" -- ")[2], posix=sys.platform != "win32")
        # An interpreter is no release, wherever it is.
        files = [*words[1:2], *(target.identity.scripts if target.identity else ())]
        for file in [*files, *(word for word in words[:1] if "python" not in Path(word).name)]:
            path = Path(file.strip('"')).absolute()
            if os.path.isfile(path) and path.is_relative_to(Path.cwd()):  # noqa: PTH113
                yield str(path.relative_to(Path.cwd()))
