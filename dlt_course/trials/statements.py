"""The statements' trials. None may ask for more than projects/statements/BRIEF.md says."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from dlt_course.trials.model import Project, Table, Trial
from dlt_course.trials.stage import Stage
from dlt_course.trials.statements_source import ACCOUNTS, AWKWARD, HEADINGS, Bank, Statement

Scene = Stage[Bank]


def deliver(stage: Scene, *statements: Statement) -> None:
    stage.tell(f"The bank delivered {', '.join(map(stage.source.deliver, statements))}.")


def ordinary_day(stage: Scene) -> None:
    deliver(stage, *map(stage.source.issue, ACCOUNTS))


def with_a_new_amount(bank: Bank, statement: Statement) -> Statement:
    first, *others = statement.transactions
    return statement.corrected(first | {"amount": first["amount"] + bank.amount(1, 9)}, *others)


def with_awkward_values(bank: Bank, account: str) -> Statement:
    return bank.issue(account, 0, *AWKWARD, {"amount": bank.amount(1_000, 2_000_000)})


def first_load(stage: Scene) -> None:
    stage.tell(f"The bank had delivered {len(stage.source.received)} statements.")
    stage.calm_night()


def awkward_values(stage: Scene) -> None:
    deliver(stage, *(with_awkward_values(stage.source, account) for account in ACCOUNTS))
    stage.tell(
        'Each had the country NA, the memos "007" and "null", accents, a euro sign, quotes, '
        "a semicolon, a line break, and an amount of 1,000 or more."
    )
    stage.calm_night()


def moved_columns(stage: Scene) -> None:
    bank, headings = stage.source, list(HEADINGS)
    headings[2:5] = ["Memo", "Counterparty", "Country"]
    headings.insert(bank.rng.randint(2, 5), "Branch")
    deliver(stage, *(replace(bank.issue(name), headings=tuple(headings)) for name in ACCOUNTS))
    stage.tell(f"Their headings were {', '.join(headings)}.")
    stage.calm_night()


def corrected_file(stage: Scene) -> None:
    bank = stage.source
    changed, swapped, emptied = map(bank.recent, bank.rng.sample(list(ACCOUNTS), 3))
    added = bank.transaction(swapped.account, swapped.day)
    deliver(
        stage,
        with_a_new_amount(bank, changed),
        swapped.corrected(*swapped.transactions[1:], added),
        emptied.corrected(),
    )
    stage.tell(
        "The first changed an amount. The second withdrew a transaction and added another. "
        "The third withdrew them all."
    )
    stage.calm_night()


def repeated_file(stage: Scene) -> None:
    bank = stage.source
    outdated = bank.recent("current")
    deliver(stage, with_a_new_amount(bank, outdated))
    stage.calm_night()
    for statement in (outdated, bank.recent("savings"), bank.recent("card")):
        again = replace(statement, written=datetime.now(UTC))
        name = bank.deliver(again, statement.name.replace(".", " (2)."))
        stage.tell(f"{statement.name} was sent again, as {name}.")
    stage.calm_night()


def late_file(stage: Scene) -> None:
    bank = stage.source
    age = bank.rng.choice([17, 18, 22, 23])
    deliver(stage, bank.issue("current", age), bank.issue("card", age))
    stage.tell(f"They had been held for checks, and kept their time of {age} days ago.")
    ordinary_day(stage)
    stage.calm_night()


def half_written(stage: Scene) -> None:
    bank = stage.source
    coming = [bank.issue("current"), bank.issue("card")]
    for statement in coming:
        content = statement.content()
        part = content[: int(len(content) * bank.rng.uniform(0.4, 0.8))]
        stage.tell(f"{bank.write(f'{statement.name}.part', part, bank.began)} was on its way.")
    deliver(stage, bank.issue("savings"))
    stage.calm_night()
    for statement in coming:
        (bank.folder / f"{statement.name}.part").unlink()
    deliver(stage, *coming)
    stage.calm_night()


def cut_short(stage: Scene) -> None:
    bank = stage.source
    statement = with_a_new_amount(bank, bank.recent("current"))
    count = len(statement.transactions)
    kept = bank.rng.randint(2, count - 1)
    lines = statement.content().splitlines(keepends=True)
    bank.write(statement.name, b"".join(lines[: 1 + kept]), statement.written)
    stage.tell(f"The line dropped: {statement.name} ended after {kept} of {count} transactions.")
    ordinary_day(stage)
    stage.rough_night()
    deliver(stage, statement)
    stage.calm_night()


def empty_folder(stage: Scene) -> None:
    ordinary_day(stage)
    share = stage.source.folder
    away = share.rename(share.with_name("share-while-down"))
    share.mkdir()
    stage.tell("Then the share went down.")
    stage.rough_night()
    share.rmdir()
    away.rename(share)
    stage.tell("The share came back.")
    stage.calm_night()


def cleared_files(stage: Scene) -> None:
    bank = stage.source
    old = [s for s in bank.received.values() if bank.began - s.written > timedelta(days=31)]
    for statement in old:
        (bank.folder / statement.name).unlink()
    stage.tell(f"Operations cleared away {len(old)} statements that were over a month old.")
    ordinary_day(stage)
    stage.calm_night()


def sample(project: Path) -> None:
    bank = Bank(seed=0)
    bank.fill(project / "sample")
    bank.deliver(with_a_new_amount(bank, bank.recent("current")))
    for account in ACCOUNTS:
        bank.deliver(with_awkward_values(bank, account))


TRANSACTIONS = {
    "reference": "TEXT",
    "account": "TEXT",
    "booked": "DATE",
    "counterparty": "TEXT",
    "country": "TEXT",
    "memo": "TEXT",
    "amount": "DECIMAL(18, 2)",
}
MERGING, FILES = "04_write_dispositions", "11_files"

PROJECT = Project(
    dataset="statements_data",
    tables=(Table("transactions", ("reference",), TRANSACTIONS, "statements__transactions"),),
    source=Bank,
    trials=(
        Trial("first-load", FILES, "Declare, don't guess", first_load),
        Trial("awkward-values", FILES, "Readers that guess", awkward_values),
        Trial("moved-columns", FILES, "Declare, don't guess", moved_columns),
        Trial("corrected-file", MERGING, "Merge and child tables", corrected_file),
        Trial("repeated-file", FILES, "Take it with you", repeated_file),
        Trial("late-file", FILES, "Only the new files", late_file),
        Trial("half-written", FILES, "A folder of files", half_written),
        Trial("cut-short", FILES, "2. Use the footer", cut_short),
        Trial("empty-folder", FILES, "Only the new files", empty_folder),
        Trial("cleared-files", MERGING, "What replace takes on trust", cleared_files),
    ),
    sample=sample,
)
