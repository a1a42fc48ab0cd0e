# SPDX-License-Identifier: GPL-2.0
"""Drive a headless Chromium as a user would, through its DevTools pipe."""
import fcntl
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

# Chromium reads commands from the first, and answers on the second.
COMMAND_FD, ANSWER_FD = 3, 4
# It resolves no name, so it reaches no network.
OPTIONS = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
           "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
           "--remote-debugging-pipe", "--window-size=1400,900"]


def high_pipe() -> list[int]:
    """Return a pipe that is out of the way of the two descriptors."""
    ends = os.pipe()
    moved = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, ANSWER_FD + 1) for end in ends]
    for end in ends:
        os.close(end)
    return moved


class Browser:
    """One tab. `errors` has its scripts' exceptions, and `requests` all that it tried to load."""

    def __init__(self, program: str = "chromium") -> None:
        commands, answers = high_pipe(), high_pipe()

        def connect() -> None:
            os.dup2(commands[0], COMMAND_FD)
            os.dup2(answers[1], ANSWER_FD)

        self.home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.process = subprocess.Popen(
            [program, *OPTIONS, f"--user-data-dir={self.home.name}"], preexec_fn=connect,
            close_fds=False, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        os.close(commands[0])
        os.close(answers[1])
        self.commands, self.answers = commands[1], answers[0]
        self.unread, self.last_id = b"", 0
        self.session: dict[str, str] = {}
        self.errors: list[Any] = []
        self.requests: list[str] = []
        self.loads = 0

        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Network":
            self.call(f"{domain}.enable")

    def __enter__(self) -> "Browser":
        return self

    def __exit__(self, *exception: object) -> None:
        # It leaves when its pipe closes.
        os.close(self.commands)
        self.process.wait()
        os.close(self.answers)
        self.home.cleanup()

    def receive(self) -> Any:
        while b"\0" not in self.unread:
            more = os.read(self.answers, 1 << 20)
            if not more:
                raise EOFError("the browser has gone")
            self.unread += more
        text, _, self.unread = self.unread.partition(b"\0")
        message = json.loads(text)
        if message.get("method") == "Runtime.exceptionThrown":
            self.errors.append(message["params"])
        elif message.get("method") == "Network.requestWillBeSent":
            self.requests.append(message["params"]["request"]["url"])
        elif message.get("method") == "Page.loadEventFired":
            self.loads += 1
        return message

    def call(self, method: str, **params: Any) -> Any:
        self.last_id += 1
        command = {"id": self.last_id, "method": method, "params": params, **self.session}
        os.write(self.commands, json.dumps(command).encode() + b"\0")
        while (message := self.receive()).get("id") != self.last_id:
            pass
        if "error" in message:
            raise RuntimeError(message["error"])
        return message["result"]

    def evaluate(self, script: str) -> Any:
        """Return the script's value, once what was done before has been drawn."""
        drawn = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
        answer = self.call("Runtime.evaluate", returnByValue=True, awaitPromise=True,
                           expression=f"{drawn}.then(() => {script})")
        if "exceptionDetails" in answer:
            raise RuntimeError(answer["exceptionDetails"])
        return answer["result"].get("value")

    def open(self, path: str, fragment: str = "") -> None:
        for url in "about:blank", Path(path).resolve().as_uri() + fragment:
            loads = self.loads
            self.call("Page.navigate", url=url)
            while self.loads == loads:
                self.receive()

    def texts(self, selector: str) -> Any:
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                             ".filter(node => node.checkVisibility())"
                             ".map(node => node.textContent)")

    def hover(self, selector: str, start: str = "") -> Any:
        """Move to the first such element whose text starts so, and return that point."""
        point = self.evaluate(
            f"(({{x, y, height}}) => ({{x: x + 5, y: y + height / 2}}))("
            f"[...document.querySelectorAll({json.dumps(selector)})]"
            f".find(node => node.textContent.startsWith({json.dumps(start)}))"
            ".getBoundingClientRect())")
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **point)
        return point

    def click(self, selector: str, start: str = "") -> None:
        point = self.hover(selector, start)
        for kind in "mousePressed", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **point)

    def press(self, *keys: str) -> None:
        for key in keys:
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key,
                      text=key if len(key) == 1 else "")
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key)

    def choose(self, menu: str, start: str) -> None:
        """Pick the first option of a menu whose text starts so."""
        self.evaluate(f"(menu => {{ [...menu.options].find(option => option.text.startsWith("
                      f"{json.dumps(start)})).selected = true; "
                      f"menu.dispatchEvent(new Event('change')); }})"
                      f"(document.querySelector({json.dumps(menu)}))")
