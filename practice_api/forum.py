"""An invented gardening forum: topics that change, each with an endpoint for its posts."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, HTTPException, Query, Request
from pydantic import AwareDatetime

from practice_api.sandbox import OwnSandbox

Row = dict[str, Any]

PAGE_SIZE = 5
MAX_POSTS = 99  # in a topic: a post's id is its topic's id and two more digits
MAX_TEXT = 1_000
FIRST_STAMP = datetime(2025, 5, 1, 9, tzinfo=UTC)

MEMBERS = {
    number: f"{name}@example.com"
    for number, name in enumerate(("ash", "briar", "wren", "linden", "sorrel"), 1)
}
_TITLES = [
    f"{subject} {plant}"
    for subject in ("Sowing", "Feeding", "Watering", "Slugs on", "Picking")
    for plant in ("beans", "leeks", "peas", "kale")
]
_POST_COUNTS = (7, 2, 1, 2, 3, 2, 4, 1, 3, 2, 0, 3, 2, 4, 1, 2, 3, 1, 2, 3)
_TEXTS = ("Any advice?", "Wait for June.", "Try more sun.", "Mine did well.", "Thank you!")


class Forum:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.now = FIRST_STAMP + timedelta(days=31)
        self.topics: dict[int, Row] = {}
        self.posts: dict[int, Row] = {}
        self.written = dict.fromkeys(range(1, len(_TITLES) + 1), 0)  # so that no id is used twice
        self.vanishing: set[int] = set()
        for topic, (title, count) in enumerate(zip(_TITLES, _POST_COUNTS, strict=True), 1):
            stamp = FIRST_STAMP + timedelta(days=topic - 1)
            self.topics[topic] = dict(id=topic, title=title, updated_at=stamp, deleted=False)
            for n in range(count):
                self.write(topic, 1 + (topic - 1 + n) % len(MEMBERS), _TEXTS[n % len(_TEXTS)])

    def write(self, topic: int, member: int, text: str) -> Row:
        self.written[topic] += 1
        number = topic * 100 + self.written[topic]
        post = dict(id=number, topic_id=topic, member_id=member, email=MEMBERS[member], text=text)
        self.posts[number] = post
        return post

    def stamp(self, topic: int) -> None:
        self.now += timedelta(minutes=1)
        self.topics[topic]["updated_at"] = self.now

    def delete(self, topic: int) -> None:
        self.vanishing.discard(topic)
        self.topics[topic] = {"id": topic, "updated_at": self.now, "deleted": True}
        self.posts = {n: post for n, post in self.posts.items() if post["topic_id"] != topic}
        self.stamp(topic)

    def require_topic(self, topic: int) -> None:
        if topic not in self.topics or self.topics[topic]["deleted"]:
            raise HTTPException(404, "no_such_topic")

    def post(self, number: int) -> Row:
        if number not in self.posts:
            raise HTTPException(404, "no_such_post")
        return self.posts[number]


async def _own_forum(sandbox: OwnSandbox) -> Forum:
    return sandbox.state(Forum)


OwnForum = Annotated[Forum, Depends(_own_forum)]
Text = Annotated[str, Body(embed=True, max_length=MAX_TEXT)]

router = APIRouter(prefix="/forum")


@router.get("/topics")
async def list_topics(
    forum: OwnForum,
    request: Request,
    since: AwareDatetime = FIRST_STAMP,
    before: AwareDatetime | None = None,
    after_id: Annotated[int, Query(ge=0)] = 0,
) -> Row:
    """Invented topics and tombstones, stamped from `since` up to `before`, oldest change first."""
    found = [
        topic
        for topic in sorted(forum.topics.values(), key=_position)
        if _position(topic) > (since, after_id) and (not before or topic["updated_at"] < before)
    ]
    page, link = found[:PAGE_SIZE], None
    if len(found) > PAGE_SIZE:
        stamp, number = _position(page[-1])
        link = str(request.url.include_query_params(since=stamp.isoformat(), after_id=number))
    return {"data": page, "next": link}


@router.get("/topics/{topic_id}/posts")
async def list_posts(
    forum: OwnForum, request: Request, topic_id: int, after_id: Annotated[int, Query(ge=0)] = 0
) -> Row:
    """The current posts of one topic, or a 404 if it has been deleted."""
    if topic_id in forum.vanishing:
        forum.delete(topic_id)
    forum.require_topic(topic_id)
    found = [p for p in forum.posts.values() if p["topic_id"] == topic_id and p["id"] > after_id]
    page, link = found[:PAGE_SIZE], None
    if len(found) > PAGE_SIZE:
        link = str(request.url.include_query_params(after_id=page[-1]["id"]))
    return {"data": page, "next": link}


@router.post("/topics/{topic_id}/posts", status_code=201)
async def add_post(
    forum: OwnForum,
    topic_id: int,
    text: Text,
    member_id: Annotated[int, Body(ge=1, le=len(MEMBERS))] = 1,
) -> Row:
    """Add a post, which gives its topic a new stamp."""
    forum.require_topic(topic_id)
    if forum.written[topic_id] >= MAX_POSTS:
        raise HTTPException(409, f"A topic takes at most {MAX_POSTS} posts. Reset the forum")
    forum.stamp(topic_id)
    return forum.write(topic_id, member_id, text)


@router.put("/posts/{post_id}")
async def edit_post(forum: OwnForum, post_id: int, text: Text) -> Row:
    """Change a post's text as a moderator does, which leaves its topic's stamp alone."""
    forum.post(post_id)["text"] = text
    return forum.post(post_id)


@router.delete("/posts/{post_id}")
async def delete_post(forum: OwnForum, post_id: int) -> None:
    """Delete a post, which gives its topic a new stamp."""
    forum.stamp(forum.post(post_id)["topic_id"])
    del forum.posts[post_id]


@router.delete("/topics/{topic_id}")
async def delete_topic(forum: OwnForum, topic_id: int) -> None:
    """Delete a topic with its posts, and leave a tombstone in the list."""
    forum.require_topic(topic_id)
    forum.delete(topic_id)


@router.post("/topics/{topic_id}/vanish")
async def vanish(forum: OwnForum, topic_id: int) -> None:
    """Have a topic deleted just before the next request for its posts."""
    forum.require_topic(topic_id)
    forum.vanishing.add(topic_id)


@router.post("/reset")
async def reset(forum: OwnForum) -> None:
    """Undo every change to the forum."""
    forum.reset()


@router.get("/export")
async def export(forum: OwnForum) -> Row:
    """Every current topic and post in one reply, to compare a table with."""
    topics = [topic for topic in forum.topics.values() if not topic["deleted"]]
    return {"topics": topics, "posts": list(forum.posts.values())}


def _position(topic: Row) -> tuple[datetime, int]:
    return topic["updated_at"], topic["id"]
