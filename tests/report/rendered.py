"""What a reader gets once GitHub's own Markdown engine has rendered our text."""

import re
import unicodedata
from html.parser import HTMLParser

import cmarkgfm
from cmarkgfm.cmark import Options

OUR_TAGS = {"h3", "h4", "p", "strong", "code", "pre", "a", "sub", "details", "summary", "ol", "ul", "li", "hr", "b", "blockquote", "table", "thead", "tbody", "tr", "th", "td"}  # fmt: skip
# What GitHub acts on after rendering, anywhere outside code.
ACTED_ON = re.compile(r"@\w|#\d|\bgh-\d|:[\w+-]+:|://|\bwww\.\w|\$|\b[0-9a-f]{40}\b", re.I)


def to_html(markdown):
    # Unsafe mode passes raw HTML through, so that an injected tag shows up.
    options = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES
    return cmarkgfm.github_flavored_markdown_to_html(markdown, options=options)


class Rendered(HTMLParser):
    def __init__(self, markdown):
        super().__init__()
        self.markdown = markdown
        self.tags, self.links, self.comments, self.open = [], [], [], []
        self.text = self.prose = ""
        self.feed(to_html(markdown))
        self.close()

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        assert {name for name, _ in attrs} <= {"href", "lang", "class", "start"}
        self.links += [value for name, value in attrs if name == "href"]
        self.open.append(tag)
        self.prose += " "

    def handle_endtag(self, tag):
        assert self.open.pop() == tag
        self.prose += " "

    def handle_comment(self, data):
        self.comments.append(data.strip())

    def handle_data(self, data):
        self.text += data
        if "code" not in self.open:
            self.prose += data

    def assert_inert(self, home="https://github.example/"):
        assert not self.open
        assert set(self.tags) <= OUR_TAGS
        assert not ACTED_ON.search(self.prose)
        assert all(link.startswith(home) for link in self.links)
        assert len(self.comments) <= 1
        assert self.markdown.count("<!-- whyred") == len(self.comments)
        assert_visible(self.markdown)


def assert_visible(text):
    hidden = {c for c in set(text) if unicodedata.category(c) in ("Cc", "Cf", "Cs", "Zl", "Zp")}
    assert hidden <= {"\n", "\t"}
