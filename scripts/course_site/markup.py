"""Markdown and code as HTML."""

import re
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound


def lines(html: str) -> str:
    """Mark each line with its indent, so that one that wraps hangs under its own start."""
    marked = []
    for line in html.removesuffix("\n").split("\n"):
        indent = len(text := re.sub("<.*?>", "", line)) - len(text.lstrip(" "))
        style = f' style="--indent:{indent}ch"' if indent else ""
        marked.append(f'<span class="line"{style}>{line}\n</span>')
    return "".join(marked)


def code_block(code: str, language: str = "python") -> str:
    try:
        html = highlight(code, get_lexer_by_name(language), HtmlFormatter(nowrap=True))
    except ClassNotFound:
        html = escape(code)
    html = re.sub(r'<span class="[npow]">(.*?)</span>', r"\1", html)  # these have no colour
    html = re.sub(r"(?<=\))(?=\.\w)|(?<=\w\()(?!\))", "<wbr>", html)  # where a long call may wrap
    return f'<div class="code"><pre><code>{lines(html)}</code></pre></div>\n'


def _fence(_renderer: Any, tokens: Any, index: int, *_: Any) -> str:
    return code_block(tokens[index].content, tokens[index].info.strip())


_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_MARKDOWN.add_render_rule("fence", _fence)


def markdown(text: str) -> str:
    return _MARKDOWN.render(text)


def inline_markdown(text: str) -> str:
    return _MARKDOWN.renderInline(text)
