"""Entries in a manager's words, as a page and as CSV."""

import csv
import io
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import NamedTuple

from flask import Flask, Response, render_template, request, url_for

from livegate.access.entries import Cursor, Entry, EntryStore, Outcome, Search
from livegate.access.rights import parse_date
from livegate.errors import MemberError
from livegate.web.manager.wording import explain

PAGE_SIZE = 100
_CSV_BATCH = 2000
_RESULTS = {Outcome.ENTERED: "Came in", Outcome.REFUSED: "Kept out", Outcome.ALERT: "Alert"}


class Line(NamedTuple):
    when: datetime
    member: str | None
    outcome: Outcome
    result: str
    why: str


def _line(entry: Entry) -> Line:
    when = datetime.fromtimestamp(entry.time_s).astimezone()
    return Line(when, entry.member, entry.outcome, _RESULTS[entry.outcome], explain(entry.reason))


def _day(name: str) -> date | None:
    day = parse_date(request.args[name]) if request.args.get(name) else None
    if day and not 1970 < day.year < 3000:
        raise MemberError(f"check the year in {day}")
    return day


def _search() -> Search:
    first_day, last_day = _day("from"), _day("to")
    if first_day and last_day and last_day < first_day:
        raise MemberError("the last day is before the first")
    return Search(request.args.get("person", ""), first_day, last_day, request.args.get("show", type=Outcome))


def _cursor(text: str) -> Cursor:
    time_s, entry_id = (min(abs(int(part)), 2**62) for part in text.split("_"))
    return time_s, entry_id


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell


def _csv(store: EntryStore, search: Search, entries: list[Entry], before: Cursor | None) -> Iterator[str]:
    """In batches, so that a slow download never holds the file."""
    # Excel reads UTF-8 only after this mark.
    yield "\ufeffDate,Time,UTC offset,Person,Result,Why\r\n"
    while entries:
        text = io.StringIO()
        # Quoted throughout, for spreadsheets that split on semicolons.
        csv.writer(text, quoting=csv.QUOTE_ALL).writerows(
            (when.date(), when.time(), f"UTC{when:%z}", _as_text(member or ""), result, why)
            for when, member, _, result, why in map(_line, entries)
        )
        yield text.getvalue()
        entries, before = store.find(search, _CSV_BATCH, before) if before else ([], None)


def add_history(app: Flask, store: EntryStore) -> None:
    @app.get("/entries")
    def entries() -> str:
        given = {name: request.args[name] for name in ("person", "from", "to", "show") if request.args.get(name)}
        try:
            (found, before), error = store.find(_search(), PAGE_SIZE, request.args.get("before", type=_cursor)), None
        except MemberError as mistake:
            found, before, error = [], None, f"Cannot search: {mistake}."
        return render_template(
            "entries.html",
            lines=[_line(entry) for entry in found],
            given=given,
            error=error,
            results=_RESULTS,
            older=before and url_for("entries", before="{}_{}".format(*before), **given),  # type: ignore[arg-type]
            day_names={date.today(): "Today", date.today() - timedelta(days=1): "Yesterday"},
            zone=datetime.now().astimezone().tzname(),
        )

    @app.get("/entries.csv")
    def entries_csv() -> Response:
        search = _search()
        headers = {"Content-Disposition": f"attachment; filename=entries-{date.today()}.csv"}
        return Response(_csv(store, search, *store.find(search, _CSV_BATCH)), mimetype="text/csv", headers=headers)
