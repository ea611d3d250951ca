"""Turning links between the repository's files into links between pages, and checking them."""

import posixpath
from urllib.parse import unquote, urlsplit

import requests

from course_site.contents import Page
from helpers.errors import CourseError
from helpers.paths import COURSE


def connect(pages: list[Page], other_files: set[str]) -> None:
    """Point each link at its page. Any other file that is linked joins the page's files."""
    by_source = {page.source: page for page in pages}
    anchors = {page.source: {tag["id"] for tag in page.body.find_all(id=True)} for page in pages}
    broken = []
    for page in pages:
        for tag in page.body.find_all(["a", "img"]):
            attribute = "href" if tag.name == "a" else "src"
            url = urlsplit(str(tag.get(attribute, "")))
            if url.scheme or url.netloc:
                if tag.name == "img":  # such as a badge, which would come from another host
                    tag.replace_with(str(tag.get("alt", "")))
                continue
            path = unquote(url.path) or posixpath.basename(page.source)
            name = posixpath.normpath(posixpath.join(posixpath.dirname(page.source), path))
            is_wanted_as_a_file = name not in by_source or tag.has_attr("download")
            if is_wanted_as_a_file and (name in page.files or name in other_files):
                continue
            if name in by_source and (not url.fragment or unquote(url.fragment) in anchors[name]):
                address = page.path_to(by_source[name].address) if url.path else ""
                tag[attribute] = url._replace(path=address).geturl()
            elif name not in by_source and not name.startswith("..") and (COURSE / name).is_file():
                page.files[name] = (COURSE / name).read_bytes()
            else:
                broken.append(f"{page.source} has a broken link: {url.geturl()}")
    if broken:
        raise CourseError("\n".join(broken))


def dead_outside_links(pages: list[Page]) -> list[str]:
    links = {str(a["href"]): page for page in pages for a in page.body.select("a[href^=http]")}
    dead = []
    for link, page in links.items():
        if urlsplit(link).hostname not in ("127.0.0.1", "localhost"):  # a server of the reader's
            print(link, flush=True)
            try:
                requests.get(link, timeout=30).raise_for_status()
            except requests.RequestException as error:
                dead.append(f"{page.source} links to {link}: {error}")
    return dead
