"""Drives headless Chromium over its DevTools pipe, so that a test can click, type and go back as a person does."""

import json
import os
import shutil
import subprocess
import unittest

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--remote-debugging-pipe"]


class Browser:
    def __init__(self, profile):
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        if not program:
            raise unittest.SkipTest("chromium is not installed")
        # It reads commands from descriptor 3 and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", program, *FLAGS,
             f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.sent, self.unread, self.session = 0, b"", {}
        page = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", flatten=True, **page)
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        self.process.stdin.close()
        self.process.wait()
        self.process.stdout.close()

    def send(self, method, **parameters):
        self.sent += 1
        command = {"id": self.sent, "method": method, "params": parameters} | self.session
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        self.process.stdin.flush()
        while True:
            while b"\0" not in self.unread:
                more = self.process.stdout.read1()
                assert more, "the browser has ended"
                self.unread += more
            text, self.unread = self.unread.split(b"\0", 1)
            message = json.loads(text)
            if message.get("id") == self.sent:
                assert "error" not in message, message
                return message["result"]

    def value(self, expression):
        answer = self.send("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def open(self, address, width=1280):
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=700, deviceScaleFactor=1, mobile=False)
        self.send("Page.navigate", url="about:blank")
        self.send("Page.navigate", url=address)
        self.value("document.readyState === 'complete' || new Promise(done => addEventListener('load', done))")

    def change_address(self, statement):
        self.value(f"new Promise(done => {{ addEventListener('hashchange', () => done(0)); {statement} }})")

    def click(self, selector):
        x, y = self.value(f"""(() => {{
            const element = document.querySelector({json.dumps(selector)});
            element.scrollIntoView({{block: "center"}});
            const box = element.getClientRects()[0];
            return [box.x + box.width / 2, box.y + box.height / 2];
        }})()""")
        for kind in ("mousePressed", "mouseReleased"):
            self.send("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def type_into(self, selector, text):
        self.click(selector)
        self.value("document.activeElement.select()")
        self.send("Input.insertText", text=text)
