"""A server with routes of its own, for which the user has written a small client class."""

from turnproof.clients.own.client import OwnServerClient
from turnproof.clients.preset import PROFILES
from turnproof.runner.target import Starter
from turnproof.targets.server_target import ServerTarget


class OwnServer(ServerTarget):
    usage, client = "server:FILE", OwnServerClient
    starter = Starter(
        "turnproof.targets.own_server",
        dict.fromkeys(
            ("python", "typescript", "javascript"), ("server.toml", "turnproof_client.py")
        ),
        PROFILES,
        "Put your server's command in server.toml, and its routes in turnproof_client.py.",
        signs=(
            "fastapi",
            "starlette",
            "flask",
            "django",
            "aiohttp",
            "litestar",
            "express",
            "fastify",
            "hono",
            "next",
        ),
        is_a_last_resort=True,
    )
