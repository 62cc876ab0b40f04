"""What is stored of a game beside its tree. People appear only as the digests of their tokens."""

import hashlib
import hmac
import secrets
from typing import Literal

from pydantic import BaseModel, Field

LEAST_TOKEN = 20  # characters


def new_token() -> str:
    return secrets.token_urlsafe(18)


def digest(token: str) -> str:
    """Tokens are long and random, so a quick hash hides them."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def invitation_of(host_token: str) -> str:
    """The host can be shown it again though it is not stored."""
    return hmac.digest(host_token.encode(errors="replace"), b"invitation", "sha256")[:12].hex()


class Undone(BaseModel):
    """What an undo took away. Numbers are of the tree's nodes."""

    at: int  # where Redo leads
    marks: set[int] = set()  # those of a removed side line. With none, the game ended at `at`


class Study(BaseModel):
    """One person's side lines: every line from the start to one of the `marks`."""

    marks: set[int] = set()
    undone: list[Undone] = []
    changes: int = 0


class Standing(BaseModel):
    """A summary of the main line, so that a list or a poll need not replay it."""

    title: str = ""
    names: tuple[str, str] = ("", "")
    sides: tuple[str, str] = ("", "")
    moves: int = 0
    status: str = ""
    to_move: int | None = None


class Facts(BaseModel):
    id: str = Field(default_factory=lambda: secrets.token_urlsafe(9))
    opponent: str  # "here", "link" or a bot's name
    level: str = Field(max_length=40)
    side: Literal[0, 1]  # the host's
    host: str
    guest: str | None = None
    invitation: str | None = None  # its digest, while the seat is free
    loaded: bool
    salt: str = Field(default_factory=lambda: secrets.token_hex(16))  # of positions' ids
    changes: int = 0  # that everyone can see
    studies: dict[str, Study] = {}
    standing: Standing = Standing()
