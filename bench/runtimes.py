# SPDX-License-Identifier: GPL-2.0
"""How many stacks are whole in other languages, against plain `perf record -g`?

Each runtime is looked for on the caller's PATH, and run with the flags that the manual gives.
runtimes.py [NAME...] picks some.
"""
import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness import SOURCES, WORK, output, table
from record import as_user, users


class Runtime(NamedTuple):
    """Shell commands, run among the workloads' sources. One with no `version` is skipped."""
    name: str
    version: str
    build: str
    run: str


DOTNET_PROJECT = """<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><OutputType>Exe</OutputType>
<TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>
<UseAppHost>false</UseAppHost></PropertyGroup></Project>"""
DOTNET_OFFLINE = "DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1"

RUNTIMES = [
    Runtime("Rust", "rustc --version", "rustc -O work.rs -o rust-work", "./rust-work"),
    Runtime("Go", "go version", "go build -ldflags '-s -w' -o go-work work.go", "./go-work"),
    Runtime("Go with cgo", "go version",
            "CC=gcc go build -ldflags '-s -w' -o cgo-work work.go work_cgo.go", "./cgo-work"),
    Runtime("OpenJDK", "java --version", "javac Work.java",
            "java -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions"
            " -XX:+DumpPerfMapAtExit Work"),
    Runtime(".NET", "dotnet --list-runtimes",
            f"echo {shlex.quote(DOTNET_PROJECT)} > Work.csproj && {DOTNET_OFFLINE}"
            " dotnet build -c Release -o net --source . --disable-build-servers",
            f"env {DOTNET_OFFLINE} DOTNET_PerfMapEnabled=3 DOTNET_EnableWriteXorExecute=0"
            " DOTNET_ReadyToRun=0 dotnet net/Work.dll"),
    Runtime("Node.js", "node --version", "true",
            "node --perf-basic-prof --interpreted-frames-native-stack work.js"),
    Runtime("numpy", "/usr/bin/python3 -c 'import numpy; print(numpy.__version__)'", "true",
            "env OPENBLAS_NUM_THREADS=1 /usr/bin/python3 work_numpy.py"),
    Runtime("OCaml", "ocamlopt -version", "ocamlopt -g work.ml -o ocaml-work", "./ocaml-work"),
    Runtime("LuaJIT", "luajit -v", "true", "luajit work.lua"),
    Runtime("LuaJIT -joff", "luajit -v", "true", "luajit -joff work.lua"),
    Runtime("Erlang", "erl -noshell -eval 'io:put_chars(erlang:system_info(otp_release)), halt().'",
            "true", "env ERL_FLAGS='+JPperf map' escript work.escript"),
]


def shell(script: str) -> str:
    path = shlex.quote(os.environ["PATH"])
    rustup = shlex.quote(os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")))
    return output("sh", "-c", f"export PATH={path} RUSTUP_HOME={rustup}; cd runtimes && {script}")


def whole(who: str, recorder: str, command: str) -> str:
    perf = shlex.join(as_user(who))
    shell(f"{perf} {recorder} -q -N -e cpu-clock:u -F 999 -o perf.data -- {command}")
    stat = json.loads(shell(f"{perf} stitch stat --json -i perf.data"))
    for pid in set(shell(f"{perf} script -i perf.data -F pid").split()):
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
    (WORK / "runtimes" / "perf.data").unlink()
    return f"{100 * stat['whole'] / stat['samples']:.1f}%"


def rows(names: list[str]) -> Iterator[list[str]]:
    shutil.copytree(SOURCES / "runtimes", WORK / "runtimes")
    (WORK / "runtimes").chmod(0o777)
    for runtime in RUNTIMES:
        if names and runtime.name not in names:
            continue
        version = re.search(r"\d+(\.\d+)*", shell(f"{runtime.version} 2> /dev/null || true"))
        if not version:
            print(f"{runtime.name} is not installed.", file=sys.stderr)
            continue
        shell(runtime.build)
        yield [runtime.name, version[0],
               *(whole(who, "stitch record", runtime.run) for who in users()),
               whole("user", "record -g", runtime.run)]


def main(*names: str) -> None:
    table("Whole stacks in other runtimes",
          ["", "Version", *(f"As {who}" for who in users()), "`perf record -g`"],
          rows(list(names)))


if __name__ == "__main__":
    main(*sys.argv[1:])
