"""How the desk's front end talks to it."""

from turnproof.server import Ask, Client, Completed, Failed, Stopped, Text


class Desk(Client):
    def send(self, text):
        return self.events("messages", {"text": text})

    def answer(self, request, allow):
        return self.events("approvals", {"id": request, "approve": allow})

    def stop(self):
        self.post(f"/chats/{self.conversation}/stop")

    def events(self, route, body):
        for event in self.post(f"/chats/{self.conversation}/{route}", body):
            match event["type"]:
                case "text":
                    yield Text(event["delta"])
                case "approval":
                    yield Ask(event["id"], shown=event["arguments"])
                case "done":
                    yield Completed()
                case "stopped":
                    yield Stopped()
                case "error":
                    yield Failed(event["message"])
