"""Who may use the manager's page."""

import math
import secrets
import time
from datetime import timedelta
from http import HTTPStatus
from pathlib import Path

from flask import Flask, flash, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFProtect, generate_csrf
from limits import parse
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from livegate.errors import MemberError
from livegate.web.manager.password import MIN_CHARS, is_password, read_hash, set_password

IDLE_LIMIT = timedelta(hours=8)
# For each address, and for all of them together. One address cannot use up the second.
_OWN_TRIES, _ALL_TRIES = parse("5 per 5 minutes"), parse("200 per hour")
_FORM_BYTES = 10_000


class SignIn:
    """Lets no request in without a session, and none change anything without that session's CSRF token.

    Sessions are also noted here, so that signing out, a new password and a restart each end them for good.
    """

    def __init__(self, app: Flask, password_path: Path, *, uses_tls: bool) -> None:
        self._path, self._limiter = password_path, MovingWindowRateLimiter(MemoryStorage())
        self._hash_of_session: dict[str, str] = {}
        app.config.update(
            SECRET_KEY=secrets.token_bytes(32),
            SESSION_COOKIE_NAME="livegate-manager",
            SESSION_COOKIE_SAMESITE="Lax",
            SESSION_COOKIE_SECURE=uses_tls,
            PERMANENT_SESSION_LIFETIME=IDLE_LIMIT,
            WTF_CSRF_TIME_LIMIT=None,
        )
        # Before the CSRF check, which reads the body: a stranger's upload is never parsed.
        app.before_request(self._require_session)
        CSRFProtect(app)
        app.add_url_rule("/sign-in", "sign_in", self._sign_in, methods=["GET", "POST"])
        app.add_url_rule("/sign-out", "sign_out", self._sign_out, methods=["POST"])
        app.add_url_rule("/password", "password", self._change_password, methods=["GET", "POST"])
        # A form that outlived its session gets the new session's token here, and nothing typed is lost.
        app.add_url_rule("/csrf-token", "csrf_token", lambda: {"token": generate_csrf()})

    def _require_session(self) -> ResponseReturnValue | None:
        if request.endpoint in ("sign_in", "static"):
            request.max_content_length = _FORM_BYTES
        elif self._hash_of_session.get(session.get("id", "")) != read_hash(self._path):
            if "X-Requested-With" in request.headers:
                return {"error": "You have been signed out."}, HTTPStatus.UNAUTHORIZED
            return redirect(url_for("sign_in"), HTTPStatus.SEE_OTHER)
        return None

    def _sign_in(self) -> ResponseReturnValue:
        password_hash = read_hash(self._path)
        if request.method != "POST" or not password_hash:
            return render_template("sign_in.html", has_password=bool(password_hash))
        if refusal := self._refusal(password_hash, request.form.get("password", "")):
            return render_template("sign_in.html", has_password=True, error=refusal[0]), refusal[1]
        self._start_session(password_hash)
        return redirect(url_for("people"), HTTPStatus.SEE_OTHER)

    def _sign_out(self) -> ResponseReturnValue:
        self._hash_of_session.pop(session["id"], None)
        session.clear()
        return redirect(url_for("sign_in"), HTTPStatus.SEE_OTHER)

    def _change_password(self) -> ResponseReturnValue:
        if request.method != "POST":
            return render_template("password.html", min_chars=MIN_CHARS)
        if request.form["new"] != request.form["again"]:
            raise MemberError("the two new passwords differ")
        if refusal := self._refusal(read_hash(self._path), request.form["current"]):
            return {"error": refusal[0]}, refusal[1]
        set_password(self._path, request.form["new"])
        self._start_session(read_hash(self._path))
        flash("The password is changed, and every other browser is signed out.")
        return {"next": url_for("people")}

    def _start_session(self, password_hash: str) -> None:
        session.clear()
        session.permanent, session["id"] = True, secrets.token_urlsafe()
        self._hash_of_session[session["id"]] = password_hash

    def _refusal(self, password_hash: str, password: str) -> tuple[str, HTTPStatus] | None:
        """A try is counted before it is checked, so that many at once get no further."""
        address = request.remote_addr or ""
        for limit, key in ((_OWN_TRIES, address), (_ALL_TRIES, "all")):
            if not self._limiter.hit(limit, key):
                minutes = math.ceil((self._limiter.get_window_stats(limit, key).reset_time - time.time()) / 60)
                return f"Too many wrong passwords. Try again in {max(1, minutes)} min.", HTTPStatus.TOO_MANY_REQUESTS
        if not is_password(password_hash, password):
            return "That is not the password.", HTTPStatus.FORBIDDEN
        self._limiter.clear(_OWN_TRIES, address)
        return None
