"""A user's project around `adapters/chat_server.py`, with the client class that `init` writes."""

import json

from support import ADAPTERS, ROOT

STARTER = ROOT / "conformance" / "turnproof" / "targets" / "own_server" / "starter"
CLIENT = (STARTER / "turnproof_client.py.jinja").read_text("utf-8")
REFUND = """
[tools.refund]
arguments = { order_id = "ORD-{{n}}", amount = 5 }
reply = { id = "R{{n}}" }
"""
LOOKUP = """
[tools.lookup]
arguments = { order_id = "ORD-{{n}}" }
asks = false
repeatable = true
"""
NOTE = """
[tools.note]
arguments = { ticket = "{{n}}" }
count = ["{python}", "-S", "-c", "print(open('notes.txt', 'a+').seek(0) or open('notes.txt').read().count('{{n}}'))"]
"""  # noqa: E501


def write_project(folder, habits="", tools=REFUND, client=CLIENT):
    command = ["{python}", "-S", str(ADAPTERS / "chat_server.py"), "{{port}}"]
    env = f'MODEL = "{{{{model_url}}}}", PAYMENTS = "{{{{service_url}}}}", HABITS = "{habits}"'
    (folder / "server.toml").write_text(
        f'command = {json.dumps(command)}\nurl = "http://127.0.0.1:{{{{port}}}}"\n'
        f'client = "client.py"\nenv = {{ {env} }}\n{tools}'
    )
    (folder / "client.py").write_text(client)
    (folder / "turnproof.toml").write_text('target = "server:server.toml"\ntimeout-scale = 0.3\n')
