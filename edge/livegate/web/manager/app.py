"""The manager's site, put together."""

from datetime import date
from http import HTTPStatus
from typing import Any

from flask import Flask, render_template, request
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError
from werkzeug.exceptions import HTTPException

from livegate.access.entries import EntryStore
from livegate.access.members_settings import MembersConfig
from livegate.door.events import Part
from livegate.errors import LivegateError
from livegate.web.link import Door, DoorSilentError
from livegate.web.manager.history import add_history
from livegate.web.manager.people import People
from livegate.web.manager.sign_in import SignIn
from livegate.web.settings import ManagerConfig
from livegate.web.site import guard

MAX_UPLOAD_MB = 100
_PROBLEMS: dict[int | None, str] = {
    HTTPStatus.NOT_FOUND: "There is no such page.",
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: f"That is too much to send at once. Photos may come to {MAX_UPLOAD_MB} MB.",
}


def _problem(words: str, status: int) -> ResponseReturnValue:
    if "X-Requested-With" in request.headers:
        return {"error": words}, status
    return render_template("problem.html", error=words), status


def _day_in_words(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def manager_app(name: str, config: ManagerConfig, members: MembersConfig, door: Door) -> Flask:
    app, entries = Flask(__name__), EntryStore(members.entries_path, config.keep_days)
    app.config["MAX_CONTENT_LENGTH"] = MAX_UPLOAD_MB * 10**6
    guard(app, "manager", config, door)
    SignIn(app, members.password_path, uses_tls=config.uses_tls)
    People(app, members, entries, door)
    add_history(app, entries)

    def faults() -> dict[str, Any]:
        try:
            return {"outages": door.ask("outages"), "details": door.ask("faults")}
        except DoorSilentError as error:
            return {"outages": [Part.PROCESS], "details": {Part.PROCESS: str(error)}}

    app.jinja_env.globals.update(door_name=name, keep_days=config.keep_days, faults=faults)
    app.add_template_filter(_day_in_words, "day")

    @app.errorhandler(LivegateError)
    def explain(error: LivegateError) -> ResponseReturnValue:
        return _problem(f"That did not work: {error}.", HTTPStatus.UNPROCESSABLE_ENTITY)

    @app.errorhandler(HTTPException)
    def explain_request(error: HTTPException) -> ResponseReturnValue:
        stale = "This page was out of date, so nothing was done. Please try again."
        words = stale if isinstance(error, CSRFError) else _PROBLEMS.get(error.code, "That request was not understood.")
        return _problem(words, error.code or HTTPStatus.BAD_REQUEST)

    return app
