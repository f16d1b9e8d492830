"""An interrupt is answered once, however often, and in however many processes, an answer comes."""

import os
import sqlite3
from contextlib import closing

from ag_ui.core import RunAgentInput
from fastapi import HTTPException

DATABASE = os.environ.get("ANSWERS", "answers.sqlite")


def spend_answers(run: RunAgentInput) -> None:
    rows = [(run.thread_id, entry.interrupt_id) for entry in run.resume or ()]
    with closing(sqlite3.connect(DATABASE)) as database:
        database.execute("CREATE TABLE IF NOT EXISTS answered (thread, id, UNIQUE (thread, id))")
        try:
            with database:
                database.executemany("INSERT INTO answered VALUES (?, ?)", rows)
        except sqlite3.IntegrityError:
            raise HTTPException(409, "That request has been answered.") from None
