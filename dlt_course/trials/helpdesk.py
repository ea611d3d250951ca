"""The helpdesk's trials. None may ask for more than projects/helpdesk/BRIEF.md says."""

from datetime import timedelta

from dlt_course.trials.helpdesk_source import Helpdesk
from dlt_course.trials.model import Failed, Project, Table, Trial
from dlt_course.trials.report import listed
from dlt_course.trials.stage import Stage
from practice_api.helpdesk import SESSION_REQUESTS

BUDGET = 50  # requests, after a quiet day

Scene = Stage[Helpdesk]


def quiet_day(stage: Scene) -> list[int]:
    """A few ordinary changes. Returns the tickets that got a reply."""
    desk = stage.source.desk
    reworded, *answered = desk.pick(4)
    desk.reword_comment(reworded)
    for number in answered:
        desk.reply(number)
    opened = [desk.add(), desk.add()]
    stage.tell(
        f"Tickets {listed(answered)} got a reply, a comment on {reworded} was edited, "
        f"and {listed(opened)} were opened."
    )
    return answered


def catch_up(stage: Scene) -> None:
    quiet_day(stage)
    stage.calm_night()


def first_load(stage: Scene) -> None:
    desk = stage.source.desk
    stage.tell(f"The desk had {len(desk.tickets)} tickets, and sent {desk.page_size} to a page.")
    stage.calm_night()


def second_run(stage: Scene) -> None:
    stage.tell("Nothing changed.")
    stage.calm_night()


def request_budget(stage: Scene) -> None:
    catch_up(stage)
    if (made := stage.source.last_nights_requests) > BUDGET:
        raise Failed(f"The run made {made} requests. After a quiet day, the plan allows {BUDGET}.")


def late_stamps(stage: Scene) -> None:
    desk = stage.source.desk
    for number in desk.pick(2):
        minutes = desk.rng.randint(100, 115)
        desk.reply(number, desk.now() - timedelta(minutes=minutes))
        stage.tell(f"A reply to ticket {number} appeared {minutes} minutes after its stamp.")
    stage.calm_night()


def tied_stamps(stage: Scene) -> None:
    desk = stage.source.desk
    stamp, numbers = desk.now(), desk.pick(2 * desk.page_size + 5)
    for number in numbers:
        desk.edit(number, stamp)
    stage.tell(f"A bulk edit gave {len(numbers)} tickets the same updated_at.")
    catch_up(stage)


def future_stamp(stage: Scene) -> None:
    desk = stage.source.desk
    stamp = desk.now() + timedelta(days=desk.rng.randint(400, 9_000))
    stage.tell(f"Ticket {desk.add(stamp)} came by email, stamped in {stamp.year}.")
    stage.calm_night()
    catch_up(stage)


def mixed_offsets(stage: Scene) -> None:
    desk = stage.source.desk
    for number, hours in zip(desk.pick(3), (9, -8, 5.5), strict=True):
        desk.reply(number, stamp := desk.now_at_offset(hours))
        stage.tell(f"Ticket {number} got a reply, stamped {stamp.isoformat()}.")
    stage.calm_night()


def edits_while_paging(stage: Scene) -> None:
    source, desk = stage.source, stage.source.desk
    for number in (numbers := desk.pick(2 * desk.page_size + 10)):
        desk.edit(number)
    stage.tell(f"{len(numbers)} tickets were edited.")
    source.account.last_page = []
    moved: list[int] = []

    def edit_one_just_sent(path: str) -> None:
        sent = [number for number in source.account.last_page[:-1] if number not in moved]
        if path == "/tickets" and sent and len(moved) < 6:
            moved.append(number := desk.rng.choice(sent))
            desk.edit(number)
            source.events.append(f"Between two pages, {number} was edited and moved to the end.")

    source.disturb = edit_one_just_sent
    stage.rough_night()
    stage.calm_night()


def deleted_tickets(stage: Scene) -> None:
    source, desk = stage.source, stage.source.desk
    for number in (numbers := desk.pick(3)):
        desk.delete(number)
    stage.tell(f"Tickets {listed(numbers)} were deleted, with their comments.")
    doomed = quiet_day(stage)[0]

    def delete_once_listed(path: str) -> None:
        if path == f"/tickets/{doomed}/comments" and doomed in desk.comments:
            desk.delete(doomed)
            source.events.append(f"Ticket {doomed} was listed, then deleted: {path} answered 404.")

    source.disturb = delete_once_listed
    stage.rough_night()
    stage.calm_night()


def deleted_comments(stage: Scene) -> None:
    desk = stage.source.desk
    thinned, emptied = [number for number in desk.pick(40) if len(desk.comments[number]) > 1][:2]
    desk.delete_comments(thinned, 1)
    desk.delete_comments(emptied, len(desk.comments[emptied]))
    stage.tell(f"Ticket {thinned} lost one of its comments, and {emptied} lost them all.")
    stage.calm_night()


