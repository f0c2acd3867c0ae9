"""Runs the cells of a JSON list on stdin in a new IPython kernel, and prints what each showed."""

import json
import sys

from jupyter_client.manager import start_new_kernel


def run(client, cell):
    shown = {"text": "", "html": "", "error": None}

    def take(message):
        content = message["content"]
        shown["text"] += content.get("text", "") + content.get("data", {}).get("text/plain", "")
        shown["html"] += content.get("data", {}).get("text/html", "")
        if "ename" in content:
            shown["error"] = content["ename"]

    client.execute_interactive(cell, output_hook=take, stop_on_error=False, timeout=120)
    return shown


manager, client = start_new_kernel(startup_timeout=120)
try:
    print(json.dumps([run(client, cell) for cell in json.load(sys.stdin)]))
finally:
    client.stop_channels()
    manager.shutdown_kernel()
