"""Lets a model at an OpenAI-compatible address answer a question through dlt's MCP tools."""

import json
import os
from copy import deepcopy
from typing import Any

import requests
from fastmcp import Client

from helpers.errors import CourseError

Message = dict[str, Any]
ToolCall = tuple[str, str, str]  # its id, the tool's name, and the arguments as JSON

SQL_TOOL = "execute_sql_query"
ALLOWED = ["list_tables", "get_table_schema", SQL_TOOL]
RULES = "Answer from the database. List its tables, read their schemas, then use SQL."
LONGEST_RESULT = 4000
FAILED = "Failed:"


async def ask(
    client: Client, pipeline_name: str, question: str, url: str, model: str, rounds: int = 8
) -> str:
    """The model's answer, under a warning if no query succeeded. Each tool call is printed."""
    if not model:
        raise CourseError("Set MODEL_NAME as well, to a model that MODEL_URL serves.")
    messages: list[Message] = [
        {"role": "system", "content": RULES},
        {"role": "user", "content": question},
    ]
    has_queried = False
    async with client:
        tools = [describe(tool) for tool in await client.list_tools() if tool.name in ALLOWED]
        for _ in range(rounds):
            print("Waiting for the model")
            message, calls = chat(url, {"model": model, "messages": messages, "tools": tools})
            if not calls:
                return as_answer(message, has_queried)
            messages.append(message)
            for call_id, name, arguments in calls:
                print(f"{name}: {arguments}")
                result = await use_tool(client, pipeline_name, name, arguments)
                if result.startswith(FAILED):
                    print(f"  {result.splitlines()[0]}")
                elif name == SQL_TOOL:
                    has_queried = True
                messages.append({"role": "tool", "tool_call_id": call_id, "content": result})
    raise CourseError(f"The model gave no answer in {rounds} rounds. Try a simpler QUESTION.")


def describe(tool: Any) -> Message:
    """An MCP tool in the form that the service expects. The model does not choose the pipeline."""
    parameters = deepcopy(tool.input_schema)
    del parameters["properties"]["pipeline_name"]
    parameters["required"].remove("pipeline_name")
    spec = {"name": tool.name, "description": tool.description, "parameters": parameters}
    return {"type": "function", "function": spec}


def chat(url: str, body: Message) -> tuple[Message, list[ToolCall]]:
    """The model's next message, and the tool calls in it."""
    key = os.environ.get("MODEL_API_KEY", "").strip()
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    try:
        endpoint = f"{url.rstrip('/')}/chat/completions"
        reply = requests.post(endpoint, json=body, headers=headers, timeout=(10, 300))
    except (requests.RequestException, ValueError) as error:  # its text could show the key
        raise CourseError(f"No reply from MODEL_URL: {type(error).__name__}.") from None
    try:
        choice = reply.json()["choices"][0]
        message = dict(choice["message"])
        asked = message.get("tool_calls") or []
        calls = [(c["id"], c["function"]["name"], c["function"]["arguments"]) for c in asked]
    except (ValueError, LookupError, TypeError):
        said = (reply.text.replace(key, "***") if key else reply.text)[:200]
        raise CourseError(f"MODEL_URL sent no chat message ({reply.status_code}): {said}") from None
    if choice.get("finish_reason") == "length":
        raise CourseError(
            "The model was cut off at its length limit. Raise that limit, or try another model."
        )
    return message, calls


async def use_tool(client: Client, pipeline_name: str, name: str, arguments: str) -> str:
    """A tool's result. A mistake comes back as text, so that the model can try again."""
    if name not in ALLOWED:
        return f"{FAILED} the tools are {ALLOWED}"
    try:
        given = json.loads(arguments or "{}") | {"pipeline_name": pipeline_name}
    except (ValueError, TypeError):
        return f"{FAILED} the arguments must be one JSON object"
    result: Any = await client.call_tool(name, given, raise_on_error=False)
    text = f"{FAILED} {result.content[0].text}" if result.is_error else result.content[0].text
    if len(text) > LONGEST_RESULT:
        return f"{text[:LONGEST_RESULT]}\n(Cut short. Ask for fewer rows.)"
    return text


def as_answer(message: Message, has_queried: bool) -> str:
    answer = f"Answer: {message.get('content') or '(nothing)'}"
    if has_queried:
        return answer
    return (
        "Warning: no query succeeded, so no figure below came from your rows. "
        f"Check that this model can call tools.\n{answer}"
    )
