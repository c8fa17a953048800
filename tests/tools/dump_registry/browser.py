"""Headless Chromium, driven through its DevTools pipe. It resolves no host, and so reaches no network."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

OPTIONS = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-sandbox",  # Its sandbox does not start as root. It opens only the pages of these tests.
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
CONTROL = 2


class Browser:
    def __init__(self, program: str, folder: Path, width: int, height: int) -> None:
        # Chromium reads commands from descriptor 3, and answers on 4.
        shell = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
        self.process = subprocess.Popen(
            [*shell, program, *OPTIONS, f"--user-data-dir={folder / 'profile'}", "about:blank"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.received = b""
        self.last_id = 0
        self.events: list[dict[str, Any]] = []
        self.session: dict[str, str] = {}
        target = self.send("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.send("Target.attachToTarget", targetId=target, flatten=True)
        self.send("Page.enable")
        self.send("Runtime.enable")
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)
        self.send(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )

    def close(self) -> None:
        self.process.communicate(timeout=60)  # It quits when its pipe closes.

    def receive(self) -> dict[str, Any]:
        assert self.process.stdout is not None
        while b"\0" not in self.received:
            block = os.read(self.process.stdout.fileno(), 1 << 20)
            if not block:
                raise RuntimeError("Chromium has quit")
            self.received += block
        text, _, self.received = self.received.partition(b"\0")
        message: dict[str, Any] = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def send(self, method: str, **params: object) -> dict[str, Any]:
        assert self.process.stdin is not None
        self.last_id += 1
        command = {"id": self.last_id, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        self.process.stdin.flush()
        while (answer := self.receive()).get("id") != self.last_id:
            pass
        if "error" in answer:
            raise RuntimeError(f"{method}: {answer['error']}")
        result: dict[str, Any] = answer["result"]
        return result

    def events_of(self, method: str) -> list[dict[str, Any]]:
        return [event for event in self.events if event["method"] == method]

    def open(self, page: Path, fragment: str = "") -> None:
        self.visit("about:blank")  # Another fragment of the same page would not load it again.
        self.visit(page.as_uri() + fragment)

    def visit(self, url: str) -> None:
        self.events = self.events_of("Runtime.exceptionThrown")
        self.send("Page.navigate", url=url)
        while not self.events_of("Page.loadEventFired"):
            self.receive()
        self.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def evaluate(self, expression: str) -> Any:
        answer = self.send("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        if "exceptionDetails" in answer:
            raise RuntimeError(answer["result"]["description"])
        return answer["result"].get("value")

    def press(self, *keys: str, modifiers: int = 0) -> None:
        for key in keys:
            text = key if len(key) == 1 else ""
            self.send("Input.dispatchKeyEvent", type="keyDown", key=key, text=text, modifiers=modifiers)
            self.send("Input.dispatchKeyEvent", type="keyUp", key=key, modifiers=modifiers)

    def click(self, selector: str) -> None:
        box = self.evaluate(f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        for event in ("mousePressed", "mouseReleased"):
            self.send("Input.dispatchMouseEvent", type=event, x=x, y=y, button="left", clickCount=1)