def wider_types(stage: Scene) -> None:
    desk = stage.source.desk
    timed, coded = desk.pick(2)
    hours, code = desk.rng.randint(0, 6) + 0.25, f"00{desk.rng.randint(100, 999)}"
    desk.edit(timed, hours=hours)
    desk.edit(coded, order_ref=code)
    stage.tell(f'Ticket {timed} got the hours {hours}, and {coded} the order_ref "{code}".')
    stage.tell("Until then, both fields had held only whole numbers.")
    stage.calm_night()


def outage(stage: Scene) -> None:
    path = f"/tickets/{quiet_day(stage)[0]}/comments"
    stage.source.refuse(path, [429, 503, 503, 503, 503], "busy", "Try again in a second")
    stage.rough_night()
    catch_up(stage)


def error_with_200(stage: Scene) -> None:
    for path in (f"/tickets/{quiet_day(stage)[0]}/comments", "/tickets"):
        stage.source.refuse(path, [200] * 3, "backend_timeout", "The search took too long")
        stage.rough_night()
    catch_up(stage)


def expired_token(stage: Scene) -> None:
    opened = [stage.source.desk.add() for _ in range(SESSION_REQUESTS + 10)]
    stage.tell(f"{len(opened)} tickets were opened: more requests than one session is good for.")
    stage.calm_night()


def killed(stage: Scene) -> None:
    source, rng = stage.source, stage.source.desk.rng
    request, write = rng.randint(2, 7), rng.randint(1, 5)
    quiet_day(stage)
    stage.tell(f"The power was to fail at the run's request number {request}.")
    stage.killed_night(lambda: source.requests >= request)

    marks: list[object] = []

    def has_written() -> bool:
        if source.requests and (mark := stage.database_mark()) not in marks:
            marks.append(mark)
        return len(marks) > write

    stage.tell("It was to fail again, while the next run wrote to the database.")
    stage.killed_night(has_written)
    catch_up(stage)


def locked_database(stage: Scene) -> None:
    quiet_day(stage)
    stage.tell("An analyst had the database open for the next run, and closed it later.")
    stage.locked_night()
    catch_up(stage)


def new_machine(stage: Scene) -> None:
    stage.new_machine()
    stage.tell("The job moved to a new machine, with only its code and the database.")
    request_budget(stage)


def leaked_secret(stage: Scene) -> None:
    token = stage.source.account.token
    quiet_day(stage)
    stage.tell("For one night the API was set to refuse the token, and quote it in its message.")
    stage.source.refuse(
        "/sessions", [401] * 3, "bad_token", f"The API token {token!r} is not valid"
    )
    stage.rough_night()
    stage.forbid(token)
    stage.calm_night()
    stage.forbid(token)


TICKETS = {
    "id": "BIGINT",
    "subject": "TEXT",
    "status": "TEXT",
    "assignee": "TEXT",
    "order_ref": "TEXT",
    "hours": "DOUBLE",
    "updated_at": "TIMESTAMPTZ",
}
COMMENTS = {"id": "BIGINT", "ticket_id": "BIGINT", "author": "TEXT", "body": "TEXT"}

MERGING, SCHEMAS = "04_write_dispositions", "05_schemas"
CURSORS, APIS = "07_incremental_loading", "08_pagination_auth_retries"
DELETES, FAILURES = "09_history_and_deletes", "17_when_loads_fail"
MOVING_ROWS = "A source that changes as you read"

PROJECT = Project(
    dataset="helpdesk_data",
    tables=(
        Table("tickets", ("id",), TICKETS),
        Table("comments", ("id",), COMMENTS, other_name="tickets__comments"),
    ),
    source=Helpdesk,
    trials=(
        Trial("first-load", APIS, "Offset", first_load),
        Trial("second-run", MERGING, "Three answers", second_run),
        Trial("request-budget", CURSORS, "A bookmark in the data", request_budget),
        Trial("late-stamps", CURSORS, "Late and revised rows", late_stamps),
        Trial("tied-stamps", CURSORS, MOVING_ROWS, tied_stamps),
        Trial("future-stamp", CURSORS, "What makes a good cursor", future_stamp),
        Trial("mixed-offsets", CURSORS, "What makes a good cursor", mixed_offsets),
        Trial("edits-while-paging", CURSORS, MOVING_ROWS, edits_while_paging),
        Trial("deleted-tickets", DELETES, "Deletes that the source announces", deleted_tickets),
        Trial("deleted-comments", "22_parents_and_children", "Deleted children", deleted_comments),
        Trial("wider-types", SCHEMAS, "When the guess is wrong", wider_types),
        Trial("outage", APIS, "When the server says no", outage),
        Trial("error-with-200", APIS, "An error that says 200", error_with_200),
        Trial("expired-token", APIS, "When a token expires", expired_token),
        Trial("killed", FAILURES, "One rule for a pending package", killed),
        Trial("locked-database", FAILURES, "One rule for a pending package", locked_database),
        Trial("new-machine", FAILURES, "The working directory", new_machine),
        Trial("leaked-secret", APIS, "Where secrets leak", leaked_secret),
    ),
)
