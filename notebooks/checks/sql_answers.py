"""Running an answer that is a query."""

import dlt
import pandas as pd


def result_of(answer: object, trial: dlt.Pipeline) -> pd.DataFrame:
    """The answer's rows, with lower-case column names. It may name the trial's dataset or not."""
    kind = type(answer).__name__
    assert isinstance(answer, str), f"Give the SQL itself, as a string. This is a {kind}."
    with trial.sql_client() as client:
        client.execute_sql("SET timezone = 'UTC'")
        with client.execute_query(answer) as cursor:
            rows = cursor.df()
    assert rows is not None, "The SQL gives no rows. Write a SELECT."
    return rows.rename(columns=str.lower)
